"""Builds the graphs that the search runs on, from a vehicle's access and an objective."""

from functools import cached_property

import numpy as np

from navcore.arrays import Bytes, Floats
from navcore.errors import InputError
from planners.offroad.access import CRAMPED, EASY, NO_ROOM, SLIDING, Access
from planners.offroad.costs import cost_per_metre
from planners.offroad.search.astar import path_cost
from planners.offroad.search.graph import CellGraph, CellPath, move_lengths
from planners.offroad.search.rates import GRADES, Rates
from planners.options import RouteOptions
from planners.profile import Profiler
from terrain.landcover import MOST_CLASSES, highest_in_cells

AWKWARD_FACTORS = {EASY: 0.0, CRAMPED: 2.0, SLIDING: 20.0}
"""A metre on such a cell costs the guide as much as this many more level metres."""
STEEP_FACTOR = 12.0
STEEP_RAMP = (0.85, 1.0)
"""Between these shares of a grade limit, a move takes on STEEP_FACTOR more level metres."""


class Pricing:
    """What the objective makes of the ground. Kinds are surface classes, from cheap to dear."""

    def __init__(self, access: Access, profiler: Profiler, options: RouteOptions) -> None:
        if len(access.classes) > MOST_CLASSES:
            raise InputError(f"the surface has over {MOST_CLASSES} classes; merge similar ones")
        self._access = access
        classes = access.classes.copy().view(np.recarray)
        classes["speed_limit_mps"][access.limits["cell"] < 0] = np.inf  # never entered
        per_metre = np.array([cost_per_metre(profiler, options, ground) for ground in classes])
        self._order = np.argsort(per_metre[:, len(GRADES) // 2], kind="stable")
        self.classes = access.classes[self._order]
        self.by_class = Rates(per_metre)
        self.rates = Rates(per_metre[self._order])
        self._lengths = move_lengths(access.terrain.grid.steps)

    @cached_property
    def kinds(self) -> Bytes:
        """For each cell, the dearest kind in it."""
        access = self._access
        classes = highest_in_cells(access.surface, access.terrain.grid, self._order)
        return (
            classes if len(self._order) == 1 else np.argsort(self._order).astype(np.uint8)[classes]
        )

    def cost(self, path: CellPath) -> float:
        heights = self._access.terrain.heights_m
        return path_cost(heights, self.kinds, self._lengths, self.rates.table.ravel(), *path)

    def exact_graph(self, access: Access) -> CellGraph:
        """All cells that are not blocked, at the objective's own costs."""
        terrain, moves = access.terrain, access.moves(~access.blocked)
        return CellGraph(terrain.heights_m, terrain.grid.steps, moves, self.kinds, self.rates)

    def guide_graph(self, access: Access) -> CellGraph:
        """For paths that will be shaped: only cells with room for the vehicle, and a surcharge on
        what would be hard to drive."""
        plain = self.rates.per_metre + self._steepness_surcharge()
        level = self.rates.per_metre[:, len(GRADES) // 2, None]
        rates = Rates(np.concatenate([plain + more * level for more in AWKWARD_FACTORS.values()]))
        kinds = access.awkwardness()
        kinds *= len(plain)
        kinds += self.kinds
        terrain, moves = access.terrain, access.moves(access.room != NO_ROOM)
        return CellGraph(terrain.heights_m, terrain.grid.steps, moves, kinds, rates)

    def _steepness_surcharge(self) -> Floats:
        limits = self._access.limits[self._order]
        climb, descent = (np.maximum(limits[name], 1e-6)[:, None] for name in ("climb", "descent"))
        ramp = np.interp(np.maximum(GRADES / climb, -GRADES / descent), STEEP_RAMP, (0.0, 1.0))
        return STEEP_FACTOR * ramp * self.rates.per_metre[:, len(GRADES) // 2, None]
