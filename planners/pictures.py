"""Maps of routes, with their height profiles, and of reach."""

from collections.abc import Sequence

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from navcore.arrays import Floats
from navcore.errors import NoRouteError
from navcore.io.files import PathLike
from planners.isochrone import Reach
from planners.route import Route
from terrain.frame import Bounds, Frame
from terrain.heights import Terrain
from terrain.relief import draw_plane, draw_relief, frame_axes, save_figure

COLOURS = ("#c1272d", "#0b5fa5", "#7b2d8e", "#e07b00", "#00776b", "#222222")
MARGIN = 0.12
LEAST_SPAN_M = 50.0


def draw_routes(
    path: PathLike, routes: Sequence[Route], terrain: Terrain | None, roads: Sequence[Floats] = ()
) -> None:
    found = [(number, route) for number, route in enumerate(routes, start=1) if route.ok]
    if not found:
        raise NoRouteError(f"{path}: no trip has a route, so there is nothing to draw")
    frame, lines = found[0][1].frame, [route.map_points() for _, route in found]
    figure = Figure(figsize=(9, 10), layout="constrained")
    map_axes, profile = figure.subplots(2, 1, height_ratios=(4, 1))
    _draw_ground(map_axes, frame, terrain, np.concatenate(lines)[:, :2])
    streets = [np.column_stack(frame.to_map(road[:, 0], road[:, 1])) for road in roads]
    map_axes.add_collection(LineCollection(streets, colors="0.35", linewidths=0.5), autolim=False)

    few = len(found) <= len(COLOURS)
    width = 2.0 if few else 0.8
    for index, ((number, route), line) in enumerate(zip(found, lines, strict=True)):
        colour = COLOURS[index % len(COLOURS)]
        halo = [withStroke(linewidth=1.8 * width, foreground="white")] if few else []
        label = _caption(number, route)
        map_axes.plot(*line[:, :2].T, color=colour, linewidth=width, path_effects=halo, label=label)
        for end, marker in ((line[0], "o"), (line[-1], "s")):
            map_axes.plot(
                *end[:2], marker, color=colour, markersize=4 * width, markeredgecolor="white"
            )
        profile.plot(
            route.path["distance_m"] / 1000, line[:, 2], color=colour, linewidth=0.7 * width
        )
    if few:
        for text in map_axes.legend(fontsize="small").get_texts():
            text.set_parse_math(False)
    profile.set(xlabel="distance (km)", ylabel="height (m)", xmargin=0)
    profile.grid(alpha=0.3)
    save_figure(figure, path)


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


def _caption(number: int, route: Route) -> str:
    return (
        f"{route.name[:40].lstrip('_') or f'trip {number}'}: {route.length_m / 1000:.2f} km, "
        f"{route.climb_m:.0f} m up, {route.energy_kj:,.0f} kJ ({route.energy_kj_per_km:,.0f} kJ/km)"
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
