"""Users' points as places on the network, or the reason why they are none."""

import math
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Records
from navcore.errors import InputError, NoRouteError
from planners.road.batch import world_points
from planners.road.engine import Engine
from planners.road.search.queries import SpotSets
from planners.road.snapping.candidates import first_spots
from planners.trips import Coordinates, Point, check_point
from roadnet.geometry import LanePose
from terrain.frame import Bounds

if TYPE_CHECKING:
    from planners.road.path.offroad_legs import OffRoad

SNAP_M = 250.0
"""How far a point may lie from a road, by default."""
ROADSIDE_M = 30.0
"""Beyond this, by default, a vehicle that may leave the road drives to the point itself."""
_NEAR_THE_MAP_M = 1000.0
"""A point that misses the roads by less is not called off the map."""


class Leeway(Enum):
    """How loosely a point is taken. The value is the note that a route then carries."""

    NONE = ""
    EITHER_WAY = "a point's own lane gives no route, so the other side of its street was taken"
    MAIN_PART = "the road nearest to a point is cut off, so a connected one was taken"


class Stop(NamedTuple):
    label: str
    xy_m: Floats
    road_m: float
    """How far the nearest open road is."""
    is_away: bool
    """Whether it is reached across the terrain."""


class Located(NamedTuple):
    sets: SpotSets
    xy_m: Floats
    away: Ints
    """The points that are reached across the terrain."""


class Stops:
    def __init__(
        self, engine: Engine, snap_m: float | None, off_road: "Callable[[], OffRoad] | None"
    ) -> None:
        self.engine, self.graph, self._off_road = engine, engine.model.graph, off_road
        # A hair more, so that a distance of 0 still finds a point on a lane.
        self.snap_m = SNAP_M if snap_m is None else snap_m + 1e-3
        self.on_road_m = ROADSIDE_M if off_road and snap_m is None else self.snap_m

    @property
    def off_road(self) -> "OffRoad":
        assert self._off_road
        return self._off_road()

    def locate(self, label: str, point: Point, coordinates: Coordinates) -> Stop:
        check_point(point, label)
        xy_m = world_points(self.graph.frame, point, coordinates)[0]
        road_m = math.inf
        if np.isfinite(xy_m).all():
            place = self.graph.nearest_lane(xy_m[0], xy_m[1], self.engine.model.snapper.usable)
            road_m = place.distance_m if place else math.inf
            if road_m >= self.on_road_m and self._off_road and self.off_road.covers(xy_m):
                return Stop(label, xy_m, road_m, is_away=True)
        if road_m < self.snap_m:
            return Stop(label, xy_m, road_m, is_away=False)
        try:
            self.graph.frame.locate(point, coordinates, self._bounds)
        except InputError as error:
            raise error.within(label) from None
        vehicle = self.engine.model.vehicle
        leave = ", or give a DEM that covers it" if vehicle.off_road else ""
        raise InputError(
            f"{label} is {road_m:,.0f} m from the nearest road that '{vehicle.name}' may use; "
            f"move it, or raise the snapping distance of {self.snap_m:.0f} m{leave}",
            "END_BLOCKED",
        )

    def spots(
        self,
        stop: Stop,
        is_start: bool,
        heading_rad: float | None = None,
        leeway: Leeway = Leeway.NONE,
    ) -> Records:
        """On the main part of the network, there may be none."""
        if stop.is_away:
            return self.off_road.spots(stop.xy_m, is_start, stop.label)
        engine = self.engine
        usable = engine.core_lanes if leeway == Leeway.MAIN_PART else None
        either_way = heading_rad is not None or leeway != Leeway.NONE
        spots = engine.spots(stop.xy_m[None], is_start, self.snap_m, either_way, usable).spots
        if heading_rad is None or not len(spots):
            return spots
        poses = self.graph.poses(engine.model.turns.edge_lane[spots["edge"]], spots["s_m"])
        spots = spots[np.cos(poses[:, LanePose._fields.index("heading_rad")] - heading_rad) > 0]
        if not len(spots):
            raise InputError(
                f"the road at {stop.label} does not run in the heading asked for; turn it round, "
                "or leave the heading out"
            )
        return spots

    def spot_sets(
        self, points: Sequence[Point], coordinates: Coordinates, role: str
    ) -> tuple[Located, dict[int, str]]:
        """The spots of a matrix's origins or destinations, and what is wrong with the invalid."""
        problems: dict[int, str] = {}
        checked = np.full((len(points), 2), np.nan)
        for index, point in enumerate(points):
            try:
                check_point(point, f"{role} {index + 1}")
                checked[index] = point
            except InputError as error:
                problems[index] = str(error)
        xy_m, is_start = world_points(self.graph.frame, checked, coordinates), role == "origin"
        plain = self.engine.spots(xy_m, is_start, self.on_road_m)
        parts, away = [plain.spots], []
        for index in np.flatnonzero(np.diff(plain.first) == 0).tolist():
            try:
                stop = self.locate(f"{role} {index + 1}", points[index], coordinates)
                away += [index] * stop.is_away
                parts.append(self.spots(stop, is_start))
                parts[-1]["point"] = index
            except InputError as error:
                problems[index] = str(error)
            except NoRouteError:  # valid, and out of every road's reach
                continue
        spots = np.concatenate(parts, dtype=plain.spots.dtype)
        spots = spots[np.argsort(spots["point"], kind="stable")]
        return Located(
            SpotSets(spots, first_spots(spots, len(points))), xy_m, np.array(away, np.int64)
        ), problems

    @cached_property
    def _bounds(self) -> Bounds:
        margin_m = self.snap_m + _NEAR_THE_MAP_M
        corners_m = np.reshape(self.graph.bounds_m, (2, 2)) + np.array([[-1], [1]]) * margin_m
        x, y = self.graph.frame.to_map(*np.meshgrid(*corners_m.T))
        return x.min(), y.min(), x.max(), y.max()
