"""Cooperative merging: the speeds by which a driver who must change lanes and its neighbours
open a gap. The cases are those of Erdmann's model for SUMO (2015).
"""

from navcore.kernels.linked_jit import inline, stage
from navsim.traffic.rules.driving import following_speed, gentle_floor, halting_speed, room_needed
from navsim.traffic.rules.following import braking_distance, safe_speed
from navsim.traffic.rules.lanes.gaps import first_ahead, next_incoming
from navsim.traffic.rules.records import NONE, STOP_MARGIN_M, Car, Sim, Status, Track, as_int

PASSING_MPS = 10 / 3.6
"""The difference in speed at which one lets another get past."""
FALLING_BACK_MPS2 = 7 / 3.6
STANDS_LONG_S = 5.0
"""A neighbour that has stood this long is passed, if there is room."""
HELP_AFTER_S = 60.0
"""For one who has waited this long, fast traffic brakes too."""
ON_RAMP_M, CUT_IN_MPS = 200.0, 27.0
"""Traffic does not slow for one who is slower than this on a lane that is shorter than that."""
MOTORWAY_MPS = 60 / 3.6
"""Above this, nobody overtakes on the kerb side."""
OVERTAKES = -1.0


@inline
def ease_to(car: Car, speed_mps: float) -> None:
    car.easing_mps = min(car.easing_mps, speed_mps)


@inline
def _ask(sim: Sim, other: Car, speed_mps: float) -> None:
    driver, dt_s = sim.drivers[other.driver], sim.run[0].dt_s
    speed_mps = max(speed_mps, gentle_floor(other, dt_s))
    lost_mps = other.speed_mps + driver.accel_mps2 * dt_s - speed_mps
    ease_to(other, speed_mps + (1.0 - driver.cooperative) * max(lost_mps, 0.0))


@inline
def keeps_to_its_side(sim: Sim, car: Car) -> bool:
    is_fast = min(car.speed_mps, sim.tracks[car.track].speed_mps - 0.03) > MOTORWAY_MPS
    return is_fast and not sim.run[0].overtake_kerbside


@inline
def _stopping_m(sim: Sim, car: Car, leader: Car, leader_mps: float) -> float:
    decel_mps2 = max(sim.drivers[leader.driver].decel_mps2, car.brake_mps2)
    return braking_distance(max(leader_mps, 0.0), decel_mps2, sim.run[0].dt_s)


@inline
def secure_gap(sim: Sim, car: Car, speed_mps: float, leader: Car, leader_mps: float) -> float:
    """The gap, beyond the one kept in a queue, at which a follower need not brake."""
    needed_m = room_needed(car, sim.drivers[car.driver].headway_s, speed_mps, sim.run[0].dt_s)
    return max(needed_m - _stopping_m(sim, car, leader, leader_mps), 0.0)


@stage
def _gently_behind(sim: Sim, car: Car, gap_m: float, leader: Car, leader_mps: float) -> float:
    dt_s, free_m = sim.run[0].dt_s, gap_m + _stopping_m(sim, car, leader, leader_mps)
    speed_mps = safe_speed(free_m, car.brake_mps2, sim.drivers[car.driver].headway_s, dt_s)
    return max(speed_mps, gentle_floor(car, dt_s))


@inline
def _passing_m(sim: Sim, car: Car, speed_mps: float, gap_m: float, other: Car) -> float:
    """How much the car must gain on another to get in ahead of it."""
    lengths_m = other.length_m + sim.drivers[other.driver].min_gap_m + car.length_m
    return max(gap_m + lengths_m + secure_gap(sim, other, other.speed_mps, car, speed_mps), 0.0)


@inline
def reserve_room(sim: Sim, car: Car, other: Car, left_m: float) -> None:
    """Of two who need each other's lane, one stops short of its end to let the other in."""
    if other.blocked_change != -car.blocked_change:
        return
    gaps_m = sim.drivers[car.driver].min_gap_m + sim.drivers[other.driver].min_gap_m
    braking_m = braking_distance(car.speed_mps, car.brake_mps2, sim.run[0].dt_s)
    if other.length_m + gaps_m <= left_m - braking_m:
        car.reserved_m = max(car.reserved_m, other.length_m + gaps_m)
    else:
        other.reserved_m = max(other.reserved_m, car.length_m + gaps_m)


@stage
def plan_for_leader(
    sim: Sim, car: Car, ahead: int, space_m: float, left_m: float, left_s: float
) -> float:
    """The speed with which the car falls in behind its new leader, or OVERTAKES."""
    driver, dt_s = sim.drivers[car.driver], sim.run[0].dt_s
    planned_mps = min(car.speed_mps, halting_speed(car, driver, left_m, dt_s))
    if ahead == NONE:
        return planned_mps
    other, gap_m = sim.cars[ahead], space_m - driver.min_gap_m
    other_mps = other.speed_mps - dt_s  # allowing for a little braking
    next_gap_m = gap_m + (other_mps - planned_mps) * dt_s
    behind_mps = _gently_behind(sim, car, next_gap_m, other, other_mps)
    if gap_m >= secure_gap(sim, car, car.speed_mps, other, other.speed_mps) / driver.assertive:
        ease_to(car, behind_mps)
        return min(behind_mps, planned_mps)
    if _gets_past(sim, car, planned_mps, other, gap_m, left_m, left_s):
        if other.standing_s <= STANDS_LONG_S:
            _ask(sim, other, other.speed_mps)
        return OVERTAKES
    if behind_mps >= car.speed_mps:
        ease_to(car, behind_mps)
        return planned_mps
    decel_mps2 = min(max((car.speed_mps - behind_mps) / left_s, FALLING_BACK_MPS2), car.brake_mps2)
    planned_mps = min(planned_mps, max(car.speed_mps - decel_mps2 * dt_s, 0.0))
    ease_to(car, planned_mps)
    return planned_mps


