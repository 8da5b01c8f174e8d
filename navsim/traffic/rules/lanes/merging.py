"""Gap acceptance for a lane change, and working towards a gap when the change is urgent."""

from navcore.kernels.linked_jit import inline, stage
from navsim.traffic.rules.driving import following_speed, gentle_floor, halting_speed, room_needed
from navsim.traffic.rules.lanes.cooperation import (
    OVERTAKES,
    ask_follower,
    ease_to,
    plan_for_leader,
    reserve_room,
    secure_gap,
    wait_to_be_let_in,
)
from navsim.traffic.rules.lanes.gaps import find_leader, first_ahead, road_speed, tightest_follower
from navsim.traffic.rules.records import HALTING_MPS, NONE, Car, Sim, Track, as_int
from navsim.traffic.rules.room import has_room
from navsim.traffic.rules.ways import join, leave, put_on
from roadnet.classes import admits

URGENT_BRAKING = 0.5
"""The share of ordinary braking that a fleet vehicle's urgent change may ask of either driver."""
WALKING_MPS = 1.0
SQUEEZE_M = 0.3
"""The space that is enough for such a change at walking pace."""
SWAP_AFTER_S = 3.0
PULL_OUT_S, PULL_OUT_M = 2.0, 8.0
URGENCY = 2.0
"""A driver means to have changed lanes in this many times less than the time that is left."""


@inline
def _accepts(
    sim: Sim, car: Car, follower: Car, leader: Car, space_m: float, is_urgent: bool
) -> bool:
    """Whether the car, which is one of the two, takes a gap.

    An assertive driver takes less than the secure gap, as long as ordinary braking is enough.
    """
    gap_m, dt_s = space_m - sim.drivers[follower.driver].min_gap_m, sim.run[0].dt_s
    if is_urgent and car.has_plant:
        fits = gap_m >= 0.0 or (space_m >= SQUEEZE_M and follower.speed_mps < WALKING_MPS)
        floor_mps = follower.speed_mps - URGENT_BRAKING * follower.brake_mps2 * dt_s
    else:
        needed_m = secure_gap(sim, follower, follower.speed_mps, leader, leader.speed_mps)
        fits = gap_m >= needed_m / sim.drivers[car.driver].assertive
        floor_mps = gentle_floor(follower, dt_s)
    return fits and following_speed(sim, follower, leader, space_m) >= floor_mps


@inline
def _can_pull_out(sim: Sim, car: Car) -> bool:
    """A plant takes time and road to clear its lane, which the vehicle ahead must leave it."""
    if car.ahead == NONE:
        return True
    leader = sim.cars[car.ahead]
    closing_m = PULL_OUT_S * max(car.speed_mps - leader.speed_mps, 0.0)
    return leader.pos_m - leader.length_m - car.pos_m > PULL_OUT_M + closing_m


@stage
def try_change(sim: Sim, car: Car, target: Track, changes: int) -> bool:
    """`changes` is how many are due for the route; 0 if this one is by choice."""
    is_urgent = changes > 0
    driver, dt_s = sim.drivers[car.driver], sim.run[0].dt_s
    pos_m = min(car.pos_m, target.length_m)
    view_m = room_needed(car, driver.headway_s, car.speed_mps, dt_s)
    if car.has_plant and not is_urgent and not _can_pull_out(sim, car):
        return False
    ahead, space_m = find_leader(sim, car, target, pos_m, view_m)
    if ahead != NONE and not _accepts(sim, car, car, sim.cars[ahead], space_m, is_urgent):
        return False
    behind, space_m = tightest_follower(sim, car, target, pos_m)
    if behind != NONE and not _accepts(sim, car, sim.cars[behind], car, space_m, is_urgent):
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
    car.usual_speed_mps = car.speed_mps
    sim.run[0].lane_changes += 1


@stage
def change_urgently(sim: Sim, car: Car, target: Track, left_m: float, changes: int) -> None:
    """Change now, or else work towards a gap within `left_m` and ask for one."""
    driver, dt_s = sim.drivers[car.driver], sim.run[0].dt_s
    if not admits(target.allowed, driver.vehicle_class):
        return
    if try_change(sim, car, target, changes):
        return
    car.blocked_change = target.index - car.track
    ahead = first_ahead(sim, car, target, car.pos_m)
    behind = as_int(target.first if ahead == NONE else sim.cars[ahead].behind)
    if car.standing_s >= SWAP_AFTER_S and (
        _try_swap(sim, car, behind) or _try_swap(sim, car, ahead)
    ):
        return
    if ahead != NONE:
        reserve_room(sim, car, sim.cars[ahead], left_m)
    if 0.0 < car.reserved_m < left_m:
        ease_to(car, halting_speed(car, driver, left_m - car.reserved_m, dt_s))
    left_s = max(left_m / max(car.usual_speed_mps, HALTING_MPS) / changes / URGENCY, 1e-3)
    view_m = room_needed(car, driver.headway_s, car.speed_mps, dt_s)
    ahead, space_m = find_leader(sim, car, target, car.pos_m, view_m)
    planned_mps = plan_for_leader(sim, car, ahead, space_m, left_m - car.reserved_m, left_s)
    behind, space_m = tightest_follower(sim, car, target, car.pos_m)
    if behind != NONE and planned_mps != OVERTAKES:
        ask_follower(sim, car, planned_mps, sim.cars[behind], space_m, left_s)
    wait_to_be_let_in(sim, car, target)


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
