"""Lays a log on the roads that it was matched to: a row a second or more, with their heights.

Frequent fixes or speeds already tell how the vehicle moved, and the match only removes their drift.
Between sparse fixes, the time is shared out along the road so that it slows for the bends.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from navcore.arrays import Floats, Records
from navsim.logs.fixes import DENSE_UPDATE_S, track_of
from navsim.logs.log import Log, concatenated, even_times
from navsim.logs.pauses import is_pause
from navsim.logs.trace import MAX_DURATION, odometer_m
from planners.matching.match import Match

DRIFT_S = 15.0
"""Over less time than this, speeds tell the distance better than fixes do."""
STATION_M, BEND_M = 5.0, 15.0
"""Curvature is taken between the chords of this length, which spans the corners of a map's line."""
LATERAL_MPS2, LONGITUDINAL_MPS2 = 3.0, 1.0
"""What ordinary drivers use in a hairpin, and on the way into and out of it."""
PEAK_OVER_MEAN, CRAWL_MPS = 1.15, 0.5
MOST_PIECES = 600
"""Of one step between two rows, so that cost follows the rows and not the time."""


def laid_on_roads(log: Log, match: Match, road_heights: bool) -> Log:
    """`match` is that of `fixes_of(log)`. Heights are the roads' if `road_heights`."""
    assert log.position is not None
    fix_m = np.full(len(log.time_s), np.nan)
    fix_m[np.isfinite(log.position[:, 0])] = match.fix_distances_m
    paths = iter(np.split(match.path, np.flatnonzero(match.path["resumes"])))
    ends = np.flatnonzero(is_pause(log)) + 1
    parts = []
    for rows in map(slice, *zip(*pairwise([0, *ends, len(fix_m)]), strict=True)):
        if np.isfinite(log.position[rows]).any():
            path = next(paths)
            if np.isfinite(fix_m[rows]).sum() > 1:
                parts.append(_outing(log.rows(rows), fix_m[rows], path, match, road_heights))
    if not parts:
        return log
    numbered = [replace(part, outing=np.full(len(part.time_s), n)) for n, part in enumerate(parts)]
    return concatenated(numbered)


def _outing(log: Log, fix_m: Floats, path: Records, match: Match, road_heights: bool) -> Log:
    MAX_DURATION.check(np.ptp(log.time_s), log.name, "check the unit of the times")
    time_s, is_filled = _every_second(log.time_s)
    known = np.isfinite(fix_m)
    fix_s, fix_m = log.time_s[known], fix_m[known]
    is_dense = bool(np.median(np.diff(log.time_s)) < DENSE_UPDATE_S)
    measured_mps = None
    if is_dense and log.speed_mps is not None:
        measured_mps = np.interp(time_s, log.time_s, log.speed_mps)
    own_mps = _track_speeds_mps(log, time_s) if measured_mps is None else measured_mps
    if own_mps is not None:
        along_m = _without_drift(time_s, odometer_m(time_s, own_mps), fix_s, fix_m)
    else:
        logged_mps = None if log.speed_mps is None else log.speed_mps[known]
        along_m = _paced(time_s, fix_s, fix_m, logged_mps, path)

    xy_m = [np.interp(along_m, path["distance_m"], path[axis]) for axis in ("x_m", "y_m")]
    position = np.column_stack(match.frame.to_lonlat(*xy_m) if log.in_degrees else xy_m)
    laid = replace(_resampled(log, time_s), position=position)
    speed_mps = np.gradient(along_m, time_s)
    if road_heights and (placed := path[np.isfinite(path["z_m"])]).size:
        height_m = np.interp(along_m, placed["distance_m"], placed["z_m"])
        laid = replace(laid, height_m=height_m)
        speed_mps = np.hypot(speed_mps, np.gradient(height_m, time_s))
    if measured_mps is not None:
        speed_mps = np.where(is_filled, speed_mps, measured_mps)
    return _off_ferries(replace(laid, speed_mps=speed_mps), match)


def _every_second(time_s: Floats) -> tuple[Floats, np.ndarray]:
    """These times, with more in each long step; and which of them are those."""
    steps_s = np.diff(time_s)
    pieces = np.where(steps_s < DENSE_UPDATE_S, 1, steps_s.round().clip(max=MOST_PIECES))
    pieces = np.append(pieces, 1).astype(np.int64)
    given = np.cumsum(pieces) - pieces
    rows = np.arange(pieces.sum())
    return np.interp(rows, given, time_s), ~np.isin(rows, given)


