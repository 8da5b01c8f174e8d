"""Hybrid A*'s closed set: the poses that count as one, in an open hash table."""

import math

import numpy as np

from navcore.arrays import Ints
from navcore.kernels.jit import inline

BIN_STEPS = 0.7
"""A bin's side, in steps of the search. A diagonal is then shorter than a step."""
NONE = -1
"""In place of a node."""


def new_bins(nodes: int) -> Ints:
    """A table with room to spare for this many nodes. A free row holds 0."""
    return np.zeros(2 << nodes.bit_length(), np.int64)


@inline
def bin_number(x_m: float, y_m: float, heading_bin: int, step_m: float, side: int) -> int:
    """Of a square of `side` bins each way; never 0."""
    per_m = 1 / (side * BIN_STEPS * step_m)
    east, north = math.floor(x_m * per_m) & 0xFFFFFF, math.floor(y_m * per_m) & 0xFFFFFF
    return side << 56 | east << 32 | north << 8 | heading_bin


@inline
def bin_row(bins: Ints, number: int) -> int:
    """Where a number is in the table, or would go."""
    mask = len(bins) - 1
    row = ((number ^ number >> 29) * 0x2545F4914F6CDD1D >> 32) & mask
    while bins[row] and bins[row] != number:
        row = (row + 1) & mask
    return row
