"""Rerouters: they close roads and lanes for a time, and divert the vehicles that pass them."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from navsim.traffic.demand import END_HERE, KEEP_GOAL, Diversion, Itinerary, LaneStop, Mix, Rerouter
from navsim.traffic.routing.routes import RouteTable
from navsim.traffic.routing.trip_router import TripRouter
from navsim.traffic.routing.waypoints import Edges
from navsim.traffic.rules.records import NONE, STOP_MARGIN_M, TOLERANCE_S, Status
from navsim.traffic.setup.departures import Picker
from navsim.traffic.state import TrafficState
from roadnet.classes import ALL_CLASSES

PARKING_MEMORY_S = 600.0
"""How long a driver remembers that a parking area was full. It is SUMO's figure."""
_OF_PLACE = ("lane", "start_m", "end_m", "area", "parking", "charge_w", "charge_delay_s")


class Rerouters:
    def __init__(
        self, state: TrafficState, routes: RouteTable, routing: TripRouter, all: Sequence[Rerouter]
    ) -> None:
        self._state, self._routes, self._routing, self._all = state, routes, routing, all
        self._picker = Picker(np.random.default_rng((state.seed, 3)))
        self._on_edge: defaultdict[int, list[int]] = defaultdict(list)
        self._now: dict[int, list[Diversion]] = {}
        """By rerouter."""
        self._is_watched = np.zeros(len(state.graph.edges) if all else 0, bool)
        self._dealt_with: dict[tuple[int, int], float] = {}
        """By car and rerouter: the odometer at the end of the edge where it last had its turn."""
        self._seen_full_s: dict[tuple[int, str], float] = {}
        times = {t for one in all for item in one.diversions for t in (item.begin_s, item.end_s)}
        self._changes_s = sorted(times, reverse=True)
        for index, rerouter in enumerate(all):
            for edge in rerouter.edges:
                self._on_edge[edge].append(index)

    def switch(self, time_s: float) -> None:
        """Begin and end the diversions. Call it before the drivers choose their speeds."""
        time_s += TOLERANCE_S
        if not self._changes_s or self._changes_s[-1] > time_s:
            return
        while self._changes_s and self._changes_s[-1] <= time_s:
            self._changes_s.pop()
        self._now, self._is_watched[:] = {}, False
        lanes: defaultdict[int, int] = defaultdict(lambda: ALL_CLASSES)
        for index, rerouter in enumerate(self._all):
            for item in rerouter.diversions:
                if not item.begin_s <= time_s < item.end_s:
                    continue
                self._now.setdefault(index, []).append(item)
                self._is_watched[list(rerouter.edges)] = True
                edge_lanes = self._state.graph.edge_lanes
                whole = [(n, allowed) for e, allowed in item.closed_edges for n in edge_lanes(e)]
                for lane, allowed in (*whole, *item.closed_lanes):
                    lanes[lane] &= allowed
        self._routes.restrict(
            {n: allowed for n, allowed in lanes.items() if allowed != ALL_CLASSES}
        )

    def divert(self, time_s: float) -> None:
        """Call it once the cars have moved."""
        if not self._now:
            return
        sim, cars = self._state.sim, self._state.active
        cars = cars[(sim.cars["status"][cars] == Status.DRIVING) & ~sim.cars["has_plant"][cars]]
        legs, pos_m = sim.cars["leg"][cars], sim.cars["pos_m"][cars]
        is_on_lane = sim.tracks["to_lane"][sim.cars["track"][cars]] == NONE
        # An edge that it has driven all along in this tick counts too.
        lengths_m, spare_m = sim.tracks["length_m"], sim.cars["moved_m"][cars] - pos_m
        has_left = is_on_lane & ~sim.legs["last"][legs - 1]
        has_left &= lengths_m[sim.legs["first_lane"][legs - 1]] < spare_m
        is_fresh = lengths_m[sim.legs["first_lane"][legs]] < spare_m
        for is_there, back in ((has_left, 1), (is_on_lane | is_fresh, 0)):
            edges = sim.legs["edge"][legs - back]
            for row in np.flatnonzero(is_there & self._is_watched[edges]).tolist():
                for index in self._on_edge[edges[row]]:
                    self._meet(int(cars[row]), index, back > 0 or not is_on_lane[row], time_s)

    def _meet(self, car: int, index: int, has_left: bool, time_s: float) -> None:
        """A car has one turn each time that it drives along the edge."""
        state, rerouter = self._state, self._all[index]
        row, kind = state.sim.cars[car], state.departures[car].type
        if index not in self._now or (rerouter.types and kind.name not in rerouter.types):
            return
        is_done = row["odometer_m"] <= self._dealt_with.get((car, index), -math.inf) + STOP_MARGIN_M
        item = next((item for item in self._now[index] if self._concerns(car, item, is_done)), None)
        if item is None or row["waiting_s"] < rerouter.waited_s:
            return
        left_m = state.sim.tracks["length_m"][row["track"]] - row["pos_m"]
        self._dealt_with[car, index] = row["odometer_m"] + (
            2 * row["moved_m"] if has_left else left_m
        )
        if rerouter.probability < 1 and self._picker.random.random() >= rerouter.probability:
            return
        if item.parking:
            self._park_elsewhere(car, item, time_s)
        elif item.routes:
            self._take_route(car, self._picker.pick(item.routes))
        else:
            self._go_round(car, item)

    def _concerns(self, car: int, item: Diversion, is_done: bool) -> bool:
        if item.parking:
            return self._sees_full(car, item, is_done)
        if is_done or item.goals or item.routes:
            return not is_done
        lanes = self._state.graph.lanes
        closed = {edge for edge, _ in item.closed_edges}
        closed |= {int(lanes["edge"][lane]) for lane, _ in item.closed_lanes}
        return not closed.isdisjoint(self._routes.edges_left(car))

    def _route(self, car: int, waypoints: Sequence[Edges], item: Diversion) -> list[int] | None:
        """None if every way passes a closed edge."""
        closed = [edge for edge, _ in item.closed_edges]
        edges = self._routing.fastest({car: waypoints}, closed, not self._routing.replans(car))[car]
        bound = len(self._state.bound_edges(car))
        return edges if edges and {*closed}.isdisjoint(edges[bound:]) else None

    def _go_round(self, car: int, item: Diversion) -> None:
        """With closed edges, only those who cannot get to their own goal are given another."""
        old = self._routes.edges_left(car)
        closed = dict(item.closed_edges)
        if closed and closed.keys().isdisjoint(old):
            return
        goals = self._in_drawn_order(item.goals) if item.goals else [KEEP_GOAL]
        for goal in [old[-1], *goals] if closed and old[-1] not in closed else goals:
            is_cut_off = goal in (KEEP_GOAL, old[-1]) and closed.get(old[-1]) == ALL_CLASSES
            edge = old[-1] if goal == KEEP_GOAL else goal
            if goal == END_HERE or is_cut_off:
                edge = self._state.bound_edges(car)[-1]
            if edges := self._route(car, self._routes.onward(car, edge), item):
                if edges != old:
                    self._routes.change(car, edges)
                if goal == END_HERE:
                    row = self._state.sim.cars[car]
                    row["arrival_m"] = (row["pos_m"] if edge == old[0] else 0.0) - STOP_MARGIN_M
                return

    def _in_drawn_order(self, mix: Mix[int]) -> list[int]:
        keys = self._picker.random.exponential(size=len(mix.items)) / mix.weights
        return [mix.items[place] for place in np.argsort(keys)]

    def _take_route(self, car: int, route: Itinerary) -> None:
        """It must lead on from where the car is. Stops that are not on it are given up."""
        bound, edges = self._state.bound_edges(car), list(route.edges)
        first = next((n for n in range(len(edges)) if edges[n : n + len(bound)] == bound), None)
        if first is not None:
            own = [stop.later(self._state.departures[car].due_s) for stop in route.stops]
            stops = self._routes.on_the_way(
                car, edges[first:], [*self._routes.stops_left(car), *own]
            )
            self._routes.change(car, edges[first:], stops)

    def _sees_full(self, car: int, item: Diversion, is_done: bool) -> bool:
        """Its next stop is in a full area, which it sees from afar or has come to."""
        row, rows = self._state.sim.cars[car], self._state.sim.scheduled_stops
        if row["stop"] == NONE or row["dwell_until_s"] > -math.inf:
            return False
        stop = self._routes.stop(row["stop"])
        is_seen = [is_seen for other, is_seen in item.parking if other.area == stop.area]
        is_there = rows["leg"][row["stop"]] == row["leg"]
        return bool(is_seen) and (is_there or (is_seen[0] and not is_done)) and self._is_full(stop)

    def _is_full(self, stop: LaneStop) -> bool:
        """One who is only waiting to pull out does not count."""
        assert stop.area
        cars = self._routes.spaces(stop.area)["car"]
        return bool(
            ((cars != NONE) & (self._state.sim.cars["dwell_until_s"][cars] > -math.inf)).all()
        )

    def _park_elsewhere(self, car: int, item: Diversion, time_s: float) -> None:
        """In the nearest area that it does not know to be full."""
        state, stops = self._state, self._routes.stops_left(car)
        at = stops.index(planned := self._routes.stop(state.sim.cars["stop"][car]))
        old, lanes = self._routes.edges_left(car), state.graph.lanes
        ends_there = at == len(stops) - 1 and old[-1] == lanes["edge"][planned.lane]
        ends_there &= planned.start_m <= state.sim.cars["arrival_m"][car] <= planned.end_m
        options = []
        for other, is_seen in item.parking:
            assert other.area
            is_here = lanes["edge"][other.lane] == old[0] or other.area == planned.area
            if (is_seen or is_here) and self._is_full(other):
                self._seen_full_s[car, other.area.name] = time_s
                continue
            since_s = time_s - self._seen_full_s.get((car, other.area.name), -math.inf)
            if is_seen or is_here or since_s >= PARKING_MEMORY_S:
                place = {name: getattr(other, name) for name in _OF_PLACE}
                before = [*stops[:at], planned._replace(**place)]
                edge = int(lanes["edge"][other.lane])
                if way := self._route(car, self._routes.onward(car, edge, before), item):
                    way_m = lanes["length_m"][state.graph.edges["first_lane"][way[:-1]]].sum()
                    options.append((way_m + other.start_m, edge, [*before, *stops[at + 1 :]]))
        for _, edge, new in sorted(options, key=lambda option: option[0]):
            waypoints = self._routes.onward(car, edge if ends_there else old[-1], new)
            if edges := self._route(car, waypoints, item):
                self._routes.change(car, edges, new)
                if ends_there:
                    state.sim.cars["arrival_m"][car] = new[-1].end_m - STOP_MARGIN_M
                return
