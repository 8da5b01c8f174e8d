"""Names input files by their content, without reading large ones again and again."""

import hashlib
import time
from collections.abc import Sequence
from pathlib import Path

from navcore.io.mapped_cache import mapped
from navcore.jobs import current_job

_ALWAYS_HASHED_BYTES = 4 << 20
_NEVER_HASHED_BYTES = 2 << 30
"""Of rasters this large only a window is read, so hashing them would take the most time."""
_SETTLED_NS = 2 * 10**9
"""A file that is written again within the file system's tick keeps its times."""
_CHUNK_BYTES = 1 << 20

Stamp = tuple[int, ...]


def file_stamp(path: Path) -> Stamp:
    """Changes whenever the file does. Unlike the time of modification, ctime cannot be set back."""
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def files_digest(paths: Sequence[Path]) -> str:
    """A hash of the files' bytes. That of large files is kept for as long as their stamps hold."""
    stamps = [file_stamp(path) for path in paths]
    size = sum(stamp[2] for stamp in stamps)
    if size > _NEVER_HASHED_BYTES:
        return hashlib.sha256(repr(stamps).encode()).hexdigest()
    if size <= _ALWAYS_HASHED_BYTES:
        return _hashed(paths)
    is_settled = max(stamp[-1] for stamp in stamps) < time.time_ns() - _SETTLED_NS
    return mapped("digest", repr(stamps), lambda: _hashed(paths), (), lambda: is_settled)


def _hashed(paths: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                current_job().check()
                digest.update(chunk)
            digest.update(b"%d" % file.tell())
    return digest.hexdigest()
