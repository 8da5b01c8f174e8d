"""Chooses the fixes that the model sees, and how far from each it looks for roads."""

import math

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.kernels.jit import kernel

SPACING_NOISES = 3.0
RADIUS_M, RADIUS_NOISES = 60.0, 5.0
"""Roads are sought within that many metres or standard deviations, whichever is more."""
SPARSE_RADIUS_M, SPARSE_RADIUS_SHARE = 200.0, 0.2
"""A fix far from its neighbours is all that is known of that stretch, so even a poor one is used:
up to this radius, and this share of the distance to them."""
HARDEST_MPS2, SPIKE_NOISES = 6.0, 8.0


def is_spike(xy_m: Floats, time_s: Floats, noise_m: float) -> Bools:
    """Marks fixes further from the line between their neighbours than any vehicle can swerve."""
    before_s, after_s = np.diff(time_s)[:-1], np.diff(time_s)[1:]
    share = (before_s / (before_s + after_s).clip(1e-9))[:, None]
    off_m = np.zeros(len(xy_m))
    off_m[1:-1] = np.hypot(*(xy_m[1:-1] - xy_m[:-2] - share * (xy_m[2:] - xy_m[:-2])).T)
    possible_m = np.full(len(xy_m), SPIKE_NOISES * noise_m)
    possible_m[1:-1] += 0.5 * HARDEST_MPS2 * before_s * after_s
    # A spike also bends the lines of its neighbours, by about half as much.
    is_peak = (off_m > 1.5 * np.roll(off_m, 1)) & (off_m > 1.5 * np.roll(off_m, -1))
    return is_peak & (off_m > possible_m)


def thinned(xy_m: Floats, noise_m: float) -> Ints:
    """The ends, and the fixes that lie well apart.

    Closer ones say little more of the road, and their jitter would look like turning round.
    """
    kept = np.empty(len(xy_m), np.int64)
    return kept[: _thin(xy_m, SPACING_NOISES * noise_m, kept)]


def search_radii_m(xy_m: Floats, noise_m: float) -> Floats:
    steps_m = np.hypot(*np.diff(xy_m, axis=0).T)
    apart_m = np.maximum(np.append(steps_m, 0.0), np.append(0.0, steps_m))
    sparse_m = np.minimum(SPARSE_RADIUS_SHARE * apart_m, SPARSE_RADIUS_M)
    return np.maximum(sparse_m, max(RADIUS_M, RADIUS_NOISES * noise_m))


@kernel
def _thin(xy_m: Floats, spacing_m: float, kept: Ints) -> int:
    count, last = 1, 0
    kept[0] = 0
    for row in range(1, len(xy_m)):
        moved_m = math.hypot(xy_m[row, 0] - xy_m[last, 0], xy_m[row, 1] - xy_m[last, 1])
        if moved_m >= spacing_m or row == len(xy_m) - 1:
            kept[count], last = row, row
            count += 1
    return count
