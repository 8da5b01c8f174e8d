"""The one gate through which users' files are opened.

Because every reader asks `input_path` first, the files behind an episode can be listed (to put
them in a recording or send them to a server), and a received bundle can be kept from naming
anything outside itself.
"""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from navcore.errors import InputError, NotFoundError
from navcore.files import PathLike
from navcore.limits import Limit


@dataclass(frozen=True)
class _Confinement:
    root: Path
    origin: Path | None


_confinement: ContextVar[_Confinement | None] = ContextVar("confinement", default=None)
_tracked: ContextVar[tuple[set[Path], ...]] = ContextVar("tracked", default=())


@contextmanager
def confined_to(root: Path, origin: Path | None = None) -> Iterator[None]:
    """Refuse inputs outside `root`. Absolute paths under `origin`, where the files came from,
    are taken to mean their copies."""
    token = _confinement.set(_Confinement(root.resolve(), origin))
    try:
        yield
    finally:
        _confinement.reset(token)


def is_confined() -> bool:
    """Whether inputs come from someone else, and so must neither name files nor run code."""
    return _confinement.get() is not None


@contextmanager
def track_inputs() -> Iterator[set[Path]]:
    """Collect the absolute path of every file that is read within the block."""
    files: set[Path] = set()
    token = _tracked.set((*_tracked.get(), files))
    try:
        yield files
    finally:
        _tracked.reset(token)


def locate(path: PathLike) -> Path:
    """Where `path` lies, whether or not it exists. Use it before probing or listing a folder."""
    if "\0" in os.fspath(path):
        raise InputError(f"{os.fspath(path)!r}: a file name cannot hold a NUL character")
    confinement = _confinement.get()
    if confinement is None:
        return Path(path)
    found = _absolute(path)
    root, origin = confinement.root, confinement.origin
    if origin and not found.is_relative_to(root) and found.is_relative_to(origin):
        found = root / found.relative_to(origin)
    if not found.resolve().is_relative_to(root):
        raise InputError(f"{Path(path).name}: lies outside the bundle; put the file inside it")
    return found


def input_path(path: PathLike, what: str = "file") -> Path:
    """Check that a file may be read, note it as an input, and return where it lies."""
    found = locate(path)
    try:
        if not found.exists():
            raise NotFoundError(f"{path}: no such {what}; check the path")
        if not found.is_file():
            raise InputError(f"{path}: is not a regular file; name the {what} itself")
        found.open("rb").close()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None
    for files in _tracked.get():
        files.add(_absolute(found))
    return found


def _absolute(path: PathLike) -> Path:
    # Links are kept: a copy must lie where the file that names it expects it.
    return Path(os.path.normpath(Path(path).absolute()))


def read_text(path: PathLike, limit: Limit, what: str = "file") -> str:
    """A text file's content, in whichever encoding an editor or a spreadsheet saved it."""
    found = input_path(path, what)
    limit.check(found.stat().st_size, path)
    return decode_text(found.read_bytes(), str(path))


def decode_text(data: bytes, name: str) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, with any line ending, to text with plain newlines."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{name}: is a workbook or an archive; save it as plain text (CSV)")
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise InputError(f"{name}: is not a text file; check the path")
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")


def _encoding(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if data[1:4:2] == b"\0\0":
        return "utf-16-le"
    return "utf-16-be" if data[0:4:2] == b"\0\0" else "utf-8"
