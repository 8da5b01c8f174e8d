"""Linked lists of the vehicles on each track, and of each vehicle's visits to passages."""

import math

from navcore.arrays import Records
from navcore.kernels.linked_jit import inline, stage
from navsim.traffic.rules.following import braking_distance
from navsim.traffic.rules.lanes.choice import LaneChoice, RouteEdge
from navsim.traffic.rules.records import (
    INSIDE,
    LINE,
    NONE,
    STOP_MARGIN_M,
    Car,
    JunctionVisit,
    Sim,
    Track,
)


@inline
def choice_of(choices: Records, leg: RouteEdge, lane: int) -> LaneChoice:
    return choices[leg.first_choice + lane - leg.first_lane]


@inline
def join(cars: Records, car: Car, track: Track) -> None:
    """Put a car into the track's queue at its position, searching from the rear."""
    ahead, behind = track.last, NONE
    while ahead != NONE and cars[ahead].pos_m < car.pos_m:
        ahead, behind = cars[ahead].ahead, ahead
    car.track, car.ahead, car.behind, car.segment = track.index, ahead, behind, track.first_point
    if ahead == NONE:
        track.first = car.index
    else:
        cars[ahead].behind = car.index
    if behind == NONE:
        track.last = car.index
    else:
        cars[behind].ahead = car.index
    track.count += 1


@inline
def leave(cars: Records, car: Car, track: Track) -> None:
    if car.ahead == NONE:
        track.first = car.behind
    else:
        cars[car.ahead].behind = car.behind
    if car.behind == NONE:
        track.last = car.ahead
    else:
        cars[car.behind].ahead = car.ahead
    track.count -= 1


@inline
def add_visit(sim: Sim, car: Car, passage: Track, line_m: float) -> None:
    """The caller has made sure that a visit is free."""
    run = sim.run[0]
    index = run.free_visit
    visit = sim.visits[index]
    run.free_visit = visit.next
    run.free_visit_count -= 1
    visit.car, visit.passage, visit.line_m, visit.next = car.index, passage.index, line_m, NONE
    visit.ticket[LINE], visit.ticket[INSIDE], visit.halted_s = 0, 0, math.inf
    visit.before, visit.after = NONE, passage.first_visit
    if passage.first_visit != NONE:
        sim.visits[passage.first_visit].before = index
    passage.first_visit = index
    if car.oldest_visit == NONE:
        car.oldest_visit = index
    else:
        sim.visits[car.newest_visit].next = index
    car.newest_visit = index
    if car.visit == NONE:
        car.visit = index


@inline
def free_visit(sim: Sim, index: int) -> int:
    """Return a visit to the pool, and give the one that followed it."""
    run, visit = sim.run[0], sim.visits[index]
    if visit.ticket[LINE]:
        sim.ticket_counts[visit.passage] -= 1
    if visit.before == NONE:
        sim.tracks[visit.passage].first_visit = visit.after
    else:
        sim.visits[visit.before].after = visit.after
    if visit.after != NONE:
        sim.visits[visit.after].before = visit.before
    following, visit.next = visit.next, run.free_visit
    run.free_visit = index
    run.free_visit_count += 1
    return following


@stage
def forget_way(sim: Sim, car: Car) -> None:
    """Drop the visits ahead of a car, as after a change of lane or of route."""
    track = sim.tracks[car.track]
    dropped = car.visit if track.to_lane == NONE else sim.visits[car.visit].next
    if car.oldest_visit == dropped:
        car.oldest_visit = NONE
    else:
        car.newest_visit = car.oldest_visit
        while sim.visits[car.newest_visit].next != dropped:
            car.newest_visit = sim.visits[car.newest_visit].next
        sim.visits[car.newest_visit].next = NONE
    while dropped != NONE:
        dropped = free_visit(sim, dropped)
    car.way_end_m = car.odometer_m - car.pos_m + track.length_m
    car.way_closed, car.wall_m = False, math.inf
    if track.to_lane == NONE:
        car.visit, car.way_lane, car.way_leg = NONE, car.track, car.leg
    else:
        car.way_lane, car.way_leg = track.to_lane, car.leg + 1
        car.way_end_m += sim.tracks[track.to_lane].length_m


