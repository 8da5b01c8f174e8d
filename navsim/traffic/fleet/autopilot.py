"""Drives the plants of fleet vehicles with the path follower, within what traffic allows.

Once a tick the traffic rules give a vehicle's car a lane, a speed and a point to stop short of.
Several times a tick the plant is steered along that lane, at the speeds of its planned route unless
the rules asked for less; a turn that is too tight for the lane is steered on the planned line.
Afterwards the car moves as far as the plant really did.
"""

import math
from typing import NamedTuple

from navcore.arrays import Bools, Int32, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from navsim.traffic.fleet.lane_path import path_chord, path_curvature, path_pose
from navsim.traffic.fleet.plans.route_plans import RoutePlans, route_distance_m
from navsim.traffic.rules.driving import following_speed, is_red, speed_limit
from navsim.traffic.rules.lanes.gaps import first_ahead
from navsim.traffic.rules.records import NONE, STOP_MARGIN_M, Car, Hold, Sim, Status, as_int
from plant.governors import cornering_speed, stopping_decel, stopping_distance, stopping_speed
from plant.records import RESPONSE_LAG_S, WHEELS, Command, Fleet, PlantModel, State
from plant.tracking.ground import FRONT_AXLE, REAR_AXLE, RoadSurface, lay_ground
from plant.tracking.knots import piece_at, squared_speed_at
from plant.tracking.path_follower import (
    CREEP_MPS,
    SPEED_GAIN_PER_S,
    Follower,
    LineReference,
    SpeedControl,
    SpeedReference,
    command_speed,
    command_steering,
    line_along,
    locate,
    look_ahead_m,
    speed_along,
    stopping_cap,
)
from plant.tracking.preview import Preview, previewed_speed
from plant.tracking.records import DrivingStyle
from plant.tracking.speed_profile import GENTLEST_BRAKING, limit_steering_rate
from plant.tracking.waypoints import set_unlimited
from plant.trig import clamp
from roadnet.geometry import lane_pose
from roadnet.nearest import LaneGrid, nearest_lane

COMMAND_PERIOD_S = 0.1
LOOK_AHEAD_S, AHEAD_PER_STRAY = 0.8, 1.5
"""Pure pursuit's look-ahead, and how much it grows for each metre off the path. Aiming nearer
would ask more of the steering than its rate gives, and swing across the lane."""
ROUNDING_S = 0.75
"""A corner of a lane is rounded over the distance driven in this time, either way, as the road
planner rounds it."""
STRAY_M, STRAY_M2PS = 0.5, 5.0
"""Past the first distance from its path, a vehicle's speed times the excess is at most this."""
CRAWL_MPS = 1.5
"""Neither straying nor a lane change that is under way slows a vehicle below this."""
CLEAR_OFFSET_M = 1.0
"""Within this of the new lane's middle, a body is clear of the old lane."""
PATIENCE_S = 90.0
"""After this long behind a vehicle on the old lane, a driver edges past it."""
SIDEWAYS_MPS, SIDEWAYS_PER_M = 1.2, 0.35
"""A lane change is no quicker, and no steeper, than this."""
OVERSWING_M, TRAILING = 0.1, 1.5
"""It ends no steeper than takes the bumper this far past the middle, were the vehicle this many
times as long: the steering lags the line, and then overshoots it."""
JUMP_M = 0.5
"""If the path moves sideways by more than this between two ticks, the car has changed lanes."""
SHORTEST_RESPONSE_S = 0.3
"""No speed is asked for sooner than this, as the dynamic plants lag."""
HARD_BRAKING_MPS2 = 6.0
LIMIT_TOLERANCE_MPS = 0.1
LEAST_PROGRESS = 0.2
"""The share of what a plant drives that counts along its lane, so that it never circles a kink."""
CURVE_SAMPLE_M = 2.5
OTHER_LEVEL_M = 1.5
"""A road that lies further than this above or below a steered vehicle is not under it."""
ROAD_SEARCH_M = 50.0


