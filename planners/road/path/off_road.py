"""Stretches across the terrain, between a road and a point away from all roads."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from navcore.arrays import Floats, Records
from navcore.errors import InputError, NoRouteError
from planners.matrix import Matrix
from planners.offroad.router import TerrainRouter
from planners.requests.trips import Point, Trip
from planners.road.path.routes import RoutePart
from planners.road.search.pathfinder import PathFinder
from planners.road.search.topology import Topology
from planners.road.snapping.nearest import LaneKind
from roadnet.runs import run_rows
from roadnet.streets import is_motorway, places_on_lanes
from roadnet.tables import Structure
from terrain.coast import sea_of

_JOIN_SPACING_M = 25.0
_MOST_JOINS = 256
_SEARCH_MARGINS_M = (500.0, 5000.0)
"""Joins are sought within three times the distance to the road plus this, the wider if need be."""
_ON_THE_ROAD_M = 1.0
_BLEND_GRADE = 0.05
"""The road's height differs a little from the raster's; a stretch makes that up at this grade."""


class Joins:
    """Where a stretch may meet the roads: evenly spaced places on those at ground level."""

    def __init__(self, topology: Topology) -> None:
        graph, lane = topology.graph, topology.turns.edge_lane
        is_level = graph.edges["structure"] == Structure.GROUND
        lane = lane[(lane >= 0) & is_level & ~graph.edge_types.mapped(is_motorway)]
        self.kinds = np.full(len(graph.lanes), LaneKind.NO_ROAD, np.int8)
        self.kinds[lane] = LaneKind.PLAIN
        counts = np.ceil(graph.lanes["shape_length_m"][lane] / _JOIN_SPACING_M).astype(np.int64)
        owner, place = run_rows(counts)
        self.xy_m = places_on_lanes(graph, lane[owner], (place + 0.5) / counts[owner])[:, :2]


class OffRoad:
    """The router's terrain shares the world frame of the roads."""

    def __init__(self, finder: PathFinder, joins: Joins, router: TerrainRouter) -> None:
        self.finder, self.joins, self.router = finder, joins, router

    def covers(self, xy_m: Floats) -> np.ndarray:
        on_raster = self.router.frame.to_map(xy_m[..., 0], xy_m[..., 1])
        return self.router.terrain.grid.covers(*on_raster)

    def is_at_sea(self, xy_m: Floats) -> np.ndarray:
        """For points that the terrain covers."""
        terrain = self.router.terrain
        if (sea := sea_of(terrain)) is None:
            return np.zeros(len(xy_m), bool)
        cells = (terrain.grid.cell_holding(*self._on_raster(point_m)) for point_m in xy_m)
        return np.array([sea[cell] and self.router.blocked[cell] for cell in cells], bool)

    def candidates(self, xy_m: Floats, is_start: bool, label: str) -> Records:
        """Places on roads that the point can be joined to, each with the cost of getting there."""
        away_m = np.hypot(*(self.joins.xy_m - xy_m).T)
        for margin_m in _SEARCH_MARGINS_M:
            near = np.flatnonzero(away_m < 3 * away_m.min(initial=math.inf) + margin_m)
            near = near[np.argsort(away_m[near], kind="stable")]
            # All of the nearest, and ever fewer of the farther ones.
            picks = np.unique(np.geomspace(1, max(len(near), 1), _MOST_JOINS).astype(np.int64) - 1)
            joins_m = self.joins.xy_m[near[picks[: len(near)]]]
            ends = ([self._on_raster(xy_m)], [self._on_raster(join_m) for join_m in joins_m])
            costs = self.router.grid_costs(*(ends if is_start else ends[::-1])).cost.ravel()
            if (good := np.isfinite(costs)).any():
                snaps = self.finder.snapper.nearest(joins_m[good], _ON_THE_ROAD_M, self.joins.kinds)
                candidates = self.finder.candidates(joins_m[good], snaps, is_start)
                candidates["extra"] = costs[good][candidates["point"]]
                return candidates
        for problem in self.router.grid_costs(ends[0], []).problems[:1]:
            raise InputError(f"{label} is away from the roads, and on the terrain {problem}")
        raise NoRouteError(
            f"{label} is away from the roads, and no ground that '{self.router.vehicle.name}' can "
            "drive joins it to one; choose another point",
            "NO_ROAD",
        )

    def costs_between(self, starts_m: Floats, goals_m: Floats) -> Floats:
        """Without any road."""
        starts, goals = ([*map(self._on_raster, points)] for points in (starts_m, goals_m))
        costs = self.router.grid_costs(starts, goals).cost
        return np.nan_to_num(costs, nan=math.inf, posinf=math.inf)

    def figures_between(
        self, starts_m: Floats, goals_m: Floats, payloads_kg: Sequence[float]
    ) -> Matrix:
        """Time, length, and the energy with these payloads, without any road."""
        starts, goals = ([*map(self._on_raster, points)] for points in (starts_m, goals_m))
        return self.router.matrix(starts, goals, "map", ("time", "distance"), payloads_kg)

    def stretch(
        self, start: Any, goal: Any, headings_rad: tuple[float | None, float | None]
    ) -> RoutePart:
        """Each end is a world point, or a road's `Waypoint`, whose heading and height it meets."""
        on_road = [not isinstance(end, np.ndarray) for end in (start, goal)]
        ends_m = [
            np.array([e["x_m"], e["y_m"]]) if r else e
            for e, r in zip((start, goal), on_road, strict=True)
        ]
        leaving, arriving = (
            float(e["heading_rad"]) if r else h
            for e, r, h in zip((start, goal), on_road, headings_rad, strict=True)
        )
        first, last = (self._on_raster(end_m) for end_m in ends_m)
        try:
            points = self.router.waypoints(Trip(first, last, (), leaving, arriving))
        except NoRouteError:  # no room to turn off the road in one sweep
            leaving, arriving = (
                None if r else h for r, h in zip(on_road, (leaving, arriving), strict=True)
            )
            points = self.router.waypoints(Trip(first, last, (), leaving, arriving))
        cruise_mps = self.router.vehicle.driving.cruise_speed_mps
        points["stretch_limit_mps"] = np.minimum(points["stretch_limit_mps"], cruise_mps)
        points["grip"] = np.where(np.isnan(points["grip"]), self.router.grip, points["grip"])
        along_m = points["distance_m"]
        for end, is_road, row in zip((start, goal), on_road, (0, -1), strict=True):
            if is_road:
                step_m = end["z_m"] - points["z_m"][row]
                blend_m = min(abs(step_m) / _BLEND_GRADE, along_m[-1]) or 1.0
                points["z_m"] += step_m * np.maximum(1 - abs(along_m - along_m[row]) / blend_m, 0.0)
                points["point_limit_mps"][row] = math.inf
        start_snap_m, goal_snap_m = (
            math.dist(end_m, (points["x_m"][row], points["y_m"][row]))
            for end_m, row in zip(ends_m, (0, -1), strict=True)
        )
        return RoutePart(points, start_snap_m, goal_snap_m)

    def _on_raster(self, xy_m: Floats) -> Point:
        x, y = self.router.frame.to_map(*xy_m)
        return float(x), float(y)
