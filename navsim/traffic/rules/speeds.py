"""Chooses every vehicle's speed for the tick, by the Krauss model or by IDM."""

import math

from navcore.kernels.intrinsics import prefetch, prefetch_fields
from navcore.kernels.linked_jit import inline, kernel, stage
from navsim.traffic.rules.driving import (
    gentle_floor,
    halt_within,
    last_out_tail,
    room_needed,
    slow_to,
    speed_limit,
    trailing_speed,
)
from navsim.traffic.rules.following import slowing_speed, uniform_draw
from navsim.traffic.rules.idm import follow_intelligently
from navsim.traffic.rules.junctions.conflicts import avoid_conflicts
from navsim.traffic.rules.junctions.keep_clear import LENGTHS_IN_VIEW
from navsim.traffic.rules.junctions.right_of_way import approach_inside, approach_line
from navsim.traffic.rules.junctions.zipper import zipper_merge
from navsim.traffic.rules.prefetch import FAR, NEAR, NEXT, SOON, should_prefetch
from navsim.traffic.rules.records import (
    HALTING_MPS,
    NONE,
    Car,
    DriverModel,
    Hold,
    Sim,
    Status,
    Track,
    as_int,
)
from navsim.traffic.rules.stops import choose_space, pass_waypoints, skip_if_late, slow_for_arrival
from navsim.traffic.rules.ways import draw_tickets, look_as_far_as
from roadnet.tables import LinkState

NOTICE_S = 3.0
NOTICE_M = 20.0
"""How much earlier than its braking needs a vehicle is seen at a junction."""
TRAIN_NOTICE_S = 15.0
"""A level crossing closes long before the train."""
CRAWL_MPS = 1.5
"""No grade slows a vehicle below this, since heights from a raster can make cliffs of streets."""
STARTUP_AFTER_S = 2.0
"""A driver who has stood for longer than this takes the type's delay to move off."""
CLOSED_UP_M = 0.01
"""A driver in a queue does not move up by less than this."""


@kernel
def plan_speeds(sim: Sim) -> None:
    """Cars go one after another, and each sees the reservations of those before it."""
    run = sim.run[0]
    for row in range(run.active_count):
        if should_prefetch(sim, row):
            _fetch_ahead(sim, row)
        car = sim.cars[sim.active[row]]
        if car.status != Status.DRIVING:
            continue
        driver = sim.drivers[car.driver]
        if _is_queued(sim, car, driver):
            car.next_speed_mps, car.advice_mps, car.easing_mps = 0.0, math.inf, math.inf
            continue
        _free_flow_speed(sim, car, driver)
        if car.dwell_until_s > -math.inf:
            car.next_speed_mps, car.hold = 0.0, Hold.WALL
        else:
            _keep_schedule(sim, car, driver)
            _look_ahead(sim, car, driver)
            if car.room_m < math.inf:
                hold = Hold.LEADER if car.room_follows else Hold.ROOM
                halt_within(car, driver, car.room_m - car.odometer_m, run.dt_s, hold)
            if driver.intelligent:
                follow_intelligently(sim, car, driver)
            _dawdle(sim, car, driver)
            if driver.startup_delay_s > 0.0:
                _delay_startup(car, driver, run.dt_s)
            eased_mps = max(car.easing_mps, gentle_floor(car, run.dt_s))
            car.next_speed_mps = min(car.next_speed_mps, eased_mps)
        car.easing_mps = math.inf
        run.emergency_stops += car.speed_mps - car.next_speed_mps > (
            driver.emergency_mps2 * run.dt_s + 1e-6
        )
        needed_m = room_needed(car, driver.reaction_s, car.next_speed_mps, run.dt_s)
        car.reach_m = min(car.odometer_m + needed_m, car.halt_m)
        draw_tickets(sim, car)


@inline
def _fetch_ahead(sim: Sim, row: int) -> None:
    prefetch_fields(sim.cars, sim.active[row + FAR], "pos_m", "room_m")
    car = sim.cars[sim.active[row + SOON]]
    prefetch_fields(sim.tracks, car.track, "length_m", "light")
    prefetch_fields(sim.cars, car.ahead, "pos_m", "status")
    prefetch(sim.visits, car.visit)
    prefetch_fields(sim.legs, car.way_leg, "first_lane", "last")
    car = sim.cars[sim.active[row + NEAR]]
    if car.status == Status.DRIVING:
        prefetch_fields(sim.cars, sim.tracks[car.track].last_out, "pos_m", "odometer_m")
        if car.visit == NONE:
            prefetch(sim.choices, sim.legs[car.way_leg].first_choice)
        else:
            prefetch_fields(sim.tracks, sim.visits[car.visit].passage, "length_m", "signal")
    car = sim.cars[sim.active[row + NEXT]]
    if car.status == Status.DRIVING and car.visit != NONE:
        passage = sim.tracks[sim.visits[car.visit].passage]
        prefetch(sim.zone_others, passage.first_conflict)
        prefetch_fields(sim.tracks, passage.to_lane, "length_m", "light")


