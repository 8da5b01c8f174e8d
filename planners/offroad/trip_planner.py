"""Plans one trip for one objective: from its stops to a guide path, a curve and a `Route`."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Records
from planners.offroad.ends import End
from planners.offroad.graded.legs import GradedLegs
from planners.offroad.passability.steep_moves import steepest_side_slope
from planners.offroad.search.graph import CellPath
from planners.offroad.search.records import RowCol
from planners.offroad.search_space import SearchSpace
from planners.offroad.shaping.clearing import clearing_speeds
from planners.offroad.shaping.finish import finished
from planners.offroad.shaping.scene import PlanningScene
from planners.offroad.shaping.shaper import Guide
from planners.requests.trips import Trip
from planners.route import Request, Route, StoredDetail

KnownPaths = dict[tuple[RowCol, RowCol], CellPath | None]
"""By start and goal."""

MOST_REPLANS = 28
"""For one trip, and one more for each via point: this bounds the time spent on a hopeless one."""


class TripPlan(NamedTuple):
    route: Route
    points: Records
    """Its `Waypoint`s."""


class TripPlanner:
    """Holds nothing of any one trip, so threads may share it."""

    def __init__(self, space: SearchSpace, request: Request) -> None:
        self.space, self.request, self.access = space, request, space.access
        self.options, self.terrain = space.access.options, space.access.terrain

    def stops(self, trip: Trip) -> list[End]:
        trip.check()
        asked = [
            self.space.ends.asked(label, point, trip.coordinates) for label, point in trip.stops()
        ]
        return self.space.ends.joined(asked)

    def guides(self, stops: list[End]) -> KnownPaths:
        legs = {(start.place, goal.place) for start, goal in itertools.pairwise(stops)}
        return {leg: self.space.finder.path(*leg) for leg in legs}

    def plan(self, trip: Trip, stops: list[End], known: KnownPaths) -> TripPlan:
        """`known` paths spare their searches."""
        return self._profiled(trip, *self.waypoints_and_fields(trip, stops, known))

    def straight(self, trip: Trip, stops: list[End]) -> TripPlan | None:
        """The straight line, if the ground is open and the trip asks for no more."""
        has_heading = (trip.start_heading_rad, trip.goal_heading_rad) != (None, None)
        if trip.vias or has_heading or self.options.grid_path:
            return None
        space, (start, goal) = self.space, stops
        if not (leg := space.open_ground.leg(start, goal)):
            return None
        points, fields = finished(space.scene, leg.poses, space.profiler.cruise_mps)
        snaps = {"start_snap_m": round(start.moved_m, 6), "goal_snap_m": round(goal.moved_m, 6)}
        return self._profiled(trip, points, {**fields, **snaps, "cost": leg.cost})

    def graded(self, trip: Trip, unlimited: "TripPlanner") -> TripPlan:
        """Within the user's limits on slopes, between the ends that it has without them."""
        stops, snap_m, scene = unlimited.stops(trip), unlimited.space.ends.snap_m, self.space.scene
        planner = GradedLegs(self.access, scene, self.space.pricing.by_class, snap_m)
        legs = planner.legs(stops, (trip.start_heading_rad, trip.goal_heading_rad))
        points, fields = self._joined(scene, stops, legs)
        fields.update(cost=sum(map(planner.cost, legs)), approximate=True)
        return self._profiled(trip, points, fields)

    def waypoints_and_fields(
        self, trip: Trip, stops: list[End], known: KnownPaths
    ) -> tuple[Records, dict[str, Any]]:
        """The waypoints, and the fields of `Route` that only planning knows."""
        replans = itertools.count()

        def guide(start: End, goal: End, closed: Sequence[RowCol] = ()) -> Any:
            if closed and next(replans) >= MOST_REPLANS + len(trip.vias):
                return None
            path = None if closed else known.get((start.place, goal.place))
            path = path or self.space.finder.path(start.place, goal.place, closed)
            if path is None and not closed:
                raise self.space.ends.unreachable(start, goal)
            return path

        details: dict[str, Any] = {"approximate": self.space.finder is not self.space.graph}
        if not self.options.grid_path:
            points, shaped = self._shaped(trip, stops, guide)
            return points, {**details, **shaped}
        paths = [guide(start, goal) for start, goal in itertools.pairwise(stops)]
        points = self.space.cell_centres(paths)
        vias = itertools.accumulate(len(path.rows) - 1 for path in paths[:-1])
        details["via_distances_m"] = tuple(float(points["distance_m"][via]) for via in vias)
        heights, steps = self.terrain.heights_m, self.terrain.grid.steps
        details["max_side_slope"] = max(steepest_side_slope(heights, steps, *p) for p in paths)
        return points, {**details, "cost": self.space.cost(paths)}

    def _profiled(self, trip: Trip, points: Records, fields: dict[str, Any]) -> TripPlan:
        vias_m = fields.pop("via_distances_m", ())
        route = self.space.profiler.route(
            points, self.terrain.frame, name=trip.name, request=self.request, **fields
        )
        if vias_m:
            route = replace(route, detail=StoredDetail(route.path, route.ledger_kj, (), vias_m))
        return TripPlan(route, points)

    def _shaped(self, trip: Trip, stops: list[End], guide: Guide) -> tuple[Records, dict[str, Any]]:
        shaper = self.space.shaper
        legs = shaper.legs(stops, (trip.start_heading_rad, trip.goal_heading_rad), guide)
        points, fields = self._joined(shaper.scene, stops, [leg.poses for leg in legs])
        return points, {**fields, "cost": self.space.cost([leg.guide for leg in legs])}

    def _joined(
        self, scene: PlanningScene, stops: list[End], legs: list[Records]
    ) -> tuple[Records, dict[str, Any]]:
        """The waypoints along the legs' poses, and the fields that follow from those."""
        poses = np.concatenate([legs[0][:1], *(leg[1:] for leg in legs)])
        clearing_mps = clearing_speeds(self.access.planes, self.access.vehicle, poses)
        points, steepest = finished(scene, poses, self.space.profiler.cruise_mps, clearing_mps)
        start_snap_m, goal_snap_m = (
            math.dist(stop.asked_m, poses[index].item()[:2])
            for index, stop in ((0, stops[0]), (-1, stops[-1]))
        )
        return points, {
            **steepest,
            "via_distances_m": tuple(itertools.accumulate(map(_length_m, legs[:-1]))),
            "start_snap_m": round(start_snap_m, 6),
            "goal_snap_m": round(goal_snap_m, 6),
        }


def _length_m(poses: Records) -> float:
    return float(np.hypot(np.diff(poses["x_m"]), np.diff(poses["y_m"])).sum())
