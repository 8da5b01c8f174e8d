"""The kernel that drives one vehicle along one route, from start to end."""

import math
from typing import NamedTuple

from navcore.arrays import Bytes, Record, Records
from navcore.kernels.intrinsics import is_cancelled
from navcore.kernels.jit import inline, kernel, stage
from navsim.crowd.kernels.boxes import footprint
from navsim.crowd.maps.blocked import gap_within
from navsim.crowd.maps.steepness import faces_too_steep
from plant.constants import OFF_ROAD_GRIP
from plant.contact import start
from plant.dynamics.full import step_full
from plant.dynamics.planar import step_planar
from plant.dynamics.records import Dynamics
from plant.kinematic import step_kinematic
from plant.records import KINEMATIC, OK, Fleet
from plant.tracking.ground import FRONT_AXLE, REAR_AXLE, RoadSurface, lay_ground
from plant.tracking.path_follower import (
    LOOK_AHEAD_S,
    Follower,
    SpeedControl,
    begin_run,
    command_speed,
    command_steering,
    has_ended_run,
    left_in_run_m,
    line_along,
    locate,
    speed_along,
    stopping_cap,
)
from terrain.records import Ground
from terrain.sampling import given_or

LOST_M = 15.0
"""A vehicle that is this far from its route has left it."""
STUCK_S, STUCK_M = 30.0, 0.5
"""A vehicle is stuck if it gains less than this distance in this time."""
GRADE_BASE_M = 0.5
"""The grade under a wheel is taken over this far either way, which rounds the road's kinks."""


class SoloDrive(NamedTuple):
    knots: Records
    path: Records
    """The route's `PathPoint`s, which give the ground where the plants take planes."""
    control: SpeedControl
    dt_s: float
    longest_s: float
    grip: float
    """NaN for the usual one on and off roads."""


class Hazards(NamedTuple):
    """What makes a tick infeasible. On roads these have no rows."""

    room: Bytes
    limits: Records


class SoloResult(Record):
    follower: Follower
    point: int  # of the route, at or behind the rear axle
    ticks: int
    infeasible_ticks: int
    worst_offset_m: float
    left_m: float


@kernel
def drive_alone(
    drive: SoloDrive,
    hazards: Hazards,
    fleet: Fleet,
    planar: Dynamics | None,
    full: Dynamics | None,
    ground: Ground,
    slot: int,
    result: SoloResult,
    flag: Bytes,
) -> None:
    """Give the dynamics only for the plant in use, so that the others are not compiled."""
    state, dt_s = fleet.states[slot], drive.dt_s
    _set_off(drive, fleet, ground, slot, result)
    gained_s, gained_m = 0.0, 0.0
    while state.status == OK and _command(drive, fleet, slot, result):
        if full is not None:
            step_full(fleet, full, ground, dt_s, slot, slot + 1)
        if planar is not None:
            step_planar(fleet, planar, ground, dt_s, slot, slot + 1)
        if state.kind == KINEMATIC:
            step_kinematic(fleet, ground, dt_s, slot, slot + 1)
        result.ticks += 1
        result.infeasible_ticks += _is_infeasible(hazards, fleet, ground, slot)
        time_s = result.ticks * dt_s
        if result.follower.s_m > gained_m + STUCK_M:
            gained_s, gained_m = time_s, result.follower.s_m
        if time_s > min(drive.longest_s, gained_s + STUCK_S) or is_cancelled(flag):
            break


@stage
def _set_off(drive: SoloDrive, fleet: Fleet, ground: Ground, slot: int, result: SoloResult) -> None:
    knots, follower = drive.knots, result.follower
    begin_run(follower, knots, follower.piece, len(knots) - 1)
    first = knots[0]
    fleet.states[slot].x_m, fleet.states[slot].y_m = first.x_m, first.y_m
    _lay_route(drive, fleet, slot, result)
    start(fleet, ground, slot, first.x_m, first.y_m, first.heading_rad * 1.0, first.speed_mps * 1.0)


@stage
def _command(drive: SoloDrive, fleet: Fleet, slot: int, result: SoloResult) -> bool:
    """Command the next tick, and say whether there is one."""
    state, follower, knots = fleet.states[slot], result.follower, drive.knots
    locate(follower, knots, state)
    result.worst_offset_m = max(result.worst_offset_m, abs(follower.offset_m))
    result.left_m = left_in_run_m(follower, knots)
    if has_ended_run(follower, knots, state) or result.worst_offset_m > LOST_M:
        return False
    model, command, dt_s = fleet.models[state.vehicle], fleet.commands[slot], drive.dt_s
    line = line_along(follower, knots, model, state, LOOK_AHEAD_S, 0.0, dt_s)
    command_steering(line, model, state, command)
    wanted = speed_along(follower, knots, state, dt_s)
    ceiling_mps2 = stopping_cap(state, result.left_m, drive.control.decel_mps2, dt_s)
    command_speed(wanted, drive.control, ceiling_mps2, state, command, dt_s)
    _lay_route(drive, fleet, slot, result)
    return True


@stage
def _is_infeasible(hazards: Hazards, fleet: Fleet, ground: Ground, slot: int) -> bool:
    if len(hazards.room) == 0:
        return False
    state = fleet.states[slot]
    body = footprint(fleet.models[state.vehicle], state)
    if gap_within(hazards.room, ground.cells, body, 0.0).size_m < 0.0:
        return True
    return faces_too_steep(ground, hazards.limits, state)


@inline
def _point_at(path: Records, point: int, s_m: float) -> int:
    while point + 2 < len(path) and path[point + 1].distance_m <= s_m:
        point += 1
    while point > 0 and path[point].distance_m > s_m:
        point -= 1
    return point


@inline
def _height_at(path: Records, point: int, s_m: float) -> float:
    """Level beyond both ends."""
    point = _point_at(path, point, s_m)
    before, after = path[point], path[min(point + 1, len(path) - 1)]
    share = (s_m - before.distance_m) / max(after.distance_m - before.distance_m, 1e-9)
    return before.z_m + min(max(share, 0.0), 1.0) * (after.z_m - before.z_m)


@stage
def _lay_route(drive: SoloDrive, fleet: Fleet, slot: int, result: SoloResult) -> None:
    """The route's height and slopes at each axle."""
    if len(fleet.planes) == 0:
        return
    state, path, follower = fleet.states[slot], drive.path, result.follower
    knot, wheelbase_m = drive.knots[follower.piece], fleet.models[state.vehicle].wheelbase_m
    # The knots' curves are a little longer than the route's chords.
    rear_m = follower.s_m * path[-1].distance_m / drive.knots[-1].s_m
    result.point = _point_at(path, result.point, rear_m)
    point = path[result.point]
    cos, sin = (state.cos_heading, state.sin_heading) if result.ticks else (knot.cos, knot.sin)
    grip = math.nan if point.on_road else given_or(drive.grip, OFF_ROAD_GRIP)
    for wheels, ahead_m in ((FRONT_AXLE, wheelbase_m), (REAR_AXLE, 0.0)):
        behind_z_m = _height_at(path, result.point, rear_m + ahead_m - GRADE_BASE_M)
        ahead_z_m = _height_at(path, result.point, rear_m + ahead_m + GRADE_BASE_M)
        z_m, grade = 0.5 * (behind_z_m + ahead_z_m), (ahead_z_m - behind_z_m) / (2.0 * GRADE_BASE_M)
        x_m, y_m = state.x_m + ahead_m * cos, state.y_m + ahead_m * sin
        road = RoadSurface(x_m, y_m, z_m, cos, sin, grade, point.side_slope, grip)
        lay_ground(fleet, slot, wheels, road)
