"""The path that a search has found, traced back through the cells' costs, and what it costs."""

import math

import numpy as np

from navcore.arrays import Bytes, Float32s, Ints, Records
from navcore.kernels.jit import kernel, stage
from planners.offroad.search.kernels.frontier import TIE, hard_moves_at, moves_into
from planners.offroad.search.records import (
    COL_STEP,
    MOVES,
    ROW_STEP,
    Costs,
    GridQuery,
    Workspace,
    move_cost,
    row_and_col,
)

_ROW_STEP, _COL_STEP = np.array(ROW_STEP), np.array(COL_STEP)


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
    cells, width, here = work.cells, work.width, work.cells[np.uint64(index)]
    (row, col), (end_row, end_col) = row_and_col(index, width), row_and_col(end, width)
    source_row, source_col = row_and_col(query.source, width)
    allowed = here.moves if query.backward else moves_into(work, index)
    hard = hard_moves_at(work, index, not query.backward) if query.hard_per_m else 0
    moves, best, best_rank = costs.moves[np.uint64(row)], 0, (math.inf, 0.0)
    for k in range(MOVES):
        near = cells[np.uint64(index + _ROW_STEP[k] * width + _COL_STEP[k])]
        if not (allowed >> k) & 1:
            continue
        rise_m = np.float64(here.z_m) - np.float64(near.z_m)
        cost = move_cost(costs.rates, moves, k, max(here.kind, near.kind), rise_m)
        cost += ((hard >> k) & 1) * query.hard_per_m * moves.run_m[k]
        excess = max(near.cost + cost - here.cost, TIE * query.tolerance)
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
