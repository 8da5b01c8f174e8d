"""Exact A* over the cells, with a bucket queue (Dial's algorithm) and optional ALT bounds.

The heuristic is the octile distance and the rise at the least cost per metre, or the landmarks'
bound if that is higher. Without a heuristic it is Dijkstra's algorithm.

A bucket is emptied in any order, so a cell may be improved after it was expanded; it is then
queued again, which keeps the result exact. Moves may cost less than nothing (regenerative braking):
the heuristic includes a potential, as in Johnson's reweighting, so that keys rise all the same.

Cells go through the stages in batches. Within a stage hardly a branch or a store's address depends
on the data, so the processor overlaps their cache misses and arithmetic.
"""

import math

import numpy as np

from navcore.arrays import Bytes, Float32s, Ints, Records
from navcore.kernels.intrinsics import is_cancelled, prefetch
from navcore.kernels.jit import inline, kernel, stage
from planners.offroad.search.intrinsics import alt_bound, price_moves
from planners.offroad.search.records import (
    BATCH,
    BUCKETS,
    CHUNK,
    COL_STEP,
    MOVES,
    ROW_STEP,
    TILE_SHIFT,
    Costs,
    GridQuery,
    Moves,
    Workspace,
    move_cost,
)

DONE, QUEUE_FULL = range(2)
EMPTY = 0
LANDMARK_ERROR = 2.1
"""In quanta: what rounding the landmarks' tables can have added to a difference."""
TIE = 1000.0
"""Paths whose costs differ by less than this many tolerances are equally good."""
_ROW_STEP, _COL_STEP = np.array(ROW_STEP), np.array(COL_STEP)
_BITS = np.arange(1 << MOVES)[:, None] >> np.arange(MOVES) & 1
_BIT_COUNT = _BITS.sum(axis=1).astype(np.uint8)
_SET_BITS = np.argsort(1 - _BITS, axis=1, kind="stable").astype(np.uint16)
"""For each mask, the positions of its set bits come first."""


@kernel
def search(costs: Costs, work: Workspace, query: GridQuery, flag: Bytes) -> int:
    """Give each cell that the search reaches its cost from the source."""
    _clear(work)
    query.bucket = query.waiting = query.expanded = 0
    query.draining, query.free, query.unused = EMPTY, EMPTY, CHUNK
    offers, offered, settled = work.offers, 1, 0
    offers.cells[0], offers.costs[0] = query.source, 0.0
    offers.z_m[0] = work.cells[query.source].z_m
    while query.unused + offered * CHUNK <= len(work.pool):
        _assign_buckets(costs, work, query, offered)
        _accept(work, query, offered)
        if not query.waiting:
            return DONE
        if query.draining == EMPTY and _next_bucket(work, query):
            key = query.first_key + query.bucket * query.bucket_width
            settled = _count_settled(costs, work, query, settled, key)
            if settled == len(costs.targets) > 0 or key > query.last_key or is_cancelled(flag):
                return DONE
        count = _take(work, query)
        _price(costs, work, query, count)
        offered = _collect(work, query, count)
    work.touched.fill(True)
    return QUEUE_FULL


@inline
def _next_bucket(work: Workspace, query: GridQuery) -> bool:
    """Begin to drain the first bucket; says whether all keys below that bucket are done."""
    bucket = query.bucket
    while work.buckets[bucket & (BUCKETS - 1)] == EMPTY:
        bucket += 1
    slot, advanced = bucket & (BUCKETS - 1), bucket > query.bucket
    query.bucket, query.draining, work.buckets[slot] = bucket, work.buckets[slot], EMPTY
    return advanced


