"""TraCI's messages as bytes.

The `traci` package gives the constants. Its client is not used: it waits without a timeout, cannot
send several commands at once, and takes longer to unpack a step than SUMO takes to compute it.
"""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import traci.constants as tc

_INT, _DOUBLE = struct.Struct("!i"), struct.Struct("!d")
_SHORT_COMMAND_BYTES = 255
_EVERYWHERE_M = 1e8
"""The range of a context. Older versions of SUMO measure it from the origin."""
_GETS = range(tc.CMD_GET_INDUCTIONLOOP_VARIABLE, tc.CMD_GET_PERSON_VARIABLE + 1)


class Byte(int):
    """A value that goes as one byte, not four."""


class Answer(NamedTuple):
    error: str | None
    value: Any = None


def text(value: str) -> bytes:
    encoded = value.encode()
    return _INT.pack(len(encoded)) + encoded


def typed(value: object) -> bytes:
    """A tuple goes as a compound, and a list as a list of strings."""
    if isinstance(value, Byte):
        return struct.pack("!Bb", tc.TYPE_BYTE, value)
    if isinstance(value, int):
        return bytes([tc.TYPE_INTEGER]) + _INT.pack(value)
    if isinstance(value, float):
        return bytes([tc.TYPE_DOUBLE]) + _DOUBLE.pack(value)
    if isinstance(value, str):
        return bytes([tc.TYPE_STRING]) + text(value)
    assert isinstance(value, list | tuple)
    kind, pack = (
        (tc.TYPE_STRINGLIST, text) if isinstance(value, list) else (tc.TYPE_COMPOUND, typed)
    )
    return bytes([kind]) + _INT.pack(len(value)) + b"".join(map(pack, value))


def command(kind: int, content: bytes = b"") -> bytes:
    if len(content) + 2 <= _SHORT_COMMAND_BYTES:
        return bytes([len(content) + 2, kind]) + content
    return struct.pack("!BiB", 0, len(content) + 6, kind) + content


def get(kind: int, variable: int, name: str = "") -> bytes:
    return command(kind, bytes([variable]) + text(name))


def get_parameter(kind: int, name: str, key: str) -> bytes:
    return change(kind, tc.VAR_PARAMETER, name, key)


def change(kind: int, variable: int, name: str, value: object) -> bytes:
    return command(kind, bytes([variable]) + text(name) + typed(value))


def change_vehicle(variable: int, name: str, value: object) -> bytes:
    return change(tc.CMD_SET_VEHICLE_VARIABLE, variable, name, value)


def set_order(order: int) -> bytes:
    return command(tc.CMD_SETORDER, _INT.pack(order))


def version(reply: bytes) -> str:
    """From the reply to `CMD_GETVERSION`, such as "SUMO 1.29.0"."""
    cursor = Cursor(reply)
    cursor.status(), cursor.header(), cursor.integer()
    return cursor.text()


def step() -> bytes:
    return command(tc.CMD_SIMSTEP, _DOUBLE.pack(0.0))


def subscribe(kind: int, name: str, variables: Sequence[int], domain: int | None = None) -> bytes:
    """With a `domain`, to all its objects in the context of the one named."""
    always = _DOUBLE.pack(tc.INVALID_DOUBLE_VALUE) * 2
    context = b"" if domain is None else bytes([domain]) + _DOUBLE.pack(_EVERYWHERE_M)
    return command(kind, always + text(name) + context + bytes([len(variables), *variables]))


class Cursor:
    """Reads a reply. One that is not TraCI raises ValueError, IndexError or struct.error."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def byte(self) -> int:
        self.at += 1
        return self.data[self.at - 1]

    def integer(self) -> int:
        self.at += _INT.size
        return int(_INT.unpack_from(self.data, self.at - _INT.size)[0])

    def double(self) -> float:
        self.at += _DOUBLE.size
        return float(_DOUBLE.unpack_from(self.data, self.at - _DOUBLE.size)[0])

    def text(self) -> str:
        length = self.integer()
        if not 0 <= length <= len(self.data) - self.at:
            raise ValueError("a text runs past the end of the reply")
        self.at += length
        return self.data[self.at - length : self.at].decode(errors="replace")

    def value(self) -> Any:
        kind = self.byte()
        if kind == tc.TYPE_STRINGLIST:
            return [self.text() for _ in range(self.integer())]
        if kind == tc.TYPE_DOUBLE:
            return self.double()
        if kind == tc.POSITION_2D:
            return self.double(), self.double()
        if kind not in (tc.TYPE_STRING, tc.TYPE_INTEGER, tc.TYPE_COMPOUND):
            raise ValueError(f"a value has the unknown type {kind}")
        return self.text() if kind == tc.TYPE_STRING else self.integer()

    def header(self) -> tuple[int, int]:
        """Enter a command; gives its kind and where it ends."""
        start = self.at
        length = self.byte() or self.integer()
        if not self.at - start < length <= len(self.data) - start:
            raise ValueError("a command runs past the end of the reply")
        return self.byte(), start + length

    def status(self) -> tuple[int, str | None]:
        """The kind of command that is answered, and what went wrong with it."""
        kind, end = self.header()
        failed, message = self.byte() != tc.RTYPE_OK, self.text()
        self.at = end
        return kind, message if failed else None


def answers(reply: bytes) -> list[Answer]:
    """One for each `get` and `change`. A compound's value is the list of its members."""
    cursor, found = Cursor(reply), []
    while cursor.at < len(reply):
        kind, error = cursor.status()
        if error is not None or kind not in _GETS:
            found.append(Answer(error))
            continue
        _, end = cursor.header()
        cursor.byte(), cursor.text()
        is_compound, value = reply[cursor.at] == tc.TYPE_COMPOUND, cursor.value()
        members = []
        while cursor.at < end:
            members.append(cursor.value())
        found.append(Answer(None, members if is_compound else value))
    return found
