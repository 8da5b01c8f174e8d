"""The moves between two cells that are too steep: for the vehicle, or for the user's own limits."""

import math

import numpy as np

from navcore.arrays import Bytes, Float32s, Ints, Records
from navcore.kernels.jit import inline, kernel, stage
from navcore.kernels.threads import map_items
from planners.offroad.passability.limits import (
    heading_allowed,
)
from planners.offroad.search.records import COL_STEP, MOVES, ROW_STEP
from terrain.heights import Terrain
from terrain.planes import BLOCK_CELLS
from terrain.stencils import slope_rows


def keep_allowed_headings(
    terrain: Terrain, stride: tuple[int, int], classes: Bytes, limits: Records, moves: Bytes
) -> None:
    """Clear the moves along which the vehicle may not face. `limits` are by `classes`."""
    heights, steps = terrain.heights_m, terrain.grid.steps
    allowed = np.zeros(heights.shape, np.uint8)
    block_rows = max(1, BLOCK_CELLS // heights.shape[1])

    def fill(first: int) -> None:
        block = slice(first, first + block_rows)
        east, north = np.empty((2, *heights[block].shape), np.float32)
        slope_rows(heights, steps, stride, first, east, north)
        _allow_headings(east, north, steps[block], classes[block], limits, allowed[block])

    map_items(fill, range(0, len(heights), block_rows))
    _keep_allowed(allowed, moves)


@kernel
def _allow_headings(
    east: Float32s, north: Float32s, steps: Records, classes: Bytes, limits: Records, allowed: Bytes
) -> None:
    """Set bit k where a vehicle in the cell may face along move k."""
    for row in range(east.shape[0]):
        step = steps[row]
        for k in range(MOVES):
            x_m = ROW_STEP[k] * step.row_x_m + COL_STEP[k] * step.col_x_m
            y_m = ROW_STEP[k] * step.row_y_m + COL_STEP[k] * step.col_y_m
            cos, sin = x_m / math.hypot(x_m, y_m), y_m / math.hypot(x_m, y_m)
            for col in range(east.shape[1]):
                along = east[row, col] * cos + north[row, col] * sin
                side = north[row, col] * cos - east[row, col] * sin
                allowed[row, col] |= heading_allowed(limits[classes[row, col]], along, side) << k


@kernel
def _keep_allowed(allowed: Bytes, moves: Bytes) -> None:
    """Keep the moves whose heading is allowed in both of their cells."""
    for row in range(moves.shape[0]):
        for col in range(moves.shape[1]):
            kept = np.int64(moves[row, col] & allowed[row, col])
            for k in range(MOVES):
                if (kept >> k) & 1 and not (allowed[row + ROW_STEP[k], col + COL_STEP[k]] >> k) & 1:
                    kept ^= 1 << k
            moves[row, col] = kept


@kernel
def keep_asked(
    heights: Float32s, steps: Records, max_grade: float, max_side_slope: float, moves: Bytes
) -> None:
    """Clear the moves that are steeper than these."""
    for row in range(moves.shape[0]):
        for col in range(moves.shape[1]):
            for k in range(MOVES):
                if (moves[row, col] >> k) & 1:
                    grade, side = _move_slopes(heights, steps, row, col, ROW_STEP[k], COL_STEP[k])
                    if grade > max_grade or side > max_side_slope:
                        moves[row, col] ^= 1 << k


@kernel
def steepest_side_slope(heights: Float32s, steps: Records, rows: Ints, cols: Ints) -> float:
    """Along a path of cells."""
    steepest = 0.0
    for i in range(len(rows) - 1):
        d_row, d_col = rows[i + 1] - rows[i], cols[i + 1] - cols[i]
        steepest = max(steepest, _move_slopes(heights, steps, rows[i], cols[i], d_row, d_col)[1])
    return steepest


@stage
def _move_slopes(
    heights: Float32s, steps: Records, row: int, col: int, d_row: int, d_col: int
) -> tuple[float, float]:
    """The size of its grade, and of the side slope in the worse of its two cells."""
    run_m = side = 0.0
    for end in range(2):
        r, c = row + end * d_row, col + end * d_col
        step = steps[r]
        length_m = math.hypot(
            d_row * step.row_x_m + d_col * step.col_x_m, d_row * step.row_y_m + d_col * step.col_y_m
        )
        per_row, per_col = _rise(heights, r, c, 1, 0), _rise(heights, r, c, 0, 1)
        area_m2 = step.col_x_m * step.row_y_m - step.col_y_m * step.row_x_m
        # The gradient's cross product with the move, both in cells, over a cell's area.
        skew = step.row_x_m * step.col_x_m + step.row_y_m * step.col_y_m
        across = per_row * (d_row * skew + d_col * (step.col_x_m**2 + step.col_y_m**2))
        across -= per_col * (d_col * skew + d_row * (step.row_x_m**2 + step.row_y_m**2))
        run_m, side = run_m + length_m / 2, max(side, abs(across / (area_m2 * length_m)))
    return abs(heights[row + d_row, col + d_col] * 1.0 - heights[row, col]) / run_m, side


@inline
def _rise(heights: Float32s, row: int, col: int, d_row: int, d_col: int) -> float:
    """Per cell: a central difference, or a one-sided one beside a void or an edge."""
    total, count = 0.0, 0
    for sign in (-1, 1):
        r, c = row + sign * d_row, col + sign * d_col
        if 0 <= r < heights.shape[0] and 0 <= c < heights.shape[1]:
            rise_m = sign * (heights[r, c] * 1.0 - heights[row, col])
            if not math.isnan(rise_m):
                total, count = total + rise_m, count + 1
    return total / max(count, 1)
