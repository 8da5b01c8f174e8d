"""Turns missions into routes, and routes into paths."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from navcore.arrays import Floats, Records
from navcore.errors import InputError
from navcore.jobs import current_job
from navcore.kernels.geometry import wrapped
from navsim.crowd.kernels.records import AgentType, Maps, Tuning
from navsim.crowd.paths.potential_field import STEP_RADII, integrate_path
from planners.offroad.router import TerrainRouter
from planners.offroad.shaping.clearing import clearing_speeds
from planners.offroad.shaping.finish import finished
from planners.offroad.shaping.scene import Pose
from planners.profile import Profiler
from planners.route import Route
from planners.trips import Point, Trip
from plant.records import PlantModel
from plant.tracking.knots import SHORTEST_PIECE_M, STOP, joined
from plant.tracking.route_knots import route_knots
from plant.tracking.waypoints import waypoints
from plant.vehicle.parts import Driving

Planner = Callable[[Sequence[Trip]], list[Route]]

SAME_HEADING_RAD = 0.02
LONGEST_DETOUR = 6.0
"""The room for a direct leg, in straight distances. The forces act in the first half."""
TURNING_ROOM_RADII = 40.0


@dataclass
class PlannedTrip:
    """A trip, split into legs at the stops where the vehicle dwells."""

    trips: list[Trip]
    dwells_s: list[float]
    """Between the legs."""
    legs: list[Route] = field(default_factory=list)
    reason: str = ""
    """Why it has no route."""
    failure: Route | None = None

    @classmethod
    def of(cls, trip: Trip | Route, dwells_s: Sequence[float]) -> "PlannedTrip":
        if isinstance(trip, Route):
            return (
                cls([], [], [trip]) if trip.ok else cls([], [], reason=trip.reason or trip.status)
            )
        points = [trip.start, *trip.vias, trip.goal]
        cuts = [0, *(n + 1 for n, dwell_s in enumerate(dwells_s) if dwell_s > 0), len(points) - 1]
        trips = [
            replace(
                trip,
                start=points[first],
                vias=tuple(points[first + 1 : last]),
                goal=points[last],
                goal_heading_rad=trip.goal_heading_rad if last == cuts[-1] else None,
            )
            for first, last in itertools.pairwise(cuts)
        ]
        return cls(trips, [dwell_s for dwell_s in dwells_s if dwell_s > 0])

    def check(self) -> None:
        """Raise the error that kept it from being planned, if one did."""
        if self.failure:
            replace(self.failure, reason=self.reason).check()

    def knots(self, driving: Driving) -> Records:
        """All legs as one path. Where one does not go on as the last ended, both knots stay, and
        the vehicle manoeuvres onto it."""
        parts = [route_knots(leg.path, driving) for leg in self.legs]
        for number, dwell_s in enumerate(self.dwells_s):
            end, start = parts[number][-1], parts[number + 1][0]
            apart_m = math.hypot(end["x_m"] - start["x_m"], end["y_m"] - start["y_m"])
            turn_rad = wrapped(float(end["heading_rad"] - start["heading_rad"]))
            if apart_m < SHORTEST_PIECE_M and abs(turn_rad) < SAME_HEADING_RAD:
                parts[number], end = parts[number][:-1], start
            end["halt"], end["dwell_s"] = STOP, end["dwell_s"] + dwell_s
        return parts[0] if len(parts) == 1 else joined(parts)


def plan_journeys(journeys: Sequence[tuple[PlannedTrip, Planner]]) -> None:
    """Fill in the legs, or the reason. Those with the same planner are planned in batches."""
    while todo := [pair for pair in journeys if len(pair[0].legs) < len(pair[0].trips)]:
        batches: dict[Planner, list[PlannedTrip]] = defaultdict(list)
        for journey, planner in todo:
            batches[planner].append(journey)
        for planner, batch in batches.items():
            trips = [_next_leg(journey) for journey in batch]
            for journey, trip, route in zip(batch, trips, planner(trips), strict=True):
                if journey.legs and not route.ok:  # no room to turn without reversing
                    [route] = planner([replace(trip, start_heading_rad=None)])
                journey.legs.append(route)
                if not route.ok:
                    leg = f"leg {len(journey.legs)}: " if len(journey.trips) > 1 else ""
                    journey.reason, journey.trips, journey.legs = leg + route.reason, [], []
                    journey.failure = route


def _next_leg(journey: PlannedTrip) -> Trip:
    trip = journey.trips[len(journey.legs)]
    if not journey.legs:
        return trip
    before, end = journey.legs[-1], journey.legs[-1].path[-1]
    x, y = before.frame.to_map(end["x_m"], end["y_m"])
    if trip.coordinates != "map":
        x, y = before.frame.map_to_crs(x, y)[:: -1 if trip.coordinates == "latlon" else 1]
    return replace(trip, start=(float(x), float(y)), start_heading_rad=float(end["heading_rad"]))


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
