"""Changes lanes: to follow the route, to get ahead, and to keep to the kerb side.

The motives and their thresholds follow Erdmann's model for SUMO (2015). A change takes one tick.
"""

import math

from navcore.kernels.intrinsics import prefetch, prefetch_fields
from navcore.kernels.linked_jit import inline, kernel
from navsim.traffic.rules.driving import following_speed, room_needed, speed_limit
from navsim.traffic.rules.lanes.cooperation import MOTORWAY_MPS, ease_to, secure_gap
from navsim.traffic.rules.lanes.gaps import first_ahead
from navsim.traffic.rules.lanes.merging import change_urgently, try_change
from navsim.traffic.rules.lanes.strategy import (
    bonus_m,
    extent_m,
    lane_outlook,
    may_use,
    urgent_change,
)
from navsim.traffic.rules.places import locate
from navsim.traffic.rules.prefetch import FAR, NEAR, SOON, should_prefetch
from navsim.traffic.rules.records import (
    HALTING_MPS,
    NONE,
    Car,
    DriverModel,
    Sim,
    Status,
    Track,
    TripTables,
    as_int,
)

SPEED_MEMORY_S = 10.0
RESIGNED_S, GLANCE_TICKS = 3.0, 4
OUTWARD_GAIN_S, INWARD_GAIN_S = 0.2, 2.0
"""The relative gain in speed, summed over time, that is worth a change."""
LEAST_COMPARED_MPS = 10.0
WORTHWHILE_S = 20.0
"""Nobody changes for speed to a lane that ends, or whose route does, within this."""
KERBSIDE_AFTER_S = 5.0
KERBSIDE_CLEAR_S = 7.0
"""Per m/s of speed: how long the kerb-side lane must be clear to count as wholly clear."""
TOLERATED_LOSS_MPS = 5 / 3.6


@kernel
def change_lanes(sim: Sim, tables: TripTables) -> None:
    for row in range(sim.run[0].active_count):
        if should_prefetch(sim, row):
            _fetch_ahead(sim, row)
        car = sim.cars[sim.active[row]]
        if car.status != Status.DRIVING:
            continue
        forgotten = sim.run[0].dt_s / SPEED_MEMORY_S * (car.usual_speed_mps - car.speed_mps)
        car.usual_speed_mps = max(car.usual_speed_mps - forgotten, car.speed_mps)
        if _is_resigned(sim, car):
            continue
        car.blocked_change = 0
        if sim.legs[car.leg].lane_count > 1 and car.dwell_until_s == -math.inf:
            lane = sim.tracks[car.track]
            if lane.to_lane == NONE:
                _choose_lane(sim, car, lane)
            if car.track != lane.index:
                locate(sim, tables, car)
        car.makes_way, car.reserved_m = 0, 0.0


@inline
def _fetch_ahead(sim: Sim, row: int) -> None:
    prefetch_fields(sim.cars, sim.active[row + FAR], "pos_m", "neighbour")
    car = sim.cars[sim.active[row + SOON]]
    prefetch_fields(sim.tracks, car.track, "change_up", "light")
    prefetch_fields(sim.legs, car.leg, "first_lane", "onward_m")
    car = sim.cars[sim.active[row + NEAR]]
    if car.status == Status.DRIVING:
        leg = sim.legs[car.leg]
        beside = car.track + (1 if car.track == leg.first_lane else -1)
        prefetch_fields(sim.cars, car.ahead, "pos_m", "dwell_until_s")
        prefetch_fields(sim.cars, car.neighbour, "pos_m", "status")
        prefetch_fields(sim.tracks, beside, "allowed", "light")
        prefetch(sim.choices, leg.first_choice)
        prefetch(sim.choices, leg.first_choice + leg.lane_count - 1)


@inline
def _is_resigned(sim: Sim, car: Car) -> bool:
    """One who has long stood, and wants nothing of others, looks round only now and then."""
    if car.standing_s < RESIGNED_S or car.blocked_change or car.makes_way or car.has_plant:
        return False
    return (sim.run[0].tick + car.index) & (GLANCE_TICKS - 1) != 0


@inline
def _choose_lane(sim: Sim, car: Car, lane: Track) -> None:
    driver = sim.drivers[car.driver]
    step, left_m, changes = urgent_change(sim, car, driver, lane)
    if step != 0:
        change_urgently(sim, car, sim.tracks[lane.index + step], left_m, changes)
    elif not _makes_room(sim, car, driver, lane) and (
        car.speed_mps >= HALTING_MPS or car.ahead != NONE
    ):
        _change_by_choice(sim, car, driver, lane)


@inline
def _makes_room(sim: Sim, car: Car, driver: DriverModel, lane: Track) -> bool:
    """Change for the sake of others: for one who merges, or to a roundabout's inner lane."""
    leg, step = sim.legs[car.leg], as_int(car.makes_way)
    if leg.ring_edges > 1 and not car.has_plant:
        step = 1
    if step == 0 or not 0 <= lane.index + step - leg.first_lane < leg.lane_count:
        return False
    target = sim.tracks[lane.index + step]
    is_asked = step == car.makes_way or bonus_m(sim, car, lane, step) > 0.0
    return (
        is_asked
        and may_use(sim, car, driver, lane, target)
        and try_change(sim, car, target, as_int(0))
    )


