"""Gap acceptance: whom a driver must let pass, by the times at which both would be in the junction.

The rules are SUMO's, since they set the capacity of every minor road.
"""

import math

from navcore.kernels.linked_jit import inline, stage
from navsim.traffic.rules.driving import has_priority, is_red, is_yellow
from navsim.traffic.rules.following import uniform_draw
from navsim.traffic.rules.junctions.approach import (
    JunctionApproach,
    estimate_approach,
    out_s,
    speed_behind,
)
from navsim.traffic.rules.junctions.conflicts import PATIENCE_S, ConflictType
from navsim.traffic.rules.junctions.keep_clear import room_beyond
from navsim.traffic.rules.records import (
    HALTING_MPS,
    INSIDE,
    LINE,
    NONE,
    Car,
    Hold,
    Sim,
    Status,
    Track,
    as_int,
)
from roadnet.tables import LinkState

STALEMATE_S = 2.0
"""After this long, of drivers who wait for each other the one who came first goes."""
LONGEST_CIRCLE = 12
FORCED_DELAY_S = 30.0
"""How long a wholly impatient driver expects another to wait, if that one can stop."""
CREEPING_MPS = 1e-3
WAIVED_STRAIGHT, WAIVED_TURNING = 0.25, 0.75
"""The share of ticks in which a driver in such a circle lets the next go. SUMO's figures."""
_WAIVING_DRAWS = 1 << 48


@stage
def first_in_the_way(sim: Sim, car: Car, passage: Track, line_m: float, gate: int) -> int:
    """A vehicle that the car must let pass at this gate, or NONE."""
    own = estimate_approach(sim, car, passage, line_m, gate)
    out_mps = own.out_mps
    if gate == LINE:
        out_mps = min(out_mps, speed_behind(sim, car, passage, line_m))
    if _is_occupied(sim, car, passage):
        out_mps = min(out_mps, own.next_mps)
    is_left_over = gate == INSIDE and is_red(passage.light)
    for row in range(passage.first_conflict, passage.first_conflict + passage.conflict_count):
        zone = sim.zones[row]
        crossed, merges = sim.tracks[zone.other], zone.conflict == ConflictType.MERGE
        index = crossed.first_visit if zone.yields and zone.gate == gate else NONE
        while index != NONE:
            other = sim.visits[index]
            foe, foe_line_m = sim.cars[other.car], other.line_m - sim.cars[other.car].odometer_m
            is_waiting = crossed.inside_m < math.inf and foe_line_m + crossed.inside_m >= 0.0
            is_ignored = is_left_over and foe.speed_mps < HALTING_MPS
            if (foe_line_m >= 0.0 or is_waiting) and not is_ignored:
                foe_gate = as_int(LINE if foe_line_m >= 0.0 else INSIDE)
                theirs = estimate_approach(sim, foe, crossed, foe_line_m, foe_gate)
                if (
                    _would_impede(sim, car, own, out_mps, foe, theirs, merges)
                    and means_to_enter(sim, car, as_int(index), theirs)
                    and not _goes_first(sim, car, foe)
                ):
                    return as_int(foe.index)
            index = other.after
    return as_int(NONE)


@inline
def _is_occupied(sim: Sim, car: Car, passage: Track) -> bool:
    """Whether another is on its way through, so that the car cannot count on speeding up."""
    for row in range(passage.first_conflict, passage.first_conflict + passage.conflict_count):
        zone, has_tickets = sim.zones[row], sim.ticket_counts[sim.zone_others[row]] > 0
        index = sim.tracks[zone.other].first_visit if has_tickets else NONE
        while index != NONE:
            other = sim.visits[index]
            foe, inside_m = sim.cars[other.car], sim.tracks[zone.other].inside_m
            pos_m = foe.odometer_m - other.line_m
            is_in = pos_m > (inside_m if inside_m < math.inf else 0.0)
            is_other = foe.index != car.index and foe.owner != car.index
            is_moving = foe.speed_mps >= HALTING_MPS
            if is_in and is_other and is_moving and pos_m - foe.length_m < zone.other_end_m:
                return True
            index = other.after
    return False


