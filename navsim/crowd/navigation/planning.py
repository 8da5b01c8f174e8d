"""Turns missions into routes, and routes into paths."""

import itertools
import math
import pickle
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from navcore.arrays import Floats, Records
from navcore.errors import InputError
from navcore.jobs import current_job
from navsim.crowd.kernels.records import AgentType, Maps, Tuning
from navsim.crowd.paths.potential_field import STEP_RADII, integrate_path
from navsim.fleet.stops.servicing import Forecast
from navsim.fleet.stops.visits import Visit
from planners.offroad.router import TerrainRouter
from planners.offroad.shaping.clearing import clearing_speeds
from planners.offroad.shaping.finish import finished
from planners.offroad.shaping.scene import Pose
from planners.profile import Profiler
from planners.requests.trips import Point, Trip
from planners.route import Route
from plant.records import PlantModel
from plant.tracking.knots import ONWARD, STOP
from plant.tracking.route_knots import route_knots
from plant.tracking.waypoints import waypoints
from plant.vehicle.parts import Driving

Planner = Callable[[Sequence[Trip]], list[Route]]
Planners = Callable[[float | None, float | None], Planner]
"""One vehicle's, by its payload and its charge; None is as it was at first."""

LONGEST_DETOUR = 6.0
"""The room for a direct leg, in straight distances. The forces act in the first half."""
TURNING_ROOM_RADII = 40.0
LIKE_HEADING_RAD = 0.1


@dataclass
class PlannedTrip:
    """A vehicle's day, with a leg to each visit. The rounds of a repeated trip share their legs."""

    trip: Trip
    """For its start, its headings and its name."""
    visits: Sequence[Visit]
    forecast: Forecast | None = None
    """Follows the plan's clock, load and charge. A trip without stops needs none."""
    may_reverse_out: bool = False
    """Onto its first leg, as onto any other, where there is no room to turn forwards."""
    legs: list[Route] = field(default_factory=list)
    reason: str = ""
    """Why it has no route."""
    failure: Route | None = None
    failed_at: Visit | None = None
    _planned: dict[Hashable, Route] = field(default_factory=dict)

    @classmethod
    def ready(cls, route: Route) -> "PlannedTrip":
        nowhere = math.nan, math.nan
        trip, goal = Trip(nowhere, nowhere), Visit(nowhere, is_goal=True)
        if route.ok:
            return cls(trip, [goal], legs=[route])
        return cls(trip, [goal], reason=route.reason or route.status)

    @classmethod
    def between(cls, start: Point, goal: Point) -> "PlannedTrip":
        return cls(Trip(start, goal), [Visit(goal, "goal", is_goal=True)])

    @property
    def has_stops(self) -> bool:
        return not self.visits[0].is_goal

    @property
    def distinct_legs(self) -> list[Route]:
        return list({id(leg): leg for leg in self.legs}.values())

    def check(self) -> None:
        """Raise the error that kept it from being planned, if one did."""
        if self.failure:
            replace(self.failure, reason=self.reason).check()

    def next_trip(self) -> Trip | None:
        """The next leg that has yet to be planned, if there is one."""
        while not self.reason and len(self.legs) < len(self.visits):
            if not (self.legs and (known := self._planned.get(self._key()))):
                return self._trip_to(self.visits[len(self.legs)])
            self.add(known)
        return None

    def add(self, leg: Route) -> None:
        visit = self.visits[len(self.legs)]
        if not leg.ok:
            where = f"on the way to '{visit.name}': " if self.has_stops else ""
            self.reason, self.legs, self.failure, self.failed_at = (
                where + leg.reason,
                [],
                leg,
                visit,
            )
            return
        if self.forecast:
            self._planned[self._key()] = leg
            self.forecast.drive(leg.time_s, leg.energy_kj, visit)
        self.legs.append(leg)

    def _key(self) -> Hashable:
        """A leg starts in the heading in which the one before ended."""
        assert self.forecast is not None
        count = len(self.legs)
        heading = count and round(self.legs[-1].path["heading_rad"][-1] / LIKE_HEADING_RAD)
        return *self.visits[max(count - 1, 0) : count + 1], heading, self.forecast.payload_kg

    def _trip_to(self, visit: Visit) -> Trip:
        trip, heading_rad = self.trip, self.trip.goal_heading_rad if visit.is_goal else None
        trip = replace(trip, goal=visit.point, vias=visit.vias, goal_heading_rad=heading_rad)
        if not self.legs:
            return trip
        before, end = self.legs[-1], self.legs[-1].path[-1]
        start = before.frame.as_written(end["x_m"], end["y_m"], trip.coordinates)
        return replace(trip, start=start, start_heading_rad=float(end["heading_rad"]))


def at_charge(router: TerrainRouter, charge: float | None) -> TerrainRouter:
    is_same = charge is None or math.isclose(charge, router.vehicle.charge)
    return router if is_same else router.with_options(charge=charge)


