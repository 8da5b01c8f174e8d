"""The cells that a vehicle may enter, but that a guide path should keep out of."""

import numpy as np

from navcore.arrays import Bytes, Float32s, Floats
from navcore.kernels.jit import kernel
from planners.offroad.passability.access import Access
from planners.offroad.passability.limits import (
    CAREFUL,
    CREASE_SHARE,
)
from planners.offroad.passability.room import TIGHT

EASY, CRAMPED, SLIDING = range(3)


def awkwardness(access: Access) -> Bytes:
    """EASY, CRAMPED where there is little room, or SLIDING where the ground under the wheels,
    which Horn's slope averages, takes most of the grip."""
    awkward = (access.room == TIGHT).view(np.uint8)
    if access.options.limits == "none":
        return awkward
    total, cell = access.limits["total"], access.limits["cell"]
    sliding = np.minimum(CAREFUL.sliding * total, CREASE_SHARE * cell)
    _mark(access, access.planes.stride, sliding, awkward)
    if access.planes.stride != (1, 1):  # steps that one wheel can meet, beside the line driven
        steps = np.zeros_like(awkward)
        _mark(access, (1, 1), CAREFUL.wheel * total, steps)
        for lines in (steps, steps.T):
            lines[1:] |= lines[:-1]
            lines[:-1] |= lines[1:]
        np.maximum(awkward, steps, out=awkward)
    return awkward


def _mark(access: Access, stride: tuple[int, int], steepest: Floats, awkward: Bytes) -> None:
    """Set SLIDING where the ground, over `stride` cells, is steeper than its class allows."""
    row_m, col_m = np.multiply(access.terrain.grid.cell_size_m, stride).tolist()
    heights, classes = access.terrain.filled_heights_m, access.strictest_classes
    _mark_sliding(heights, stride, (row_m, col_m), classes, steepest, awkward)


@kernel
def _mark_sliding(
    heights: Float32s,
    stride: tuple[int, int],
    span_m: tuple[float, float],
    classes: Bytes,
    limits: Floats,
    awkward: Bytes,
) -> None:
    rows, cols = heights.shape
    for row in range(rows):
        above, below = heights[max(row - stride[0], 0)], heights[min(row + stride[0], rows - 1)]
        for col in range(cols):
            z_m = heights[row, col]
            left = heights[row, max(col - stride[1], 0)]
            right = heights[row, min(col + stride[1], cols - 1)]
            down = max(abs(above[col] - z_m), abs(below[col] - z_m)) / span_m[0]
            across = max(abs(left - z_m), abs(right - z_m)) / span_m[1]
            if down**2 + across**2 > limits[classes[row, col]] ** 2:
                awkward[row, col] = SLIDING
