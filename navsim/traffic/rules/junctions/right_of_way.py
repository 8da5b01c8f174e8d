"""Whether a driver may enter a junction: signals, gap acceptance, and room on the far side."""

import math

from navcore.kernels.jit import inline, stage
from navsim.traffic.rules.driving import (
    following_speed,
    gentle_floor,
    halt_within,
    halting_speed,
    has_priority,
    is_red,
    is_yellow,
    last_out_tail,
    slow_to,
    speed_limit,
)
from navsim.traffic.rules.following import travel_time
from navsim.traffic.rules.records import (
    HALTING_MPS,
    INSIDE,
    LINE,
    NONE,
    STOP_MARGIN_M,
    Car,
    ConflictType,
    ConflictZone,
    Hold,
    Sim,
    Status,
    Track,
    Visit,
    as_int,
)
from navsim.traffic.rules.ways import choice_of
from roadnet.tables import LinkState

AT_LINE_M = 2.0
"""A vehicle that stands this near to where it should halt has obeyed a stop sign."""
STALEMATE_S = 2.0
"""After this long, of drivers who wait for each other the one who came first goes."""
FORCED_DELAY_S = 30.0
"""How long a wholly impatient driver expects another to wait, if that one can stop."""
ZIPPER_BRAKING = 0.5
"""The share of its brakes that a driver uses to fall in behind another before a zipper."""
ZIPPER_SLACK = 0.2
"""The gap opens by this much for each metre driven towards the zipper."""
ZIPPER_PATIENCE_S = 10.0
LEAST_CROSSING_MPS = 4.5
"""A fleet vehicle judges gaps by its planned speed, but counts on reaching at least this."""
JUNCTIONS_IN_VIEW = 6


@inline
def approach_line(sim: Sim, car: Car, index: int, leg: int) -> bool:
    """Decide on the stop line at the end of `leg`. Returns whether the car stops there."""
    run, visit, driver = sim.run[0], sim.visits[index], sim.drivers[car.driver]
    passage = sim.tracks[visit.passage]
    line_m = visit.line_m - car.odometer_m
    # Short of the line by its offset if ordinary braking allows, but never beyond it.
    free_m = max(line_m - passage.line_offset_m, min(car.reach_m - car.odometer_m, line_m))
    if halting_speed(car, driver, free_m, run.dt_s) >= car.next_speed_mps:
        return False
    if car.speed_mps < HALTING_MPS and free_m < AT_LINE_M:
        visit.halted_s = min(visit.halted_s, run.time_s)

    if is_red(passage.light) or _would_run_red(sim, car, passage, line_m):
        hold = Hold.LIGHT
    elif visit.ticket[LINE]:
        return False
    elif is_yellow(passage.light) or (
        passage.block_signal
        and driver.on_rails
        and not block_is_free(sim, car, as_int(passage.to_lane), leg + 1)
    ):
        hold = Hold.LIGHT
    elif passage.keep_clear and not _has_room_beyond(sim, car, index):
        hold = Hold.JAM
    elif _gives_way_at_line(sim, car, visit, line_m):
        hold, car.waiting_visit = Hold.GIVING_WAY, index
    else:
        return False
    halt_within(car, driver, free_m, run.dt_s, hold)
    return True


@inline
def approach_inside(sim: Sim, car: Car, index: int) -> bool:
    """Decide on the waiting point inside a junction. Returns whether the car stops there."""
    visit, driver, dt_s = sim.visits[index], sim.drivers[car.driver], sim.run[0].dt_s
    passage = sim.tracks[visit.passage]
    gate_m = visit.line_m + passage.inside_m - car.odometer_m
    free_m = max(gate_m - STOP_MARGIN_M, min(car.reach_m - car.odometer_m, gate_m))
    if visit.ticket[INSIDE] or halting_speed(car, driver, free_m, dt_s) >= car.next_speed_mps:
        return False
    is_protected = has_priority(passage.light) or is_yellow(passage.light)
    can_see = is_protected or _has_view(car, passage, gate_m)
    if can_see and _finds_gap(sim, car, visit, as_int(INSIDE)):
        return False
    car.waiting_visit = index
    halt_within(car, driver, free_m, dt_s, Hold.GIVING_WAY)
    return True


@inline
def _would_run_red(sim: Sim, car: Car, passage: Track, line_m: float) -> bool:
    """Whether the light will be red before the car is over the line, as after a short yellow."""
    run = sim.run[0]
    left_s = passage.red_at_s - run.time_s
    if left_s == math.inf:
        return False
    speed_mps = min(0.5 * (car.speed_mps + car.next_speed_mps), car.next_speed_mps)
    return min(speed_mps, speed_limit(sim, car, passage)) * left_s <= line_m


