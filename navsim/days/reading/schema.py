"""The day file: a map, a fleet with its shifts, and the tables of jobs and chargers."""

from datetime import time
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, field_validator, model_validator

from navcore.knobs import Settings, knob
from navsim.days.reading.clock import DAY_S, parse_span, parse_time, written
from navsim.fleet.schema import POINT, GroupVehicle
from navsim.maps.spec import MapLayers, MapSpec
from planners.requests.options import RouteOptions
from planners.requests.trips import Coordinates, Point
from plant.environment import EnvironmentKeys

DAY_VERSION = 1
MOST_MONEY = 1e9
PLUG_IN_S = 60.0
_SET_BY_THE_PLAN = {
    "payload_kg": "the jobs set the load, and the group's payload_kg what it always carries",
    "charge": "give it for the group",
    "reserve": "give it for the group",
    "compare": "it is for single routes",
    "alternatives": "it is for single routes",
    "turn_round": "a vehicle may leave each stop in either direction",
    "grid_path": "a tour must be drivable",
}


def _period(given: Any, may_be_an_instant: bool = False) -> tuple[str, str]:
    """As HH:MM:SS. An end before the start lies on the next day."""
    if isinstance(given, str):
        start_s, end_s = parse_span(given)
    elif isinstance(given, list | tuple) and len(given) == 2:
        start_s, end_s = (
            parse_time(t.isoformat() if isinstance(t, time) else str(t)) for t in given
        )
    else:
        raise ValueError('give its start and its end, as ["08:00", "17:00"]')
    end_s += DAY_S * (end_s < start_s or (end_s == start_s and not may_be_an_instant))
    if start_s >= 1.5 * DAY_S or not 0 <= end_s - start_s <= DAY_S:
        raise ValueError("it must last up to 24 hours, and begin before noon of the next day")
    return written(start_s, with_seconds=True), written(end_s, with_seconds=True)


Period = Annotated[tuple[str, str], BeforeValidator(lambda given: _period(given))]
Window = Annotated[tuple[str, str], BeforeValidator(lambda given: _period(given, True))]


def seconds_of(period: Period) -> tuple[float, float]:
    return parse_time(period[0]), parse_time(period[1])


