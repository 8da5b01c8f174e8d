"""Hands the script's line and speed to the driver of each entity that has a plant."""

import math
from enum import IntEnum

from navcore.arrays import Floats, Int8, Int32, Record, Records
from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel
from openscenario.kernels.drivers.probes import probe
from openscenario.kernels.records import Actor, Entities, Lateral, Longitudinal, World
from plant.governors import cornering_accel, stopping_decel, stopping_distance
from plant.records import RESPONSE_LAG_S, Command, Fleet, PlantModel, State
from plant.tracking.path_follower import (
    LOOK_AHEAD_S,
    SPEED_GAIN_PER_S,
    LineReference,
    SpeedControl,
    SpeedReference,
    command_speed,
    command_steering,
    look_ahead_m,
)
from plant.tracking.preview import Preview, previewed_speed
from plant.tracking.waypoints import set_unlimited
from roadnet.opendrive.kernels.coordinates import facing
from roadnet.opendrive.kernels.tables import NO_ROAD, Pose

BRAKING_GRIP_USE, CORNERING_GRIP_USE = 0.9, 0.75
"""The shares of the tyres' grip that the driver counts on."""
SPEED_SLACK_MPS, OFFSET_SLACK_M = 1.0, 0.5
"""Further than this from the script, an entity is reported as not following it."""
_CURVE_PROBES = 16
"""Curvature is sampled this often within the braking distance."""
PREVIEW_POINTS = _CURVE_PROBES + 2
_SHORTEST_PROBE_M = 3.0
_CURVE_DECEL_SHARE = 0.5
"""The share of its braking that the driver plans with before a curve."""
_STOPPED_MPS = 0.05


class Cause(IntEnum):
    """Why an entity is not where, or as fast as, the script wants."""

    NONE = 0
    BRAKING = 1
    POWER = 2
    CORNERING = 3
    STEERING = 4


class PlantBinding(Record):
    """Ties the plant in the same slot to its entity."""

    entity: Int32
    static_stability: float
    hand_steers: bool
    hand_paces: bool
    """The command's steering, or its pedals, are set from outside."""
    cause: Int8
    speed_error_mps: float
    offset_error_m: float
    """The largest since `cause` was last NONE."""


@kernel
def command_plants(
    world: World,
    entities: Entities,
    fleet: Fleet,
    bindings: Records,
    caps_mps: Floats,
    scouts: Records,
    preview: Preview,
) -> None:
    dt = entities.clock.dt_s
    for slot in range(len(bindings)):
        binding, state, command = bindings[slot], fleet.states[slot], fleet.commands[slot]
        if not state.active:
            continue
        actor, pace = entities.actors[binding.entity], entities.longitudinal[binding.entity]
        model, offset_m, speed_error, corner_mps = fleet.models[state.vehicle], 0.0, 0.0, math.inf
        if not binding.hand_paces:
            scouts[0] = actor.pose
            corner_mps = _cornering_cap(world, actor, binding, state, scouts[0], preview)
            cap = caps_mps[binding.entity]
            _pace(actor, pace, state, command, min(corner_mps, cap), dt)
            speed_error = abs(state.speed_mps) - min(
                abs(pace.wanted_mps - pace.wanted_mps2 * dt), cap
            )
        if not binding.hand_steers:
            scouts[0] = actor.pose
            course = entities.lateral[binding.entity]
            offset_m = _steer(world, actor, course, model, state, command, scouts[0], dt)
        _judge(binding, speed_error, offset_m, corner_mps < abs(pace.wanted_mps))


@inline
def _braking_limit(actor: Actor, state: State) -> float:
    most = min(BRAKING_GRIP_USE * state.grip * state.g_normal_mps2, actor.limits.decel_mps2)
    uphill = state.g_along_mps2 if state.speed_mps >= 0 else -state.g_along_mps2
    return stopping_decel(most, uphill)


