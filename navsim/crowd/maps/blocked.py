"""A chessboard distance transform of the blocked cells, and a footprint's distance from them.

A cell's *room* is its Chebyshev distance, in cells, to the nearest blocked one.
"""

import math
from typing import NamedTuple

from navcore.arrays import Bytes
from navcore.kernels.geometry import Box, radius_m, reach_m, separation_m
from navcore.kernels.jit import inline, kernel, stage
from plant.trig import clamp
from terrain.records import CellMap
from terrain.sampling import cell_at, cell_rates, nearest_cell

FARTHEST_CELLS = 64
"""Room is counted up to this, so that a change to a few cells is a local one."""


class WallGap(NamedTuple):
    """From the nearest blocked cell to a footprint."""

    size_m: float
    """Negative where they overlap."""
    east: float
    """The unit vector that leads away; zero if nothing is near."""
    north: float


@kernel
def distance_transform(room: Bytes) -> None:
    """Turn 0 on blocked cells and `FARTHEST_CELLS` elsewhere into room, in two passes."""
    rows, cols = room.shape
    for sweep in range(2):
        step = 1 - 2 * sweep
        for i in range(rows):
            row = rows - 1 - i if sweep else i
            before = row - step if i else row
            for j in range(cols):
                col = cols - 1 - j if sweep else j
                left, right = max(col - 1, 0), min(col + 1, cols - 1)
                least = min(room[before, left], room[before, col], room[before, right])
                least = min(least, room[row, right if sweep else left])
                room[row, col] = min(room[row, col], least + 1)


@inline
def open_m(room: Bytes, cells: CellMap, box: Box) -> float:
    """A quick lower bound of the gap between a box and the blocked cells."""
    row, col = cell_at(cells, box.x_m, box.y_m)
    row_x, row_y, col_x, col_y = cell_rates(cells, box.x_m, box.y_m)
    most_per_m = math.sqrt(max(row_x**2 + row_y**2, col_x**2 + col_y**2))
    return (room[nearest_cell(room.shape, row, col)] - 1.0) / most_per_m - radius_m(box)


@stage
def gap_within(room: Bytes, cells: CellMap, box: Box, within_m: float) -> WallGap:
    """The gap between a box and the squares of the blocked cells, or `within_m` if it is more.

    `room` may understate the room of a free cell, which only makes the search slower.
    """
    if open_m(room, cells, box) >= within_m:
        return WallGap(within_m, 0.0, 0.0)
    row, col = cell_at(cells, box.x_m, box.y_m)
    row_x, row_y, col_x, col_y = cell_rates(cells, box.x_m, box.y_m)
    per_row, per_col = math.hypot(row_x, row_y), math.hypot(col_x, col_y)
    area = 1.0 / (row_x * col_y - row_y * col_x)
    first_row, last_row = _span(row, reach_m(box, row_x, row_y) + within_m * per_row, len(room))
    first_col, last_col = _span(col, reach_m(box, col_x, col_y) + within_m * per_col, room.shape[1])

    best_m, nearest = within_m, box
    for r in range(first_row, last_row + 1):
        c = first_col
        while c <= last_col:
            if room[r, c] == 0:
                x_m = box.x_m + ((r - row) * col_y - (c - col) * row_y) * area
                y_m = box.y_m + ((c - col) * row_x - (r - row) * col_x) * area
                cell = Box(x_m, y_m, col_x / per_col, col_y / per_col, 0.5 / per_col, 0.5 / per_row)
                size_m = separation_m(box, cell)
                if size_m < best_m:
                    best_m, nearest = size_m, cell
            c += max(room[r, c], 1)
    if best_m == within_m:
        return WallGap(within_m, 0.0, 0.0)
    return WallGap(best_m, *_away(nearest, box))


@inline
def _span(middle: float, reach: float, count: int) -> tuple[int, int]:
    """The first and last cell that an interval touches."""
    low, high = clamp(middle - reach + 0.5, 0.0, count), clamp(middle + reach + 0.5, -1.0, count)
    return max(int(low), 0), min(math.floor(high), count - 1)


@inline
def _closest(box: Box, x_m: float, y_m: float) -> tuple[float, float]:
    east_m, north_m = x_m - box.x_m, y_m - box.y_m
    along_m = clamp(east_m * box.cos + north_m * box.sin, -box.half_length_m, box.half_length_m)
    left_m = clamp(north_m * box.cos - east_m * box.sin, -box.half_width_m, box.half_width_m)
    return (
        box.x_m + along_m * box.cos - left_m * box.sin,
        box.y_m + along_m * box.sin + left_m * box.cos,
    )


@inline
def _away(cell: Box, box: Box) -> tuple[float, float]:
    from_x, from_y = _closest(cell, box.x_m, box.y_m)
    to_x, to_y = _closest(box, from_x, from_y)
    east, north = to_x - from_x, to_y - from_y
    if abs(east) + abs(north) < 1e-6:  # they overlap
        east, north = box.x_m - cell.x_m, box.y_m - cell.y_m
    length = max(math.hypot(east, north), 1e-9)
    return east / length, north / length
