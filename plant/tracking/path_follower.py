"""The control law of every simulation: pure pursuit and speed control, each with feed-forward.

`command_steering` adds pure pursuit of a look-ahead point on the path's tangent to the path's own
curvature, so a vehicle that is on its path stays there instead of cutting corners. `command_speed`
tracks a wanted speed, below a ceiling that the simulation sets for what is in the way.

A simulation that follows lanes makes its own `LineReference` and `SpeedReference`. One that
follows knots gets them from `line_along` and `speed_along`.
"""

import math
from typing import NamedTuple

from navcore.arrays import Record, Records
from navcore.kernels.jit import inline
from plant.constants import GRAVITY_MPS2
from plant.energy.model import slip_ratio
from plant.governors import stopping_speed
from plant.records import KINEMATIC, RESPONSE_LAG_S, Command, PlantModel, State
from plant.tracking.knots import (
    curvature_of,
    heading_at,
    piece_at,
    run_end,
    squared_speed_at,
)
from plant.trig import arctan, clamp

LOOK_AHEAD_S = 0.5
"""Pure pursuit aims at a point that is this much driving time ahead."""
SPEED_GAIN_PER_S = 2.0
"""The acceleration commanded for each m/s of speed error."""
LAGS_AHEAD = 2.0
"""A plant that lags looks farther ahead, by this many of its lags."""
TICKS_AHEAD = 4.0
"""The look-ahead is at least this many ticks ahead, or a long tick would overshoot."""
QUICK_LOCK_S, SLOW_LOCK_AHEAD, LOCK_TIME_BLEND = 1.0, 1.5, 0.4
"""Steering that takes longer than the first to reach full lock looks farther ahead, by the second
times the excess, and blends over the third's share of that time. With less, a haul truck on `full`
swings from lock to lock."""
LEAST_LOOK_AHEAD = 0.7
"""In wheelbases."""
BLEND_S = 0.25
"""Curvature is averaged over this time either way, as the wheels cannot be turned at once."""
LEAST_BLEND_M = 0.2
TRIM_GAIN = 0.4
"""Of the integral term that removes the offset left by the tyres' slip."""
MOST_TRIM = 0.3
"""The share of full lock that may go to making up for slip."""
CREEP_MPS = 0.3
"""A planned stop along the way is passed at this speed, so that no profile can stall a vehicle."""
AT_STOP_M = 0.05
"""Closer than this to where it must stop, a vehicle just brakes."""
ENDED_M, STANDING_MPS = 0.15, 0.1
"""A run has ended once the vehicle is this near to its end, and slower than this."""


class Follower(Record):
    """A vehicle's place on one run of its path: a stretch without a change of direction."""

    first: int  # the run's first and last knots
    last: int
    piece: int
    s_m: float
    offset_m: float  # to the left of the path, seen along the body
    trim_per_m: float  # curvature added for what the tyres' slip takes away


class LineReference(NamedTuple):
    """The path beside the rear axle. Its direction, and left, are those of a body along it."""

    offset_m: float
    """Of the rear axle, to the left of the path."""
    cos: float
    sin: float
    curvature_per_m: float
    """The change of heading for each metre driven, taken from a little ahead."""
    look_ahead_m: float
    reverse: bool


class SpeedReference(NamedTuple):
    """The speed wanted now and its rate of change, both in the direction of travel."""

    speed_mps: float
    accel_mps2: float
    reverse: bool


class SpeedControl(NamedTuple):
    """The most acceleration and braking to command, and the gains in 1/s on the wanted and on the
    actual speed. With equal gains the vehicle holds the wanted speed."""

    accel_mps2: float
    decel_mps2: float
    goal_gain: float
    damping: float


@inline
def begin_run(follower: Follower, knots: Records, piece: int, last: int) -> None:
    """Start on the run that begins with `piece`, in a path that ends at the knot `last`."""
    follower.first = follower.piece = piece
    follower.last, follower.s_m = run_end(knots, piece, last), knots[piece].s_m


