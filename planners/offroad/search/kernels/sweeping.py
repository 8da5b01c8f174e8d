"""A tight lower bound on the cost to a goal, by fast sweeping over tiles, as A*'s heuristic.

A* spends most of its time on its queue and its cost table. Sweeping needs neither: it passes over
a tile down and up until no cost falls, with each move priced a little too low, by a few straight
lines and in whole numbers. That is vector code, with one tile in each lane. Only the tiles are
queued, in the order of an A* from the goal back to the start. The exact search is then left with
a narrow band of cells.

Costs here are less the potential, in quanta, and counted from -FAR, so that untouched memory reads
as a cell that was not reached.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from navcore.arrays import Bytes, Float32s, Int32, Int32s, Ints, Record, Records
from navcore.jobs import current_job
from navcore.kernels.heap import NOT_QUEUED, Entry, empty_size, pop, push_or_decrease
from navcore.kernels.intrinsics import is_cancelled, prefetch
from navcore.kernels.jit import inline, kernel, stage
from planners.offroad.search.rates import GRADES, Rates
from planners.offroad.search.records import (
    BOUND_LINES,
    COL_STEP,
    FAR,
    MOVES,
    ROW_STEP,
    GridQuery,
    RowCol,
    least_cost,
)

SIDE = 16
"""Of a window, which is a tile and the ring of cells round it. 12 to 24 are about as quick."""
TILE = SIDE - 2
LANES = 8
QUANTA_PER_CELL = 4096
"""On level ground."""
DEAREST_MOVE = 1 << 20
"""In quanta. Up to here, 32-bit floats price a move to well within ROUNDING."""
ROUNDING = 0.5
"""In quanta: taken off each move, so that no rounding makes it too dear."""
OVERSHOOT = 1.006
"""The sweeps go on to this multiple of the start's cost, since the true one is a little higher."""

_VECTOR_BYTES = 4 * LANES
_ROW = SIDE * LANES
_FIRST = _ROW + LANES
_END = _FIRST + SIDE * _ROW
_SIZE = _END + _FIRST
_OFFSETS = np.array(ROW_STEP) * _ROW + np.array(COL_STEP) * LANES
_RING = np.argwhere(np.pad(np.zeros((TILE, TILE)), 1, constant_values=1))


class LeastPrices(NamedTuple):
    """A graph's costs from below, in quanta."""

    runs_m: Float32s
    """The least length of each move."""
    per_run: Float32s
    """[kinds, BOUND_LINES]: with `per_rise`, lines that no move of that kind undercuts."""
    per_rise: Float32s
    hard_per_m: float


class SweptGraph(NamedTuple):
    heights_m: Float32s
    moves: Bytes
    kinds: Bytes
    hard: Bytes
    least: LeastPrices


class Windows(Record):
    """The windows being swept, as [row, column, lane] laid out flat, with room on both ends for
    any move. So a sweep is one loop in which a neighbour is always as far away."""

    costs: Annotated[Int32s, _SIZE]
    z_m: Annotated[Float32s, _SIZE]
    per_run: Annotated[Float32s, BOUND_LINES, _SIZE]
    prices: Annotated[Int32s, MOVES, _SIZE]
    moves: Annotated[Int32s, _SIZE]
    hard: Annotated[Bytes, _SIZE]
    tops: Annotated[Ints, LANES]
    lefts: Annotated[Ints, LANES]


class Tile(Record):
    slot: Int32  # in the heap


class TileQueue(NamedTuple):
    heap: Records
    tiles: Records
    across: int


def _moves_within() -> Bytes:
    """For each cell of `Windows`, the moves that do not leave its window."""
    inside = np.pad(np.ones((SIDE, SIDE), np.uint8), 1)
    steps = zip(ROW_STEP, COL_STEP, strict=True)
    shifted = np.array([inside[1 + row :, 1 + col :][:SIDE, :SIDE] for row, col in steps])
    return np.pad(np.packbits(shifted, axis=0, bitorder="little").repeat(LANES), _FIRST)


_WITHIN = _moves_within()


def _new_windows() -> Any:
    """Placed so that no vector lies across two cache lines."""
    memory = np.zeros(Windows.dtype.itemsize + _VECTOR_BYTES, np.uint8)
    return np.ndarray(1, Windows.dtype, memory, -memory.ctypes.data % _VECTOR_BYTES)[0]


