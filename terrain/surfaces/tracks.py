"""Tracks: lines of drivable ground that are too narrow for a terrain's cells to show."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Bytes, Floats, Ints
from terrain.grid import Grid
from terrain.surfaces.polygons import Area, number_property

DEFAULT_WIDTH_M = 4.0
"""A single lane with its shoulders (an estimate)."""
WIDE_CELLS = 3
"""A strip that is this many cells wider than the default keeps whole cells to drive on, at any
bearing, and is ground like any other."""
_CORE_SHARE = 0.1
_METRES = re.compile(r"\s*(\d{1,3}(?:\.\d+)?)\s*m?\s*")


class TrackLine(NamedTuple):
    """Geometries are in map coordinates."""

    centre: Any
    width_m: float
    strip: Any

    def is_narrow(self, grid: Grid) -> bool:
        return self.width_m < DEFAULT_WIDTH_M + WIDE_CELLS * max(grid.cell_size_m)


@dataclass(frozen=True, eq=False)
class Tracks:
    """The arrays have a row for each surface class that each track has in each cell."""

    lines: list[TrackLine]
    cells: Ints
    """Flat indices in the terrain."""
    classes: Bytes
    widths_m: Floats

    def at_least(self, width_m: float) -> "Tracks | None":
        lines, kept = [t for t in self.lines if t.width_m >= width_m], self.widths_m >= width_m
        rows = self.cells[kept], self.classes[kept], self.widths_m[kept]
        return Tracks(lines, *rows) if kept.any() else None


def widened_line(area: Area, grid: Grid) -> TrackLine | None:
    """The line of a feature that its `radius_m` has widened, if it was one."""
    radius_m = number_property(area, "radius_m", 0, 1e6)
    if not radius_m:
        return None
    # Shrinking it again leaves a thin core. That of a point is short, that of a polygon is thick.
    strip = _in_world(area.geometry, grid)
    core = strip.buffer((_CORE_SHARE - 1) * radius_m)
    if core.length < radius_m or core.area > 1.5 * _CORE_SHARE * strip.area:
        return None
    return TrackLine(_on_map(core, grid), 2 * radius_m, area.geometry)


def track_line(area: Area, grid: Grid) -> TrackLine | None:
    """A feature of a file of tracks, if it is a line."""
    if area.geometry.area or not area.geometry.length:
        return widened_line(area, grid)
    # OpenStreetMap's `width` is free text, which counts where it is plain metres.
    tagged = _METRES.fullmatch(str(area.properties.get("width", "")))
    width_m = number_property(area, "width_m", 0.1, 1000) or (tagged and float(tagged[1]))
    width_m = width_m or DEFAULT_WIDTH_M
    strip = _in_world(area.geometry, grid).buffer(width_m / 2)
    return TrackLine(area.geometry, width_m, _on_map(strip, grid))


def onto_lines(points_m: Floats, centres: Any, grid: Grid) -> Floats:
    """World points, each moved to the nearest of the centre lines in an `STRtree`."""
    import shapely

    points = shapely.points(*grid.frame.to_map(*points_m.T))
    nearest = centres.geometries[centres.nearest(points)]
    moved = shapely.get_coordinates(shapely.shortest_line(nearest, points))[::2]
    return np.column_stack(grid.frame.to_world(*moved.T))


def _in_world(geometry: Any, grid: Grid) -> Any:
    import shapely

    return shapely.transform(geometry, grid.frame.to_world, interleaved=False)


def _on_map(geometry: Any, grid: Grid) -> Any:
    import shapely

    return shapely.transform(geometry, grid.frame.to_map, interleaved=False)
