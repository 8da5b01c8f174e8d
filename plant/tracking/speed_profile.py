"""The speed profile along a path, by a backward and a forward pass over its waypoints.

The backward pass (`limit_speeds`) finds the speeds from which every later limit and curve can be
braked for. The forward pass (`drive_points`) accelerates within them, as far as power and grip
allow, and books time and energy. Planners run both. Simulations drive the planned speeds, and use
the backward pass alone on a path that nobody has planned.
"""

import math

from navcore.arrays import Floats, Records
from navcore.kernels.jit import inline, kernel, stage
from plant.energy import EnergyModel, Ledger, air_at, max_accel_mps2, ride_rolling, spend_on_ground
from plant.governors import (
    approach_speed,
    cornering_accel,
    cornering_speed,
    gravity_on_slope,
    scaled_by_grip,
    stopping_decel,
)
from plant.tracking.records import ClimbTotals, DrivingStyle, PathPoint, Waypoint
from plant.tracking.waypoints import SHORTEST_STRETCH_M
from terrain.sampling import given_or

CRAWL_MPS = 0.5
"""The speed assumed on a grade that the vehicle cannot hold, so that every path has a time."""
CHANGE_STEP_M = 2.0
"""While the speed changes, it is integrated in steps no longer than this."""
PULLING_GRIP = 0.85
"""The share of the grip used to gather speed, so that the tyres keep some to steer with."""
LEAST_ACCEL_MPS2 = 0.1
STEERING_SHARE = 0.6
"""The share of the steering rate that is planned with; the rest is left for corrections."""
STEADY_MPS2 = 0.15
"""Between two slow places the speed changes no faster than this, to avoid needless braking."""
BISECTIONS = 20
CRUISE_ITERATIONS = 6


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
    model: EnergyModel,
    style: DrivingStyle,
    points: Records,
    path: Records,
    ledger: Ledger,
    climb: ClimbTotals,
) -> None:
    """Fill `path` (`PathPoint`), a new `ledger` and a zeroed `climb` from `Waypoint`s."""
    limit_speeds(style, points, path)
    drive_points(model, style, points, path, ledger, climb)


@stage
def drive_points(
    model: EnergyModel,
    style: DrivingStyle,
    points: Records,
    path: Records,
    ledger: Ledger,
    climb: ClimbTotals,
) -> None:
    """From the first point's speed forwards, within the limits that `path` holds."""
    time_s = 0.0
    for i in range(len(points)):
        point, out = points[i], path[i]
        if i:
            before = points[i - 1]
            out.speed_mps, taken_s = _drive_stretch(
                model, style, before, point, path[i - 1].speed_mps, out.speed_mps, ledger
            )
            time_s += taken_s
            climb.climb_m += max(point.z_m - before.z_m, 0.0)
            climb.descent_m += max(before.z_m - point.z_m, 0.0)
            climb.max_grade = max(climb.max_grade, abs(_stretch(before, point)[1]))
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
def _top_speed(style: DrivingStyle, point: Waypoint) -> float:
    return max(min(style.cruise_mps, point.stretch_limit_mps), 0.1 * CRAWL_MPS)


@inline
def _braking(style: DrivingStyle, point: Waypoint, g_along: float) -> float:
    grip = given_or(point.grip, style.grip)
    return stopping_decel(scaled_by_grip(style.decel_mps2, grip), g_along)


@stage
def limit_speeds(style: DrivingStyle, points: Records, path: Records) -> None:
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
def _drive_stretch(
    model: EnergyModel,
    style: DrivingStyle,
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

    east_m, north_m = following.x_m - point.x_m, following.y_m - point.y_m
    air = air_at(model, 0.5 * (point.z_m + following.z_m), east_m, north_m)

    left_m, time_s = path_m, 0.0
    while left_m > 0.0:
        rolling = smooth + ride_rolling(model, speed, uneven)
        accel = min(
            scaled_by_grip(style.accel_mps2, grip),
            max_accel_mps2(model, speed, grade, rolling, grip, air),
        )
        if accel > LEAST_ACCEL_MPS2:
            spared = max_accel_mps2(model, speed, grade, rolling, grip_left, air)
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
            rolling, grip, mean_mps**2 * curvature + g_cross, air,
        )  # fmt: skip
        speed, time_s = after, time_s + step_m / mean_mps
    return speed, time_s


@stage
def limit_steering_rate(points: Records, wheelbase_m: float, steer_rate_rps: float) -> None:
    """Lower the inner points' limits so that the wheels can follow the curvature just ahead."""
    near = 0
    for i in range(1, len(points) - 1):
        point = points[i]
        near = first_beyond(points, max(near, i), point.distance_m + 0.5 * wheelbase_m)
        steer_rad = math.atan(wheelbase_m * points[near].curvature_per_m)
        steer_rad -= math.atan(wheelbase_m * point.curvature_per_m)
        run_m = max(points[near].distance_m - point.distance_m, 0.5 * wheelbase_m)
        steering_mps = STEERING_SHARE * steer_rate_rps * run_m / max(abs(steer_rad), 1e-9)
        point.point_limit_mps = min(point.point_limit_mps, max(steering_mps, CRAWL_MPS))


@inline
def first_beyond(points: Records, index: int, distance_m: float) -> int:
    """The first point from `index` on that lies at `distance_m` or past it, or else the last."""
    while index < len(points) - 1 and points[index].distance_m < distance_m:
        index += 1
    return index


@stage
def level_limits(points: Records, scratch_mps: Floats) -> None:
    """Lower the inner points' limits where a short fast stretch lies between two slow places."""
    last, behind, ahead = len(points) - 1, math.inf, math.inf
    for i in range(1, last):
        gain = 2 * STEADY_MPS2 * (points[i].distance_m - points[i - 1].distance_m)
        scratch_mps[i] = behind = min(math.sqrt(behind**2 + gain), points[i].point_limit_mps)
    for i in range(last - 1, 0, -1):
        gain = 2 * STEADY_MPS2 * (points[i + 1].distance_m - points[i].distance_m)
        ahead = min(math.sqrt(ahead**2 + gain), points[i].point_limit_mps)
        points[i].point_limit_mps = max(ahead, scratch_mps[i])


@inline
def speed_within(
    point: PathPoint, following: PathPoint, share: float, accel: float, level_decel: float
) -> float:
    """The profiled speed at a share of a stretch, in which it may rise, cruise and fall."""
    run_m = math.hypot(following.x_m - point.x_m, following.y_m - point.y_m)
    rise_m = following.z_m - point.z_m
    decel = stopping_decel(level_decel, gravity_on_slope(rise_m / run_m, 0.0)[0])
    length_m = math.hypot(run_m, rise_m)
    return min(
        _cruise_within(point, following, length_m, accel, decel),
        approach_speed(share * length_m, point.speed_mps, accel, 0.0),
        approach_speed((1.0 - share) * length_m, following.speed_mps, decel, 0.0),
    )


@inline
def _cruise_within(
    point: PathPoint, following: PathPoint, length_m: float, accel: float, decel: float
) -> float:
    """The cruise within a stretch that makes it take the time that was planned for it."""
    start, end, time_s = point.speed_mps, following.speed_mps, following.time_s - point.time_s
    top = max(start, end)
    if time_s > 0.0:
        for _ in range(CRUISE_ITERATIONS):
            lost_m = (top - start) ** 2 / (2.0 * accel) + (top - end) ** 2 / (2.0 * decel)
            top = max(start, end, min(length_m + lost_m, 2.0 * length_m) / time_s)
    return top