@inline
def locate(follower: Follower, knots: Records, state: State) -> None:
    """Move the follower on to the vehicle's foot on the path."""
    piece = max(follower.piece, 0)
    while True:
        knot = knots[piece]
        east_m, north_m = state.x_m - knot.x_m, state.y_m - knot.y_m
        ahead_m = east_m * knot.cos + north_m * knot.sin
        along_m = -ahead_m if knot.reverse else ahead_m
        length_m = knots[piece + 1].s_m - knot.s_m
        if along_m < length_m or piece + 1 >= follower.last:
            break
        piece += 1
    follower.piece, follower.s_m = piece, knot.s_m + along_m
    # The curve bulges out of its chord.
    within_m = clamp(along_m, 0.0, length_m)
    bulge_m = 0.5 * curvature_of(knots, piece) * within_m * (length_m - within_m)
    follower.offset_m = north_m * knot.cos - east_m * knot.sin
    follower.offset_m += -bulge_m if knot.reverse else bulge_m


@inline
def _lock_time_s(model: PlantModel) -> float:
    return model.max_steer_rad / model.max_steer_rate_rps


@inline
def look_ahead_m(model: PlantModel, state: State, look_ahead_s: float, dt_s: float) -> float:
    """The look-ahead distance of pure pursuit."""
    ahead_s = max(look_ahead_s + LAGS_AHEAD * RESPONSE_LAG_S[state.kind], TICKS_AHEAD * dt_s)
    if state.kind != KINEMATIC:
        ahead_s += SLOW_LOCK_AHEAD * max(_lock_time_s(model) - QUICK_LOCK_S, 0.0)
    return max(ahead_s * abs(state.speed_mps), LEAST_LOOK_AHEAD * model.wheelbase_m)


@inline
def _pursuit_arc(offset_m: float, cos_error: float, sin_error: float, ahead_m: float) -> float:
    """Of the arc to a point `ahead_m` along a line, from `offset_m` to its left.

    The error is the direction of travel less the line's.
    """
    target_left_m = -offset_m * cos_error - ahead_m * sin_error
    squared_m2 = ahead_m * ahead_m + offset_m * offset_m
    if ahead_m * cos_error < offset_m * sin_error:  # behind the vehicle: turn round
        return math.copysign(2.0 / math.sqrt(squared_m2), target_left_m)
    return 2.0 * target_left_m / squared_m2


@inline
def command_steering(
    line: LineReference, model: PlantModel, state: State, command: Command
) -> None:
    cos_error = state.cos_heading * line.cos + state.sin_heading * line.sin
    sin_error = state.sin_heading * line.cos - state.cos_heading * line.sin
    direction = -1.0 if line.reverse else 1.0
    if state.kind != KINEMATIC:
        # Tyres slip, so that the axle does not go quite where the body points. The steady angle
        # is used: feeding back the measured one makes the steering shimmy near the grip limit.
        sin_error -= direction * _slip_rad(
            state, direction * line.curvature_per_m, model.rear_stiffness
        )
    pursuit = _pursuit_arc(direction * line.offset_m, cos_error, sin_error, line.look_ahead_m)
    curvature = direction * (line.curvature_per_m + pursuit)
    command.steer_rad = arctan(curvature * model.wheelbase_m)
    if state.kind != KINEMATIC:  # understeer: the front tyres slip more than the rear ones
        front_rad = _slip_rad(state, curvature, model.front_stiffness)
        command.steer_rad += (
            direction * front_rad * (1.0 - model.front_stiffness / model.rear_stiffness)
        )


@inline
def _slip_rad(state: State, curvature_per_m: float, stiffness: float) -> float:
    """The steady slip angle on this curve and this slope, signed as the tyres' force."""
    lateral = state.g_cross_mps2 + curvature_per_m * state.speed_mps**2
    return math.copysign(slip_ratio(lateral, state.g_normal_mps2, stiffness, state.grip), lateral)


@inline
def command_speed(
    wanted: SpeedReference,
    control: SpeedControl,
    ceiling_mps2: float,
    state: State,
    command: Command,
    dt_s: float,
) -> None:
    """`ceiling_mps2` is the most that the simulation allows: see `stopping_cap`."""
    speed = -state.speed_mps if wanted.reverse else state.speed_mps
    accel = wanted.accel_mps2 + control.goal_gain * wanted.speed_mps - control.damping * speed
    accel /= max(1.0, control.damping * dt_s)  # or a long tick would overshoot
    command.accel_mps2 = clamp(min(accel, ceiling_mps2), -control.decel_mps2, control.accel_mps2)
    command.pedals, command.torques, command.reverse = False, False, wanted.reverse


