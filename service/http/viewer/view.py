"""What the page may ask of the thing that it shows."""

import shlex
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np

from navcore.cache import Cache
from navcore.errors import InputError, collect_warnings, suggest
from navcore.knobs import Settings, knob
from navsim.entities import CHANNEL_UNITS
from navsim.episode import Scene
from navsim.maps.map import Query
from navsim.pictures.lines import Lines
from planners.route import Route
from planners.trips import Trip, written
from plant.vehicle import VehicleLike
from plant.vehicle.files import PRESETS
from service.http.viewer.ground import OVERLAYS, Focus
from service.http.viewer.scenery import Scenery
from service.http.viewer.timelines import Timeline, evenly, positions
from terrain.frame import Frame

PLANES_KEPT = 2
MOST_PROFILE_POINTS = 20_000
FARTHEST_M = 1e8
LABELS = {
    "distance": "Shortest",
    "energy": "Least energy",
    "time": "Fastest",
    "climb": "Least climb",
}

_POSE = ("heading_rad", "pitch_rad", "roll_rad", "speed_mps", "energy_kj")
_PROFILE = ("distance_m", "z_m", "speed_mps", "energy_kj")
_SIZES = ("length_m", "width_m", "height_m", "centre_ahead_m")

Answer = dict[str, Any]


class Planner(Protocol):
    """A `Map` or a `RemoteMap`."""

    def read_planes(self, query: Query, names: Sequence[str] = ()) -> dict[str, np.ndarray]: ...

    def routes(self, query: Query, trips: Sequence[Trip]) -> list[Route]: ...


class Place(Settings):
    """Relative to the scene's origin."""

    x_m: float = knob(..., "m", "East.", ge=-FARTHEST_M, le=FARTHEST_M)
    y_m: float = knob(..., "m", "North.", ge=-FARTHEST_M, le=FARTHEST_M)


class GroundRequest(Settings):
    centre: Place | None = None
    radius_m: float = knob(FARTHEST_M, "m", "How far the finest part reaches.", gt=0)
    overlay: Literal["slope", "grade_cost", "infeasible"] | None = None
    vehicle: str | None = None


class FrameRequest(Settings):
    time_s: float


class EntityRequest(Settings):
    id: int = knob(..., "", "An entity's number.", ge=0, lt=2**31)


class ControlRequest(Settings):
    action: Literal["pause", "resume", "step", "pace"]
    pace: float = knob(1.0, "", "Simulated seconds in a second.", ge=0.01, le=1e4)


class RoutesRequest(Settings):
    start: Place
    goal: Place
    vehicle: str | None = None


@dataclass(frozen=True)
class Subject:
    """What is shown: an episode if it has a `timeline`, or else a map to plan routes on."""

    title: str
    frame: Frame
    scene: Scene
    planner: Planner
    query: Query
    timeline: Timeline | None = None
    arguments: tuple[str, ...] = ()
    """What `navsim route` needs for this map and query, but for the vehicle and the objective."""
    vehicle_flag: str = ""
    """What names the query's vehicle there, if not its name."""


