"""Settles who waits where the sweep of a fleet vehicle overlaps another's.

A vehicle has reserved the overlap once it can no longer stop short of it, and the other then waits
outside the whole of its sweep. Right of way stays with the traffic rules, which decide who gets
that far. If both are in it already, each stops short of the other's body.
"""

import math

from navcore.arrays import Records
from navcore.kernels.geometry import Box, separation_m
from navcore.kernels.jit import inline, kernel, stage
from navsim.traffic.external_vehicles import ExternalVehicle
from navsim.traffic.fleet.autopilot.records import Autopilots
from navsim.traffic.fleet.room.overlaps import Room, find_room, least_way_m
from navsim.traffic.fleet.room.sweeps import (
    Sweeps,
    close_sweep,
    set_outline,
    sight_m,
    sweep_car,
    sweep_plant,
)
from navsim.traffic.rules.driving import has_priority, room_needed
from navsim.traffic.rules.places import HEADROOM_M
from navsim.traffic.rules.records import HALTING_MPS, NONE, Car, Hold, Sim, Status, as_int
from navsim.traffic.rules.room import ALIGNED, FACING, MARGIN_M, BodySweep, outline_box
from plant.records import Fleet

CLOSE_MARGIN_M = 0.15
"""What will do between two that have come too near to keep the usual margin."""
STAND_OFF_M, WAITING_MARGIN_M, TAPER_M = 2.0, 0.9, 25.0
"""A sweep shifts a little with the speed, and where two meet at a fine angle that moves their
overlap a long way. So one who waits stays this far back from where they come this near, but no
more than this far before they overlap."""
PATIENCE_S = 15.0
"""After this long a driver goes before those who can still stop."""
EXTERNAL_BRAKING_MPS2 = 4.5
FREE_MPS = 3.0
AT_LIMIT_M = 0.5


@kernel
def share_room(
    sim: Sim, autos: Autopilots, fleet: Fleet, sweeps: Sweeps, externals: Records, sweep_all: bool
) -> float:
    """Set every car's `room_m`, and return the longest that one has stood for want of room.

    A fleet vehicle with nobody near has a sweep only with `sweep_all`.
    """
    run, slots, longest_s = sim.run[0], len(autos.rows), 0.0
    for row in range(run.active_count):
        longest_s = max(longest_s, _begin_tick(sim.cars[sim.active[row]], run.dt_s))
    for slot in range(slots):
        car = sim.cars[autos.rows[slot].car]
        if car.status != Status.DRIVING:
            continue
        if sweep_all:
            _lay_fleet_sweep(sim, autos, fleet, sweeps, slot)
        _settle_with_neighbours(sim, autos, fleet, sweeps, slot)
        for external in externals:
            if not (external.has_car and sim.cars[external.car].status == Status.DRIVING):
                _lay_fleet_sweep(sim, autos, fleet, sweeps, slot)
                keep_off_external(sim, sweeps, slot, external)
    for slot in range(slots):
        sweeps.rows[slot].count *= sweeps.rows[slot].tick == run.tick
    return longest_s


@inline
def _settle_with_neighbours(
    sim: Sim, autos: Autopilots, fleet: Fleet, sweeps: Sweeps, slot: int
) -> None:
    """With the fleet vehicles in later slots, and with all other cars."""
    run, slots, car = sim.run[0], len(autos.rows), sim.cars[autos.rows[slot].car]
    for row in range(slot + 1, slots + run.active_count):
        other = sim.cars[autos.rows[row].car if row < slots else sim.active[row - slots]]
        if other.status != Status.DRIVING or other.has_plant != (row < slots):
            continue
        near_m = sight_m(car) + sight_m(other)
        if (car.x_m - other.x_m) ** 2 + (car.y_m - other.y_m) ** 2 > near_m**2:
            continue
        _lay_fleet_sweep(sim, autos, fleet, sweeps, slot)
        if row < slots:
            _lay_fleet_sweep(sim, autos, fleet, sweeps, row)
        elif sweeps.rows[row].tick != run.tick:
            sweeps.rows[row].tick = run.tick
            sweep_car(sim, other, sweeps.rows[row], sweeps.outlines[row])
        settle(sim, sweeps, slot, row)


@inline
def _begin_tick(car: Car, dt_s: float) -> float:
    is_at_limit = car.room_m - car.odometer_m < AT_LIMIT_M
    is_held = car.hold == Hold.ROOM or car.hold == Hold.LEADER
    car.room_m = math.inf
    if car.status != Status.DRIVING or car.speed_mps > FREE_MPS:
        car.cramped_s = 0.0
    elif is_at_limit and is_held and car.speed_mps < HALTING_MPS:
        car.cramped_s += dt_s
        return min(car.cramped_s, car.standing_s)
    return 0.0


@inline
def _lay_fleet_sweep(sim: Sim, autos: Autopilots, fleet: Fleet, sweeps: Sweeps, slot: int) -> None:
    if sweeps.rows[slot].tick != sim.run[0].tick:
        sweeps.rows[slot].tick = sim.run[0].tick
        sweep_plant(sim, autos, fleet, sweeps, slot)


