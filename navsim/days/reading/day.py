"""A day as its files describe it, checked and with every default filled in."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from navcore.errors import InputError, collect_warnings, errors_within, suggest, warn
from navcore.io.bundles import Bundle
from navcore.io.inputs import named_path, track_inputs
from navcore.io.output.files import PathLike
from navcore.io.yaml_files import read_yaml
from navsim.days.reading.clock import DAY_S
from navsim.days.reading.pins import with_pins
from navsim.days.reading.schema import DayFile, DayGroup, Depot, seconds_of
from navsim.days.reading.tables import ChargerRow, JobRow, JobRows, Site, read_chargers, read_jobs
from navsim.fleet.reading import group_vehicle
from navsim.maps.spec import MapSpec
from planners.dispatch.problem import VEHICLES
from planners.requests.options import RouteOptions
from planners.requests.trips import Point
from plant.energy.fuels import KJ_PER_KWH
from plant.vehicle import Vehicle


@dataclass(frozen=True)
class FleetGroup:
    settings: DayGroup
    names: tuple[str, ...]
    """Of its vehicles."""
    vehicle: Vehicle
    """In the day's weather, with its starting charge and what it always carries."""
    options: RouteOptions
    start: Site
    end: Site
    reloads: tuple[Site, ...]
    capacity_kg: float
    per_kj: float
    """The price of what leaves its battery or tank."""


@dataclass(frozen=True, eq=False)
class Day:
    path: Path
    values: Mapping[str, Any]
    """What was changed in the file, by dotted key."""
    name: str
    settings: DayFile
    map_spec: MapSpec
    groups: tuple[FleetGroup, ...]
    jobs: tuple[JobRows, ...]
    chargers: tuple[ChargerRow, ...]


def read_day(path: PathLike, values: Mapping[str, Any] | None = None) -> Day:
    """A day file with its tables and vehicles. `values` change it by dotted key."""
    settings, folder = read_yaml(path, DayFile), Path(path).parent
    if values:
        settings = settings.with_values(values, str(path))
    VEHICLES.check(sum(group.count for group in settings.fleet), f"{path}: fleet")
    jobs = read_jobs(named_path(folder, settings.jobs), settings.coordinates, settings.service_s)
    chargers = []
    if settings.chargers:
        chargers = read_chargers(named_path(folder, settings.chargers), settings.coordinates)
    with errors_within(str(path)):
        spec = settings.map_spec.relative_to(folder)
        groups = _groups(settings, folder, sum(r.delivery_kg + r.pickup_kg for r, *_ in jobs))
    names, jobs = with_pins([group.names for group in groups], jobs)
    groups = [replace(group, names=own) for group, own in zip(groups, names, strict=True)]
    _warn_of_unused(str(path), settings, groups)
    shifts = [seconds_of(group.settings.shift) for group in groups]
    jobs = [tuple(_into_the_night(row, shifts) for row in rows) for rows in jobs]
    name = settings.name or Path(path).stem
    tables = tuple(groups), tuple(jobs), tuple(chargers)
    return Day(Path(path), dict(values or {}), name, settings, spec, *tables)


def as_day(day: Day | PathLike, values: Mapping[str, Any] | None) -> Day:
    if isinstance(day, Day):
        return read_day(day.path, {**day.values, **values}) if values else day
    return read_day(day, values)


def day_bundle(day: Day) -> Bundle:
    """Its file, tables and vehicles, without the map. Warnings are left to whoever reads them."""
    with collect_warnings(), track_inputs() as files:
        read_day(day.path, day.values)
    return Bundle(files)


def depot_site(settings: DayFile, depot: Depot) -> Site:
    return Site(depot.name, depot.at, settings.coordinates)


def _groups(settings: DayFile, folder: Path, goods_kg: float) -> list[FleetGroup]:
    for name, count in Counter(depot.name.casefold() for depot in settings.depots).items():
        if count > 1:
            raise InputError(f"depots: two are named '{name}'; rename one")
    groups, numbered = [], Counter[str]()
    for index, given in enumerate(settings.fleet):
        with errors_within(f"fleet.{index}"):
            group = _group(settings, given, folder, goods_kg)
        stem = given.name or group.vehicle.name
        names = tuple(f"{stem}-{numbered[stem] + n + 1}" for n in range(given.count))
        numbered[stem] += given.count
        groups += [replace(group, names=names)] * bool(names)
    return groups


