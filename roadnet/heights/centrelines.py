"""The network as a graph of stations, whose heights are the unknowns of draping.

Each street has one centreline, shared by its lanes and both its directions: a junction, evenly
spaced stations from one end of the lanes to the other, and a junction. Junctions are the first
stations.
"""

from dataclasses import dataclass

import numpy as np

from navcore.arrays import Floats, Ints
from roadnet.building.wiring import turn_angles_rad
from roadnet.graph import LaneGraph
from roadnet.runs import run_rows, run_starts
from roadnet.streets import entry_links, lane_ends, middle_lanes, places_on_lanes, twin_edges
from roadnet.tables import NONE, EdgeKind

_NEGLIGIBLE_M = 1.0
"""Lanes shorter than this are level, and ends this near a junction take its height."""
_SHORTEST_LINK_M = 0.1
_THROUGH_RAD = np.radians(50)
"""A road goes on through a junction, keeping its grade, where it turns less than this."""


@dataclass(frozen=True)
class Centrelines:
    xyz_m: Floats
    """Per station; z is the network's own height."""
    lane_stations: Ints
    """Per centreline, the stations along its lanes, laid end to end."""
    intervals: Ints
    """Per centreline: one fewer than its stations."""
    centreline: Ints
    """Per edge, or NONE."""
    backwards: Ints
    """Per edge: 1 if it runs against its centreline."""
    step_ends: Ints
    """[steps, 2]: neighbouring stations."""
    step_m: Floats
    step_edge: Ints
    bends: Ints
    """[bends, 2]: steps that follow each other along a road."""
    bend_signs: Floats
    """[bends, 2]: -1 where the road runs against the step."""
    link_ends: Ints
    """[links, 2]: the stations that a way across a junction joins."""
    link_m: Floats


def build_centrelines(graph: LaneGraph, spacing_m: float) -> Centrelines:
    twin = twin_edges(graph)
    index = np.arange(len(twin))
    edge = np.flatnonzero(
        (graph.edges["kind"] == EdgeKind.NORMAL) & ((twin == NONE) | (index < twin))
    )
    centreline, backwards = (
        np.full(len(twin), NONE),
        ((twin != NONE) & (twin < index)).astype(np.int64),
    )
    centreline[edge] = np.arange(len(edge))
    centreline[backwards == 1] = centreline[twin[backwards == 1]]

    lane = middle_lanes(graph)
    length_m = graph.lanes["shape_length_m"][lane[edge]]
    ends = graph.edges["from_junction"][edge], graph.edges["to_junction"][edge]
    has_internal_lanes = np.zeros(len(graph.junctions), np.bool_)
    has_internal_lanes[graph.links["junction"][graph.links["via_lane"] != NONE]] = True
    is_level = (
        (length_m < _NEGLIGIBLE_M) & has_internal_lanes[ends[0]] & has_internal_lanes[ends[1]]
    )
    length_m = np.maximum(length_m, _SHORTEST_LINK_M)
    intervals = np.where(is_level, 0, np.ceil(length_m / spacing_m)).astype(np.int64)
    owner, place = run_rows(intervals + 1)
    share = place / np.maximum(intervals, 1)[owner]
    xyz_m = places_on_lanes(graph, lane[edge][owner], share)
    paired = twin[edge][owner] != NONE
    xyz_m[paired] += places_on_lanes(graph, lane[twin[edge][owner[paired]]], 1 - share[paired])
    xyz_m[paired] /= 2

    junctions = graph.junctions
    centres_m = np.column_stack([junctions["x_m"], junctions["y_m"], junctions["z_m"]])
    stations = len(junctions) + np.arange(len(owner))
    first = run_starts(intervals + 1)
    spokes_m = []
    for junction, row, point in zip(
        ends, (first, first + intervals), lane_ends(graph), strict=True
    ):
        spoke_m = _gap_along_m(graph, point[lane[edge]], centres_m[junction])
        # Without internal lanes a vehicle goes straight from one lane's end to the next's start.
        merged = (spoke_m < _NEGLIGIBLE_M) | ~has_internal_lanes[junction]
        stations[row[merged]] = junction[merged]
        centres_m[junction[merged], 2] = xyz_m[row[merged], 2]
        spokes_m.append(np.maximum(spoke_m, _NEGLIGIBLE_M))

    chain = np.insert(
        stations, np.stack([first, first + intervals + 1], 1).ravel(), np.stack(ends, 1).ravel()
    )
    step_centreline, place = run_rows(intervals + 2)
    row = np.arange(len(place)) + step_centreline
    step_ends = np.column_stack([chain[row], chain[row + 1]])
    step_m = np.select(
        [place == 0, place > intervals[step_centreline]],
        [spoke_m[step_centreline] for spoke_m in spokes_m],
        (length_m / np.maximum(intervals, 1))[step_centreline],
    )
    real = step_ends[:, 0] != step_ends[:, 1]
    step_ends, step_m, step_centreline = step_ends[real], step_m[real], step_centreline[real]

    used, renumbered = np.unique(
        np.append(np.arange(len(junctions)), stations), return_inverse=True
    )
    stations, step_ends = renumbered[len(junctions) :], np.searchsorted(used, step_ends)
    end_stations = np.column_stack([stations[first], stations[first + intervals]])
    return Centrelines(
        np.vstack([centres_m, xyz_m])[used],
        stations,
        intervals,
        centreline,
        backwards,
        step_ends,
        step_m,
        edge[step_centreline],
        *_bends(graph, centreline, backwards, step_centreline),
        *_links(graph, centreline, backwards, end_stations),
    )


