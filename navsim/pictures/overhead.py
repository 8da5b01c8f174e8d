"""One moment from above, around one vehicle, as an array of pixels."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from navcore.arrays import Floats
from navsim.control.observations import Observation
from navsim.episode import Episode, Scene
from navsim.pictures.backdrop import MapAxes, draw_backdrop
from navsim.pictures.layers import OUTLINE, RUN_COLOURS, placed
from terrain.frames.frame import Frame
from terrain.relief import frame_axes

SIDE_PX, DPI = 400, 100
OWN_COLOUR, GOAL_COLOUR, OTHERS_COLOUR = RUN_COLOURS[0], RUN_COLOURS[1], "#555"


def overhead_view(
    scene: Scene, frame: Frame, bodies: Floats, span_m: float, goal: complex | None = None
) -> np.ndarray:
    """[rows, columns, RGB], with the first body in the middle. A body is a row of x, y, heading,
    length, width and `centre_ahead_m`, in the world frame."""
    figure = Figure((SIDE_PX / DPI,) * 2, DPI)
    canvas, axes = FigureCanvasAgg(figure), figure.add_axes((0, 0, 1, 1))
    view = MapAxes(axes, frame, span_m / SIDE_PX)
    box_m = bodies[0, :2] + np.outer([-0.5, 0.5], [span_m, span_m])
    draw_backdrop(view, scene, box_m)
    headings_rad = bodies[:, 2]
    centres_m = bodies[:, :2] + bodies[:, 5:] * np.c_[np.cos(headings_rad), np.sin(headings_rad)]
    outlines = view.to_map(placed(OUTLINE * bodies[:, None, 3:5], centres_m, headings_rad))
    colours = [OWN_COLOUR] + [OTHERS_COLOUR] * (len(bodies) - 1)
    axes.add_collection(PolyCollection(list(outlines), facecolors=colours, zorder=5))
    if goal is not None:
        axes.plot(*frame.to_map(goal.real, goal.imag), "*", color=GOAL_COLOUR, markersize=14)
    frame_axes(axes, frame, view.bounds(box_m))
    axes.set_axis_off()
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()


def episode_view(episode: Episode, own: Observation, span_m: float) -> np.ndarray:
    """Around a vehicle as it was last observed, since it may have left by now."""
    sizes = {e.name: (e.length_m, e.width_m, e.centre_ahead_m) for e in episode.entities}
    poses = {own.name: (own.x_m, own.y_m, own.heading_rad)}
    for state in episode.state():
        pose = state["x_m"], state["y_m"], state["heading_rad"]
        poses.setdefault(episode.entities[state["id"]].name, pose)
    bodies = np.array([(*pose, *sizes[name]) for name, pose in poses.items()])
    return overhead_view(episode.scene(), episode.frame, bodies, span_m)
