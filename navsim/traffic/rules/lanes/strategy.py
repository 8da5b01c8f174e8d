"""Strategic lane changes: when the route demands one, and which lanes it leaves time to use."""

import math

from navcore.kernels.linked_jit import inline, stage
from navsim.traffic.rules.lanes.gaps import first_ahead
from navsim.traffic.rules.lanes.roundabouts import inner_lane_bonus_m
from navsim.traffic.rules.records import (
    EDGES_IN_VIEW,
    NONE,
    QUEUED_M,
    Car,
    DriverModel,
    Sim,
    Track,
    as_int,
)
from navsim.traffic.rules.stops import stop_on_leg, stops_with
from navsim.traffic.rules.ways import choice_of
from roadnet.classes import admits

FORESIGHT_S = 10.0
"""A change towards the kerb falls due this long ahead, and one away from it twice as long."""
INWARD_SPARE_M, OUTWARD_SPARE_M = 20.0, 40.0
"""What a driver leaves of its lane for a second change."""
TURN_LANE_M = 200.0
"""A lane that leaves the route within this is not used for overtaking."""
FAST_ROAD_MPS = 80 / 3.6
STOP_IN_VIEW_M = 100.0
"""From this far, a driver pulls out to pass a vehicle at its stop."""
QUEUES_SEEN_S = 5.0
"""How often a driver takes in the traffic on the edges ahead."""


@inline
def lane_outlook(sim: Sim, car: Car, lane: Track) -> tuple[int, int, float]:
    """From a lane: the direction of the best lane, the changes due, and the way left for them."""
    row = stop_on_leg(sim, car)
    if row != NONE:
        stop = sim.scheduled_stops[row]
        offset = as_int(stop.lane - lane.index)
        return offset, abs(offset), stop.end_m - car.pos_m
    choice = choice_of(sim.choices, sim.legs[car.leg], lane.index)
    offset = as_int(choice.offset)
    return offset, max(abs(offset), choice.changes), lane.length_m - car.pos_m + choice.beyond_m


@inline
def extent_m(sim: Sim, car: Car, lane: Track) -> float:
    """From its start, how far a lane is seen to lead along the route."""
    leg = sim.legs[car.leg]
    return lane.length_m + min(choice_of(sim.choices, leg, lane.index).beyond_m, leg.onward_m)


@inline
def _foresight_m(car: Car, driver: DriverModel, step: int) -> float:
    seconds = FORESIGHT_S * driver.strategic * (2.0 if step > 0 else 1.0)
    return car.usual_speed_mps * seconds + 2.0 * (car.length_m + driver.min_gap_m)


@inline
def bonus_m(sim: Sim, car: Car, lane: Track, step: int) -> float:
    """How much longer a lane and its neighbour count for a roundabout. A plan keeps its lanes."""
    if sim.legs[car.leg].ring_edges < 2 or car.has_plant:
        return 0.0
    return inner_lane_bonus_m(sim, car, lane.index + max(step, 0), lane.index + min(step, 0))


@stage
def _look_at_queues(sim: Sim, car: Car) -> None:
    lane, leg, count = sim.tracks[car.track], as_int(car.leg), 0
    best = lane.index + choice_of(sim.choices, sim.legs[leg], lane.index).offset
    for _ in range(EDGES_IN_VIEW):
        choice = choice_of(sim.choices, sim.legs[leg], best)
        stops_here = car.stop != NONE and sim.scheduled_stops[car.stop].leg == leg
        if choice.passage == NONE or stops_here:
            break
        best, leg = sim.legs[leg + 1].first_lane + choice.next_lane, leg + 1
        count += sim.tracks[best].count
    car.queue_beyond_m = QUEUED_M * count
    car.queue_known_until_s = sim.run[0].time_s + QUEUES_SEEN_S


@inline
def _is_short(sim: Sim, car: Car, lane: Track, spare_m: float) -> bool:
    """Whether the traffic ahead, on a lane and beyond it, would fill more than `spare_m`."""
    if spare_m >= 0.0 and sim.run[0].time_s >= car.queue_known_until_s:
        _look_at_queues(sim, car)
    spare_m -= car.queue_beyond_m
    if spare_m >= QUEUED_M * lane.count:
        return False
    ahead = lane.first
    while spare_m >= 0.0 and ahead != NONE and sim.cars[ahead].pos_m > car.pos_m:
        other = sim.cars[ahead]
        spare_m -= other.length_m + sim.drivers[other.driver].min_gap_m
        ahead = other.behind
    return spare_m < 0.0


