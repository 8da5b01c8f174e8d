"""The grade and the side slope of a move between two cells, against the user's own limits."""

import math

from navcore.arrays import Bytes, Float32s, Ints, Records
from navcore.kernels.jit import inline, kernel, stage
from planners.offroad.search.records import COL_STEP, MOVES, ROW_STEP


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
