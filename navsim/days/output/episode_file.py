"""A planned day as an episode file, which drives it."""

import os
from pathlib import Path
from typing import Any

import yaml

from navcore.io.files import write_text
from navcore.io.inputs import named_path
from navsim.days.clock import written
from navsim.days.day import Day, FleetGroup
from navsim.days.plan import DayPlan, DayTour, TourStop
from navsim.maps.spec import MapSpec
from plant.environment import EnvironmentKeys
from plant.vehicle import load_vehicle
from plant.vehicle.loading import PRESETS

_WAITS_S = 1.0
"""A plan that stays this much longer than its service means to wait."""


def write_episode(path: Path, plan: DayPlan) -> None:
    """Files are named relative to it. Its times count from the first departure."""
    day, folder = plan.day, path.parent
    begin_s = int(min((tour.stops[0].depart_s for tour in plan.tours), default=0))
    chargers = _station_names(day)
    used = {chargers[_key(stop)] for t in plan.tours for stop in t.stops if stop.kind == "charge"}
    keys = {
        "version": 1,
        **_map_keys(day.map_spec, folder),
        **({"begin": begin_s} if day.map_spec.is_network else {}),
        **_weather(day),
        "stations": _stations(plan, chargers, used),
        "fleet": [
            _group(day, group, folder) | {"trips": [_trip(plan, t, chargers, begin_s) for t in own]}
            for index, group in enumerate(day.groups)
            if (own := [tour for tour in plan.tours if tour.group == index])
        ],
    }
    keys = {key: value for key, value in keys.items() if value != []}
    text = yaml.safe_dump(keys, sort_keys=False, default_flow_style=None, allow_unicode=True)
    clock = written(begin_s, with_seconds=True)
    write_text(path, f"# A planned day, for `navsim run`. Its times count from {clock}.\n{text}")


def _relative(name: str | Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(Path(name).resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return str(Path(name).resolve())


def _map_keys(spec: MapSpec, folder: Path) -> dict[str, Any]:
    def files(names: tuple[str, ...]) -> list[str]:
        return [_relative(name, folder) for name in names]

    reading = spec.terrain.model_dump(mode="json", exclude_defaults=True)
    sea = {} if spec.sea == "auto" else {"sea": spec.sea}
    if spec.is_network:
        layers = {key: files(getattr(spec, key)) for key in ("dem", "surfaces", "no_go")}
        return {"roads": files(spec.paths)[0], **layers, "dem_options": reading or [], **sea}
    table = spec.landcover_table
    surface = {
        "landcover": spec.landcover and _relative(spec.landcover, folder),
        "classes": _relative(table, folder) if table in spec.named_files else table,
        "areas": files(spec.surfaces),
        "tracks": files(spec.tracks),
        "soil": spec.soil,
        **sea,
    }
    return {
        "terrain": {"file": files(spec.paths), **reading},
        "surface": {key: value for key, value in surface.items() if value} or [],
        "obstacles": [{"file": name, "known": True} for name in files(spec.no_go)],
    }


def _weather(day: Day) -> dict[str, Any]:
    """What holds for all groups stands at the top, where `navsim run`'s flags replace it."""
    each = [group.options.model_dump(mode="json", exclude_defaults=True) for group in day.groups]
    shared = (key for key in EnvironmentKeys.model_fields if key in each[0])
    return {key: each[0][key] for key in shared if all(o.get(key) == each[0][key] for o in each)}


def _group(day: Day, group: FleetGroup, folder: Path) -> dict[str, Any]:
    given, vehicle = group.settings.vehicle, group.vehicle
    if given is None or (isinstance(given, str) and given.strip().lower() in PRESETS):
        source: Any = given or vehicle.name
    elif isinstance(given, str):
        source = _relative(named_path(day.path.parent, given), folder)
    else:
        source = load_vehicle(given, day.path.parent).model_dump(mode="json", exclude_none=True)
    route = group.options.model_dump(mode="json", exclude_defaults=True, exclude={*_weather(day)})
    return {
        "vehicle": source,
        "driver": vehicle.driving.style,
        "at_stops": group.settings.at_stops,
        "route": route | {"charge": vehicle.charge},
    }


def _trip(
    plan: DayPlan, tour: DayTour, chargers: dict[tuple[str, int], str], begin_s: int
) -> dict[str, Any]:
    start, *between, end = tour.stops
    stops = [
        _stop(plan, tour, number, chargers, begin_s) for number in range(1, len(between) + 1)
    ]
    return {
        "name": tour.name,
        "from": [start.x, start.y],
        "to": [end.x, end.y],
        "depart_s": round(start.depart_s - begin_s, 1),
        "payload_kg": _payload_kg(plan, tour, start),
        "stops": stops,
    }
