"""Looks ahead along the way that an entity is about to take."""

import math

from navcore.kernels.jit import stage
from openscenario.kernels.actions.trajectories import direction_on_trajectory
from openscenario.kernels.records import Actor, World
from openscenario.kernels.trajectory_lookup import segment_at
from roadnet.opendrive.kernels.coordinates import facing
from roadnet.opendrive.kernels.tables import NO_ROAD, Pose
from roadnet.opendrive.kernels.travel import along_reference_m, move_along_s


@stage
def probe(world: World, actor: Actor, scout: Pose, reach_m: float, step_m: float) -> None:
    """Move `scout`, which began as the entity's pose, by `step_m` to `reach_m` ahead of it.

    Both are negative for looking behind.
    """
    if actor.trajectory.stop > actor.trajectory.first:
        s_m = actor.trajectory_m + direction_on_trajectory(world.points, actor) * reach_m
        row, share = segment_at(world.points, actor.trajectory, s_m, False)
        a, b = world.points[row], world.points[row + 1]
        scout.x_m, scout.y_m = a.x_m + share * (b.x_m - a.x_m), a.y_m + share * (b.y_m - a.y_m)
        scout.heading_rad = a.heading_rad + share * (b.heading_rad - a.heading_rad)
    elif scout.road == NO_ROAD:
        scout.x_m += step_m * math.cos(scout.heading_rad)
        scout.y_m += step_m * math.sin(scout.heading_rad)
    else:
        forward = facing(scout.yaw_rad)
        scout.yaw_rad = 0.0 if forward > 0 else math.pi
        ds_m = along_reference_m(forward * step_m, scout.curvature_per_m, scout.t_m)
        move_along_s(world.roads, world.routes, scout, ds_m)
