"""The planner's questions. Each answer comes with the command that gives the same figures."""

import hashlib
import json
import math
import shlex
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from navcore.cache import Cache
from navcore.errors import InputError, collect_warnings, warn
from navcore.knobs import Settings, knob
from navcore.limits import Limit
from navsim.maps.map import Map, Query
from navsim.maps.opening import with_no_go
from navsim.markings import outlines
from navsim.pictures.lines import Lines
from planners.isochrone import Reach
from planners.output.export import write_reach, write_routes
from planners.requests.options import Objective
from planners.requests.trips import Point, Trip
from planners.route import Route
from plant.energy.fuels import KJ_PER_KWH, Carrier
from service.http.viewer.episodes.timelines import evenly, positions
from service.http.viewer.names import Gazetteer
from service.http.viewer.questions import Answer, Nearby, Questions, Vehicles
from service.http.viewer.scenery import Scenery
from service.http.viewer.subjects import Subject

if TYPE_CHECKING:
    from service.grpc.client.maps import RemoteMap

MAX_POINTS = Limit("viewer_points", 500, "points of a trip and its closures on the viewer's page")
MAPS_KEPT = 2
MOST_PROFILE_POINTS = 20_000
WIDEST_SNAP_M = {"roads": 8192.0, "raster": 256.0}
NAMED_WITHIN_M = 15.0
LABELS = {
    "distance": "Shortest",
    "energy": "Least energy",
    "time": "Fastest",
    "climb": "Least climb",
}
_PROFILE = ("distance_m", "z_m", "speed_mps", "energy_kj")
_CLOSURE_DIGITS = 7


class Sketch(Settings):
    """What the user has put on the map, in its own coordinates."""

    points: list[Point] = knob([], "", "The start, any via points, and the goal.")
    closures: list[Annotated[list[Point], Field(min_length=2)]] = knob(
        [], "", "Lines of two points, and outlines of more."
    )


class Driving(Settings):
    """What is left out is as the viewer was started."""

    vehicle: str | None = None
    objective: Objective | None = None
    payload_kg: float | None = None
    charge: float | None = None


class SnapRequest(Nearby, Driving):
    pass


class PlanRequest(Sketch, Driving):
    budget: float | None = knob(None, "", "For a reach: in kWh or litres, minutes, km or m.", gt=0)
    round_trip: bool = False


class FileRequest(PlanRequest):
    of: Literal["routes", "reach"]
    suffix: Literal[".geojson", ".gpx", ".csv"]


