"""Tells the traffic rules how fast each fleet vehicle would go in this tick."""

import math

from navcore.arrays import Records
from navcore.kernels.jit import inline, kernel, stage
from navsim.traffic.fleet.autopilot.localization import (
    half_chord_m,
    locate_on_route,
    locate_plant,
    planned_speed,
)
from navsim.traffic.fleet.autopilot.records import (
    CRAWL_MPS,
    SIDEWAYS_MPS,
    SIDEWAYS_PER_M,
    Autopilot,
    Autopilots,
)
from navsim.traffic.fleet.lane_path import path_curvature, path_pose
from navsim.traffic.fleet.plans.route_plans import route_distance_m
from navsim.traffic.rules.driving import following_speed, is_red, speed_limit
from navsim.traffic.rules.lanes.gaps import first_ahead
from navsim.traffic.rules.records import NONE, Car, Sim, Status, as_int
from plant.governors import cornering_speed, stopping_decel, stopping_distance, stopping_speed
from plant.records import Fleet, PlantModel, State
from plant.tracking.preview import Preview, previewed_speed
from plant.tracking.speed_profile import GENTLEST_BRAKING, limit_steering_rate
from plant.tracking.waypoints import set_unlimited

STRAY_M, STRAY_M2PS = 0.5, 5.0
"""Past the first distance from its path, a vehicle's speed times the excess is at most this."""
CLEAR_OFFSET_M = 1.0
"""Within this of the new lane's middle, a body is clear of the old lane."""
PATIENCE_S = 90.0
"""After this long behind a vehicle on the old lane, a driver edges past it."""
JUMP_M = 0.5
"""If the path moves sideways by more than this between two ticks, the car has changed lanes."""
LIMIT_TOLERANCE_MPS = 0.1
CURVE_SAMPLE_M = 2.5


@kernel
def advise_speeds(sim: Sim, autos: Autopilots, fleet: Fleet, preview: Preview) -> None:
    """Before the cars plan: notice lane changes, and tell each how fast its vehicle would go."""
    for slot in range(len(autos.rows)):
        auto, state = autos.rows[slot], fleet.states[slot]
        car = sim.cars[auto.car]
        if not state.active or car.status != Status.DRIVING:
            continue
        if auto.on_route:
            bumper_m = route_distance_m(sim, car, autos.plans.legs, car.leg + auto.leg_row)
            auto.route_m = bumper_m - car.odometer_m - auto.front_m
        error_m, auto.odometer_m = auto.offset_m - auto.shift_m, car.odometer_m
        locate_plant(sim, autos, slot, state)
        if abs(auto.offset_m - auto.shift_m - error_m) > JUMP_M:
            auto.shift_m = auto.offset_m - error_m
        if auto.on_route and car.ordered_mps < 0.0:
            _advise_planned_speed(sim, autos, auto, car)
        else:
            model = fleet.models[state.vehicle]
            curves_mps = _speed_for_curves(sim, autos.points, preview, auto, model, state)
            car.planned_mps, car.advice_mps = 0.0, min(car.advice_mps, curves_mps)
        stray_m = abs(auto.offset_m - auto.shift_m) - STRAY_M
        if stray_m > 0.0:
            car.advice_mps = min(car.advice_mps, max(STRAY_M2PS / stray_m, CRAWL_MPS))
        _advise_for_old_lane(sim, auto, car)
        _advise_for_red_light(sim, auto, car)


@inline
def _advise_planned_speed(sim: Sim, autos: Autopilots, auto: Autopilot, car: Car) -> None:
    """Set `planned_mps` to the route's speed where the tick will end."""
    knots, follower, dt_s = autos.plans.knots, auto.follower, sim.run[0].dt_s
    locate_on_route(knots, auto)
    end_mps = most_mps = car.speed_mps + sim.drivers[car.driver].accel_mps2 * dt_s
    for _ in range(2):  # where the tick ends depends on the speed there
        end_m = follower.s_m + 0.5 * (car.speed_mps + end_mps) * dt_s
        car.planned_mps = planned_speed(knots, follower, end_m)
        end_mps = min(car.planned_mps, most_mps)
    # The plan keeps the limits of its own lanes, and the car may have taken a slower one.
    limit_mps = speed_limit(sim, car, sim.tracks[car.track])
    is_over = planned_speed(knots, follower, follower.s_m) > limit_mps + LIMIT_TOLERANCE_MPS
    if is_over and car.pos_m > car.length_m:
        car.advice_mps = min(car.advice_mps, limit_mps)


