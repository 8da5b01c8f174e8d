"""Positions that are given relative to an entity."""

import math

from navcore.arrays import Records
from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel
from openscenario.kernels.records import Actor, RelativePosition, RelativeTo, World
from roadnet.opendrive.kernels.coordinates import (
    borders,
    facing,
    lane_to_world,
    nearest_lane,
    road_to_lane,
    world_to_lane,
)
from roadnet.opendrive.kernels.tables import NO_ROAD, Pose, Roads
from roadnet.opendrive.kernels.travel import along_reference_m, move_along_s

_LANE_STEP_M = 2.0


@kernel
def lane_beside(roads: Roads, actor: Actor, lanes: int) -> int:
    """The row of the lane that lies `lanes` from an actor's own towards greater t (dLane).

    Past the edge of the road it is that of the outermost lane.
    """
    row = actor.pose.lane
    if actor.between_lanes:
        row = nearest_lane(roads, actor.pose, actor.any_lane)[0]
    return _shifted(roads, row, lanes)


@inline
def _shifted(roads: Roads, row: int, lanes: int) -> int:
    section = roads.sections[roads.lanes[row].section]
    return min(max(row + lanes, section.lanes.first), section.lanes.stop - 1)


@kernel
def set_reference_lane(roads: Roads, actor: Actor, lane: int) -> None:
    """Measure an actor's offset from another lane of its section, without moving it."""
    inner, outer, _ = borders(roads.pieces, roads.lanes[lane], actor.pose.s_m)
    actor.pose.lane, actor.pose.offset_m = lane, actor.pose.t_m - (inner + outer) / 2
    actor.between_lanes = True


@kernel
def resolve_relative(
    world: World, relative: RelativePosition, origin: Actor, pose: Pose, any_lane: bool
) -> None:
    """Make `pose`, which begins as a copy of the origin's, the relative position."""
    roads, heading = world.roads, relative.heading_rad
    if relative.relation <= RelativeTo.OBJECT or pose.road == NO_ROAD:
        turn = 0.0 if relative.relation == RelativeTo.WORLD else pose.heading_rad
        pose.x_m += relative.first_m * math.cos(turn) - relative.second_m * math.sin(turn)
        pose.y_m += relative.first_m * math.sin(turn) + relative.second_m * math.cos(turn)
        pose.heading_rad = wrapped(
            heading + (0.0 if relative.absolute_heading else pose.heading_rad)
        )
        world_to_lane(roads, pose, pose.z_m, any_lane)
        return
    pose.yaw_rad = 0.0
    if relative.relation == RelativeTo.ROAD:
        pose.offset_m += relative.second_m
        move_along_s(roads, world.routes, pose, relative.first_m)
        road_to_lane(roads, pose, any_lane)
    else:
        pose.lane = lane_beside(
            roads, origin, relative.lanes * (relative.relation == RelativeTo.LANE)
        )
        _go_along(world, relative, pose)
    pose.yaw_rad += heading - (pose.heading_rad if relative.absolute_heading else 0.0)
    lane_to_world(roads, pose)


@kernel
def move_markers(world: World, actors: Records, relatives: Records) -> None:
    """Keep the markers of conditions with the entities that they are relative to."""
    for relative in relatives:
        origin, marker = actors[relative.entity], actors[relative.marker]
        marker.present, marker.pose = origin.present, origin.pose
        resolve_relative(world, relative, origin, marker.pose, marker.any_lane)


@inline
def _go_along(world: World, relative: RelativePosition, pose: Pose) -> None:
    roads = world.roads
    if relative.relation == RelativeTo.LANE:
        pose.offset_m = relative.second_m
        move_along_s(roads, world.routes, pose, relative.first_m)
        return
    # The distance is along the origin's own lane, and the rest to the left, as its traffic runs.
    pose.offset_m = 0.0
    pose.yaw_rad = 0.0 if roads.lanes[pose.lane].direction > 0 else math.pi
    lane_to_world(roads, pose)
    steps = math.ceil(abs(relative.first_m) / _LANE_STEP_M)
    for _ in range(steps):
        step = along_reference_m(relative.first_m / steps, pose.curvature_per_m, pose.t_m)
        if not move_along_s(roads, world.routes, pose, step * math.cos(pose.yaw_rad)):
            break
    left = int(facing(pose.yaw_rad))
    pose.lane = _shifted(roads, pose.lane, left * relative.lanes)
    pose.offset_m = left * relative.second_m
    lane_to_world(roads, pose)
