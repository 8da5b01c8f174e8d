"""Lines that a user has drawn or recorded, and the files that hold them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Floats
from navcore.errors import InputError, errors_within, warn
from navcore.io.output.files import PathLike
from navcore.io.tables.numerals import parse_number
from navcore.io.tables.reader import TEXT_SUFFIXES
from navcore.io.tables.workbooks import file_and_sheet
from navcore.io.usage import Usage, printable
from navcore.limits import Limit
from planners.requests.trips import LABEL_COLUMNS, Point, points_in, read_point_table
from terrain.frames.geodesy import WGS84
from terrain.grid import Grid
from terrain.surfaces.polygons import HARMLESS_PROPERTIES, on_map

MAX_LINES = Limit("checked_lines", 10_000, "lines to check")
MAX_POINTS = Limit("checked_points", 200_000, "points in the lines to check")
"""So many fit in one gRPC message."""
_LINE_COLUMNS = ("line", "track", "trip")
_FROM_THE_MAP = (
    "z zm *elevation* *altitude* height* time* speed* distance* heading* energykj charge"
)
"""Columns of a recorded or exported line, whose values come from the map and the vehicle here."""


@dataclass(frozen=True, eq=False)
class DrawnLine:
    """A line to be judged, from its first point to its last."""

    points: ArrayLike
    """[points, 2], in map coordinates."""
    name: str = ""

    def xy(self) -> Floats:
        try:
            points = np.array(self.points, float)
        except (TypeError, ValueError):
            points = np.zeros(0)
        if points.ndim != 2 or points.shape[1] not in (2, 3) or not np.isfinite(points).all():
            raise InputError("a line's points are not pairs of finite numbers; give [[x, y], ...]")
        return points[:, :2]


Lines = PathLike | Sequence[DrawnLine]
"""Lines, or a file of them."""
_Found = tuple[Any, str, str]
"""A shapely line, its name, and its coordinate system or ""."""


def drawn_lines(lines: Lines, grid: Grid | None, has_roads: bool) -> list[DrawnLine]:
    """The lines for a map with this raster, read if they are in a file."""
    if has_roads or grid is None:
        raise InputError(
            "a line is checked against a height raster, and this map has roads; give the raster "
            "alone, or lay the line on the roads with `navsim match`"
        )
    is_file = isinstance(lines, str) or not isinstance(lines, Sequence)
    where = lines if is_file else "lines"
    found: list[DrawnLine] = _read(lines, grid) if is_file else list(lines)  # type: ignore[arg-type]
    MAX_LINES.check(len(found), where, "split them")
    MAX_POINTS.check(sum(len(line.xy()) for line in found), where, "simplify or split them")
    return found


def _read(path: PathLike, grid: Grid) -> list[DrawnLine]:
    import shapely

    name = file_and_sheet(str(path))[0].lower().removesuffix(".gz")
    is_gpx, is_table = name.endswith(".gpx"), name.endswith((*TEXT_SUFFIXES, ".xlsx"))
    found = list((_gpx_lines if is_gpx else _table_lines if is_table else _gis_lines)(path))
    if not found:
        what = "track or route" if is_gpx else "line"
        raise InputError(f"{path}: holds no {what} of two or more points; draw one")
    MAX_LINES.check(len(found), path, "split the file")
    drawn, names, systems = (np.array(column, object) for column in zip(*found, strict=True))
    if (is_gpx or is_table) and any(systems) and not grid.frame.is_on_earth:
        raise InputError(f"{path}: the map has no coordinate system to place it in; give --crs")
    with errors_within(str(path)):
        placed = on_map(drawn, systems, grid)
    if not all(line.geom_type == "LineString" and not line.is_empty for line in placed):
        raise InputError(f"{path}: a line reaches too far from the map to be placed; remove it")
    points = (shapely.get_coordinates(line) for line in placed)
    return [DrawnLine(*line) for line in zip(points, names, strict=True)]


def _gpx_lines(path: PathLike) -> Iterator[_Found]:
    """Each track, with its segments joined, and each route. The map gives heights and speeds."""
    import shapely

    from navcore.io.xml_files import place, read_xml

    def degrees(point: Any, axis: str, most: float) -> float:
        text = point.get(axis) or ""
        try:
            value = parse_number(text, "," if "," in text else ".")
        except ValueError:
            value = np.nan
        if not abs(value) <= most:
            raise InputError(
                f"{place(point)}: {axis} is '{printable(text)}'; give degrees within ±{most}"
            )
        return value

    for line in read_xml(path).iter("{*}trk", "{*}rte"):
        points = list(line.iter("{*}trkpt", "{*}rtept"))
        MAX_POINTS.check(len(points), place(line), "simplify or split it")
        if len(points) < 2:
            warn(f"{place(line)}: has fewer than two points and is left out")
            continue
        lonlat = [(degrees(point, "lon", 180), degrees(point, "lat", 90)) for point in points]
        yield shapely.LineString(lonlat), printable(line.findtext("{*}name", "").strip()), WGS84


def _table_lines(path: PathLike) -> Iterator[_Found]:
    """The rows in their order. Another value under `line`, `track` or `trip` begins a new one."""
    import shapely

    table = read_point_table(path)
    MAX_POINTS.check(len(table), path, "simplify or split it")
    places = points_in(table, "map")
    names = next((table.texts(key) for key in _LINE_COLUMNS if key in table), [""] * len(table))
    table.warn_of_unused(f"{LABEL_COLUMNS} {_FROM_THE_MAP}")
    crs = WGS84 if places.coordinates == "lonlat" else ""
    lines: list[tuple[str, list[Point]]] = []
    for name, point in zip(names, places.points, strict=True):
        # A name may stand in a line's first row alone.
        if not lines or name.casefold() not in ("", lines[-1][0].casefold()):
            lines.append((name, []))
        lines[-1][1].append(point)
    for name, points in lines:
        if len(points) > 1:
            yield shapely.LineString(points), printable(name), crs
        elif name:
            warn(f"{path}: '{printable(name)}' has only one point and is left out")


def _gis_lines(path: PathLike) -> Iterator[_Found]:
    """The parts of a feature that follow on each other are one line."""
    import shapely

    from terrain.vector.reader import read_features

    usage, others = Usage(), []
    for geometry, properties, where, crs in read_features(path, usage):
        parts = shapely.get_parts(shapely.get_parts(geometry))
        lines = [p for p in parts if p.geom_type in ("LineString", "LinearRing") and p.coords]
        if len(lines) < len(parts) or not lines:
            others.append(where)
        name = printable(str(properties.get("name") or ""))
        yield from ((shapely.LineString(points), name, crs or "") for points in _joined(lines))
    if others:
        more = f" and {len(others) - 1} more" * (len(others) > 1)
        warn(f"{others[0]}{more}: only lines are checked, and other shapes are left out")
    usage.warn_of_unused(path, HARMLESS_PROPERTIES, "properties that a checked line does not use")


def _joined(lines: list[Any]) -> list[list[Any]]:
    joined: list[list[Any]] = []
    for line in lines:
        if joined and joined[-1][-1] == line.coords[0]:
            joined[-1] += line.coords[1:]
        else:
            joined.append(list(line.coords))
    return joined
