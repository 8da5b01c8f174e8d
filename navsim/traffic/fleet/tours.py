"""Takes fleet vehicles through their days: leg by leg on the road, and off it at each stop."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from navcore.arrays import Records
from navcore.errors import InputError, NoRouteError
from navsim.events import Event, EventKind
from navsim.fleet.stops.servicing import change_vehicle
from navsim.fleet.stops.stop_keeper import StopKeeper
from navsim.fleet.stops.visits import Stations, Visit
from navsim.traffic.fleet.driving import FleetDriver
from navsim.traffic.fleet.plans.legs import LegStart, RoadLeg, without_vias
from navsim.traffic.fleet.plans.planning import PlannedDay, leg_ends
from navsim.traffic.fleet.plans.route_plans import bumper_ahead_m
from navsim.traffic.fleet.pulling_over import halting_place
from navsim.traffic.fleet.turns.multi_point_turn import ALONG_M, SAME_PLACE_M, AxlePose
from navsim.traffic.rules.records import Status
from navsim.traffic.simulation import NO_EXTERNALS, Traffic
from plant.records import EMPTY, OK, ROLLED_OVER, STATUSES
from plant.vehicle import Vehicle

STUCK_S = 120.0
"""A vehicle that has stood on the road for this long is reported; no red light lasts as long."""
TURNING_PATIENCE_S = 60.0
"""One that has found no gap to turn round in by then drives on, if there is another way."""
_BREAKDOWNS: Mapping[int, EventKind] = {EMPTY: "empty", ROLLED_OVER: "rolled_over"}


@dataclass
class Tour:
    """One vehicle's way through its day."""

    day: PlannedDay
    leg: RoadLeg
    place: LegStart
    """Where it stands off the road; while it drives, where it will."""
    from_m: float = 0.0
    """The plant's distance as the leg began."""
    running_s: float = 0.0
    """For how long the plan has had it warming up."""
    held_s: float = 0.0
    """How long congestion will hold it up, at the end of the leg."""
    is_diverted: bool = False
    """Its route no longer leads to its next visit, so it is to pull over and take another."""
    reason: str = ""
    """Why it gets no farther."""


