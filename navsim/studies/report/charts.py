"""The report's pictures, as data URLs. Legends are HTML, which can show any name."""

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import PercentFormatter

from navcore.arrays import Floats
from navsim.episode import Scene
from navsim.logs.cycle.consumption import KJ_PER_KWH
from navsim.pictures.backdrop import MapAxes, draw_backdrop
from navsim.pictures.pages import data_url, view_around
from navsim.studies.outcome import GRADES
from terrain.frames.frame import Frame
from terrain.relief import frame_axes

COLOURS = ("#22262e", "#d8341f", "#1468c8", "#8e2fb0", "#e58a00", "#008f7a", "#d6489a", "#7a5230")
"""The first is the baseline's."""
LEAST_SHARE = 0.002
"""A grade that has less of the distance than this says too little."""
SIZE_IN, DPI = (6.2, 4.7), 150
LINE_PT = 1.4
RELIEF_OPACITY = 0.6

Tracks = Sequence[Sequence[Sequence[float]]]


def grade_chart(cases: Sequence[tuple[str, Floats]]) -> str | None:
    """For each colour, the metres and the kJ in each bin of `GRADES`."""
    figure = Figure(figsize=SIZE_IN, dpi=DPI, layout="constrained")
    rate, spread = figure.subplots(2, sharex=True, height_ratios=[3, 2])
    drawn = np.zeros(len(GRADES), np.bool_)
    for order, (colour, (run_m, energy_kj)) in enumerate(cases):
        share = run_m / max(run_m.sum(), 1e-9)
        used = share >= LEAST_SHARE
        drawn |= used
        style = {
            "color": colour,
            "linewidth": 1.3 if order else 2.6,
            "markersize": 3 if order else 4.5,
        }
        per_100km = energy_kj[used] / KJ_PER_KWH / (run_m[used] / 1e5)
        rate.plot(GRADES[used], per_100km, "o-", **style)
        spread.plot(GRADES, share, "o-", **style)
    if drawn.sum() < 2:
        return None
    rate.axhline(0, color="#888", linewidth=0.8)
    rate.set_ylabel("kWh/100 km")
    spread.set(xlabel="grade", ylabel="share of distance", ylim=(0, None))
    spread.set_xlim(GRADES[drawn][0] - 0.01, GRADES[drawn][-1] + 0.01)
    for axis in (spread.xaxis, spread.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _finished_chart(figure)


def sweep_chart(key: str, lines: Sequence[tuple[str, Floats]], labels: Sequence[str]) -> str:
    """For each colour, rows of the swept number and of the two figures that `labels` name."""
    figure = Figure(figsize=SIZE_IN, dpi=DPI, layout="constrained")
    total, rate = figure.subplots(2, sharex=True)
    for colour, points in lines:
        for column, axes in enumerate((total, rate), 1):
            axes.plot(points[:, 0], points[:, column], "o-", color=colour, markersize=3.5)
    total.set_ylabel(labels[0])
    rate.set_ylabel(labels[1])
    rate.set_xlabel(key, parse_math=False)
    return _finished_chart(figure)


def _finished_chart(figure: Figure) -> str:
    for axes in figure.axes:
        axes.grid(color="#e4e6ea")
        axes.spines[["top", "right"]].set_visible(False)
    figure.align_ylabels()
    return data_url(figure, "png")


def route_map(frame: Frame, scene: Scene, cases: Sequence[tuple[str, Tracks]]) -> str:
    """Earlier colours are drawn wider and lie below, so that a shared stretch shows them all."""
    lines = [(colour, [np.array(track).T for track in tracks]) for colour, tracks in cases]
    box_m = view_around(np.concatenate([track for _, tracks in lines for track in tracks]), 1.1)
    figure = Figure(figsize=SIZE_IN, dpi=DPI, layout="constrained")
    axes = figure.subplots()
    sheet = MapAxes(axes, frame, float(np.ptp(box_m[:, 0])) / (0.8 * SIZE_IN[0] * DPI))
    heights = draw_backdrop(sheet, scene, box_m)
    for relief in axes.images:  # pale, so that the routes stand out
        relief.set_alpha(RELIEF_OPACITY)
    widths = LINE_PT + np.linspace(0, min(0.7 * (len(lines) - 1), 2.5), len(lines))[::-1]
    for (colour, tracks), width in zip(lines, widths, strict=True):
        paths = [sheet.to_map(track) for track in tracks]
        axes.add_collection(LineCollection(paths, colors=colour, linewidths=width, zorder=3))
    ends = sheet.to_map(np.array([track[[0, -1]] for track in lines[0][1]]))
    for points, marker in ((ends[:, 0], "o"), (ends[:, 1], "s")):
        outline = [withStroke(linewidth=2, foreground=COLOURS[0])]
        axes.plot(*points.T, marker, color="white", markersize=3, path_effects=outline, zorder=4)
    frame_axes(axes, frame, sheet.bounds(box_m))
    axes.tick_params(labelsize=8)
    if heights:
        figure.colorbar(heights, ax=axes, label="height (m)", shrink=0.7, alpha=RELIEF_OPACITY)
    return data_url(figure, "jpeg" if scene.terrain else "png")
