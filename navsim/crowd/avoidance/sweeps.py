"""Swept-volume tests: where a body that moves along a path first comes too close to a box."""

import math
from typing import NamedTuple

from navcore.arrays import Records
from navcore.kernels.geometry import Box, radius_m, reach_m, separation_m, travel_to_m
from navcore.kernels.jit import inline, stage
from navsim.crowd.avoidance.records import SPAN_SLACK_M, Reservation
from navsim.crowd.kernels.boxes import Shape, along_m, stored_box, swept, swing_m
from plant.tracking.knots import piece_at, piece_far_at, position_at

PIECE_ERROR_M = 0.1
"""How much closer a turning body may seem in the next piece of its path."""
LEAST_GAP_SHARE = 0.7


class SweptPath(NamedTuple):
    """Part of a vehicle's path, with the body that moves along it."""

    piece: int
    """At or before `from_m`."""
    last: int
    from_m: float
    to_m: float
    centre_ahead_m: float
    half_length_m: float
    half_width_m: float


@inline
def stretch_of(reservation: Reservation, from_m: float, to_m: float) -> SweptPath:
    piece = reservation.held_piece if from_m >= reservation.held_m else reservation.from_piece
    return SweptPath(
        piece, reservation.last, from_m, to_m,
        reservation.centre_ahead_m, reservation.half_length_m, reservation.half_width_m,
    )  # fmt: skip


@inline
def part_of(stretch: SweptPath, piece: int, from_m: float, to_m: float) -> SweptPath:
    return SweptPath(
        piece, stretch.last, from_m, to_m,
        stretch.centre_ahead_m, stretch.half_length_m, stretch.half_width_m,
    )  # fmt: skip


@inline
def _shape(stretch: SweptPath) -> Shape:
    return Shape(stretch.centre_ahead_m, stretch.half_length_m, stretch.half_width_m)


@inline
def piece_box(knots: Records, shape: Shape, piece: int, from_m: float, to_m: float) -> Box:
    knot = knots[piece]
    x_m, y_m = position_at(knots, piece, from_m)
    return swept(
        shape, x_m, y_m, knot.cos, knot.sin, from_m - to_m if knot.reverse else to_m - from_m
    )


@inline
def first_box(knots: Records, stretch: SweptPath) -> Box:
    """The body at the start of a stretch."""
    piece = piece_at(knots, stretch.piece, stretch.piece, stretch.last, stretch.from_m)
    return piece_box(knots, _shape(stretch), piece, stretch.from_m, stretch.from_m)


@inline
def next_box(knots: Records, stretch: SweptPath, piece: int, s_m: float) -> tuple[Box, int, float]:
    """What the body sweeps from `s_m` to the end of that piece, the piece, and where it ends."""
    piece = piece_at(knots, piece, piece, stretch.last, s_m)
    end_m = stretch.to_m if piece + 1 >= stretch.last else min(knots[piece + 1].s_m, stretch.to_m)
    return piece_box(knots, _shape(stretch), piece, s_m, end_m), piece, end_m


@inline
def eased_gap_m(gap_m: float, apart_m: float) -> float:
    """The gap to keep from something that is `apart_m` away already.

    Errors in tracking may leave two vehicles closer than they should be. They must still be able
    to part, so they are only kept from closing in further.
    """
    if apart_m >= gap_m:
        return gap_m
    return max(apart_m - PIECE_ERROR_M, min(apart_m, LEAST_GAP_SHARE * gap_m) - 1e-3)


@stage
def first_touch_m(
    knots: Records, stretch: SweptPath, box: Box, gap_m: float, least_m: float
) -> float:
    """Where along the stretch the body first comes within `gap_m` of the box; else infinity.

    For a body that starts closer than that, the gap is eased, but not below `least_m`.
    """
    shape, piece, s_m = _shape(stretch), stretch.piece, stretch.from_m
    near_m = radius_m(box) + swing_m(shape) + gap_m
    while s_m < stretch.to_m:
        sweep, piece, end_m = next_box(knots, stretch, piece, s_m)
        x_m, y_m = position_at(knots, piece, s_m)
        far_m = math.sqrt((x_m - box.x_m) ** 2 + (y_m - box.y_m) ** 2) - near_m
        if far_m > end_m - s_m:
            s_m += far_m
            if s_m < stretch.to_m:
                piece = piece_far_at(knots, piece, stretch.last, s_m)
            continue
        apart_m = separation_m(sweep, box)
        if apart_m < gap_m:
            body = piece_box(knots, shape, piece, s_m, s_m)
            gap_m = max(eased_gap_m(gap_m, separation_m(first_box(knots, stretch), box)), least_m)
            if apart_m < gap_m:
                return min(s_m + travel_to_m(body, box, gap_m), end_m)
        s_m = end_m
    return math.inf


