"""Entities' footprints as oriented boxes."""

import math

from navcore.kernels.geometry import Box
from navcore.kernels.jit import inline, stage
from openscenario.kernels.records import Actor

_STEEPEST_ROAD = 0.25


@stage
def box_of(actor: Actor, x_m: float, y_m: float, heading_rad: float) -> Box:
    """The footprint that an entity has with its reference point there."""
    body, cos, sin = actor.box, math.cos(heading_rad), math.sin(heading_rad)
    x_m += body.ahead_m * cos - body.left_m * sin
    y_m += body.ahead_m * sin + body.left_m * cos
    return Box(x_m, y_m, cos, sin, body.length_m / 2, body.width_m / 2)


@inline
def footprint(actor: Actor) -> Box:
    return box_of(actor, actor.pose.x_m, actor.pose.y_m, actor.pose.heading_rad)


@inline
def on_one_level(first: Actor, second: Actor) -> bool:
    """False for one on a bridge and one beneath it."""
    rise = second.pose.z_m + second.lift_m - first.pose.z_m - first.lift_m
    run = abs(second.pose.x_m - first.pose.x_m) + abs(second.pose.y_m - first.pose.y_m)
    return abs(rise) <= (first.box.top_m if rise > 0 else second.box.top_m) + _STEEPEST_ROAD * run
