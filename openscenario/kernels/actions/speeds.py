"""SpeedAction and SpeedProfileAction."""

import math

from navcore.arrays import Records
from navcore.kernels.jit import inline, kernel, stage
from openscenario.kernels.actions.transitions import (
    evaluate,
    is_over,
    report_end,
    span_at_rate,
    speed_seen_by,
)
from openscenario.kernels.records import (
    NOBODY,
    TOLERANCE,
    Actor,
    Entities,
    Longitudinal,
    LongitudinalKind,
)
from plant.trig import clamp
from roadnet.opendrive.kernels.coordinates import sample


@kernel
def change_speeds(entities: Entities, profiles: Records) -> None:
    """Advance every speed change and speed profile by a tick."""
    # Those that follow another's speed go second, so as to see it.
    for relative in range(2):
        for row in range(len(entities.longitudinal)):
            slot = entities.longitudinal[row]
            if slot.kind == LongitudinalKind.SPEED and (slot.other != NOBODY) == relative:
                _change(entities, entities.actors[row], slot)
            elif slot.kind == LongitudinalKind.SPEED_PROFILE and not relative:
                _follow_profile(entities, profiles, entities.actors[row], slot)


@stage
def request_speed(
    actor: Actor, slot: Longitudinal, speed_mps: float, from_mps: float, dt_s: float
) -> None:
    """Set the speed that the script wants at the end of the tick."""
    slot.wanted_mps = speed_mps
    slot.wanted_mps2 = (speed_mps - from_mps) / dt_s if dt_s > 0 else 0.0
    if not actor.speed_controlled:
        actor.prior_speed_mps, actor.speed_set_by = actor.speed_mps, slot.task
        actor.speed_mps = speed_mps


@inline
def end_longitudinal(entities: Entities, slot: Longitudinal) -> None:
    slot.kind = LongitudinalKind.NONE.value
    report_end(entities, slot.task)


@inline
def target_speed(entities: Entities, actor: Actor, slot: Longitudinal) -> float:
    speed = slot.delta_mps
    if slot.other != NOBODY:
        speed += slot.factor * speed_seen_by(entities.actors[slot.other], slot.task)
    return clamp(speed, -actor.limits.speed_mps, actor.limits.speed_mps)


@inline
def _change(entities: Entities, actor: Actor, slot: Longitudinal) -> None:
    transition, dt, speed = slot.transition, entities.clock.dt_s, slot.wanted_mps
    was_over = is_over(transition)
    transition.target = target_speed(entities, actor, slot)
    if not (was_over or math.isnan(transition.rate)):
        change = transition.target - transition.start
        transition.span = span_at_rate(transition.shape, change, transition.rate)
    transition.progress += dt
    ideal = transition.target if is_over(transition) else evaluate(transition)[0]
    reached = speed
    if dt > 0:
        limits = actor.limits
        reached = clamp(ideal, speed - limits.decel_mps2 * dt, speed + limits.accel_mps2 * dt)
    is_there = is_over(transition) and abs(reached - ideal) < TOLERANCE
    request_speed(actor, slot, ideal if is_there else reached, speed, dt)
    if is_there and not slot.continuous:
        end_longitudinal(entities, slot)


@inline
def _follow_profile(
    entities: Entities, profiles: Records, actor: Actor, slot: Longitudinal
) -> None:
    time_s = entities.clock.time_s + entities.clock.dt_s
    speed = sample(profiles, slot.profile, min(time_s, slot.profile_end_s))[0]
    request_speed(actor, slot, speed, slot.wanted_mps, entities.clock.dt_s)
    if time_s > slot.profile_end_s - TOLERANCE:
        end_longitudinal(entities, slot)
