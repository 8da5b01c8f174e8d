"""Changes lanes: to follow the route, to get ahead, and to keep to the kerb side.

The motives and their thresholds follow Erdmann's model for SUMO (2015). A change takes one tick.
"""

import math

from navcore.jit import inline, kernel, stage
from navsim.traffic.rules.driving import following_speed, gentle_floor, room_needed, speed_limit
from navsim.traffic.rules.gaps import find_leader, first_ahead, road_speed, tightest_follower
from navsim.traffic.rules.places import locate
from navsim.traffic.rules.prefetch import prefetch, upcoming_car
from navsim.traffic.rules.records import (
    HALTING_MPS,
    NONE,
    Books,
    Car,
    Driver,
    Sim,
    Status,
    Track,
    wide,
)
from navsim.traffic.rules.ways import choice_of, join, leave, put_on
from roadnet.classes import admits

FORESIGHT_S = 10.0
"""A change towards the kerb falls due this long ahead, and one away from it twice as long."""
SPEED_MEMORY_S = 10.0
QUEUED_M = 7.5
"""The length of lane that a queueing vehicle takes."""
OUTWARD_GAIN_S, INWARD_GAIN_S = 0.2, 2.0
"""The relative gain in speed, summed over time, that is worth a change."""
KERBSIDE_AFTER_S = 5.0
KERBSIDE_CLEAR_S = 7.0
"""Per m/s of speed: how long the kerb-side lane must be clear to count as wholly clear."""
TOLERATED_LOSS_MPS = 5 / 3.6
MOTORWAY_MPS = 60 / 3.6
"""Above this, nobody overtakes on the kerb side."""
URGENT_BRAKING = 0.5
"""The share of ordinary braking that an urgent change may ask of either driver."""
WALKING_MPS = 1.0
SQUEEZE_M = 0.3
"""The space that is enough for an urgent change at walking pace."""
SWAP_AFTER_S = 3.0


@kernel
def change_lanes(sim: Sim, books: Books) -> None:
    for row in range(sim.run[0].active_count):
        prefetch(sim.legs, upcoming_car(sim, row).leg)
        car = sim.cars[sim.active[row]]
        if car.status != Status.DRIVING:
            continue
        forgotten = sim.run[0].dt_s / SPEED_MEMORY_S * (car.usual_speed_mps - car.speed_mps)
        car.usual_speed_mps = max(car.usual_speed_mps - forgotten, car.speed_mps)
        car.blocked_change = 0
        if sim.legs[car.leg].lane_count == 1 or car.dwell_until_s > -math.inf:
            continue
        lane, driver = sim.tracks[car.track], sim.drivers[car.driver]
        if lane.to_lane != NONE:
            continue
        step = _urgent_step(sim, car, driver, lane)
        if step != 0:
            _change_urgently(sim, car, sim.tracks[car.track + step])
        elif car.speed_mps >= HALTING_MPS or _is_behind_obstacle(sim, car):
            _change_by_choice(sim, car, driver, lane)
        if car.track != lane.index:
            locate(sim, books, car)


@inline
def _foresight_m(car: Car, driver: Driver, step: int) -> float:
    seconds = FORESIGHT_S * driver.strategic * (2.0 if step > 0 else 1.0)
    return car.usual_speed_mps * seconds + 2.0 * (car.length_m + driver.min_gap_m)


@inline
def _prospect(sim: Sim, car: Car, lane: Track) -> tuple[int, int, float]:
    """From a lane: the direction of the best lane, the changes due, and the way left for them."""
    if car.stop != NONE and sim.halts[car.stop].leg == car.leg:
        halt = sim.halts[car.stop]
        offset = wide(halt.lane - lane.index)
        return offset, abs(offset), halt.end_m - car.pos_m
    choice = choice_of(sim.choices, sim.legs[car.leg], lane.index)
    offset = wide(choice.offset)
    return offset, max(abs(offset), choice.changes), lane.length_m - car.pos_m + choice.beyond_m


