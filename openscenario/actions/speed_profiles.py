"""Lays out a SpeedProfileAction as pieces of speed over time, with or without limits on jerk."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats
from openscenario.kernels.records import TOLERANCE

_BISECTIONS = 60


class ProfileEntry(NamedTuple):
    time_s: float
    """Since the entry before; NaN for as soon as the limits allow."""
    speed_mps: float


class _Line(NamedTuple):
    """A steady acceleration through a point."""

    time_s: float
    speed_mps: float
    accel_mps2: float

    def at(self, time_s: float) -> float:
        return self.speed_mps + self.accel_mps2 * (time_s - self.time_s)


def speed_profile(
    entries: Sequence[ProfileEntry],
    speed_mps: float,
    accel_mps2: float,
    limits: Sequence[float],
    smooth: bool,
) -> Floats:
    """A profile as in `roadnet.opendrive.cubics`, from time 0; its last piece is level.

    `limits` are the fields of `DynamicConstraints`. `smooth` is followingMode="follow": only then
    do they override the entries' own times.
    """
    lines = _lines(entries, speed_mps, limits, smooth)
    rounded = None
    if smooth and len(lines) > 1:
        jerks = (limits[3], limits[4])
        if len(lines) == 2:
            lines = _on_time(lines, accel_mps2, limits, jerks)
        rounded = _rounded(lines, accel_mps2, jerks)
    return np.array(rounded or [[*line, 0.0, 0.0] for line in lines])


def _lines(
    entries: Sequence[ProfileEntry], speed: float, limits: Sequence[float], smooth: bool
) -> list[_Line]:
    top_mps, accel, decel = limits[:3]
    lines: list[_Line] = []
    now = 0.0
    for time_s, target in entries:
        if smooth and time_s == 0 and len(entries) > 1 and not lines:
            continue  # it starts from the speed that the entity has
        target = min(max(target, -top_mps), top_mps) if smooth else target
        least_s = abs(target - speed) / (accel if target > speed else decel)
        if math.isnan(time_s) or smooth:
            time_s = least_s if math.isnan(time_s) else max(time_s, least_s)
        if time_s > TOLERANCE:
            lines.append(_Line(now, speed, (target - speed) / time_s))
        now, speed = now + time_s, target
    return [*lines, _Line(now, speed, 0.0)]


def _blend_s(before: float, after: float, jerks: tuple[float, float]) -> float:
    """How long it takes to go from one acceleration to another."""
    return abs(after - before) / jerks[after < before]


def _on_time(
    lines: list[_Line], accel_mps2: float, limits: Sequence[float], jerks: tuple[float, float]
) -> list[_Line]:
    """Steepen a single ramp to make up for its rounded ends, as far as the limits allow."""
    first, last = lines
    change = last.speed_mps - first.speed_mps
    if abs(change) < TOLERANCE:
        return lines

    def hold_and_total_s(slope: float) -> tuple[float, float]:
        begin, end = _blend_s(accel_mps2, slope, jerks), _blend_s(slope, 0.0, jerks)
        hold = (change - (accel_mps2 + slope) * begin / 2 - slope * end / 2) / slope
        return hold, begin + hold + end

    low, high = 0.0, min(limits[1] if change > 0 else limits[2], 2 * abs(first.accel_mps2))
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        hold, total = hold_and_total_s(math.copysign(middle, change))
        low, high = (middle, high) if hold > 0 and total > last.time_s else (low, middle)
    return [first._replace(accel_mps2=math.copysign(max(low, TOLERANCE), change)), last]


def _rounded(
    lines: list[_Line], accel_mps2: float, jerks: tuple[float, float]
) -> list[list[float]] | None:
    """Join the lines with stretches of constant jerk; None if those would overlap."""
    now = _Line(0.0, lines[0].speed_mps, accel_mps2)
    half_s = _blend_s(accel_mps2, lines[0].accel_mps2, jerks) / 2
    # The first ramp cannot begin at once, and so runs later than the file has it.
    first = _Line(half_s, now.at(half_s), lines[0].accel_mps2)
    pieces, free_s = [], 0.0
    for before, after in pairwise([now, first, *lines[1:]]):
        turn = after.accel_mps2 - before.accel_mps2
        corner_s = after.time_s
        if abs(turn) > TOLERANCE:
            corner_s += (before.at(corner_s) - after.speed_mps) / turn
        elif abs(before.at(corner_s) - after.speed_mps) > TOLERANCE:
            return None
        half_s = _blend_s(before.accel_mps2, after.accel_mps2, jerks) / 2
        begin_s, end_s = corner_s - half_s, corner_s + half_s
        if begin_s < free_s - TOLERANCE:
            return None
        if half_s > 0:
            pieces.append(
                [begin_s, before.at(begin_s), before.accel_mps2, turn / (4 * half_s), 0.0]
            )
        pieces.append([end_s, after.at(end_s), after.accel_mps2, 0.0, 0.0])
        free_s = end_s
    return pieces
