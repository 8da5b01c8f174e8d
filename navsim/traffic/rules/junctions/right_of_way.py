"""Whether a driver may enter a junction: signals, gap acceptance, and room on the far side."""

import math

from navcore.kernels.linked_jit import inline, stage
from navsim.traffic.rules.driving import (
    halt_within,
    halting_speed,
    has_priority,
    is_red,
    is_yellow,
    last_out_tail,
    speed_limit,
)
from navsim.traffic.rules.junctions.conflicts import ConflictType
from navsim.traffic.rules.junctions.gap_acceptance import first_in_the_way, waves_on
from navsim.traffic.rules.junctions.keep_clear import room_beyond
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
    Status,
    Track,
    as_int,
)
from navsim.traffic.rules.ways import choice_of
from roadnet.tables import LinkState

AT_LINE_M = 2.0
"""A vehicle that stands this near to where it should halt has obeyed a stop sign."""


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
    elif passage.keep_clear and not _can_clear(sim, car, visit, leg):
        hold = Hold.JAM
    elif _gives_way_at_line(sim, car, visit, line_m):
        hold = Hold.GIVING_WAY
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
    if passage.light == LinkState.GREEN_MAJOR:
        return False
    car.waits_for = NONE
    if has_priority(passage.light) or is_yellow(passage.light) or _has_view(car, passage, gate_m):
        line_m = visit.line_m - car.odometer_m
        car.waits_for = first_in_the_way(sim, car, passage, line_m, as_int(INSIDE))
        if car.waits_for == NONE:
            return False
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
def _can_clear(sim: Sim, car: Car, visit: JunctionVisit, leg: int) -> bool:
    fits, doubtful, line_m = room_beyond(sim, car, visit, leg)
    if not fits or doubtful == NONE:
        return fits
    passage = sim.tracks[doubtful]
    must_halt = passage.light == LinkState.STOP or passage.light == LinkState.ALLWAY_STOP
    if must_halt and car.standing_s == 0.0:
        return False
    return first_in_the_way(sim, car, passage, line_m, as_int(LINE)) == NONE


@inline
def _gives_way_at_line(sim: Sim, car: Car, visit: JunctionVisit, line_m: float) -> bool:
    passage = sim.tracks[visit.passage]
    light = passage.light
    if has_priority(light) or light == LinkState.ZIPPER:
        return False
    car.waits_for = NONE
    if light == LinkState.STOP or light == LinkState.ALLWAY_STOP:
        if visit.halted_s == math.inf:
            return True
        if light == LinkState.ALLWAY_STOP:
            return not _came_first(sim, car, visit)
    elif passage.gives_way_at_line and not _has_view(car, passage, line_m - passage.line_offset_m):
        return True
    car.waits_for = first_in_the_way(sim, car, passage, line_m, as_int(LINE))
    return car.waits_for != NONE or waves_on(sim, car, passage)


@inline
def _has_view(car: Car, passage: Track, gate_m: float) -> bool:
    """Whether a driver can judge the other roads from this far before a gate.

    A planned route slows down already where it must give way, so its driver is not slowed twice.
    """
    return gate_m <= passage.visibility_m or car.planned_mps > 0.0


@inline
def _came_first(sim: Sim, car: Car, visit: JunctionVisit) -> bool:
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
