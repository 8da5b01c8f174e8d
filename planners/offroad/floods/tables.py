"""One router's answers about many places at once: its matrices and its reach."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from navcore.arrays import Floats, Records
from navcore.errors import InputError, NoRouteError
from navcore.kernels.threads import map_items
from planners.isochrone import Reach
from planners.matrix import METRIC_FIELDS, Matrix, Metric
from planners.offroad.ends import End, Ends
from planners.offroad.floods.estimates import ENERGY, LENGTH, TIME, Estimator
from planners.offroad.floods.matrix import Predictor, flooded_table, in_one_region
from planners.offroad.floods.reach import costs_within, outline, predicted_within
from planners.offroad.graphs import Pricing
from planners.offroad.passability.access import Access
from planners.offroad.search.graph import CellGraph, CellPath, Flood
from planners.profile import Profiler
from planners.requests.trips import Coordinates, Point, Trip
from planners.route import Route

_COLUMNS = {"distance": LENGTH, "time": TIME, "energy": ENERGY}


@dataclass(frozen=True)
class Tables:
    """They predict finished routes, or if `is_exact` give the costs of the graph's own paths."""

    access: Access
    pricing: Pricing
    profiler: Profiler
    graph: CellGraph
    ends: Ends
    is_exact: bool
    route_points: Callable[[Trip], Records]
    path_points: Callable[[list[CellPath]], Records]
    """The `Waypoint`s of a finished route, and of a grid path."""
    cost_of: Callable[[Route], float]

    def matrix(
        self,
        origins: Sequence[Point],
        destinations: Sequence[Point],
        coordinates: Coordinates,
        metrics: Sequence[Metric] = (),
        payloads_kg: Sequence[float] = (),
    ) -> Matrix:
        starts, problems = self._valid(origins, "origin", coordinates)
        goals, more = self._valid(destinations, "destination", coordinates)
        cost = np.full((len(origins), len(destinations)), np.nan)
        by_metric = {name: cost.copy() for name in metrics}
        by_load = {kg: cost.copy() for kg in payloads_kg}
        if starts and goals:
            wanted = {_COLUMNS[name]: table for name, table in by_metric.items()}
            wanted |= dict(enumerate(by_load.values(), ENERGY + 1))
            fill = self._exact if self.is_exact else self._predicted
            pairs, profilers = np.ix_(list(starts), list(goals)), self._profilers(payloads_kg)
            cost[pairs], figures = fill([*starts.values()], [*goals.values()], profilers, [*wanted])
            for column, table in wanted.items():
                table[pairs] = figures[..., column]
        fields: dict[str, Any] = {METRIC_FIELDS[name]: table for name, table in by_metric.items()}
        unit = self.access.options.cost_unit
        return Matrix(cost, unit, (*problems, *more), **fields, energy_by_payload_kj=by_load)

    def reach(
        self, origin: Point, budget: float, round_trip: bool, coordinates: Coordinates
    ) -> Reach:
        end = self.ends.nearest(self.ends.asked("the origin", origin, coordinates))

        def search(end: End) -> Floats:
            if self.is_exact:
                return costs_within(self.graph, end.place, budget, round_trip)
            predictor = self._predictor([self.profiler])
            return predicted_within(predictor, self._weights, end, budget, round_trip)

        [cost], grid = map_items(search, [end]), self.access.terrain.grid
        start, area = self._on_map(end.x_m, end.y_m), outline(grid, ~np.isnan(cost))
        unit = self.access.options.cost_unit
        return Reach(start, budget, unit, round_trip, grid.frame, area, cost, grid)

    def _valid(
        self, points: Sequence[Point], role: str, coordinates: Coordinates
    ) -> tuple[dict[int, End], list[str]]:
        """The valid points by their index, as they were asked, and what is wrong with the rest."""
        found, problems = {}, []
        for index, point in enumerate(points):
            try:
                self.ends.nearest(end := self.ends.asked(f"{role} {index + 1}", point, coordinates))
                found[index] = end
            except InputError as error:
                problems.append(str(error))
        return found, problems

    def _exact(
        self, starts: list[End], goals: list[End], profilers: list[Profiler], wanted: list[int]
    ) -> tuple[Floats, Floats]:
        """The costs, and the figures of those paths if any are `wanted`."""

        def read(flood: Flood, _: End, targets: Sequence[End]) -> Floats:
            row = np.full((len(targets), 1 + bool(wanted) * (ENERGY + len(profilers))), math.inf)
            row[:, 0] = flood.costs[tuple(np.transpose([target.place for target in targets]))]
            for index, target in enumerate(targets if wanted else ()):
                if path := flood.path(target.place):
                    row[index, 1:] = self._figures(self.path_points([path]), profilers)
            return row

        starts, goals = ([self.ends.nearest(end) for end in side] for side in (starts, goals))
        table = flooded_table(self.graph, starts, goals, read)
        return table[..., 0], table[..., 1:]

    def _predicted(
        self, starts: list[End], goals: list[End], profilers: list[Profiler], wanted: list[int]
    ) -> tuple[Floats, Floats]:
        ends = in_one_region(self.graph, self.ends, [*starts, *goals])
        starts, goals = ends[: len(starts)], ends[len(starts) :]
        used = np.flatnonzero(self._weights)  # no infinity may meet a 0
        figures = self._predictor(profilers).table(starts, goals, [*wanted, *used])
        return figures[..., used] @ self._weights[used], figures

    def _predictor(self, profilers: list[Profiler]) -> Predictor:
        access, estimator = self.access, Estimator(self.access, self.pricing, profilers)

        def planned(start: End, goal: End) -> Floats:
            trip = Trip(self._on_map(*start.asked_m), self._on_map(*goal.asked_m))
            with suppress(InputError, NoRouteError):
                return self._figures(self.route_points(trip), profilers)
            return np.full(estimator.figure_count, math.inf)

        has_own_search = access.options.limits_slopes
        return Predictor(self.graph, access.terrain, estimator, planned, has_own_search)

    def _profilers(self, payloads_kg: Sequence[float]) -> list[Profiler]:
        """The router's own, and one for each other load."""
        own, loaded = self.profiler, map(self.access.vehicle.with_payload, payloads_kg)
        return [own, *(Profiler(each, own.cruise_mps, self.access.grip) for each in loaded)]

    def _figures(self, points: Records, profilers: list[Profiler]) -> Floats:
        """In the columns of `estimates`."""
        routes = [profiler.route(points, self.access.terrain.frame) for profiler in profilers]
        own, energies_kj = routes[0], [route.energy_kj for route in routes]
        return np.array([own.length_m, own.climb_m, own.time_s, *energies_kj])

    @cached_property
    def _weights(self) -> Floats:
        """What each of a route's length, climb, time and energy counts in its cost."""
        names = "length_m", "climb_m", "time_s", "energy_kj"
        units: Any = (dict(zip(names, row, strict=True)) for row in np.eye(len(names)))
        return np.array([self.cost_of(Route(**unit)) for unit in units])

    def _on_map(self, x_m: float, y_m: float) -> tuple[float, float]:
        map_x, map_y = self.access.terrain.frame.to_map(x_m, y_m)
        return float(map_x), float(map_y)
