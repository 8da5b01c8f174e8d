"""Treiber's Intelligent Driver Model (IDM). The safe speeds still apply on top of it."""

import math

from navcore.kernels.linked_jit import inline, stage
from navsim.traffic.rules.driving import gentle_floor, has_priority, is_red, is_yellow, speed_limit
from navsim.traffic.rules.lanes.gaps import find_leader
from navsim.traffic.rules.records import LINE, NONE, Car, DriverModel, Sim, Track
from navsim.traffic.rules.ways import choice_of
from roadnet.tables import LinkState

VIEW_M = 250.0
"""Beyond this, a vehicle ahead takes less than a hundredth off a town speed."""
_LEAST_GAP_M, _LEAST_MPS = 1e-3, 0.1


@stage
def follow_intelligently(sim: Sim, car: Car, driver: DriverModel) -> None:
    """Lower the planned speed for the leader, and for whatever the car will halt or slow at."""
    track, dt_s = sim.tracks[car.track], sim.run[0].dt_s
    wanted_mps = _wanted_speed(sim, car)
    halt_m = min(car.halt_m, car.wall_m) - car.odometer_m
    most_mps = math.inf
    if track.to_lane == NONE and halt_m > track.length_m - car.pos_m:
        ahead_m, most_mps = _at_lane_end(sim, car, track)
        halt_m = min(halt_m, ahead_m)
    speed_mps = min(_speed_before(car, driver, wanted_mps, halt_m, 0.0, 0.0, dt_s), most_mps)
    if speed_mps == 0.0 and car.speed_mps == 0.0 and halt_m > 0.01:
        speed_mps = car.next_speed_mps  # or it would never close up
    ahead, space_m = find_leader(sim, car, track, car.pos_m, VIEW_M)
    if ahead != NONE:
        ahead_mps, gap_m = sim.cars[ahead].speed_mps, driver.min_gap_m
        behind_mps = _speed_before(car, driver, wanted_mps, space_m, ahead_mps, gap_m, dt_s)
        speed_mps = min(speed_mps, behind_mps)
    car.next_speed_mps = min(car.next_speed_mps, max(speed_mps, gentle_floor(car, dt_s)))


@stage
def approach_speed(sim: Sim, car: Car, free_m: float, limit_mps: float) -> float:
    """Before a lower limit: as before an obstacle, but from no closer than the gap kept at it."""
    driver, speed_mps = sim.drivers[car.driver], math.inf
    gap_m, wanted_mps = _wanted_gap(driver, limit_mps, 0.0), _wanted_speed(sim, car)
    if car.speed_mps > limit_mps:
        ahead_m, dt_s = max(free_m, gap_m), sim.run[0].dt_s
        speed_mps = _speed_before(car, driver, wanted_mps, ahead_m, 0.0, 0.0, dt_s)
    return min(speed_mps, limit_mps) if free_m < gap_m else speed_mps


@inline
def accepts_gap(driver: DriverModel, speed_mps: float, ahead_mps: float, space_m: float) -> bool:
    """Whether another may appear this far ahead, as far as IDM has a say."""
    wanted_m = _wanted_gap(driver, speed_mps, ahead_mps) if driver.intelligent else 0.0
    return space_m >= driver.min_gap_m + wanted_m


@inline
def _wanted_speed(sim: Sim, car: Car) -> float:
    return (
        speed_limit(sim, car, sim.tracks[car.track]) if car.ordered_mps < 0.0 else car.ordered_mps
    )


@inline
def _at_lane_end(sim: Sim, car: Car, lane: Track) -> tuple[float, float]:
    """How far it is to a light or a blind junction at the lane's end, and a speed for limits."""
    ahead_m, most_mps = math.inf, math.inf
    onward = choice_of(sim.choices, sim.legs[car.leg], lane.index).passage
    if onward == NONE:
        return ahead_m, most_mps
    passage, line_m = sim.tracks[onward], lane.length_m - car.pos_m
    if car.visit == NONE or sim.visits[car.visit].ticket[LINE] == 0:
        is_blind = not has_priority(passage.light) and line_m > passage.visibility_m
        is_sign = passage.light == LinkState.STOP or passage.light == LinkState.ALLWAY_STOP
        must_halt = is_sign and (car.visit == NONE or sim.visits[car.visit].halted_s == math.inf)
        if is_red(passage.light) or is_yellow(passage.light) or is_blind or must_halt:
            ahead_m = line_m - passage.line_offset_m
    for beyond in range(2 if car.ordered_mps < 0.0 else 0):
        limit_mps = speed_limit(sim, car, sim.tracks[passage.to_lane] if beyond else passage)
        start_m = line_m + beyond * passage.length_m
        most_mps = min(most_mps, approach_speed(sim, car, start_m, limit_mps))
    return ahead_m, most_mps


@inline
def _wanted_gap(driver: DriverModel, speed_mps: float, ahead_mps: float) -> float:
    closing_s = (speed_mps - ahead_mps) / (2.0 * math.sqrt(driver.accel_mps2 * driver.decel_mps2))
    return max(speed_mps * (driver.headway_s + closing_s), 0.0)


@inline
def _speed_before(
    car: Car,
    driver: DriverModel,
    wanted_mps: float,
    gap_m: float,
    ahead_mps: float,
    min_gap_m: float,
    dt_s: float,
) -> float:
    """The speed after a tick, in several steps, behind something that holds its own."""
    speed_mps, step_s = car.speed_mps, dt_s / driver.idm_steps
    for _ in range(driver.idm_steps):
        needed_m = min_gap_m + _wanted_gap(driver, speed_mps, ahead_mps)
        share = 1.0 - (speed_mps / max(wanted_mps, _LEAST_MPS)) ** driver.idm_exponent
        share -= (needed_m / max(gap_m, _LEAST_GAP_M)) ** 2
        speed_mps = max(speed_mps + driver.accel_mps2 * share * step_s, 0.0)
        gap_m -= max(speed_mps - ahead_mps, 0.0) * step_s
    return speed_mps
