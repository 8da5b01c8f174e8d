"""The few parameters that logs can tell something about, with their priors and physical bounds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from plant.vehicle import Vehicle
from plant.vehicle.parts import LEAST_EFFICIENCY, Points

BEST_ENGINE = 0.52
"""The indicated efficiency of the best truck diesels."""
BEST_MOTOR, BEST_DRIVELINE = 0.98, 0.99
MOST_UNKNOWN_LOAD = 0.3
"""As a share of the curb mass."""


@dataclass(frozen=True)
class Parameter:
    key: str
    """In a vehicle file. For a curve, the parameter is its highest value, and scales all of it."""
    prior: float
    spread: float
    """The standard deviation of its logarithm: about how far a brochure or a default is off."""
    low: float
    high: float
    curve: Points = ()
    offset: float = 0.0
    """Added before the logarithm is taken: a payload is judged as a part of the whole mass."""

    def written(self, value: float) -> Any:
        """Its value in a vehicle file."""
        if not self.curve:
            return value
        least = LEAST_EFFICIENCY if "efficiency" in self.key else 0.0
        scale = value / max(y for _, y in self.curve)
        return [[x, max(round(y * scale, 6), least)] for x, y in self.curve]


def free_parameters(vehicle: Vehicle, has_temperatures: bool, knows_load: bool) -> list[Parameter]:
    """A bound gives way to the vehicle's own value. A value of 0, such as the heat loss of a
    vehicle without a cabin, is taken as meant."""
    found = [] if knows_load else [*_unknown_load(vehicle)]
    for key, spread, low, high in _candidates(vehicle, has_temperatures):
        given = attrgetter(key)(vehicle)
        if key == "motor.regen_efficiency":
            given = given or attrgetter("motor.efficiency")(vehicle)
        curve = given if isinstance(given, tuple) else ()
        prior = max(y for _, y in curve) if curve else given
        if prior > 0:
            found.append(Parameter(key, prior, spread, min(low, prior), max(high, prior), curve))
    return found


def _unknown_load(vehicle: Vehicle) -> Iterator[Parameter]:
    """A brochure's mass is without people and luggage. A given payload is taken as meant."""
    curb_kg = vehicle.curb_mass_kg
    room_kg = min((vehicle.gross_mass_kg or math.inf) - curb_kg, MOST_UNKNOWN_LOAD * curb_kg)
    if room_kg > 0 and not vehicle.payload_kg:
        yield Parameter("payload_kg", 0.0, 0.08, 0.0, room_kg, offset=curb_kg)


def _candidates(
    vehicle: Vehicle, has_temperatures: bool
) -> Iterator[tuple[str, float, float, float]]:
    most_rolling = 0.15 if vehicle.off_road else 0.04
    pulled = vehicle.launch_force_n / vehicle.weight_n
    yield "rolling_coefficient", 0.4, 0.003, min(most_rolling, pulled / 4)
    yield "drag_coefficient", 0.2, 0.15, 1.3
    supply_w = vehicle.power_w
    if vehicle.engine:
        yield "engine.efficiency", 0.15, 0.15, BEST_ENGINE
        yield "engine.friction_curve", 0.4, 0.0, 0.5 * float(vehicle.engine.torque_nm(0.0))
    elif vehicle.motor and vehicle.battery:
        supply_w = min(supply_w, vehicle.battery.max_discharge_w - vehicle.motor.stall_loss_w)
        yield "driveline.efficiency", 0.06, 0.6, BEST_DRIVELINE
        if not vehicle.motor.efficiency_map:
            yield "motor.regen_efficiency", 0.2, 0.1, BEST_MOTOR
    yield "accessories_w", 1.2, 0.0, 0.2 * supply_w
    if has_temperatures and vehicle.climate.heat_loss_w_per_k:
        climate = vehicle.climate
        yield "climate.heat_loss_w_per_k", 0.5, 0.0, min(5 * climate.heat_loss_w_per_k, 1e4)
        yield "climate.heat_capacity_j_per_k", 0.7, 0.0, min(5 * climate.heat_capacity_j_per_k, 1e7)
        yield "climate.cabin_c", 0.1, 15.0, 28.0
        yield "climate.cooling_cop", 0.8, 1.0, 8.0


def written(parameters: Sequence[Parameter], values: Sequence[float]) -> dict[str, Any]:
    """By dotted key."""
    return {each.key: each.written(value) for each, value in zip(parameters, values, strict=True)}


def rounded(parameter: Parameter, value: float) -> float:
    """To four digits, for people to read, and still within its bounds."""
    return float(np.clip(float(f"{value:.4g}"), parameter.low, parameter.high))
