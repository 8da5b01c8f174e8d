"""Builds the surface layer from a land-cover raster with its class table, and from areas."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from navcore.arrays import Bytes
from navcore.errors import InputError, warn
from navcore.io.files import PathLike
from navcore.io.tables import Table, read_table
from navcore.limits import Limit
from terrain.cell_classes import MAX_REFINEMENT
from terrain.grid import Grid
from terrain.heights import MAX_CELLS, Terrain
from terrain.polygons import Area, burn, number_property, open_areas
from terrain.records import SurfaceClass
from terrain.surface import Surface, plain_classes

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


def read_surface(
    terrain: Terrain,
    landcover: PathLike | None = None,
    classes: PathLike | None = None,
    areas: PathLike | Sequence[Area | PathLike] | None = None,
) -> Surface:
    """The surface from a land-cover raster with its table of `classes`, and `areas` on top.

    The table has the column `class` and any of `rolling_coefficient`, `grip`, `speed_limit_mps`
    and `risk`. Areas (or GeoJSON files) have those as properties, or a `class` from the table.
    """
    if landcover is not None and classes is None:
        raise InputError(f"{landcover}: land cover needs a table of its classes; name one")
    legend = {} if classes is None else read_classes(classes)
    sources = [areas] if isinstance(areas, str | os.PathLike) else areas or ()
    patches = [patch for source in sources for patch in _patches(source, terrain.grid, legend)]
    if landcover is None and not patches:
        return Surface.uniform()
    cell_m = AREA_CELL_M if patches else math.inf
    if landcover is not None:
        cell_m = min(cell_m, _cover_cell_m(landcover, terrain.grid))
    layer = _Layer.on(terrain.grid, cell_m)
    if landcover is not None:
        _paint_cover(layer, landcover, legend, str(classes))
    _paint_areas(layer, patches)
    return layer.surface()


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

    @classmethod
    def on(cls, grid: Grid, cell_m: float) -> "_Layer":
        affordable = math.isqrt(MAX_REFINED_CELLS.value // math.prod(grid.shape))
        wanted = math.ceil(max(grid.cell_size_m) / cell_m - 0.05)
        grid = grid.refined(max(1, min(wanted, affordable, MAX_REFINEMENT)))
        return cls(grid, np.zeros(grid.shape, np.uint8), [(None,) * len(RANGES)])

    def index(self, values: Values) -> int:
        if values not in self.classes:
            if len(self.classes) == MAX_CLASSES:
                raise InputError(
                    f"the surface has over {MAX_CLASSES} different kinds of ground; "
                    "round the values, so that similar kinds become one"
                )
            self.classes.append(values)
        return self.classes.index(values)

    def surface(self) -> Surface:
        plain = plain_classes()[0].item()
        rows = [_overlaid(values, plain) for values in self.classes]
        return Surface(self.grid, self.cells, np.array(rows, SurfaceClass.dtype))


def _overlaid(values: Values, below: Values) -> Values:
    return tuple(old if new is None else new for new, old in zip(values, below, strict=True))


def _patches(
    source: Area | PathLike, grid: Grid, legend: dict[float, Values]
) -> list[tuple[object, Values]]:
    if isinstance(source, Area):
        return [(source.geometry, _area_values(source, legend))]
    with open_areas(source, grid, "a surface") as areas:
        return [(area.geometry, _area_values(area, legend)) for area in areas]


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
    if all(value is None for value in values):
        raise InputError(f"{area.where}: sets nothing; give it any of {', '.join(RANGES)}")
    return values


def _paint_areas(layer: _Layer, areas: list[tuple[object, Values]]) -> None:
    """Later areas lie on top, and keep what they do not set from the ground below."""
    for geometry, values in areas:
        window, part = _window(layer.grid, geometry.bounds)  # type: ignore[attr-defined]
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
