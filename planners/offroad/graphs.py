"""Builds the graphs that the search runs on, from a vehicle's access and an objective.

A graph has two halves. Its moves, regions and search workspaces are as large as the raster, and
depend only on where the vehicle may go. Its cost table is small, and depends on load and objective.
"""

from collections.abc import Callable

import numpy as np

from navcore.arrays import Bools, Bytes, Floats
from navcore.errors import InputError
from planners.caching.parts import Key
from planners.offroad.costs import cost_per_metre
from planners.offroad.passability.access import Access
from planners.offroad.passability.awkwardness import CRAMPED, EASY, SLIDING, awkwardness
from planners.offroad.passability.room import TIGHT
from planners.offroad.search.graph import NO_HARD_MOVES, CellGraph, CellPath, move_lengths
from planners.offroad.search.kernels.paths import path_cost
from planners.offroad.search.rates import GRADES, Rates
from planners.offroad.shaping.envelope import hard_moves, has_wide_cells
from planners.profile import Profiler
from planners.requests.options import RouteOptions
from terrain.surfaces.landcover import MAX_CLASSES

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
        self.open_classes = classes[order]
        """The same, but with a speed on closed ground, which keeps its costs finite."""
        self._risk_weight = options.risk_weight
        self.by_class = Rates(per_metre)
        self.rates = Rates(per_metre[order])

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

    def risk_cost(self, access: Access, graph: CellGraph, path: CellPath) -> float:
        """The part of `cost` that stands for risk."""
        kinds = self.kinds(access)[path.rows, path.cols]
        more = self._risk_weight * self.classes["risk"]
        per_metre = self.rates.per_metre[:, _LEVEL] * more / (1 + more)
        return float(graph.runs_m(path) @ per_metre[np.maximum(kinds[1:], kinds[:-1])])

    def exact_graph(self, access: Access) -> CellGraph:
        """All cells that are not blocked, at the objective's own costs."""
        key = "exact", *access.blocked_key, self.order
        return _graph(access, key, lambda: (~access.blocked, self.kinds(access)), self.rates)

    def guide_graph(self, access: Access, envelope: Floats) -> CellGraph:
        """For paths that will be shaped: only cells with room for the vehicle, and a surcharge on
        what would be hard to drive. On wide cells those are the moves beyond the slope `envelope`;
        on others, where each wheel has its own, cells with steep ground and steep moves."""
        is_wide = has_wide_cells(access)

        def cells() -> tuple[Bools, Bytes]:
            kinds = (access.room == TIGHT).view(np.uint8) if is_wide else awkwardness(access)
            kinds *= len(self.order)
            kinds += self.kinds(access)
            return access.fitting, kinds

        key = "guide", *access.awkwardness_key, self.order
        if is_wide:
            return _graph(access, key, cells, self._by_awkwardness(0.0), envelope)
        return _graph(access, key, cells, self._by_awkwardness(self._steepness_surcharge()))

    def _by_awkwardness(self, surcharge: Floats | float) -> Rates:
        """A row for each awkwardness and kind."""
        plain, level = self.rates.per_metre + surcharge, self.rates.per_metre[:, _LEVEL, None]
        return Rates(np.concatenate([plain + more * level for more in AWKWARD_FACTORS.values()]))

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
    access: Access,
    key: Key,
    cells: Callable[[], tuple[Bools, Bytes]],
    rates: Rates,
    envelope: Floats | None = None,
) -> CellGraph:
    """`cells` gives the free cells and the kind of each; `key` is what those depend on."""

    def build() -> CellGraph:
        terrain, (free, kinds) = access.terrain, cells()
        steps, moves, hard = terrain.grid.steps, access.moves(free), NO_HARD_MOVES
        if envelope is not None:
            heights_m, classes = terrain.filled_heights_m, access.strictest_classes
            hard = hard_moves(heights_m, move_lengths(steps), moves, classes, envelope)
        return CellGraph(terrain.heights_m, steps, moves, kinds, rates, hard)

    held = None if envelope is None else envelope.tobytes()
    shared = access.parts.get(("cells", *key, *access.moves_key, held), build)
    priced_key = "priced cells", shared, rates.per_metre.tobytes()
    return access.parts.get(priced_key, lambda: _Repriced(shared, rates))