def _gap_along_m(graph: LaneGraph, point: Ints, centres_m: Floats) -> Floats:
    """From lanes' ends to junctions' centres, leaving out that lanes lie beside the centre line."""
    points = graph.points[point]
    east_m, north_m = centres_m[:, 0] - points["x_m"], centres_m[:, 1] - points["y_m"]
    return np.abs(east_m * np.cos(points["heading_rad"]) + north_m * np.sin(points["heading_rad"]))


def _bends(
    graph: LaneGraph, centreline: Ints, backwards: Ints, step_centreline: Ints
) -> tuple[Ints, Floats]:
    within = np.flatnonzero(step_centreline[1:] == step_centreline[:-1])
    count = np.bincount(step_centreline, minlength=centreline.max() + 1)
    end_steps = np.column_stack([run_starts(count), run_starts(count) + count - 1])

    links = graph.links[entry_links(graph)]
    before, after = (graph.lanes["edge"][links[end]] for end in ("from_lane", "to_lane"))
    own = np.flatnonzero((centreline != NONE) & (backwards == 0))
    ends = np.append(graph.edges["from_junction"][own], graph.edges["to_junction"][own])
    is_plain = np.bincount(ends)[graph.edges["to_junction"][before]] == 2
    angle_rad = turn_angles_rad(graph.lanes, graph.points, links["from_lane"], links["to_lane"])
    is_through = np.abs(angle_rad) < _THROUGH_RAD
    kept = (is_plain | is_through) & (centreline[before] != centreline[after])
    kept &= (count[centreline[before]] > 0) & (count[centreline[after]] > 0)
    before, after = before[kept], after[kept]
    steps = np.column_stack(
        [
            end_steps[centreline[before], 1 - backwards[before]],
            end_steps[centreline[after], backwards[after]],
        ]
    )
    signs = 1.0 - 2.0 * np.column_stack([backwards[before], backwards[after]])
    once = _distinct_pairs(steps)
    return (
        np.vstack([np.column_stack([within, within + 1]), steps[once]]),
        np.vstack([np.ones((len(within), 2)), signs[once]]),
    )


def _links(
    graph: LaneGraph, centreline: Ints, backwards: Ints, end_stations: Ints
) -> tuple[Ints, Floats]:
    links = graph.links[entry_links(graph)]
    before, after = (graph.lanes["edge"][links[end]] for end in ("from_lane", "to_lane"))
    ends = np.column_stack(
        [
            end_stations[centreline[before], 1 - backwards[before]],
            end_stations[centreline[after], backwards[after]],
        ]
    )
    first, last = lane_ends(graph)
    leave, enter = graph.points[last[links["from_lane"]]], graph.points[first[links["to_lane"]]]
    length_m = np.hypot(enter["x_m"] - leave["x_m"], enter["y_m"] - leave["y_m"])
    order = np.argsort(length_m, kind="stable")
    order = order[ends[order, 0] != ends[order, 1]]
    order = order[_distinct_pairs(ends[order])]
    return ends[order], np.maximum(length_m[order], _SHORTEST_LINK_M)


def _distinct_pairs(pairs: Ints) -> Ints:
    """The first row of each pair, whichever way round it stands."""
    key = pairs.min(axis=1) << 32 | pairs.max(axis=1)
    return np.unique(key, return_index=True)[1]
