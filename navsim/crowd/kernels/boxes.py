"""Oriented rectangles: footprints, and the ground that they sweep."""

import math
from typing import NamedTuple

from navcore.arrays import Floats
from navcore.kernels.jit import inline
from plant.records import PlantModel, State

CORNER_SPEED = 2.0
"""No corner of a body moves faster than this many times its rear axle."""


class Box(NamedTuple):
    x_m: float
    y_m: float
    cos: float
    sin: float
    half_length_m: float
    half_width_m: float


class Shape(NamedTuple):
    """A vehicle's footprint about its rear axle."""

    centre_ahead_m: float
    half_length_m: float
    half_width_m: float


@inline
def shape_of(model: PlantModel) -> Shape:
    return Shape(model.centre_ahead_m, 0.5 * model.length_m, 0.5 * model.width_m)


@inline
def swing_m(shape: Shape) -> float:
    """From the rear axle to the farthest corner."""
    return math.sqrt((abs(shape.centre_ahead_m) + shape.half_length_m) ** 2 + shape.half_width_m**2)


@inline
def swept(shape: Shape, x_m: float, y_m: float, cos: float, sin: float, ahead_m: float) -> Box:
    """What a body covers while its rear axle goes straight `ahead_m`, or back if negative."""
    centre_m = shape.centre_ahead_m + 0.5 * ahead_m
    half_length_m = shape.half_length_m + 0.5 * abs(ahead_m)
    x_m, y_m = x_m + centre_m * cos, y_m + centre_m * sin
    return Box(x_m, y_m, cos * 1.0, sin * 1.0, half_length_m, shape.half_width_m)


@inline
def footprint(model: PlantModel, state: State) -> Box:
    return swept(shape_of(model), state.x_m, state.y_m, state.cos_heading, state.sin_heading, 0.0)


@inline
def grown(box: Box, margin_m: float) -> Box:
    half_length_m, half_width_m = box.half_length_m + margin_m, box.half_width_m + margin_m
    return Box(box.x_m, box.y_m, box.cos, box.sin, half_length_m, half_width_m)


@inline
def radius_m(box: Box) -> float:
    return math.sqrt(box.half_length_m**2 + box.half_width_m**2)


@inline
def reach_m(box: Box, east: float, north: float) -> float:
    """How far the box reaches from its centre along a direction, times that vector's length."""
    along, across = east * box.cos + north * box.sin, north * box.cos - east * box.sin
    return box.half_length_m * abs(along) + box.half_width_m * abs(across)


@inline
def separation_m(a: Box, b: Box) -> float:
    """The widest gap along either box's axes: negative exactly where they overlap, and never
    more than the distance between them."""
    east_m, north_m = b.x_m - a.x_m, b.y_m - a.y_m
    cos, sin = abs(a.cos * b.cos + a.sin * b.sin), abs(a.cos * b.sin - a.sin * b.cos)
    a_long, a_wide = a.half_length_m, a.half_width_m
    b_long, b_wide = b.half_length_m, b.half_width_m
    return max(
        abs(east_m * a.cos + north_m * a.sin) - a_long - cos * b_long - sin * b_wide,
        abs(north_m * a.cos - east_m * a.sin) - a_wide - sin * b_long - cos * b_wide,
        abs(east_m * b.cos + north_m * b.sin) - b_long - cos * a_long - sin * a_wide,
        abs(north_m * b.cos - east_m * b.sin) - b_wide - sin * a_long - cos * a_wide,
    )


@inline
def _entry_m(a: Box, b: Box, gap_m: float, east: float, north: float) -> float:
    """How far `a` goes along itself until its shadow on this axis is `gap_m` from that of `b`."""
    apart_m = abs((b.x_m - a.x_m) * east + (b.y_m - a.y_m) * north)
    open_m = apart_m - reach_m(a, east, north) - reach_m(b, east, north) - gap_m
    return max(open_m, 0.0) / max(abs(a.cos * east + a.sin * north), 1e-9)


@inline
def travel_to_m(a: Box, b: Box, gap_m: float) -> float:
    """How far `a` goes, forwards or back, to come within `gap_m` of `b`, given that it will."""
    return max(
        _entry_m(a, b, gap_m, a.cos, a.sin),
        _entry_m(a, b, gap_m, b.cos, b.sin),
        _entry_m(a, b, gap_m, -b.sin, b.cos),
    )


@inline
def stored_box(fields: Floats) -> Box:
    return Box(fields[0], fields[1], fields[2], fields[3], fields[4], fields[5])


@inline
def store_box(fields: Floats, box: Box) -> None:
    fields[0], fields[1], fields[2], fields[3], fields[4], fields[5] = box
