"""What can be done to a running crowd. A command that raises has changed nothing."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from navcore.errors import InputError, suggest
from navcore.knobs import Settings, knob
from navsim.control.orders import Order
from navsim.crowd.departures import VehicleInfo
from navsim.crowd.kernels.records import (
    CONTROLLED,
    DRIVING,
    DWELLING,
    LEAVING,
    PARKED,
    STRANDED,
    WAITING,
)
from navsim.crowd.planning import PlannedTrip, plan_journeys
from navsim.crowd.run import CrowdRun
from navsim.crowd.setup.episode_file import EpisodeFile, NewVehicle, Shape
from navsim.crowd.setup.knobs import CrowdSettings
from navsim.crowd.setup.missions import MAX_VEHICLES, Mission
from navsim.fleet.reading import group_vehicle, scheduled_trip
from navsim.maps.map import DEFAULT_VEHICLE
from planners.trips import Coordinates, Point, Trip
from plant.records import OK
from plant.vehicle import PRESETS


class Destination(Settings):
    to: Point = knob(..., "map units", "The new goal.")
    coordinates: Coordinates = knob("map", "", "How it is written.")


class Commands:
    def __init__(self, run: CrowdRun) -> None:
        self._run, self._sim = run, run.sim

    def by_name(self) -> Mapping[str, Callable[..., None]]:
        names = ("set", "control", "release", "add_vehicle", "retarget", "add_obstacle")
        return {name: getattr(self, name) for name in names}

    def set(self, values: dict[str, Any]) -> None:
        if not isinstance(values, dict):
            raise InputError("set: give the values by dotted key")
        fixed = {row.key for row in EpisodeFile.knobs()} - {
            row.key for row in CrowdSettings.knobs()
        }
        for key in values:
            if key in fixed or key.split(".")[0] in ("fleet", "obstacles"):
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
        mission = Mission.of(asked, vehicle, scheduled_trip(asked, asked, 0.0))
        mission = replace(mission, depart_s=max(mission.depart_s, self._sim.time_s))
        assert isinstance(mission.trip, Trip)
        for _, point in mission.trip.stops():
            self._sim.costmaps.terrain.grid.locate(point, asked.coordinates)

        journey, effective = PlannedTrip.of(mission.trip, mission.dwells_s), run.effective(vehicle)
        if not asked.direct:
            plan_journeys(
                [(journey, run.departures.informed_router(effective, mission.route).routes)]
            )
            journey.check()
        run.register([vehicle])
        if asked.direct:
            plan_journeys([(journey, run.departures.direct_planner(effective))])
        name = asked.name or unique_name(f"{vehicle.name}-{len(run.entities) + 1}", run.slots)
        run.send([(VehicleInfo(name, vehicle, asked.plant, mission.route), mission, journey)])

    def retarget(self, entity: str, **values: Any) -> None:
        """Send a vehicle to a new goal, in place of all its remaining stops."""
        asked, i = Destination.checked(_with_plain_keys(values), "retarget"), self._slot(entity)
        self._expect(i, DRIVING, DWELLING, CONTROLLED, STRANDED, PARKED, WAITING)
        goal = self._sim.costmaps.terrain.grid.locate(asked.to, asked.coordinates)
        self._run.departures.retarget(i, goal)
        self._sim.hasten_round()
        self._sim.recount()

    def add_obstacle(self, **values: Any) -> None:
        asked, occupancy = Shape.checked(values, "add_obstacle"), self._run.occupancy
        obstacle = asked.obstacle(asked.geometry(self._sim.costmaps.terrain.grid))
        if obstacle.until_s <= self._sim.time_s:
            raise InputError(f"add_obstacle: until_s has passed; it is {self._sim.time_s:g} s now")
        occupancy.obstacles.append(obstacle)
        occupancy.invalidate()
        if occupancy.advance(self._sim.time_s):
            self._run.departures.map_changed()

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
