"""What can be done to a running crowd. A command that raises has changed nothing."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from navcore.errors import InputError, suggest
from navcore.knobs import Settings, knob
from navsim.control.orders import Order
from navsim.crowd.kernels.records import (
    CONTROLLED,
    DRIVING,
    DWELLING,
    GONE,
    LEAVING,
    PARKED,
    STRANDED,
    UNROUTED,
    WAITING,
)
from navsim.crowd.navigation.planning import plan_journeys
from navsim.crowd.navigation.roster import VehicleInfo
from navsim.crowd.run import CrowdRun
from navsim.crowd.setup.episode_file import EpisodeFile, NewVehicle, ObstacleShape
from navsim.crowd.setup.knobs import CrowdSettings
from navsim.crowd.setup.missions import MAX_VEHICLES, Mission
from navsim.events import Event
from navsim.fleet.reading import group_vehicle, scheduled_trip
from navsim.fleet.stops.commands import NewStop, with_stop, without_stop
from navsim.fleet.stops.visits import Visit
from navsim.maps.map import DEFAULT_VEHICLE
from planners.requests.trips import Coordinates, Point, Trip
from plant.records import OK
from plant.vehicle import PRESETS


class Destination(Settings):
    to: Point = knob(..., "map units", "The new goal.")
    coordinates: Coordinates = knob("map", "", "How it is written.")


class Commands:
    def __init__(self, run: CrowdRun) -> None:
        self._run, self._sim = run, run.sim

    def by_name(self) -> Mapping[str, Callable[..., None]]:
        names: tuple[str, ...] = (
            "set",
            "control",
            "release",
            "add_vehicle",
            "retarget",
            "add_obstacle",
        )
        names += ("add_stop", "cancel_stop", "remove_vehicle")
        return {name: getattr(self, name) for name in names}

    def set(self, values: dict[str, Any]) -> None:
        if not isinstance(values, dict):
            raise InputError("set: give the values by dotted key")
        fixed = {row.key for row in EpisodeFile.knobs()} - {
            row.key for row in CrowdSettings.knobs()
        }
        for key in values:
            if key in fixed or key.split(".")[0] in ("fleet", "obstacles", "stations"):
                raise InputError(
                    f"{key} cannot change in a running episode; set it when opening one"
                )
        self._run.change(self._run.settings.with_values(values))

    def control(self, entity: str, **values: Any) -> None:
        """Drive a vehicle from outside. The command holds until the next, or until `release`."""
        order, i = Order.checked(values, "control"), self._slot(entity)
        agent = self._sim.world.agents[i]
        if agent["phase"] == LEAVING or self._sim.fleet.states["status"][i] != OK:
            return  # a controller sees it for a while yet, but it can no longer be driven
        self._expect(i, DRIVING, DWELLING, CONTROLLED, STRANDED, PARKED)
        self._run.stops.interrupt(i)
        order.write(self._sim.fleet.commands[i])
        if agent["phase"] != CONTROLLED:
            agent["phase"], self._sim.fleet.states["active"][i] = CONTROLLED, True
            self._sim.recount()

    def release(self, entity: str) -> None:
        """Hand a vehicle back to the navigator, which takes it on to its goal."""
        i = self._slot(entity)
        agent = self._sim.world.agents[i]
        if agent["phase"] == CONTROLLED:
            agent["phase"] = PARKED if self._sim.world.vehicle_stats["arrived"][i] else DRIVING
            self._sim.table.reservations["least_left_m"][i] = float("inf")
            self._sim.hasten_round()
            self._sim.recount()

    def add_vehicle(self, **values: Any) -> None:
        """It enters at `depart_s`, or else as soon as its start is free."""
        run = self._run
        asked = NewVehicle.checked(_with_plain_keys(values), "add_vehicle")
        if isinstance(asked.vehicle, str) and asked.vehicle.strip().lower() not in PRESETS:
            raise InputError(
                f"add_vehicle: '{asked.vehicle}' is not a preset, and a command may name no file; "
                f"give the vehicle's keys, or {suggest(asked.vehicle, PRESETS)}"
            )
        vehicle = group_vehicle(asked, DEFAULT_VEHICLE)
        MAX_VEHICLES.check(len(run.entities) + 1, "add_vehicle")
        if asked.name in run.slots:
            raise InputError(f"add_vehicle: the name '{asked.name}' is taken; choose another")
        scheduled = scheduled_trip(asked, asked, 0.0, stations=run.stops.keeper.stations)
        mission = Mission.of(asked, vehicle, scheduled)
        mission = replace(mission, depart_s=max(mission.depart_s, self._sim.time_s))
        assert isinstance(mission.trip, Trip)
        for _, point in mission.trip.stops():
            self._sim.costmaps.terrain.grid.locate(point, asked.coordinates)

        name = asked.name or unique_name(f"{vehicle.name}-{len(run.entities) + 1}", run.slots)
        member = VehicleInfo(name, vehicle, asked.plant, mission.route, at_stops=asked.at_stops)
        roster = run.roster
        journey = mission.journey(roster.effective(vehicle))
        if not asked.direct:
            plan_journeys([(journey, roster.planners(member))])
            journey.check()
            run.stops.prepare(member, journey)
        run.register([vehicle])
        if asked.direct:
            plan_journeys([(journey, roster.direct_planners(member))])
        run.send([(member, mission, journey)])

    def retarget(self, entity: str, **values: Any) -> None:
        """Send a vehicle to a new goal, in place of all its remaining stops."""
        asked, i = Destination.checked(_with_plain_keys(values), "retarget"), self._slot(entity)
        self._expect(i, DRIVING, DWELLING, CONTROLLED, STRANDED, PARKED, WAITING)
        goal = self._sim.costmaps.terrain.grid.locate(asked.to, asked.coordinates)
        visit = Visit(self._written(i, goal), "goal", is_goal=True)
        self._redirect(i, [visit], leave_now=True)

    def add_stop(self, entity: str, **values: Any) -> None:
        asked, i = NewStop.checked(values, "add_stop"), self._slot(entity)
        self._expect(i, DRIVING, DWELLING, CONTROLLED, STRANDED, PARKED, WAITING)
        visit = asked.visit(self._run.stops.keeper.stations, self._run.roster.vehicle(i))
        point = self._sim.costmaps.terrain.grid.locate(visit.point, asked.coordinates)
        visit = replace(visit, point=self._written(i, point))
        self._redirect(i, with_stop(self._run.stops.ahead(i), visit, asked.position))

    def cancel_stop(self, entity: str, stop: str | None = None) -> None:
        """The next stop of that name, or the next of all."""
        i = self._slot(entity)
        self._expect(i, DRIVING, DWELLING, CONTROLLED, STRANDED, PARKED, WAITING)
        left = without_stop(self._run.stops.ahead(i), stop)
        if not left and self._sim.world.agents["phase"][i] != DWELLING:
            raise InputError(f"cancel_stop: {entity} has nowhere else to go; use remove_vehicle")
        self._redirect(i, left)

    def remove_vehicle(self, entity: str) -> None:
        """Take it out of the scene with the next tick. Its figures stay in the results."""
        sim, i = self._sim, self._slot(entity)
        agent, stats = sim.world.agents[i], sim.world.vehicle_stats[i]
        if agent["phase"] in (LEAVING, GONE, UNROUTED):
            raise InputError(f"{entity} is not in the scene; command one that `state()` lists")
        self._run.report_incidents()
        agent["phase"] = GONE if agent["phase"] == WAITING else LEAVING
        if math.isnan(stats["end_s"]):
            stats["end_s"], stats["reported_end"] = sim.time_s, True
            self._run.roster.members[i].reason = f"it was removed at {sim.time_s:g} s"
        self._run.report(Event(sim.time_s, "removed", entity))
        self._run.stops.after_step()
        sim.hasten_round()
        sim.recount()

    def _redirect(self, i: int, visits: list[Visit], leave_now: bool = False) -> None:
        self._run.stops.redirect(i, visits, leave_now)
        self._sim.hasten_round()
        self._sim.recount()

    def _written(self, i: int, point: Point) -> Point:
        """A point of the map, as the vehicle's visits are written."""
        frame, coordinates = self._sim.costmaps.terrain.frame, self._run.stops.coordinates(i)
        if coordinates == "map":
            return point
        x_m, y_m = frame.to_world(*point)
        return frame.as_written(float(x_m), float(y_m), coordinates)

    def add_obstacle(self, **values: Any) -> None:
        asked, occupancy = ObstacleShape.checked(values, "add_obstacle"), self._run.occupancy
        obstacle = asked.obstacle(asked.geometry(self._sim.costmaps.terrain.grid))
        if obstacle.until_s <= self._sim.time_s:
            raise InputError(f"add_obstacle: until_s has passed; it is {self._sim.time_s:g} s now")
        occupancy.obstacles.append(obstacle)
        occupancy.invalidate()
        if occupancy.advance(self._sim.time_s):
            self._run.roster.map_changed()

    def _slot(self, entity: str) -> int:
        slots = self._run.slots
        if not isinstance(entity, str) or entity not in slots:
            raise InputError(f"there is no vehicle named '{entity}'; {suggest(str(entity), slots)}")
        return slots[entity]

    def _expect(self, i: int, *phases: int) -> None:
        name, phase = self._run.entities[i].name, self._sim.world.agents["phase"][i]
        if self._sim.fleet.states["status"][i] != OK:
            raise InputError(f"{name} has broken down and cannot be driven; add another vehicle")
        if phase not in phases:
            state = "has not entered the scene yet" if phase == WAITING else "is not in the scene"
            state = "has arrived and is leaving" if phase == LEAVING else state
            raise InputError(f"{name} {state}; command one that `state()` lists")


def unique_name(name: str, taken: Mapping[str, object]) -> str:
    number, unique = 1, name
    while unique in taken:
        number += 1
        unique = f"{name} ({number})"
    return unique


def _with_plain_keys(values: dict[str, Any]) -> dict[str, Any]:
    """`from` cannot be a keyword in Python, so `start` and `goal` are taken too."""
    return {{"start": "from", "goal": "to"}.get(key, key): value for key, value in values.items()}