@stage
def first_crossing_m(
    knots: Records, mine: SweptPath, theirs: SweptPath, gap_m: float, least_m: float
) -> float:
    """Where along `mine` the body first comes within `gap_m` of what `theirs` sweeps."""
    start = first_box(knots, mine)
    axle_x_m = start.x_m - mine.centre_ahead_m * start.cos
    axle_y_m = start.y_m - mine.centre_ahead_m * start.sin
    near_m = mine.to_m - mine.from_m + swing_m(_shape(mine)) + swing_m(_shape(theirs)) + gap_m
    piece, s_m, touch_m = theirs.piece, theirs.from_m, math.inf
    while s_m < theirs.to_m:
        sweep, piece, end_m = next_box(knots, theirs, piece, s_m)
        x_m, y_m = position_at(knots, piece, s_m)
        far_m = math.sqrt((x_m - axle_x_m) ** 2 + (y_m - axle_y_m) ** 2) - near_m
        if far_m > end_m - s_m:
            s_m += far_m
        else:
            touch_m, s_m = min(touch_m, first_touch_m(knots, mine, sweep, gap_m, least_m)), end_m
    return touch_m


@stage
def enclosing(knots: Records, stretch: SweptPath, body: Box) -> Box:
    """A box along `body` that holds it and all that the stretch sweeps."""
    back_m, ahead_m = -body.half_length_m, body.half_length_m
    right_m, left_m = -body.half_width_m, body.half_width_m
    cos, sin, piece, s_m = body.cos, body.sin, stretch.piece, stretch.from_m
    while s_m < stretch.to_m:
        box, piece, s_m = next_box(knots, stretch, piece, s_m)
        east_m, north_m = box.x_m - body.x_m, box.y_m - body.y_m
        middle_m, long_m = east_m * cos + north_m * sin, reach_m(box, cos, sin)
        across_m, wide_m = north_m * cos - east_m * sin, reach_m(box, -sin, cos)
        back_m, ahead_m = min(back_m, middle_m - long_m), max(ahead_m, middle_m + long_m)
        right_m, left_m = min(right_m, across_m - wide_m), max(left_m, across_m + wide_m)
    middle_m, across_m = 0.5 * (back_m + ahead_m), 0.5 * (right_m + left_m)
    return Box(
        body.x_m + middle_m * cos - across_m * sin, body.y_m + middle_m * sin + across_m * cos,
        cos, sin, ahead_m - middle_m, left_m - across_m,
    )  # fmt: skip


@inline
def bars_span(box: Box, other: Reservation) -> bool:
    """A quick test that is sure only when it says yes, and reads no knots: whether the box lies
    along the other's way, and leaves its body no room to pass on either side within its span."""
    span, body = stored_box(other.span), stored_box(other.body)
    at_m = along_m(span, box.x_m, box.y_m)
    across_m = (box.y_m - span.y_m) * span.cos - (box.x_m - span.x_m) * span.sin
    held_m = along_m(span, body.x_m, body.y_m) + other.half_length_m + other.held_m - other.from_m
    end_m = span.half_length_m - SPAN_SLACK_M - other.half_length_m - other.half_width_m
    room_m = span.half_width_m - SPAN_SLACK_M + abs(across_m) - box.half_width_m
    return other.is_onward & (held_m < at_m) & (at_m < end_m) & (room_m < 2.0 * other.half_width_m)


@inline
def runs_into(knots: Records, stretch: SweptPath, start: Box, box: Box) -> bool:
    """A quick test that is sure only when it says yes: whether the axle is inside the box
    after driving as far as the box's centre is from `start`, the body where the stretch begins."""
    s_m = stretch.from_m + math.sqrt((box.x_m - start.x_m) ** 2 + (box.y_m - start.y_m) ** 2)
    s_m = min(s_m, stretch.to_m)
    x_m, y_m = position_at(knots, piece_far_at(knots, stretch.piece, stretch.last, s_m), s_m)
    east_m, north_m = x_m - box.x_m, y_m - box.y_m
    return (abs(east_m * box.cos + north_m * box.sin) < box.half_length_m) & (
        abs(north_m * box.cos - east_m * box.sin) < box.half_width_m + stretch.half_width_m
    )
