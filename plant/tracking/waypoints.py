"""Waypoints for the speed profile, from the points of a polyline."""

import math

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Records
from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel
from plant.tracking.records import Waypoint
from terrain.sampling import given_or

SHORTEST_STRETCH_M = 1e-6


def waypoints(x_m: ArrayLike, y_m: ArrayLike, z_m: ArrayLike) -> Records:
    """`Waypoint`s along a polyline, at rest at both ends and with no other limit.

    Distance, heading and curvature come from the points; the caller may overwrite any field.
    """
    points = Waypoint.zeros(np.size(x_m))
    points["x_m"], points["y_m"], points["z_m"] = x_m, y_m, z_m
    _describe(points)
    return points


@inline
def set_unlimited(point: Waypoint, distance_m: float, curvature_per_m: float) -> None:
    """Make it a waypoint on even ground with no speed limit. Its pose is left as it is."""
    point.distance_m, point.curvature_per_m = distance_m, curvature_per_m
    point.side_slope, point.unevenness, point.on_road = 0.0, 0.0, False
    point.point_limit_mps = point.stretch_limit_mps = math.inf
    point.rolling = point.grip = math.nan
    point.lift_m, point.carried = 0.0, False


@kernel
def _describe(points: Records) -> None:
    """Fill in all but the positions."""
    last = len(points) - 1
    distance_m, before_m, before_rad = 0.0, 0.0, math.nan
    for i in range(last + 1):
        point, following = points[i], points[min(i + 1, last)]
        east_m, north_m = following.x_m - point.x_m, following.y_m - point.y_m
        run_m = math.sqrt(east_m**2 + north_m**2)
        set_unlimited(point, distance_m, 0.0)
        point.point_limit_mps = math.inf if 0 < i < last else 0.0
        point.heading_rad = given_or(before_rad, 0.0)
        if run_m > SHORTEST_STRETCH_M:
            ahead_rad = math.atan2(north_m, east_m)
            turn_rad = wrapped(ahead_rad - given_or(before_rad, ahead_rad))
            point.heading_rad = wrapped(ahead_rad - turn_rad * run_m / (before_m + run_m))
            point.curvature_per_m = 2.0 * turn_rad / (before_m + run_m)
            distance_m, before_m, before_rad = distance_m + run_m, run_m, ahead_rad
