"""Writes routes, matrices and reach in the format that a file's extension names."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.io.files import PathLike, atomic_write, write_text
from navcore.io.table_output import write_csv
from planners.isochrone import Reach
from planners.matrix import Matrix
from planners.route import Route
from terrain.frame import Frame
from terrain.geojson import write_geojson

if TYPE_CHECKING:
    from terrain.heights import Terrain

ROUTE_SUFFIXES = (".geojson", ".json", ".gpx", ".csv", ".png")
MATRIX_SUFFIXES = (".csv", ".json")
REACH_SUFFIXES = (".geojson", ".json", ".tif", ".tiff", ".png")
GPX_NAMESPACE = "http://www.topografix.com/GPX/1/1"
_CSV_FIELDS = ("distance_m", "heading_rad", "speed_mps", "time_s", "energy_kj", "charge")


def _suffix(path: PathLike, suffixes: Sequence[str]) -> str:
    """The file's extension, if it names one of these formats."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise InputError(f"{path}: its extension names no format; use {', '.join(suffixes)}")
    return suffix


def write_routes(
    routes: Sequence[Route],
    path: PathLike,
    terrain: "Terrain | None" = None,
    roads: Sequence[Floats] = (),
) -> None:
    """GeoJSON, GPX, CSV or a PNG. The picture shows `terrain`, and `roads` (world x, y lines)."""
    suffix = _suffix(path, ROUTE_SUFFIXES)
    if suffix == ".png":
        from planners.pictures import draw_routes

        draw_routes(path, routes, terrain, roads)
        return
    writers: Mapping[str, Callable[..., None]] = {".gpx": _write_gpx, ".csv": _write_points}
    writers.get(suffix, _write_lines)(path, routes)


def write_matrix(
    matrix: Matrix,
    path: PathLike,
    origins: Sequence[str] | None = None,
    destinations: Sequence[str] | None = None,
) -> None:
    """JSON, or CSV with one pair a row. The ends are numbered from 1 unless they are named."""
    if _suffix(path, MATRIX_SUFFIXES) == ".json":
        write_text(path, json.dumps(matrix.summary()) + "\n")
        return

    def rows() -> Iterator[tuple[object, ...]]:
        for (i, j), cost in np.ndenumerate(matrix.cost):
            status = "invalid" if math.isnan(cost) else "unreachable" if math.isinf(cost) else "ok"
            ends = origins[i] if origins else i + 1, destinations[j] if destinations else j + 1
            yield *ends, status, float(cost) if status == "ok" else math.nan

    write_csv(path, ("origin", "destination", "status", f"cost_{matrix.unit.lower()}"), rows())


def write_reach(reach: Reach, path: PathLike, terrain: "Terrain | None" = None) -> None:
    """Polygons as GeoJSON, the cost raster as GeoTIFF, or a PNG of both on `terrain`."""
    suffix = _suffix(path, REACH_SUFFIXES)
    if suffix == ".png":
        from planners.pictures import draw_reach

        draw_reach(path, reach, terrain)
    elif suffix in (".tif", ".tiff"):
        from terrain.raster.writer import write_geotiff

        if reach.grid is None or reach.cost is None:
            raise InputError(f"{path}: reach on roads has no cost raster; write .geojson or .png")
        write_geotiff(path, reach.grid, {"cost": reach.cost}, reach.unit)
    else:
        import shapely

        parts = [part for part in (reach.area, reach.lines) if part is not None]
        shapes = [shapely.orient_polygons(part).__geo_interface__ for part in parts]
        write_geojson(path, reach.frame, [(shape, reach.summary()) for shape in shapes])


def _write_lines(path: PathLike, routes: Sequence[Route]) -> None:
    def line(route: Route) -> dict[str, Any]:
        points = route.map_points()
        return {"type": "LineString", "coordinates": points if len(points) > 1 else points[[0, 0]]}

    features = (
        (line(route) if route.ok else None, {"trip": number, **route.summary()})
        for number, route in enumerate(routes, start=1)
    )
    write_geojson(path, next((route.frame for route in routes if route.ok), Frame()), features)


def _write_points(path: PathLike, routes: Sequence[Route]) -> None:
    def rows() -> Iterator[tuple[object, ...]]:
        for number, route in enumerate(routes, start=1):
            columns = np.column_stack([route.map_points(), *(route.path[f] for f in _CSV_FIELDS)])
            yield from ((number, route.name, *row) for row in columns.round(9).tolist())

    write_csv(path, ("trip", "name", "x", "y", "z", *_CSV_FIELDS), rows())


def _write_gpx(path: PathLike, routes: Sequence[Route]) -> None:
    from lxml import etree

    def child(parent: Any, tag: str, text: str | None = None, **attributes: str) -> Any:
        element = etree.SubElement(parent, f"{{{GPX_NAMESPACE}}}{tag}", attributes)
        element.text = text
        return element

    namespaces: Any = {None: GPX_NAMESPACE}
    root = etree.Element(
        f"{{{GPX_NAMESPACE}}}gpx", version="1.1", creator="navsim", nsmap=namespaces
    )
    for number, route in enumerate(routes, start=1):
        if not route.ok:
            continue
        if not route.frame.is_on_earth:
            raise InputError(
                f"{path}: GPX needs longitude and latitude, and the map has no coordinate system; "
                "name one with --crs, or write .geojson or .csv"
            )
        track = child(root, "trk")
        child(track, "name", "".join(filter(str.isprintable, route.name)) or f"trip {number}")
        figures = f"{route.length_m / 1000:.2f} km, {route.time_s:.0f} s, {route.energy_kj:.0f} kJ"
        child(track, "desc", figures)
        segment = child(track, "trkseg")
        lon, lat = route.frame.to_lonlat(route.path["x_m"], route.path["y_m"])
        for east, north, z_m in zip((lon + 180) % 360 - 180, lat, route.path["z_m"], strict=True):
            child(
                child(segment, "trkpt", lat=f"{north:.8f}", lon=f"{east:.8f}"), "ele", f"{z_m:.2f}"
            )
    with atomic_write(path) as scratch:
        scratch.write_bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8"))
