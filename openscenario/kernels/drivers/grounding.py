"""Gives plants the road under each wheel, and the entities their plants' places."""

import math

from navcore.arrays import Records
from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel
from openscenario.kernels.drivers.driving import PlantBinding
from openscenario.kernels.records import Actor, Entities, World
from openscenario.kernels.trajectory_lookup import project, segment_at
from plant.constants import ROAD_GRIP
from plant.records import WHEELS, Fleet, State
from plant.tracking.ground import RoadSurface, lay_ground, wheel_place
from roadnet.opendrive.kernels.coordinates import gradient, lane_to_world, world_to_lane
from roadnet.opendrive.kernels.tables import NO_ROAD
from roadnet.opendrive.kernels.travel import along_reference_m, move_along_s

_LEAST_GRIP, _MOST_GRIP = 0.02, 3.0
_WINDOW_M = 10.0
"""An entity is looked for this far either way on its trajectory, which may cross itself."""


@kernel
def lay_roads(
    world: World,
    entities: Entities,
    fleet: Fleet,
    bindings: Records,
    first: int,
    stop: int,
    friction_scale: float,
    scouts: Records,
) -> None:
    for slot in range(first, stop):
        actor, model = (
            entities.actors[bindings[slot].entity],
            fleet.models[fleet.states[slot].vehicle],
        )
        cos, sin = math.cos(actor.pose.yaw_rad), math.sin(actor.pose.yaw_rad)
        for wheel in range(WHEELS if actor.present else 0):
            scouts[0] = actor.pose
            scout, grip = scouts[0], ROAD_GRIP
            if scout.road != NO_ROAD:
                ahead, left = wheel_place(model, wheel)
                scout.offset_m += ahead * sin + left * cos
                move_along_s(world.roads, world.routes, scout, ahead * cos - left * sin)
                friction = world.roads.lanes[scout.lane].friction
                grip = ROAD_GRIP if math.isnan(friction) else friction
            east, north = gradient(world.roads, scout)
            grip = min(max(grip * friction_scale, _LEAST_GRIP), _MOST_GRIP)
            road = RoadSurface(scout.x_m, scout.y_m, scout.z_m, 1.0, 0.0, east, north, grip)
            lay_ground(fleet, slot, (wheel, wheel + 1), road)


@kernel
def adopt_states(world: World, entities: Entities, fleet: Fleet, bindings: Records) -> None:
    for slot in range(len(bindings)):
        state, binding = fleet.states[slot], bindings[slot]
        if state.active:
            actor = entities.actors[binding.entity]
            _adopt(world, actor, binding, state)
            if actor.at_road_end:
                entities.longitudinal[binding.entity].wanted_mps = 0.0


@inline
def _adopt(world: World, actor: Actor, binding: PlantBinding, state: State) -> None:
    pose, points, path = actor.pose, world.points, actor.trajectory
    on_path = path.stop > path.first
    if on_path or binding.hand_steers or pose.road == NO_ROAD:
        pose.x_m, pose.y_m, pose.heading_rad = state.x_m, state.y_m, state.heading_rad
        world_to_lane(world.roads, pose, pose.z_m, actor.any_lane)
    else:
        _follow_on_lane(world, actor, state)
    if on_path:
        first = segment_at(points, path, actor.trajectory_m - _WINDOW_M, False)[0]
        stop = segment_at(points, path, actor.trajectory_m + _WINDOW_M, False)[0] + 2
        actor.trajectory_m = project(points, first, stop, state.x_m, state.y_m)[0]
    actor.speed_mps, actor.pitch_rad, actor.roll_rad = (
        state.speed_mps,
        state.pitch_rad,
        state.roll_rad,
    )


@inline
def _follow_on_lane(world: World, actor: Actor, state: State) -> None:
    """Find the plant from the lane that the script has it in, which settles any junction."""
    pose = actor.pose
    lane_to_world(world.roads, pose)
    for _ in range(2):
        bearing = pose.heading_rad - pose.yaw_rad
        east, north = state.x_m - pose.x_m, state.y_m - pose.y_m
        along = east * math.cos(bearing) + north * math.sin(bearing)
        pose.offset_m += north * math.cos(bearing) - east * math.sin(bearing)
        ds_m = along_reference_m(along, pose.curvature_per_m, pose.t_m)
        actor.at_road_end = not move_along_s(world.roads, world.routes, pose, ds_m)
    pose.yaw_rad = wrapped(pose.yaw_rad + state.heading_rad - pose.heading_rad)
    pose.x_m, pose.y_m, pose.heading_rad = state.x_m, state.y_m, state.heading_rad
