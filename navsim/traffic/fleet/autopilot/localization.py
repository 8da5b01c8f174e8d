"""Finds where a plant is along its lane and its planned route, and moves its car there."""

import math

from navcore.arrays import Records
from navcore.kernels.jit import inline, kernel, stage
from navsim.traffic.fleet.autopilot.records import (
    Autopilot,
    Autopilots,
)
from navsim.traffic.fleet.lane_path import path_chord
from navsim.traffic.fleet.plans.route_plans import RoutePlans
from navsim.traffic.rules.records import Sim, Status
from planners.road.path.smoothing import ROUNDING_S
from plant.records import Fleet, State
from plant.tracking.knots import piece_at, squared_speed_at
from plant.tracking.path_follower import (
    CREEP_MPS,
    Follower,
    locate,
)

LEAST_PROGRESS = 0.2
"""The share of what a plant drives that counts along its lane, so that it never circles a kink."""


@inline
def half_chord_m(auto: Autopilot, speed_mps: float) -> float:
    """At low speed, such that the bumper runs as far outside a curve as the rear axle inside."""
    return max(auto.front_m * math.sqrt(0.5), 1.0, ROUNDING_S * abs(speed_mps))


@stage
def locate_plant(sim: Sim, autos: Autopilots, slot: int, state: State) -> None:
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
    car, half_m = sim.cars[auto.car], half_chord_m(auto, 0.5 * state.speed_mps)
    x_m, y_m, cos, sin = path_chord(sim, points, car, auto.odometer_m - auto.front_m, half_m)
    auto.odometer_m += max((state.x_m - x_m) * cos + (state.y_m - y_m) * sin, 0.0)
    x_m, y_m, cos, sin = path_chord(sim, points, car, auto.odometer_m - auto.front_m, half_m)
    auto.offset_m = (state.y_m - y_m) * cos - (state.x_m - x_m) * sin


@inline
def planned_speed(knots: Records, follower: Follower, s_m: float) -> float:
    piece = piece_at(knots, follower.piece, follower.first, follower.last, s_m)
    return max(math.sqrt(squared_speed_at(knots, piece, s_m)), CREEP_MPS)


@inline
def locate_on_route(knots: Records, auto: Autopilot) -> None:
    follower = auto.follower
    follower.s_m = auto.odometer_m + auto.route_m
    follower.piece = piece_at(knots, follower.piece, follower.first, follower.last, follower.s_m)


@kernel
def report_moves(sim: Sim, autos: Autopilots, fleet: Fleet) -> None:
    """At the end of a tick: the cars move as far as their plants did."""
    for slot in range(len(autos.rows)):
        auto, state = autos.rows[slot], fleet.states[slot]
        car = sim.cars[auto.car]
        if state.active and car.status == Status.DRIVING:
            locate_plant(sim, autos, slot, state)
            car.moved_m = auto.odometer_m - car.odometer_m
            car.next_speed_mps = max(state.speed_mps, 0.0)
