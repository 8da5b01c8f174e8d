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
from plant.records import KINEMATIC, OK, WHEELS, Fleet
from plant.tracking.path_follower import (
    Follower,
    Handling,
    begin_run,
    follow,
    has_ended_run,
    left_in_run_m,
    locate,
)
from terrain.records import Ground
from terrain.sampling import given_or

LOST_M = 15.0
STUCK_S, STUCK_M = 30.0, 0.5
"""A vehicle is stuck if it gains less than this distance in this time."""
GRADE_BASE_M = 0.5
"""The grade under a wheel is taken over this far either way, which rounds the road's kinks."""


class Course(NamedTuple):
    knots: Records
    path: Records
    """The route's `PathPoint`s, which give the ground where the plants take planes."""
    handling: Handling
    dt_s: float
    longest_s: float
    grip: float
    """NaN for the usual one on and off roads."""


class Hazards(NamedTuple):
    """What makes a tick infeasible. On roads these have no rows."""

    room: Bytes
    limits: Records


class Outcome(Record):
    follower: Follower
    point: int  # of the route, at or behind the rear axle
    ticks: int
    infeasible_ticks: int
    worst_offset_m: float
    left_m: float


@kernel
def drive_alone(
    course: Course,
    hazards: Hazards,
    fleet: Fleet,
    planar: Dynamics | None,
    full: Dynamics | None,
    ground: Ground,
    slot: int,
    outcome: Outcome,
    flag: Bytes,
) -> None:
    """Give the dynamics only for the plant in use, so that the others are not compiled."""
    state, dt_s = fleet.states[slot], course.dt_s
    _set_off(course, fleet, ground, slot, outcome)
    gained_s, gained_m = 0.0, 0.0
    while state.status == OK and _command(course, fleet, slot, outcome):
        if full is not None:
            step_full(fleet, full, ground, dt_s, slot, slot + 1)
        if planar is not None:
            step_planar(fleet, planar, ground, dt_s, slot, slot + 1)
        if state.kind == KINEMATIC:
            step_kinematic(fleet, ground, dt_s, slot, slot + 1)
        outcome.ticks += 1
        outcome.infeasible_ticks += _is_infeasible(hazards, fleet, ground, slot)
        time_s = outcome.ticks * dt_s
        if outcome.follower.s_m > gained_m + STUCK_M:
            gained_s, gained_m = time_s, outcome.follower.s_m
        if time_s > min(course.longest_s, gained_s + STUCK_S) or is_cancelled(flag):
            break


@stage
def _set_off(course: Course, fleet: Fleet, ground: Ground, slot: int, outcome: Outcome) -> None:
    knots, follower = course.knots, outcome.follower
    begin_run(follower, knots, follower.piece, len(knots) - 1)
    first = knots[0]
    fleet.states[slot].x_m, fleet.states[slot].y_m = first.x_m, first.y_m
    _lay_planes(course, fleet, slot, outcome)
    start(fleet, ground, slot, first.x_m, first.y_m, first.heading_rad * 1.0, first.speed_mps * 1.0)


@stage
def _command(course: Course, fleet: Fleet, slot: int, outcome: Outcome) -> bool:
    """Command the next tick, and say whether there is one."""
    state, follower, knots = fleet.states[slot], outcome.follower, course.knots
    locate(follower, knots, state)
    outcome.worst_offset_m = max(outcome.worst_offset_m, abs(follower.offset_m))
    outcome.left_m = left_in_run_m(follower, knots)
    if has_ended_run(follower, knots, state) or outcome.worst_offset_m > LOST_M:
        return False
    model = fleet.models[state.vehicle]
    follow(follower, knots, course.handling, model, state, fleet.commands[slot], course.dt_s)
    _lay_planes(course, fleet, slot, outcome)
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
def _lay_planes(course: Course, fleet: Fleet, slot: int, outcome: Outcome) -> None:
    """The route's height and slopes at each axle."""
    if len(fleet.planes) == 0:
        return
    state, path, follower = fleet.states[slot], course.path, outcome.follower
    knot, wheelbase_m = course.knots[follower.piece], fleet.models[state.vehicle].wheelbase_m
    # The knots' curves are a little longer than the route's chords.
    rear_m = follower.s_m * path[-1].distance_m / course.knots[-1].s_m
    outcome.point = _point_at(path, outcome.point, rear_m)
    point = path[outcome.point]
    cos, sin = (state.cos_heading, state.sin_heading) if outcome.ticks else (knot.cos, knot.sin)
    for wheel in range(WHEELS):
        plane, ahead_m = fleet.planes[slot, wheel], wheelbase_m * (wheel < 2)
        behind_z_m = _height_at(path, outcome.point, rear_m + ahead_m - GRADE_BASE_M)
        ahead_z_m = _height_at(path, outcome.point, rear_m + ahead_m + GRADE_BASE_M)
        grade = (ahead_z_m - behind_z_m) / (2.0 * GRADE_BASE_M)
        plane.x_m, plane.y_m = state.x_m + ahead_m * cos, state.y_m + ahead_m * sin
        plane.z_m = 0.5 * (behind_z_m + ahead_z_m)
        plane.slope_x = grade * cos - point.side_slope * sin
        plane.slope_y = grade * sin + point.side_slope * cos
        plane.grip = math.nan if point.on_road else given_or(course.grip, OFF_ROAD_GRIP)
