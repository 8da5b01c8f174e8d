"""Moves every vehicle by its planned speed, updates its totals, and ends stops and journeys."""

import math

from navcore.arrays import Int32s
from navcore.kernels.intrinsics import prefetch, prefetch_fields
from navcore.kernels.linked_jit import inline, kernel, stage
from navsim.traffic.rules.driving import last_out_tail, speed_limit
from navsim.traffic.rules.places import apply_grade, locate
from navsim.traffic.rules.prefetch import FAR, NEAR, SOON, should_prefetch
from navsim.traffic.rules.records import (
    HALTING_MPS,
    NONE,
    STOP_MARGIN_M,
    Car,
    Hold,
    Sim,
    Status,
    Track,
    TripTables,
)
from navsim.traffic.rules.stops import (
    begin_stop,
    end_stop,
    is_at_stop,
    jump_ends_s,
    leave_edge,
    leave_space,
)
from navsim.traffic.rules.ways import forget_way, free_visit, join, leave, take_off
from plant.energy.model import STILL_AIR, air_towards, spend

LEAST_DELAY_S = 1.0
"""A delay-based signal stays green for those who have lost this much on its detector."""


@kernel
def move_cars(sim: Sim, tables: TripTables, crossed: Int32s) -> int:
    """Lists in `crossed` each signalled passage that a vehicle entered, and returns the count."""
    run = sim.run[0]
    count = 0
    # Every car moves before any changes track, so that each joins its new queue in order.
    for row in range(run.active_count):
        car = sim.cars[sim.active[row]]
        if car.status == Status.DRIVING:
            if not car.has_plant:
                car.moved_m = car.next_speed_mps * run.dt_s
            car.pos_m += car.moved_m
            car.odometer_m += car.moved_m
    kept, patience_s = 0, min(run.teleport_after_s, run.least_teleport_s)
    for row in range(run.active_count):
        if should_prefetch(sim, row):
            _fetch_ahead(sim, tables, row)
        car = sim.cars[sim.active[row]]
        if car.status == Status.DRIVING:
            count = _advance(sim, tables, car, crossed, count)
            _update_totals(sim, tables, car)
            if car.space != NONE and car.dwell_until_s == -math.inf:
                leave_space(sim, car)
            is_ending = car.pos_m >= car.arrival_m and sim.legs[car.leg].last
            if car.stop != NONE or is_ending or car.standing_s > patience_s:
                _check_progress(sim, tables, car)
        if car.status != Status.ARRIVED and car.status != Status.DROPPED:
            sim.active[kept] = car.index
            kept += 1
    run.active_count = kept
    return count


@inline
def _fetch_ahead(sim: Sim, tables: TripTables, row: int) -> None:
    prefetch_fields(sim.cars, sim.active[row + FAR], "pos_m", "segment")
    car = sim.cars[sim.active[row + SOON]]
    prefetch_fields(sim.tracks, car.track, "detector_from_m", "length_m")
    for point in range(4):  # both ends of its segment and of the next
        prefetch(tables.points, car.segment + point)
    prefetch(tables.track_totals, car.track)
    prefetch(tables.ledgers, car.index)
    prefetch(sim.visits, car.oldest_visit)
    car = sim.cars[sim.active[row + NEAR]]
    if car.status == Status.DRIVING and car.pos_m > sim.tracks[car.track].length_m:
        _fetch_onward(sim, tables, car)


@inline
def _fetch_onward(sim: Sim, tables: TripTables, car: Car) -> None:
    track = sim.tracks[car.track]
    onward = track.to_lane
    if onward == NONE and car.visit != NONE:
        onward = sim.visits[car.visit].passage
    prefetch_fields(sim.tracks, onward, "first_point", "signal")
    prefetch(tables.track_totals, onward)
    prefetch_fields(sim.cars, track.last_out, "pos_m", "odometer_m")
    prefetch_fields(sim.cars, car.behind, "pos_m", "ahead")


@inline
def _advance(sim: Sim, tables: TripTables, car: Car, crossed: Int32s, count: int) -> int:
    track = sim.tracks[car.track]
    _detect(sim, car, track)
    while car.pos_m > track.length_m and car.visit != NONE:
        leave(sim.cars, car, track)
        if track.last_out == NONE or car.pos_m - car.length_m <= last_out_tail(sim, track) + 1e-6:
            track.last_out, track.last_out_start_m = car.index, car.odometer_m - car.pos_m
        car.pos_m -= track.length_m
        if track.to_lane == NONE:
            track = sim.tracks[sim.visits[car.visit].passage]
            if track.signal != NONE and count < len(crossed):
                crossed[count] = track.index
                count += 1
        else:
            track = sim.tracks[track.to_lane]
            car.visit, car.leg = sim.visits[car.visit].next, car.leg + 1
        _detect(sim, car, track)
        join(sim.cars, car, track)
        tables.track_totals[track.index].entered += 1
    while car.oldest_visit != car.visit:
        visit = sim.visits[car.oldest_visit]
        if car.odometer_m - car.length_m < visit.line_m + sim.tracks[visit.passage].length_m:
            break
        car.oldest_visit = free_visit(sim, car.oldest_visit)
    return count


