"""Bounds the work that a server takes on, and how much of it computes at once."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from navcore.jobs import current_job
from navcore.kernels.threads import thread_count
from navcore.limits import Limit

MAX_CALLS = Limit("calls", 256, "calls open at once on a server")
MAX_QUEUED = Limit("queued", 64, "computing calls, running or queued, on a server")
POLL_S = 0.05


class _Counter:
    def __init__(self, limit: Limit) -> None:
        self._limit, self._lock = limit, threading.Lock()
        self.count = 0

    @contextmanager
    def one_more(self) -> Iterator[None]:
        with self._lock:
            self._limit.check(self.count + 1, "the server is busy", "try again later")
            self.count += 1
        try:
            yield
        finally:
            with self._lock:
                self.count -= 1


class Admission:
    def __init__(self) -> None:
        self.calls, self.queued = _Counter(MAX_CALLS), _Counter(MAX_QUEUED)
        # More than the cores, so that a short call need not wait for long ones; but each holds a
        # search's workspace, so not many more.
        self._workers = threading.Semaphore(2 * thread_count() + 2)

    def admitted(self) -> AbstractContextManager[None]:
        """A place in the queue, or a `LimitError` at once."""
        return self.queued.one_more()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for a worker, unless the call is cancelled meanwhile."""
        while not self._workers.acquire(timeout=POLL_S):
            current_job().check()
        try:
            yield
        finally:
            self._workers.release()
