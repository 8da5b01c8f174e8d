"""Admission control: bounds the calls that are open, those that compute, and what streams hold.

A stream that waits for its client costs a thread and whatever it has yet to send. It is cancelled
after a timeout, or sooner if another call needs its place or its memory.
"""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from navcore.jobs import current_job
from navcore.kernels.threads import thread_count
from navcore.limits import Limit

MAX_CALLS = Limit("calls", 256, "calls open at once on a server", "SERVER_BUSY")
MAX_QUEUED = Limit("queued", 64, "computing calls, running or queued, on a server", "SERVER_BUSY")
MAX_STREAM_BYTES = Limit(
    "stream_bytes", 512 << 20, "bytes held for streams that clients have yet to read", "SERVER_BUSY"
)
BUFFER_BYTES = 4 << 20
"""For any stream: a message of 1 MiB, its encoded form, and gRPC's copies."""
STALLED_S = 2.0
"""A call that has waited this long for its client gives way to others."""
WAIT_FOR_MEMORY_S = 10.0
MESSAGES_PER_TIMEOUT = 100
"""A client that reads small messages slowly can have thousands in its buffer, and shows no sign
of life until it is through them. So every this many messages earn it another timeout."""
POLL_S = 0.05
SWEEP_S = 0.25


@dataclass(eq=False)
class OpenCall:
    owner: str
    cancel: Callable[[], object]
    follows_episode: bool = False
    """A watcher or a controller, which has nothing to finish once its episode is closed."""
    due_s: float = math.inf
    """Its deadline, by `time.monotonic`."""
    held_bytes: int = 0
    """What it keeps in memory while it waits for its client."""
    is_reserved: bool = False
    messages_sent: int = 0
    waiting_since: float = math.inf
    is_dropped: bool = False

    @contextmanager
    def waiting_for_client(self) -> Iterator[None]:
        self.waiting_since = time.monotonic()
        try:
            yield
        finally:
            self.waiting_since = math.inf

    def drop(self) -> None:
        self.is_dropped = True
        self.cancel()


class Admission:
    def __init__(self, stall_timeout_s: float, longest_timeout_s: float) -> None:
        self._timeout_s, self._longest_s = stall_timeout_s, max(stall_timeout_s, longest_timeout_s)
        self.calls: set[OpenCall] = set()
        self.queued = 0
        self._lock, self._closed = threading.Lock(), threading.Event()
        # More than the cores, so that a short call need not wait for long ones; but each holds a
        # search's workspace, so not many more.
        self.worker_count = 2 * thread_count() + 2
        self._workers = threading.Semaphore(self.worker_count)
        threading.Thread(target=self._sweep, name="navsim-stalls", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def held_bytes(self) -> int:
        return sum(call.held_bytes for call in list(self.calls))

    @contextmanager
    def admitted(self, call: OpenCall) -> Iterator[None]:
        with self._lock:
            count = sum(not other.is_dropped for other in self.calls)
            if count >= MAX_CALLS.value and _drop_longest_stalled(self.calls):
                count -= 1
            MAX_CALLS.check(count + 1, "the server is busy", "try again later")
            self.calls.add(call)
        try:
            yield
        finally:
            with self._lock:
                self.calls.remove(call)

    @contextmanager
    def turn(self, may_refuse: bool = True) -> Iterator[None]:
        """Queue for a worker, unless the call is cancelled meanwhile."""
        with self.in_queue(may_refuse), self.worker():
            yield

    @contextmanager
    def in_queue(self, may_refuse: bool = True) -> Iterator[None]:
        """The first half of a turn, which never waits."""
        with self._lock:
            if may_refuse:
                MAX_QUEUED.check(self.queued + 1, "the server is busy", "try again later")
            self.queued += 1
        try:
            yield
        finally:
            with self._lock:
                self.queued -= 1

    @contextmanager
    def worker(self) -> Iterator[None]:
        while not self._workers.acquire(timeout=POLL_S):
            current_job().check()
        try:
            yield
        finally:
            self._workers.release()

    def reserve(self, call: OpenCall, size_bytes: int) -> None:
        """Wait until an answer of this size fits. One that is past the limit goes alone."""
        give_up_at = time.monotonic() + WAIT_FOR_MEMORY_S
        while True:
            with self._lock:
                holders = [other for other in self.calls if other.is_reserved]
                wanted = size_bytes + sum(other.held_bytes for other in holders)
                if not holders or wanted <= MAX_STREAM_BYTES.value:
                    call.held_bytes, call.is_reserved = size_bytes, True
                    return
                if time.monotonic() > give_up_at:
                    MAX_STREAM_BYTES.check(wanted, "the server is busy", "try again later")
                if not any(other.is_dropped for other in holders):  # or room is on its way
                    _drop_longest_stalled(holders)
            time.sleep(POLL_S)
            current_job().check()

    def drop_followers(self) -> None:
        for call in list(self.calls):
            if call.follows_episode:
                call.drop()

    def _sweep(self) -> None:
        while not self._closed.wait(SWEEP_S):
            with self._lock:
                self._drop_timed_out()
                self._drop_past_memory()

    def _drop_timed_out(self) -> None:
        for call in self.calls:
            timeout_s = self._timeout_s * (1 + call.messages_sent // MESSAGES_PER_TIMEOUT)
            if time.monotonic() - call.waiting_since > min(timeout_s, self._longest_s):
                call.drop()

    def _drop_past_memory(self) -> None:
        stalled = _stalled(self.calls)
        held = sum(call.held_bytes + BUFFER_BYTES for call in stalled)
        for call in stalled[:-1]:
            if held > MAX_STREAM_BYTES.value:
                held -= call.held_bytes + BUFFER_BYTES
                call.drop()


def _stalled(calls: Iterable[OpenCall]) -> list[OpenCall]:
    """The longest stalled first."""
    since = time.monotonic() - STALLED_S
    stalled = (call for call in calls if call.waiting_since < since and not call.is_dropped)
    return sorted(stalled, key=lambda call: call.waiting_since)


def _drop_longest_stalled(calls: Iterable[OpenCall]) -> bool:
    if stalled := _stalled(calls):
        stalled[0].drop()
    return bool(stalled)