class Tours:
    """Vehicles are known by their slots. A tick is `drive`, and then `settle`."""

    def __init__(
        self,
        traffic: Traffic,
        days: Sequence[PlannedDay],
        stations: Stations,
        report: Callable[[Event], None],
    ) -> None:
        by_name = {day.journey.name: day for day in days}
        self.traffic, self._report = traffic, report
        self.driver = driver = FleetDriver(traffic, {n: d.first.route for n, d in by_name.items()})
        self.tours = [
            Tour(day, day.first, day.first.end)
            for day in (by_name[traffic.departures[car].name] for car in driver.cars)
        ]
        self.closures = traffic.closures
        plants, loaded = driver.plants, dict[tuple[int, float], Vehicle]()

        def load(slot: int, payload_kg: float) -> None:
            vehicle = traffic.departures[driver.cars[slot]].type.vehicle
            if (key := (id(vehicle), payload_kg)) not in loaded:
                loaded[key] = vehicle.with_payload(payload_kg)
            change_vehicle(plants, slot, loaded[key])
            driver.restyle(slot, loaded[key])

        self.keeper = StopKeeper(stations, lambda i: (plants, i), load, report, traffic.begin_s)
        for slot, day in enumerate(tour.day for tour in self.tours):
            visits, at_stops = day.scheduled.visits, day.router.group.settings.at_stops
            self.keeper.enrol(slot, day.journey.name, visits, day.journey.depart_s, at_stops)
        self.has_begun, self.is_over = np.zeros((2, len(self.tours)), bool)
        self.lowest_charges = np.array([tour.day.router.vehicle.charge for tour in self.tours])
        self._capacities_j = np.array([tour.day.router.vehicle.capacity_j for tour in self.tours])
        self._is_stuck = np.zeros(len(self.tours), bool)
        self.stranded: set[int] = set()
        """Those that wait beside the road, as they have no route to their next visit."""
        self._halted: set[int] = set()
        self._held: dict[int, float] = {}
        """Until when congestion keeps each beside the road, short of its stop."""
        self._to_divert: set[int] = set()
        self._see_to_newcomers()

    @property
    def finished(self) -> bool:
        if not self.stranded or self.closures.will_open:
            return self.traffic.finished
        return self.traffic.has_only(len(self.stranded))

    @property
    def are_over(self) -> bool:
        """Whether no fleet vehicle has more to do."""
        waiting = 0 if self.closures.will_open else len(self.stranded)
        return int(self.is_over.sum()) + waiting == len(self.tours)

    def step(self) -> None:
        self.drive()
        self.settle(NO_EXTERNALS)

    def drive(self) -> None:
        traffic = self.traffic
        if self.closures.reopen(traffic.time_s):
            for slot in sorted(self.stranded):
                self.set_off(slot)
        for slot in sorted(self._to_divert):
            self._pull_over(slot)
        soon_s = traffic.time_s + traffic.dt_s + 1e-6
        self.driver.drive(any(self.keeper.leaves_s(slot) <= soon_s for slot in self._halted))

    def settle(self, externals: Records) -> None:
        traffic, driver = self.traffic, self.driver
        self._halted_through_tick()
        driver.settle(externals)
        self._see_to_newcomers()
        status = traffic.sim.cars["status"][driver.cars]
        has_ended = (status == Status.ARRIVED) | (status == Status.DROPPED)
        for slot in np.flatnonzero(has_ended & ~self.is_over).tolist():
            (self._reach if status[slot] == Status.ARRIVED else self._break_down)(slot)
        stored_j = np.where(self.has_begun, driver.plants.ledgers["stored_j"], math.inf)
        np.minimum(self.lowest_charges, stored_j / self._capacities_j, out=self.lowest_charges)
        if driver.turns.waiting:
            driver.turns.begin()
            self._give_up_turns()
        self._report_troubles()

    def plan(self, slot: int, start: LegStart, visit: Visit, payload_kg: float) -> RoadLeg:
        """A leg, with the vehicle's present charge. One may drive out of a road that is closed."""
        day = self.tours[slot].day
        trip = day.router.trip(start, visit, day.scheduled.trip.goal_heading_rad)
        charge = float(self.driver.plants.ledgers["stored_j"][slot] / self._capacities_j[slot])
        return day.router.leg(trip, payload_kg, charge, self.closures.names_without(start.edge))

    def set_off(self, slot: int) -> None:
        """For one that stands beside the road: begin the leg to its next visit."""
        tour, visit = self.tours[slot], self.keeper.next_visit(slot)
        was_stranded = slot in self.stranded
        self.stranded.discard(slot)
        self._held.pop(slot, None)
        self.driver.turns.cancel(slot)
        tour.is_diverted, tour.reason = False, ""
        if visit is None:
            self._finish(slot)
            return
        try:
            tour.leg = self.plan(slot, tour.place, visit, self.keeper.vehicle(slot).payload_kg)
        except (InputError, NoRouteError) as error:
            tour.reason = f"it has no route to '{visit.name}': {error}"
            self.stranded.add(slot)
            self.driver.plants.states["active"][slot] = False
            if not was_stranded:
                self._tell(slot, "stuck", tour.reason, visit.name)
            return
        self._begin_leg(slot, self.driver.pose(slot))
        self._drive_piece(slot)

    def stands_aside(self, slot: int) -> bool:
        """Whether it is beside the road, with no route to get onto."""
        return slot in self._halted or slot in self.stranded or slot in self._held

    def replace_ahead(self, slot: int, visits: Sequence[Visit]) -> None:
        """Give a vehicle other visits, and another route if its next one changes."""
        before = self.keeper.next_visit(slot)
        self.keeper.replace_ahead(slot, visits)
        if self.keeper.next_visit(slot) is not before or slot in self.stranded:
            self.divert(slot)

    def ahead(self, slot: int) -> list[Visit]:
        """The visits that it has yet to reach, without the via points that it has passed."""
        tour, visits = self.tours[slot], self.keeper.ahead(slot)
        is_on_leg = self.has_begun[slot] and not (slot in self._halted or tour.is_diverted)
        if visits and is_on_leg and slot not in self.stranded:
            driven_m = self.driver.plants.states["distance_m"][slot] - tour.from_m
            visits[0] = without_vias(visits[0], tour.leg, driven_m)
        return visits

    def avoid_closures(self, slot: int) -> None:
        if self.is_over[slot] or self.stands_aside(slot):
            return
        edges = self.traffic.routes.edges_left(self.car(slot))
        edges += [edge for piece in self.tours[slot].leg.pieces[1:] for edge in piece.edges]
        if self.closures.bars(edges):
            self.keeper.replace_ahead(slot, self.ahead(slot))
            self.divert(slot)

    def divert(self, slot: int) -> None:
        self.tours[slot].is_diverted = True
        if slot in self.stranded or slot in self._held:
            self.set_off(slot)
        else:
            self._to_divert.add(slot)

    def remove(self, slot: int) -> None:
        self._end(slot, "it was removed")
        self.driver.remove(slot)
        self._tell(slot, "removed")

    def car(self, slot: int) -> int:
        return int(self.driver.cars[slot])

    def _halted_through_tick(self) -> None:
        traffic = self.traffic
        for slot in self._halted:
            traffic.tables.trips["dwelt_s"][self.car(slot)] += traffic.dt_s
            self.tours[slot].running_s += traffic.dt_s * self.driver.plants.states["active"][slot]
        for slot in self.keeper.advance(traffic.time_s):
            self._halted.discard(slot)
            self.set_off(slot)
        for slot in [slot for slot, until_s in self._held.items() if until_s <= traffic.time_s]:
            del self._held[slot]
            self._halt(slot)

    def _see_to_newcomers(self) -> None:
        for slot in np.flatnonzero(self.driver.has_started & ~self.has_begun).tolist():
            self.has_begun[slot] = True
            if self.keeper.next_visit(slot):
                self._begin_leg(slot)

    def _begin_leg(self, slot: int, standing: AxlePose | None = None) -> None:
        tour, plants = self.tours[slot], self.driver.plants
        planned = tour.day.router.planned(tour.leg, tour.running_s, standing)
        tour.held_s = tour.day.router.held_s(tour.leg)
        tour.place, tour.from_m = tour.leg.end, float(plants.states["distance_m"][slot])
        tour.running_s += planned.time_s
        plants.states["active"][slot] = True
        self.keeper.set_off(slot, self.traffic.time_s, planned)

    def _drive_piece(self, slot: int) -> None:
        """For a parked vehicle: the first piece of its leg that has any length."""
        tour = self.tours[slot]
        while tour.leg.route.length_m < SAME_PLACE_M and tour.leg.rest:
            tour.leg = tour.leg.rest
        if tour.leg.route.length_m < SAME_PLACE_M:
            self._halt(slot)
            return
        tour.from_m = float(self.driver.plants.states["distance_m"][slot])
        self.driver.send(slot, tour.leg.route, tour.leg.edges, leg_ends(tour.leg))
        if turning := self.driver.turns.waiting.get(slot):
            tour.from_m += sum(turning.plan.moves_m)
        self.avoid_closures(slot)

    def _give_up_turns(self) -> None:
        for slot, turning in list(self.driver.turns.waiting.items()):
            tour, visit = self.tours[slot], self.keeper.next_visit(slot)
            if visit is None or self.traffic.time_s < turning.since_s + TURNING_PATIENCE_S:
                continue
            turning.since_s, visit = self.traffic.time_s, self.ahead(slot)[0]
            router, payload_kg = tour.day.router, self.keeper.vehicle(slot).payload_kg
            try:
                leg = self.plan(slot, router.ahead_of(self.driver.pose(slot)), visit, payload_kg)
            except (InputError, NoRouteError):
                continue
            if leg.route.length_m > ALONG_M:  # or it would turn here all the same
                tour.leg = leg
                self._begin_leg(slot)
                self._drive_piece(slot)

    def _pull_over(self, slot: int) -> None:
        """Cut its route short at the first safe place, once it is driving on it."""
        car = self.car(slot)
        if self.traffic.sim.cars["status"][car] == Status.DRIVING:
            self._to_divert.discard(slot)
            self.driver.halt_at(slot, *halting_place(self.traffic, car, self.closures.is_closed))

    def _reach(self, slot: int) -> None:
        """Its car has come to the end of its route."""
        tour, visit = self.tours[slot], self.keeper.next_visit(slot)
        self._to_divert.discard(slot)
        lane = self.traffic.tables.trips["arrival_lane"][self.car(slot)]
        is_as_planned = self.traffic.sim.tracks["edge"][lane] == tour.leg.edges[-1]
        rest = tour.leg.rest if is_as_planned else None
        waits = tour.is_diverted or rest or tour.held_s or self._stays(slot)
        if visit and visit.is_goal and not waits:
            self.keeper.arrive(slot, self.traffic.time_s)
            self.is_over[slot] = True
            return
        lane, s_m = self.driver.park(slot)
        if tour.is_diverted:
            router = tour.day.router
            tour.place = router.place(lane, s_m - bumper_ahead_m(router.vehicle))
            self.set_off(slot)
        elif rest:
            tour.leg = rest
            self._drive_piece(slot)
        elif tour.held_s:
            self._held[slot] = self.traffic.time_s + tour.held_s - 0.5 * self.traffic.dt_s
        else:
            self._halt(slot)

    def _halt(self, slot: int) -> None:
        self.keeper.arrive(slot, self.traffic.time_s)
        if self.keeper.is_halted(slot):
            self._halted.add(slot)
        else:
            self._finish(slot)

    def _finish(self, slot: int) -> None:
        if self.keeper.days[slot].leg:  # the stop that it was driving to was its last
            self.keeper.drop(slot, self.traffic.time_s)
            self._tell(slot, "finished")
        self.is_over[slot] = True
        self.driver.retire(slot, self._stays(slot))

    def _stays(self, slot: int) -> bool:
        return self.tours[slot].day.router.group.settings.stays

    def _break_down(self, slot: int) -> None:
        status = int(self.driver.plants.states["status"][slot])
        if status == OK:
            self._end(slot, "it waited too long, and was left out")
            self._tell(slot, "removed", self.tours[slot].reason)
        else:
            self._end(slot, f"it broke down: {STATUSES[status].replace('_', ' ')}")
            self._tell(slot, _BREAKDOWNS.get(status, "broken_down"), self.tours[slot].reason)

    def _end(self, slot: int, reason: str) -> None:
        self.tours[slot].reason, self.is_over[slot] = reason, True
        self.keeper.drop(slot, self.traffic.time_s)
        for slots in (self.stranded, self._halted, self._to_divert):
            slots.discard(slot)
        self._held.pop(slot, None)

    def _report_troubles(self) -> None:
        traffic, cars = self.traffic, self.driver.cars
        is_stuck = (traffic.sim.cars["standing_s"][cars] >= STUCK_S) & ~self.is_over
        for slot in np.flatnonzero(is_stuck & ~self._is_stuck).tolist():
            self._tell(slot, "stuck", f"it has stood in traffic for {STUCK_S:g} s")
        self._is_stuck = is_stuck
        for pair in traffic.audit.onsets:
            for own, other in (pair, pair[::-1]):
                name = f"'{traffic.departures[other].name}'" if other >= 0 else "another vehicle"
                for slot in np.flatnonzero(cars == own).tolist():
                    self._tell(slot, "collided", f"with {name}")

    def _tell(self, slot: int, kind: EventKind, detail: str = "", place: str = "") -> None:
        name = self.tours[slot].day.journey.name
        self._report(Event(self.traffic.time_s, kind, name, place, detail))
