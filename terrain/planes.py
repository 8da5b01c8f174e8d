"""The slope, grade-cost and infeasible planes of a terrain, for one vehicle's limits."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from navcore.arrays import Bools, Float32s
from navcore.errors import InputError
from navcore.kernels.threads import map_items
from terrain.heights import Terrain
from terrain.stencils import slope_rows
from terrain.surfaces.obstacles import CLEAR, Clearances, mark_obstacles

BLOCK_CELLS = 1 << 18


@dataclass(frozen=True, eq=False)
class Planes:
    """Each plane is built when first asked for, so that a large terrain pays only for those used.

    Slope is Horn's. On cells much finer than `footprint_m` the stencil is spread to span it, as
    the wheels are: a kerb is then a small rise over a long run, while a thin wall, which
    smoothing the heights would melt away, still blocks.
    """

    terrain: Terrain = field(repr=False)
    slope_limit: float = math.inf
    """The steepest feasible slope, as rise over run."""
    footprint_m: float = 0.0
    clearances: Clearances | None = None
    """With them, the steps, ditches and humps that stop the vehicle are infeasible too."""

    def __post_init__(self) -> None:
        if not (self.slope_limit > 0 and 0 <= self.footprint_m < math.inf):
            raise InputError(
                f"slope_limit is {self.slope_limit} and footprint_m is {self.footprint_m}; "
                "the limit must be positive and the footprint not negative"
            )

    def with_limit(self, slope_limit: float) -> "Planes":
        """The planes for another limit, sharing the slopes that are already built."""
        planes = replace(self, slope_limit=slope_limit)
        vars(planes).update({k: v for k, v in vars(self).items() if k in ("gradient", "slope")})
        return planes

    @property
    def stride(self) -> tuple[int, int]:
        """How many rows and columns the stencil reaches out."""
        grid = self.terrain.grid
        rows, cols = (
            max(1, min(round(self.footprint_m / 2 / size_m), (count - 1) // 2))
            for size_m, count in zip(grid.cell_size_m, grid.shape, strict=True)
        )
        return rows, cols

    @cached_property
    def gradient(self) -> Float32s:
        """[2, rows, cols]: ∂z/∂x and ∂z/∂y; NaN on voids."""
        return self.build(lambda east, north: (east, north), np.float32, layers=(2,))

    @cached_property
    def slope(self) -> Float32s:
        """Rise over run; NaN on voids."""
        return self.build(_steepness, np.float32)

    @cached_property
    def grade_cost(self) -> Float32s:
        """sin θ over its limit, at most 1; 1 on voids."""
        sine_limit = math.sin(math.atan(self.slope_limit))

        def cost(east: Float32s, north: Float32s) -> Float32s:
            slope = _steepness(east, north)
            return np.fmin(1, slope / np.sqrt(1 + slope * slope) / sine_limit)

        return self.build(cost, np.float32)

    @cached_property
    def infeasible(self) -> Bools:
        """Steeper than the limit, without data, or an obstacle."""
        steep = self.build(lambda east, north: ~(_steepness(east, north) <= self.slope_limit), bool)
        return self.with_obstacles(steep)

    def with_obstacles(self, closed: Bools) -> Bools:
        """The `closed` cells, and the obstacles on the ground that they leave."""
        terrain, clearances = self.terrain, self.clearances
        if not (clearances and clearances.resolved_by(terrain)):
            return closed
        heights_m, sizes_m = terrain.filled_heights_m, terrain.grid.cell_size_m
        return closed | (mark_obstacles(heights_m, sizes_m, clearances, closed) != CLEAR)

    def build(
        self, rule: Callable[[Float32s, Float32s], Any], dtype: type, layers: tuple[int, ...] = ()
    ) -> np.ndarray:
        """A plane from `rule(east_slope, north_slope)`, a block of rows at a time."""
        heights, steps, stride = self.terrain.heights_m, self.terrain.grid.steps, self.stride
        rows, cols = heights.shape
        plane: np.ndarray = np.empty((*layers, rows, cols), dtype)
        block_rows = max(1, BLOCK_CELLS // cols)

        def fill(first: int) -> None:
            east, north = np.empty((2, min(block_rows, rows - first), cols), np.float32)
            slope_rows(heights, steps, stride, first, east, north)
            plane[..., first : first + block_rows, :] = rule(east, north)

        map_items(fill, range(0, rows, block_rows))
        return plane

    def slope_at(self, place: tuple[int, int]) -> float:
        """Of one cell, without building the plane."""
        terrain = self.terrain
        east, north = np.empty((2, 1, terrain.grid.shape[1]), np.float32)
        slope_rows(terrain.heights_m, terrain.grid.steps, self.stride, place[0], east, north)
        return math.hypot(east[0, place[1]], north[0, place[1]])

    def summary(self) -> dict[str, Any]:
        """What `navsim terrain` reports. Its slopes are those of the raster's own cells."""
        terrain = self.terrain
        slope = (self if self.stride == (1, 1) else Planes(terrain)).slope
        whole = _has_all_neighbours(~np.isnan(terrain.heights_m))
        sample = slope[1:-1, 1:-1][whole] if whole.any() else slope[~np.isnan(slope)]
        median, p95 = np.percentile(sample, [50, 95], overwrite_input=True).tolist()
        return {
            "rows": terrain.grid.shape[0],
            "cols": terrain.grid.shape[1],
            "cell_x_m": terrain.grid.cell_size_m[1],
            "cell_y_m": terrain.grid.cell_size_m[0],
            "crs": terrain.frame.crs_name,
            "bounds": list(terrain.grid.bounds),
            "height_min_m": terrain.height_range_m[0],
            "height_max_m": terrain.height_range_m[1],
            "slope_median": median,
            "slope_p95": p95,
            "slope_limit": self.slope_limit if math.isfinite(self.slope_limit) else None,
            "nodata_fraction": terrain.nodata_fraction,
            "infeasible_fraction": float(self.infeasible.mean()),
        }


def _steepness(east: Float32s, north: Float32s) -> Float32s:
    return np.sqrt(east * east + north * north)


def _has_all_neighbours(valid: Bools) -> Bools:
    """For the inner cells."""
    across = valid[:, :-2] & valid[:, 1:-1] & valid[:, 2:]
    return across[:-2] & across[1:-1] & across[2:]
