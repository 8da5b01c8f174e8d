"""A map on a server, with the methods of `navsim.maps.map.Map`."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from navcore.errors import InputError
from navcore.jobs import current_job
from navsim.maps.map import Query, by_query, have_own_vehicles, split_queries
from planners.isochrone import Reach
from planners.matching.fixes import Fixes
from planners.matching.match import Match
from planners.matching.options import MatchOptions
from planners.matrix import Matrix, checked_metrics
from planners.requests.drawn_lines import Lines, drawn_lines
from planners.requests.trips import Coordinates, Point, Trip
from planners.route import Route
from service.grpc.client.calls import Caller
from service.grpc.client.paths import LatePaths
from service.grpc.generated import routing_pb2 as pb
from service.grpc.generated.routing_pb2_grpc import RoutingStub
from service.grpc.wire import routing as wire
from service.grpc.wire.common import given_fields, read_frame
from service.grpc.wire.matching import match_request, read_match

TRIPS_PER_REQUEST = 20_000
PATHS_PER_FETCH = 32
"""Who reads one route's path is likely to read the next ones'."""


class RemoteMap:
    def __init__(self, caller: Caller, stub: RoutingStub, info: pb.MapInfo) -> None:
        self._caller, self._stub = caller, stub
        self.id = info.map_id
        self.frame = read_frame(info.frame)
        self.grid = wire.read_grid(info.grid) if info.HasField("grid") else None
        self.road_report: dict[str, Any] | None = json.loads(info.roads_json or "null")

    def describe(self, query: Query) -> dict[str, Any]:
        summary = self._caller.unary(self._stub.DescribeTerrain, self._query(query))
        fields = summary.DESCRIPTOR.fields
        unset = {f.name: None if f.has_presence else f.default_value for f in fields}
        return unset | given_fields(summary)

    def read_planes(self, query: Query, names: Sequence[str] = ()) -> dict[str, np.ndarray]:
        if self.grid is None:
            raise InputError("the map is a road network without a terrain; add one with --dem")
        request = pb.ReadPlanesRequest(query=self._query(query), names=names)
        planes: dict[str, np.ndarray] = {}
        for rows in self._caller.stream(self._stub.ReadPlanes, request):
            if rows.name not in planes:
                kind = bool if rows.name == "infeasible" else np.float32
                planes[rows.name] = np.empty(self.grid.shape, kind)
            wire.read_plane_rows(rows, planes[rows.name])
        return planes

    def route(self, query: Query, trip: Trip, drive: str | None = None) -> Route:
        if trip.has_own_vehicle:
            [query], [trip] = split_queries(query, [trip])
        omit = self._omits_paths(query)
        request = pb.PlanRouteRequest(
            query=self._query(query),
            trip=wire.trip_message(trip),
            drive=drive,
            omit_path=omit,
            with_geometry=query.geometry,
            with_steps=query.steps,
        )
        fetch = next(self._path_fetchers(query, [trip]))
        return wire.read_route(self._caller.unary(self._stub.PlanRoute, request), self.frame, fetch)

    def routes(self, query: Query, trips: Sequence[Trip], drive: str | None = None) -> list[Route]:
        if have_own_vehicles(trips):
            return by_query(partial(self.routes, drive=drive), *split_queries(query, trips))
        routes: list[Route] = []
        messages = self._planned(query, trips, drive, self._omits_paths(query))
        for message, fetch in zip(messages, self._path_fetchers(query, trips), strict=True):
            routes.append(wire.read_route(message, self.frame, fetch))
            current_job().progress("Planning routes", len(routes), len(trips))
        return routes

    def check(self, query: Query, lines: Lines, drive: str | None = None) -> list[Route]:
        found = drawn_lines(lines, self.grid, self.road_report is not None)
        request = pb.CheckLinesRequest(
            query=self._query(query), lines=map(wire.line_message, found), drive=drive
        )
        messages = self._caller.stream(self._stub.CheckLines, request)
        return [wire.read_route(message, self.frame) for message in messages]

    def matrix(
        self,
        query: Query,
        origins: Sequence[Point],
        destinations: Sequence[Point] | None = None,
        coordinates: Coordinates = "map",
        metrics: Sequence[str] = (),
        payloads_kg: Sequence[float] = (),
    ) -> Matrix:
        request = pb.MatrixRequest(
            query=self._query(query),
            origins=map(wire.point_message, origins),
            destinations=None if destinations is None else map(wire.point_message, destinations),
            coordinates=wire.coordinates_message(coordinates),
            metrics=checked_metrics(metrics),
            payloads_kg=payloads_kg,
        )
        rows = list(self._caller.stream(self._stub.ComputeMatrix, request))
        matrix = wire.read_matrix(request, rows, query.options.cost_unit)
        return replace(matrix, carrier=query.vehicle.carrier)

    def reach(
        self,
        query: Query,
        origin: Point,
        budget: float | None = None,
        round_trip: bool = False,
        coordinates: Coordinates = "map",
    ) -> Reach:
        import shapely

        request = pb.ReachRequest(
            query=self._query(query),
            origin=wire.point_message(origin),
            budget=budget,
            round_trip=round_trip,
            coordinates=wire.coordinates_message(coordinates),
        )
        first, *parts = self._caller.stream(self._stub.ComputeReach, request)
        area, grid, cost = first.area, None, None
        if area.HasField("grid"):
            grid = wire.read_grid(area.grid)
            cost = np.empty(grid.shape)
            for part in parts:
                wire.read_plane_rows(part.cost, cost)
        polygons, lines = shapely.from_wkb([area.area_wkb, area.lines_wkb or None])
        start = wire.read_point(area.origin)
        return Reach(
            start, area.budget, area.unit, round_trip, self.frame, polygons, cost, grid, lines
        )

    def match(self, fixes: Fixes, options: MatchOptions | None = None) -> Match:
        request = match_request(self.id, fixes, options)
        return read_match(self._caller.unary(self._stub.MatchFixes, request), self.frame)

    def _planned(
        self, query: Query, trips: Sequence[Trip], drive: str | None, omit_path: bool
    ) -> Iterator[pb.Route]:
        for first in range(0, len(trips), TRIPS_PER_REQUEST):
            batch = map(wire.trip_message, trips[first : first + TRIPS_PER_REQUEST])
            request = pb.PlanRoutesRequest(
                query=self._query(query),
                trips=batch,
                drive=drive,
                omit_path=omit_path,
                with_geometry=query.geometry,
                with_steps=query.steps,
            )
            yield from self._caller.stream(self._stub.PlanRoutes, request)

    def _omits_paths(self, query: Query) -> bool:
        """On roads a path takes far longer than the search. On a raster it is built anyway, and to
        fetch it later would be to plan twice."""
        has_roads = self.grid is None or self.road_report is not None
        return has_roads if query.paths is None else not query.paths

    def _path_fetchers(
        self, query: Query, trips: Sequence[Trip]
    ) -> Iterator[Callable[[], Route] | None]:
        """For each trip, what fetches its route with the path, if that is left out."""
        if not self._omits_paths(query):
            yield from [None] * len(trips)
            return
        for first in range(0, len(trips), PATHS_PER_FETCH):
            some = list(trips[first : first + PATHS_PER_FETCH])
            paths = LatePaths(partial(self._paths, query, some))
            if query.paths is None:
                paths.fetch_before_closing(self._caller)
            yield from (partial(paths.get, index) for index in range(len(some)))

    def _paths(self, query: Query, trips: Sequence[Trip]) -> list[Route]:
        """Planning is repeatable, so the server need keep nothing of the first answer."""
        messages = self._planned(query, trips, None, omit_path=False)
        return [wire.read_route(message, self.frame) for message in messages]

    def _query(self, query: Query) -> pb.TerrainQuery:
        return wire.query_message(self.id, query)
