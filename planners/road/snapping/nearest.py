"""Finds the road that a point means: the nearest, once each kind of road has paid its penalty."""

import math
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Bools, Floats, Int8, Int32, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from planners.road.spans import first_span
from roadnet.geometry import LanePlace, project_on_segment
from roadnet.nearest import LaneGrid, cell_at, ring_distance_m, ring_entries
from roadnet.tables import NONE

_ASIDE_M = 10.0
"""For a bridge or a private road: the distance counts twice, and at least a street's width more."""
_LAST_RESORT_M = 250.0
"""For a motorway or a tunnel: the default snapping distance, so that any other road wins."""
_ON_THE_CARRIAGEWAY_M = 5.0
_BESIDE_A_MOTORWAY_M = 50.0
"""A point on the carriageway itself leaves it only for a road this near."""


class LaneKind(IntEnum):
    NO_ROAD = 0
    """Such as a footpath, a ferry, or the way across a junction."""
    CLOSED = 1
    PLAIN = 2
    ASIDE = 3
    MOTORWAY = 4
    TUNNEL = 5


LaneKinds = NDArray[np.int8]


class Snap(Record):
    """The place on a road that a point stands for."""

    s_m: float
    distance_m: float
    nearest_m: float
    """The distance to the nearest road of all, which may have been passed over."""
    lane: Int32
    """NONE if no road is in reach."""
    nearest_kind: Int8


@stage
def clear_shares(closed: Records, edge: int, share: float) -> tuple[float, float]:
    """How far back and on from a place its edge is open: infinite if all the way, and NaN if the
    place itself is closed."""
    behind = -math.inf
    for row in range(first_span(closed, edge), len(closed)):
        span = closed[row]
        if span.edge != edge:
            break
        if share < span.start:
            return behind, span.start
        if share <= span.end:
            return math.nan, math.nan
        behind = span.end
    return behind, math.inf


@inline
def _penalty_m(kind: int, distance_m: float, is_exact: bool) -> float:
    if kind == LaneKind.PLAIN or (is_exact and distance_m < _ON_THE_CARRIAGEWAY_M):
        return 0.0
    if kind == LaneKind.ASIDE:
        return max(_ASIDE_M, distance_m)
    if kind == LaneKind.MOTORWAY and distance_m < _ON_THE_CARRIAGEWAY_M:
        return _BESIDE_A_MOTORWAY_M
    return _LAST_RESORT_M


@kernel
def fill_snaps(
    grid: LaneGrid,
    lanes: Records,
    points: Records,
    kinds: LaneKinds,
    closed: Records,
    xy_m: Floats,
    is_exact: Bools,
    within_m: float,
    snaps: Records,
) -> None:
    """Search the grid in rings about each point. One that `is_exact` means any road it lies on."""
    for index in range(len(xy_m)):
        snap, x_m, y_m, best_m = snaps[index], xy_m[index, 0], xy_m[index, 1], math.inf
        snap.lane, snap.distance_m, snap.nearest_m = NONE, within_m, within_m
        if not math.isfinite(x_m + y_m):
            continue
        column, row = cell_at(grid, x_m, y_m)
        for ring in range(max(grid.columns, grid.rows)):
            if ring_distance_m(grid, ring) > min(best_m, within_m):
                break
            for r in range(max(row - ring, 0), min(row + ring + 1, grid.rows)):
                for first, end in ring_entries(grid, column, ring, r, abs(r - row) == ring):
                    for entry in range(first, end):
                        lane = grid.lane[entry]
                        if kinds[lane] == LaneKind.NO_ROAD:
                            continue
                        place = project_on_segment(points, lane, grid.segment[entry], x_m, y_m)
                        if place.distance_m < min(best_m, within_m):
                            kind = _kind_at(lanes, kinds, closed, lane, place.s_m)
                            best_m = _consider(snap, place, kind, is_exact[index], best_m)


@inline
def _kind_at(lanes: Records, kinds: LaneKinds, closed: Records, lane: int, s_m: float) -> int:
    if len(closed):
        share = min(s_m / max(lanes[lane].length_m, 1e-9), 1.0)
        if math.isnan(clear_shares(closed, lanes[lane].edge, share)[0]):
            return LaneKind.CLOSED.value
    return kinds[lane] + 0


@inline
def _consider(snap: Snap, place: LanePlace, kind: int, is_exact: bool, best_m: float) -> float:
    """Keep the place if it is the best so far. Returns the least distance with its penalty."""
    if place.distance_m < snap.nearest_m:
        snap.nearest_m, snap.nearest_kind = place.distance_m, kind
    score_m = place.distance_m + _penalty_m(kind, place.distance_m, is_exact)
    if kind == LaneKind.CLOSED or score_m >= best_m:
        return best_m
    snap.lane, snap.s_m, snap.distance_m = place.lane, place.s_m, place.distance_m
    return score_m
