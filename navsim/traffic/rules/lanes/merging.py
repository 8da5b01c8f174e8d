"""Gap acceptance for a lane change, and cooperative merging when the change is urgent."""

from navcore.kernels.jit import inline, stage
from navsim.traffic.rules.driving import following_speed, gentle_floor, room_needed
from navsim.traffic.rules.lanes.gaps import find_leader, first_ahead, road_speed, tightest_follower
from navsim.traffic.rules.records import HALTING_MPS, NONE, Car, Sim, Status, Track, as_int
from navsim.traffic.rules.room import has_room
from navsim.traffic.rules.ways import join, leave, put_on
from roadnet.classes import admits

URGENT_BRAKING = 0.5
"""The share of ordinary braking that an urgent change may ask of either driver."""
WALKING_MPS = 1.0
SQUEEZE_M = 0.3
"""The space that is enough for an urgent change at walking pace."""
SWAP_AFTER_S = 3.0
PULL_OUT_S, PULL_OUT_M = 2.0, 8.0


@inline
def _accepts(sim: Sim, follower: Car, leader: Car, space_m: float, braking: float) -> bool:
    """Whether a follower accepts a gap, using that share of its ordinary braking."""
    is_slow = braking > 0.0 and follower.speed_mps < WALKING_MPS
    if space_m < (SQUEEZE_M if is_slow else sim.drivers[follower.driver].min_gap_m):
        return False
    floor_mps = follower.speed_mps - braking * follower.brake_mps2 * sim.run[0].dt_s
    return following_speed(sim, follower, leader, space_m) >= floor_mps


@inline
def _can_pull_out(sim: Sim, car: Car) -> bool:
    """A plant takes time and road to clear its lane, which the vehicle ahead must leave it."""
    if car.ahead == NONE:
        return True
    leader = sim.cars[car.ahead]
    closing_m = PULL_OUT_S * max(car.speed_mps - leader.speed_mps, 0.0)
    return leader.pos_m - leader.length_m - car.pos_m > PULL_OUT_M + closing_m


@stage
def try_change(sim: Sim, car: Car, target: Track, braking: float) -> bool:
    driver, dt_s = sim.drivers[car.driver], sim.run[0].dt_s
    braking = min(braking + max(driver.assertive - 1.0, 0.0), 1.0)
    pos_m = min(car.pos_m, target.length_m)
    view_m = room_needed(car, driver.headway_s, car.speed_mps, dt_s)
    if car.has_plant and braking == 0.0 and not _can_pull_out(sim, car):
        return False
    ahead, space_m = find_leader(sim, car, target, pos_m, view_m)
    if ahead != NONE and not _accepts(sim, car, sim.cars[ahead], space_m, braking):
        return False
    behind, space_m = tightest_follower(sim, car, target, pos_m)
    if behind != NONE and not _accepts(sim, sim.cars[behind], car, space_m, braking):
        return False
    if road_speed(sim, car, target, pos_m, car.speed_mps) < gentle_floor(car, dt_s):
        return False
    if not (car.has_plant or has_room(sim, car, target, pos_m)):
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
def change_urgently(sim: Sim, car: Car, target: Track, left_m: float) -> None:
    """Change now, or else work towards a gap and ask the driver behind it to leave room."""
    driver, dt_s = sim.drivers[car.driver], sim.run[0].dt_s
    if not admits(target.allowed, driver.vehicle_class):
        return
    if try_change(sim, car, target, URGENT_BRAKING):
        return
    car.blocked_change = target.index - car.track
    ahead = first_ahead(sim, car, target, car.pos_m)
    if ahead != NONE:
        _fall_back(sim, car, sim.cars[ahead], left_m)
    behind = target.first if ahead == NONE else sim.cars[ahead].behind
    if car.standing_s >= SWAP_AFTER_S and (
        _try_swap(sim, car, as_int(behind)) or _try_swap(sim, car, ahead)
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
    _ask_approaching(sim, car, target)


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
def _ask_approaching(sim: Sim, car: Car, target: Track) -> None:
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
    if not (car.has_plant or has_room(sim, car, lane, car.pos_m)):
        return False
    if find_leader(sim, car, lane, car.pos_m, 0.0)[1] < 0.0:
        return False
    behind, space_m = tightest_follower(sim, car, lane, car.pos_m)
    car.neighbour = NONE
    return behind == NONE or (space_m >= 0.0 and sim.cars[behind].speed_mps < WALKING_MPS)
