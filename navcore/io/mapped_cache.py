"""Large results in the user's cache folder, from which their arrays are mapped into memory.

An entry is one file: a pickle (protocol 5), and out of band the bytes of its NumPy arrays. Opening
it reads only the pickle, and processes that use the same entry share its pages.

A finished entry is sealed by giving it a fixed time of modification. Anything that writes to it
breaks the seal, and only then is its checksum compared. The time of access says which entries
were used least recently, and those go first.
"""

import hashlib
import mmap
import os
import pickle
import struct
import sys
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from navcore.errors import collect_warnings, warn
from navcore.io.cache_upkeep import drop_least_recent, one_builder
from navcore.io.output.files import cache_folder
from navcore.limits import Limit
from navcore.memory import release_freed_memory

T = TypeVar("T")

MAX_CACHE_BYTES = Limit("map_cache_bytes", 16 << 30, "bytes of cached maps and their indexes")
ROUTING_CODE = ("navcore", "terrain", "roadnet", "plant", "planners")

_ROOT = Path(__file__).parents[2]
_SEALED_NS = 1_000_000_000 * 10**9
"""A whole, even second, which every file system and archive keeps."""
_TRAILER = struct.Struct("<QI")
"""Where the index begins, and the CRC-32 of all before the trailer."""
_ALIGNMENT = 64
_LEAST_ENTRY_BYTES = 8 << 20
"""What a small entry counts for, so that their number is bounded too."""
_WORTH_A_WARNING_BYTES = 16 << 20
_ABANDONED_S = 24 * 3600


class _Entry(NamedTuple):
    value: Any
    warnings: list[str]


def mapped(
    kind: str,
    key: str,
    build: Callable[[], T],
    code: Sequence[str] = ROUTING_CODE,
    keep: Callable[[], bool] = lambda: True,
) -> T:
    """The result of `build`, which runs only if the cache lacks it. Its warnings are given again.

    `key` covers all that the result rests on, but for navsim's source in the folders `code`. The
    result is stored unless `keep` then says no. Writing to its arrays changes no file.
    """
    path = cache_folder("maps") / f"{kind}-{entry_name(key, code)}"
    if (entry := _load(path)) is None:
        with one_builder(path):
            entry = _load(path) or _build(path, build, keep)
        release_freed_memory()
    for message in entry.warnings:
        warn(message)
    return entry.value


def entry_name(key: str, code: Sequence[str]) -> str:
    whole_key = repr((key, [_source_digest(part) for part in code], sys.version, np.__version__))
    return hashlib.sha256(whole_key.encode()).hexdigest()[:40]


@cache
def _source_digest(folder: str) -> str:
    digest = hashlib.sha256()
    for parent, _, names in sorted(os.walk(_ROOT / folder)):
        for name in () if parent.endswith("__pycache__") else sorted(names):
            digest.update(name.encode() + Path(parent, name).read_bytes())
    return digest.hexdigest()


def _build(path: Path, build: Callable[[], Any], keep: Callable[[], bool]) -> _Entry:
    warnings: list[str] = []
    try:
        with collect_warnings() as warnings:
            entry = _Entry(build(), warnings)
    except Exception:
        for message in warnings:  # they may explain the error
            warn(message)
        raise
    if not (keep() and _store(path, entry)):
        return entry
    return _load(path) or entry


def _store(path: Path, entry: _Entry) -> bool:
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(entry, protocol=5, buffer_callback=buffers.append)
    parts = [memoryview(pickled), *(buffer.raw() for buffer in buffers)]
    size = sum(map(len, parts))
    problem = f"it is larger than {MAX_CACHE_BYTES.variable}"
    if size <= MAX_CACHE_BYTES.value:
        try:
            _make_room(path.parent, size)
            _write(path, parts)
            return True
        except OSError as error:
            problem = f"{error.strerror}; set NAVSIM_CACHE_DIR to another folder"
    if size > _WORTH_A_WARNING_BYTES and MAX_CACHE_BYTES.value:
        warn(f"{path.parent}: cannot keep {size / 1e6:,.0f} MB for the next run: {problem}")
    return False


def _write(path: Path, parts: list[memoryview]) -> None:
    scratch = path.with_suffix(".partial")
    scratch.unlink(missing_ok=True)
    try:
        scratch.touch(0o600, exist_ok=False)
        with scratch.open("wb") as file:
            spans, checksum = [], 0
            for part in parts:
                spans.append((file.tell(), file.tell() + len(part)))
                for data in (part, bytes(-len(part) % _ALIGNMENT)):
                    file.write(data)
                    checksum = zlib.crc32(data, checksum)
            index = np.array(spans, "<u8").tobytes()
            file.write(index + _TRAILER.pack(file.tell(), zlib.crc32(index, checksum)))
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave zeros under the seal
        os.utime(scratch, ns=(time.time_ns(), _SEALED_NS))
        scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


def _load(path: Path) -> _Entry | None:
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            # A pickle can run code, so none is opened that another user could have written.
            if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
                return None
            # Copy on write: read-only arrays would make Numba compile every kernel a second time.
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        body = data[: -_TRAILER.size]
        index_at, checksum = _TRAILER.unpack(data[-_TRAILER.size :])
        if status.st_mtime_ns != _SEALED_NS and zlib.crc32(body) != checksum:
            return None
        spans = np.frombuffer(body[index_at:], "<u8").reshape(-1, 2).tolist()
        pickled, *buffers = (body[start:end] for start, end in spans)
        entry: _Entry = pickle.loads(pickled, buffers=buffers)
    except Exception:  # absent or damaged: building it again mends either
        return None
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), _SEALED_NS))
    return entry


def _make_room(folder: Path, needed_bytes: int) -> None:
    entries = []
    for path in folder.iterdir():
        with suppress(OSError):  # another process is at it too
            status = path.stat()
            if not path.suffix:
                entries.append((status.st_atime_ns, max(status.st_size, _LEAST_ENTRY_BYTES), path))
            elif status.st_ctime < time.time() - _ABANDONED_S:  # left by a killed process
                path.unlink()
    drop_least_recent(entries, MAX_CACHE_BYTES.value - needed_bytes)
