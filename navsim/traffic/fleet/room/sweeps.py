"""Swept path analysis: the ground that each body will cover along its way.

A car's body is the chord of its lane from tail to front. A fleet vehicle's is found by steering a
copy of it ahead, so that its sweep has the swing before a hairpin and the corner that it cuts.
"""

import math
from typing import NamedTuple

from navcore.arrays import Records
from navcore.kernels.geometry import Box
from navcore.kernels.jit import inline, stage
from navsim.traffic.fleet.autopilot.prediction import predict_step
from navsim.traffic.fleet.autopilot.records import Autopilots
from navsim.traffic.fleet.lane_path import path_place, path_pose
from navsim.traffic.rules.places import box_of
from navsim.traffic.rules.records import Car, Sim, as_int
from navsim.traffic.rules.room import BodySweep, Outline
from navsim.traffic.rules.ways import look_as_far_as
from plant.records import KINEMATIC, Fleet, PlantModel, State
from roadnet.geometry import lane_pose

SPACING_M = 1.5
MOST_OUTLINES = 192
BEYOND_REACH_M = 80.0
"""A driver must see all through a hairpin and its swings before it is too late to wait outside."""
FRESH_M = 1.0
"""A fleet vehicle's sweep is kept until it has driven this far."""
LONG_STEP_MPS = 6.0
"""Below this the steering looks so little ahead that a copy needs two steps for each outline."""
SPARE_VISITS = 512


class Sweeps(NamedTuple):
    rows: Records
    """The fleet's by slot, and then the other cars' by their place in `Sim.active`."""
    outlines: Records
    """[rows, MOST_OUTLINES]"""
    ghosts: Records
    autopilots: Records
    """Both are scratch, of one row."""


@inline
def sight_m(car: Car) -> float:
    """How far its sweep goes."""
    return max(car.reach_m - car.odometer_m, 0.0) + BEYOND_REACH_M


@inline
def _last_odometer_m(sim: Sim, car: Car) -> float:
    """Where its sweep ends: out of sight, at a wall or at its arrival."""
    if sim.run[0].free_visit_count > SPARE_VISITS:
        look_as_far_as(sim, car, sight_m(car))
    last_m = min(car.odometer_m + sight_m(car), car.wall_m, car.way_end_m)
    if sim.legs[car.way_leg].last:
        last_m = min(last_m, car.way_end_m - sim.tracks[car.way_lane].length_m + car.arrival_m)
    return last_m


@inline
def set_outline(outline: Outline, box: Box, z_m: float, odometer_m: float, track: int) -> None:
    outline.x_m, outline.y_m, outline.cos, outline.sin = box.x_m, box.y_m, box.cos, box.sin
    outline.z_m, outline.odometer_m, outline.track = z_m, odometer_m, track


@inline
def close_sweep(sweep: BodySweep, outlines: Records, count: int, body: Box) -> None:
    sweep.count, sweep.from_m = count, outlines[0].odometer_m
    sweep.half_length_m, sweep.half_width_m = body.half_length_m, body.half_width_m
    sweep.west_m = sweep.south_m = math.inf
    sweep.east_m = sweep.north_m = -math.inf
    for outline in outlines[:count]:
        sweep.west_m, sweep.east_m = min(sweep.west_m, outline.x_m), max(sweep.east_m, outline.x_m)
        sweep.south_m = min(sweep.south_m, outline.y_m)
        sweep.north_m = max(sweep.north_m, outline.y_m)


@stage
def sweep_car(sim: Sim, car: Car, sweep: BodySweep, outlines: Records) -> None:
    """Outlines lie at round readings of the odometer, so that they stay put as the car nears."""
    body, last_m = box_of(sim, car), _last_odometer_m(sim, car)
    set_outline(outlines[0], body, car.z_m, car.odometer_m, as_int(car.track))
    count, half_m = 1, body.half_length_m
    odometer_m = SPACING_M * (math.floor(car.odometer_m / SPACING_M) + 1)
    while count < len(outlines) and outlines[count - 1].odometer_m < last_m:
        at_m = min(odometer_m, last_m)
        track, s_m = path_place(sim, car, at_m)
        front = lane_pose(sim.tracks, sim.points, track, s_m)
        tail = path_pose(sim, sim.points, car, at_m - car.length_m)
        east_m, north_m = front.x_m - tail.x_m, front.y_m - tail.y_m
        chord_m = max(math.sqrt(east_m**2 + north_m**2), 1e-9)
        cos, sin = east_m / chord_m, north_m / chord_m
        box = Box(front.x_m - half_m * cos, front.y_m - half_m * sin, cos, sin, half_m, 0.0)
        set_outline(outlines[count], box, front.z_m, at_m, track)
        count, odometer_m = count + 1, odometer_m + SPACING_M
    sweep.car = car.index
    close_sweep(sweep, outlines, count, body)


@inline
def _plant_box(model: PlantModel, state: State) -> Box:
    cos, sin, ahead_m = state.cos_heading, state.sin_heading, model.centre_ahead_m
    x_m, y_m = state.x_m + ahead_m * cos, state.y_m + ahead_m * sin
    return Box(x_m, y_m, cos, sin, 0.5 * model.length_m, 0.5 * model.width_m)


@stage
def sweep_plant(sim: Sim, autos: Autopilots, fleet: Fleet, sweeps: Sweeps, slot: int) -> None:
    sweep, outlines, state = sweeps.rows[slot], sweeps.outlines[slot], fleet.states[slot]
    auto, model = autos.rows[slot], fleet.models[state.vehicle]
    car, body = sim.cars[auto.car], _plant_box(model, state)
    is_fresh = sweep.count > 0 and outlines[0].track == car.track
    is_fresh = is_fresh and car.odometer_m - sweep.from_m < FRESH_M
    set_outline(outlines[0], body, car.z_m, car.odometer_m, as_int(car.track))
    if is_fresh:
        return
    last_m, ghost, count = _last_odometer_m(sim, car), sweeps.ghosts[0], 1
    sweeps.autopilots[0] = auto
    ghost.state = state
    ghost.state.kind = KINEMATIC
    while count < len(outlines) and auto.odometer_m < last_m:
        steps = 1 if ghost.state.speed_mps > LONG_STEP_MPS else 2
        ghost.step_m = SPACING_M / steps
        for _ in range(steps):
            predict_step(sim, autos, slot, model, ghost)
        track, s_m = path_place(sim, car, auto.odometer_m)
        z_m = lane_pose(sim.tracks, sim.points, track, s_m).z_m
        set_outline(outlines[count], _plant_box(model, ghost.state), z_m, auto.odometer_m, track)
        count += 1
    autos.rows[slot] = sweeps.autopilots[0]
    close_sweep(sweep, outlines, count, body)
