"""Makes a `Route` of a drawn line: its curve, the figures of driving it, and its problems."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.errors import errors_within
from planners.offroad.checking.faults import PoseJudge
from planners.offroad.checking.problems import blocked, find_problems, problem
from planners.offroad.checking.rounding import rounded_poses
from planners.offroad.passability.access import Access
from planners.offroad.search.records import RowCol
from planners.offroad.shaping.clearing import clearing_speeds
from planners.offroad.shaping.finish import finished
from planners.offroad.shaping.scene import PlanningScene
from planners.profile import Profiler
from planners.requests.drawn_lines import DrawnLine
from planners.requests.trips import written
from planners.route import Route

NOTED_ROUNDING_M = 0.25


@dataclass(frozen=True)
class LineChecker:
    access: Access
    scene: PlanningScene
    profiler: Profiler
    why_blocked: Callable[[RowCol], str]

    def route(self, line: DrawnLine) -> Route:
        """Raises `InputError` for a line that leaves the map or has no length."""
        terrain, vehicle = self.access.terrain, self.access.vehicle
        poses, moved_m = rounded_poses(self.scene.body, self._in_world(line))
        clearing_mps = clearing_speeds(self.access.planes, vehicle, poses)
        points, steepest = finished(self.scene, poses, self.profiler.cruise_mps, clearing_mps)
        note = f"its corners were rounded for the vehicle, by up to {moved_m:.1f} m"
        notes = (note,) * (moved_m >= NOTED_ROUNDING_M)
        route = self.profiler.route(points, terrain.frame, name=line.name, notes=notes, **steepest)
        judge = PoseJudge(self.access, self.scene, self.why_blocked, poses)
        found = find_problems(judge, poses, terrain.frame, vehicle.centre_ahead_m, vehicle.length_m)
        found = sorted(found + self._low_charge(route), key=lambda each: each["from_m"])
        return blocked(route, found) if found else route

    def _in_world(self, line: DrawnLine) -> Floats:
        grid, points = self.access.terrain.grid, line.xy()
        for index in np.flatnonzero(~grid.covers(*points.T))[:1]:
            with errors_within("the line leaves the map"):
                grid.locate(tuple(points[index].tolist()))
        return np.column_stack(grid.frame.to_world(*points.T))

    def _low_charge(self, route: Route) -> list[dict[str, Any]]:
        reserve, low = self.access.options.reserve, route.lowest_charge
        if low >= reserve:
            return []
        first, last = route.path[np.flatnonzero(route.path["charge"] < reserve)[[0, -1]]]
        place_m, from_m = (first["x_m"], first["y_m"]), float(first["distance_m"])
        reason = (
            f"after {from_m:.0f} m, at {written(route.frame, *place_m)}: the charge falls below "
            f"the reserve of {reserve:.1%}, to {low:.1%} at its lowest"
        )
        found = problem("charge", (from_m, float(last["distance_m"])), route.frame, place_m, reason)
        return [found | {"value": low, "limit": reserve}]
