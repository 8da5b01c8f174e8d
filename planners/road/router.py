"""Routes, matrices and reach on a road network."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from navcore.arrays import Ints
from navcore.errors import InputError
from navcore.kernels.threads import map_items
from planners.isochrone import Reach
from planners.matrix import Matrix
from planners.options import RouteOptions
from planners.road.batch import Batch, world_points
from planners.road.edge_router import WORTH_LANDMARKS
from planners.road.engine import Engine, RoadModel
from planners.road.itinerary import Itinerary
from planners.road.path.smoothing import rounded
from planners.road.snapping.locations import Stops
from planners.route import Route
from planners.router import Router
from planners.trips import MAX_TRIPS, Coordinates, Point, Trip
from plant.vehicle import VehicleLike
from roadnet.graph import LaneGraph

if TYPE_CHECKING:
    from planners.road.path.offroad_legs import OffRoad
    from terrain.heights import Terrain
    from terrain.surface import Surface

_TRIPS_PER_TASK = 512


class EdgePath(NamedTuple):
    cost: float
    edges: Ints
    """Indices into the graph's edges."""


class RoadRouter(Router):
    """Plans on a lane graph. Nothing is built until the first question.

    With a `terrain`, a vehicle that may go off road reaches points away from the roads across it;
    `surface` and `obstacles` are then as for `TerrainRouter`.
    """

    def __init__(
        self,
        graph: LaneGraph,
        vehicle: VehicleLike = "sedan",
        options: RouteOptions | None = None,
        terrain: "Terrain | None" = None,
        surface: "Surface | None" = None,
        obstacles: Any = (),
    ) -> None:
        super().__init__(graph.frame, vehicle, options)
        self.graph, self.terrain, self.surface, self._obstacles = graph, terrain, surface, obstacles
        if self.options.grid_path:
            raise InputError(f"{graph.source}: a grid path is for rasters; leave out grid_path")

    def routes(self, trips: Sequence[Trip]) -> list[Route]:
        MAX_TRIPS.check(len(trips), "trips", "split the batch")
        self._ready_for(len(trips))
        size = 1 if self.options.compare else _TRIPS_PER_TASK
        tasks = [trips[first : first + size] for first in range(0, len(trips), size)]
        parts = map_items(self._answer_all, tasks, "Planning routes" if len(tasks) > 1 else "")
        return [route for part in parts for route in part]

    def edge_paths(self, trips: Sequence[Trip]) -> list[EdgePath | None]:
        """Only the search: each trip's optimum and edges, or None. It skips the speed profile,
        and with it the charge check; it takes no via points or headings, and stays on roads."""
        MAX_TRIPS.check(len(trips), "trips", "split the batch")
        if not all(map(_is_plain, trips)):
            raise InputError("edge_paths takes no via points or headings; use routes")
        self._ready_for(len(trips))

        def find(first: int) -> list[EdgePath | None]:
            batch = self._batch(trips[first : first + _TRIPS_PER_TASK], self._stops.snap_m)
            found = zip(batch.ways["cost"].tolist(), batch.edges(), strict=True)
            return [None if edges is None else EdgePath(cost, edges) for cost, edges in found]

        parts = map_items(find, range(0, len(trips), _TRIPS_PER_TASK))
        return [path for part in parts for path in part]

    def prepare(self) -> None:
        self._once("prepared", lambda: self._engine.prepare(cached=True))

    def to_networkx(self) -> Any:
        """The search's graph: a node per open edge, and an arc per turn whose `cost` takes a
        vehicle from the start of one edge to the start of the next. Energy may be negative."""
        import networkx

        engine, graph = self._engine, self.graph
        turns, arcs = engine.model.turns, engine.network.arcs
        start_m = graph.points["z_m"][graph.lanes["first_point"][turns.edge_lane[turns.node_edge]]]
        costs = arcs["cost"] + engine.costs.potential_per_m * (
            start_m[turns.arc_head] - start_m[turns.arc_tail]
        )
        names: list[Any] = list(engine.model.edge_ids[turns.node_edge])
        for node in np.flatnonzero(
            turns.edge_nodes["start"][turns.node_edge] != np.arange(len(names))
        ):
            names[node] = (names[node], int(node))  # the same edge, with a restriction remembered
        result = networkx.DiGraph(unit=self.options.cost_unit)
        result.add_nodes_from(names)
        ends = zip(turns.arc_tail.tolist(), turns.arc_head.tolist(), costs.tolist(), strict=True)
        result.add_weighted_edges_from(
            ((names[a], names[b], c) for a, b, c in ends if c < math.inf), "cost"
        )
        return result

    def _ready_for(self, searches: int) -> None:
        if searches >= WORTH_LANDMARKS and not self._engine.is_prepared:
            self._once("landmarks", lambda: self._engine.prepare(cached=False))

    def _batch(self, trips: Sequence[Trip], within_m: float) -> Batch:
        """A trip that is not plain or not well formed gets no way."""
        ends_m = np.full((len(trips), 2, 2), np.nan)
        for kind in ("map", "lonlat", "latlon"):
            rows = [
                row
                for row, trip in enumerate(trips)
                if trip.coordinates == kind and _is_plain(trip)
            ]
            try:
                points = np.array([(trips[row].start, trips[row].goal) for row in rows])
                if points.shape[1:] == (2, 2) and points.dtype.kind in "fiu":
                    ends_m[rows] = world_points(self.frame, points, kind).reshape(-1, 2, 2)
            except ValueError:  # planned one by one, each trip gets its own reason
                continue
        return Batch(self._engine, ends_m[:, 0], ends_m[:, 1], within_m)

    def _answer_all(self, trips: Sequence[Trip]) -> list[Route]:
        if self.options.compare:
            return [self._answer(trip) for trip in trips]
        quick = self._batch(trips, self._stops.on_road_m).routes([trip.name for trip in trips])
        reserve = self.options.reserve
        return [
            route if route and route.lowest_charge >= reserve else self._answer(trip)
            for route, trip in zip(quick, trips, strict=True)
        ]

    def _plan(self, trip: Trip) -> Route:
        trip.check()
        stops = [
            self._stops.locate(label, point, trip.coordinates) for label, point in trip.stops()
        ]
        itinerary = Itinerary(self._stops, stops, (trip.start_heading_rad, trip.goal_heading_rad))
        route = self._model.profiler.route(itinerary.waypoints(), self.frame, **itinerary.details())
        return replace(route, path=rounded(route.path, self.vehicle.turning_radius_m))

    def _matrix(
        self, origins: Sequence[Point], destinations: Sequence[Point], coordinates: Coordinates
    ) -> Matrix:
        starts, start_problems = self._stops.spot_sets(origins, coordinates, "origin")
        goals, goal_problems = self._stops.spot_sets(destinations, coordinates, "destination")
        cost = self._engine.matrix(starts.sets, goals.sets)
        if len(starts.away) and len(goals.away):
            pairs = np.ix_(starts.away, goals.away)
            direct = self._stops.off_road.costs_between(
                starts.xy_m[starts.away], goals.xy_m[goals.away]
            )
            cost[pairs] = np.minimum(cost[pairs], direct)
        cost[list(start_problems), :] = cost[:, list(goal_problems)] = math.nan
        return Matrix(
            cost, self.options.cost_unit, (*start_problems.values(), *goal_problems.values())
        )

    def _reach(
        self, origin: Point, budget: float, round_trip: bool, coordinates: Coordinates
    ) -> Reach:
        from planners.road.isochrone import Samples

        stop = self._stops.locate("the origin", origin, coordinates)
        samples = self._once("samples", lambda: Samples(self._engine))
        is_charge = self.options.objective == "energy" and not self.options.time_weight_kw
        room_kj = (
            (1 - self.vehicle.charge) * self.vehicle.capacity_j / 1000 if is_charge else math.inf
        )
        cost = samples.either_way(samples.outward(self._stops.spots(stop, True), budget, room_kj))
        if round_trip:
            cost = cost + samples.either_way(samples.homeward(self._stops.spots(stop, False)))
        lines, area = samples.shapes(cost <= budget)
        x, y = map(float, self.frame.to_map(*stop.xy_m))
        return Reach(
            (x, y), budget, self.options.cost_unit, round_trip, self.frame, area, lines=lines
        )

    def _sibling(self, options: RouteOptions) -> Self:
        router = type(self)(
            self.graph, self.vehicle, options, self.terrain, self.surface, self._obstacles
        )
        driven_alike = (options.speed_mps, options.grip) == (
            self.options.speed_mps,
            self.options.grip,
        )
        if driven_alike and router.vehicle == self.vehicle:
            router._built["model"] = self._model
        return router

    @property
    def _model(self) -> RoadModel:
        return self._once("model", lambda: RoadModel(self.graph, self.vehicle, self.options))

    @property
    def _engine(self) -> Engine:
        return self._once("engine", lambda: Engine(self._model, self.options))

    @property
    def _stops(self) -> Stops:
        may_leave = self.terrain is not None and self.vehicle.off_road
        off_road = (lambda: self._once("off road", self._off_road)) if may_leave else None
        return self._once("stops", lambda: Stops(self._engine, self.options.snap_m, off_road))

    def _off_road(self) -> "OffRoad":
        from planners.offroad.router import TerrainRouter
        from planners.road.path.offroad_legs import OffRoad

        assert self.terrain is not None
        options = self.options.with_values({"snap_m": None, "compare": False})
        router = TerrainRouter(self.terrain, self.vehicle, options, self.surface, self._obstacles)
        return OffRoad(self._engine, router)


def _is_plain(trip: Trip) -> bool:
    return not trip.vias and trip.start_heading_rad is None and trip.goal_heading_rad is None
