"""Vehicles' footprints as oriented boxes, and the ground that they sweep."""

import math
from typing import NamedTuple

from navcore.arrays import Floats
from navcore.kernels.geometry import Box
from navcore.kernels.jit import inline
from plant.records import PlantModel, State

CORNER_SPEED = 2.0
"""No corner of a body moves faster than this many times its rear axle."""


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
def along_m(box: Box, x_m: float, y_m: float) -> float:
    """How far a point lies ahead of the box's centre."""
    return (x_m - box.x_m) * box.cos + (y_m - box.y_m) * box.sin


@inline
def stored_box(fields: Floats) -> Box:
    return Box(fields[0], fields[1], fields[2], fields[3], fields[4], fields[5])


@inline
def store_box(fields: Floats, box: Box) -> None:
    fields[0], fields[1], fields[2], fields[3], fields[4], fields[5] = box
