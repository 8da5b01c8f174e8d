"""Vehicle insertion: at departure, after parking and after a teleport."""

import math

from navcore.arrays import Bools, Floats, Int32s
from navcore.kernels.linked_jit import inline, kernel, stage
from navsim.traffic.rules.departure_modes import LaneRule, PlaceRule, SpeedRule
from navsim.traffic.rules.driving import following_speed, room_needed, speed_limit
from navsim.traffic.rules.following import braking_distance, uniform_draw
from navsim.traffic.rules.idm import accepts_gap
from navsim.traffic.rules.junctions.right_of_way import block_is_free
from navsim.traffic.rules.lanes.gaps import find_leader, road_speed, tightest_follower
from navsim.traffic.rules.places import apply_grade, locate
from navsim.traffic.rules.records import (
    NONE,
    STOP_MARGIN_M,
    TOLERANCE_S,
    Car,
    Sim,
    Status,
    Track,
    TripInfo,
    TripTables,
    as_int,
)
from navsim.traffic.rules.room import has_room
from navsim.traffic.rules.stops import end_stop, jump_ends_s, leave_edge
from navsim.traffic.rules.ways import choice_of, put_on, take_off

RANDOM_TRIES = 10
HOP_MPS = 1.0
"""A teleporting vehicle passes over edges that have no room for it at least this fast."""
_DRAWS = 1 << 32
"""Separates a car's random streams for lane, place and speed from that for dawdling."""


@kernel
def queue_due(sim: Sim, queue: Int32s, due_s: Floats, in_flow: Bools, first: int) -> int:
    """Queue the cars from `first` on whose time has come, and return the first that is left."""
    run, end = sim.run[0], first
    while end < len(due_s) and due_s[end] <= run.time_s + TOLERANCE_S:
        end += 1
    for of_flows in (False, True):  # as in SUMO, single vehicles have the first try
        for car in range(first, end):
            if in_flow[car] == of_flows and sim.cars[car].status == Status.WAITING:
                queue[run.queue_count] = car
                run.queue_count += 1
    return end


@kernel
def enter_road(sim: Sim, tables: TripTables) -> None:
    run = sim.run[0]
    kept = 0
    for row in range(run.queue_count):
        car = sim.cars[tables.queue[row]]
        trip = tables.trips[car.index]
        if car.status == Status.WAITING:
            _depart(sim, tables, car, trip)
        elif car.status == Status.TELEPORTING:
            if run.time_s >= trip.back_at_s:
                _end_teleport(sim, car, trip)
        elif run.time_s < car.dwell_until_s:
            trip.dwelt_s += run.dt_s
        else:
            _unpark(sim, car, trip)
        if car.status == Status.DRIVING:
            locate(sim, tables, car)
            apply_grade(sim, tables, car)
        elif car.status != Status.ARRIVED and car.status != Status.DROPPED:
            tables.queue[kept] = car.index
            kept += 1
    run.queue_count = kept


@inline
def _draw(sim: Sim, car: Car, draw: int) -> float:
    return uniform_draw(sim.run[0].seed, sim.run[0].tick, draw * _DRAWS + car.index)


@inline
def _depart(sim: Sim, tables: TripTables, car: Car, trip: TripInfo) -> None:
    run, leg = sim.run[0], sim.legs[car.leg]
    kerb = sim.tracks[leg.first_lane]
    if kerb.refused_tick != run.tick:
        kerb.refused_tick, kerb.refusals = run.tick, 0
    # Vehicles leave an edge in their order, so after a failure on each lane the rest need not try.
    if kerb.refusals < leg.lane_count and run.active_count < run.max_vehicles:
        lane = sim.tracks[_departure_lane(sim, car, trip)]
        if _try_places(sim, car, trip, lane):
            trip.departed_s, trip.depart_lane = run.time_s, lane.index
            trip.depart_pos_m, trip.depart_speed_mps = car.pos_m, car.speed_mps
            car.entity, car.usual_speed_mps = run.inserted, car.speed_mps
            sim.active[run.active_count] = car.index
            run.inserted += 1
            run.active_count += 1
            tables.track_totals[lane.index].entered += 1
            return
        kerb.refusals += 1
    if run.time_s - trip.due_s > run.max_depart_delay_s:
        car.status = Status.DROPPED


