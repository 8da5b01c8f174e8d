"""LongitudinalDistanceAction and LateralDistanceAction."""

import math

from navcore.kernels.jit import inline, kernel
from openscenario.kernels.actions.motion import end_course, roll
from openscenario.kernels.actions.speeds import ask_for, end_pace
from openscenario.kernels.actions.transitions import speed_seen_by
from openscenario.kernels.conditions.measures import separation
from openscenario.kernels.records import (
    Actor,
    Course,
    Entities,
    Frame,
    Gap,
    Lateral,
    Limits,
    Longitudinal,
    Pace,
    World,
)
from plant.trig import clamp
from roadnet.opendrive.kernels.surface import facing

_REACHED_M = 0.1
_REACHED_ASIDE_M = 0.02
_STIFFNESS_PER_M = 0.4
"""The spring that closes a gap is this times as stiff as the allowed acceleration is large."""
_STRONGEST_MPS2 = 10.0
"""Stands in for a limit that the file leaves out."""


@kernel
def keep_gaps(world: World, entities: Entities) -> None:
    for row in range(len(entities.longitudinal)):
        actor, ahead, aside = (
            entities.actors[row],
            entities.longitudinal[row],
            entities.lateral[row],
        )
        if ahead.kind == Pace.GAP and entities.actors[ahead.other].present:
            _keep_ahead(world, entities, actor, ahead)
        if aside.kind == Course.GAP and entities.actors[aside.other].present:
            _keep_aside(world, entities, actor, aside)


@inline
def _excess_m(gap: Gap, apart_m: float, wanted_m: float) -> float:
    """How far to move ahead or to the left; 0 while there is no way to measure it."""
    if math.isinf(apart_m):
        return 0.0
    if gap.side == 0:
        gap.side = math.copysign(1.0, apart_m)
    return apart_m - gap.side * wanted_m


@inline
def _keep_ahead(world: World, entities: Entities, actor: Actor, slot: Longitudinal) -> None:
    other, gap, dt = entities.actors[slot.other], slot.gap, entities.clock.dt_s
    other_mps = speed_seen_by(other, slot.task)
    ahead, _, bodies_m, _ = separation(world, gap.metric, actor, other)
    excess = _excess_m(gap, ahead, bodies_m + abs(gap.size * (other_mps if gap.timed else 1.0)))
    if gap.rigid and not actor.own_speed:
        roll(world, actor, excess)
        actor.jumped = actor.jumped or abs(excess) > _REACHED_M
        ask_for(actor, slot, other_mps, actor.speed_mps, dt)
    else:
        limits = gap.limits
        strength = min(limits.accel_mps2 if excess < 0 else limits.decel_mps2, _STRONGEST_MPS2)
        stiffness = _STIFFNESS_PER_M * strength
        accel = stiffness * excess - 2 * math.sqrt(stiffness) * (actor.speed_mps - other_mps)
        accel = _limited(accel, actor.accel_mps2, limits, dt)
        speed = clamp(actor.speed_mps + accel * dt, -limits.speed_mps, limits.speed_mps)
        ask_for(actor, slot, speed, actor.speed_mps, dt)
    if abs(excess) < _REACHED_M and not slot.continuous:
        end_pace(entities, slot)


@inline
def _limited(accel: float, last_accel: float, limits: Limits, dt_s: float) -> float:
    accel = clamp(accel, -limits.decel_mps2, limits.accel_mps2)
    if dt_s == 0:
        return accel
    if accel < 0:
        return max(accel, last_accel - limits.decel_rate_mps3 * dt_s)
    return min(accel, last_accel + limits.accel_rate_mps3 * dt_s)


@inline
def _keep_aside(world: World, entities: Entities, actor: Actor, slot: Lateral) -> None:
    gap, limits, dt = slot.gap, slot.gap.limits, entities.clock.dt_s
    ahead, left, _, _ = separation(world, gap.metric, actor, entities.actors[slot.other])
    if gap.metric.frame == Frame.ENTITY:  # as if it were not slanted by moving over
        forward, yaw = facing(actor.pose.yaw_rad), actor.pose.yaw_rad
        left = forward * (ahead * math.sin(yaw) + left * math.cos(yaw))
    excess = _excess_m(gap, left, abs(gap.size))
    if actor.own_course:  # it was measured from where the entity is, not where it should be
        excess += facing(actor.pose.yaw_rad) * actor.pose.offset_m - slot.left_m
    if gap.rigid:
        slot.left_m += excess
    elif dt > 0:
        speed = excess / dt
        if math.isfinite(limits.accel_mps2):
            stiffness = _STIFFNESS_PER_M * limits.accel_mps2
            accel = stiffness * excess - 2 * math.sqrt(stiffness) * slot.left_mps
            speed = slot.left_mps + dt * clamp(accel, -limits.accel_mps2, limits.accel_mps2)
        slot.left_mps = clamp(speed, -limits.speed_mps, limits.speed_mps)
        slot.left_m += slot.left_mps * dt
    if abs(excess) < _REACHED_ASIDE_M and not slot.continuous:
        end_course(world, entities, actor, slot)
