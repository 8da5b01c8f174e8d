"""What lies around a vehicle: other entities, the slope ahead, and what its rays meet."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from navcore.arrays import Floats, Records
from navsim.control.observations import SLOPE_DISTANCES_M, Neighbour, RangeFinder
from navsim.entities import Entity
from navsim.episode import Scene
from terrain.frames.frame import Frame

SLOPE_RUN_M = 2.0
ROAD_WITHIN_M = 30.0
RAY_HEIGHT_M = 0.6
RAY_STEP_M = 0.5
LONGEST_ENTITY_M = 60.0
_CORNERS = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1 + 1j]) / 2


class Surroundings:
    """One tick's entities by their row in the state. Plane vectors are complex numbers."""

    def __init__(
        self, states: Records, entities: list[Entity], sizes_m: Floats, scene: Scene, frame: Frame
    ) -> None:
        """`sizes_m` has each entity's length, width and `centre_ahead_m`."""
        self._states, self._entities, self._scene, self._frame = states, entities, scene, frame
        self._length_m, self._width_m, centre_ahead_m = sizes_m[states["id"]].T
        self._facing = np.exp(1j * states["heading_rad"])
        self._places = states["x_m"] + 1j * states["y_m"]
        self._centres = self._places + centre_ahead_m * self._facing

    def neighbours(self, row: int, count: int, range_m: float) -> tuple[Neighbour, ...]:
        rows = self._near(row, range_m)[:count] if count else []
        offsets = (self._centres[rows] - self._centres[row]) / self._facing[row]
        turns = self._facing[rows] / self._facing[row]
        extents_m = abs(turns.real) * self._length_m[rows] + abs(turns.imag) * self._width_m[rows]
        gaps_m = abs(offsets.real) - (extents_m + self._length_m[row]) / 2
        others = self._states[rows]
        figures = np.c_[offsets.real, offsets.imag, gaps_m, np.angle(turns), others["speed_mps"]]
        names = (self._entities[index].name for index in others["id"])
        return tuple(Neighbour(n, *f) for n, f in zip(names, figures.tolist(), strict=True))

    def slopes_ahead(self, row: int) -> tuple[float, ...]:
        along_m = np.add.outer([-SLOPE_RUN_M / 2, SLOPE_RUN_M / 2], SLOPE_DISTANCES_M)
        behind_m, ahead_m = self._heights_m(self._places[row] + along_m * self._facing[row])
        return tuple(((ahead_m - behind_m) / SLOPE_RUN_M).tolist())

    def ranges_m(self, row: int, finder: RangeFinder) -> Floats:
        half_rad = finder.field_of_view_rad / 2 if finder.rays > 1 else 0.0
        angles = np.linspace(-half_rad, half_rad, finder.rays)
        rays = self._facing[row] * np.exp(1j * angles)
        origin = self._centres[row] + self._facing[row] * self._length_m[row] / 2
        outlines = [
            self._outline(other) for other in self._near(row, finder.reach_m + LONGEST_ENTITY_M)
        ]
        outlines += [points[:, 0] + 1j * points[:, 1] for points in self._scene.obstacles]
        ranges_m = np.minimum(_to_outlines(origin, rays, outlines), finder.reach_m)
        if self._scene.terrain and not self._scene.roads:
            ranges_m = np.minimum(ranges_m, self._to_ground(row, origin, angles, finder.reach_m))
        return ranges_m

    @cached_property
    def _tree(self) -> Any:
        return KDTree(np.c_[self._centres.real, self._centres.imag])

    def _near(self, row: int, range_m: float) -> list[int]:
        found = self._tree.query_ball_point(self._tree.data[row], range_m)
        others = np.array(sorted(set(found) - {row}), int)
        return others[
            np.argsort(abs(self._centres[others] - self._centres[row]), kind="stable")
        ].tolist()

    def _outline(self, row: int) -> np.ndarray:
        corners = _CORNERS.real * self._length_m[row] + 1j * _CORNERS.imag * self._width_m[row]
        return self._centres[row] + corners * self._facing[row]

    def _heights_m(self, points: np.ndarray) -> Floats:
        """Of the nearest road where there are roads, since a road may cut through a hill."""
        terrain, roads = self._scene.terrain, self._scene.roads
        if roads:
            lanes, along_m = roads.nearest_lanes(
                np.c_[points.real.ravel(), points.imag.ravel()],
                roads.usable_lanes(internal=True),
                ROAD_WITHIN_M,
            ).T[:2]
            heights_m = roads.poses(lanes.clip(0).astype(int), np.nan_to_num(along_m))[:, 2]
            return np.where(lanes < 0, np.nan, heights_m).reshape(points.shape)
        if terrain:
            return terrain.heights_at(*self._frame.to_map(points.real, points.imag))
        return np.zeros(points.shape)

    def _to_ground(self, row: int, origin: complex, angles: Floats, reach_m: float) -> Floats:
        """Rays lie in the body's plane, so on an even slope they meet nothing."""
        state = self._states[row]
        pitch_rad, roll_rad = np.nan_to_num([state["pitch_rad"], state["roll_rad"]])
        along_m = np.arange(RAY_STEP_M, reach_m + RAY_STEP_M, RAY_STEP_M)
        points = origin + np.outer(self._facing[row] * np.exp(1j * angles), along_m)
        offsets = (points - self._places[row]) / self._facing[row]
        rise_m = offsets.imag * math.tan(roll_rad) - offsets.real * math.tan(pitch_rad)
        is_hit = self._heights_m(points) > state["z_m"] + RAY_HEIGHT_M + rise_m
        return np.where(is_hit, along_m, np.inf).min(axis=1)


def _to_outlines(origin: complex, rays: np.ndarray, outlines: list[np.ndarray]) -> Floats:
    """How far each ray goes before it crosses a side of any outline."""
    if not outlines:
        return np.full(len(rays), np.inf)
    # Turned so that each ray runs along the real axis.
    starts = np.outer(rays.conj(), np.concatenate(outlines) - origin)
    ends = np.outer(rays.conj(), np.concatenate([np.roll(o, -1) for o in outlines]) - origin)
    crosses = (starts.imag > 0) != (ends.imag > 0)
    share = starts.imag / np.where(crosses, starts.imag - ends.imag, 1)
    distances_m = starts.real + share * (ends.real - starts.real)
    return np.where(crosses & (distances_m >= 0), distances_m, np.inf).min(axis=1)
