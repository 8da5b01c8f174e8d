"""One figure: the map with the runs on it, a line about each, and charts on their clock."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter
from PIL import Image

from navcore.arrays import Floats
from navcore.errors import InputError, suggest
from navsim.episode import Scene
from navsim.pictures.backdrop import MapAxes, draw_backdrop
from navsim.pictures.channels import DASHES, Chart, TimeSeries, channel_charts
from navsim.pictures.layers import THINNEST_PEN, LightsLayer, RunLayer, pens, plain_label
from navsim.pictures.options import RenderOptions
from navsim.pictures.roads import signal_lights
from navsim.pictures.runs import RecordedRun, RunSeries
from terrain.frames.frame import Bounds
from terrain.relief import frame_axes

SPEED_COLOURS = "plasma"
MARGIN_SHARE = 0.08
LEAST_SPAN_M = 40.0
MAP_SHAPES = (0.3, 1.0)
"""The least and the most height of the map over its width."""
FOLLOWING_SHAPE = 0.55

# The layout, in inches. A picture of any width is this one at another resolution.
WIDTH = 9.0
LEFT, RIGHT = 0.95, 0.95
HEADING, LEGEND_ROW = 0.2, 0.22
CHART_BOTTOM, CHART_HEIGHT, CHART_GAP = 0.45, 0.95, 0.8
CHART_COLUMNS = 2
BAR_GAP, BAR_WIDTH = 0.12, 0.14
MAP_WIDTH = WIDTH - LEFT - RIGHT


class Picture:
    def __init__(
        self,
        runs: Sequence[RecordedRun],
        scene: Scene,
        span_s: tuple[float, float],
        options: RenderOptions,
    ) -> None:
        self._runs, self._pens = runs, pens(len(runs))
        self._followed = _find(runs, options.follow) if options.follow else None
        all_series = [run.series(*span_s) for run in runs]
        box_m = _extent(runs[0], all_series, scene, options)
        self._view_m = _view_size(box_m, options)
        map_height = MAP_WIDTH * self._view_m[1] / self._view_m[0]
        charts = channel_charts(runs, options, span_s) if options.channel else _totals(all_series)
        rows = math.ceil(len(charts) / CHART_COLUMNS)
        map_bottom = CHART_BOTTOM + rows * (CHART_HEIGHT + CHART_GAP)
        height = map_bottom + map_height + HEADING + LEGEND_ROW * len(runs)
        self._figure = Figure((WIDTH, height), dpi=options.width_px / WIDTH)
        self._canvas = FigureCanvasAgg(self._figure)

        axes = self._add_axes(LEFT, map_bottom, MAP_WIDTH, map_height)
        pixel_m = self._view_m[0] / (MAP_WIDTH * self._figure.dpi)
        self._view = MapAxes(axes, runs[0].recording.frame, pixel_m)
        self._centre_m = box_m.mean(axis=0)
        reach_m = (box_m[1] - box_m[0]) * bool(self._followed) + self._view_m
        heights = draw_backdrop(self._view, scene, self._centre_m + np.outer([-0.5, 0.5], reach_m))
        self._frame_view()

        speeds = None
        if len(runs) == 1:
            speeds = ScalarMappable(
                Normalize(0, max(1, all_series[0].top_speed_mps)), SPEED_COLOURS
            )
        self._add_scales({"Speed (m/s)": speeds, "Height (m)": heights}, map_bottom, map_height)
        self._layers = [
            RunLayer(self._view, run, series.tracks, pen, speeds)
            for run, series, pen in zip(runs, all_series, self._pens, strict=True)
        ]
        self._lights = LightsLayer(self._view, signal_lights(scene.roads)) if scene.roads else None
        self._cursors = self._add_charts(charts, rows, span_s)
        self._add_legend()
        self._clock = axes.annotate(
            "", (1, 1), (0, 6), xycoords="axes fraction", textcoords="offset points", ha="right"
        )
        self._still: object = None

    def at(self, time_s: float, trail_from_s: float) -> Image.Image:
        frames = [run.frame_at(time_s) for run in self._runs]
        for layer, frame in zip(self._layers, frames, strict=True):
            layer.show(frame.states, trail_from_s, time_s)
        if self._lights:
            self._lights.show(frames[0].signals)
        for cursor in self._cursors:
            cursor.set_xdata([time_s, time_s])
        self._clock.set_text(f"{time_s:,.1f} s")
        if self._followed:
            self._follow(*self._followed, time_s)
        self._draw()
        return Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")

    def _draw(self) -> None:
        """What stands still is drawn once, and again only when the view has moved."""
        moving: list[Artist] = [artist for layer in self._layers for artist in layer.artists]
        moving += [*self._cursors, self._clock, *([self._lights.artist] if self._lights else [])]
        if self._still is None:
            for artist in moving:
                artist.set_animated(True)
            self._canvas.draw()
            self._still = self._canvas.copy_from_bbox(self._figure.bbox)
        self._canvas.restore_region(self._still)
        for artist in sorted(moving, key=Artist.get_zorder):
            self._figure.draw_artist(artist)

    def _follow(self, run: int, entity: int, time_s: float) -> None:
        """Before the entity comes and after it has left, the view waits where that happens."""
        first_s, last_s = (
            self._runs[run].times_s[number] for number in self._runs[run].recording.spans[entity]
        )
        states = self._runs[run].frame_at(min(max(time_s, first_s), last_s)).states
        for centre_m in self._layers[run].centres_m(states[states["id"] == entity]):
            self._centre_m, self._still = centre_m, None
            self._frame_view()

    def _frame_view(self) -> None:
        bounds = self._view.bounds(self._centre_m + np.outer([-0.5, 0.5], self._view_m))
        frame_axes(self._view.axes, self._view.frame, bounds)

    def _add_axes(self, left: float, bottom: float, width: float, height: float) -> Axes:
        across, up = self._figure.get_size_inches()
        axes = self._figure.add_axes((left / across, bottom / up, width / across, height / up))
        axes.tick_params(labelsize=8)
        axes.xaxis.label.set_fontsize(9)
        axes.yaxis.label.set_fontsize(9)
        return axes

    def _add_scales(
        self, scales: dict[str, ScalarMappable | None], bottom: float, height: float
    ) -> None:
        shown = {label: scale for label, scale in scales.items() if scale}
        for place, (label, scale) in enumerate(shown.items()):
            share = (height + 2 * BAR_GAP) / len(shown)
            axes = self._add_axes(
                WIDTH - RIGHT + BAR_GAP, bottom + place * share, BAR_WIDTH, share - 2 * BAR_GAP
            )
            self._figure.colorbar(scale, cax=axes, label=label)

    def _add_charts(
        self, charts: Sequence[Chart], rows: int, span_s: tuple[float, float]
    ) -> list[Line2D]:
        half, cursors = (MAP_WIDTH - CHART_GAP) / CHART_COLUMNS, []
        for place, chart in enumerate(charts):
            row, column = divmod(place, CHART_COLUMNS)
            axes = self._add_axes(
                LEFT + column * (half + CHART_GAP),
                CHART_BOTTOM + (rows - 1 - row) * (CHART_HEIGHT + CHART_GAP),
                MAP_WIDTH if place == len(charts) - 1 and not column else half,
                CHART_HEIGHT,
            )
            self._draw_curves(axes, chart)
            axes.update_datalim([(span_s[0], 0)], updatey=chart.shows_zero)
            axes.margins(x=0)
            axes.set_title(plain_label(chart.title), fontsize=9, loc="left", pad=3)
            axes.set_xlabel("time (s)", labelpad=1)
            axes.locator_params(nbins=4)
            axes.spines[["top", "right"]].set_visible(False)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
            cursors.append(axes.axvline(span_s[0], color="black", linewidth=0.8, clip_on=False))
        return cursors

    def _draw_curves(self, axes: Axes, chart: Chart) -> None:
        dashes: dict[str, Any] = dict(zip(chart.labels, DASHES, strict=False))
        for curve in chart.curves:
            pen, dash = self._pens[curve.run], dashes[curve.label]
            width = pen.width if len(dashes) == 1 else THINNEST_PEN
            axes.plot(
                curve.times_s, curve.values, color=pen.colour, linewidth=width, linestyle=dash
            )
        if len(dashes) > 1:
            keys = [Line2D([], [], color="black", lw=1, linestyle=dash) for dash in dashes.values()]
            labels = list(map(plain_label, dashes))
            axes.legend(
                keys, labels, fontsize=6, frameon=False, loc="lower right", bbox_to_anchor=(1, 1),
                borderaxespad=0, columnspacing=1, ncols=4 if max(map(len, labels)) <= 2 else 2,
            )  # fmt: skip

    def _add_legend(self) -> None:
        handles = [Line2D([], [], color=pen.colour, linewidth=3) for pen in self._pens]
        self._view.axes.legend(
            handles,
            list(map(_caption, self._runs)),
            loc="lower left",
            bbox_to_anchor=(0, 1),
            borderaxespad=0.2,
            frameon=False,
            fontsize=9,
        )


def _totals(all_series: Sequence[RunSeries]) -> list[Chart]:
    titles = {"energy_kj": "Energy used (kJ)", "mean_speed_mps": "Mean speed (m/s)"}
    return [
        Chart(
            title,
            [TimeSeries(run, s.times_s, getattr(s, name)) for run, s in enumerate(all_series)],
            shows_zero=True,
        )
        for name, title in titles.items()
    ]


def _caption(run: RecordedRun) -> str:
    stats, label = run.recording.stats, plain_label(run.label)
    if stats is None:
        return f"{label}: stops before its end"
    figures = {"distance_km": "{:,.2f} km", "energy_kj": "{:,.0f} kJ"}
    figures["energy_kj_per_km"] = "{:,.0f} kJ/km"
    known = [text.format(stats[key]) for key, text in figures.items() if stats.get(key)]
    count = sum(entity.kind != "pedestrian" for entity in run.recording.entities)
    return ", ".join([f"{label}: {count:,} vehicle{'s' * (count != 1)}", *known])


def _find(runs: Sequence[RecordedRun], name: str) -> tuple[int, int]:
    """The first run that shows an entity of this name, and its id there."""
    found = {
        run.recording.entities[entity].name: (place, entity)
        for place, run in reversed(list(enumerate(runs)))
        for entity in run.recording.spans
    }
    if name not in found:
        remedy = suggest(name, found) if found else "the recording has none"
        raise InputError(f"follow: no vehicle is named '{name[:60]}'; {remedy}")
    return found[name]


def _extent(
    first: RecordedRun, all_series: Sequence[RunSeries], scene: Scene, options: RenderOptions
) -> Floats:
    """[2, 2] in the world frame: the window, or else where the entities go, or else the map."""
    frame = first.recording.frame
    corners = np.concatenate([series.extent_m for series in all_series])
    corners = corners[np.isfinite(corners).all(axis=1)]
    bounds = options.window
    if bounds and len(corners):
        _check_overlap(bounds, *frame.to_map(*corners.T))
    if not (bounds or len(corners)) and scene.roads:
        corners = np.column_stack([scene.roads.points["x_m"], scene.roads.points["y_m"]])
    if not (bounds or len(corners)):
        bounds = scene.terrain.grid.bounds if scene.terrain else (0, 0, 0, 0)
    if bounds:
        corners = np.column_stack(frame.to_world(bounds[::2], bounds[1::2]))
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _check_overlap(window: Bounds, x: Floats, y: Floats) -> None:
    west, south, east, north = window
    if west > x.max() or east < x.min() or south > y.max() or north < y.min():
        raise InputError(
            f"the window holds nothing of the runs, which span {x.min():.8g},{y.min():.8g},"
            f"{x.max():.8g},{y.max():.8g} in the map's coordinates; move it there"
        )


def _view_size(box_m: Floats, options: RenderOptions) -> Floats:
    """The width and the height that the map shows."""
    flattest, tallest = MAP_SHAPES
    if options.follow:
        return options.span_m * np.array([1, FOLLOWING_SHAPE])
    width, height = box_m[1] - box_m[0]
    if not options.window:
        width, height = box_m[1] - box_m[0] + max(MARGIN_SHARE * max(width, height), LEAST_SPAN_M)
    width = max(width, height / tallest)
    return np.array([width, max(height, width * flattest)])