@inline
def _curvature_ahead(
    follower: Follower, knots: Records, model: PlantModel, state: State, dt_s: float
) -> float:
    speed = abs(state.speed_mps)
    middle_m = follower.s_m + speed * (0.5 * dt_s + RESPONSE_LAG_S[state.kind])
    half_m = max(speed * max(BLEND_S, LOCK_TIME_BLEND * _lock_time_s(model)), LEAST_BLEND_M)
    first, last = follower.first, follower.last
    from_m, to_m = max(middle_m - half_m, knots[first].s_m), min(middle_m + half_m, knots[last].s_m)
    if to_m - from_m < AT_STOP_M:
        return curvature_of(knots, follower.piece)
    before = heading_at(knots, piece_at(knots, follower.piece, first, last, from_m), from_m)
    after = heading_at(knots, piece_at(knots, follower.piece, first, last, to_m), to_m)
    return (after - before) / (to_m - from_m)


@inline
def line_along(
    follower: Follower,
    knots: Records,
    model: PlantModel,
    state: State,
    look_ahead_s: float,
    shift_m: float,
    dt_s: float,
) -> LineReference:
    """The line `shift_m` to the left of a located vehicle's path. Also updates its trim."""
    piece, ahead_m = max(follower.piece, 0), look_ahead_m(model, state, look_ahead_s, dt_s)
    knot, offset_m = knots[piece], follower.offset_m - shift_m
    chord_rad = 0.5 * (knot.heading_rad * 1.0 + knots[piece + 1].heading_rad)
    turn_rad = heading_at(knots, piece, follower.s_m) - chord_rad
    cos, sin = knot.cos - turn_rad * knot.sin, knot.sin + turn_rad * knot.cos
    curvature = _curvature_ahead(follower, knots, model, state, dt_s)
    if state.kind != KINEMATIC and not knot.reverse:
        step = TRIM_GAIN * offset_m * abs(state.speed_mps) * dt_s / ahead_m**3
        most = MOST_TRIM * model.max_steer_rad / model.wheelbase_m
        follower.trim_per_m = clamp(follower.trim_per_m - step, -most, most)
        curvature += follower.trim_per_m
    return LineReference(offset_m, cos, sin, curvature, ahead_m, knot.reverse)


@inline
def speed_along(follower: Follower, knots: Records, state: State, dt_s: float) -> SpeedReference:
    """The path's speed at a located vehicle, and its change over the plant's response time."""
    piece, s_m = max(follower.piece, 0), follower.s_m
    speed = -state.speed_mps if knots[piece].reverse else state.speed_mps
    here = squared_speed_at(knots, piece, s_m)
    step_m = max(speed * (dt_s + 2.0 * RESPONSE_LAG_S[state.kind]), AT_STOP_M)
    ahead = piece_at(knots, piece, follower.first, follower.last, s_m + step_m)
    level = math.sqrt(1.0 - (state.g_along_mps2 * (1.0 / GRAVITY_MPS2)) ** 2)
    change = level * (squared_speed_at(knots, ahead, s_m + step_m) - here) / (2.0 * step_m)
    wanted = max(math.sqrt(here), CREEP_MPS)
    if change < 0.0:  # one that is behind its profile has less to lose
        change *= clamp((speed - 0.5 * CREEP_MPS) / (wanted - 0.5 * CREEP_MPS), 0.0, 1.0)
    return SpeedReference(wanted, change, knots[piece].reverse)


@inline
def stopping_cap(state: State, free_m: float, decel_mps2: float, dt_s: float) -> float:
    """The stopping governor: the most acceleration after which it still stops in `free_m`."""
    if free_m < AT_STOP_M:
        return -math.inf
    lag_s, speed = RESPONSE_LAG_S[state.kind], abs(state.speed_mps)
    allowed = stopping_speed(free_m - 0.5 * speed * dt_s, decel_mps2, lag_s + 0.5 * dt_s)
    gaining = state.accel_mps2 if state.speed_mps >= 0.0 else -state.accel_mps2
    return (allowed - speed - lag_s * max(gaining, 0.0)) / max(dt_s, lag_s)


@inline
def left_in_run_m(follower: Follower, knots: Records) -> float:
    return knots[follower.last].s_m - follower.s_m


@inline
def has_ended_run(follower: Follower, knots: Records, state: State) -> bool:
    return left_in_run_m(follower, knots) < ENDED_M and abs(state.speed_mps) < STANDING_MPS
