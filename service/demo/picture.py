"""The demo's map: each trip's two routes on shaded relief, beside their height profiles."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from planners.route import Route
from terrain.heights import Terrain
from terrain.relief import draw_relief, save_figure

STYLES = {"shortest": "#c1272d", "least energy": "#0b5fa5"}
LEGEND_ROOM = 0.3
HALO = [withStroke(linewidth=3.6, foreground="white")]


def draw_comparison(
    path: Path, terrain: Terrain, shortest: Sequence[Route], thriftiest: Sequence[Route]
) -> None:
    figure = Figure(figsize=(12.5, 6.6), layout="constrained")
    halves = figure.add_gridspec(1, 2, width_ratios=(1.15, 1))
    left, right = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    map_axes = left.subplots()
    draw_relief(map_axes, terrain)
    map_axes.set_title("An HMMWV off road on the Jacksboro fault, Tennessee", loc="left")
    profiles = right.subplots(len(shortest), 1, sharex=True, sharey=True)
    for profile, *pair in zip(profiles, shortest, thriftiest, strict=True):
        for route, (kind, colour) in zip(pair, STYLES.items(), strict=True):
            x, y, z = route.map_points().T
            map_axes.plot(x, y, color=colour, linewidth=2, path_effects=HALO, label=kind)
            figures = (
                f"{route.length_m / 1000:.1f} km, {route.climb_m:,.0f} m up, "
                f"{route.energy_kj / 1000:.0f} MJ"
            )
            profile.plot(route.path["distance_m"] / 1000, z, color=colour, label=figures)
        _mark_ends(map_axes, pair[0])
        _label_profile(profile, *pair)
    low_m, high_m = profiles[0].get_ylim()
    profiles[-1].set(xlabel="distance (km)", ylim=(low_m, high_m + LEGEND_ROOM * (high_m - low_m)))
    map_axes.legend(handles=list(map_axes.lines[: len(STYLES)]), loc="upper right")
    save_figure(figure, path, dpi=96)


def _mark_ends(map_axes: Axes, route: Route) -> None:
    start, goal = route.map_points()[[0, -1], :2]
    badge = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "edgecolor": "0.15"}
    map_axes.text(
        start[0], start[1], route.name, ha="center", va="center", weight="bold", bbox=badge
    )
    map_axes.plot(*goal, "s", color="0.15", markeredgecolor="white", markersize=8)


def _label_profile(profile: Axes, shortest: Route, thriftiest: Route) -> None:
    saved = 1 - thriftiest.energy_kj / shortest.energy_kj
    profile.set_title(f"{shortest.name}: {saved:.0%} less fuel", loc="left")
    profile.set(ylabel="height (m)", xmargin=0.01)
    profile.spines[["top", "right"]].set_visible(False)
    profile.legend(loc="upper right", frameon=False, fontsize="small")
