"""Makes `Route`s of the paths that a search found."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Records
from planners.profile import Profiler
from planners.road.access.terms import AccessTerms
from planners.road.costing.pricing import Tariff
from planners.road.costing.traversal import LEDGER_FIELDS, Mark
from planners.road.graph.turn_paths import TurnPaths
from planners.road.guidance.passages import off_road_passage, road_passages
from planners.road.guidance.steps import make_steps
from planners.road.notes import LEVEL_NOTE, is_taken_as_level, path_notes
from planners.road.path.figures import Figures
from planners.road.path.geometry import road_line
from planners.road.path.rivals import best_driven
from planners.road.path.smoothing import smoothed_path
from planners.road.path.waypoints import path_waypoints, via_distances_m
from planners.road.search.topology import Topology
from planners.route import FIGURES, Request, Route, StoredDetail
from planners.stretches import TOTALS
from plant.energy.model import warm_up_j
from plant.energy.setup import warm_up_entries

_LEDGER_COLUMNS = {
    name.removesuffix("_j") + "_kj": column
    for column, name in enumerate(LEDGER_FIELDS)
    if name != "damper_j"  # only dynamic plants have dampers
}


class RoutePart(NamedTuple):
    """A part of a route that is all on roads or all off them."""

    points: Records
    """`Waypoint`s, with distances from its own start."""
    start_snap_m: float
    goal_snap_m: float
    ways: tuple[str, ...] = ()
    stops_m: tuple[float, ...] = ()
    """The distances at which it passes the trip's via points and goal."""
    passages: Records | None = None
    """On roads."""


@dataclass(frozen=True, eq=False)
class RouteBuilder:
    """For one request: its profiler has the payload and the charge."""

    topology: Topology
    figures: Figures
    profiler: Profiler
    turning_radius_m: float
    request: Request
    terms: AccessTerms
    tariff: Tariff

    def notes(self, paths: TurnPaths) -> dict[int, list[str]]:
        """By path, for those that have any of their own."""
        return path_notes(self.terms, self.topology.turns, paths)

    def on_roads(
        self,
        paths: TurnPaths,
        names: Sequence[str],
        notes: tuple[str, ...],
        rivals: Sequence[TurnPaths] = (),
    ) -> list[Route]:
        """A route for each path, or for its rival if that drives better. The figures are added up
        section by section, and the path waits until it is read."""
        model = self.profiler.model
        paths, totals = best_driven(paths, rivals, self.figures, self.tariff, model.train)
        ledger = dict(zip(LEDGER_FIELDS, totals["ledger"].T, strict=True))
        start_j, capacity_j = model.start_j, model.train.capacity_j
        ledger["stored_j"] += start_j
        warming_j = warm_up_j(model.train, totals["time_s"])
        totals["deepest_j"] += warming_j
        for entry, joules in warm_up_entries(warming_j).items():
            ledger[entry] += joules
        columns = {
            "cost": paths.costs,
            **{n: totals[n] for n in ("length_m", "climb_m", "descent_m", "max_grade", "time_s")},
            "max_side_slope": 0.0,
            "energy_kj": ledger["source_j"] / 1000,
            "recovered_kj": ledger["recovered_j"] / 1000,
            "lowest_charge": (start_j - totals["deepest_j"]) / capacity_j,
            "final_charge": ledger["stored_j"] / capacity_j,
            "start_snap_m": paths.starts["snap_m"][paths.first_hop[:-1]],
            "goal_snap_m": paths.goals["snap_m"][paths.first_hop[1:] - 1],
        }
        table = np.empty((len(names), len(FIGURES)))
        for number, name in enumerate(FIGURES):
            table[:, number] = columns[name]
        ledgers_j, routes, remarks = totals["ledger"], [], self.notes(paths)
        notes += (LEVEL_NOTE,) * is_taken_as_level(self.topology.graph)
        shared: dict[str, Any] = {"frame": self.topology.graph.frame, "request": self.request}
        for row, (name, figures) in enumerate(zip(names, table.tolist(), strict=True)):
            # By position, which is quicker than by keyword in a batch of thousands.
            leading: list[Any] = ["ok", "", name, *figures]
            detail = LazyDetail(self, paths, row, ledgers_j)
            own = (*remarks[row], *notes) if row in remarks else notes
            routes.append(Route(*leading, notes=own, detail=detail, **shared))  # type: ignore[misc]
        return routes

    def stretch(self, paths: TurnPaths, row: int) -> RoutePart:
        detail, hops = LazyDetail(self, paths, row, np.empty(0)), paths.hops(row)
        snaps_m = float(paths.starts["snap_m"][hops[0]]), float(paths.goals["snap_m"][hops[-1]])
        return RoutePart(
            detail.waypoints(), *snaps_m, detail.ways, detail.via_distances_m, detail.passages()
        )

    def joined(self, stretches: Sequence[RoutePart]) -> Route:
        """The route along stretches that are driven one after another, without its name or cost."""
        done_m, end, stops_m, passages = 0.0, None, [], []
        for stretch in stretches:
            points = stretch.points
            if end is not None:  # one off the road may have had to begin a little way from it
                done_m += math.hypot(points["x_m"][0] - end["x_m"], points["y_m"][0] - end["y_m"])
            passages.append(
                own := off_road_passage(points) if stretch.passages is None else stretch.passages
            )
            own["ends_leg"][-1] = points["distance_m"][-1] in stretch.stops_m[-1:]
            own["end_m"] += done_m
            points["distance_m"] += done_m
            stops_m += [done_m + stop_m for stop_m in stretch.stops_m]
            done_m, end = float(points["distance_m"][-1]), points[-1]
        route = self.profiled(np.concatenate([s.points for s in stretches], dtype=points.dtype))
        ways = tuple(way for stretch in stretches for way in stretch.ways)
        path = route.path

        def totals_at(lengths_m: Floats) -> Floats:
            along_m = path["distance_m"]
            return np.array([np.interp(lengths_m, along_m, path[name]) for name in TOTALS[1:]])

        steps = self.steps(np.concatenate(passages, dtype=own.dtype), totals_at)
        return replace(
            route,
            start_snap_m=stretches[0].start_snap_m,
            goal_snap_m=stretches[-1].goal_snap_m,
            detail=StoredDetail(path, route.ledger_kj, ways, tuple(stops_m[:-1]), steps=steps),
        )

    def steps(
        self, passages: Records, totals_at: Callable[[Floats], Floats]
    ) -> list[dict[str, Any]]:
        return make_steps(self.topology.graph, self.topology.turns, passages, totals_at)

    def profiled(self, points: Records) -> Route:
        """From rest to rest, with a path that can be steered."""
        points["point_limit_mps"][[0, -1]] = 0.0
        route = self.profiler.route(points, self.topology.graph.frame, request=self.request)
        path = smoothed_path(route.path, self.turning_radius_m)
        return replace(route, detail=StoredDetail(path, route.ledger_kj))


