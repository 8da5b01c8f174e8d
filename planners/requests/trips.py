"""Trips, and the tables that list them."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError, warn
from navcore.io.output.files import PathLike
from navcore.io.tables.reader import Aliases, Table, column_key, read_table
from navcore.limits import Limit
from planners.requests.trip_vehicles import TripVehicle, loaded_vehicles, trip_vehicles

if TYPE_CHECKING:
    from plant.vehicle import Vehicle
    from terrain.frames.frame import Frame

Point = tuple[float, float]
Coordinates = Literal["map", "lonlat", "latlon"]

MAX_TRIPS = Limit("trips", 1_000_000, "trips in a batch")
MAX_VIAS = Limit("vias", 1000, "via points in a trip")

MAX_VIA_CELLS = Limit("via_cells", 5_000_000, "rows times via points in a trips table")

_ENDS = {"from": ("from", "start", "origin"), "to": ("to", "goal", "end", "dest", "destination")}
_DEGREES = {"x": ("lon", "lng", "long", "longitude"), "y": ("lat", "latitude")}
_AXES = {"x": ("x", "easting", *_DEGREES["x"]), "y": ("y", "northing", *_DEGREES["y"])}
_ALIASES = {
    f"{end}_{axis}": [
        spelling
        for name, word in itertools.product(names, words)
        for spelling in (f"{word}_{name}", f"{name}_{word}")
    ]
    for (end, words), (axis, names) in itertools.product(_ENDS.items(), _AXES.items())
}
_REQUIRED = ("from_x", "from_y", "to_x", "to_y")
_VIA_COLUMN = re.compile(r"(via|stop|waypoint|wp)(\d{0,6})")
_NAMES = ("name", "trip", "trip_id", "id")
LABEL_COLUMNS = "*name *address id tripid"
"""Patterns of the columns that only say what a trip or a place is called."""


@dataclass(frozen=True)
class Trip:
    """Where to go. Headings count counter-clockwise from the map's x axis; None leaves one free."""

    start: Point
    goal: Point
    vias: tuple[Point, ...] = ()
    start_heading_rad: float | None = None
    goal_heading_rad: float | None = None
    name: str = ""
    coordinates: Coordinates = "map"
    vehicle: "Vehicle | None" = field(default=None, hash=False, repr=False)
    payload_kg: float | None = None
    charge: float | None = None
    """On a `Map`, these three replace the query's for this trip."""

    @property
    def has_own_vehicle(self) -> bool:
        """Or its own payload or charge."""
        return not (self.vehicle is None and self.payload_kg is None and self.charge is None)

    def stops(self) -> list[tuple[str, Point]]:
        """The points in order, each with the words by which a message names it."""
        vias = [(f"via point {number}", via) for number, via in enumerate(self.vias, start=1)]
        return [("the start", self.start), *vias, ("the goal", self.goal)]

    def check(self) -> None:
        MAX_VIAS.check(len(self.vias), "the trip", "split it")
        for label, point in self.stops():
            check_point(point, label)
        for heading in (self.start_heading_rad, self.goal_heading_rad):
            if heading is not None and not math.isfinite(heading):
                raise InputError(f"a heading is {heading}; give a finite angle in radians")
        if self.coordinates not in ("map", "lonlat", "latlon"):
            raise InputError(f"coordinates is '{self.coordinates}'; use map, lonlat or latlon")


class Places(NamedTuple):
    points: list[Point]
    names: list[str]
    coordinates: Coordinates


def written(frame: "Frame", x_m: Floats | float, y_m: Floats | float) -> str:
    """A point of the world frame as users write it, to about a centimetre."""
    digits = 7 if frame.in_degrees else 2
    return ",".join(f"{round(float(v), digits):.12g}" for v in frame.to_map(x_m, y_m))


def check_point(point: Point, label: str) -> None:
    try:
        x, y = point
        finite = math.isfinite(x) and math.isfinite(y)
    except (TypeError, ValueError):
        finite = False
    if not finite:
        raise InputError(f"{label} is {str(point)[:60]}; give a pair of finite numbers")


def read_trips(path: PathLike, coordinates: Coordinates = "map") -> list[Trip]:
    """The trips of a table with the columns `from_x,from_y,to_x,to_y`.

    Optional columns are `name`, `via1_x,via1_y` (or `stop1_x,stop1_y`) and so on, and
    `from_heading_rad` and `to_heading_rad` or the compass's `from_bearing_deg` and
    `to_bearing_deg`, and `vehicle`, `payload_kg` and `charge`. Columns named for longitude and
    latitude (`from_lon`) are read as such, whatever `coordinates` says.
    """
    table = read_trip_table(path)
    trips, rows = trips_in(table, coordinates), trip_vehicles(table)
    table.warn_of_unused(LABEL_COLUMNS)
    if set(rows) == {TripVehicle()}:
        return trips
    vehicles = loaded_vehicles(table, rows, Path(path).parent)
    return [
        replace(trip, vehicle=vehicles.get(own.vehicle or ""), **own.changes)
        for trip, own in zip(trips, rows, strict=True)
    ]


def read_trip_table(path: PathLike, needs_goals: bool = True) -> Table:
    table = read_table(path, _REQUIRED if needs_goals else _REQUIRED[:2], _ALIASES)
    MAX_TRIPS.check(len(table), path, "split the table")
    if not len(table):
        raise InputError(f"{path}: has no trips below its header; add one a row")
    return table