@stage
def extend_way(sim: Sim, car: Car, view_m: float) -> None:
    """Announce the car at every passage within `view_m`, or up to where it must stop."""
    while not car.way_closed and car.way_end_m - car.odometer_m < view_m:
        leg = sim.legs[car.way_leg]
        passage = choice_of(sim.choices, leg, car.way_lane).passage
        car.wall_m = math.inf
        if car.stop != NONE and sim.scheduled_stops[car.stop].leg == car.way_leg:
            car.way_closed = True
            car.wall_m = car.way_end_m - sim.tracks[car.way_lane].length_m
            car.wall_m += sim.scheduled_stops[car.stop].end_m
        elif leg.last:
            car.way_closed = True
        elif passage == NONE or sim.run[0].free_visit == NONE:
            # However short the lane, the car must get onto it before it can change to another.
            margin_m = min(STOP_MARGIN_M, 0.5 * sim.tracks[car.way_lane].length_m)
            car.way_closed, car.wall_m = passage == NONE, car.way_end_m - margin_m
            return
        else:
            track = sim.tracks[passage]
            add_visit(sim, car, track, car.way_end_m)
            car.way_lane, car.way_leg = track.to_lane, car.way_leg + 1
            car.way_end_m += track.length_m + sim.tracks[track.to_lane].length_m


@inline
def look_as_far_as(sim: Sim, car: Car, view_m: float) -> None:
    """A stop lies anywhere on its lane, so its place is found as soon as the lane is known."""
    while not car.way_closed:
        if car.stop != NONE and sim.scheduled_stops[car.stop].leg == car.way_leg:
            view_m = math.inf
        elif car.way_end_m - car.odometer_m >= view_m:
            return
        extend_way(sim, car, view_m)
        if car.wall_m < math.inf:
            return


@inline
def _hold_ticket(sim: Sim, visit: JunctionVisit, gate: int, is_due: bool) -> None:
    if is_due != (visit.ticket[gate] != 0):
        sim.run[0].tickets += is_due
        visit.ticket[gate] = sim.run[0].tickets if is_due else 0
        if gate == LINE:
            sim.ticket_counts[visit.passage] += 1 if is_due else -1


@inline
def draw_tickets(sim: Sim, car: Car) -> None:
    """Hold a ticket for exactly those gates that lie within the car's reach."""
    index = car.visit
    while index != NONE:
        visit = sim.visits[index]
        past_m = car.reach_m - visit.line_m
        if past_m <= 0.0 and visit.ticket[LINE] == 0:
            return
        for gate in range(2):
            gate_m = sim.tracks[visit.passage].inside_m if gate == INSIDE else 0.0
            _hold_ticket(sim, visit, gate, past_m > gate_m)
        index = visit.next


@stage
def put_on(sim: Sim, car: Car, lane: Track) -> None:
    """Place a car, whose position, speed and leg are set, on a lane."""
    join(sim.cars, car, lane)
    forget_way(sim, car)
    braking_m = braking_distance(car.speed_mps, car.brake_mps2, sim.run[0].dt_s)
    car.reach_m = car.odometer_m + braking_m
    look_as_far_as(sim, car, braking_m + 2.0 * car.speed_mps + car.length_m)
    draw_tickets(sim, car)


@stage
def take_off(sim: Sim, car: Car) -> None:
    """Take a car off the road, tail and all."""
    leave(sim.cars, car, sim.tracks[car.track])
    while car.oldest_visit != NONE:
        car.oldest_visit = free_visit(sim, car.oldest_visit)
    car.visit = NONE
    # Tracks that name it as their `last_out` now find its tail far beyond their ends.
    car.odometer_m += 2.0 * car.length_m + 100.0
