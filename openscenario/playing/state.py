"""All that changes while a scenario runs, and the ways in which actions change it."""

import math
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from navcore.arrays import Floats, Records
from navcore.kernels.pinning import PinnedCalls
from openscenario.kernels.records import (
    NOBODY,
    Actor,
    Entities,
    Lateral,
    LateralKind,
    Longitudinal,
    LongitudinalKind,
    ScenarioClock,
    TrajectoryPoint,
    World,
)
from openscenario.playing.generated_traffic import has_room
from openscenario.playing.lights import Lights
from openscenario.playing.pools import Pool
from openscenario.positions.base import Position, ResolvedPosition, WorldView, resolve_world
from openscenario.reading.context import Context
from openscenario.reading.controllers import Controller
from openscenario.reading.entities import EntitySpec
from roadnet.opendrive.kernels.coordinates import facing, road_to_lane
from roadnet.opendrive.kernels.packing import new_search
from roadnet.opendrive.kernels.tables import NO_ROAD, Cubic


class DriverControls(Protocol):
    """How actions reach the drivers, which are built on top of this state."""

    def is_scripted(self, entity: int) -> bool: ...
    def moved(self, entity: int) -> None: ...
    def assign(self, entity: int, controller: Controller) -> None: ...
    def activate(self, entity: int, on: bool, name: str) -> None: ...
    def engage(self, entity: int, controller: Controller | None) -> None: ...
    def override(self, entity: int, inputs: Mapping[str, float]) -> None: ...


class RunningTraffic(NamedTuple):
    """A source, a sink or a swarm."""

    name: str
    ticks: Iterator[None]


