"""The kinds of <TrafficAction>: sources, sinks, swarms, areas, and the action that stops them."""

import cmath
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from navcore.errors import warn
from openscenario.actions.base import AT_ONCE, UNTIL_DONE, Action
from openscenario.kernels.records import TOLERANCE
from openscenario.playing.generated_traffic import (
    SpawnPoint,
    entrances,
    lanes_across,
    places_in,
    point_of,
)
from openscenario.playing.state import ScenarioState
from openscenario.positions.areas import read_area
from openscenario.positions.reader import position_reader, read_position
from openscenario.reading.context import Context
from openscenario.reading.documents.nodes import Node
from openscenario.reading.entities import MAX_GENERATED
from openscenario.reading.traffic import SIZES_M, read_vehicles

_SOURCE_RESERVE_S = 600.0
_LARGEST_RESERVE = 1000
"""A source has vehicles for that long, up to this many, and reuses those that have left."""
_REFILL_S = 0.5
_TRIES = 10
"""Random points at which a swarm looks for room for one vehicle."""


def traffic_action(node: Node, context: Context) -> Action:
    kind = node.one(*_KINDS)
    action = _KINDS[kind.tag](kind, context)
    action.traffic_name = node.text("trafficName", "")
    return action


class _TrafficAction(Action):
    needs_entities = True
    traffic_name = ""


class TrafficStopAction(_TrafficAction):
    def start(self, state: ScenarioState, entity: int, task: int) -> float:
        for other, running in list(state.traffic.items()):
            if self.traffic_name in ("", running.name):
                state.on_task_stopped(other)
        return AT_ONCE


class _Process(_TrafficAction):
    """One that runs until it is stopped. Its `ticks` does the work of one tick at each step."""

    def start(self, state: ScenarioState, entity: int, task: int) -> float:
        state.start_traffic(task, self.traffic_name, self.ticks)
        return UNTIL_DONE

    def ticks(self, state: ScenarioState) -> Iterator[None]:
        raise NotImplementedError


class _Generator(_Process):
    def __init__(self, node: Node, context: Context, count: int) -> None:
        super().__init__(node, context)
        if not context.road_manager.roads:
            raise node.error("needs a road network; name one")
        first = context.entities.declared + len(context.generated)
        MAX_GENERATED.check(len(context.generated) + count, node.where)
        context.generated += read_vehicles(node, context.catalogs, count)
        self._rows = np.arange(first, first + count)
        speed = node.magnitude("speed", node.magnitude("velocity", math.nan))
        self._speeds_mps = (speed, speed)

    def _free_rows(self, state: ScenarioState) -> list[int]:
        return self._rows[~state.actors["present"][self._rows]].tolist()

    def _add(self, state: ScenarioState, row: int, places: list[SpawnPoint]) -> bool:
        """Put a vehicle in one of these lanes that has room, if any has."""
        low, high = self._speeds_mps
        for index in state.random.permutation(len(places)):
            pose, limit_mps = places[index]
            speed = limit_mps if math.isnan(low) else state.random.uniform(low, high)
            if state.generate(row, pose, speed):
                return True
        return False


class TrafficSourceAction(_Generator):
    def __init__(self, node: Node, context: Context) -> None:
        self._rate, self._radius_m = node.magnitude("rate"), node.magnitude("radius")
        count = min(math.ceil(self._rate * _SOURCE_RESERVE_S), _LARGEST_RESERVE)
        super().__init__(node, context, count)
        self._position = read_position(node.one("Position"), context)

    def ticks(self, state: ScenarioState) -> Iterator[None]:
        due_s, last = state.time_s if self._rate else math.inf, -1
        while True:
            while state.time_s > due_s - TOLERANCE:
                free = self._free_rows(state)
                row = next((row for row in free if row > last), free[0] if free else None)
                if row is None or not self._add(state, row, self._places(state)):
                    break
                due_s, last = due_s + 1 / self._rate, row
            if self._rate and state.time_s > due_s + 1 / self._rate:
                warn(f"{self.where}: there was no room for all its vehicles; lower its rate")
                due_s = state.time_s
            yield

    def _places(self, state: ScenarioState) -> list[SpawnPoint]:
        """The lanes within the radius at a random station, or else the nearest."""
        pose = self._position.resolve(state.view, False).pose
        centre, along_m = point_of(pose), state.random.uniform(-1, 1) * self._radius_m
        moved = centre + cmath.rect(along_m, pose["heading_rad"] - pose["yaw_rad"])
        for point in (moved, centre):
            places = lanes_across(state.context.road_manager, point, pose["z_m"])
            if near := [p for p in places if abs(point_of(p.pose) - centre) <= self._radius_m]:
                return near
        return sorted(places, key=lambda place: abs(point_of(place.pose) - centre))[:1]


