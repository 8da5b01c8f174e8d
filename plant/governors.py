"""Speed limits that know about gravity, for planners and controllers alike.

`g_along` is gravity's pull against the motion (negative downhill) and `g_cross` its pull
sideways, both in m/s². Each function works in kernels and in plain Python.
"""

import math

from navcore.kernels.jit import formula
from plant.constants import GRAVITY_MPS2, OFF_ROAD_GRIP

LEAST_SHARE = 0.1
"""A slope never takes more than nine tenths of a limit, so that a vehicle can still crawl."""


@formula
def gravity_on_slope(slope_along: float, slope_left: float) -> tuple[float, float, float]:
    """`g_along`, `g_cross` and the part that presses on the ground, from rises over run.

    `g_cross` is positive where the ground rises to the left, and so pulls to the right.
    """
    along = 1.0 / math.sqrt(1.0 + slope_along**2)
    normal = GRAVITY_MPS2 / math.sqrt(1.0 + slope_along**2 + slope_left**2)
    return GRAVITY_MPS2 * slope_along * along, normal * slope_left * along, normal


@formula
def scaled_by_grip(limit_mps2: float, grip: float) -> float:
    """An acceleration limit on ground that grips less than firm soil does."""
    return limit_mps2 * min(1.0, grip / OFF_ROAD_GRIP)


@formula
def stopping_decel(max_decel_mps2: float, g_along: float) -> float:
    """The deceleration to plan with: less downhill, and no more uphill."""
    return min(max(max_decel_mps2 + g_along, LEAST_SHARE * max_decel_mps2), max_decel_mps2)


@formula
def stopping_speed(free_m: float, decel_mps2: float, lag_s: float) -> float:
    """The speed from which a vehicle stops within `free_m`: v τ + v² / (2 a) = s."""
    return approach_speed(free_m, 0.0, decel_mps2, lag_s)


@formula
def approach_speed(free_m: float, end_speed_mps: float, decel_mps2: float, lag_s: float) -> float:
    """The speed from which a vehicle slows to `end_speed_mps` within `free_m`."""
    lost = decel_mps2 * lag_s
    reach = end_speed_mps**2 + 2.0 * decel_mps2 * max(free_m, 0.0)
    return max(math.sqrt(lost**2 + reach) - lost, end_speed_mps)


@formula
def stopping_distance(speed_mps: float, decel_mps2: float, lag_s: float) -> float:
    """The inverse of `stopping_speed`."""
    return speed_mps * lag_s + speed_mps**2 / (2.0 * decel_mps2)


@formula
def cornering_accel(max_lateral_mps2: float, g_cross: float) -> float:
    """The lateral acceleration left for turning on a side slope."""
    return max(max_lateral_mps2 - abs(g_cross), LEAST_SHARE * max_lateral_mps2)


@formula
def cornering_speed(curvature_per_m: float, lateral_mps2: float) -> float:
    """The speed at which a curve needs `lateral_mps2`; very large on a straight."""
    return math.sqrt(lateral_mps2 / max(abs(curvature_per_m), 1e-9))


@formula
def modulation(level: float, onset: float, gain: float) -> float:
    """The factor on damping or a barrier once `tire_use` or `load_transfer` passes its onset.

    Exactly 1 below the onset, with a gain of 0, and where the plant reports no level (NaN).
    """
    return 1.0 + gain * (level - onset) / (1.0 - onset) if level > onset else 1.0
