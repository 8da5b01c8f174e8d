"""The steps of a search over the cells, with a bucket queue (Dial's algorithm).

A bucket is emptied in any order, so a cell may be improved after it was expanded; it is then
queued again, which keeps the result exact. Moves may cost less than nothing (regenerative braking):
the keys include a potential, as in Johnson's reweighting, so that they rise all the same.

Cells go through the stages in batches. Within a stage hardly a branch or a store's address depends
on the data, so the processor overlaps their cache misses and arithmetic.
"""

import math

import numpy as np

from navcore.arrays import Bytes, Float32s, Records
from navcore.kernels.intrinsics import prefetch
from navcore.kernels.jit import inline, kernel
from planners.offroad.search.kernels.intrinsics import price_moves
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
)

DONE, QUEUE_FULL = range(2)
EMPTY = 0
TIE = 1000.0
"""Paths whose costs differ by less than this many tolerances are equally good."""
_ROW_STEP, _COL_STEP = np.array(ROW_STEP), np.array(COL_STEP)
_BITS = np.arange(1 << MOVES)[:, None] >> np.arange(MOVES) & 1
_BIT_COUNT = _BITS.sum(axis=1).astype(np.uint8)
_SET_BITS = np.argsort(1 - _BITS, axis=1, kind="stable").astype(np.uint16)
"""For each mask, the positions of its set bits come first."""


@inline
def begin(work: Workspace, query: GridQuery) -> None:
    """Clear what the last search left, and make the source the only offer."""
    _clear(work)
    query.bucket = query.waiting = query.expanded = 0
    query.draining, query.free, query.unused = EMPTY, EMPTY, CHUNK
    query.done_key, query.offered = -math.inf, 1
    offers = work.offers
    offers.cells[0], offers.costs[0] = query.source, 0.0
    offers.z_m[0] = work.cells[query.source].z_m


@inline
def has_room(work: Workspace, query: GridQuery) -> bool:
    """Whether the pool can take the offers."""
    return query.unused + query.offered * CHUNK <= len(work.pool)


@inline
def advance(work: Workspace, query: GridQuery) -> bool:
    """Once a bucket is drained, begin the next; says whether `done_key` rose. Cells must wait."""
    if query.draining != EMPTY:
        return False
    bucket = query.bucket
    while work.buckets[bucket & (BUCKETS - 1)] == EMPTY:
        bucket += 1
    slot, advanced = bucket & (BUCKETS - 1), bucket > query.bucket
    query.bucket, query.draining, work.buckets[slot] = bucket, work.buckets[slot], EMPTY
    if advanced:
        query.done_key = query.first_key + bucket * query.bucket_width
    return advanced


@inline
def take(work: Workspace, query: GridQuery) -> int:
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
def expand(costs: Costs, work: Workspace, query: GridQuery, count: int) -> None:
    """Make offers of the moves from the batch that improve a neighbour."""
    _price(costs, work, query, count)
    query.offered = _collect(work, query, count)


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
        allowed = moves_into(work, index) if backward else cell.moves
        allowed *= inside & (cell.cost <= ceiling)
        place, here = (index, row, width, i), (cell.cost + tolerance, cell.z_m * 1.0, cell.kind + 0)
        gains = price_moves(work.cells, place, here, costs.moves, costs.rates, batch.prices)
        batch.gains[i] = gains & allowed
        if query.hard_per_m > 0.0:
            hard = hard_moves_at(work, index, backward) & batch.gains[i]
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
def accept(work: Workspace, query: GridQuery) -> None:
    """Lower the costs of the cells on offer, and queue them by their cost and their bound."""
    offers, pool, count = work.offers, work.pool, query.offered
    per_bucket, current = 1.0 / query.bucket_width, np.int32(query.bucket & (BUCKETS - 1))
    current_key = query.first_key + query.bucket * query.bucket_width
    for i in range(count):
        # A key beyond the ring of buckets is expanded early, which only costs time.
        ahead = (offers.costs[i] + offers.bounds[i] - current_key) * per_bucket
        offers.slots[i] = (current + np.int32(min(max(ahead, 0.0), BUCKETS - 1.0))) & (BUCKETS - 1)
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
def moves_into(work: Workspace, index: int) -> int:
    """The mask of the neighbours from which a cell may be entered."""
    mask = 0
    for k in range(MOVES):
        neighbour = work.cells[np.uint64(index + _ROW_STEP[k] * work.width + _COL_STEP[k])]
        mask |= ((neighbour.moves >> (MOVES - 1 - k)) & 1) << k
    return mask


@inline
def hard_moves_at(work: Workspace, index: int, inwards: bool) -> int:
    """The mask of the neighbours to which the move is hard, or else the move from them."""
    if not inwards:
        return work.cells[np.uint64(index)].hard + 0
    mask = 0
    for k in range(MOVES):
        neighbour = work.cells[np.uint64(index + _ROW_STEP[k] * work.width + _COL_STEP[k])]
        mask |= ((neighbour.hard >> (MOVES - 1 - k)) & 1) << k
    return mask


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
def load_cells(heights: Float32s, moves: Bytes, hard: Bytes, kinds: Bytes, cells: Records) -> None:
    """Fill the inside of a workspace's zeroed [rows + 2, cols + 2] cells."""
    for row in range(heights.shape[0]):
        for col in range(heights.shape[1]):
            cell, z_m = cells[row + 1, col + 1], heights[row, col]
            cell.cost, cell.z_m = math.inf, 0.0 if math.isnan(z_m) else z_m
            cell.moves, cell.kind = moves[row, col], kinds[row, col]
            cell.hard = hard[row, col] if hard.size else 0
