"""Finds a vehicle by its preset's name or in a file."""

from functools import cache
from pathlib import Path

from navcore.errors import NotFoundError, suggest
from navcore.files import PathLike
from navcore.inputs import locate
from navcore.yaml_files import read_yaml
from plant.vehicle.description import Vehicle
from plant.vehicle.files import PRESETS, preset_data

VehicleLike = Vehicle | PathLike
"""A vehicle, a preset's name or the path of a YAML file."""


def load_vehicle(source: VehicleLike, folder: PathLike = ".") -> Vehicle:
    """A preset or a YAML file, which may be relative to `folder`. A `Vehicle` passes through."""
    if isinstance(source, Vehicle):
        return source
    if isinstance(source, str) and source.strip().lower() in PRESETS:
        return _preset(source.strip().lower())
    path = Path(folder) / source
    if not path.suffix and not locate(path).is_file():
        raise NotFoundError(
            f"vehicle '{source}' is neither a preset nor a file; {suggest(str(source), PRESETS)}"
        )
    vehicle = read_yaml(path, Vehicle)
    if vehicle.name in ("vehicle", *PRESETS):
        vehicle = vehicle.model_copy(update={"name": path.stem[:100]})
        vehicle.model_fields_set.add("name")
    return vehicle


@cache
def _preset(name: str) -> Vehicle:
    return Vehicle.checked(preset_data(name), name)
