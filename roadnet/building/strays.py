"""Finds vertices that a slip of the hand or of a program has put far from their road."""

import numpy as np

from navcore.arrays import Floats, Ints
from roadnet.runs import Counts, run_starts

_SPIKE_M = 10_000.0
_SPIKE_SHARPNESS = 50.0
"""A spike is this many times as long as its two feet are apart."""
_GAP_M = 100_000.0
_GAP_PER_RADIUS = 10.0
_MOST_OUTLIERS = 100
"""More than this, or than a third of all, are a second place and not a slip."""


def stray_vertices(x_m: Floats, y_m: Floats, counts: Counts) -> Ints:
    """Of polylines laid end to end: the tips of long spikes, and what lies far from all else."""
    if not len(x_m) or np.hypot(np.ptp(x_m), np.ptp(y_m)) < _SPIKE_M:
        return np.zeros(0, np.int64)
    return np.union1d(_spikes(x_m, y_m, counts), _outliers(x_m, y_m))


def _spikes(x_m: Floats, y_m: Floats, counts: Counts) -> Ints:
    step_m = np.hypot(np.diff(x_m), np.diff(y_m))
    step_m[run_starts(counts[counts > 0])[1:] - 1] = 0.0
    length_m = np.minimum(step_m[:-1], step_m[1:])
    tip = np.flatnonzero(length_m > _SPIKE_M) + 1
    feet_m = np.hypot(x_m[tip + 1] - x_m[tip - 1], y_m[tip + 1] - y_m[tip - 1])
    return tip[length_m[tip - 1] > _SPIKE_SHARPNESS * feet_m]


def _outliers(x_m: Floats, y_m: Floats) -> Ints:
    radius_m = np.hypot(x_m - np.median(x_m), y_m - np.median(y_m))
    count = min(_MOST_OUTLIERS, len(x_m) // 3) + 1
    farthest_m = np.sort(np.partition(radius_m, -count)[-count:])
    is_gap = farthest_m[1:] > _GAP_M + _GAP_PER_RADIUS * farthest_m[:-1]
    return np.flatnonzero(radius_m >= farthest_m[1:][is_gap].min(initial=np.inf))
