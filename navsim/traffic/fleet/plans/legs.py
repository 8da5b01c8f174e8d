"""Plans the legs of a group's vehicles on roads, each with the load that it is driven with."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from navcore.errors import InputError
from navsim.fleet.speeds import check_cruise_speed
from navsim.fleet.stops.stop_keeper import PlannedLeg
from navsim.fleet.stops.visits import Visit
from navsim.maps.map import Map, Query
from navsim.traffic.fleet.description import FleetGroup
from navsim.traffic.fleet.plans.route_plans import bumper_ahead_m
from navsim.traffic.fleet.turns.dead_ends import DeadEnd, dead_ends
from navsim.traffic.fleet.turns.multi_point_turn import (
    SAME_PLACE_M,
    AxlePose,
    MultiPointTurn,
    turn_between,
    turn_figures,
)
from planners.requests.trips import Point, Trip
from planners.road.path.routes import LazyDetail
from planners.road.snapping.locations import SNAP_M
from planners.route import Route
from plant.energy.model import warm_up_j
from plant.energy.setup import energy_model, standing_ledger
from roadnet.classes import class_mask

CHARGE_STEP = 0.02
"""Legs after the first are planned for a charge rounded up to this, so that they can be shared."""


class LegStart(NamedTuple):
    """Where a leg begins."""

    point: Point
    """In the group's coordinates."""
    heading_rad: float | None = None
    """None where the vehicle may leave either way."""
    edge: int = -1
    """If it is known."""


class LegTerms(NamedTuple):
    payload_kg: float
    charge: float
    closed: tuple[str, ...] = ()


class RoadLeg(NamedTuple):
    route: Route
    edges: tuple[int, ...]
    start_m: float
    arrival_m: float
    """Of the front bumper, on the first and on the last edge."""
    end: LegStart
    """Of the whole leg."""
    charge: float
    """What the route was planned to start with."""
    poses: tuple[AxlePose, AxlePose]
    """At the route's two ends."""
    rest: "RoadLeg | None" = None
    """If the route ends short of a dead end: what follows once the vehicle has turned there."""

    @property
    def pieces(self) -> list["RoadLeg"]:
        return [self, *self.rest.pieces] if self.rest else [self]