@inline
def _gives_way_at_line(sim: Sim, car: Car, visit: Visit, line_m: float) -> bool:
    passage = sim.tracks[visit.passage]
    light = passage.light
    if has_priority(light) or light == LinkState.ZIPPER:
        return False
    if light == LinkState.STOP or light == LinkState.ALLWAY_STOP:
        if visit.halted_s == math.inf:
            return True
        if light == LinkState.ALLWAY_STOP:
            return not _came_first(sim, car, visit)
    elif passage.gives_way_at_line and not _has_view(car, passage, line_m - passage.line_offset_m):
        return True
    return not _finds_gap(sim, car, visit, as_int(LINE))


@inline
def _has_view(car: Car, passage: Track, gate_m: float) -> bool:
    """Whether a driver can judge the other roads from this far before a gate.

    A planned route slows down already where it must give way, so its driver is not slowed twice.
    """
    return gate_m <= passage.visibility_m or car.planned_mps > 0.0


@inline
def _came_first(sim: Sim, car: Car, visit: Visit) -> bool:
    passage = sim.tracks[visit.passage]
    for row in range(passage.first_conflict, passage.first_conflict + passage.conflict_count):
        zone = sim.zones[row]
        index = (
            NONE if zone.conflict == ConflictType.DIVERGE else sim.tracks[zone.other].first_visit
        )
        while index != NONE:
            other = sim.visits[index]
            foe = sim.cars[other.car]
            is_earlier = other.halted_s < visit.halted_s or (
                other.halted_s == visit.halted_s and foe.index < car.index
            )
            if is_earlier and other.ticket[LINE] == 0 and foe.hold == Hold.GIVING_WAY:
                return False
            index = other.after
    return True


@inline
def zipper_merge(sim: Sim, car: Car, visit: Visit) -> None:
    """Before a zipper, fall in behind whoever is nearer to it."""
    passage, dt_s = sim.tracks[visit.passage], sim.run[0].dt_s
    slack_m = ZIPPER_SLACK * (visit.line_m - car.odometer_m)
    floor_mps = car.speed_mps - ZIPPER_BRAKING * (car.speed_mps - gentle_floor(car, dt_s))
    for row in range(passage.first_conflict, passage.first_conflict + passage.conflict_count):
        zone = sim.zones[row]
        index = sim.tracks[zone.other].first_visit if zone.conflict == ConflictType.MERGE else NONE
        while index != NONE:
            other = sim.visits[index]
            foe = sim.cars[other.car]
            lead_m = (visit.line_m - car.odometer_m) - (other.line_m - foe.odometer_m)
            is_passed = foe.speed_mps < HALTING_MPS and lead_m < foe.length_m
            if lead_m > 0.0 and not is_passed and foe.standing_s < ZIPPER_PATIENCE_S:
                behind_mps = following_speed(sim, car, foe, lead_m - foe.length_m + slack_m)
                slow_to(car, max(behind_mps, floor_mps), Hold.CROSSING_TRAFFIC)
            index = other.after


@stage
def _finds_gap(sim: Sim, car: Car, visit: Visit, gate: int) -> bool:
    """Whether the car can cross before or after everyone that it gives way to at this gate."""
    passage = sim.tracks[visit.passage]
    for row in range(passage.first_conflict, passage.first_conflict + passage.conflict_count):
        zone = sim.zones[row]
        if not zone.yields or zone.gate != gate:
            continue
        index = sim.tracks[zone.other].first_visit
        while index != NONE:
            if _is_coming(sim, car, index) and _would_impede(sim, car, visit, zone, index):
                return False
            index = sim.visits[index].after
    return True


@inline
def _is_coming(sim: Sim, car: Car, index: int) -> bool:
    """Whether the vehicle of a visit is still outside the junction, and means to enter it."""
    other = sim.visits[index]
    foe = sim.cars[other.car]
    if foe.odometer_m > other.line_m or foe.index == car.index or foe.owner == car.index:
        return False
    if other.ticket[LINE]:
        return foe.speed_mps >= HALTING_MPS
    light = sim.tracks[other.passage].light
    if is_red(light) or is_yellow(light) or foe.hold == Hold.JAM or foe.hold == Hold.ROOM:
        return False
    earlier = foe.visit
    while earlier != index:
        visit = sim.visits[earlier]
        if visit.ticket[LINE] == 0 and not has_priority(sim.tracks[visit.passage].light):
            return False
        earlier = visit.next
    if foe.speed_mps >= HALTING_MPS:
        return True
    if foe.hold == Hold.GIVING_WAY and foe.waiting_visit == index:
        return car.standing_s < STALEMATE_S or car.standing_s < foe.standing_s
    return foe.hold == Hold.LIGHT or (foe.hold == Hold.FREE and foe.status != Status.PROXY)


