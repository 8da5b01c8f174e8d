"""Says what an obstacle is, from the profile across it: a step, a drop, a ditch, a crest."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats
from terrain.heights import Terrain
from terrain.surfaces.obstacles import BELLY, NOSE, TAIL, WHEELS, Clearances, mark_obstacles

SAMPLES_PER_CELL = 4
RAMP_SHARE = 0.8
"""Of a step's height: how far at least its profile strays from the line between its ends."""
_STOPPED = {
    WHEELS: "the vehicle's wheels cannot take",
    BELLY: "the vehicle's belly would hit",
    # The marks hold for all bearings, so which end hits depends on the way that it comes.
    NOSE: "the vehicle's nose or tail would hit",
    TAIL: "the vehicle's nose or tail would hit",
}


class Obstacle(NamedTuple):
    kind: str
    """step, drop, ditch, ridge, crest or dip."""
    size: float
    """A ditch's width, the change of grade on a crest or in a dip, and else the height."""
    limit: float
    """What the vehicle takes of this kind, when it is sharp and on level ground."""
    text: str
    place: tuple[int, int]

    @property
    def is_abrupt(self) -> bool:
        return self.kind not in ("crest", "dip")


def obstacle_near(
    terrain: Terrain, clearances: Clearances, place: tuple[int, int], onward: tuple[float, float]
) -> Obstacle | None:
    """The one within a wheelbase of a cell, as met when moving by `onward` rows and columns.

    Coarse cells draw a step as a ramp, which leaves no mark but may be too steep for the wheels.
    """
    sizes_m = np.array(terrain.grid.cell_size_m)
    length_m = clearances.underside[-1][0] - clearances.underside[0][0]
    reach = np.ceil(2 * length_m / sizes_m).astype(int)
    corner = np.maximum(place - reach, 0)
    window = tuple(map(slice, corner, place + reach + 1))
    heights_m, voids = terrain.filled_heights_m[window], np.isnan(terrain.heights_m[window])
    marks = mark_obstacles(heights_m, terrain.grid.cell_size_m, clearances, voids)
    cells = np.argwhere(marks) + corner
    away_m = np.hypot(*((cells - place) * sizes_m).T)
    is_marked = (away_m <= clearances.wheelbase_m).any()
    cell = cells[away_m.argmin()] if is_marked else np.array(place)
    along_m, z_m = _profile_across(terrain, cell, sizes_m * onward, clearances.wheelbase_m)
    kind, size, limit, shape = _shape(along_m, z_m, clearances)
    stopped = _STOPPED[marks[tuple(cell - corner)] or WHEELS]
    found = Obstacle(kind, size, limit, shape.format(stopped), tuple(cell.tolist()))
    level_m = np.linspace(z_m[0], z_m[-1], len(z_m))
    is_high = size > limit and np.ptp(z_m - level_m) > RAMP_SHARE * clearances.step_m
    return found if is_marked or (found.is_abrupt and is_high) else None


def _profile_across(
    terrain: Terrain, cell: np.ndarray, onward_m: Floats, reach_m: float
) -> tuple[Floats, Floats]:
    """Distances and heights through a cell, at right angles to the obstacle.

    That is the way in which the gradient varies most: the main axis of its structure tensor.
    """
    from scipy.ndimage import gaussian_filter, map_coordinates

    sizes_m = np.array(terrain.grid.cell_size_m)
    reach_m = max(reach_m, 3 * sizes_m.max())
    along_m = np.linspace(-reach_m, reach_m, 2 * int(SAMPLES_PER_CELL * reach_m / min(sizes_m)) + 1)

    def heights_m(offsets_m: Floats) -> Floats:
        places = (cell + offsets_m.T / sizes_m).T
        return map_coordinates(terrain.filled_heights_m, places, float, order=1, mode="nearest")

    axis_m = along_m[::SAMPLES_PER_CELL]
    square_m = heights_m(np.array(np.meshgrid(axis_m, axis_m, indexing="ij")))
    # Smoothing evens out the steps of a line that is drawn in cells.
    slopes = gaussian_filter(np.gradient(square_m), 1.0, mode="nearest", axes=(1, 2))
    way = np.linalg.eigh(np.cov(slopes[:, np.hypot(*np.ix_(axis_m, axis_m)) < reach_m]))[1][:, -1]
    return along_m, heights_m(np.outer(way if onward_m @ way >= 0 else -way, along_m))


def _shape(along_m: Floats, z_m: Floats, clearances: Clearances) -> tuple[str, float, float, str]:
    """The kind, size and limit, and the words, with a gap for what it stops."""
    slopes = np.diff(z_m) / np.diff(along_m)
    before, after = (np.median(side) for side in np.array_split(slopes, 2))
    z_m = z_m - (before + after) / 2 * along_m
    sides_m, step_m = (z_m[0], z_m[-1]), clearances.step_m
    heights_m = {
        "step": z_m[-1] - z_m[0],
        "drop": z_m[0] - z_m[-1],
        "ditch": min(sides_m) - z_m.min(),
        "ridge": z_m.max() - max(sides_m),
    }
    kind, height_m = max(heights_m.items(), key=lambda item: float(item[1]))
    if abs(after - before) * along_m[-1] / 2 > height_m / 2:
        return _bend(float(after - before), clearances)
    if kind == "ditch":
        low = z_m < min(sides_m) - height_m / 10
        width_m = float(np.count_nonzero(low) * (along_m[1] - along_m[0]))
        words = f"a ditch {width_m:.2f} m wide and {height_m:.2f} m deep, which {{}}"
        return kind, width_m, clearances.ditch_m, f"{words} (it bridges {clearances.ditch_m:.2f} m)"
    height_m = np.ptp(z_m)
    words = f"a {kind} of {height_m:.2f} m, which {{}} (it takes {step_m:.2f} m)"
    return kind, float(height_m), step_m, words


def _bend(change: float, clearances: Clearances) -> tuple[str, float, float, str]:
    wheelbase_m, outline = clearances.wheelbase_m, clearances.underside
    if change < 0:
        kind, limit = "crest", 4 * outline[len(outline) // 2][1] / wheelbase_m
    else:
        tips = (-outline[0][0], outline[0][1]), (outline[-1][0] - wheelbase_m, outline[-1][1])
        kind, limit = "dip", min(height_m / max(overhang_m, 1e-3) for overhang_m, height_m in tips)
    words = f"an uneven {kind}, which {{}}"
    if abs(change) > limit:
        words = f"a {kind} where the grade changes by {abs(change):.0%}, which {{}}"
        words += f" (it takes {limit:.0%})"
    return kind, abs(change), limit, words
