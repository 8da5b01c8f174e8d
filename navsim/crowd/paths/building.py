"""Knots from a planned route or from a plain polyline."""

import math

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Records
from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel
from planners.profile import waypoints
from planners.route import PathPoint
from plant.governors import approach_speed, gravity_on_slope, stopping_decel
from plant.tracking.knots import LONGEST_PIECE_M, MOST_TURN_RAD, SHORTEST_PIECE_M, Knot, refined
from plant.vehicle.parts import Driving

TOP_SPEED_ROUNDS = 6
SPEED_TOLERANCE_MPS = 0.03


def route_knots(path: Records, driving: Driving) -> Records:
    """For a `Route.path` that was planned for a vehicle with these `driving` limits."""
    coarse = Knot.zeros(_count_knots(path))
    _split_stretches(path, driving.max_accel_mps2, driving.max_decel_mps2, coarse)
    return refined(coarse[: _thin(coarse)])


def polyline_knots(x_m: ArrayLike, y_m: ArrayLike, speed_mps: ArrayLike = 0.0) -> Records:
    """Through points in the world frame, with one speed for all or one for each."""
    points = waypoints(x_m, y_m, 0.0)
    path = PathPoint.zeros(len(points))
    for name in ("x_m", "y_m", "heading_rad", "distance_m"):
        path[name] = points[name]
    path["speed_mps"], path["time_s"] = speed_mps, np.nan
    return route_knots(path, Driving(cruise_speed_mps=1.0))


@inline
def _parts(point: PathPoint, following: PathPoint) -> int:
    """A stretch between two stops needs a knot in the middle, to have any speed."""
    length_m = math.hypot(following.x_m - point.x_m, following.y_m - point.y_m)
    if length_m < SHORTEST_PIECE_M:
        return 0
    at_rest = point.speed_mps + following.speed_mps == 0.0
    return max(math.ceil(length_m / LONGEST_PIECE_M), 2 if at_rest else 1)


@kernel
def _count_knots(path: Records) -> int:
    count = 1
    for i in range(len(path) - 1):
        count += _parts(path[i], path[i + 1])
    return count


@kernel
def _split_stretches(path: Records, accel: float, level_decel: float, coarse: Records) -> None:
    """Long stretches are straight, and within one the plan speeds up, cruises and slows down."""
    count = 0
    for i in range(len(path)):
        point, following = path[i], path[min(i + 1, len(path) - 1)]
        east_m, north_m = following.x_m - point.x_m, following.y_m - point.y_m
        run_m, rise_m = math.hypot(east_m, north_m), following.z_m - point.z_m
        parts = _parts(point, following) if i + 1 < len(path) else 1
        for part in range(parts):
            knot, share = coarse[count], part / parts
            count += 1
            knot.x_m, knot.y_m = point.x_m + share * east_m, point.y_m + share * north_m
            knot.z_m, knot.heading_rad = point.z_m + share * rise_m, point.heading_rad
            knot.speed_mps = point.speed_mps
            if part:
                chord_rad = math.atan2(north_m, east_m)
                knot.heading_rad += wrapped(chord_rad - point.heading_rad)
                decel = stopping_decel(level_decel, gravity_on_slope(rise_m / run_m, 0.0)[0])
                length_m = math.hypot(run_m, rise_m)
                knot.speed_mps = min(
                    _top_speed(point, following, length_m, accel, decel),
                    approach_speed(share * length_m, point.speed_mps, accel, 0.0),
                    approach_speed((1.0 - share) * length_m, following.speed_mps, decel, 0.0),
                )


@inline
def _top_speed(
    point: PathPoint, following: PathPoint, length_m: float, accel: float, decel: float
) -> float:
    """The cruise within a stretch that makes it take the time that was planned for it."""
    start, end, time_s = point.speed_mps, following.speed_mps, following.time_s - point.time_s
    top = max(start, end)
    if time_s > 0.0:
        for _ in range(TOP_SPEED_ROUNDS):
            lost_m = (top - start) ** 2 / (2.0 * accel) + (top - end) ** 2 / (2.0 * decel)
            top = max(start, end, min(length_m + lost_m, 2.0 * length_m) / time_s)
    return top


@kernel
def _thin(knots: Records) -> int:
    """Move the knots that matter to the front, and count them. Fewer make every tick cheaper."""
    count, start = 1, 0
    for end in range(1, len(knots)):
        if end + 1 == len(knots) or not _is_one_piece(knots, start, end + 1):
            knots[count] = knots[end]
            count, start = count + 1, end
    return count


@inline
def _is_one_piece(knots: Records, start: int, end: int) -> bool:
    first, last = knots[start], knots[end]
    length_m, turn_rad = math.hypot(last.x_m - first.x_m, last.y_m - first.y_m), 0.0
    for index in range(start + 1, end + 1):
        knot = knots[index]
        turn_rad += abs(wrapped(knot.heading_rad - knots[index - 1].heading_rad))
        share = math.hypot(knot.x_m - first.x_m, knot.y_m - first.y_m) / length_m
        squared = first.speed_mps**2 + share * (last.speed_mps**2 - first.speed_mps**2)
        if not abs(math.sqrt(max(squared, 0.0)) - knot.speed_mps) <= SPEED_TOLERANCE_MPS:
            return False
    return length_m <= LONGEST_PIECE_M and turn_rad <= MOST_TURN_RAD
