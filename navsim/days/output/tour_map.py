"""The report's map: the tours on the relief and the roads, with their stops."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from navcore.arrays import Floats
from navsim.days.plan import DayPlan
from navsim.days.problem import has_position, map_points
from navsim.days.reading.tables import Site
from navsim.episode import Scene
from navsim.maps.map import Map
from navsim.pictures.backdrop import MapAxes, draw_backdrop
from navsim.pictures.pages import data_url, view_around
from terrain.relief import frame_axes

COLOURS = (
    "#1468c8", "#d8341f", "#008f7a", "#8e2fb0", "#e58a00", "#d6489a", "#7a5230", "#0aa5d6",
    "#6b8e00", "#4a5568",
)  # fmt: skip
AREA_IN2, DPI = 66.0, 170
ASPECTS = 1.1, 2.2
"""The least and the most width over height."""
RELIEF_OPACITY = 0.4
INK, ALARM, CHARGE = "#22262e", "#c62f1b", "#ffd23f"
MOST_LABELS = 12


def colour_of(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def tour_map(plan: DayPlan, map_: Map) -> str:
    """As a data URL. Earlier tours are wider and lie below, so that a shared road shows several."""
    day, frame = plan.day, plan.frame
    depots = list(dict.fromkeys(s for g in day.groups for s in (g.start, g.end, *g.reloads)))
    missed = {job.name for job in plan.unassigned if job.cause != "off_map"}
    left = [r.site for rows in day.jobs for r in rows if r.site.name in missed]
    left = list(filter(has_position, left))
    tracks = [plan.map_points(tour)[:, :2] for tour in plan.tours]
    shown = np.concatenate([*tracks, _points(plan, [*depots, *left])])
    shown_m = np.column_stack(frame.to_world(*shown.T))
    across_m, up_m = np.ptp(shown_m, axis=0)
    aspect = float(np.clip(across_m / max(up_m, 1.0), *ASPECTS))
    box_m = view_around(shown_m, aspect)

    width_in = (AREA_IN2 * aspect) ** 0.5
    figure = Figure(figsize=(width_in, width_in / aspect), dpi=DPI, facecolor="#f3f5f8")
    axes = figure.add_axes((0, 0, 1, 1))
    sheet = MapAxes(axes, frame, float(np.ptp(box_m[:, 0])) / (width_in * DPI))
    draw_backdrop(sheet, Scene(map_.terrain, map_.roads), box_m)
    for relief in axes.images:
        relief.set_alpha(RELIEF_OPACITY)
    _draw_tours(axes, plan, tracks)
    _draw_places(axes, plan, depots, left)
    _draw_scale(sheet, box_m)
    frame_axes(axes, frame, sheet.bounds(box_m))
    axes.set_axis_off()
    return data_url(figure, "jpeg" if map_.terrain else "png")


def _points(plan: DayPlan, sites: Sequence[Site]) -> Floats:
    return np.reshape(map_points(plan.frame, sites), (-1, 2))


def _draw_tours(axes: Axes, plan: DayPlan, tracks: Sequence[Floats]) -> None:
    widths = 1.2 + np.linspace(0, min(0.5 * len(tracks), 2.4), len(tracks))[::-1]
    size = 6 if len(plan.day.jobs) <= 400 else 3.5
    for number, (tour, track, width) in enumerate(zip(plan.tours, tracks, widths, strict=True)):
        colour = colour_of(number)
        axes.plot(*track.T, color=colour, linewidth=width, solid_capstyle="round", zorder=3)
        jobs = np.reshape([(s.x, s.y) for s in tour.stops if s.kind == "job"], (-1, 2))
        _mark(axes, jobs, "o", colour, size, markeredgecolor="white", markeredgewidth=size / 8)


def _draw_places(axes: Axes, plan: DayPlan, depots: Sequence[Site], left: Sequence[Site]) -> None:
    used = {(s.x, s.y): s.name for tour in plan.tours for s in tour.stops if s.kind == "charge"}
    _mark(axes, _points(plan, [row.site for row in plan.day.chargers]), "D", "white", 5)
    _mark(axes, np.reshape(list(used), (-1, 2)), "D", CHARGE, 8)
    _mark(axes, _points(plan, left), "X", ALARM, 10, markeredgecolor="white")
    _mark(axes, _points(plan, depots), "s", INK, 9, markeredgecolor="white")
    named = [site for site in depots if site.name != "depot"]
    labels = used | dict(zip(map_points(plan.frame, named), (s.name for s in named), strict=True))
    for point, name in labels.items() if len(labels) <= MOST_LABELS else ():
        if all(ord(letter) < 0x500 and letter.isprintable() for letter in name):  # the font's own
            _label(axes, name[:30], point, (8, 6))


def _mark(axes: Axes, points: Floats, marker: str, colour: str, size: float, **style: Any) -> None:
    style = {"markeredgecolor": INK, **style}
    axes.plot(*points.T, marker, color=colour, markersize=size, zorder=4, **style)


def _label(axes: Axes, text: str, point: Any, offset_pt: tuple[float, float]) -> None:
    halo = [withStroke(linewidth=2.5, foreground="white")]
    style: dict[str, Any] = {"color": INK, "fontsize": 9, "path_effects": halo, "zorder": 5}
    axes.annotate(text, point, offset_pt, textcoords="offset points", parse_math=False, **style)


def _draw_scale(sheet: MapAxes, box_m: Floats) -> None:
    size_m = box_m[1] - box_m[0]
    power_m = 10 ** np.floor(np.log10(size_m[0] / 5))
    length_m = power_m * max(step for step in (1, 2, 5) if step * power_m <= size_m[0] / 5)
    ends = sheet.to_map(box_m[0] + 0.03 * size_m + [[0, 0], [length_m, 0]])
    sheet.axes.plot(*ends.T, color=INK, linewidth=2, solid_capstyle="butt", zorder=5)
    text = f"{length_m / 1000:g} km" if length_m >= 1000 else f"{length_m:g} m"
    _label(sheet.axes, text, tuple(ends[0]), (0, 5))
