"""The slopes at which a vehicle at rest lifts a wheel, by quasi-static load transfer.

Springs and tyres let the body lean downhill, which takes its lean off the angle that a rigid body
would hold. Sideways, the axles share the transfer by their stiffness, so the one that is
stiff for its load lifts a wheel first. The `full` plant tips soon after that.
"""

import math
from typing import NamedTuple

from plant.vehicle.parts import Suspension, Tyres


class LiftSlopes(NamedTuple):
    """Rises over run, which are also the accelerations in g that lift a wheel on the level."""

    side: float
    climb: float
    descent: float
    twist: float
    """Between the two axles' side slopes. Past it, the body rocks on two opposite wheels."""


class Stance(NamedTuple):
    """Where the laden weight lies."""

    weight_n: float
    rear_share: float
    cg_height_m: float
    wheelbase_m: float
    track_m: float


def lift_slopes(stance: Stance, springs: Suspension, tyres: Tyres) -> LiftSlopes:
    weight_n, rear_share, height_m, wheelbase_m, track_m = stance
    front_n, rear_n = (1 - rear_share) * weight_n / 2, rear_share * weight_n / 2

    def yield_m(load_n: float, rate_npm: float) -> float:
        """Of a spring, up to its stop, and the tyre under it."""
        return min(load_n / rate_npm, springs.travel_m) + load_n / tyres.vertical_rate_npm

    def force_n(moved_m: float, rate_npm: float) -> float:
        """The inverse of `yield_m`."""
        on_stop_n = (moved_m - springs.travel_m) * tyres.vertical_rate_npm
        return max(moved_m / (1 / rate_npm + 1 / tyres.vertical_rate_npm), on_stop_n)

    def pitch_rad(moved_n: float) -> float:
        rates_npm = springs.front_rate_npm, springs.rear_rate_npm
        return sum(yield_m(moved_n, rate_npm) for rate_npm in rates_npm) / wheelbase_m

    in_roll_npm = (
        springs.front_rate_npm + 2 * springs.front_anti_roll_npm,
        springs.rear_rate_npm + 2 * springs.rear_anti_roll_npm,
    )
    # How far each axle's wheels have moved by the time one of them carries nothing.
    first_m = min(map(yield_m, (front_n, rear_n), in_roll_npm))
    moved_n = sum(force_n(first_m, rate_npm) for rate_npm in in_roll_npm)
    return LiftSlopes(
        _less_lean(moved_n / weight_n * track_m / height_m, 2 * first_m / track_m),
        _less_lean((1 - rear_share) * wheelbase_m / height_m, pitch_rad(front_n)),
        _less_lean(rear_share * wheelbase_m / height_m, pitch_rad(rear_n)),
        2 * sum(yield_m(min(front_n, rear_n), rate_npm) for rate_npm in in_roll_npm) / track_m,
    )


def _less_lean(rigid_slope: float, lean_rad: float) -> float:
    return math.tan(max(math.atan(rigid_slope) - lean_rad, 0.0))
