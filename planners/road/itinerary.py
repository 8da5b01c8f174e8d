"""One trip in full: via points, headings, and legs across the terrain."""

import itertools
import math
from typing import Any

import numpy as np

from navcore.arrays import Records
from navcore.errors import NoRouteError
from planners.road.path.waypoints import Course, course_edges
from planners.road.snapping.locations import Leeway, Stop, Stops

Headings = tuple[float | None, float | None]

_MEANT_ROAD_M = 5.0
"""A point this near a road means that road, even if the road leads nowhere."""


class Itinerary:
    """Raises `NoRouteError` if the stops cannot be joined."""

    def __init__(self, stops: Stops, places: list[Stop], headings_rad: Headings) -> None:
        self.stops, self.engine, self.model = stops, stops.engine, stops.engine.model
        self.parts: list[Records] = []
        self.cost = 0.0
        self.ways: list[str] = []
        self.snaps_m: list[float] = []
        self.notes: list[str] = []
        last = len(places) - 1
        breaks = [0, *(index for index in range(1, last) if places[index].is_away), last]
        for start, end in itertools.pairwise(breaks):
            own = headings_rad[0] if start == 0 else None, headings_rad[1] if end == last else None
            self._add_section(places[start : end + 1], own)

    def waypoints(self) -> Records:
        done_m, end = 0.0, None
        for part in self.parts:
            if end is not None:  # a leg may have had to begin a little way off the road
                done_m += math.hypot(part["x_m"][0] - end["x_m"], part["y_m"][0] - end["y_m"])
            part["distance_m"] += done_m
            done_m, end = part["distance_m"][-1], part[-1]
        points = np.concatenate(self.parts, dtype=self.parts[0].dtype)
        points["point_limit_mps"][[0, -1]] = 0.0
        return points

    def details(self) -> dict[str, Any]:
        """The fields of `Route` that only planning knows."""
        return {
            "cost": self.cost,
            "ways": tuple(self.ways),
            "notes": tuple(self.notes),
            "start_snap_m": self.snaps_m[0],
            "goal_snap_m": self.snaps_m[-1],
            "approximate": not all(part["on_road"].all() for part in self.parts),
        }

    def _add_section(self, places: list[Stop], headings_rad: Headings) -> None:
        """Between two stops that may be away from the roads, through any that are not."""
        start, goal = places[0], places[-1]
        direct = math.inf
        if len(places) == 2 and start.is_away and goal.is_away:
            direct = self.stops.off_road.costs_between(start.xy_m[None], goal.xy_m[None])[0, 0]
        try:
            cost, course = self._best_course(places, headings_rad)
        except NoRouteError:
            if direct == math.inf:
                raise
            cost = math.inf
        self.cost += float(min(cost, direct))
        if direct <= cost:
            leg = self.stops.off_road.leg(start.xy_m, goal.xy_m, headings_rad)
            self.parts.append(leg.points)
            self.snaps_m += [leg.start_snap_m, leg.goal_snap_m]
            return
        road = self.model.waypoints(course)
        self.ways += list(self.model.edge_ids[course_edges(self.model.roads, course)])
        snaps_m = [float(course.start["snap_m"]), float(course.goal["snap_m"])]
        if start.is_away:
            leg = self.stops.off_road.leg(start.xy_m, road[0], headings_rad)
            self.parts.append(leg.points)
            snaps_m[0] = leg.start_snap_m
        self.parts.append(road)
        if goal.is_away:
            leg = self.stops.off_road.leg(road[-1], goal.xy_m, headings_rad)
            self.parts.append(leg.points)
            snaps_m[1] = leg.goal_snap_m
        self.snaps_m += snaps_m

    def _best_course(self, places: list[Stop], headings_rad: Headings) -> tuple[float, Course]:
        headings = [headings_rad[0], *[None] * (len(places) - 2), headings_rad[1]]
        spots: list[Records] = []
        for leeway in Leeway:
            tried, spots = spots, [
                self._spots(place, index == 0, headings[index], leeway, spots[index:][:1])
                for index, place in enumerate(places)
            ]  # fmt: skip
            if not tried or any(
                a.tolist() != b.tolist() for a, b in zip(tried, spots, strict=True)
            ):
                found, failed = self._through(spots)
                if found is not None:
                    self.notes += filter(None, [leeway.value])
                    return found
        raise NoRouteError(
            f"no roads that '{self.model.vehicle.name}' may use lead from "
            f"{places[failed - 1].label} to {places[failed].label}: one-way streets, access "
            "rules or grades are in the way; move one of them, or choose another vehicle",
            "NO_ROAD",
        )

    def _spots(
        self,
        place: Stop,
        is_start: bool,
        heading_rad: float | None,
        leeway: Leeway,
        before: list[Records],
    ) -> Records:
        """`before` holds the stricter attempt's spots, which stay unless the leeway applies."""
        is_fixed = place.is_away or (leeway == Leeway.MAIN_PART and place.road_m < _MEANT_ROAD_M)
        if before and is_fixed:
            return before[0]
        spots = self.stops.spots(place, is_start, heading_rad, leeway)
        return spots if len(spots) else before[0]

    def _through(self, spots: list[Records]) -> tuple[tuple[float, Course] | None, int]:
        """The best course that passes one spot of each stop without turning round there; or else
        None, and the first stop that cannot be reached."""
        starts = spots[0]
        arrived: dict[tuple[int, float], Course] = {}
        for index in range(1, len(spots)):
            is_last = index == len(spots) - 1
            best: list[tuple[float, Course]] = []
            for goals in [spots[index]] if is_last else np.split(spots[index], len(spots[index])):
                cost, course = self.engine.course(starts, goals)
                if course is not None and arrived:
                    before = arrived[course.start["edge"], course.start["s_m"]]
                    course = Course(
                        before.start, np.append(before.turns, course.turns), course.goal
                    )
                if course is not None:
                    best.append((cost, course))
            if not best:
                return None, index
            arrived = {(c.goal["edge"], c.goal["s_m"]): c for _, c in best}
            starts = np.array([course.goal for _, course in best], starts.dtype)
            starts["extra"] = [cost for cost, _ in best]
        return best[0], 0
