"""Zipper merges: within sight of one, each driver falls in behind whoever will be there first."""

import math

from navcore.kernels.linked_jit import inline, stage
from navsim.traffic.rules.driving import following_speed, gentle_floor, slow_to, speed_limit
from navsim.traffic.rules.junctions.approach import JunctionApproach, estimate_approach
from navsim.traffic.rules.junctions.conflicts import ConflictType
from navsim.traffic.rules.junctions.gap_acceptance import means_to_enter
from navsim.traffic.rules.records import (
    HALTING_MPS,
    LINE,
    NONE,
    Car,
    Hold,
    JunctionVisit,
    Sim,
    as_int,
)

NOTICED_S = 16.0
"""One who will have left this long before the driver comes is of no concern. SUMO's figure."""


@stage
def zipper_merge(sim: Sim, car: Car, visit: JunctionVisit) -> None:
    passage, wanted_mps = sim.tracks[visit.passage], car.next_speed_mps
    own = estimate_approach(sim, car, passage, visit.line_m - car.odometer_m, as_int(LINE))
    for row in range(passage.first_conflict, passage.first_conflict + passage.conflict_count):
        zone = sim.zones[row]
        crossed = sim.tracks[zone.other]
        index = crossed.first_visit if zone.conflict == ConflictType.MERGE else NONE
        while index != NONE:
            other = sim.visits[index]
            foe, line_m = sim.cars[other.car], other.line_m - sim.cars[other.car].odometer_m
            if line_m >= 0.0 and not _can_fall_back(foe, line_m, car, own.gate_m):
                theirs = estimate_approach(sim, foe, crossed, line_m, as_int(LINE))
                is_first = theirs.in_s < own.in_s or (
                    theirs.in_s == own.in_s and crossed.from_lane < passage.from_lane
                )
                if (
                    (is_first or _can_fall_back(car, own.gate_m, foe, line_m))
                    and abs(own.in_s - theirs.in_s) < NOTICED_S
                    and means_to_enter(sim, car, as_int(index), theirs)
                ):
                    speed_mps = _falling_in_speed(sim, car, own, wanted_mps, foe, theirs)
                    slow_to(car, speed_mps, Hold.CROSSING_TRAFFIC)
            index = other.after


@inline
def _can_fall_back(car: Car, line_m: float, foe: Car, foe_line_m: float) -> bool:
    """Whether the car is behind, and a second of braking keeps it there."""
    return line_m - foe_line_m > max(car.speed_mps - car.brake_mps2 - foe.speed_mps, 0.0)


@inline
def _falling_in_speed(
    sim: Sim, car: Car, own: JunctionApproach, wanted_mps: float, foe: Car, theirs: JunctionApproach
) -> float:
    """Follow the foe as if in its lane, or just arrive a headway after it, whichever is faster."""
    dt_s, limit_mps = sim.run[0].dt_s, speed_limit(sim, foe, sim.tracks[foe.track])
    gain = 2.0 * sim.drivers[foe.driver].accel_mps2 * theirs.gate_m
    mean_mps = 0.5 * (foe.speed_mps + min(math.sqrt(foe.speed_mps**2 + gain), limit_mps))
    due_s = max(math.ceil(theirs.gate_m / max(mean_mps, HALTING_MPS) / dt_s) * dt_s, 1.0)
    due_s += sim.drivers[car.driver].headway_s
    if due_s * wanted_mps > 2.0 * own.gate_m:
        accel_mps2 = -0.5 * wanted_mps**2 / own.gate_m
    else:
        accel_mps2 = 2.0 * (own.gate_m / due_s - wanted_mps) / due_s
    behind_mps = following_speed(sim, car, foe, own.gate_m - theirs.gate_m - foe.length_m)
    return max(behind_mps, car.speed_mps + accel_mps2 * dt_s, gentle_floor(car, dt_s))
