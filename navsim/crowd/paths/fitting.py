"""Fits a path to the ground under it: braking, narrow passages, speeds and walls."""

import math
from typing import Any

import numpy as np

from navcore.arrays import Floats, Records
from navcore.kernels.geometry import Box
from navcore.kernels.jit import inline, kernel, stage
from navsim.crowd.avoidance.sweeps import piece_box
from navsim.crowd.kernels.boxes import CORNER_SPEED, Shape, shape_of
from navsim.crowd.kernels.records import (
    DWELLING,
    KNOWN_OBSTACLES,
    WAITING,
    AgentType,
    Maps,
    Tuning,
    World,
)
from navsim.crowd.maps.blocked import open_m
from navsim.crowd.maps.forces import wall_gap
from navsim.crowd.maps.steepness import slopes_under
from planners.offroad.shaping.clearing import clearing_speeds
from planners.offroad.shaping.finish import finished
from planners.offroad.shaping.scene import PlanningScene, Pose
from plant.governors import gravity_on_slope, scaled_by_grip, stopping_decel
from plant.records import Fleet, PlantModel
from plant.tracking.knots import SHORTEST_PIECE_M, curvature_of, piece_at
from plant.tracking.records import DrivingStyle, PathPoint, Waypoint
from plant.tracking.speed_profile import limit_speeds
from plant.tracking.waypoints import set_unlimited
from plant.vehicle import Vehicle
from terrain.planes import Planes
from terrain.sampling import given_or, surface_at

SURE_GRIP_SHARE = 0.6
"""A vehicle counts on this share of what grip and gravity leave for braking."""
PASSING_SLACK_M = 0.5
WALL_STEP_M = 0.25


@stage
def _ground_under(
    maps: Maps, model: PlantModel, knots: Records, index: int
) -> tuple[float, float, float]:
    """The grade in the direction of travel, the side slope and the grip."""
    knot = knots[index]
    along, left = slopes_under(
        maps.ground, knot.x_m, knot.y_m, knot.cos * 1.0, knot.sin * 1.0, model.wheelbase_m
    )
    grip = given_or(surface_at(maps.ground, knot.x_m, knot.y_m).grip, model.default_grip)
    return -along if knot.reverse else along, left, grip


@kernel
def refit_ground(world: World, fleet: Fleet, maps: Maps, i: int, knots: Records) -> None:
    fit_ground(world, fleet, maps, i, knots)


@stage
def fit_ground(world: World, fleet: Fleet, maps: Maps, i: int, knots: Records) -> None:
    """Set `brake_mps2` and `narrow_m`."""
    vehicle, tuning = fleet.states[i].vehicle, world.tuning
    agent_type, model = world.agent_types[vehicle], fleet.models[vehicle]
    shape, last = shape_of(model), len(knots) - 1
    aside_m = model.width_m + 2.0 * tuning.margin_m + PASSING_SLACK_M
    for index in range(last, -1, -1):
        knot = knots[index]
        grade, side_slope, grip = _ground_under(maps, model, knots, index)
        g_along, _, g_normal = gravity_on_slope(grade, side_slope)
        planned = stopping_decel(scaled_by_grip(agent_type.decel_mps2, grip), g_along)
        sure = min(SURE_GRIP_SHARE * (grip * g_normal + g_along), agent_type.decel_mps2)
        knot.brake_mps2 = max(planned, sure)
        body = piece_box(knots, shape, index, knot.s_m, knot.s_m)
        knot.narrow_m = 0.0
        if (
            index < last
            and is_walled(maps, agent_type, body, aside_m)
            and is_walled(maps, agent_type, body, -aside_m)
        ):
            knot.narrow_m = knots[index + 1].narrow_m + knots[index + 1].s_m - knot.s_m


@inline
def is_walled(maps: Maps, agent_type: AgentType, body: Box, left_m: float) -> bool:
    """Whether there is a wall between the body and another one beside it."""
    beside = Box(
        body.x_m - 0.5 * left_m * body.sin, body.y_m + 0.5 * left_m * body.cos, body.cos, body.sin,
        body.half_length_m, body.half_width_m + 0.5 * abs(left_m),
    )  # fmt: skip
    return wall_gap(maps, agent_type, beside, 0.0).size_m < 0.0


def poses_of(knots: Records) -> Records:
    poses = Pose.zeros(len(knots))
    for name in ("x_m", "y_m", "heading_rad"):
        poses[name] = knots[name]
    return poses


def comfort_limits(
    scene: PlanningScene, planes: Planes, vehicle: Vehicle, knots: Records, cruise_mps: float
) -> Floats:
    """What the planner allows at each knot for the steering, and for crests, ditches and the
    ground clearance."""
    poses = poses_of(knots)
    poses["curvature_per_m"][:-1] = np.diff(knots["heading_rad"]) * knots["per_m"][:-1]
    poses["curvature_per_m"] *= np.where(knots["reverse"], -1, 1)
    poses["curvature_per_m"][-1] = poses["curvature_per_m"][-2]
    points = finished(scene, poses, cruise_mps, clearing_speeds(planes, vehicle, poses))[0][1:-1]
    limits_mps = np.full(len(knots), cruise_mps)
    places = np.searchsorted(
        knots["s_m"] - knots["s_m"][0], points["distance_m"] - SHORTEST_PIECE_M
    )
    np.minimum.at(limits_mps, places, points["point_limit_mps"])
    return limits_mps


