"""Builds the numbers of the models that a vehicle may choose: see `Detail`."""

import numpy as np

from plant.dynamics.records import GENERIC, LUGRE, MEASURED, AxleCurves, Detail
from plant.energy.setup import blank
from plant.records import WHEELS
from plant.tyres.tyre import Tyre
from plant.vehicle import Vehicle
from plant.vehicle.tyre_models import BELT_RADII, CAMBER_STIFFNESS, PATCH_RADII, TRAIL_RADII


def build_detail(vehicle: Vehicle) -> Detail | None:
    """None for a vehicle with the generic tyre and no suspension geometry."""
    tyres, springs = vehicle.tyres, vehicle.suspension
    geometries = (springs.front_geometry, springs.rear_geometry)
    if not (tyres.coefficients or tyres.lugre or tyres.belt or tyres.aligning or any(geometries)):
        return None
    detail = blank(Detail)
    detail.law = MEASURED if tyres.coefficients else LUGRE if tyres.lugre else GENERIC
    if tyres.coefficients:
        tyre = Tyre(tyres.coefficients)
        detail.formula = tyre.mounted(vehicle.weight_n / WHEELS)
        detail.has_trail_curve = all(tyre.trail_radii(n) > 0 for n in vehicle.wheel_loads_n)
    if tyres.lugre:
        derived = {"patch_m": PATCH_RADII * tyres.radius_m, "static_ratio": tyres.lugre.usual_ratio}
        for name, value in tyres.lugre:
            detail[name] = derived[name] if value is None else value
    if tyres.belt:
        detail.belt_x_m = tyres.belt.longitudinal_m or BELT_RADII[0] * tyres.radius_m
        detail.belt_y_m = tyres.belt.lateral_m or BELT_RADII[1] * tyres.radius_m
    for index, geometry in enumerate(geometries):
        if geometry:
            _set_axle(detail.axles.view(np.recarray)[index], vehicle, index)
    return detail


def trail_m(vehicle: Vehicle, load_n: float) -> float:
    """At a tyre's static load and small slip; 0 without an aligning moment."""
    tyres = vehicle.tyres
    if tyres.aligning is None:
        return 0.0
    radii = Tyre(tyres.coefficients).trail_radii(load_n) if tyres.coefficients else 0.0
    return tyres.aligning.trail_m or (radii if radii > 0 else TRAIL_RADII) * tyres.radius_m


def _set_axle(axle: AxleCurves, vehicle: Vehicle, index: int) -> None:
    curves, tyres = vehicle.suspension_curves("rear" if index else "front"), vehicle.tyres
    axle.is_given = True
    axle.camber_rad[:] = np.radians(curves["camber_deg"])
    axle.toe_rad[:] = np.radians(curves["toe_deg"])
    axle.scrub_m[:] = curves["scrub_m"]
    axle.scrub_slope[:] = curves["roll_centre_m"] / (vehicle.track_m / 2 + curves["scrub_m"])

    thrust, load_n = tyres.camber_stiffness, vehicle.wheel_loads_n[index]
    if thrust is None:
        measured = Tyre(tyres.coefficients).camber_stiffness(load_n) if tyres.coefficients else 0.0
        thrust = measured or CAMBER_STIFFNESS
    axle.slip_per_lean = thrust / vehicle.cornering_stiffnesses[index]