def trips_in(
    table: Table, coordinates: Coordinates = "map", needs_goals: bool = True
) -> list[Trip]:
    """Without `needs_goals`, a goal that is left out is NaN."""
    has_goals = needs_goals or "to_x" in table or "to_y" in table
    if _is_in_degrees(table, _REQUIRED if has_goals else _REQUIRED[:2]):
        coordinates = "lonlat"
    from_x, from_y = (table.numbers(column).tolist() for column in _REQUIRED[:2])
    to_x = to_y = [math.nan] * len(table)
    if has_goals:
        blank = None if needs_goals else math.nan
        to_x, to_y = (table.numbers(column, blank).tolist() for column in _REQUIRED[2:])
    names = next((table.texts(name) for name in _NAMES if name in table), [""] * len(table))
    vias, leaving, arriving = _vias(table), _headings(table, "from"), _headings(table, "to")
    return [
        Trip(
            (from_x[row], from_y[row]),
            (to_x[row], to_y[row]),
            vias[row],
            leaving[row],
            arriving[row],
            names[row],
            coordinates,
        )
        for row in range(len(table))
    ]


def read_points(path: PathLike, coordinates: Coordinates = "map") -> Places:
    """The points of a table with the columns `x,y` (or `lon,lat`), and optionally `name`."""
    table = read_point_table(path)
    if not len(table):
        raise InputError(f"{path}: has no points below its header; add one a row")
    places = points_in(table, coordinates)
    table.warn_of_unused(LABEL_COLUMNS)
    return places


def read_point_table(path: PathLike, aliases: Aliases | None = None) -> Table:
    """`aliases` are for the further columns that the caller will read."""
    return read_table(path, ("x", "y"), {**_AXES, **(aliases or {})})


def points_in(table: Table, coordinates: Coordinates, blank: float | None = None) -> Places:
    """An empty coordinate takes `blank`, or is an error without it."""
    if _is_in_degrees(table, ("x", "y")):
        coordinates = "lonlat"
    x, y = (table.numbers(axis, blank).tolist() for axis in "xy")
    numbers = [str(row + 1) for row in range(len(table))]
    names = next((table.texts(name) for name in _NAMES if name in table), numbers)
    return Places(list(zip(x, y, strict=True)), names, coordinates)


def _is_in_degrees(table: Table, columns: Sequence[str]) -> bool:
    if len(set(map(table.is_named_for_degrees, columns))) > 1:
        raise InputError(f"{table.name}: mixes x and y with longitude and latitude; use one kind")
    return any(map(table.is_in_degrees, columns))


def via_stems(table: Table, place: str = "") -> list[str]:
    """What the names of each via point's columns begin with, in order: `via1`, `stop2`.

    `place` ends the name of a column that may stand for the two coordinates.
    """
    found = (_VIA_COLUMN.match(column_key(name)) for name in table.header)
    numbers = {(int(each[2] or 0), each[1] + each[2]) for each in found if each}
    stems = [
        stem
        for _, stem in sorted(numbers)
        if any(_via_columns(table, stem)) or (place and f"{stem}_{place}" in table)
    ]
    MAX_VIAS.check(len(stems), table.name, "split the trips")
    MAX_VIA_CELLS.check(len(stems) * len(table), table.name, "split the table")
    if len(words := {stem.rstrip("0123456789") for stem in stems}) > 1:
        raise InputError(
            f"{table.name}: has {' and '.join(sorted(words))} columns, so their order is not "
            "clear; number them all as via1, via2 and so on"
        )
    return stems


def _via_columns(table: Table, stem: str) -> list[str | None]:
    names = ([f"{stem}_{name}" for name in _AXES[axis]] for axis in "xy")
    return [next(filter(table.columns.matches, spellings), None) for spellings in names]


def via_points(table: Table) -> dict[str, tuple[Floats, Floats]]:
    """Each via point's x and y in all rows, by its stem; NaN where a row has none."""
    points = {}
    for stem in via_stems(table):
        x_name, y_name = _via_columns(table, stem)
        x = table.numbers(x_name or f"{stem}_x", blank=math.nan)
        y = table.numbers(y_name or f"{stem}_y", blank=math.nan)
        for row in np.flatnonzero(np.isnan(x) != np.isnan(y)).tolist():
            raise InputError(f"{table.where(row)}: {stem} has only one coordinate; give both")
        points[stem] = x, y
    return points


def _vias(table: Table) -> list[tuple[Point, ...]]:
    vias: list[tuple[Point, ...]] = [()] * len(table)
    for x, y in via_points(table).values():
        for row in np.flatnonzero(~np.isnan(x)).tolist():
            vias[row] += ((float(x[row]), float(y[row])),)
    return vias


def _headings(table: Table, end: str) -> list[float | None]:
    angles: Floats = np.full(len(table), math.nan)
    if table.columns.exact(f"{end}_heading_rad"):  # in degrees, it may be the compass's
        angles = table.numbers(f"{end}_heading_rad", blank=math.nan)
    elif f"{end}_bearing_deg" in table:
        angles = np.radians(90 - table.numbers(f"{end}_bearing_deg", blank=math.nan))
    elif unclear := [n for n in ("heading", "heading_deg", "bearing") if f"{end}_{n}" in table]:
        table.texts(f"{end}_{unclear[0]}")  # named here, and so not again as left over
        warn(
            f"{table.name}: the '{end}' heading is not used, as its convention is unclear; "
            f"name the column {end}_heading_rad or {end}_bearing_deg"
        )
    return [None if math.isnan(angle) else angle for angle in angles.tolist()]
