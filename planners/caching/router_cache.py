"""The routers that a map keeps between requests, within a bound on their memory."""

import math
import time
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from navcore.cache import Cache
from planners.caching.parts import Parts

if TYPE_CHECKING:
    from planners.router import Router

COSTINGS_KEPT = 16
REQUESTS_KEPT = 8
"""For each costing."""
WEIGH_EVERY_S = 1.0
"""Routers grow as they are used, and weighing them on every request would slow the quick ones."""
_LONG_LIST = 256
_BYTES_PER_ITEM = 64
"""A short string or a number, and the reference to it."""


class _Costing(NamedTuple):
    """One vehicle, load and objective: what was built for it, and the routers that use that."""

    parts: Parts
    routers: "Cache[Router]"


class RouterCache:
    """Keeps the two latest costings, and older ones while they fit in `spare_bytes`."""

    def __init__(self) -> None:
        self._shared = Parts()
        self._costings: Cache[_Costing] = Cache(COSTINGS_KEPT)
        self._weighed_s = -math.inf
        self.weighed_bytes = 0
        """With the map's layers, when it was last trimmed."""

    def get(
        self, costs_key: Hashable, request_key: Hashable, build: "Callable[[Parts], Router]"
    ) -> "Router":
        def new_costing() -> _Costing:
            self._weighed_s = -math.inf
            return _Costing(Parts(self._shared), Cache(REQUESTS_KEPT))

        costing = self._costings.get(costs_key, new_costing)
        return costing.routers.get(request_key, lambda: build(costing.parts))

    def trim(self, layers: object, spare_bytes: Callable[[], int]) -> None:
        """Drop the oldest costings. What they share with the map's `layers`, or with the latest
        costing, is not counted against them."""
        if time.monotonic() - self._weighed_s < WEIGH_EVERY_S:
            return
        self._weighed_s = time.monotonic()

        def fit(costings: list[_Costing]) -> bool:
            seen: set[int] = set()
            latest = held_bytes([layers, costings[-1]], seen)
            older = held_bytes(costings, seen)
            self.weighed_bytes = latest + older
            # Two stay, as a new costing holds nothing yet and needs the parts of the one before.
            return len(costings) <= 2 or older <= spare_bytes()

        self._costings.shrink(fit)


def held_bytes(root: object, seen: set[int] | None = None) -> int:
    """The memory of the arrays and long lists that `root` leads to, but for those in `seen`."""
    seen = set() if seen is None else seen
    total, waiting = 0, [root]
    while waiting:
        item = waiting.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray):
            waiting.append(item.base)
        elif isinstance(item, np.ndarray):
            total += item.nbytes
        elif len(inner := _contents(item)) > _LONG_LIST:
            total += len(inner) * _BYTES_PER_ITEM
        else:
            waiting.extend(list(inner))
    return total


def _contents(item: Any) -> Any:
    if hasattr(item, "_asdict"):
        # The queue of a raster search reserves address space, of which it touches little.
        return [value for name, value in item._asdict().items() if name != "pool"]
    if isinstance(item, dict):
        return item.values()
    if isinstance(item, list | tuple):
        return item
    return () if callable(item) else getattr(item, "__dict__", {}).values()
