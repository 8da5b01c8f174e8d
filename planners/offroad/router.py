"""Routes, matrices and reach over a height raster.

A* on the grid of cells finds a guide path, which `shaping` makes drivable. Matrices and reach are
Dijkstra `floods`. `Access` and `graphs` say which parts are shared between requests.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from navcore.arrays import Bools, Floats, Records
from navcore.errors import InputError, NoRouteError, warn
from navcore.kernels.threads import map_items
from planners.caching.parts import Parts
from planners.isochrone import Reach
from planners.matrix import Matrix, Metric
from planners.nearest import NearPlace
from planners.offroad.floods.tables import Tables
from planners.offroad.passability.access import Access
from planners.offroad.passability.soil import under_vehicles
from planners.offroad.remedies import off_road_remedies
from planners.offroad.rivals import Rivals
from planners.offroad.search.landmarks import load_or_build
from planners.offroad.search.rates import GRADES
from planners.offroad.search.records import LANDMARKS, RowCol
from planners.offroad.search.workspaces import MAX_INDEXED_CELLS, MAX_WORKSPACE_BYTES, search_bytes
from planners.offroad.search_space import SearchSpace
from planners.offroad.shaping.scene import PlanningScene
from planners.offroad.trip_planner import KnownPaths, TripPlan, TripPlanner
from planners.requests.drawn_lines import DrawnLine
from planners.requests.options import ROAD_OPTIONS, RouteOptions
from planners.requests.trips import Coordinates, Point, Trip
from planners.route import Route
from planners.router import Router
from plant.vehicle import VehicleLike
from terrain.heights import Terrain
from terrain.planes import Planes
from terrain.surfaces.polygons import Area, touched_cells
from terrain.surfaces.surface import Surface

Obstacles = Bools | Sequence[Any]
"""A plane of the terrain's shape, or `Area`s or shapely geometries in map coordinates."""

_OWN_SLOPES = "max_grade", "max_side_slope"
_SEARCH_OPTIONS = "grid_path", "coarse", "compare", "risk_weight", "snap_m"
_PLANE_BYTES = 24
"""A cell's bytes in one costing's planes: masks, room, and the moves, kinds and regions of both
graphs."""


