"""A least-recently-used cache that threads share, on top of cachetools."""

import math
import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cachetools import LRUCache

from navcore.jobs import current_job

T = TypeVar("T")

CANCEL_POLL_S = 0.05


class Cache(Generic[T]):
    """Holds values up to a total weight. One that is heavier than that is held alone.

    cachetools' own decorators also make one caller build while the others wait, but that wait
    cannot be cancelled.
    """

    def __init__(self, capacity: int, weigh: Callable[[T], float] = lambda value: 1) -> None:
        self._values: LRUCache[Hashable, T] = LRUCache(
            capacity, lambda value: min(math.ceil(weigh(value)), capacity)
        )
        self._building: set[Hashable] = set()
        self._changed = threading.Condition()

    def get(self, key: Hashable, build: Callable[[], T]) -> T:
        """The value for `key`. If its builder fails or is cancelled, the next caller builds."""
        with self._changed:
            while key in self._building:
                self._changed.wait(CANCEL_POLL_S)
                current_job().check()
            if key in self._values:
                return self._values[key]
            self._building.add(key)
        try:
            value = build()
            with self._changed:
                self._values[key] = value
            return value
        finally:
            with self._changed:
                self._building.remove(key)
                self._changed.notify_all()

    def reweigh(self, key: Hashable) -> None:
        """For a value that may have grown; others are dropped to make room."""
        with self._changed:
            if key in self._values:
                self._values[key] = self._values.pop(key)

    def shrink(self, fit: Callable[[list[T]], bool]) -> None:
        """Drop the least recently used values until the rest, listed oldest first, `fit`."""
        with self._changed:
            items = [self._values.popitem() for _ in range(len(self._values))]
            self._values.update(items)
        while items and not fit([value for _, value in items]):
            self.discard(items.pop(0)[0])

    def discard(self, key: Hashable) -> None:
        with self._changed:
            self._values.pop(key, None)
