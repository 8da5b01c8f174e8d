"""All that stands still in a view, relative to an origin near its middle.

The browser draws in float32, which would lose half a metre of a UTM northing.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from navcore.arrays import Bytes, Floats
from navsim.episode import Scene
from navsim.pictures.lines import Lines
from navsim.pictures.roads import LANE_COLOURS, LIGHT_COLOURS, lane_ribbons, signal_lights
from service.http.viewer.ground import Ground
from terrain.heights import Terrain

MOST_ROUTE_POINTS = 200_000
OUTLINE_POINTS = 4000
"""About how many points are added along the obstacles, so that they follow the ground."""


class Scenery:
    def __init__(self, scene: Scene, visited_m: Floats) -> None:
        """`visited_m` is [points, 3]: some of the places where entities are."""
        self.scene = scene
        self._ribbons = lane_ribbons(scene.roads) if scene.roads else None
        self._lights = signal_lights(scene.roads) if scene.roads else None
        self._routes = Lines.of(scene.routes.values()).thinned(MOST_ROUTE_POINTS)
        self.ground = Ground(scene.terrain, self._ribbons) if scene.terrain else None

        action = np.concatenate([visited_m, self._routes.points])
        land = self._ribbons.lines.points if self._ribbons else _corners(scene.terrain)
        self._action_m = _box(action if len(action) else land)
        self._whole_m = _box(np.concatenate([action, land, _corners(scene.terrain)]))
        self.origin_m = self._action_m.mean(axis=0).round() * (1, 1, 0)

    def describe(self) -> dict[str, Any]:
        return {
            "origin": self.origin_m.tolist(),
            "action": (self._action_m - self.origin_m).tolist(),
            "whole": (self._whole_m - self.origin_m).tolist(),
            "hasGround": self.ground is not None,
            "roads": self._roads(),
            "lights": self._bars(),
            "routes": self.placed(self._routes),
            "obstacles": self.placed(_draped(self.scene.obstacles, self.scene.terrain)),
        }

    def placed(self, lines: Lines) -> dict[str, Any]:
        return {"points": lines.points - self.origin_m, "counts": lines.counts}

    def lights(self, states: Sequence[str]) -> Bytes:
        return self._lights.shown(states) if self._lights else np.zeros(0, np.uint8)

    def _roads(self) -> dict[str, Any] | None:
        if self._ribbons is None:
            return None
        return {
            **self.placed(self._ribbons.lines),
            "banks": self._ribbons.banks,
            "widths": self._ribbons.widths_m,
            "styles": self._ribbons.styles,
            "colours": LANE_COLOURS,
        }

    def _bars(self) -> dict[str, Any] | None:
        if self._lights is None or not self._lights.letters:
            return None
        return {
            "centres": self._lights.centres_m - self.origin_m,
            "headings": self._lights.headings_rad,
            "widths": self._lights.widths_m,
            "colours": LIGHT_COLOURS,
        }


def _box(points: Floats) -> Floats:
    """[2, 3]: the lowest and the highest corner."""
    points = points[np.isfinite(points).all(axis=1)]
    return np.array([points.min(axis=0), points.max(axis=0)]) if len(points) else np.zeros((2, 3))


def _corners(terrain: Terrain | None) -> Floats:
    if terrain is None:
        return np.zeros((0, 3))
    last_row, last_col = np.subtract(terrain.grid.shape, 1)
    x_m, y_m = terrain.grid.to_world([0, 0, last_row, last_row], [0, last_col] * 2)
    return np.column_stack([x_m, y_m, terrain.height_range_m * 2])


def _draped(outlines: Sequence[Floats], terrain: Terrain | None) -> Lines:
    import shapely

    shapes = np.array([shapely.LineString(line) for line in outlines if len(line) > 1], object)
    if total_m := shapely.length(shapes).sum():
        shapes = shapely.segmentize(shapes, total_m / OUTLINE_POINTS)
    x_m, y_m = shapely.get_coordinates(shapes).T
    z_m = np.zeros(len(x_m))
    if terrain:
        z_m = terrain.heights_at(*terrain.frame.to_map(x_m, y_m))
        z_m[np.isnan(z_m)] = terrain.height_range_m[0]
    return Lines(np.column_stack([x_m, y_m, z_m]), shapely.get_num_points(shapes).astype(int))
