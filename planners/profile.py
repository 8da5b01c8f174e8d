"""The speed profile along any path, and the time and energy that it takes."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Record, Records
from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel, stage
from planners.route import PathPoint, Route
from plant.energy import EnergyModel, Ledger, max_accel_mps2, ride_rolling, spend_on_ground
from plant.energy_setup import energy_model, ledger_kj, new_ledger
from plant.governors import (
    approach_speed,
    cornering_accel,
    cornering_speed,
    gravity_on_slope,
    scaled_by_grip,
    stopping_decel,
)
from plant.vehicle import Vehicle
from terrain.frame import Frame
from terrain.sampling import given_or

CRAWL_MPS = 0.5
"""The speed assumed on a grade that the vehicle cannot hold, so that every path has a time."""
CHANGE_STEP_M = 2.0
"""While the speed changes, it is integrated in steps no longer than this."""
PULLING_GRIP = 0.85
"""The share of the grip used to gather speed, so that the tyres keep some to steer with."""
LEAST_ACCEL_MPS2 = 0.1
SHORTEST_STRETCH_M = 1e-6
BISECTIONS = 20
_ENTRIES = list(ledger_kj(Ledger.zeros(1)))


class Waypoint(Record):
    """One point of a path to be profiled. A stretch is the way from it to the next point."""

    x_m: float
    y_m: float
    z_m: float
    heading_rad: float
    curvature_per_m: float
    distance_m: float  # horizontal, from the start
    point_limit_mps: float  # at the point itself; 0 is a stop
    stretch_limit_mps: float
    side_slope: float  # rise over run to the left
    rolling: float  # NaN for the vehicle's own
    grip: float  # NaN for the profiler's
    unevenness: float  # of the stretch, as `plant.energy` has it; roads count as even
    on_road: bool


class Style(Record):
    """How the vehicle is driven."""

    cruise_mps: float
    accel_mps2: float
    decel_mps2: float
    lateral_mps2: float
    grip: float


class Relief(Record):
    climb_m: float
    descent_m: float
    max_grade: float


def waypoints(x_m: ArrayLike, y_m: ArrayLike, z_m: ArrayLike) -> Records:
    """`Waypoint`s along a polyline, at rest at both ends and with no other limit.

    Distance, heading and curvature come from the points; the caller may overwrite any field.
    """
    points = Waypoint.zeros(np.size(x_m))
    points["x_m"], points["y_m"], points["z_m"] = x_m, y_m, z_m
    describe(points)
    return points


@kernel
def describe(points: Records) -> None:
    """Fill in all but the positions."""
    last = len(points) - 1
    distance_m, before_m, before_rad = 0.0, 0.0, math.nan
    for i in range(last + 1):
        point, following = points[i], points[min(i + 1, last)]
        east_m, north_m = following.x_m - point.x_m, following.y_m - point.y_m
        run_m = math.sqrt(east_m**2 + north_m**2)
        point.distance_m, point.side_slope, point.on_road = distance_m, 0.0, False
        point.point_limit_mps = math.inf if 0 < i < last else 0.0
        point.unevenness = 0.0
        point.stretch_limit_mps, point.rolling, point.grip = math.inf, math.nan, math.nan
        point.heading_rad, point.curvature_per_m = given_or(before_rad, 0.0), 0.0
        if run_m > SHORTEST_STRETCH_M:
            ahead_rad = math.atan2(north_m, east_m)
            turn_rad = wrapped(ahead_rad - given_or(before_rad, ahead_rad))
            point.heading_rad = wrapped(ahead_rad - turn_rad * run_m / (before_m + run_m))
            point.curvature_per_m = 2.0 * turn_rad / (before_m + run_m)
            distance_m, before_m, before_rad = distance_m + run_m, run_m, ahead_rad


class Profiler:
    """Turns waypoints into a `Route` for one vehicle. Threads may share it."""

    def __init__(self, vehicle: Vehicle, cruise_mps: float, grip: float) -> None:
        driving = vehicle.driving
        self.model = energy_model(vehicle)
        self._empty_ledger = np.array([new_ledger(self.model)], Ledger.dtype)
        self.cruise_mps = min(cruise_mps, vehicle.max_speed_mps)
        self.style = Style.one(
            cruise_mps=self.cruise_mps,
            accel_mps2=driving.max_accel_mps2,
            decel_mps2=driving.max_decel_mps2,
            lateral_mps2=driving.max_lateral_mps2,
            grip=grip,
        )

    def route(self, points: Records, frame: Frame, **details: Any) -> Route:
        """The route along `points`; `details` are further fields of `Route`, such as `cost`."""
        path, ledger, relief = (
            PathPoint.zeros(len(points)),
            self._empty_ledger.copy()[0],
            Relief.one(),
        )
        profile_path(self.model, self.style, points, path, ledger, relief)
        return finished_route(path, ledger, relief, frame, **details)


def finished_route(path: Records, ledger: Any, relief: Any, frame: Frame, **details: Any) -> Route:
    """The `Route` for what `profile_path` has filled in."""
    values = zip(_ENTRIES, ledger.item(), strict=True)
    entries = {name: joules / 1000 for name, joules in values if not math.isnan(joules)}
    climb_m, descent_m, max_grade = relief.item()
    end = path[-1]
    return Route(
        length_m=float(end["distance_m"]),
        climb_m=climb_m,
        descent_m=descent_m,
        time_s=float(end["time_s"]),
        energy_kj=entries["source_kj"],
        recovered_kj=entries["recovered_kj"],
        lowest_charge=float(path["charge"].min()),
        final_charge=float(end["charge"]),
        ledger_kj=entries,
        frame=frame,
        path=path,
        **{"max_grade": max_grade, "start_snap_m": 0.0, "goal_snap_m": 0.0, **details},
    )


@kernel
def held_speed_mps(
    model: EnergyModel, top_mps: float, grade: float, rolling: float, grip: float
) -> float:
    """The speed, up to `top_mps`, that the vehicle keeps on a long grade; at least a crawl."""
    if max_accel_mps2(model, top_mps, grade, rolling, grip) >= 0.0:
        return top_mps
    low, high = min(CRAWL_MPS, top_mps), top_mps
    for _ in range(BISECTIONS):
        middle = 0.5 * (low + high)
        holds = max_accel_mps2(model, middle, grade, rolling, grip) >= 0.0
        low, high = (middle, high) if holds else (low, middle)
    return low


@kernel
def profile_path(
    model: EnergyModel, style: Style, points: Records, path: Records, ledger: Ledger, relief: Relief
) -> None:
    """Fill `path` (`PathPoint`), a new `ledger` and a zeroed `relief` from `Waypoint`s."""
    limit_speeds(style, points, path)
    drive_points(model, style, points, path, ledger, relief)


@stage
def drive_points(
    model: EnergyModel, style: Style, points: Records, path: Records, ledger: Ledger, relief: Relief
) -> None:
    """From the first point's speed forwards, within the limits that `path` holds."""
    time_s = 0.0
    for i in range(len(points)):
        point, out = points[i], path[i]
        if i:
            before = points[i - 1]
            out.speed_mps, taken_s = _drive(
                model, style, before, point, path[i - 1].speed_mps, out.speed_mps, ledger
            )
            time_s += taken_s
            relief.climb_m += max(point.z_m - before.z_m, 0.0)
            relief.descent_m += max(before.z_m - point.z_m, 0.0)
            relief.max_grade = max(relief.max_grade, abs(_stretch(before, point)[1]))
        out.x_m, out.y_m, out.z_m = point.x_m, point.y_m, point.z_m
        out.heading_rad, out.curvature_per_m = point.heading_rad, point.curvature_per_m
        out.distance_m, out.time_s = point.distance_m, time_s
        out.side_slope, out.on_road = point.side_slope, point.on_road
        out.energy_kj = ledger.source_j / 1000
        out.charge = ledger.stored_j / model.train.capacity_j


