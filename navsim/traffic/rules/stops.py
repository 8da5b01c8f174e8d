"""Scheduled stops: finding a parking space, dwelling and charging, and passing waypoints."""

import math

from navcore.arrays import Int32, Record
from navcore.kernels.linked_jit import inline, stage
from navsim.traffic.rules.driving import gentle_floor, halt_within, room_needed, slow_to
from navsim.traffic.rules.following import slowing_speed
from navsim.traffic.rules.idm import approach_speed
from navsim.traffic.rules.records import (
    HALTING_MPS,
    NONE,
    STOP_MARGIN_M,
    TOLERANCE_S,
    Car,
    DriverModel,
    Hold,
    Sim,
    TripInfo,
    TripTables,
    as_int,
)

AT_STOP_M = 1.0
"""A fleet vehicle that stands this near to a stop's end is at the stop."""
AT_PLACE_M = 0.5
"""And any other this near to its place at a bus stop or in a parking area."""
SWAP_AFTER_S = 1.0
_CLEARANCE_M = 1e-3


class ScheduledStop(Record):
    """A stop of one vehicle."""

    start_m: float
    end_m: float
    duration_s: float
    until_s: float
    speed_mps: float
    """Above 0 for a waypoint."""
    jump_s: float
    """How long it takes from here to the next edge of the route; negative if it drives there."""
    jump_until_s: float
    charge_w: float
    charge_delay_s: float
    leg: Int32
    lane: Int32
    next: Int32
    """The vehicle's next stop, or for a waypoint its next waypoint; NONE after the last."""
    first_space: Int32
    space_count: Int32
    """In a parking area, where `end_m` follows the `space` chosen. Elsewhere NONE."""
    space: Int32
    parking: bool
    is_shared: bool
    """A vehicle may make it behind another, as at a long bus stop."""
    on_demand: bool


class ParkingSpace(Record):
    end_m: float
    car: Int32


@inline
def stop_on_leg(sim: Sim, car: Car) -> int:
    """The car's next stop or waypoint, if it lies on the present edge, or else NONE."""
    if car.waypoint != NONE and sim.scheduled_stops[car.waypoint].leg == car.leg:
        return as_int(car.waypoint if car.stop == NONE else min(car.waypoint, car.stop))
    is_here = car.stop != NONE and sim.scheduled_stops[car.stop].leg == car.leg
    return as_int(car.stop) if is_here else NONE


@inline
def stops_with(sim: Sim, car: Car, other: Car) -> bool:
    """Whether another vehicle stands within the car's next stop, so that it is to queue behind."""
    if car.stop == NONE:
        return False
    stop = sim.scheduled_stops[car.stop]
    if stop.space != NONE and not stop.parking and other.pos_m < stop.end_m - car.length_m:
        return False  # its own space on the road lies beyond
    return stop.leg == car.leg and stop.lane == other.track and other.pos_m >= stop.start_m


@inline
def to_lane_start(sim: Sim, car: Car, leg: int) -> float:
    """How far ahead the lane of a leg begins. The car's way must be planned as far as that."""
    start_m, index = -car.pos_m, car.visit
    for _ in range(leg - car.leg):
        visit = sim.visits[index]
        start_m = visit.line_m + sim.tracks[visit.passage].length_m - car.odometer_m
        index = visit.next
    return start_m


@inline
def is_at_stop(sim: Sim, car: Car) -> bool:
    stop = sim.scheduled_stops[car.stop]
    if stop.leg != car.leg or stop.lane != car.track or car.speed_mps >= HALTING_MPS:
        return False
    if stop.space_count != NONE and (stop.space == NONE or sim.spaces[stop.space].car != NONE):
        return False
    if car.has_plant:
        return car.pos_m >= stop.end_m - AT_STOP_M
    if not stop.is_shared and stop.space_count == NONE:
        return car.pos_m >= min(stop.start_m, stop.end_m - STOP_MARGIN_M)
    if car.pos_m >= stop.end_m - AT_PLACE_M or (car.hold == Hold.WALL and _is_beside(car, stop)):
        return True
    if not stop.is_shared or car.ahead == NONE or car.pos_m - 0.5 * car.length_m < stop.start_m:
        return False
    leader = sim.cars[car.ahead]
    spare_m = leader.pos_m - leader.length_m - sim.drivers[car.driver].min_gap_m - car.pos_m
    is_there = leader.hold == Hold.WALL and leader.speed_mps < HALTING_MPS
    if leader.dwell_until_s > -math.inf:  # at this place or at none, but not at another
        theirs = sim.scheduled_stops[leader.stop]
        has_place = theirs.is_shared or theirs.space_count != NONE or theirs.charge_w > 0.0
        is_there = theirs.start_m == stop.start_m or not has_place
    return is_there and spare_m < AT_PLACE_M


