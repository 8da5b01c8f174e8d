"""Reads the files of a fleet's groups, and gives each vehicle its trip and its times."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError, errors_within
from navcore.io.files import PathLike
from navcore.io.inputs import named_path
from navcore.io.tables import Table
from navcore.io.yaml_files import read_yaml
from navsim.fleet.schema import (
    LONGEST_S,
    FleetFile,
    Group,
    GroupSettings,
    GroupVehicle,
    TripEntry,
    migrated_key,
)
from navsim.fleet.visits import NO_STATIONS, Stations, Visit, day_of, visit_of
from planners.trip_vehicles import TripVehicle, first_rows, trip_vehicles
from planners.trips import (
    LABEL_COLUMNS,
    MAX_TRIPS,
    Coordinates,
    Point,
    Trip,
    read_trip_table,
    trips_in,
    via_points,
)
from plant.vehicle import Vehicle, load_vehicle

_ALIASES = {
    "depart_s": ("depart", "departure", "departure_s", "depart_time_s"),
    "dwell_s": ("dwell",),
}
AS_GROUP = TripVehicle()

EdgeEnd = Callable[[str, bool, Coordinates], tuple[Point, float]]
"""From an edge's id, and whether the trip starts there, to a point and a heading."""


@dataclass(frozen=True)
class ScheduledTrip:
    """What one vehicle is to drive, and when."""

    trip: Trip
    depart_s: float
    speed_mps: float = 0.0
    """At the start."""
    own: TripVehicle = AS_GROUP
    vehicle: Vehicle | None = None
    """With the row's payload and charge, if its table gives it any of its own."""
    visits: tuple[Visit, ...] = ()
    """The whole day, with a leg to each. `trip` holds only one round of the stops."""


def read_fleet_file(path: PathLike, values: Mapping[str, Any]) -> FleetFile:
    """`values` change the file by dotted key."""
    values = {migrated_key(key): value for key, value in values.items()}
    return read_yaml(path, FleetFile).with_values(values)


def group_vehicle(group: GroupVehicle, default: str, folder: Path | None = None) -> Vehicle:
    """With the group's payload and driver."""
    vehicle = load_vehicle(group.vehicle or default, folder)
    if driver := (group.route and group.route.driver) or group.driver:
        vehicle = vehicle.with_values({"driving.style": driver}, vehicle.name)
    return group.loaded(vehicle)


def scheduled_trips(
    group: Group,
    folder: Path,
    default: str,
    edge_end: EdgeEnd | None = None,
    stations: Stations = NO_STATIONS,
) -> list[ScheduledTrip]:
    """From the group's table or list. Without `edge_end` the map has no roads."""
    if isinstance(group.trips, str):
        return _from_table(group, folder, named_path(folder, group.trips), default)
    trips: list[ScheduledTrip] = []
    for number, entry in enumerate(group.trips or ()):
        MAX_TRIPS.check(len(trips) + entry.count, "the group")
        with errors_within(f"trips.{number}"):
            depart_s = group.depart_s + len(trips) * group.interval_s
            first = scheduled_trip(group, entry, depart_s, edge_end, stations)
        for copy in range(entry.count):
            name = f"{entry.name}-{copy + 1}" if entry.name and entry.count > 1 else entry.name
            depart_s = first.depart_s + copy * group.interval_s
            trips.append(replace(first, trip=replace(first.trip, name=name), depart_s=depart_s))
    return trips


