"""Exact A* over the cells. Without a heuristic it is Dijkstra's algorithm.

The heuristic is the octile distance and the rise at the least cost per metre, or the bound from
`sweeping` if that is higher.
"""

import numpy as np

from navcore.arrays import Bytes, Int32s
from navcore.kernels.intrinsics import is_cancelled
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
from planners.offroad.search.records import (
    FAR,
    Costs,
    GridQuery,
    Workspace,
    least_cost,
    row_and_col,
)


@kernel
def search(costs: Costs, work: Workspace, query: GridQuery, swept: Int32s, flag: Bytes) -> int:
    """Give each cell that the search reaches its cost from the source. `swept` may be empty."""
    begin(work, query)
    settled = 0
    while has_room(work, query):
        _bound(work, query)
        if swept.size:
            _raise_bounds(swept, work, query)
        accept(work, query)
        if not query.waiting:
            return DONE
        if advance(work, query):
            settled = _count_settled(costs, work, query, settled)
            is_past = query.done_key > query.last_key
            if settled == len(costs.targets) > 0 or is_past or is_cancelled(flag):
                return DONE
        expand(costs, work, query, take(work, query))
    work.touched.fill(True)
    return QUEUE_FULL


@inline
def _bound(work: Workspace, query: GridQuery) -> None:
    offers, aim = work.offers, query.aim
    for i in range(query.offered):
        row, col = row_and_col(offers.cells[i], work.width)
        offers.bounds[i] = least_cost(query, row - aim.row, col - aim.col, aim.z_m - offers.z_m[i])


@inline
def _raise_bounds(swept: Int32s, work: Workspace, query: GridQuery) -> None:
    offers, origin = work.offers, query.origin
    for i in range(query.offered):
        (row, col), z_m = row_and_col(offers.cells[i], work.width), offers.z_m[i]
        within = (swept[np.uint64(row - 1), np.uint64(col - 1)] + FAR) * query.quantum
        within += query.potential * (query.aim.z_m - z_m)
        before = least_cost(query, row - origin.row, col - origin.col, z_m - origin.z_m)
        offers.bounds[i] = max(offers.bounds[i], min(within, query.swept_key - before))


@inline
def _count_settled(costs: Costs, work: Workspace, query: GridQuery, settled: int) -> int:
    """How many of the targets, in order, are final."""
    while settled < len(costs.targets):
        cell = work.cells[costs.targets[settled]]
        own_key = cell.cost + query.potential * (query.aim.z_m - cell.z_m)
        if own_key + TIE * query.tolerance >= query.done_key:
            break
        settled += 1
    return settled
