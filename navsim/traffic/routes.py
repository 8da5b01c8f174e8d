"""Gives cars their routes: checks them, lays them out as legs, and places the stops on them."""

import math
from collections.abc import Sequence

import numpy as np

from navcore.errors import InputError, warn
from navsim.traffic.demand import Stop
from navsim.traffic.rules.lanes.choice import choose_lanes
from navsim.traffic.rules.outside import renew_way
from navsim.traffic.rules.records import NONE, STOP_MARGIN_M, LaneRule, Status
from navsim.traffic.setup.tables import grown
from navsim.traffic.state import TrafficState
from roadnet.classes import admits, class_names
from roadnet.runs import run_starts

Goals = tuple[tuple[int, int, float], ...]
"""Lanes that a route must use: the place in the route, the lane, and how far along it."""


class RouteTable:
    """Cars with the same route, class and goals share one run of legs."""

    def __init__(self, state: TrafficState) -> None:
        self._state, self._graph = state, state.graph
        self._laid: dict[tuple[tuple[int, ...], int, Goals], tuple[int, int]] = {}
        self._leg_count = self._choice_count = self._stop_count = 0
        self._warned: set[str] = set()
        self._random = np.random.default_rng((state.seed, 1))

    def start(self, car: int, edges: Sequence[int]) -> None:
        """Give a waiting car its whole route, with its stops and its ends."""
        state, departure = self._state, self._state.departures[car]
        ends = departure.journey.ends
        has_stops = departure.itinerary.stops or departure.journey.stops
        stops = departure.stops if has_stops else []
        self.assign(car, edges, stops, departure.itinerary.stop_places)
        if ends.lane_rule == LaneRule.GIVEN:
            state.tables.trips["depart_lane"][car] = self._lane(car, edges[0], ends.lane, "depart")

    def assign(
        self, car: int, edges: Sequence[int], stops: Sequence[Stop], places: Sequence[int] = ()
    ) -> None:
        """Raises before it changes the car."""
        state, departure = self._state, self._state.departures[car]
        ends, places = departure.journey.ends, places or self._stop_places(car, edges, stops)
        goals = [(place, stop.lane, stop.end_m) for place, stop in zip(places, stops, strict=True)]
        if ends.arrival_lane != NONE:
            lane = self._lane(car, edges[-1], ends.arrival_lane, "arrive")
            goals.append((len(edges) - 1, lane, 0.0))
        key = (tuple(edges), departure.type.vehicle_class, tuple(goals))
        if key not in self._laid:
            self._laid[key] = self._lay_out(*key)
        first, broken = self._laid[key]
        if broken != NONE:
            self._report_gap(car, edges, broken - first)
        row = state.sim.cars[car]
        row["leg"], row["stop"] = first, self._add_stops(first, places, stops)
        length_m = self._graph.lanes["length_m"][self._graph.edges["first_lane"][edges[-1]]]
        arrival_m = ends.arrival_m + length_m * (ends.arrival_m < 0)
        if math.isnan(arrival_m):
            arrival_m = length_m * self._random.random()
        row["arrival_m"] = min(max(arrival_m, 0.0), length_m) - STOP_MARGIN_M

    def change(self, car: int, edges: Sequence[int]) -> None:
        """Give a driving car a route that begins with its `bound_edges`."""
        self.assign(car, edges, self.stops_left(car))
        self._state.tables.trips["reroutes"][car] += 1
        renew_way(self._state.sim, car)

    def edges_left(self, car: int) -> list[int]:
        """From the edge that the car is on or has just left."""
        legs, first = self._state.sim.legs, int(self._state.sim.cars["leg"][car])
        last = first
        while not legs["last"][last]:
            last += 1
        return legs["edge"][first : last + 1].tolist()

    def stops_left(self, car: int) -> list[Stop]:
        rows, row = self._state.sim.scheduled_stops, int(self._state.sim.cars["stop"][car])
        stops = []
        while row != NONE:
            stops.append(Stop(*(rows[name][row].item() for name in Stop._fields)))
            row = NONE if rows["last"][row] else row + 1
        return stops

    def refuse(self, car: int, problem: str) -> None:
        """Raise, or drop the car if route errors are to be ignored."""
        self._complain(car, problem, "vehicles that have no route are left out")
        self._state.sim.cars["status"][car] = Status.DROPPED

    def _complain(self, car: int, problem: str, consequence: str) -> None:
        departure = self._state.departures[car]
        if not self._state.options.ignore_route_errors:
            raise InputError(
                f"{departure.where} {problem}; correct its route, or set ignore-route-errors"
            )
        if consequence not in self._warned:
            self._warned.add(consequence)
            warn(f"{departure.where} {problem}; {consequence}")

    def _report_gap(self, car: int, edges: Sequence[int], place: int) -> None:
        graph, mask = self._graph, self._state.departures[car].type.vehicle_class
        name = " ".join(class_names(mask)) or "any class"
        lanes = graph.lanes["allowed"][graph.edge_lanes(edges[place])]
        if place + 1 < len(edges) and admits(lanes, mask).any():
            ids = graph.edge_ids[edges[place]], graph.edge_ids[edges[place + 1]]
            problem = f"has no connection from edge '{ids[0]}' to '{ids[1]}' for {name}"
            self._complain(car, problem, "vehicles teleport over such gaps")
        else:
            self.refuse(car, f"may not use edge '{graph.edge_ids[edges[place]]}' as {name}")

    def _lane(self, car: int, edge: int, index: int, verb: str) -> int:
        lanes, departure = self._graph.edge_lanes(edge), self._state.departures[car]
        allowed = self._graph.lanes["allowed"]
        if index < len(lanes) and admits(allowed[lanes[index]], departure.type.vehicle_class):
            return lanes[index]
        name = self._graph.edge_ids[edge]
        self.refuse(car, f"cannot {verb} on lane {index} of edge '{name}', which it may not use")
        return lanes[0]

    def _stop_places(self, car: int, edges: Sequence[int], stops: Sequence[Stop]) -> list[int]:
        places, place, passed_m = [], 0, 0.0
        for stop in stops:
            edge = self._graph.lanes["edge"][stop.lane]
            place += edges[place] == edge and stop.end_m < passed_m
            while place < len(edges) and edges[place] != edge:
                place += 1
            if place == len(edges):
                raise InputError(
                    f"{self._state.departures[car].where} has a stop on lane "
                    f"'{self._graph.lane_ids[stop.lane]}', which its route does not reach after "
                    "the stop before; put the stops in the order of the route"
                )
            places.append(place)
            passed_m = stop.end_m
        return places

    def _lay_out(self, edges: tuple[int, ...], vehicle_class: int, goals: Goals) -> tuple[int, int]:
        state, rows = self._state, self._graph.edges.take(edges)
        state.cover(np.append(rows["from_junction"][:1], rows["to_junction"]))
        first, first_choice = self._leg_count, self._choice_count
        self._leg_count += len(edges)
        self._choice_count += int(rows["lane_count"].sum())
        if self._leg_count > len(state.sim.legs):
            state.sim = state.sim._replace(legs=grown(state.sim.legs, self._leg_count))
        if self._choice_count > len(state.sim.choices):
            choices = grown(state.sim.choices, self._choice_count)
            state.sim = state.sim._replace(choices=choices)
        sim = state.sim
        legs = sim.legs[first : self._leg_count]
        legs["edge"], legs["goal_lane"] = edges, NONE
        legs["first_lane"], legs["lane_count"] = rows["first_lane"], rows["lane_count"]
        legs["first_choice"] = first_choice + run_starts(rows["lane_count"])
        legs["last"][-1] = True
        for place, lane, goal_m in reversed(goals):
            legs["goal_lane"][place], legs["goal_m"][place] = lane, goal_m
        stop = self._leg_count
        return first, choose_lanes(sim.tracks, sim.legs, sim.choices, first, stop, vehicle_class)

    def _add_stops(self, first_leg: int, places: Sequence[int], stops: Sequence[Stop]) -> int:
        if not stops:
            return NONE
        state, first = self._state, self._stop_count
        self._stop_count += len(stops)
        if self._stop_count > len(state.sim.scheduled_stops):
            state.sim = state.sim._replace(
                scheduled_stops=grown(state.sim.scheduled_stops, self._stop_count)
            )
        rows = state.sim.scheduled_stops[first : self._stop_count]
        for name, values in zip(Stop._fields, zip(*stops, strict=True), strict=True):
            rows[name] = values
        rows["leg"], rows["last"][-1] = np.add(places, first_leg), True
        return first
