"""The dense polyline that a trajectory of any shape becomes, and ways of refining one."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats
from roadnet.runs import run_rows

_CORNER_M = 2.0
"""The heading turns from this far before a polyline's corner to this far after it."""
_TIME_STEP_S = 0.05
_MOST_STEPS = 400
"""In one segment."""
_DENSE_S = 0.25
"""Vertices this close in time are a recorded motion, which needs no smoothing."""


class SampledCurve(NamedTuple):
    """Columns of equal length."""

    s_m: Floats
    time_s: Floats
    point: np.ndarray
    """x + iy."""
    z_m: Floats
    heading_rad: Floats


def bearings(point: np.ndarray, fallback_rad: float) -> Floats:
    """The direction in which each point is left; where it stands still, the one before."""
    steps = np.diff(point)
    moving = np.flatnonzero(np.abs(steps) > 1e-9)
    if not len(moving):
        return np.full(len(point), fallback_rad)
    latest = np.maximum(moving.searchsorted(np.arange(len(point)), "right") - 1, 0)
    return np.angle(steps[moving[latest]])


def lengths(point: np.ndarray) -> Floats:
    return np.append(0.0, np.cumsum(np.abs(np.diff(point))))


def with_turns(curve: SampledCurve) -> SampledCurve:
    """Add a point on either side of each corner, between which the heading turns."""
    share = np.minimum(_CORNER_M / np.maximum(np.diff(curve.s_m), 1e-9), 0.5)
    corners = np.arange(len(curve.s_m))
    rows = np.column_stack([corners[:-1], corners[:-1] + share, corners[1:] - share])
    rows = np.append(rows.ravel(), corners[-1])
    leaving = curve.heading_rad
    at_corner = (leaving + np.append(leaving[0], leaving[:-1])) / 2
    heading = np.column_stack([at_corner[:-1], leaving[:-1], leaving[:-1]]).ravel()
    s_m, time_s, point, z_m = (np.interp(rows, corners, column) for column in curve[:4])
    return SampledCurve(s_m, time_s, point, z_m, np.append(heading, leaving[-1]))


def with_steady_accelerations(curve: SampledCurve, start_mps: float) -> SampledCurve:
    """Reach each point on time at a constant acceleration, or else stop there early."""
    distances, durations = np.diff(curve.s_m), np.diff(curve.time_s)
    if durations.max() <= _DENSE_S:
        return curve
    speed, ramps = abs(start_mps), []
    for distance_m, duration_s in zip(distances.tolist(), durations.tolist(), strict=True):
        if distance_m == 0 or duration_s <= 0:
            ramps.append((0.0, 0.0, 0.0))
            speed = 0.0 if duration_s > 0 else speed
            continue
        end = max(2 * distance_m / duration_s - speed, 0.0)
        moving_s = 2 * distance_m / (speed + end)
        ramps.append((speed / distance_m, (end - speed) / moving_s / distance_m, moving_s))
        speed = end
    counts = np.clip(np.ceil(durations / _TIME_STEP_S), 1, _MOST_STEPS).astype(np.int64)
    segment, step = run_rows(counts)
    elapsed_s = durations[segment] * step / counts[segment]
    rate, gain, moving = np.array(ramps)[segment].T
    driven_s = np.minimum(elapsed_s, moving)
    rows = np.append(segment + driven_s * (rate + gain * driven_s / 2), len(distances))
    s_m, _, point, z_m, heading = (np.interp(rows, np.arange(len(curve.s_m)), c) for c in curve)
    return SampledCurve(
        s_m, np.append(curve.time_s[segment] + elapsed_s, curve.time_s[-1]), point, z_m, heading
    )
