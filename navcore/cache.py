"""A thread-safe cache that drops what was used longest ago."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from navcore.jobs import current_job

T = TypeVar("T")

POLL_S = 0.05


class _Entry(Generic[T]):
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.value: T | None = None
        self.weight = 0.0


class Cache(Generic[T]):
    """Holds values up to a total weight, and always the newest one."""

    def __init__(self, capacity: float, weigh: Callable[[T], float] = lambda value: 1) -> None:
        self._capacity, self._weigh = capacity, weigh
        self._entries: OrderedDict[Hashable, _Entry[T]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, build: Callable[[], T]) -> T:
        """One caller builds a missing value while others who want the same one wait."""
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
        while not entry.lock.acquire(timeout=POLL_S):
            current_job().check()
        try:
            if entry.value is None:
                entry.value = build()
                entry.weight = self._weigh(entry.value)
                self._trim(keep=key)
            return entry.value
        finally:
            if entry.value is None:
                self.discard(key)
            entry.lock.release()

    def discard(self, key: Hashable) -> None:
        with self._lock:
            self._entries.pop(key, None)

    def _trim(self, keep: Hashable) -> None:
        with self._lock:
            total = sum(entry.weight for entry in self._entries.values())
            for key in list(self._entries):
                if total > self._capacity and key != keep and self._entries[key].weight:
                    total -= self._entries.pop(key).weight