@inline
def _urgent_step(sim: Sim, car: Car, driver: Driver, lane: Track) -> int:
    offset, changes, left_m = _prospect(sim, car, lane)
    if offset == 0:
        return 0
    step = 1 if offset > 0 else -1
    queue_m = QUEUED_M * sim.tracks[lane.index + offset].count
    return step if left_m - queue_m < changes * _foresight_m(car, driver, step) else 0


@inline
def _is_behind_obstacle(sim: Sim, car: Car) -> bool:
    if car.ahead == NONE:
        return False
    leader = sim.cars[car.ahead]
    is_fixed = leader.dwell_until_s > -math.inf or leader.ordered_mps == 0.0
    return is_fixed or leader.status == Status.PROXY or car.standing_s < SWAP_AFTER_S


@inline
def _change_by_choice(sim: Sim, car: Car, driver: Driver, lane: Track) -> None:
    dt_s, leg = sim.run[0].dt_s, sim.legs[car.leg]
    fade = max(1.0 - 0.5 * dt_s, 0.0)
    top_mps = speed_limit(sim, car, lane)
    here_mps = _expected_speed(sim, car, wide(car.ahead), top_mps)
    place = lane.index - leg.first_lane
    if place > 0 and _may_use(sim, car, driver, lane, sim.tracks[lane.index - 1]):
        target = sim.tracks[lane.index - 1]
        ahead = first_ahead(sim, car, target, car.pos_m)
        there_mps = _expected_speed(sim, car, ahead, speed_limit(sim, car, target))
        gain = (there_mps - here_mps) / max(there_mps, 10.0)
        if here_mps - there_mps > TOLERATED_LOSS_MPS:
            car.inward_wish *= fade
        else:
            car.inward_wish = max(car.inward_wish + gain * dt_s * driver.speed_gain, 0.0)
            clear = _clear_share(sim, car, target, ahead, top_mps)
            car.kerbside_wish += clear * dt_s * driver.keep_kerbside
            is_due = car.kerbside_wish > KERBSIDE_AFTER_S or car.inward_wish > INWARD_GAIN_S
            if is_due and _try_change(sim, car, target, 0.0):
                return
    if place + 1 == leg.lane_count:
        return
    target = sim.tracks[lane.index + 1]
    if car.speed_mps > MOTORWAY_MPS and not (sim.run[0].overtake_kerbside or lane.acceleration):
        here_mps = min(here_mps, _stay_behind_outer_lane(sim, car, target))
    if here_mps >= top_mps and target.speed_mps <= lane.speed_mps:
        car.outward_wish *= fade
    elif _may_use(sim, car, driver, lane, target):
        ahead = first_ahead(sim, car, target, car.pos_m)
        there_mps = _expected_speed(sim, car, ahead, speed_limit(sim, car, target))
        if there_mps <= here_mps:
            car.outward_wish *= fade
            return
        car.outward_wish += (there_mps - here_mps) / max(there_mps, 10.0) * dt_s * driver.speed_gain
        if car.outward_wish > OUTWARD_GAIN_S:
            _try_change(sim, car, target, 0.0)


@inline
def _may_use(sim: Sim, car: Car, driver: Driver, lane: Track, target: Track) -> bool:
    """Whether a lane is open to the car, and leaves it time to get back to where it must be."""
    permitted = lane.change_up if target.index > lane.index else lane.change_down
    if not admits(permitted & target.allowed, driver.vehicle_class):
        return False
    offset, changes, left_m = _prospect(sim, car, target)
    if offset == 0:
        return left_m >= _prospect(sim, car, lane)[2]
    queue_m = QUEUED_M * max(lane.count, target.count)
    if _is_behind_obstacle(sim, car) and sim.cars[car.ahead].dwell_until_s > -math.inf:
        leader = sim.cars[car.ahead]  # to pass a bus at its stop, room to pull in again will do
        return left_m > leader.pos_m - car.pos_m + 2.0 * (car.length_m + driver.min_gap_m)
    is_towards_best = offset * (target.index - lane.index) > 0
    return is_towards_best or left_m - queue_m > (changes + 1) * _foresight_m(car, driver, offset)


