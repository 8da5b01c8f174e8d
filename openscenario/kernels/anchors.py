"""Positions that are given relative to an entity."""

import math

from navcore.arrays import Records
from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel
from openscenario.kernels.records import Actor, Anchor, Relation, World
from roadnet.opendrive.kernels.surface import locate, nearest_lane, place, snap
from roadnet.opendrive.kernels.tables import NO_ROAD, Pose, Roads
from roadnet.opendrive.kernels.travel import advance, along_reference_m

_LANE_STEP_M = 2.0


@kernel
def lane_beside(roads: Roads, actor: Actor, lanes: int) -> int:
    """The row of the lane that many towards greater t from the one that an actor is in, or of
    the outermost."""
    row = actor.pose.lane
    if actor.between_lanes:
        row = nearest_lane(roads, actor.pose, actor.any_lane)[0]
    return _shifted(roads, row, lanes)


@inline
def _shifted(roads: Roads, row: int, lanes: int) -> int:
    section = roads.sections[roads.lanes[row].section]
    return min(max(row + lanes, section.lanes.first), section.lanes.stop - 1)


@kernel
def resolve(world: World, anchor: Anchor, origin: Actor, pose: Pose, any_lane: bool) -> None:
    """Make `pose`, which begins as a copy of the origin's, the anchored position."""
    roads, heading = world.roads, anchor.heading_rad
    if anchor.relation <= Relation.OBJECT or pose.road == NO_ROAD:
        turn = 0.0 if anchor.relation == Relation.WORLD else pose.heading_rad
        pose.x_m += anchor.first_m * math.cos(turn) - anchor.second_m * math.sin(turn)
        pose.y_m += anchor.first_m * math.sin(turn) + anchor.second_m * math.cos(turn)
        pose.heading_rad = wrapped(heading + (0.0 if anchor.absolute_heading else pose.heading_rad))
        locate(roads, pose, pose.z_m, any_lane)
        return
    pose.yaw_rad = 0.0
    if anchor.relation == Relation.ROAD:
        pose.offset_m += anchor.second_m
        advance(roads, world.itinerary, pose, anchor.first_m)
        snap(roads, pose, any_lane)
    else:
        pose.lane = lane_beside(roads, origin, anchor.lanes * (anchor.relation == Relation.LANE))
        _go_along(world, anchor, pose)
    pose.yaw_rad += heading - (pose.heading_rad if anchor.absolute_heading else 0.0)
    place(roads, pose)


@kernel
def move_marks(world: World, actors: Records, anchors: Records) -> None:
    """Keep the marks of conditions with the entities that they are relative to."""
    for anchor in anchors:
        origin, mark = actors[anchor.entity], actors[anchor.mark]
        mark.present, mark.pose = origin.present, origin.pose
        resolve(world, anchor, origin, mark.pose, mark.any_lane)


@inline
def _go_along(world: World, anchor: Anchor, pose: Pose) -> None:
    roads = world.roads
    if anchor.relation == Relation.LANE:
        pose.offset_m = anchor.second_m
        advance(roads, world.itinerary, pose, anchor.first_m)
        return
    # The distance is along the origin's own lane, the way that its traffic runs.
    pose.offset_m = 0.0
    pose.yaw_rad = 0.0 if roads.lanes[pose.lane].direction > 0 else math.pi
    place(roads, pose)
    steps = math.ceil(abs(anchor.first_m) / _LANE_STEP_M)
    for _ in range(steps):
        step = along_reference_m(anchor.first_m / steps, pose.curvature_per_m, pose.t_m)
        if not advance(roads, world.itinerary, pose, step * math.cos(pose.yaw_rad)):
            break
    pose.lane, pose.offset_m = _shifted(roads, pose.lane, anchor.lanes), anchor.second_m
    place(roads, pose)
