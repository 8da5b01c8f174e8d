"""The streets nearest to a point, one after another, by the rules that snap a route's ends."""

import math
from collections.abc import Iterator

import numpy as np

from navcore.arrays import Floats, Records
from planners.nearest import NearPlace, Sector
from planners.road.snapping.candidates import Snapper
from planners.road.snapping.nearest import LaneKind
from roadnet.graph import LaneGraph
from roadnet.tables import NONE

_MOST_PASSED_OVER = 200
"""Of the roads that run another way than was asked. Each takes a search."""


def place_of(graph: LaneGraph, snap: Records) -> NearPlace:
    """For a `Snap` that has a lane."""
    lane = int(snap["lane"])
    pose, edge = graph.pose(lane, float(snap["s_m"])), int(graph.lanes["edge"][lane])
    start, end = (
        graph.junction_ids[int(graph.edges[side][edge])]
        for side in ("from_junction", "to_junction")
    )
    return NearPlace(pose.x_m, pose.y_m, graph.edge_names[edge], (start, end))


def near_streets(
    snapper: Snapper, xy_m: Floats, within_m: float, sector: Sector | None
) -> Iterator[NearPlace]:
    """Each street once, whichever way it runs; with a sector, only those that run within it."""
    graph, kinds, passed_over = snapper.graph, snapper.index.kinds.copy(), 0
    is_moving = np.array([sector is not None])
    while passed_over < _MOST_PASSED_OVER:
        snap = snapper.nearest(xy_m[None], within_m, kinds, is_moving)[0]
        if (lane := int(snap["lane"])) == NONE:
            return
        edge = int(graph.lanes["edge"][lane])
        heading_rad = graph.pose(lane, float(snap["s_m"])).heading_rad
        ways = {edge: heading_rad, int(snapper.index.twins[edge]): heading_rad + math.pi}
        ways.pop(NONE, None)
        for way in ways:
            kinds[graph.edge_lanes(way)] = LaneKind.NO_ROAD
        if sector is None or any(map(sector.holds, ways.values())):
            yield place_of(graph, snap)
        else:
            passed_over += 1
