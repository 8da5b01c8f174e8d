"""Plans the legs of a group's vehicles on roads, each with the load that it is driven with."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from navcore.errors import InputError
from navsim.fleet.speeds import check_cruise_speed
from navsim.fleet.stop_keeper import PlannedLeg
from navsim.fleet.visits import Visit
from navsim.maps.map import Map, Query
from navsim.traffic.fleet.description import FleetGroup
from navsim.traffic.fleet.route_plans import bumper_ahead_m
from planners.road.path.routes import LazyDetail
from planners.road.snapping.locations import SNAP_M
from planners.route import Route
from planners.trips import Point, Trip
from plant.energy import warm_up_j
from plant.energy_setup import energy_model

CHARGE_STEP = 0.02
"""Legs after the first are planned for a charge rounded up to this, so that they can be shared."""
SAME_PLACE_M = 1.0
"""A shorter leg is not driven."""


class Place(NamedTuple):
    """Where a leg begins."""

    point: Point
    """In the group's coordinates."""
    heading_rad: float | None = None
    """None where the vehicle may leave either way."""
    edge: int = -1
    """If it is known."""


class RoadLeg(NamedTuple):
    route: Route
    edges: tuple[int, ...]
    start_m: float
    arrival_m: float
    """Of the front bumper, on the first and on the last edge."""
    end: Place
    charge: float
    """What the route was planned to start with."""


class LegRouter:
    def __init__(self, map_: Map, group: FleetGroup) -> None:
        self.group, self.graph = group, map_.network()
        asked = group.route.turn_round
        self.turns_round = self.graph.format == "osm" if asked is None else asked
        self._map, options = map_, group.route.with_values({"turn_round": False})
        if map_.terrain and options.snap_m is None:  # or a vehicle that can would leave the road
            options = options.with_values({"snap_m": SNAP_M})
        self.router = map_.router(Query(group.vehicle, options))
        self.vehicle = self.router.vehicle
        check_cruise_speed(self.vehicle)
        self._train = energy_model(self.vehicle).train
        self._known: dict[tuple[Trip, float, float, tuple[str, ...]], Route] = {}

    def first_legs(self, trips: Sequence[Trip]) -> list[Route]:
        """With the load and the charge of the start, and all at once."""
        distinct = list(dict.fromkeys(trips))
        routes = dict(zip(distinct, self.router.routes(distinct), strict=True))
        return [routes[trip] for trip in trips]

    def trip(self, start: Place, visit: Visit, goal_heading_rad: float | None = None) -> Trip:
        headings = start.heading_rad, goal_heading_rad if visit.is_goal else None
        coordinates = self.group.settings.coordinates
        return Trip(start.point, visit.point, visit.vias, *headings, "", coordinates)

    def leg(
        self, trip: Trip, payload_kg: float, charge: float, closed: tuple[str, ...] = ()
    ) -> RoadLeg:
        """Raises if there is no route. The reserve is left to the caller."""
        charge = min(max(math.ceil(charge / CHARGE_STEP), 1) * CHARGE_STEP, 1.0)
        key = trip, payload_kg, charge, closed
        if key not in self._known:
            avoid = (*self.router.options.avoid, *closed)
            changes = {"payload_kg": payload_kg, "charge": charge, "reserve": 0, "avoid": avoid}
            query = Query(self.group.vehicle, self.router.options.with_values(changes))
            (self._known[key],) = self._map.router(query).routes([trip])
        leg = self.as_leg(self._known[key], trip, charge)
        if closed:  # the stop may have moved to a road that is open
            at_m = leg.arrival_m - bumper_ahead_m(self.vehicle)
            point = self.place(self.graph.edge_lanes(leg.edges[-1])[0], at_m).point
            leg = leg._replace(end=leg.end._replace(point=point))
        return leg

    def as_leg(self, route: Route, trip: Trip, charge: float) -> RoadLeg:
        detail, front_m = route.check().detail, bumper_ahead_m(self.vehicle)
        if not isinstance(detail, LazyDetail):
            raise InputError("the route leaves the roads; move its ends to them")
        hops, edges = detail.paths.hops(detail.row), tuple(detail.edges.tolist())
        start, goal = detail.paths.starts[hops[0]], detail.paths.goals[hops[-1]]
        end = self.place(int(goal["lane"]), float(goal["s_m"]))._replace(point=trip.goal)
        start_m = max(float(start["s_m"]) + front_m, self.vehicle.length_m)
        return RoadLeg(route, edges, start_m, float(goal["s_m"]) + front_m, end, charge)

    def place(self, lane: int, s_m: float) -> Place:
        """For a vehicle that has halted with its rear axle there."""
        lanes = self.graph.lanes
        pose = self.graph.pose(lane, min(max(s_m, 0.0), float(lanes["length_m"][lane])))
        point = self.graph.frame.as_written(pose.x_m, pose.y_m, self.group.settings.coordinates)
        return Place(
            point, None if self.turns_round else pose.heading_rad, int(lanes["edge"][lane])
        )

    def planned(self, route: Route, driven_s: float) -> PlannedLeg:
        """For a vehicle that has been warming up for this long already."""
        before_j, after_j, cold_j = (
            float(warm_up_j(self._train, time_s))
            for time_s in (driven_s, driven_s + route.time_s, route.time_s)
        )
        energy_kj = route.energy_kj + (after_j - before_j - cold_j) / 1000
        return PlannedLeg(route.time_s, route.length_m, energy_kj)


def without_vias(visit: Visit, leg: RoadLeg, driven_m: float) -> Visit:
    """Without those that lie within this much of its leg."""
    passed = sum(via_m <= driven_m for via_m in leg.route.via_distances_m)
    left = len(leg.route.via_distances_m) - passed
    return replace(visit, vias=visit.vias[max(len(visit.vias) - left, 0) :]) if passed else visit
