"""Chooses the vehicle whose energy model and plant stand for an entity."""

import json
from functools import cache, lru_cache
from pathlib import Path

from navcore.errors import InputError, warn
from openscenario.reading.entities import EntitySpec
from plant.vehicle import Vehicle, load_vehicle

_PRESETS = {"van": "ev-van"} | dict.fromkeys(
    ("truck", "heavyTruck", "semitrailer", "semitractor", "bus", "tram", "train"), "truck"
)
_WITHOUT_ENGINE = frozenset({"trailer", "bicycle", "wheelchair", "standupScooter"})
_MOTORCYCLES = frozenset({"motorbike", "motorcycle"})
_GROWS_WITH_MASS = ("mass_kg", "_kgm2", "_npm", "_nspm", "torque_nm")


def has_four_wheels(spec: EntitySpec) -> bool:
    return spec.category not in _MOTORCYCLES


def vehicle_for(spec: EntitySpec, chosen: str | None, car: str, folder: Path) -> Vehicle | None:
    """`chosen` is a preset or a file that is asked for by name. None for what uses no energy."""
    if chosen := chosen or spec.properties.get("vehicle"):
        return load_vehicle(chosen, folder)
    if spec.kind != "vehicle" or spec.category in _WITHOUT_ENGINE or spec.coupler_m:
        return None
    if spec.category in _MOTORCYCLES:
        return _motorcycle()
    vehicle = load_vehicle(_PRESETS.get(spec.category, car), folder)
    if spec.mass_kg is None:
        return vehicle
    try:
        return _with_mass(vehicle.model_dump_json(), spec.mass_kg)
    except InputError:
        warn(
            f"{spec.where}: {spec.mass_kg:g} kg does not suit a {vehicle.name}; using its own mass"
        )
        return vehicle


def towing(vehicle: Vehicle, towed_kg: float, where: str) -> Vehicle:
    """The vehicle and its trailers as one body. They have their own springs and brakes, so those
    grow with the mass. The powertrain and the drag stay the tow's."""
    if not towed_kg:
        return vehicle
    values, factor = json.loads(vehicle.model_dump_json()), 1 + towed_kg / vehicle.curb_mass_kg
    for part in (values, values["tyres"], values["suspension"], values["brakes"]):
        for key in part:
            if key.endswith(_GROWS_WITH_MASS) and part[key] is not None:
                part[key] *= factor
    return Vehicle.checked(values, f"{where}: a {vehicle.name} that tows {towed_kg:g} kg")


@cache
def _motorcycle() -> Vehicle:
    values = {"name": "motorcycle", "curb_mass_kg": 280, "engine": {"power_w": 45e3}}
    return Vehicle.checked(
        {**values, "drag_coefficient": 0.7, "frontal_area_m2": 0.7}, "motorcycle"
    )


@lru_cache(maxsize=256)
def _with_mass(description: str, mass_kg: float) -> Vehicle:
    values = {"curb_mass_kg": mass_kg, "gross_mass_kg": None, "payload_kg": 0.0}
    return Vehicle.checked({**json.loads(description), **values}, "mass")
