"""A map and the questions that it answers: the one facade under every front door.

`service.grpc.client.maps.RemoteMap` has the same methods, answered by a server.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.cache import Cache
from navcore.errors import InputError
from planners.isochrone import Reach
from planners.matrix import Matrix
from planners.options import RouteOptions
from planners.route import Route
from planners.trips import Coordinates, Point, Trip
from plant.vehicle import VehicleLike, load_vehicle
from terrain.frame import Frame

if TYPE_CHECKING:
    from planners.offroad.router import TerrainRouter
    from planners.router import Router
    from roadnet.graph import LaneGraph
    from terrain.heights import Terrain
    from terrain.planes import Planes
    from terrain.polygons import Area
    from terrain.surface import Surface

DEFAULT_VEHICLE = "hmmwv"
ROUTERS_KEPT = 4
LEAST_BYTES, BYTES_PER_CELL, BYTES_PER_LANE = 32 << 20, 80, 4000


class Query:
    """Who drives, and how. Keywords are the fields of `RouteOptions`.

    `prepare` builds, or loads from the cache, an index that speeds up many routes.
    """

    def __init__(
        self,
        vehicle: VehicleLike = DEFAULT_VEHICLE,
        options: RouteOptions | None = None,
        *,
        prepare: bool = False,
        **changes: Any,
    ) -> None:
        self.vehicle = load_vehicle(vehicle)
        self.options = (options or RouteOptions()).with_values(changes, "options")
        self.prepare = prepare
        self.key = self.vehicle.model_dump_json() + self.options.model_dump_json()
        """Queries with the same key can share a router."""


@dataclass(frozen=True, eq=False)
class Map:
    terrain: "Terrain | None" = None
    roads: "LaneGraph | None" = None
    surface: "Surface | None" = None
    obstacles: "Sequence[Area]" = ()
    _routers: "Cache[Router]" = field(default_factory=lambda: Cache(ROUTERS_KEPT), repr=False)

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
        """An estimate of its memory, with the planes and search workspaces of a few routers."""
        cells = self.terrain.heights_m.size if self.terrain else 0
        lanes = len(self.roads.lanes) if self.roads else 0
        return LEAST_BYTES + cells * BYTES_PER_CELL + lanes * BYTES_PER_LANE

    def router(self, query: Query) -> "Router":
        router = self._routers.get(query.key, lambda: self._new_router(query))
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
        router = self.router(query)
        routes = router.routes(trips)
        if not drive:
            return routes
        from navsim.fleet.solo_drive import drive_routes

        driven = drive_routes(router, routes, drive)
        return [
            replace(route, driven=result.summary()) if result else route
            for route, result in zip(routes, driven, strict=True)
        ]

    def matrix(
        self,
        query: Query,
        origins: Sequence[Point],
        destinations: Sequence[Point] | None = None,
        coordinates: Coordinates = "map",
    ) -> Matrix:
        return self.router(query).matrix(origins, destinations, coordinates)

    def reach(
        self,
        query: Query,
        origin: Point,
        budget: float | None = None,
        round_trip: bool = False,
        coordinates: Coordinates = "map",
    ) -> Reach:
        return self.router(query).reach(origin, budget, round_trip, coordinates)

    def _terrain(self) -> "Terrain":
        if self.terrain is None:
            raise InputError("the map is a road network without a terrain; add one with --dem")
        return self.terrain

    def _terrain_router(self, query: Query) -> "TerrainRouter":
        from planners.offroad.router import TerrainRouter

        terrain = self._terrain()
        return TerrainRouter(terrain, query.vehicle, query.options, self.surface, self.obstacles)

    def _new_router(self, query: Query) -> "Router":
        if not self.roads:
            return self._terrain_router(query)
        from planners.road.router import RoadRouter

        return RoadRouter(
            self.roads, query.vehicle, query.options, self.terrain, self.surface, self.obstacles
        )
