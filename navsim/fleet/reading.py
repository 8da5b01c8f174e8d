"""Reads the files of a fleet's groups, and gives each vehicle its trip and its times."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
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
from planners.trips import LABEL_COLUMNS, Coordinates, Point, Trip, read_trip_table, trips_in
from plant.vehicle import Vehicle, load_vehicle

DEPARTURE_COLUMNS = ("depart_s", "depart", "departure", "departure_s", "depart_time_s")
DWELL_COLUMNS = ("dwell_s", "dwell")

EdgeEnd = Callable[[str, bool, Coordinates], tuple[Point, float]]
"""From an edge's id, and whether the trip starts there, to a point and a heading."""


@dataclass(frozen=True)
class ScheduledTrip:
    """What one vehicle is to drive, and when."""

    trip: Trip
    depart_s: float
    dwells_s: tuple[float, ...]
    """At each via point; at 0 the vehicle drives through."""
    speed_mps: float = 0.0
    """At the start."""


def read_fleet_file(path: PathLike, values: Mapping[str, Any]) -> list[Group]:
    """`values` change the file by dotted key."""
    values = {migrated_key(key): value for key, value in values.items()}
    return read_yaml(path, FleetFile).with_values(values).fleet


def group_vehicle(group: GroupVehicle, default: str, folder: Path | None = None) -> Vehicle:
    """With the group's payload and driver."""
    vehicle = load_vehicle(group.vehicle or default, folder)
    if driver := (group.route and group.route.driver) or group.driver:
        vehicle = vehicle.with_values({"driving.style": driver}, vehicle.name)
    return group.loaded(vehicle)


def scheduled_trips(
    group: Group, folder: Path, edge_end: EdgeEnd | None = None
) -> list[ScheduledTrip]:
    """From the group's table or list. Without `edge_end` the map has no roads."""
    if isinstance(group.trips, str):
        return _from_table(group, named_path(folder, group.trips))
    return [
        scheduled_trip(group, entry, group.depart_s + number * group.interval_s, edge_end)
        for number, entry in enumerate(group.trips or ())
    ]


def scheduled_trip(
    group: GroupSettings, entry: TripEntry, depart_s: float, edge_end: EdgeEnd | None = None
) -> ScheduledTrip:
    """What the entry leaves open comes from the group, and from `depart_s`."""

    def end(place: Point | str, is_start: bool) -> tuple[Point, float | None]:
        if not isinstance(place, str):
            return place, None
        if edge_end is None:
            raise InputError(f"'{place[:60]}' is not a point, and there are no roads; write [x, y]")
        return edge_end(place, is_start, group.coordinates)

    (start, leaving), (goal, arriving) = end(entry.start, True), end(entry.to, False)
    leaving = leaving if entry.heading_rad is None else entry.heading_rad
    vias = tuple(stop.at for stop in entry.stops)
    return ScheduledTrip(
        Trip(start, goal, vias, leaving, arriving, entry.name, group.coordinates),
        depart_s if entry.depart_s is None else entry.depart_s,
        tuple(group.dwell_s if stop.dwell_s is None else stop.dwell_s for stop in entry.stops),
        entry.speed_mps,
    )


def _from_table(group: Group, path: Path) -> list[ScheduledTrip]:
    table = read_trip_table(path)
    trips = trips_in(table, group.coordinates)
    usual_s = group.depart_s + group.interval_s * np.arange(len(table))
    departures_s = _times_s(table, DEPARTURE_COLUMNS, usual_s)
    dwells_s = np.full(len(table), group.dwell_s).tolist()
    if any(trip.vias for trip in trips):  # or else the column is left over, and named
        dwells_s = _times_s(table, DWELL_COLUMNS, np.array(dwells_s))
    table.warn_of_unused(LABEL_COLUMNS)
    return [
        ScheduledTrip(trip, depart_s, (dwell_s,) * len(trip.vias))
        for trip, depart_s, dwell_s in zip(trips, departures_s, dwells_s, strict=True)
    ]


def _times_s(table: Table, names: tuple[str, ...], default_s: Floats) -> list[float]:
    column = next((name for name in names if name in table), None)
    given_s = table.numbers(column, blank=math.nan) if column else default_s
    for row in np.flatnonzero((given_s < 0) | (given_s > LONGEST_S)).tolist():
        raise InputError(f"{table.where(row)}: {column} must be from 0 to {LONGEST_S:g} s")
    return np.where(np.isnan(given_s), default_s, given_s).tolist()