@inline
def _wished_reach_m(sim: Sim, car: Car) -> float:
    """Its `reach_m` after this tick, if nothing holds it back."""
    driver, dt_s = sim.drivers[car.driver], sim.run[0].dt_s
    speed_mps = car.speed_mps + driver.accel_mps2 * dt_s
    return car.odometer_m + room_needed(car, driver.reaction_s, speed_mps, dt_s)


@inline
def _are_apart(one: BodySweep, two: BodySweep) -> bool:
    gap_m = one.half_length_m + one.half_width_m + two.half_length_m + two.half_width_m
    if one.west_m > two.east_m + gap_m or two.west_m > one.east_m + gap_m:
        return True
    return one.south_m > two.north_m + gap_m or two.south_m > one.north_m + gap_m


@inline
def _gap_now_m(sweeps: Sweeps, one: int, two: int) -> float:
    first, second = sweeps.outlines[one, 0], sweeps.outlines[two, 0]
    if abs(first.z_m - second.z_m) > HEADROOM_M:
        return math.inf
    return separation_m(outline_box(sweeps.rows[one], first), outline_box(sweeps.rows[two], second))


@stage
def settle(sim: Sim, sweeps: Sweeps, one: int, two: int) -> None:
    if _are_apart(sweeps.rows[one], sweeps.rows[two]):
        return
    gap_m = _gap_now_m(sweeps, one, two)
    if gap_m <= 0.0:  # they have collided, and can only drive apart
        return
    close_m = min(CLOSE_MARGIN_M, 0.5 * gap_m)
    if not (
        _one_waits(sim, sweeps, one, two, MARGIN_M) or _one_waits(sim, sweeps, one, two, close_m)
    ):
        _both_stop(sim, sweeps, one, two, close_m)


@stage
def _one_waits(sim: Sim, sweeps: Sweeps, one: int, two: int, margin_m: float) -> bool:
    """Returns False if neither can keep out of the other's sweep."""
    car, other = sim.cars[sweeps.rows[one].car], sim.cars[sweeps.rows[two].car]
    own, wait_m = _entry(sim, sweeps, one, two, margin_m)
    if wait_m == math.inf:
        return True
    theirs, other_wait_m = _entry(sim, sweeps, two, one, margin_m)
    if other_wait_m == math.inf:
        return True
    can_wait, other_can_wait = _can_keep(car, own), _can_keep(other, theirs)
    if can_wait and not (other_can_wait and _goes_first(sim, car, other)):
        _wait_outside(car, own, wait_m, other)
    elif other_can_wait:
        _wait_outside(other, theirs, other_wait_m, car)
    return can_wait or other_can_wait


@stage
def _entry(sim: Sim, sweeps: Sweeps, own: int, other: int, margin_m: float) -> tuple[Room, float]:
    """Where one sweep enters another, and where to wait: infinite if that is not yet in reach."""
    until_m = _wished_reach_m(sim, sim.cars[sweeps.rows[own].car]) + STAND_OFF_M
    near = find_room(sim, sweeps, own, until_m, other, math.inf, WAITING_MARGIN_M)
    if near.limit_m > until_m:
        return near, math.inf
    room = find_room(sim, sweeps, own, until_m + TAPER_M, other, math.inf, margin_m)
    if room.cos > ALIGNED:
        return room, room.limit_m if room.limit_m <= until_m else math.inf
    return room, max(near.limit_m, room.limit_m - TAPER_M) - STAND_OFF_M


@inline
def _can_keep(car: Car, room: Room) -> bool:
    return room.limit_m >= max(car.reach_m, car.odometer_m) - 1e-6


@inline
def _goes_first(sim: Sim, car: Car, other: Car) -> bool:
    """Of two that would reserve an overlap in the same tick."""
    owed_s, other_owed_s = _owed_s(sim, car), _owed_s(sim, other)
    if owed_s != other_owed_s:
        return owed_s > other_owed_s
    if _is_held_by_rule(car) != _is_held_by_rule(other):
        return _is_held_by_rule(other)
    return car.speed_mps >= other.speed_mps


@inline
def _is_held_by_rule(car: Car) -> bool:
    return car.hold != Hold.ROOM and car.hold != Hold.FREE and car.hold != Hold.LEADER


@inline
def _owed_s(sim: Sim, car: Car) -> float:
    """How long it has waited, once that is too long. At a give-way line that takes longer."""
    patience_s = PATIENCE_S
    if car.visit != NONE and 0.0 <= sim.visits[car.visit].line_m - car.odometer_m < TAPER_M:
        is_minor = not has_priority(sim.tracks[sim.visits[car.visit].passage].light)
        patience_s = sim.run[0].impatient_after_s if is_minor else PATIENCE_S
    could_go = car.hold == Hold.ROOM or car.hold == Hold.FREE
    return car.cramped_s if car.cramped_s > patience_s and could_go else 0.0


