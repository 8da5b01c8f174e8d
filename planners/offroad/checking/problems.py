"""Joins the poses that break a limit into stretches, each with one cause."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from navcore.arrays import Records
from navcore.errors import Reason
from planners.offroad.checking.faults import PoseJudge
from planners.offroad.shaping.curves import distances_m
from planners.requests.trips import written
from planners.route import Route
from terrain.frames.frame import Frame


def find_problems(
    judge: PoseJudge, poses: Records, frame: Frame, ahead_m: float, length_m: float
) -> list[dict[str, Any]]:
    """The place of each is `ahead_m` before the rear axle, at the worst pose.

    One bank breaks many limits, so within a vehicle's `length_m` of a problem no other is named.
    """
    along_m, problems = distances_m(poses), []
    is_named = np.zeros(len(poses), bool)
    for test in judge.tests():
        failing = np.flatnonzero(test.fails & ~is_named)
        for run in np.split(failing, np.flatnonzero(np.diff(along_m[failing]) > length_m) + 1):
            if not len(run):
                continue
            fault, (from_m, to_m) = test.worst(run), along_m[run[[0, -1]]].tolist()
            is_named[slice(*np.searchsorted(along_m, [from_m - length_m, to_m + length_m]))] = True
            x_m, y_m, heading_rad, _ = poses[fault.pose].item()
            x_m, y_m = x_m + ahead_m * math.cos(heading_rad), y_m + ahead_m * math.sin(heading_rad)
            lasts = f" for {to_m - from_m:.0f} m, worst" if to_m - from_m > length_m else ""
            reason = f"after {from_m:.0f} m,{lasts} at {written(frame, x_m, y_m)}: {fault.text}"
            numbers = {"value": fault.value, "limit": fault.limit}
            problems.append(
                problem(fault.cause, (from_m, to_m), frame, (x_m, y_m), reason)
                | {name: float(value) for name, value in numbers.items() if math.isfinite(value)}
            )
    return problems


def problem(
    cause: str, span_m: tuple[float, float], frame: Frame, place_m: Any, reason: str
) -> dict[str, Any]:
    x, y = map(float, frame.to_map(*place_m))
    from_m, to_m = span_m
    return {"cause": cause, "from_m": from_m, "to_m": to_m, "x": x, "y": y, "reason": reason}


def blocked(line: Route, problems: list[dict[str, Any]], code: Reason = "LINE_BLOCKED") -> Route:
    """The route along a line, refused for these problems."""
    places = f" in {len(problems)} places, first" if len(problems) > 1 else ":"
    reason = f"the line is blocked{places} {problems[0]['reason']}"
    return replace(
        line, status="unreachable", reason=reason, reason_code=code, problems=tuple(problems)
    )