@stage
def _departure_lane(sim: Sim, car: Car, trip: TripInfo) -> int:
    rule, leg = trip.lane_rule, sim.legs[car.leg]
    if rule == LaneRule.GIVEN:
        return as_int(trip.depart_lane)
    is_best = rule == LaneRule.BEST or rule == LaneRule.BEST_PROB
    if (is_best or trip.place_rule == PlaceRule.STOP) and _stops_here(sim, car):
        return as_int(sim.scheduled_stops[car.stop].lane)
    best, best_score = as_int(leg.first_lane), -math.inf
    for index in range(leg.first_lane, leg.first_lane + leg.lane_count):
        lane, choice = sim.tracks[index], choice_of(sim.choices, leg, index)
        if choice.beyond_m < 0.0:
            continue
        if rule == LaneRule.FIRST:
            return index
        score = -float(lane.count)
        if rule == LaneRule.RANDOM:
            score = _draw(sim, car, 4 + index - leg.first_lane)
        elif rule == LaneRule.BEST_PROB:
            score = _speed_behind_last(sim, car, lane)
        elif lane.last != NONE:
            score += sim.cars[lane.last].pos_m / (lane.length_m + 1.0)
        if (is_best and choice.offset != 0) or (rule == LaneRule.ALLOWED and choice.beyond_m == 0):
            score -= 1e6
        if score > best_score:
            best, best_score = index, score
    return best


@inline
def _speed_behind_last(sim: Sim, car: Car, lane: Track) -> float:
    if lane.last == NONE:
        return 1e3
    last = sim.cars[lane.last]
    space_m = last.pos_m - last.length_m - car.length_m
    return following_speed(sim, car, last, space_m) if space_m > 0.0 else space_m


@inline
def _stops_here(sim: Sim, car: Car) -> bool:
    return car.stop != NONE and sim.scheduled_stops[car.stop].leg == car.leg


@stage
def _try_places(sim: Sim, car: Car, trip: TripInfo, lane: Track) -> bool:
    rule = trip.place_rule
    needs_block = sim.drivers[car.driver].on_rails and lane.on_signalled_railway
    if needs_block and not block_is_free(sim, car, as_int(lane.index), as_int(car.leg)):
        return False
    wanted_mps, least_mps = _departure_speeds(sim, car, trip, lane)
    end_m = sim.scheduled_stops[car.stop].end_m if _stops_here(sim, car) else lane.length_m
    pos_m = min(car.length_m + STOP_MARGIN_M, end_m)
    if rule == PlaceRule.RANDOM or rule == PlaceRule.RANDOM_FREE:
        for attempt in range(1 if rule == PlaceRule.RANDOM else RANDOM_TRIES):
            random_m = end_m * _draw(sim, car, 100 + attempt)
            if _try_entry(sim, car, lane, random_m, wanted_mps, least_mps):
                return True
    if rule == PlaceRule.FREE or rule == PlaceRule.RANDOM_FREE:
        return _try_any_gap(sim, car, lane, wanted_mps, least_mps)
    if rule == PlaceRule.GIVEN:
        pos_m = trip.depart_pos_m + (lane.length_m if trip.depart_pos_m < 0.0 else 0.0)
    elif rule == PlaceRule.STOP and _stops_here(sim, car):
        pos_m = end_m
    elif rule == PlaceRule.LAST:
        pos_m = end_m if lane.last == NONE else _place_behind(sim, car, lane.last, wanted_mps)
    pos_m = min(max(pos_m, 0.0), lane.length_m)
    return rule != PlaceRule.RANDOM and _try_entry(sim, car, lane, pos_m, wanted_mps, least_mps)


@inline
def _departure_speeds(sim: Sim, car: Car, trip: TripInfo, lane: Track) -> tuple[float, float]:
    """The speed to depart with, and the least that will do rather than wait for a gap."""
    rule, top_mps = trip.speed_rule, speed_limit(sim, car, lane)
    speed_mps = top_mps
    if rule == SpeedRule.MAX:
        return top_mps, 0.0
    if rule == SpeedRule.RANDOM:
        return top_mps * _draw(sim, car, 1), 0.0
    if rule == SpeedRule.GIVEN:
        speed_mps = min(trip.depart_speed_mps, sim.drivers[car.driver].max_speed_mps)
    elif rule == SpeedRule.LIMIT:
        speed_mps = min(lane.speed_mps, sim.drivers[car.driver].max_speed_mps)
    elif rule == SpeedRule.LAST and lane.last != NONE:
        speed_mps = min(sim.cars[lane.last].speed_mps, top_mps)
    elif rule == SpeedRule.AVG:
        speed_mps = min(mean_speed(sim, lane, sim.legs[car.leg].lane_count > 1), top_mps)
    return speed_mps, speed_mps


@inline
def mean_speed(sim: Sim, lane: Track, can_pass: bool) -> float:
    """A vehicle at a stop counts only where it cannot be passed."""
    total_mps, count, index = 0.0, 0, lane.last
    while index != NONE:
        if not can_pass or sim.cars[index].dwell_until_s == -math.inf:
            total_mps, count = total_mps + sim.cars[index].speed_mps, count + 1
        index = sim.cars[index].ahead
    return total_mps / count if count else lane.speed_mps


