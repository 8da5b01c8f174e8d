"""Tells where a log pauses, from where it merely lacks fixes."""

import numpy as np

from navcore.arrays import Bools, Floats
from navsim.logs.fixes import distances_m
from navsim.logs.log import Log

PAUSE_S = 60.0
PAUSE_STEPS = 10
"""A gap is a pause if it is longer than both `PAUSE_S` and this many usual steps."""
MOVING_MPS = 2.0
"""A gap that was crossed faster than this, as in a tunnel, is no pause."""
LONGEST_GAP_S = 2 * 3600.0
"""Nothing can be said of how a longer gap was crossed."""
PARKED_S, PARKED_M = 900.0, 50.0
"""A tracker that reports seldom, and from one place for this long, is in a parked vehicle."""


def usual_step_s(log: Log) -> float:
    steps_s = np.diff(log.time_s)
    return float(np.median(steps_s[steps_s > 0])) if (steps_s > 0).any() else 1.0


def is_pause(log: Log) -> Bools:
    """For each step from one row to the next."""
    steps_s = np.diff(log.time_s)
    pauses = np.zeros(len(steps_s), bool)
    if log.is_recorded and log.has_times:
        moved_m = gaps_m(log)
        under_way = moved_m > MOVING_MPS * steps_s
        standing = moved_m < PARKED_M
        if log.speed_mps is not None:
            under_way &= np.minimum(log.speed_mps[:-1], log.speed_mps[1:]) > MOVING_MPS
            at_rest = np.maximum(log.speed_mps[:-1], log.speed_mps[1:]) < MOVING_MPS
            standing |= np.isnan(moved_m) & at_rest
        is_long = steps_s > min(max(PAUSE_S, PAUSE_STEPS * usual_step_s(log)), PARKED_S)
        pauses = (is_long & ~under_way) | (steps_s > LONGEST_GAP_S)
        if log.is_off is not None:
            pauses |= log.is_off[:-1] & standing
        pauses |= _lasts(standing & (steps_s >= PAUSE_S), steps_s)
    return pauses if log.outing is None else pauses | (np.diff(log.outing) != 0)


def gaps_m(log: Log) -> Floats:
    """From each row to the next, or between the nearest fixes; NaN if there are none."""
    if log.position is None:
        return np.full(len(log.time_s) - 1, np.nan)
    rows, known = np.arange(len(log.time_s)), np.isfinite(log.position[:, 0])
    before = np.maximum.accumulate(np.where(known, rows, 0))[:-1]
    after = np.minimum.accumulate(np.where(known, rows, rows[-1])[::-1])[::-1][1:]
    between_m = distances_m(log.position[before], log.position[after], log.in_degrees)
    return between_m * np.diff(log.time_s) / (log.time_s[after] - log.time_s[before])


def _lasts(chosen: Bools, steps_s: Floats) -> Bools:
    run = np.cumsum(np.diff(chosen, prepend=False))
    return chosen & (np.bincount(run, steps_s)[run] >= PARKED_S)
