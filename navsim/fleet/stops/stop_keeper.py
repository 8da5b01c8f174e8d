"""The stops of a running fleet, for any simulation: bays, windows, dwell, loads and charging.

A simulation moves the vehicles. It tells the keeper when one sets off, waits and arrives, and
`advance` tells it who may leave. Vehicles are known by the simulation's own numbers.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from navsim.events import Event, EventKind
from navsim.fleet.schema import AtStops
from navsim.fleet.stops.bays import Bays
from navsim.fleet.stops.servicing import Servicing, Stay
from navsim.fleet.stops.visits import Stations, Visit
from plant.plants import Plants
from plant.vehicle import Vehicle


class PlannedLeg(NamedTuple):
    time_s: float
    length_m: float
    energy_kj: float


@dataclass
class LegRecord:
    """A leg, and the visit that ends it. NaN is "not yet"."""

    visit: Visit
    planned: PlannedLeg
    set_off_s: float
    planned_arrive_s: float
    """If nobody had held the vehicle up since its departure."""
    payload_kg: float
    from_m: float
    """On the odometer; likewise `from_kj` in the ledger."""
    from_kj: float
    arrive_s: float = math.nan
    """At the stop, or at the end of its queue."""
    entered_s: float = math.nan
    """When it stood in its bay."""
    start_s: float = math.nan
    depart_s: float = math.nan
    length_m: float = math.nan
    energy_kj: float = math.nan
    standing_kj: float = math.nan
    arrive_charge: float = math.nan
    depart_charge: float = math.nan
    depart_payload_kg: float = math.nan
    charged_kj: float = 0.0
    """From the socket."""
    is_late: bool = False


@dataclass
class VehicleDay:
    name: str
    visits: Sequence[Visit]
    at_stops: AtStops
    planned_s: float
    """The plan's clock."""
    served: int = 0
    """How many of `visits` are behind it."""
    legs: list[LegRecord] = field(default_factory=list)
    leg: LegRecord | None = None
    """The one that it is on, until it leaves that leg's stop."""


@dataclass
class _Halt:
    """A vehicle that stands at its stop. It has no `stay` until it has a bay."""

    servicing: Servicing
    booked_s: float
    stay: Stay | None = None
    is_charging: bool = False


