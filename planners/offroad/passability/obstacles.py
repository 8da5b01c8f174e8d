"""Tells the cells that a step or a ditch blocks from those that are blocked for other reasons."""

import math

import numpy as np

from planners.offroad.passability.access import Access
from planners.offroad.search.records import RowCol
from terrain.surfaces.obstacle_shapes import Obstacle, obstacle_near

Spot = tuple[float, float]
"""In the world frame."""


def obstacle_at(access: Access, place: RowCol, onward: tuple[float, float]) -> Obstacle | None:
    """The obstacle at a cell, if any, for a vehicle that moves by `onward` rows and columns.

    A high step also makes the cells round it too steep, and is still what a driver would name.
    """
    limit = access.limits["cell"][access.strictest_classes[place]]
    is_no_go = access.obstacles is not None and access.obstacles[place]
    if not access.clearances or is_no_go or limit < 0:
        return None
    obstacle = obstacle_near(access.terrain, access.clearances, place, onward)
    slope = access.planes.slope_at(place)  # NaN on a void
    is_named = obstacle and (slope <= limit or (slope > limit and obstacle.is_abrupt))
    return obstacle if is_named else None


def edge_between(access: Access, from_m: Spot, to_m: Spot) -> Obstacle | None:
    """A step, drop or ditch that is past the vehicle's limits, on the straight way to a spot.

    One under the first spot itself does not count, as that spot lies on neither side of it.
    """
    grid, clearances, length_m = access.terrain.grid, access.clearances, math.dist(from_m, to_m)
    if not clearances or length_m <= clearances.wheelbase_m:
        return None
    from scipy.ndimage import map_coordinates, uniform_filter1d

    count = math.ceil(2 * length_m / min(grid.cell_size_m)) + 1
    cells = np.clip(grid.to_cell(*np.linspace(from_m, to_m, count).T), 0, np.vstack(grid.shape) - 1)
    z_m = map_coordinates(access.terrain.filled_heights_m, cells, float, order=1)
    z_m -= np.linspace(z_m[0], z_m[-1], count)
    evened_m = uniform_filter1d(z_m, 2 * round(count * clearances.wheelbase_m / length_m) + 1)
    row, col = np.round(cells[:, abs(z_m - evened_m).argmax()]).astype(int).tolist()
    found = obstacle_at(access, (row, col), tuple(cells[:, -1] - cells[:, 0]))
    is_beyond = (
        found and math.dist(grid.to_world(*found.place), from_m) > clearances.wheelbase_m / 2
    )
    return found if found and found.is_abrupt and is_beyond else None
