"""A route as the run of edges, and of stretches off the roads, that directions are made from."""

import numpy as np

from navcore.arrays import Floats, Int32s, Record, Records
from planners.road.graph.sections import RoadTables
from planners.road.graph.turn_paths import TurnPaths
from planners.road.graph.turns import TurnGraph
from roadnet.graph import LaneGraph
from roadnet.tables import NONE

_SIGHT_M = 15.0
"""A road's direction is that of its chord over this length, which a kerb's curve does not sway."""
_AT_JUNCTION_M = 1.0
"""A leg that has less than this of its first or last edge begins or ends at the junction."""


class Passage(Record):
    """A part of a route on one edge, or off the roads. Headings are counter-clockwise from east."""

    edge: int
    """NONE off the roads."""
    end_m: float
    """The route's length up to its end."""
    start_x_m: float
    start_y_m: float
    start_rad: float
    end_x_m: float
    end_y_m: float
    end_rad: float
    ends_leg: bool


def road_passages(
    graph: LaneGraph, turns: TurnGraph, roads: RoadTables, paths: TurnPaths, row: int
) -> Records:
    legs, done_m = [], 0.0
    for hop in paths.hops(row):
        own = paths.turns[paths.first_turn[hop] : paths.first_turn[hop + 1]]
        edge = np.append(paths.starts["edge"][hop], turns.turn_to[own])
        from_m, to_m = np.zeros(len(edge)), roads.edges["length_m"][edge].astype(float)
        from_m[0], to_m[-1] = paths.starts["s_m"][hop], paths.goals["s_m"][hop]
        end_m = done_m + np.cumsum(to_m - from_m + np.append(0.0, roads.turns["length_m"][own]))
        first = int(len(edge) > 1 and to_m[0] - from_m[0] < _AT_JUNCTION_M)
        kept = slice(first, len(edge) - (len(edge) > first + 1 and to_m[-1] < _AT_JUNCTION_M))

        leg = Passage.zeros(len(edge[kept]))
        leg["edge"], leg["end_m"] = edge[kept], end_m[kept]
        place_ends(graph, leg, turns.edge_lane[edge[kept]], from_m[kept], to_m[kept])
        leg["end_m"][-1] = done_m = end_m[-1]
        leg["ends_leg"][-1] = True
        legs.append(leg)
    return np.concatenate(legs, dtype=Passage.dtype)


def place_ends(
    graph: LaneGraph, passages: Records, lanes: Int32s, from_m: Floats, to_m: Floats
) -> None:
    """Fill in where each passage begins and ends, and its headings there."""
    for end, s_m, sense in (("start", from_m, 1), ("end", to_m, -1)):
        place_m, passages[f"{end}_rad"] = sighted(graph, lanes, s_m, sense)
        passages[f"{end}_x_m"], passages[f"{end}_y_m"] = place_m.T


def off_road_passage(points: Records) -> Records:
    """For `Waypoint`s across the terrain."""
    start, end = points[["x_m", "y_m", "heading_rad"]][[0, -1]].tolist()
    return np.array([(NONE, points["distance_m"][-1], *start, *end, False)], Passage.dtype)


def sighted(graph: LaneGraph, lane: Int32s, s_m: Floats, sense: int) -> tuple[Floats, Floats]:
    """Places on lanes, and the heading of the road just after them (`sense` 1) or before."""
    far_m = np.clip(s_m + sense * _SIGHT_M, 0.0, graph.lanes["length_m"][lane])
    here, there = graph.poses(lane, s_m), graph.poses(lane, far_m)
    east_m, north_m = sense * (there - here)[:, :2].T
    is_sighted = np.hypot(east_m, north_m) > 0.1
    return here[:, :2], np.where(is_sighted, np.arctan2(north_m, east_m), here[:, 3])
