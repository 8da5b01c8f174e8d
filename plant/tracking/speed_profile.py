"""The speed profile along a path, by a backward and a forward pass over its waypoints.

The backward pass (`limit_speeds`) looks ahead, and gives each point two speeds. From the *limit*,
every later bend, descent and stop can be braked for. The *wanted* speed is lower: from it they can
be reached by lifting off, with some margin. The forward pass (`drive_points`) accelerates up to the
wanted speed, as far as power and grip allow, coasts above it, and brakes at the limit; it books
time and energy. So a short straight between two bends is no reason to speed up.

The square of either speed grows backwards at a rate that does not depend on the speed driven,
which lets a road network be profiled one section at a time. Planners run both passes. Simulations
drive the planned speeds, and use the backward pass alone on a path that nobody has planned.
"""

import math

from navcore.arrays import Floats, Records
from navcore.kernels.jit import inline, kernel, stage
from plant.constants import GRAVITY_MPS2
from plant.energy.model import (
    Air,
    EnergyModel,
    Ledger,
    air_at,
    drag_force_n,
    max_accel_mps2,
    ride_rolling,
    spend_on_ground,
)
from plant.governors import (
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
CHANGE_STEP_M, CHANGE_STEP_S = 2.0, 0.5
"""While the speed changes, it is integrated in steps no longer than the longer of these."""
GENTLEST_BRAKING = 0.5
"""To spare the friction brakes, a driver brakes with as little as this share of the usual."""
GRAVITY_SUFFICES = 0.5
"""Where a descent gives this share of the usual acceleration, the driver adds nothing to it."""
DESCENT_BASE_M = 20.0
"""Off the roads, a descent's grade is taken over this far: the friction brakes see to a dip."""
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


@inline
def descent_speed_mps(style: DrivingStyle, grade: float, rolling: float) -> float:
    """The steady speed that engine braking and the retarder hold, with the air's drag to spare.

    `rolling` is the ground's C_rr, or NaN for the vehicle's own.
    """
    if grade >= 0.0 or style.descent_w_per_kg == math.inf:
        return math.inf
    rolling_mps2 = given_or(rolling * GRAVITY_MPS2, style.rolling_mps2)
    pull_mps2 = (-GRAVITY_MPS2 * grade - rolling_mps2) / math.sqrt(1.0 + grade**2)
    return max(style.descent_w_per_kg / pull_mps2, CRAWL_MPS) if pull_mps2 > 0.0 else math.inf


@inline
def usual_accel(style: DrivingStyle, speed_mps: float) -> float:
    """What a driver asks for at a speed: nearly constant force at first, then constant power."""
    return style.usual_accel_mps2 / math.sqrt(1.0 + (speed_mps / style.fading_mps) ** 2)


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
    limit_speeds(style, points, path, math.inf)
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
def _slowing(style: DrivingStyle, point: Waypoint, g_along: float) -> tuple[float, float]:
    """The rates at which the limit and the wanted speed fall along a stretch."""
    grip, usual = given_or(point.grip, style.grip), style.usual_decel_mps2
    top_mps = min(_top_speed(style, point), point.descent_mps)
    wear_free = min(style.wear_free_mps2, style.wear_free_w_per_kg / top_mps) + g_along
    safe = stopping_decel(scaled_by_grip(style.decel_mps2, grip), g_along)
    braking = min(safe, usual, max(wear_free, GENTLEST_BRAKING * usual))
    by_ground = g_along + given_or(point.rolling, 0.0) * GRAVITY_MPS2
    return braking, min(braking, max(style.lift_off_mps2, by_ground))


@inline
def _bend_speed(style: DrivingStyle, point: Waypoint, g_cross: float) -> float:
    most = scaled_by_grip(style.lateral_mps2, given_or(point.grip, style.grip))
    lateral = min(style.usual_lateral_mps2, cornering_accel(most, g_cross))
    return cornering_speed(point.curvature_per_m, lateral)


@inline
def _set_descent_speeds(style: DrivingStyle, points: Records) -> None:
    far = 0
    for i in range(len(points)):
        point = points[i]
        point.descent_mps = math.inf
        if style.descent_w_per_kg < math.inf and i + 1 < len(points):
            base_m = 0.0 if point.on_road else DESCENT_BASE_M
            far = first_beyond(points, max(far, i + 1), point.distance_m + base_m)
            grade = _stretch(point, points[i + 1 if point.on_road else far])[1]
            point.descent_mps = descent_speed_mps(style, grade, point.rolling)


@stage
def limit_speeds(
    style: DrivingStyle, points: Records, path: Records, wanted_beyond_mps: float
) -> None:
    """From the end backwards: each point's limit, into `path`, and its `wanted_mps`.

    `wanted_beyond_mps` is the wanted speed of whatever follows the last point.
    """
    _set_descent_speeds(style, points)
    last = len(points) - 1
    for i in range(last, -1, -1):
        point, before = points[i], points[max(i - 1, 0)]
        path_m, grade = _stretch(point, points[min(i + 1, last)])
        g_along, g_cross, _ = gravity_on_slope(grade, point.side_slope)
        posted = min(point.point_limit_mps, _top_speed(style, before))
        judged = min(_bend_speed(style, point, g_cross), before.descent_mps, point.descent_mps)
        limit, wanted = min(posted, judged), min(posted, style.wanted_share * judged)
        if i < last:
            braking, lifting = _slowing(style, point, g_along)
            limit = min(limit, _before(path[i + 1].speed_mps, braking, path_m))
            limit = min(limit, _top_speed(style, point))
            wanted_beyond_mps = _before(points[i + 1].wanted_mps, lifting, path_m)
        path[i].speed_mps, point.wanted_mps = limit, min(wanted, wanted_beyond_mps, limit)


@inline
def _before(end_mps: float, decel_mps2: float, length_m: float) -> float:
    """The speed that falls to `end_mps` over this length."""
    return math.sqrt(end_mps**2 + 2.0 * decel_mps2 * length_m) if length_m > 0.0 else end_mps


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
    """Drive one stretch; gives the speed at its end, and the time taken."""
    path_m, grade = _stretch(point, following)
    if path_m <= SHORTEST_STRETCH_M:
        return min(speed, end_limit_mps), 0.0
    if point.carried:
        return min(point.stretch_limit_mps, end_limit_mps), path_m / point.stretch_limit_mps
    smooth, grip = given_or(point.rolling, model.rolling), given_or(point.grip, style.grip)
    uneven = 0.0 if point.on_road else point.unevenness
    g_along, g_cross, _ = gravity_on_slope(grade, 0.5 * (point.side_slope + following.side_slope))
    curvature = 0.5 * (point.curvature_per_m + following.curvature_per_m)
    run_m, rise_m = following.distance_m - point.distance_m, following.z_m - point.z_m
    if following.lift_m != point.lift_m:  # the work is done on the centre of gravity
        rise_m += following.lift_m - point.lift_m
        grade = rise_m / max(run_m, SHORTEST_STRETCH_M)
    braking, lifting = _slowing(style, point, g_along)
    top_mps = min(_top_speed(style, point), style.wanted_share * point.descent_mps)
    if point.curvature_per_m * following.curvature_per_m > 0.0 and path_m < 2 * CHANGE_STEP_M:
        top_mps = min(top_mps, max(speed, following.wanted_mps, CRAWL_MPS))  # no spurts in a curve
    east_m, north_m = following.x_m - point.x_m, following.y_m - point.y_m
    air = air_at(model, 0.5 * (point.z_m + following.z_m), east_m, north_m)

    left_m, time_s = path_m, 0.0
    while left_m > 0.0:
        rolling = smooth + ride_rolling(model, speed, uneven)
        resistance_n = model.weight_n * (rolling * run_m + rise_m) / path_m
        coasting = -(resistance_n + drag_force_n(model, speed, air)) / model.inertial_mass_kg
        accel = max_accel_mps2(model, speed, grade, rolling, grip, air)
        if accel > 0.0 and speed < top_mps:
            asked = _gathering(style, speed, grip, coasting)
            accel = min(accel, asked, _spared(model, point, speed, grade, rolling, grip, air))
        step_m = min(max(CHANGE_STEP_M, CHANGE_STEP_S * speed), left_m if speed else 0.5 * left_m)
        if speed == top_mps and accel >= 0.0:  # cruise up to the lift-off in one step
            lift_off_m = max(speed**2 - following.wanted_mps**2, 0.0) / (2.0 * lifting)
            step_m = max(step_m, left_m - lift_off_m)
        left_m -= step_m
        pulled = math.sqrt(max(speed**2 + 2.0 * accel * step_m, CRAWL_MPS**2))
        coasted = math.sqrt(max(speed**2 + 2.0 * min(coasting, 0.0) * step_m, 0.0))
        wanted = min(top_mps, _before(following.wanted_mps, lifting, left_m))
        after = min(pulled, max(wanted, coasted), _before(end_limit_mps, braking, left_m))
        mean_mps, share = 0.5 * (speed + after), step_m / path_m
        spend_on_ground(
            model, ledger, step_m / mean_mps, run_m * share, rise_m * share, speed, after,
            rolling, grip, mean_mps**2 * curvature + g_cross, air,
        )  # fmt: skip
        speed, time_s = after, time_s + step_m / mean_mps
    return speed, time_s


@inline
def _gathering(style: DrivingStyle, speed: float, grip: float, coasting: float) -> float:
    """The acceleration that the driver asks for below the wanted speed."""
    accel = min(usual_accel(style, speed), scaled_by_grip(style.accel_mps2, grip))
    return min(accel, coasting) if coasting > GRAVITY_SUFFICES * accel else accel


@inline
def _spared(
    model: EnergyModel,
    point: Waypoint,
    speed: float,
    grade: float,
    rolling: float,
    grip: float,
    air: Air,
) -> float:
    """The acceleration that leaves the tyres enough grip to steer and to hold a side slope."""
    grip_left = math.sqrt(max((PULLING_GRIP * grip) ** 2 - point.side_slope**2, 0.0))
    return max(max_accel_mps2(model, speed, grade, rolling, grip_left, air), LEAST_ACCEL_MPS2)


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
    point: PathPoint, following: PathPoint, share: float, accel: float, decel: float
) -> float:
    """The profiled speed at a share of a stretch, such that the stretch takes its planned time.

    Most hold one change of speed, whose length follows from that time. Where that change would be
    sharper than the driver's usual rates, the speed rises, cruises and falls at those rates.
    """
    start, end = point.speed_mps, following.speed_mps
    length_m = math.hypot(following.distance_m - point.distance_m, following.z_m - point.z_m)
    top, gain = max(start, end), end**2 - start**2
    if gain != 0.0:
        late_s = following.time_s - point.time_s - length_m / top
        change_m = min(late_s / (2.0 / (start + end) - 1.0 / top), length_m)
        if change_m >= min(0.5 * abs(gain) / (accel if gain > 0.0 else decel), length_m):
            slow_end_m = (share if gain > 0.0 else 1.0 - share) * length_m
            return min(top, _before(min(start, end), 0.5 * abs(gain) / change_m, slow_end_m))
    even = 0.5 * gain / max(length_m, SHORTEST_STRETCH_M)
    accel, decel = max(accel, even), max(decel, -even)
    return min(
        _cruise_within(point, following, length_m, accel, decel),
        _before(start, accel, share * length_m),
        _before(end, decel, (1.0 - share) * length_m),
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
