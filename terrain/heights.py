"""A terrain: heights in metres on a georeferenced grid."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from affine import Affine
from numpy.typing import ArrayLike

from navcore.arrays import Float32s, Floats
from navcore.errors import InputError
from navcore.limits import Limit
from terrain.frames.frame import Frame
from terrain.frames.geodesy import parse_crs
from terrain.grid import Grid
from terrain.records import Ground
from terrain.sampling import sample_cells
from terrain.stencils import fill_voids
from terrain.surfaces.surface import Surface

MAX_CELLS = Limit("raster_cells", 250_000_000, "cells in a raster")


@dataclass(frozen=True, eq=False)
class Terrain:
    """Make one with `read_terrain` or `Terrain.from_array`, and leave its heights unchanged."""

    heights_m: Float32s = field(repr=False)
    """[rows, cols], NaN where there is no data."""
    grid: Grid = field(repr=False)
    name: str = "terrain"

    def __post_init__(self) -> None:
        if min(self.heights_m.shape) < 2:
            raise InputError(f"{self.name}: a terrain needs at least 2 by 2 cells")
        if np.isnan(self.height_range_m[0]):
            raise InputError(f"{self.name}: no cell has a height; check the file or the window")

    @classmethod
    def from_array(
        cls,
        heights_m: ArrayLike,
        cell_size: float | tuple[float, float] = 1.0,
        origin: tuple[float, float] = (0.0, 0.0),
        *,
        crs: str | None = None,
        transform: Affine | None = None,
        nodata: float | None = None,
    ) -> "Terrain":
        """From heights whose first row is the northmost; NaN and masked cells are voids.

        `cell_size` (one number, or x and y) and `origin` (the south-west corner) are in the units
        of `crs`, or in metres without one. A rasterio `transform` replaces both.
        """
        heights = _as_heights(heights_m, nodata)
        if transform is None:
            size_x, size_y = np.broadcast_to(cell_size, 2).tolist()
            if not (size_x > 0 and size_y > 0):
                raise InputError(f"cell_size is {cell_size}; give a positive size")
            north = origin[1] + size_y * heights.shape[0]
            transform = Affine(size_x, 0, origin[0], 0, -size_y, north)
        wkt = None if crs is None else parse_crs(str(crs)).to_wkt()
        return cls(heights, Grid.on_ground(heights.shape, transform, wkt))

    @property
    def frame(self) -> Frame:
        return self.grid.frame

    @cached_property
    def height_range_m(self) -> tuple[float, float]:
        cells = self.heights_m.ravel()
        return float(np.fmin.reduce(cells)), float(np.fmax.reduce(cells))

    @cached_property
    def nodata_fraction(self) -> float:
        return int(np.count_nonzero(np.isnan(self.heights_m))) / self.heights_m.size

    @cached_property
    def digest(self) -> str:
        """A hash of the content, for caches."""
        digest = hashlib.sha256(repr((self.grid.shape, self.grid.transform[:6])).encode())
        digest.update(self.grid.steps.tobytes())
        digest.update(self.heights_m.data)
        return digest.hexdigest()

    @cached_property
    def filled_heights_m(self) -> Float32s:
        """Heights without voids, so that a wheel beside one still finds the ground."""
        if not self.nodata_fraction:
            return self.heights_m
        filled = np.empty_like(self.heights_m)
        fill_voids(self.heights_m, self.height_range_m[0], filled)
        return filled

    def ground(self, surface: Surface | None = None) -> Ground:
        """The bundle that kernels sample."""
        surface = surface or Surface.uniform()
        return Ground(
            self.filled_heights_m,
            self.grid.cells,
            surface.cell_classes,
            surface.grid.cells,
            surface.classes,
        )

    def heights_at(self, map_x: ArrayLike, map_y: ArrayLike) -> Floats:
        """Bilinear heights at map coordinates; NaN off the map and beside voids."""
        rows, cols = np.broadcast_arrays(*self.grid.map_to_cell(map_x, map_y))
        heights = np.empty(rows.size)
        sample_cells(self.heights_m, rows.flatten(), cols.flatten(), heights)
        return heights.reshape(rows.shape)


def level_ground(surface: Surface | None = None) -> Ground:
    """An endless plain at height 0."""
    return Terrain.from_array(np.zeros((2, 2))).ground(surface)


def _as_heights(values: ArrayLike, nodata: float | None) -> Float32s:
    try:
        array: np.ma.MaskedArray = np.ma.asarray(values)
        MAX_CELLS.check(array.size, "heights_m", "pass a part of the array")
        with np.errstate(over="ignore"):
            heights = np.array(array.data, np.float32, order="C")
    except (TypeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"heights_m is not an array of numbers ({error})") from None
    if heights.ndim != 2:
        raise InputError(f"heights_m has shape {heights.shape}; give one height a cell, in 2D")
    heights[np.ma.getmaskarray(array) | np.isinf(heights) | (array.data == nodata)] = np.nan
    return heights
