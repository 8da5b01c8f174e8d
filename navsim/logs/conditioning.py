"""Turns a logged trip into a trace: finds its pauses, its speeds and the grades along it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError, warn
from navsim.logs.fixes import GpsTrack, track_of
from navsim.logs.heights import LOG_SMOOTHING_M, MAX_STATIONS, smooth_profile
from navsim.logs.log import Log, even_times
from navsim.logs.options import TraceOptions
from navsim.logs.pauses import PARKED_M, gaps_m, is_pause
from navsim.logs.surroundings import with_surroundings
from navsim.logs.trace import MAX_DURATION, Trace, odometer_m

if TYPE_CHECKING:
    from terrain.heights import Terrain

AVERAGING_S = 1.0
DISTANCE_MISMATCH = 0.2
COMPARABLE_M = 300.0
DEM_SMOOTHING_CELLS = 2.0
MOST_HEIGHTS_PER_FIX = 500
LOST_UPDATES = 3
STEEPEST_MEAN_GRADE = 0.15
"""No road climbs and falls so much, on average, over `COMPARABLE_M` or more."""


@dataclass(frozen=True)
class _Segment:
    """The driving between two pauses."""

    log: Log
    track: GpsTrack | None
    time_s: Floats
    speed_mps: Floats

    @property
    def distance_m(self) -> Floats:
        return odometer_m(self.time_s, self.speed_mps)

    def distance_at(self, time_s: Floats) -> Floats:
        return np.interp(time_s, self.time_s, self.distance_m)


def trace_of_log(log: Log, dem: "Terrain | None", options: TraceOptions) -> Trace:
    """Of a log that has been screened. With a DEM, x and y are in its world frame."""
    segments = [segment for part in _between_pauses(log) if (segment := _segment(part))]
    if not segments:
        return _parked(log)
    _compare_distances(log, segments)
    if dem:
        grades = _grades_from_dem(segments, dem, options)
    else:
        grades = [_logged_grades(segment, options) for segment in segments]
        if not options.flat:
            _warn_if_level(log, segments)
    # Positions give the horizontal speed only.
    stretch = np.hypot(1, np.concatenate(grades)) if log.speed_mps is None else 1.0
    tracks = [segment.track.position for segment in segments if segment.track]
    trace = Trace(
        log.name,
        np.concatenate([segment.time_s for segment in segments]),
        np.concatenate([segment.speed_mps for segment in segments]) * stretch,
        np.concatenate(grades),
        np.concatenate([np.arange(len(segment.time_s)) == 0 for segment in segments]),
        np.concatenate(tracks) if tracks else None,
        log.in_degrees,
    )
    return with_surroundings(trace, log, [s.track for s in segments if s.track], dem)


def _between_pauses(log: Log) -> list[Log]:
    steps_s, pauses = np.diff(log.time_s), is_pause(log)
    MAX_DURATION.check(steps_s[~pauses].sum(), log.name, "check the unit of the times")
    ends = np.flatnonzero(pauses) + 1
    if len(ends):
        count = int((np.diff(pauses, prepend=False) & pauses).sum())
        skipped_km = np.nansum(gaps_m(log)[pauses]) / 1000
        warn(
            f"{log.where(ends[0])}: the log pauses; the vehicle is taken to be switched off "
            f"for {steps_s[pauses].sum():,.0f} s in {count} pause{'s' * (count > 1)}"
            + f", and a gap of {skipped_km:,.1f} km is not driven"
            * int(skipped_km >= 0.1)
        )
    spans = pairwise([0, *ends.tolist(), len(log.time_s)])
    return [log.rows(slice(first, stop)) for first, stop in spans if stop - first > 1]


def _parked(log: Log) -> Trace:
    """The trace of a vehicle that was switched off throughout."""
    if np.nansum(gaps_m(log)) > COMPARABLE_M + PARKED_M * len(log.time_s):
        raise InputError(f"{log.name}: has no two positions close in time; check the times")
    return Trace.from_arrays(log.time_s[[0, -1]], 0.0, name=log.name, paused=True)


def _segment(log: Log) -> _Segment | None:
    track = track_of(log)
    if log.speed_mps is not None:
        return _Segment(log, track, log.time_s, _averaged_speeds(log, log.speed_mps))
    if track is None:
        return None
    time_s = even_times(track.time_s)
    return _Segment(log, track, time_s, track.speeds_mps(time_s))


def _averaged_speeds(log: Log, speed_mps: Floats) -> Floats:
    """A moving average, or a fast logger's noise would count as accelerating and braking."""
    time_s = log.time_s
    if not log.is_recorded or np.median(np.diff(time_s)) > AVERAGING_S / 2:
        return speed_mps
    ends_s = (time_s + np.array([[-0.5], [0.5]]) * AVERAGING_S).clip(time_s[0], time_s[-1])
    before_m, after_m = np.interp(ends_s, time_s, odometer_m(time_s, speed_mps))
    return (after_m - before_m) / (ends_s[1] - ends_s[0])


def _compare_distances(log: Log, segments: list[_Segment]) -> None:
    by_positions_m = sum(segment.track.distance_m[-1] for segment in segments if segment.track)
    by_speeds_m = sum(segment.distance_m[-1] for segment in segments if segment.track)
    if by_positions_m > COMPARABLE_M and abs(by_speeds_m / by_positions_m - 1) > DISTANCE_MISMATCH:
        warn(
            f"{log.name}: the speeds add up to {by_speeds_m / 1000:.2f} km, but the positions to "
            f"{by_positions_m / 1000:.2f} km; check the unit of the speeds"
        )