@inline
def _detect(sim: Sim, car: Car, track: Track) -> None:
    """Note when the car's body was last over the lane's detector."""
    past_m = car.pos_m - car.length_m - track.detector_to_m
    if car.pos_m >= track.detector_from_m and past_m <= car.moved_m:
        run = sim.run[0]
        ago_s = run.dt_s * past_m / car.moved_m if past_m > 0.0 else 0.0
        track.detected_s = max(track.detected_s, run.time_s - ago_s)
        if car.pos_m - car.moved_m <= track.detector_from_m:
            car.lost_before_s = car.lost_s
        elif car.lost_s - car.lost_before_s > LEAST_DELAY_S and car.pos_m < track.length_m:
            track.delayed_s = run.time_s


@inline
def _update_totals(sim: Sim, tables: TripTables, car: Car) -> None:
    dt_s, totals = sim.run[0].dt_s, tables.track_totals[car.track]
    ledger = tables.ledgers[car.index]
    from_mps, from_z_m, from_j = car.speed_mps, car.z_m, ledger.source_j
    car.speed_mps, car.is_speeding_up = car.next_speed_mps, car.next_speed_mps > from_mps
    if car.moved_m > 0.0:
        locate(sim, tables, car)
    apply_grade(sim, tables, car)
    if not car.has_plant:
        model = tables.models[sim.drivers[car.driver].model]
        if from_mps == 0.0 and car.moved_m == 0.0:  # most of the sums fold away
            spend(model, ledger, dt_s, 0.0, 0.0, 0.0, 0.0, STILL_AIR)
        else:
            air, rise_m = air_towards(model, car.z_m, car.heading_rad), car.z_m - from_z_m
            spend(model, ledger, dt_s, car.moved_m, rise_m, from_mps, car.speed_mps, air)
    car.distance_m += car.moved_m
    totals.seconds += dt_s
    totals.metres += car.moved_m
    totals.energy_j += ledger.source_j - from_j
    if car.dwell_until_s > -math.inf:
        tables.trips[car.index].dwelt_s += dt_s
        return
    limit_mps = max(speed_limit(sim, car, sim.tracks[car.track]), HALTING_MPS)
    car.lost_s += dt_s * max(1.0 - car.speed_mps / limit_mps, 0.0)
    if car.speed_mps < HALTING_MPS:
        car.halt_count += car.standing_s == 0.0
        car.standing_s += dt_s
        car.waiting_s += dt_s
        totals.waiting_s += dt_s
    else:
        car.standing_s = 0.0


@stage
def _check_progress(sim: Sim, tables: TripTables, car: Car) -> None:
    run, trip = sim.run[0], tables.trips[car.index]
    on_lane = sim.tracks[car.track].to_lane == NONE
    patience_s = sim.drivers[car.driver].teleport_after_s or run.teleport_after_s
    if car.dwell_until_s > -math.inf:
        _dwell(sim, tables, car)
    elif car.stop != NONE and on_lane and is_at_stop(sim, car):
        begin_stop(sim, tables, car)
        if sim.scheduled_stops[car.stop].parking:
            _queue_up(sim, tables, car, Status.PARKED)
        else:
            _dwell(sim, tables, car)
    elif car.stop == NONE and on_lane and sim.legs[car.leg].last and car.pos_m >= car.arrival_m:
        # What was driven past the end does not belong to the route.
        car.distance_m -= min(max(car.pos_m - car.arrival_m - STOP_MARGIN_M, 0.0), car.moved_m)
        trip.skipped_m += max(car.arrival_m + STOP_MARGIN_M - car.pos_m, 0.0)
        take_off(sim, car)
        car.status, trip.arrived_s, trip.arrival_lane = Status.ARRIVED, run.time_s, car.track
    elif car.standing_s > patience_s and _is_stuck(sim, car):
        _teleport(sim, tables, car)


@stage
def _dwell(sim: Sim, tables: TripTables, car: Car) -> None:
    if sim.run[0].time_s < car.dwell_until_s:
        return
    stop = sim.scheduled_stops[car.stop]
    end_stop(sim, car)
    if stop.jump_s >= 0.0:
        leave_edge(sim, car, tables.trips[car.index], jump_ends_s(sim, stop))
        _queue_up(sim, tables, car, Status.TELEPORTING)
    else:
        forget_way(sim, car)


@inline
def _is_stuck(sim: Sim, car: Car) -> bool:
    """Only a lane's first who is not at a stop is taken out, and never one who waits by order."""
    if car.ordered_mps == 0.0:
        return False
    is_moving_off = car.hold == Hold.FREE and car.delay_left_s > 0.0
    ahead = car.ahead if car.hold == Hold.LEADER or is_moving_off else NONE
    while ahead != NONE:
        other = sim.cars[ahead]
        has_left = other.pos_m > sim.tracks[car.track].length_m  # its track is changed after ours
        if other.dwell_until_s == -math.inf and not has_left:
            return False
        ahead = other.ahead
    return True


@inline
def _queue_up(sim: Sim, tables: TripTables, car: Car, status: Status) -> None:
    run = sim.run[0]
    take_off(sim, car)
    car.status, car.speed_mps = status, 0.0
    tables.queue[run.queue_count] = car.index
    run.queue_count += 1


@inline
def _teleport(sim: Sim, tables: TripTables, car: Car) -> None:
    """The last resort: lift the car out, to enter again on the next edge that has room."""
    run, trip = sim.run[0], tables.trips[car.index]
    run.teleports += 1
    trip.teleports += 1
    car.standing_s = 0.0
    if run.remove_stuck:
        take_off(sim, car)
        car.status = Status.DROPPED
        return
    leave_edge(sim, car, trip, -math.inf)
    _queue_up(sim, tables, car, Status.TELEPORTING)
