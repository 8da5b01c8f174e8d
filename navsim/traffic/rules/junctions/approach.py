"""When, and how fast, a vehicle will enter and leave a junction (SUMO's approach information).

It is worked out on demand from the state as the tick begins, so that only those who must give way
pay for it.
"""

import math
from typing import NamedTuple

from navcore.kernels.linked_jit import inline, stage
from navsim.traffic.rules.driving import following_speed, gentle_floor, last_out_tail, speed_limit
from navsim.traffic.rules.following import travel_time
from navsim.traffic.rules.records import HALTING_MPS, INSIDE, NONE, Car, Sim, Track

LEAST_CROSSING_MPS = 4.5
"""A fleet vehicle judges gaps by its planned speed, but counts on reaching at least this."""


class JunctionApproach(NamedTuple):
    gate_m: float
    across_m: float
    """From the gate until its tail is out."""
    next_mps: float
    in_s: float
    in_mps: float
    out_mps: float


@inline
def out_s(approach: JunctionApproach, out_mps: float) -> float:
    mean_mps = max(0.5 * (approach.in_mps + out_mps), 0.01 * HALTING_MPS)
    return approach.in_s + approach.across_m / mean_mps


@stage
def estimate_approach(
    sim: Sim, car: Car, passage: Track, line_m: float, gate: int
) -> JunctionApproach:
    """One who has another ahead before the gate does not count on gaining more speed."""
    driver, own = sim.drivers[car.driver], sim.tracks[car.track]
    before = passage if gate == INSIDE else sim.tracks[passage.from_lane]
    inside_m = passage.inside_m if gate == INSIDE else 0.0
    gate_m, span_m = max(line_m + inside_m, 0.0), passage.span_m - inside_m
    pulled_mps = car.speed_mps + driver.accel_mps2 * sim.run[0].dt_s
    behind_mps = speed_behind(sim, car, own, -car.pos_m)
    next_mps = min(pulled_mps, behind_mps)
    if before.index != own.index:
        start_m = line_m if gate == INSIDE else line_m - before.length_m
        behind_mps = speed_behind(sim, car, before, start_m)
    wanted_mps = max(speed_limit(sim, car, own), gentle_floor(car, sim.run[0].dt_s))
    next_mps = min(next_mps, behind_mps, wanted_mps)

    gain = 2.0 * driver.accel_mps2
    in_mps = min(math.sqrt(next_mps**2 + gain * gate_m), speed_limit(sim, car, before))
    if behind_mps < math.inf:
        in_mps = min(in_mps, behind_mps, pulled_mps)
    out_mps = min(math.sqrt(in_mps**2 + gain * span_m), speed_limit(sim, car, passage))
    if car.planned_mps > 0.0:
        out_mps = min(out_mps, max(car.planned_mps, LEAST_CROSSING_MPS))
    in_s = travel_time(gate_m, next_mps, driver.accel_mps2, max(in_mps, next_mps))
    return JunctionApproach(gate_m, span_m + car.length_m, next_mps, in_s, in_mps, out_mps)


@stage
def speed_behind(sim: Sim, car: Car, track: Track, start_m: float) -> float:
    """The safe speed behind the next body on a track that begins `start_m` ahead, if any."""
    ahead = car.ahead if track.index == car.track else track.last
    if ahead != NONE:
        tail_m = sim.cars[ahead].pos_m - sim.cars[ahead].length_m
    elif track.last_out != NONE and last_out_tail(sim, track) < track.length_m:
        ahead, tail_m = track.last_out, last_out_tail(sim, track)
    else:
        return math.inf
    if ahead == car.index or sim.cars[ahead].owner == car.index:
        return math.inf
    return following_speed(sim, car, sim.cars[ahead], start_m + tail_m)