@inline
def _cornering_cap(
    world: World, actor: Actor, binding: PlantBinding, state: State, scout: Pose, preview: Preview
) -> float:
    """The speed from which every curve within braking distance can be taken."""
    holds = CORNERING_GRIP_USE * min(state.grip, binding.static_stability) * state.g_normal_mps2
    style, speed, lag_s = preview.style, abs(state.speed_mps), 1 / SPEED_GAIN_PER_S
    style.lateral_mps2 = cornering_accel(holds, state.g_cross_mps2)
    style.decel_mps2 = _CURVE_DECEL_SHARE * _braking_limit(actor, state)
    range_m = stopping_distance(speed + 1, style.decel_mps2, lag_s)
    step_m = math.copysign(max(range_m / _CURVE_PROBES, _SHORTEST_PROBE_M), state.speed_mps)
    count = min(math.ceil(range_m / abs(step_m)) + 1, PREVIEW_POINTS)
    probe(world, actor, scout, 0.0, 0.0)
    for step in range(count):
        heading = scout.heading_rad
        probe(world, actor, scout, (step + 1) * step_m, step_m)
        curvature = wrapped(scout.heading_rad - heading) / step_m
        set_unlimited(preview.points[step], step * abs(step_m), curvature)
    return previewed_speed(preview, count, speed * lag_s)


@inline
def _pace(
    actor: Actor, pace: Longitudinal, state: State, command: Command, cap_mps: float, dt_s: float
) -> None:
    moving = abs(state.speed_mps) > _STOPPED_MPS
    reverse = state.speed_mps < 0 if moving else pace.wanted_mps < 0
    direction = -1.0 if reverse else 1.0
    end_mps, accel = direction * pace.wanted_mps, direction * pace.wanted_mps2
    gain = min(SPEED_GAIN_PER_S, 1 / dt_s)
    ceiling_mps2 = 2 * gain * (cap_mps - direction * state.speed_mps)
    if end_mps <= 0 or cap_mps < _STOPPED_MPS:  # it should be standing by now, so no easing off
        ceiling_mps2 = -math.inf
    control = SpeedControl(actor.limits.accel_mps2, _braking_limit(actor, state), gain, gain)
    wanted = SpeedReference(end_mps - accel * dt_s, accel, reverse)
    command_speed(wanted, control, ceiling_mps2, state, command, dt_s)


@inline
def _steer(
    world: World,
    actor: Actor,
    course: Lateral,
    model: PlantModel,
    state: State,
    command: Command,
    scout: Pose,
    dt_s: float,
) -> float:
    """Returns how far the entity is to the left of where it should be."""
    speed = max(abs(state.speed_mps), 1.0)
    direction = -1.0 if command.reverse else 1.0
    probe(world, actor, scout, 0.0, 0.0)
    heading, offset_m = scout.heading_rad, 0.0
    if actor.trajectory.stop > actor.trajectory.first:
        east, north = state.x_m - scout.x_m, state.y_m - scout.y_m
        offset_m = north * math.cos(heading) - east * math.sin(heading)
    elif scout.road != NO_ROAD:
        offset_m = facing(scout.yaw_rad) * scout.offset_m - course.left_m
        heading += math.atan(direction * course.left_mps / speed)
    # The plant lags, so it is steered for the curve that it is about to reach.
    span_m, before = direction * speed * (2 * RESPONSE_LAG_S[state.kind] + dt_s), scout.heading_rad
    probe(world, actor, scout, span_m, span_m)
    curvature = wrapped(scout.heading_rad - before) / abs(span_m)
    curvature += direction * course.left_mps2 / (speed * speed)
    ahead_m = look_ahead_m(model, state, LOOK_AHEAD_S, dt_s)
    cos, sin = math.cos(heading), math.sin(heading)
    line = LineReference(offset_m, cos, sin, curvature, ahead_m, command.reverse)
    command_steering(line, model, state, command)
    return offset_m


@inline
def _judge(binding: PlantBinding, speed_error: float, offset_m: float, is_cornering: bool) -> None:
    """A shortfall begins past the slack, and ends within half of it."""
    excess = max(abs(speed_error) / SPEED_SLACK_MPS, abs(offset_m) / OFFSET_SLACK_M)
    if binding.cause == Cause.NONE and excess > 1:
        binding.speed_error_mps = binding.offset_error_m = 0.0
        if abs(speed_error) <= SPEED_SLACK_MPS:
            binding.cause = Cause.STEERING.value
        elif speed_error > 0:
            binding.cause = Cause.BRAKING.value
        else:
            binding.cause = Cause.CORNERING.value if is_cornering else Cause.POWER.value
    elif excess < 0.5:
        binding.cause = Cause.NONE.value
    if binding.cause != Cause.NONE:
        binding.speed_error_mps = max(binding.speed_error_mps, abs(speed_error))
        binding.offset_error_m = max(binding.offset_error_m, abs(offset_m))
