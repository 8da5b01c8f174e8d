"""Areas and obstacles from vector files, and the cells that they touch."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from navcore.arrays import Bools
from navcore.errors import InputError, errors_within, warn
from navcore.io.output.files import PathLike
from navcore.io.usage import Usage
from terrain.frames.geodesy import WGS84
from terrain.grid import Grid

PIECES_PER_SIDE = 32
"""A straight edge is cut into this many before it is projected, as it then bends."""
INSET_CELLS = 1e-6
MAX_LISTED = 5
HARMLESS_PROPERTIES = """
    name name:* title label id *_id @id fid gid objectid description note* comment* source author
    created* updated* stroke* fill* marker-* *colo*r *opacity style* icon* shape_area shape_leng*
    descriptio shape_le* altitudemo* tessellate extrude visibility draworder
"""
"""Properties that label or draw a feature, or that a GIS adds for its own use."""


@dataclass(frozen=True)
class Area:
    geometry: Any
    """A valid shapely geometry in map coordinates."""
    properties: Mapping[str, Any] = field(default_factory=dict)
    where: str = "area"
    """How a message names it."""


def read_areas(path: PathLike, grid: Grid) -> list[Area]:
    """The features of a GeoJSON, GeoPackage, Shapefile or KML file, in `grid`'s map coordinates.

    They are in the system that the file names; otherwise in longitude and latitude, or in the
    map's own coordinates if only that puts them on the map. A `radius_m` property widens a
    point or a line, and other properties are named in a warning. Invalid polygons are repaired,
    with a warning too.
    """
    with open_areas(path, grid, "an obstacle") as areas:
        return areas


@contextmanager
def open_areas(path: PathLike, grid: Grid, purpose: str) -> Iterator[list[Area]]:
    """As `read_areas`, but properties that are looked up within the block count as used."""
    usage = Usage()
    yield _read(path, grid, usage)
    usage.warn_of_unused(path, HARMLESS_PROPERTIES, f"properties that {purpose} does not use")


def _read(path: PathLike, grid: Grid, usage: Usage) -> list[Area]:
    import shapely

    from terrain.vector.reader import read_features

    features = read_features(path, usage)
    if empty := [feature.where for feature in features if feature.geometry.is_empty]:
        warn(f"{_listed(empty)}: has no geometry and is left out")
    features = [feature for feature in features if not feature.geometry.is_empty]
    if not features:
        warn(f"{path}: holds no features")
        return []
    areas = [Area(feature.geometry, feature.properties, feature.where) for feature in features]
    drawn = np.array([area.geometry for area in areas], object)
    if broken := np.flatnonzero(~shapely.is_valid(drawn)).tolist():
        reason = shapely.is_valid_reason(drawn[broken[0]])
        warn(f"{_listed([areas[i].where for i in broken])}: is invalid ({reason}) and was repaired")
    with errors_within(str(path)):
        placed = on_map(drawn, np.array([feature.crs or "" for feature in features], object), grid)
    return [
        Area(_widened(_repaired(geometry), area, grid), area.properties, area.where)
        for geometry, area in zip(placed, areas, strict=True)
        if not geometry.is_empty
    ]


def touched_cells(grid: Grid, geometries: Iterable[Any]) -> Bools:
    """The cells that any of the shapely geometries reaches into, however thin it is."""
    touched = np.zeros(grid.shape, np.uint8)
    burn(grid, [(geometry, 1) for geometry in geometries], touched, whole_cells=True)
    return touched.view(bool)


def burn(grid: Grid, shapes: list[tuple[Any, int]], plane: np.ndarray, whole_cells: bool) -> None:
    """Write each geometry's value into the cells that it touches, or whose centres it holds."""
    import shapely
    from rasterio.features import rasterize

    def to_cells(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        row, col = grid.map_to_cell(x, y)
        return col + 0.5, row + 0.5

    # Clipping spares GDAL coordinates that overflow its integers.
    extent = shapely.box(-1, -1, grid.shape[1] + 1, grid.shape[0] + 1)
    pieces = []
    for geometry, value in shapes:
        if not isinstance(geometry, shapely.Geometry):
            raise InputError(f"{str(geometry)[:60]} is not a shapely geometry")
        in_cells = _repaired(shapely.transform(geometry, to_cells, interleaved=False))
        for part in _parts(in_cells & extent):
            pieces.append((_inset(part), value))
    if pieces:
        rasterize(pieces, out=plane, all_touched=whole_cells)


def _inset(part: Any) -> Any:
    """A polygon whose edge lies on a cell boundary does not touch the cell beyond it. One too thin
    for that rule is drawn with its outline, which always takes cells."""
    import shapely

    if part.geom_type != "Polygon":
        return part
    inset = part.buffer(-INSET_CELLS, join_style="mitre")
    if inset.geom_type == "Polygon" and inset.area and abs(inset.length - part.length) < 0.1:
        return inset
    return shapely.GeometryCollection([part, *_parts(part.boundary)])


def _parts(geometry: Any) -> Iterator[Any]:
    if hasattr(geometry, "geoms"):
        for part in geometry.geoms:
            yield from _parts(part)
    elif not geometry.is_empty:
        yield geometry


def _repaired(geometry: Any) -> Any:
    """Overlapping rings and parts are merged, and collapsed ones stay as lines."""
    import shapely

    if geometry.is_valid:
        return geometry
    solid = shapely.make_valid(geometry, method="structure")
    return shapely.union_all([solid, shapely.make_valid(geometry)])


def on_map(drawn: np.ndarray, systems: np.ndarray, grid: Grid) -> np.ndarray:
    """In map coordinates. `systems` has each geometry's own, or "" where its layer names none.

    One that is so far away that the map's projection cannot hold it comes out empty.
    """
    import shapely

    from terrain.vector.projecting import projected_near

    frame, extent = grid.frame, shapely.box(*grid.bounds)

    def projected(geometries: np.ndarray, source: str) -> np.ndarray:
        west, south, east, north = shapely.bounds(geometries).T
        piece = np.maximum(np.hypot(east - west, north - south), 1e-9) / PIECES_PER_SIDE
        can_split = shapely.is_valid(geometries)
        dense = geometries.copy()
        dense[can_split] = shapely.segmentize(geometries[can_split], piece[can_split])
        return projected_near(dense, source, grid)

    def meets_map(geometries: np.ndarray) -> bool:
        return bool(shapely.intersects(shapely.envelope(geometries), extent).any())

    def reading(geometries: np.ndarray, unnamed: str) -> np.ndarray:
        placed = geometries.copy()
        for crs in set(systems) if frame.is_on_earth else ():
            if source := crs or unnamed:
                placed[systems == crs] = projected(geometries[systems == crs], source)
        return placed

    for unnamed in (WGS84, ""):
        if meets_map(placed := reading(drawn, unnamed)):
            return placed
    is_swapped = meets_map(reading(shapely.transform(drawn, lambda xy: xy[:, ::-1]), WGS84))
    remedy = "swap them: x or longitude first" if is_swapped else "check its coordinates"
    raise InputError(f"none of its features lies on the map; {remedy}")


def _widened(geometry: Any, area: Area, grid: Grid) -> Any:
    import shapely

    radius_m = number_property(area, "radius_m", 0, 1e6)
    if not radius_m:
        return geometry
    on_ground = shapely.transform(geometry, grid.frame.to_world, interleaved=False)
    if not np.isfinite(shapely.get_coordinates(on_ground)).all():
        raise InputError(f"{area.where}: lies outside the map's coordinate system; check its place")
    return shapely.transform(on_ground.buffer(radius_m), grid.frame.to_map, interleaved=False)


def number_property(area: Area, name: str, least: float, most: float) -> float | None:
    """A feature's numeric property, if it has one."""
    value = area.properties.get(name)
    if value is None or value == "":
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not least <= number <= most:
        raise InputError(
            f"{area.where}: {name} is {str(value)[:40]}; give a number from {least:g} to {most:g}"
        )
    return number


def _listed(places: list[str]) -> str:
    others = [place.rpartition(", feature ")[2] for place in places[1:MAX_LISTED]]
    more = f" and {len(places) - MAX_LISTED} more" if len(places) > MAX_LISTED else ""
    return ", ".join([places[0], *others]) + more
