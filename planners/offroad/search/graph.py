"""The 8-connected grid graph of a raster: A* paths and Dijkstra floods, from any thread."""

import hashlib
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Bools, Bytes, Float32s, Floats, Ints, Records
from navcore.jobs import current_job
from navcore.limits import Limit
from planners.offroad.search.astar import QUEUE_FULL, load_cells, path_cost, search, trace
from planners.offroad.search.masks import label_regions
from planners.offroad.search.rates import Rates
from planners.offroad.search.records import (
    BATCH,
    BINS_PER_GRADE,
    BUCKETS,
    COL_STEP,
    LANDMARKS,
    MOVES,
    ROW_STEP,
    TILE_SHIFT,
    Batch,
    Cell,
    Costs,
    GridQuery,
    Moves,
    Offers,
    Rate,
    Workspace,
)
from planners.offroad.search.tree import Tree, grown

Place = tuple[int, int]
"""A row and a column."""

MAX_WORKSPACE_BYTES = Limit("search_bytes", 6 << 30, "bytes of search space for one router")
BUCKET_CELLS = 1.0
"""A bucket is as wide as the cost of this many level cells, ..."""
PREPARED_BUCKET_SHARE = 0.15
"""... and narrower with landmarks, whose bound leaves keys much closer together."""
CORRIDOR_BUCKET_SHARE = 3.0
"""A corridor's frontier is short, and would leave the batches nearly empty."""
TOLERANCE_CELLS = 1e-10
FIRST_POOL_WORDS = 1 << 22
HARD_FACTOR, HARD_GRADE = 8.0, 0.1
"""A metre of a hard move costs as much more as this many metres up this grade."""
NO_HARD_MOVES = np.zeros((0, 0), np.uint8)
_EVERYWHERE = np.ones((1, 1), bool)
_NO_SHIFT = 62
_NO_LANDMARKS = np.zeros((0, LANDMARKS), np.uint16)


class CellPath(NamedTuple):
    rows: Ints
    cols: Ints


class Landmarks(NamedTuple):
    table: NDArray[np.uint16]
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
        self.landmarks = Landmarks(_NO_LANDMARKS, 0.0)
        self.shape = heights_m.shape
        self._blank_query = self._common_query()
        self._idle: list[Workspace] = []
        # On a very large raster, threads take turns rather than run out of memory.
        fit = MAX_WORKSPACE_BYTES.value // (heights_m.size * Cell.dtype.itemsize)
        self._slots = threading.Semaphore(max(fit, 1))

    def path(
        self,
        start: Place,
        goal: Place,
        closed: Sequence[Place] = (),
        corridor: Corridor | None = None,
    ) -> CellPath | None:
        """The cheapest path, if there is one that leaves no `closed` cell."""
        if self.regions[start] != self.regions[goal]:
            return None
        query = self._query(start)
        query["aim_row"], query["aim_col"] = goal[0] + 1, goal[1] + 1
        query["aim_z_m"], query["lines"] = self.heights_m[goal], self.rates.lines
        query["first_key"] = self.rates.potential * (query["aim_z_m"] - self.heights_m[start])
        landmarks = self.landmarks
        query["landmark_quantum"] = landmarks.quantum
        query["bucket_width"] *= PREPARED_BUCKET_SHARE if landmarks.quantum else 1
        blocks, query["corridor_shift"] = corridor or (_EVERYWHERE, _NO_SHIFT)
        query["bucket_width"] *= CORRIDOR_BUCKET_SHARE if corridor else 1
        costs = Costs(
            self.lengths, self.rates.table.ravel(), landmarks.table, blocks, self.index([goal])
        )
        with self._searched(costs, query, closed) as flood:
            return flood.path(goal)

    @contextmanager
    def flood(
        self, source: Place, targets: Sequence[Place] = (), backward: bool = False, **limits: float
    ) -> Iterator["Flood"]:
        """Costs from the source (or to it) until all `targets` are final, or else everywhere.

        `limits` are `ceiling`, `floor` and `last_key` of `GridQuery`.
        """
        rates = self.rates.reversed if backward else self.rates
        query = self._query(source)
        query["backward"], query["aim_z_m"] = backward, self.heights_m[source]
        query["potential"] = rates.potential
        query["lines"] = np.array((0.0, rates.potential), Rate.dtype)
        for name, value in limits.items():
            query[name] = value
        joined = [place for place in targets if self.regions[place] == self.regions[source]]
        indices = self.index(joined or ([source] if targets else []))
        costs = Costs(self.lengths, rates.table.ravel(), _NO_LANDMARKS, _EVERYWHERE, indices)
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

    def index(self, places: Sequence[Place]) -> Ints:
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
        )
        return np.array([query], GridQuery.dtype)

    def _query(self, source: Place) -> Any:
        query = self._blank_query.copy()[0]
        query["source"] = self.index([source])[0]
        return query

    @contextmanager
    def _searched(
        self, costs: Costs, query: Any, closed: Sequence[Place] = ()
    ) -> Iterator["Flood"]:
        job, shut = current_job(), self.index(closed)
        with self._slots:
            work = self._workspace()
            masks = work.cells["moves"]
            kept, masks[shut] = masks[shut], 0
            try:
                while search(costs, work, query, job.flag) == QUEUE_FULL:
                    work = work._replace(pool=np.empty(4 * len(work.pool), np.uint32))
                job.check()
                yield Flood(self, costs, work, query)
            finally:
                masks[shut] = kept
                self._idle.append(work)

    def _workspace(self) -> Workspace:
        try:
            return self._idle.pop()
        except IndexError:
            rows, cols = self.shape
        cells = Cell.zeros((rows + 2, cols + 2))
        load_cells(self.heights_m, self.moves, self.hard, self.kinds, cells)
        touched = np.zeros(((rows >> TILE_SHIFT) + 2, (cols >> TILE_SHIFT) + 2), bool)
        most = BATCH * MOVES
        return Workspace(
            cells.ravel(),
            cols + 2,
            pool=np.empty(FIRST_POOL_WORDS, np.uint32),
            buckets=np.zeros(BUCKETS, np.uint32),
            batch=Batch(np.zeros(BATCH, np.int32), np.zeros(BATCH, np.uint8), np.zeros(most)),
            offers=Offers(
                *(np.zeros(most, dtype) for dtype in ("u2", "i4", "f8", "f4", "i4", "i4"))
            ),
            touched=touched,
        )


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

    def path(self, end: Place) -> CellPath | None:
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
