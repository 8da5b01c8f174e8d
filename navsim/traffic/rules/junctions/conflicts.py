"""Conflict zones: keeps bodies apart inside junctions, whoever has the right of way.

A vehicle reserves a zone from when it can no longer stop short of it until its tail is out. Nobody
enters a zone that another has reserved. Of two that have passed their gates and have reserved
nothing yet, the lower ticket goes first, so that they cannot deadlock.
"""

import math
from enum import IntEnum

from navcore.arrays import Int8, Int32, Record
from navcore.kernels.linked_jit import inline
from navsim.traffic.rules.driving import following_speed, halt_within, halting_speed, slow_to
from navsim.traffic.rules.records import (
    HALTING_MPS,
    INSIDE,
    LINE,
    NONE,
    STOP_MARGIN_M,
    Car,
    Hold,
    JunctionVisit,
    Sim,
)

PATIENCE_S = 4.0
"""A vehicle that has stood in a jam for this long loses its turn to those that can get through."""


class ConflictType(IntEnum):
    CROSS = 0
    MERGE = 1
    DIVERGE = 2


class ConflictZone(Record):
    """Where a passage meets another. Bodies can touch only between `start_m` and `end_m`."""

    other: Int32
    conflict: Int8
    yields: bool
    gate: Int8
    """The last gate before the zone."""
    other_gate: Int8
    start_m: float
    """Infinite where the two never come close."""
    end_m: float
    other_start_m: float
    other_end_m: float
    slack_m: float
    """At a merge: by how much two may be nearer than their lanes' stated lengths say."""


@inline
def avoid_conflicts(sim: Sim, car: Car, visit: JunctionVisit) -> None:
    passage = sim.tracks[visit.passage]
    pos_m = car.odometer_m - visit.line_m
    for row in range(passage.first_conflict, passage.first_conflict + passage.conflict_count):
        zone = sim.zones[row]
        if sim.ticket_counts[sim.zone_others[row]] == 0 or pos_m >= zone.end_m:
            continue
        index = sim.tracks[zone.other].first_visit
        while index != NONE:
            other = sim.visits[index]
            foe = sim.cars[other.car]
            if other.ticket[LINE] and foe.index != car.index and foe.owner != car.index:
                _avoid(sim, car, visit, zone, foe, other)
            index = other.after


@inline
def _avoid(
    sim: Sim, car: Car, visit: JunctionVisit, zone: ConflictZone, foe: Car, other: JunctionVisit
) -> None:
    pos_m, foe_pos_m = car.odometer_m - visit.line_m, foe.odometer_m - other.line_m
    if foe_pos_m - foe.length_m >= zone.other_end_m:
        return
    # How far the foe's front is ahead, measured from the lane that the two share.
    lead_m = foe_pos_m - pos_m
    if zone.conflict == ConflictType.MERGE:
        lead_m += zone.end_m - zone.other_end_m
    reserves = car.reach_m - visit.line_m > zone.start_m
    foe_reserves = foe.reach_m - other.line_m > zone.other_start_m
    can_follow = zone.conflict != ConflictType.CROSS and foe_reserves and lead_m > 0.0
    space_m = lead_m - foe.length_m - max(zone.slack_m - sim.drivers[car.driver].min_gap_m, 0.0)
    behind_mps = following_speed(sim, car, foe, space_m) if can_follow else 0.0
    if reserves or zone.conflict == ConflictType.DIVERGE:
        if can_follow and foe_pos_m > 0.0:
            slow_to(car, behind_mps, Hold.LEADER)
        elif can_follow and zone.conflict == ConflictType.MERGE:
            slow_to(car, behind_mps, Hold.CROSSING_TRAFFIC)
        return
    is_stuck = foe.standing_s > PATIENCE_S and foe.hold != Hold.CROSSING_TRAFFIC
    ticket, foe_ticket = visit.ticket[zone.gate], other.ticket[zone.other_gate]
    if not foe_reserves and (is_stuck or foe_ticket == 0 or 0 < ticket < foe_ticket):
        return
    driver, dt_s = sim.drivers[car.driver], sim.run[0].dt_s
    free_m = _waiting_place_m(sim, car, visit, zone, foe, other) - pos_m
    free_m = max(free_m, min(car.reach_m - car.odometer_m, zone.start_m - pos_m))
    hold = Hold.JAM if is_stuck else Hold.CROSSING_TRAFFIC
    if lead_m > foe.length_m and behind_mps > halting_speed(car, driver, free_m, dt_s):
        slow_to(car, behind_mps, hold)
    else:
        halt_within(car, driver, free_m, dt_s, hold)
    if car.hold == hold:
        car.waits_for = foe.index


@inline
def _waiting_place_m(
    sim: Sim, car: Car, visit: JunctionVisit, zone: ConflictZone, foe: Car, other: JunctionVisit
) -> float:
    """Where on its passage the car lets the foe pass.

    One who crosses rolls up to the zone. One who merges, or has a waiting
    point, stays at its gate. A junction without extent has a line that is set back.
    """
    passage = sim.tracks[visit.passage]
    margin_m = passage.line_offset_m if passage.is_set_back else STOP_MARGIN_M
    turns_inside = passage.inside_m < math.inf and passage.inside_m <= zone.start_m
    gate_m = passage.inside_m if turns_inside else 0.0
    will_stand = foe.speed_mps < HALTING_MPS
    will_stand |= foe.halt_m - foe.length_m < other.line_m + zone.other_end_m
    stays_out = will_stand and (car.has_plant or car.speed_mps < HALTING_MPS)
    is_before = visit.ticket[INSIDE if turns_inside else LINE] == 0
    if is_before and (turns_inside or stays_out or zone.conflict == ConflictType.MERGE):
        return gate_m - margin_m
    return zone.start_m - margin_m