@inline
def urgent_change(sim: Sim, car: Car, driver: DriverModel, lane: Track) -> tuple[int, float, int]:
    """The direction of a change that is due, or 0; the way left; and how many must fit into it."""
    offset, changes, left_m = lane_outlook(sim, car, lane)
    step = 1 if offset > 0 else -1
    if offset != 0:
        left_m += bonus_m(sim, car, lane, step)
        spare_m = left_m - changes * _foresight_m(car, driver, step)
        is_due = spare_m < 0.0 or (
            stop_on_leg(sim, car) == NONE
            and _is_short(sim, car, sim.tracks[lane.index + offset], spare_m)
        )
        if is_due and not _passes_stop(sim, car, sim.tracks[lane.index + step], left_m):
            _leave_room_for_next(sim, car, lane, offset, left_m)
            return step, left_m, changes
    if car.ahead != NONE and sim.cars[car.ahead].dwell_until_s > -math.inf and not car.has_plant:
        return _way_round_stop(sim, car, lane)
    return 0, left_m, changes


@inline
def _leave_room_for_next(sim: Sim, car: Car, lane: Track, offset: int, left_m: float) -> None:
    if abs(offset) > 1 and not car.has_plant:
        neighbour = sim.tracks[lane.index + (1 if offset > 0 else -1)]
        if lane_outlook(sim, car, neighbour)[2] <= left_m:
            car.reserved_m = max(car.reserved_m, OUTWARD_SPARE_M if offset > 0 else INWARD_SPARE_M)


@inline
def _past_m(sim: Sim, car: Car, other: Car) -> float:
    """How far the car must go to pull in ahead of a standing vehicle."""
    return other.pos_m - car.pos_m + car.length_m + sim.drivers[other.driver].min_gap_m


@stage
def _passes_stop(sim: Sim, car: Car, target: Track, left_m: float) -> bool:
    """Whether the next vehicle on a lane is at a stop, with room to get in beyond it."""
    ahead = first_ahead(sim, car, target, car.pos_m)
    if ahead == NONE or sim.cars[ahead].dwell_until_s == -math.inf:
        return False
    is_blocked = car.ahead != NONE and sim.cars[car.ahead].dwell_until_s > -math.inf
    is_blocked = is_blocked or stops_with(sim, car, sim.cars[ahead])
    return not is_blocked and _past_m(sim, car, sim.cars[ahead]) < left_m


@stage
def _way_round_stop(sim: Sim, car: Car, lane: Track) -> tuple[int, float, int]:
    leader, leg = sim.cars[car.ahead], sim.legs[car.leg]
    space_m, past_m = leader.pos_m - leader.length_m - car.pos_m, _past_m(sim, car, leader)
    is_near = space_m < STOP_IN_VIEW_M and not stops_with(sim, car, leader)
    if is_near and past_m < lane_outlook(sim, car, lane)[2]:
        for step in range(-1, 2, 2):
            if not 0 <= lane.index + step - leg.first_lane < leg.lane_count:
                continue
            target = sim.tracks[lane.index + step]
            if _is_open(sim, car, lane, target) and past_m < lane_outlook(sim, car, target)[2]:
                ahead = first_ahead(sim, car, target, car.pos_m)
                if ahead == NONE or sim.cars[ahead].dwell_until_s == -math.inf:
                    return step, space_m, 1
    return 0, space_m, 1


@inline
def _is_open(sim: Sim, car: Car, lane: Track, target: Track) -> bool:
    permitted = lane.change_up if target.index > lane.index else lane.change_down
    return admits(permitted & target.allowed, sim.drivers[car.driver].vehicle_class)


@inline
def may_use(sim: Sim, car: Car, driver: DriverModel, lane: Track, target: Track) -> bool:
    """Whether a lane is open to the car, and leaves it time to get back to where it must be."""
    if not _is_open(sim, car, lane, target):
        return False
    offset, changes, left_m = lane_outlook(sim, car, target)
    if offset == 0:
        return left_m >= lane_outlook(sim, car, lane)[2]
    step = as_int(target.index - lane.index)
    if car.has_plant and car.ahead != NONE and sim.cars[car.ahead].dwell_until_s > -math.inf:
        return left_m > _past_m(sim, car, sim.cars[car.ahead]) + car.length_m + driver.min_gap_m
    if offset * step > 0:
        return True
    more_m = bonus_m(sim, car, lane, step)
    if lane_outlook(sim, car, lane)[0] == 0 and more_m == 0.0:
        is_exit = step < 0 and lane.speed_mps > FAST_ROAD_MPS
        if is_exit or left_m + car.pos_m < TURN_LANE_M:
            return False
    spare_m = left_m + more_m - (changes + 1) * _foresight_m(car, driver, step)
    return not (_is_short(sim, car, lane, spare_m) or _is_short(sim, car, target, spare_m))
