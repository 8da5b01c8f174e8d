"""Traffic on a lane graph, tick by tick."""

import math

import numpy as np

from navcore.arrays import Records, aligned_zeros
from navcore.kernels.pinning import PinnedCalls
from navsim.entities import Entity, EntityState
from navsim.traffic.audit import Audit
from navsim.traffic.demand import Demand
from navsim.traffic.external_vehicles import (
    PROXIES_PER_EXTERNAL,
    ExternalVehicle,
    Proxies,
    lay_proxies,
    lift_proxies,
)
from navsim.traffic.management.closures import TimedClosures
from navsim.traffic.management.lights import TrafficLights
from navsim.traffic.management.speed_signs import SpeedSigns
from navsim.traffic.options import TrafficOptions
from navsim.traffic.routing.rerouters import Rerouters
from navsim.traffic.routing.routes import RouteTable
from navsim.traffic.routing.trip_router import TripRouter
from navsim.traffic.rules.entering import enter_road, queue_due
from navsim.traffic.rules.lanes.changes import change_lanes
from navsim.traffic.rules.motion import move_cars
from navsim.traffic.rules.outside import fill_states, lift_car
from navsim.traffic.rules.records import NONE, TOLERANCE_S, Sim, Status
from navsim.traffic.rules.speeds import plan_speeds
from navsim.traffic.setup.tables import blank_cars, grown
from navsim.traffic.state import TrafficState
from roadnet.graph import LaneGraph

NO_EXTERNALS = ExternalVehicle.zeros(0)
SPARE_VISITS, SPARE_VISITS_PER_CAR = 1024, 2
ABSENT_CHANNELS = ("roll_rad", "steer_rad", "tire_use", "load_transfer")


