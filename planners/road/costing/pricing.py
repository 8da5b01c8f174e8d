"""What edges, turns and parts of edges cost in an objective, and how steep they are."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from planners.requests.options import RouteOptions
from planners.road.costing.costs import Losses
from planners.road.graph.sections import RoadTables, Section
from planners.road.search.network import Grades, Weights
from plant.vehicle import Vehicle
from roadnet.geometry import segment_at

_SHORTEST_GRADED_M = 1e-3


class Tariff(NamedTuple):
    """An objective, as what it charges for a joule lost, a second, a metre and a metre climbed."""

    per_j: float = 0.0
    per_s: float = 0.0
    per_m: float = 0.0
    per_climb_m: float = 0.0

    @classmethod
    def of(cls, options: RouteOptions, vehicle: Vehicle) -> "Tariff":
        if options.objective == "climb":
            return cls(per_m=1.0, per_climb_m=1 / vehicle.rolling_coefficient)
        if options.objective == "energy":
            return PLAIN_TARIFFS["energy"]._replace(per_s=float(options.time_weight_kw))
        return PLAIN_TARIFFS[options.objective]

    @property
    def is_driven(self) -> bool:
        """Whether it reads `Losses`, and so depends on the load."""
        return self.per_j > 0.0 or self.per_s > 0.0


PLAIN_TARIFFS = {
    "energy": Tariff(per_j=1e-3),
    "time": Tariff(per_s=1.0),
    "distance": Tariff(per_m=1.0),
}


class SurfaceKind(Record):
    """One kind of road surface, and the steepest of all that have it."""

    grip: float
    rolling: float
    """NaN where the request's own counts."""
    climb: float
    descent: float


class Steepness(NamedTuple):
    edges: Records
    turns: Records
    """`Grades`."""
    grounds: Records


def priced(roads: RoadTables, losses: Losses, tariff: Tariff) -> Weights:
    """In the objective's unit, without the potential."""
    weights = Weights(np.empty(len(roads.edges)), np.empty(len(roads.turns)))
    _price_sections(roads, losses, tariff, weights.edges, weights.turns)
    return weights


def steepness(roads: RoadTables, graph_edges: Records) -> Steepness:
    edges, turns = Grades.zeros(len(roads.edges)), Grades.zeros(len(roads.turns))
    _grade_sections(roads, roads.edges, edges)
    _grade_sections(roads, roads.turns, turns)
    # An edge counts as having the worst of the user's surfaces that lie anywhere on it.
    grip, rolling, patches = roads.grip.copy(), roads.rolling.copy(), roads.patches
    np.fmin.at(grip, patches["edge"], patches["grip"])
    np.fmax.at(rolling, patches["edge"], patches["rolling"])
    special = np.flatnonzero(~(np.isnan(grip) & np.isnan(rolling)))
    pairs = np.nan_to_num(np.column_stack([grip[special], rolling[special]]), nan=-1.0)
    pairs, which = np.unique(pairs, axis=0, return_inverse=True)
    edges["ground"][special], grounds = 1 + which.ravel(), SurfaceKind.zeros(1 + len(pairs))
    values = np.vstack([[-1.0, -1.0], pairs])
    grounds["grip"], grounds["rolling"] = np.where(values < 0, np.nan, values).T
    for name in ("climb", "descent"):
        steepest = np.maximum(edges[name], graph_edges[f"max_{name}"])
        edges[name] = steepest * ~roads.edges["is_ferry"]
        grounds[name][0] = turns[name].max(initial=0.0)
        np.maximum.at(grounds[name], edges["ground"], edges[name].astype(float))
    return Steepness(edges, turns, grounds)


@stage
def lane_cost(
    roads: RoadTables, losses: Losses, tariff: Tariff, lane: int, from_m: float, to_m: float
) -> float:
    """Of a part of a lane. Only the lanes that edges are driven on have losses."""
    points, cost = roads.points, tariff.per_m * (to_m - from_m)
    for segment in _segments(roads, lane, from_m, to_m):
        start_m, end_m = points[segment].s_m, points[segment + 1].s_m
        own = tariff.per_climb_m * max(points[segment + 1].z_m - points[segment].z_m, 0.0)
        if len(losses.points):
            start, end = losses.points[segment], losses.points[segment + 1]
            own += tariff.per_j * (np.float64(end.loss_j) - start.loss_j)
            own += tariff.per_s * (np.float64(end.time_s) - start.time_s)
        if end_m > start_m:
            cost += own * (min(end_m, to_m) - max(start_m, from_m)) / (end_m - start_m)
    return cost


@stage
def lane_grades(roads: RoadTables, lane: int, from_m: float, to_m: float) -> tuple[float, float]:
    """The steepest climb and descent on a part of a lane, as precise as `Grades` holds them."""
    points, climb, descent = roads.points, 0.0, 0.0
    for segment in _segments(roads, lane, from_m, to_m):
        start_m, end_m = points[segment].s_m, points[segment + 1].s_m
        if min(end_m, to_m) - max(start_m, from_m) > _SHORTEST_GRADED_M:
            grade = np.float64(np.float32(points[segment].grade))
            climb, descent = max(climb, grade), max(descent, -grade)
    return climb, descent


@inline
def _segments(roads: RoadTables, lane: int, from_m: float, to_m: float) -> range:
    first = segment_at(roads.lanes, roads.points, lane, from_m)
    return range(first, segment_at(roads.lanes, roads.points, lane, to_m) + 1)


@inline
def _lane_rows(section: Section) -> range:
    """In `section_lanes`."""
    count = section.lane_count if section.length_m > 0.0 else 0
    return range(section.first_lane, section.first_lane + count)


@inline
def _section_cost(roads: RoadTables, losses: Losses, tariff: Tariff, section: Section) -> float:
    cost = 0.0
    for row in _lane_rows(section):
        lane = roads.section_lanes[row]
        cost += lane_cost(roads, losses, tariff, lane + 0, 0.0, roads.lanes[lane].length_m)
    return cost


@kernel
def _price_sections(
    roads: RoadTables, losses: Losses, tariff: Tariff, edges: Floats, turns: Floats
) -> None:
    for edge in range(len(edges)):
        edges[edge] = _section_cost(roads, losses, tariff, roads.edges[edge])
    for turn in range(len(turns)):
        if len(losses.turns):
            driven = losses.turns[turn]
            turns[turn] = tariff.per_j * driven.loss_j + tariff.per_s * driven.time_s
        else:
            turns[turn] = _section_cost(roads, losses, tariff, roads.turns[turn])


@kernel
def _grade_sections(roads: RoadTables, sections: Records, grades: Records) -> None:
    for row in range(len(sections)):
        own = grades[row]
        for lane_row in _lane_rows(sections[row]):
            lane = roads.section_lanes[lane_row]
            climb, descent = lane_grades(roads, lane + 0, 0.0, roads.lanes[lane].length_m)
            own.climb, own.descent = max(own.climb, climb), max(own.descent, descent)
