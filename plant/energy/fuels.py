"""Fuels, and energy in the units that people use."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Floats

Fuel = Literal["petrol", "diesel"]

AMOUNTS = ("energy_kwh", "fuel_l", "co2_kg")
JOULES_PER_KWH = 3.6e6
KJ_PER_KWH = JOULES_PER_KWH / 1000
FUEL_J_PER_L = {"petrol": 32.0e6, "diesel": 35.8e6}
"""Lower heating values: about 43 MJ/kg, at 0.745 and 0.835 kg/L."""
CO2_KG_PER_L = {"petrol": 2.348, "diesel": 2.689}
"""The EPA's 8,887 and 10,180 g for a US gallon."""


class Carrier(NamedTuple):
    """What a vehicle's energy is stored in: a fuel, or by default electricity."""

    fuel: str = ""
    j_per_l: float = 0.0

    def amounts(self, energy_kj: Any) -> dict[str, Any]:
        """What stands beside an `energy_kj`, be it a number or an array. CO2 is the exhaust's."""
        if not self.fuel:
            return {"energy_kwh": energy_kj / KJ_PER_KWH, "co2_kg": abs(energy_kj) * 0.0}
        fuel_l = energy_kj * 1000 / self.j_per_l
        return {
            "energy_kwh": energy_kj / KJ_PER_KWH,
            "fuel_l": fuel_l,
            "co2_kg": fuel_l * CO2_KG_PER_L[self.fuel],
        }


def amount_columns(
    carriers: Sequence[Carrier], kinds: ArrayLike, energy_kj: Floats
) -> dict[str, Floats]:
    """`Carrier.amounts` for a mixed fleet, whose `kinds` index `carriers`; litres may be NaN."""
    per_kj = [carrier.amounts(1.0) for carrier in carriers]
    return {
        name: energy_kj * np.array([each.get(name, np.nan) for each in per_kj])[np.asarray(kinds)]
        for name in AMOUNTS
    }


def amount_totals(*fleets: Mapping[str, Any]) -> dict[str, float]:
    """The sums of fleets' `amount_columns`, with `fuel_l` only if something burns fuel."""
    columns = {name: np.hstack([fleet.get(name, ()) for fleet in fleets]) for name in AMOUNTS}
    if np.isnan(columns["fuel_l"]).all():
        del columns["fuel_l"]
    return {name: float(np.nansum(column)) for name, column in columns.items()}


def in_words(amounts: Mapping[str, float]) -> str:
    """For people: litres for an engine, and otherwise kWh."""
    litres = amounts.get("fuel_l", np.nan)
    amount, unit = (amounts["energy_kwh"], "kWh") if np.isnan(litres) else (litres, "L")
    return f"{amount:,.{2 if abs(amount) >= 1 else 3}f} {unit}"