@inline
def _would_impede(
    sim: Sim,
    car: Car,
    own: JunctionApproach,
    out_mps: float,
    foe: Car,
    theirs: JunctionApproach,
    merges: bool,
) -> bool:
    """Of two who merge, the second must also be able to stop within the first's braking way."""
    gap_s, foe_out_s = sim.drivers[car.driver].time_gap_s, out_s(theirs, theirs.out_mps)
    if foe_out_s < own.in_s:
        is_faster = theirs.out_mps**2 / foe.brake_mps2 <= own.in_mps**2 / car.brake_mps2
        return merges and (own.in_s - foe_out_s < gap_s or is_faster)
    foe_in_s, foe_square = _braked_arrival(sim, car, own, foe, theirs)
    if foe_in_s <= out_s(own, out_mps) + gap_s:
        return True
    return merges and out_mps**2 / car.brake_mps2 <= foe_square / foe.brake_mps2


@inline
def _braked_arrival(
    sim: Sim, car: Car, own: JunctionApproach, foe: Car, theirs: JunctionApproach
) -> tuple[float, float]:
    """When the foe comes if it brakes for the car, and the square of its speed then.

    A driver who has had to stop expects of others only the share of their brakes that its
    impatience gives. So it first lets even distant traffic pass, and grows bolder as it waits.
    """
    run, driver = sim.run[0], sim.drivers[car.driver]
    impatience = min(driver.impatience + car.standing_s / run.impatient_after_s, 1.0)
    square = theirs.next_mps**2 - 2.0 * foe.brake_mps2 * theirs.gate_m
    seen_s = math.ceil(own.in_s / run.dt_s) * run.dt_s
    if impatience <= 0.0 or theirs.in_s <= seen_s:
        return theirs.in_s, square
    decel_mps2, speed_mps = impatience * foe.brake_mps2, theirs.gate_m / theirs.in_s
    left_s = theirs.in_s - seen_s
    if speed_mps <= 2.0 * decel_mps2 * (left_s + run.dt_s):
        return theirs.in_s + impatience * FORCED_DELAY_S, 0.0
    braked_mps = math.sqrt(speed_mps * (speed_mps - 2.0 * decel_mps2 * left_s))
    delay_s = (speed_mps - braked_mps) / decel_mps2 - left_s
    return theirs.in_s + impatience * delay_s, square if car.has_plant else braked_mps**2


@stage
def means_to_enter(sim: Sim, car: Car, index: int, theirs: JunctionApproach) -> bool:
    """Whether the vehicle of a visit, as the car sees it, will drive on if it finds a gap."""
    other = sim.visits[index]
    foe = sim.cars[other.car]
    if foe.index == car.index or foe.owner == car.index or theirs.next_mps < CREEPING_MPS:
        return False
    if foe.speed_mps < HALTING_MPS and _is_held_up(sim, foe):
        return False
    if other.ticket[LINE]:
        return True
    earlier, leg = as_int(foe.visit), as_int(foe.leg)
    while earlier != index:
        visit = sim.visits[earlier]
        line_m = visit.line_m - foe.odometer_m
        passage = sim.tracks[visit.passage]
        if visit.ticket[LINE] == 0 and not _looks_past(sim, passage, line_m):
            return False
        if visit.ticket[INSIDE] == 0 and _is_blind_inside(passage, line_m):
            return False
        earlier, leg = as_int(visit.next), leg + 1
    light = sim.tracks[other.passage].light
    if is_red(light) or is_yellow(light) or foe.hold == Hold.JAM or foe.hold == Hold.ROOM:
        return False
    if waves_on(sim, foe, sim.tracks[other.passage]):
        return False
    return foe.status == Status.PROXY or room_beyond(sim, foe, other, leg)[0]


