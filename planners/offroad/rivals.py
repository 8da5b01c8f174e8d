"""Which other objectives' routes may beat an objective's own, and so are worth finishing.

The search knows neither the bends, bumps and repairs of a finished route, nor what it gains by
leaving the grid's eight directions. Now and then another objective's route is thus the better one
by this objective's measure. A router finishes those that come near, and takes the best.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from navcore.errors import NoRouteError
from planners.offroad.ends import End
from planners.offroad.shaping.envelope import has_wide_cells
from planners.offroad.shaping.finish import finished
from planners.offroad.trip_planner import KnownPaths, TripPlan, TripPlanner
from planners.requests.options import Objective, RouteOptions
from planners.requests.trips import Trip
from planners.route import Route

NEAR_CELLS = 600
"""Up to this many cells between the stops, a search takes no longer than shaping does."""
SHAPING_GAINS = {"distance": 0.12, "time": 0.1, "energy": 0.06, "climb": 0.2}
"""The most that finishing another objective's grid path is taken to save by each measure, as a
share of its cost. They are about the most that was seen on the Jacksboro and lidar rasters."""
REPAIR_GAIN = 0.02
"""The same, for repairing a curve on wide cells, where that changes a few bends."""
STRAIGHT = 1.001
_ALIKE: tuple[Objective, ...] = ("distance", "time")
"""These two often differ by less than the grid's zigzag, on a trip of any length."""


@dataclass(frozen=True)
class Rivals:
    own: TripPlanner
    planner_for: Callable[[Objective], TripPlanner]
    cost_of: Callable[[Route], float]
    """In our own objective."""

    def best(self, trip: Trip) -> TripPlan:
        """By our objective's measure, of its own route and those of its rivals."""
        stops = self.own.stops(trip)
        if not (objectives := rival_objectives(self.own.options, stops)):
            return self.own.plan(trip, stops, {})
        guides = self.own.guides(stops)
        best = own = self.own.plan(trip, stops, guides)
        least = self._measure(own.route, guides)
        for rival in map(self.planner_for, objectives):
            theirs = rival.guides(stops)
            if not self.own.options.compare:
                is_same = is_straight(own.route.length_m, stops) and _are_equal(guides, theirs)
                if is_same or not self._may_gain(rival, stops, theirs, least):
                    continue
            with suppress(NoRouteError):
                plan = rival.plan(trip, rival.stops(trip), theirs)
                if (measure := self._measure(plan.route, theirs)) < least:
                    route = replace(plan.route, cost=own.route.cost, request=self.own.request)
                    best, least = plan._replace(route=route), measure
        return best

    def _measure(self, route: Route, guides: KnownPaths) -> float:
        space, paths = self.own.space, [path for path in guides.values() if path]
        risk = sum(space.pricing.risk_cost(space.access, space.graph, path) for path in paths)
        return self.cost_of(route) + risk

    def _may_gain(
        self, rival: TripPlanner, stops: list[End], guides: KnownPaths, least: float
    ) -> bool:
        """Judged by the rival's grid path, and then by its curve before the repairs."""
        space, objective = self.own.space, self.own.options.objective
        paths = [path for path in guides.values() if path]
        level = space.pricing.rates.level * sum(space.graph.runs_m(path).sum() for path in paths)
        if not may_beat(least, space.cost(paths), level, SHAPING_GAINS[objective]):
            return False
        is_clear = len(paths) == 1 == len(stops) - 1 and has_wide_cells(space.access)
        if not is_clear or are_alike(objective, rival.options.objective):
            return True
        poses = rival.space.shaper.draft(stops[0], stops[1], paths[0])
        points, _ = finished(space.shaper.scene, poses, space.profiler.cruise_mps)
        drafted = self.cost_of(space.profiler.route(points, self.own.terrain.frame))
        return may_beat(least, drafted, level, REPAIR_GAIN)


def rival_objectives(options: RouteOptions, stops: Sequence[End]) -> list[Objective]:
    cells = sum(math.dist(a.place, b.place) for a, b in itertools.pairwise(stops))
    rivals: Sequence[Objective] = ()
    if options.grid_path:
        return []
    if cells <= NEAR_CELLS and not options.coarse:
        rivals = get_args(Objective)
    elif options.compare or (options.objective in _ALIKE and not options.coarse):
        rivals = _ALIKE
    return [name for name in rivals if name != options.objective or options.time_weight_kw]


def may_beat(best: float, cost: float, level_cost: float, gain: float) -> bool:
    """Whether a cost ends below `best` if it gains this share. `level_cost` is that of as long a
    level way, since a cost with recovery in it can be near 0."""
    return cost - gain * max(abs(cost), level_cost) < best


def are_alike(first: Objective, second: Objective) -> bool:
    return first in _ALIKE and second in _ALIKE


def is_straight(length_m: float, stops: Sequence[End]) -> bool:
    direct_m = sum(math.hypot(b.x_m - a.x_m, b.y_m - a.y_m) for a, b in itertools.pairwise(stops))
    return length_m <= STRAIGHT * direct_m


def _are_equal(ours: KnownPaths, theirs: KnownPaths) -> bool:
    return all(np.array_equal(path or (), theirs[leg] or ()) for leg, path in ours.items())
