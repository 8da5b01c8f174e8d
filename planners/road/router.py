"""Routes, matrices and reach on a road network.

Each part is keyed on just what it depends on:

| part | is built again for |
| --- | --- |
| `MapTables` | another network |
| `Topology` | another class of vehicle, or a size or load that breaks other posted limits |
| `RoadTables` | another turning radius or driving style |
| losses, memoised traversals | another vehicle or load |
| `PathFinder`, landmarks | any of those, or another objective |
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from navcore.arrays import Records
from navcore.errors import InputError
from planners.isochrone import Reach
from planners.matrix import Matrix, Metric
from planners.options import REQUEST_OPTIONS, ROAD_OPTIONS, RouteOptions, vehicle_key
from planners.parts import Key, Parts
from planners.profile import Profiler
from planners.road.access.closures import Closures, RoadAccess
from planners.road.access.layers import road_access, unused_on_roads
from planners.road.access.terms import Terms
from planners.road.costing.costs import DRIVEN_OBJECTIVES, measure_losses, price, set_entry_limits
from planners.road.costing.traversal import Traversal, memo_rows
from planners.road.edge_router import SEARCHES_WORTH_LANDMARKS
from planners.road.graph.sections import RoadTables, build_tables
from planners.road.graph.turns import TurnGraph
from planners.road.path.routes import RouteBuilder
from planners.road.pipeline import EdgePath, Pipeline
from planners.road.search.pathfinder import PathFinder
from planners.road.search.topology import MapTables, Topology
from planners.road.snapping.candidates import CandidateSets
from planners.road.snapping.locations import Locations, Locator
from planners.route import Route
from planners.router import Router
from planners.trips import Coordinates, Point, Trip
from plant.constants import ROAD_GRIP
from plant.vehicle import VehicleLike
from roadnet.graph import LaneGraph

if TYPE_CHECKING:
    from planners.road.path.off_road import OffRoad
    from terrain.heights import Terrain
    from terrain.surface import Surface

_BYTES_PER_POINT, _BYTES_PER_EDGE, _BYTES_PER_LINK, _BYTES_PER_METRE = 96, 600, 300, 8
"""From the sizes of one costing's tables, with its landmarks and the samples of `reach`."""
_OPTIONS_ON_ROADS = REQUEST_OPTIONS | {
    "objective", "time_weight_kw", "speed_mps", "c_rr", "payload_kg", "grip",
    "max_grade", "max_side_slope", "driver",
}  # fmt: skip
"""Any other that is given is named in a warning, also one that is added later."""