@dataclass(eq=False, slots=True)
class LazyDetail:
    """The `RouteDetail` of one row of a batch. Only `path` goes metre by metre."""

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
        topology, (roads, driver) = self.builder.topology, self.builder.figures[:2]
        parts, done_m = [], 0.0
        for path in self.paths.between_halts(self.row):
            links = topology.graph.links[topology.turns.turn_link[path.turns]]
            parts.append(points := path_waypoints(roads, driver.swing_mps, links, path))
            points["distance_m"] += done_m
            if len(parts) > 1:  # it has turned round
                points["point_limit_mps"][0] = 0.0
            done_m = points["distance_m"][-1]
        return np.concatenate(parts, dtype=points.dtype)

    @property
    def geometry(self) -> Floats:
        roads, frame = self.builder.figures.roads, self.builder.topology.graph.frame
        return road_line(roads, frame, self.paths, self.row)

    @property
    def edges(self) -> Ints:
        """The graph's edges, as they are driven."""
        turn_to, parts = self.builder.topology.turns.turn_to, self.paths.between_halts(self.row)
        return np.concatenate([e for p in parts for e in ([p.start["edge"]], turn_to[p.turns])])

    @property
    def end_poses(self) -> Floats:
        """[2, 3]: x, y and heading in the world frame, on the lanes where it starts and ends."""
        hops = self.paths.hops(self.row)
        ends = self.paths.starts[hops[0]], self.paths.goals[hops[-1]]
        poses = (self.builder.topology.graph.pose(int(e["lane"]), float(e["s_m"])) for e in ends)
        return np.array([(pose.x_m, pose.y_m, pose.heading_rad) for pose in poses])

    @property
    def ways(self) -> tuple[str, ...]:
        return tuple(map(self.builder.topology.edge_id, self.edges.tolist()))

    @property
    def via_distances_m(self) -> tuple[float, ...]:
        if len(self.paths.hops(self.row)) == 1:
            return ()
        return tuple(via_distances_m(self.builder.figures.roads, self.paths, self.row).tolist())

    @property
    def legs(self) -> list[dict[str, float]]:
        marks, total = self._marked(self.via_distances_m)
        ends = [(0.0, 0.0, 0.0), *marks.tolist(), total]
        return [dict(zip(TOTALS, leg, strict=True)) for leg in np.diff(ends, axis=0).tolist()]

    @property
    def steps(self) -> list[dict[str, Any]]:
        def totals_at(lengths_m: Floats) -> Floats:
            marks, total = self._marked(lengths_m[:-1])
            return np.array([*marks.tolist(), total]).T[1:]

        return self.builder.steps(self.passages(), totals_at)

    def passages(self) -> Records:
        topology, roads = self.builder.topology, self.builder.figures.roads
        return road_passages(topology.graph, topology.turns, roads, self.paths, self.row)

    @property
    def ledger_kj(self) -> dict[str, float]:
        values_kj = (self.ledgers_j[self.row] / 1000).tolist()
        return {name: values_kj[column] for name, column in _LEDGER_COLUMNS.items()}

    def _marked(self, lengths_m: Sequence[float] | Floats) -> tuple[Records, tuple[float, ...]]:
        """`Mark`s at these ascending lengths, and the same three totals of the whole."""
        marks = Mark.zeros(len(lengths_m))
        marks["length_m"] = lengths_m
        (total,) = self.builder.figures.totals(self.paths, np.array([self.row]), 1, marks)
        train = self.builder.profiler.model.train
        marks["energy_kj"] += warm_up_j(train, marks["time_s"]) / 1000
        source_j = self.ledgers_j[self.row, LEDGER_FIELDS.index("source_j")]
        return marks, (total["length_m"], total["time_s"], source_j / 1000)
