"""The 8-connected grid graph of a raster: A* paths and Dijkstra floods, from any thread."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Bools, Bytes, Float32s, Floats, Int32s, Ints, Records
from navcore.jobs import current_job
from planners.offroad.search.kernels.astar import search
from planners.offroad.search.kernels.bidirectional import Side, search_both_ways
from planners.offroad.search.kernels.frontier import QUEUE_FULL
from planners.offroad.search.kernels.paths import path_cost, trace
from planners.offroad.search.kernels.sweeping import (
    QUANTA_PER_CELL,
    SIDE,
    SweptGraph,
    least_prices,
    swept_costs,
)
from planners.offroad.search.masks import label_regions
from planners.offroad.search.rates import Rates
from planners.offroad.search.records import (
    BINS_PER_GRADE,
    COL_STEP,
    MOVES,
    ROW_STEP,
    Costs,
    GridQuery,
    LandmarkTable,
    Moves,
    Rate,
    RowCol,
    Workspace,
)
from planners.offroad.search.tree import Tree, grown
from planners.offroad.search.workspaces import Workspaces, with_larger_pool

BUCKET_CELLS = 1.0
"""A bucket is as wide as the cost of this many level cells, ..."""
PREPARED_BUCKET_SHARE, SWEPT_BUCKET_SHARE = 0.15, 0.1
"""... and narrower with landmarks or sweeps, whose bounds leave keys much closer together."""
CORRIDOR_BUCKET_SHARE = 3.0
"""A corridor's frontier is short, and would leave the batches nearly empty."""
TOLERANCE_CELLS = 1e-10
SHORTEST_SWEPT_CELLS, LEAST_SWEPT_EXCESS = 300, 0.05
"""Sweeping takes longer than it saves between ends that are closer than this, and where the
straight line costs less than this share above A*'s own bound."""
HARD_FACTOR, HARD_GRADE = 8.0, 0.1
"""A metre of a hard move costs as much more as this many metres up this grade."""
NO_HARD_MOVES = np.zeros((0, 0), np.uint8)
_EVERYWHERE = np.ones((1, 1), bool)
_NO_SHIFT = 62
_NOT_SWEPT = np.zeros((0, 0), np.int32)


class CellPath(NamedTuple):
    rows: Ints
    cols: Ints


class Landmarks(NamedTuple):
    table: LandmarkTable
    quantum: float


class Corridor(NamedTuple):
    """Confines a search to blocks of 2 ** `shift` cells a side."""

    blocks: Bools
    shift: int


def move_lengths(steps: Records) -> Records:
    """`Moves` [rows + 2] from `Grid.steps`. A move is as long one way as the other."""
    steps = np.concatenate([steps[:1], steps, steps[-1:]])
    moves, rows = Moves.zeros(len(steps)), np.arange(len(steps))
    for k, (d_row, d_col) in enumerate(zip(ROW_STEP, COL_STEP, strict=True)):
        east, north = (d_row * steps[f"row_{a}_m"] + d_col * steps[f"col_{a}_m"] for a in "xy")
        run_m = np.hypot(east, north)
        moves["run_m"][:, k] = (run_m + run_m[np.clip(rows + d_row, 0, len(rows) - 1)]) / 2
    moves["bins_per_rise"] = BINS_PER_GRADE / moves["run_m"]
    return moves


