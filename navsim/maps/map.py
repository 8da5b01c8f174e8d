"""A map and the questions that it answers: the one facade under every front door.

`service.grpc.client.maps.RemoteMap` has the same methods, answered by a server, but for `snap` and
`nearest`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from navcore.errors import InputError, errors_within
from navcore.kernels.threads import thread_count
from navsim.fleet.load import Load
from planners.caching.parts import Parts
from planners.caching.router_cache import RouterCache, held_bytes
from planners.isochrone import Reach
from planners.matching.fixes import Fixes
from planners.matching.match import Match
from planners.matching.options import MatchOptions
from planners.matrix import Matrix
from planners.nearest import Approach, NearPlace
from planners.requests.options import RouteOptions, costs_key
from planners.requests.trip_vehicles import TripVehicle
from planners.requests.trips import Coordinates, Point, Trip
from planners.route import Route
from plant.vehicle import Vehicle, VehicleLike, load_vehicle
from terrain.frames.frame import Frame

if TYPE_CHECKING:
    from navsim.fleet.solo_drive import Driven
    from planners.matching.matcher import Matcher
    from planners.offroad.router import TerrainRouter
    from planners.requests.drawn_lines import Lines
    from planners.road.router import RoadRouter
    from planners.router import Router
    from roadnet.graph import LaneGraph
    from terrain.heights import Terrain
    from terrain.planes import Planes
    from terrain.surfaces.polygons import Area
    from terrain.surfaces.surface import Surface

T = TypeVar("T")

DEFAULT_VEHICLE = "hmmwv"
LEAST_ROUTER_BYTES = 16 << 20
"""Cost tables, search queues and Python objects, which a map of any size needs."""


class Query:
    """Who drives, and how. Keywords are the fields of `RouteOptions`.

    `prepare` builds, or loads from the cache, an index that speeds up many routes. `paths` tells a
    client whether the routes' paths will be read, so that it fetches them at once or leaves them,
    and `geometry` and `steps` to fetch those even without them.
    `verify` drives each route on the `full` plant, and mends it until it arrives. `payload_share`
    gives the payload as a share of what the gross mass leaves, so that 1 fills any vehicle.
    """

    def __init__(
        self,
        vehicle: VehicleLike = DEFAULT_VEHICLE,
        options: RouteOptions | None = None,
        *,
        prepare: bool = False,
        paths: bool | None = None,
        geometry: bool = False,
        steps: bool = False,
        verify: bool = False,
        payload_share: float | str | None = None,
        **changes: Any,
    ) -> None:
        self.vehicle = load_vehicle(vehicle)
        self.options = (options or RouteOptions()).with_values(changes, "options")
        self.payload_share = payload_share
        if payload_share is not None:
            both = {"payload_kg": self.options.payload_kg, "payload_share": payload_share}
            payload_kg = Load.checked(both, "options").loaded(self.vehicle).payload_kg
            self.options = self.options.with_values({"payload_kg": payload_kg})
        self.prepare, self.paths, self.verify = prepare, paths, verify
        self.geometry, self.steps = geometry, steps
        self.key = self.vehicle.model_dump_json() + self.options.model_dump_json()
        """Queries with the same key can share a router."""
        self._costs_keys: dict[bool, str] = {}

    def for_trip(self, trip: Trip) -> "Query":
        """With the trip's own vehicle, payload and charge."""
        vehicle = trip.vehicle or self.vehicle
        changes = TripVehicle(None, trip.payload_kg, trip.charge).changes
        vehicle.with_values(changes, vehicle.name)  # so that a fault is named with its trip
        return self.changed(vehicle, **changes)

    def changed(self, vehicle: Vehicle, **changes: Any) -> "Query":
        """For another vehicle and other options. A share is then of that vehicle's payload."""
        wanted = {n: getattr(self, n) for n in ("prepare", "paths", "geometry", "steps", "verify")}
        if self.payload_share is not None and "payload_kg" not in changes:
            changes |= {"payload_kg": None, "payload_share": self.payload_share}
        return Query(vehicle, self.options, **wanted, **changes)

    def costs_key(self, with_load: bool) -> str:
        if with_load not in self._costs_keys:
            self._costs_keys[with_load] = costs_key(self.vehicle, self.options, with_load)
        return self._costs_keys[with_load]


def have_own_vehicles(trips: Sequence[Trip]) -> bool:
    return any(trip.has_own_vehicle for trip in trips)


