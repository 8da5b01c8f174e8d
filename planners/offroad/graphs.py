"""Builds the graphs that the search runs on, from a vehicle's access and an objective.

A graph has two halves. Its moves, regions and search workspaces are as large as the raster, and
depend only on where the vehicle may go. Its cost table is small, and depends on load and objective.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from navcore.arrays import Bools, Bytes, Floats
from navcore.errors import InputError
from planners.offroad.access import CRAMPED, EASY, SLIDING, Access
from planners.offroad.costs import cost_per_metre
from planners.offroad.search.astar import path_cost
from planners.offroad.search.graph import CellGraph, CellPath
from planners.offroad.search.rates import GRADES, Rates
from planners.options import RouteOptions
from planners.parts import Key
from planners.profile import Profiler
from terrain.landcover import MAX_CLASSES

AWKWARD_FACTORS = {EASY: 0.0, CRAMPED: 2.0, SLIDING: 20.0}
"""A metre on such a cell costs the guide as much as this many more level metres."""
STEEP_FACTOR = 12.0
STEEP_RAMP = (0.85, 1.0)
"""Between these shares of a grade limit, a move takes on STEEP_FACTOR more level metres."""
_LEVEL = len(GRADES) // 2


class Pricing:
    """Cost tables for one vehicle and objective. Kinds are surface classes, from cheap to dear."""

    def __init__(self, access: Access, profiler: Profiler, options: RouteOptions) -> None:
        if len(access.classes) > MAX_CLASSES:
            raise InputError(f"the surface has over {MAX_CLASSES} classes; merge similar ones")
        classes = access.classes.copy().view(np.recarray)
        classes["speed_limit_mps"][access.limits["cell"] < 0] = np.inf  # never entered
        per_metre = np.array([cost_per_metre(profiler, options, ground) for ground in classes])
        order = np.argsort(per_metre[:, _LEVEL], kind="stable")
        self.order = tuple(order.tolist())
        self.classes, self._limits = access.classes[order], access.limits[order]
        self.by_class = Rates(per_metre)
        self.rates = Rates(per_metre[order])

    @cached_property
    def guide_rates(self) -> Rates:
        """With a surcharge on what would be hard to drive: a row for each awkwardness and kind."""
        plain = self.rates.per_metre + self._steepness_surcharge()
        level = self.rates.per_metre[:, _LEVEL, None]
        return Rates(np.concatenate([plain + more * level for more in AWKWARD_FACTORS.values()]))

    def kinds(self, access: Access) -> Bytes:
        """For each cell, the dearest kind in it."""
        classes = access.last_classes(self.order)
        if len(self.order) == 1:
            return classes
        key = "kinds", self.order, access.tracks_key
        return access.parts.get(key, lambda: np.argsort(self.order).astype(np.uint8)[classes])

    def cost(self, access: Access, graph: CellGraph, path: CellPath) -> float:
        """At the objective's own costs, whatever the graph's are."""
        table = self.rates.table.ravel()
        return path_cost(graph.heights_m, self.kinds(access), graph.lengths, table, *path)

    def exact_graph(self, access: Access) -> CellGraph:
        """All cells that are not blocked, at the objective's own costs."""
        key = "exact", *access.blocked_key, self.order
        return _graph(access, key, lambda: (~access.blocked, self.kinds(access)), self.rates)

    def guide_graph(self, access: Access) -> CellGraph:
        """For paths that will be shaped: only cells with room for the vehicle."""

        def cells() -> tuple[Bools, Bytes]:
            kinds = access.awkwardness()
            kinds *= len(self.order)
            kinds += self.kinds(access)
            return access.fitting, kinds

        key = "guide", *access.awkwardness_key, self.order
        return _graph(access, key, cells, self.guide_rates)

    def _steepness_surcharge(self) -> Floats:
        climb, descent = (np.maximum(self._limits[n], 1e-6)[:, None] for n in ("climb", "descent"))
        ramp = np.interp(np.maximum(GRADES / climb, -GRADES / descent), STEEP_RAMP, (0.0, 1.0))
        return STEEP_FACTOR * ramp * self.rates.per_metre[:, _LEVEL, None]


class _Repriced(CellGraph):
    """Another graph's cells and workspaces, with its own cost table and its own landmarks."""

    def __init__(self, cells: CellGraph, rates: Rates) -> None:
        vars(self).update(vars(cells), rates=rates)
        self._blank_query = self._common_query()


def _graph(
    access: Access, key: Key, cells: Callable[[], tuple[Bools, Bytes]], rates: Rates
) -> CellGraph:
    """`cells` gives the free cells and the kind of each; `key` is what those depend on."""

    def build() -> CellGraph:
        terrain, (free, kinds) = access.terrain, cells()
        return CellGraph(terrain.heights_m, terrain.grid.steps, access.moves(free), kinds, rates)

    shared = access.parts.get(("cells", *key, *access.moves_key), build)
    priced_key = "priced cells", shared, rates.per_metre.tobytes()
    return access.parts.get(priced_key, lambda: _Repriced(shared, rates))