@stage
def _speed_for_curves(
    sim: Sim, points: Records, preview: Preview, auto: Autopilot, model: PlantModel, state: State
) -> float:
    """Without a plan: what the speed profile allows in this tick, for the road ahead."""
    car, dt_s = sim.cars[auto.car], sim.run[0].dt_s
    style, rear_m = auto.style, car.odometer_m - auto.front_m
    safe_mps2 = stopping_decel(style.decel_mps2, state.g_along_mps2)
    decel_mps2 = min(safe_mps2, GENTLEST_BRAKING * style.usual_decel_mps2)
    top_mps = car.speed_mps + sim.drivers[car.driver].accel_mps2 * dt_s
    range_m = stopping_distance(top_mps, decel_mps2, dt_s) + auto.front_m
    count = min(math.ceil(range_m / CURVE_SAMPLE_M) + 1, len(preview.points))
    for index in range(count):
        ahead_m, corner_mps, curvature = index * CURVE_SAMPLE_M, 0.0, 0.0
        for _ in range(2):  # a corner is rounded more widely at the speed that it allows
            half_m = half_chord_m(auto, min(corner_mps, top_mps))
            curvature = path_curvature(sim, points, car, rear_m + ahead_m, half_m)
            corner_mps = cornering_speed(curvature, style.usual_lateral_mps2)
        point = preview.points[index]
        set_unlimited(point, ahead_m, curvature)
        point.z_m, point.on_road = path_pose(sim, points, car, rear_m + ahead_m).z_m, True
    limit_steering_rate(preview.points[:count], model.wheelbase_m, model.max_steer_rate_rps)
    own = Preview(style, preview.points, preview.path)
    limit_mps = previewed_speed(own, count, 0.5 * (car.speed_mps + top_mps) * dt_s)
    return min(limit_mps, max(preview.points[0].wanted_mps, car.speed_mps))


@inline
def _advise_for_old_lane(sim: Sim, auto: Autopilot, car: Car) -> None:
    """While the body is still leaving a lane, do not run into the vehicle ahead on it."""
    leg, sideways_m = sim.legs[car.leg], abs(auto.offset_m) - CLEAR_OFFSET_M
    old = car.track + (1 if auto.shift_m * sim.run[0].kerb_side < 0.0 else -1)
    if auto.shift_m == 0.0 or sideways_m <= 0.0 or not 0 <= old - leg.first_lane < leg.lane_count:
        return
    ahead = first_ahead(sim, car, sim.tracks[old], car.pos_m)
    if ahead == NONE or sim.cars[ahead].pos_m - sim.cars[ahead].length_m < car.pos_m:
        return
    leader = sim.cars[ahead]
    space_m = leader.pos_m - leader.length_m - car.pos_m
    passing_mps = CRAWL_MPS
    if space_m * SIDEWAYS_PER_M > sideways_m:
        passing_mps = leader.speed_mps + space_m * SIDEWAYS_MPS / sideways_m
    elif leader.dwell_until_s == -math.inf and car.standing_s < PATIENCE_S:
        passing_mps = 0.0
    allowed_mps = max(following_speed(sim, car, leader, space_m), passing_mps)
    car.advice_mps = min(car.advice_mps, allowed_mps)


@inline
def _advise_for_red_light(sim: Sim, auto: Autopilot, car: Car) -> None:
    """Begin to brake for it at the driver's usual rate. The rules see to the stop itself, and
    brake harder for a light that changes late."""
    index, dt_s, decel_mps2 = as_int(car.visit), sim.run[0].dt_s, auto.style.usual_decel_mps2
    while index != NONE and car.ordered_mps < 0.0:
        visit = sim.visits[index]
        passage = sim.tracks[visit.passage]
        free_m = visit.line_m - passage.line_offset_m - car.odometer_m
        if free_m > 0.0 and is_red(passage.light):
            easy_mps = stopping_speed(free_m - 0.5 * car.speed_mps * dt_s, decel_mps2, 0.5 * dt_s)
            easy_mps = max(easy_mps, car.speed_mps - decel_mps2 * dt_s, CRAWL_MPS)
            car.advice_mps = min(car.advice_mps, easy_mps)
            return
        index = as_int(visit.next)
