"""Routes, matrices and reach on a road network."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from navcore.arrays import Records
from navcore.cache import Cache
from navcore.errors import InputError, warn
from planners.caching.parts import Parts
from planners.isochrone import Reach
from planners.matrix import Matrix, Metric
from planners.nearest import MAX_NEAREST, Approach, NearPlace
from planners.profile import Profiler
from planners.remedies import rounded
from planners.requests.options import REQUEST_OPTIONS, ROAD_OPTIONS, RouteOptions, costs_key
from planners.requests.trips import Coordinates, Point, Trip
from planners.road.access.layers import road_access, unused_on_roads
from planners.road.access.terms import period_of, traits_of
from planners.road.access.under_way import outlasting
from planners.road.costing.traversal import Known, memo_rows
from planners.road.graph.turns import TurnGraph
from planners.road.notes import LEVEL_NOTE, is_taken_as_level
from planners.road.path.figures import MEMOS_KEPT
from planners.road.path.routes import RouteBuilder
from planners.road.pipeline import EdgePath, Pipeline
from planners.road.preparation import Preparation
from planners.road.search.network import arc_costs, section_costs
from planners.road.search.pathfinder import PathFinder
from planners.road.snapping.locations import SNAP_M, Locator
from planners.road.snapping.streets import near_streets, place_of
from planners.route import Route
from planners.router import Router
from plant.constants import ROAD_GRIP
from plant.environment import EnvironmentKeys
from plant.vehicle import VehicleLike
from roadnet.graph import LaneGraph

if TYPE_CHECKING:
    from planners.road.path.off_road import OffRoad
    from terrain.heights import Terrain
    from terrain.surfaces.surface import Surface

_BYTES_PER_POINT, _BYTES_PER_EDGE, _BYTES_PER_LINK, _BYTES_PER_METRE = 48, 800, 150, 8
"""From the sizes of one costing's tables, with its hierarchy and the samples of `reach`."""
_LOADS_KEPT_OFF_ROAD = 2
_DETOUR_WORTH_A_NOTE_M = 50.0
_OPTIONS_ON_ROADS = REQUEST_OPTIONS | {
    "objective", "time_weight_kw", "speed_mps", "c_rr", "payload_kg", "grip",
    "max_grade", "max_side_slope", "driver", *EnvironmentKeys.model_fields,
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
        most = self.options.max_side_slope
        if most and (bank := float(abs(graph.points["bank"]).max(initial=0))) > most:
            raise InputError(
                f"{graph.source}: roads are not chosen by their banking, and some here have more "
                f"than max_side_slope; give {rounded(bank, upwards=True):g} or more, or none"
            )

    @staticmethod
    def most_bytes(graph: LaneGraph, searches: int) -> int:
        """What one costing may grow to, with its index and this many searches at once."""
        tables = _BYTES_PER_POINT * len(graph.points) + _BYTES_PER_EDGE * len(graph.edges)
        tables += _BYTES_PER_LINK * len(graph.links)
        samples = _BYTES_PER_METRE * int(graph.lanes["shape_length_m"].sum())
        memo = memo_rows(len(graph.links)) * Known.dtype.itemsize
        return tables + samples + searches * MEMOS_KEPT * memo

    @property
    def turns(self) -> TurnGraph:
        """The edges and turns that are open to the vehicle."""
        return self._preparation.topology.turns

    def routes(self, trips: Sequence[Trip], advise: bool = True) -> list[Route]:
        if self.options.alternatives and any(trip.vias for trip in trips):
            warn("alternatives are sought only for trips without via points")
        return super().routes(trips, advise)

    def edge_paths(self, trips: Sequence[Trip]) -> list[EdgePath | None]:
        """Only the search: each trip's optimum and edges, or None. It stays on roads, and skips
        the speed profile: so the charge is not checked, and no other objective's path is tried."""
        finder = self._preparation.finder(len(trips))
        locator = Locator(finder, self.vehicle, self.options.snap_m, None)
        return self._in_tasks(lambda some: Pipeline(locator, some).edge_paths(), trips)

    def snap(
        self, points: Sequence[Point], coordinates: Coordinates = "map"
    ) -> list[NearPlace | InputError]:
        """Where a route from each point would begin, or why none can."""
        locator = self._locator(self._preparation.finder())
        found = locator.locate(points, [coordinates] * len(points), lambda _: "the point")

        def place(row: int) -> NearPlace | InputError:
            if isinstance(error := found.errors.get(row), InputError):
                return error
            if found.is_away[row]:
                return NearPlace(*found.xy_m[row].tolist())
            return place_of(self.graph, found.snaps[row])

        return list(map(place, range(len(points))))

    def nearest(
        self, point: Point, coordinates: Coordinates, count: int, approach: Approach
    ) -> list[NearPlace]:
        """On up to `count` streets within the snapping distance, and on one at the least."""
        MAX_NEAREST.check(count, "number", "ask for fewer")
        finder = self._preparation.finder()
        snap_m = SNAP_M if self.options.snap_m is None else self.options.snap_m
        locator = Locator(finder, self.vehicle, snap_m, None)
        found = locator.locate([point], [coordinates], lambda _: "the point")
        if found.errors:
            raise found.errors[0]
        streets = near_streets(finder.snapper, found.xy_m[0], snap_m + 1e-3, approach)
        if places := list(islice(streets, count)):
            return places
        raise InputError(
            "no road near the point runs in the heading asked for; allow more headings",
            "END_BLOCKED",
        )

    def prepare(self) -> None:
        self._once("prepared", self._preparation.prepare)

    def to_networkx(self) -> Any:
        """The search's graph: a node per open edge, and an arc per turn whose `cost` takes a
        vehicle from the start of one edge to the start of the next. Energy may be negative."""
        import networkx

        finder, graph, arcs = self._preparation.finder(), self.graph, self.turns.arcs
        first = graph.lanes["first_point"][self.turns.edge_lane[arcs.node_edge]]
        level = finder.prices.potential_per_m * graph.points["z_m"][first]
        costs = arc_costs(arcs, *section_costs(finder.network)[:2])
        costs += level[arcs.heads] - level[arcs.tails]
        names: list[Any] = [graph.edge_ids[edge] for edge in arcs.node_edge.tolist()]
        is_copy = arcs.edge_nodes["start"][arcs.node_edge] != np.arange(len(names))
        for node in np.flatnonzero(is_copy):
            names[node] = (names[node], int(node))  # the same edge, with a restriction remembered
        result = networkx.DiGraph(unit=self.options.cost_unit)
        result.add_nodes_from(names)
        ends = zip(arcs.tails.tolist(), arcs.heads.tolist(), costs.tolist(), strict=True)
        result.add_weighted_edges_from(
            ((names[a], names[b], c) for a, b, c in ends if c < math.inf), "cost"
        )
        return result

    def _plan(self, trips: Sequence[Trip]) -> list[Route]:
        # Alternatives are sought among the nodes that a search labels, which bounds keep few.
        preparation, alternatives = self._preparation, self.options.alternatives or 0
        finder = preparation.bounded_finder() if alternatives else preparation.finder(len(trips))
        rivals = preparation.rival_finders(len(trips))
        routes = Pipeline(self._locator(finder), trips).routes(self._builder, alternatives, rivals)
        if not finder.turn_round:
            self._note_detours(finder, trips, routes)
        period, rulebook = period_of(self.options), self._preparation.access.rulebook
        if period and rulebook.has_hours:
            for index, longer in outlasting(
                rulebook, traits_of(self.vehicle), period, routes
            ).items():
                (routes[index],) = self.with_options(depart=str(longer))._plan([trips[index]])
        return routes

    def _note_detours(self, finder: PathFinder, trips: Sequence[Trip], routes: list[Route]) -> None:
        """Say where it costs a detour that the vehicle may not turn round at via points."""
        rows = [row for row, trip in enumerate(trips) if trip.vias and routes[row].ok]
        if not rows:
            return
        locator = self._locator(replace(finder, turn_round=True))
        turning = Pipeline(locator, [trips[row] for row in rows]).routes(self._builder)
        for row, other in zip(rows, turning, strict=True):
            if (saved_m := routes[row].length_m - other.length_m) > _DETOUR_WORTH_A_NOTE_M:
                note = (
                    f"it is {saved_m / 1000:.1f} km longer as it may not turn round at a via "
                    "point; --turn-round yes allows that"
                )
                routes[row] = replace(routes[row], notes=(note, *routes[row].notes))

    def _warn_if_level(self, needs_heights: bool) -> None:
        """For answers that have no notes."""
        if is_taken_as_level(self.graph) and (
            needs_heights or self.options.objective in ("energy", "climb")
        ):
            warn(f"{self.graph.source}: {LEVEL_NOTE}")

    def _matrix(
        self,
        origins: Sequence[Point],
        destinations: Sequence[Point],
        coordinates: Coordinates,
        metrics: tuple[Metric, ...],
        payloads_kg: tuple[float, ...],
    ) -> Matrix:
        from planners.road.matrix import MatrixJob

        self._warn_if_level("energy" in metrics or bool(payloads_kg))
        preparation, is_driven = self._preparation, "time" in metrics or "energy" in metrics
        gauge = preparation.gauge([self.vehicle.payload_kg] * is_driven + list(payloads_kg))
        locator = self._locator(preparation.finder())
        train = self._profiler.model.train
        job = MatrixJob(locator, gauge, train, preparation.exact_weights, metrics, payloads_kg)
        return job.run(origins, destinations, coordinates, self.options.cost_unit)

    def _reach(
        self, origin: Point, budget: float, round_trip: bool, coordinates: Coordinates
    ) -> Reach:
        from planners.road.isochrone import RoadSamples, SampleCosts

        self._warn_if_level(False)
        finder = self._preparation.finder()
        locator, topology = self._locator(finder), finder.topology
        found = locator.locate([origin], [coordinates], lambda _: "the origin")

        def candidates(is_start: bool) -> Records:
            rows = locator.candidates(found, np.arange(1), is_start).rows
            if found.errors:
                raise found.errors[0]
            return rows

        is_charge = self.options.objective == "energy" and not self.options.time_weight_kw
        room_kj = (1 - self.vehicle.charge) * self.vehicle.capacity_j / 1000
        starts = candidates(True)
        samples = self._parts.get(("samples", topology), partial(RoadSamples, topology))
        costs = SampleCosts(samples, finder)
        cost = samples.either_way(costs.outward(starts, budget, room_kj if is_charge else math.inf))
        if round_trip:
            cost = cost + samples.either_way(costs.homeward(candidates(False)))
        lines, area = samples.shapes(cost <= budget)
        x, y = map(float, self.frame.to_map(*found.xy_m[0]))
        unit = self.options.cost_unit
        return Reach((x, y), budget, unit, round_trip, self.frame, area, lines=lines)

    def _remedies(self, trip: Trip, refused: Route) -> Iterator[str] | None:
        """Only what the user has closed is tried, as the roads' own rules cannot be lifted."""
        own = super()._remedies(trip, refused)
        return self._opened(trip, own or iter(())) if self.options.avoid else own

    def _opened(self, trip: Trip, others: Iterator[str]) -> Iterator[str]:
        if self._trial(trip, {"avoid": ()}).ok:
            yield "what --avoid closes is the only way: avoid less"
        yield from others

    def _sibling(self, options: RouteOptions, parts: Parts) -> Self:
        ground = self.terrain, self.surface, self._obstacles
        return type(self)(self.graph, self._given_vehicle, options, *ground, parts=parts)

    @property
    def _preparation(self) -> Preparation:
        def build() -> Preparation:
            ground = self.terrain, self.surface, self._obstacles
            access = self._parts.get(("road access",), partial(road_access, self.graph, *ground))
            return Preparation(access, self._parts, self.vehicle, self.options, self.grip)

        return self._once("preparation", build)

    @property
    def _profiler(self) -> Profiler:
        cruise_mps = self.options.speed_mps or math.inf
        return self._once("profiler", partial(Profiler, self.vehicle, cruise_mps, self.grip))

    @property
    def _builder(self) -> RouteBuilder:
        def build() -> RouteBuilder:
            preparation, profiler = self._preparation, self._profiler
            figures, radius_m = preparation.figures(profiler), self.vehicle.turning_radius_m
            topology, terms = preparation.topology, (preparation.terms, preparation.tariff)
            return RouteBuilder(topology, figures, profiler, radius_m, self._request, *terms)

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

    def _locator(self, finder: PathFinder) -> Locator:
        build = partial(self._off_road, finder)
        off_road = partial(self._once, "off road", build) if self._may_leave else None
        return Locator(finder, self.vehicle, self.options.snap_m, off_road)

    def _off_road(self, finder: PathFinder) -> "OffRoad":
        from planners.offroad.router import TerrainRouter
        from planners.road.path.off_road import Joins, OffRoad
        from roadnet.heights.placement import in_road_frame

        assert self.terrain is not None
        topology = finder.topology
        terrain = self._parts.get(("terrain",), partial(in_road_frame, self.terrain, self.graph))
        if surface := self.surface:  # it must share the terrain's frame
            grid = replace(surface.grid, frame=terrain.frame, own_frame=terrain.grid.own_frame)
            surface = replace(surface, grid=grid)
        options = self.options.with_values(
            {"snap_m": None, "compare": False} | dict.fromkeys(ROAD_OPTIONS)
        )
        # Our parts serve every payload, and those of a raster one each, so only a few are held.
        held = self._parts.get(("off road",), lambda: Cache[Parts](_LOADS_KEPT_OFF_ROAD))
        parts = held.get(costs_key(self.vehicle, options), partial(Parts, self._parts))
        router = TerrainRouter(
            terrain, self.vehicle, options, surface, self._obstacles, parts=parts
        )
        joins = self._parts.get(("joins", topology), partial(Joins, topology))
        return OffRoad(finder, joins, router)
