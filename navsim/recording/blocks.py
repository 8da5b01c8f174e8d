"""The container: a signature, a version, then checksummed blocks that are only ever appended.

A run that is killed therefore leaves whole blocks and at most one torn one at the end, which a
reader can tell from damage. docs/recordings.md describes the layout.
"""

import io
import json
import struct
import zipfile
import zlib
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from navcore.errors import InputError, newer_format
from navcore.limits import Limit

SIGNATURE = b"\x89NAVSIM\n"
VERSION = 1
MAX_BLOCK_BYTES = Limit("recording_block_bytes", 2 << 30, "bytes in one block of a recording")

_START = struct.Struct("<8sI")
_HEAD = struct.Struct("<4sQI")  # tag, payload length, payload checksum
_CHECKSUM = struct.Struct("<I")  # of the head, so that a damaged length is not taken for a tear
_FIELDS = "fields.json"


@dataclass(frozen=True)
class Block:
    tag: bytes
    fields: dict[str, Any]
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    offset: int = 0
    """Where it was read from."""


def write_start(file: BinaryIO) -> int:
    return file.write(_START.pack(SIGNATURE, VERSION))


def write_block(file: BinaryIO, block: Block) -> int:
    """Returns the number of bytes written."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_FIELDS, json.dumps(block.fields))
        for name, array in block.arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    payload = buffer.getvalue()
    head = _HEAD.pack(block.tag, len(payload), zlib.crc32(payload))
    size = file.write(head + _CHECKSUM.pack(zlib.crc32(head)) + payload)
    file.flush()
    return size


def read_blocks(
    path: Path, tags: tuple[bytes, ...] | None = None, start: int = 0
) -> Generator[Block, None, None]:
    """The whole blocks with these tags. All blocks that are passed are checked for damage."""
    with path.open("rb") as file:
        _check_start(file.read(_START.size), path)
        file.seek(max(start, _START.size))
        while True:
            offset, head = file.tell(), file.read(_HEAD.size + _CHECKSUM.size)
            if len(head) < _HEAD.size + _CHECKSUM.size:
                return
            if _CHECKSUM.pack(zlib.crc32(head[: _HEAD.size])) != head[_HEAD.size :]:
                raise damaged(path, f"byte {offset:,}")
            tag, length, checksum = _HEAD.unpack_from(head)
            MAX_BLOCK_BYTES.check(length, path)
            payload = file.read(length)
            if len(payload) < length:
                return
            if zlib.crc32(payload) != checksum:
                raise damaged(path, f"byte {offset:,}")
            if tags is None or tag in tags:
                yield _decode(tag, payload, path, offset)


def damaged(path: Path, place: str) -> InputError:
    return InputError(f"{path}: the recording is damaged at {place}; copy it again")


def _check_start(start: bytes, path: Path) -> None:
    if len(start) < _START.size or not start.startswith(SIGNATURE):
        raise InputError(f"{path}: is not a navsim recording; make one with `navsim run --record`")
    version = _START.unpack(start)[1]
    if version > VERSION:
        raise InputError(f"{path}: {newer_format(version, VERSION)}")
    if version < 1:
        raise damaged(path, "its version")


def _decode(tag: bytes, payload: bytes, path: Path, offset: int) -> Block:
    try:
        with zipfile.ZipFile(io.BytesIO(payload)) as archive:
            MAX_BLOCK_BYTES.check(sum(member.file_size for member in archive.infolist()), path)
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                for name in archive.namelist()
                if name != _FIELDS
            }
            return Block(tag, json.loads(archive.read(_FIELDS)), arrays, offset)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, MemoryError, RecursionError):
        raise damaged(path, f"byte {offset:,}") from None