@inline
def _take(work: Workspace, query: GridQuery) -> int:
    """Move cells from the draining bucket to the batch, except those expanded since then."""
    top, free, batch, kept = query.draining, query.free, work.batch, 0
    while top != EMPTY and kept + CHUNK <= BATCH:
        chunk = (top - 1) & -CHUNK
        for place in range(chunk + 1, top):
            index = work.pool[np.uint64(place)]
            cell, batch.cells[np.uint64(kept)] = work.cells[index], index
            kept, cell.improved = kept + cell.improved, False
        query.waiting -= top - chunk - 1
        top, free, work.pool[chunk] = work.pool[chunk], chunk, free
    query.draining, query.free, query.expanded = top, free, query.expanded + kept
    for i in range(kept):
        for side in (-work.width, work.width):
            prefetch(work.cells, batch.cells[i] + side - 1)
            prefetch(work.cells, batch.cells[i] + side + 1)
    return kept


@inline
def _price(costs: Costs, work: Workspace, query: GridQuery, count: int) -> None:
    """Price all moves from the batch, and note which of them improve a neighbour."""
    width, batch, shift = work.width, work.batch, query.corridor_shift
    tolerance, ceiling, backward = query.tolerance, query.ceiling, query.backward
    per_width = 1.0 / width
    for i in range(count):
        index = int(batch.cells[i])
        cell, row = work.cells[np.uint64(index)], int((index + 0.5) * per_width)
        col = index - row * width
        inside = costs.corridor[np.uint64((row - 1) >> shift), np.uint64((col - 1) >> shift)]
        allowed = _moves_into(work, index) if backward else cell.moves
        allowed *= inside & (cell.cost <= ceiling)
        place, here = (index, row, width, i), (cell.cost + tolerance, cell.z_m * 1.0, cell.kind + 0)
        gains = price_moves(work.cells, place, here, costs.moves, costs.rates, batch.prices)
        batch.gains[i] = gains & allowed
        if query.hard_per_m > 0.0:
            hard = _hard_moves(work, index, backward) & batch.gains[i]
            if hard:
                _surcharge(costs.moves[row], work, query, i, hard)
        work.touched[np.uint64(row >> TILE_SHIFT), np.uint64(col >> TILE_SHIFT)] = True


@inline
def _surcharge(moves: Moves, work: Workspace, query: GridQuery, i: int, hard: int) -> None:
    """Raise the prices of the `hard` moves from a cell of the batch; some then gain nothing."""
    for k in range(MOVES):
        if (hard >> k) & 1:
            near = work.cells[work.batch.cells[i] + _ROW_STEP[k] * work.width + _COL_STEP[k]]
            work.batch.prices[i * MOVES + k] += query.hard_per_m * moves.run_m[k]
            if work.batch.prices[i * MOVES + k] >= near.cost:
                work.batch.gains[i] ^= 1 << k


@inline
def _collect(work: Workspace, query: GridQuery, count: int) -> int:
    """List the improving moves as offers; gives their number."""
    batch, offers, offered = work.batch, work.offers, 0
    for i in range(count):
        gains = batch.gains[i]
        for k in range(MOVES):  # all eight, as one store; the next cell's overwrite the surplus
            offers.moves[np.uint64(offered) + np.uint64(k)] = _SET_BITS[gains, k] + i * MOVES
        offered += _BIT_COUNT[gains]
    tolerance, floor = query.tolerance, query.floor
    for i in range(offered):
        move = np.uint64(offers.moves[i])
        source, way = divmod(move, np.uint64(MOVES))
        near = batch.cells[source] + _ROW_STEP[way] * work.width + _COL_STEP[way]
        offers.cells[i], offers.z_m[i] = near, work.cells[np.uint64(near)].z_m
        offers.costs[i] = max(batch.prices[move] - tolerance, floor)
    return offered


