"""Snaps points to the places on roads from which a trip may leave, or at which it may arrive."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Int32, Ints, Record, Records
from navcore.kernels.jit import inline, kernel
from planners.road.graph.sections import Roads
from planners.road.graph.turns import TurnGraph
from roadnet.geometry import project_on_lane, segment_at
from roadnet.graph import LaneGraph
from roadnet.streets import twin_edges
from roadnet.tables import NONE

MOST_SPOTS = 10
"""For one point."""
_AT_JUNCTION_M = 1.0
_EQUALLY_NEAR_M = 0.1


class Spot(Record):
    """A place on an edge."""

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
    """Counts of too steep segments from the edge's start, without and with the spot's own."""
    point: Int32
    """The index of the point that was asked for."""


class Neighbours(NamedTuple):
    """The other edges that a point beside an edge may just as well mean."""

    graph_edges: Records
    twins: Ints
    first_at_junction: Ints
    at_junction: Ints
    """Per junction, the open edges that leave it (for starts) or that arrive (for goals)."""


class Snapper:
    def __init__(
        self, graph: LaneGraph, turns: TurnGraph, roads: Roads, vehicle_class: int
    ) -> None:
        self.graph, self.roads = graph, roads
        is_open = turns.edge_lane != NONE
        self.usable = graph.usable_lanes(vehicle_class) & is_open[graph.lanes["edge"]]
        twins = twin_edges(graph)
        twins = np.where(is_open[twins], twins, NONE)
        self._neighbours = []
        for end in ("to_junction", "from_junction"):
            edge = np.flatnonzero(is_open)
            edge = edge[np.argsort(graph.edges[end][edge], kind="stable")]
            first = np.searchsorted(graph.edges[end][edge], np.arange(len(graph.junctions) + 1))
            self._neighbours.append(Neighbours(graph.edges, twins, first, edge))

    def spots(
        self,
        xy_m: Floats,
        tallies: Records,
        is_start: bool,
        within_m: float,
        either_way: bool = False,
        usable: Bools | None = None,
    ) -> Records:
        """The spots of all points, in their order. A point out of reach has none.

        A point on a lane means that lane's direction, where the file draws lanes. Any other
        point means both directions of the nearest street, or all arms of the nearest junction.
        """
        finite = np.isfinite(xy_m[:, 0] + xy_m[:, 1])
        usable = self.usable if usable is None else usable
        places = self.graph.nearest_lanes(np.where(finite[:, None], xy_m, 0.0), usable, within_m)
        places[~finite, 0] = NONE
        spots = np.empty(len(xy_m) * MOST_SPOTS, Spot.dtype)
        either_way = either_way or self.graph.format == "osm"
        neighbours, xy_m = self._neighbours[is_start], np.ascontiguousarray(xy_m)
        return spots[
            : _fill_spots(
                self.roads, neighbours, tallies, xy_m, places, (is_start, either_way), spots
            )
        ].copy()


def first_spots(spots: Records, points: int) -> Ints:
    """Where each point's spots begin, and one more."""
    return np.searchsorted(spots["point"], np.arange(points + 1))


@kernel
def _fill_spots(
    roads: Roads,
    neighbours: Neighbours,
    tallies: Records,
    xy_m: Floats,
    places: Floats,
    flags: tuple[bool, bool],
    spots: Records,
) -> int:
    is_start, either_way = flags
    lanes, count = roads.lanes, 0
    for point in range(len(xy_m)):
        lane, s_m, away_m = int(places[point, 0]), places[point, 1], places[point, 3]
        if lane == NONE:
            continue
        first, edge = count, lanes[lane].edge
        is_beside = either_way or away_m > 0.5 * lanes[lane].width_m
        spots[count].lane, spots[count].s_m = lane, s_m
        count += 1
        if neighbours.twins[edge] != NONE:
            other = roads.piece_lanes[neighbours.twins[edge]]
            place = project_on_lane(lanes, roads.points, other, xy_m[point, 0], xy_m[point, 1])
            if is_beside or place.distance_m < away_m + _EQUALLY_NEAR_M:
                spots[count].lane, spots[count].s_m = other, place.s_m
                count += 1
        to_end_m = lanes[lane].length_m - s_m
        if is_beside and min(s_m, to_end_m) < _AT_JUNCTION_M:
            ends = neighbours.graph_edges[edge]
            junction = ends.from_junction if s_m < to_end_m else ends.to_junction
            arms = neighbours.first_at_junction
            for row in range(
                arms[junction], min(arms[junction + 1], arms[junction] + MOST_SPOTS - 2)
            ):
                arm = roads.piece_lanes[neighbours.at_junction[row]]
                spots[count].lane, spots[count].s_m = arm, 0.0 if is_start else lanes[arm].length_m
                count += 1
        for spot in spots[first:count]:
            spot.point, spot.snap_m, spot.extra = point, away_m, 0.0
            _complete(roads, tallies, spot)
    return count


@inline
def _complete(roads: Roads, tallies: Records, spot: Spot) -> None:
    """Fill in what follows from the spot's lane and its distance along that lane."""
    lanes, points = roads.lanes, roads.points
    spot.edge = lanes[spot.lane].edge
    driven = roads.piece_lanes[spot.edge]
    spot.s_m = min(spot.s_m / lanes[spot.lane].length_m, 1.0) * lanes[driven].length_m
    segment = segment_at(lanes, points, driven, spot.s_m)
    start, end = points[segment], points[segment + 1]
    share = (spot.s_m - start.s_m) / (end.s_m - start.s_m) if end.s_m > start.s_m else 0.0
    spot.z_m = start.z_m + share * (end.z_m - start.z_m)
    spot.before = (1.0 - share) * tallies[segment].cost + share * tallies[segment + 1].cost
    spot.steep_before = tallies[segment + (share >= 1.0)].steep
    spot.steep_until = tallies[segment + (share > 0.0)].steep
