"""Steers and paces a plant along its car's way, and tells the car how far it really got.

The car decides, once a tick, as any driver does. The plant is commanded several times a tick.
"""

import math
from typing import NamedTuple

from navcore.arrays import Bools, Int32, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from navsim.traffic.rules.driving import following_speed
from navsim.traffic.rules.lanes.gaps import first_ahead
from navsim.traffic.rules.records import NONE, Car, Sim, Status, as_int
from plant.governors import approach_speed, cornering_speed, stopping_decel
from plant.records import RESPONSE_LAG_S, WHEELS, Fleet, PlantModel, State
from plant.tracking.path_follower import LineReference, command_steering, look_ahead_m, stopping_cap
from plant.trig import clamp
from roadnet.geometry import LanePose, lane_pose
from roadnet.nearest import LaneGrid, nearest_lane

LOOK_AHEAD_S, AHEAD_PER_STRAY = 0.8, 1.5
STRAY_M2PS = 5.0
"""The most speed times distance from the way."""
STEER_RATE_USE = 0.7
CLEAR_OFFSET_M = 1.0
"""Within this of the new lane's middle, a body is clear of the old lane."""
PATIENCE_S = 90.0
"""After this long behind a vehicle on the old lane, a driver edges past it."""
SIDEWAYS_MPS, SIDEWAYS_PER_M = 1.2, 0.35
"""A lane change is no quicker, and no steeper, than this."""
JUMP_M = 0.5
"""If the way moves sideways by more than this between two looks, the car has changed lanes."""
SHORTEST_REPLY_S = 0.3
HARD_BRAKING_MPS2 = 6.0
CURVE_SAMPLE_M = 2.5
LEAST_CURVE_MPS = 1.5
STEP_M = 1.5
"""A road that lies further than this above or below a steered vehicle is another level."""
ROAD_SEARCH_M = 50.0


class Pilot(Record):
    """One for each slot of the plants."""

    front_m: float
    """From the rear axle to the front bumper."""
    lateral_mps2: float
    odometer_m: float
    """Of the front bumper, running ahead of the car's own within a tick."""
    offset_m: float
    """Of the rear axle, to the left of the way."""
    shift_m: float
    """The offset aimed for, which shrinks to 0 during a lane change."""
    car: Int32


class Crew(NamedTuple):
    pilots: Records
    points: Records
    grid: LaneGrid
    usable: Bools
    """By lane of the graph: those that give a steered vehicle its ground."""


@stage
def way_pose(sim: Sim, points: Records, car: Car, odometer_m: float) -> LanePose:
    """The pose at a reading of the car's odometer. Beyond what is known the way goes straight."""
    track, s_m = as_int(car.track), car.pos_m + odometer_m - car.odometer_m
    index = car.visit if s_m > sim.tracks[track].length_m else NONE
    if s_m < 0.0:
        index = car.oldest_visit
        while index != NONE and sim.visits[index].line_m < car.odometer_m:
            visit = sim.visits[index]
            if visit.next == car.visit and sim.tracks[visit.passage].to_lane != car.track:
                return lane_pose(sim.tracks, points, track, s_m)  # it has changed lanes since
            index = visit.next
        index = car.oldest_visit
        if index != NONE and sim.visits[index].line_m >= car.odometer_m:
            index = NONE
    while index != NONE:
        visit = sim.visits[index]
        passage, s_m = sim.tracks[visit.passage], odometer_m - visit.line_m
        if s_m < 0.0:
            track = as_int(passage.from_lane)
            s_m += sim.tracks[track].length_m
            break
        if s_m < passage.length_m:
            track = as_int(passage.index)
            break
        track, s_m, index = as_int(passage.to_lane), s_m - passage.length_m, visit.next
    return lane_pose(sim.tracks, points, track, s_m)


@stage
def _chord(
    sim: Sim, points: Records, car: Car, odometer_m: float, half_m: float
) -> tuple[float, float, float, float]:
    """The middle and the direction of a chord of the way.

    It smooths the way's corners, and runs inside a curve, as the rear axle of a long vehicle must.
    """
    before = way_pose(sim, points, car, odometer_m - half_m)
    after = way_pose(sim, points, car, odometer_m + half_m)
    east_m, north_m = after.x_m - before.x_m, after.y_m - before.y_m
    length_m = max(math.hypot(east_m, north_m), 1e-9)
    x_m, y_m = before.x_m + 0.5 * east_m, before.y_m + 0.5 * north_m
    return x_m, y_m, east_m / length_m, north_m / length_m


@stage
def _curvature(sim: Sim, points: Records, car: Car, odometer_m: float, half_m: float) -> float:
    _, _, cos, sin = _chord(sim, points, car, odometer_m - 0.5 * half_m, half_m)
    _, _, next_cos, next_sin = _chord(sim, points, car, odometer_m + 0.5 * half_m, half_m)
    return math.atan2(cos * next_sin - sin * next_cos, cos * next_cos + sin * next_sin) / half_m


@inline
def _half_chord_m(pilot: Pilot) -> float:
    """Such that the bumper runs as far outside a curve as the rear axle runs inside it."""
    return max(pilot.front_m * math.sqrt(0.5), 1.0)