@inline
def _assign_buckets(costs: Costs, work: Workspace, query: GridQuery, count: int) -> None:
    """Find each offer's bucket, from its cost and a bound on the cost that is left."""
    offers, width, per_width = work.offers, float(work.width), 1.0 / work.width
    aim_row, aim_col, aim_z_m = float(query.aim_row), float(query.aim_col), query.aim_z_m
    row_m, col_m, saving_m = query.row_m, query.col_m, query.diagonal_saving_m
    down_run, down_rise = query.lines[0].per_run, query.lines[0].per_rise
    level_run, level_rise = query.lines[1].per_run, query.lines[1].per_rise
    up_run, up_rise = query.lines[2].per_run, query.lines[2].per_rise
    potential, quantum = query.potential, query.landmark_quantum
    for i in range(count if quantum else 0):
        offers.gaps[i] = alt_bound(costs.landmark_table, offers.cells[i], costs.targets[0])
    per_bucket, current = 1.0 / query.bucket_width, np.int32(query.bucket & (BUCKETS - 1))
    current_key = query.first_key + query.bucket * query.bucket_width
    for i in range(count):
        row = np.floor((offers.cells[i] + 0.5) * per_width)
        rows, cols = abs(row - aim_row), abs(offers.cells[i] - row * width - aim_col)
        run_m = rows * row_m + cols * col_m - min(rows, cols) * saving_m
        rise_m = aim_z_m - offers.z_m[i]
        bound = max(
            down_run * run_m + down_rise * rise_m,
            level_run * run_m + level_rise * rise_m,
            up_run * run_m + up_rise * rise_m,
            (offers.gaps[i] - LANDMARK_ERROR) * quantum + potential * rise_m,
        )
        # A key beyond the ring of buckets is expanded early, which only costs time.
        ahead = min(max((offers.costs[i] + bound - current_key) * per_bucket, 0.0), BUCKETS - 1.0)
        offers.slots[i] = (current + np.int32(ahead)) & (BUCKETS - 1)


@inline
def _accept(work: Workspace, query: GridQuery, count: int) -> None:
    """Lower the costs of the cells on offer, and queue them."""
    offers, pool = work.offers, work.pool
    for i in range(count):
        index, slot = np.uint32(offers.cells[i]), np.uint32(offers.slots[i])
        cell, top = work.cells[index], work.buckets[slot] + 0
        # Another cell of the batch may have offered less; this entry is then stale.
        cell.cost, cell.improved = min(cell.cost, offers.costs[i]), True
        if top & (CHUNK - 1) == 0:
            if query.free == EMPTY:
                query.free, pool[query.unused] = query.unused, EMPTY
                query.unused += CHUNK
            chunk = query.free
            query.free, pool[chunk], top = pool[chunk], top, chunk + 1
        pool[np.uint64(top)], work.buckets[slot] = index, top + 1
    query.waiting += count


@inline
def _moves_into(work: Workspace, index: int) -> int:
    """The mask of the neighbours from which a cell may be entered."""
    mask = 0
    for k in range(MOVES):
        neighbour = work.cells[np.uint64(index + _ROW_STEP[k] * work.width + _COL_STEP[k])]
        mask |= ((neighbour.moves >> (MOVES - 1 - k)) & 1) << k
    return mask


@inline
def _hard_moves(work: Workspace, index: int, inwards: bool) -> int:
    """The mask of the neighbours to which the move is hard, or else the move from them."""
    if not inwards:
        return work.cells[np.uint64(index)].hard + 0
    mask = 0
    for k in range(MOVES):
        neighbour = work.cells[np.uint64(index + _ROW_STEP[k] * work.width + _COL_STEP[k])]
        mask |= ((neighbour.hard >> (MOVES - 1 - k)) & 1) << k
    return mask


@inline
def _count_settled(
    costs: Costs, work: Workspace, query: GridQuery, settled: int, key: float
) -> int:
    """How many of the targets, in order, are final once all keys below `key` are expanded."""
    while settled < len(costs.targets):
        cell = work.cells[costs.targets[settled]]
        own_key = cell.cost + query.potential * (query.aim_z_m - cell.z_m)
        if own_key + TIE * query.tolerance >= key:
            break
        settled += 1
    return settled


