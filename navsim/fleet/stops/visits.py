"""A vehicle's day as a list of visits: where it halts, and what is done there."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from navcore.errors import InputError, errors_within, suggest
from navcore.limits import Limit
from navsim.fleet.schema import Plug, Station, Stop
from planners.requests.trips import Coordinates, Point
from plant.vehicle import Vehicle
from terrain.frames.frame import Frame

MAX_VISITS = Limit("visits", 100_000, "stops of one vehicle, with its repeats")


@dataclass(frozen=True)
class Visit:
    """The end of a leg. `navsim.fleet.schema.Stop` describes most fields."""

    point: Point
    """In the coordinates of the vehicle's trip, like `vias`."""
    name: str = ""
    vias: tuple[Point, ...] = ()
    """Driven through on the way here."""
    station: str = ""
    dwell_s: float = 0.0
    earliest_s: float = 0.0
    latest_s: float = math.inf
    until_s: float = 0.0
    payload_kg: float | None = None
    charge_to: float | None = None
    power_kw: float = 0.0
    ac: bool = False
    plug_in_s: float = 0.0
    ends_cycle: bool = False
    """It is the last stop of one round of the trip's stops."""
    is_goal: bool = False
    """The trip's `to`, where nothing is done."""

    @property
    def halts(self) -> bool:
        """A stop at which there is nothing to do is driven through."""
        has_times = self.dwell_s or self.earliest_s or self.until_s or self.latest_s < math.inf
        return bool(has_times or self.station or self.power_kw or self.payload_kg is not None)


class Stations:
    """A fleet's stations by name."""

    def __init__(self, entries: Sequence[Station] = (), frame: Frame | None = None) -> None:
        self.by_name, self._frame = {entry.name: entry for entry in entries}, frame

    def __getitem__(self, name: str) -> Station:
        if name not in self.by_name:
            remedy = suggest(name, self.by_name) if self.by_name else "list it under 'stations'"
            raise InputError(f"there is no station named '{name}'; {remedy}")
        return self.by_name[name]

    def point(self, name: str, coordinates: Coordinates) -> Point:
        station = self[name]
        if station.coordinates == coordinates:
            return station.at
        assert self._frame is not None
        x, y = self._frame.from_written([station.at], station.coordinates)
        x_m, y_m = self._frame.to_world(x[0], y[0])
        return self._frame.as_written(float(x_m), float(y_m), coordinates)


NO_STATIONS = Stations()


def visit_of(
    stop: Stop, name: str, dwell_s: float, stations: Stations, coordinates: Coordinates
) -> Visit:
    """`name` and `dwell_s` hold where the stop gives none."""
    values = stop.model_dump(include=set(Stop.model_fields), exclude_none=True)
    values = {"name": stop.station or name, "dwell_s": dwell_s, **values}
    point = values.pop("at", None)
    if stop.station is not None:
        point = stations.point(stop.station, coordinates)
        plug = stations[stop.station].model_dump(include=set(Plug.model_fields), exclude_none=True)
        values = plug | values
    visit = Visit(point, **values)
    if not visit.power_kw and (stop.charge_to is not None or visit.ac or visit.plug_in_s):
        raise InputError(f"'{visit.name}' has no charger; give the stop or its station a power_kw")
    return visit


def day_of(stops: Sequence[Visit], goal: Point | None, repeat: int = 1) -> tuple[Visit, ...]:
    """The stops, `repeat` times, and the goal. Those without a halt become vias of the next."""
    MAX_VISITS.check(len(stops) * repeat, "the trip", "lower repeat")
    if repeat > 1 and sum(stop.halts for stop in stops) < 2:
        raise InputError("repeat needs two stops at which the vehicle halts; give them a dwell_s")
    first, left = _folded(stops, ())
    later, _ = _folded(stops, left)
    day = first + later * (repeat - 1)
    if goal is not None:
        return (*day, Visit(goal, "goal", left, is_goal=True))
    if left:
        return (*day, Visit(left[-1], stops[-1].name, left[:-1], is_goal=True))
    return day


def _folded(
    stops: Sequence[Visit], vias: tuple[Point, ...]
) -> tuple[tuple[Visit, ...], tuple[Point, ...]]:
    """One round that begins with these vias, and the vias that follow its last halt."""
    halts = []
    for stop in stops:
        if stop.halts:
            halts.append(replace(stop, vias=vias))
        vias = () if stop.halts else (*vias, stop.point)
    if len(halts) > 1:
        halts[-1] = replace(halts[-1], ends_cycle=True)
    return tuple(halts), vias


def check_visits(vehicle: Vehicle, visits: Sequence[Visit]) -> None:
    """Refuse what this vehicle cannot do at a stop."""
    for visit in dict.fromkeys(visits):
        with errors_within(f"stop '{visit.name}'"):
            if visit.payload_kg is not None:
                vehicle.with_payload(visit.payload_kg)
            is_sent_to_charge = visit.charge_to is not None or not visit.station
            if visit.power_kw and is_sent_to_charge and not vehicle.is_electric:
                raise InputError(f"{vehicle.name} has no battery to charge; remove the charging")


def payloads_kg(vehicle: Vehicle, visits: Sequence[Visit]) -> Iterator[float]:
    """What is carried on the leg to each visit."""
    payload_kg = vehicle.payload_kg
    for visit in visits:
        yield payload_kg
        payload_kg = payload_kg if visit.payload_kg is None else visit.payload_kg