@inline
def _stretch(point: Waypoint, following: Waypoint) -> tuple[float, float]:
    """Its length along the ground, and its grade."""
    run_m, rise_m = following.distance_m - point.distance_m, following.z_m - point.z_m
    return math.sqrt(run_m**2 + rise_m**2), rise_m / run_m if run_m > SHORTEST_STRETCH_M else 0.0


@inline
def _top_speed(style: Style, point: Waypoint) -> float:
    return max(min(style.cruise_mps, point.stretch_limit_mps), 0.1 * CRAWL_MPS)


@inline
def _braking(style: Style, point: Waypoint, g_along: float) -> float:
    grip = given_or(point.grip, style.grip)
    return stopping_decel(scaled_by_grip(style.decel_mps2, grip), g_along)


@stage
def limit_speeds(style: Style, points: Records, path: Records) -> None:
    """From the end backwards: the speed at each point from which all later limits can be kept."""
    last = len(points) - 1
    for i in range(last, -1, -1):
        point = points[i]
        path_m, grade = _stretch(point, points[min(i + 1, last)])
        g_along, g_cross, _ = gravity_on_slope(grade, point.side_slope)
        lateral = scaled_by_grip(style.lateral_mps2, given_or(point.grip, style.grip))
        speed = cornering_speed(point.curvature_per_m, cornering_accel(lateral, g_cross))
        speed = min(speed, point.point_limit_mps, _top_speed(style, points[max(i - 1, 0)]))
        if i < last:
            decel = _braking(style, point, g_along)
            slowing = approach_speed(path_m, path[i + 1].speed_mps, decel, 0.0)
            speed = min(speed, _top_speed(style, point), slowing)
        path[i].speed_mps = speed


