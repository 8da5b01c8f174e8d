"""Steers and paces a vehicle with any plant along a path, from inside a kernel.

Steering is the path's own curvature plus pure pursuit of a carrot on its tangent, so a vehicle
that is on its path stays there instead of cutting corners. `steer_onto` needs no knots, and so
also serves callers that follow a lane.
"""

import math

from navcore.arrays import Record, Records
from navcore.kernels.jit import inline
from plant.constants import GRAVITY_MPS2
from plant.energy import slip_ratio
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
SPEED_GAIN_PER_S = 2.0
LAGS_AHEAD = 2.0
"""A plant that lags gets a carrot farther ahead, by this many of its lags."""
TICKS_AHEAD = 4.0
"""The carrot is at least this many ticks ahead, or a long tick would overshoot."""
LEAST_LOOK_AHEAD = 0.7
"""In wheelbases."""
BLEND_S = 0.25
"""Curvature is averaged over this time either way, as the wheels cannot be turned at once."""
LEAST_BLEND_M = 0.2
TRIM_GAIN = 0.4
MOST_TRIM = 0.3
"""The share of full lock that may go to making up for slip."""
CREEP_MPS = 0.3
"""A planned stop along the way is passed at this speed, so that no profile can stall a vehicle."""
THERE_M = 0.05
"""Closer than this to where it must stop, a vehicle just brakes."""
ENDED_M = 0.15
STANDING_MPS = 0.1


class Follower(Record):
    """A vehicle's place on one run of its path: a stretch without a change of direction."""

    first: int  # the run's first and last knots
    last: int
    piece: int
    s_m: float
    offset_m: float  # to the left of the path, seen along the body
    trim_per_m: float  # curvature added for what the tyres' slip takes away


class Handling(Record):
    """How a vehicle is driven."""

    look_ahead_s: float
    goal_gain: float  # beta, in 1/s
    damping: float  # gamma, in 1/s; equal to beta, the vehicle holds its path's speed
    accel_mps2: float
    decel_mps2: float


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
def look_ahead_m(model: PlantModel, state: State, look_ahead_s: float, dt_s: float) -> float:
    """How far ahead the carrot lies."""
    ahead_s = max(look_ahead_s + LAGS_AHEAD * RESPONSE_LAG_S[state.kind], TICKS_AHEAD * dt_s)
    return max(ahead_s * abs(state.speed_mps), LEAST_LOOK_AHEAD * model.wheelbase_m)


@inline
def pursuit_curvature(offset_m: float, cos_error: float, sin_error: float, ahead_m: float) -> float:
    """Of the arc to a carrot `ahead_m` along a line, from `offset_m` to its left.

    The error is the direction of travel less the line's.
    """
    carrot_left_m = -offset_m * cos_error - ahead_m * sin_error
    squared_m2 = ahead_m * ahead_m + offset_m * offset_m
    if ahead_m * cos_error < offset_m * sin_error:  # behind the vehicle: turn round
        return math.copysign(2.0 / math.sqrt(squared_m2), carrot_left_m)
    return 2.0 * carrot_left_m / squared_m2


@inline
def steer_onto(
    model: PlantModel,
    state: State,
    offset_m: float,
    cos_path: float,
    sin_path: float,
    curvature_per_m: float,
    ahead_m: float,
    reverse: bool,
) -> float:
    """The steering angle for a rear axle that is `offset_m` to the left of a path.

    The path's direction, and left, are those of a body that lies along it. Its curvature is the
    change of heading for each metre driven; take it from a little ahead.
    """
    cos_error = state.cos_heading * cos_path + state.sin_heading * sin_path
    sin_error = state.sin_heading * cos_path - state.cos_heading * sin_path
    direction = -1.0 if reverse else 1.0
    if state.kind != KINEMATIC:
        # Tyres slip, so that the axle does not go quite where the body points. The steady angle
        # is used: feeding back the measured one makes the steering shimmy near the grip limit.
        lateral = state.g_cross_mps2 + direction * curvature_per_m * state.speed_mps**2
        slip = slip_ratio(
            lateral, state.g_normal_mps2, model.energy.cornering_stiffness, state.grip
        )
        sin_error -= direction * math.copysign(slip, lateral)
    curvature_per_m += pursuit_curvature(direction * offset_m, cos_error, sin_error, ahead_m)
    return arctan(direction * curvature_per_m * model.wheelbase_m)


