"""The speeds that one driver keeps to: on a track, behind a vehicle and before a point."""

from navcore.kernels.linked_jit import inline
from navsim.traffic.rules.following import braking_distance, safe_speed
from navsim.traffic.rules.records import NONE, Car, DriverModel, Hold, Sim, Status, Track
from plant.governors import stopping_distance, stopping_speed
from roadnet.tables import LinkState


@inline
def speed_limit(sim: Sim, car: Car, track: Track) -> float:
    """What this driver makes of the track's limit."""
    driver = sim.drivers[car.driver]
    limit_mps = track.speed_mps
    if driver.speed_row != NONE:
        limit_mps = sim.class_speeds_mps[driver.speed_row, track.index]
    return min(min(limit_mps, driver.desired_speed_mps) * car.speed_factor, driver.max_speed_mps)


@inline
def following_speed(sim: Sim, car: Car, leader: Car, space_m: float) -> float:
    """The safe speed behind a leader whose tail is `space_m` ahead."""
    return _speed_behind(sim, car, leader, space_m, sim.drivers[leader.driver].decel_mps2)


@inline
def trailing_speed(sim: Sim, car: Car, leader: Car, space_m: float) -> float:
    """Likewise for one who is already behind it, and goes by how hard it appears to brake."""
    return _speed_behind(sim, car, leader, space_m, sim.drivers[leader.driver].apparent_decel_mps2)


@inline
def _speed_behind(sim: Sim, car: Car, leader: Car, space_m: float, decel_mps2: float) -> float:
    driver, dt_s = sim.drivers[car.driver], sim.run[0].dt_s
    # A leader is never counted on to brake more gently than oneself.
    decel_mps2 = max(decel_mps2, car.brake_mps2)
    free_m = space_m - driver.min_gap_m + braking_distance(leader.speed_mps, decel_mps2, dt_s)
    speed_mps = _safe_speed(car, free_m, driver.headway_s, dt_s)
    if leader.status == Status.PROXY:  # an external vehicle may cut in too close to be avoided
        return max(speed_mps, car.speed_mps - driver.emergency_mps2 * dt_s)
    return speed_mps


@inline
def halting_speed(car: Car, driver: DriverModel, free_m: float, dt_s: float) -> float:
    return _safe_speed(car, free_m, driver.reaction_s, dt_s)


@inline
def _safe_speed(car: Car, free_m: float, reaction_s: float, dt_s: float) -> float:
    """The highest speed at the end of the tick from which the car stops within `free_m`."""
    if car.has_plant:  # its speed changes through the tick, where any other car's jumps
        left_m = free_m - 0.5 * car.speed_mps * dt_s
        return stopping_speed(left_m, car.brake_mps2, reaction_s - dt_s)
    return safe_speed(free_m, car.brake_mps2, reaction_s, dt_s)


@inline
def room_needed(car: Car, reaction_s: float, speed_mps: float, dt_s: float) -> float:
    """The inverse of `_safe_speed`."""
    if car.has_plant:
        stopping_m = stopping_distance(speed_mps, car.brake_mps2, reaction_s - dt_s)
        return 0.5 * car.speed_mps * dt_s + stopping_m
    return speed_mps * reaction_s + braking_distance(speed_mps, car.brake_mps2, dt_s)


@inline
def gentle_floor(car: Car, dt_s: float) -> float:
    """The lowest speed that ordinary braking reaches in a tick."""
    return max(car.speed_mps - car.brake_mps2 * dt_s, 0.0)


@inline
def slow_to(car: Car, speed_mps: float, hold: Hold) -> None:
    if speed_mps < car.next_speed_mps:
        car.next_speed_mps, car.hold = speed_mps, hold


@inline
def halt_within(car: Car, driver: DriverModel, free_m: float, dt_s: float, hold: Hold) -> None:
    car.halt_m = min(car.halt_m, car.odometer_m + max(free_m, 0.0))
    slow_to(car, halting_speed(car, driver, free_m, dt_s), hold)


@inline
def last_out_tail(sim: Sim, track: Track) -> float:
    """Where the tail of the track's `last_out` is, measured from the track's start."""
    last_out = sim.cars[track.last_out]
    return last_out.odometer_m - last_out.length_m - track.last_out_start_m


@inline
def is_red(light: int) -> bool:
    return light == LinkState.RED or light == LinkState.RED_YELLOW


@inline
def is_yellow(light: int) -> bool:
    return light == LinkState.YELLOW or light == LinkState.YELLOW_MAJOR


@inline
def has_priority(light: int) -> bool:
    return (
        light == LinkState.MAJOR or light == LinkState.GREEN_MAJOR or light == LinkState.OFF_MAJOR
    )