class Autopilot(Record):
    """One for each slot of the plants."""

    front_m: float  # from the rear axle to the front bumper
    style: DrivingStyle  # for when it has left its plan
    odometer_m: float  # of the front bumper, running ahead of the car's own within a tick
    located_m: float  # the plant's own distance, when that was last moved on
    offset_m: float  # of the rear axle, to the left of the path
    shift_m: float  # the offset aimed for, which shrinks to 0 during a lane change
    follower: Follower  # on the planned speeds
    line: Follower  # on the planned line of a tight turn
    turn: int  # the row of the next one, or of the one that it is in
    in_turn: bool
    route_m: float  # added to the odometer, it gives the rear axle's distance along that route
    leg_row: int  # added to the car's leg, it gives the row in `RoutePlans.legs`
    on_route: bool  # the rest of the car's route is the planned one
    car: Int32


class Ghost(Record):
    """A copy of a vehicle, which drives ahead to show where the real one will be."""

    state: State
    command: Command
    step_m: float


class Autopilots(NamedTuple):
    rows: Records
    plans: RoutePlans
    points: Records
    grid: LaneGrid
    usable: Bools
    """By lane of the graph: those that give a steered vehicle its ground."""


@inline
def _half_chord_m(auto: Autopilot, speed_mps: float) -> float:
    """At low speed, such that the bumper runs as far outside a curve as the rear axle inside."""
    return max(auto.front_m * math.sqrt(0.5), 1.0, ROUNDING_S * abs(speed_mps))


@stage
def _locate(sim: Sim, autos: Autopilots, slot: int, state: State) -> None:
    """Move the autopilot's odometer on to where the plant is, and measure its offset."""
    auto, plans = autos.rows[slot], autos.plans
    driven_m, auto.located_m = max(state.distance_m - auto.located_m, 0.0), state.distance_m
    if auto.in_turn:
        turn = plans.turns[auto.turn]
        locate(auto.line, plans.knots, state)
        share = auto.line.s_m / plans.knots[turn.last].s_m
        route_m = turn.from_m + share * (turn.to_m - turn.from_m)
        auto.odometer_m = max(auto.odometer_m, route_m - auto.route_m)
        auto.offset_m = auto.line.offset_m
        if share >= 1.0 or not auto.on_route:
            auto.in_turn, auto.turn = False, auto.turn + 1
            _locate_on_lane(sim, autos.points, auto, state)
            auto.shift_m += auto.offset_m - auto.line.offset_m
        return
    auto.odometer_m += LEAST_PROGRESS * driven_m
    _locate_on_lane(sim, autos.points, auto, state)
    if auto.on_route:
        _try_planned_line(plans, auto, state, plans.rows[slot].end_turn)


@inline
def _try_planned_line(plans: RoutePlans, auto: Autopilot, state: State, end_turn: int) -> None:
    """Leave the lane for the planned line, if the vehicle is at a tight turn and near that line."""
    route_m, line = auto.odometer_m + auto.route_m, auto.line
    while auto.turn < end_turn and plans.turns[auto.turn].to_m <= route_m:
        auto.turn += 1
    if auto.turn == end_turn or route_m < plans.turns[auto.turn].from_m:
        return
    turn = plans.turns[auto.turn]
    line.first, line.last, line.trim_per_m = turn.first, turn.last, 0.0
    line.piece = piece_at(plans.knots, line.first, line.first, line.last, route_m - turn.from_m)
    locate(line, plans.knots, state)
    if abs(line.offset_m - auto.offset_m) < turn.within_m:
        auto.shift_m += line.offset_m - auto.offset_m
        auto.offset_m, auto.in_turn = line.offset_m, True


@stage
def _locate_on_lane(sim: Sim, points: Records, auto: Autopilot, state: State) -> None:
    """A line that turns with a chord's direction passes near the middle of one half as long."""
    car, half_m = sim.cars[auto.car], _half_chord_m(auto, 0.5 * state.speed_mps)
    x_m, y_m, cos, sin = path_chord(sim, points, car, auto.odometer_m - auto.front_m, half_m)
    auto.odometer_m += max((state.x_m - x_m) * cos + (state.y_m - y_m) * sin, 0.0)
    x_m, y_m, cos, sin = path_chord(sim, points, car, auto.odometer_m - auto.front_m, half_m)
    auto.offset_m = (state.y_m - y_m) * cos - (state.x_m - x_m) * sin


