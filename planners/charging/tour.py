"""What one vehicle is asked to do, and its timetable. Times are seconds after midnight."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from navcore.errors import InputError
from planners.charging.legs import Leg

StopKind = Literal["start", "job", "charge", "reload", "end"]
MOST_BREAKS = 4


@dataclass(frozen=True)
class ServiceVisit:
    """Service at a place, which begins inside the window."""

    place: int
    service_s: float = 0.0
    earliest_s: float = 0.0
    latest_s: float = math.inf
    order: float | None = None
    """Among the visits that are pinned to one vehicle, a lower order comes first."""

    def __post_init__(self) -> None:
        numbers = (self.service_s, self.earliest_s, self.order or 0.0)
        if not all(map(math.isfinite, numbers)) or self.service_s < 0 or math.isnan(self.latest_s):
            raise InputError(f"{self} cannot be used; give numbers, and a service_s from 0")


@dataclass(frozen=True)
class Break:
    """A rest that begins inside its window, at a stop; the vehicle may charge meanwhile.

    A tour needs none if it ends by `latest_s`, or begins after a rest could have been over.
    """

    duration_s: float
    earliest_s: float
    latest_s: float

    def __post_init__(self) -> None:
        if not (0 < self.duration_s < math.inf and 0 <= self.earliest_s <= self.latest_s):
            raise InputError(f"{self} cannot be taken; give a duration and a window in order")


def check_breaks(where: str, breaks: Sequence[Break]) -> None:
    if len(breaks) > MOST_BREAKS or any(a.latest_s > b.earliest_s for a, b in pairwise(breaks)):
        raise InputError(f"{where}: give up to {MOST_BREAKS} breaks, one window after another")


@dataclass(frozen=True)
class Rates:
    """What a tour costs, in money or in any other unit."""

    per_day: float = 0.0
    per_s: float = 0.0
    per_m: float = 0.0
    per_kj: float = 0.0
    """Of what leaves the battery or tank."""

    def __post_init__(self) -> None:
        if not all(0 <= rate < math.inf for rate in vars(self).values()):
            raise InputError(f"{self} cannot be used; give rates from 0")

    def of(self, tour: "Tour") -> float:
        driving = self.per_m * tour.length_m + self.per_kj * tour.energy_kj
        return self.per_day + self.per_s * tour.time_s + driving


@dataclass(frozen=True)
class TimedStop:
    kind: StopKind
    place: int
    index: int | None
    """Of the job or the charger. A shipment has two stops, its pickup first."""
    arrive_s: float
    start_s: float
    finish_s: float
    """Service runs, or the plug is held, from `start_s` to here."""
    depart_s: float
    load_kg: float
    """On leaving."""
    arrive_charge: float
    depart_charge: float
    leg: Leg
    """The one that led here."""
    energy_kj: float
    """Of that leg, with what a full battery could not recover."""
    lowest_charge: float
    """On that leg, and in the queue for a plug."""
    standing_kj: float = 0.0
    """Used from arriving to leaving; at the start, for the warm-up."""


class Rest(NamedTuple):
    """A break as it is taken, at `Tour.stops[stop]`."""

    stop: int
    start_s: float
    finish_s: float


@dataclass(frozen=True)
class Tour:
    name: str
    group: int
    stops: tuple[TimedStop, ...]
    rests: tuple[Rest, ...] = ()

    @property
    def time_s(self) -> float:
        return self.stops[-1].depart_s - self.stops[0].depart_s

    @property
    def length_m(self) -> float:
        return sum(stop.leg.length_m for stop in self.stops)

    @property
    def energy_kj(self) -> float:
        return sum(stop.energy_kj + stop.standing_kj for stop in self.stops)

    @property
    def lowest_charge(self) -> float:
        return min(stop.lowest_charge for stop in self.stops)
