"""The patches of a surface: ground with its own grip, rolling resistance, risk or limit."""

import math
from typing import Any

import numpy as np
from affine import Affine
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from terrain.frames.frame import Bounds, Frame
from terrain.grid import Grid
from terrain.relief import draw_plane
from terrain.surfaces.surface import Surface

SAMPLES, OPACITY, MOST_NAMED = 900, 0.55, 6
SLIPPERY_GRIP = 0.45
SLIPPERY_COLOURS = ("#29b6f6", "#5c6bc0", "#00bfa5")
OTHER_COLOURS = ("#8d6e3f", "#c9a227", "#7cb342", "#8e6bb0", "#78909c")
CLOSED_COLOUR = "#b3261e"


def draw_patches(axes: Axes, surface: Surface, bounds: Bounds, frame: Frame) -> list[Patch]:
    """Tint the ground within `bounds`, and give a key to the classes that cover most of it."""
    west, south, east, north = bounds
    transform = Affine((east - west) / SAMPLES, 0, west, 0, (south - north) / SAMPLES, north)
    view = Grid((SAMPLES, SAMPLES), transform, frame)
    cells = np.rint(surface.grid.to_cell(*view.to_world(*np.indices(view.shape)))).astype(int)
    rows, cols = (at.clip(0, n - 1) for at, n in zip(cells, surface.grid.shape, strict=True))
    classes = np.where((rows == cells[0]) & (cols == cells[1]), surface.cell_classes[rows, cols], 0)
    counts = np.bincount(classes.ravel(), minlength=len(surface.classes))
    colours, keys = np.zeros((len(counts), 4)), dict[str, Patch]()
    for index in (i for i in np.argsort(-counts, kind="stable") if i and counts[i]):
        if label := _described(surface.classes[index]):
            colour = _colour(surface.classes[index], len(keys))
            key = keys.setdefault(label, Patch(facecolor=to_rgba(colour, OPACITY), label=label))
            colours[index] = key.get_facecolor()
    if keys:
        draw_plane(axes, view, colours[classes], interpolation="nearest", zorder=1.5)
    return list(keys.values())[:MOST_NAMED]


def _is_closed(ground: Any) -> bool:
    return bool(ground["speed_limit_mps"] == 0 or ground["risk"] >= 1)


def _described(ground: Any) -> str:
    if _is_closed(ground):
        return "closed"
    values = {
        "grip {:.2g}": ground["grip"],
        "rolling {:.2g}": ground["rolling_coefficient"],
        "{:.3g} m/s": ground["speed_limit_mps"],
        "risk {:.2g}": ground["risk"] or math.nan,
    }
    return ", ".join(text.format(value) for text, value in values.items() if math.isfinite(value))


def _colour(ground: Any, order: int) -> str:
    colours = SLIPPERY_COLOURS if ground["grip"] < SLIPPERY_GRIP else OTHER_COLOURS
    return CLOSED_COLOUR if _is_closed(ground) else colours[order % len(colours)]
