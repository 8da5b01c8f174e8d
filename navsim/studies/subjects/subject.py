"""What the kinds of base have in common."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from navcore.errors import InputError
from navcore.io.inputs import locate, named_path
from navsim.episode import Scene
from navsim.fleet.load import Load
from navsim.logs.cycle.consumption import consumption
from navsim.studies.declaration import Base
from navsim.studies.outcome import Outcome
from plant.outside.fmu import names_fmu
from plant.vehicle import Vehicle, load_vehicle
from terrain.frames.frame import Frame

VEHICLE_PREFIX = "vehicle."
_LONGEST_PATH = 255


class Subject(ABC):
    """One case, ready to run. Making one reads every file and refuses what cannot be used."""

    frame: Frame

    def __init__(self, base: Base, values: Mapping[str, Any], folder: Path) -> None:
        self.base, self.values, self.folder = base, values, folder

    @abstractmethod
    def run(self) -> Outcome: ...

    @abstractmethod
    def scene(self) -> Scene:
        """The map, without running."""

    def close(self) -> None:  # noqa: B027 (most kinds hold nothing to release)
        """Release whatever runs outside this process."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def path(self, name: str) -> Path:
        return named_path(self.folder, name)

    def paths(self, names: Sequence[str]) -> list[Path]:
        return list(map(self.path, names))

    def pinned(self, value: Any) -> Any:
        """A file beside the study gets its whole path; an episode or a day looks beside itself."""
        if not (isinstance(value, str) and Path(value).suffix and len(value) < _LONGEST_PATH):
            return value
        return str(self.path(value)) if locate(self.path(value)).is_file() else value

    def plant(self, name: str | None) -> str | None:
        """An FMU lies beside the study."""
        return str(self.path(name)) if name and names_fmu(name) else name

    def required(self, key: str) -> Any:
        if not (value := getattr(self.base, key)):
            raise InputError(f"'{key}' is missing; give it in the base, or sweep it")
        return value

    @property
    def sets_payload(self) -> bool:
        return bool(self._vehicle_changes().keys() & Load.model_fields)

    def vehicle(self, own: Vehicle | None = None) -> Vehicle:
        """The base's or this one, with the case's changes."""
        vehicle = own or load_vehicle(self.required("vehicle"), self.folder)
        changes = self._vehicle_changes()
        load = Load.checked({key: changes.pop(key, None) for key in Load.model_fields}, "vehicle")
        if changes:
            vehicle = load_vehicle(vehicle.with_values(changes, vehicle.name), self.folder)
        return load.loaded(vehicle)

    def _vehicle_changes(self) -> dict[str, Any]:
        changes = {key[len(VEHICLE_PREFIX) :]: value for key, value in self.values.items()}
        return {k.lower() if k.lower() in Load.model_fields else k: v for k, v in changes.items()}

    def place(self, *files: object) -> str:
        return hashlib.sha256(repr((files, self.frame)).encode()).hexdigest()[:16]


def totals(trips: Mapping[str, Any], counted: Any = slice(None)) -> dict[str, Any]:
    """The figures that every run has, summed over the `counted` rows of `Outcome.trips`."""
    distance_km, energy_kj, fuel_l = (
        np.asarray(trips[name], float)[counted] for name in ("distance_km", "energy_kj", "fuel_l")
    )
    burns = ~np.isnan(fuel_l)
    fuel_km = float(distance_km[burns].sum())
    return {
        "trips": len(trips["name"]),
        "completed": int(np.count_nonzero(trips["completed"])),
        **consumption(
            float(np.nansum(energy_kj)),
            float(np.nansum(distance_km)),
            float(fuel_l[burns].sum()) if burns.any() else np.nan,
            fuel_km,
        ),
        "fuel_km": fuel_km if burns.any() else np.nan,
    }
