"""Interpolates the stations' heights onto every lane and junction."""

import numpy as np
from scipy.spatial import KDTree

from navcore.arrays import Floats, Ints
from roadnet.graph import LaneGraph
from roadnet.heights.centrelines import Centrelines
from roadnet.runs import run_rows, run_starts
from roadnet.streets import entry_links, lane_ends, places_on_lanes, run_starts_m, via_chains
from roadnet.tables import NONE, JunctionKind

_MIN_VERTEX_GAP_M = 0.5
"""A station this near a vertex adds no point: rounding on export would make a grade of it."""


def with_station_heights(
    graph: LaneGraph, centrelines: Centrelines, heights_m: Floats
) -> LaneGraph:
    centreline = centrelines.centreline[graph.lanes["edge"]]
    backwards = centrelines.backwards[graph.lanes["edge"]]
    lane, share, xyz_m = _vertices_and_stations(
        graph, np.where(centreline == NONE, 0, centrelines.intervals[centreline])
    )
    profile_m = heights_m[centrelines.lane_stations]
    first_station = run_starts(centrelines.intervals + 1)

    def on_road_m(lane: Ints, share: Floats | float) -> Floats:
        along = np.abs(backwards[lane] - share) * centrelines.intervals[centreline[lane]]
        return np.interp(
            first_station[centreline[lane]] + along, np.arange(len(profile_m)), profile_m
        )

    start_m, end_m = _junction_heights_m(graph, centrelines, heights_m)
    link = entry_links(graph)
    owner, via = via_chains(graph, link)
    leave_m = on_road_m(graph.links["from_lane"][link], 1.0)[owner]
    enter_m = on_road_m(graph.links["to_lane"][link], 0.0)[owner]
    length_m = graph.lanes["length_m"][via]
    total_m = np.bincount(owner, length_m, len(link))
    done_m = np.cumsum(length_m) - (np.cumsum(total_m) - total_m)[owner]
    start_m[via] = leave_m + (enter_m - leave_m) * (done_m - length_m) / total_m[owner]
    end_m[via] = leave_m + (enter_m - leave_m) * done_m / total_m[owner]

    xyz_m[:, 2] = start_m[lane] + share * (end_m - start_m)[lane]
    on_road = centreline[lane] != NONE
    xyz_m[on_road, 2] = on_road_m(lane[on_road], share[on_road])

    junctions = graph.junctions
    junction_z_m = heights_m[: len(junctions)].copy()
    waiting = (junctions["kind"] == JunctionKind.INTERNAL) & (junctions["incoming_count"] > 0)
    junction_z_m[waiting] = end_m[graph.junction_lanes[junctions["first_incoming"][waiting]]]
    return graph.with_shapes(xyz_m, np.bincount(lane), junction_z_m)


def _vertices_and_stations(graph: LaneGraph, intervals: Ints) -> tuple[Ints, Floats, Floats]:
    """Each lane's own vertices and its stations, in order: lane, share of its length, position."""
    lanes, points = graph.lanes, graph.points
    own_lane = np.repeat(np.arange(len(lanes)), lanes["point_count"])
    new_lane, place = run_rows(np.maximum(intervals - 1, 0))
    new_share = (place + 1) / intervals[new_lane]

    start_m = run_starts_m(lanes["length_m"])
    own_m = start_m[own_lane] + points["s_m"]
    new_m = start_m[new_lane] + new_share * lanes["length_m"][new_lane]
    before = np.searchsorted(own_m, new_m)
    apart = np.minimum(own_m[before] - new_m, new_m - own_m[before - 1]) > _MIN_VERTEX_GAP_M
    before, new_lane, new_share = before[apart], new_lane[apart], new_share[apart]
    own_xyz_m = np.column_stack([points["x_m"], points["y_m"], points["z_m"]])
    return (
        np.insert(own_lane, before, new_lane),
        np.insert(points["s_m"] / lanes["length_m"][own_lane], before, new_share),
        np.insert(own_xyz_m, before, places_on_lanes(graph, new_lane, new_share), axis=0),
    )


def _junction_heights_m(
    graph: LaneGraph, centrelines: Centrelines, heights_m: Floats
) -> list[Floats]:
    """Per lane, the heights of the junctions at its two ends, or of the nearest station."""
    found = []
    for end, point in zip(("from_junction", "to_junction"), lane_ends(graph), strict=True):
        station = graph.edges[end][graph.lanes["edge"]]
        if (lost := station == NONE).any():
            places = graph.points[point[lost]]
            xy_m = np.column_stack([places["x_m"], places["y_m"]])
            station[lost] = KDTree(centrelines.xyz_m[:, :2]).query(xy_m)[1]
        found.append(heights_m[station])
    return found
