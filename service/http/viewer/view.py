"""What the page may ask of the thing that it shows."""

import threading
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from navcore.cache import Cache
from navcore.errors import InputError, collect_warnings, suggest
from navcore.knobs import Settings, knob
from navsim.maps.map import Query
from service.http.viewer.episodes.playback import Playback
from service.http.viewer.ground import OVERLAYS, Focus
from service.http.viewer.names import Gazetteer
from service.http.viewer.planning import Planning
from service.http.viewer.questions import (
    FARTHEST_M,
    Answer,
    Nearby,
    Questions,
    ScenePoint,
    Vehicles,
)
from service.http.viewer.scenery import Scenery
from service.http.viewer.subjects import Subject

PLANES_KEPT = 2


class GroundRequest(Settings):
    centre: ScenePoint | None = None
    radius_m: float = knob(FARTHEST_M, "m", "How far the finest part reaches.", gt=0)
    overlay: Literal["slope", "grade_cost", "infeasible"] | None = None
    vehicle: str | None = None
    payload_kg: float | None = None


class SearchRequest(Settings):
    text: str = knob(..., "", "A name, a part of one, or coordinates.", max_length=200)


class View:
    def __init__(self, subject: Subject) -> None:
        self._subject, timeline = subject, subject.timeline
        visited_m = timeline.visited_m() if timeline else np.zeros((0, 3))
        self._scenery = scenery = Scenery(subject.scene, subject.frame, visited_m)
        self._names = Gazetteer(scenery, subject.places)
        self._planes: Cache[np.ndarray] = Cache(PLANES_KEPT)
        self._meshing = threading.Lock()
        self._vehicles = Vehicles(subject.query.vehicle)
        self._part = (
            Playback(timeline, scenery)
            if timeline
            else Planning(subject, scenery, self._names, self._vehicles)
        )
        self._questions: Questions = {
            "scene": (Settings, self._scene),
            "ground": (GroundRequest, self._ground),
            "point": (Nearby, self._point),
            "labels": (Nearby, self._labels),
            "search": (SearchRequest, lambda request: {"found": self._names.search(request.text)}),
            **self._part.questions(),
        }

    def answer(self, name: str, request: Mapping[str, Any]) -> Answer:
        if name not in self._questions:
            shown = "an episode; to plan, open the map" if self._subject.timeline else "a map"
            remedy = suggest(name, self._questions)
            raise InputError(f"there is no question '{name[:40]}' for {shown}; {remedy}")
        model, respond = self._questions[name]
        with collect_warnings() as warnings:
            return {**respond(model.checked(request, name)), "warnings": warnings}

    def _scene(self, request: Settings) -> Answer:
        return {
            "title": self._subject.title,
            "vehicles": self._vehicles.names,
            "overlays": {name: overlay.label for name, overlay in OVERLAYS.items()},
            "hasNames": bool(self._subject.places)
            or (not self._subject.timeline and self._names.has_streets),
            **self._scenery.describe(),
            **self._part.describe(),
        }

    def _ground(self, request: GroundRequest) -> Answer:
        subject, ground, centre = self._subject, self._scenery.ground, request.centre
        load = request.model_dump(include={"payload_kg"}, exclude_none=True)
        vehicle, own = self._vehicles[request.vehicle], subject.query
        if ground is None:
            raise InputError("there is no terrain; add one with --dem")
        focus = Focus(*self._scenery.in_world(centre), request.radius_m) if centre else None

        def read_plane(name: str) -> np.ndarray:
            query = Query(vehicle, own.options, prepare=own.prepare, **load)
            planner = subject.remote(()) if subject.remote else subject.map
            return self._planes.get(
                (query.key, name), lambda: planner.read_planes(query, [name])[name]
            )

        with self._meshing:  # which bounds the memory, however many pages ask
            texture = ground.texture(focus, request.overlay, read_plane)
            return {"mesh": ground.mesh(self._scenery.origin_m, focus), "texture": texture}

    def _point(self, request: Nearby) -> Answer:
        return self._names.describe(*self._scenery.in_world(request), request.radius_m)

    def _labels(self, request: Nearby) -> Answer:
        """In an episode, a street's name would hide the vehicles on it."""
        near = *self._scenery.in_world(request), request.radius_m
        streets = [] if self._subject.timeline else self._names.street_labels(*near)
        return {"labels": self._names.place_labels(*near) + streets}