@inline
def _place_behind(sim: Sim, car: Car, ahead: int, speed_mps: float) -> float:
    """The furthest place at which a speed is safe behind a vehicle."""
    leader, driver, dt_s = sim.cars[ahead], sim.drivers[car.driver], sim.run[0].dt_s
    decel_mps2 = max(sim.drivers[leader.driver].decel_mps2, car.brake_mps2)
    needed_m = room_needed(car, driver.headway_s, speed_mps, dt_s)
    needed_m -= braking_distance(leader.speed_mps, decel_mps2, dt_s)
    return leader.pos_m - leader.length_m - driver.min_gap_m - max(needed_m, 0.0) - STOP_MARGIN_M


@inline
def _try_any_gap(sim: Sim, car: Car, lane: Track, wanted_mps: float, least_mps: float) -> bool:
    """Try the lane's start, then behind each vehicle in turn, then the lane's end."""
    end_m = sim.scheduled_stops[car.stop].end_m if _stops_here(sim, car) else lane.length_m
    pos_m, ahead = min(car.length_m + STOP_MARGIN_M, end_m), lane.last
    while not (0.0 <= pos_m <= end_m and _try_entry(sim, car, lane, pos_m, wanted_mps, least_mps)):
        if ahead != NONE:
            pos_m, ahead = _place_behind(sim, car, ahead, least_mps), sim.cars[ahead].ahead
        elif pos_m != end_m:
            pos_m = end_m
        else:
            return False
    return True


@stage
def _try_entry(
    sim: Sim, car: Car, lane: Track, pos_m: float, wanted_mps: float, least_mps: float
) -> bool:
    """Enter at a place if that is safe. The road ahead may lower the speed; traffic only so far."""
    driver, dt_s = sim.drivers[car.driver], sim.run[0].dt_s
    car.neighbour = NONE
    car.speed_mps = road_speed(sim, car, lane, pos_m, wanted_mps)
    view_m = room_needed(car, driver.headway_s, car.speed_mps, dt_s)
    ahead, space_m = find_leader(sim, car, lane, pos_m, view_m)
    fits = space_m >= driver.min_gap_m
    if fits and ahead != NONE:
        least_mps = min(least_mps, car.speed_mps)
        car.speed_mps = min(car.speed_mps, following_speed(sim, car, sim.cars[ahead], space_m))
        fits = car.speed_mps >= least_mps
    if fits:
        behind, space_m = tightest_follower(sim, car, lane, pos_m)
        if behind != NONE:
            other = sim.cars[behind]
            fits = accepts_gap(sim.drivers[other.driver], other.speed_mps, car.speed_mps, space_m)
            fits = fits and following_speed(sim, other, car, space_m) >= other.speed_mps
    if not (fits and has_room(sim, car, lane, pos_m)):
        car.speed_mps = 0.0
        return False
    car.pos_m, car.status = pos_m, Status.DRIVING
    put_on(sim, car, lane)
    return True


@inline
def _unpark(sim: Sim, car: Car, trip: TripInfo) -> None:
    """One that is to jump pulls out first, as in SUMO."""
    jumps = car.dwell_until_s > -math.inf and sim.scheduled_stops[car.stop].jump_s >= 0.0
    if car.dwell_until_s > -math.inf and not jumps:
        end_stop(sim, car)
    if _try_entry(sim, car, sim.tracks[car.track], car.pos_m, 0.0, 0.0) and jumps:
        leave_edge(sim, car, trip, jump_ends_s(sim, sim.scheduled_stops[car.stop]))
        end_stop(sim, car)
        take_off(sim, car)
        car.status = Status.TELEPORTING


@inline
def _end_teleport(sim: Sim, car: Car, trip: TripInfo) -> None:
    """Try the current edge, and hop to the next once driving it would have taken its time."""
    run = sim.run[0]
    if run.time_s >= trip.hop_at_s:
        if trip.hop_at_s > -math.inf:
            trip.skipped_m += sim.tracks[sim.legs[car.leg].first_lane].length_m
        while _stops_here(sim, car):
            end_stop(sim, car)
        if sim.legs[car.leg].last:
            car.status, trip.arrived_s = Status.ARRIVED, run.time_s
            trip.arrival_lane = sim.legs[car.leg].first_lane
            return
        car.leg += 1
        lane = sim.tracks[sim.legs[car.leg].first_lane]
        trip.hop_at_s = run.time_s + lane.length_m / max(
            mean_speed(sim, lane, sim.legs[car.leg].lane_count > 1), HOP_MPS
        )
        if trip.back_at_s > -math.inf:  # a jump ends on this edge, however long that takes
            trip.hop_at_s = math.inf
    trip.lane_rule, trip.place_rule, trip.speed_rule = LaneRule.BEST, PlaceRule.FREE, SpeedRule.MAX
    lane = sim.tracks[_departure_lane(sim, car, trip)]
    is_open = choice_of(sim.choices, sim.legs[car.leg], as_int(lane.index)).beyond_m >= 0.0
    if is_open and _try_places(sim, car, trip, lane):
        trip.skipped_m += car.pos_m
