"""Finds a vehicle by its preset's name or in a file."""

from functools import cache
from pathlib import Path

from navcore.errors import InputError, NotFoundError, suggest
from navcore.io.inputs import locate, named_path
from navcore.io.output.files import PathLike
from navcore.io.text import read_text
from navcore.io.yaml_files import MAX_BYTES, parse_value, parse_yaml
from plant.tyres.tir import read_tir
from plant.vehicle.description import Vehicle
from plant.vehicle.files import PRESETS, preset_data

VehicleLike = Vehicle | PathLike
"""A vehicle, a preset's name or the path of a YAML file."""
MOST_EXTENDED = 8
"""Files in a chain of `extends`."""


def load_vehicle(source: VehicleLike, folder: PathLike | None = None) -> Vehicle:
    """A preset or a YAML file, which may be relative to `folder`.

    A `Vehicle` passes through. If it still names a tyre file, that is read only from a `folder`
    that is given, so that a vehicle received as data opens no file.
    """
    if isinstance(source, Vehicle):
        if folder is None and source.tyres.file is not None:
            raise InputError(
                f"{source.name}: tyres.file has not been read; load the vehicle from its YAML "
                "file, or call load_vehicle(vehicle, folder)"
            )
        return _with_tyre_file(source, Path(folder or "."))
    if isinstance(source, str) and source.strip().lower() in PRESETS:
        return _preset(source.strip().lower())
    path = named_path(folder, str(source)) if folder else Path(source)
    if not path.suffix and not locate(path).is_file():
        raise NotFoundError(
            f"vehicle '{source}' is neither a preset nor a file; {suggest(str(source), PRESETS)}",
            "UNKNOWN_VEHICLE",
        )
    return _read(path, MOST_EXTENDED)


def _read(path: Path, extensions_left: int) -> Vehicle:
    text = read_text(path, MAX_BYTES, "YAML file")
    data = parse_value(text, str(path))
    bases = {}
    for key, base in data.items() if isinstance(data, dict) else ():
        if str(key).lower() == "extends" and isinstance(base, str) and Path(base).suffix:
            if not extensions_left:
                raise InputError(
                    f"{path}: extends: leads through more than {MOST_EXTENDED} files, or in a "
                    "circle; name the first of them"
                )
            bases[key] = _read(named_path(path.parent, base), extensions_left - 1)
    vehicle = parse_yaml(text, str(path), Vehicle, bases)
    if vehicle.name in ("vehicle", *PRESETS, *(base.name for base in bases.values())):
        vehicle = vehicle.model_copy(update={"name": path.stem[:100]})
    return _with_tyre_file(vehicle, path.parent)


def _with_tyre_file(vehicle: Vehicle, folder: Path) -> Vehicle:
    """The vehicle with its `.tir` file's coefficients in place of the file's name."""
    if vehicle.tyres.file is None:
        return vehicle
    path = named_path(folder, vehicle.tyres.file)
    values = {"tyres.file": None, "tyres.coefficients": read_tir(path)}
    return vehicle.with_values(values, str(path))


@cache
def _preset(name: str) -> Vehicle:
    return Vehicle.checked(preset_data(name), name)