@inline
def _curvature_ahead(follower: Follower, knots: Records, state: State, dt_s: float) -> float:
    speed = abs(state.speed_mps)
    middle_m = follower.s_m + speed * (0.5 * dt_s + RESPONSE_LAG_S[state.kind])
    half_m = max(speed * BLEND_S, LEAST_BLEND_M)
    first, last = follower.first, follower.last
    from_m, to_m = max(middle_m - half_m, knots[first].s_m), min(middle_m + half_m, knots[last].s_m)
    if to_m - from_m < THERE_M:
        return curvature_of(knots, follower.piece)
    before = heading_at(knots, piece_at(knots, follower.piece, first, last, from_m), from_m)
    after = heading_at(knots, piece_at(knots, follower.piece, first, last, to_m), to_m)
    return (after - before) / (to_m - from_m)


@inline
def steer_along(
    follower: Follower,
    knots: Records,
    model: PlantModel,
    state: State,
    ahead_m: float,
    shift_m: float,
    dt_s: float,
) -> float:
    """The steering angle that holds a located vehicle `shift_m` to the left of its path."""
    piece = max(follower.piece, 0)
    knot, offset_m = knots[piece], follower.offset_m - shift_m
    chord_rad = 0.5 * (knot.heading_rad * 1.0 + knots[piece + 1].heading_rad)
    turn_rad = heading_at(knots, piece, follower.s_m) - chord_rad
    cos, sin = knot.cos - turn_rad * knot.sin, knot.sin + turn_rad * knot.cos
    curvature = _curvature_ahead(follower, knots, state, dt_s)
    if state.kind != KINEMATIC and not knot.reverse:
        step = TRIM_GAIN * offset_m * abs(state.speed_mps) * dt_s / ahead_m**3
        most = MOST_TRIM * model.max_steer_rad / model.wheelbase_m
        follower.trim_per_m = clamp(follower.trim_per_m - step, -most, most)
        curvature += follower.trim_per_m
    return steer_onto(model, state, offset_m, cos, sin, curvature, ahead_m, knot.reverse)


@inline
def pace(
    follower: Follower, knots: Records, state: State, goal_gain: float, damping: float, dt_s: float
) -> float:
    """The goal's pull and its damping, with the change of the path's speed fed forward."""
    piece, s_m = max(follower.piece, 0), follower.s_m
    speed = -state.speed_mps if knots[piece].reverse else state.speed_mps
    here = squared_speed_at(knots, piece, s_m)
    step_m = max(speed * (dt_s + 2.0 * RESPONSE_LAG_S[state.kind]), THERE_M)
    ahead = piece_at(knots, piece, follower.first, follower.last, s_m + step_m)
    level = math.sqrt(1.0 - (state.g_along_mps2 * (1.0 / GRAVITY_MPS2)) ** 2)
    change = level * (squared_speed_at(knots, ahead, s_m + step_m) - here) / (2.0 * step_m)
    wanted = max(math.sqrt(here), CREEP_MPS)
    if change < 0.0:  # one that is behind its profile has less to lose
        change *= clamp((speed - 0.5 * CREEP_MPS) / (wanted - 0.5 * CREEP_MPS), 0.0, 1.0)
    # A pull that would overshoot within one tick is scaled down as a whole.
    return (change + goal_gain * wanted - damping * speed) / max(1.0, damping * dt_s)


@inline
def stopping_cap(state: State, free_m: float, decel_mps2: float, dt_s: float) -> float:
    """The stopping governor: the most acceleration after which it still stops in `free_m`."""
    if free_m < THERE_M:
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


@inline
def follow(
    follower: Follower,
    knots: Records,
    handling: Handling,
    model: PlantModel,
    state: State,
    command: Command,
    dt_s: float,
) -> None:
    """Command one tick along the run, at its speeds, to a stop at its end. `locate` first."""
    ahead_m = look_ahead_m(model, state, handling.look_ahead_s, dt_s)
    command.steer_rad = steer_along(follower, knots, model, state, ahead_m, 0.0, dt_s)
    accel = min(
        pace(follower, knots, state, handling.goal_gain, handling.damping, dt_s),
        stopping_cap(state, left_in_run_m(follower, knots), handling.decel_mps2, dt_s),
    )
    command.accel_mps2 = clamp(accel, -handling.decel_mps2, handling.accel_mps2)
    command.pedals, command.reverse = False, knots[follower.piece].reverse
