"""Finds the leader and the follower on a lane, for lane changes and for insertion."""

import math

from navcore.kernels.linked_jit import inline, stage
from navsim.traffic.rules.driving import (
    following_speed,
    gentle_floor,
    halting_speed,
    has_priority,
    last_out_tail,
    room_needed,
    speed_limit,
)
from navsim.traffic.rules.following import slowing_speed
from navsim.traffic.rules.junctions.conflicts import ConflictType
from navsim.traffic.rules.records import (
    LINE,
    NONE,
    STOP_MARGIN_M,
    Car,
    JunctionVisit,
    Sim,
    Status,
    Track,
    as_int,
)
from navsim.traffic.rules.ways import choice_of
from roadnet.tables import LinkState

FORK_M = 8.0
"""A tail this near to the lane's end is still in the way of those who turn off elsewhere."""
LONGEST_TAIL_M = 20.0
"""How far past its braking distance a driver looks for a vehicle whose tail may reach back."""


@inline
def first_ahead(sim: Sim, car: Car, lane: Track, pos_m: float) -> int:
    """The nearest vehicle on a lane whose front is beyond `pos_m`."""
    ahead = lane.last
    if car.neighbour != NONE:
        known = sim.cars[car.neighbour]
        if known.track == lane.index and known.status == Status.DRIVING:
            ahead = known.index
            while sim.cars[ahead].behind != NONE and sim.cars[ahead].pos_m > pos_m:
                ahead = sim.cars[ahead].behind
    while ahead != NONE and (sim.cars[ahead].pos_m <= pos_m or sim.cars[ahead].owner == car.index):
        ahead = sim.cars[ahead].ahead
    car.neighbour = lane.first if ahead == NONE else ahead
    return as_int(ahead)


@stage
def find_leader(sim: Sim, car: Car, lane: Track, pos_m: float, view_m: float) -> tuple[int, float]:
    """The vehicle that the car would follow from a place on its leg, and the space to its tail."""
    track, leg, start_m = lane, car.leg, -pos_m
    ahead = first_ahead(sim, car, lane, pos_m)
    while ahead == NONE or ahead == car.index:
        if track.last_out != NONE and track.last_out != car.index:
            tail_m = last_out_tail(sim, track)
            if tail_m < track.length_m + (FORK_M if track.to_lane == NONE else 0.0):
                return as_int(track.last_out), start_m + tail_m
        start_m += track.length_m
        if start_m > view_m + LONGEST_TAIL_M:
            return NONE, math.inf
        if track.to_lane == NONE:
            onward = choice_of(sim.choices, sim.legs[leg], track.index).passage
        else:
            onward, leg = track.to_lane, leg + 1
        if onward == NONE:
            return NONE, math.inf
        track = sim.tracks[onward]
        ahead = track.last
    return ahead, start_m + sim.cars[ahead].pos_m - sim.cars[ahead].length_m


@stage
def tightest_follower(sim: Sim, car: Car, lane: Track, pos_m: float) -> tuple[int, float]:
    """The vehicle that would follow the car from a place, and the space that it would have.

    Of several that come from different passages it is the one that would have to slow most.
    """
    ahead = first_ahead(sim, car, lane, pos_m)
    behind = lane.first if ahead == NONE else sim.cars[ahead].behind
    while behind != NONE and sim.cars[behind].owner == car.index:
        behind = sim.cars[behind].behind
    if behind != NONE:
        return as_int(behind), pos_m - car.length_m - sim.cars[behind].pos_m
    found, found_m, least_mps = as_int(NONE), math.inf, math.inf
    index, to_lane_m = next_incoming(sim, car, lane, NONE)
    while index != NONE:
        visit = sim.visits[index]
        other, space_m = sim.cars[visit.car], to_lane_m + pos_m - car.length_m
        if other.speed_mps == 0.0 and other.reach_m <= visit.line_m:
            space_m = max(space_m, to_lane_m)  # it stands outside, clear of any tail
        spare_mps = following_speed(sim, other, car, space_m) - other.speed_mps
        spare_mps = spare_mps if space_m >= 0.0 else -math.inf
        if spare_mps < least_mps and not _lets_enter(sim, other, visit, car, spare_mps):
            found, found_m, least_mps = as_int(other.index), space_m, spare_mps
        index, to_lane_m = next_incoming(sim, car, lane, index)
    return found, found_m


