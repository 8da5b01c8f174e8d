"""The Krauss car-following model's safe speeds, with one speed held through each tick."""

import math

import numpy as np

from navcore.kernels.jit import formula, inline

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SCRAMBLE = np.uint64(0xD6E8FEB86659FD93)
_HALF, _SPARE_BITS = np.uint64(32), np.uint64(11)
_ROUNDING_M = 1e-6
"""Kept back from every gap, so that rounding cannot carry a vehicle over a line."""


@formula
def braking_distance(speed_mps: float, decel_mps2: float, dt_s: float) -> float:
    """What is covered after this tick by one who slows in every later tick."""
    drop = decel_mps2 * dt_s
    ticks = np.trunc(speed_mps / drop)
    return dt_s * ticks * (speed_mps - 0.5 * drop * (ticks + 1.0))


@formula
def safe_speed(free_m: float, decel_mps2: float, reaction_s: float, dt_s: float) -> float:
    """The speed v for which v · reaction + braking_distance(v) is `free_m`."""
    free_m -= _ROUNDING_M
    drop = decel_mps2 * dt_s
    if free_m <= drop * reaction_s:
        return max(free_m, 0.0) / reaction_s
    lead = reaction_s / dt_s - 0.5
    ticks = np.trunc(math.sqrt(lead * lead + 2.0 * free_m / (drop * dt_s)) - lead)
    return (free_m + 0.5 * dt_s * drop * ticks * (ticks + 1.0)) / (reaction_s + ticks * dt_s)


@formula
def slowing_speed(free_m: float, limit_mps: float, decel_mps2: float, dt_s: float) -> float:
    """The highest speed from which every tick above `limit_mps` ends within `free_m`."""
    drop, budget = decel_mps2 * dt_s, max(free_m, 0.0) / dt_s
    lead = limit_mps / drop + 0.5
    ticks = np.trunc(math.sqrt(lead * lead + 2.0 * budget / drop) - lead)
    with_one_more = (budget + 0.5 * drop * ticks * (ticks + 1.0)) / (ticks + 1.0)
    return max(limit_mps + ticks * drop, with_one_more)


@formula
def travel_time(distance_m: float, speed_mps: float, accel_mps2: float, top_mps: float) -> float:
    """The time over a distance for one who speeds up to `top_mps`, or slows to it."""
    if distance_m <= 0.0:
        return 0.0
    top_mps = max(top_mps, 0.1)
    if speed_mps >= top_mps:
        return 2.0 * distance_m / (speed_mps + top_mps)
    run_up_m = (top_mps**2 - speed_mps**2) / (2.0 * accel_mps2)
    if distance_m < run_up_m:
        return (math.sqrt(speed_mps**2 + 2.0 * accel_mps2 * distance_m) - speed_mps) / accel_mps2
    return (top_mps - speed_mps) / accel_mps2 + (distance_m - run_up_m) / top_mps


@inline
def uniform_draw(seed: int, tick: int, stream: int) -> float:
    """A counter-based random number from 0 to 1: a hash of these three, with no state to save."""
    bits = (np.uint64(seed) + np.uint64(tick)) * _GOLDEN
    bits = (bits ^ (bits >> _HALF) ^ np.uint64(seed)) * _SCRAMBLE + np.uint64(stream) * _GOLDEN
    bits = (bits ^ (bits >> _HALF)) * _SCRAMBLE
    bits = (bits ^ (bits >> _HALF)) * _SCRAMBLE
    return float(np.int64(bits >> _SPARE_BITS)) * 2.0**-53