def _resampled(log: Log, time_s: Floats) -> Log:
    def resampled(_: str, values: np.ndarray) -> np.ndarray:
        known = np.isfinite(values)
        if not known.any():
            return np.full(len(time_s), np.nan)
        return np.interp(time_s, log.time_s[known], values[known]).astype(values.dtype)

    return replace(log, position=None, is_off=None).mapped(resampled)


def _track_speeds_mps(log: Log, time_s: Floats) -> Floats | None:
    """None if the fixes are too sparse to tell."""
    track = track_of(log)
    if track is None or track.update_s >= DENSE_UPDATE_S:
        return None
    even_s = even_times(time_s)
    return np.interp(time_s, even_s, track.speeds_mps(even_s))


def _smoothed(time_s: Floats, at_s: Floats, values: Floats, width_s: float) -> Floats:
    """At `time_s`. The ends stay as they are."""
    even_s = even_times(np.r_[time_s[0], at_s[1:-1], time_s[-1]])
    width = width_s / max(1.0, even_s[1] - even_s[0])
    reach = min(round(4 * width), len(even_s) - 1)
    padded = np.pad(np.interp(even_s, at_s, values), reach, "reflect", reflect_type="odd")
    smooth = gaussian_filter1d(padded, width, radius=reach)[reach : reach + len(even_s)]
    return np.interp(time_s, even_s, smooth)


def _without_drift(time_s: Floats, own_m: Floats, fix_s: Floats, fix_m: Floats) -> Floats:
    drift_m = _smoothed(time_s, fix_s, fix_m - np.interp(fix_s, time_s, own_m), DRIFT_S)
    return np.maximum.accumulate(own_m + drift_m)


def _paced(
    time_s: Floats, fix_s: Floats, fix_m: Floats, logged_mps: Floats | None, path: Records
) -> Floats:
    """The distances at which a vehicle that passes the fixes on time is at each time."""
    stations_m = np.linspace(fix_m[0], fix_m[-1], int(np.ptp(fix_m) / STATION_M) + 2)
    mean_mps = np.diff(fix_m) / np.diff(fix_s)
    top_mps = PEAK_OVER_MEAN * np.interp(stations_m, (fix_m[1:] + fix_m[:-1]) / 2, mean_mps)
    if logged_mps is not None:
        top_mps = (top_mps + np.interp(stations_m, fix_m, logged_mps)) / 2
    likely_mps = np.minimum(top_mps, _bend_speeds_mps(path, stations_m)).clip(CRAWL_MPS)
    likely_s = odometer_m(stations_m, 1 / likely_mps)
    # Half a step evens out the fixes' noise along the road, as for a log without a map.
    width_s = np.median(np.diff(fix_s)) / 2
    progress_s = _smoothed(time_s, fix_s, np.interp(fix_m, stations_m, likely_s), width_s)
    return np.maximum.accumulate(np.interp(progress_s, likely_s, stations_m))


def _bend_speeds_mps(path: Records, stations_m: Floats) -> Floats:
    behind, here, ahead = (
        np.interp(stations_m + shift_m, path["distance_m"], path["x_m"] + 1j * path["y_m"])
        for shift_m in (-BEND_M, 0.0, BEND_M)
    )
    curvature_per_m = np.abs(np.angle((ahead - here) * np.conj(here - behind))) / BEND_M
    squared = LATERAL_MPS2 / curvature_per_m.clip(1e-6)
    gain = 2 * LONGITUDINAL_MPS2 * stations_m
    leaving = np.minimum.accumulate(squared - gain) + gain
    entering = np.minimum.accumulate((squared + gain)[::-1])[::-1] - gain
    return np.sqrt(np.minimum(leaving, entering).clip(0))


def _off_ferries(log: Log, match: Match) -> Log:
    """A vehicle stands on a ferry, so the crossing becomes a pause."""
    assert log.speed_mps is not None
    ashore, speed_mps = np.ones(len(log.time_s), np.bool_), log.speed_mps.copy()
    for crossing in (gap for gap in match.gaps if gap.cause == "ferry"):
        rows = np.flatnonzero((log.time_s >= crossing.start_s) & (log.time_s <= crossing.end_s))
        ashore[rows[1:-1]], speed_mps[rows] = False, 0.0
    return replace(log, speed_mps=speed_mps).rows(ashore)
