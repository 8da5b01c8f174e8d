"""Route indexes on disk, named by what they were built from. The least recently used go first."""

import zipfile
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navcore.errors import InputError, warn
from navcore.io.cache_upkeep import drop_least_recent
from navcore.io.output.files import atomic_write, cache_folder
from navcore.limits import Limit

MAX_CACHE_BYTES = Limit("index_cache_bytes", 4 << 30, "bytes of cached route indexes")

LandmarkTable = tuple[NDArray[Any], float]
"""Costs from and to the landmarks as whole numbers, and the cost that 1 stands for."""

index_owner: ContextVar[str] = ContextVar("index_owner", default="")
"""A server's owners share no index: how soon one is ready would tell who else has that map."""


def cached_landmarks(digest: str, build: Callable[[], LandmarkTable]) -> LandmarkTable:
    """From the user's cache folder. `digest` covers the table's format and all that it rests on."""
    path = cache_folder("routes") / f"landmarks-{digest}{index_owner.get()}.npz"
    # The archive's checksum finds a damaged file, which is then rebuilt.
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        with path.open("rb") as file, np.load(file) as stored:
            found = stored["marks"], float(stored["quantum"])
        with suppress(OSError):
            path.touch()
        return found
    marks, quantum = build()
    try:
        with atomic_write(path, durable=False) as scratch:
            np.savez(scratch, marks=marks, quantum=quantum)
        _trim(path)
    except InputError as error:
        warn(f"the index is not cached: {error}")
    return marks, quantum


def _trim(newest: Path) -> None:
    with suppress(OSError):  # another process is trimming too
        others = {file: file.stat() for file in newest.parent.glob("landmarks-*.npz")}
        room_bytes = MAX_CACHE_BYTES.value - others.pop(newest, newest.stat()).st_size
        entries = ((status.st_mtime_ns, status.st_size, file) for file, status in others.items())
        drop_least_recent(entries, room_bytes)