class TrafficSinkAction(_Process):
    def __init__(self, node: Node, context: Context) -> None:
        super().__init__(node, context)
        self._position = read_position(node.one("Position"), context)
        self._rate, self._radius_m = node.bound("rate"), node.magnitude("radius")
        self._categories: set[str] | None = None
        if listed := node.at("TrafficDefinition/VehicleCategoryDistribution"):
            entries = listed.some("VehicleCategoryDistributionEntry")
            weights = [(e.keyword("category", SIZES_M), e.magnitude("weight")) for e in entries]
            self._categories = {category for category, weight in weights if weight}

    def ticks(self, state: ScenarioState) -> Iterator[None]:
        specs, kinds = state.context.entities.specs, self._categories
        taken = [spec.generated and (kinds is None or spec.category in kinds) for spec in specs]
        actors, ready_s = state.actors[: len(specs)], state.time_s if self._rate else math.inf
        while True:
            centre = point_of(self._position.resolve(state.view, False).pose)
            inside = _passes_within(actors, centre, self._radius_m, state.clock["dt_s"])
            for row in np.flatnonzero(inside & actors["present"] & taken).tolist():
                if state.time_s > ready_s - TOLERANCE:
                    state.remove(row)
                    ready_s = state.time_s + 1 / self._rate
            yield


def _passes_within(actors: Any, centre: complex, radius_m: float, dt_s: float) -> Any:
    """Whether each came that near in the last tick, so that none steps over a small sink."""
    to_centre = centre - point_of(actors["pose"])
    back = -dt_s * (actors["east_mps"] + 1j * actors["north_mps"])
    share = (to_centre * back.conj()).real / np.maximum(np.abs(back) ** 2, TOLERANCE)
    return np.abs(to_centre - np.clip(share, 0, 1) * back) <= radius_m + TOLERANCE


