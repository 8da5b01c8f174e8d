"""A raster's cells on the ground. Rows and columns stay as the file has them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from affine import Affine
from numpy.typing import ArrayLike

from navcore.arrays import Records
from navcore.errors import InputError
from terrain.frames.frame import MAX_DISTORTION, Bounds, Coordinates, Frame
from terrain.frames.geodesy import Ellipsoid, Pair
from terrain.records import CellMap, CellSteps


def apply_affine(transform: Affine, x: ArrayLike, y: ArrayLike) -> Pair:
    # Unwrapping a lone point makes its arithmetic several times as fast.
    t, x, y = transform, np.asarray(x, float)[()], np.asarray(y, float)[()]
    return t.a * x + t.b * y + t.c, t.d * x + t.e * y + t.f


def raster_bounds(transform: Affine, shape: tuple[int, int]) -> Bounds:
    x, y = apply_affine(transform, [0, shape[1], 0, shape[1]], [0, 0, shape[0], shape[0]])
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())


@dataclass(frozen=True)
class Grid:
    """Fractional rows and columns count from the centre of the first cell."""

    shape: tuple[int, int]
    transform: Affine
    """GDAL's convention: (column, row), from the first cell's outer corner, to map coordinates."""
    frame: Frame
    own_frame: Frame | None = None
    """Where `frame` is borrowed from a road network: the one that gives the cells their size."""

    @classmethod
    def on_ground(cls, shape: tuple[int, int], transform: Affine, crs: str | None) -> "Grid":
        if not all(map(math.isfinite, transform[:6])) or transform.is_degenerate:
            raise InputError("the cells have no size; check the raster's georeference")
        return cls(shape, transform, Frame.fitted(crs, raster_bounds(transform, shape)))

    def refined(self, factor: int) -> "Grid":
        """The same ground with each cell split into `factor` by `factor`."""
        shape = self.shape[0] * factor, self.shape[1] * factor
        return replace(self, shape=shape, transform=self.transform @ Affine.scale(1 / factor))

    @cached_property
    def bounds(self) -> Bounds:
        """In map coordinates."""
        return raster_bounds(self.transform, self.shape)

    @cached_property
    def _from_map(self) -> Affine:
        return ~self.transform

    @cached_property
    def _inverse(self) -> Affine:
        return Affine.translation(-0.5, -0.5) @ self._from_map

    def map_to_cell(self, map_x: ArrayLike, map_y: ArrayLike) -> Pair:
        col, row = apply_affine(self._inverse, map_x, map_y)
        return row, col

    def cell_to_map(self, row: ArrayLike, col: ArrayLike) -> Pair:
        return apply_affine(self.transform, np.add(col, 0.5), np.add(row, 0.5))

    def to_cell(self, x_m: ArrayLike, y_m: ArrayLike) -> Pair:
        return self.map_to_cell(*self.frame.to_map(x_m, y_m))

    def to_world(self, row: ArrayLike, col: ArrayLike) -> Pair:
        return self.frame.to_world(*self.cell_to_map(row, col))

    def covers(self, map_x: ArrayLike, map_y: ArrayLike) -> np.ndarray:
        row, col = self.map_to_cell(map_x, map_y)
        reach_rows, reach_cols = self.shape[0] / 2, self.shape[1] / 2
        slack = 1e-6  # of a cell, so that rounding keeps the outer edge on the map
        return (abs(row + 0.5 - reach_rows) <= reach_rows + slack) & (
            abs(col + 0.5 - reach_cols) <= reach_cols + slack
        )

    def locate(
        self, point: tuple[float, float], coordinates: Coordinates = "map"
    ) -> tuple[float, float]:
        """A user's point in map coordinates; an `InputError` says why it is off the map."""
        return self.frame.locate(
            point, coordinates, self.bounds, lambda x, y: bool(self.covers(x, y))
        )

    def cell_holding(self, map_x: float, map_y: float) -> tuple[int, int]:
        """The row and column of the cell that holds a point on the map."""
        col, row = apply_affine(self._from_map, map_x, map_y)
        last_row, last_col = self.shape[0] - 1, self.shape[1] - 1
        return min(max(math.floor(row), 0), last_row), min(max(math.floor(col), 0), last_col)

    @cached_property
    def steps(self) -> Records:
        """`CellSteps` for each row. In degrees, cells narrow towards the pole."""
        rows, middle = np.arange(self.shape[0]), (self.shape[1] - 1) / 2
        steps = CellSteps.zeros(len(rows))
        frame = self.own_frame or self.frame
        if frame.nominal or frame.crs is None:
            unit_m, t = 1 / frame.map_x[1], self.transform
            steps[:] = (t.a * unit_m, t.d * unit_m, t.b * unit_m, t.e * unit_m)
            return steps
        ellipsoid, centres = Ellipsoid(frame.crs), self.cell_to_map(rows, middle)
        # Map north, rather than true north, is the world's y axis.
        north = ellipsoid.offsets(*centres, centres[0], centres[1] + self._short_map_step())
        turn = np.exp(1j * np.arctan2(*north))
        for name, d_row, d_col in (("col", 0.0, 0.5), ("row", 0.5, 0.0)):
            ahead = ellipsoid.offsets(*centres, *self.cell_to_map(rows + d_row, middle + d_col))
            behind = ellipsoid.offsets(*centres, *self.cell_to_map(rows - d_row, middle - d_col))
            step = (ahead[0] - behind[0] + 1j * (ahead[1] - behind[1])) * turn
            steps[f"{name}_x_m"], steps[f"{name}_y_m"] = step.real, step.imag
        return steps

    def _short_map_step(self) -> float:
        return math.sqrt(abs(self.transform.determinant)) / 4

    @cached_property
    def cell_size_m(self) -> tuple[float, float]:
        """The distance between rows and between columns, in the middle of the raster."""
        step = self.steps[self.shape[0] // 2]
        return (
            math.hypot(step["row_x_m"], step["row_y_m"]),
            math.hypot(step["col_x_m"], step["col_y_m"]),
        )

    @cached_property
    def cells(self) -> CellMap:
        """For kernels that go from world coordinates to cells."""
        if self.frame.distortion > MAX_DISTORTION:
            raise InputError(
                f"the raster covers too much of the globe for one flat frame (distances would be "
                f"off by over {MAX_DISTORTION:.0%}); read a part of it with --window"
            )
        t, x, y = self._inverse, np.array(self.frame.map_x), np.array(self.frame.map_y)
        col, row = t.a * x + t.b * y, t.d * x + t.e * y
        col[0] += t.c
        row[0] += t.f
        return CellMap.one(row=row, col=col, curved=not self.frame.nominal)
