"""A planned day."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from planners.charging.legs import Leg, LegRequest
from planners.charging.tour import Tour

Cause = Literal["unreachable", "capacity", "window", "range", "overnight", "no_room"]


class Unassigned(NamedTuple):
    job: int
    cause: Cause
    reason: str
    """For a person; it does not repeat the job's name."""


class Overnight(NamedTuple):
    """One vehicle's charging at its depot, at a steady power. Both amounts are from the grid."""

    vehicle: str
    depot: int
    start_s: float
    finish_s: float
    power_kw: float
    energy_kj: float


@dataclass(frozen=True)
class DispatchPlan:
    tours: tuple[Tour, ...]
    """Of the vehicles that are used."""
    unassigned: tuple[Unassigned, ...]
    cost: float
    """In the objective's unit."""
    overnight: tuple[Overnight, ...] = ()
    priced: Mapping[LegRequest, Leg | None] = field(default_factory=dict, repr=False)
    """What the pricer answered. With a pricer, every leg of the tours is here."""
    baseline: "DispatchPlan | None" = field(default=None, repr=False)
    """For the objective `energy`: PyVRP's tours for distance, priced alike, with the charging and
    breaks that they need. None if jobs are pinned, or if those tours serve fewer jobs."""
    interrupted: bool = False

    @property
    def time_s(self) -> float:
        return sum(tour.time_s for tour in self.tours)

    @property
    def length_m(self) -> float:
        return sum(tour.length_m for tour in self.tours)

    @property
    def energy_kj(self) -> float:
        return sum(tour.energy_kj for tour in self.tours)
