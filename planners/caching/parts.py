"""What routers build, shared among all that would build the same thing.

A router is cheap: it stands for one request. Everything large that it needs is a *part*, fetched
by a key that names exactly what the part depends on. Routers on one map that ask with equal keys
get the same object, and a part lives for as long as some router's `Parts` holds it.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from navcore.cache import Cache

T = TypeVar("T")

Key = tuple[Hashable, ...]
"""The kind of part, and then all that it depends on besides the map."""

_LOCK = threading.Lock()


class Parts:
    """Belongs to one map. No part may refer back to it, or memory would wait for the collector."""

    def __init__(self, shared_with: "Parts | None" = None) -> None:
        self._alive: WeakValueDictionary[Key, Cache[Any]] = (
            shared_with._alive if shared_with else WeakValueDictionary()
        )
        self._held: dict[Key, Cache[Any]] = {}
        self._built: dict[Key, Any] = {}

    def get(self, key: Key, build: Callable[[], T]) -> T:
        """The part for `key`. One thread builds it while the others wait."""
        if key not in self._built:
            with _LOCK:
                slot = self._held[key] = self._alive.setdefault(key, Cache(1))
            self._built[key] = slot.get(None, build)
        return cast(T, self._built[key])
