"""A day to plan. Places are rows of the matrices, and times are seconds after midnight."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from navcore.errors import InputError, suggest
from navcore.limits import Limit
from planners.charging.equipment import Battery, Charger
from planners.charging.legs import Legs
from planners.charging.tour import Break, Rates, ServiceVisit, check_breaks

Objective = Literal["energy", "time", "distance", "cost"]
DAY_S = 86_400.0
JOBS = Limit("dispatch_jobs", 5_000, "jobs in a day")
VEHICLES = Limit("dispatch_vehicles", 2_000, "vehicles in a day")
CHARGERS = Limit("dispatch_chargers", 1_000, "chargers in a day")
_UNIT_RATES = {"energy": Rates(per_kj=1), "time": Rates(per_s=1), "distance": Rates(per_m=1)}


@dataclass(frozen=True)
class Job:
    """`delivery_kg` comes from the start or the last reload. `pickup_kg` goes to the next reload
    or the end, or else, as a shipment, to `dropoff` on the same vehicle."""

    name: str
    visit: ServiceVisit
    delivery_kg: float = 0.0
    pickup_kg: float = 0.0
    dropoff: ServiceVisit | None = None
    vehicle: str | None = None
    """Pins it to the vehicle of that name."""

    def __post_init__(self) -> None:
        if not (0 <= self.delivery_kg < math.inf and 0 <= self.pickup_kg < math.inf):
            raise InputError(f"job '{self.name}' has a load that is no mass; give kg from 0")
        if self.vehicle is None and any(visit.order is not None for visit in self.visits):
            raise InputError(f"job '{self.name}' has an order but no vehicle; name its vehicle")
        orders = [visit.order for visit in self.visits if visit.order is not None]
        if orders != sorted(orders):
            raise InputError(f"job '{self.name}' is dropped off before its pickup; swap the orders")

    @property
    def visits(self) -> tuple[ServiceVisit, ...]:
        return (self.visit, self.dropoff) if self.dropoff else (self.visit,)


@dataclass(frozen=True)
class Group:
    """Vehicles that are alike, one for each of `names`. Groups may share their `legs`."""

    names: Sequence[str]
    legs: Legs
    start: int
    end: int
    capacity_kg: float = math.inf
    shift_s: tuple[float, float] = (0.0, math.inf)
    battery: Battery | None = None
    """None: the range has no limit."""
    breaks: Sequence[Break] = ()
    reload_places: Sequence[int] = ()
    reload_s: float = 0.0
    rates: Rates = field(default_factory=Rates)
    """In money, for the objective `cost`."""
    overnight_kw: float = math.inf
    """The most that one vehicle draws at its depot."""
    standing_kw: float = 0.0
    """Used at every stop between the start and the end, as for heating."""
    warm_up_kj: float = 0.0
    """Used once, as a vehicle sets out."""
    spare_s: float = 0.0
    """Neither a later start nor a longer charge brings it closer than this to a window's end."""

    def __post_init__(self) -> None:
        where = f"the group of '{self.names[0]}'" if self.names else "a group"
        if not (0 <= self.shift_s[0] <= self.shift_s[1] and self.shift_s[0] < math.inf):
            raise InputError(f"{where} has the shift {self.shift_s}; give its start, then its end")
        if not (self.capacity_kg >= 0 and 0 <= self.reload_s < math.inf and self.overnight_kw > 0):
            raise InputError(f"{where}: capacity_kg, reload_s or overnight_kw is too low; raise it")
        if not (0 <= self.standing_kw < math.inf and 0 <= self.warm_up_kj < math.inf):
            raise InputError(f"{where}: standing_kw or warm_up_kj cannot be used; give 0 or more")
        check_breaks(where, self.breaks)


