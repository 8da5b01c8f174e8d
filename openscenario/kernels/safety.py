"""Watches every pair of nearby entities for contact, least gap and least time to collision."""

import math
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Int32, Int32s, Record, Records
from navcore.kernels.geometry import Box, clearance_m, radius_m, separation_m, time_to_contact_s
from navcore.kernels.jit import inline, kernel, stage
from openscenario.kernels.boxes import footprint, on_one_level
from openscenario.kernels.records import NOBODY, TOLERANCE, Actor, Entities

HORIZON_M = 200.0
"""Pairs whose centres are further apart are not looked at."""


class Least(Record):
    """The least that a measure has been for one entity: when, and against whom."""

    value: float
    time_s: float
    other: Int32


class Exposure(Record):
    gap: Least
    time_to_collision: Least


class Blip(Record):
    """What the search needs of an entity, kept small because it is read for every pair."""

    x_m: float
    y_m: float
    radius_m: float
    east_mps: float
    north_mps: float
    gap_m: float
    time_s: float
    """Its least gap and time to collision so far."""
    cos: float
    sin: float
    column: Int32
    row: Int32
    next: Int32
    """In the same bucket of the grid."""


class Watch(NamedTuple):
    exposures: Records
    blips: Records
    """Both by actor."""
    buckets: Int32s
    """As many as a power of two."""
    contacts: Int32s
    """[pairs, 2]: the actors that touch."""


@kernel
def watch_pairs(entities: Entities, watch: Watch) -> int:
    """Returns how many pairs touch, which may be more than `contacts` has room for."""
    for bucket in range(len(watch.buckets)):
        watch.buckets[bucket] = NOBODY
    touching = 0
    for own in range(len(entities.actors)):
        actor, blip = entities.actors[own], watch.blips[own]
        if not actor.present or actor.id == NOBODY:
            continue
        _fill(blip, actor, watch.exposures[own])
        for cell in range(9):
            column, row = blip.column + cell % 3 - 1, blip.row + cell // 3 - 1
            other: Any = np.int64(watch.buckets[_bucket(watch, column, row)])
            while other != NOBODY:
                near = watch.blips[other]
                in_cell = near.column == column and near.row == row
                if in_cell and _may_matter(blip, near) and _compare(entities, watch, own, other):
                    if touching < len(watch.contacts):
                        watch.contacts[touching, 0], watch.contacts[touching, 1] = other, own
                    touching += 1
                other = near.next
        if own < len(entities.lateral):  # background vehicles are not compared with each other
            bucket = _bucket(watch, blip.column, blip.row)
            blip.next, watch.buckets[bucket] = watch.buckets[bucket], own
    return touching


@inline
def _bucket(watch: Watch, column: int, row: int) -> int:
    return (column + 92821 * row) & (len(watch.buckets) - 1)


@inline
def _fill(blip: Blip, actor: Actor, exposure: Exposure) -> None:
    box = footprint(actor)
    blip.x_m, blip.y_m, blip.cos, blip.sin = box.x_m, box.y_m, box.cos, box.sin
    blip.radius_m, blip.east_mps, blip.north_mps = radius_m(box), actor.east_mps, actor.north_mps
    blip.gap_m, blip.time_s = exposure.gap.value, exposure.time_to_collision.value
    blip.column, blip.row = math.floor(box.x_m / HORIZON_M), math.floor(box.y_m / HORIZON_M)


@inline
def _may_matter(a: Blip, b: Blip) -> bool:
    """Whether the circles round two entities leave room for a contact or a new least."""
    east, north, reach = b.x_m - a.x_m, b.y_m - a.y_m, a.radius_m + b.radius_m
    squared = east * east + north * north
    if squared > HORIZON_M * HORIZON_M:
        return False
    if squared <= (reach + max(a.gap_m, b.gap_m)) ** 2:
        return True
    to_east, to_north = b.east_mps - a.east_mps, b.north_mps - a.north_mps
    closing, speed_squared = -east * to_east - north * to_north, to_east**2 + to_north**2
    if closing <= 0 or closing * closing < (squared - reach * reach) * speed_squared:
        return False
    return math.sqrt(squared) - reach < max(a.time_s, b.time_s) * math.sqrt(speed_squared)


@stage
def _compare(entities: Entities, watch: Watch, own: int, other: int) -> bool:
    """Note any new least for a pair, and return whether they touch."""
    first, second = entities.actors[own], entities.actors[other]
    if first.tow == other or second.tow == own or not on_one_level(first, second):
        return False
    a, b = watch.blips[own], watch.blips[other]
    box_a, box_b = _box(a, first), _box(b, second)
    gap_m = max(separation_m(box_a, box_b), 0.0)
    if gap_m < max(a.gap_m, b.gap_m) - TOLERANCE:
        gap_m = clearance_m(box_a, box_b)
    time_s = time_to_contact_s(box_a, box_b, b.east_mps - a.east_mps, b.north_mps - a.north_mps)
    for blip, row, against in ((a, own, second.id), (b, other, first.id)):
        exposure = watch.exposures[row]
        blip.gap_m = _lower(exposure.gap, gap_m, against, entities.clock.time_s)
        blip.time_s = _lower(exposure.time_to_collision, time_s, against, entities.clock.time_s)
    return gap_m == 0


@inline
def _box(blip: Blip, actor: Actor) -> Box:
    half_length_m, half_width_m = actor.body.length_m / 2, actor.body.width_m / 2
    return Box(blip.x_m, blip.y_m, blip.cos, blip.sin, half_length_m, half_width_m)


@inline
def _lower(least: Least, value: float, other: int, time_s: float) -> float:
    if value < least.value - TOLERANCE or (value == 0 and least.value > 0):
        least.value, least.other, least.time_s = value, other, time_s
    return least.value
