"""The room that a vehicle's body has in each cell, from the distance to the blocked ones."""

import math

import numpy as np

from navcore.arrays import Bools, Bytes
from navcore.kernels.jit import inline, kernel
from terrain.grid import Grid
from terrain.surfaces.polygons import touched_cells
from terrain.surfaces.tracks import Tracks

NO_ROOM, TIGHT, ROOMY = range(3)
SPARE_WIDTHS = 0.6
"""With less than this many vehicle widths to spare on a side, there is no room to steer."""


def measure_room(
    grid: Grid, blocked: Bools, tracks: Tracks | None, width_m: float, half_width_m: float
) -> Bytes:
    """`half_width_m` is that of the body and its clearance."""
    row_m, col_m = grid.cell_size_m
    roomy_m = half_width_m + SPARE_WIDTHS * width_m
    gaps = (
        np.maximum(np.arange(min(math.ceil(roomy_m / size_m) + 1, count)) - 0.5, 0) * size_m
        for size_m, count in zip((row_m, col_m), blocked.shape, strict=True)
    )
    distance_m = np.hypot(*np.meshgrid(*gaps, indexing="ij"))
    stamp = np.digitize(distance_m, [half_width_m, roomy_m]).astype(np.uint8)
    room = np.full(blocked.shape, ROOMY, np.uint8)
    _stamp_blocked(blocked, stamp, room)
    if tracks:  # room is measured from a cell's centre, but a track is driven on its line
        centres = touched_cells(grid, [line.centre for line in tracks.lines])
        np.maximum(room, TIGHT, out=room, where=centres & ~blocked)
    return room


@kernel
def _stamp_blocked(blocked: Bools, stamp: Bytes, room: Bytes) -> None:
    """Lower `room` around each blocked cell; `stamp` is one quadrant of the pattern."""
    rows, cols = blocked.shape
    for row in range(rows):
        for col in range(cols):
            if not blocked[row, col]:
                continue
            room[row, col] = NO_ROOM
            if _is_enclosed(blocked, row, col):
                continue
            for r in range(max(row - len(stamp) + 1, 0), min(row + len(stamp), rows)):
                for c in range(max(col - stamp.shape[1] + 1, 0), min(col + stamp.shape[1], cols)):
                    room[r, c] = min(room[r, c], stamp[abs(r - row), abs(c - col)])


@inline
def _is_enclosed(blocked: Bools, row: int, col: int) -> bool:
    last_row, last_col = blocked.shape[0] - 1, blocked.shape[1] - 1
    up_and_down = blocked[max(row - 1, 0), col] and blocked[min(row + 1, last_row), col]
    return up_and_down and blocked[row, max(col - 1, 0)] and blocked[row, min(col + 1, last_col)]