@inline
def begin_stop(sim: Sim, tables: TripTables, car: Car) -> None:
    """It lasts at least the tick in which the car came to a stand."""
    run, stop = sim.run[0], sim.scheduled_stops[car.stop]
    dwell_s = max(stop.duration_s, stop.until_s - run.time_s)
    car.dwell_until_s, car.standing_s = run.time_s + dwell_s - run.dt_s - TOLERANCE_S, 0.0
    if stop.space_count != NONE:
        sim.spaces[stop.space].car, car.space = car.index, stop.space
        if stop.parking:  # it pulls in from wherever it stands
            tables.trips[car.index].skipped_m += stop.end_m - car.pos_m
            car.odometer_m += stop.end_m - car.pos_m
            car.pos_m = stop.end_m
    train = tables.models[sim.drivers[car.driver].model].train
    if stop.charge_w > 0.0 and train.electric:
        ledger = tables.ledgers[car.index]
        tables.trips[car.index].ran_empty |= ledger.stored_j < 0.0
        charge_w = min(stop.charge_w, sim.drivers[car.driver].max_charge_w)
        charged_j = charge_w * max(dwell_s - stop.charge_delay_s, 0.0)
        ledger.stored_j = min(max(ledger.stored_j, 0.0) + charged_j, train.capacity_j)


@inline
def end_stop(sim: Sim, car: Car) -> None:
    """The car keeps its space until the tick in which it moves off."""
    car.stop, car.dwell_until_s = sim.scheduled_stops[car.stop].next, -math.inf


@stage
def skip_if_late(sim: Sim, car: Car, driver: DriverModel) -> None:
    """Give up a stop on demand whose time is over, just before the car would brake for it."""
    run, stop = sim.run[0], sim.scheduled_stops[car.stop]
    if run.time_s >= stop.until_s and stop.leg <= car.way_leg:
        left_m = to_lane_start(sim, car, as_int(stop.leg)) + stop.start_m
        if left_m <= room_needed(car, driver.headway_s, car.next_speed_mps, run.dt_s):
            end_stop(sim, car)
            car.way_closed, car.wall_m = False, math.inf


@inline
def leave_space(sim: Sim, car: Car) -> None:
    if car.space != NONE and sim.spaces[car.space].car == car.index:
        sim.spaces[car.space].car = NONE
    car.space = NONE


@inline
def leave_edge(sim: Sim, car: Car, trip: TripInfo, back_at_s: float) -> None:
    """Note that the car is to be put on the next edge of its route, no sooner than at that time."""
    trip.skipped_m += max(sim.tracks[car.track].length_m - car.pos_m, 0.0)
    leave_space(sim, car)
    trip.hop_at_s, trip.back_at_s = -math.inf, back_at_s - TOLERANCE_S


@inline
def jump_ends_s(sim: Sim, stop: ScheduledStop) -> float:
    return max(sim.run[0].time_s + sim.run[0].dt_s + stop.jump_s, stop.jump_until_s)


@stage
def choose_space(sim: Sim, car: Car, driver: DriverModel) -> None:
    """Move the end of a stop in a parking area to a free space, or to where one waits for one."""
    stop = sim.scheduled_stops[car.stop]
    if stop.leg != car.way_leg or not car.way_closed:
        return
    if stop.leg == car.leg and sim.tracks[car.track].to_lane != NONE:
        return
    start_m = to_lane_start(sim, car, as_int(stop.leg))
    least_m = car.reach_m - car.odometer_m - start_m
    was_waiting = stop.space == NONE and car.speed_mps < HALTING_MPS
    _take_over(sim, car, driver, stop)
    if stop.parking and stop.is_shared:
        end_m = _end_of_row(sim, car, driver, stop)
    else:
        end_m = _free_space(sim, driver, stop, least_m)
    stop.end_m = min(max(end_m, least_m, STOP_MARGIN_M), sim.tracks[stop.lane].length_m)
    car.wall_m = car.odometer_m + start_m + stop.end_m
    if was_waiting and stop.space != NONE and _is_beside(car, stop):
        car.wall_m = car.odometer_m


@inline
def _is_beside(car: Car, stop: ScheduledStop) -> bool:
    """Whether the car is by a parking area off the road, and so may pull in where it stands."""
    is_area = stop.parking and not stop.is_shared and stop.leg == car.leg
    return is_area and stop.lane == car.track and car.pos_m > stop.start_m


