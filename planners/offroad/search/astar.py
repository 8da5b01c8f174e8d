"""Exact A* over the cells, with a bucket queue.

Cells leave a bucket in the order they came, not by key, so one may be improved after it was
expanded; it is then queued again, which keeps the result exact. Moves may cost less than nothing
(recovery): the bound includes the potential that makes keys rise all the same.
"""

import math
from typing import Any

import numpy as np

from navcore.arrays import Bytes, Float32s, Ints, Records
from navcore.intrinsics import is_cancelled
from navcore.jit import inline, kernel
from planners.offroad.search.intrinsics import lowest_bit, widest_gap
from planners.offroad.search.records import (
    BOUND_LINES,
    BUCKETS,
    COL_STEP,
    MOVES,
    ROW_STEP,
    TILE_SHIFT,
    Costs,
    Query,
    Workspace,
    move_cost,
    rate_at,
)

DONE, QUEUE_FULL = range(2)
NONE = -1
MARK_ERROR = 2.1
TIE = 1000.0
"""Paths whose costs differ by less than this many tolerances are equally good."""
_ROW_STEP, _COL_STEP = np.array(ROW_STEP), np.array(COL_STEP)


@kernel
def search(costs: Costs, work: Workspace, query: Query, flag: Bytes) -> int:
    """Give each cell that the search reaches its cost from the source."""
    cells, entries, buckets, width = work.cells, work.entries, work.buckets, work.width
    _clear(work)
    source_row, source_col = divmod(query.source, width)
    first_key = _bound(costs, work, query, query.source, source_row, source_col)
    per_width = 1.0 / query.bucket_width
    cells[query.source].cost, cells[query.source].queued = 0.0, 1
    entries[0].cell, entries[0].following = query.source, NONE
    buckets[0].first = buckets[0].last = 0
    current = settled = expanded = 0
    waiting, unused, free = 1, 1, NONE

    while waiting:
        slot = current & (BUCKETS - 1)
        taken = buckets[slot].first
        if taken == NONE:
            current += 1
            key = first_key + current * query.bucket_width
            settled = _count_settled(costs, work, query, settled, key)
            if settled == len(costs.targets) > 0 or key > query.last_key or is_cancelled(flag):
                break
            continue
        entry = entries[np.uint32(taken)]
        index: Any = np.int64(entry.cell)
        buckets[slot].first, entry.following = entry.following, free
        free, waiting = taken, waiting - 1
        if cells[np.uint64(index)].queued != slot + 1:
            continue  # it has moved to an earlier bucket since
        if unused + MOVES > len(entries):
            work.touched.fill(True)
            return QUEUE_FULL
        row: Any = np.int64(np.uint32(index) // np.uint32(width))
        col = index - row * width
        improved = _expand(costs, work, query, index, row, col)
        expanded += 1

        while improved:
            k = np.uint64(lowest_bit(improved))
            improved &= improved - 1
            near = index + _ROW_STEP[k] * width + _COL_STEP[k]
            neighbour = cells[np.uint64(near)]
            neighbour.cost = cost = max(query.candidates[k], query.floor)
            key = cost + _bound(costs, work, query, near, row + _ROW_STEP[k], col + _COL_STEP[k])
            # A key beyond the ring of buckets is expanded early, which only costs time.
            ahead = min(max((key - first_key) * per_width - current, 0.0), BUCKETS - 1.0)
            place = (current + int(ahead)) & (BUCKETS - 1)
            if neighbour.queued == place + 1:
                continue
            neighbour.queued = place + 1
            if free == NONE:
                entries[unused].following = NONE
                free, unused = unused, unused + 1
            added, waiting = free, waiting + 1
            free = _append(work, place, added, near)
    query.expanded = expanded
    return DONE


@inline
def _append(work: Workspace, place: int, added: int, cell: int) -> int:
    """Put a free entry at the end of a bucket; gives the next free one."""
    entry, bucket = work.entries[np.uint32(added)], work.buckets[np.uint64(place)]
    free = entry.following
    entry.cell, entry.following = cell, NONE
    # Without a branch, which would be a coin toss: an empty bucket links the entry to itself.
    empty = bucket.first == NONE
    work.entries[np.uint32(added if empty else bucket.last)].following = NONE if empty else added
    bucket.first, bucket.last = added if empty else bucket.first, added
    return free


@inline
def _expand(costs: Costs, work: Workspace, query: Query, index: int, row: int, col: int) -> int:
    """Price all moves from a cell, without branches; gives the mask of those that gain."""
    cell, shift = work.cells[np.uint64(index)], query.corridor_shift
    cell.queued = 0
    work.touched[np.uint64(row >> TILE_SHIFT), np.uint64(col >> TILE_SHIFT)] = True
    inside = costs.corridor[np.uint64((row - 1) >> shift), np.uint64((col - 1) >> shift)]
    if cell.cost > query.ceiling or not inside:
        return 0
    improved, cost, tolerance = 0, cell.cost, query.tolerance
    for k in range(MOVES):
        neighbour = work.cells[np.uint64(index + _ROW_STEP[k] * work.width + _COL_STEP[k])]
        candidate = cost + move_cost(costs.rates, costs.moves[np.uint64(row), k], cell, neighbour)
        query.candidates[k] = candidate
        improved |= (candidate + tolerance < neighbour.cost) << k
    return improved & (_moves_into(work, index) if query.backward else cell.moves)


@inline
def _moves_into(work: Workspace, index: int) -> int:
    """The mask of the neighbours from which a cell may be entered."""
    mask = 0
    for k in range(MOVES):
        neighbour = work.cells[np.uint64(index + _ROW_STEP[k] * work.width + _COL_STEP[k])]
        mask |= ((neighbour.moves >> (MOVES - 1 - k)) & 1) << k
    return mask


@inline
def _bound(costs: Costs, work: Workspace, query: Query, index: int, row: int, col: int) -> float:
    """No path from this cell to the aim costs less."""
    rows, cols = abs(row - query.aim_row), abs(col - query.aim_col)
    run_m = rows * query.row_m + cols * query.col_m - min(rows, cols) * query.diagonal_saving_m
    rise_m = query.aim_z_m - work.cells[np.uint64(index)].z_m
    bound = query.lines[0].per_run * run_m + query.lines[0].per_rise * rise_m
    for i in range(1, BOUND_LINES):
        bound = max(bound, query.lines[i].per_run * run_m + query.lines[i].per_rise * rise_m)
    if query.mark_quantum:
        # Less what rounding the tables can have added.
        gap = (
            widest_gap(costs.marks, index, query.aim_row * work.width + query.aim_col) - MARK_ERROR
        )
        bound = max(bound, gap * query.mark_quantum + query.potential * rise_m)
    return bound


@inline
def _count_settled(costs: Costs, work: Workspace, query: Query, settled: int, key: float) -> int:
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
                    cell.cost, cell.queued = math.inf, 0
    for place in range(BUCKETS):
        work.buckets[place].first = NONE


@kernel
def trace(costs: Costs, work: Workspace, query: Query, end: int, path: Ints) -> int:
    """Write the cells from `end` back to the source, as far as they fit; gives their number.

    Among equally good paths it keeps nearest to the straight line, so that the result does not
    depend on the order in which the search went.
    """
    cells, width = work.cells, work.width
    end_row, end_col = divmod(end, width)
    source_row, source_col = divmod(query.source, width)
    index, count = end, 0
    while True:
        if count < len(path):
            path[count] = index
        count += 1
        if index == query.source or count > len(cells):
            return count
        row, col = divmod(index, width)
        allowed = cells[index].moves if query.backward else _moves_into(work, index)
        best, best_rank = index, (math.inf, 0)
        for k in range(MOVES):
            near = index + _ROW_STEP[k] * width + _COL_STEP[k]
            if not (allowed >> k) & 1:
                continue
            cost = move_cost(costs.rates, costs.moves[row, k], cells[near], cells[index])
            excess = max(cells[near].cost + cost - cells[index].cost, TIE * query.tolerance)
            aside = (row + _ROW_STEP[k] - end_row) * (source_col - end_col)
            aside -= (col + _COL_STEP[k] - end_col) * (source_row - end_row)
            if (excess, abs(aside)) < best_rank:
                best, best_rank = near, (excess, abs(aside))
        index = best


@kernel
def path_cost(
    heights: Float32s, kinds: Bytes, moves: Records, rates: Records, rows: Ints, cols: Ints
) -> float:
    total = 0.0
    for i in range(1, len(rows)):
        here, there = (rows[i - 1], cols[i - 1]), (rows[i], cols[i])
        around = 3 * (there[0] - here[0] + 1) + there[1] - here[1] + 1
        move = moves[here[0] + 1, around - (around > MOVES // 2)]
        rise_m = np.float64(heights[there]) - np.float64(heights[here])
        rate = rate_at(rates, max(kinds[here], kinds[there]), rise_m * move.per_run)
        total += rate.per_run * move.run_m + rate.per_rise * rise_m
    return total


@kernel
def load_cells(heights: Float32s, moves: Bytes, kinds: Bytes, cells: Records) -> None:
    """Fill the inside of a workspace's zeroed [rows + 2, cols + 2] cells."""
    for row in range(heights.shape[0]):
        for col in range(heights.shape[1]):
            cell, z_m = cells[row + 1, col + 1], heights[row, col]
            cell.cost, cell.z_m = math.inf, 0.0 if math.isnan(z_m) else z_m
            cell.moves, cell.kind = moves[row, col], kinds[row, col]
