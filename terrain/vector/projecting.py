"""Projects shapes onto a map, also those that reach to the other side of the globe."""

import numpy as np
import shapely

from terrain.frames.geodesy import parse_crs, unit_size
from terrain.grid import Grid

NEAR_M = 1e6
"""As far as a feature's radius reaches. Projections are sound within this distance of a map."""
_DEGREE_M = 111e3


def projected_near(geometries: np.ndarray, crs: str, grid: Grid) -> np.ndarray:
    """In map coordinates. Those that the projection cannot hold are cut to what is near the map."""

    def projected(shapes: np.ndarray) -> np.ndarray:
        return shapely.transform(
            shapes, lambda x, y: grid.frame.crs_to_map(x, y, crs), interleaved=False
        )

    def is_lost(shapes: np.ndarray) -> np.ndarray:
        points, owners = shapely.get_coordinates(shapes, return_index=True)
        return np.bincount(owners, ~np.isfinite(points).all(axis=1), len(shapes)) > 0

    # A ring that begins with NaN does not close, so such shapes are found before they are built.
    points, owners = shapely.get_coordinates(geometries, return_index=True)
    is_held = np.isfinite(grid.frame.crs_to_map(points[:, 0], points[:, 1], crs)).all(axis=0)
    lost = np.bincount(owners, ~is_held, len(geometries)) > 0
    near = geometries.copy()
    if lost.any():
        box = _surroundings(crs, grid)
        cut = shapely.intersection(shapely.make_valid(geometries[lost]), box)
        near[lost] = shapely.segmentize(cut, box.length / 500 or 1.0)
    placed = projected(near)
    placed[is_lost(placed)] = shapely.Point()
    return placed


def _surroundings(crs: str, grid: Grid) -> shapely.Geometry:
    west, south, east, north = grid.bounds
    corners = np.array(grid.frame.map_to_crs([west, east] * 2, [south, south, north, north], crs))
    if not np.isfinite(corners).all():
        return shapely.Point()
    margin = NEAR_M / (_DEGREE_M if parse_crs(crs).is_geographic else unit_size(crs))
    return shapely.box(*(corners.min(axis=1) - margin), *(corners.max(axis=1) + margin))