@stage
def _lay_own_lane(
    sim: Sim, autos: Autopilots, fleet: Fleet, slot: int, rear: tuple[float, float, float, float]
) -> None:
    """The lane's height and slopes at each axle. `rear` is the rear one's place and direction."""
    auto, wheelbase_m = autos.rows[slot], fleet.models[fleet.states[slot].vehicle].wheelbase_m
    cos, sin = rear[2], rear[3]
    for wheels, ahead_m in ((FRONT_AXLE, wheelbase_m), (REAR_AXLE, 0.0)):
        odometer_m = auto.odometer_m - auto.front_m + ahead_m
        pose = path_pose(sim, autos.points, sim.cars[auto.car], odometer_m)
        x_m, y_m = rear[0] + ahead_m * cos, rear[1] + ahead_m * sin
        road = RoadSurface(x_m, y_m, pose.z_m, cos, sin, pose.grade, pose.bank, math.nan)
        lay_ground(fleet, slot, wheels, road)


@inline
def _lay_nearest_lane(sim: Sim, autos: Autopilots, fleet: Fleet, slot: int) -> None:
    """Away from the roads, and under or over another, the ground keeps its last slope."""
    state, points = fleet.states[slot], autos.points
    place = nearest_lane(autos.grid, points, autos.usable, state.x_m, state.y_m, ROAD_SEARCH_M)
    if place.lane != NONE:
        pose = lane_pose(sim.tracks, points, place.lane, place.s_m)
        if abs(pose.z_m - state.z_m) < OTHER_LEVEL_M:
            cos, sin = math.cos(pose.heading_rad), math.sin(pose.heading_rad)
            x_m, y_m, z_m, _, grade, bank = pose
            road = RoadSurface(x_m, y_m, z_m, cos, sin, grade, bank, math.nan)
            lay_ground(fleet, slot, (0, WHEELS), road)


@kernel
def engage(sim: Sim, autos: Autopilots, fleet: Fleet, slot: int) -> tuple[float, float, float]:
    """Lay the ground for a car that has just got onto the road; gives its rear axle's pose."""
    auto = autos.rows[slot]
    car = sim.cars[auto.car]
    auto.odometer_m, auto.offset_m, auto.shift_m = car.odometer_m, 0.0, 0.0
    auto.located_m = fleet.states[slot].distance_m
    auto.turn, auto.in_turn = autos.plans.rows[slot].first_turn, False
    auto.follower.piece = auto.follower.first = autos.plans.rows[slot].first_knot
    auto.follower.last = autos.plans.rows[slot].last_knot
    rear_m, half_m = car.odometer_m - auto.front_m, _half_chord_m(auto, 0.5 * car.speed_mps)
    x_m, y_m, cos, sin = path_chord(sim, autos.points, car, rear_m, half_m)
    _lay_own_lane(sim, autos, fleet, slot, (x_m, y_m, cos, sin))
    return x_m, y_m, math.atan2(sin, cos)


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
        _locate(sim, autos, slot, state)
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
def _planned_speed(knots: Records, follower: Follower, s_m: float) -> float:
    piece = piece_at(knots, follower.piece, follower.first, follower.last, s_m)
    return max(math.sqrt(squared_speed_at(knots, piece, s_m)), CREEP_MPS)


@inline
def _locate_on_route(knots: Records, auto: Autopilot) -> None:
    follower = auto.follower
    follower.s_m = auto.odometer_m + auto.route_m
    follower.piece = piece_at(knots, follower.piece, follower.first, follower.last, follower.s_m)


