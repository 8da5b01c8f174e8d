"""Whether a vehicle may appear at a place, by the true shapes of the fleet vehicles.

Entering the road and changing lanes are jumps, which no sweep foretells. A *sweep* is the ground
that a body will cover along its way, as a row of *outlines*.
"""

import math

from navcore.arrays import Record, Records
from navcore.kernels.geometry import Box, separation_m
from navcore.kernels.linked_jit import inline, stage
from navsim.traffic.rules.places import HEADROOM_M, box_of, may_meet
from navsim.traffic.rules.records import Car, Sim, Status, Track
from roadnet.geometry import lane_pose

MARGIN_M = 0.35
"""Kept between bodies. Two lorries in the middle of their lanes are twice as far apart."""
ALIGNED = 0.7
"""The cosine from which two bodies go the same way."""
FACING = -0.3
"""And that below which they come towards each other."""


class Outline(Record):
    """The middle of a body, when its odometer will read `odometer_m`."""

    x_m: float
    y_m: float
    z_m: float
    cos: float
    sin: float
    odometer_m: float
    track: int


class BodySweep(Record):
    car: int
    count: int
    """Of its outlines, of which the first is the body as the tick begins."""
    tick: int
    from_m: float
    """The odometer at which the others were worked out."""
    half_length_m: float
    half_width_m: float
    west_m: float
    south_m: float
    east_m: float
    north_m: float


@inline
def outline_box(sweep: BodySweep, outline: Outline) -> Box:
    x_m, y_m, cos, sin = outline.x_m, outline.y_m, outline.cos, outline.sin
    return Box(x_m, y_m, cos, sin, sweep.half_length_m, sweep.half_width_m)


@inline
def has_room(sim: Sim, car: Car, lane: Track, pos_m: float) -> bool:
    return len(sim.sweeps) == 0 or _has_room(sim, car, lane, pos_m)


@stage
def _has_room(sim: Sim, car: Car, lane: Track, pos_m: float) -> bool:
    """The place includes the way that the car needs to stop."""
    tail = lane_pose(sim.tracks, sim.points, lane.index, pos_m - car.length_m)
    front = lane_pose(sim.tracks, sim.points, lane.index, pos_m)
    heading_rad = math.atan2(front.y_m - tail.y_m, front.x_m - tail.x_m)
    cos, sin, half_m = math.cos(heading_rad), math.sin(heading_rad), 0.5 * car.length_m
    half_width_m = 0.5 * sim.drivers[car.driver].width_m
    body = Box(front.x_m - half_m * cos, front.y_m - half_m * sin, cos, sin, half_m, half_width_m)
    braking = _lengthened(body, car.speed_mps**2 / (2.0 * car.brake_mps2))
    for row in range(len(sim.sweeps)):
        sweep = sim.sweeps[row]
        other = sim.cars[sweep.car]
        if other.status == Status.DRIVING and other.index != car.index:
            if _is_on_body(sim, body, front.z_m, lane, other, 0.0):
                return False
            if _is_in_sweep(sim, body, braking, front.z_m, lane, sweep, sim.outlines[row]):
                return False
    for row in range(sim.run[0].active_count if car.has_plant else 0):
        other = sim.cars[sim.active[row]]
        if other.status == Status.DRIVING and not other.has_plant:
            ahead_m = max(other.reach_m - other.odometer_m, 0.0)
            if _is_on_body(sim, body, front.z_m, lane, other, ahead_m):
                return False
    return True


@inline
def _lengthened(box: Box, ahead_m: float) -> Box:
    half_m = 0.5 * ahead_m
    x_m, y_m = box.x_m + half_m * box.cos, box.y_m + half_m * box.sin
    return Box(x_m, y_m, box.cos, box.sin, box.half_length_m + half_m, box.half_width_m)


@inline
def _is_on_body(sim: Sim, body: Box, z_m: float, lane: Track, other: Car, ahead_m: float) -> bool:
    near_m = 2.0 * body.half_length_m + other.length_m + ahead_m
    if abs(other.x_m - body.x_m) > near_m or abs(other.y_m - body.y_m) > near_m:
        return False
    if abs(other.z_m - z_m) > HEADROOM_M or not may_meet(lane, sim.tracks[other.track]):
        return False
    return separation_m(body, _lengthened(box_of(sim, other), ahead_m)) < MARGIN_M


@inline
def _is_in_sweep(
    sim: Sim, body: Box, braking: Box, z_m: float, lane: Track, sweep: BodySweep, outlines: Records
) -> bool:
    """One may get in ahead of a vehicle that can stop behind it, but not across its way."""
    owner = sim.cars[sweep.car]
    near_m = 2.0 * (braking.half_length_m + sweep.half_length_m)
    if not sweep.west_m - near_m < body.x_m < sweep.east_m + near_m:
        return False
    is_behind = False
    for index in range(sweep.count):
        outline = outlines[index]
        if index + 1 < sweep.count and outlines[index + 1].odometer_m <= owner.odometer_m:
            continue
        if abs(outline.z_m - z_m) > HEADROOM_M or not may_meet(lane, sim.tracks[outline.track]):
            continue
        cos = outline.cos * body.cos + outline.sin * body.sin
        is_bound = outline.odometer_m <= owner.reach_m
        own = braking if is_bound and cos <= ALIGNED else body
        if separation_m(own, outline_box(sweep, outline)) < MARGIN_M:
            is_behind = is_behind or cos > ALIGNED
            if is_bound or not is_behind or cos < FACING:
                return True
    return False