class StopKeeper:
    """`load` is called to give a vehicle its new payload, just before it leaves a stop."""

    def __init__(
        self,
        stations: Stations,
        plant_of: Callable[[int], tuple[Plants, int]],
        load: Callable[[int, float], None],
        report: Callable[[Event], None],
        begin_s: float = 0.0,
    ) -> None:
        self.stations, self.begin_s = stations, begin_s
        self.bays = {name: Bays(station.bays) for name, station in stations.by_name.items()}
        self.days: dict[int, VehicleDay] = {}
        self._plant_of, self._load, self._report = plant_of, load, report
        self._halts: dict[int, _Halt] = {}
        self._deadlines_s: dict[int, float] = {}
        self._servicings: dict[tuple[int, AtStops], tuple[Vehicle, Servicing]] = {}

    def memory(self) -> tuple[Any, list[object]]:
        """All that changes in a run, for `recall`; and the parts of it that no longer will."""
        settled: list[object] = [halt.servicing for halt in self._halts.values()]
        for day in self.days.values():
            settled += [day.visits, *(leg.visit if leg is day.leg else leg for leg in day.legs)]
        return (self.bays, self.days, self._halts, self._deadlines_s), settled

    def recall(self, memory: Any) -> None:
        self.bays, self.days, self._halts, self._deadlines_s = memory

    def enrol(
        self, i: int, name: str, visits: Sequence[Visit], depart_s: float, at_stops: AtStops
    ) -> None:
        self.days[i] = VehicleDay(name, visits, at_stops, depart_s)

    def next_visit(self, i: int) -> Visit | None:
        """The one that it drives to or stands at."""
        day = self.days[i]
        return day.visits[day.served] if day.served < len(day.visits) else None

    def ahead(self, i: int) -> list[Visit]:
        """The visits that it has yet to reach."""
        day = self.days[i]
        return list(day.visits[day.served + self.is_halted(i) :])

    def is_halted(self, i: int) -> bool:
        return i in self._halts

    def leaves_s(self, i: int) -> float:
        """For one that has arrived; infinite while it waits for a bay."""
        stay = self._halts[i].stay
        return self.begin_s + stay.leave_s if stay else math.inf

    def replace_ahead(self, i: int, visits: Sequence[Visit]) -> None:
        """If that changes where it is driving to, call `set_off` again."""
        day, before = self.days[i], self.next_visit(i)
        day.visits = [*day.visits[: day.served + self.is_halted(i)], *visits]
        if before and self.next_visit(i) is not before:
            self._release(i, before)

    def set_off(self, i: int, now_s: float, planned: PlannedLeg) -> None:
        """For the next visit. On a leg that has not ended, `planned` is for the rest of it."""
        day, visit = self.days[i], self.next_visit(i)
        assert visit is not None
        distance_m, source_kj = self.meters(i)
        if leg := day.leg:
            so_far = now_s - leg.set_off_s, distance_m - leg.from_m, source_kj - leg.from_kj
            leg.planned = PlannedLeg(*(a + b for a, b in zip(so_far, planned, strict=True)))
            leg.is_late &= leg.visit is visit
            leg.visit, leg.planned_arrive_s = visit, day.planned_s + leg.planned.time_s
            leg.arrive_s = leg.length_m = leg.energy_kj = leg.arrive_charge = math.nan
        else:
            arrive_s, payload_kg = day.planned_s + planned.time_s, self.vehicle(i).payload_kg
            leg = LegRecord(visit, planned, now_s, arrive_s, payload_kg, distance_m, source_kj)
            self._tell(i, now_s, "departed", day.legs[-1].visit.name if day.legs else "")
            day.leg = leg
            day.legs.append(leg)
        if visit.latest_s < math.inf and not leg.is_late:
            self._deadlines_s[i] = self.begin_s + visit.latest_s

    def request_bay(self, i: int) -> int | None:
        """Join the queue of the next visit's station. Gives the bay, once the vehicle has one."""
        bays = self.bays.get(self._leg(i).visit.station)
        return bays.request(i) if bays else 0

    def wait(self, i: int, now_s: float) -> None:
        """It has come to a halt in the queue."""
        if math.isnan((leg := self._leg(i)).arrive_s):
            leg.arrive_s = now_s
            self._tell(i, now_s, "queued", leg.visit.name)

    def arrive(self, i: int, now_s: float) -> None:
        """It stands at its stop, or has reached its goal."""
        day, leg = self.days[i], self._leg(i)
        if self.request_bay(i) is None:
            self.wait(i, now_s)
        distance_m, source_kj = self.meters(i)
        leg.arrive_s = now_s if math.isnan(leg.arrive_s) else leg.arrive_s
        leg.length_m, leg.energy_kj = distance_m - leg.from_m, source_kj - leg.from_kj
        leg.arrive_charge = self._charge(i)
        if leg.visit.is_goal:
            leg.entered_s, day.leg, day.served = now_s, None, day.served + 1
            self._tell(i, now_s, "finished", leg.visit.name)
            return
        self._halts[i] = halt = _Halt(self.servicing(self.vehicle(i), day.at_stops), now_s)
        if not halt.servicing.is_running:
            plants, slot = self._plant_of(i)
            plants.states["active"][slot], plants.states["speed_mps"][slot] = False, 0.0
        self._enter(i, halt, now_s)

    def advance(self, now_s: float) -> list[int]:
        """Gives those whose stop is over."""
        for i, halt in self._halts.items():
            self._book(i, halt, now_s)
        leaving = [i for i in self._halts if self.leaves_s(i) <= now_s + 1e-9]
        for i in leaving:
            self._leave(i, now_s)
        for i, halt in self._halts.items():
            if halt.stay is None:
                self._enter(i, halt, now_s)
        for i in [i for i, deadline_s in self._deadlines_s.items() if deadline_s < now_s]:
            self._be_late(i, now_s)
        return leaving

    def interrupt(self, i: int) -> None:
        """Call off the stop that it stands at, which stays its next visit."""
        leg, (plants, slot) = self._leg(i), self._plant_of(i)
        plants.states["active"][slot] = True
        leg.arrive_s = leg.entered_s = leg.start_s = math.nan
        del self._halts[i]
        self._release(i, leg.visit)

    def drop(self, i: int, now_s: float) -> None:
        """It will get no farther, so it gives up its bay or its place in the queue."""
        if i not in self.days or (leg := self.days[i].leg) is None:
            return
        if self._halts.pop(i, None):
            leg.depart_s = now_s
        self._release(i, leg.visit)
        self.days[i].leg = None
        self.days[i].served += 1

    def vehicle(self, i: int) -> Vehicle:
        """With its present load."""
        plants, slot = self._plant_of(i)
        return plants.vehicles[plants.states["vehicle"][slot]]

    def meters(self, i: int) -> tuple[float, float]:
        """Its odometer in metres, and the kJ that it has drawn."""
        plants, slot = self._plant_of(i)
        return float(plants.states["distance_m"][slot]), plants.ledgers["source_j"][slot] / 1000

    def servicing(self, vehicle: Vehicle, at_stops: AtStops) -> Servicing:
        key = id(vehicle), at_stops
        if key not in self._servicings:
            self._servicings[key] = vehicle, Servicing.of(vehicle, at_stops)
        return self._servicings[key][1]

    def _enter(self, i: int, halt: _Halt, now_s: float) -> None:
        if self.request_bay(i) is None:
            return
        leg, servicing = self._leg(i), halt.servicing
        stored_kj = self._charge(i) * servicing.battery.capacity_kj
        halt.stay = servicing.stay(leg.visit, now_s - self.begin_s, stored_kj)
        leg.entered_s, leg.start_s = now_s, self.begin_s + halt.stay.start_s
        planned = servicing.stay(leg.visit, leg.planned_arrive_s - self.begin_s, stored_kj)
        self.days[i].planned_s = self.begin_s + planned.leave_s
        self._tell(i, now_s, "arrived", leg.visit.name)
        if self._deadlines_s.get(i, math.inf) < leg.start_s:
            self._be_late(i, now_s)
        self._deadlines_s.pop(i, None)

    def _book(self, i: int, halt: _Halt, now_s: float) -> None:
        """What was drawn and what was charged since the last call."""
        servicing, stay = halt.servicing, halt.stay
        plants, slot = self._plant_of(i)
        ledger = plants.ledgers[slot]
        if not servicing.is_running:
            drawn_j = 1000 * servicing.standing_kw * (now_s - halt.booked_s)
            for name in ("source_j", "accessories_j", "climate_j"):
                ledger[name] += drawn_j
            ledger["stored_j"] -= drawn_j
        halt.booked_s = now_s
        if stay and stay.curve and now_s - self.begin_s > stay.plugged_s:
            leg, stored_j = self._leg(i), 1000 * stay.stored_kj(now_s - self.begin_s)
            leg.charged_kj += (stored_j - ledger["stored_j"]) / 1000 / servicing.battery.efficiency
            ledger["stored_j"] = stored_j
            if not halt.is_charging:
                halt.is_charging = True
                self._tell(i, now_s, "charging", leg.visit.name)

    def _leave(self, i: int, now_s: float) -> None:
        day, leg = self.days[i], self._leg(i)
        plants, slot = self._plant_of(i)
        plants.states["active"][slot] = True
        if leg.visit.payload_kg not in (None, leg.payload_kg):
            self._load(i, leg.visit.payload_kg or 0.0)
        leg.depart_s, leg.depart_charge = now_s, self._charge(i)
        leg.depart_payload_kg = self.vehicle(i).payload_kg
        leg.standing_kj = self.meters(i)[1] - leg.from_kj - leg.energy_kj
        del self._halts[i]
        self._release(i, leg.visit)
        day.leg, day.served = None, day.served + 1
        if self.next_visit(i) is None:
            self._tell(i, now_s, "finished", leg.visit.name)

    def _release(self, i: int, visit: Visit) -> None:
        self._deadlines_s.pop(i, None)
        if bays := self.bays.get(visit.station):
            bays.release(i)

    def _be_late(self, i: int, now_s: float) -> None:
        leg, leg_due_s = self._leg(i), self._deadlines_s.pop(i)
        leg.is_late = True
        self._tell(i, now_s, "late", leg.visit.name, f"it was due by {leg_due_s:g} s")

    def _leg(self, i: int) -> LegRecord:
        leg = self.days[i].leg
        assert leg is not None
        return leg

    def _charge(self, i: int) -> float:
        plants, slot = self._plant_of(i)
        return float(plants.ledgers["stored_j"][slot]) / self.vehicle(i).capacity_j

    def _tell(self, i: int, now_s: float, kind: EventKind, place: str, detail: str = "") -> None:
        self._report(Event(now_s, kind, self.days[i].name, place, detail))
