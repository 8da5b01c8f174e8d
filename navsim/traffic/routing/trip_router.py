"""Finds the routes of trips shortly before they depart, by the speeds lately driven."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise, product
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Bools, Floats
from navsim.traffic.routing.routes import RouteTable
from navsim.traffic.routing.travel_times import TravelTimes
from navsim.traffic.rules.records import NONE, Status
from navsim.traffic.state import TrafficState
from roadnet.classes import admits, class_names

if TYPE_CHECKING:
    from planners.road.edge_router import EdgeRouter

Waypoints = Sequence[Sequence[int]]

BATCH_S = 10.0
"""The trips that fall due meanwhile are routed together, at least this often."""
CLOSED_S = 1e6
"""Added for each closed edge, so that only a vehicle with no other way still takes one."""


class TripRouter:
    def __init__(self, state: TrafficState, routes: RouteTable) -> None:
        self._state, self._routes = state, routes
        self._is_trip = np.array([not item.itinerary.edges for item in state.departures], bool)
        self._replans, self._periods_s = self._equip()
        self._batch_s = float(self._periods_s.min(initial=BATCH_S))
        self._routed_s = np.zeros(len(self._is_trip))
        self._next_s, self._next_car = -math.inf, 0
        self._is_closed: Bools | None = None
        self._routers: dict[int, EdgeRouter] = {}
        for car in np.flatnonzero(~self._is_trip).tolist():
            self._routes.start(car, state.departures[car].itinerary.edges)

    def _equip(self) -> tuple[Bools, Floats]:
        """By car: whether it is routed by the traffic, and how often again on its way."""
        state, options = self._state, self._state.options.rerouting
        own = [(item.type.replan_share, item.type.replan_period_s) for item in state.departures]
        shares, periods_s = np.array(own, float).reshape(-1, 2).T
        usual = np.where(self._is_trip, options.trip_share, options.share)
        draws = np.random.default_rng((state.seed, 2)).random(len(shares))
        is_equipped = draws < np.where(np.isnan(shares), usual, shares)
        replans = (self._is_trip | is_equipped) & ~state.sim.cars["has_plant"][: len(shares)]
        periods_s = np.where(np.isnan(periods_s), options.period_s, periods_s)
        return replans, np.where(replans & is_equipped & (periods_s > 0), periods_s, math.inf)

    @cached_property
    def _times(self) -> TravelTimes:
        return TravelTimes(self._state)

    def keep(self, car: int) -> None:
        """Leave the car on the route that it has."""
        self._replans[car] = False

    def replans(self, car: int) -> bool:
        """Whether the car knows the speeds lately driven."""
        return bool(self._replans[car])

    def avoid(self, is_closed: Bools) -> None:
        """Route round these edges from now on, also the cars that already have their routes."""
        state, self._is_closed = self._state, is_closed if is_closed.any() else None
        cars = state.sim.cars[: len(self._replans)]
        is_routed = (cars["leg"] != NONE) & ~cars["has_plant"]
        is_routed &= np.isin(cars["status"], (Status.WAITING, Status.DRIVING))
        barred = [c for c in np.flatnonzero(is_routed).tolist() if self._is_barred(c)]
        driving = [car for car in barred if cars["status"][car] == Status.DRIVING]
        self._reroute(driving)
        waiting = {car: self._routes.anew(car) for car in sorted({*barred} - {*driving})}
        for car, edges in self.fastest(waiting).items():
            if edges is not None and not state.departures[car].itinerary.stop_places:
                self._routes.start(car, edges)

    def update(self, time_s: float) -> None:
        """Call it each tick, before the cars that are due join the queue."""
        if self._next_s < math.inf and self._replans.any():
            self._times.sample(time_s)
        if time_s < self._next_s:
            return
        state, again_s = self._state, self._state.options.rerouting.waiting_period_s
        self._next_s = time_s + self._batch_s if self._replans.any() else math.inf
        due = int(np.searchsorted(state.due_s, time_s + self._batch_s + state.dt_s, "right"))
        waiting = state.queued[state.sim.cars["status"][state.queued] == Status.WAITING]
        waiting = waiting[time_s - self._routed_s[waiting] >= (again_s or math.inf)]
        starting = np.r_[waiting, np.arange(self._next_car, due)].astype(np.int64)
        starting = starting[self._replans[starting] & (self._is_trip[starting] | (again_s > 0))]
        self._next_car, self._routed_s[starting] = due, time_s
        wanted = {car: self._routes.anew(car) for car in starting.tolist()}
        for car, edges in self.fastest(wanted).items():
            if edges is None:
                self._routes.refuse(car, self.describe_failure(car, wanted[car]))
            else:
                self._routes.start(car, edges)
        self._reconsider(time_s)

    def fastest(
        self, wanted: Mapping[int, Waypoints], avoided: Sequence[int] = (), by_limits: bool = False
    ) -> dict[int, list[int] | None]:
        """For each car, the edges that pass its waypoints in order, or None.

        They pass an `avoided` edge only for want of another way. `by_limits` disregards traffic.
        """
        groups = defaultdict(list)
        fixed = {car: self._fixed_start(car, waypoints) for car, waypoints in wanted.items()}
        wanted = {car: waypoints[len(fixed[car]) :] for car, waypoints in wanted.items()}
        for car in wanted:
            kind = self._state.departures[car].type
            top_mps = min(kind.max_speed_mps, kind.desired_speed_mps)
            groups[kind.vehicle_class, top_mps, self._times.opinion(car)].append(car)
        found: dict[int, list[int] | None] = {}
        for (vehicle_class, top_mps, opinion), cars in groups.items():
            times_s = self._times.of_lanes_s(vehicle_class, top_mps, opinion, by_limits)
            if self._is_closed is not None:
                times_s += CLOSED_S * self._is_closed[self._state.graph.lanes["edge"]]
            closed = {lane for edge in avoided for lane in self._state.graph.edge_lanes(edge)}
            closed |= {n for n, to in self._state.barriers.items() if not admits(to, vehicle_class)}
            times_s[list(closed)] += CLOSED_S
            paths = self._paths(vehicle_class, times_s, (wanted[car] for car in cars))
            time_s = self._routers[vehicle_class].timer(times_s)
            found |= {car: self._join(wanted[car], paths, time_s) for car in cars}
        return {car: edges and fixed[car] + edges for car, edges in found.items()}

    def _fixed_start(self, car: int, waypoints: Waypoints) -> list[int]:
        """The edges before the junctions that a car is already bound to cross, jammed or not."""
        if self._state.sim.cars["status"][car] != Status.DRIVING:
            return []
        bound = self._state.bound_edges(car)
        begins_so = [tuple(edges) for edges in waypoints[: len(bound)]] == [(e,) for e in bound]
        return bound[:-1] if begins_so else []

    def describe_failure(self, car: int, waypoints: Waypoints) -> str:
        ids = [f"'{self._state.graph.edge_ids[edges[0]]}'" for edges in waypoints if edges]
        name = " ".join(class_names(self._state.departures[car].type.vehicle_class))
        return f"has no route from edge {' to '.join(ids[:8])}" + f" for {name}" * bool(name)

    def _reconsider(self, time_s: float) -> None:
        """Each car's periods count from its departure."""
        state = self._state
        cars = state.active[self._replans[state.active]]
        last_s = np.maximum(self._routed_s[cars], state.tables.trips["departed_s"][cars])
        is_due = time_s - last_s >= self._periods_s[cars]
        is_due &= state.sim.cars["status"][cars] == Status.DRIVING
        cars, last_s = cars[is_due], last_s[is_due]
        self._routed_s[cars] = time_s - (time_s - last_s) % self._periods_s[cars]
        self._reroute(cars.tolist())

    def _is_barred(self, car: int) -> bool:
        closed = self._is_closed
        return closed is not None and bool(closed[self._routes.edges_left(car)[1:]].any())

    def _reroute(self, cars: list[int]) -> None:
        old = {car: self._routes.edges_left(car) for car in cars}
        wanted: dict[int, Waypoints] = {c: self._routes.onward(c, e[-1]) for c, e in old.items()}
        for car, found in self.fastest(wanted).items():
            if found is not None and found != old[car]:
                self._routes.change(car, found)

    def _paths(
        self, vehicle_class: int, times_s: Floats, all_waypoints: Iterable[Waypoints]
    ) -> dict[tuple[int, int], list[int]]:
        from planners.road.edge_router import EdgeRouter

        if vehicle_class not in self._routers:
            self._routers[vehicle_class] = EdgeRouter(self._state.graph, vehicle_class)
        pairs = [
            pair
            for waypoints in all_waypoints
            for sources, targets in pairwise(waypoints)
            for pair in product(sources, targets)
        ]
        if not pairs:
            return {}
        sources, targets = zip(*pairs, strict=True)
        found = self._routers[vehicle_class].paths(sources, targets, times_s)
        return {
            pair: path.tolist() for pair, path in zip(pairs, found, strict=True) if path is not None
        }

    def _join(
        self,
        waypoints: Waypoints,
        paths: dict[tuple[int, int], list[int]],
        time_s: Callable[[list[int]], float],
    ) -> list[int] | None:
        """The quickest chain of paths through one edge of each waypoint."""
        best = {edge: [edge] for edge in waypoints[0]}
        for sources, targets in pairwise(waypoints):
            if not targets:  # a jump
                continue
            reached = {}
            for target in targets:
                chains = [
                    chain + paths[end, target][1:] if end != target else chain
                    for end, chain in best.items()
                    if end == target or (end, target) in paths
                ]
                if not sources:
                    chains = [[*chain, target] for chain in best.values()]
                if len(chains) > 1:
                    chains.sort(key=time_s)
                if chains:
                    reached[target] = chains[0]
            best = reached
        if len(best) > 1:
            return min(best.values(), key=time_s)
        return next(iter(best.values()), None)