def fit_speeds(
    maps: Maps,
    tuning: Tuning,
    agent_type: Any,
    model: PlantModel,
    knots: Records,
    limits_mps: Floats,
    speed_mps: float,
) -> None:
    """Give the first knots the speeds of the speed profile's backward pass, within these limits,
    for a vehicle that comes at `speed_mps`."""
    count = min(len(limits_mps) + 1, len(knots))
    points, path = Waypoint.zeros(count), PathPoint.zeros(count)
    _profile_knots(maps, tuning, agent_type["style"], model, knots, limits_mps, points, path)
    _keep_or_seek(points, path, speed_mps)
    knots["speed_mps"][: len(limits_mps)] = path["speed_mps"][: len(limits_mps)]


@kernel
def _keep_or_seek(points: Records, path: Records, speed_mps: float) -> None:
    """As in a plan, the driver speeds up only to the wanted speed, and keeps more to the limit."""
    for index in range(len(points)):
        speed_mps = min(path[index].speed_mps, max(speed_mps, points[index].wanted_mps))
        path[index].speed_mps = speed_mps


@kernel
def _profile_knots(
    maps: Maps,
    tuning: Tuning,
    style: DrivingStyle,
    model: PlantModel,
    knots: Records,
    limits_mps: Floats,
    points: Records,
    path: Records,
) -> None:
    """A knot past `limits_mps` keeps its speed, and those before it slow down for that."""
    last = len(knots) - 1
    for index in range(len(points)):
        knot, point, before = knots[index], points[index], max(index - 1, 0)
        curvature = max(
            abs(curvature_of(knots, min(index, last - 1))), abs(curvature_of(knots, before))
        )
        set_unlimited(point, knot.s_m, curvature if index < len(limits_mps) else 0.0)
        grade, point.side_slope, point.grip = _ground_under(maps, model, knots, index)
        if index + 1 < len(points):
            points[index + 1].z_m = point.z_m + grade * (knots[index + 1].s_m - knot.s_m)
        if index == len(limits_mps):
            point.point_limit_mps = knot.speed_mps
        elif index == last or (index and (knot.halt or knots[before].reverse != knot.reverse)):
            point.point_limit_mps = 0.0
        else:
            point.point_limit_mps = min(
                limits_mps[index],
                tuning.reverse_mps if knot.reverse else math.inf,
                surface_at(maps.ground, knot.x_m, knot.y_m).speed_limit_mps,
            )
    limit_speeds(style, points, path, math.inf)


@kernel
def find_walls(world: World, fleet: Fleet, maps: Maps, first: int, stop: int) -> None:
    for i in range(first, stop):
        find_wall(world, fleet, maps, i)


@stage
def find_wall(world: World, fleet: Fleet, maps: Maps, i: int) -> None:
    """Set the vehicle's `wall_m`, a gap short of the first wall on its path."""
    agent, vehicle, knots = world.agents[i], fleet.states[i].vehicle, world.knots
    if agent.phase > DWELLING and agent.phase != WAITING:
        return
    agent_type, shape = world.agent_types[vehicle], shape_of(fleet.models[vehicle])
    piece, wall_m = agent.follower.piece, agent.follower.s_m
    # A manoeuvre that begins on a wall was made to leave it.
    if wall_m < agent.route_from_m or not _has_run_into_wall(
        maps, agent_type, shape, knots, piece, wall_m
    ):
        wall_m = _first_wall_m(maps, agent_type, shape, knots, piece, agent.last, wall_m)
    agent.wall_m = wall_m - world.tuning.wall_gap_m


@inline
def _has_run_into_wall(
    maps: Maps, agent_type: AgentType, shape: Shape, knots: Records, piece: int, s_m: float
) -> bool:
    """Whether the body is on a wall and its tail is not, so that driving on would lead through."""
    body = piece_box(knots, shape, piece, s_m, s_m)
    back_m = body.half_length_m * (1.0 if knots[piece].reverse else -1.0)
    x_m, y_m = body.x_m + back_m * body.cos, body.y_m + back_m * body.sin
    tail = Box(x_m, y_m, body.cos, body.sin, 0.0, body.half_width_m)
    return (
        wall_gap(maps, agent_type, body, 0.0).size_m
        < 0.0
        <= wall_gap(maps, agent_type, tail, 0.0).size_m
    )


@stage
def _first_wall_m(
    maps: Maps,
    agent_type: AgentType,
    shape: Shape,
    knots: Records,
    piece: int,
    last: int,
    s_m: float,
) -> float:
    """A wall that the body is on already does not count, so that it can leave."""
    cells, has_been_free = maps.ground.cells, False
    while s_m < knots[last].s_m:
        piece = piece_at(knots, piece, piece, last, s_m)
        body = piece_box(knots, shape, piece, s_m, s_m)
        room_m = min(
            open_m(maps.room[agent_type.wall_layer], cells, body),
            open_m(maps.room[KNOWN_OBSTACLES], cells, body),
        )
        if room_m < shape.half_width_m:
            room_m = wall_gap(maps, agent_type, body, shape.half_width_m).size_m
        if room_m < 0.0 and has_been_free:
            return s_m - WALL_STEP_M
        has_been_free |= room_m >= 0.0
        s_m += max(room_m / CORNER_SPEED, WALL_STEP_M)
    return math.inf
