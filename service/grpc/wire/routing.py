"""Queries, trips, routes and planes on the wire."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, cast

import numpy as np
from affine import Affine

from navcore.arrays import Floats, Records
from navcore.errors import InputError
from navcore.io.inputs import confined_to
from navcore.io.yaml_files import parse_yaml
from navcore.limits import Limit
from navsim.maps.map import DEFAULT_VEHICLE, Query
from planners.matrix import METRIC_FIELDS, Matrix
from planners.requests.drawn_lines import DrawnLine
from planners.requests.trips import Coordinates, Point, Trip
from planners.route import Request, Route, RouteDetail, StoredDetail
from planners.stretches import TOTALS
from plant.energy.fuels import Carrier
from plant.tracking.records import PathPoint
from plant.vehicle import Vehicle, load_vehicle
from service.grpc.generated import routing_pb2 as pb
from service.grpc.wire.common import frame_message, given_fields, read_frame, settings_message
from terrain.frames.frame import Frame
from terrain.grid import Grid

MAX_QUERY_BYTES = Limit("query_bytes", 1 << 20, "bytes in a vehicle's description and options")
QUERIES_KEPT = 64
PLANE_BLOCK_CELLS = 1 << 18

_COORDINATES: tuple[Coordinates, ...] = ("map", "lonlat", "latlon")
_PATH_COLUMNS = PathPoint.dtype.names or ()
_AMOUNTS = "energy_kwh", "fuel_l", "co2_kg"
_STEP_FIELDS = [name for name in pb.Step.DESCRIPTOR.fields_by_name if name not in _AMOUNTS]
_OWN_WAY = "frame", "detail", "driven", "request", "shortest_route", "alternatives"
_PLAIN_ROUTE_FIELDS = [f.name for f in fields(Route) if f.name not in _OWN_WAY]


@lru_cache(maxsize=QUERIES_KEPT)
def query_message(map_id: str, query: Query) -> pb.TerrainQuery:
    return pb.TerrainQuery(
        map_id=map_id,
        vehicle=pb.Vehicle(description=query.vehicle.model_dump_json()),
        options=settings_message(query.options, pb.RouteOptions),
        prepare=query.prepare,
        verify=query.verify,
    )


def read_query(message: pb.TerrainQuery) -> Query:
    MAX_QUERY_BYTES.check(message.ByteSize(), "the query")
    return _read_query(message.SerializeToString())


@lru_cache(maxsize=QUERIES_KEPT)
def _read_query(data: bytes) -> Query:
    message = pb.TerrainQuery.FromString(data)
    vehicle = read_vehicle(message.vehicle.preset, message.vehicle.description)
    options = given_fields(message.options)
    return Query(vehicle, prepare=message.prepare, verify=message.verify, **options)


@lru_cache(maxsize=QUERIES_KEPT)
def read_vehicle(preset: str, description: str) -> Vehicle:
    # In an empty folder, a description can extend a preset but cannot read a file.
    with tempfile.TemporaryDirectory() as empty, confined_to(Path(empty)):
        if description:
            return parse_yaml(description, "vehicle", Vehicle)
        return load_vehicle(preset or DEFAULT_VEHICLE)


def point_message(point: Point) -> pb.Point:
    return pb.Point(x=point[0], y=point[1])


def read_point(message: pb.Point) -> Point:
    return message.x, message.y


def coordinates_message(coordinates: Coordinates) -> pb.Coordinates:
    return cast(pb.Coordinates, _COORDINATES.index(coordinates))


def read_coordinates(number: int) -> Coordinates:
    if not 0 <= number < len(_COORDINATES):
        raise InputError(f"coordinates is {number}; use a value of the enum Coordinates")
    return _COORDINATES[number]


def trip_message(trip: Trip) -> pb.Trip:
    return pb.Trip(
        start=point_message(trip.start),
        goal=point_message(trip.goal),
        vias=map(point_message, trip.vias),
        start_heading_rad=trip.start_heading_rad,
        goal_heading_rad=trip.goal_heading_rad,
        name=trip.name,
        coordinates=coordinates_message(trip.coordinates),
    )


def read_trip(message: pb.Trip) -> Trip:
    if not (message.HasField("start") and message.HasField("goal")):
        raise InputError("a trip has no start or no goal; give both")
    return Trip(
        read_point(message.start),
        read_point(message.goal),
        tuple(map(read_point, message.vias)),
        message.start_heading_rad if message.HasField("start_heading_rad") else None,
        message.goal_heading_rad if message.HasField("goal_heading_rad") else None,
        message.name,
        read_coordinates(message.coordinates),
        _own_vehicle(message.vehicle),
        message.payload_kg if message.HasField("payload_kg") else None,
        message.charge if message.HasField("charge") else None,
    )


def _own_vehicle(message: pb.Vehicle) -> Vehicle | None:
    if not message.WhichOneof("source"):
        return None
    MAX_QUERY_BYTES.check(message.ByteSize(), "a trip's vehicle")
    return read_vehicle(message.preset, message.description)


def route_message(
    route: Route, with_path: bool, with_geometry: bool = False, with_steps: bool = False
) -> pb.Route:
    vehicle, payload_kg, objective, carrier = route.request
    vias_m, shortest = route.via_distances_m, route.shortest_route
    wanted = with_path, with_geometry, with_steps
    geometry = getattr(route.detail, "geometry", None) if with_path or with_geometry else None
    return pb.Route(
        **{name: getattr(route, name) for name in _PLAIN_ROUTE_FIELDS},
        ledger_kj=route.ledger_kj,
        ways=route.ways,
        via_distances_m=vias_m,
        legs=[pb.Leg(**leg) for leg in route.legs] if vias_m else None,
        steps=map(_step_message, route.steps) if with_path or with_steps else None,
        vehicle=vehicle,
        payload_kg=payload_kg,
        objective=objective,
        fuel=carrier.fuel,
        fuel_j_per_l=carrier.j_per_l,
        **route.amounts(),
        shortest_route=route_message(shortest, *wanted) if shortest else None,
        alternatives=[route_message(other, *wanted) for other in route.alternatives],
        geometry=None if geometry is None else geometry.ravel().tolist(),
        energy_kj_per_km=route.energy_kj_per_km,
        driven_json=json.dumps(route.driven) if route.driven else "",
        path=_path_message(route) if with_path else None,
    )


def _step_message(step: dict[str, Any]) -> pb.Step:
    return pb.Step(**{name: step.get(name) for name in (*_STEP_FIELDS, *_AMOUNTS)})


def _path_message(route: Route) -> pb.Path:
    columns = {name: route.path[name] for name in _PATH_COLUMNS}
    if route.frame.is_identity:
        columns["x"], columns["y"] = columns.pop("x_m"), columns.pop("y_m")
    else:
        columns["x"], columns["y"] = route.frame.to_map(columns["x_m"], columns["y_m"])
    return pb.Path(**{name: column.tolist() for name, column in columns.items()})


def read_path(message: pb.Path, frame: Frame) -> Records:
    path = PathPoint.zeros(len(message.x))
    sent_as = {"x_m": "x", "y_m": "y"} if frame.is_identity else {}
    for name in _PATH_COLUMNS:
        path[name] = getattr(message, sent_as.get(name, name))
    return path


@dataclass(frozen=True)
class _RemoteDetail:
    fetch: Callable[[], Route]
    ledger_kj: dict[str, float]
    ways: tuple[str, ...]
    via_distances_m: tuple[float, ...]
    legs: list[dict[str, float]]
    sent_geometry: Floats | None
    sent_steps: list[dict[str, Any]]

    @property
    def path(self) -> Records:
        return self.fetch().path

    @property
    def steps(self) -> list[dict[str, Any]]:
        return self.sent_steps or self.fetch().steps

    @property
    def geometry(self) -> Floats:
        return self.fetch().geometry if self.sent_geometry is None else self.sent_geometry


def read_route(message: pb.Route, frame: Frame, fetch: Callable[[], Route] | None = None) -> Route:
    """If the paths were left out, `fetch` gives the same route with them."""
    plain = {name: getattr(message, name) for name in _PLAIN_ROUTE_FIELDS}
    plain.update(notes=tuple(message.notes), shortest=dict(message.shortest))
    rest = dict(message.ledger_kj), tuple(message.ways), tuple(message.via_distances_m)
    detail: RouteDetail
    legs = [{name: getattr(leg, name) for name in TOTALS} for leg in message.legs]
    geometry = np.array(message.geometry).reshape(-1, 3) if message.geometry else None
    steps = [{name: getattr(step, name) for name in _STEP_FIELDS} for step in message.steps]
    if fetch and message.status == "ok":
        detail = _RemoteDetail(fetch, *rest, legs, geometry, steps)
    else:
        detail = StoredDetail(read_path(message.path, frame), *rest, legs, geometry, steps)
    if message.HasField("shortest_route"):
        other = (lambda: cast(Route, fetch().shortest_route)) if fetch else None
        plain["shortest_route"] = read_route(message.shortest_route, frame, other)
    plain["problems"] = tuple(map(_read_problem, message.problems))
    if not message.HasField("verified"):
        plain["verified"] = None
    carrier = Carrier(message.fuel, message.fuel_j_per_l)
    plain["alternatives"] = tuple(
        read_route(other, frame, partial(_alternative, fetch, index) if fetch else None)
        for index, other in enumerate(message.alternatives)
    )
    return Route(
        **plain,
        driven=json.loads(message.driven_json or "{}"),
        frame=frame,
        detail=detail,
        request=Request(message.vehicle, message.payload_kg, message.objective, carrier),
    )


def _alternative(fetch: Callable[[], Route], index: int) -> Route:
    return fetch().alternatives[index]


def matrix_messages(matrix: Matrix) -> Iterator[pb.MatrixRow]:
    tables = matrix.metrics | matrix.amounts
    for index, costs in enumerate(matrix.cost):
        row = pb.MatrixRow(
            cost=costs.tolist(), unit=matrix.unit, problems=() if index else matrix.problems
        )
        for name, table in tables.items():
            getattr(row, name).extend(table[index].tolist())
        for payload_kg, table in matrix.energy_by_payload_kj.items():
            row.payloads.add(payload_kg=payload_kg, energy_kj=table[index].tolist())
        yield row


def read_matrix(request: pb.MatrixRequest, rows: Sequence[pb.MatrixRow], unit: str) -> Matrix:
    names = [field for name, field in METRIC_FIELDS.items() if name in request.metrics]
    metrics: dict[str, Any] = {
        name: np.array([getattr(row, name) for row in rows]) for name in names
    }
    by_payload = {
        payload_kg: np.array([row.payloads[index].energy_kj for row in rows])
        for index, payload_kg in enumerate(dict.fromkeys(request.payloads_kg))
    }
    cost, problems = np.array([row.cost for row in rows]), tuple(rows[0].problems) if rows else ()
    return Matrix(cost, unit, problems, energy_by_payload_kj=by_payload, **metrics)


def _read_problem(message: pb.Problem) -> dict[str, Any]:
    names = (
        f.name for f in message.DESCRIPTOR.fields if not f.has_presence or message.HasField(f.name)
    )
    return {name: getattr(message, name) for name in names}


def line_message(line: DrawnLine) -> pb.DrawnLine:
    x, y = line.xy().T.tolist()
    return pb.DrawnLine(x=x, y=y, name=line.name)


def read_line(message: pb.DrawnLine) -> DrawnLine:
    if len(message.x) != len(message.y):
        raise InputError("a line's x and y differ in length; give both for each point")
    return DrawnLine(np.column_stack([message.x, message.y]), message.name)


def grid_message(grid: Grid) -> pb.Grid:
    rows, cols = grid.shape
    return pb.Grid(
        rows=rows, cols=cols, transform=grid.transform[:6], frame=frame_message(grid.frame)
    )


def read_grid(message: pb.Grid) -> Grid:
    shape = message.rows, message.cols
    return Grid(shape, Affine(*message.transform), read_frame(message.frame))


def plane_messages(name: str, plane: np.ndarray) -> Iterator[pb.PlaneRows]:
    rows = max(1, PLANE_BLOCK_CELLS // plane.shape[1])
    for first in range(0, len(plane), rows):
        values = plane[first : first + rows].astype("<f4").tobytes()
        yield pb.PlaneRows(name=name, first_row=first, values=values)


def read_plane_rows(message: pb.PlaneRows, plane: np.ndarray) -> None:
    rows = np.frombuffer(message.values, "<f4").reshape(-1, plane.shape[1])
    plane[message.first_row : message.first_row + len(rows)] = rows
