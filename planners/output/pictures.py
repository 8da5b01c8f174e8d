"""Maps of routes, with their height profiles, and of reach."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from navcore.arrays import Floats
from navcore.errors import NoRouteError
from navcore.io.output.files import PathLike
from planners.isochrone import Reach
from plant.energy.fuels import in_words
from terrain.frames.frame import Bounds, Frame
from terrain.heights import Terrain
from terrain.relief import draw_plane, draw_relief, frame_axes, save_figure

COLOURS = ("#c1272d", "#0b5fa5", "#7b2d8e", "#e07b00", "#00776b", "#222222")
FIGURE_SIZE = (9, 10)
MARGIN = 0.12
LEAST_SPAN_M = 50.0


class PlottedRoute(NamedTuple):
    label: str
    points: Floats
    """[points, 3]: map coordinates and heights."""
    distance_m: Floats
    is_comparison: bool
    """It is then dashed, in the colour of the line before it."""


def draw_routes(
    path: PathLike,
    lines: Sequence[PlottedRoute],
    frame: Frame,
    terrain: Terrain | None,
    roads: Sequence[Floats] = (),
) -> None:
    if not lines:
        raise NoRouteError(f"{path}: no trip has a route, so there is nothing to draw")
    figure = Figure(figsize=FIGURE_SIZE, layout="constrained")
    map_axes = _map_and_profile(figure, lines, frame, terrain)
    streets = [np.column_stack(frame.to_map(road[:, 0], road[:, 1])) for road in roads]
    collection = LineCollection(streets, colors="0.35", linewidths=0.5, zorder=1)
    map_axes.add_collection(collection, autolim=False)
    save_figure(figure, path)


def plot_lines(
    lines: Sequence[PlottedRoute], frame: Frame, terrain: Terrain | None, axes: Axes | None
) -> Axes:
    if axes is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=FIGURE_SIZE, layout="constrained")
        return _map_and_profile(figure, lines, frame, terrain)
    if terrain is not None:
        _draw_ground(axes, frame, terrain, np.concatenate([line.points[:, :2] for line in lines]))
    drawn = sum(line.get_gid() == "route" for line in axes.lines)
    _draw_lines(axes, None, lines, drawn)
    return axes


def _map_and_profile(
    figure: Figure, lines: Sequence[PlottedRoute], frame: Frame, terrain: Terrain | None
) -> Axes:
    map_axes, profile = figure.subplots(2, 1, height_ratios=(4, 1))
    _draw_ground(map_axes, frame, terrain, np.concatenate([line.points[:, :2] for line in lines]))
    _draw_lines(map_axes, profile, lines, 0)
    profile.set(xlabel="distance (km)", ylabel="height (m)", xmargin=0)
    profile.grid(alpha=0.3)
    return map_axes


def _draw_lines(
    axes: Axes, profile: Axes | None, lines: Sequence[PlottedRoute], drawn: int
) -> None:
    """`drawn` counts the routes that have their colours already."""
    few = drawn + sum(not line.is_comparison for line in lines) <= len(COLOURS)
    width = 2.0 if few else 0.8
    halo = [withStroke(linewidth=1.8 * width, foreground="white")] if few else []
    for label, points, distance_m, is_comparison in lines:
        drawn += not is_comparison
        colour = COLOURS[(drawn - 1) % len(COLOURS)]
        style: dict[str, Any] = {"color": colour, "linestyle": "--" if is_comparison else "-"}
        style |= {"zorder": 1.9} if is_comparison else {"gid": "route"}
        axes.plot(*points[:, :2].T, linewidth=width, path_effects=halo, label=label, **style)
        for end, marker in ((points[0], "o"), (points[-1], "s")):
            axes.plot(*end[:2], marker, color=colour, markersize=4 * width, markeredgecolor="white")
        if profile:
            profile.plot(distance_m / 1000, points[:, 2], linewidth=0.7 * width, **style)
    if few:
        for text in axes.legend(fontsize="small").get_texts():
            text.set_parse_math(False)


def draw_reach(path: PathLike, reach: Reach, terrain: Terrain | None) -> None:
    figure = Figure(figsize=(9, 8), layout="constrained")
    map_axes = figure.subplots()
    outline = shapely.get_coordinates(shapely.envelope(reach.area))
    if reach.cost is not None and reach.grid is not None:
        image = draw_plane(map_axes, reach.grid, reach.cost, alpha=0.65, cmap="viridis", zorder=1)
        figure.colorbar(image, ax=map_axes, label=f"cost ({reach.unit})", shrink=0.7)
    _draw_ground(map_axes, reach.frame, terrain, np.vstack([outline, reach.origin]))
    for geometry, colour in ((reach.area.boundary, "0.1"), (reach.lines, COLOURS[1])):
        lines = [shapely.get_coordinates(part) for part in shapely.get_parts(geometry)]
        map_axes.add_collection(LineCollection(lines, colors=colour, linewidths=0.6), autolim=False)
    map_axes.plot(*reach.origin, "o", color=COLOURS[0], markeredgecolor="white")
    trip = "There and back" if reach.round_trip else "In reach"
    map_axes.set_title(f"{trip} on {reach.budget:,.6g} {reach.unit}: {reach.area_km2:,.3g} km²")
    save_figure(figure, path)


def caption(name: str, figures: Mapping[str, float]) -> str:
    return (
        f"{name[:40].lstrip('_')}: {figures['length_m'] / 1000:.2f} km, "
        f"{figures['climb_m']:.0f} m up, {in_words(figures)} "
        f"({figures['energy_kj_per_km']:,.0f} kJ/km)"
    )


def _draw_ground(axes: Axes, frame: Frame, terrain: Terrain | None, points: Floats) -> None:
    bounds = _around(frame, points)
    if terrain is not None and terrain.frame == frame:
        west, south = np.maximum(bounds[:2], terrain.grid.bounds[:2]).tolist()
        east, north = np.minimum(bounds[2:], terrain.grid.bounds[2:]).tolist()
        draw_relief(axes, terrain, (west, south, east, north))
    else:
        frame_axes(axes, frame, bounds)


def _around(frame: Frame, points: Floats) -> Bounds:
    """A view of the points with a margin, at most twice as long as it is wide."""
    world = np.array(frame.to_world(*points.T))
    low, high = world.min(axis=1), world.max(axis=1)
    span_m = max(float((high - low).max()), LEAST_SPAN_M)
    half_m = np.maximum(high - low, span_m / 2) / 2 + MARGIN * span_m
    x, y = frame.to_map(*((low + high)[:, None] / 2 + half_m[:, None] * [-1, 1]))
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())