@inline
def waves_on(sim: Sim, car: Car, passage: Track) -> bool:
    """Where all give way to the right in a circle, now one and now another waives its turn."""
    if passage.light != LinkState.EQUAL or car.standing_s == 0.0 or car.has_plant:
        return False
    run, lane = sim.run[0], sim.tracks[passage.from_lane]
    share = WAIVED_STRAIGHT if lane.straight_exit == passage.index else WAIVED_TURNING
    if uniform_draw(run.seed, run.tick, _WAIVING_DRAWS + car.index) >= share:
        return False
    onward = as_int(passage.index)
    for _ in range(LONGEST_CIRCLE):
        onward = _nearest_with_priority(sim, sim.tracks[onward], as_int(lane.index))
        if onward == NONE or sim.tracks[onward].from_lane == lane.index:
            break
    return onward != NONE and sim.tracks[onward].from_lane == lane.index


@stage
def _nearest_with_priority(sim: Sim, passage: Track, lane: int) -> int:
    """Of the passages that one gives way to, that with the nearest vehicle; `lane`'s come first."""
    nearest, nearest_m = as_int(NONE), math.inf
    for row in range(passage.first_conflict, passage.first_conflict + passage.conflict_count):
        zone = sim.zones[row]
        index = sim.tracks[zone.other].first_visit if zone.yields else NONE
        while index != NONE:
            other = sim.visits[index]
            line_m = other.line_m - sim.cars[other.car].odometer_m
            if line_m >= 0.0 and sim.tracks[zone.other].from_lane == lane:
                return as_int(zone.other)
            if 0.0 <= line_m < nearest_m:
                nearest, nearest_m = as_int(zone.other), line_m
            index = other.after
    return nearest


@inline
def _is_held_up(sim: Sim, foe: Car) -> bool:
    """Whether a standing vehicle waits for something that will not pass soon."""
    if foe.hold == Hold.CROSSING_TRAFFIC and foe.waits_for != NONE:
        return sim.cars[foe.waits_for].standing_s > PATIENCE_S
    is_kept = foe.status == Status.PROXY or foe.ordered_mps == 0.0
    return is_kept or foe.hold == Hold.JAM or foe.hold == Hold.ROOM or foe.hold == Hold.WALL


@inline
def _looks_past(sim: Sim, passage: Track, line_m: float) -> bool:
    """Whether a driver before one junction already counts on its priority at the next."""
    if has_priority(passage.light) or passage.light == LinkState.ZIPPER:
        return True
    if is_red(passage.light) or is_yellow(passage.light):
        return False
    is_near = passage.gives_way_at_line and line_m <= passage.visibility_m
    return is_near and not sim.tracks[passage.to_lane].roundabout


@inline
def _is_blind_inside(passage: Track, line_m: float) -> bool:
    """Whether a driver is yet too far from a waiting point to see if it may pass that."""
    gate_m = line_m + passage.inside_m
    return passage.visibility_m < gate_m < math.inf and not has_priority(passage.light)


@inline
def _goes_first(sim: Sim, car: Car, foe: Car) -> bool:
    """Whether the car breaks a circle of drivers who each give way to the next.

    A fleet vehicle and another who both stand take turns without waiting for a circle to close.
    """
    if car.standing_s < STALEMATE_S or foe.speed_mps >= HALTING_MPS:
        return False
    if car.has_plant or foe.has_plant:
        return car.standing_s >= foe.standing_s or foe.hold != Hold.GIVING_WAY
    index = foe.index
    for _ in range(LONGEST_CIRCLE):
        other = sim.cars[index]
        if other.hold != Hold.GIVING_WAY or other.waits_for == NONE:
            return False
        if other.speed_mps >= HALTING_MPS or other.standing_s > car.standing_s:
            return False
        index = other.waits_for
        if index == car.index:
            return True
    return False