@inline
def _advise_planned_speed(sim: Sim, autos: Autopilots, auto: Autopilot, car: Car) -> None:
    """Set `planned_mps` to the route's speed where the tick will end."""
    knots, follower, dt_s = autos.plans.knots, auto.follower, sim.run[0].dt_s
    _locate_on_route(knots, auto)
    end_mps = most_mps = car.speed_mps + sim.drivers[car.driver].accel_mps2 * dt_s
    for _ in range(2):  # where the tick ends depends on the speed there
        end_m = follower.s_m + 0.5 * (car.speed_mps + end_mps) * dt_s
        car.planned_mps = _planned_speed(knots, follower, end_m)
        end_mps = min(car.planned_mps, most_mps)
    # The plan keeps the limits of its own lanes, and the car may have taken a slower one.
    limit_mps = speed_limit(sim, car, sim.tracks[car.track])
    is_over = _planned_speed(knots, follower, follower.s_m) > limit_mps + LIMIT_TOLERANCE_MPS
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
            half_m = _half_chord_m(auto, min(corner_mps, top_mps))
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


@kernel
def command_plants(sim: Sim, autos: Autopilots, fleet: Fleet, dt_s: float, left_s: float) -> None:
    """Command one substep, with `left_s` of the tick to go."""
    for slot in range(len(autos.rows)):
        auto, state, command = autos.rows[slot], fleet.states[slot], fleet.commands[slot]
        if not state.active:
            continue
        if sim.cars[auto.car].status == Status.STEERED:
            _lay_nearest_lane(sim, autos, fleet, slot)
        if sim.cars[auto.car].status != Status.DRIVING:
            continue
        model = fleet.models[state.vehicle]
        _locate(sim, autos, slot, state)
        _lay_own_lane(
            sim, autos, fleet, slot, (state.x_m, state.y_m, state.cos_heading, state.sin_heading)
        )
        command_steering(_line(sim, autos, auto, model, state, dt_s), model, state, command)
        _command_speed(sim, autos, auto, state, command, dt_s, left_s)


@inline
def _shift_sideways(auto: Autopilot, speed_mps: float, dt_s: float) -> float:
    """The rear axle trails the bumper, which must not swing past the new lane's middle."""
    slope = min(SIDEWAYS_PER_M, (abs(auto.shift_m) + OVERSWING_M) / (TRAILING * auto.front_m))
    most_m = min(SIDEWAYS_MPS, slope * speed_mps) * dt_s
    sideways_m = -clamp(auto.shift_m, -most_m, most_m)
    auto.shift_m += sideways_m
    return sideways_m


@inline
def _line(
    sim: Sim, autos: Autopilots, auto: Autopilot, model: PlantModel, state: State, dt_s: float
) -> LineReference:
    """The line to steer along. Also moves a lane change on by a substep."""
    car, speed_mps = sim.cars[auto.car], abs(state.speed_mps)
    sideways_m = _shift_sideways(auto, speed_mps, dt_s)
    if auto.in_turn:
        knots = autos.plans.knots
        return line_along(auto.line, knots, model, state, LOOK_AHEAD_S, auto.shift_m, dt_s)
    rear_m, half_m = auto.odometer_m - auto.front_m, _half_chord_m(auto, speed_mps)
    _, _, cos, sin = path_chord(sim, autos.points, car, rear_m, half_m)
    soon_m = rear_m + speed_mps * (RESPONSE_LAG_S[state.kind] + dt_s)
    curvature = path_curvature(sim, autos.points, car, soon_m, half_m)
    slope, offset_m = sideways_m / max(speed_mps * dt_s, 1e-9), auto.offset_m - auto.shift_m
    ahead_m = look_ahead_m(model, state, LOOK_AHEAD_S, dt_s) + AHEAD_PER_STRAY * abs(offset_m)
    return LineReference(offset_m, cos - slope * sin, sin + slope * cos, curvature, ahead_m, False)