def leg_knots(leg: Route, driving: Driving, ends_at_stop: bool) -> Records:
    knots = route_knots(leg.path, driving)
    knots["halt"][-1] = STOP if ends_at_stop else ONWARD
    return knots


def plan_journeys(journeys: Sequence[tuple[PlannedTrip, Planners]]) -> None:
    """Fill in the legs, or the reason. Those with the same planner are planned in batches."""
    while journeys:
        batches: dict[Planner, list[tuple[PlannedTrip, Trip]]] = defaultdict(list)
        going_on = [(each, trip) for each in journeys if (trip := each[0].next_trip())]
        journeys = [each for each, _ in going_on]
        for (journey, planners), trip in going_on:
            forecast = journey.forecast
            load = (forecast.payload_kg, forecast.charge) if forecast else (None, None)
            batches[planners(*load)].append((journey, trip))
        for planner, batch in batches.items():
            routes = _planned_once(planner, [trip for _, trip in batch])
            for (journey, trip), route in zip(batch, routes, strict=True):
                if not route.ok and (journey.legs or journey.may_reverse_out):
                    [route] = planner([replace(trip, start_heading_rad=None)])
                journey.add(route)


def _planned_once(planner: Planner, trips: list[Trip]) -> list[Route]:
    """The trucks of one haul cycle ask for the same legs, under their own names."""
    keys = [pickle.dumps(replace(trip, name="")) for trip in trips]  # points may be unhashable
    distinct = dict(zip(keys, trips, strict=True))
    routes = dict(zip(distinct, planner(list(distinct.values())), strict=True))
    return [
        routes[key] if trip is distinct[key] else replace(routes[key], name=trip.name)
        for key, trip in zip(keys, trips, strict=True)
    ]


def route_through(
    router: TerrainRouter, profiler: Profiler, line: Floats, heading_rad: float | None = None
) -> Route:
    """Along close points [2, count] of a smooth curve in the world frame, at the speeds that the
    planner would allow there. `heading_rad` is the curve's at its start."""
    points, poses = waypoints(line[0], line[1], 0.0), Pose.zeros(line.shape[1])
    for name in ("x_m", "y_m", "heading_rad", "curvature_per_m"):
        poses[name] = points[name]
    if heading_rad is not None:
        poses["heading_rad"][0] = heading_rad
    return route_along(router, profiler, poses)


def route_along(router: TerrainRouter, profiler: Profiler, poses: Records) -> Route:
    clearing_mps = clearing_speeds(router.planes, router.vehicle, poses)
    points, steepest = finished(router.scene, poses, profiler.cruise_mps, clearing_mps)
    return profiler.route(points, router.frame, **steepest)


@dataclass(frozen=True, eq=False)
class DirectPlanner:
    """Lets the forces steer from each point of a trip to the next."""

    router: TerrainRouter
    maps: Maps
    tuning: Tuning
    agent_type: AgentType
    model: PlantModel

    def __call__(self, trips: Sequence[Trip]) -> list[Route]:
        vehicle, job = self.router.vehicle, current_job()
        profiler, routes = Profiler(vehicle, vehicle.driving.cruise_speed_mps, self.router.grip), []
        for trip in trips:
            job.check()
            routes.append(self._route(trip, profiler))
        return routes

    def _route(self, trip: Trip, profiler: Profiler) -> Route:
        try:
            trip.check()
            points = [self._in_world(label, point, trip) for label, point in trip.stops()]
        except InputError as error:
            return Route("invalid", str(error), trip.name)
        line, heading_rad = np.array(points[:1]).T, trip.start_heading_rad
        for start, goal in itertools.pairwise(points):
            if heading_rad is None:
                heading_rad = math.atan2(goal[1] - start[1], goal[0] - start[0])
            leg = self._integrated(start, heading_rad, goal)
            line, heading_rad = np.c_[line, leg[:, 1:]], math.atan2(*np.diff(leg[::-1, -2:]).flat)
        return route_through(self.router, profiler, line, trip.start_heading_rad)

    def _in_world(self, label: str, point: Point, trip: Trip) -> Point:
        grid = self.router.terrain.grid
        try:
            x_m, y_m = grid.frame.to_world(*grid.locate(point, trip.coordinates))
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
        return float(x_m), float(y_m)

    def _integrated(self, start: Point, heading_rad: float, goal: Point) -> np.ndarray:
        radii = LONGEST_DETOUR * math.dist(start, goal) / self.router.vehicle.turning_radius_m
        line = np.empty((2, int((radii + TURNING_ROOM_RADII) / STEP_RADII)))
        line[:, 0] = start
        count = integrate_path(
            self.maps, self.tuning, self.agent_type, self.model, heading_rad, goal, *line
        )
        return line[:, :count]
