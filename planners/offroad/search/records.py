"""The graph of cells as kernels see it, and the cost of one move."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Bools, Float32, Floats, Int32, Ints, Record, Records
from navcore.jit import inline

MOVES = 8
ROW_STEP = (-1, -1, -1, 0, 0, 1, 1, 1)
COL_STEP = (-1, 0, 1, -1, 1, -1, 0, 1)
"""Move k is the reverse of move 7 - k. Bit k of a cell's mask says that it may be made."""

BINS_PER_GRADE = 512
GRADE_BINS = 2 * BINS_PER_GRADE
"""Costs are tabulated for grades from -1 to 1, and continue straight beyond."""
BOUND_LINES = 3
LANDMARKS = 16
BUCKETS = 1 << 15
TILE_SHIFT = 4


class Rate(Record):
    """A cost that is linear in a move's run and rise."""

    per_run: float
    per_rise: float


class Move(Record):
    run_m: float
    per_run: float


class Cell(Record):
    """All that a search touches of one cell, in 16 bytes: four share a cache line."""

    cost: float  # the best found so far
    z_m: Float32
    moves: Annotated[int, np.uint8]
    kind: Annotated[int, np.uint8]  # a row of `Costs.rates`; a move takes the higher of its two
    queued: Annotated[int, np.uint16]  # 1 + the bucket that it waits in, or 0


class Entry(Record):
    cell: Annotated[int, np.uint32]
    following: Int32


class Bucket(Record):
    first: Int32
    last: Int32


class Query(Record):
    """One search. Rows and columns count the border that surrounds the raster."""

    source: int
    backward: bool  # costs are those of driving to the source
    ceiling: float  # cells that cost more are not left again
    floor: float  # no cell's cost falls below it
    last_key: float  # the search ends once cost plus bound passes it
    bucket_width: float
    tolerance: float  # smaller gains are rounding errors
    corridor_shift: int  # a cell of `Costs.corridor` spans 2 ** this many cells a side
    # The lower bound on what is left:
    aim_row: int
    aim_col: int
    aim_z_m: float
    row_m: float
    col_m: float
    diagonal_saving_m: float
    lines: Annotated[Records, Rate, BOUND_LINES]
    potential: float  # per metre of rise, left out of the landmarks' tables
    mark_quantum: float  # 0 without landmarks
    # Written by the search:
    expanded: int
    candidates: Annotated[Floats, MOVES]


class Costs(NamedTuple):
    """What threads share."""

    moves: Records
    """`Move` [rows + 2, MOVES]."""
    rates: Records
    """`Rate` [kinds, GRADE_BINS], for the direction of the search."""
    marks: NDArray[np.uint16]
    """[cells, LANDMARKS]: potentials that bound the cost between any two cells."""
    corridor: Bools
    targets: Ints
    """The search ends when all of these are final. Without any, it covers all that it can."""


class Workspace(NamedTuple):
    """What one search at a time writes to."""

    cells: Records
    """`Cell` [(rows + 2) * (cols + 2)]. The border spares the search all bounds checks."""
    width: int
    entries: Records
    buckets: Records
    touched: Bools
    """By tile: where `cells` must be cleared for the next search."""


@inline
def rate_at(rates: Records, kind: int, grade: float) -> Rate:
    position = min(max(grade * BINS_PER_GRADE + BINS_PER_GRADE, 0.0), GRADE_BINS - 1.0)
    return rates[np.uint64(kind), np.uint32(np.int32(position))]


@inline
def move_cost(rates: Records, move: Move, cell: Cell, neighbour: Cell) -> float:
    rise_m = np.float64(neighbour.z_m) - np.float64(cell.z_m)
    rate = rate_at(rates, max(cell.kind, neighbour.kind), rise_m * move.per_run)
    return rate.per_run * move.run_m + rate.per_rise * rise_m
