"""What the caches on disk share: one builder for each entry, and a bound on their size."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from navcore.jobs import current_job

_LOCK_POLL_S = 0.1


@contextmanager
def one_builder(entry: Path, longest_wait_s: float = math.inf) -> Iterator[None]:
    """Makes others wait for the same entry, instead of each spending the time and the memory."""
    import filelock  # it is slow to import, and a hit needs no lock

    marker = entry.with_suffix(".lock")
    lock = filelock.FileLock(marker, thread_local=False)
    give_up_s = time.monotonic() + longest_wait_s
    with suppress(OSError):  # where no lock can be made, no entry can be written either
        entry.parent.mkdir(0o700, parents=True, exist_ok=True)
        while not lock.is_locked and time.monotonic() < give_up_s:
            current_job().check()
            with suppress(filelock.Timeout):
                lock.acquire(_LOCK_POLL_S)
    try:
        yield
    finally:
        if lock.is_locked:
            with suppress(OSError):
                marker.unlink()
            lock.release()


def drop_least_recent(entries: Iterable[tuple[int, int, Path]], room_bytes: float) -> None:
    """Keep the latest entries that fit. Each is its time of last use, its size and its file."""
    for _, size, path in sorted(entries, reverse=True):
        room_bytes -= size
        if room_bytes < 0:
            with suppress(OSError):  # another process is at it too
                path.unlink()
