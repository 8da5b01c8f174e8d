"""A `Matrix` on roads: snapping, the stretches to points away from the roads, and the metrics."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.errors import InputError
from planners.matrix import METRIC_FIELDS, Matrix, Metric
from planners.requests.trips import Coordinates, Point
from planners.road.costing.gauge import Gauge
from planners.road.search.matrices import MatrixEnds, cost_matrix, is_worth_buckets
from planners.road.search.network import Weights
from planners.road.snapping.locations import Locations, Locator, SnapRule
from plant.energy.model import warm_up_j
from plant.energy.powertrain import Powertrain


@dataclass(frozen=True)
class MatrixJob:
    locator: Locator
    gauge: Gauge
    train: Powertrain
    exact_weights: Callable[[], Weights]
    metrics: tuple[Metric, ...]
    payloads_kg: tuple[float, ...]

    def run(
        self,
        origins: Sequence[Point],
        destinations: Sequence[Point],
        coordinates: Coordinates,
        unit: str,
    ) -> Matrix:
        starts = self._located(origins, coordinates, "origin")
        goals = self._located(destinations, coordinates, "destination")
        # Finding the stranded points takes a pass over the map, which few pairs may not need.
        is_large = is_worth_buckets(self.locator.finder, len(origins) * len(destinations))
        cost, totals = self._on_roads(starts, goals, with_stranded=is_large)
        if not is_large and np.isinf(cost).any():
            cost, totals = self._on_roads(starts, goals, with_stranded=True)
        if starts.is_away.any() and goals.is_away.any():
            pairs = np.ix_(starts.is_away, goals.is_away)
            ends_m = starts.xy_m[starts.is_away], goals.xy_m[goals.is_away]
            direct, values = self.locator.off_road.costs_between(*ends_m), self._off_road(*ends_m)
            is_better = direct < cost[pairs]
            cost[pairs] = np.where(is_better, direct, cost[pairs])
            values = np.concatenate([values, values[self.gauge.energy_columns]])
            for total, value in zip(totals, values, strict=True):
                total[pairs] = np.where(is_better, value, total[pairs])
        problems = []
        for found, by_point in ((starts, cost), (goals, cost.T)):
            for point, error in sorted(found.errors.items()):
                if isinstance(error, InputError):  # any other is valid, and out of the roads' reach
                    by_point[point] = math.nan
                    problems.append(str(error))
        tables = {"length_m": totals[0].copy()}
        if {"time", "energy"} & set(self.metrics):
            tables["time_s"], tables["energy_kj"] = self._time_and_energy(
                totals, self.locator.vehicle.payload_kg
            )
        asked = {name: tables[name] for name in map(METRIC_FIELDS.__getitem__, self.metrics)}
        by_payload = {kg: self._time_and_energy(totals, kg)[1] for kg in self.payloads_kg}
        return Matrix(cost, unit, tuple(problems), energy_by_payload_kj=by_payload, **asked)

    def _time_and_energy(self, totals: Floats, payload_kg: float) -> tuple[Floats, Floats]:
        time_s, energy_kj = self.gauge.at_payload(totals, payload_kg)
        if self.gauge.minds_room:  # what a full battery cannot take goes into the brakes
            least_kj = np.minimum(self.gauge.least_at_payload(totals, payload_kg), energy_kj)
            room_kj = (1 - self.locator.vehicle.charge) * self.locator.vehicle.capacity_j / 1000
            with np.errstate(invalid="ignore"):
                energy_kj += np.maximum(-least_kj - room_kj, 0.0)
        if self.train.warm_up_j:
            energy_kj += warm_up_j(self.train, time_s) / 1000
        return time_s, energy_kj

    def _located(self, points: Sequence[Point], coordinates: Coordinates, role: str) -> Locations:
        return self.locator.locate(points, [coordinates] * len(points), lambda n: f"{role} {n + 1}")

    def _on_roads(
        self, starts: Locations, goals: Locations, with_stranded: bool
    ) -> tuple[Floats, Floats]:
        """As for a route, a pair with no way tries the nearest roads that lead somewhere. So each
        stranded point has a second row or column."""
        (leaving, rows), (arriving, columns) = (
            self._twofold(found, is_start, with_stranded)
            for found, is_start in ((starts, True), (goals, False))
        )
        finder = self.locator.finder
        cost, totals = cost_matrix(finder, self.gauge, leaving, arriving, self.exact_weights)
        row, column = np.nonzero(np.isinf(cost[: len(rows), : len(columns)]))
        for table in (cost, *totals):
            table[row, column] = table[rows[row], columns[column]]
        own = slice(len(rows)), slice(len(columns))
        return np.ascontiguousarray(cost[own]), totals[:, *own]

    def _twofold(
        self, found: Locations, is_start: bool, with_stranded: bool
    ) -> tuple[MatrixEnds, Ints]:
        """The points, then the stranded ones once more; and each point's last place in them."""
        places = np.arange(len(found.xy_m))
        ends = self._ends(found, places, is_start, SnapRule.NEAREST_LANE)
        if with_stranded and len(stranded := self.locator.stranded(found)):
            ends = ends.followed_by(self._ends(found, stranded, is_start, SnapRule.CONNECTED_ROAD))
            places[stranded] = len(places) + np.arange(len(stranded))
        return ends, places

    def _ends(self, found: Locations, rows: Ints, is_start: bool, rule: SnapRule) -> MatrixEnds:
        locator = self.locator
        candidates = locator.candidates(found, rows, is_start, rule)
        extra = np.zeros((len(candidates.rows), 1 + 2 * len(self.gauge.loads)))
        for point in np.flatnonzero(found.is_away[rows]):
            own = slice(*candidates.first[point : point + 2])
            if len(joins := candidates.rows[own]):
                lanes = self.gauge.roads.section_lanes[joins["edge"]]
                joins_m = locator.finder.topology.graph.poses(lanes, joins["s_m"])[:, :2]
                ends_m = found.xy_m[rows[[point]]], joins_m
                values = self._off_road(*(ends_m if is_start else ends_m[::-1]))
                extra[own] = values.reshape(len(values), -1).T
        return MatrixEnds(candidates, extra)

    def _off_road(self, starts_m: Floats, goals_m: Floats) -> Floats:
        """The gauge's values, [values, starts, goals], without any road."""
        if not (self.metrics or self.payloads_kg):
            return np.zeros((1, len(starts_m), len(goals_m)))
        loads_kg = [load.payload_kg for load in self.gauge.loads]
        found = self.locator.off_road.figures_between(starts_m, goals_m, loads_kg)
        values = self.gauge.of_matrix(found)
        with np.errstate(invalid="ignore"):
            values[2::2] -= warm_up_j(self.train, found.time_s) / 1000  # the whole trip's is added
        return values