@inline
def _is_queued(sim: Sim, car: Car, driver: DriverModel) -> bool:
    """Whether it stands closed up in a queue, as it did before, so that nothing needs a look."""
    if car.standing_s <= STARTUP_AFTER_S + 2.0 * sim.run[0].dt_s or car.ahead == NONE:
        return False
    leader = sim.cars[car.ahead]
    gap_m = leader.pos_m - leader.length_m - car.pos_m - driver.min_gap_m
    is_plain = car.hold == Hold.LEADER and car.stop == NONE and not car.has_plant
    return is_plain and gap_m < CLOSED_UP_M and leader.speed_mps < HALTING_MPS


@inline
def _free_flow_speed(sim: Sim, car: Car, driver: DriverModel) -> None:
    """The speed on an empty road."""
    dt_s = sim.run[0].dt_s
    wanted_mps = speed_limit(sim, car, sim.tracks[car.track])
    pulled_mps = max(car.speed_mps + car.pull_mps2 * dt_s, CRAWL_MPS)
    if car.ordered_mps >= 0.0:
        wanted_mps = min(car.ordered_mps, driver.max_speed_mps)
    elif car.planned_mps > 0.0:  # the plan has allowed for the limits and the grades
        wanted_mps, pulled_mps = car.planned_mps, math.inf
    wanted_mps = min(wanted_mps, car.advice_mps)
    accel_mps2 = driver.accel_mps2
    if driver.accel_count:
        accel_mps2 = min(accel_mps2, _profile_accel(sim, driver, car.speed_mps))
    wanted_mps = min(wanted_mps, car.speed_mps + accel_mps2 * dt_s)
    car.next_speed_mps = min(max(wanted_mps, gentle_floor(car, dt_s)), pulled_mps)
    car.hold, car.halt_m, car.advice_mps = Hold.FREE, math.inf, math.inf


@stage
def _profile_accel(sim: Sim, driver: DriverModel, speed_mps: float) -> float:
    """Linear between the profile's points, and level beyond its ends."""
    points, last = sim.accel_profiles, driver.first_accel + driver.accel_count - 1
    for row in range(driver.first_accel, last):
        if speed_mps < points[row + 1, 0]:
            share = max(speed_mps - points[row, 0], 0.0) / (points[row + 1, 0] - points[row, 0])
            return points[row, 1] + share * (points[row + 1, 1] - points[row, 1])
    return points[last, 1]


@inline
def _keep_schedule(sim: Sim, car: Car, driver: DriverModel) -> None:
    if car.stop != NONE and sim.scheduled_stops[car.stop].on_demand:
        skip_if_late(sim, car, driver)
    if car.stop != NONE and sim.scheduled_stops[car.stop].space_count != NONE:
        choose_space(sim, car, driver)
    if car.waypoint != NONE:
        pass_waypoints(sim, car, driver)
    if car.arrival_mps < car.next_speed_mps:
        slow_for_arrival(sim, car)


@inline
def _look_ahead(sim: Sim, car: Car, driver: DriverModel) -> None:
    """Lower the speed for whatever lies on the way within braking distance."""
    dt_s = sim.run[0].dt_s
    view_m = room_needed(car, driver.headway_s, car.next_speed_mps, dt_s) + driver.min_gap_m
    notice_s = TRAIN_NOTICE_S if driver.on_rails else NOTICE_S
    notice_m = view_m + NOTICE_M + notice_s * car.next_speed_mps
    look_as_far_as(sim, car, notice_m)
    if sim.tracks[car.track].is_watched:
        _announce_early(sim, car)
    if car.ahead == NONE:
        _follow_last_out(sim, car, sim.tracks[car.track], -car.pos_m)
    else:
        leader = sim.cars[car.ahead]
        space_m = leader.pos_m - leader.length_m - car.pos_m
        slow_to(car, trailing_speed(sim, car, leader, space_m), Hold.LEADER)
    if car.wall_m - car.odometer_m < view_m:
        halt_within(car, driver, car.wall_m - car.odometer_m, dt_s, Hold.WALL)

    index, leg = as_int(car.visit), as_int(car.leg)
    while index != NONE:
        visit = sim.visits[index]
        line_m = visit.line_m - car.odometer_m
        passage = sim.tracks[visit.passage]
        if passage.light == LinkState.ZIPPER and 0.0 < line_m < passage.visibility_m:
            zipper_merge(sim, car, visit)
        view_m = room_needed(car, driver.headway_s, car.next_speed_mps, dt_s) + driver.min_gap_m
        if line_m > view_m + passage.line_offset_m:
            return
        if index != car.visit or car.track != visit.passage:
            _enter(sim, car, driver, passage, line_m)
            if approach_line(sim, car, index, leg):
                return
        avoid_conflicts(sim, car, visit)
        if passage.inside_m < math.inf:
            approach_inside(sim, car, index)
        if car.halt_m <= visit.line_m:
            return
        _enter(sim, car, driver, sim.tracks[passage.to_lane], line_m + passage.length_m)
        index, leg = as_int(visit.next), leg + 1