@dataclass(frozen=True)
class Depot:
    """Overnight, each battery that ends its tour here must get back the charge that it began with.

    It draws a steady power through the part of the window that lies outside its shifts.
    """

    name: str
    place: int
    window_s: tuple[float, float]
    """It closes on the next day, so past 86,400."""
    power_kw: float = math.inf
    """For all vehicles together."""

    def __post_init__(self) -> None:
        if not (0 <= self.window_s[0] < self.window_s[1] < math.inf and self.power_kw > 0):
            raise InputError(f"depot '{self.name}' cannot charge; give it a window and a power")

    def window_for(self, group: Group) -> tuple[float, float]:
        opens_s, closes_s = self.window_s
        return max(opens_s, group.shift_s[1]), min(closes_s, group.shift_s[0] + DAY_S)


@dataclass(frozen=True)
class Problem:
    """As many jobs as possible are served, pinned ones first, and then at the least cost."""

    groups: Sequence[Group]
    jobs: Sequence[Job]
    chargers: Sequence[Charger] = ()
    depots: Sequence[Depot] = ()
    objective: Objective = "energy"
    full_charges: bool = False
    """A vehicle that plugs in stays until it is full."""

    def __post_init__(self) -> None:
        if self.objective not in get_args(Objective):
            remedy = suggest(self.objective, get_args(Objective))
            raise InputError(f"the objective '{self.objective}' is unknown; {remedy}")
        JOBS.check(len(self.jobs), "jobs", "split the day by area")
        VEHICLES.check(len(self.vehicles), "fleet")
        CHARGERS.check(len(self.chargers), "chargers", "keep those in the area")
        self._check_names()
        self._check_places()
        for group in self.groups:
            depot = self.depot_of(group)
            if depot and depot.window_for(group)[0] >= depot.window_for(group)[1]:
                raise InputError(
                    f"depot '{depot.name}' charges only during the shift of '{group.names[0]}'; "
                    "end the shift earlier, or widen the window"
                )

    @property
    def vehicles(self) -> list[tuple[str, int]]:
        """Each vehicle's name and group."""
        return [(name, index) for index, group in enumerate(self.groups) for name in group.names]

    def rates_of(self, group: Group) -> Rates:
        """In the objective's unit: kJ, s, m or money."""
        return _UNIT_RATES.get(self.objective, group.rates)

    def depot_of(self, group: Group) -> Depot | None:
        """Where it charges overnight."""
        if not (group.battery and group.battery.curve_kw):
            return None
        return next((depot for depot in self.depots if depot.place == group.end), None)

    def _check_names(self) -> None:
        if not self.groups or not all(group.names for group in self.groups):
            raise InputError("the fleet, or a group of it, has no vehicle; give at least one")
        names = Counter(name for name, _ in self.vehicles)
        if (most := names.most_common(1)[0])[1] > 1:
            raise InputError(f"two vehicles are named '{most[0]}'; rename one")
        for job in self.jobs:
            if job.vehicle is not None and job.vehicle not in names:
                raise InputError(
                    f"job '{job.name}' is pinned to '{job.vehicle}', which is not in the fleet; "
                    + suggest(job.vehicle, names)
                )

    def _check_places(self) -> None:
        count = self.groups[0].legs.places
        if any(group.legs.places != count for group in self.groups):
            raise InputError("the groups' matrices differ in size; give all the same places")
        for name, place in self._places():
            if not 0 <= place < count:
                raise InputError(f"'{name}' is at place {place}; give one from 0 to {count - 1}")
        if len({depot.place for depot in self.depots}) < len(self.depots):
            raise InputError("two depots are at one place; join them")

    def _places(self) -> Iterator[tuple[str, int]]:
        for group in self.groups:
            yield from ((group.names[0], p) for p in (group.start, group.end, *group.reload_places))
        yield from ((job.name, visit.place) for job in self.jobs for visit in job.visits)
        yield from ((charger.name, charger.place) for charger in self.chargers)
        yield from ((depot.name, depot.place) for depot in self.depots)