class RoadRouter(Router):
    """Plans on a lane graph. Nothing is built until the first question.

    With a `terrain`, a vehicle that may go off road reaches points away from the roads across it;
    `surface` and `obstacles` are then as for `TerrainRouter`.
    """

    _trips_per_task = 512, 2048

    def __init__(
        self,
        graph: LaneGraph,
        vehicle: VehicleLike = "sedan",
        options: RouteOptions | None = None,
        terrain: "Terrain | None" = None,
        surface: "Surface | None" = None,
        obstacles: Any = (),
        *,
        parts: Parts | None = None,
    ) -> None:
        super().__init__(graph.frame, vehicle, options, parts)
        self.graph, self.terrain, self.surface, self._obstacles = graph, terrain, surface, obstacles
        self.grip = self.vehicle.environment.grip(self.options.grip or ROAD_GRIP)
        if self.options.grid_path:
            raise InputError(f"{graph.source}: a grid path is for rasters; leave out grid_path")
        if self.options.min_radius_m:
            raise InputError(
                f"{graph.source}: roads bend as they are drawn, so a radius cannot be kept on "
                "them; leave out min_radius_m"
            )

    @staticmethod
    def most_bytes(graph: LaneGraph, searches: int) -> int:
        """What one costing may grow to, with its index and this many searches at once."""
        tables = _BYTES_PER_POINT * len(graph.points) + _BYTES_PER_EDGE * len(graph.edges)
        tables += _BYTES_PER_LINK * len(graph.links)
        samples = _BYTES_PER_METRE * int(graph.lanes["shape_length_m"].sum())
        return tables + samples + searches * memo_rows(len(graph.links)) * Traversal.dtype.itemsize

    @property
    def turns(self) -> TurnGraph:
        """The edges and turns that are open to the vehicle."""
        return self._topology.turns

    def routes(self, trips: Sequence[Trip]) -> list[Route]:
        self._ready_for(len(trips))
        return super().routes(trips)

    def edge_paths(self, trips: Sequence[Trip]) -> list[EdgePath | None]:
        """Only the search: each trip's optimum and edges, or None. It skips the speed profile,
        and with it the charge check, and it stays on roads."""
        self._ready_for(len(trips))
        locator = Locator(self._finder, self.vehicle, self.options.snap_m, None)
        return self._in_tasks(lambda some: Pipeline(locator, some).edge_paths(), trips)

    def prepare(self) -> None:
        finder = self._finder
        self._parts.get(("cached landmarks", finder), lambda: finder.add_landmarks(cached=True))

    def to_networkx(self) -> Any:
        """The search's graph: a node per open edge, and an arc per turn whose `cost` takes a
        vehicle from the start of one edge to the start of the next. Energy may be negative."""
        import networkx

        finder, graph, turns = self._finder, self.graph, self.turns
        start_m = graph.points["z_m"][graph.lanes["first_point"][turns.edge_lane[turns.node_edge]]]
        rise_m = start_m[turns.arc_head] - start_m[turns.arc_tail]
        costs = finder.network.arcs["cost"] + finder.costs.potential_per_m * rise_m
        names: list[Any] = list(finder.topology.edge_ids[turns.node_edge])
        is_copy = turns.edge_nodes["start"][turns.node_edge] != np.arange(len(names))
        for node in np.flatnonzero(is_copy):
            names[node] = (names[node], int(node))  # the same edge, with a restriction remembered
        result = networkx.DiGraph(unit=self.options.cost_unit)
        result.add_nodes_from(names)
        ends = zip(turns.arc_tail.tolist(), turns.arc_head.tolist(), costs.tolist(), strict=True)
        result.add_weighted_edges_from(
            ((names[a], names[b], c) for a, b, c in ends if c < math.inf), "cost"
        )
        return result

    def _ready_for(self, searches: int) -> None:
        if searches >= SEARCHES_WORTH_LANDMARKS and not (finder := self._finder).has_landmarks:
            self._parts.get(("landmarks", finder), lambda: finder.add_landmarks(cached=False))

    def _plan(self, trips: Sequence[Trip]) -> list[Route]:
        self._ready_for(len(trips))
        return Pipeline(self._locator, trips).routes(self._builder)

    def _matrix(
        self,
        origins: Sequence[Point],
        destinations: Sequence[Point],
        coordinates: Coordinates,
        metrics: tuple[Metric, ...],
        payloads_kg: tuple[float, ...],
    ) -> Matrix:
        if metrics or payloads_kg:
            raise InputError("this map's matrix has costs alone; leave out metrics and payloads")
        locator = self._locator

        def snapped(points: Sequence[Point], role: str) -> tuple[Locations, CandidateSets]:
            found = locator.locate(points, [coordinates] * len(points), lambda n: f"{role} {n + 1}")
            return found, locator.candidates(found, np.arange(len(points)), role == "origin")

        (starts, leaving), (goals, arriving) = (
            snapped(origins, "origin"),
            snapped(destinations, "destination"),
        )
        cost = self._finder.matrix(leaving, arriving)
        if starts.is_away.any() and goals.is_away.any():
            pairs = np.ix_(starts.is_away, goals.is_away)
            ends_m = starts.xy_m[starts.is_away], goals.xy_m[goals.is_away]
            cost[pairs] = np.minimum(cost[pairs], locator.off_road.costs_between(*ends_m))
        problems = []
        for found, by_point in ((starts, cost), (goals, cost.T)):
            for point, error in sorted(found.errors.items()):
                if isinstance(error, InputError):  # any other is valid, and out of the roads' reach
                    by_point[point] = math.nan
                    problems.append(str(error))
        return Matrix(cost, self.options.cost_unit, tuple(problems))

    def _reach(
        self, origin: Point, budget: float, round_trip: bool, coordinates: Coordinates
    ) -> Reach:
        from planners.road.isochrone import RoadSamples

        locator, finder = self._locator, self._finder
        found = locator.locate([origin], [coordinates], lambda _: "the origin")

        def candidates(is_start: bool) -> Records:
            rows = locator.candidates(found, np.arange(1), is_start).rows
            if found.errors:
                raise found.errors[0]
            return rows

        is_charge = self.options.objective == "energy" and not self.options.time_weight_kw
        room_kj = (1 - self.vehicle.charge) * self.vehicle.capacity_j / 1000
        starts, samples = (
            candidates(True),
            self._parts.get(("samples", finder), partial(RoadSamples, finder)),
        )
        cost = samples.either_way(
            samples.outward(starts, budget, room_kj if is_charge else math.inf)
        )
        if round_trip:
            cost = cost + samples.either_way(samples.homeward(candidates(False)))
        lines, area = samples.shapes(cost <= budget)
        x, y = map(float, self.frame.to_map(*found.xy_m[0]))
        unit = self.options.cost_unit
        return Reach((x, y), budget, unit, round_trip, self.frame, area, lines=lines)

    def _sibling(self, options: RouteOptions, parts: Parts) -> Self:
        ground = self.terrain, self.surface, self._obstacles
        return type(self)(self.graph, self._given_vehicle, options, *ground, parts=parts)

    @property
    def _map_tables(self) -> MapTables:
        return self._parts.get(("map tables",), partial(MapTables, self.graph))

    @property
    def _access(self) -> RoadAccess:
        ground = self.terrain, self.surface, self._obstacles
        return self._parts.get(("road access",), partial(road_access, self.graph, *ground))

    @property
    def _terms(self) -> Terms:
        rulebook = self._access.rulebook
        return self._once("terms", partial(rulebook.terms, self.vehicle, self.options, self.grip))

    @property
    def _closures(self) -> Closures:
        return self._access.closures(self._terms, self.turns, self.vehicle, self.options)

    @property
    def _topology(self) -> Topology:
        terms = self._terms
        build = partial(Topology, self._map_tables, terms, self.vehicle)
        return self._parts.get(("topology", terms.access_key), build)

    @property
    def _profiler(self) -> Profiler:
        cruise_mps = self.options.speed_mps or math.inf
        return self._once("profiler", partial(Profiler, self.vehicle, cruise_mps, self.grip))

    @property
    def _style_key(self) -> Key:
        style = self.vehicle.turning_radius_m, self._profiler.style.tobytes()
        return self._topology, self._terms.key, *style

    @property
    def _vehicle_key(self) -> Key:
        return *self._style_key, vehicle_key(self.vehicle)

    @property
    def _tables(self) -> RoadTables:
        def build() -> RoadTables:
            turning = self._map_tables.turning
            roads = build_tables(self.graph, self.turns, self._terms, turning, self.vehicle)
            set_entry_limits(roads, self._profiler)
            return roads

        return self._parts.get(("road tables", *self._style_key), build)

    @property
    def _finder(self) -> PathFinder:
        return self._once("finder", self._shared_finder)

    def _shared_finder(self) -> PathFinder:
        options, topology, losses = self.options, self._topology, None
        if options.objective in DRIVEN_OBJECTIVES:
            measure = partial(measure_losses, self._tables, topology.turns, self._profiler)
            losses = self._parts.get(("losses", *self._vehicle_key), measure)

        closures = self._closures

        def build() -> PathFinder:
            costs = price(self.graph, topology.turns, losses, self.vehicle, options, self.grip)
            return PathFinder(topology, costs, closures)

        asked = options.objective, options.time_weight_kw, options.limits == "none"
        return self._parts.get(
            ("finder", *self._vehicle_key, *asked, options.max_grade, closures.key), build
        )

    @property
    def _builder(self) -> RouteBuilder:
        def build() -> RouteBuilder:
            idle: list[Any] = self._parts.get(("traversals", *self._vehicle_key), list)
            radius_m = self.vehicle.turning_radius_m
            return RouteBuilder(
                self._topology, self._tables, self._profiler, idle, radius_m, self._request
            )

        return self._once("builder", build)

    @property
    def _may_leave(self) -> bool:
        return self.terrain is not None and self.vehicle.off_road

    def _unused(self) -> str:
        given = self.options.model_dump(exclude_defaults=True)
        if given.get("limits") == "none":
            del given["limits"]
        names = [] if self._may_leave else sorted(given.keys() - _OPTIONS_ON_ROADS)
        names += unused_on_roads(self.surface)
        where = "used only off the roads" if self._may_leave else "not used on roads"
        return f"{self.graph.source}: {where}: {', '.join(names)}" if names else ""

    @property
    def _locator(self) -> Locator:
        off_road = partial(self._once, "off road", self._off_road) if self._may_leave else None
        return Locator(self._finder, self.vehicle, self.options.snap_m, off_road)

    def _off_road(self) -> "OffRoad":
        from planners.offroad.router import TerrainRouter
        from planners.road.path.off_road import Joins, OffRoad
        from roadnet.heights.placement import in_road_frame

        assert self.terrain is not None
        topology = self._topology
        terrain = self._parts.get(("terrain",), partial(in_road_frame, self.terrain, self.graph))
        if surface := self.surface:  # it must share the terrain's frame
            grid = replace(surface.grid, frame=terrain.frame, own_frame=terrain.grid.own_frame)
            surface = replace(surface, grid=grid)
        options = self.options.with_values(
            {"snap_m": None, "compare": False} | dict.fromkeys(ROAD_OPTIONS)
        )
        router = TerrainRouter(
            terrain, self.vehicle, options, surface, self._obstacles, parts=self._parts
        )
        joins = self._parts.get(("joins", topology), partial(Joins, topology))
        return OffRoad(self._finder, joins, router)