@stage
def _find_foot(sim: Sim, crew: Crew, pilot: Pilot, state: State) -> tuple[float, float]:
    """Move the pilot's odometer on to where the plant is, and give the way's direction there."""
    car, half_m = sim.cars[pilot.car], _half_chord_m(pilot)
    x_m, y_m, cos, sin = _chord(sim, crew.points, car, pilot.odometer_m - pilot.front_m, half_m)
    along_m = (state.x_m - x_m) * cos + (state.y_m - y_m) * sin
    pilot.odometer_m += max(along_m, 0.0)
    x_m, y_m, cos, sin = _chord(sim, crew.points, car, pilot.odometer_m - pilot.front_m, half_m)
    pilot.offset_m = (state.y_m - y_m) * cos - (state.x_m - x_m) * sin
    return cos, sin


@inline
def _lay_ground(fleet: Fleet, slot: int, axle: int, pose: LanePose) -> None:
    cos, sin = math.cos(pose.heading_rad), math.sin(pose.heading_rad)
    for wheel in range(axle * WHEELS // 2, (axle + 1) * WHEELS // 2):
        plane = fleet.planes[slot, wheel]
        plane.x_m, plane.y_m, plane.z_m = pose.x_m, pose.y_m, pose.z_m
        plane.slope_x = pose.grade * cos - pose.bank * sin
        plane.slope_y = pose.grade * sin + pose.bank * cos


@stage
def _lay_way(sim: Sim, crew: Crew, fleet: Fleet, slot: int) -> None:
    pilot = crew.pilots[slot]
    wheelbase_m = fleet.models[fleet.states[slot].vehicle].wheelbase_m
    for axle in range(2):
        odometer_m = pilot.odometer_m - pilot.front_m + (1 - axle) * wheelbase_m
        _lay_ground(fleet, slot, axle, way_pose(sim, crew.points, sim.cars[pilot.car], odometer_m))


@inline
def _lay_nearest_road(sim: Sim, crew: Crew, fleet: Fleet, slot: int) -> None:
    """Away from the roads, and under or over another, the ground keeps its last slope."""
    state = fleet.states[slot]
    place = nearest_lane(crew.grid, crew.points, crew.usable, state.x_m, state.y_m, ROAD_SEARCH_M)
    if place.lane != NONE:
        pose = lane_pose(sim.tracks, crew.points, place.lane, place.s_m)
        if abs(pose.z_m - state.z_m) < STEP_M:
            for axle in range(2):
                _lay_ground(fleet, slot, axle, pose)


@kernel
def board(sim: Sim, crew: Crew, fleet: Fleet, slot: int) -> tuple[float, float, float]:
    """Lay the ground for a car that has just got onto the road; gives its rear axle's pose."""
    pilot = crew.pilots[slot]
    car = sim.cars[pilot.car]
    pilot.odometer_m, pilot.offset_m, pilot.shift_m = car.odometer_m, 0.0, 0.0
    _lay_way(sim, crew, fleet, slot)
    rear_m = car.odometer_m - pilot.front_m
    x_m, y_m, cos, sin = _chord(sim, crew.points, car, rear_m, _half_chord_m(pilot))
    return x_m, y_m, math.atan2(sin, cos)


@kernel
def mind_ways(sim: Sim, crew: Crew, fleet: Fleet) -> None:
    """Before the cars plan: notice lane changes, and have each slow for the curves ahead."""
    for slot in range(len(crew.pilots)):
        pilot, state = crew.pilots[slot], fleet.states[slot]
        car = sim.cars[pilot.car]
        if not state.active or car.status != Status.DRIVING:
            continue
        offset_m, pilot.odometer_m = pilot.offset_m, car.odometer_m
        _find_foot(sim, crew, pilot, state)
        if abs(pilot.offset_m - offset_m) > JUMP_M:
            pilot.shift_m += pilot.offset_m - offset_m
        _mind_curves(sim, crew, pilot, fleet.models[state.vehicle])
        _mind_old_lane(sim, pilot, car)


@inline
def _mind_curves(sim: Sim, crew: Crew, pilot: Pilot, model: PlantModel) -> None:
    """Slow enough for the tyres and for the steering's rate, and crawl while far off the way."""
    car = sim.cars[pilot.car]
    driver, half_m = sim.drivers[car.driver], _half_chord_m(pilot)
    decel_mps2, top_mps = 0.5 * car.brake_mps2, car.speed_mps + driver.accel_mps2
    stray_m = abs(pilot.offset_m - pilot.shift_m)
    if stray_m > JUMP_M:
        car.advice_mps = min(car.advice_mps, max(STRAY_M2PS / stray_m, LEAST_CURVE_MPS))
    ahead_m, steer_rad = -pilot.front_m, math.nan
    while ahead_m < top_mps * driver.reaction_s + top_mps**2 / (2.0 * decel_mps2):
        curvature = _curvature(sim, crew.points, car, car.odometer_m + ahead_m, half_m)
        curve_mps = cornering_speed(curvature, pilot.lateral_mps2)
        before_rad, steer_rad = steer_rad, math.atan(curvature * model.wheelbase_m)
        if abs(steer_rad - before_rad) > 0.0:
            turning_s = abs(steer_rad - before_rad) / (STEER_RATE_USE * model.max_steer_rate_rps)
            curve_mps = min(curve_mps, CURVE_SAMPLE_M / turning_s)
        curve_mps = max(curve_mps, LEAST_CURVE_MPS)
        slowed_mps = approach_speed(ahead_m, curve_mps, decel_mps2, driver.reaction_s)
        car.advice_mps = min(car.advice_mps, slowed_mps)
        ahead_m += CURVE_SAMPLE_M


@inline
def _mind_old_lane(sim: Sim, pilot: Pilot, car: Car) -> None:
    """While the body is still leaving a lane, do not run into the vehicle ahead on it."""
    leg, sideways_m = sim.legs[car.leg], abs(pilot.offset_m) - CLEAR_OFFSET_M
    old = car.track + (1 if pilot.shift_m * sim.run[0].kerb_side < 0.0 else -1)
    if pilot.shift_m == 0.0 or sideways_m <= 0.0 or not 0 <= old - leg.first_lane < leg.lane_count:
        return
    ahead = first_ahead(sim, car, sim.tracks[old], car.pos_m)
    if ahead == NONE or sim.cars[ahead].pos_m - sim.cars[ahead].length_m < car.pos_m:
        return
    leader = sim.cars[ahead]
    space_m = leader.pos_m - leader.length_m - car.pos_m
    passing_mps = LEAST_CURVE_MPS
    if space_m * SIDEWAYS_PER_M > sideways_m:
        passing_mps = leader.speed_mps + space_m * SIDEWAYS_MPS / sideways_m
    elif leader.dwell_until_s == -math.inf and car.standing_s < PATIENCE_S:
        passing_mps = 0.0
    allowed_mps = max(following_speed(sim, car, leader, space_m), passing_mps)
    car.advice_mps = min(car.advice_mps, allowed_mps)


@kernel
def command_plants(sim: Sim, crew: Crew, fleet: Fleet, dt_s: float, left_s: float) -> None:
    """Command one substep, with `left_s` of the tick to go."""
    for slot in range(len(crew.pilots)):
        pilot, state, command = crew.pilots[slot], fleet.states[slot], fleet.commands[slot]
        if not state.active:
            continue
        car, model = sim.cars[pilot.car], fleet.models[state.vehicle]
        if car.status == Status.STEERED:
            _lay_nearest_road(sim, crew, fleet, slot)
            continue
        cos, sin = _find_foot(sim, crew, pilot, state)
        _lay_way(sim, crew, fleet, slot)
        speed_mps = abs(state.speed_mps)
        sideways_m = min(SIDEWAYS_MPS, SIDEWAYS_PER_M * speed_mps) * dt_s
        sideways_m = -clamp(pilot.shift_m, -sideways_m, sideways_m)
        pilot.shift_m += sideways_m
        slope = sideways_m / max(speed_mps * dt_s, 1e-9)  # of the line that it changes lanes on
        cos, sin = cos - slope * sin, sin + slope * cos
        soon_m = pilot.odometer_m - pilot.front_m + speed_mps * (RESPONSE_LAG_S[state.kind] + dt_s)
        half_m = max(_half_chord_m(pilot), 0.25 * speed_mps)
        curvature = _curvature(sim, crew.points, car, soon_m, half_m)
        # Aiming too near would ask more of the steering than its rate gives, and swing across.
        ahead_m = look_ahead_m(model, state, LOOK_AHEAD_S, dt_s)
        ahead_m += AHEAD_PER_STRAY * abs(pilot.offset_m - pilot.shift_m)
        line = LineReference(pilot.offset_m - pilot.shift_m, cos, sin, curvature, ahead_m, False)
        command_steering(line, model, state, command)
        accel_mps2 = (car.next_speed_mps - state.speed_mps) / max(left_s, SHORTEST_REPLY_S)
        hard_mps2 = stopping_decel(HARD_BRAKING_MPS2, state.g_along_mps2)
        cap_mps2 = stopping_cap(state, car.reach_m - pilot.odometer_m, hard_mps2, dt_s)
        most_mps2 = sim.drivers[car.driver].accel_mps2
        command.accel_mps2 = clamp(min(accel_mps2, cap_mps2), -HARD_BRAKING_MPS2, most_mps2)
        command.pedals, command.reverse = False, False


@kernel
def hand_over(sim: Sim, crew: Crew, fleet: Fleet) -> None:
    """At the end of a tick: the cars move as far as their plants did."""
    for slot in range(len(crew.pilots)):
        pilot, state = crew.pilots[slot], fleet.states[slot]
        car = sim.cars[pilot.car]
        if state.active and car.status == Status.DRIVING:
            _find_foot(sim, crew, pilot, state)
            car.moved_m = pilot.odometer_m - car.odometer_m
            car.next_speed_mps = max(state.speed_mps, 0.0)
