"""A planned day, as users see it. Times are seconds after midnight, and a charge of 1 is full."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Floats, Record, Records
from navsim.days.reading.day import Day, FleetGroup
from plant.energy.fuels import Carrier
from terrain.frames.frame import Frame

SUMMED = ("length_m", "time_s", "energy_kj", "energy_kwh", "fuel_l", "grid_kwh", "cost", "co2_kg")


class TrackPoint(Record):
    """A point of a tour, in the world frame."""

    x_m: float
    y_m: float
    z_m: float
    time_s: float
    charge: float
    stop: int  # the index of the stop to which it leads


@dataclass(frozen=True)
class TourStop:
    kind: str
    """start, job, charge, reload or end."""
    name: str
    x: float
    y: float
    arrive_s: float
    start_s: float
    finish_s: float
    """Service runs, or the plug is held, from `start_s` to here."""
    depart_s: float
    load_kg: float
    """The goods on board on leaving."""
    arrive_charge: float
    depart_charge: float
    length_m: float
    energy_kj: float
    lowest_charge: float
    """These three are of the leg that leads here."""
    snap_m: float = 0.0
    """How far from `x` and `y` the vehicle halts."""
    charged_kwh: float = 0.0
    """What a charger gave, at the socket."""
    earliest_s: float | None = None
    latest_s: float | None = None
    turning_s: float = 0.0
    turning_kj: float = 0.0
    """The parts of the leg's time and energy with which it first turns round in the road."""
    notes: tuple[str, ...] = ()
    """What was assumed or changed to find the leg's route."""

    def summary(self, carrier: Carrier) -> dict[str, Any]:
        amounts = carrier.amounts(self.energy_kj) | {"co2_kg": None}  # it would lack the grid's
        return _given(asdict(self) | amounts | {"notes": list(self.notes) or None})


class TakenBreak(NamedTuple):
    stop: int
    start_s: float
    finish_s: float


@dataclass(frozen=True, eq=False)
class DayTour:
    name: str
    group: int
    """Its index in `Day.groups`."""
    length_m: float
    time_s: float
    energy_kj: float
    """What left the battery or tank: on the legs, and at the stops."""
    standing_kj: float
    """The part of that at the stops."""
    lowest_charge: float
    energy_kwh: float
    fuel_l: float | None
    grid_kwh: float | None
    """What it takes at the socket to put `energy_kj` back."""
    cost: float | None
    co2_kg: float
    stops: tuple[TourStop, ...] = field(repr=False)
    breaks: tuple[TakenBreak, ...] = field(repr=False)
    track: Records = field(repr=False)
    """`TrackPoint`s."""

    @property
    def jobs(self) -> int:
        return sum(stop.kind == "job" for stop in self.stops)

    def figures(self) -> dict[str, Any]:
        names = (*SUMMED, "standing_kj", "lowest_charge", "jobs")
        return _given({name: getattr(self, name) for name in names})


class LeftJob(NamedTuple):
    name: str
    cause: str
    """off_map, unreachable, capacity, window, range, overnight or no_room."""
    reason: str


class NightCharge(NamedTuple):
    """At a steady power. Both amounts are from the grid."""

    vehicle: str
    depot: str
    start_s: float
    finish_s: float
    power_kw: float
    energy_kwh: float


@dataclass(frozen=True, eq=False)
class DayPlan:
    day: Day = field(repr=False)
    frame: Frame = field(repr=False)
    tours: tuple[DayTour, ...]
    """Of the vehicles that are used."""
    unassigned: tuple[LeftJob, ...]
    overnight: tuple[NightCharge, ...] = ()
    shortest: dict[str, float] = field(default_factory=dict)
    """With `compare`: the totals of tours planned for distance, and what ours save."""
    interrupted: bool = False
    """Whether the search was cut short, so that this is the best plan up to then."""

    @property
    def notes(self) -> dict[str, list[str]]:
        """What was assumed to find the legs, each with the stops to which those legs lead."""
        found = defaultdict(list)
        for stop in (stop for tour in self.tours for stop in tour.stops):
            for note in stop.notes:
                found[note].append(stop.name)
        return dict(found)

    def group_of(self, tour: DayTour) -> FleetGroup:
        return self.day.groups[tour.group]

    def map_points(self, tour: DayTour) -> Floats:
        """[points, 3]: its track in map coordinates, with heights."""
        track = tour.track
        return np.column_stack([*self.frame.to_map(track["x_m"], track["y_m"]), track["z_m"]])

    def totals(self) -> dict[str, float]:
        """`fuel_l`, `grid_kwh` and `cost` are there only where they apply."""
        figures = [tour.figures() for tour in self.tours]
        electric = {group.vehicle.is_electric for group in self.day.groups}
        applies = {
            "fuel_l": False in electric,
            "grid_kwh": True in electric,
            "cost": self.day.settings.has_money,
        }
        return {
            name: float(sum(each.get(name, 0.0) for each in figures))
            for name in SUMMED
            if applies.get(name, True)
        }

    def summary(self) -> dict[str, Any]:
        """Everything but the tracks, ready for JSON."""
        tours = [
            {
                "name": tour.name,
                "vehicle": self.group_of(tour).vehicle.name,
                **tour.figures(),
                "stops": [stop.summary(self.group_of(tour).vehicle.carrier) for stop in tour.stops],
                "breaks": [taken._asdict() for taken in tour.breaks],
            }
            for tour in self.tours
        ]
        optional = {
            "overnight": [n._asdict() for n in self.overnight],
            "shortest": dict(sorted(self.shortest.items())),
        }
        return {
            "name": self.day.name,
            "objective": self.day.settings.objective,
            "interrupted": self.interrupted,
            "vehicles": len(self.tours),
            "served": sum(tour.jobs for tour in self.tours),
            **self.totals(),
            "tours": tours,
            "unassigned": [left._asdict() for left in self.unassigned],
            **{name: value for name, value in optional.items() if value},
        }


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
