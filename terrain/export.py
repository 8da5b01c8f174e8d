"""The planes as a GeoTIFF for GIS tools, or as a picture."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from navcore.errors import InputError, suggest
from navcore.io.output.files import PathLike
from terrain.planes import Planes
from terrain.raster.writer import write_geotiff

PLANE_NAMES = ("slope", "grade_cost", "infeasible", "slope_x", "slope_y")


def named_planes(planes: Planes, names: Sequence[str] = ()) -> dict[str, np.ndarray]:
    """The planes with these names, of "height" and `PLANE_NAMES`; by default the latter."""
    makers: dict[str, Callable[[], np.ndarray]] = {
        "height": lambda: planes.terrain.heights_m,
        "slope": lambda: planes.slope,
        "grade_cost": lambda: planes.grade_cost,
        "infeasible": lambda: planes.infeasible,
        "slope_x": lambda: planes.gradient[0],
        "slope_y": lambda: planes.gradient[1],
    }
    for name in names:
        if name not in makers:
            raise InputError(f"there is no plane '{name[:40]}'; {suggest(name, makers)}")
    return {name: makers[name]() for name in names or PLANE_NAMES}


def write_planes(planes: Planes, path: PathLike) -> None:
    """Write a `.tif` with a band for each of `PLANE_NAMES`, or a `.png` of them."""
    suffix = Path(path).suffix.lower()
    if suffix in (".tif", ".tiff"):
        write_geotiff(path, planes.terrain.grid, named_planes(planes))
    elif suffix == ".png":
        _write_picture(planes, path)
    else:
        raise InputError(f"{path}: slope layers cannot be written as '{suffix}'; use .tif or .png")


def _write_picture(planes: Planes, path: PathLike) -> None:
    from matplotlib.colors import ListedColormap
    from matplotlib.figure import Figure

    from terrain.relief import draw_plane, draw_relief, frame_axes, save_figure

    terrain, grid = planes.terrain, planes.terrain.grid
    figure = Figure(figsize=(13, 10), layout="compressed")
    height, slope, cost, infeasible = figure.subplots(2, 2, sharex=True, sharey=True).flat
    steepest = min(planes.slope_limit, float(np.nanmax(planes.slope)))
    scales = {
        height: ("Height (m)", draw_relief(height, terrain)),
        slope: ("Slope (rise over run)", draw_plane(slope, grid, planes.slope, clim=(0, steepest))),
        cost: (
            "Grade cost",
            draw_plane(cost, grid, planes.grade_cost, cmap="magma_r", clim=(0, 1)),
        ),
    }
    for axes, (title, scale) in scales.items():
        axes.set_title(title)
        figure.colorbar(scale, ax=axes)
    draw_relief(infeasible, terrain)
    red = ListedColormap(["#00000000", "#d7191c"])
    draw_plane(infeasible, grid, planes.infeasible, cmap=red, clim=(0, 1), interpolation="nearest")
    infeasible.set_title(f"Infeasible: slope > {planes.slope_limit:.2f}, an obstacle, or no data")
    for axes in figure.axes[:4]:
        frame_axes(axes, terrain.frame, grid.bounds)
        axes.label_outer()
    save_figure(figure, path)
