"""Makes a track of GPS fixes: drops repeats, and smooths jitter (Savitzky-Golay)."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve1d, gaussian_filter1d

from navcore.arrays import Bools, Floats
from navsim.logs.log import Log, even_times
from terrain.frames.geodesy import WGS84, Ellipsoid

HELD_UPDATES = 2.5
"""A position that repeats for longer than this many updates is a stop, not a slow receiver."""
DENSE_UPDATE_S = 2.5
"""Between fixes closer in time than this, jitter lengthens the path more than chords shorten it."""
SPEED_SMOOTHING_S = 1.0
_QUADRATIC_FIT = np.array([-2, 3, 6, 7, 6, 3, -2]) / 21  # Savitzky and Golay's, over seven points


@dataclass(frozen=True)
class GpsTrack:
    """A log's fixes, without outliers and repeats."""

    time_s: Floats
    position: Floats
    distance_m: Floats
    """Horizontal, from the first."""
    update_s: float
    """The usual time from one to the next."""

    def speeds_mps(self, time_s: Floats) -> Floats:
        """Horizontal speeds at evenly spaced times."""
        speed_mps = np.gradient(np.interp(time_s, self.time_s, self.distance_m), time_s)
        width = max(SPEED_SMOOTHING_S, self.update_s / 2) / (time_s[1] - time_s[0])
        return gaussian_filter1d(speed_mps, min(width, len(time_s)), mode="mirror")


def distances_m(start: Floats, end: Floats, in_degrees: bool) -> Floats:
    if in_degrees:
        return np.hypot(*Ellipsoid(WGS84).offsets(*start.T, *end.T))
    return np.hypot(*(end - start).T)


def is_update(position: Floats) -> Bools:
    return np.r_[True, np.diff(position, axis=0).any(axis=1)]


def track_of(log: Log) -> GpsTrack | None:
    """None if the log has fewer than two positions."""
    if log.position is None or (known := np.isfinite(log.position[:, 0])).sum() < 2:
        return None
    time_s, position = log.time_s[known], log.position[known]
    if log.in_degrees:
        position[:, 0] = np.unwrap(position[:, 0], period=360)
    updates = np.flatnonzero(is_update(position))
    held_s = np.diff(time_s[updates], append=time_s[-1])
    update_s = float(np.median(held_s[:-1])) if len(updates) > 1 else float(held_s[0])
    # A stop lasts until one update before the next position.
    stops = np.flatnonzero(held_s[:-1] > HELD_UPDATES * update_s)
    departures = np.searchsorted(time_s, time_s[updates[stops + 1]] - update_s, "right") - 1
    kept = np.unique(np.r_[updates, departures, len(time_s) - 1])
    time_s, position = time_s[kept], position[kept]
    smooth = _without_jitter(time_s, position) if update_s < DENSE_UPDATE_S else position
    steps_m = distances_m(smooth[:-1], smooth[1:], log.in_degrees)
    return GpsTrack(time_s, position, np.r_[0.0, np.cumsum(steps_m)], update_s)


def _without_jitter(time_s: Floats, position: Floats) -> Floats:
    """A local quadratic, which does not cut corners as an average would."""
    half = len(_QUADRATIC_FIT) // 2
    even_s = even_times(time_s)
    axes = []
    for values in position.T:
        padded = np.pad(np.interp(even_s, time_s, values), half, "reflect", reflect_type="odd")
        axes.append(np.interp(time_s, even_s, convolve1d(padded, _QUADRATIC_FIT)[half:-half]))
    return np.column_stack(axes)