@inline
def _command_speed(
    sim: Sim,
    autos: Autopilots,
    auto: Autopilot,
    state: State,
    command: Command,
    dt_s: float,
    left_s: float,
) -> None:
    car = sim.cars[auto.car]
    driver = sim.drivers[car.driver]
    hard_mps2 = stopping_decel(HARD_BRAKING_MPS2, state.g_along_mps2)
    # A late decision may put the halt on the line itself. A short lane's end must be reached.
    halt_m = min(car.reach_m, car.halt_m - STOP_MARGIN_M * (car.hold != Hold.WALL))
    ceiling_mps2 = stopping_cap(state, halt_m - auto.odometer_m, hard_mps2, dt_s)
    ramp_mps2 = (car.next_speed_mps - state.speed_mps) / max(left_s, SHORTEST_RESPONSE_S)
    wanted = SpeedReference(state.speed_mps, ramp_mps2, False)
    if car.planned_mps > 0.0:
        _locate_on_route(autos.plans.knots, auto)
        wanted = speed_along(auto.follower, autos.plans.knots, state, dt_s)
    free_mps = min(car.planned_mps, car.speed_mps + driver.accel_mps2 * sim.run[0].dt_s)
    if car.planned_mps == 0.0 or car.next_speed_mps < free_mps:  # the rules have set the speed
        ceiling_mps2 = min(ceiling_mps2, ramp_mps2)
    decel_mps2 = max(driver.decel_mps2, min(-ceiling_mps2, HARD_BRAKING_MPS2))
    control = SpeedControl(driver.accel_mps2, decel_mps2, SPEED_GAIN_PER_S, SPEED_GAIN_PER_S)
    command_speed(wanted, control, ceiling_mps2, state, command, dt_s)


@stage
def rehearse(sim: Sim, autos: Autopilots, slot: int, model: PlantModel, ghost: Ghost) -> None:
    """Move a copy of a vehicle one step on, as its autopilot would steer a kinematic plant.

    This changes the autopilot, which the caller must put back.
    """
    auto, state, command = autos.rows[slot], ghost.state, ghost.command
    car, step_m = sim.cars[auto.car], ghost.step_m
    top_mps = math.sqrt(state.speed_mps**2 + 2.0 * sim.drivers[car.driver].accel_mps2 * step_m)
    wanted_mps = speed_limit(sim, car, sim.tracks[car.track])
    if auto.on_route:
        _locate_on_route(autos.plans.knots, auto)
        wanted_mps = _planned_speed(autos.plans.knots, auto.follower, auto.follower.s_m)
    curvature = math.tan(state.steer_rad) / model.wheelbase_m
    if not auto.on_route:
        wanted_mps = min(wanted_mps, cornering_speed(curvature, auto.style.usual_lateral_mps2))
    state.speed_mps = max(min(top_mps, wanted_mps), CRAWL_MPS)
    dt_s = step_m / state.speed_mps
    _shift_sideways(auto, state.speed_mps, max(dt_s - COMMAND_PERIOD_S, 0.0))
    command_steering(_line(sim, autos, auto, model, state, COMMAND_PERIOD_S), model, state, command)
    most_rad = model.max_steer_rate_rps * dt_s
    wanted_rad = clamp(command.steer_rad, -model.max_steer_rad, model.max_steer_rad)
    state.steer_rad += clamp(wanted_rad - state.steer_rad, -most_rad, most_rad)
    turn_rad = step_m * math.tan(state.steer_rad) / model.wheelbase_m
    state.x_m += step_m * math.cos(state.heading_rad + 0.5 * turn_rad)
    state.y_m += step_m * math.sin(state.heading_rad + 0.5 * turn_rad)
    state.heading_rad += turn_rad
    state.distance_m += step_m
    state.cos_heading, state.sin_heading = math.cos(state.heading_rad), math.sin(state.heading_rad)
    _locate(sim, autos, slot, state)


@kernel
def report_moves(sim: Sim, autos: Autopilots, fleet: Fleet) -> None:
    """At the end of a tick: the cars move as far as their plants did."""
    for slot in range(len(autos.rows)):
        auto, state = autos.rows[slot], fleet.states[slot]
        car = sim.cars[auto.car]
        if state.active and car.status == Status.DRIVING:
            _locate(sim, autos, slot, state)
            car.moved_m = auto.odometer_m - car.odometer_m
            car.next_speed_mps = max(state.speed_mps, 0.0)
