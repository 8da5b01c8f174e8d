"""A planned day as an episode file, which drives it."""

import math
import os
from pathlib import Path
from typing import Any

import yaml

from navcore.errors import warn
from navcore.io.inputs import named_path
from navcore.io.output.files import write_text
from navsim.crowd.setup.knobs import RouteKnobs, TerrainKnobs
from navsim.days.plan import DayPlan, DayTour, TourStop
from navsim.days.problem import map_points
from navsim.days.reading.clock import written
from navsim.days.reading.day import Day, FleetGroup
from navsim.days.reading.tables import ChargerRow
from navsim.maps.spec import MapSpec
from planners.requests.options import RouteOptions
from plant.environment import EnvironmentKeys
from plant.vehicle import PRESETS, load_vehicle

_OF_VEHICLES = {"c_rr", "speed_mps", *EnvironmentKeys.model_fields}
_OF_GROUPS = {"driver", *RouteKnobs.model_fields}
"""The route options that a group on terrain takes."""
SPARE_ENERGY = 0.03
"""By this share a drive may need more than its plan; see docs/validation.md."""
_MOST_BAYS = 1000
_WAITS_S = 1.0
"""A plan that stays this much longer than its service means to wait."""


def write_episode(path: Path, plan: DayPlan) -> None:
    """Files are named relative to it. Its times count from the first departure."""
    day, folder = plan.day, path.parent
    begin_s = int(min(tour.stops[0].depart_s for tour in plan.tours))
    weather, stations = _weather(day), _Stations(day)
    keys = {"version": 1, **_map_keys(day.map_spec, folder), **weather}
    routes = [_given(group.options, without=weather) for group in day.groups]
    if day.map_spec.is_network:
        keys["begin"] = begin_s
        keys |= {"congestion": day.settings.congestion} if day.settings.congestion > 1 else {}
        shared = [_on_roads(day, *pair, folder) for pair in zip(day.groups, routes, strict=True)]
    else:
        if day.settings.congestion > 1:
            warn("episode.yaml: congestion is driven on roads only, so this day runs ahead")
        keys["terrain"] |= (limits := _given(day.groups[0].options, TerrainKnobs.model_fields))
        pairs = zip(day.groups, routes, strict=True)
        shared = [_on_terrain(day, *pair, folder, limits) for pair in pairs]
    fleet = [
        {
            **shared[tour.group],
            "at_stops": plan.group_of(tour).settings.at_stops,
            "payload_kg": _payload_kg(plan.group_of(tour), tour.stops[0]),
            "trips": [_trip(plan, tour, stations, begin_s)],
        }
        for tour in plan.tours
    ]
    keys |= {"stations": stations.used(plan), "fleet": fleet}
    keys = {key: value for key, value in keys.items() if value != []}
    text = yaml.dump(keys, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=100)
    clock = written(begin_s, with_seconds=True)
    write_text(path, f"# A planned day, for `navsim run`. Its times count from {clock}.\n{text}")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        """So that each vehicle can be edited by itself."""
        return True


class _Stations:
    """The day's chargers, under names that differ."""

    def __init__(self, day: Day) -> None:
        self._day, self._rows = day, dict[str, ChargerRow]()
        self._points: dict[str, list[float]] = {}

    def name(self, plan: DayPlan, stop: TourStop) -> str:
        """Of the charger at this stop. Of several there with one name, the strongest."""
        rows = [row for row in self._day.chargers if row.site.name == stop.name]
        points = map_points(plan.frame, [row.site for row in rows])
        ranks = [
            (math.dist(p, (stop.x, stop.y)), -r.power_kw) for p, r in zip(points, rows, strict=True)
        ]
        number = ranks.index(min(ranks))
        name = stop.name[:190] + f" ({number + 1})" * (len(rows) > 1)
        self._rows[name], self._points[name] = rows[number], [stop.x, stop.y]
        return name

    def used(self, plan: DayPlan) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "at": self._points[name],
                "bays": min(row.plugs, _MOST_BAYS),
                "power_kw": row.power_kw,
                "ac": row.is_ac,
                "plug_in_s": plan.day.settings.plug_in_s,
            }
            for name, row in self._rows.items()
        ]


def _relative(name: str | Path, folder: Path) -> str:
    """The whole path, if the two share no folder."""
    whole, start = Path(name).resolve(), folder.resolve()
    is_related = whole.parts[:2] == start.parts[:2]
    return Path(os.path.relpath(whole, start) if is_related else whole).as_posix()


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


def _given(options: RouteOptions, keys: Any = None, without: Any = ()) -> dict[str, Any]:
    only = None if keys is None else set(keys)
    return options.model_dump(mode="json", exclude_defaults=True, include=only, exclude={*without})