class LegRouter:
    def __init__(self, map_: Map, group: FleetGroup, congestion: float = 1.0) -> None:
        self.group, self.graph, self._congestion = group, map_.network(), congestion
        asked = group.route.turn_round
        self.turns_round = self.graph.format == "osm" if asked is None else asked
        self._map, options = map_, group.route.with_values({"turn_round": False})
        if map_.terrain and options.snap_m is None:  # or a vehicle that can would leave the road
            options = options.with_values({"snap_m": SNAP_M})
        self.router = map_.router(Query(group.vehicle, options))
        self.vehicle = self.router.vehicle
        check_cruise_speed(self.vehicle)
        self._model = energy_model(self.vehicle)
        self._train = self._model.train
        self._running_kw = float(standing_ledger(self._model, 1.0).source_j) / 1000
        self._turns: dict[MultiPointTurn, PlannedLeg] = {}
        self._known: dict[tuple[Trip, LegTerms], Route] = {}
        self._class = class_mask(self.vehicle.road_class)

    def first_legs(self, trips: Sequence[Trip]) -> list[Route]:
        """With the load and the charge of the start, and all at once."""
        distinct = list(dict.fromkeys(trips))
        routes = dict(zip(distinct, self.router.routes(distinct), strict=True))
        return [routes[trip] for trip in trips]

    def trip(self, start: LegStart, visit: Visit, goal_heading_rad: float | None = None) -> Trip:
        headings = start.heading_rad, goal_heading_rad if visit.is_goal else None
        coordinates = self.group.settings.coordinates
        return Trip(start.point, visit.point, visit.vias, *headings, "", coordinates)

    def leg(
        self, trip: Trip, payload_kg: float, charge: float, closed: tuple[str, ...] = ()
    ) -> RoadLeg:
        """Raises if there is no route. The reserve is left to the caller."""
        charge = min(max(math.ceil(charge / CHARGE_STEP), 1) * CHARGE_STEP, 1.0)
        terms = LegTerms(payload_kg, charge, closed)
        return self.as_leg(self._route(trip, terms), trip, terms)

    def as_leg(self, route: Route, trip: Trip, terms: LegTerms) -> RoadLeg:
        leg = self._whole(route, trip, terms)
        for dead_end in dead_ends(self.graph, np.array(leg.edges), self._class):
            if pieces := self._cut(leg, trip, terms, dead_end):
                return pieces
        return leg

    def _route(self, trip: Trip, terms: LegTerms) -> Route:
        if (key := (trip, terms)) not in self._known:
            avoid = (*self.router.options.avoid, *terms.closed)
            load = {"payload_kg": terms.payload_kg, "charge": terms.charge}
            options = self.router.options.with_values({**load, "reserve": 0, "avoid": avoid})
            (self._known[key],) = self._map.router(Query(self.group.vehicle, options)).routes(
                [trip]
            )
        return self._known[key]

    def _cut(self, leg: RoadLeg, trip: Trip, terms: LegTerms, dead_end: DeadEnd) -> RoadLeg | None:
        """Into a dead end as far as leaves room to turn, and out again. None if it is too short."""
        place, lane_in, lane_out = dead_end
        in_m, out_m = self.graph.lanes["length_m"][[lane_in, lane_out]].tolist()
        turn = self._turn(self._pose(lane_in, in_m), self._pose(lane_out, 0.0))
        if turn is None:
            return None
        back_m = max(turn.high.real, bumper_ahead_m(self.vehicle)) + 1.0
        stops = _places_on_edges(leg)
        halt_m = max(in_m - back_m, stops[0][1] if place == 0 else 0.0)
        halt, onward = (place, halt_m), (place + 1, out_m - halt_m * out_m / in_m)
        if in_m < back_m or stops[-1] < (onward[0], onward[1] + SAME_PLACE_M):
            return None
        vias = list(zip(trip.vias, stops[1:-1], strict=True))
        there, back = self._facing(lane_in, halt_m), self._facing(lane_out, onward[1])
        before = tuple(via for via, at in vias if at < halt)
        after = tuple(via for via, at in vias if at > onward)
        into = replace(trip, goal=there.point, goal_heading_rad=there.heading_rad, vias=before)
        out = replace(trip, start=back.point, start_heading_rad=back.heading_rad, vias=after)
        routes = [self._route(piece, terms) for piece in (into, out)]
        if not all(route.ok for route in routes):
            return None
        first, rest = self._whole(routes[0], into, terms), self._whole(routes[1], out, terms)
        if first.edges + rest.edges != leg.edges:  # a point was taken to another road
            return None
        return first._replace(end=leg.end, rest=self.as_leg(routes[1], out, terms))

    def _whole(self, route: Route, trip: Trip, terms: LegTerms) -> RoadLeg:
        detail, front_m = route.check().detail, bumper_ahead_m(self.vehicle)
        if not isinstance(detail, LazyDetail):
            raise InputError("the route leaves the roads; move its ends to them")
        hops, edges = detail.paths.hops(detail.row), tuple(detail.edges.tolist())
        start, goal = detail.paths.starts[hops[0]], detail.paths.goals[hops[-1]]
        end = self.place(int(goal["lane"]), float(goal["s_m"]))
        if not terms.closed:  # or else the stop may have moved to a road that is open
            end = end._replace(point=trip.goal)
        first, last = (AxlePose(complex(x, y), rad) for x, y, rad in detail.end_poses.tolist())
        start_m = max(float(start["s_m"]) + front_m, self.vehicle.length_m)
        arrival_m = float(goal["s_m"]) + front_m
        return RoadLeg(route, edges, start_m, arrival_m, end, terms.charge, (first, last))

    def place(self, lane: int, s_m: float) -> LegStart:
        """For a vehicle that has halted with its rear axle there."""
        place = self._facing(lane, s_m)
        return place._replace(heading_rad=None) if self.turns_round else place

    def ahead_of(self, pose: AxlePose) -> LegStart:
        """For a vehicle that is to drive on the way that it faces."""
        x_m, y_m, coordinates = pose.place.real, pose.place.imag, self.group.settings.coordinates
        return LegStart(self.graph.frame.as_written(x_m, y_m, coordinates), pose.heading_rad)

    def _facing(self, lane: int, s_m: float) -> LegStart:
        lanes = self.graph.lanes
        pose = self.graph.pose(lane, min(max(s_m, 0.0), float(lanes["length_m"][lane])))
        point = self.graph.frame.as_written(pose.x_m, pose.y_m, self.group.settings.coordinates)
        return LegStart(point, pose.heading_rad, int(lanes["edge"][lane]))

    def _pose(self, lane: int, s_m: float) -> AxlePose:
        pose = self.graph.pose(lane, s_m)
        return AxlePose(complex(pose.x_m, pose.y_m), pose.heading_rad)

    def _turn(self, start: AxlePose, end: AxlePose) -> MultiPointTurn | None:
        return turn_between(self.vehicle, start, end, self.graph.left_hand)

    def planned(
        self, leg: RoadLeg, driven_s: float, standing: AxlePose | None = None
    ) -> PlannedLeg:
        """For a vehicle that has been warming up for this long already, and that stands so."""
        held_s, parts = self.held_s(leg), list[tuple[float, float, float]]()
        for piece in leg.pieces:
            route = piece.route
            cold_kj = float(warm_up_j(self._train, route.time_s)) / 1000
            parts.append((route.time_s, route.length_m, route.energy_kj - cold_kj))
            is_driven = route.length_m >= SAME_PLACE_M
            if is_driven and standing and (turn := self._turn(standing, piece.poses[0])):
                if turn not in self._turns:
                    self._turns[turn] = PlannedLeg(*turn_figures(turn, self.vehicle, self._model))
                parts.append(self._turns[turn])
            standing = piece.poses[1] if is_driven or not standing else standing
        time_s, length_m, energy_kj = np.sum([(held_s, 0, held_s * self._running_kw), *parts], 0)
        warming_j = warm_up_j(self._train, driven_s + time_s) - warm_up_j(self._train, driven_s)
        return PlannedLeg(float(time_s), float(length_m), float(energy_kj + warming_j / 1000))

    def held_s(self, leg: RoadLeg) -> float:
        """How long congestion holds a vehicle up on it."""
        return (self._congestion - 1.0) * sum(piece.route.time_s for piece in leg.pieces)


def _places_on_edges(leg: RoadLeg) -> list[tuple[int, float]]:
    """Of the start, the via points and the goal: which of the route's edges, and how far along."""
    detail = leg.route.detail
    assert isinstance(detail, LazyDetail)
    paths, hops = detail.paths, detail.paths.hops(detail.row)
    turns = paths.first_turn[np.array(hops) + 1] - paths.first_turn[hops[0]]
    ends = zip(turns.tolist(), paths.goals["s_m"][hops].tolist(), strict=True)
    return [(0, float(paths.starts["s_m"][hops[0]])), *ends]


def without_vias(visit: Visit, leg: RoadLeg, driven_m: float) -> Visit:
    """Without those that lie before this piece of its leg, or within this much of it."""
    left = sum(len(piece.route.via_distances_m) for piece in leg.pieces)
    left -= sum(via_m <= driven_m for via_m in leg.route.via_distances_m)
    return (
        replace(visit, vias=visit.vias[-left:] if left else ()) if left < len(visit.vias) else visit
    )
