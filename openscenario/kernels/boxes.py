"""Gaps and contact between entities' footprints."""

import math

from navcore.kernels.jit import inline, stage
from navsim.crowd.kernels.boxes import Box, reach_m, separation_m
from openscenario.kernels.records import Actor

_STEEPEST_ROAD = 0.25


@stage
def box_of(actor: Actor, x_m: float, y_m: float, heading_rad: float) -> Box:
    """The footprint that an entity has with its reference point there."""
    body, cos, sin = actor.body, math.cos(heading_rad), math.sin(heading_rad)
    x_m += body.ahead_m * cos - body.left_m * sin
    y_m += body.ahead_m * sin + body.left_m * cos
    return Box(x_m, y_m, cos, sin, body.length_m / 2, body.width_m / 2)


@inline
def footprint(actor: Actor) -> Box:
    return box_of(actor, actor.pose.x_m, actor.pose.y_m, actor.pose.heading_rad)


@inline
def shrunk(distance_m: float, by_m: float) -> float:
    """A signed distance between centres as a gap between sides."""
    return math.copysign(max(abs(distance_m) - by_m, 0.0), distance_m)


@stage
def _nearest_corner_m2(own: Box, other: Box) -> float:
    nearest = math.inf
    for corner in range(4):
        ahead = other.half_length_m * (2 * (corner & 1) - 1)
        left = other.half_width_m * ((corner & 2) - 1)
        east = other.x_m + ahead * other.cos - left * other.sin - own.x_m
        north = other.y_m + ahead * other.sin + left * other.cos - own.y_m
        along = shrunk(east * own.cos + north * own.sin, own.half_length_m)
        across = shrunk(north * own.cos - east * own.sin, own.half_width_m)
        nearest = min(nearest, along * along + across * across)
    return nearest


@stage
def clearance_m(a: Box, b: Box) -> float:
    """The shortest distance between two boxes; 0 if they touch."""
    if separation_m(a, b) <= 0:
        return 0.0
    return math.sqrt(min(_nearest_corner_m2(a, b), _nearest_corner_m2(b, a)))


@inline
def on_one_level(first: Actor, second: Actor) -> bool:
    """False for one on a bridge and one beneath it."""
    rise = second.pose.z_m + second.lift_m - first.pose.z_m - first.lift_m
    run = abs(second.pose.x_m - first.pose.x_m) + abs(second.pose.y_m - first.pose.y_m)
    return abs(rise) <= (first.body.top_m if rise > 0 else second.body.top_m) + _STEEPEST_ROAD * run


@stage
def time_to_contact_s(a: Box, b: Box, east_mps: float, north_mps: float) -> float:
    """When the boxes would touch if `b` kept this velocity relative to `a`; infinite if never."""
    first, last = 0.0, math.inf
    for x, y in ((a.cos, a.sin), (-a.sin, a.cos), (b.cos, b.sin), (-b.sin, b.cos)):
        apart, reach = (
            (b.x_m - a.x_m) * x + (b.y_m - a.y_m) * y,
            reach_m(a, x, y) + reach_m(b, x, y),
        )
        speed = east_mps * x + north_mps * y
        if abs(speed) > 1e-6:
            middle, half = -apart / speed, reach / abs(speed)
            first, last = max(first, middle - half), min(last, middle + half)
        elif abs(apart) > reach:
            return math.inf
    return first if first <= last else math.inf
