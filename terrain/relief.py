"""Shaded relief under other drawings, in the map's own coordinates."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from affine import Affine
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.transforms import Affine2D

from navcore.arrays import Floats
from navcore.io.output.files import PathLike, atomic_write
from terrain.frames.frame import Bounds, Frame
from terrain.grid import Grid
from terrain.heights import Terrain
from terrain.planes import Planes

MAX_PIXELS = 1600
RESAMPLED_CELLS = 700
HEIGHT_COLOURS = LinearSegmentedColormap.from_list(
    "heights", ["#7fa97a", "#bcc98f", "#e6d9a3", "#c9a47e", "#f2ede6"]
)
SUN = np.array([-0.5, 0.5, math.sqrt(0.5)])  # north-west and 45 degrees up, as maps have it
LIGHT_IN_SHADOW = 0.35


def draw_relief(
    axes: Axes, terrain: Terrain, bounds: Bounds | None = None, frame: Frame | None = None
) -> ScalarMappable:
    """Draw the terrain, or the part within `bounds`. The result suits `Figure.colorbar`.

    With the `frame` of roads that share its world frame, it is drawn in their map coordinates.
    """
    if bounds and frame and frame != terrain.frame:
        terrain = _resampled(terrain, bounds, frame)
    part = _thinned(terrain, bounds or terrain.grid.bounds)
    east, north = Planes(part).gradient
    colours = relief_colours(part.heights_m, east, north, part.height_range_m)
    draw_plane(axes, part.grid, colours, interpolation="bilinear")
    frame_axes(axes, terrain.frame, bounds or terrain.grid.bounds)
    return ScalarMappable(Normalize(*part.height_range_m), HEIGHT_COLOURS)


def relief_colours(
    heights_m: np.ndarray,
    east_slope: np.ndarray,
    north_slope: np.ndarray,
    range_m: tuple[float, float],
) -> Floats:
    """RGBA from 0 to 1: the height's colour in the sun. Voids are transparent."""
    colours = HEIGHT_COLOURS(Normalize(*range_m)(np.ma.masked_invalid(heights_m)))
    east, north = np.nan_to_num(east_slope), np.nan_to_num(north_slope)
    lit = (SUN[2] - SUN[0] * east - SUN[1] * north) / np.sqrt(1 + east**2 + north**2) / SUN[2]
    colours[..., :3] *= (LIGHT_IN_SHADOW + (0.95 - LIGHT_IN_SHADOW) * lit.clip(0))[..., None]
    return colours.clip(0, 1)


def draw_plane(axes: Axes, grid: Grid, plane: np.ndarray, **style: Any) -> AxesImage:
    """Draw values or colours on their grid, however that is turned; `style` is `imshow`'s."""
    step = math.ceil(max(grid.shape) / MAX_PIXELS)
    matrix = np.reshape(grid.transform, (3, 3))
    return axes.imshow(
        plane[::step, ::step],
        extent=(0, grid.shape[1], grid.shape[0], 0),
        transform=Affine2D(matrix) + axes.transData,
        **style,
    )


def frame_axes(axes: Axes, frame: Frame, bounds: Bounds) -> None:
    """Show `bounds` undistorted, with the map's coordinates on the axes."""
    west, south, east, north = bounds
    x, y = frame.to_map(*np.add(frame.centre_m, [[0, 0], [1, 0], [0, 1]]).T)
    axes.set(xlim=(west, east), ylim=(south, north), aspect=abs((x[1] - x[0]) / (y[2] - y[0])))
    axes.set_xlabel("longitude" if frame.in_degrees else "x")
    axes.set_ylabel("latitude" if frame.in_degrees else "y")
    axes.ticklabel_format(style="plain", useOffset=False)
    axes.locator_params(nbins=5)


def save_figure(figure: Figure, path: PathLike, dpi: int = 110) -> None:
    with atomic_write(path) as scratch:
        figure.savefig(scratch, format="png", dpi=dpi, bbox_inches="tight")


def _resampled(terrain: Terrain, bounds: Bounds, frame: Frame) -> Terrain:
    west, south, east, north = bounds
    size_x, size_y = (east - west) / RESAMPLED_CELLS, (north - south) / RESAMPLED_CELLS
    grid = Grid((RESAMPLED_CELLS,) * 2, Affine(size_x, 0, west, 0, -size_y, north), frame)
    heights_m = terrain.heights_at(*terrain.frame.to_map(*grid.to_world(*np.indices(grid.shape))))
    if np.isnan(heights_m).all():  # the view lies beside the raster
        heights_m[0, 0] = terrain.height_range_m[0]
    return Terrain(heights_m.astype(np.float32), grid, terrain.name)


def _thinned(terrain: Terrain, bounds: Bounds) -> Terrain:
    """The cells around `bounds`, and no more of them than a picture can show."""
    west, south, east, north = bounds
    corners = terrain.grid.map_to_cell([west, east] * 2, [south, south, north, north])
    (top, bottom), (left, right) = (
        (int(np.clip(at.min() - 1, 0, count - 2)), int(np.clip(at.max() + 3, 2, count)))
        for at, count in zip(corners, terrain.grid.shape, strict=True)
    )
    sides = bottom - top, right - left
    step = min(math.ceil(max(sides) / MAX_PIXELS), min(sides) - 1)
    heights = np.ascontiguousarray(terrain.heights_m[top:bottom:step, left:right:step])
    if np.isnan(heights).all():
        return terrain
    shift = Affine.translation(left - (step - 1) / 2, top - (step - 1) / 2)
    transform = terrain.grid.transform @ shift @ Affine.scale(step)
    return Terrain(heights, replace(terrain.grid, shape=heights.shape, transform=transform))