@inline
def _expected_speed(sim: Sim, car: Car, ahead: int, top_mps: float) -> float:
    if ahead == NONE:
        return top_mps
    leader = sim.cars[ahead]
    space_m = leader.pos_m - leader.length_m - car.pos_m
    return min(top_mps, following_speed(sim, car, leader, space_m))


@inline
def _clear_share(sim: Sim, car: Car, target: Track, ahead: int, top_mps: float) -> float:
    """For how much of the time that a driver hopes for a lane could be driven at full speed."""
    hoped_s = KERBSIDE_CLEAR_S * max(car.speed_mps, 1.0) * target.speed_mps / 13.89
    clear_s = _prospect(sim, car, target)[2] / max(top_mps, HALTING_MPS)
    if ahead != NONE and sim.cars[ahead].speed_mps < top_mps:
        leader = sim.cars[ahead]
        space_m = leader.pos_m - leader.length_m - car.pos_m - top_mps
        clear_s = min(clear_s, max(space_m, 0.0) / (top_mps - leader.speed_mps))
    return min(clear_s / max(hoped_s, 1.0), 1.0)


@inline
def _stay_behind_outer_lane(sim: Sim, car: Car, outer: Track) -> float:
    ahead = first_ahead(sim, car, outer, car.pos_m)
    if ahead == NONE:
        return math.inf
    other = sim.cars[ahead]
    if not MOTORWAY_MPS < other.speed_mps < car.speed_mps:
        return math.inf
    speed_mps = max(_expected_speed(sim, car, ahead, math.inf), other.speed_mps)
    car.advice_mps = min(car.advice_mps, speed_mps)
    return speed_mps


@inline
def _accepts(sim: Sim, follower: Car, leader: Car, space_m: float, braking: float) -> bool:
    """Whether a follower can live with a space, using that share of its ordinary braking."""
    is_slow = braking > 0.0 and follower.speed_mps < WALKING_MPS
    if space_m < (SQUEEZE_M if is_slow else sim.drivers[follower.driver].min_gap_m):
        return False
    floor_mps = follower.speed_mps - braking * follower.brake_mps2 * sim.run[0].dt_s
    return following_speed(sim, follower, leader, space_m) >= floor_mps


@stage
def _try_change(sim: Sim, car: Car, target: Track, braking: float) -> bool:
    driver, dt_s = sim.drivers[car.driver], sim.run[0].dt_s
    braking = min(braking + max(driver.assertive - 1.0, 0.0), 1.0)
    pos_m = min(car.pos_m, target.length_m)
    view_m = room_needed(car, driver.headway_s, car.speed_mps, dt_s)
    ahead, space_m = find_leader(sim, car, target, pos_m, view_m)
    if ahead != NONE and not _accepts(sim, car, sim.cars[ahead], space_m, braking):
        return False
    behind, space_m = tightest_follower(sim, car, target, pos_m)
    if behind != NONE and not _accepts(sim, sim.cars[behind], car, space_m, braking):
        return False
    if road_speed(sim, car, target, pos_m, car.speed_mps) < gentle_floor(car, dt_s):
        return False
    leave(sim.cars, car, sim.tracks[car.track])
    _arrive_on(sim, car, target)
    return True


@inline
def _arrive_on(sim: Sim, car: Car, target: Track) -> None:
    car.pos_m = min(car.pos_m, target.length_m)
    put_on(sim, car, target)
    car.outward_wish, car.inward_wish, car.kerbside_wish, car.blocked_change = 0.0, 0.0, 0.0, 0
    sim.run[0].lane_changes += 1