def least_prices(rates: Rates, lengths: Records, query: Any) -> LeastPrices:
    """`Rates.lines`, raised for each kind to touch its costs, but not above any later kind's.
    So the higher of two cells' lines are those of the higher kind, which a move takes."""
    runs_m, per_rise, quantum = (
        lengths["run_m"].min(axis=0),
        rates.lines["per_rise"],
        query["quantum"],
    )
    touching = (rates.per_metre[:, None] - per_rise[:, None] * GRADES).min(axis=2)
    per_run = np.minimum.accumulate(touching[::-1])[::-1] / quantum - ROUNDING / runs_m.min()
    return LeastPrices(
        runs_m.astype(np.float32),
        per_run.astype(np.float32, order="C"),
        ((per_rise - rates.potential) / quantum).astype(np.float32),
        float(query["hard_per_m"] / quantum),
    )


def swept_costs(
    graph: SweptGraph, query: GridQuery, start: RowCol, goal: RowCol
) -> tuple[Int32s, float]:
    """The costs to the goal, and the `swept_key` at which the sweeps stopped.

    A cell's true cost is at least the lesser of its own, and of what that key leaves after
    `least_cost` from the start.
    """
    down, across = (count // TILE + 1 for count in graph.heights_m.shape)
    tiles = np.full(down * across, NOT_QUEUED, np.int32).view(Tile.dtype)
    queue = TileQueue(np.empty(len(tiles), Entry.dtype), tiles, across)
    costs, windows = np.zeros(graph.heights_m.shape, np.int32), _new_windows()
    windows["per_run"] = graph.least.per_run[0, :, None]
    return costs, _sweep(graph, query, start, goal, queue, windows, costs, current_job().flag)


@kernel
def _sweep(
    graph: SweptGraph,
    query: GridQuery,
    start: RowCol,
    goal: RowCol,
    queue: TileQueue,
    windows: Windows,
    costs: Int32s,
    flag: Bytes,
) -> float:
    costs[goal] = -FAR
    size = _offer(queue, empty_size(), goal, -1.0 * FAR)
    while size and not is_cancelled(flag):
        if queue.heap[0].key + FAR >= OVERSHOOT * (costs[start] + FAR):
            break
        lanes = min(size, LANES)
        for lane in range(lanes):
            tile, size = pop(queue.heap, queue.tiles, size)
            row, col = divmod(tile, queue.across)
            # At the raster's edge, a window moves inwards.
            windows.tops[lane] = min(max(row * TILE - 1, 0), costs.shape[0] - SIDE)
            windows.lefts[lane] = min(max(col * TILE - 1, 0), costs.shape[1] - SIDE)
        for lane in range(lanes):
            _load(graph, costs, windows, lane)
            if len(graph.least.per_run) > 1 or graph.hard.size:
                _load_kinds(graph, windows, lane)
        _price(graph, windows)
        _sweep_down(windows)
        while _sweep_up(windows) and _sweep_down(windows):
            pass
        for lane in range(lanes):
            size = _offer_ring(graph, query, start, queue, size, costs, windows, lane)
            _store(windows, lane, costs)
    stopped = (queue.heap[0].key if size else 0.0) + FAR
    return stopped * query.quantum + query.potential * (query.aim.z_m - query.origin.z_m)


@inline
def _at(row: int, col: int, lane: int) -> np.uint64:
    return np.uint64(_FIRST + row * _ROW + col * LANES + lane)


@inline
def _load(graph: SweptGraph, costs: Int32s, windows: Windows, lane: int) -> None:
    top, left, following = windows.tops[lane], windows.lefts[lane], (lane + 1) % LANES
    for row in range(SIDE):
        ahead = (windows.tops[following] + row) * costs.shape[1] + windows.lefts[following]
        for index in (ahead, ahead + SIDE - 1):
            prefetch(costs, index)
            prefetch(graph.heights_m, index)
            prefetch(graph.moves, index)
        at = np.uint64(top + row)
        known, heights_m = costs[at, left:], graph.heights_m[at, left:]
        moves = graph.moves[at, left:]
        for col in range(SIDE):
            i = _at(row, col, lane)
            windows.costs[i], windows.z_m[i] = known[col], heights_m[col]
            windows.moves[i] = moves[col]


@inline
def _load_kinds(graph: SweptGraph, windows: Windows, lane: int) -> None:
    top, left = windows.tops[lane], windows.lefts[lane]
    for row in range(SIDE):
        for col in range(SIDE):
            i, cell = _at(row, col, lane), (np.uint64(top + row), np.uint64(left + col))
            for line in range(BOUND_LINES):
                windows.per_run[line, i] = graph.least.per_run[graph.kinds[cell], line]
            if graph.hard.size:
                windows.hard[i] = graph.hard[cell]


@inline
def _price(graph: SweptGraph, windows: Windows) -> None:
    """Each move together with its reverse, which shares its products."""
    for i in range(_FIRST, _END):
        windows.moves[i] &= _WITHIN[i]
    least, per_run = graph.least, windows.per_run
    per_rise = least.per_rise[0], least.per_rise[1], least.per_rise[2]  # in registers
    for k in range(MOVES // 2, MOVES):
        run_m, back = least.runs_m[k], MOVES - 1 - k
        for i in range(_END):
            near = np.uint64(i + _OFFSETS[k])
            rise_m = windows.z_m[near] - windows.z_m[i]
            there = home = np.float32(0)
            for line in range(BOUND_LINES):
                level = max(per_run[line, i], per_run[line, near]) * run_m
                there = max(level + per_rise[line] * rise_m, there)
                home = max(level - per_rise[line] * rise_m, home)
            windows.prices[k, i] = _whole_price(there, windows.moves[i], k)
            windows.prices[back, near] = _whole_price(home, windows.moves[near], back)
    for k in range(MOVES if graph.hard.size else 0):
        surcharge = np.int32(min(least.hard_per_m * least.runs_m[k], DEAREST_MOVE))
        for i in range(_FIRST, _END):
            windows.prices[k, i] += surcharge if np.uint8(windows.hard[i] & (1 << k)) else 0


@inline
def _whole_price(price: Any, moves: int, k: int) -> np.int32:
    """FAR or more if the move is not allowed."""
    barred = np.int32(0 if np.int32(moves & np.int32(1 << k)) else FAR)
    return np.int32(np.int32(min(np.float32(DEAREST_MOVE), price)) | barred)


@stage
def _sweep_down(windows: Windows) -> bool:
    """Says whether any cost fell."""
    changed = np.int32(0)
    for i in range(_FIRST, _END):
        changed = np.int32(changed | _relax(windows, i, 0))
    return bool(changed)


@stage
def _sweep_up(windows: Windows) -> bool:
    changed = np.int32(0)
    for i in range(_END - _FIRST):
        changed = np.int32(changed | _relax(windows, _END - 1 - i, MOVES // 2))
    return bool(changed)


@inline
def _relax(windows: Windows, i: int, first_move: int) -> np.int32:
    """Lower a cell's cost by the four moves to cells that the sweep has passed; gives the bits
    that changed."""
    before = least = windows.costs[np.uint64(i)]
    for k in range(first_move, first_move + MOVES // 2):
        price = windows.prices[np.uint64(k), np.uint64(i)]
        least = min(least, np.int32(windows.costs[np.uint64(i + _OFFSETS[k])] + price))
    windows.costs[np.uint64(i)] = least
    return np.int32(before ^ least)


@inline
def _offer_ring(
    graph: SweptGraph,
    query: GridQuery,
    start: RowCol,
    queue: TileQueue,
    size: int,
    costs: Int32s,
    windows: Windows,
    lane: int,
) -> int:
    """Queue the tiles in which a window has lowered a cost."""
    for down, right in _RING:
        i = _at(down, right, lane)
        row, col = windows.tops[lane] + down, windows.lefts[lane] + right
        if windows.costs[i] < costs[np.uint64(row), np.uint64(col)]:
            rise_m = np.float64(windows.z_m[i]) - graph.heights_m[start]
            before = least_cost(query, row - start[0], col - start[1], rise_m)
            key = windows.costs[i] + (before - query.potential * rise_m) / query.quantum
            size = _offer(queue, size, (row, col), key)
    return size


@inline
def _offer(queue: TileQueue, size: int, cell: RowCol, key: float) -> int:
    tile = cell[0] // TILE * queue.across + cell[1] // TILE
    slot = queue.tiles[tile].slot
    if slot != NOT_QUEUED and queue.heap[slot].key <= key:
        return size
    return push_or_decrease(queue.heap, queue.tiles, size, tile, key)


@inline
def _store(windows: Windows, lane: int, costs: Int32s) -> None:
    """Windows overlap, so another may have lowered a cost since."""
    top, left = windows.tops[lane], windows.lefts[lane]
    for row in range(SIDE):
        for col in range(SIDE):
            cell = np.uint64(top + row), np.uint64(left + col)
            costs[cell] = min(costs[cell], windows.costs[_at(row, col, lane)])
