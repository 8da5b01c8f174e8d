"""Builds the surface layer from land cover with its class table, the sea, areas and tracks."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Bools, Bytes, Ints
from navcore.errors import InputError, warn
from navcore.io.output.files import PathLike
from navcore.io.tables.reader import Table, read_table
from navcore.limits import Limit
from terrain.coast import sea_of
from terrain.grid import Grid
from terrain.heights import MAX_CELLS, Terrain
from terrain.records import SurfaceClass
from terrain.surfaces.cell_classes import MAX_REFINEMENT
from terrain.surfaces.layers import LayeredSurface, SurfaceArea
from terrain.surfaces.polygons import Area, burn, number_property, open_areas
from terrain.surfaces.soils import soil_name
from terrain.surfaces.surface import Surface, plain_classes
from terrain.surfaces.tracks import TrackLine, Tracks, track_line, widened_line
from terrain.surfaces.worldcover import WORLDCOVER, worldcover_classes

MAX_CLASSES = 85
"""A class is stored in a byte, in which planners keep three variants of each."""
MAX_REFINED_CELLS = Limit("surface_cells", 64_000_000, "cells in a refined surface layer")
AREA_CELL_M = 0.5
"""Areas are drawn on cells of about this size, as far as the limit above allows."""

RANGES = {
    "rolling_coefficient": (0.0005, 0.5),
    "grip": (0.01, 2.0),
    "speed_limit_mps": (0.0, 1000.0),
    "risk": (0.0, 1.0),
}
ALIASES = {
    "class": ("code", "value", "class_id", "id"),
    "rolling_coefficient": ("c_rr", "rolling", "rolling_resistance"),
    "grip": ("mu", "friction"),
    "speed_limit_mps": ("max_speed_mps", "speed_mps"),
}
_LABELS = "*name label* legend title *colo*r rgb* r g b red green blue hex source"
"""Columns that only say how a class is called or drawn."""

Values = tuple[float | None, ...]
"""One for each of `RANGES`; None where it is not given."""
_SEA: Values = (None, None, 0.0, None)
_TRACK: Values = (math.nan, math.nan, math.inf, 0.0)
"""Firm and open whatever lies below, with the vehicle's own rolling resistance and grip."""

Sources = PathLike | Sequence[Area | PathLike] | None


class _Patch(NamedTuple):
    geometry: Any
    values: Values
    line: TrackLine | None


def read_surface(
    terrain: Terrain,
    landcover: PathLike | None = None,
    classes: PathLike | None = None,
    areas: Sources = None,
    tracks: Sources = None,
    soil: str | None = None,
) -> Surface:
    """The surface from a land-cover raster with its table of `classes`, then `areas` and `tracks`.

    The table is "worldcover", or has the column `class` and any of `rolling_coefficient`, `grip`,
    `speed_limit_mps` and `risk`. Areas and tracks (or their files) have those as properties, or a
    `class` from the table. A `soil` of `soils.SOILS` lies wherever they leave values open.
    """
    if landcover is not None and classes is None:
        raise InputError(f"{landcover}: land cover needs a table of its classes; name one")
    grid, sea, soil = terrain.grid, sea_of(terrain), None if soil is None else soil_name(soil)
    if classes == WORLDCOVER:
        legend = worldcover_classes(has_soil=soil is not None)
    else:
        legend = {} if classes is None else read_classes(classes)
    patches = _read_patches(areas, grid, legend, _area_patch, "a surface")
    drawn = tuple(SurfaceArea(patch.geometry, *patch.values) for patch in patches)
    patches += _read_patches(tracks, grid, legend, _track_patch, "a track")
    if landcover is None and not patches and soil is None:
        return Surface.uniform()
    cell_m = AREA_CELL_M if patches else math.inf
    if landcover is not None:
        cell_m = min(cell_m, _cover_cell_m(landcover, grid))
    layer = _Layer.on(grid, cell_m)
    if landcover is not None:
        _paint_cover(layer, landcover, legend, str(classes))
    if sea is not None:
        layer.paint_blocks(sea, _SEA)
    _paint_patches(layer, patches, grid)
    if landcover is None and soil is None and sea is None and layer.classes[1:] == [_TRACK]:
        warn("the tracks are no better than the ground around them; give a soil or land cover")
    surface = layer.surface(soil)
    if soil and not np.logical_or(*surface.left_to_soil.T)[layer.cells].any():
        warn(f"the soil {soil} is not used, as all ground has its own rolling coefficient and grip")
    is_areas_alone = landcover is None and soil is None and len(drawn) == len(patches)
    return replace(surface, areas=drawn, is_areas_alone=is_areas_alone)


def read_classes(path: PathLike) -> dict[float, Values]:
    table = read_table(path, ["class"], ALIASES)
    if not any(name in table for name in RANGES):
        raise InputError(f"{path}: says nothing of its classes; add any of {', '.join(RANGES)}")
    columns = [_checked_column(table, name) for name in RANGES]
    legend: dict[float, Values] = {}
    for row, code in enumerate(table.numbers("class").tolist()):
        values = tuple(column[row] for column in columns)
        if legend.setdefault(code, values) != values:
            raise InputError(f"{table.where(row)}: class {code:g} is listed twice; keep one row")
    table.warn_of_unused(_LABELS, f"those that apply are {', '.join(RANGES)}")
    return legend


