"""The rolling coefficient and the grip that a vehicle has on a soil."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from plant.constants import OFF_ROAD_GRIP
from plant.vehicle import Vehicle
from terrain.surfaces.layers import LayeredSurface
from terrain.surfaces.soils import SOILS, Soil, TyreSize, rut
from terrain.surfaces.surface import Surface

WIDTH_PER_DIAMETER = 1 / 3
"""An estimate, as vehicles give no tyre width: 37 x 12.5 inches has 0.34, and 225/50 R17 too."""
BOGGED_ROLLING = 1.0
"""For a wheel that is in to its hub, where the theory ends."""


def soil_values(soil: Soil, vehicle: Vehicle) -> tuple[float, float]:
    """The rolling coefficient, with the tyres' own, and the grip, at the static wheel loads."""
    diameter_m = 2 * vehicle.tyres.radius_m
    width_m = WIDTH_PER_DIAMETER * diameter_m
    # A torus that is pressed in by d stands on an ellipse of area π d √(width · diameter).
    pressure_pa = vehicle.tyres.vertical_rate_npm / (math.pi * math.sqrt(width_m * diameter_m))
    tyre, side_kn = TyreSize(diameter_m, width_m, pressure_pa / 1000), vehicle.weight_n / 2000
    shares = vehicle.rear_load_share, 1 - vehicle.rear_load_share
    ruts = [rut(soil, tyre, share * side_kn) for share in shares]
    rolling = vehicle.rolling + sum(r.resistance_kn for r in ruts) / side_kn
    is_bogged = max(r.depth_m for r in ruts) > vehicle.tyres.radius_m
    return BOGGED_ROLLING if is_bogged else rolling, sum(r.thrust_kn for r in ruts) / side_kn


def under_vehicles(surface: Surface, vehicles: Iterable[Vehicle], grip: float | None) -> Surface:
    """The surface with its soil's values filled in, the worst among those of the vehicles.

    The tyres slide on a strong soil before it shears, so `grip` is the most that it gives.
    """
    if not (isinstance(surface, LayeredSurface) and surface.soil):
        return surface
    values = np.array([soil_values(SOILS[surface.soil], vehicle) for vehicle in vehicles])
    classes, (rolls, grips) = surface.classes.copy(), surface.left_to_soil.T
    classes["rolling_coefficient"][rolls] = values[:, 0].max()
    classes["grip"][grips] = min(values[:, 1].min(), grip or OFF_ROAD_GRIP)
    return replace(surface, classes=classes, left_to_soil=np.zeros_like(surface.left_to_soil))