@stage
def _change_urgently(sim: Sim, car: Car, target: Track) -> None:
    """Change now, or else work towards a gap and ask the driver behind it to leave room."""
    driver, dt_s = sim.drivers[car.driver], sim.run[0].dt_s
    if not admits(target.allowed, driver.vehicle_class):
        return
    if _try_change(sim, car, target, URGENT_BRAKING):
        return
    car.blocked_change = target.index - car.track
    left_m = _prospect(sim, car, sim.tracks[car.track])[2]
    ahead = first_ahead(sim, car, target, car.pos_m)
    if ahead != NONE:
        _fall_back(sim, car, sim.cars[ahead], left_m)
    behind = target.first if ahead == NONE else sim.cars[ahead].behind
    if car.standing_s >= SWAP_AFTER_S and (
        _try_swap(sim, car, wide(behind)) or _try_swap(sim, car, ahead)
    ):
        return
    tail_m = car.pos_m - car.length_m
    while behind != NONE:
        other = sim.cars[behind]
        if _let_in(sim, other, car, tail_m - other.pos_m):
            return
        if other.speed_mps < car.speed_mps + WALKING_MPS and car.speed_mps > 2.0 * WALKING_MPS:
            # Alongside and no faster: it eases off until the car is clear.
            eased_mps = other.speed_mps - URGENT_BRAKING * other.brake_mps2 * dt_s
            other.advice_mps = min(other.advice_mps, max(eased_mps, 0.5 * car.speed_mps))
            return
        behind = other.behind
    _ask_those_coming(sim, car, target)


@inline
def _fall_back(sim: Sim, car: Car, other: Car, left_m: float) -> None:
    """Drop behind a vehicle on the wanted lane, unless there is time to get past it."""
    behind_mps = following_speed(sim, car, other, other.pos_m - other.length_m - car.pos_m)
    closing_mps = car.speed_mps - other.speed_mps
    passing_m = other.pos_m - car.pos_m + car.length_m + sim.drivers[other.driver].min_gap_m
    if closing_mps > WALKING_MPS and passing_m * car.speed_mps < closing_mps * (
        left_m - room_needed(car, 1.0, car.speed_mps, sim.run[0].dt_s)
    ):
        return
    if other.speed_mps >= HALTING_MPS:
        eased_mps = car.speed_mps - URGENT_BRAKING * car.brake_mps2 * sim.run[0].dt_s
        slower_mps = max(eased_mps, min(0.7 * other.speed_mps, other.speed_mps - WALKING_MPS))
        car.advice_mps = min(car.advice_mps, max(behind_mps, slower_mps, WALKING_MPS))


@inline
def _let_in(sim: Sim, other: Car, car: Car, space_m: float) -> bool:
    """Have a driver stay behind the car, if ordinary braking is enough for that."""
    if space_m < SQUEEZE_M or other.status == Status.PROXY:
        return False
    speed_mps = following_speed(sim, other, car, space_m - SQUEEZE_M)
    if speed_mps < gentle_floor(other, sim.run[0].dt_s):
        return False
    other.advice_mps = min(other.advice_mps, speed_mps)
    return True


@inline
def _ask_those_coming(sim: Sim, car: Car, target: Track) -> None:
    feeder = target.first_feeder
    while feeder != NONE:
        passage = sim.tracks[feeder]
        index = passage.first_visit
        while index != NONE:
            visit = sim.visits[index]
            other = sim.cars[visit.car]
            to_lane_m = visit.line_m + passage.length_m - other.odometer_m
            if to_lane_m >= 0.0 and other.index != car.index:
                _let_in(sim, other, car, to_lane_m + car.pos_m - car.length_m)
            index = visit.after
        feeder = passage.next_feeder


@stage
def _try_swap(sim: Sim, car: Car, index: int) -> bool:
    """Two who stand side by side, each in need of the other's lane, trade places."""
    if index == NONE:
        return False
    other = sim.cars[index]
    if other.blocked_change != -car.blocked_change or other.speed_mps >= HALTING_MPS:
        return False
    lane, target = sim.tracks[car.track], sim.tracks[other.track]
    leave(sim.cars, car, lane)
    leave(sim.cars, other, target)
    if _fits(sim, car, target) and _fits(sim, other, lane):
        _arrive_on(sim, car, target)
        _arrive_on(sim, other, lane)
        return True
    join(sim.cars, car, lane)
    join(sim.cars, other, target)
    return False


@inline
def _fits(sim: Sim, car: Car, lane: Track) -> bool:
    car.neighbour = NONE
    if find_leader(sim, car, lane, car.pos_m, 0.0)[1] < 0.0:
        return False
    behind, space_m = tightest_follower(sim, car, lane, car.pos_m)
    car.neighbour = NONE
    return behind == NONE or (space_m >= 0.0 and sim.cars[behind].speed_mps < WALKING_MPS)
