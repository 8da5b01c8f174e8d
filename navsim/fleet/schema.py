"""The one description of a fleet: groups of like vehicles, their trips and their stops."""

import re
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from navcore.knobs import Settings, knob
from navsim.fleet.load import Load
from planners.requests.options import RouteOptions
from planners.requests.trips import Coordinates, Point
from plant.outside.fmu import names_fmu
from plant.vehicle import Vehicle
from plant.vehicle.parts import Driver
from terrain.frames.frame import Bounds

POINT = "map units"
LONGEST_S = 1e8
FLEET_VERSION = 2
LEAST_SHARE_OF_EXTENT = 0.2
"""How far apart the ends of a random trip are by default."""

PointOrStation = Point | str
"""A point or, on roads, an edge's id."""


AtStops = Literal["running", "heating", "off"]


class Plug(Settings):
    """A charger. A stop's keys replace those of its station."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    power_kw: float | None = knob(None, "kW", "Of the charger, at each bay.", gt=0, le=1e4)
    ac: bool | None = knob(None, "", "Whether the vehicle's on-board charger limits it.")
    plug_in_s: float | None = knob(None, "s", "Before charging begins.", ge=0, le=LONGEST_S)


class Station(Plug):
    """A place that serves only so many vehicles at once, such as a loader or a charger."""

    name: str = knob(..., "", "By which stops name it.", min_length=1, max_length=200)
    at: Point = knob(..., POINT, "Where it is.")
    coordinates: Coordinates = knob("map", "", "How `at` is written.")
    bays: int = knob(1, "", "How many vehicles it serves at once.", ge=1, le=1000)


def _named_once(stations: list[Station]) -> list[Station]:
    for name, count in Counter(station.name for station in stations).items():
        if count > 1:
            raise ValueError(f"two stations are called '{name}'; rename one")
    return stations


StationList = Annotated[list[Station], AfterValidator(_named_once)]
STATIONS_HELP = "Loaders, dumps, docks and chargers, which stops may name."


class Stop(Plug):
    """Its times count from the episode's begin. One with nothing to do is driven through."""

    at: Point | None = knob(None, POINT, "Where it is.")
    station: str | None = knob(None, "", "A station's name, in place of `at`.")
    name: str | None = knob(None, "", "By default its station's, or its number.", max_length=200)
    dwell_s: float | None = knob(
        None,
        "s",
        "How long to stay, in place of the group's; 0 drives through.",
        ge=0,
        le=LONGEST_S,
    )
    earliest_s: float | None = knob(None, "s", "Service begins no sooner.", ge=0, le=LONGEST_S)
    latest_s: float | None = knob(None, "s", "Service that begins later is late.", ge=0)
    until_s: float | None = knob(None, "s", "The vehicle leaves no sooner.", ge=0, le=LONGEST_S)
    payload_kg: float | None = knob(None, "kg", "The load on leaving.", ge=0, le=2e5)
    charge_to: float | None = knob(
        None, "", "The charge to wait for; by default it charges while it dwells.", ge=0, le=1
    )

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.at is None) == (self.station is None):
            raise ValueError("give either 'at' or 'station'")
        if self.latest_s is not None and self.latest_s < (self.earliest_s or 0):
            raise ValueError("latest_s is before earliest_s; swap them")
        return self

    @model_validator(mode="before")
    @classmethod
    def _bare_point(cls, data: Any) -> Any:
        return {"at": data} if isinstance(data, list | tuple) else data