@inline
def next_incoming(sim: Sim, car: Car, lane: Track, previous: int) -> tuple[int, float]:
    """Walks the visits of others who have yet to reach a lane, from NONE to NONE.

    With each it gives how far that vehicle is from the lane's start.
    """
    feeder = lane.first_feeder if previous == NONE else sim.visits[previous].passage
    while feeder != NONE:
        passage = sim.tracks[feeder]
        index = passage.first_visit if previous == NONE else sim.visits[previous].after
        while index != NONE:
            visit = sim.visits[index]
            other = sim.cars[visit.car]
            to_lane_m = visit.line_m + passage.length_m - other.odometer_m
            if to_lane_m >= 0.0 and other.index != car.index and other.owner != car.index:
                return as_int(index), to_lane_m
            index = visit.after
        feeder, previous = passage.next_feeder, NONE
    return NONE, math.inf


@inline
def _lets_enter(sim: Sim, other: Car, visit: JunctionVisit, car: Car, spare_mps: float) -> bool:
    """One who has yet to give way at the junction brakes for a car that enters the road beyond."""
    if car.status == Status.DRIVING or other.status == Status.PROXY or other.has_plant:
        return False
    gives_way = visit.ticket[LINE] == 0 and not has_priority(sim.tracks[visit.passage].light)
    floor_mps = gentle_floor(other, sim.run[0].dt_s)
    return gives_way and floor_mps > 0.0 and other.speed_mps + spare_mps >= floor_mps


@stage
def road_speed(sim: Sim, car: Car, lane: Track, pos_m: float, speed_mps: float) -> float:
    """How much of a speed is safe at a place, given the limits, lights and junctions ahead."""
    driver, dt_s = sim.drivers[car.driver], sim.run[0].dt_s
    leg, end_m = car.leg, lane.length_m - pos_m
    while True:
        if car.stop != NONE and sim.scheduled_stops[car.stop].leg == leg:
            free_m = end_m - lane.length_m + sim.scheduled_stops[car.stop].end_m
            return min(speed_mps, halting_speed(car, driver, free_m, dt_s))
        if sim.legs[leg].last or end_m > room_needed(car, driver.reaction_s, speed_mps, dt_s):
            return speed_mps
        onward = choice_of(sim.choices, sim.legs[leg], lane.index).passage
        if onward == NONE or not _is_open(sim, sim.tracks[onward]):
            return min(speed_mps, halting_speed(car, driver, end_m - STOP_MARGIN_M, dt_s))
        passage = sim.tracks[onward]
        lane, leg = sim.tracks[passage.to_lane], leg + 1
        limit_mps = min(speed_limit(sim, car, passage), speed_limit(sim, car, lane))
        speed_mps = min(speed_mps, slowing_speed(end_m, limit_mps, car.brake_mps2, dt_s))
        speed_mps = min(speed_mps, _speed_behind_forks(sim, car, passage, end_m))
        end_m += passage.length_m + lane.length_m


@inline
def _speed_behind_forks(sim: Sim, car: Car, passage: Track, line_m: float) -> float:
    """The safe speed behind those on a passage, and on others until these have forked off."""
    speed_mps = math.inf
    for row in range(passage.first_conflict - 1, passage.first_conflict + passage.conflict_count):
        last, parted_m = passage.last, math.inf
        if row >= passage.first_conflict:
            zone = sim.zones[row]
            last = sim.tracks[zone.other].last if zone.conflict == ConflictType.DIVERGE else NONE
            parted_m = zone.other_end_m
        if last != NONE and sim.cars[last].pos_m - sim.cars[last].length_m < parted_m:
            space_m = line_m + max(sim.cars[last].pos_m - sim.cars[last].length_m, 0.0)
            speed_mps = min(speed_mps, following_speed(sim, car, sim.cars[last], space_m))
    return speed_mps


@inline
def _is_open(sim: Sim, passage: Track) -> bool:
    """Whether one may turn up before a passage too fast to stop there."""
    if not (has_priority(passage.light) or passage.light == LinkState.ZIPPER):
        return False
    if passage.block_signal or passage.inside_m < math.inf:
        return False
    for row in range(passage.first_conflict, passage.first_conflict + passage.conflict_count):
        zone = sim.zones[row]
        if (
            zone.conflict != ConflictType.DIVERGE
            and zone.start_m < math.inf
            and sim.ticket_counts[zone.other]
        ):
            return False
    return True