def scheduled_trip(
    group: GroupSettings,
    entry: TripEntry,
    depart_s: float,
    edge_end: EdgeEnd | None = None,
    stations: Stations = NO_STATIONS,
) -> ScheduledTrip:
    """What the entry leaves open comes from the group, and from `depart_s`."""

    def end(place: Point | str, is_start: bool) -> tuple[Point, float | None]:
        if not isinstance(place, str):
            return place, None
        if edge_end is None:
            raise InputError(f"'{place[:60]}' is not a point, and there are no roads; write [x, y]")
        return edge_end(place, is_start, group.coordinates)

    stops = [
        visit_of(stop, f"stop {number}", group.dwell_s, stations, group.coordinates)
        for number, stop in enumerate(entry.stops, start=1)
    ]
    start, leaving = end(entry.start, True)
    goal, arriving = (None, None) if entry.to is None else end(entry.to, False)
    leaving = leaving if entry.heading_rad is None else entry.heading_rad
    on_the_way = stops if goal else stops[:-1]
    vias, last = tuple(stop.point for stop in on_the_way), goal or stops[-1].point
    return ScheduledTrip(
        Trip(start, last, vias, leaving, arriving, entry.name, group.coordinates),
        depart_s if entry.depart_s is None else entry.depart_s,
        entry.speed_mps,
        visits=day_of(stops, goal, entry.repeat),
    )


def visits_along(trip: Trip, dwells_s: Sequence[float]) -> tuple[Visit, ...]:
    """With a dwell at each via point."""
    pairs = enumerate(zip(trip.vias, dwells_s, strict=True), start=1)
    return day_of([Visit(via, f"stop {n}", dwell_s=s) for n, (via, s) in pairs], trip.goal)


def _from_table(group: Group, folder: Path, path: Path, default: str) -> list[ScheduledTrip]:
    table = read_trip_table(path)
    table = replace(table, aliases={**table.aliases, **_ALIASES})
    trips, rows = trips_in(table, group.coordinates), trip_vehicles(table)
    usual_s = group.depart_s + group.interval_s * np.arange(len(table))
    departures_s, dwells_s = _times_s(table, "depart_s", usual_s).tolist(), _dwells_s(group, table)
    table.warn_of_unused(LABEL_COLUMNS)
    vehicles = {}
    for own, row in first_rows(rows).items():
        if own != AS_GROUP:
            with errors_within(table.where(row)):
                vehicles[own] = _own_vehicle(
                    group, own, default, path.parent if own.vehicle else folder
                )
    return [
        ScheduledTrip(trip, depart_s, 0.0, own, vehicles.get(own), visits_along(trip, dwell_s))
        for trip, depart_s, dwell_s, own in zip(trips, departures_s, dwells_s, rows, strict=True)
    ]


def _own_vehicle(group: Group, own: TripVehicle, default: str, folder: Path) -> Vehicle:
    changes: dict[str, Any] = {"vehicle": own.vehicle or group.vehicle}
    if own.payload_kg is not None:
        changes |= {"payload_kg": None, "payload_share": None}
    vehicle = group_vehicle(group.model_copy(update=changes), default, folder)
    return vehicle.with_values(own.changes, vehicle.name)


def _dwells_s(group: Group, table: Table) -> list[list[float]]:
    """For each row, at each of its stops: `stop2_dwell_s`, or else `dwell_s`, or the group's."""
    dwells_s: list[list[float]] = [[] for _ in range(len(table))]
    stops = {stem: np.flatnonzero(np.isfinite(x)) for stem, (x, _) in via_points(table).items()}
    if any(map(len, stops.values())):  # or else the columns are left over, and named
        usual_s = _times_s(table, "dwell_s", np.full(len(table), group.dwell_s))
        for stem, rows in stops.items():
            own_s = _times_s(table, f"{stem}_dwell_s", usual_s).tolist()
            for row in rows.tolist():
                dwells_s[row].append(own_s[row])
    return dwells_s


def _times_s(table: Table, column: str, default_s: Floats) -> Floats:
    given_s = table.numbers(column, blank=math.nan) if column in table else default_s
    for row in np.flatnonzero((given_s < 0) | (given_s > LONGEST_S)).tolist():
        raise InputError(f"{table.where(row)}: {column} must be from 0 to {LONGEST_S:g} s")
    return np.where(np.isnan(given_s), default_s, given_s)
