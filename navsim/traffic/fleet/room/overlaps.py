"""Finds where one sweep first overlaps another, outline by outline, by separating axes."""

import math
from typing import NamedTuple

from navcore.kernels.geometry import radius_m, separation_m
from navcore.kernels.jit import inline, stage
from navsim.traffic.fleet.room.sweeps import SPACING_M, Sweeps
from navsim.traffic.rules.following import braking_distance
from navsim.traffic.rules.places import HEADROOM_M, may_meet
from navsim.traffic.rules.records import NONE, Car, Sim
from navsim.traffic.rules.room import Outline, outline_box

CORNER_SPEED = 1.5
"""In a turn a corner of a body goes up to this much faster than the odometer."""
FOLLOWING = 0.3
"""The cosine from which one body may follow another, as round a tight corner."""
HEIGHT_MARGIN_M = 1.5
"""An outline has the height of its front, and on a slope the rest lies higher or lower."""
LANE_JUMP_M = 5.0
"""Where lanes do not join, two outlines of a sweep lie up to this much further apart."""


class Room(NamedTuple):
    """How far a car may go, for one other vehicle."""

    limit_m: float
    """Its odometer. Infinitely low if it is in the overlap already."""
    cos: float
    """Between the two bodies, where they would first touch."""


class SweptStretch(NamedTuple):
    """The part of a sweep to keep clear of, by the odometer of its vehicle."""

    row: int
    until_m: float
    bound_m: float
    """It will get this far, however it brakes."""


@stage
def find_room(
    sim: Sim,
    sweeps: Sweeps,
    own: int,
    until_m: float,
    other: int,
    other_until_m: float,
    margin_m: float,
) -> Room:
    """How far one sweep stays clear of another, each up to a reading of its odometer."""
    outlines, bound_m = sweeps.outlines[own], sweeps.outlines[other, 0].odometer_m
    if sweeps.rows[other].car != NONE:
        car, leader = sim.cars[sweeps.rows[own].car], sim.cars[sweeps.rows[other].car]
        bound_m += least_way_m(sim, car, leader.speed_mps, sim.drivers[leader.driver].decel_mps2)
    stretch, spare_m = SweptStretch(other, other_until_m, bound_m), 0.0
    for index in range(sweeps.rows[own].count):
        clear_m = outlines[index - 1].odometer_m if index else -math.inf
        if clear_m > until_m:
            break
        clear_m = min(clear_m + spare_m / CORNER_SPEED, outlines[index].odometer_m)
        cos, spare_m = _overlap(sim, sweeps, own, index, stretch, margin_m)
        if cos < math.inf:
            return Room(clear_m, cos)
    return Room(math.inf, 1.0)


@inline
def least_way_m(sim: Sim, car: Car, leader_mps: float, decel_mps2: float) -> float:
    """That a leader still covers. It is never counted on to brake more gently than oneself."""
    return braking_distance(leader_mps, max(decel_mps2, car.brake_mps2), sim.run[0].dt_s)


@inline
def _overlap(
    sim: Sim, sweeps: Sweeps, own: int, index: int, stretch: SweptStretch, margin_m: float
) -> tuple[float, float]:
    """The least cosine at which one of our outlines touches the other's, or infinity. Then the
    room to spare, if it touches none.

    A vehicle that goes ahead counts from where it would stand if it braked now.
    """
    outline, others = sweeps.outlines[own, index], sweeps.outlines[stretch.row]
    box, sweep = outline_box(sweeps.rows[own], outline), sweeps.rows[stretch.row]
    near_m = radius_m(box) + radius_m(outline_box(sweep, others[0])) + margin_m
    way_m = outline.odometer_m - sweeps.outlines[own, 0].odometer_m
    least, spare_m, row = math.inf, math.inf, 0
    while row < sweep.count:
        theirs, before_m = others[row], others[row - 1].odometer_m if row else -math.inf
        is_beyond = row > 0 and before_m >= stretch.until_m
        if is_beyond and before_m >= stretch.bound_m:
            break
        apart_m = math.sqrt((theirs.x_m - box.x_m) ** 2 + (theirs.y_m - box.y_m) ** 2) - near_m
        cos = box.cos * theirs.cos + box.sin * theirs.sin
        if cos > FOLLOWING and theirs.odometer_m - others[0].odometer_m < way_m:
            counts = row + 1 == sweep.count or others[row + 1].odometer_m > stretch.bound_m
        else:
            counts = not is_beyond
        if counts and apart_m < CORNER_SPEED * SPACING_M and _are_level(sim, outline, theirs):
            gap_m = separation_m(box, outline_box(sweep, theirs)) - margin_m
            spare_m = min(spare_m, max(gap_m, 0.0))
            least = min(least, cos) if gap_m < 0.0 else least
        row += max(int((apart_m - LANE_JUMP_M) / (CORNER_SPEED * SPACING_M)), 1)
    return least, spare_m


@inline
def _are_level(sim: Sim, own: Outline, other: Outline) -> bool:
    if abs(own.z_m - other.z_m) > HEADROOM_M + HEIGHT_MARGIN_M:
        return False
    return other.track == NONE or may_meet(sim.tracks[own.track], sim.tracks[other.track])
