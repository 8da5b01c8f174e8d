"""A terrain of any size as one small mesh, finest where the camera looks.

The mesh is a lattice of the raster's rows and columns that thins out away from a focus. Being one
lattice, it has no seams.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb

from navcore.arrays import Bytes, Floats, Ints
from terrain.heights import Terrain
from terrain.relief import HEIGHT_COLOURS, relief_colours

MESH_SIDE = 256
TEXTURE_SIDE = 1024
FINEST_MESH_M = 3.0
"""Coarser cells are split, as vehicles drive on bilinear ground and a mesh's is triangles."""
MOST_SPLITS = 16
THINNING = 1.3
"""The power of the distance by which spacing grows. At 1, the far land takes most of the points."""
PALENESS = 0.3
"""The share of white in the relief, against which roads, routes and names must stand out."""
OVERLAY_OPACITY = 0.8
LEGEND_STOPS = 7


@dataclass(frozen=True)
class Overlay:
    label: str
    colours: str
    """A matplotlib colour map, or for a plane of yes and no the colour of yes."""


OVERLAYS = {
    "slope": Overlay("Slope (rise over run)", "YlGnBu"),
    "grade_cost": Overlay("Grade cost", "YlGn"),
    "infeasible": Overlay("Infeasible", "#d7191c"),
}


@dataclass(frozen=True)
class Focus:
    """What the camera sees closest, in the world frame."""

    x_m: float
    y_m: float
    radius_m: float


def samples(count: int, most: int, centre: float, radius: float, splits: int = 1) -> Floats:
    """Up to `most` rising places in [0, count - 1], on multiples of 1 / `splits`.

    They are even within `radius` of `centre`; beyond it their spacing grows with the distance.
    """
    places = np.arange((count - 1) * splits + 1) / splits
    if len(places) <= most:
        return places
    distances = np.maximum(abs(places - centre), radius) ** THINNING
    low, high = 0.0, float(distances.max())
    for _ in range(40):  # bisects for the reach within which every place is taken
        reach = (low + high) / 2
        too_many = np.minimum(1, reach / distances).sum() > most - 2
        low, high = (low, reach) if too_many else (reach, high)
    taken = np.diff(np.cumsum(np.minimum(1, low / distances)).astype(int), prepend=0) > 0
    taken[[0, -1]] = True
    places = places[taken]
    # Bilinear ground has its ridges and gullies at the cells' centres, so the nearest move there.
    by_gap = np.argsort(abs(places - places.round()), kind="stable")
    nearest = by_gap[np.unique(places.round()[by_gap], return_index=True)[1]]
    places[nearest] = places[nearest].round()
    return places


class GroundMesh:
    """Voids are holes, unless the ground only lies under roads, which cross them."""

    def __init__(self, terrain: Terrain, has_roads: bool = False) -> None:
        self._terrain, self._has_roads = terrain, has_roads

    def mesh(self, origin_m: Floats, focus: Focus | None) -> dict[str, Any]:
        """Vertices by row, and where each row and column lies on the texture."""
        splits = min(MOST_SPLITS, math.ceil(max(self._terrain.grid.cell_size_m) / FINEST_MESH_M))
        rows, cols = self._lattice(MESH_SIDE, focus, splits if focus else 1)
        points = self._points(rows, cols)
        v, u = (
            (np.interp(places, texels, np.arange(len(texels))) + 0.5) / len(texels)
            for places, texels in zip((rows, cols), self._lattice(TEXTURE_SIDE, focus), strict=True)
        )
        return {"points": points - origin_m, "u": u, "v": v}

    def texture(
        self, focus: Focus | None, overlay: str | None, read_plane: Callable[[str], np.ndarray]
    ) -> dict[str, Any]:
        """Shaded relief in RGBA, with one of `OVERLAYS` laid over it."""
        rows, cols = self._lattice(TEXTURE_SIDE, focus)
        points, range_m = self._points(rows, cols), self._terrain.height_range_m
        colours = relief_colours(points[..., 2], *_slopes(points), range_m)
        legend = _legend("Height (m)", lambda share: _paled(HEIGHT_COLOURS(share)), *range_m)
        cells = np.ix_(rows.astype(int), cols.astype(int))
        is_void = np.isnan(self._terrain.heights_m[cells])
        colours[is_void, :3] = colours[is_void, :3].mean(axis=-1, keepdims=True)
        colours[..., :3] = _paled(colours[..., :3])
        colours[..., 3] = self._has_roads or ~is_void
        if overlay:
            legend = _lay_over(colours, read_plane(overlay)[cells], overlay)
        pixels: Bytes = (colours * 255).round().astype(np.uint8)
        return {"width": len(cols), "height": len(rows), "pixels": pixels, "legend": legend}

    def _lattice(self, most: int, focus: Focus | None, splits: int = 1) -> tuple[Floats, Floats]:
        grid = self._terrain.grid
        centres = np.nan_to_num(grid.to_cell(focus.x_m, focus.y_m)) if focus else np.zeros(2)
        rows, cols = (
            samples(
                count,
                most,
                float(np.clip(centre, 0, count - 1)),
                max(1, focus.radius_m / size_m) if focus else count,
                splits,
            )
            for count, centre, size_m in zip(grid.shape, centres, grid.cell_size_m, strict=True)
        )
        return rows, cols

    def _points(self, rows: Floats, cols: Floats) -> Floats:
        """[rows, cols, 3] in the world frame."""
        heights = self._terrain.filled_heights_m
        (top, bottom, down), (left, right, across) = _neighbours(rows), _neighbours(cols)

        def along(row: Ints) -> Floats:
            return heights[np.ix_(row, left)] * (1 - across) + heights[np.ix_(row, right)] * across

        z_m = along(top) * (1 - down[:, None]) + along(bottom) * down[:, None]
        return np.stack([*self._terrain.grid.to_world(rows[:, None], cols), z_m], axis=-1)


def _paled(colours: Floats) -> Floats:
    return np.minimum(colours + PALENESS * (1 - colours), 1)


def _neighbours(places: Floats) -> tuple[Ints, Ints, Floats]:
    """The cells on either side, and the share of the second."""
    return np.floor(places).astype(int), np.ceil(places).astype(int), places % 1


def _slopes(points: Floats) -> tuple[Floats, Floats]:
    """Towards the east and the north, on a lattice that may be uneven, turned or mirrored."""
    normals = np.cross(*np.gradient(points, axis=(0, 1)))
    return -normals[..., 0] / normals[..., 2], -normals[..., 1] / normals[..., 2]


def _lay_over(colours: Floats, values: np.ndarray, name: str) -> dict[str, Any]:
    overlay = OVERLAYS[name]
    if values.dtype == bool:
        tint, opacity = np.array(to_rgb(overlay.colours)), OVERLAY_OPACITY * values[..., None]
        legend = {"label": overlay.label, "colours": [overlay.colours]}
    else:
        scale = colormaps[overlay.colours]
        tint, opacity = scale(np.nan_to_num(values))[..., :3], np.array(OVERLAY_OPACITY)
        legend = _legend(overlay.label, scale, 0, 1)
    colours[..., :3] += (tint - colours[..., :3]) * opacity
    return legend


def _legend(label: str, scale: Any, low: float, high: float) -> dict[str, Any]:
    colours = [to_hex(colour) for colour in scale(np.linspace(0, 1, LEGEND_STOPS))]
    return {"label": label, "colours": colours, "low": low, "high": high}
