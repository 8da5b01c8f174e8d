"""The maps that a server opens from its own disk, and that every caller may use by name."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import model_validator

from navcore.errors import collect_warnings, errors_within
from navcore.io.output.files import PathLike
from navcore.io.yaml_files import read_yaml
from navcore.knobs import Settings, knob
from navcore.limits import Limit
from navsim.maps.map import Map
from navsim.maps.opening import open_map
from navsim.maps.spec import MapLayers, MapSpec
from plant.vehicle import Vehicle, load_vehicle

MAX_NAMED_MAPS = Limit("named_maps", 100, "maps in a maps file")
NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,62}", re.ASCII)
"""Fits in a URL as it is, and is shorter than the id of any upload."""


class MapEntry(MapLayers):
    map: tuple[str, ...] = knob(..., "", "A road network, or height rasters.")
    vehicles: dict[str, str] = knob({}, "", "More vehicles by name: presets or vehicle files.")

    @model_validator(mode="before")
    @classmethod
    def _bare_file(cls, data: Any) -> Any:
        return {"map": data} if isinstance(data, str) else data or {}

    @model_validator(mode="after")
    def _named_well(self) -> "MapEntry":
        _check_names(list(self.vehicles))
        return self


class MapsFile(Settings):
    """Every key but `version` is the name of a map."""

    version: Literal[1] = knob(1, "", "The version of this format.")
    maps: dict[str, MapEntry]

    @model_validator(mode="before")
    @classmethod
    def _gathered(cls, data: dict[Any, Any]) -> dict[str, Any]:
        maps = {str(key): value for key, value in data.items() if str(key).lower() != "version"}
        if "map" in maps or not maps:
            raise ValueError("give each map a name, as in 'town: {map: town.osm.pbf}'")
        _check_names(list(maps))
        return {key: value for key, value in data.items() if str(key) not in maps} | {"maps": maps}


def _check_names(names: list[str]) -> None:
    for name in names:
        if not NAME.fullmatch(name):
            raise ValueError(
                f"'{name[:80]}' cannot stand in a URL; use up to 63 of a-z, A-Z, 0-9, _ . and -"
            )


@dataclass(frozen=True, eq=False)
class NamedMap:
    map: Map
    warnings: list[str]
    vehicles: dict[str, Vehicle]
    folders: set[Path]
    """Where its files lie, which is not for clients to know."""


def open_named_maps(path: PathLike) -> dict[str, NamedMap]:
    """In the file's order. Paths are relative to the file."""
    entries, folder = read_yaml(path, MapsFile).maps, Path(path).absolute().parent
    MAX_NAMED_MAPS.check(len(entries), path, "share them among servers")
    opened = {}
    for name, entry in entries.items():
        with errors_within(f"{path}: {name}"):
            opened[name] = _open(entry, folder)
    return opened


def _open(entry: MapEntry, folder: Path) -> NamedMap:
    layers = entry.model_dump(exclude={"map", "vehicles"})
    spec = MapSpec.of(entry.map, **layers).relative_to(folder)
    folders = {Path(name).parent for name in spec.named_files}
    with collect_warnings() as warnings:
        vehicles = {name: load_vehicle(source, folder) for name, source in entry.vehicles.items()}
        return NamedMap(
            open_map(spec), warnings, vehicles, folders | {f.resolve() for f in folders}
        )
