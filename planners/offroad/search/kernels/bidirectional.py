"""Bidirectional ALT: exact A* from both ends, with the mean of the landmarks' two bounds.

A landmark's bound errs mostly near the ends, where the route has yet to join the paths to the
landmark. Each search clears the error at its own end, where one alone would carry it all the way.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bytes
from navcore.kernels.intrinsics import is_cancelled, prefetch
from navcore.kernels.jit import inline, kernel
from planners.offroad.search.kernels.frontier import (
    DONE,
    QUEUE_FULL,
    TIE,
    accept,
    advance,
    begin,
    expand,
    has_room,
    take,
)
from planners.offroad.search.kernels.intrinsics import alt_bound
from planners.offroad.search.records import (
    LANDMARKS,
    TILE_SHIFT,
    Costs,
    GridQuery,
    LandmarkTable,
    Workspace,
    least_cost,
    row_and_col,
)

LANDMARK_ERROR = 2.1
"""In quanta: what rounding the landmarks' tables can have added to a difference."""


class Side(NamedTuple):
    """One of the two searches. Both queries have the start as `origin` and the goal as `aim`."""

    costs: Costs
    work: Workspace
    query: GridQuery


@kernel
def search_both_ways(forward: Side, backward: Side, table: LandmarkTable, flag: Bytes) -> int:
    """Give each cell on a cheapest path its cost from the start, in the forward workspace."""
    ahead, back = forward.query, backward.query
    begin(forward.work, ahead)
    begin(backward.work, back)
    best, tie = math.inf, TIE * ahead.tolerance
    have_met = False
    while not is_cancelled(flag):
        is_forward = have_met or ahead.waiting + ahead.offered <= back.waiting + back.offered
        costs, work, query = forward if is_forward else backward
        other = backward.work if is_forward else forward.work
        if not has_room(work, query):
            forward.work.touched.fill(True)
            backward.work.touched.fill(True)
            return QUEUE_FULL
        _bound(table, work, query, ahead.source, back.source)
        accept(work, query)
        if query.waiting:
            advance(work, query)
        elif is_forward:
            return DONE
        else:
            query.done_key = math.inf
        count = take(work, query)
        best = min(best, _cheapest_meeting(work, other, count))
        if have_met:
            # It now follows the other's cheapest paths to the goal, so that it can choose among
            # equal ones just as a search from one end does.
            count = _keep_within(work, other, count, best + tie)
        expand(costs, work, query, count)
        for index in work.offers.cells[: query.offered]:
            prefetch(table, index * LANDMARKS)
        have_met = ahead.done_key + back.done_key > best + tie + LANDMARK_ERROR * ahead.quantum
        have_met |= back.done_key == math.inf
    return DONE


@inline
def _bound(table: LandmarkTable, work: Workspace, query: GridQuery, start: int, goal: int) -> None:
    """Half of what is left, less half of what lies behind. The two sides' bounds add up to 0."""
    offers, origin, aim = work.offers, query.origin, query.aim
    half = -0.5 if query.backward else 0.5
    for i in range(query.offered):
        offers.before[i] = alt_bound(table, start, offers.cells[i])
        offers.after[i] = alt_bound(table, offers.cells[i], goal)
    for i in range(query.offered):
        row, col = row_and_col(offers.cells[i], work.width)
        risen_m, left_m = offers.z_m[i] - origin.z_m, aim.z_m - offers.z_m[i]
        before = max(
            least_cost(query, row - origin.row, col - origin.col, risen_m),
            offers.before[i] * query.quantum + query.potential * risen_m,
        )
        after = max(
            least_cost(query, row - aim.row, col - aim.col, left_m),
            offers.after[i] * query.quantum + query.potential * left_m,
        )
        offers.bounds[i] = half * (after - before)


@inline
def _cheapest_meeting(work: Workspace, other: Workspace, count: int) -> float:
    """The cost of the best whole path through a cell of the batch."""
    best = math.inf
    for index in work.batch.cells[:count]:
        row, col = row_and_col(index, work.width)
        if other.touched[np.uint64(int(row) >> TILE_SHIFT), np.uint64(int(col) >> TILE_SHIFT)]:
            best = min(best, work.cells[index].cost + other.cells[index].cost)
    return best


@inline
def _keep_within(work: Workspace, other: Workspace, count: int, most: float) -> int:
    """Drop from the batch the cells whose whole path costs more; gives the number left."""
    batch, kept = work.batch.cells, 0
    for index in batch[:count]:
        batch[kept] = index
        kept += work.cells[index].cost + other.cells[index].cost <= most
    return kept
