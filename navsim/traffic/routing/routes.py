"""Gives cars their routes: checks them, lays them out as legs, and places the stops on them."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from navcore.arrays import Records
from navcore.errors import InputError, warn
from navsim.traffic.demand import LaneStop, ParkingArea
from navsim.traffic.routing.waypoints import (
    Edges,
    along,
    is_behind,
    left_at_m,
    start_m,
    waypoints_through,
)
from navsim.traffic.rules.departure_modes import LaneRule, SpeedRule
from navsim.traffic.rules.lanes.choice import choose_lanes
from navsim.traffic.rules.outside import renew_way
from navsim.traffic.rules.records import NONE, STOP_MARGIN_M, Status
from navsim.traffic.rules.stops import ScheduledStop
from navsim.traffic.setup.tables import grown
from navsim.traffic.state import TrafficState
from roadnet.classes import admits, class_names
from roadnet.runs import run_starts

_KERNEL_FIELDS = [name for name in LaneStop._fields if name in ScheduledStop.__annotations__]


class _Layout(NamedTuple):
    """What decides the legs of a route."""

    edges: Edges
    vehicle_class: int
    goals: tuple[tuple[int, int, float], ...]
    """Lanes that it must use: the place in the route, the lane, and how far along it."""
    jumps: tuple[int, ...]
    """The places after which it is not driven."""
    has_plant: bool


class RouteTable:
    """Cars with the same route, class and goals share one run of legs."""

    def __init__(self, state: TrafficState) -> None:
        self._state, self._graph = state, state.graph
        self._laid: dict[_Layout, tuple[int, int]] = {}
        self._leg_count = self._choice_count = 0
        self._stops: list[LaneStop] = []
        """By row of the scheduled stops."""
        self._first_spaces: dict[str, int] = {}
        self._restricted: Mapping[int, int] = {}
        self._open_tracks = state.sim.tracks
        """Without those restrictions."""
        self._warned: set[str] = set()
        self._random = np.random.default_rng((state.seed, 1))

    def start(self, car: int, edges: Sequence[int]) -> None:
        """Give a waiting car its whole route, with its stops and its ends."""
        state, departure = self._state, self._state.departures[car]
        ends = departure.journey.ends
        has_stops = departure.itinerary.stops or departure.journey.stops
        stops, places = departure.stops if has_stops else [], departure.itinerary.stop_places
        if stops and not places:
            places = self._stop_places(car, edges, stops, start_m(self._graph, ends, edges[0]))
        self.assign(car, edges, stops, places)
        if ends.lane_rule == LaneRule.GIVEN:
            state.tables.trips["depart_lane"][car] = self._lane(car, edges[0], ends.lane, "depart")
        if ends.speed_rule == SpeedRule.GIVEN and departure.type.speed_factor.deviation > 0:
            self._hasten(car, edges[0], ends.speed_mps)

    def assign(
        self, car: int, edges: Sequence[int], stops: Sequence[LaneStop], places: Sequence[int] = ()
    ) -> None:
        """Raises before it changes the car."""
        state, departure = self._state, self._state.departures[car]
        ends, places = departure.journey.ends, places or self._stop_places(car, edges, stops, 0.0)
        placed = list(zip(places, stops, strict=True))
        goals = [(place, stop.lane, stop.end_m) for place, stop in placed]
        if ends.arrival_lane != NONE or ends.arrival_rule != LaneRule.GIVEN:
            goals.append((len(edges) - 1, self._arrival_lane(car, edges[-1]), 0.0))
        jumps = tuple(place for place, stop in placed if stop.jump_s >= 0)
        has_plant = departure.journey.plant is not None
        key = _Layout(tuple(edges), departure.type.vehicle_class, tuple(goals), jumps, has_plant)
        if key not in self._laid:
            self._laid[key] = self._lay_out(key)
        first, broken = self._laid[key]
        if broken != NONE:
            self._report_gap(car, edges, broken - first)
        row = state.sim.cars[car]
        row["leg"] = first
        row["stop"], row["waypoint"] = self._add_stops(first, places, stops)
        arrival_m = ends.arrival_m
        if ends.arrives_midway or math.isnan(arrival_m):
            share = 0.5 if ends.arrives_midway else self._random.random()
            arrival_m = share * along(self._graph, edges[-1], math.inf)
        row["arrival_m"] = along(self._graph, edges[-1], arrival_m) - STOP_MARGIN_M

    def change(
        self, car: int, edges: Sequence[int], stops: Sequence[LaneStop] | None = None
    ) -> None:
        """Give a driving car a route that begins with its `bound_edges`, and perhaps new stops."""
        stops = [s._replace(skips=0) for s in (self.stops_left(car) if stops is None else stops)]
        self.assign(car, edges, stops, self._stop_places(car, edges, stops, self._passed_m(car)))
        self._state.tables.trips["reroutes"][car] += 1
        renew_way(self._state.sim, car)

    def onward(self, car: int, goal: int, stops: Sequence[LaneStop] | None = None) -> list[Edges]:
        """The waypoints of a driving car: the edges that it is bound to, its stops, and a goal.

        On the way to its own goal, and with its own stops, it keeps to its vias too.
        """
        state, edges = self._state, self.edges_left(car)
        row, (*bound, start) = state.sim.cars[car], state.bound_edges(car)
        is_own = goal == edges[-1] and stops is None
        marks: list[tuple[int, LaneStop | Edges]] = [(len(bound), stop) for stop in stops or ()]
        if stops is None:
            legs = state.sim.scheduled_stops["leg"]
            marks = [(legs[n] - row["leg"], self._stops[n]) for n in self._rows_left(car)]
        if is_own:
            marks += _places_of(state.departures[car].itinerary.vias, edges)
        marks.sort(key=lambda mark: mark[0])
        ahead = [mark for place, mark in marks if place >= len(bound)]
        goal_m = row["arrival_m"] + 2 * STOP_MARGIN_M if is_own else math.inf
        at_m = 0.0 if bound else self._passed_m(car)
        found = waypoints_through(self._graph, (start,), ahead, (goal,), at_m, goal_m)
        return [*((edge,) for edge in bound), *found]

    def anew(self, car: int) -> Sequence[Edges]:
        """The waypoints of a waiting car, by which it may take another route than it was given."""
        departure, graph = self._state.departures[car], self._graph
        edges, ends = departure.itinerary.edges, departure.journey.ends
        if not edges:
            return departure.itinerary.waypoints
        from_m = start_m(graph, ends, edges[0])
        places = self._stop_places(car, edges, departure.stops, from_m)
        marks = [*zip(places, departure.stops, strict=True)]
        both = sorted([*marks, *_places_of(departure.itinerary.vias, edges)], key=lambda m: m[0])
        goal_m = math.inf if math.isnan(ends.arrival_m) else along(graph, edges[-1], ends.arrival_m)
        return waypoints_through(graph, edges[:1], [m for _, m in both], edges[-1:], from_m, goal_m)

    def edges_left(self, car: int) -> list[int]:
        """From the edge that the car is on or has just left."""
        legs, first = self._state.sim.legs, int(self._state.sim.cars["leg"][car])
        last = first
        while not legs["last"][last]:
            last += 1
        return legs["edge"][first : last + 1].tolist()

    def stop(self, row: int) -> LaneStop:
        return self._stops[row]

    def stops_left(self, car: int) -> list[LaneStop]:
        return [self._stops[row] for row in self._rows_left(car)]

    def on_the_way(
        self, car: int, edges: Sequence[int], stops: Sequence[LaneStop]
    ) -> list[LaneStop]:
        """Those of the stops that a driving car can make in their order, on these edges."""
        kept: list[LaneStop] = []
        owes_lap = False
        for stop in stops:
            stop = stop._replace(begins_lap=stop.begins_lap or owes_lap)
            fits = len(self._find_places(edges, [*kept, stop], self._passed_m(car))) > len(kept)
            kept += [stop] * fits
            owes_lap = stop.begins_lap and not fits
        return kept

    def spaces(self, area: ParkingArea) -> Records:
        first = self._first_space(area)
        return self._state.sim.spaces[first : first + len(area.spaces_m)]

    def restrict(self, lanes: Mapping[int, int]) -> None:
        """Open each of these lanes only to some classes, and all others as the network has them.

        As in SUMO, whoever cannot change off a closed lane waits at its end. Fleet vehicles keep
        to their planned lanes.
        """
        state, graph, tracks = self._state, self._graph, self._state.sim.tracks
        changed = {lane for lane, _ in lanes.items() ^ self._restricted.items()}
        if not changed:
            return
        if self._open_tracks is tracks:
            self._open_tracks = tracks.copy()
        self._restricted, state.barriers = lanes, {}
        tracks["allowed"] = self._open_tracks["allowed"]
        for lane, allowed in lanes.items():
            tracks["allowed"][lane] &= allowed
            tracks["allowed"][tracks["to_lane"] == lane] &= allowed
            tracks["allowed"][tracks["from_lane"] == lane] &= allowed
        for edge in {*graph.lanes["edge"][list(lanes)].tolist()}:
            self._note_barriers(edge)
        edges = {*graph.lanes["edge"][list(changed)].tolist()}
        is_changed = np.zeros(len(state.sim.legs), bool)
        for key, (first, _) in self._laid.items():
            if not (key.has_plant or edges.isdisjoint(key.edges)):
                self._choose_lanes(tracks, key, first)
                is_changed[first : first + len(key.edges)] = True
        cars = state.active[state.sim.cars["status"][state.active] == Status.DRIVING]
        for car in cars[is_changed[state.sim.cars["leg"][cars]]].tolist():
            renew_way(state.sim, car)

    def _note_barriers(self, edge: int) -> None:
        """Tell the routing who may still use an edge, and each turn onto it and off it."""
        state, tracks, lanes = self._state, self._state.sim.tracks, self._graph.edge_lanes(edge)
        state.barriers |= dict.fromkeys(lanes, int(np.bitwise_or.reduce(tracks["allowed"][lanes])))
        passages = tracks[np.isin(tracks["to_lane"], lanes) | np.isin(tracks["from_lane"], lanes)]
        turns = passages["edge"] * np.int64(len(tracks)) + tracks["edge"][passages["to_lane"]]
        for turn in np.unique(turns):
            own = passages[turns == turn]
            inner = np.flatnonzero(np.isin(state.roads.lane_track, own["index"])).tolist()
            state.barriers |= dict.fromkeys(inner, int(np.bitwise_or.reduce(own["allowed"])))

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

    def _arrival_lane(self, car: int, edge: int) -> int:
        departure, lanes = self._state.departures[car], self._graph.edge_lanes(edge)
        ends, index = departure.journey.ends, departure.journey.ends.arrival_lane
        is_open = admits(self._graph.lanes["allowed"][lanes], departure.type.vehicle_class)
        usable = np.flatnonzero(is_open).tolist() or [0]
        if self._state.sim.cars["status"][car] == Status.DRIVING:  # its goal may be another
            index = min(usable, key=lambda other: abs(other - index))
        if ends.arrival_rule != LaneRule.GIVEN:
            index = (
                usable[0] if ends.arrival_rule == LaneRule.FIRST else self._random.choice(usable)
            )
        return self._lane(car, edge, index, "arrive")

    def _hasten(self, car: int, edge: int, speed_mps: float) -> None:
        """A driver who departs at a given speed is one who wants at least that."""
        state, factors = self._state, self._state.sim.cars["speed_factor"]
        limit_mps = state.sim.tracks["speed_mps"][self._graph.edge_lanes(edge)].max()
        limit_mps = min(limit_mps, state.departures[car].type.desired_speed_mps)
        if limit_mps > 0:
            factors[car] = max(factors[car], speed_mps / limit_mps)

    def _passed_m(self, car: int) -> float:
        """The place on a driving car's edge before which it can make no further stop."""
        sim, row = self._state.sim, self._state.sim.cars[car]
        if sim.tracks["to_lane"][row["track"]] != NONE:
            return math.inf
        for first in self._rows_left(car)[:1]:  # it stays on the lap that it was on
            stop, leg = self._stops[first], sim.scheduled_stops["leg"][first]
            if sim.legs["edge"][leg] == sim.legs["edge"][row["leg"]]:
                return min(row["pos_m"], stop.end_m) if leg == row["leg"] else math.inf
        return float(row["pos_m"])

    def _rows_left(self, car: int) -> list[int]:
        sim, rows = self._state.sim, []
        for name in ("stop", "waypoint"):
            row = int(sim.cars[name][car])
            while row != NONE:
                rows.append(row)
                row = int(sim.scheduled_stops["next"][row])
        first = sim.cars[car]
        is_past = sim.tracks["to_lane"][first["track"]] != NONE
        # A waypoint is struck off only in the tick after it is passed.
        return [
            row
            for row in sorted(rows)
            if self._stops[row].speed_mps == 0
            or (sim.scheduled_stops["leg"][row], self._stops[row].end_m)
            > (first["leg"], math.inf if is_past else first["pos_m"])
        ]

    def _stop_places(
        self, car: int, edges: Sequence[int], stops: Sequence[LaneStop], passed_m: float
    ) -> tuple[int, ...]:
        places = self._find_places(edges, stops, passed_m)
        if len(places) < len(stops):
            raise InputError(
                f"{self._state.departures[car].where} has a stop on lane "
                f"'{self._graph.lane_ids[stops[len(places)].lane]}', which its route does not "
                "reach after its start and the stop before; put the stops in the route's order"
            )
        return tuple(places)

    def _find_places(
        self, edges: Sequence[int], stops: Sequence[LaneStop], passed_m: float
    ) -> list[int]:
        """Each stop's index in the edges, as far as the route reaches them."""
        places: list[int] = []
        place = 0
        for stop in stops:
            edge = self._graph.lanes["edge"][stop.lane]
            place += bool(edges[place] == edge and is_behind(stop, passed_m, not places))
            while place < len(edges) and edges[place] != edge:
                place += 1
            if place == len(edges):
                break
            if stop.skips:
                place = [n for n in range(place, len(edges)) if edges[n] == edge][: stop.skips + 1][
                    -1
                ]
            places.append(place)
            passed_m = math.inf if stop.jump_s >= 0 else left_at_m(stop)
        return places

    def _lay_out(self, key: _Layout) -> tuple[int, int]:
        """Returns the first leg, and the first that does not lead on or NONE."""
        state, rows = self._state, self._graph.edges.take(key.edges)
        state.cover(np.append(rows["from_junction"][:1], rows["to_junction"]))
        first, first_choice = self._leg_count, self._choice_count
        self._leg_count += len(key.edges)
        self._choice_count += int(rows["lane_count"].sum())
        if self._leg_count > len(state.sim.legs):
            state.sim = state.sim._replace(legs=grown(state.sim.legs, self._leg_count))
        if self._choice_count > len(state.sim.choices):
            choices = grown(state.sim.choices, self._choice_count)
            state.sim = state.sim._replace(choices=choices)
        legs = state.sim.legs[first : self._leg_count]
        legs["edge"], legs["goal_lane"] = key.edges, NONE
        legs["first_lane"], legs["lane_count"] = rows["first_lane"], rows["lane_count"]
        legs["first_choice"] = first_choice + run_starts(rows["lane_count"])
        legs["last"][-1] = True
        for place, lane, goal_m in reversed(key.goals):
            legs["goal_lane"][place], legs["goal_m"][place] = lane, goal_m
        broken = self._choose_lanes(self._open_tracks, key, first)
        if self._restricted and not key.has_plant:
            self._choose_lanes(state.sim.tracks, key, first)
        return first, broken

    def _choose_lanes(self, tracks: Records, key: _Layout, first: int) -> int:
        """Each part of the route that ends in a jump is like a route of its own."""
        sim, broken = self._state.sim, NONE
        legs, choices, last = sim.legs, sim.choices, first + len(key.edges) - 1
        if not key.jumps:
            return choose_lanes(tracks, legs, choices, first, last + 1, key.vehicle_class)
        for before, end in pairwise(sorted({first - 1, *(first + n for n in key.jumps), last})):
            legs["last"][end] = True
            gap = choose_lanes(tracks, legs, choices, before + 1, end + 1, key.vehicle_class)
            legs["last"][end], broken = end == last, gap if broken == NONE else broken
        return broken

    def _first_space(self, area: ParkingArea) -> int:
        state = self._state
        if area.name not in self._first_spaces:
            self._first_spaces[area.name] = len(state.sim.spaces)
            added = np.zeros(len(area.spaces_m), state.sim.spaces.dtype)
            added["end_m"], added["car"] = area.spaces_m, NONE
            spaces = np.concatenate([state.sim.spaces, added], dtype=added.dtype)
            state.sim = state.sim._replace(spaces=spaces)
        return self._first_spaces[area.name]

    def _add_stops(
        self, first_leg: int, places: Sequence[int], stops: Sequence[LaneStop]
    ) -> tuple[int, int]:
        """Returns the rows of the first stop and of the first waypoint."""
        if not stops:
            return NONE, NONE
        state, first = self._state, len(self._stops)
        self._stops += stops
        if len(self._stops) > len(state.sim.scheduled_stops):
            longer = grown(state.sim.scheduled_stops, len(self._stops))
            state.sim = state.sim._replace(scheduled_stops=longer)
        rows = state.sim.scheduled_stops[first : len(self._stops)]
        for name in _KERNEL_FIELDS:
            rows[name] = [getattr(stop, name) for stop in stops]
        rows["leg"], rows["space_count"], rows["space"] = np.add(places, first_leg), NONE, NONE
        following = [NONE, NONE]
        for place in reversed(range(len(stops))):
            is_waypoint = stops[place].speed_mps > 0
            rows["next"][place], following[is_waypoint] = following[is_waypoint], first + place
            if area := stops[place].area:
                rows["first_space"][place] = self._first_space(area)
                rows["space_count"][place] = len(area.spaces_m)
        return following[0], following[1]


def _places_of(vias: Edges, edges: Sequence[int]) -> list[tuple[int, LaneStop | Edges]]:
    """Those of a route's vias that lie on the rest of it, with their places there."""
    found: list[tuple[int, LaneStop | Edges]] = []
    place = len(edges)
    for via in reversed(vias):
        if (place := next((n for n in reversed(range(place)) if edges[n] == via), NONE)) == NONE:
            break
        found.append((place, (via,)))
    return found
