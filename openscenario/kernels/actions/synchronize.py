"""SynchronizeAction: to be at one place when another entity is at another."""

import math

from navcore.kernels.jit import inline, kernel, stage
from openscenario.kernels.actions.speeds import ask_for, end_pace, target_speed
from openscenario.kernels.paths import project
from openscenario.kernels.records import (
    TOLERANCE,
    Actor,
    Entities,
    Longitudinal,
    Meeting,
    Pace,
    World,
)
from roadnet.opendrive.kernels.travel import road_offset

_NEVER_S = 1e10


@kernel
def synchronize(world: World, entities: Entities) -> None:
    for row in range(len(entities.longitudinal)):
        slot = entities.longitudinal[row]
        if slot.kind == Pace.MEET and entities.actors[slot.other].present:
            _approach(world, entities, entities.actors[row], slot)


@stage
def _to_go_m(world: World, actor: Actor, mark: Actor) -> float:
    """Along the actor's trajectory, or else along roads, or else in a straight line."""
    goal = mark.pose
    if actor.path.stop > actor.path.first:
        s_m = project(world.points, actor.path.first, actor.path.stop, goal.x_m, goal.y_m)[0]
        return abs(s_m - actor.path_m)
    ahead = abs(road_offset(world.roads, world.search, actor.pose, goal)[0])
    if math.isinf(ahead):
        return math.hypot(goal.x_m - actor.pose.x_m, goal.y_m - actor.pose.y_m)
    return ahead


@inline
def _approach(world: World, entities: Entities, actor: Actor, slot: Longitudinal) -> None:
    meeting, other, dt = slot.meeting, entities.actors[slot.other], entities.clock.dt_s
    own_m = _to_go_m(world, actor, entities.actors[meeting.mark]) - meeting.tolerance_m
    other_m = (
        _to_go_m(world, other, entities.actors[meeting.other_mark]) - meeting.other_tolerance_m
    )
    time_s = other_m / abs(other.speed_mps) if abs(other.speed_mps) > TOLERANCE else _NEVER_S
    missed = own_m > meeting.left_m + TOLERANCE or other_m > meeting.other_left_m + TOLERANCE
    meeting.left_m, meeting.other_left_m = own_m, other_m
    speed, final = actor.speed_mps, target_speed(entities, actor, slot)
    if missed or min(own_m, other_m) < TOLERANCE or time_s < dt:
        ask_for(actor, slot, final if meeting.has_final_speed else speed, speed, dt)
        end_pace(entities, slot)
    elif meeting.has_final_speed:
        ask_for(actor, slot, _towards_final(meeting, own_m, time_s, speed, final, dt), speed, dt)
    else:
        accel = 2 * (own_m / time_s - speed) / time_s
        ask_for(actor, slot, speed + accel * dt, speed, dt)


@stage
def _towards_final(
    meeting: Meeting, distance_m: float, time_s: float, speed: float, final: float, dt_s: float
) -> float:
    """The next speed on two ramps of equal and opposite slope that end at the final speed,
    with a wait between them where the slower would otherwise have to reverse."""
    steady_m = meeting.steady_m + meeting.steady_s * final
    if steady_m > 0:
        distance_m, time_s = distance_m - steady_m, time_s - steady_m / max(final, TOLERANCE)
        if distance_m < TOLERANCE or time_s < TOLERANCE:
            return final
    on_ramp = max(2 * distance_m / time_s - final, 0.0)
    if meeting.on_last_ramp:
        return on_ramp
    surplus = 2 * distance_m - (speed + final) * time_s
    root = math.sqrt(surplus * surplus + (time_s * (final - speed)) ** 2)
    accel = (surplus + math.copysign(root, surplus)) / (time_s * time_s)
    if speed + final + accel * time_s < 0:
        speed -= dt_s * (speed * speed + final * final) / (2 * distance_m)
        meeting.on_last_ramp = speed <= 0
        return max(speed, 0.0)
    if (speed + accel * dt_s - on_ramp) * accel >= 0:
        meeting.on_last_ramp = True
        return on_ramp
    return speed + accel * dt_s
