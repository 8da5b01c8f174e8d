"""The questions about an episode: its frames, its vehicles, and what is marked on its map."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.knobs import Settings, knob
from navsim.entities import CHANNEL_UNITS
from navsim.markings import Markings, Site, simplified
from navsim.pictures.lines import Lines
from plant.energy.fuels import FUEL_J_PER_L, KJ_PER_KWH
from service.http.viewer.episodes.schedule import Schedule
from service.http.viewer.episodes.timelines import Timeline, loads, positions
from service.http.viewer.questions import Answer, Questions
from service.http.viewer.scenery import Scenery

MOST_ROUTE_POINTS = 200_000
_POSE = ("heading_rad", "pitch_rad", "roll_rad", "speed_mps", "energy_kj")
_SIZES = ("length_m", "width_m", "height_m", "centre_ahead_m")


class FrameRequest(Settings):
    time_s: float


class EntityRequest(Settings):
    id: int = knob(..., "", "An entity's number.", ge=0, lt=2**31)


class MarkingsRequest(FrameRequest):
    routes: bool = knob(True, "", "Whether to give the routes of all in the scene.")
    chosen: int | None = knob(None, "", "An entity whose route is given apart.")


class ControlRequest(Settings):
    action: Literal["pause", "resume", "step", "pace"]
    pace: float = knob(1.0, "", "Simulated seconds in a second.", ge=0.01, le=1e4)


class Playback:
    def __init__(self, timeline: Timeline, scenery: Scenery) -> None:
        self._timeline, self._scenery = timeline, scenery
        self._first_routes = scenery.scene.routes
        self._has_first_route = np.array(list(self._first_routes), int)
        self._first_route = lru_cache(None)(lambda entity: simplified(self._first_routes[entity]))
        self._schedule_at = lru_cache(1)(self._new_schedule)

    def questions(self) -> Questions:
        return {
            "status": (Settings, lambda _: self._timeline.status()),
            "control": (ControlRequest, self._control),
            "frame": (FrameRequest, self._frame),
            "entities": (EntityRequest, self._entities),
            "track": (EntityRequest, self._track),
            "markings": (MarkingsRequest, self._markings),
            "schedule": (Settings, self._day),
        }

    def describe(self) -> Answer:
        return {"kind": self._timeline.kind}

    def _control(self, request: ControlRequest) -> Answer:
        self._timeline.control(request.action, request.pace)
        return self._timeline.status()

    def _frame(self, request: FrameRequest) -> Answer:
        frame, next_s = self._timeline.frame_at(request.time_s)
        order = np.argsort(frame.states["id"])
        states, (charge, payload_kg) = frame.states[order], loads(frame)[:, order]
        routed = states["id"][np.isin(states["id"], self._has_first_route)]
        return {
            "tick": frame.tick,
            "time": frame.time_s,
            "next": next_s,
            "ids": states["id"],
            "points": positions(states) - self._scenery.origin_m,
            **{name: np.nan_to_num(states[name]) for name in _POSE},
            "charge": charge,
            "payload_kg": payload_kg,
            "lights": self._scenery.lights(frame.signals),
            "sites": self._schedule().occupancy(frame.time_s),
            # The page asks for the markings again when this changes.
            "marked": f"{len(self._until(frame.time_s))} {len(routed)} {routed.sum()}",
        }

    def _entities(self, request: EntityRequest) -> Answer:
        """Those from a number on."""
        names = ("name", "kind", "plant", *_SIZES)
        entities = self._timeline.entities[request.id :]
        return {"entities": [{name: getattr(e, name) for name in names} for e in entities]}

    def _track(self, request: EntityRequest) -> Answer:
        times_s, states, (charge, payload_kg) = self._timeline.track(request.id)
        channels = {name: states[name] for name in CHANNEL_UNITS}
        totals = self._timeline.totals(request.id)
        return {
            "times": tuple(times_s),  # as JSON, since float32 cannot hold a day in milliseconds
            "channels": {**channels, "charge": charge, "payload_kg": payload_kg},
            "driven": self._scenery.placed(Lines.of([positions(states)])),
            "totals": totals,
            **_energy_unit(totals),
        }

    def _markings(self, request: MarkingsRequest) -> Answer:
        frame, scenery = self._timeline.frame_at(request.time_s)[0], self._scenery
        changes, ids = self._until(frame.time_s), frame.states["id"]
        later = {entity: line for change in changes for entity, line in change.routes.items()}
        obstacles = _latest([change.obstacles for change in changes], scenery.scene.obstacles)

        def routes(entities: Ints) -> dict[str, Any]:
            lines = (
                later[entity] if entity in later else self._first_route(entity)
                for entity in entities.tolist()
                if entity in later or entity in self._first_routes
            )
            return scenery.placed(Lines.of(lines).thinned(MOST_ROUTE_POINTS))

        return {
            "routes": routes(ids if request.routes else ids[:0]),
            "chosen": routes(ids[ids == request.chosen]),
            "obstacles": scenery.placed(scenery.draped(obstacles)),
        }

    def _day(self, request: Settings) -> Answer:
        """With stops, it has each leg that is driven at any time."""
        described, changes = self._schedule().describe(self._timeline), self._timeline.markings
        lines = (line for change in changes for line in change.routes.values() if len(line))
        distinct = {line[[0, len(line) // 2, -1]].round(-1).tobytes(): line for line in lines}
        legs = Lines.of(distinct.values() if described["sites"] else ())
        return {**described, "legs": self._scenery.placed(legs.thinned(MOST_ROUTE_POINTS))}

    def _until(self, time_s: float) -> Sequence[Markings]:
        changes = self._timeline.markings
        return changes[: bisect_right(changes, time_s, key=lambda change: change.time_s)]

    def _schedule(self) -> Schedule:
        return self._schedule_at(self._timeline.revision)

    def _new_schedule(self, revision: int) -> Schedule:
        """With every site that there has been: one that is cancelled may have had its visitors."""
        sites: dict[tuple[str, float, float], Site] = {}
        for change in self._timeline.markings:
            sites |= {(site.name, site.x_m, site.y_m): site for site in change.sites or ()}
        xy_m = np.reshape([key[1:] for key in sites], (-1, 2))
        points: Floats = self._scenery.grounded(xy_m) - self._scenery.origin_m
        return Schedule(list(self._timeline.events), list(sites.values()), points)


def _latest(values: Sequence[Any], first: Any) -> Any:
    return next((value for value in reversed(values) if value is not None), first)


def _energy_unit(totals: dict[str, Any] | None) -> Answer:
    """Litres for a vehicle whose statistics have them, and otherwise kWh."""
    litres = (totals or {}).get("fuel_l")
    if totals is None or litres is None:
        return {"unit": "kWh", "kj_per_unit": KJ_PER_KWH}
    unused_kj = FUEL_J_PER_L["diesel"] / 1000  # any will do, while none is used
    return {"unit": "L", "kj_per_unit": totals["energy_kj"] / litres if litres else unused_kj}
