"""Snaps points to the places on roads from which a trip may leave, or at which it may arrive."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Int32, Int32s, Ints, Record, Records
from navcore.kernels.jit import inline, kernel
from planners.road.access.terms import AccessTerms
from planners.road.graph.turns import TurnGraph
from planners.road.snapping.nearest import LaneKind, LaneKinds, Snap, clear_shares, fill_snaps
from roadnet.classes import MOTOR_VEHICLES, admits
from roadnet.geometry import project_on_lane, segment_at
from roadnet.graph import LaneGraph
from roadnet.streets import is_motorway
from roadnet.tables import NONE, EdgeKind, Structure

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
    extra: float
    """The cost of getting from the trip's start to here, or from here to its goal."""
    clear_from_m: float
    clear_to_m: float
    """The part of the edge about it that no closure bars; infinite where that reaches its end."""
    edge: int
    lane: Int32
    """The lane on which the trip begins or ends."""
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


class Arms(NamedTuple):
    """The open edges that leave each junction, or those that arrive there."""

    first: Int32s
    edges: Int32s


class SnapIndex(NamedTuple):
    """What snapping needs of one vehicle's roads, beside the network's own grid."""

    kinds: LaneKinds
    """For each lane: a `LaneKind`."""
    edge_lane: Int32s
    twins: Int32s
    """For each edge: the other direction of its street, if that is open."""
    arriving: Arms
    leaving: Arms


def build_snap_index(
    graph: LaneGraph, turns: TurnGraph, twins: Ints, terms: AccessTerms
) -> SnapIndex:
    edges, is_open = graph.edges, turns.edge_lane != NONE
    structure, edge = edges["structure"], graph.lanes["edge"]
    by_edge = np.select(
        [
            (edges["kind"] != EdgeKind.NORMAL) | (structure == Structure.FERRY),
            ~is_open,
            structure == Structure.TUNNEL,
            graph.edge_types.mapped(is_motorway),
            (structure == Structure.BRIDGE) | terms.is_private[edges["rule"]],
        ],
        [LaneKind.NO_ROAD, LaneKind.CLOSED, LaneKind.TUNNEL, LaneKind.MOTORWAY, LaneKind.ASIDE],
        LaneKind.PLAIN,
    )
    kinds, allowed = by_edge.astype(np.int8)[edge], graph.lanes["allowed"]
    is_barred = ~admits(allowed, terms.vehicle_class) & (kinds != LaneKind.NO_ROAD)
    kinds[is_barred] = np.where(
        allowed[is_barred] & MOTOR_VEHICLES, LaneKind.CLOSED, LaneKind.NO_ROAD
    )

    def arms(end: str) -> Arms:
        own = np.flatnonzero(is_open & (structure != Structure.FERRY))
        counts = np.bincount(edges[end][own], minlength=len(graph.junctions))
        order = np.argsort(edges[end][own], kind="stable")
        return Arms(np.append(0, counts.cumsum()).astype(np.int32), own[order].astype(np.int32))

    return SnapIndex(
        kinds,
        turns.edge_lane,
        np.where(is_open[twins], twins, NONE).astype(np.int32),
        arms("to_junction"),
        arms("from_junction"),
    )


class _Tables(NamedTuple):
    lanes: Records
    points: Records
    edges: Records
    edge_lane: Int32s
    twins: Int32s
    arms: Arms
    closed: Records


class Snapper:
    """For one request, whose closures are the `EdgeSpan`s in `closed`. It builds nothing."""

    def __init__(self, graph: LaneGraph, index: SnapIndex, closed: Records) -> None:
        self.graph, self.index, self.closed = graph, index, closed

    def nearest(
        self,
        xy_m: Floats,
        within_m: float,
        kinds: LaneKinds | None = None,
        is_moving: Bools | None = None,
    ) -> Records:
        """A `Snap` for each point, by the index's `kinds` of lane unless others are given.

        A point means a motorway or a tunnel that it lies on if the file draws its lanes, or if it
        `is_moving`, as one with a heading is.
        """
        graph, snaps = self.graph, Snap.zeros(len(xy_m))
        is_exact = np.full(len(xy_m), graph.format != "osm")
        fill_snaps(
            graph.grid,
            graph.lanes,
            graph.points,
            self.index.kinds if kinds is None else kinds,
            self.closed,
            np.ascontiguousarray(xy_m),
            is_exact if is_moving is None else is_exact | is_moving,
            float(within_m),
            snaps,
        )
        return snaps

    def kinds_on(self, edges: Bools) -> LaneKinds:
        """For snapping to the marked edges alone."""
        return self.index.kinds * edges[self.graph.lanes["edge"]]

    def candidates(
        self, xy_m: Floats, snaps: Records, is_start: bool, either_way: Bools
    ) -> Records:
        """The candidates of all points, in their order, from their `Snap`s.

        A point on a lane means that lane's direction, where the file draws lanes. Any other
        point means both directions of the nearest street, or all arms of the nearest junction.
        """
        found = np.empty(len(xy_m) * MOST_CANDIDATES, Candidate.dtype)
        graph, index = self.graph, self.index
        arms = index.leaving if is_start else index.arriving
        tables = _Tables(
            graph.lanes, graph.points, graph.edges, index.edge_lane, index.twins, arms, self.closed
        )
        either_way, xy_m = either_way | (graph.format == "osm"), np.ascontiguousarray(xy_m)
        count = _fill_candidates(tables, xy_m, snaps, is_start, either_way, found)
        return found[:count][~np.isnan(found["clear_to_m"][:count])]


@kernel
def _fill_candidates(
    tables: _Tables,
    xy_m: Floats,
    snaps: Records,
    is_start: bool,
    either_way: Bools,
    candidates: Records,
) -> int:
    lanes, count = tables.lanes, 0
    for point in range(len(xy_m)):
        lane, s_m, away_m = snaps[point].lane, snaps[point].s_m, snaps[point].distance_m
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
            arms = tables.arms.first
            for row in range(
                arms[junction], min(arms[junction + 1], arms[junction] + MOST_CANDIDATES - 2)
            ):
                arm = tables.edge_lane[tables.arms.edges[row]]
                candidates[count].lane, candidates[count].s_m = (
                    arm,
                    0.0 if is_start else lanes[arm].length_m,
                )
                count += 1
        for candidate in candidates[first:count]:
            candidate.point, candidate.snap_m, candidate.extra = point, away_m, 0.0
            _complete(tables, candidate)
    return count


@inline
def _complete(tables: _Tables, candidate: Candidate) -> None:
    """Fill in what follows from the candidate's lane and its distance along that lane."""
    lanes, points = tables.lanes, tables.points
    candidate.edge = lanes[candidate.lane].edge
    driven = tables.edge_lane[candidate.edge]
    share, length_m = (
        min(candidate.s_m / lanes[candidate.lane].length_m, 1.0),
        lanes[driven].length_m,
    )
    behind, ahead = clear_shares(tables.closed, candidate.edge, share)
    candidate.s_m = share * length_m
    candidate.clear_from_m, candidate.clear_to_m = behind * length_m, ahead * length_m
    segment = segment_at(lanes, points, driven, candidate.s_m)
    start, end = points[segment], points[segment + 1]
    share = (candidate.s_m - start.s_m) / (end.s_m - start.s_m) if end.s_m > start.s_m else 0.0
    candidate.z_m = start.z_m + share * (end.z_m - start.z_m)