def split_queries(query: Query, trips: Sequence[Trip]) -> tuple[list[Query], list[Trip]]:
    """Each trip's query, which like trips share, and the trips without what has gone into it."""
    if not have_own_vehicles(trips):
        return [query] * len(trips), list(trips)
    made: dict[object, Query] = {}
    queries = []
    for number, trip in enumerate(trips, start=1):
        if (key := (id(trip.vehicle), trip.payload_kg, trip.charge)) not in made:
            with errors_within(f"trip {trip.name or number}"):
                made[key] = query.for_trip(trip)
        queries.append(made[key])
    return queries, [replace(trip, vehicle=None, payload_kg=None, charge=None) for trip in trips]


def by_query(
    plan: Callable[[Query, list[Trip]], Sequence[T]],
    queries: Sequence[Query],
    trips: Sequence[Trip],
) -> list[T]:
    """A result for each trip, in their order, from one call of `plan` for each distinct query."""
    rows_of: dict[Query, list[int]] = {}
    for row, query in enumerate(queries):
        rows_of.setdefault(query, []).append(row)
    found: dict[int, T] = {}
    # A map keeps the costs of the latest vehicle and load, so like ones go together.
    for query in sorted(rows_of, key=lambda query: query.costs_key(with_load=True)):
        rows = rows_of[query]
        found.update(zip(rows, plan(query, [trips[row] for row in rows]), strict=True))
    return [found[row] for row in range(len(trips))]


