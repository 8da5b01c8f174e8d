"""Energy in the units that people use."""

import math

from plant.energy.fuels import KJ_PER_KWH


def consumption(
    energy_kj: float, distance_km: float, fuel_l: float, fuel_km: float | None = None
) -> dict[str, float]:
    """Totals beside rates. What does not apply is NaN, as `fuel_l` is for an electric vehicle.

    In a mixed fleet, `fuel_km` is the distance of the vehicles that burn fuel.
    """
    fuel_km = distance_km if fuel_km is None else fuel_km
    per_km = 1 / distance_km if distance_km > 0 else math.nan
    return {
        "distance_km": distance_km,
        "energy_kj": energy_kj,
        "energy_kj_per_km": energy_kj * per_km,
        "energy_kwh": energy_kj / KJ_PER_KWH,
        "kwh_per_100km": 100 * energy_kj / KJ_PER_KWH * per_km,
        "fuel_l": fuel_l,
        "l_per_100km": 100 * fuel_l / fuel_km if fuel_km > 0 else math.nan,
    }
