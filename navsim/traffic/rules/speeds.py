"""Chooses every vehicle's speed for the tick, by the Krauss model or by IDM."""

import math

from navcore.kernels.intrinsics import prefetch
from navcore.kernels.jit import inline, kernel
from navsim.traffic.rules.driving import (
    following_speed,
    gentle_floor,
    halt_within,
    last_out_tail,
    room_needed,
    slow_to,
    speed_limit,
)
from navsim.traffic.rules.following import slowing_speed, uniform_draw
from navsim.traffic.rules.junctions.conflicts import avoid_conflicts
from navsim.traffic.rules.junctions.right_of_way import approach_inside, approach_line, zipper_merge
from navsim.traffic.rules.prefetch import upcoming_car
from navsim.traffic.rules.records import NONE, Car, DriverModel, Hold, Sim, Status, Track, as_int
from navsim.traffic.rules.ways import draw_tickets, look_as_far_as
from roadnet.tables import LinkState

NOTICE_S = 3.0
NOTICE_M = 20.0
"""How much earlier than its braking needs a vehicle is seen at a junction."""
TRAIN_NOTICE_S = 15.0
"""A level crossing closes long before the train."""
ZIPPER_M = 100.0
"""From this far, drivers take turns for a zipper merge."""
CRAWL_MPS = 1.5
"""No grade slows a vehicle below this, since heights from a raster can make cliffs of streets."""


@kernel
def plan_speeds(sim: Sim) -> None:
    """Cars go one after another, and each sees the reservations of those before it."""
    run = sim.run[0]
    for row in range(run.active_count):
        soon = upcoming_car(sim, row)
        prefetch(sim.cars, soon.ahead)
        prefetch(sim.visits, soon.visit)
        car = sim.cars[sim.active[row]]
        if car.status != Status.DRIVING:
            continue
        driver = sim.drivers[car.driver]
        _free_flow_speed(sim, car, driver)
        if car.dwell_until_s > -math.inf:
            car.next_speed_mps, car.hold = 0.0, Hold.WALL
        else:
            _look_ahead(sim, car, driver)
            if car.room_m < math.inf:
                hold = Hold.LEADER if car.room_follows else Hold.ROOM
                halt_within(car, driver, car.room_m - car.odometer_m, run.dt_s, hold)
            _dawdle(sim, car, driver)
        run.emergency_stops += car.speed_mps - car.next_speed_mps > (
            driver.emergency_mps2 * run.dt_s + 1e-6
        )
        needed_m = room_needed(car, driver.reaction_s, car.next_speed_mps, run.dt_s)
        car.reach_m = min(car.odometer_m + needed_m, car.halt_m)
        draw_tickets(sim, car)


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
    if driver.intelligent:
        accel_mps2 = _idm_accel(sim, car, driver, wanted_mps)
    wanted_mps = min(wanted_mps, car.speed_mps + accel_mps2 * dt_s)
    car.next_speed_mps = min(max(wanted_mps, gentle_floor(car, dt_s)), pulled_mps)
    car.hold, car.halt_m, car.advice_mps = Hold.FREE, math.inf, math.inf


@inline
def _idm_accel(sim: Sim, car: Car, driver: DriverModel, wanted_mps: float) -> float:
    """Treiber's Intelligent Driver Model. The safe speeds still apply on top of it."""
    share = 1.0 - (car.speed_mps / max(wanted_mps, 0.1)) ** 4
    if car.ahead != NONE:
        leader = sim.cars[car.ahead]
        closing_s = (car.speed_mps - leader.speed_mps) / (
            2.0 * math.sqrt(driver.accel_mps2 * driver.decel_mps2)
        )
        wanted_m = driver.min_gap_m + max(car.speed_mps * (driver.headway_s + closing_s), 0.0)
        share -= (wanted_m / max(leader.pos_m - leader.length_m - car.pos_m, 0.1)) ** 2
    return driver.accel_mps2 * share


@inline
def _look_ahead(sim: Sim, car: Car, driver: DriverModel) -> None:
    """Lower the speed for whatever lies on the way within braking distance."""
    dt_s = sim.run[0].dt_s
    view_m = room_needed(car, driver.headway_s, car.next_speed_mps, dt_s) + driver.min_gap_m
    notice_s = TRAIN_NOTICE_S if driver.on_rails else NOTICE_S
    notice_m = view_m + NOTICE_M + notice_s * car.next_speed_mps
    look_as_far_as(sim, car, max(notice_m, ZIPPER_M * sim.tracks[car.track].ends_in_zipper))
    if car.ahead == NONE:
        _follow_last_out(sim, car, sim.tracks[car.track], -car.pos_m)
    else:
        leader = sim.cars[car.ahead]
        space_m = leader.pos_m - leader.length_m - car.pos_m
        slow_to(car, following_speed(sim, car, leader, space_m), Hold.LEADER)
    if car.wall_m - car.odometer_m < view_m:
        halt_within(car, driver, car.wall_m - car.odometer_m, dt_s, Hold.WALL)

    index, leg = as_int(car.visit), as_int(car.leg)
    while index != NONE:
        visit = sim.visits[index]
        line_m = visit.line_m - car.odometer_m
        passage = sim.tracks[visit.passage]
        if passage.light == LinkState.ZIPPER and 0.0 < line_m < ZIPPER_M:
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
    speed_mps = following_speed(sim, car, leader, start_m + tail_m)
    if tail_m < 0.0:
        # Its tail may lie on another track than ours, so it is no cause for hard braking.
        speed_mps = max(
            speed_mps, min(gentle_floor(car, dt_s), following_speed(sim, car, leader, start_m))
        )
    slow_to(car, speed_mps, Hold.LEADER)


@inline
def _follow_last_out(sim: Sim, car: Car, track: Track, start_m: float) -> None:
    if track.last_out != NONE and track.last_out != car.index:
        tail_m = last_out_tail(sim, track)
        if tail_m < track.length_m:
            leader = sim.cars[track.last_out]
            slow_to(car, following_speed(sim, car, leader, start_m + max(tail_m, 0.0)), Hold.LEADER)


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
        floor_mps = min(gentle_floor(car, run.dt_s), car.next_speed_mps)
        car.next_speed_mps = max(car.next_speed_mps - loss_mps, floor_mps)
