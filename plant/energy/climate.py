"""What heating, cooling and warming up take, by a lumped heat balance of the cabin.

The cabin exchanges heat with the air in proportion to their difference in temperature. Bringing it
to its own temperature takes a further amount, once in a trip.
"""

from typing import NamedTuple

import numpy as np

from plant.environment import MILD_C
from plant.vehicle import Vehicle

FREE_WARMTH_K = 3.0
"""What the occupants and an average sun add to the cabin: about 350 W in a car."""
DEAD_BAND_K = 3.0
"""Cooling holds the cabin this far above the temperature that heating holds."""
SUN_AND_DAMP = 2.0
"""On a hot day, sunshine and drying the air take about as much as the temperature itself does."""
FAN_K = 1.25
"""The fan and the pumps take as much as the cabin loses over this difference: 150 W in a car."""
HEAT_PUMP_COP = ((-20.0, -10.0, 0.0, 10.0), (1.0, 1.5, 2.2, 3.0))
"""By the air's temperature. Estimates, with the resistor that helps out in a hard frost."""
COLD_ENGINE_S_PER_K = 0.8
"""The further fuel of a cold start, in seconds at rated power for each kelvin below 20 °C.
At -7 °C that is a tenth more over the EPA's city test, as is usual for a car."""


class ClimateLoad(NamedTuple):
    steady_w: float = 0.0
    """Drawn like the accessories."""
    warm_up_j: float = 0.0
    """Taken from the battery or tank on top of that, early in a trip."""


def climate_load(vehicle: Vehicle) -> ClimateLoad:
    environment, cabin = vehicle.environment, vehicle.climate
    air_c = environment.temperature_c
    if air_c is None:
        return ClimateLoad()
    too_cold_k = max(cabin.cabin_c - (air_c + FREE_WARMTH_K), 0.0)
    too_warm_k = max(air_c + FREE_WARMTH_K - (cabin.cabin_c + DEAD_BAND_K), 0.0)
    # The difference that a resistor would make with the same power.
    paid_k = too_cold_k * _work_per_heat(vehicle, air_c)
    paid_k += too_warm_k * SUN_AND_DAMP / cabin.cooling_cop
    steady_w = cabin.heat_loss_w_per_k * (paid_k + FAN_K)
    if environment.preconditioned:
        return ClimateLoad(steady_w)
    warm_up_j = cabin.heat_capacity_j_per_k * paid_k
    if vehicle.engine:
        warm_up_j /= max(efficiency for _, efficiency in vehicle.engine.efficiency)
        warm_up_j += COLD_ENGINE_S_PER_K * vehicle.power_w * max(MILD_C - air_c, 0.0)
    return ClimateLoad(steady_w, warm_up_j)


def _work_per_heat(vehicle: Vehicle, air_c: float) -> float:
    if vehicle.engine:  # its waste heat is free
        return 0.0
    has_pump = vehicle.climate.heater == "heat_pump"
    return 1 / float(np.interp(air_c, *HEAT_PUMP_COP)) if has_pump else 1.0
