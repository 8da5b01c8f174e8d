"""The end of a tick: trailers follow, and velocities and timers are updated."""

import math

from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel
from openscenario.kernels.records import NOBODY, Actor, Entities, LongitudinalKind, World
from roadnet.opendrive.kernels.coordinates import gradient, is_paved, world_to_lane

STANDSTILL_MPS = 1e-3


@kernel
def pull_trailers(world: World, entities: Entities) -> None:
    """Each trailer turns towards its hitch. One whose tow has jumped is lined up behind it."""
    for row in range(len(entities.lateral)):
        tow = entities.actors[row]
        if tow.tow != NOBODY:
            continue
        while tow.trailer != NOBODY:
            trailer = entities.actors[tow.trailer]
            pose, heading = trailer.pose, tow.pose.heading_rad
            x = tow.pose.x_m + tow.hitch_m * math.cos(heading)
            y = tow.pose.y_m + tow.hitch_m * math.sin(heading)
            trailer.jumped = tow.jumped or not trailer.present
            if not trailer.jumped and trailer.coupler_m > 0:
                heading = math.atan2(y - pose.y_m, x - pose.x_m)
            pose.x_m = x - trailer.coupler_m * math.cos(heading)
            pose.y_m = y - trailer.coupler_m * math.sin(heading)
            pose.heading_rad = heading
            world_to_lane(world.roads, pose, tow.pose.z_m, trailer.any_lane)
            trailer.present = tow.present
            trailer.speed_mps = entities.longitudinal[tow.trailer].wanted_mps = tow.speed_mps
            tow = trailer


@kernel
def close_tick(world: World, entities: Entities, checks_off_road: bool) -> None:
    """Move the clock on, and note how each entity has moved."""
    clock = entities.clock
    if clock.dt_s > 0:
        clock.tick += 1
        clock.time_s = clock.tick * clock.dt_s
    for row in range(len(entities.lateral)):
        actor = entities.actors[row]
        if not actor.present:
            continue
        _note_motion(actor, clock.dt_s)
        if not actor.plant_driven:
            _align_with_surface(world, actor)
        if entities.longitudinal[row].kind == LongitudinalKind.NONE:
            entities.longitudinal[row].wanted_mps2 = 0.0
        now, still = clock.time_s, abs(actor.speed_mps) < STANDSTILL_MPS
        off_road = checks_off_road and not is_paved(world.roads, actor.pose)
        actor.still_since_s = _since(actor.still_since_s, still, now)
        actor.off_road_since_s = _since(actor.off_road_since_s, off_road, now)
        actor.road_end_since_s = _since(actor.road_end_since_s, actor.at_road_end, now)


@inline
def _since(since_s: float, holds: bool, now_s: float) -> float:
    if not holds:
        return math.nan
    return now_s if math.isnan(since_s) else since_s


@inline
def _note_motion(actor: Actor, dt_s: float) -> None:
    pose, before, up_mps = actor.pose, actor.before, 0.0
    if actor.jumped or dt_s == 0:
        actor.east_mps = actor.speed_mps * math.cos(pose.heading_rad)
        actor.north_mps = actor.speed_mps * math.sin(pose.heading_rad)
        actor.accel_mps2 = actor.lateral_mps2 = actor.vertical_mps2 = 0.0
    else:
        east, north = pose.x_m - before.x_m, pose.y_m - before.y_m
        actor.odometer_m += math.sqrt(east * east + north * north)
        actor.east_mps, actor.north_mps = east / dt_s, north / dt_s
        up_mps = (pose.z_m - before.z_m) / dt_s
        actor.accel_mps2 = (actor.speed_mps - before.speed_mps) / dt_s
        actor.lateral_mps2 = actor.speed_mps * wrapped(pose.heading_rad - before.heading_rad) / dt_s
        actor.vertical_mps2 = (up_mps - actor.up_mps) / dt_s
    actor.up_mps, actor.speed_set_by = up_mps, NOBODY
    actor.placed = actor.jumped = False
    before.x_m, before.y_m, before.z_m = pose.x_m, pose.y_m, pose.z_m
    before.heading_rad, before.speed_mps = pose.heading_rad, actor.speed_mps


@inline
def _align_with_surface(world: World, actor: Actor) -> None:
    east, north = gradient(world.roads, actor.pose)
    actor.pitch_rad = actor.roll_rad = 0.0
    if east != 0 or north != 0:
        c, s = math.cos(actor.pose.heading_rad), math.sin(actor.pose.heading_rad)
        actor.pitch_rad = -math.atan(east * c + north * s)
        actor.roll_rad = math.atan(north * c - east * s)
