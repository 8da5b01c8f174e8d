"""The line along a sequence of visits."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Records
from planners.matching.match import MatchedPoint
from roadnet.graph import LaneGraph
from roadnet.runs import gather_runs, run_starts
from roadnet.streets import via_chains
from roadnet.tables import NONE


class VisitedPath(NamedTuple):
    points: Records
    """`MatchedPoint`s; those off the roads have no height yet."""
    start_m: Floats
    """Where along it each visit begins."""


def visited_path(
    graph: LaneGraph, edge_lane: Ints, visits: Records, off_road_xy_m: Floats
) -> VisitedPath:
    """`off_road_xy_m` has a row for each visit without an edge."""
    spans, own = _spans(graph, edge_lane, visits)
    on_road = spans.lane != NONE
    span, s_m = _vertices(graph, spans)
    points = MatchedPoint.zeros(len(span))
    points["on_road"] = on_road = on_road[span]
    xyz_m = np.full((len(span), 3), np.nan)
    xyz_m[on_road] = graph.poses(spans.lane[span[on_road]], s_m[on_road])[:, :3]
    xyz_m[~on_road, :2] = off_road_xy_m
    points["x_m"], points["y_m"] = xyz_m[:, :2].T
    points["z_m"] = xyz_m[:, 2] if graph.has_heights else np.nan

    steps_m = np.diff(s_m, prepend=0.0)
    first = np.flatnonzero(np.diff(span, prepend=NONE))
    steps_m[first] = 0.0
    jumps = first[own[visits["link"] == NONE][1:]]
    steps_m[jumps] = np.hypot(*(xyz_m[jumps, :2] - xyz_m[jumps - 1, :2]).T)
    points["distance_m"] = np.cumsum(steps_m)
    return VisitedPath(points, points["distance_m"][first[own]])


class _Spans(NamedTuple):
    lane: Ints
    from_m: Floats
    to_m: Floats


def _spans(graph: LaneGraph, edge_lane: Ints, visits: Records) -> tuple[_Spans, Ints]:
    """Each visit's lane, after those across the junction before it; and the visits' own rows."""
    linked = np.flatnonzero(visits["link"] != NONE)
    owner, via = via_chains(graph, visits["link"][linked].astype(np.int64))
    own = np.cumsum(np.bincount(linked[owner], minlength=len(visits)) + 1) - 1
    count = len(visits) + len(via)
    spans = _Spans(np.empty(count, np.int64), np.zeros(count), np.full(count, np.inf))
    spans.lane[np.delete(np.arange(count), own)] = via
    spans.lane[own] = np.where(visits["edge"] == NONE, NONE, edge_lane[visits["edge"]])
    spans.from_m[own], spans.to_m[own] = visits["from_m"], visits["to_m"]
    return spans, own


def _vertices(graph: LaneGraph, spans: _Spans) -> tuple[Ints, Floats]:
    """The span of each, and its distance along the lane."""
    lanes = graph.lanes[spans.lane]
    counts = np.where(spans.lane == NONE, 1, lanes["point_count"])
    span, row = gather_runs(lanes["first_point"], counts)
    s_m = graph.points["s_m"][row].clip(spans.from_m[span], spans.to_m[span])
    is_new = np.diff(s_m, prepend=np.nan) != 0
    is_new[run_starts(counts)] = True
    return span[is_new], s_m[is_new]