class Traffic:
    """A run from `begin_s`. Cars are numbered in the order in which they are due.

    A tick is `plan`, in which drivers choose their speeds, and `move`; whatever is moved from
    outside goes between the two. `step` does both.
    """

    def __init__(
        self,
        graph: LaneGraph,
        demand: Demand,
        options: TrafficOptions | None = None,
        *,
        dt_s: float = 1.0,
        seed: int = 0,
        begin_s: float = 0.0,
        end_s: float = math.inf,
        externals: Records = NO_EXTERNALS,
    ) -> None:
        options, dt_s, begin_s = options or TrafficOptions(), float(dt_s), float(begin_s)
        state = self.state = TrafficState(graph, demand, options, dt_s, seed, begin_s, end_s)
        self.graph, self.roads, self.departures = graph, state.roads, state.departures
        self.tables = state.tables
        self.dt_s, self.seed, self.begin_s, self.time_s = dt_s, seed, begin_s, begin_s
        self.tick = 0
        self.lights = TrafficLights(graph, self.roads, begin_s, dt_s, options.signals_off)
        self.audit = Audit(self.roads.cell_count)
        self._signs = SpeedSigns(state, demand.speed_signs)
        self._signs.switch(begin_s)
        self.routes = RouteTable(state)
        self.routing = TripRouter(state, self.routes)
        self.closures = TimedClosures(graph, self.routing)
        self._rerouters = Rerouters(state, self.routes, self.routing, demand.rerouters)
        self._rerouters.switch(begin_s)
        self._run = self.sim.run[0]
        self._call = PinnedCalls().call
        self._next_due = 0
        self._in_flow = np.array([item.journey.flow is not None for item in self.departures], bool)
        self.externals, self._laid_count = NO_EXTERNALS, 0
        self._crossed = np.zeros(len(self.departures) + SPARE_VISITS, np.int32)
        self._states = EntityState.zeros(len(self.departures))
        self._entities: list[Entity] = []
        self.lights.switch(begin_s)
        self._top_up_visits()
        self.place_externals(externals)
        self._admit()

    def step(self, externals: Records = NO_EXTERNALS) -> None:
        """Advance by a tick. `externals` are `ExternalVehicle` records, as they are at its end."""
        self.plan()
        self.move(externals)

    def plan(self) -> None:
        self._run["tick"] = self.tick = self.tick + 1
        self._run["time_s"] = self.time_s = round(self.begin_s + self.tick * self.dt_s, 9)
        self._top_up_visits()
        self.lights.switch(self.time_s)
        self._signs.switch(self.time_s)
        self._rerouters.switch(self.time_s)
        self._call(plan_speeds, self.state.sim)

    def move(self, externals: Records = NO_EXTERNALS, reserved: Records = NO_EXTERNALS) -> None:
        """Drivers keep off the `reserved` boxes too, but to touch one is no collision."""
        bodies = externals
        if len(reserved):
            externals = np.concatenate([bodies, reserved], dtype=bodies.dtype)
        if self._laid_count:
            self.place_externals(NO_EXTERNALS)
        if count := self._call(move_cars, self.state.sim, self.tables, self._crossed):
            self.audit.count_violations(
                self.lights.tables, self.roads.tracks, self._crossed[:count]
            )
        self.place_externals(externals)
        self._call(change_lanes, self.state.sim, self.tables)
        self._admit()
        if len(externals) and externals["has_car"].any():
            self.place_externals(externals)  # their cars may have changed lanes
        self.audit.count_contacts(self.sim, self.tables.points, bodies)

    def place_externals(self, externals: Records) -> None:
        """Replace all external vehicles by these."""
        first = len(self.departures)
        if self._laid_count:
            lift_proxies(self.sim, np.arange(first, first + self._laid_count, dtype=np.int32))
        self.externals, self._laid_count = externals, 0
        if len(externals) == 0:
            return
        missing = first + PROXIES_PER_EXTERNAL * len(externals) - len(self.sim.cars)
        if missing > 0:
            self._add_proxies(2 * missing)
        rows = np.arange(first, len(self.sim.cars), dtype=np.int32)
        proxies = Proxies(self.graph.grid, self.roads.lane_track, self.tables.points, rows)
        self._laid_count = lay_proxies(self.sim, proxies, externals)

    @property
    def sim(self) -> Sim:
        return self.state.sim

    @property
    def finished(self) -> bool:
        return self.has_only(0)

    def has_only(self, count: int) -> bool:
        """Whether this many cars are in the scene, and no more will come."""
        if self._run["active_count"] != count or self._run["queue_count"]:
            return False
        to_come = self.sim.cars["status"][self._next_due : len(self.departures)]
        return not len(to_come) or (to_come[0] != Status.WAITING and Status.WAITING not in to_come)

    @property
    def expects_entries(self) -> bool:
        """Whether a car may get onto the road in the coming tick."""
        due_s = self.state.due_s[self._next_due :][:1]
        is_due = (due_s <= self.time_s + self.dt_s + TOLERANCE_S).any()
        return bool(self._run["queue_count"] or is_due)

    def rejoin(self, car: int) -> None:
        """Have a parked car get back onto its track as soon as there is room."""
        self.tables.queue[self._run["queue_count"]] = car
        self._run["queue_count"] += 1

    def keep_in_scene(self, car: int) -> None:
        """Undo a car's arrival. The active cars are in the order of their departures."""
        active, entity = self.state.active, self.sim.cars["entity"]
        longer = np.insert(active, entity[active].searchsorted(entity[car]), car)
        self.sim.active[: len(longer)], self._run["active_count"] = longer, len(longer)
        self.tables.trips["arrived_s"][car] = math.nan

    def take_out(self, car: int, status: Status) -> None:
        """End a car's journey, wherever it is."""
        if self.sim.cars["status"][car] == Status.DRIVING:
            lift_car(self.sim, car)
        self.sim.cars["status"][car] = status
        self.sim.spaces["car"][self.sim.spaces["car"] == car] = NONE
        for name, cars in (("active_count", self.state.active), ("queue_count", self.state.queued)):
            kept = cars[cars != car]
            cars[: len(kept)], self._run[name] = kept, len(kept)

    def states(self) -> Records:
        """`EntityState` of the cars in the scene, in a buffer that the next call reuses."""
        return self._states[: self._call(fill_states, self.state.sim, self.tables, self._states)]

    def entities(self) -> list[Entity]:
        """The cars that have departed, in that order."""
        known = len(self._entities)
        if known < self._run["inserted"]:
            ids = self.sim.cars["entity"][: self._next_due]
            fresh = np.flatnonzero(ids >= known)
            self._entities += map(self._entity, fresh[np.argsort(ids[fresh])].tolist())
        return self._entities

    def _admit(self) -> None:
        """Queue the cars that have fallen due, and let on whoever fits."""
        self.routing.update(self.time_s)
        timetable = self.state.due_s, self._in_flow, self._next_due
        self._next_due = self._call(queue_due, self.state.sim, self.tables.queue, *timetable)
        if self._run["queue_count"]:
            self._top_up_visits()
            self._call(enter_road, self.state.sim, self.tables)
        self._rerouters.divert(self.time_s)

    def _top_up_visits(self) -> None:
        """Kernels cannot allocate. A car that found no visit free would brake for nothing."""
        run = self._run
        cars = run["active_count"] + run["queue_count"] + self._laid_count
        wanted = SPARE_VISITS + SPARE_VISITS_PER_CAR * cars
        if run["free_visit_count"] < wanted:
            old = len(self.sim.visits)
            visits = grown(self.sim.visits, old + wanted)
            visits["next"][old:] = np.r_[old + 1 : len(visits), run["free_visit"]]
            run["free_visit"] = old
            run["free_visit_count"] += len(visits) - old
            self.state.sim = self.sim._replace(visits=visits)

    def _add_proxies(self, count: int) -> None:
        cars, drivers = self.sim.cars, self.sim.drivers
        added = blank_cars(len(cars), count, drivers, len(drivers) - 1)
        added["status"] = Status.PROXY
        longer = aligned_zeros(len(cars) + count, cars.dtype)
        self.state.sim = self.sim._replace(cars=np.concatenate([cars, added], out=longer))

    def _entity(self, car: int) -> Entity:
        departure = self.departures[car]
        kind, plant = departure.type, departure.journey.plant
        size_m = kind.length_m, kind.width_m, kind.height_m
        absent = () if plant else ABSENT_CHANNELS
        return Entity(
            departure.name, kind.name, plant or "traffic", *size_m, -size_m[0] / 2, absent
        )