def _moves_of(path: CellPath) -> Ints:
    around = 3 * (np.diff(path.rows) + 1) + np.diff(path.cols) + 1
    return around - (around > MOVES // 2)


class CellGraph:
    """`moves` says which moves may be made, and `rates` what they cost on each kind of cell.
    Those that are also in `hard` pay a surcharge."""

    def __init__(
        self,
        heights_m: Float32s,
        steps: Records,
        moves: Bytes,
        kinds: Bytes,
        rates: Rates,
        hard: Bytes = NO_HARD_MOVES,
    ) -> None:
        self.heights_m, self.steps, self.moves = heights_m, steps, moves
        self.kinds, self.rates, self.hard = kinds, rates, hard
        self.lengths = move_lengths(steps)
        self.regions = label_regions(moves)
        self.landmarks: Landmarks | None = None
        self.shape = heights_m.shape
        self._blank_query = self._common_query()
        self._workspaces = Workspaces(heights_m, moves, hard, kinds)

    def path(
        self,
        start: RowCol,
        goal: RowCol,
        closed: Sequence[RowCol] = (),
        corridor: Corridor | None = None,
    ) -> CellPath | None:
        """The cheapest path, if there is one that leaves no `closed` cell."""
        if self.regions[start] != self.regions[goal]:
            return None
        query = self._query(start)
        query["origin"], query["aim"] = self._point(start), self._point(goal)
        query["lines"], rise_m = self.rates.lines, query["aim"]["z_m"] - query["origin"]["z_m"]
        query["first_key"] = self.rates.potential * rise_m
        if self.landmarks and not corridor:
            return self._path_both_ways(self.landmarks, query, goal, closed)
        swept = _NOT_SWEPT
        if corridor:
            query["corridor_shift"] = corridor.shift
            query["bucket_width"] *= CORRIDOR_BUCKET_SHARE
        elif self._is_worth_sweeping(start, goal):
            query["bucket_width"] *= SWEPT_BUCKET_SHARE
            swept, query["swept_key"] = swept_costs(self._swept_graph, query, start, goal)
        costs = self._costs(self.rates, [goal], corridor.blocks if corridor else _EVERYWHERE)
        with self._searched(costs, query, swept, closed) as flood:
            return flood.path(goal)

    @contextmanager
    def flood(
        self,
        source: RowCol,
        targets: Sequence[RowCol] = (),
        backward: bool = False,
        **limits: float,
    ) -> Iterator["Flood"]:
        """Costs from the source (or to it) until all `targets` are final, or else everywhere.

        `limits` are `ceiling`, `floor` and `last_key` of `GridQuery`.
        """
        rates = self.rates.reversed if backward else self.rates
        query = self._query(source)
        query["backward"], query["aim"] = backward, self._point(source)
        query["potential"] = rates.potential
        query["lines"] = np.array((0.0, rates.potential), Rate.dtype)
        for name, value in limits.items():
            query[name] = value
        joined = [place for place in targets if self.regions[place] == self.regions[source]]
        costs = self._costs(rates, joined or ([source] if targets else []))
        with self._searched(costs, query) as flood:
            yield flood

    def runs_m(self, path: CellPath) -> Floats:
        """The length of each move."""
        return self.lengths["run_m"][path.rows[:-1] + 1, _moves_of(path)]

    def cost(self, path: CellPath) -> float:
        """What a search counts for it, surcharges included."""
        cost = path_cost(self.heights_m, self.kinds, self.lengths, self.rates.table.ravel(), *path)
        if not self.hard.size:
            return cost
        is_hard = (self.hard[path.rows[:-1], path.cols[:-1]] >> _moves_of(path)) & 1
        return cost + float(self._blank_query["hard_per_m"][0] * self.runs_m(path) @ is_hard)

    def index(self, places: Sequence[RowCol]) -> Ints:
        """Positions in a workspace, which has a border."""
        width = self.shape[1] + 2
        return np.array([(row + 1) * width + col + 1 for row, col in places], np.int64)

    def digest(self) -> str:
        """A hash of all that costs depend on."""
        digest = hashlib.sha256(repr(self.shape).encode())
        planes = self.heights_m, self.moves, self.hard, self.kinds
        for part in (*planes, self.lengths, self.rates.table):
            digest.update(part.ravel().view(np.uint8).data)
        return digest.hexdigest()

    def _common_query(self) -> Records:
        least_m = self.lengths["run_m"].min(axis=0)
        diagonal_m = min(least_m[0], least_m[2])
        row_m, col_m = min(least_m[1], diagonal_m), min(least_m[3], diagonal_m)
        cell_cost = self.rates.level * float(np.median(self.lengths["run_m"][:, [1, 3]]))
        uphill = self.rates.per_metre[:, round((1 + HARD_GRADE) * BINS_PER_GRADE)].min()
        query = GridQuery.one(
            hard_per_m=HARD_FACTOR * uphill if self.hard.size else 0.0,
            ceiling=math.inf,
            floor=-math.inf,
            last_key=math.inf,
            bucket_width=BUCKET_CELLS * cell_cost,
            tolerance=TOLERANCE_CELLS * cell_cost,
            corridor_shift=_NO_SHIFT,
            row_m=row_m,
            col_m=col_m,
            diagonal_saving_m=max(row_m + col_m - diagonal_m, 0.0),
            potential=self.rates.potential,
            quantum=cell_cost / QUANTA_PER_CELL,
        )
        return np.array([query], GridQuery.dtype)

    def _query(self, source: RowCol) -> Any:
        query = self._blank_query.copy()[0]
        query["source"] = self.index([source])[0]
        return query

    def _point(self, cell: RowCol) -> tuple[int, int, float]:
        return cell[0] + 1, cell[1] + 1, self.heights_m[cell]

    def _costs(self, rates: Rates, targets: Sequence[RowCol], blocks: Bools = _EVERYWHERE) -> Costs:
        return Costs(self.lengths, rates.table.ravel(), blocks, self.index(targets))

    def _is_worth_sweeping(self, start: RowCol, goal: RowCol) -> bool:
        if math.dist(start, goal) < SHORTEST_SWEPT_CELLS or min(self.shape) < SIDE:
            return False
        rows, cols = np.abs(np.subtract(goal, start)).tolist()
        line = CellPath(
            *np.linspace(start, goal, max(rows, cols) + 1, axis=1).round().astype(int, order="C")
        )
        if np.isnan(self.heights_m[line]).any():
            return True
        run_m, rise_m = self.runs_m(line).sum(), self.heights_m[goal] - self.heights_m[start]
        least = (self.rates.lines["per_run"] * run_m + self.rates.lines["per_rise"] * rise_m).max()
        return bool(self.cost(line) - least >= LEAST_SWEPT_EXCESS * self.rates.level * run_m)

    @cached_property
    def _swept_graph(self) -> SweptGraph:
        cells = self.heights_m, self.moves, self.kinds, self.hard
        return SweptGraph(*cells, least_prices(self.rates, self.lengths, self._blank_query[0]))

    def _path_both_ways(
        self, landmarks: Landmarks, ahead: Any, goal: RowCol, closed: Sequence[RowCol]
    ) -> CellPath | None:
        ahead["quantum"] = landmarks.quantum
        ahead["first_key"] /= 2
        ahead["bucket_width"] *= PREPARED_BUCKET_SHARE
        back = ahead.copy()
        back["source"], back["backward"] = self.index([goal])[0], True
        costs = self._costs(self.rates, ()), self._costs(self.rates.reversed, ())
        with self._workspaces.borrowed(2, self.index(closed)) as works:

            def both(flag: Bytes) -> int:
                forward, backward = map(Side, costs, works, (ahead, back))
                return search_both_ways(forward, backward, landmarks.table, flag)

            _run(both, works)
            return Flood(self, costs[0], works[0], ahead).path(goal)

    @contextmanager
    def _searched(
        self, costs: Costs, query: Any, swept: Int32s = _NOT_SWEPT, closed: Sequence[RowCol] = ()
    ) -> Iterator["Flood"]:
        with self._workspaces.borrowed(1, self.index(closed)) as works:
            _run(lambda flag: search(costs, works[0], query, swept, flag), works)
            yield Flood(self, costs, works[0], query)


def _run(search: Callable[[Bytes], int], works: list[Workspace]) -> None:
    """Again with larger queues, for as long as they run full."""
    job = current_job()
    while search(job.flag) == QUEUE_FULL:
        works[:] = map(with_larger_pool, works)
    job.check()


@dataclass(frozen=True)
class Flood:
    """A finished search. It is valid only within the block that made it."""

    graph: CellGraph
    _costs: Costs
    _work: Workspace
    _query: Any

    @property
    def costs(self) -> Floats:
        """[rows, cols], infinite where the search did not get."""
        return self._work.cells["cost"].reshape(-1, self._work.width)[1:-1, 1:-1]

    def tree(self, rows: Ints, cols: Ints) -> Tree:
        """The paths between the source and these cells, which the search must have reached."""
        ends = (rows.astype(np.int64) + 1) * self._work.width + cols + 1
        return grown(self._costs, self._work, self._query, ends)

    def path(self, end: RowCol) -> CellPath | None:
        """Between the source and `end`, in the direction of travel."""
        if not math.isfinite(self.costs[end]):
            return None
        cells = np.empty(4 * sum(self.graph.shape), np.int64)
        last = int(self.graph.index([end])[0])
        while (count := trace(self._costs, self._work, self._query, last, cells)) > len(cells):
            cells = np.empty(count, np.int64)
        cells = cells[:count] if self._query["backward"] else cells[:count][::-1]
        rows, cols = np.divmod(cells, self._work.width)
        return CellPath(rows - 1, cols - 1)