@inline
def _change_by_choice(sim: Sim, car: Car, driver: DriverModel, lane: Track) -> None:
    leg, top_mps = sim.legs[car.leg], speed_limit(sim, car, lane)
    here_mps = _expected_speed(sim, car, as_int(car.ahead), top_mps)
    if lane.index > leg.first_lane and _moves_in(sim, car, driver, lane, here_mps):
        return
    if lane.index + 1 == leg.first_lane + leg.lane_count:
        return
    target, dt_s = sim.tracks[lane.index + 1], sim.run[0].dt_s
    if car.speed_mps > MOTORWAY_MPS and not (sim.run[0].overtake_kerbside or lane.acceleration):
        here_mps = min(here_mps, _stay_behind_outer_lane(sim, car, target))
    gain = 0.0
    if here_mps < top_mps or target.speed_mps > lane.speed_mps:
        if not may_use(sim, car, driver, lane, target):
            return
        gain = _gain(sim, car, first_ahead(sim, car, target, car.pos_m), target, here_mps)
    if gain <= 0.0:
        car.outward_wish *= max(1.0 - (0.2 if gain == 0.0 else 0.5) * dt_s, 0.0)
    else:
        car.outward_wish += gain * dt_s * driver.speed_gain
    is_due = gain > 0.0 and car.outward_wish > OUTWARD_GAIN_S and _is_worth_it(sim, car, target)
    if is_due or (gain >= 0.0 and car.outward_wish > 0.0 and lane_outlook(sim, car, lane)[0] > 0):
        try_change(sim, car, target, as_int(0))


@inline
def _moves_in(sim: Sim, car: Car, driver: DriverModel, lane: Track, here_mps: float) -> bool:
    """Change towards the kerb, if that is no slower or lies on the way."""
    target, dt_s = sim.tracks[lane.index - 1], sim.run[0].dt_s
    if bonus_m(sim, car, lane, as_int(-1)) > 0.0 or not may_use(sim, car, driver, lane, target):
        return False
    ahead = first_ahead(sim, car, target, car.pos_m)
    gain = _gain(sim, car, ahead, target, here_mps)
    if gain * max(here_mps, LEAST_COMPARED_MPS) < -TOLERATED_LOSS_MPS:
        car.inward_wish *= max(1.0 - 0.5 * dt_s, 0.0)
        return False
    car.inward_wish += gain * dt_s * driver.speed_gain
    clear = _clear_share(sim, car, lane, target, ahead)
    car.kerbside_wish += clear * dt_s * driver.keep_kerbside
    is_due = car.inward_wish > INWARD_GAIN_S and _is_worth_it(sim, car, target)
    is_due |= car.kerbside_wish > KERBSIDE_AFTER_S
    if is_due or (gain >= 0.0 and car.inward_wish > 0.0 and lane_outlook(sim, car, lane)[0] < 0):
        return try_change(sim, car, target, as_int(0))
    return False


@inline
def _gain(sim: Sim, car: Car, ahead: int, target: Track, here_mps: float) -> float:
    """The share of speed that another lane adds. In traffic that speeds up, only so much counts."""
    there_mps = _expected_speed(sim, car, ahead, speed_limit(sim, car, target))
    if (ahead != NONE and sim.cars[ahead].is_speeding_up) or (
        car.ahead != NONE and sim.cars[car.ahead].is_speeding_up
    ):
        reached_mps = car.speed_mps + sim.drivers[car.driver].accel_mps2
        here_mps, there_mps = min(here_mps, reached_mps), min(there_mps, reached_mps)
    return (there_mps - here_mps) / max(there_mps, LEAST_COMPARED_MPS)


@inline
def _expected_speed(sim: Sim, car: Car, ahead: int, top_mps: float) -> float:
    if ahead == NONE:
        return top_mps
    leader = sim.cars[ahead]
    space_m = leader.pos_m - leader.length_m - car.pos_m
    return min(top_mps, following_speed(sim, car, leader, space_m))


@inline
def _clear_share(sim: Sim, car: Car, lane: Track, target: Track, ahead: int) -> float:
    """How long `target` could be driven at full speed, as a share of what counts as clear."""
    driver, top_mps = sim.drivers[car.driver], max(speed_limit(sim, car, lane), HALTING_MPS)
    hoped_s = (
        KERBSIDE_CLEAR_S * max(car.speed_mps, 1.0) * top_mps / max(lane.speed_mps, HALTING_MPS)
    )
    braking_m = room_needed(car, driver.headway_s, top_mps, sim.run[0].dt_s)
    clear_m = max(extent_m(sim, car, target) - braking_m, 0.0)
    clear_s = clear_m / top_mps
    if ahead != NONE and sim.cars[ahead].speed_mps < top_mps:
        leader = sim.cars[ahead]
        gap_m = leader.pos_m - leader.length_m - car.pos_m - driver.min_gap_m
        gap_m -= secure_gap(sim, car, top_mps, leader, leader.speed_mps)
        clear_s = min(clear_s, max(min(gap_m, clear_m), 0.0) / (top_mps - leader.speed_mps))
    return min(clear_s / hoped_s, 1.0)


@inline
def _is_worth_it(sim: Sim, car: Car, target: Track) -> bool:
    return extent_m(sim, car, target) > WORTHWHILE_S * car.speed_mps


@inline
def _stay_behind_outer_lane(sim: Sim, car: Car, outer: Track) -> float:
    ahead = first_ahead(sim, car, outer, car.pos_m)
    if ahead == NONE:
        return math.inf
    other = sim.cars[ahead]
    if not MOTORWAY_MPS < other.speed_mps < car.speed_mps:
        return math.inf
    speed_mps = max(_expected_speed(sim, car, ahead, math.inf), other.speed_mps)
    ease_to(car, speed_mps)
    return speed_mps
