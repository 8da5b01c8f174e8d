"""Invented trips, with the power that a plain road-load formula gives them."""

import numpy as np

ROLLING, DRAG, ACCESSORIES_W, DRIVE, RECOVERY = 0.013, 0.38, 900.0, 0.85, 0.7
"""`ev-hatch` is described with 0.009, 0.33 and 250 W."""


def trip(seed, seconds=600):
    """Columns `time_s`, `speed_mps`, `grade` and `battery_kw`."""
    random, time_s = np.random.default_rng(seed), np.arange(seconds + 1.0)
    knots_s = np.arange(0, seconds + 1, 25)
    knots_mps = (random.uniform(4, 24) + random.normal(0, 7, len(knots_s))).clip(0, 35)
    speed_mps = np.interp(time_s, knots_s, np.r_[0, knots_mps[1:-1], 0])
    grade = 0.03 * np.sin(time_s / 50 + seed)
    mean_mps = np.r_[0, speed_mps[1:] + speed_mps[:-1]] / 2
    force_n = 1634 * np.diff(speed_mps, prepend=0) + 1600 * 9.81 * (ROLLING + grade)
    wheel_w = (force_n + 0.6 * DRAG * 2.5122 * mean_mps**2) * mean_mps
    battery_w = np.where(wheel_w > 0, wheel_w / DRIVE, wheel_w * RECOVERY) + ACCESSORIES_W
    return {"time_s": time_s, "speed_mps": speed_mps, "grade": grade, "battery_kw": battery_w / 1e3}


def total_kwh(columns):
    return columns["battery_kw"][1:].sum() / 3600


def write(path, columns):
    rows = np.column_stack(list(columns.values()))
    np.savetxt(path, rows, "%.8g", ",", header=",".join(columns), comments="")
    return path
