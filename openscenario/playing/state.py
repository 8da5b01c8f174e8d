"""All that changes while a scenario runs, and the ways in which actions change it."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.arrays import Floats, Records
from navcore.errors import warn
from openscenario.kernels.records import (
    NOBODY,
    Actor,
    Clock,
    Course,
    Entities,
    Lateral,
    Longitudinal,
    Pace,
    PathPoint,
    World,
)
from openscenario.playing.drivers import Drivers
from openscenario.playing.lights import Lights
from openscenario.playing.pools import Pool
from openscenario.reading.entities import EntitySpec
from openscenario.reading.positions import Position, Spot, world_spot
from openscenario.reading.script import Script
from roadnet.opendrive.kernels.packing import new_search
from roadnet.opendrive.kernels.surface import facing, snap
from roadnet.opendrive.kernels.tables import NO_ROAD, Cubic

if TYPE_CHECKING:
    from openscenario.actions.base import Action


class ScenarioState:
    drivers: Drivers
    on_displaced: Callable[[int], None]
    """Told of each task that loses its axis. Both are set by whoever runs the stage."""

    def __init__(self, script: Script, seed: int, spare_rows: int) -> None:
        self.script = script
        self.random = np.random.default_rng(seed)
        self.time_s = 0.0
        self.friction_scale = 1.0
        self.values = np.array([*script.values.initial, 0.0])
        self.lights = Lights(script.signals, self.values)
        specs = script.roster.specs
        self.actors = _actors(specs, len(specs) + script.mark_count + spare_rows)
        self.longitudinal, self.lateral = Longitudinal.zeros(len(specs)), Lateral.zeros(len(specs))
        ended = np.zeros(2 * len(specs), np.int32)
        self.clock = Clock.one()
        self.entities = Entities(self.actors, self.longitudinal, self.lateral, self.clock, ended)
        self._itinerary, self._points = Pool(np.int32), Pool(PathPoint.dtype)
        self.profiles = Pool(Cubic.dtype)
        roads = script.road_manager.tables
        self.world = World(roads, new_search(roads), self._itinerary.rows, self._points.rows)

    def warn(self, action: "Action", entity: int, problem: str) -> None:
        warn(f"{action.where}: for '{self.script.roster.specs[entity].name}', {problem}")

    # The two axes.

    def take_pace(self, entity: int, task: int, template: Any) -> Any:
        """Give an entity's speed to a task, and return its `Longitudinal`."""
        self.free_pace(entity)
        self.longitudinal[entity] = template
        slot = self.longitudinal[entity]
        slot["task"], slot["wanted_mps"] = task, self.actors[entity]["speed_mps"]
        return slot

    def take_course(self, entity: int, task: int, template: Any) -> Any:
        """Give an entity's steering to a task, and return its `Lateral`."""
        self.free_course(entity)
        self.lateral[entity] = template
        self.lateral[entity]["task"] = task
        self._keep_offset(entity)
        return self.lateral[entity]

    def free_pace(self, entity: int) -> None:
        slot = self.longitudinal[entity]
        if int(slot["kind"]) != Pace.HOLD:  # NumPy compares with an enum twenty times slower
            slot["kind"] = Pace.HOLD.value
            self.on_displaced(int(slot["task"]))

    def free_course(self, entity: int) -> None:
        slot, actor = self.lateral[entity], self.actors[entity]
        if int(slot["kind"]) == Course.KEEP:
            return
        slot["kind"], slot["left_mps"], slot["left_mps2"] = Course.KEEP.value, 0.0, 0.0
        slot["timed"], actor["path"] = False, (0, 0)
        if actor["between_lanes"]:
            actor["between_lanes"] = False
            snap(self.world.roads, actor["pose"], actor["any_lane"])
        self._keep_offset(entity)
        self.on_displaced(int(slot["task"]))

    def free_axes(self, entity: int, longitudinal: bool, lateral: bool) -> None:
        """A timed trajectory holds both."""
        if longitudinal:
            self.free_pace(entity)
        if lateral or (longitudinal and self.lateral[entity]["timed"]):
            self.free_course(entity)

    def withdraw(self, entity: int, task: int) -> None:
        """End a task's hold on an entity, if it still has one."""
        if self.longitudinal[entity]["task"] == task:
            self.free_pace(entity)
        if self.lateral[entity]["task"] == task:
            self.free_course(entity)

    # Entities.

    def set_speed(self, entity: int, speed_mps: float) -> None:
        self.longitudinal[entity]["wanted_mps"] = speed_mps
        if not self.actors[entity]["own_speed"]:
            self.actors[entity]["speed_mps"] = speed_mps

    def put(self, entity: int, spot: Spot) -> None:
        """Teleport an entity. It keeps its route."""
        actor, pose = self.actors[entity], spot.pose
        pose["route"], actor["at_road_end"] = actor["pose"]["route"], False
        actor["pose"], actor["jumped"], actor["between_lanes"] = pose, True, False
        actor["placed"] = True
        may_float = pose["road"] == NO_ROAD or not actor["grounded"]
        actor["lift_m"] = spot.z_m - pose["z_m"] if may_float and not math.isnan(spot.z_m) else 0.0
        self._keep_offset(entity)
        self.drivers.moved(entity)

    def put_at_origin(self, entity: int) -> None:
        self.put(entity, world_spot(self.script.road_manager, 0.0, 0.0, math.nan, 0.0, False))

    def rebase(self, entity: int, lane: int) -> None:
        """Measure an entity's offset from another lane of its section, without moving it."""
        self.free_course(entity)
        pose, road_manager = self.actors[entity]["pose"], self.script.road_manager
        road = road_manager.roads[pose["road"]]
        number = (
            road_manager.tables.lanes[lane]["section"]
            - road_manager.tables.roads[pose["road"]]["sections"][0]
        )
        centre_m = (
            road.sections[number].lanes[road_manager.tables.lanes[lane]["id"]].centre_m(pose["s_m"])
        )
        pose["lane"], pose["offset_m"] = lane, pose["t_m"] - centre_m

    def remove(self, entity: int) -> None:
        self.free_axes(entity, True, True)
        self.actors[entity]["present"] = False
        self.drivers.moved(entity)

    def hitch(self, tow: int, trailer: int | None) -> bool:
        """Connect a trailer in place of any other; False if that would close a circle."""
        actors, ahead = self.actors, tow
        while ahead not in (NOBODY, trailer):
            ahead = int(actors[ahead]["tow"])
        if ahead != NOBODY:
            return False
        for puller in (tow, NOBODY if trailer is None else actors[trailer]["tow"]):
            if puller != NOBODY and (former := actors[puller]["trailer"]) != NOBODY:
                actors[former]["tow"] = actors[puller]["trailer"] = NOBODY
        if trailer is not None:
            self.free_axes(trailer, True, True)
            actors[tow]["trailer"], actors[trailer]["tow"] = trailer, tow
            self.drivers.moved(trailer)
        return True

    def set_mark(self, mark: int, position: Position) -> None:
        self.actors[mark]["pose"] = position.spot(self, False).pose
        self.actors[mark]["present"] = True

    # What kernels look up.

    def set_route(self, entity: int, task: int, roads: tuple[int, ...]) -> None:
        span = self._itinerary.store(task, np.array(roads, np.int32), "a route")
        self.actors[entity]["pose"]["route"] = span
        self.world = self.world._replace(itinerary=self._itinerary.rows)

    def store_path(self, task: int, points: Records) -> tuple[int, int]:
        span = self._points.store(task, points, "a trajectory")
        self.world = self.world._replace(points=self._points.rows)
        return span

    def store_profile(self, task: int, pieces: Floats) -> tuple[int, int]:
        return self.profiles.store(task, pieces.view(Cubic.dtype).ravel(), "a speed profile")

    def _keep_offset(self, entity: int) -> None:
        pose = self.actors[entity]["pose"]
        self.lateral[entity]["left_m"] = facing(pose["yaw_rad"]) * pose["offset_m"]


def _actors(specs: list[EntitySpec], rows: int) -> Records:
    actors = Actor.zeros(rows)
    for name in ("id", "trailer", "tow", "paced_by"):
        actors[name] = NOBODY
    for name in ("still_since_s", "off_road_since_s", "road_end_since_s"):
        actors[name] = math.nan
    actors["pose"]["road"] = actors["pose"]["lane"] = NO_ROAD
    for row, spec in enumerate(specs):
        actor = actors[row]
        actor["id"], actor["body"] = row, spec.body
        actor["limits"] = (*spec.engine, math.inf, math.inf)
        actor["hitch_m"], actor["coupler_m"] = spec.hitch_m, spec.coupler_m
        actor["grounded"] = spec.kind in ("vehicle", "pedestrian")
        actor["any_lane"] = spec.kind != "vehicle"
        if spec.trailer is not None:
            actor["trailer"], actors[spec.trailer]["tow"] = spec.trailer, row
    return actors
