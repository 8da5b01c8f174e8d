"""Makes `Route`s of the paths that a search found."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Floats, Records
from planners.profile import Profiler
from planners.road.costing.traversal import (
    LEDGER_FIELDS,
    ProfileWorkspace,
    Traversal,
    drive_paths,
    new_profile_workspace,
)
from planners.road.graph.sections import RoadTables
from planners.road.graph.turn_paths import TurnPaths
from planners.road.path.smoothing import smoothed_path
from planners.road.path.waypoints import path_waypoints, via_distances_m
from planners.road.scratch import borrowed
from planners.road.search.topology import Topology
from planners.route import FIGURES, Request, Route, StoredDetail
from plant.energy import warm_up_j
from plant.energy_setup import warm_up_entries

_PATHS_WORTH_A_MEMO = 16
"""The memo takes tens of megabytes, which a request for a route or two should not have to fill."""
_LEDGER_COLUMNS = {
    name.removesuffix("_j") + "_kj": column
    for column, name in enumerate(LEDGER_FIELDS)
    if name != "damper_j"  # only dynamic plants have dampers
}


class Stretch(NamedTuple):
    """A part of a route that is all on roads or all off them."""

    points: Records
    """`Waypoint`s, with distances from its own start."""
    start_snap_m: float
    goal_snap_m: float
    ways: tuple[str, ...] = ()
    stops_m: tuple[float, ...] = ()
    """The distances at which it passes the trip's via points and goal."""


@dataclass(frozen=True, eq=False)
class RouteBuilder:
    """For one request: its profiler has the payload and the charge."""

    topology: Topology
    roads: RoadTables
    profiler: Profiler
    idle_workspaces: list[ProfileWorkspace]
    turning_radius_m: float
    request: Request

    def on_roads(
        self, paths: TurnPaths, names: Sequence[str], notes: tuple[str, ...]
    ) -> list[Route]:
        """A route for each path. The figures come from memoised traversals, and the path waits
        until it is read."""
        totals, model = self._totals(paths), self.profiler.model
        ledger = dict(zip(LEDGER_FIELDS, totals["ledger"].T, strict=True))
        ledger["stored_j"] += model.start_j
        warming_j = warm_up_j(model.train, totals["time_s"])
        totals["deepest_j"] += warming_j
        for entry, joules in warm_up_entries(warming_j).items():
            ledger[entry] += joules
        columns = {
            "cost": paths.costs,
            **{n: totals[n] for n in ("length_m", "climb_m", "descent_m", "max_grade", "time_s")},
            "max_side_slope": np.zeros(len(totals)),
            "energy_kj": ledger["source_j"] / 1000,
            "recovered_kj": ledger["recovered_j"] / 1000,
            "lowest_charge": (model.start_j - totals["deepest_j"]) / model.train.capacity_j,
            "final_charge": ledger["stored_j"] / model.train.capacity_j,
            "start_snap_m": paths.starts["snap_m"],
            "goal_snap_m": paths.goals["snap_m"],
        }
        # By position, which is quicker than by keyword in a batch of thousands.
        table = np.column_stack([columns[name] for name in FIGURES]).tolist()
        frame, ledgers_j, routes = self.topology.graph.frame, totals["ledger"], []
        for row, name in enumerate(names):
            leading: list[Any] = ["ok", "", name, *table[row]]
            detail = LazyDetail(self, paths, row, ledgers_j)
            routes.append(
                Route(*leading, notes=notes, frame=frame, detail=detail, request=self.request)
            )  # type: ignore[misc]
        return routes

    def stretch(self, paths: TurnPaths, row: int) -> Stretch:
        path = paths.path(row)
        return Stretch(
            path_waypoints(self.roads, self.topology.turn_links, path),
            float(path.start["snap_m"]),
            float(path.goal["snap_m"]),
            self.ways(paths, row),
            tuple(via_distances_m(self.roads, paths, row).tolist()),
        )

    def ways(self, paths: TurnPaths, row: int) -> tuple[str, ...]:
        start, turns, _ = paths.path(row)
        edges = np.append(start["edge"], self.topology.turns.turn_to[turns])
        return tuple(self.topology.edge_ids[edges])

    def joined(self, stretches: Sequence[Stretch]) -> Route:
        """The route along stretches that are driven one after another, without its name or cost."""
        done_m, end, stops_m = 0.0, None, []
        for stretch in stretches:
            points = stretch.points
            if end is not None:  # one off the road may have had to begin a little way from it
                done_m += math.hypot(points["x_m"][0] - end["x_m"], points["y_m"][0] - end["y_m"])
            points["distance_m"] += done_m
            stops_m += [done_m + stop_m for stop_m in stretch.stops_m]
            done_m, end = float(points["distance_m"][-1]), points[-1]
        route = self.profiled(np.concatenate([s.points for s in stretches], dtype=points.dtype))
        ways = tuple(way for stretch in stretches for way in stretch.ways)
        return replace(
            route,
            start_snap_m=stretches[0].start_snap_m,
            goal_snap_m=stretches[-1].goal_snap_m,
            detail=StoredDetail(route.path, route.ledger_kj, ways, tuple(stops_m[:-1])),
        )

    def profiled(self, points: Records) -> Route:
        """From rest to rest, with a path that can be steered."""
        points["point_limit_mps"][[0, -1]] = 0.0
        route = self.profiler.route(points, self.topology.graph.frame, request=self.request)
        path = smoothed_path(route.path, self.turning_radius_m)
        return replace(route, detail=StoredDetail(path, route.ledger_kj))

    def _totals(self, paths: TurnPaths) -> Records:
        """A `Traversal` for each path, driven from rest to rest."""
        roads, model, style = self.roads, self.profiler.model, self.profiler.style
        totals = Traversal.zeros(len(paths.costs))
        limits_mps = np.empty(4 * np.diff(paths.first_turn).max(initial=0))
        remember = bool(self.idle_workspaces) or len(totals) >= _PATHS_WORTH_A_MEMO
        new = partial(new_profile_workspace, roads, model, style, remember)
        with borrowed(self.idle_workspaces if remember else [], new) as work:
            drive_paths(roads, work, paths, model.start_j, limits_mps, totals)
        return totals


@dataclass(eq=False, slots=True)
class LazyDetail:
    """The `RouteDetail` of one row of a batch."""

    builder: RouteBuilder
    paths: TurnPaths
    row: int
    ledgers_j: Floats
    _path: Records | None = None

    @property
    def path(self) -> Records:
        # Not a `cached_property`, whose lock would have all threads build one path at a time.
        if self._path is None:
            self._path = self.builder.profiled(self.waypoints()).path
        return self._path

    def waypoints(self) -> Records:
        builder, found = self.builder, self.paths.path(self.row)
        return path_waypoints(builder.roads, builder.topology.turn_links, found)

    @property
    def ways(self) -> tuple[str, ...]:
        return self.builder.ways(self.paths, self.row)

    @property
    def via_distances_m(self) -> tuple[float, ...]:
        if self.paths.first_via[self.row] == self.paths.first_via[self.row + 1]:
            return ()
        return tuple(via_distances_m(self.builder.roads, self.paths, self.row).tolist())

    @property
    def ledger_kj(self) -> dict[str, float]:
        values_kj = (self.ledgers_j[self.row] / 1000).tolist()
        return {name: values_kj[column] for name, column in _LEDGER_COLUMNS.items()}
