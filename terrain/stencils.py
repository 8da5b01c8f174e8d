"""Kernels over a cell and its neighbours: Horn's slope, and filling voids."""

import math

from navcore.arrays import Float32s, Records
from navcore.kernels.jit import inline, kernel


@inline
def _height(heights: Float32s, row: int, col: int) -> float:
    inside = 0 <= row < heights.shape[0] and 0 <= col < heights.shape[1]
    return heights[row, col] * 1.0 if inside else math.nan


@inline
def _rise_per_step(heights: Float32s, row: int, col: int, d_row: int, d_col: int) -> float:
    """A central difference, or a one-sided one beside a void or an edge."""
    behind = _height(heights, row - d_row, col - d_col)
    ahead = _height(heights, row + d_row, col + d_col)
    if not math.isnan(ahead - behind):
        return (ahead - behind) / 2
    here = _height(heights, row, col)
    return ahead - here if math.isnan(behind) else here - behind


@inline
def _horn(
    heights: Float32s, row: int, col: int, along: tuple[int, int], across: tuple[int, int]
) -> float:
    """Three parallel differences weighted 1, 2, 1; those that a void spoils are left out."""
    total = weights = 0.0
    for side in range(-1, 2):
        rise = _rise_per_step(heights, row + side * across[0], col + side * across[1], *along)
        if not math.isnan(rise):
            total += (2 - abs(side)) * rise
            weights += 2 - abs(side)
    return total / weights if weights else 0.0


@kernel
def slope_rows(
    heights: Float32s,
    steps: Records,
    stride: tuple[int, int],
    first_row: int,
    east: Float32s,
    north: Float32s,
) -> None:
    """Fill a block of rows with the slope, from a stencil that reaches `stride` cells out."""
    down, right = (stride[0], 0), (0, stride[1])
    for i in range(east.shape[0]):
        row = first_row + i
        step = steps[row]
        area = step.col_x_m * step.row_y_m - step.col_y_m * step.row_x_m
        for col in range(east.shape[1]):
            if math.isnan(heights[row, col]):
                east[i, col] = north[i, col] = math.nan
                continue
            per_row = _horn(heights, row, col, down, right) / stride[0]
            per_col = _horn(heights, row, col, right, down) / stride[1]
            east[i, col] = (per_col * step.row_y_m - per_row * step.col_y_m) / area
            north[i, col] = (per_row * step.col_x_m - per_col * step.row_x_m) / area


@kernel
def fill_voids(heights: Float32s, fallback_m: float, filled: Float32s) -> None:
    """Give a void its neighbours' mean height, and deeper ones the last height in their row."""
    for row in range(heights.shape[0]):
        last = fallback_m
        for col in range(heights.shape[1]):
            if math.isnan(heights[row, col]):
                total, count = 0.0, 0
                for near in range(9):
                    height = _height(heights, row + near // 3 - 1, col + near % 3 - 1)
                    if not math.isnan(height):
                        total, count = total + height, count + 1
                last = total / count if count else last
            else:
                last = heights[row, col]
            filled[row, col] = last
