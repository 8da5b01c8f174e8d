"""Keeping junctions clear: a driver stays out who expects to come to a stand inside.

As in SUMO, moving traffic beyond the junction counts as a queue as soon as its last driver expects
to wait. Where a short lane leads towards a give-way line, that lets only a lane's worth of
vehicles through at a time.
"""

import math

from navcore.kernels.linked_jit import inline, stage
from navsim.traffic.rules.driving import has_priority, is_red, is_yellow, last_out_tail, room_needed
from navsim.traffic.rules.records import (
    HALTING_MPS,
    NONE,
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

LENGTHS_IN_VIEW = 5.0
"""A driver looks past the next junction until the lanes in view hold this many of its kind."""


@stage
def room_beyond(sim: Sim, car: Car, visit: JunctionVisit, leg: int) -> tuple[bool, int, float]:
    """Whether the car's tail would clear the junction at the end of `leg`.

    If that depends on a gap at a later junction, this also gives the passage and its distance.
    """
    passage, line_m = sim.tracks[visit.passage], visit.line_m - car.odometer_m
    doubtful, doubtful_m = as_int(NONE), 0.0
    is_fed_up = car.standing_s >= sim.drivers[car.driver].keeps_clear_s
    if not passage.keep_clear or sim.tracks[car.track].roundabout or is_fed_up:
        return True, doubtful, doubtful_m
    spare_m = -_queued_length(sim, car) - _length_ahead(sim, car, visit)
    lanes_m, inner_m = 0.0, 0.0
    while True:
        lane, leg = sim.tracks[passage.to_lane], leg + 1
        room_m, is_queue = _room_on(sim, car, lane)
        spare_m += room_m
        lanes_m, inner_m = lanes_m + lane.length_m, inner_m + passage.length_m
        line_m += passage.length_m + lane.length_m
        looks_on = _sees_past(sim, car, line_m, lanes_m, inner_m)
        if is_queue or (spare_m >= 0.0 and not looks_on) or _last_expects_to_wait(sim, car, lane):
            return spare_m >= 0.0, doubtful, doubtful_m
        onward = choice_of(sim.choices, sim.legs[leg], lane.index).passage
        if onward == NONE or not looks_on:
            return True, doubtful, doubtful_m
        passage = sim.tracks[onward]
        if _shows_stop(passage):
            return spare_m >= 0.0 or not car.has_plant, doubtful, doubtful_m
        room_m, is_queue = _room_on(sim, car, passage)
        spare_m += room_m
        if is_queue:
            return spare_m >= 0.0, doubtful, doubtful_m
        if spare_m < 0.0 and doubtful == NONE and _is_minor(passage) and passage.gives_way_at_line:
            doubtful, doubtful_m = as_int(onward), line_m


@inline
def _queued_length(sim: Sim, car: Car) -> float:
    return car.length_m + sim.drivers[car.driver].min_gap_m


@inline
def _length_ahead(sim: Sim, car: Car, visit: JunctionVisit) -> float:
    """Of those ahead on the same way who have yet to reach the lane beyond."""
    passage, taken_m = sim.tracks[visit.passage], 0.0
    index = passage.first_visit
    while index != NONE:
        other = sim.visits[index]
        foe = sim.cars[other.car]
        if car.odometer_m - visit.line_m < foe.odometer_m - other.line_m <= passage.length_m:
            taken_m += _queued_length(sim, foe)
        index = other.after
    return taken_m


@stage
def _room_on(sim: Sim, car: Car, track: Track) -> tuple[float, bool]:
    """What is left of a track once its vehicles have closed up, and whether one of them stands.

    Those who stand in a roundabout, or in a junction that should be clear, will soon move on.
    """
    taken_m, ahead = 0.0, track.last
    can_queue = not (track.roundabout or track.keep_clear)
    while ahead != NONE:
        other = sim.cars[ahead]
        if other.index != car.index and other.owner != car.index:
            if can_queue and other.speed_mps < HALTING_MPS:
                return other.pos_m - other.length_m - taken_m, True
            taken_m += _queued_length(sim, other)
        ahead = other.ahead
    has_tail = can_queue and _holds_a_tail(sim, car, track)
    if has_tail and sim.cars[track.last_out].speed_mps < HALTING_MPS:
        return last_out_tail(sim, track) - taken_m, True
    is_too_short = track.to_lane == NONE and track.count == 0 and track.length_m <= car.length_m
    return (0.0 if track.keep_clear or is_too_short else track.length_m) - taken_m, False


@inline
def _holds_a_tail(sim: Sim, car: Car, track: Track) -> bool:
    is_other = track.last_out != NONE and track.last_out != car.index
    return is_other and last_out_tail(sim, track) < track.length_m


@inline
def _last_expects_to_wait(sim: Sim, car: Car, lane: Track) -> bool:
    last = lane.last_out if lane.last == NONE and _holds_a_tail(sim, car, lane) else lane.last
    return last != NONE and last != car.index and _expects_to_wait(sim, sim.cars[last])


@stage
def _expects_to_wait(sim: Sim, car: Car) -> bool:
    """Whether a driver is braking for a junction, creeping in a queue, or has to give way soon."""
    lane, leg = sim.tracks[car.track], as_int(car.leg)
    if car.dwell_until_s > -math.inf:
        return True
    if lane.roundabout or car.status != Status.DRIVING or sim.legs[leg].last:
        return False
    if car.hold == Hold.LIGHT or car.hold == Hold.GIVING_WAY or car.hold == Hold.JAM:
        return True
    if car.hold != Hold.FREE and car.speed_mps < sim.drivers[car.driver].decel_mps2:
        return True
    line_m, lanes_m, inner_m = lane.length_m - car.pos_m, 0.0, 0.0
    if lane.to_lane != NONE:
        lane, leg, inner_m = sim.tracks[lane.to_lane], leg + 1, line_m
        line_m, lanes_m = line_m + lane.length_m, lane.length_m
    while True:
        onward = choice_of(sim.choices, sim.legs[leg], lane.index).passage
        if onward == NONE or _shows_stop(sim.tracks[onward]):
            return False
        passage = sim.tracks[onward]
        if _is_minor(passage) and (line_m > passage.visibility_m or not passage.gives_way_at_line):
            return True
        if not _sees_past(sim, car, line_m, lanes_m, inner_m):
            return False
        lane, leg = sim.tracks[passage.to_lane], leg + 1
        lanes_m, inner_m = lanes_m + lane.length_m, inner_m + passage.length_m
        line_m += passage.length_m + lane.length_m


@inline
def _sees_past(sim: Sim, car: Car, line_m: float, lanes_m: float, inner_m: float) -> bool:
    """Whether a driver looks beyond a stop line, after so much of lanes and of junctions."""
    if lanes_m <= max(LENGTHS_IN_VIEW * car.length_m, car.length_m + inner_m):
        return True
    driver, dt_s = sim.drivers[car.driver], sim.run[0].dt_s
    speed_mps = car.speed_mps + driver.accel_mps2 * dt_s
    return line_m <= room_needed(car, driver.headway_s + dt_s, speed_mps, dt_s)


@inline
def _shows_stop(passage: Track) -> bool:
    return is_red(passage.light) or is_yellow(passage.light)


@inline
def _is_minor(passage: Track) -> bool:
    return not (has_priority(passage.light) or passage.light == LinkState.ZIPPER)