@inline
def _drive(
    model: EnergyModel,
    style: Style,
    point: Waypoint,
    following: Waypoint,
    speed: float,
    end_limit_mps: float,
    ledger: Ledger,
) -> tuple[float, float]:
    """Drive one stretch as fast as allowed; gives the speed at its end, and the time taken."""
    path_m, grade = _stretch(point, following)
    if path_m <= SHORTEST_STRETCH_M:
        return min(speed, end_limit_mps), 0.0
    smooth, grip = given_or(point.rolling, model.rolling), given_or(point.grip, style.grip)
    uneven = 0.0 if point.on_road else point.unevenness
    g_along, g_cross, _ = gravity_on_slope(grade, 0.5 * (point.side_slope + following.side_slope))
    curvature = 0.5 * (point.curvature_per_m + following.curvature_per_m)
    run_m, rise_m = following.distance_m - point.distance_m, following.z_m - point.z_m
    top_mps, decel = _top_speed(style, point), _braking(style, point, g_along)
    if point.curvature_per_m * following.curvature_per_m > 0.0 and path_m < 2 * CHANGE_STEP_M:
        top_mps = min(top_mps, max(speed, end_limit_mps, CRAWL_MPS))  # no spurts within a curve

    grip_left = math.sqrt(max((PULLING_GRIP * grip) ** 2 - point.side_slope**2, 0.0))

    left_m, time_s = path_m, 0.0
    while left_m > 0.0:
        rolling = smooth + ride_rolling(model, speed, uneven)
        accel = min(
            scaled_by_grip(style.accel_mps2, grip),
            max_accel_mps2(model, speed, grade, rolling, grip),
        )
        if accel > LEAST_ACCEL_MPS2:
            spared = max_accel_mps2(model, speed, grade, rolling, grip_left)
            accel = min(accel, max(spared, LEAST_ACCEL_MPS2))
        step_m = min(left_m, CHANGE_STEP_M, left_m if speed else 0.5 * left_m)
        if speed == top_mps and accel >= 0.0:  # cruise up to the braking point in one step
            step_m = max(step_m, left_m - max(speed**2 - end_limit_mps**2, 0.0) / (2.0 * decel))
        left_m -= step_m
        pulled = math.sqrt(max(speed**2 + 2.0 * accel * step_m, CRAWL_MPS**2))
        after = min(pulled, top_mps, approach_speed(left_m, end_limit_mps, decel, 0.0))
        mean_mps, share = 0.5 * (speed + after), step_m / path_m
        spend_on_ground(
            model, ledger, step_m / mean_mps, run_m * share, rise_m * share, speed, after,
            rolling, grip, mean_mps**2 * curvature + g_cross,
        )  # fmt: skip
        speed, time_s = after, time_s + step_m / mean_mps
    return speed, time_s
