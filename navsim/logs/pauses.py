"""Tells where a log pauses, from where it merely lacks fixes."""

import numpy as np

from navcore.arrays import Bools
from navsim.logs.fixes import distances_m
from navsim.logs.log import Log

PAUSE_S = 60.0
PAUSE_STEPS = 10
"""A gap is a pause if it is longer than both `PAUSE_S` and this many usual steps."""
MOVING_MPS = 2.0
"""A gap that was crossed faster than this, as in a tunnel, is no pause."""


def is_pause(log: Log) -> Bools:
    """For each step from one row to the next."""
    steps_s = np.diff(log.time_s)
    pauses = (steps_s > max(PAUSE_S, PAUSE_STEPS * np.median(steps_s))) & log.is_recorded
    if log.position is not None:
        moved_m = distances_m(log.position[:-1], log.position[1:], log.in_degrees)
        under_way = moved_m > MOVING_MPS * steps_s
        if log.speed_mps is not None:
            under_way &= np.minimum(log.speed_mps[:-1], log.speed_mps[1:]) > MOVING_MPS
        pauses &= ~under_way
    return pauses