@inline
def _gets_past(
    sim: Sim, car: Car, speed_mps: float, other: Car, gap_m: float, left_m: float, left_s: float
) -> bool:
    if other.dwell_until_s >= sim.run[0].time_s:
        return True
    passing_m = _passing_m(sim, car, car.speed_mps, gap_m, other)
    braking_m = room_needed(car, sim.drivers[car.driver].headway_s, car.speed_mps, sim.run[0].dt_s)
    if left_m - braking_m < passing_m or (car.blocked_change > 0 and keeps_to_its_side(sim, car)):
        return False
    return other.standing_s > STANDS_LONG_S or passing_m <= (speed_mps - other.speed_mps) * left_s


@stage
def ask_follower(
    sim: Sim, car: Car, planned_mps: float, other: Car, space_m: float, left_s: float
) -> None:
    """Have the new follower leave a gap, or else pass."""
    dt_s, gap_m = sim.run[0].dt_s, space_m - sim.drivers[other.driver].min_gap_m
    needed_m = secure_gap(sim, other, other.speed_mps, car, car.speed_mps)
    if gap_m >= needed_m / sim.drivers[car.driver].assertive:
        next_gap_m = gap_m + (planned_mps - other.speed_mps) * dt_s
        _ask(sim, other, _gently_behind(sim, other, next_gap_m, car, planned_mps))
        return
    if sim.drivers[other.driver].cooperative > 0.0:
        other.makes_way = car.blocked_change
    gain_mps = planned_mps - other.speed_mps
    if gain_mps >= PASSING_MPS and needed_m - gap_m < gain_mps * left_s:
        _ask(sim, other, planned_mps - PASSING_MPS)
        return
    braked_mps = max(other.speed_mps - other.brake_mps2, 0.0)
    gain_mps = planned_mps - braked_mps
    missing_m = secure_gap(sim, other, braked_mps, car, planned_mps) - gap_m - gain_mps
    if missing_m < 0.0:
        first_mps = _gently_behind(sim, other, gap_m + planned_mps * dt_s, car, planned_mps)
        next_gap_m = gap_m + (planned_mps - first_mps) * dt_s
        _ask(sim, other, _gently_behind(sim, other, next_gap_m, car, planned_mps))
    elif gain_mps * left_s > missing_m + STOP_MARGIN_M:
        _ask(sim, other, gentle_floor(other, dt_s))
    elif car.blocked_change < 0 and keeps_to_its_side(sim, other):
        _ask(sim, other, PASSING_MPS)
    else:
        _let_pass(sim, car, other, gap_m, left_s)


@inline
def _let_pass(sim: Sim, car: Car, other: Car, gap_m: float, left_s: float) -> None:
    """The follower passes slowly, so that those behind it can still let the car in."""
    passing_mps = max(other.speed_mps, car.speed_mps + PASSING_MPS)
    is_on_ramp = car.speed_mps <= CUT_IN_MPS and sim.tracks[car.track].length_m <= ON_RAMP_M
    slows = other.speed_mps > car.speed_mps and (car.blocked_change < 0 or not is_on_ramp)
    if slows:
        passing_mps = max(gentle_floor(other, sim.run[0].dt_s), car.speed_mps + PASSING_MPS)
    _ask(sim, other, passing_mps)
    if not (slows and other.speed_mps - car.speed_mps < other.brake_mps2 * left_s):
        ease_to(car, passing_mps - _passing_m(sim, other, passing_mps, gap_m, car) / left_s)


@stage
def wait_to_be_let_in(sim: Sim, car: Car, target: Track) -> None:
    """In slow traffic the first driver who is wholly behind the car stays there."""
    insists = car.has_plant or car.standing_s >= HELP_AFTER_S
    ahead = first_ahead(sim, car, target, car.pos_m)
    behind = as_int(target.first if ahead == NONE else sim.cars[ahead].behind)
    while behind != NONE:
        other = sim.cars[behind]
        if _lets_in(sim, other, car, car.pos_m - car.length_m - other.pos_m, insists):
            return
        behind = as_int(other.behind)
    if not insists:
        return
    index, to_lane_m = next_incoming(sim, car, target, NONE)
    while index != NONE:
        other = sim.cars[sim.visits[index].car]
        _lets_in(sim, other, car, to_lane_m + car.pos_m - car.length_m, insists)
        index, to_lane_m = next_incoming(sim, car, target, index)


@inline
def _lets_in(sim: Sim, other: Car, car: Car, space_m: float, insists: bool) -> bool:
    if space_m < sim.drivers[other.driver].min_gap_m or other.status == Status.PROXY:
        return False
    if other.speed_mps >= other.brake_mps2 and not insists:
        return False
    speed_mps = following_speed(sim, other, car, space_m - STOP_MARGIN_M)
    if speed_mps < gentle_floor(other, sim.run[0].dt_s):
        return False
    _ask(sim, other, speed_mps)
    return True
