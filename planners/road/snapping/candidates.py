"""Snaps points to the places on roads from which a trip may leave, or at which it may arrive."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Int32, Ints, Record, Records
from navcore.kernels.jit import inline, kernel
from planners.road.graph.turns import TurnGraph
from roadnet.geometry import project_on_lane, segment_at
from roadnet.graph import LaneGraph
from roadnet.tables import NONE

MOST_CANDIDATES = 10
"""For one point."""
_AT_JUNCTION_M = 1.0
_EQUALLY_NEAR_M = 0.1


class Candidate(Record):
    """A place on an edge that a point may stand for."""

    s_m: float
    """Along the lane that is driven by choice."""
    z_m: float
    snap_m: float
    """From the point that was asked for."""
    before: float
    """The cost from the edge's start."""
    extra: float
    """The cost of getting from the trip's start to here, or from here to its goal."""
    edge: int
    lane: Int32
    """The lane on which the trip begins or ends."""
    steep_before: Int32
    steep_until: Int32
    """Counts of too steep segments from the edge's start, without and with the candidate's own."""
    point: Int32
    """The index of the point that was asked for."""


class CandidateSets(NamedTuple):
    """The candidates of many points."""

    rows: Records
    first: Ints
    """Where each point's begin, and one more."""

    @classmethod
    def of(cls, rows: Records, points: int) -> "CandidateSets":
        """For candidates in the order of their `point`."""
        return cls(rows, np.searchsorted(rows["point"], np.arange(points + 1)))


class SnapTables(NamedTuple):
    """The lanes, and the other edges that a point beside an edge may just as well mean."""

    lanes: Records
    points: Records
    edges: Records
    edge_lane: Ints
    twins: Ints
    first_at_junction: Ints
    at_junction: Ints
    """Per junction, the open edges that leave it (for starts) or that arrive (for goals)."""


class Snapper:
    def __init__(self, graph: LaneGraph, turns: TurnGraph, twins: Ints, vehicle_class: int) -> None:
        self._graph, is_open = graph, turns.edge_lane != NONE
        self.usable = graph.usable_lanes(vehicle_class) & is_open[graph.lanes["edge"]]
        twins = np.where(is_open[twins], twins, NONE)
        self._tables = []
        for end in ("to_junction", "from_junction"):
            edge = np.flatnonzero(is_open)
            edge = edge[np.argsort(graph.edges[end][edge], kind="stable")]
            first = np.searchsorted(graph.edges[end][edge], np.arange(len(graph.junctions) + 1))
            self._tables.append(
                SnapTables(
                    graph.lanes, graph.points, graph.edges, turns.edge_lane, twins, first, edge
                )
            )

    def nearest(self, xy_m: Floats, within_m: float, usable: Bools | None = None) -> Floats:
        """A row of `LanePlace` for each point; its lane is NONE if none is in reach."""
        finite = np.isfinite(xy_m[:, 0] + xy_m[:, 1])
        usable = self.usable if usable is None else usable
        places = self._graph.nearest_lanes(np.where(finite[:, None], xy_m, 0.0), usable, within_m)
        places[~finite, 0] = NONE
        return places

    def candidates(
        self, xy_m: Floats, places: Floats, cumulative: Records, is_start: bool, either_way: Bools
    ) -> Records:
        """The candidates of all points, in their order, from their `nearest` places.

        A point on a lane means that lane's direction, where the file draws lanes. Any other
        point means both directions of the nearest street, or all arms of the nearest junction.
        """
        found = np.empty(len(xy_m) * MOST_CANDIDATES, Candidate.dtype)
        either_way = either_way | (self._graph.format == "osm")
        tables, xy_m = self._tables[is_start], np.ascontiguousarray(xy_m)
        return found[
            : _fill_candidates(tables, cumulative, xy_m, places, is_start, either_way, found)
        ].copy()


@kernel
def _fill_candidates(
    tables: SnapTables,
    cumulative: Records,
    xy_m: Floats,
    places: Floats,
    is_start: bool,
    either_way: Bools,
    candidates: Records,
) -> int:
    lanes, count = tables.lanes, 0
    for point in range(len(xy_m)):
        lane, s_m, away_m = int(places[point, 0]), places[point, 1], places[point, 3]
        if lane == NONE:
            continue
        first, edge = count, lanes[lane].edge
        is_beside = either_way[point] or away_m > 0.5 * lanes[lane].width_m
        candidates[count].lane, candidates[count].s_m = lane, s_m
        count += 1
        if tables.twins[edge] != NONE:
            other = tables.edge_lane[tables.twins[edge]]
            place = project_on_lane(lanes, tables.points, other, xy_m[point, 0], xy_m[point, 1])
            if is_beside or place.distance_m < away_m + _EQUALLY_NEAR_M:
                candidates[count].lane, candidates[count].s_m = other, place.s_m
                count += 1
        to_end_m = lanes[lane].length_m - s_m
        if is_beside and min(s_m, to_end_m) < _AT_JUNCTION_M:
            ends = tables.edges[edge]
            junction = ends.from_junction if s_m < to_end_m else ends.to_junction
            arms = tables.first_at_junction
            for row in range(
                arms[junction], min(arms[junction + 1], arms[junction] + MOST_CANDIDATES - 2)
            ):
                arm = tables.edge_lane[tables.at_junction[row]]
                candidates[count].lane, candidates[count].s_m = (
                    arm,
                    0.0 if is_start else lanes[arm].length_m,
                )
                count += 1
        for candidate in candidates[first:count]:
            candidate.point, candidate.snap_m, candidate.extra = point, away_m, 0.0
            _complete(tables, cumulative, candidate)
    return count


@inline
def _complete(tables: SnapTables, cumulative: Records, candidate: Candidate) -> None:
    """Fill in what follows from the candidate's lane and its distance along that lane."""
    lanes, points = tables.lanes, tables.points
    candidate.edge = lanes[candidate.lane].edge
    driven = tables.edge_lane[candidate.edge]
    candidate.s_m = (
        min(candidate.s_m / lanes[candidate.lane].length_m, 1.0) * lanes[driven].length_m
    )
    segment = segment_at(lanes, points, driven, candidate.s_m)
    start, end = points[segment], points[segment + 1]
    share = (candidate.s_m - start.s_m) / (end.s_m - start.s_m) if end.s_m > start.s_m else 0.0
    candidate.z_m = start.z_m + share * (end.z_m - start.z_m)
    candidate.before = (1.0 - share) * cumulative[segment].cost + share * cumulative[
        segment + 1
    ].cost
    candidate.steep_before = cumulative[segment + (share >= 1.0)].steep
    candidate.steep_until = cumulative[segment + (share > 0.0)].steep
