"""How a calm, a normal and a brisk driver use a vehicle's limits."""

import math
from typing import NamedTuple

from plant.constants import GRAVITY_MPS2, ROAD_GRIP
from plant.energy.model import REGEN_GRIP_USE, EnergyModel, traction_limit_n
from plant.tracking.records import DrivingStyle
from plant.vehicle import Vehicle
from plant.vehicle.parts import Driving


class Habits(NamedTuple):
    """The shares are of the vehicle's `driving` limits. The rest is as in `DrivingStyle`."""

    accel_share: float
    fading_mps: float
    decel_share: float
    lift_off_mps2: float
    lateral_share: float
    wanted_share: float


HABITS = {
    "calm": Habits(0.42, 10.0, 0.36, 0.2, 0.75, 0.75),
    "normal": Habits(0.64, 13.5, 0.55, 0.35, 1.0, 0.8),
    "brisk": Habits(0.87, 24.0, 0.8, 0.7, 1.0, 0.9),
}
"""With a car's limits, acceleration and braking are the lower quartile, the median and the upper
quartile of a BMW i3's measured trips: see docs/validation.md. The last two columns are estimates,
as those trips have no positions."""
CATCH_UP = 1.1
"""A driver who has been held up gathers speed this much harder than planned, to rejoin the plan."""
_ANY_SPEED_MPS = 1e3


def driving_style(
    vehicle: Vehicle, model: EnergyModel, cruise_mps: float, grip: float
) -> DrivingStyle:
    """The vehicle's own driver. For a light vehicle with an engine, the load changes nothing."""
    driving, habits = vehicle.held_driving, HABITS[vehicle.driving.style]
    wear_free_n, wear_free_w = _wear_free_braking(vehicle, model, grip)
    style: DrivingStyle = DrivingStyle.one(
        cruise_mps=min(cruise_mps, vehicle.max_speed_mps),
        accel_mps2=driving.max_accel_mps2,
        decel_mps2=driving.max_decel_mps2,
        lateral_mps2=driving.max_lateral_mps2,
        grip=grip,
        usual_accel_mps2=habits.accel_share * driving.max_accel_mps2,
        fading_mps=habits.fading_mps,
        usual_decel_mps2=habits.decel_share * driving.max_decel_mps2,
        lift_off_mps2=habits.lift_off_mps2,
        usual_lateral_mps2=habits.lateral_share * driving.max_lateral_mps2,
        wanted_share=habits.wanted_share,
        wear_free_mps2=wear_free_n / model.inertial_mass_kg,
        wear_free_w_per_kg=wear_free_w / model.inertial_mass_kg,
        descent_w_per_kg=math.inf if vehicle.retarder_w is None else wear_free_w / model.mass_kg,
        rolling_mps2=0.0 if vehicle.retarder_w is None else model.rolling * GRAVITY_MPS2,
    )
    return style


def style_at_the_limits() -> DrivingStyle:
    """A driver without habits, who uses all of the limits that the caller then sets."""
    values = dict.fromkeys(DrivingStyle.dtype.names or (), math.inf)
    values.update(cruise_mps=_ANY_SPEED_MPS, grip=ROAD_GRIP, wanted_share=1.0, rolling_mps2=0.0)
    style: DrivingStyle = DrivingStyle.one(**values)
    return style


def catch_up_accel_mps2(driving: Driving) -> float:
    """The most that a driver gathers speed with, after a light or another vehicle held it up."""
    return min(CATCH_UP * HABITS[driving.style].accel_share, 1.0) * driving.max_accel_mps2


def _wear_free_braking(vehicle: Vehicle, model: EnergyModel, grip: float) -> tuple[float, float]:
    """The force and the power at the wheels that slow it without the friction brakes.

    Both are infinite for a light vehicle with an engine, whose driver does not spare its brakes.
    """
    train, retarder_w = model.train, vehicle.retarder_w
    if retarder_w is not None:
        own_w = vehicle.engine.braking_w / train.driveline_efficiency if vehicle.engine else 0.0
        return math.inf, max(own_w + retarder_w, train.regen_power_w)
    if train.electric and train.regen_force_n * train.regen_power_w > 0.0:
        gripped_n = traction_limit_n(model, model.weight_n, REGEN_GRIP_USE * grip, -1.0)
        return min(train.regen_force_n, gripped_n), train.regen_power_w
    return math.inf, math.inf