@inline
def _would_impede(sim: Sim, car: Car, visit: Visit, zone: ConflictZone, index: int) -> bool:
    """Compare the times at which the two would be in the junction."""
    run, other, driver = sim.run[0], sim.visits[index], sim.drivers[car.driver]
    foe, passage, crossed = sim.cars[other.car], sim.tracks[visit.passage], sim.tracks[zone.other]
    foe_driver = sim.drivers[foe.driver]
    line_m, foe_line_m = visit.line_m - car.odometer_m, other.line_m - foe.odometer_m
    gate_m = line_m + (passage.inside_m if zone.gate == INSIDE else 0.0)
    out_m = line_m + passage.length_m + car.length_m
    top_mps, foe_top_mps = speed_limit(sim, car, passage), speed_limit(sim, foe, crossed)
    if car.planned_mps > 0.0:
        top_mps = min(top_mps, max(car.planned_mps, LEAST_CROSSING_MPS))
    in_s = travel_time(gate_m, car.speed_mps, driver.accel_mps2, top_mps)
    out_s = travel_time(out_m, car.speed_mps, driver.accel_mps2, top_mps)
    foe_in_s = travel_time(foe_line_m, foe.speed_mps, foe_driver.accel_mps2, foe_top_mps)
    foe_out_m = foe_line_m + crossed.length_m + foe.length_m
    foe_out_s = travel_time(foe_out_m, foe.speed_mps, foe_driver.accel_mps2, foe_top_mps)
    merges = zone.conflict == ConflictType.MERGE
    if foe_out_s < in_s:
        return merges and in_s - foe_out_s < driver.time_gap_s

    impatience = min(driver.impatience + car.standing_s / run.impatient_after_s, 1.0)
    spare_m = foe_line_m - foe.speed_mps * in_s
    if impatience > 0.0 and foe.speed_mps**2 < 2.0 * impatience * foe.brake_mps2 * spare_m:
        return foe_in_s + impatience * FORCED_DELAY_S <= out_s + driver.time_gap_s
    if foe_in_s <= out_s + driver.time_gap_s:
        return True
    # One who merges must also be fast enough by then for the foe to fall in behind.
    out_square = min(car.speed_mps**2 + 2.0 * driver.accel_mps2 * out_m, top_mps**2)
    foe_square = foe.speed_mps**2 - 2.0 * foe.brake_mps2 * foe_line_m
    return merges and out_square / car.brake_mps2 <= foe_square / foe.brake_mps2


@inline
def _has_room_beyond(sim: Sim, car: Car, index: int) -> bool:
    """Whether the car's tail would clear the junction once all ahead have closed up."""
    visit = sim.visits[index]
    needed_m = car.length_m + sim.drivers[car.driver].min_gap_m
    taken_m, passage = 0.0, sim.tracks[visit.passage]
    earlier = passage.first_visit
    while earlier != NONE:  # those ahead who have yet to reach the lane beyond
        other = sim.visits[earlier]
        foe = sim.cars[other.car]
        if car.odometer_m - visit.line_m < foe.odometer_m - other.line_m <= passage.length_m:
            taken_m += foe.length_m + sim.drivers[foe.driver].min_gap_m
        earlier = other.after

    track, start_m = sim.tracks[passage.to_lane], 0.0
    for _ in range(2 * JUNCTIONS_IN_VIEW):
        ahead = track.last
        while ahead != NONE:
            foe = sim.cars[ahead]
            if foe.speed_mps < HALTING_MPS:
                return start_m + foe.pos_m - foe.length_m - taken_m >= needed_m
            taken_m += foe.length_m + sim.drivers[foe.driver].min_gap_m
            ahead = foe.ahead
        if track.last_out != NONE and sim.cars[track.last_out].speed_mps < HALTING_MPS:
            tail_m = last_out_tail(sim, track)
            if tail_m < track.length_m:
                return start_m + tail_m - taken_m >= needed_m
        start_m += 0.0 if track.keep_clear else track.length_m
        if start_m - taken_m >= needed_m:
            return True
        if track.to_lane != NONE:
            track = sim.tracks[track.to_lane]
        elif visit.next == NONE:
            return True
        else:
            visit = sim.visits[visit.next]
            track = sim.tracks[visit.passage]
            if taken_m > 0.0 and _may_hold_up(track):
                return False
    return True


@inline
def _may_hold_up(passage: Track) -> bool:
    is_stopping = is_red(passage.light) or is_yellow(passage.light)
    return is_stopping or (passage.gives_way_at_line and not has_priority(passage.light))


@stage
def block_is_free(sim: Sim, car: Car, lane: int, leg: int) -> bool:
    """Whether the railway is empty from a lane, which is on `leg`, up to the next block signal."""
    while True:
        track = sim.tracks[lane]
        passage = choice_of(sim.choices, sim.legs[leg], lane).passage
        if track.count > (car.status == Status.DRIVING and car.track == lane):
            return False
        is_other = track.last_out != NONE and track.last_out != car.index
        if is_other and last_out_tail(sim, track) < track.length_m:
            return False
        if passage == NONE or sim.tracks[passage].block_signal:
            return True
        if sim.tracks[passage].count:
            return False
        lane, leg = sim.tracks[passage].to_lane, leg + 1