@inline
def _wait_outside(car: Car, room: Room, wait_m: float, other: Car) -> None:
    _hold(car, Room(max(wait_m, car.reach_m), room.cos), as_int(other.index))


@inline
def _hold(car: Car, room: Room, other: int) -> None:
    limit_m = max(room.limit_m, car.odometer_m)
    if limit_m < car.room_m:
        car.room_m, car.room_for, car.room_follows = limit_m, other, room.cos > ALIGNED


@stage
def _both_stop(sim: Sim, sweeps: Sweeps, one: int, two: int, margin_m: float) -> None:
    """The one that would sooner hit the other also keeps out of where that one is bound to go."""
    car, other = sim.cars[sweeps.rows[one].car], sim.cars[sweeps.rows[two].car]
    own = find_room(sim, sweeps, one, math.inf, two, -math.inf, margin_m)
    theirs = find_room(sim, sweeps, two, math.inf, one, -math.inf, margin_m)
    _hold(car, _shared(car, own, other), as_int(other.index))
    if _has_overtaken(sim, sweeps, two, one):  # stopping would leave it in the other's way
        return
    _hold(other, _shared(other, theirs, car), as_int(car.index))
    own_m, their_m = own.limit_m - car.odometer_m, theirs.limit_m - other.odometer_m
    if own_m > their_m or (own_m == their_m and car.speed_mps > other.speed_mps):
        car, other, one, two = other, car, two, one
    until_m, bound_m = _wished_reach_m(sim, car), _wished_reach_m(sim, other)
    bound_m = min(bound_m, other.room_m)
    room = find_room(sim, sweeps, one, until_m, two, bound_m, margin_m)
    _hold(car, room, as_int(other.index))
    if car.speed_mps >= HALTING_MPS:  # it may fail to, so the other minds where it will stop
        until_m = _wished_reach_m(sim, other)
        room = find_room(sim, sweeps, two, until_m, one, car.reach_m, margin_m)
        if room.cos <= ALIGNED:
            _hold(other, room, as_int(car.index))


@inline
def _has_overtaken(sim: Sim, sweeps: Sweeps, own: int, other: int) -> bool:
    """Whether a car without a plant is ahead of the other, going its way, and drawing off."""
    car, behind = sim.cars[sweeps.rows[own].car], sim.cars[sweeps.rows[other].car]
    here, there = sweeps.outlines[own, 0], sweeps.outlines[other, 0]
    is_aligned = here.cos * there.cos + here.sin * there.sin > ALIGNED
    is_ahead = (here.x_m - there.x_m) * here.cos + (here.y_m - there.y_m) * here.sin > 0.0
    is_faster = car.speed_mps > behind.speed_mps + FREE_MPS
    return is_aligned and is_ahead and is_faster and not car.has_plant


@inline
def _shared(car: Car, room: Room, other: Car) -> Room:
    """Two that come towards each other divide the way between them."""
    if room.cos >= FACING or other.speed_mps < HALTING_MPS:
        return room
    way_m = room.limit_m - car.odometer_m
    return Room(car.odometer_m + max(way_m - other.reach_m + other.odometer_m, 0.5 * way_m), -1.0)


@inline
def keep_off_external(sim: Sim, sweeps: Sweeps, slot: int, external: ExternalVehicle) -> None:
    """Its way is not known and it waits for nobody, so only its body counts: that of one
    that goes ahead, where it would stand if it braked now."""
    car, row = sim.cars[sweeps.rows[slot].car], len(sweeps.rows) - 1
    cos, sin = math.cos(external.heading_rad), math.sin(external.heading_rad)
    own, ahead_m = sweeps.outlines[slot, 0], 0.0
    is_ahead = (external.x_m - own.x_m) * cos + (external.y_m - own.y_m) * sin > car.length_m
    if is_ahead and cos * own.cos + sin * own.sin > ALIGNED:
        ahead_m = least_way_m(sim, car, max(external.speed_mps, 0.0), EXTERNAL_BRAKING_MPS2)
    x_m, y_m = external.x_m + ahead_m * cos, external.y_m + ahead_m * sin
    body = Box(x_m, y_m, cos, sin, 0.5 * external.length_m, 0.5 * external.width_m)
    set_outline(sweeps.outlines[row, 0], body, external.z_m, 0.0, as_int(NONE))
    close_sweep(sweeps.rows[row], sweeps.outlines[row], as_int(1), body)
    sweeps.rows[row].car = NONE
    if _are_apart(sweeps.rows[slot], sweeps.rows[row]):
        return
    margin_m = min(CLOSE_MARGIN_M, 0.5 * _gap_now_m(sweeps, slot, row))
    if margin_m > 0.0:
        until_m = _wished_reach_m(sim, car)
        room = find_room(sim, sweeps, slot, until_m, row, math.inf, margin_m)
        _hold(car, room, as_int(NONE))
