"""Takes the vehicles that have stops through their day, one leg at a time."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from navcore.arrays import Records
from navcore.kernels.geometry import wrapped
from navsim.crowd.kernels.records import (
    DRIVING,
    DWELLING,
    GONE,
    LEAVING,
    PARKED,
    STRANDED,
    UNROUTED,
    WAITING,
)
from navsim.crowd.navigation.departures import expect
from navsim.crowd.navigation.planning import PlannedTrip, leg_knots, plan_journeys
from navsim.crowd.navigation.rerouting import Rerouter
from navsim.crowd.navigation.roster import Roster, VehicleInfo
from navsim.crowd.simulation import Simulation
from navsim.crowd.stops.bay_layout import bay_points
from navsim.crowd.stops.lanes import Lanes
from navsim.crowd.stops.station_queues import StationQueues
from navsim.events import Event
from navsim.fleet.schema import AtStops
from navsim.fleet.stops.stop_keeper import PlannedLeg, StopKeeper
from navsim.fleet.stops.visits import Stations, Visit, payloads_kg
from planners.requests.trips import Coordinates, Point, Trip
from planners.route import Route
from plant.energy.model import warm_up_j

ON_LEG_M, ON_LEG_RAD = 0.4, 0.1
"""A vehicle this near to the start of a leg that was planned before simply drives it."""
MOST_KEPT_LEGS = 8
"""To one stop: from each bay of the stop before, and from each way of standing there."""
VIA_RADII = 2.0

_LegKey = tuple[Point, tuple[Point, ...], float]


@dataclass
class _Legs:
    """What has been planned for one vehicle."""

    coordinates: Coordinates
    upcoming: Route | None = None
    """Its first leg, until it has entered the scene."""
    by_visit: dict[_LegKey, list[Route]] = field(default_factory=dict)


@dataclass(frozen=True)
class SavedStops:
    state: Any
    settled: list[object]
    """The parts of the state that never change, which its copies share."""

    def copy(self) -> "SavedStops":
        shared = {id(part): part for part in self.settled}
        return SavedStops(deepcopy(self.state, shared), self.settled)


class StopDriver:
    def __init__(
        self,
        simulation: Simulation,
        roster: Roster,
        rerouter: Rerouter,
        stations: Stations,
        report: Callable[[Event], None],
    ) -> None:
        self._sim, self._roster, self._rerouter = simulation, roster, rerouter
        plants = simulation.plants
        self.keeper = StopKeeper(stations, lambda i: (plants, i), roster.change_load, report)
        self.queues = StationQueues(simulation, rerouter, self.keeper)
        self.lanes: Lanes | None = None
        self._legs: dict[int, _Legs] = {}
        self._ids, self._phases = np.zeros(0, int), np.zeros(0, np.int8)

    def save(self) -> SavedStops:
        kept, settled = self.keeper.memory()
        for legs in self._legs.values():
            settled += [legs.upcoming, *chain.from_iterable(legs.by_visit.values())]
        queues = self.queues.by_station, self.queues.approaches
        return SavedStops((kept, queues, self._legs, self._ids, self._phases), settled).copy()

    def load(self, saved: SavedStops) -> None:
        kept, queues, self._legs, self._ids, self._phases = saved.copy().state
        self.queues.by_station, self.queues.approaches = queues
        self.keeper.recall(kept)

    def enrol(self, i: int, journey: PlannedTrip, depart_s: float, at_stops: AtStops) -> None:
        """A vehicle that is lined up on the journey's first leg."""
        name, visits = self._roster.members[i].name, self._at_places(journey)
        self.keeper.enrol(i, name, visits, depart_s, at_stops)
        self._legs[i] = _Legs(journey.trip.coordinates, journey.legs[0])
        self.prepare(self._roster.members[i], journey)
        self._remember(i, journey)

    def prepare(self, member: VehicleInfo, journey: PlannedTrip) -> None:
        """Make room at the journey's stations, or raise."""
        vehicle = self._roster.effective(member.vehicle)
        for visit, leg in dict(zip(self._at_places(journey), journey.legs, strict=True)).items():
            if visit.is_goal:
                continue
            queue = self.queues.queue(visit.station)
            count = len(queue.bays.holders)
            if count > 1 and vehicle.length_m > queue.longest_m and not self._sim.time_s:
                queue.points = []
            if count > 1 and not queue.points:
                pose = leg.path[["x_m", "y_m", "heading_rad"]][-1].item()
                router = self._roster.router(vehicle, member.route)
                queue.points = bay_points(router, visit.station, pose, count)
            queue.longest_m = max(queue.longest_m, vehicle.length_m)

    def before_step(self) -> None:
        sim = self._sim
        for i in self.keeper.advance(sim.time_s):
            self.queues.forget(i)
            self._go_on(i)
            self._phases[np.searchsorted(self._ids, i)] = sim.world.agents["phase"][i]

    def after_step(self) -> None:
        """Tell the keeper what the kernels have done."""
        if len(self._ids) != len(self._legs):
            self._ids = np.array(sorted(self._legs))
            self._phases = np.full(len(self._ids), WAITING, np.int8)
        phases = self._sim.world.agents["phase"][self._ids]
        for i in self._ids[phases != self._phases].tolist():
            self._note_phase(i)
        self._phases = phases

    def interrupt(self, i: int) -> None:
        """Call off the stop that a vehicle stands at. It must come back for it."""
        if i in self._legs and self.keeper.is_halted(i):
            self.keeper.interrupt(i)
            self.queues.forget(i)
            self._head_for(i)

    def forget_legs(self) -> None:
        """They were planned for other vehicles or other ground."""
        for legs in self._legs.values():
            legs.by_visit.clear()

    def ahead(self, i: int) -> list[Visit]:
        """The visits that it has yet to reach, without the vias that it has passed."""
        sim = self._sim
        agent = sim.world.agents[i]
        if i not in self._legs:
            goal = self._written(i, agent["goal_x_m"], agent["goal_y_m"])
            return (
                [] if sim.world.vehicle_stats["arrived"][i] else [Visit(goal, "goal", is_goal=True)]
            )
        ahead = self.keeper.ahead(i)
        if ahead and ahead[0].vias and self.keeper.days[i].leg and not self.keeper.is_halted(i):
            ahead[0] = replace(ahead[0], vias=tuple(v for v in ahead[0].vias if self._passes(i, v)))
        return ahead

    def coordinates(self, i: int) -> Coordinates:
        """Of the points of its visits."""
        return self._legs[i].coordinates if i in self._legs else "map"

    def redirect(self, i: int, visits: Sequence[Visit], leave_now: bool = False) -> None:
        """Give a vehicle other visits in place of those ahead, or raise and change nothing."""
        sim, keeper, roster = self._sim, self.keeper, self._roster
        stays = i in self._legs and keeper.is_halted(i) and not leave_now
        if not visits:
            keeper.replace_ahead(i, [])
            return
        before = keeper.next_visit(i) if i in self._legs and keeper.days[i].leg else None
        journey = self._rerouter.plan_on(i, visits, self.coordinates(i), before if stays else None)
        self.prepare(roster.members[i], journey)
        placed = self._at_places(journey)
        keeps_leg = stays or bool(before and replace(before, vias=placed[0].vias) == placed[0])
        keeps_leg &= not leave_now
        if not keeps_leg:
            self._rerouter.take_leg(i, journey)
        elif not stays:
            placed[0] = before or placed[0]
        expect(sim, i, journey)
        if i not in self._legs:
            if not journey.has_stops:
                return
            keeper.enrol(i, roster.members[i].name, [], sim.time_s, roster.members[i].at_stops)
            self._legs[i] = _Legs("map")
        self._remember(i, journey, keeper.next_visit(i) if stays else None)
        if not keeps_leg and keeper.is_halted(i):
            keeper.interrupt(i)
        keeper.replace_ahead(i, placed)
        if not keeps_leg:
            self.queues.forget(i)
            self._rerouter.bottlenecks.mark(i)
            self._legs[i].upcoming = journey.legs[0]
            if sim.world.agents["phase"][i] != WAITING:
                self._set_off(i, sim.time_s, journey.legs[0])
        self._ids = self._ids[:0]  # so that every phase is looked at again

    def _note_phase(self, i: int) -> None:
        sim, keeper = self._sim, self.keeper
        agent, stats = sim.world.agents[i], sim.world.vehicle_stats[i]
        if (first := self._legs[i].upcoming) and not math.isnan(stats["start_s"]):
            self._set_off(i, float(stats["start_s"]), first)
        if keeper.days[i].leg is None:
            return
        if agent["phase"] == DWELLING and not keeper.is_halted(i):
            self.queues.arrive(i)
            keeper.arrive(i, sim.time_s)
            agent["resume_s"] = keeper.leaves_s(i)
            stats["stops"] += 1
        elif stats["arrived"]:
            keeper.arrive(i, sim.time_s)
        elif agent["phase"] in (STRANDED, LEAVING, GONE, UNROUTED):
            self.queues.forget(i)
            keeper.drop(i, sim.time_s)

    def _go_on(self, i: int) -> None:
        sim, roster = self._sim, self._roster
        agent, stats = sim.world.agents[i], sim.world.vehicle_stats[i]
        if (visit := self.keeper.next_visit(i)) is None:
            agent["phase"] = PARKED if agent["stays"] else LEAVING
            stats["arrived"], stats["end_s"] = True, sim.time_s
            return
        agent["phase"] = DRIVING
        for leg in self._candidates(i, visit):
            knots = leg_knots(leg, roster.vehicle(i).driving, not visit.is_goal)
            if self._rerouter.begin_leg(i, knots, self._starts_here(i, leg.path[0])):
                self._set_off(i, sim.time_s, leg)
                return
        self._rerouter.give_up(i, f"it found no way from its stop to '{visit.name}'")

    def _candidates(self, i: int, visit: Visit) -> list[Route]:
        """A leg that was planned from just this pose, or else a new one and then any other."""
        legs, state = self._legs[i], self._sim.fleet.states[i]
        key = visit.point, visit.vias, self._roster.vehicle(i).payload_kg
        known = legs.by_visit.setdefault(key, [])
        if fitting := [leg for leg in known if self._starts_here(i, leg.path[0])]:
            return fitting[-1:]
        here, heading_rad = (
            self._written(i, state["x_m"], state["y_m"]),
            float(state["heading_rad"]),
        )
        trip = Trip(here, visit.point, start_heading_rad=heading_rad, coordinates=legs.coordinates)
        journey = PlannedTrip(trip, [visit], may_reverse_out=True)
        plan_journeys([(journey, self._roster.planners_of(i))])
        known[:] = [*known[1 - MOST_KEPT_LEGS :], *(self._in_lane(i, leg) for leg in journey.legs)]
        return known[::-1]

    def _in_lane(self, i: int, leg: Route) -> Route:
        return self.lanes.beside(self._roster.router_of(i), leg) if self.lanes else leg

    def _starts_here(self, i: int, point: Records) -> bool:
        state = self._sim.fleet.states[i]
        apart_m = math.hypot(point["x_m"] - state["x_m"], point["y_m"] - state["y_m"])
        turn_rad = wrapped(float(point["heading_rad"] - state["heading_rad"]))
        return apart_m < ON_LEG_M and abs(turn_rad) < ON_LEG_RAD

    def _set_off(self, i: int, now_s: float, leg: Route) -> None:
        """Each leg was planned as a trip of its own, but the vehicle warms up once."""
        sim, energy_kj = self._sim, leg.energy_kj
        train = sim.fleet.models.view(np.recarray)[sim.fleet.states["vehicle"][i]].energy.train
        if train.warm_up_j:
            warm_share = sim.fleet.ledgers["warm_up_j"][i] / train.warm_up_j
            energy_kj -= warm_share * warm_up_j(train, leg.time_s) / 1000
        self._legs[i].upcoming = None
        self.keeper.set_off(i, now_s, PlannedLeg(leg.time_s, leg.length_m, energy_kj))
        self._head_for(i)

    def _head_for(self, i: int) -> None:
        visit = self.keeper.next_visit(i)
        if visit and not visit.is_goal:
            self.queues.head_for(i, visit.station)

    def _remember(self, i: int, journey: PlannedTrip, after: Visit | None = None) -> None:
        """`after` is the stop that it stands at, whose load the first leg carries."""
        visits = [after, *journey.visits] if after else journey.visits
        loads_kg = list(payloads_kg(self._roster.vehicle(i), visits))[bool(after) :]
        for visit, leg, load_kg in zip(journey.visits, journey.legs, loads_kg, strict=True):
            known = self._legs[i].by_visit.setdefault((visit.point, visit.vias, load_kg), [])
            if not any(leg is other for other in known):
                known.append(leg)

    def _at_places(self, journey: PlannedTrip) -> list[Visit]:
        """With a station for every stop, so that those who share a place queue for it."""
        placed = {
            visit: visit
            if visit.station or visit.is_goal
            else replace(
                visit, station="{:.0f} {:.0f}".format(*leg.path[["x_m", "y_m"]][-1].item())
            )
            for visit, leg in dict(zip(journey.visits, journey.legs, strict=True)).items()
        }
        return [placed[visit] for visit in journey.visits]

    def _passes(self, i: int, via: Point) -> bool:
        frame, path = self._sim.costmaps.terrain.frame, self._sim.path(i)
        x_m, y_m = frame.to_world(*frame.from_written([via], self.coordinates(i)))
        radius_m = self._roster.vehicle(i).turning_radius_m
        return bool(np.hypot(path["x_m"] - x_m, path["y_m"] - y_m).min() < VIA_RADII * radius_m)

    def _written(self, i: int, x_m: float, y_m: float) -> Point:
        return self._sim.costmaps.terrain.frame.as_written(x_m, y_m, self.coordinates(i))