def _listed(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _routable(options: RouteOptions | None) -> RouteOptions | None:
    for key in sorted(options.model_fields_set & _SET_BY_THE_PLAN.keys()) if options else ():
        raise ValueError(f"{key} does not go here; {_SET_BY_THE_PLAN[key]}")
    return options


class Break(Settings):
    begins: Window = knob(..., "HH:MM", "The earliest and the latest time at which it begins.")
    duration_s: float = knob(..., "s", "How long it lasts.", gt=0, le=DAY_S)


class Reload(Settings):
    at: list[str] = knob([], "", "The depots at which it may; by default where it starts.")
    duration_s: float = knob(900.0, "s", "To unload and to load.", ge=0, le=DAY_S)

    _several = field_validator("at", mode="before")(_listed)


class GroupCost(Settings):
    per_day: float = knob(0.0, "", "For each vehicle that is used.", ge=0, le=MOST_MONEY)
    per_hour: float = knob(0.0, "", "From its start to its end.", ge=0, le=MOST_MONEY)
    per_km: float = knob(0.0, "", "Without the energy.", ge=0, le=MOST_MONEY)


class Prices(Settings):
    kwh: float | None = knob(None, "", "Of electricity, at the socket.", ge=0, le=MOST_MONEY)
    litre: float | None = knob(None, "", "Of fuel.", ge=0, le=MOST_MONEY)
    co2_kg_per_kwh: float | None = knob(None, "kg/kWh", "Of the grid's electricity.", ge=0, le=3)
    currency: str = knob("", "", "What the report calls the money.", max_length=12)


class Overnight(Settings):
    """Vehicles that end at the depot must be back at their starting charge by the morning."""

    window: Period | None = knob(None, "HH:MM", "When they may charge; by default off shift.")
    plug_kw: float = knob(11.0, "kW", "Of each vehicle's plug; AC up to 22 kW.", gt=0, le=1e4)
    limit_kw: float | None = knob(None, "kW", "The most that all may draw together.", gt=0, le=1e6)


class Depot(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = knob(..., "", "By which groups start, end and reload there.", max_length=200)
    at: Point = knob(..., POINT, "Where it is.")
    overnight: Overnight | None = knob(None, "", "Its chargers for the night.")


class DayGroup(GroupVehicle):
    """Like vehicles with one shift."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = knob("", "", "With a number, names its vehicles.", max_length=200)
    count: int = knob(1, "", "How many there are.", ge=0)
    start: Point | str = knob(..., POINT, "Where its tours start: a point, or a depot's name.")
    end: Point | str | None = knob(None, POINT, "Where they end, if not at the start.")
    shift: Period = knob(("00:00:00", "24:00:00"), "HH:MM", "The earliest start and latest end.")
    charge: float | None = knob(None, "", "At the start, in place of the vehicle's.", ge=0, le=1)
    reserve: float = knob(0.1, "", "The charge that must be left all along a tour.", ge=0, lt=1)
    capacity_kg: float | None = knob(
        None, "kg", "The goods that it carries; by default up to its gross mass.", ge=0, le=2e5
    )
    breaks: list[Break] = knob(
        [], "", "Taken at a stop, by a tour that is under way.", max_length=4
    )
    reload: Reload | None = knob(None, "", "Lets a vehicle come back for more; `true` will do.")
    at_stops: Literal["heating", "running", "off"] = knob(
        "heating",
        "",
        "What draws energy at a stop: a battery's heating or cooling, all that does while "
        "driving (an engine idles), or nothing.",
    )
    cost: GroupCost = GroupCost()

    _several = field_validator("breaks", mode="before")(_listed)
    _for_tours = field_validator("route")(_routable)

    @field_validator("reload", mode="before")
    @classmethod
    def _yes_or_no(cls, reload: Any) -> Any:
        return ({} if reload else None) if isinstance(reload, bool) else reload

    @model_validator(mode="after")
    def _breaks_fit(self) -> Self:
        (start_s, end_s), before_s = seconds_of(self.shift), 0.0
        for earliest_s, latest_s, _ in self.breaks_s:
            if earliest_s >= end_s or latest_s < start_s or earliest_s < before_s:
                raise ValueError(
                    f"the break from {written(earliest_s)} lies outside the shift, or its window "
                    "overlaps another's; move it"
                )
            before_s = latest_s
        return self

    @property
    def breaks_s(self) -> list[tuple[float, float, float]]:
        """In order: each one's earliest and latest beginning, and its duration."""
        start_s, found = seconds_of(self.shift)[0], []
        for each in self.breaks:
            earliest_s, latest_s = seconds_of(each.begins)
            next_day_s = DAY_S * (latest_s < start_s)
            found.append((earliest_s + next_day_s, latest_s + next_day_s, each.duration_s))
        return sorted(found)


class DayFile(EnvironmentKeys, MapLayers):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    version: Literal[1] = knob(DAY_VERSION, "", "The version of this format.")
    name: str = knob("", "", "The report's title.", max_length=200)
    map: tuple[str, ...] = knob(..., "", "A road network, or height rasters.")
    coordinates: Coordinates = knob("map", "", "How points are written, here and in the tables.")
    objective: Literal["energy", "time", "distance", "cost"] = knob(
        "energy", "", "What the plan has least of, once as many jobs as possible are served."
    )
    fleet: list[DayGroup] = knob(..., "", "Groups of like vehicles.", min_length=1)
    depots: list[Depot] = knob([], "", "Places with names.")
    jobs: str = knob(..., "", "The table of jobs.")
    chargers: str | None = knob(None, "", "The table of chargers that may be used by day.")
    service_s: float = knob(0.0, "s", "At a job whose row gives none.", ge=0, le=DAY_S)
    plug_in_s: float = knob(
        PLUG_IN_S, "s", "From arriving at a charger to charging.", ge=0, le=DAY_S
    )
    congestion: float = knob(1.0, "", "A factor on all travel times.", ge=1, le=10)
    route: RouteOptions | None = knob(None, "", "How legs are planned; a group's own go on top.")
    prices: Prices = Prices()

    _lists = field_validator("fleet", "depots", mode="before")(_listed)
    _for_tours = field_validator("route")(_routable)

    @field_validator("objective", "coordinates", mode="before")
    @classmethod
    def _any_case_too(cls, name: Any) -> Any:
        return name.strip().lower().replace("money", "cost") if isinstance(name, str) else name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not any(group.count for group in self.fleet):
            raise ValueError("fleet: there are no vehicles; give a group a count of 1 or more")
        if self.objective == "cost" and not self.has_money:
            raise ValueError("the objective 'cost' needs 'prices', or a group's 'cost'; add them")
        return self

    @property
    def has_money(self) -> bool:
        priced = self.prices.kwh is not None or self.prices.litre is not None
        return priced or any(group.cost != GroupCost() for group in self.fleet)

    @property
    def map_spec(self) -> MapSpec:
        layers = self.model_dump(include=set(MapLayers.model_fields), exclude_unset=True)
        return MapSpec.of(self.map, **layers)