class ScenarioState:
    drivers: DriverControls
    on_task_stopped: Callable[[int], None]
    """Called for a task whose domain another action takes over. The `Engine` sets up both."""

    def __init__(self, context: Context, seed: int, spare_rows: int) -> None:
        self.context = context
        self.random = np.random.default_rng(seed)
        self.call = PinnedCalls().call
        """Calls a kernel that is called often."""
        self.time_s = 0.0
        self.friction_scale = 1.0
        self.traffic: dict[int, RunningTraffic] = {}
        """By task."""
        self.generated: set[int] = set()
        """The vehicles that sources and swarms have put in the scene so far."""
        self.hitches_changed = True
        self.values = np.array([*context.values.initial, 0.0])
        self.lights = Lights(context.signals, self.values)
        specs = context.entities.specs
        self.actors = _actors(specs, len(specs) + context.marker_count + spare_rows)
        self.longitudinal, self.lateral = Longitudinal.zeros(len(specs)), Lateral.zeros(len(specs))
        # A column is read six times quicker than a record's field.
        self._longitudinal_kinds = self.longitudinal["kind"]
        self._lateral_kinds = self.lateral["kind"]
        ended = np.zeros(2 * len(specs), np.int32)
        self.clock = ScenarioClock.one()
        self.entities = Entities(self.actors, self.longitudinal, self.lateral, self.clock, ended)
        self._routes, self._points = Pool(np.int32), Pool(TrajectoryPoint.dtype)
        self.profiles = Pool(Cubic.dtype)
        roads = context.road_manager.tables
        self.world = World(roads, new_search(roads), self._routes.rows, self._points.rows)

    @property
    def view(self) -> WorldView:
        return WorldView(self.context.road_manager, self.world, self.actors)

    # The longitudinal and lateral domains. Each runs at most one task for an entity.

    def start_longitudinal(self, entity: int, task: int, template: Any) -> Any:
        """Give an entity's speed to a task, and return its `Longitudinal`."""
        self.stop_longitudinal(entity)
        self.longitudinal[entity] = template
        slot = self.longitudinal[entity]
        slot["task"], slot["wanted_mps"] = task, self.actors[entity]["speed_mps"]
        return slot

    def start_lateral(self, entity: int, task: int, template: Any) -> Any:
        """Give an entity's steering to a task, and return its `Lateral`."""
        self.stop_lateral(entity)
        self.lateral[entity] = template
        self.lateral[entity]["task"] = task
        self._keep_offset(entity)
        return self.lateral[entity]

    def stop_longitudinal(self, entity: int) -> None:
        if self._longitudinal_kinds.item(entity) != LongitudinalKind.NONE:
            slot = self.longitudinal[entity]
            slot["kind"] = LongitudinalKind.NONE.value
            self.on_task_stopped(int(slot["task"]))

    def stop_lateral(self, entity: int) -> None:
        if self._lateral_kinds.item(entity) == LateralKind.NONE:
            return
        slot, actor = self.lateral[entity], self.actors[entity]
        slot["kind"], slot["left_mps"], slot["left_mps2"] = LateralKind.NONE.value, 0.0, 0.0
        slot["timed"], actor["trajectory"] = False, (0, 0)
        if actor["between_lanes"]:
            actor["between_lanes"] = False
            road_to_lane(self.world.roads, actor["pose"], actor["any_lane"])
        self._keep_offset(entity)
        self.on_task_stopped(int(slot["task"]))

    def free_domains(self, entity: int, longitudinal: bool, lateral: bool) -> None:
        """Stop what runs in these domains. A timed trajectory runs in both."""
        if longitudinal:
            self.stop_longitudinal(entity)
        if lateral or (longitudinal and self.lateral[entity]["timed"]):
            self.stop_lateral(entity)

    def stop_task(self, entity: int, task: int) -> None:
        """Stop a task, if it is still running on the entity."""
        if self.longitudinal[entity]["task"] == task:
            self.stop_longitudinal(entity)
        if self.lateral[entity]["task"] == task:
            self.stop_lateral(entity)

    # Entities.

    def set_speed(self, entity: int, speed_mps: float) -> None:
        self.longitudinal[entity]["wanted_mps"] = speed_mps
        if not self.actors[entity]["speed_controlled"]:
            self.actors[entity]["speed_mps"] = speed_mps

    def teleport(self, entity: int, position: ResolvedPosition) -> None:
        """Teleport an entity. It keeps its route."""
        actor, pose = self.actors[entity], position.pose
        pose["route"], actor["at_road_end"] = actor["pose"]["route"], False
        actor["pose"], actor["jumped"], actor["between_lanes"] = pose, True, False
        actor["placed"] = True
        may_float = pose["road"] == NO_ROAD or not actor["grounded"]
        actor["lift_m"] = (
            position.z_m - pose["z_m"] if may_float and not math.isnan(position.z_m) else 0.0
        )
        self._keep_offset(entity)
        self.drivers.moved(entity)

    def teleport_to_origin(self, entity: int) -> None:
        self.teleport(
            entity, resolve_world(self.context.road_manager, 0.0, 0.0, math.nan, 0.0, False)
        )

    def remove(self, entity: int) -> None:
        self.free_domains(entity, True, True)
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
                if actors[former]["pose"]["road"] == NO_ROAD:  # it has no lane to roll along
                    self.set_speed(former, 0.0)
        if trailer is not None:
            self.free_domains(trailer, True, True)
            actors[tow]["trailer"], actors[trailer]["tow"] = trailer, tow
            self.drivers.moved(trailer)
        self.hitches_changed = True
        return True

    def start_traffic(
        self, task: int, name: str, ticks: Callable[["ScenarioState"], Iterator[None]]
    ) -> None:
        self.traffic[task] = RunningTraffic(name, ticks(weakref.proxy(self)))

    def generate(self, entity: int, pose: Any, speed_mps: float) -> bool:
        """Put a vehicle of a source or a swarm in the scene, if there is room for it."""
        actor, driver = self.actors[entity], self.context.entities.specs[entity].controllers[0]
        speed_mps = min(speed_mps, actor["limits"]["speed_mps"])
        if not has_room(self.actors, actor["box"], pose, speed_mps, driver):
            return False
        actor["present"], actor["speed_mps"] = True, speed_mps
        self.teleport(entity, ResolvedPosition(pose))
        self.drivers.engage(entity, driver)
        self.set_speed(entity, speed_mps)
        self.generated.add(entity)
        return True

    def advance_traffic(self) -> None:
        """Take out generated vehicles whose road has ended, and run sources, sinks and swarms."""
        first = self.context.entities.declared
        own = self.actors[first : len(self.lateral)]
        for row in np.flatnonzero(own["present"] & own["at_road_end"]).tolist():
            self.remove(first + row)
        for running in self.traffic.values():
            next(running.ticks)

    def set_marker(self, marker: int, position: Position) -> None:
        self.actors[marker]["pose"] = position.resolve(self.view, False).pose
        self.actors[marker]["present"] = True

    # What kernels look up.

    def set_route(self, entity: int, task: int, roads: tuple[int, ...]) -> None:
        span = self._routes.store(task, np.array(roads, np.int32), "a route")
        self.actors[entity]["pose"]["route"] = span
        self.world = self.world._replace(routes=self._routes.rows)

    def store_trajectory(self, task: int, points: Records) -> tuple[int, int]:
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
    for name in ("id", "trailer", "tow", "speed_set_by"):
        actors[name] = NOBODY
    for name in ("still_since_s", "off_road_since_s", "road_end_since_s"):
        actors[name] = math.nan
    actors["pose"]["road"] = actors["pose"]["lane"] = NO_ROAD
    for row, spec in enumerate(specs):
        actor = actors[row]
        actor["id"], actor["box"] = row, spec.box
        actor["limits"] = (*spec.performance, math.inf, math.inf)
        actor["hitch_m"], actor["coupler_m"] = spec.hitch_m, spec.coupler_m
        actor["grounded"] = spec.kind in ("vehicle", "pedestrian")
        actor["any_lane"] = spec.kind != "vehicle"
        if spec.trailer is not None:
            actor["trailer"], actors[spec.trailer]["tow"] = spec.trailer, row
    return actors