class TerrainRouter(Router):
    """Plans over the cells of a terrain. Nothing is built until the first question."""

    def __init__(
        self,
        terrain: Terrain,
        vehicle: VehicleLike = "hmmwv",
        options: RouteOptions | None = None,
        surface: Surface | None = None,
        obstacles: Obstacles = (),
        *,
        parts: Parts | None = None,
    ) -> None:
        super().__init__(terrain.frame, vehicle, options, parts)
        self.terrain, self._given_surface = terrain, surface or Surface.uniform()
        self.surface = under_vehicles(self._given_surface, [self.vehicle], self.options.grip)
        cells = self._parts.get(("obstacles",), lambda: self._as_cells(obstacles))
        self.access = Access(terrain, self.vehicle, self.options, self.surface, cells, self._parts)
        self.grip, self._is_prepared = self.access.grip, False

    @staticmethod
    def most_bytes(terrain: Terrain, searches: int) -> int:
        """What one costing may grow to, with its index and this many searches at once."""
        cells = terrain.heights_m.size
        index = 2 * LANDMARKS * cells if cells <= MAX_INDEXED_CELLS.value else 0
        workspaces = min(searches * search_bytes(cells), MAX_WORKSPACE_BYTES.value)
        return _PLANE_BYTES * cells + index + workspaces

    @property
    def planes(self) -> Planes:
        return self.access.planes

    @property
    def blocked(self) -> Bools:
        """The cells that no part of the vehicle may touch, for these limits and obstacles."""
        return self.access.blocked

    @property
    def scene(self) -> PlanningScene:
        """What kernels need to check a pose as this router does."""
        return self._space.scene

    def avoiding(self, obstacles: Obstacles) -> Self:
        """A router that also keeps clear of these. It shares this one's slopes, costs and index."""
        cells = self._as_cells(obstacles)
        if cells is None:
            return self
        # Built here, so that they outlive the new router and serve the next.
        _ = self.access.impassable, self._space.pricing.kinds(self.access)
        router = self._sibling(self.options, Parts(self._parts))
        both = cells if self.access.obstacles is None else cells | self.access.obstacles
        router.access = replace(router.access, obstacles=both, obstacles_key=object())
        if self._is_prepared:  # blocking more cells lowers no cost, so its bounds hold
            router._space.graph.landmarks, router._is_prepared = self._space.graph.landmarks, True
        return router

    def routes_to(self, trips: Sequence[Trip]) -> list[Route]:
        """As `routes`, with one search for all the trips that share a goal, such as a depot.

        It is for large fleets, so no other objective's route is tried beside a trip's own, and
        one across open ground is the straight line.
        """
        if self.options.compare:
            return self._in_tasks(lambda some: self._finished(some, self._plan(some)), trips)
        goals = Counter((*trip.goal, trip.coordinates) for trip in trips)
        starts: dict[RowCol, list[RowCol]] = defaultdict(list)
        for trip in (trip for trip in trips if goals[*trip.goal, trip.coordinates] > 1):
            with suppress(InputError, NoRouteError):  # planning it will say why
                *_, last_stop, goal = self._planner.stops(trip)
                starts[goal.place].append(last_stop.place)

        def search(goal: RowCol) -> KnownPaths:
            with self._space.graph.flood(goal, starts[goal], backward=True) as flood:
                return {(start, goal): flood.path(start) for start in starts[goal]}

        known = {leg: path for paths in map_items(search, [*starts]) for leg, path in paths.items()}
        return self._in_tasks(lambda some: self._finished(some, self._plan(some, known)), trips)

    def check(self, lines: Sequence[DrawnLine]) -> list[Route]:
        """Each line as the route along it. One that is blocked is "unreachable" and has
        `problems`, but keeps its path and its figures."""
        from planners.offroad.checking.lines import LineChecker

        self._warn_of_unused()
        given = self.options.model_dump(exclude_defaults=True)
        if names := [name for name in _SEARCH_OPTIONS if name in given]:
            warn(f"not used in checking a line: {', '.join(names)}")
        checker = LineChecker(
            self.access, self.scene, self._space.profiler, self._space.exact_ends.cause
        )

        def check(line: DrawnLine) -> Route:
            try:
                route = checker.route(line)
            except InputError as error:
                return Route.refused(error, line.name, self.frame, self._request)
            return replace(route, cost=self._cost_of(route), request=self._request)

        return map_items(check, lines, "Checking lines" if len(lines) > 1 else "")

    def snap(
        self, points: Sequence[Point], coordinates: Coordinates = "map"
    ) -> list[NearPlace | InputError]:
        """Where a route from each point would begin, or why none can."""

        def place(point: Point) -> NearPlace | InputError:
            try:
                end = self._space.ends.nearest(
                    self._space.ends.asked("the point", point, coordinates)
                )
            except InputError as error:
                return error.with_traceback(None)
            return NearPlace(end.x_m, end.y_m)

        return list(map(place, points))

    def prepare(self) -> None:
        if self._is_graded:
            self._unlimited.prepare()
            return
        graph, name = self._space.graph, self.terrain.name
        graph.landmarks = self._parts.get(("index", graph), lambda: load_or_build(graph, name))
        self._is_prepared = True

    def waypoints(self, trip: Trip) -> Records:
        """A route's `Waypoint`s before profiling, to join it with other legs."""
        if self._is_graded:
            return self._graded(trip).points
        return self._planner.waypoints_and_fields(trip, self._planner.stops(trip), {})[0]

    def grid_costs(self, origins: Sequence[Point], destinations: Sequence[Point]) -> Matrix:
        """The search's optimum over all free cells, to choose among many legs cheaply."""
        return self._tables(is_exact=True).matrix(origins, destinations, "map")

    def cost_curve(self) -> tuple[Floats, Floats, float]:
        """Grades, what a horizontal metre of plain ground costs at each (linear in between), and
        the potential: a cost per metre of rise that no move undercuts."""
        rates = self._space.pricing.by_class
        return GRADES.copy(), rates.per_metre[0].copy(), rates.potential

    def _unused(self) -> str:
        given = self.options.model_dump(exclude_defaults=True)
        if names := [name for name in ROAD_OPTIONS if name in given]:
            return f"used only on roads: {', '.join(names)}"
        names = [name for name in ("snap_m", "clearance_m") if name in given]
        is_unused = names and self.options.grid_path
        return f"not used by a grid path: {', '.join(names)}" if is_unused else ""

    def _remedies(self, trip: Trip, refused: Route) -> Iterator[str]:
        ends = (self._unlimited if self._is_graded else self)._space.ends
        is_blocked = refused.reason_code == "END_BLOCKED"
        yield from super()._remedies(trip, refused) or ()
        yield from off_road_remedies(self.access, ends, trip, is_blocked, self._trial)

    def _sibling(self, options: RouteOptions, parts: Parts) -> Self:
        router = type(self)(
            self.terrain, self._given_vehicle, options, self._given_surface, parts=parts
        )
        router.access = replace(
            self.access,
            vehicle=router.vehicle,
            options=options,
            surface=router.surface,
            parts=parts,
        )
        return router

    def _plan(self, trips: Sequence[Trip], known: KnownPaths | None = None) -> list[Route]:
        def plan(trip: Trip) -> Route:
            try:
                return (self._best(trip) if known is None else self._own_plan(trip, known)).route
            except (InputError, NoRouteError) as error:
                return Route.refused(error, trip.name, self.frame, self._request)

        return [plan(trip) for trip in trips]

    def _best(self, trip: Trip) -> TripPlan:
        if self._is_graded:
            return self._graded(trip)
        rivals = Rivals(
            self._planner, lambda name: self._for_objective(name)._planner, self._cost_of
        )
        return rivals.best(trip)

    def _own_plan(self, trip: Trip, known: KnownPaths) -> TripPlan:
        """With no rival tried beside it."""
        if self._is_graded:
            return self._graded(trip)
        stops = self._planner.stops(trip)
        return self._planner.straight(trip, stops) or self._planner.plan(trip, stops, known)

    def _graded(self, trip: Trip) -> TripPlan:
        """Within the user's limits on slopes. The route without them may keep them anyway."""
        plain = self._unlimited._best(trip)
        asked = {name: getattr(self.options, name) or math.inf for name in _OWN_SLOPES}
        if all(getattr(plain.route, name) <= most for name, most in asked.items()):
            return plain
        return self._planner.graded(trip, self._unlimited._planner)

    def _matrix(
        self,
        origins: Sequence[Point],
        destinations: Sequence[Point],
        coordinates: Coordinates,
        metrics: tuple[Metric, ...],
        payloads_kg: tuple[float, ...],
    ) -> Matrix:
        tables = self._tables(self.options.grid_path)
        return tables.matrix(origins, destinations, coordinates, metrics, payloads_kg)

    def _reach(
        self, origin: Point, budget: float, round_trip: bool, coordinates: Coordinates
    ) -> Reach:
        return self._tables(self.options.grid_path).reach(origin, budget, round_trip, coordinates)

    @property
    def _reach_has_warm_up(self) -> bool:
        return not self.options.grid_path

    def _tables(self, is_exact: bool) -> Tables:
        return Tables(
            self.access,
            self._space.pricing,
            self._space.profiler,
            self._space.exact_graph if is_exact else self._space.graph,
            self._space.exact_ends if is_exact else self._space.ends,
            is_exact,
            route_points=lambda trip: self._best(trip).points,
            path_points=self._space.cell_centres,
            cost_of=self._cost_of,
        )

    def _as_cells(self, obstacles: Obstacles) -> Bools | None:
        shape = self.terrain.grid.shape
        if isinstance(obstacles, np.ndarray) and obstacles.dtype != object:
            if obstacles.shape != shape:
                raise InputError(f"obstacles has shape {obstacles.shape}; the terrain's is {shape}")
            return np.array(obstacles, bool, order="C")
        geometries = [item.geometry if isinstance(item, Area) else item for item in obstacles]
        return touched_cells(self.terrain.grid, geometries) if geometries else None

    @property
    def _is_graded(self) -> bool:
        return self.options.limits_slopes and not self.options.grid_path

    @property
    def _unlimited(self) -> Self:
        """Without the user's limits on slopes."""
        options = partial(self.options.with_values, dict.fromkeys(_OWN_SLOPES))
        return self._once("unlimited", lambda: self._sibling(options(), self._parts))

    @property
    def _space(self) -> SearchSpace:
        return self._once("space", lambda: SearchSpace(self.access, self._parts))

    @property
    def _planner(self) -> TripPlanner:
        return self._once("planner", lambda: TripPlanner(self._space, self._request))
