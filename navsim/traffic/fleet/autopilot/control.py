"""Steers a plant along its lane by pure pursuit, and commands its speed."""

import math

from navcore.kernels.jit import inline, kernel
from navsim.traffic.fleet.autopilot.ground import (
    lay_nearest_lane,
    lay_own_lane,
)
from navsim.traffic.fleet.autopilot.localization import (
    half_chord_m,
    locate_on_route,
    locate_plant,
)
from navsim.traffic.fleet.autopilot.records import (
    SIDEWAYS_MPS,
    SIDEWAYS_PER_M,
    Autopilot,
    Autopilots,
)
from navsim.traffic.fleet.lane_path import path_chord, path_curvature
from navsim.traffic.rules.records import STOP_MARGIN_M, Hold, Sim, Status
from plant.governors import stopping_decel
from plant.records import RESPONSE_LAG_S, Command, Fleet, PlantModel, State
from plant.tracking.path_follower import (
    SPEED_GAIN_PER_S,
    LineReference,
    SpeedControl,
    SpeedReference,
    command_speed,
    command_steering,
    line_along,
    look_ahead_m,
    speed_along,
    stopping_cap,
)
from plant.trig import clamp

LOOK_AHEAD_S, AHEAD_PER_STRAY = 0.8, 1.5
"""Pure pursuit's look-ahead, and how much it grows for each metre off the path. Aiming nearer
would ask more of the steering than its rate gives, and swing across the lane."""
OVERSWING_M, TRAILING = 0.1, 1.5
"""It ends no steeper than takes the bumper this far past the middle, were the vehicle this many
times as long: the steering lags the line, and then overshoots it."""
SHORTEST_RESPONSE_S = 0.3
"""No speed is asked for sooner than this, as the dynamic plants lag."""
HARD_BRAKING_MPS2 = 6.0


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
    rear_m, half_m = car.odometer_m - auto.front_m, half_chord_m(auto, 0.5 * car.speed_mps)
    x_m, y_m, cos, sin = path_chord(sim, autos.points, car, rear_m, half_m)
    lay_own_lane(sim, autos, fleet, slot, (x_m, y_m, cos, sin))
    return x_m, y_m, math.atan2(sin, cos)


@kernel
def command_plants(sim: Sim, autos: Autopilots, fleet: Fleet, dt_s: float, left_s: float) -> None:
    """Command one substep, with `left_s` of the tick to go."""
    for slot in range(len(autos.rows)):
        auto, state, command = autos.rows[slot], fleet.states[slot], fleet.commands[slot]
        if not state.active:
            continue
        if sim.cars[auto.car].status == Status.STEERED:
            lay_nearest_lane(sim, autos, fleet, slot)
        if sim.cars[auto.car].status != Status.DRIVING:
            continue
        model = fleet.models[state.vehicle]
        locate_plant(sim, autos, slot, state)
        lay_own_lane(
            sim, autos, fleet, slot, (state.x_m, state.y_m, state.cos_heading, state.sin_heading)
        )
        command_steering(steering_line(sim, autos, auto, model, state, dt_s), model, state, command)
        _command_speed(sim, autos, auto, state, command, dt_s, left_s)


@inline
def shift_sideways(auto: Autopilot, speed_mps: float, dt_s: float) -> float:
    """The rear axle trails the bumper, which must not swing past the new lane's middle."""
    slope = min(SIDEWAYS_PER_M, (abs(auto.shift_m) + OVERSWING_M) / (TRAILING * auto.front_m))
    most_m = min(SIDEWAYS_MPS, slope * speed_mps) * dt_s
    sideways_m = -clamp(auto.shift_m, -most_m, most_m)
    auto.shift_m += sideways_m
    return sideways_m


@inline
def steering_line(
    sim: Sim, autos: Autopilots, auto: Autopilot, model: PlantModel, state: State, dt_s: float
) -> LineReference:
    """The line to steer along. Also moves a lane change on by a substep."""
    car, speed_mps = sim.cars[auto.car], abs(state.speed_mps)
    sideways_m = shift_sideways(auto, speed_mps, dt_s)
    if auto.in_turn:
        knots = autos.plans.knots
        return line_along(auto.line, knots, model, state, LOOK_AHEAD_S, auto.shift_m, dt_s)
    rear_m, half_m = auto.odometer_m - auto.front_m, half_chord_m(auto, speed_mps)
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
        locate_on_route(autos.plans.knots, auto)
        wanted = speed_along(auto.follower, autos.plans.knots, state, dt_s)
    free_mps = min(car.planned_mps, car.speed_mps + driver.accel_mps2 * sim.run[0].dt_s)
    if car.planned_mps == 0.0 or car.next_speed_mps < free_mps:  # the rules have set the speed
        ceiling_mps2 = min(ceiling_mps2, ramp_mps2)
    decel_mps2 = max(driver.decel_mps2, min(-ceiling_mps2, HARD_BRAKING_MPS2))
    control = SpeedControl(driver.accel_mps2, decel_mps2, SPEED_GAIN_PER_S, SPEED_GAIN_PER_S)
    command_speed(wanted, control, ceiling_mps2, state, command, dt_s)
