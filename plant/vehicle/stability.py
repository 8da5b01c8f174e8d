"""The slopes at which a vehicle at rest lifts a wheel, by quasi-static load transfer.

Springs and tyres let the body lean downhill, which takes its lean, in radians, off the slope that a
rigid body would hold. Sideways, the axles share the transfer by their stiffness, so the one that is
stiff for its load lifts a wheel first. The `full` plant tips soon after that.
"""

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

    def yield_m(force_n: float, rate_npm: float) -> float:
        return min(force_n / rate_npm, springs.travel_m) + force_n / tyres.vertical_rate_npm

    def pitch_rad(moved_n: float) -> float:
        rates_npm = springs.front_rate_npm, springs.rear_rate_npm
        return sum(yield_m(moved_n, rate_npm) for rate_npm in rates_npm) / wheelbase_m

    in_roll_npm = (
        springs.front_rate_npm + 2 * springs.front_anti_roll_npm,
        springs.rear_rate_npm + 2 * springs.rear_anti_roll_npm,
    )
    # How far each axle's wheels have moved by the time one of them carries nothing.
    front_m, rear_m = map(yield_m, (front_n, rear_n), in_roll_npm)
    first_m = min(front_m, rear_m)
    moved_n = first_m * (front_n / front_m + rear_n / rear_m)
    slopes = (
        moved_n / weight_n * track_m / height_m - 2 * first_m / track_m,
        (1 - rear_share) * wheelbase_m / height_m - pitch_rad(front_n),
        rear_share * wheelbase_m / height_m - pitch_rad(rear_n),
        2 * sum(yield_m(min(front_n, rear_n), rate_npm) for rate_npm in in_roll_npm) / track_m,
    )
    return LiftSlopes(*(max(slope, 0.0) for slope in slopes))