class View:
    def __init__(self, subject: Subject) -> None:
        self._subject, timeline = subject, subject.timeline
        visited_m = timeline.visited_m() if timeline else np.zeros((0, 3))
        self._scenery = Scenery(subject.scene, visited_m)
        self._planes: Cache[np.ndarray] = Cache(PLANES_KEPT)
        self._meshing = threading.Lock()
        # The page picks among these by name, so it can never have a file opened.
        own = subject.query.vehicle
        self._vehicles: dict[str, VehicleLike] = {own.name: own}
        self._vehicles |= {name: name for name in PRESETS if name != own.name}

    def answer(self, name: str, request: Mapping[str, Any]) -> Answer:
        questions: dict[str, tuple[type[Settings], Callable[[Any], Answer]]] = {
            "scene": (Settings, self._scene),
            "ground": (GroundRequest, self._ground),
            "routes": (RoutesRequest, self._routes),
            "status": (Settings, self._status),
            "frame": (FrameRequest, self._frame),
            "entities": (EntityRequest, self._entities),
            "track": (EntityRequest, self._track),
            "control": (ControlRequest, self._control),
        }
        if name not in questions:
            raise InputError(f"there is no question '{name[:40]}'; {suggest(name, questions)}")
        model, respond = questions[name]
        with collect_warnings() as warnings:
            return {**respond(model.checked(request, name)), "warnings": warnings}

    def _scene(self, request: Settings) -> Answer:
        subject = self._subject
        return {
            "title": subject.title,
            "kind": subject.timeline.kind if subject.timeline else "map",
            "vehicles": list(self._vehicles),
            "overlays": {name: overlay.label for name, overlay in OVERLAYS.items()},
            **self._scenery.describe(),
        }

    def _ground(self, request: GroundRequest) -> Answer:
        ground, query = self._scenery.ground, self._query(request.vehicle)
        if ground is None:
            raise InputError("there is no terrain; add one with --dem")
        focus = Focus(*self._in_world(request.centre), request.radius_m) if request.centre else None

        def read_plane(name: str) -> np.ndarray:
            read = self._subject.planner.read_planes
            return self._planes.get((request.vehicle, name), lambda: read(query, [name])[name])

        with self._meshing:  # which bounds the memory, however many pages ask
            texture = ground.texture(focus, request.overlay, read_plane)
            return {"mesh": ground.mesh(self._scenery.origin_m, focus), "texture": texture}

    def _routes(self, request: RoutesRequest) -> Answer:
        subject, query = self._subject, self._query(request.vehicle)
        if subject.timeline:
            raise InputError("routes are planned on maps; open the map itself")
        # Planned as they are written, or the command would not give the same figures.
        ends = [written(subject.frame, *self._in_world(p)) for p in (request.start, request.goal)]
        start, goal = ((float(x), float(y)) for x, y in (end.split(",") for end in ends))
        routes, own = [], query.options
        for objective in ("distance", "energy" if own.objective == "distance" else own.objective):
            weight_kw = own.time_weight_kw * (objective == "energy")
            changes: dict[str, Any] = {"objective": objective, "time_weight_kw": weight_kw}
            asked = Query(query.vehicle, query.options, prepare=query.prepare, **changes)
            (route,) = subject.planner.routes(asked, [Trip(start, goal)])
            path = route.path[evenly(0, len(route.path) - 1, MOST_PROFILE_POINTS)]
            line = self._scenery.placed(Lines.of([positions(path)]))
            profile = {name: path[name] for name in _PROFILE}
            about = {"label": LABELS[objective], "objective": objective}
            about["command"] = self._command(asked, request.vehicle, *ends)
            routes.append({**about, **route.summary(), "line": line, "profile": profile})
        return {"start": start, "goal": goal, "routes": routes}

    def _command(self, query: Query, vehicle: str | None, start: str, goal: str) -> str:
        subject, options = self._subject, query.options
        if vehicle in (None, subject.query.vehicle.name):
            vehicle = subject.vehicle_flag or query.vehicle.name
        flags = ["--vehicle", str(vehicle), "--objective", options.objective]
        flags += ["--time-weight", str(options.time_weight_kw)] * bool(options.time_weight_kw)
        arguments = subject.arguments or [subject.title]
        return shlex.join(["navsim", "route", *arguments, *flags, "--from", start, "--to", goal])

    def _status(self, request: Settings) -> Answer:
        return self._timeline.status()

    def _control(self, request: ControlRequest) -> Answer:
        self._timeline.control(request.action, request.pace)
        return self._timeline.status()

    def _frame(self, request: FrameRequest) -> Answer:
        frame, next_s = self._timeline.frame_at(request.time_s)
        states = frame.states[np.argsort(frame.states["id"])]
        return {
            "tick": frame.tick,
            "time": frame.time_s,
            "next": next_s,
            "ids": states["id"],
            "points": positions(states) - self._scenery.origin_m,
            **{name: np.nan_to_num(states[name]) for name in _POSE},
            "lights": self._scenery.lights(frame.signals),
        }

    def _entities(self, request: EntityRequest) -> Answer:
        """Those from a number on."""
        names = ("name", "kind", "plant", *_SIZES)
        entities = self._timeline.entities[request.id :]
        return {"entities": [{name: getattr(e, name) for name in names} for e in entities]}

    def _track(self, request: EntityRequest) -> Answer:
        times_s, states = self._timeline.track(request.id)
        planned = self._subject.scene.routes.get(request.id)
        return {
            "times": tuple(times_s),  # as JSON, since float32 cannot hold a day in milliseconds
            "channels": {name: states[name] for name in CHANNEL_UNITS},
            "driven": self._scenery.placed(Lines.of([positions(states)])),
            "planned": self._scenery.placed(Lines.of([] if planned is None else [planned])),
        }

    @property
    def _timeline(self) -> Timeline:
        if self._subject.timeline is None:
            raise InputError("a map has no frames; open a recording or an episode")
        return self._subject.timeline

    def _query(self, vehicle: str | None) -> Query:
        own = self._subject.query
        if vehicle is None:
            return own
        if vehicle not in self._vehicles:
            raise InputError(f"no vehicle '{vehicle[:40]}'; {suggest(vehicle, self._vehicles)}")
        return Query(self._vehicles[vehicle], own.options, prepare=own.prepare)

    def _in_world(self, place: Place) -> tuple[float, float]:
        x_m, y_m, _ = self._scenery.origin_m.tolist()
        return x_m + place.x_m, y_m + place.y_m