@inline
def _announce_early(sim: Sim, car: Car) -> None:
    """Be seen at the next two junctions however far they are, and past short lanes between."""
    if car.visit == NONE:
        look_as_far_as(sim, car, sim.tracks[car.track].length_m - car.pos_m + 1.0)
    if car.visit != NONE:
        visit = sim.visits[car.visit]
        passage = sim.tracks[visit.passage]
        lanes_m = max(sim.tracks[passage.to_lane].length_m + 1.0, LENGTHS_IN_VIEW * car.length_m)
        look_as_far_as(sim, car, visit.line_m - car.odometer_m + passage.length_m + lanes_m)


@inline
def _enter(sim: Sim, car: Car, driver: DriverModel, track: Track, start_m: float) -> None:
    """Slow for the limit and the last vehicle of a track that begins `start_m` ahead."""
    dt_s = sim.run[0].dt_s
    limit_mps = speed_limit(sim, car, track)
    if limit_mps < car.next_speed_mps and car.ordered_mps < 0.0 and car.planned_mps == 0.0:
        free_m = start_m - (driver.reaction_s - dt_s) * car.speed_mps
        slowed_mps = slowing_speed(free_m, limit_mps, car.brake_mps2, dt_s)
        slow_to(car, max(slowed_mps, gentle_floor(car, dt_s)), Hold.FREE)
    if track.last == NONE:
        _follow_last_out(sim, car, track, start_m)
        return
    leader = sim.cars[track.last]
    if leader.index == car.index or leader.owner == car.index:
        return
    tail_m = leader.pos_m - leader.length_m
    speed_mps = trailing_speed(sim, car, leader, start_m + tail_m)
    if tail_m < 0.0:
        # Its tail may lie on another track than ours, so it is no cause for hard braking.
        speed_mps = max(
            speed_mps, min(gentle_floor(car, dt_s), trailing_speed(sim, car, leader, start_m))
        )
    slow_to(car, speed_mps, Hold.LEADER)


@inline
def _follow_last_out(sim: Sim, car: Car, track: Track, start_m: float) -> None:
    if track.last_out != NONE and track.last_out != car.index:
        tail_m = last_out_tail(sim, track)
        if tail_m < track.length_m:
            leader = sim.cars[track.last_out]
            slow_to(car, trailing_speed(sim, car, leader, start_m + max(tail_m, 0.0)), Hold.LEADER)


@inline
def _dawdle(sim: Sim, car: Car, driver: DriverModel) -> None:
    """Krauss's imperfect driver falls short by a random share of a tick's acceleration."""
    run = sim.run[0]
    if driver.dawdle > 0.0 and car.next_speed_mps > 0.0 and car.ordered_mps < 0.0:
        # A driver whom the hill holds back keeps the pedal down.
        spare_mps2 = min(car.next_speed_mps, driver.accel_mps2, max(car.pull_mps2, 0.0))
        loss_mps = (
            driver.dawdle * spare_mps2 * run.dt_s * uniform_draw(run.seed, run.tick, car.index)
        )
        if driver.dawdle_ticks > 1:
            loss_mps = _held_loss(sim, car, driver, loss_mps)
        floor_mps = min(gentle_floor(car, run.dt_s), car.next_speed_mps)
        car.next_speed_mps = max(car.next_speed_mps - loss_mps, floor_mps)


@stage
def _held_loss(sim: Sim, car: Car, driver: DriverModel, drawn_mps: float) -> float:
    """For a driver who lapses only every few ticks, and keeps that acceleration in between."""
    run, gain_mps = sim.run[0], car.next_speed_mps - car.speed_mps
    if (run.tick + car.index) % driver.dawdle_ticks == 0:
        room_mps = speed_limit(sim, car, sim.tracks[car.track]) - car.speed_mps
        car.held_mps2 = (min(gain_mps, room_mps / driver.dawdle_ticks) - drawn_mps) / run.dt_s
    return max(gain_mps - car.held_mps2 * run.dt_s, 0.0)


@inline
def _delay_startup(car: Car, driver: DriverModel, dt_s: float) -> None:
    if car.next_speed_mps <= HALTING_MPS and car.standing_s > STARTUP_AFTER_S:
        car.delay_left_s = driver.startup_delay_s
    elif car.delay_left_s > 0.0:
        car.next_speed_mps *= max(1.0 - car.delay_left_s / dt_s, 0.0)
        car.delay_left_s -= dt_s