@inline
def _take_over(sim: Sim, car: Car, driver: DriverModel, stop: ScheduledStop) -> None:
    """One who has come to stand in the way of a car that would pull out may have its space."""
    if car.track != stop.lane or car.standing_s < SWAP_AFTER_S:
        return
    for row in range(stop.first_space, stop.first_space + stop.space_count):
        if sim.spaces[row].car != NONE:
            other = sim.cars[sim.spaces[row].car]
            is_in_way = other.pos_m - other.length_m - driver.min_gap_m < car.pos_m
            if is_in_way and other.dwell_until_s == -math.inf:
                leave_space(sim, other)


@inline
def _free_space(sim: Sim, driver: DriverModel, stop: ScheduledStop, least_m: float) -> float:
    """The first that the car can still stop at; where it blocks the road, the furthest in reach."""
    wait_m, stop.space = stop.start_m, NONE
    can_pass = stop.parking or sim.legs[stop.leg].lane_count > 1
    for row in range(stop.first_space, stop.first_space + stop.space_count):
        space = sim.spaces[row]
        if space.car == NONE:
            stop.space = row
            if can_pass and space.end_m >= least_m - STOP_MARGIN_M:
                break
        elif can_pass:  # those who are parked must be able to pull out
            wait_m = min(wait_m, space.end_m - sim.cars[space.car].length_m)
        else:
            break
    if stop.space == NONE:
        return wait_m - driver.min_gap_m - STOP_MARGIN_M
    return sim.spaces[stop.space].end_m


@inline
def _end_of_row(sim: Sim, car: Car, driver: DriverModel, stop: ScheduledStop) -> float:
    """Behind those who are parked at a bus stop, if half of the car fits there, or else before."""
    front_m = end_m = sim.spaces[stop.first_space].end_m
    free, first_m = NONE, -math.inf
    for row in range(stop.first_space, stop.first_space + stop.space_count):
        if sim.spaces[row].car == NONE:
            free = row
        else:
            other = sim.cars[sim.spaces[row].car]
            end_m = min(end_m, other.pos_m - other.length_m - driver.min_gap_m - _CLEARANCE_M)
            first_m = max(first_m, other.pos_m + sim.drivers[other.driver].min_gap_m)
    stop.space = free
    if end_m == front_m or end_m - 0.5 * car.length_m >= stop.start_m:
        return end_m
    if front_m - car.length_m >= first_m:
        return front_m
    stop.space = NONE
    return end_m


@stage
def pass_waypoints(sim: Sim, car: Car, driver: DriverModel) -> None:
    """Keep to the speeds of the waypoints in view, and pass none before its time."""
    run, row = sim.run[0], car.waypoint
    while row != NONE and sim.scheduled_stops[row].leg <= car.way_leg:
        point = sim.scheduled_stops[row]
        is_over = car.pos_m >= point.end_m or sim.tracks[car.track].to_lane != NONE
        if point.leg < car.leg or (point.leg == car.leg and is_over):
            car.waypoint = point.next if row == car.waypoint else car.waypoint
        else:
            lane_m = to_lane_start(sim, car, as_int(point.leg))
            start_m, end_m = max(lane_m + point.start_m, 0.0), lane_m + point.end_m
            _slow_for(sim, car, start_m, point.speed_mps)
            takes_s = 2.0 * start_m / (car.speed_mps + point.speed_mps)
            if run.time_s + takes_s + (end_m - start_m) / point.speed_mps < point.until_s:
                halt_within(car, driver, end_m, run.dt_s, Hold.WALL)
                car.standing_s = min(car.standing_s, run.dt_s)  # it is not stuck
        row = point.next


@stage
def slow_for_arrival(sim: Sim, car: Car) -> None:
    if sim.legs[car.way_leg].last:
        dt_s = sim.run[0].dt_s
        left_m = to_lane_start(sim, car, as_int(car.way_leg)) + car.arrival_m + STOP_MARGIN_M
        _slow_for(sim, car, left_m - car.arrival_mps * dt_s, car.arrival_mps)


@inline
def _slow_for(sim: Sim, car: Car, free_m: float, limit_mps: float) -> None:
    if limit_mps < car.next_speed_mps:
        dt_s = sim.run[0].dt_s
        slowed_mps = slowing_speed(free_m, limit_mps, car.brake_mps2, dt_s)
        if sim.drivers[car.driver].intelligent and free_m > 0.0:
            slowed_mps = min(slowed_mps, approach_speed(sim, car, free_m, limit_mps))
        slow_to(car, max(slowed_mps, gentle_floor(car, dt_s)), Hold.FREE)