def _group(settings: DayFile, given: DayGroup, folder: Path, goods_kg: float) -> FleetGroup:
    vehicle = group_vehicle(given, "sedan" if settings.map_spec.is_network else "hmmwv", folder)
    asked = settings.environment_values()
    for options in filter(None, (settings.route, given.route)):
        asked |= options.model_dump(exclude_unset=True)
    if vehicle.engine:  # in a mixed fleet it is meant for the others
        asked.pop("battery_health", None)
    if given.driver:
        asked["driver"] = vehicle.driving.style
    vehicle = vehicle.with_environment(RouteOptions.checked(asked, "route"))
    if given.charge is not None:
        vehicle = vehicle.model_copy(update={"charge": given.charge})
    if vehicle.charge < given.reserve:
        raise InputError(
            f"the charge of {vehicle.charge:.0%} starts below the reserve of {given.reserve:.0%}; "
            "raise the charge or lower the reserve"
        )
    per_kj = _price_per_kj(settings, vehicle)
    if not asked.keys() & {"objective", "time_weight_kw"}:
        asked |= _leg_objective(settings, given, per_kj)
    start = _site(settings, given, given.start, "depot" if given.end is None else "start")
    end = start if given.end is None else _site(settings, given, given.end, "end")
    reloads = given.reload and ([_site(settings, given, n, "") for n in given.reload.at] or [start])
    capacity_kg = _capacity_kg(given, vehicle, goods_kg)
    options = RouteOptions.checked(asked, "route")
    return FleetGroup(
        given, (), vehicle, options, start, end, tuple(reloads or ()), capacity_kg, per_kj
    )


def _site(settings: DayFile, group: DayGroup, place: Point | str, role: str) -> Site:
    if not isinstance(place, str):
        kind = group.coordinates if "coordinates" in group.model_fields_set else None
        site = Site(role, place, kind or settings.coordinates)
        depots = (depot_site(settings, depot) for depot in settings.depots)
        return next((d for d in depots if replace(d, name=role) == site), site)
    for depot in settings.depots:
        if depot.name.casefold() == place.strip().casefold():
            return depot_site(settings, depot)
    names = [depot.name for depot in settings.depots]
    remedy = suggest(place, names) if names else "write a point as [x, y], or add it to 'depots'"
    raise InputError(f"'{place[:60]}' is not a depot; {remedy}")


def _capacity_kg(given: DayGroup, vehicle: Vehicle, goods_kg: float) -> float:
    room_kg = (vehicle.gross_mass_kg or math.inf) - vehicle.mass_kg
    if given.capacity_kg is None and math.isinf(room_kg):
        if goods_kg:
            raise InputError(f"'{vehicle.name}' has no gross mass; give the group its capacity_kg")
        return 0.0
    if given.capacity_kg is not None and given.capacity_kg > room_kg:
        raise InputError(
            f"capacity_kg is {given.capacity_kg:g}, but the gross mass of '{vehicle.name}' leaves "
            f"{room_kg:g} kg; lower it"
        )
    return room_kg if given.capacity_kg is None else given.capacity_kg


def _price_per_kj(settings: DayFile, vehicle: Vehicle) -> float:
    if vehicle.battery and vehicle.is_electric:
        return (settings.prices.kwh or 0.0) / KJ_PER_KWH / vehicle.battery.charger_efficiency
    return (settings.prices.litre or 0.0) * vehicle.fuel_l(1.0)


def _leg_objective(settings: DayFile, given: DayGroup, per_kj: float) -> dict[str, Any]:
    """For money, a leg blends time into energy at their prices."""
    if settings.objective != "cost":
        return {"objective": settings.objective}
    per_s = settings.congestion * given.cost.per_hour / 3600
    if per_kj:
        return {"objective": "energy", "time_weight_kw": min(per_s / per_kj, 1e6)}
    return {"objective": "time" if per_s else "distance"}


def _warn_of_unused(path: str, settings: DayFile, groups: Sequence[FleetGroup]) -> None:
    electric = {group.vehicle.is_electric for group in groups}
    if settings.battery_health not in (None, 1.0) and True not in electric:
        warn(f"{path}: no vehicle has a battery, so battery_health changes nothing")
    used = {site for group in groups for site in (group.start, group.end, *group.reloads)}
    for depot in settings.depots:
        site = depot_site(settings, depot)
        if site not in used:
            warn(f"{path}: no group starts, ends or reloads at the depot '{depot.name}'")
        elif depot.overnight and all(group.end != site for group in groups):
            warn(f"{path}: no group ends at the depot '{depot.name}', so none charges overnight")
    for is_electric, key, what in ((True, "kwh", "electricity"), (False, "litre", "fuel")):
        if settings.has_money and is_electric in electric and getattr(settings.prices, key) is None:
            warn(f"{path}: prices.{key} is not given, so the cost leaves out the {what}")
    if settings.has_money and True in electric and settings.prices.co2_kg_per_kwh is None:
        warn(f"{path}: prices.co2_kg_per_kwh is not given, so the CO2 leaves out the electricity")


def _into_the_night(row: JobRow, shifts: Sequence[tuple[float, float]]) -> JobRow:
    """A window may end at midnight. Where a shift passes it, the small hours are the next day's."""
    begins_s, ends_s = min(start for start, _ in shifts), max(end for _, end in shifts)
    earliest_s, latest_s = row.earliest_s, row.latest_s
    if latest_s == 0 < earliest_s:
        latest_s = DAY_S
    elif ends_s > DAY_S and latest_s < earliest_s and latest_s < begins_s and earliest_s <= ends_s:
        latest_s += DAY_S
    elif earliest_s + DAY_S < ends_s and (latest_s < begins_s or 0 < earliest_s < begins_s):
        earliest_s, latest_s = earliest_s + DAY_S * (earliest_s > 0), latest_s + DAY_S
    return replace(row, earliest_s=earliest_s, latest_s=latest_s)
