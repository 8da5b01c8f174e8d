"""The Routing service: it translates, and asks `navsim.maps.map.Map`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from navcore.cache import Cache
from navcore.errors import InputError, collect_warnings, warn
from navcore.io.bundles import Piece
from navcore.io.inputs import confined_to
from navcore.limits import Limit
from navsim.maps.map import Map, Query
from navsim.maps.opening import open_map
from navsim.maps.spec import MapSpec
from planners.caching.index_cache import index_owner
from planners.requests.trips import MAX_TRIPS, Trip
from planners.route import Route, StoredDetail
from service.grpc.generated import routing_pb2 as pb
from service.grpc.server.admission import Admission
from service.grpc.server.calls import current_call, heavy
from service.grpc.wire import routing as wire
from service.grpc.wire.common import frame_message, given_fields
from service.grpc.wire.matching import match_message, read_match_request
from service.named_maps import NamedMap
from service.storage.store import Store
from terrain.export import PLANE_NAMES

if TYPE_CHECKING:
    from navsim.days.long_trips import ChargedRoute

_RouteRequest = pb.PlanRouteRequest | pb.PlanRoutesRequest

MAX_CACHED_BYTES = Limit("cached_map_bytes", 8 << 30, "bytes of maps in a server's memory")
TRIPS_PER_BATCH = 256
CELL_COUNTS_KEPT = 1000
SIDE_FILE_SUFFIXES = (".prj", ".tfw", ".wld", ".hdr", ".aux.xml", ".ovr", ".rrd", ".ige", ".msk")


@dataclass(frozen=True)
class _Opened:
    map: Map
    warnings: list[str]


class RoutingService:
    def __init__(self, store: Store, admission: Admission, named: Mapping[str, NamedMap]) -> None:
        self._store, self._admission = store, admission
        self._named = {name: _Opened(each.map, each.warnings) for name, each in named.items()}
        self._named_vehicles = {
            name: {key: vehicle.model_dump_json() for key, vehicle in each.vehicles.items()}
            for name, each in named.items()
        }
        self._maps: Cache[_Opened] = Cache(
            MAX_CACHED_BYTES.value, lambda opened: opened.map.weight_bytes()
        )
        self._cell_counts: Cache[int] = Cache(CELL_COUNTS_KEPT)

    def UploadMap(self, requests: Iterable[pb.UploadMapRequest]) -> pb.MapInfo:
        given: dict[str, Any] = {}
        names: dict[str, None] = {}  # an ordered set

        def pieces() -> Iterator[Piece]:
            for request in requests:
                if request.HasField("spec"):
                    given.update(given_fields(request.spec))
                else:
                    names[request.file.name] = None
                    yield request.file.name, request.file.data

        owner = current_call().owner
        with self._store.scratch() as folder:
            files_digest = self._store.receive(pieces(), folder)
            plain = [name for name in names if not name.lower().endswith(SIDE_FILE_SUFFIXES)]
            spec = MapSpec.checked({"paths": plain, **given}, "spec")
            map_id = spec.map_id(files_digest)
            (folder / "spec.json").write_text(spec.model_dump_json(exclude_defaults=True))
            with self._admission.turn():
                opened = self._maps.get((owner, map_id), lambda: _open(folder))
            self._store.space(owner).commit(folder, "map", map_id)
        return _info(map_id, opened)

    @heavy
    def GetMap(self, request: pb.GetMapRequest) -> pb.MapInfo:
        return _info(request.map_id, self._opened(request.map_id))

    @heavy
    def DescribeTerrain(self, request: pb.TerrainQuery) -> pb.TerrainSummary:
        with self._asking(request) as (map_, query):
            return pb.TerrainSummary(**map_.describe(query))

    def ReadPlanes(self, request: pb.ReadPlanesRequest) -> Iterator[pb.PlaneRows]:
        """Reserves its memory before it queues, so that waiting for memory holds up nobody."""
        plane_count = len(set(request.names or PLANE_NAMES))
        size_bytes = 4 * plane_count * self._cell_count(request.query.map_id)  # float32
        self._admission.reserve(current_call(), size_bytes)
        with self._admission.turn(), self._asking(request.query) as (map_, query):
            planes = map_.read_planes(query, request.names)
        del map_  # the cache may let it go while the client reads
        for name, plane in planes.items():
            yield from wire.plane_messages(name, plane)

    @heavy
    def PlanRoute(self, request: pb.PlanRouteRequest) -> pb.Route:
        with self._asking(request.query) as (map_, query):
            trip = self._trip(request.trip, request.query.map_id)
            (route,) = _planned(map_, query, [trip], request)
        return _route_message(route.check(), request)

    @heavy
    def PlanRoutes(self, request: pb.PlanRoutesRequest) -> Iterator[pb.Route]:
        MAX_TRIPS.check(len(request.trips), "trips", "split the batch")
        for first in range(0, len(request.trips) or 1, TRIPS_PER_BATCH):
            batch, map_id = request.trips[first : first + TRIPS_PER_BATCH], request.query.map_id
            trips = [self._trip(trip, map_id) for trip in batch]
            with self._asking(request.query) as (map_, query):
                routes = _planned(map_, query, trips, request)
            del map_
            # On roads, a path that is not sent is not built either.
            built = (
                r for r in routes if not request.omit_path or isinstance(r.detail, StoredDetail)
            )
            current_call().held_bytes = sum(route.path.nbytes for route in built)
            for route in routes:
                yield _route_message(route, request)

    @heavy
    def CheckLines(self, request: pb.CheckLinesRequest) -> Iterator[pb.Route]:
        with self._asking(request.query) as (map_, query):
            routes = map_.check(query, list(map(wire.read_line, request.lines)), request.drive)
        del map_
        current_call().held_bytes = sum(route.path.nbytes for route in routes)
        for route in routes:
            yield wire.route_message(route, with_path=True)

    @heavy
    def ComputeMatrix(self, request: pb.MatrixRequest) -> Iterator[pb.MatrixRow]:
        with self._asking(request.query) as (map_, query):
            matrix = map_.matrix(
                query,
                [wire.read_point(point) for point in request.origins],
                [wire.read_point(point) for point in request.destinations] or None,
                wire.read_coordinates(request.coordinates),
                list(request.metrics),
                list(request.payloads_kg),
            )
        del map_
        tables = 1 + len(matrix.metrics | matrix.amounts) + len(matrix.energy_by_payload_kj)
        current_call().held_bytes = tables * matrix.cost.nbytes
        yield from wire.matrix_messages(matrix)

    @heavy
    def ComputeReach(self, request: pb.ReachRequest) -> Iterator[pb.ReachPart]:
        with self._asking(request.query) as (map_, query):
            reach = map_.reach(
                query,
                wire.read_point(request.origin),
                request.budget if request.HasField("budget") else None,
                request.round_trip,
                wire.read_coordinates(request.coordinates),
            )
        del map_
        current_call().held_bytes = 0 if reach.cost is None else reach.cost.nbytes
        figures = reach.summary()
        area = pb.ReachArea(
            origin=wire.point_message(reach.origin),
            budget=reach.budget,
            unit=reach.unit,
            area_wkb=reach.area.wkb,
            lines_wkb=None if reach.lines is None else reach.lines.wkb,
            grid=None if reach.grid is None else wire.grid_message(reach.grid),
            area_km2=figures["area_km2"],
            road_km=figures.get("road_km"),
        )
        yield pb.ReachPart(area=area)
        if reach.cost is not None:
            yield from (pb.ReachPart(cost=rows) for rows in wire.plane_messages("cost", reach.cost))

    @heavy
    def MatchFixes(self, request: pb.MatchRequest) -> pb.Match:
        return match_message(self._opened(request.map_id).map.match(*read_match_request(request)))

    def _opened(self, map_id: str) -> _Opened:
        if map_id in self._named:
            return self._named[map_id]
        owner = current_call().owner
        space = self._store.space(owner)
        opened = self._maps.get((owner, map_id), lambda: _open(space.find("map", map_id)))
        if not space.has(map_id):
            self._maps.discard((owner, map_id))
            space.find("map", map_id)
        return opened

    def _cell_count(self, map_id: str) -> int:
        """Kept apart from the map, so that of a burst of calls only one queues to open that."""

        def count() -> int:
            with self._admission.turn():
                terrain = self._opened(map_id).map.terrain
            return terrain.heights_m.size if terrain else 0

        return self._cell_counts.get((current_call().owner, map_id), count)

    @contextmanager
    def _asking(self, message: pb.TerrainQuery) -> Iterator[tuple[Map, Query]]:
        self._describe(message.vehicle, message.map_id)
        query = wire.read_query(message)
        with self.using_map(message.map_id) as map_:
            yield map_, query

    def _trip(self, message: pb.Trip, map_id: str) -> Trip:
        self._describe(message.vehicle, map_id)
        return wire.read_trip(message)

    def _describe(self, vehicle: pb.Vehicle, map_id: str) -> None:
        """Puts its description in place of a name that the maps file gives."""
        if description := self._named_vehicles.get(map_id, {}).get(vehicle.preset):
            vehicle.description = description

    @contextmanager
    def using_map(self, map_id: str) -> Iterator[Map]:
        """A map grows by the routers and workspaces built for it, so it is weighed again."""
        owner = current_call().owner
        token = index_owner.set(owner)
        try:
            yield self._opened(map_id).map
        finally:
            index_owner.reset(token)
            self._maps.reweigh((owner, map_id))


def _planned(
    map_: Map, query: Query, trips: Sequence[Trip], request: _RouteRequest
) -> Sequence[Route]:
    if not request.chargers:
        return map_.routes(query, trips, request.drive)
    # Charging's imports would add to the start of every server.
    from navsim.days.long_trips import route_with_charging
    from service.grpc.wire.charging import read_chargers

    if request.drive:
        raise InputError("a route with chargers has stops, which drive has not; leave one out")
    return route_with_charging(map_, query, trips, read_chargers(request.chargers))


def _route_message(route: Route, request: _RouteRequest) -> pb.Route:
    message = wire.route_message(
        route, not request.omit_path, request.with_geometry, request.with_steps
    )
    if request.chargers:
        from service.grpc.wire.charging import add_stops

        add_stops(message, cast("ChargedRoute", route))
    return message


def _open(folder: Path) -> _Opened:
    spec = MapSpec.checked(json.loads((folder / "spec.json").read_text()), "spec")
    with collect_warnings() as warnings, confined_to(folder / "files"):
        return _Opened(open_map(spec), warnings)


def _info(map_id: str, opened: _Opened) -> pb.MapInfo:
    for warning in opened.warnings:
        warn(warning)
    terrain, report = opened.map.terrain, opened.map.road_report
    return pb.MapInfo(
        map_id=map_id,
        frame=frame_message(opened.map.frame),
        grid=wire.grid_message(terrain.grid) if terrain else None,
        roads_json=json.dumps(report) if report else "",
    )