@inline
def _clear(work: Workspace) -> None:
    height = len(work.cells) // work.width
    for tile_row in range(work.touched.shape[0]):
        for tile_col in range(work.touched.shape[1]):
            if not work.touched[tile_row, tile_col]:
                continue
            work.touched[tile_row, tile_col] = False
            top, left, side = tile_row << TILE_SHIFT, tile_col << TILE_SHIFT, 1 << TILE_SHIFT
            for row in range(max(top - 1, 0), min(top + side + 1, height)):
                for col in range(max(left - 1, 0), min(left + side + 1, work.width)):
                    cell = work.cells[np.uint64(row * work.width + col)]
                    cell.cost, cell.improved = math.inf, False
    work.buckets.fill(EMPTY)


@kernel
def trace(costs: Costs, work: Workspace, query: GridQuery, end: int, path: Ints) -> int:
    """Write the cells from `end` back to the source, as far as they fit; gives their number.

    Among equally good paths it keeps nearest to the straight line, so that the result does not
    depend on the order in which the search went.
    """
    index, count = end, 0
    while True:
        if count < len(path):
            path[count] = index
        count += 1
        if index == query.source or count > len(work.cells):
            return count
        k = way_back(costs, work, query, index, end)
        index += _ROW_STEP[k] * work.width + _COL_STEP[k]


@stage
def way_back(costs: Costs, work: Workspace, query: GridQuery, index: int, end: int) -> int:
    """The step from a cell towards the source; of equals, that nearest to the line from `end`."""
    cells, width = work.cells, work.width
    (row, col), (end_row, end_col) = divmod(index, width), divmod(end, width)
    source_row, source_col = divmod(query.source, width)
    allowed = cells[index].moves if query.backward else _moves_into(work, index)
    hard = _hard_moves(work, index, not query.backward)
    best, best_rank = 0, (math.inf, 0)
    for k in range(MOVES):
        near = index + _ROW_STEP[k] * width + _COL_STEP[k]
        if not (allowed >> k) & 1:
            continue
        rise_m = np.float64(cells[index].z_m) - np.float64(cells[near].z_m)
        kind = max(cells[index].kind, cells[near].kind)
        cost = move_cost(costs.rates, costs.moves[row], k, kind, rise_m)
        cost += ((hard >> k) & 1) * query.hard_per_m * costs.moves[row].run_m[k]
        excess = max(cells[near].cost + cost - cells[index].cost, TIE * query.tolerance)
        aside = (row + _ROW_STEP[k] - end_row) * (source_col - end_col)
        aside -= (col + _COL_STEP[k] - end_col) * (source_row - end_row)
        if (excess, abs(aside)) < best_rank:
            best, best_rank = k, (excess, abs(aside))
    return best


@kernel
def path_cost(
    heights: Float32s, kinds: Bytes, moves: Records, rates: Records, rows: Ints, cols: Ints
) -> float:
    total = 0.0
    for i in range(1, len(rows)):
        here, there = (rows[i - 1], cols[i - 1]), (rows[i], cols[i])
        around = 3 * (there[0] - here[0] + 1) + there[1] - here[1] + 1
        k = around - (around > MOVES // 2)
        rise_m = np.float64(heights[there]) - np.float64(heights[here])
        total += move_cost(rates, moves[here[0] + 1], k, max(kinds[here], kinds[there]), rise_m)
    return total


@kernel
def load_cells(heights: Float32s, moves: Bytes, hard: Bytes, kinds: Bytes, cells: Records) -> None:
    """Fill the inside of a workspace's zeroed [rows + 2, cols + 2] cells."""
    for row in range(heights.shape[0]):
        for col in range(heights.shape[1]):
            cell, z_m = cells[row + 1, col + 1], heights[row, col]
            cell.cost, cell.z_m = math.inf, 0.0 if math.isnan(z_m) else z_m
            cell.moves, cell.kind = moves[row, col], kinds[row, col]
            cell.hard = hard[row, col] if hard.size else 0
