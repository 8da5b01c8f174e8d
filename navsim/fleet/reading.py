"""Reads the files of a fleet's groups, and gives each vehicle its trip and its times."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError, errors_within
from navcore.io.inputs import named_path
from navcore.io.output.files import PathLike
from navcore.io.tables.reader import Table
from navcore.io.yaml_files import read_yaml
from navsim.fleet.schema import (
    LONGEST_S,
    FleetFile,
    Group,
    GroupSettings,
    GroupVehicle,
    Stop,
    TripEntry,
    migrated_key,
)
from navsim.fleet.stops.stop_columns import stops_in
from navsim.fleet.stops.visits import NO_STATIONS, Stations, Visit, day_of, visit_of
from planners.requests.trip_vehicles import TripVehicle, first_rows, trip_vehicles
from planners.requests.trips import (
    LABEL_COLUMNS,
    MAX_TRIPS,
    Coordinates,
    Point,
    Trip,
    read_trip_table,
    trips_in,
)
from plant.vehicle import Vehicle, load_vehicle

_ALIASES = {
    "depart_s": ("depart", "departure", "departure_s", "depart_time_s"),
    "dwell_s": ("dwell",),
    "repeat": ("repeats", "cycles"),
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
        return _from_table(group, folder, named_path(folder, group.trips), default, stations)
    trips: list[ScheduledTrip] = []
    for number, entry in enumerate(group.trips or ()):
        MAX_TRIPS.check(len(trips) + entry.count, "the group")
        with errors_within(f"trips.{number}"):
            depart_s = group.depart_s + len(trips) * group.interval_s
            first = scheduled_trip(group, entry, depart_s, edge_end, stations)
        trips += _copies(first, entry.count, group.interval_s)
    return trips


def _copies(first: ScheduledTrip, count: int, interval_s: float) -> list[ScheduledTrip]:
    if count == 1:
        return [first]
    trip = first.trip
    return [
        replace(
            first,
            trip=replace(trip, name=trip.name and f"{trip.name}-{copy + 1}"),
            depart_s=first.depart_s + copy * interval_s,
        )
        for copy in range(count)
    ]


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

    start, leaving = end(entry.start, True)
    goal, arriving = (start, None) if entry.to is None else end(entry.to, False)
    leaving = leaving if entry.heading_rad is None else entry.heading_rad
    trip = Trip(start, goal, (), leaving, arriving, entry.name, group.coordinates)
    has_goal = entry.to is not None
    trip, visits = _with_stops(group, trip, has_goal, entry.stops, entry.repeat, stations)
    depart_s = depart_s if entry.depart_s is None else entry.depart_s
    return ScheduledTrip(trip, depart_s, entry.speed_mps, visits=visits)


def _with_stops(
    group: GroupSettings,
    trip: Trip,
    has_goal: bool,
    stops: Sequence[Stop],
    repeat: int,
    stations: Stations,
) -> tuple[Trip, tuple[Visit, ...]]:
    """The trip through one round of the stops, and the whole day."""
    visits = [
        visit_of(stop, f"stop {number}", group.dwell_s, stations, trip.coordinates)
        for number, stop in enumerate(stops, start=1)
    ]
    day = day_of(visits, trip.goal if has_goal else None, repeat)
    if not visits:
        return trip, day
    *vias, goal = [visit.point for visit in visits] + [trip.goal] * has_goal
    return replace(trip, goal=goal, vias=tuple(vias)), day


def visits_along(trip: Trip, dwells_s: Sequence[float]) -> tuple[Visit, ...]:
    """With a dwell at each via point."""
    pairs = enumerate(zip(trip.vias, dwells_s, strict=True), start=1)
    return day_of([Visit(via, f"stop {n}", dwell_s=s) for n, (via, s) in pairs], trip.goal)


def _from_table(
    group: Group, folder: Path, path: Path, default: str, stations: Stations
) -> list[ScheduledTrip]:
    table = read_trip_table(path, needs_goals=False)
    table = replace(table, aliases={**table.aliases, **_ALIASES})
    trips, rows = trips_in(table, group.coordinates, needs_goals=False), trip_vehicles(table)
    stops, counts, repeats = stops_in(table), _counts(table, "count"), _counts(table, "repeat")
    MAX_TRIPS.check(sum(counts), table.name, "lower count")
    usual_s = group.depart_s + group.interval_s * (np.cumsum(counts) - counts)
    departures_s = _times_s(table, "depart_s", usual_s).tolist()
    table.warn_of_unused(LABEL_COLUMNS)
    vehicles = {}
    for own, row in first_rows(rows).items():
        if own != AS_GROUP:
            with errors_within(table.where(row)):
                vehicles[own] = _own_vehicle(
                    group, own, default, path.parent if own.vehicle else folder
                )
    scheduled: list[ScheduledTrip] = []
    for row, (trip, own) in enumerate(zip(trips, rows, strict=True)):
        with errors_within(table.where(row)):
            has_goal = _has_goal(trip, stops[row])
            trip, visits = _with_stops(group, trip, has_goal, stops[row], repeats[row], stations)
        first = ScheduledTrip(trip, departures_s[row], 0.0, own, vehicles.get(own), visits)
        scheduled += _copies(first, counts[row], group.interval_s)
    return scheduled


def _has_goal(trip: Trip, stops: Sequence[Stop]) -> bool:
    lacks_x, lacks_y = map(math.isnan, trip.goal)
    if lacks_x != lacks_y:
        raise InputError("the goal has only one coordinate; give both to_x and to_y")
    if lacks_x and not stops:
        raise InputError("the trip has no goal; give to_x and to_y, or stops")
    return not lacks_x


def _own_vehicle(group: Group, own: TripVehicle, default: str, folder: Path) -> Vehicle:
    changes: dict[str, Any] = {"vehicle": own.vehicle or group.vehicle}
    if own.payload_kg is not None:
        changes |= {"payload_kg": None, "payload_share": None}
    vehicle = group_vehicle(group.model_copy(update=changes), default, folder)
    return vehicle.with_values(own.changes, vehicle.name)


def _counts(table: Table, column: str) -> list[int]:
    counts = table.numbers(column, blank=1.0) if column in table else np.ones(len(table))
    for row in np.flatnonzero((counts < 1) | (counts != np.round(counts))).tolist():
        raise InputError(f"{table.where(row)}: {column} must be a whole number from 1")
    return list(map(int, counts))


def _times_s(table: Table, column: str, default_s: Floats) -> Floats:
    given_s = table.numbers(column, blank=math.nan) if column in table else default_s
    for row in np.flatnonzero((given_s < 0) | (given_s > LONGEST_S)).tolist():
        raise InputError(f"{table.where(row)}: {column} must be from 0 to {LONGEST_S:g} s")
    return np.where(np.isnan(given_s), default_s, given_s)