class Planning:
    def __init__(
        self, subject: Subject, scenery: Scenery, names: Gazetteer, vehicles: Vehicles
    ) -> None:
        self._subject, self._scenery, self._names = subject, scenery, names
        self._vehicles = vehicles
        self._closed_maps: Cache[Map | RemoteMap] = Cache(MAPS_KEPT)

    def questions(self) -> Questions:
        return {
            "snap": (SnapRequest, self._snap),
            "sketch": (Sketch, self._sketch),
            "routes": (PlanRequest, self._routes),
            "reach": (PlanRequest, self._reach),
            "file": (FileRequest, self._file),
        }

    def describe(self) -> Answer:
        options = self._subject.query.options
        vehicles = {name: self._vehicles[name] for name in self._vehicles.names}
        return {
            "kind": "map",
            "objectives": LABELS,
            "given": options.model_dump(include={"objective", "payload_kg", "charge"}),
            "traits": {
                name: {"payload_kg": v.payload_kg, "charge": v.charge, **energy_unit(v.carrier)}
                for name, v in vehicles.items()
            },
        }

    def _snap(self, request: SnapRequest) -> Answer:
        """To the nearest road or ground that the vehicle can use, within the radius."""
        map_, (x_m, y_m) = self._subject.map, self._scenery.in_world(request)
        # In a few steps, since each distance makes a router of its own.
        snap_m = 2.0 ** math.ceil(math.log2(max(request.radius_m, 1.0)))
        query = self._query(
            request, snap_m=min(snap_m, WIDEST_SNAP_M["roads" if map_.roads else "raster"])
        )
        with collect_warnings(), suppress(InputError):  # the route will say what is wrong
            (place,) = map_.nearest(query, map_.frame.as_written(x_m, y_m, "map"))
            x_m, y_m = place.x_m, place.y_m
        return self._names.describe(x_m, y_m, NAMED_WITHIN_M)

    def _sketch(self, request: Sketch) -> Answer:
        _check_size(request)
        frame = self._subject.frame
        with np.errstate(all="ignore"):
            points_m, *closures_m = (
                np.column_stack(frame.to_world(*np.reshape(points, (-1, 2)).T))
                for points in (request.points, *request.closures)
            )
        if not all((abs(each) < 1e8).all() for each in (points_m, *closures_m)):
            raise InputError("a point in the address is not on this map; clear the trip")
        rings_m = [np.vstack([line, line[:1]]) if len(line) > 2 else line for line in closures_m]
        return {
            "points": [self._names.describe(x, y, NAMED_WITHIN_M) for x, y in points_m.tolist()],
            "closures": self._scenery.placed(self._scenery.draped(rings_m)),
        }

    def _routes(self, request: PlanRequest) -> Answer:
        """By the objective, and then the shortest; or for that, the one with the least energy."""
        asked = self._query(request)
        other = "energy" if asked.options.objective == "distance" else "distance"
        flags = [word for point in request.points[1:-1] for word in ("--via", _written(point))]
        routes = []
        for query in (asked, self._query(request, objective=other, alternatives=None)):
            route, objective = self._route(request, query), query.options.objective
            ends = (
                "--from",
                _written(request.points[0]),
                *flags,
                "--to",
                _written(request.points[-1]),
            )
            command = self._command("route", request, query, ends)
            routes.append({**self._drawn(route, LABELS[objective], objective), "command": command})
            for number, each in enumerate(route.alternatives, start=1):
                routes.append(self._drawn(each, f"Alternative {number}", ""))
        return {"routes": routes, **energy_unit(asked.vehicle.carrier)}

    def _route(self, request: PlanRequest, query: Query) -> Route:
        if len(request.points) < 2:
            raise InputError("a route needs a start and a goal")
        start, *vias, goal = request.points
        query.paths, query.steps = True, self._subject.map.roads is not None
        return self._planner(request).routes(query, [Trip(start, goal, tuple(vias))])[0]

    def _drawn(self, route: Route, label: str, objective: str) -> Answer:
        path = route.path[evenly(0, len(route.path) - 1, MOST_PROFILE_POINTS)]
        return {
            **route.summary(),
            "label": label,
            "objective": objective,
            "line": self._scenery.placed(Lines.of([positions(path)])),
            "profile": {name: path[name] for name in _PROFILE},
            "vias_m": route.via_distances_m,
            "steps": [{key: s[key] for key in ("instruction", "from_m")} for s in route.steps],
        }

    def _reach(self, request: PlanRequest) -> Answer:
        query = self._query(request)
        reach, scenery = self._reached(request, query), self._scenery
        flags = ["--from", _written(request.points[0]), *["--round-trip"] * request.round_trip]
        flags += ["--budget", _number(reach.budget)] * bool(request.budget)
        rings, roads = (outlines(reach.frame, [shape]) for shape in (reach.area, reach.lines))
        return {
            **reach.summary(),
            "budget": reach.budget / _per_unit(query),
            "outline": scenery.placed(scenery.draped(rings)),
            "roads": scenery.placed(scenery.draped(roads)),
            "command": self._command("reach", request, query, flags),
        }

    def _reached(self, request: PlanRequest, query: Query) -> Reach:
        if not request.points:
            raise InputError("a reach needs a start")
        budget = request.budget and float(f"{request.budget * _per_unit(query):.8g}")
        return self._planner(request).reach(query, request.points[0], budget, request.round_trip)

    def _file(self, request: FileRequest) -> Answer:
        query = self._query(request)
        with tempfile.TemporaryDirectory(prefix="navsim-") as folder:
            path = Path(folder, request.of.removesuffix("s") + request.suffix)
            if request.of == "reach":
                write_reach(self._reached(request, query), path)
            else:
                write_routes([self._route(request, query).check()], path)
            return {"name": path.name, "content": np.frombuffer(path.read_bytes(), np.uint8)}

    def _query(self, request: Driving, **changes: object) -> Query:
        own = self._subject.query
        chosen = request.model_dump(
            include={"objective", "payload_kg", "charge"}, exclude_none=True
        )
        chosen |= changes
        if chosen.get("objective", own.options.objective) != "energy":
            chosen["time_weight_kw"] = 0.0
        return Query(self._vehicles[request.vehicle], own.options, prepare=own.prepare, **chosen)

    def _planner(self, request: Sketch) -> "Map | RemoteMap":
        """With the closures read from the very file that the command writes."""
        _check_size(request)
        subject = self._subject
        if not request.closures:
            return subject.remote(()) if subject.remote else subject.map
        name, text = self._closures_file(request)

        def open_closed() -> "Map | RemoteMap":
            with tempfile.TemporaryDirectory(prefix="navsim-") as folder:
                (path := Path(folder, name)).write_text(text)
                with collect_warnings() as warnings:
                    remote = subject.remote
                    closed = remote([str(path)]) if remote else with_no_go(subject.map, path)
                for warning in warnings:
                    warn(warning.replace(str(path), name))
                return closed

        return self._closed_maps.get(name, open_closed)

    def _closures_file(self, request: Sketch) -> tuple[str, str]:
        """A name that follows from its text, so that the command replaces no other file."""
        frame, features = self._subject.frame, []
        for closure in request.closures:
            x, y = np.transpose(closure)
            points = np.column_stack(frame.map_to_crs(x, y) if frame.is_on_earth else (x, y))
            line = points.round(_CLOSURE_DIGITS).tolist()
            kind, shape = ("Polygon", [[*line, line[0]]]) if len(line) > 2 else ("LineString", line)
            features.append({"type": "Feature", "geometry": {"type": kind, "coordinates": shape}})
        collection = {"type": "FeatureCollection", "features": features}
        text = json.dumps(collection, separators=(",", ":"))
        return f"closures-{hashlib.sha256(text.encode()).hexdigest()[:8]}.geojson", text

    def _command(self, verb: str, request: PlanRequest, query: Query, ends: Sequence[str]) -> str:
        subject, options, vehicle = self._subject, query.options, query.vehicle.name
        if query.vehicle is subject.query.vehicle or vehicle == subject.query.vehicle.name:
            vehicle = subject.vehicle_flag or vehicle
        words = ["navsim", verb, *(subject.arguments or [subject.title])]
        words += ["--vehicle", vehicle, "--objective", options.objective]
        numbers = {
            "--time-weight": options.time_weight_kw or None,
            "--payload": options.payload_kg,
            "--charge": options.charge,
            "--alternatives": options.alternatives,
        }
        for flag, value in numbers.items():
            words += [] if value is None else [flag, _number(value)]
        if not request.closures:
            return shlex.join([*words, *ends])
        name, text = self._closures_file(request)
        return f"echo {shlex.quote(text)} > {name} && " + shlex.join(
            [*words, "--no-go", name, *ends]
        )


def energy_unit(carrier: Carrier) -> Answer:
    """Litres for an engine, and otherwise kWh."""
    unit, kj = ("L", carrier.j_per_l / 1000) if carrier.fuel else ("kWh", KJ_PER_KWH)
    return {"unit": unit, "kj_per_unit": kj}


def _per_unit(query: Query) -> float:
    """The objective's cost in one unit of a budget on the page."""
    energy_kj = energy_unit(query.vehicle.carrier)["kj_per_unit"]
    return {"energy": energy_kj, "time": 60, "distance": 1000, "climb": 1}[query.options.objective]


def _number(value: float) -> str:
    """To the last digit, or the command would plan another trip."""
    return repr(value).removesuffix(".0")


def _written(point: Point) -> str:
    return ",".join(map(_number, point))


def _check_size(sketch: Sketch) -> None:
    count = len(sketch.points) + sum(map(len, sketch.closures))
    MAX_POINTS.check(count, "the trip", "plan it with navsim route")