def _checked_column(table: Table, name: str) -> list[float | None]:
    if name not in table:
        return [None] * len(table)
    (least, most), values = RANGES[name], table.numbers(name, blank=math.nan)
    for row in np.flatnonzero((values < least) | (values > most)).tolist():
        raise InputError(
            f"{table.where(row)}: {name} is {values[row]:g}; "
            f"give a number from {least:g} to {most:g}"
        )
    return [None if math.isnan(value) else value for value in values.tolist()]


@dataclass
class _Layer:
    """A surface being painted. Classes with the same values are one."""

    grid: Grid
    cells: Bytes
    classes: list[Values]
    factor: int
    """Its cells along one of the terrain's."""
    lines: list[tuple[TrackLine, Ints]] = field(default_factory=list)
    """The narrow tracks, each with the flat indices of its cells."""

    @classmethod
    def on(cls, grid: Grid, cell_m: float) -> "_Layer":
        affordable = math.isqrt(MAX_REFINED_CELLS.value // math.prod(grid.shape))
        wanted = math.ceil(max(grid.cell_size_m) / cell_m - 0.05)
        factor = max(1, min(wanted, affordable, MAX_REFINEMENT))
        grid = grid.refined(factor)
        return cls(grid, np.zeros(grid.shape, np.uint8), [(None,) * len(RANGES)], factor)

    def index(self, values: Values) -> int:
        if values not in self.classes:
            if len(self.classes) == MAX_CLASSES:
                raise InputError(
                    f"the surface has over {MAX_CLASSES} different kinds of ground; "
                    "round the values, so that similar kinds become one"
                )
            self.classes.append(values)
        return self.classes.index(values)

    def paint_blocks(self, covered: Bools, values: Values) -> None:
        """`covered` is on the terrain's grid."""
        blocks = self.cells.reshape(len(covered), self.factor, -1, self.factor)
        np.copyto(blocks, np.uint8(self.index(values)), where=covered[:, None, :, None])

    def surface(self, soil: str | None) -> LayeredSurface:
        plain = plain_classes()[0].item()
        rows = np.array([_overlaid(values, plain) for values in self.classes], SurfaceClass.dtype)
        left = np.array([[value is None for value in values[:2]] for values in self.classes])
        return LayeredSurface(self.grid, self.cells, rows, self._tracks(), soil, left)

    def _tracks(self) -> Tracks | None:
        if not self.lines:
            return None
        width, found = self.grid.shape[1], []
        for _, fine in self.lines:
            rows, cols = (index // self.factor for index in np.divmod(fine, width))
            coarse = rows * (width // self.factor) + cols
            found.append(np.unique(coarse * MAX_CLASSES + self.cells.ravel()[fine]))
        lines = [line for line, _ in self.lines]
        cells, classes = np.divmod(np.concatenate(found), MAX_CLASSES)
        widths_m = np.repeat([line.width_m for line in lines], list(map(len, found)))
        return Tracks(lines, cells, classes.astype(np.uint8), widths_m)


def _overlaid(values: Values, below: Values) -> Values:
    return tuple(old if new is None else new for new, old in zip(values, below, strict=True))


def _read_patches(
    sources: Sources,
    grid: Grid,
    legend: dict[float, Values],
    as_patch: Callable[[Area, Grid, dict[float, Values]], _Patch],
    purpose: str,
) -> list[_Patch]:
    patches = []
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources or ():
        if isinstance(source, Area):
            patches.append(as_patch(source, grid, legend))
            continue
        with open_areas(source, grid, purpose) as areas:
            patches += [as_patch(area, grid, legend) for area in areas]
    return patches


def _area_patch(area: Area, grid: Grid, legend: dict[float, Values]) -> _Patch:
    values = _area_values(area, legend)
    has_class = legend and area.properties.get("class") not in (None, "")
    if all(value is None for value in values) and not has_class:
        raise InputError(f"{area.where}: sets nothing; give it any of {', '.join(RANGES)}")
    return _Patch(area.geometry, values, widened_line(area, grid))


def _track_patch(area: Area, grid: Grid, legend: dict[float, Values]) -> _Patch:
    if (line := track_line(area, grid)) is None:
        raise InputError(f"{area.where}: is not a line; export the tracks alone")
    # Road maps have a `class` of their own, such as "residential".
    is_named = str(area.properties.get("class", ""))[:1].isalpha()
    return _Patch(
        line.strip, _overlaid(_area_values(area, {} if is_named else legend), _TRACK), line
    )


def _area_values(area: Area, legend: dict[float, Values]) -> Values:
    def given(name: str) -> float | None:
        found = (
            number_property(area, key, *RANGES[name]) for key in (name, *ALIASES.get(name, ()))
        )
        return next((value for value in found if value is not None), None)

    values = tuple(map(given, RANGES))
    code = number_property(area, "class", -1e18, 1e18) if legend else None
    if code is not None:
        if code not in legend:
            raise InputError(f"{area.where}: class {code:g} is not in the table; add a row for it")
        return _overlaid(values, legend[code])
    return values


def _paint_patches(layer: _Layer, patches: list[_Patch], terrain_grid: Grid) -> None:
    """Later ones lie on top, and keep what they do not set from the ground below."""
    for geometry, values, line in patches:
        window, part = _window(layer.grid, geometry.bounds)
        cells = layer.cells[window]
        if not cells.size:
            continue
        inside = np.zeros(cells.shape, np.uint8)
        burn(part, [(geometry, 1)], inside, whole_cells=True)
        covered = inside.view(bool)
        painted = np.zeros(MAX_CLASSES, np.uint8)
        for below in np.flatnonzero(np.bincount(cells[covered])).tolist():
            painted[below] = layer.index(_overlaid(values, layer.classes[below]))
        cells[covered] = painted[cells[covered]]
        is_barrier = values[2] == 0 or values[3] == 1
        if line and line.is_narrow(terrain_grid) and not is_barrier:
            rows, cols = (
                at + span.start for at, span in zip(np.nonzero(covered), window, strict=True)
            )
            layer.lines.append((line, rows * layer.grid.shape[1] + cols))


def _window(grid: Grid, bounds: Sequence[float]) -> tuple[tuple[slice, slice], Grid]:
    """The cells around `bounds`, as slices and as a grid of their own."""
    from affine import Affine

    west, south, east, north = bounds
    corners = grid.map_to_cell([west, east] * 2, [south, south, north, north])
    rows, cols = (
        slice(int(np.clip(at.min() - 1, 0, count)), int(np.clip(at.max() + 2, 0, count)))
        for at, count in zip(corners, grid.shape, strict=True)
    )
    shape = rows.stop - rows.start, cols.stop - cols.start
    transform = grid.transform @ Affine.translation(cols.start, rows.start)
    return (rows, cols), Grid(shape, transform, grid.frame)


def _cover_cell_m(path: PathLike, grid: Grid) -> float:
    from terrain.raster.source import open_raster

    with open_raster(path) as dataset:
        if dataset.count == 0 or dataset.count >= 3:
            raise InputError(f"{path}: is not one band of class numbers; export the classes alone")
        crs = dataset.crs.to_wkt() if dataset.crs and grid.frame.crs else grid.frame.crs
        if dataset.crs is None and crs:
            warn(f"{path}: has no coordinate system; it is taken to share the terrain's")
        try:
            centre = dataset.transform @ dataset.transform.translation(
                dataset.width // 2, dataset.height // 2
            )
            return math.sqrt(math.prod(Grid.on_ground((1, 1), centre, crs).cell_size_m))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None


def _cover_blocks(path: PathLike, grid: Grid) -> Iterator[tuple[slice, np.ndarray]]:
    """The class at the centre of each of the grid's cells, by blocks of rows; NaN for none."""
    from rasterio.vrt import WarpedVRT

    from terrain.raster.source import open_raster

    rows, cols = grid.shape
    with open_raster(path) as dataset:
        # With either system unknown, both are taken to be the same one.
        own = grid.frame.crs or dataset.crs or "EPSG:3857"
        source = dataset.crs if dataset.crs and grid.frame.crs else own
        with WarpedVRT(
            dataset, src_crs=source, crs=own, transform=grid.transform, width=cols, height=rows,
            dtype="float64", nodata=math.nan, tolerance=0.01,
        ) as warped:  # fmt: skip
            step = max(1, (1 << 22) // cols)
            for first in range(0, rows, step):
                window = (first, min(first + step, rows)), (0, cols)
                yield slice(*window[0]), warped.read(1, window=window)


def _paint_cover(layer: _Layer, path: PathLike, legend: dict[float, Values], table: str) -> None:
    MAX_CELLS.check(layer.cells.size, path)
    unknown: set[float] = set()
    covered = 0
    for rows, codes in _cover_blocks(path, layer.grid):
        known = ~np.isnan(codes)
        found = np.unique(codes[known])
        if (found != np.round(found)).any():
            raise InputError(f"{path}: holds fractions, not class numbers; use a land-cover raster")
        unknown.update(code for code in found.tolist() if code not in legend)
        indices = [layer.index(legend[code]) if code in legend else 0 for code in found.tolist()]
        layer.cells[rows][known] = np.array(indices, np.uint8)[np.searchsorted(found, codes[known])]
        covered += int(known.sum())
    if not covered:
        raise InputError(f"{path}: does not overlap the terrain; check its place and its system")
    if covered < 0.99 * layer.cells.size:
        share = covered / layer.cells.size
        warn(f"{path}: covers {share:.0%} of the terrain; the rest is taken as plain ground")
    if unknown:
        listed = ", ".join(f"{code:g}" for code in sorted(unknown)[:12]) + ", ..." * (
            len(unknown) > 12
        )
        warn(f"{path}: the classes {listed} are not in {table}; they are taken as plain ground")
