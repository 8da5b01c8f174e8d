"""Plane geometry for kernels: angles, and oriented bounding boxes.

Boxes are compared by the separating axis theorem: two of them are apart exactly if their
projections are apart on one of their four axes.
"""

import math
from typing import Any, NamedTuple

from navcore.kernels.jit import formula, inline, stage


@formula
def wrapped(angle_rad: float) -> float:
    """The same direction, within ±π."""
    if abs(angle_rad) <= math.pi:
        return angle_rad
    return (angle_rad + math.pi) % math.tau - math.pi


@formula
def turn_between(from_rad: Any, to_rad: Any) -> Any:
    """The shorter turn between two directions, positive to the left. Takes arrays too."""
    return (to_rad - from_rad + math.pi) % math.tau - math.pi


class Box(NamedTuple):
    """A rectangle by its centre and the direction of its length."""

    x_m: float
    y_m: float
    cos: float
    sin: float
    half_length_m: float
    half_width_m: float


@inline
def grown(box: Box, margin_m: float) -> Box:
    half_length_m, half_width_m = box.half_length_m + margin_m, box.half_width_m + margin_m
    return Box(box.x_m, box.y_m, box.cos, box.sin, half_length_m, half_width_m)


@inline
def radius_m(box: Box) -> float:
    """Of the bounding circle."""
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
    """How far `a` goes along itself until, projected on this axis, it is `gap_m` from `b`."""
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


@stage
def time_to_contact_s(a: Box, b: Box, east_mps: float, north_mps: float) -> float:
    """When the boxes would touch if `b` kept this velocity relative to `a`; infinite if never."""
    first, last = 0.0, math.inf
    for x, y in ((a.cos, a.sin), (-a.sin, a.cos), (b.cos, b.sin), (-b.sin, b.cos)):
        apart = (b.x_m - a.x_m) * x + (b.y_m - a.y_m) * y
        reach = reach_m(a, x, y) + reach_m(b, x, y)
        speed = east_mps * x + north_mps * y
        if abs(speed) > 1e-6:
            middle, half = -apart / speed, reach / abs(speed)
            first, last = max(first, middle - half), min(last, middle + half)
        elif abs(apart) > reach:
            return math.inf
    return first if first <= last else math.inf