class TripEntry(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    start: PointOrStation = Field(
        alias="from",
        description="The start; on roads also an edge's id.",
        json_schema_extra={"unit": POINT},
    )
    to: PointOrStation | None = knob(None, POINT, "The goal, likewise; by default the last stop.")
    stops: list[Stop] = knob([], "", "On the way, in order.")
    repeat: int = knob(1, "", "How often the stops are driven.", ge=1)
    name: str = knob("", "", "The vehicle's name.", max_length=200)
    depart_s: float | None = knob(None, "s", "In place of the group's.", ge=0, le=LONGEST_S)
    heading_rad: float | None = knob(None, "rad", "At the start; by default the route's own.")
    speed_mps: float = knob(0.0, "m/s", "At the start.", ge=0, le=120)

    @model_validator(mode="after")
    def _goes_somewhere(self) -> Self:
        if self.to is None and not self.stops:
            raise ValueError("'to' is missing; add it, or give 'stops'")
        return self


class ListedTrip(TripEntry):
    count: int = knob(1, "", "How many vehicles drive it, one after another.", ge=1, le=10_000)


class RandomEntry(Settings):
    count: int = knob(..., "", "How many vehicles.", ge=1)
    area: Bounds | None = knob(None, POINT, "West, south, east, north; by default the whole map.")
    least_distance_m: float | None = knob(
        None, "m", "Between a trip's ends; by default a fifth of the area's extent.", ge=0
    )
    start: Point | None = Field(
        None, alias="from", description="One start for all.", json_schema_extra={"unit": POINT}
    )
    to: Point | None = knob(None, POINT, "One goal for all, such as a depot.")


class GroupVehicle(Load):
    """What the vehicles of a group are, and how their routes are planned."""

    vehicle: str | Vehicle | None = knob(
        None, "", "A preset, a vehicle file, or its keys; by default hmmwv, and on roads sedan."
    )
    driver: Driver | None = knob(None, "", "In place of the vehicle's `driving.style`.")
    coordinates: Coordinates = knob("map", "", "How the group's points are written.")
    route: RouteOptions | None = knob(None, "", "How this group's routes are planned.")

    @field_validator("at_stops", mode="before", check_fields=False)
    @classmethod
    def _bare_off(cls, value: Any) -> Any:
        """YAML reads a bare `off` as false."""
        return "off" if value is False else value

    @field_validator(
        "plant", "coordinates", "driver", "at_stops", mode="before", check_fields=False
    )
    @classmethod
    def _any_case(cls, name: Any, info: ValidationInfo) -> Any:
        if info.field_name == "plant" and names_fmu(name):
            raise ValueError("an FMU goes under the episode's 'plants', or after --plant")
        return name.strip().lower() if isinstance(name, str) else name


class GroupSettings(GroupVehicle):
    """What the vehicles of a simulated group have in common."""

    plant: Literal["kinematic", "bicycle", "planar", "full"] = knob(
        "kinematic", "", "The vehicle model."
    )
    dwell_s: float = knob(0.0, "s", "At each stop; 0 drives through.", ge=0, le=LONGEST_S)
    at_stops: AtStops = knob(
        "running",
        "",
        "What draws energy at a stop: all that does in a halt, a battery's heating, or nothing.",
    )
    direct: bool = knob(False, "", "Plan no route: steer to the goal by a potential field.")
    stays: bool = knob(False, "", "Whether a vehicle stays in the scene once it has arrived.")


class Group(GroupSettings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = knob("", "", "With a number, names vehicles that have none.", max_length=200)
    trips: str | list[ListedTrip] | None = knob(None, "", "A trips table, or a list of trips.")
    random: RandomEntry | None = None
    depart_s: float = knob(0.0, "s", "When the first vehicle departs.", ge=0, le=LONGEST_S)
    interval_s: float = knob(0.0, "s", "Between one departure and the next.", ge=0, le=1e6)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (not self.trips) == (self.random is None):
            raise ValueError("give either 'trips' or 'random'")
        return self


class FleetFile(Settings):
    """A fleet by itself, to drive among the traffic of a scenario."""

    version: Literal[1, 2] = knob(FLEET_VERSION, "", "The version of this format.")
    stations: StationList = knob([], "", STATIONS_HELP)
    fleet: list[Group] = knob(..., "", "Groups of vehicles.", min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, data: Any) -> Any:
        """Version 1 said `every_s`, and its files need not state a version."""
        if not isinstance(data, dict):
            return data
        lowered = {str(key).lower(): value for key, value in data.items()}
        groups = lowered.get("fleet")
        groups = [groups] if isinstance(groups, dict) else groups
        if lowered.get("version", 1) == 1 and isinstance(groups, list):
            groups = list(map(_group_of_version_1, groups))
        return {key: groups if str(key).lower() == "fleet" else data[key] for key in data}


def migrated_key(key: str) -> str:
    """A dotted key as it is spelt today. Studies and recordings store those of version 1."""
    return re.sub(r"(?i)\bevery_s$", "interval_s", key)


def _group_of_version_1(group: Any) -> Any:
    if not isinstance(group, dict):
        return group
    renamed = {migrated_key(str(key)): value for key, value in group.items()}
    if len(renamed) < len(group):
        raise ValueError("every_s is the old name of interval_s; keep one of them")
    return renamed