def _weather(day: Day) -> dict[str, Any]:
    """What holds for all groups stands at the top, where the flags of `navsim run` replace it."""
    first, *others = (_given(group.options, EnvironmentKeys.model_fields) for group in day.groups)
    return {key: value for key, value in first.items() if all(o.get(key) == value for o in others)}


def _vehicle(day: Day, group: FleetGroup, folder: Path) -> Any:
    """A preset's name, a file's, or the keys that the day file gave."""
    given = group.settings.vehicle
    if given is None or (isinstance(given, str) and given.strip().lower() in PRESETS):
        return given or ("sedan" if day.map_spec.is_network else "hmmwv")
    if isinstance(given, str):
        return _relative(named_path(day.path.parent, given), folder)
    return load_vehicle(given, day.path.parent).model_dump(mode="json", exclude_none=True)


def _on_roads(day: Day, group: FleetGroup, route: dict[str, Any], folder: Path) -> dict[str, Any]:
    route = route | {"charge": group.vehicle.charge, "turn_round": True}
    return {"vehicle": _vehicle(day, group, folder), "route": route}


def _on_terrain(
    day: Day, group: FleetGroup, route: dict[str, Any], folder: Path, limits: dict[str, Any]
) -> dict[str, Any]:
    """There the options that change a vehicle are its own keys, and the limits are the map's."""
    vehicle, own = _vehicle(day, group, folder), route.keys() & _OF_VEHICLES
    if own or group.settings.charge is not None:
        speed_mps = group.options.speed_mps
        asked = {"rolling_coefficient": group.options.c_rr, "driving.cruise_speed_mps": speed_mps}
        changed = group.vehicle.with_values({key: value for key, value in asked.items() if value})
        vehicle = changed.model_dump(mode="json", exclude_none=True)
    kept = {key: value for key, value in route.items() if key in _OF_GROUPS}
    lost = {key for key in route.keys() - own - kept.keys() if route[key] != limits.get(key)}
    if lost := lost | (limits.keys() - route.keys()):
        warn(
            f"episode.yaml: on terrain a group cannot have its own {', '.join(sorted(lost))}, so "
            f"{group.names[0]} may take other routes than the plan's"
        )
    return {"vehicle": vehicle, **({"route": kept} if kept else {})}


def _payload_kg(group: FleetGroup, stop: TourStop) -> float:
    """On leaving. Sums of loads may stray past the gross mass by a rounding error."""
    vehicle = group.vehicle
    most_kg = (vehicle.gross_mass_kg or math.inf) - vehicle.curb_mass_kg
    return min(round(vehicle.payload_kg + stop.load_kg, 6), most_kg)


def _charge_to(tour: DayTour, number: int) -> float:
    """A little more than planned, as a plan may come down to the very reserve before the next."""
    charge = lowest = tour.stops[number].depart_charge
    for stop in tour.stops[number + 1 :]:
        lowest = min(lowest, stop.lowest_charge)
        if stop.kind == "charge":
            break
    return min(round(charge + SPARE_ENERGY * (charge - lowest), 6), 1.0)


def _trip(plan: DayPlan, tour: DayTour, stations: _Stations, begin_s: int) -> dict[str, Any]:
    start, *between, end = tour.stops
    return {
        "name": tour.name,
        "from": [start.x, start.y],
        "to": [end.x, end.y],
        "depart_s": round(start.depart_s - begin_s, 1),
        "stops": [_stop(plan, tour, n + 1, stations, begin_s) for n in range(len(between))],
    }


def _stop(
    plan: DayPlan, tour: DayTour, number: int, stations: _Stations, begin_s: int
) -> dict[str, Any]:
    """A break before the service puts off its start, and one after it lengthens the stay."""
    stop, breaks = tour.stops[number], [taken for taken in tour.breaks if taken.stop == number]
    keys: dict[str, Any] = {"name": stop.name[:200], "at": [stop.x, stop.y]}
    earliest_s, dwell_s = stop.earliest_s or 0.0, stop.finish_s - stop.start_s
    if stop.kind == "charge":
        keys, dwell_s = {"station": stations.name(plan, stop)}, 0.0
        keys["charge_to"] = _charge_to(tour, number)
    else:
        keys["payload_kg"] = _payload_kg(plan.group_of(tour), stop)
    if any(taken.start_s < stop.start_s for taken in breaks):
        earliest_s = stop.start_s
    dwell_s += sum(b.finish_s - b.start_s for b in breaks if b.start_s >= stop.start_s)
    times_s = {
        "earliest_s": earliest_s if earliest_s > begin_s else None,
        "latest_s": stop.latest_s and max(stop.latest_s, earliest_s),
        "until_s": stop.depart_s if breaks or stop.depart_s > stop.finish_s + _WAITS_S else None,
    }
    keys |= {"dwell_s": round(dwell_s, 1)} if dwell_s else {}
    return keys | {key: round(s - begin_s, 1) for key, s in times_s.items() if s is not None}
