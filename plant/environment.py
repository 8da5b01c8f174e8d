"""The weather of a request, and what it does to air, tyres and batteries.

It reaches the energy model on the vehicle, as the payload does: see `Vehicle.with_environment`.
"""

import math
from typing import Any, Literal

import numpy as np
from pydantic import field_validator

from navcore.knobs import Settings, knob
from plant.constants import AIR_DENSITY_KGPM3

MILD_C = 20.0
"""The temperature that a vehicle's description holds for, as a coast-down's results do."""
ZERO_C_IN_K = 273.15
COLDEST_C, HOTTEST_C = -50.0, 60.0
STRONGEST_WIND_MPS = 50.0

ROLLING_PER_K = 0.0086
"""Tyres roll harder in the cold: the coast-down correction K0 of the WLTP (UN GTR 15)."""
_MOST_GRIP = {"wet": 0.6, "snow": 0.3}
"""Within the usual ranges for wet asphalt, and for winter tyres on packed snow."""
_ADDED_ROLLING = {"wet": 0.002, "snow": 0.012}
"""Estimates: a film of water adds a fifth to a car's C_rr, and packed snow doubles it."""

# Estimates for lithium-ion packs, as shares of the values at 20 °C. Charging is cut back first and
# furthest, as it plates lithium on a cold anode.
_CELL_C = (-30.0, -20.0, -10.0, 0.0, 10.0, 20.0)
_CELL_SHARES = {
    "capacity": (0.7, 0.8, 0.88, 0.94, 0.98, 1.0),
    "discharge": (0.3, 0.5, 0.7, 0.85, 1.0, 1.0),
    "charge": (0.0, 0.05, 0.15, 0.4, 0.75, 1.0),
    "resistance": (7.0, 4.5, 3.0, 2.0, 1.4, 1.0),
}


class EnvironmentKeys(Settings):
    """The keys of an `Environment`, which options and files have among their own."""

    temperature_c: float | None = knob(
        None,
        "°C",
        "The air's temperature. It brings in heating or cooling, cold tyres and a cold battery.",
        ge=COLDEST_C,
        le=HOTTEST_C,
    )
    wind: tuple[float, float] | None = knob(
        None,
        "SPEED,FROM_DEG",
        "In m/s at the vehicle's height, and from where in degrees clockwise from north.",
    )
    road_state: Literal["dry", "wet", "snow"] | None = knob(
        None, "", "Water and snow lower the grip and add to the rolling resistance."
    )
    battery_health: float | None = knob(
        None, "", "The share of its capacity that the battery still has.", ge=0.1, le=1
    )
    preconditioned: bool = knob(
        False, "", "The cabin, the battery and the engine start at their working temperatures."
    )
    air_density_kgpm3: float | None = knob(
        None, "kg/m³", "Fixes the air's density, whatever the height and temperature.", ge=0, le=3
    )

    @field_validator("wind", mode="before")
    @classmethod
    def _speed_and_bearing(cls, wind: Any) -> Any:
        if wind is None:
            return None
        try:
            speed_mps, from_deg = map(float, wind.split(",") if isinstance(wind, str) else wind)
        except (TypeError, ValueError, OverflowError):
            raise ValueError(
                "give two numbers, its speed in m/s and the bearing that it comes from: "
                "10,270 is a west wind"
            ) from None
        if not 0 <= speed_mps <= STRONGEST_WIND_MPS:
            raise ValueError(
                f"its speed comes first, and must be from 0 to {STRONGEST_WIND_MPS:g} m/s"
            )
        if not abs(from_deg) <= 360:
            raise ValueError("its bearing must be from 0 to 360 degrees")
        return speed_mps, from_deg

    @field_validator("road_state", mode="before")
    @classmethod
    def _any_case(cls, state: Any) -> Any:
        return state.strip().lower().replace("snowy", "snow") if isinstance(state, str) else state

    def environment_values(self) -> dict[str, Any]:
        """Those of the environment's keys that are given."""
        return self.model_dump(include=set(EnvironmentKeys.model_fields), exclude_defaults=True)


class Environment(EnvironmentKeys):
    """By default: still air at 20 °C, a dry road, a new battery, and no heating or cooling."""

    @property
    def air_c(self) -> float:
        return MILD_C if self.temperature_c is None else self.temperature_c

    @property
    def sea_level_density_kgpm3(self) -> float:
        if self.air_density_kgpm3 is not None:
            return self.air_density_kgpm3
        return AIR_DENSITY_KGPM3 * ((MILD_C + ZERO_C_IN_K) / (self.air_c + ZERO_C_IN_K))

    @property
    def wind_velocity_mps(self) -> tuple[float, float]:
        """The air's own motion, to the east and to the north."""
        speed_mps, from_deg = self.wind or (0.0, 0.0)
        bearing = math.radians(from_deg)
        return -speed_mps * math.sin(bearing), -speed_mps * math.cos(bearing)

    @property
    def most_grip(self) -> float:
        return _MOST_GRIP.get(self.road_state or "dry", math.inf)

    def grip(self, dry: Any) -> Any:
        """The grip of ground that has `dry` (a number or an array) when it is dry."""
        return np.minimum(dry, self.most_grip) if np.ndim(dry) else min(dry, self.most_grip)

    def rolling(self, mild_and_dry: float) -> float:
        """A tyre's C_rr on firm ground in this weather."""
        by_cold = 1 + ROLLING_PER_K * (MILD_C - self.air_c)
        return mild_and_dry * by_cold + _ADDED_ROLLING.get(self.road_state or "dry", 0.0)

    def battery_share(self, of: Literal["capacity", "discharge", "charge", "resistance"]) -> float:
        """A pack takes hours to change its temperature, so it keeps that of the start."""
        if self.preconditioned or self.temperature_c is None:
            return 1.0
        return float(np.interp(self.temperature_c, _CELL_C, _CELL_SHARES[of]))
