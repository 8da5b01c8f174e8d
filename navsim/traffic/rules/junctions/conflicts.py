"""Conflict zones: keeps bodies apart inside junctions, whoever has the right of way.

A vehicle reserves a zone from when it can no longer stop short of it until its tail is out. Nobody
enters a zone that another has reserved. Of two that have passed their gates and have reserved
nothing yet, the lower ticket goes first, so that they cannot deadlock.
"""

from navcore.kernels.jit import inline
from navsim.traffic.rules.driving import following_speed, halt_within, halting_speed, slow_to
from navsim.traffic.rules.records import (
    HALTING_MPS,
    LINE,
    NONE,
    STOP_MARGIN_M,
    Car,
    ConflictType,
    ConflictZone,
    Hold,
    Sim,
    Track,
    Visit,
)

PATIENCE_S = 4.0
"""A vehicle that has stood in a jam for this long loses its turn to those that can get through."""


@inline
def avoid_conflicts(sim: Sim, car: Car, visit: Visit) -> None:
    passage = sim.tracks[visit.passage]
    pos_m = car.odometer_m - visit.line_m
    for row in range(passage.first_conflict, passage.first_conflict + passage.conflict_count):
        zone = sim.zones[row]
        if sim.ticket_counts[zone.other] == 0 or pos_m >= zone.end_m:
            continue
        index = sim.tracks[zone.other].first_visit
        while index != NONE:
            other = sim.visits[index]
            foe = sim.cars[other.car]
            if other.ticket[LINE] and foe.index != car.index and foe.owner != car.index:
                _avoid(sim, car, visit, zone, foe, other)
            index = other.after


@inline
def _avoid(sim: Sim, car: Car, visit: Visit, zone: ConflictZone, foe: Car, other: Visit) -> None:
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
    behind_mps = following_speed(sim, car, foe, lead_m - foe.length_m) if can_follow else 0.0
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
    free_m = zone.start_m - pos_m
    is_standing = foe.speed_mps < HALTING_MPS
    will_stand = is_standing or foe.halt_m - foe.length_m < other.line_m + zone.other_end_m
    if will_stand and visit.ticket[LINE] == 0 and zone.gate == LINE:
        free_m = -pos_m  # better to wait outside, in nobody's way
    free_m = max(
        free_m - _margin_m(sim.tracks[visit.passage]), min(car.reach_m - car.odometer_m, free_m)
    )
    hold = Hold.JAM if is_stuck else Hold.CROSSING_TRAFFIC
    if lead_m > foe.length_m and behind_mps > halting_speed(car, driver, free_m, dt_s):
        slow_to(car, behind_mps, hold)
    else:
        halt_within(car, driver, free_m, dt_s, hold)


@inline
def _margin_m(passage: Track) -> float:
    """How far short of a zone to halt. A junction without extent has a line that is set back."""
    return passage.line_offset_m if passage.is_set_back else STOP_MARGIN_M
