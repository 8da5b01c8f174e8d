"""Writes routes, matrices and reach in the format that a file's extension names."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.io.output.files import PathLike, write_text
from navcore.io.tables.writer import write_csv
from planners.isochrone import Reach
from planners.matrix import Matrix
from planners.output.features import LAYERS, route_features, stretch_features
from planners.output.gpx import write_gpx
from planners.route import Route
from terrain.frames.frame import Frame
from terrain.frames.geojson import write_geojson

if TYPE_CHECKING:
    from terrain.heights import Terrain

ROUTE_SUFFIXES = (".geojson", ".json", ".gpkg", ".gpx", ".csv", ".png")
STRETCH_SUFFIXES = (".geojson", ".json", ".gpkg")
MATRIX_SUFFIXES = (".csv", ".json")
REACH_SUFFIXES = (".geojson", ".json", ".tif", ".tiff", ".png")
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
    """GeoJSON, GeoPackage, GPX, CSV, or a PNG that shows `terrain` and `roads` (world x, y)."""
    suffix = _suffix(path, ROUTE_SUFFIXES)
    if suffix == ".png":
        from planners.output.pictures import draw_routes

        lines = [line for n, route in enumerate(routes, start=1) for line in route.lines(n)]
        draw_routes(path, lines, _frame(routes), terrain, roads)
        return
    writers: Mapping[str, Callable[..., None]] = {
        ".gpkg": _write_geopackage,
        ".gpx": write_gpx,
        ".csv": _write_points,
    }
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

    tables = {
        f"cost_{matrix.unit.lower()}": matrix.cost,
        **matrix.metrics,
        **matrix.amounts,
        **{f"energy_kj_at_{kg:g}_kg": table for kg, table in matrix.energy_by_payload_kj.items()},
    }

    def rows() -> Iterator[tuple[object, ...]]:
        for (i, j), cost in np.ndenumerate(matrix.cost):
            status = "invalid" if math.isnan(cost) else "unreachable" if math.isinf(cost) else "ok"
            ends = origins[i] if origins else i + 1, destinations[j] if destinations else j + 1
            values = (float(t[i, j]) if status == "ok" else math.nan for t in tables.values())
            yield *ends, status, *values

    write_csv(path, ("origin", "destination", "status", *tables), rows())


def write_reach(reach: Reach, path: PathLike, terrain: "Terrain | None" = None) -> None:
    """Polygons as GeoJSON, the cost raster as GeoTIFF, or a PNG of both on `terrain`."""
    suffix = _suffix(path, REACH_SUFFIXES)
    if suffix == ".png":
        from planners.output.pictures import draw_reach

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


def write_stretches(routes: Sequence[Route], path: PathLike) -> None:
    """The routes' stretches alone, as GeoJSON or as a GeoPackage."""
    if _suffix(path, STRETCH_SUFFIXES) == ".gpkg":
        _write_geopackage(path, routes, ["stretches"])
    else:
        write_geojson(path, _frame(routes), stretch_features(routes))


def _frame(routes: Sequence[Route]) -> Frame:
    frames = [route.frame for route in routes if route.has_path] or [
        route.frame for route in routes
    ]
    return frames[0] if frames else Frame()


def _write_lines(path: PathLike, routes: Sequence[Route]) -> None:
    write_geojson(path, _frame(routes), route_features(routes))


def _write_geopackage(
    path: PathLike, routes: Sequence[Route], layers: Iterable[str] = LAYERS
) -> None:
    from terrain.vector.geopackage import write_geopackage

    write_geopackage(path, _frame(routes), {name: list(LAYERS[name](routes)) for name in layers})


def _write_points(path: PathLike, routes: Sequence[Route]) -> None:
    def rows() -> Iterator[tuple[object, ...]]:
        for number, route in enumerate(routes, start=1):
            columns = np.column_stack([route.map_points(), *(route.path[f] for f in _CSV_FIELDS)])
            yield from ((number, route.name, *row) for row in columns.round(9).tolist())

    write_csv(path, ("trip", "name", "x", "y", "z", *_CSV_FIELDS), rows())
