"""Collisions, least gap and least time to collision, for every pair of nearby entities.

The broad phase is a spatial hash of bounding circles; the narrow phase compares oriented boxes.
"""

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


class Minimum(Record):
    """The least value of a measure for one entity, with when and against whom it was reached."""

    value: float
    time_s: float
    other: Int32


class SafetyMetrics(Record):
    gap: Minimum
    time_to_collision: Minimum


class Proxy(Record):
    """What the broad phase needs of an entity, kept small because it is read for every pair."""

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


class PairSearch(NamedTuple):
    metrics_by_actor: Records
    proxies: Records
    """Both by actor."""
    buckets: Int32s
    """As many as a power of two."""
    contacts: Int32s
    """[pairs, 2]: the actors that touch."""


@kernel
def compare_pairs(entities: Entities, search: PairSearch) -> int:
    """Returns how many pairs touch, which may be more than `contacts` has room for."""
    for bucket in range(len(search.buckets)):
        search.buckets[bucket] = NOBODY
    touching = 0
    for own in range(len(entities.actors)):
        actor, proxy = entities.actors[own], search.proxies[own]
        if not actor.present or actor.id == NOBODY:
            continue
        _fill(proxy, actor, search.metrics_by_actor[own])
        for cell in range(9):
            column, row = proxy.column + cell % 3 - 1, proxy.row + cell // 3 - 1
            other: Any = np.int64(search.buckets[_bucket(search, column, row)])
            while other != NOBODY:
                near = search.proxies[other]
                in_cell = near.column == column and near.row == row
                if (
                    in_cell
                    and _passes_broad_phase(proxy, near)
                    and _compare(entities, search, own, other)
                ):
                    if touching < len(search.contacts):
                        search.contacts[touching, 0], search.contacts[touching, 1] = other, own
                    touching += 1
                other = near.next
        if own < len(entities.lateral):  # background vehicles are not compared with each other
            bucket = _bucket(search, proxy.column, proxy.row)
            proxy.next, search.buckets[bucket] = search.buckets[bucket], own
    return touching


@inline
def _bucket(search: PairSearch, column: int, row: int) -> int:
    return (column + 92821 * row) & (len(search.buckets) - 1)


@inline
def _fill(proxy: Proxy, actor: Actor, metrics: SafetyMetrics) -> None:
    box = footprint(actor)
    proxy.x_m, proxy.y_m, proxy.cos, proxy.sin = box.x_m, box.y_m, box.cos, box.sin
    proxy.radius_m, proxy.east_mps, proxy.north_mps = radius_m(box), actor.east_mps, actor.north_mps
    proxy.gap_m, proxy.time_s = metrics.gap.value, metrics.time_to_collision.value
    proxy.column, proxy.row = math.floor(box.x_m / HORIZON_M), math.floor(box.y_m / HORIZON_M)


@inline
def _passes_broad_phase(a: Proxy, b: Proxy) -> bool:
    """Whether the circles round two entities allow a contact or a new minimum."""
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
def _compare(entities: Entities, search: PairSearch, own: int, other: int) -> bool:
    """Note any new minimum for a pair, and return whether they touch."""
    first, second = entities.actors[own], entities.actors[other]
    if first.tow == other or second.tow == own or not on_one_level(first, second):
        return False
    a, b = search.proxies[own], search.proxies[other]
    box_a, box_b = _box(a, first), _box(b, second)
    gap_m = max(separation_m(box_a, box_b), 0.0)
    if gap_m < max(a.gap_m, b.gap_m) - TOLERANCE:
        gap_m = clearance_m(box_a, box_b)
    time_s = time_to_contact_s(box_a, box_b, b.east_mps - a.east_mps, b.north_mps - a.north_mps)
    for proxy, row, against in ((a, own, second.id), (b, other, first.id)):
        metrics = search.metrics_by_actor[row]
        proxy.gap_m = _update_minimum(metrics.gap, gap_m, against, entities.clock.time_s)
        proxy.time_s = _update_minimum(
            metrics.time_to_collision, time_s, against, entities.clock.time_s
        )
    return gap_m == 0


@inline
def _box(proxy: Proxy, actor: Actor) -> Box:
    half_length_m, half_width_m = actor.box.length_m / 2, actor.box.width_m / 2
    return Box(proxy.x_m, proxy.y_m, proxy.cos, proxy.sin, half_length_m, half_width_m)


@inline
def _update_minimum(minimum: Minimum, value: float, other: int, time_s: float) -> float:
    if value < minimum.value - TOLERANCE or (value == 0 and minimum.value > 0):
        minimum.value, minimum.other, minimum.time_s = value, other, time_s
    return minimum.value
