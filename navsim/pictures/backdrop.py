"""What stands still in a picture: relief, roads, surface patches and obstacles."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex, to_rgb
from matplotlib.legend import Legend

from navcore.arrays import Floats
from navsim.episode import Scene
from navsim.pictures.lines import Lines
from navsim.pictures.patches import draw_patches
from navsim.pictures.roads import LANE_COLOURS, Ribbons, lane_ribbons
from roadnet.runs import run_starts
from terrain.frames.frame import Bounds, Frame
from terrain.relief import draw_relief

POINTS_PER_INCH = 72
LEAST_LANE_PX = 1.0
LEAST_MARKED_LANE_PX = 7.0
MARKING_PX = 1.0
ROAD_PALENESS = 0.35
"""Roads are paler than in the viewer, since thin tracks must show on them."""
OBSTACLE_COLOUR = "#b3261e"


@dataclass(frozen=True)
class MapAxes:
    """Axes in map coordinates, at a fixed scale, that are drawn on in the world frame."""

    axes: Axes
    frame: Frame
    pixel_m: float

    def to_map(self, points_m: Floats) -> Floats:
        """The last axis begins with x and y."""
        return np.stack(self.frame.to_map(points_m[..., 0], points_m[..., 1]), axis=-1)

    def segments(self, lines: Lines) -> list[Floats]:
        return Lines(self.to_map(lines.points), lines.counts).split()

    def bounds(self, box_m: Floats) -> Bounds:
        """Of a box that is given by its lowest and its highest corner."""
        centre, (half_x, half_y) = box_m.mean(axis=0), (box_m[1] - box_m[0]) / 2
        x, y = self.to_map(centre)
        reach_x, reach_y = abs(self.frame.map_x[1]) * half_x, abs(self.frame.map_y[2]) * half_y
        return x - reach_x, y - reach_y, x + reach_x, y + reach_y

    def points(self, pixels: Floats | float) -> Floats | float:
        """A line's width in matplotlib's unit."""
        return pixels * POINTS_PER_INCH / self.axes.figure.dpi


def paler(colour: str, share: float) -> str:
    red, green, blue = (part + share * (1 - part) for part in to_rgb(colour))
    return to_hex((red, green, blue))


def _draw_surface(view: MapAxes, scene: Scene, box_m: Floats) -> None:
    """The patches within the box, with their key in a corner."""
    keys = scene.surface and draw_patches(view.axes, scene.surface, view.bounds(box_m), view.frame)
    if keys:
        labels = [str(key.get_label()) for key in keys]
        view.axes.add_artist(Legend(view.axes, keys, labels, loc="lower right", fontsize=8))


def draw_backdrop(view: MapAxes, scene: Scene, box_m: Floats) -> ScalarMappable | None:
    """Draw what lies within the box. The result is the scale of heights, if there is a terrain."""
    heights = None
    if scene.terrain:
        heights = draw_relief(view.axes, scene.terrain, view.bounds(box_m), view.frame)
    if scene.roads:
        _draw_roads(view, lane_ribbons(scene.roads), box_m)
    _draw_surface(view, scene, box_m)
    outlines = view.segments(Lines.of(scene.obstacles))
    view.axes.add_collection(LineCollection(outlines, colors=OBSTACLE_COLOUR), autolim=False)
    return heights


def _draw_roads(view: MapAxes, ribbons: Ribbons, box_m: Floats) -> None:
    if not len(ribbons.styles):
        return
    xy_m, starts = ribbons.lines.points[:, :2], run_starts(ribbons.lines.counts)
    low, high = np.minimum.reduceat(xy_m, starts), np.maximum.reduceat(xy_m, starts)
    reach_m = ribbons.widths_m[:, None]
    seen = ((low - reach_m <= box_m[1]) & (high + reach_m >= box_m[0])).all(axis=1)
    segments = view.segments(ribbons.lines)
    widths_px = np.maximum(ribbons.widths_m / view.pixel_m, LEAST_LANE_PX)

    def stroke(lanes: np.ndarray, colour: str, widths_px: Floats) -> None:
        chosen = [segments[lane] for lane in np.flatnonzero(lanes)]
        widths = view.points(widths_px[lanes])
        lines = LineCollection(chosen, colors=colour, linewidths=widths, zorder=1)
        view.axes.add_collection(lines, autolim=False)

    for style, (name, colour) in enumerate(LANE_COLOURS.items()):
        lanes = seen & (ribbons.styles == style)
        marked = lanes & (widths_px >= LEAST_MARKED_LANE_PX) & (name == "road")
        stroke(marked, "white", widths_px + MARKING_PX)
        stroke(lanes, paler(colour, ROAD_PALENESS), widths_px - MARKING_PX * marked)