def _has_heights(log: Log) -> bool:
    return log.height_m is not None and bool(np.isfinite(log.height_m).any())


def _warn_if_level(log: Log, segments: list[_Segment]) -> None:
    level = [segment for segment in segments if segment.track and not _has_heights(segment.log)]
    if level and log.grade is None:
        what = "has no heights, so the trip" if not _has_heights(log) else "a part without heights"
        warn(f"{log.name}: {what} is taken as level; add --dem")


def _logged_grades(segment: _Segment, options: TraceOptions) -> Floats:
    log = segment.log
    if log.grade is not None:
        return np.interp(segment.time_s, log.time_s, log.grade)
    if options.flat:
        return np.zeros(len(segment.time_s))
    if not _has_heights(log):
        return np.zeros(len(segment.time_s))
    assert log.height_m is not None
    known = np.isfinite(log.height_m)
    if segment.track and segment.track.update_s > 2 * np.median(np.diff(log.time_s)):
        # A slow receiver repeats its height with its position.
        has_changed = np.diff(log.height_m, prepend=np.nan) != 0
        known &= np.isin(log.time_s, segment.track.time_s) | has_changed
    at_m, smoothing_m = segment.distance_at(log.time_s[known]), options.smoothing_m
    if smoothing_m is None:
        spacing_m = np.quantile(np.diff(at_m, prepend=at_m[0]), 0.75)
        smoothing_m = max(LOG_SMOOTHING_M, min(float(spacing_m), 2 * LOG_SMOOTHING_M))
    return _grades(segment, at_m, log.height_m[known], smoothing_m)


def _grades_from_dem(
    segments: list[_Segment], dem: "Terrain", options: TraceOptions
) -> list[Floats]:
    cell_m = max(dem.grid.cell_size_m)
    smoothing_m = options.smoothing_m
    if smoothing_m is None:
        smoothing_m = min(DEM_SMOOTHING_CELLS * cell_m, LOG_SMOOTHING_M)
    samples = [_sample(segment, dem, cell_m / 2) for segment in segments]
    covered = np.isfinite(np.concatenate([heights_m for _, heights_m in samples])).mean()
    problem = f"{segments[0].log.name}: {dem.name} has heights for {covered:.0%} of the trip"
    if not covered >= 0.5:
        raise InputError(
            f"{problem}; give a DEM that covers it, and check that longitude and latitude "
            "are not swapped"
        )
    if covered < 1:
        warn(f"{problem}; gaps are bridged, and ends beyond it are taken as level")
    grades, unseen_m = [], 0.0
    for segment, (at_m, z_m) in zip(segments, samples, strict=True):
        kept = np.isfinite(z_m)
        for from_m, to_m in _tunnels(segment, at_m[kept], z_m[kept]):
            kept &= (at_m <= from_m) | (at_m >= to_m)
            unseen_m += to_m - from_m
        grades.append(_grades(segment, at_m[kept], z_m[kept], smoothing_m))
    if unseen_m:
        warn(
            f"{segments[0].log.name}: has no fixes for {unseen_m / 1000:.1f} km of ground that is "
            "too steep for a road, as over a tunnel, so the height there is taken to change "
            "evenly; --map follows the roads"
        )
    return grades


def _tunnels(segment: _Segment, at_m: Floats, z_m: Floats) -> list[tuple[float, float]]:
    """From where to where the signal was lost, and the straight line cannot have been driven."""
    if segment.track is None or len(at_m) < 2:
        return []
    track, fixes_m = segment.track, segment.distance_at(segment.track.time_s)
    up_and_down_m = np.interp(fixes_m, at_m, np.r_[0.0, np.cumsum(abs(np.diff(z_m)))])
    run_m = np.diff(fixes_m)
    is_lost = (np.diff(track.time_s) > LOST_UPDATES * track.update_s) & (run_m > COMPARABLE_M)
    rows = np.flatnonzero(is_lost & (np.diff(up_and_down_m) > STEEPEST_MEAN_GRADE * run_m))
    return list(zip(fixes_m[rows].tolist(), fixes_m[rows + 1].tolist(), strict=True))


def _sample(segment: _Segment, dem: "Terrain", spacing_m: float) -> tuple[Floats, Floats]:
    """Distances along the segment, and the DEM's heights there."""
    if segment.track is None:
        return np.zeros(1), np.full(1, np.nan)
    fixes_m = segment.distance_at(segment.track.time_s)
    count = int(min(np.ptp(fixes_m) / spacing_m, MOST_HEIGHTS_PER_FIX * len(fixes_m), MAX_STATIONS))
    count += 2
    at_m = np.linspace(fixes_m[0], fixes_m[-1], count)
    x, y = (np.interp(at_m, fixes_m, axis) for axis in segment.track.position.T)
    to_map = dem.frame.crs_to_map if segment.log.in_degrees else dem.frame.to_map
    return at_m, dem.heights_at(*to_map(x, y))


def _grades(segment: _Segment, at_m: Floats, height_m: Floats, smoothing_m: float) -> Floats:
    """For each step of the segment, in its last row."""
    if not len(at_m):
        return np.zeros(len(segment.time_s))
    distance_m = segment.distance_m
    rise_m = np.diff(np.interp(distance_m, *smooth_profile(at_m, height_m, smoothing_m)))
    slope = (rise_m / np.diff(distance_m).clip(1e-9)).clip(-0.7, 0.7)
    along_the_road = segment.log.speed_mps is not None
    return np.r_[0.0, slope / np.sqrt(1 - slope**2) if along_the_road else slope]