@dataclass(frozen=True, eq=False)
class Map:
    terrain: "Terrain | None" = None
    roads: "LaneGraph | None" = None
    surface: "Surface | None" = None
    obstacles: "Sequence[Area]" = ()
    _routers: RouterCache = field(default_factory=RouterCache, repr=False)

    @property
    def frame(self) -> Frame:
        return self.roads.frame if self.roads else self._terrain().frame

    @property
    def road_report(self) -> dict[str, Any] | None:
        """Cover, voids and the steepest edges, for roads that have heights."""
        report = self.roads and self.roads.height_report
        # By its bare name, which is the same here and on a server.
        return {**report.to_dict(), "source": Path(report.source).name} if report else None

    def weight_bytes(self) -> int:
        """The memory that it may grow to: its layers, the routers for the latest vehicle and
        objective, and as much again for earlier ones, which `router` keeps within that."""
        return max(self._expected_bytes, self._routers.weighed_bytes)

    def router(self, query: Query) -> "Router":
        """A router for the request, which shares all that it can with earlier ones."""
        costs = query.costs_key(with_load=self.roads is None)
        router = self._routers.get(costs, query.key, partial(self._new_router, query))
        self._routers.trim(self._layers, self._router_bytes)
        if query.prepare:
            router.prepare()
        return router

    def network(self) -> "LaneGraph":
        if self.roads is None:
            raise InputError("the map is a raster; give a .net.xml, .osm, .osm.pbf or .xodr")
        return self.roads

    def describe(self, query: Query) -> dict[str, Any]:
        return self.planes(query).summary()

    def planes(self, query: Query) -> "Planes":
        return self._terrain_router(query).planes

    def read_planes(self, query: Query, names: Sequence[str] = ()) -> dict[str, np.ndarray]:
        """Planes by name: "height", or by default all of `terrain.export.PLANE_NAMES`."""
        from terrain.export import named_planes

        return named_planes(self.planes(query), names)

    def route(self, query: Query, trip: Trip, drive: str | None = None) -> Route:
        """One route, or an `InputError` or a `NoRouteError`."""
        return self.routes(query, [trip], drive)[0].check()

    def routes(self, query: Query, trips: Sequence[Trip], drive: str | None = None) -> list[Route]:
        """A route for each trip; with a plant in `drive`, each is also driven alone."""
        if have_own_vehicles(trips):
            return by_query(partial(self.routes, drive=drive), *split_queries(query, trips))
        router = self.router(query)
        if not query.verify:
            return _with_drives(router, router.routes(trips), drive)
        from navsim.fleet.verification import PLANT, verified_routes

        routes, drives = verified_routes(router, trips)
        return _with_drives(router, routes, drive, drives if drive == PLANT else None)

    def check(self, query: Query, lines: "Lines", drive: str | None = None) -> list[Route]:
        """Judge `DrawnLine`s, or those of a GPX or GIS file, in place of planning routes."""
        from planners.requests.drawn_lines import drawn_lines

        grid = self.terrain.grid if self.terrain else None
        found = drawn_lines(lines, grid, self.roads is not None)
        router = cast("TerrainRouter", self.router(query))
        routes = router.check(found)
        if query.verify:
            from navsim.fleet.verification import verified_lines

            routes = verified_lines(router, routes)
        return _with_drives(router, routes, drive)

    def matrix(
        self,
        query: Query,
        origins: Sequence[Point],
        destinations: Sequence[Point] | None = None,
        coordinates: Coordinates = "map",
        metrics: Sequence[str] = (),
        payloads_kg: Sequence[float] = (),
    ) -> Matrix:
        return self._unverified(query).matrix(
            origins, destinations, coordinates, metrics, payloads_kg
        )

    def reach(
        self,
        query: Query,
        origin: Point,
        budget: float | None = None,
        round_trip: bool = False,
        coordinates: Coordinates = "map",
    ) -> Reach:
        return self._unverified(query).reach(origin, budget, round_trip, coordinates)

    def snap(
        self, query: Query, points: Sequence[Point], coordinates: Coordinates = "map"
    ) -> list[NearPlace | InputError]:
        """Where a route from each point would begin, or why none can."""
        return cast("RoadRouter | TerrainRouter", self.router(query)).snap(points, coordinates)

    def nearest(
        self,
        query: Query,
        point: Point,
        coordinates: Coordinates = "map",
        count: int = 1,
        approach: Approach | None = None,
    ) -> list[NearPlace]:
        """Places on up to `count` streets that suit `approach`; a raster has just one."""
        if self.roads:
            return cast("RoadRouter", self.router(query)).nearest(
                point, coordinates, count, approach or Approach()
            )
        (place,) = self.snap(query, [point], coordinates)
        if isinstance(place, InputError):
            raise place
        return [place]

    def _unverified(self, query: Query) -> "Router":
        if query.verify:
            raise InputError("only routes can be verified; leave out verify")
        return self.router(query)

    def match(self, fixes: Fixes, options: MatchOptions | None = None) -> Match:
        """The roads along which these positions were most likely driven."""
        return self._matcher.match(fixes, options)

    @cached_property
    def _matcher(self) -> "Matcher":
        from planners.matching.matcher import Matcher

        return Matcher(self.network(), self.terrain)

    def _terrain(self) -> "Terrain":
        if self.terrain is None:
            raise InputError("the map is a road network without a terrain; add one with --dem")
        return self.terrain

    def _terrain_router(self, query: Query, parts: Parts | None = None) -> "TerrainRouter":
        from planners.offroad.router import TerrainRouter

        terrain = self._terrain()
        return TerrainRouter(
            terrain, query.vehicle, query.options, self.surface, self.obstacles, parts=parts
        )

    def _new_router(self, query: Query, parts: Parts) -> "Router":
        if not self.roads:
            return self._terrain_router(query, parts)
        from planners.road.router import RoadRouter

        ground = self.terrain, self.surface, self.obstacles
        return RoadRouter(self.roads, query.vehicle, query.options, *ground, parts=parts)

    @property
    def _layers(self) -> tuple[object, ...]:
        return self.terrain, self.roads, self.surface

    @cached_property
    def _expected_bytes(self) -> int:
        return held_bytes(self._layers) + 2 * self._router_bytes()

    def _router_bytes(self) -> int:
        """What the routers of one vehicle, load and objective may grow to."""
        total, searches = LEAST_ROUTER_BYTES, 2 * thread_count()
        if self.terrain:
            from planners.offroad.router import TerrainRouter

            total += TerrainRouter.most_bytes(self.terrain, searches)
        if self.roads:
            from planners.road.router import RoadRouter

            total += RoadRouter.most_bytes(self.roads, searches)
        return total


def _with_drives(
    router: "Router",
    routes: list[Route],
    plant: str | None,
    drives: "list[Driven | None] | None" = None,
) -> list[Route]:
    """The routes with `driven`, if a plant is named. `drives` are those that it has done."""
    if not plant:
        return routes
    from navsim.fleet.solo_drive import drive_routes

    return [
        replace(route, driven=driven.summary()) if driven else route
        for route, driven in zip(routes, drives or drive_routes(router, routes, plant), strict=True)
    ]
