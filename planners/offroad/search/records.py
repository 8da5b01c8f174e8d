"""The graph of cells as kernels see it, and the cost of one move."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Bools, Bytes, Float32, Float32s, Floats, Int32s, Ints, Record, Records
from navcore.kernels.jit import inline

RowCol = tuple[int, int]
LandmarkTable = NDArray[np.uint16]
"""[cells, LANDMARKS]: ALT's tables, which bound the cost between any two cells."""

MOVES = 8
ROW_STEP = (-1, -1, -1, 0, 0, 1, 1, 1)
COL_STEP = (-1, 0, 1, -1, 1, -1, 0, 1)
"""Move k is the reverse of move 7 - k. Bit k of a cell's mask says that it may be made."""

BINS_PER_GRADE = 512
GRADE_BINS = 2 * BINS_PER_GRADE
"""Costs are tabulated for grades from -1 to 1, and continue straight beyond."""
BOUND_LINES = 3
LANDMARKS = 32
BUCKETS = 1 << 15
BATCH = 128
CHUNK = 32
TILE_SHIFT = 4
FAR = 1 << 30
"""In quanta: swept costs are counted from minus this."""


class Rate(Record):
    """A cost that is linear in a move's run and rise."""

    per_run: float
    per_rise: float


class Moves(Record):
    """The moves from any cell of one row."""

    run_m: Annotated[Floats, MOVES]
    bins_per_rise: Annotated[Floats, MOVES]


class Cell(Record):
    """All that a search touches of one cell, in 16 bytes: four share a cache line."""

    cost: float  # the best found so far
    z_m: Float32
    moves: Annotated[int, np.uint8]
    kind: Annotated[int, np.uint8]  # a row of `Costs.rates`; a move takes the higher of its two
    improved: bool  # since it was last expanded
    hard: Annotated[int, np.uint8]  # the moves that pay `GridQuery.hard_per_m`


class CellPoint(Record):
    """Rows and columns count the border that surrounds the raster."""

    row: float
    col: float
    z_m: float


class GridQuery(Record):
    """One search."""

    source: int
    backward: bool  # costs are those of driving to the source
    ceiling: float  # cells that cost more are not left again
    floor: float  # no cell's cost falls below it
    first_key: float  # no key is lower
    last_key: float  # the search ends once cost plus bound passes it
    bucket_width: float
    tolerance: float  # smaller gains are rounding errors
    hard_per_m: float  # the surcharge on a hard move
    corridor_shift: int  # a cell of `Costs.corridor` spans 2 ** this many cells a side
    # The lower bound on what is left:
    origin: CellPoint
    aim: CellPoint
    row_m: float
    col_m: float
    diagonal_saving_m: float
    lines: Annotated[Records, Rate, BOUND_LINES]
    potential: float  # per metre of rise, left out of swept costs and the landmarks' tables
    quantum: float  # the cost that 1 stands for in those
    swept_key: float  # no path through a cell that the sweeps left unfinished costs less
    # Written by the search:
    expanded: int
    offered: int
    done_key: float  # all keys below it are expanded
    bucket: int  # the one being emptied, counted from `first_key`
    waiting: int  # cells in all buckets
    draining: int  # the top of the stack that is being drained
    free: int  # the first free chunk
    unused: int  # the pool has never been used from here on


class Costs(NamedTuple):
    """What threads share."""

    moves: Records
    """`Moves` [rows + 2]."""
    rates: Records
    """`Rate` [kinds * GRADE_BINS], for the direction of the search."""
    corridor: Bools
    targets: Ints
    """The search ends when all of these are final. Without any, it covers all that it can."""


class Batch(NamedTuple):
    """The cells being expanded."""

    cells: Int32s
    gains: Bytes
    """The mask of the moves that are worth making."""
    prices: Floats
    """[BATCH * MOVES]: what each neighbour would cost."""


class Offers(NamedTuple):
    """Ways to cells that are cheaper than the best known, by column for vector code."""

    moves: NDArray[np.uint16]
    """An index into `Batch.prices`."""
    cells: Int32s
    costs: Floats
    z_m: Float32s
    before: Int32s
    after: Int32s
    """The landmarks' bounds on the cost from the start and to the goal, in quanta."""
    bounds: Floats
    """What is added to the cost to give the key."""
    slots: Int32s
    """In the ring of buckets."""


class Workspace(NamedTuple):
    """What one search at a time writes to."""

    cells: Records
    """`Cell` [(rows + 2) * (cols + 2)]. The border spares the search all bounds checks."""
    width: int
    pool: NDArray[np.uint32]
    """Chunks of CHUNK words: the top of the stack below, and then waiting cells."""
    buckets: NDArray[np.uint32]
    """A ring of stacks: for each, the place in `pool` past its last cell, or 0."""
    batch: Batch
    offers: Offers
    touched: Bools
    """By tile: where `cells` must be cleared for the next search."""


@inline
def row_and_col(index: int, width: int) -> tuple[float, float]:
    """Without a division of whole numbers, which has no vector form."""
    row = np.floor((index + 0.5) * (1.0 / width))
    return row, index - row * width


@inline
def least_cost(query: GridQuery, rows: float, cols: float, rise_m: float) -> float:
    """Of any path that goes this many rows and columns on: the octile distance and the rise."""
    rows, cols, lines = abs(rows), abs(cols), query.lines
    run_m = rows * query.row_m + cols * query.col_m - min(rows, cols) * query.diagonal_saving_m
    return max(
        lines[0].per_run * run_m + lines[0].per_rise * rise_m,
        lines[1].per_run * run_m + lines[1].per_rise * rise_m,
        lines[2].per_run * run_m + lines[2].per_rise * rise_m,
    )


@inline
def rate_at(rates: Records, kind: int, grade: float) -> Rate:
    return rates[np.uint64(kind), _bin(grade * BINS_PER_GRADE)]


@inline
def _bin(bins_above_level: float) -> np.uint32:
    return np.uint32(np.int32(min(max(bins_above_level + BINS_PER_GRADE, 0.0), GRADE_BINS - 1.0)))


@inline
def move_cost(rates: Records, moves: Moves, k: int, kind: int, rise_m: float) -> float:
    """`rates` is the table laid out flat, which spares the search a multiplication."""
    rate = rates[np.uint64(kind) * np.uint64(GRADE_BINS) + _bin(rise_m * moves.bins_per_rise[k])]
    return rate.per_run * moves.run_m[k] + rate.per_rise * rise_m