class TrafficSwarmAction(_Generator):
    def __init__(self, node: Node, context: Context) -> None:
        super().__init__(node, context, max(node.integer("numberOfVehicles"), 0))
        self._central = context.entities.one(
            node.find("CentralSwarmObject") or node.one("CentralObject")
        )
        self._axes_m = (node.magnitude("semiMajorAxis"), node.magnitude("semiMinorAxis"))
        self._inner_m, self._offset_m = node.magnitude("innerRadius"), node.number("offset", 0.0)
        if not min(self._axes_m) or self._inner_m >= max(self._axes_m) + abs(self._offset_m):
            raise node.error("leaves no room outside innerRadius; give it longer axes")
        if speeds := node.find("InitialSpeedRange"):
            low, high = sorted(map(speeds.magnitude, ("lowerLimit", "upperLimit")))
            self._speeds_mps = (low, high)
        self._same_share = math.nan
        if directions := node.find("DirectionOfTravelDistribution"):
            same, opposite = map(directions.magnitude, ("same", "opposite"))
            if not same + opposite:
                raise directions.error("both its weights are 0; raise one")
            self._same_share = same / (same + opposite)

    def ticks(self, state: ScenarioState) -> Iterator[None]:
        central, refill_s = state.actors[self._central], state.time_s
        while True:
            if central["present"]:
                own = state.actors[self._rows]
                left = own["present"] & ~self._holds(central["pose"], point_of(own["pose"]))
                for row in self._rows[left].tolist():
                    state.remove(row)
                if state.time_s > refill_s - TOLERANCE:
                    refill_s = state.time_s + _REFILL_S
                    self._refill(state, central["pose"])
            yield

    def _holds(self, central: Any, point: Any) -> Any:
        local = (point - point_of(central)) * cmath.rect(
            1, -central["heading_rad"]
        ) - self._offset_m
        return np.hypot(local.real / self._axes_m[0], local.imag / self._axes_m[1]) <= 1

    def _refill(self, state: ScenarioState, central: Any) -> None:
        failures = 0
        for row in self._free_rows(state):
            same = (
                None if math.isnan(self._same_share) else state.random.random() < self._same_share
            )
            tries = (self._places(state, central, same) for _ in range(_TRIES))
            failures += not any(self._add(state, row, places) for places in tries)
            if failures == 3:  # the roads are full
                return

    def _places(self, state: ScenarioState, central: Any, same: bool | None) -> list[SpawnPoint]:
        """The lanes in which a vehicle may appear, beside a random point of the ellipse."""
        unit = cmath.rect(math.sqrt(state.random.random()), math.tau * state.random.random())
        local = complex(self._offset_m + unit.real * self._axes_m[0], unit.imag * self._axes_m[1])
        centre, heading = point_of(central), central["heading_rad"]
        point, roads = centre + local * cmath.rect(1, heading), state.context.road_manager
        return [
            place
            for place in lanes_across(roads, point, math.nan)
            if roads.roads[place.pose["road"]].junction is None
            and abs(point_of(place.pose) - centre) >= self._inner_m
            and self._holds(central, point_of(place.pose))
            and same in (None, math.cos(place.pose["heading_rad"] - heading) >= 0)
        ]


class TrafficAreaAction(_Generator):
    def __init__(self, node: Node, context: Context) -> None:
        super().__init__(node, context, max(node.integer("numberOfEntities"), 0))
        self._continuous = node.flag("continuous")
        self._area = read_area(
            node.one("TrafficArea"), context.road_manager, position_reader(context)
        )

    def start(self, state: ScenarioState, entity: int, task: int) -> float:
        if self._continuous:
            return super().start(state, entity, task)
        self._populate(state, places_in(self._area(state.view), state.context.road_manager))
        return AT_ONCE

    def ticks(self, state: ScenarioState) -> Iterator[None]:
        area = self._area(state.view)
        places = places_in(area, state.context.road_manager)
        self._populate(state, places)
        # Those that replace others drive in, and do not appear in front of anyone.
        ways_in, refill_s = entrances(area, places, state.view) or places, state.time_s
        while True:
            yield
            own = state.actors[self._rows]
            for row in self._rows[own["present"] & ~area.holds(own["pose"])].tolist():
                state.remove(row)
            if state.time_s > refill_s - TOLERANCE:
                refill_s = state.time_s + _REFILL_S
                self._fill(state, ways_in)

    def _populate(self, state: ScenarioState, places: list[SpawnPoint]) -> None:
        if not self._fill(state, places):
            warn(f"{self.where}: there was no room for all its vehicles; give it a larger area")

    def _fill(self, state: ScenarioState, places: list[SpawnPoint]) -> bool:
        """Returns whether all its vehicles are now in the scene."""
        # A place without room has none for the next vehicle either, so each is tried once.
        untried = (places[index] for index in state.random.permutation(len(places)))
        rows = self._free_rows(state)
        return all(any(self._add(state, row, [place]) for place in untried) for row in rows)


_KINDS: dict[str, type[_TrafficAction]] = {
    "TrafficSourceAction": TrafficSourceAction,
    "TrafficSinkAction": TrafficSinkAction,
    "TrafficSwarmAction": TrafficSwarmAction,
    "TrafficAreaAction": TrafficAreaAction,
    "TrafficStopAction": TrafficStopAction,
}
