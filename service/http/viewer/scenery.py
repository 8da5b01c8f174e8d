"""All that stands still in a view, relative to an origin near its middle.

The browser draws in float32, which would lose half a metre of a UTM northing.
"""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from navcore.arrays import Bytes, Floats
from navsim.episode import Scene
from navsim.pictures.lines import Lines
from navsim.pictures.roads import LANE_COLOURS, LIGHT_COLOURS, lane_ribbons, signal_lights
from service.http.viewer.ground import GroundMesh
from service.http.viewer.questions import ScenePoint
from terrain.frames.frame import Frame
from terrain.heights import Terrain

OUTLINE_POINTS = 4000
"""About how many points are added along the obstacles, so that they follow the ground."""
ON_ROAD_M = 8.0
"""A point this near to a lane's middle has the road's height rather than the ground's."""
MOST_BURIED_M = 50.0


class Scenery:
    def __init__(self, scene: Scene, frame: Frame, visited_m: Floats) -> None:
        """`visited_m` is [points, 3]: some of the places where entities are."""
        self.scene, self.frame = scene, frame
        self._ribbons = lane_ribbons(scene.roads) if scene.roads else None
        self._lights = signal_lights(scene.roads) if scene.roads else None
        self.ground = GroundMesh(scene.terrain, bool(scene.roads)) if scene.terrain else None

        action = np.concatenate([visited_m, *map(_box, scene.routes.values())])
        land = self._ribbons.lines.points if self._ribbons else _corners(scene.terrain)
        self._action_m = _box(action if len(action) else land)
        self.whole_m = _box(np.concatenate([action, land, _corners(scene.terrain)]))
        self.origin_m = self._action_m.mean(axis=0).round() * (1, 1, 0)

    def describe(self) -> dict[str, Any]:
        return {
            "origin": self.origin_m.tolist(),
            "action": (self._action_m - self.origin_m).tolist(),
            "whole": (self.whole_m - self.origin_m).tolist(),
            "hasGround": self.ground is not None,
            "hasHeights": bool(self.ground or (self.scene.roads and self.scene.roads.has_heights)),
            "buried": self._buried_m(),
            "roads": self._roads(),
            "lights": self._bars(),
            "routeCount": len(self.scene.routes),
            "obstacles": self.placed(self.draped(self.scene.obstacles)),
        }

    def in_world(self, place: ScenePoint) -> tuple[float, float]:
        x_m, y_m, _ = self.origin_m.tolist()
        return x_m + place.x_m, y_m + place.y_m

    def grounded(self, xy_m: Floats) -> Floats:
        """[points, 3], with the height of a road that is there, or else of the ground."""
        terrain, roads, z_m = self.scene.terrain, self.scene.roads, np.zeros(len(xy_m))
        if terrain:
            z_m = terrain.heights_at(*terrain.frame.to_map(*xy_m.T))
            z_m[np.isnan(z_m)] = terrain.height_range_m[0]
        if roads and roads.has_heights and len(xy_m):
            places = roads.nearest_lanes(xy_m, within_m=ON_ROAD_M if terrain else np.inf)
            if (on_road := places[:, 0] >= 0).any():
                z_m[on_road] = roads.poses(places[on_road, 0].astype(int), places[on_road, 1])[:, 2]
        return np.column_stack([xy_m, z_m])

    def draped(self, outlines: Sequence[Floats]) -> Lines:
        """Lines without heights are laid on the ground, and a lone point becomes a ring."""
        import shapely

        has_heights = [line.shape[1] > 2 and not np.isnan(line[:, 2]).any() for line in outlines]
        flat = [line[:, :2] for line, own in zip(outlines, has_heights, strict=True) if not own]
        shapes = np.array(
            [
                shapely.LineString(line)
                if len(line) > 1
                else shapely.Point(line).buffer(1).exterior
                for line in flat
            ],
            object,
        )
        if total_m := shapely.length(shapes).sum():
            shapes = shapely.segmentize(shapes, total_m / OUTLINE_POINTS)
        points = self.grounded(shapely.get_coordinates(shapes))
        laid = Lines(points, shapely.get_num_points(shapes).astype(int)).split()
        return Lines.of([*laid, *compress(outlines, has_heights)])

    def placed(self, lines: Lines) -> dict[str, Any]:
        return {"points": lines.points - self.origin_m, "counts": lines.counts}

    def lights(self, states: Sequence[str]) -> Bytes:
        return self._lights.shown(states) if self._lights else np.zeros(0, np.uint8)

    def _buried_m(self) -> float:
        """How deep roads under the open sky lie in the raster, as their heights are smoothed."""
        terrain, ribbons = self.scene.terrain, self._ribbons
        if terrain is None or ribbons is None:
            return 0.0
        in_open = np.repeat(
            ribbons.styles != list(LANE_COLOURS).index("tunnel"), ribbons.lines.counts
        )
        x_m, y_m, z_m = ribbons.lines.points[in_open].T
        depths_m = np.nan_to_num(terrain.heights_at(*terrain.frame.to_map(x_m, y_m)) - z_m)
        return float(np.clip(np.quantile(np.append(depths_m, 0), 0.998), 0, MOST_BURIED_M))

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
