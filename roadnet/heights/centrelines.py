"""The network as a graph of stations, whose heights are the unknowns of draping.

Each street has one centreline, shared by its lanes and both its directions: a junction, evenly
spaced stations from one end of the lanes to the other, and a junction. Junctions are the first
stations.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Bools, Floats, Int32s, Ints
from roadnet.building.wiring import turn_angles_rad
from roadnet.graph import LaneGraph
from roadnet.runs import run_batches, run_rows, run_starts
from roadnet.streets import entry_links, lane_ends, middle_lanes, twin_edges
from roadnet.tables import NONE, EdgeKind, Structure

_NEGLIGIBLE_M = 1.0
"""Lanes shorter than this are level, and ends this near a junction take its height."""
_SHORTEST_LINK_M = 0.1
_THROUGH_RAD = np.radians(50)
"""A road goes on through a junction, keeping its grade, where it turns less than this."""


@dataclass(frozen=True)
class Centrelines:
    xyz_m: Floats
    """Per station; z is the network's own height."""
    lane_stations: Int32s
    """Per centreline, the stations along its lanes, laid end to end."""
    intervals: Ints
    """Per centreline: one fewer than its stations."""
    centreline: Ints
    """Per edge, or NONE."""
    backwards: Ints
    """Per edge: 1 if it runs against its centreline."""
    step_ends: Int32s
    """[steps, 2]: neighbouring stations."""
    step_m: Floats
    step_edge: Int32s
    bends: Int32s
    """[bends, 2]: steps that follow each other along a road."""
    bend_signs: NDArray[np.int8]
    """[bends, 2]: -1 where the road runs against the step."""
    link_ends: Int32s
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
    lanes = lane[edge], np.where(twin[edge] == NONE, NONE, lane[twin[edge]])
    length_m = graph.lanes["shape_length_m"][lanes[0]]
    ends = np.stack([graph.edges["from_junction"][edge], graph.edges["to_junction"][edge]])
    has_internal_lanes = np.zeros(len(graph.junctions), np.bool_)
    has_internal_lanes[graph.links["junction"][graph.links["via_lane"] != NONE]] = True
    is_level = (length_m < _NEGLIGIBLE_M) & has_internal_lanes[ends].all(axis=0)
    is_ferry = graph.edges["structure"][edge] == Structure.FERRY
    length_m = np.maximum(length_m, _SHORTEST_LINK_M)
    intervals = np.select([is_level, is_ferry], [0, 1], np.ceil(length_m / spacing_m))
    intervals = intervals.astype(np.int64)

    end_points = np.stack([point[lanes[0]] for point in lane_ends(graph)])
    spokes_m = _gap_along_m(graph, end_points, ends)
    # Without internal lanes a vehicle goes straight from one lane's end to the next's start.
    merged = (spokes_m < _NEGLIGIBLE_M) | ~has_internal_lanes[ends]
    stations, xyz_m = _stations(graph, lanes, intervals, ends, merged)
    lengths_m = np.vstack([length_m / np.maximum(intervals, 1), spokes_m.clip(_NEGLIGIBLE_M)])
    step_ends, step_m, step_centreline = _steps(stations, intervals, ends, lengths_m)

    first = run_starts(intervals + 1)
    end_stations = np.column_stack([stations[first], stations[first + intervals]])
    return Centrelines(
        xyz_m,
        stations,
        intervals,
        centreline,
        backwards,
        step_ends,
        step_m,
        edge.astype(np.int32)[step_centreline],
        *_bends(graph, centreline, backwards, step_centreline),
        *_links(graph, centreline, backwards, end_stations),
    )


def _stations(
    graph: LaneGraph, lanes: tuple[Ints, Ints], intervals: Ints, ends: Int32s, merged: Bools
) -> tuple[Int32s, Floats]:
    """`lane_stations` and `xyz_m`. A centreline lies midway between its two `lanes`, if it has
    two, and those of its `ends` that are `merged` are the junctions' own stations."""
    junctions, first = graph.junctions, run_starts(intervals + 1)
    at_junction = np.stack([first, first + intervals])[merged]
    is_own = np.ones(first[-1] + intervals[-1] + 1, np.bool_)
    is_own[at_junction] = False
    stations = np.cumsum(is_own, dtype=np.int32) + np.int32(len(junctions) - 1)
    xyz_m = np.empty((stations[-1] + 1, 3))
    stations[at_junction] = ends[merged]
    xyz_m[: len(junctions), 2] = junctions["z_m"]
    for batch, rows in run_batches(intervals + 1):
        owner, place = run_rows(intervals[batch] + 1)
        share = place / np.maximum(intervals[batch], 1)[owner]
        lane, other = lanes[0][batch][owner], lanes[1][batch][owner]
        alone = other == NONE
        sides = (lane, share), (np.where(alone, lane, other), np.where(alone, share, 1 - share))
        poses = [graph.poses(side, along * graph.lanes["length_m"][side]) for side, along in sides]
        xyz_m[stations[rows]] = (poses[0][:, :3] + poses[1][:, :3]) / 2
    xyz_m[: len(junctions), :2] = np.column_stack([junctions["x_m"], junctions["y_m"]])
    return stations, xyz_m


def _steps(
    stations: Int32s, intervals: Ints, ends: Int32s, lengths_m: Floats
) -> tuple[Int32s, Floats, Int32s]:
    """The steps' ends, lengths and centrelines. The rows of `lengths_m` are each centreline's
    interval, and the ways from its first junction and to its last."""
    found = []
    for batch, rows in run_batches(intervals + 1):
        counts = intervals[batch]
        first = run_starts(counts + 1)
        around = np.column_stack([first, first + counts + 1]).ravel()
        chain = np.insert(stations[rows], around, ends[:, batch].T.ravel())
        owner, place = run_rows(counts + 2)
        row = np.arange(len(place)) + owner
        real = chain[row] != chain[row + 1]
        kind = ((place == 0) + 2 * (place > counts[owner]))[real]
        row, owner = row[real], (owner[real] + batch.start).astype(np.int32)
        found.append((np.column_stack([chain[row], chain[row + 1]]), lengths_m[kind, owner], owner))
    step_ends, step_m, centreline = map(np.concatenate, zip(*found, strict=True))
    return step_ends, step_m, centreline


def _gap_along_m(graph: LaneGraph, point: Ints, junction: Int32s) -> Floats:
    """From lanes' ends to junctions' centres, leaving out that lanes lie beside the centre line."""
    east_m, north_m = (
        graph.junctions[c][junction] - graph.points[c][point] for c in ("x_m", "y_m")
    )
    heading_rad = graph.points["heading_rad"][point]
    return np.abs(east_m * np.cos(heading_rad) + north_m * np.sin(heading_rad))


def _turns(graph: LaneGraph) -> tuple[Int32s, Int32s]:
    """The lanes before and after each link from one road to another."""
    link = entry_links(graph)
    return graph.links["from_lane"][link], graph.links["to_lane"][link]


def _bends(
    graph: LaneGraph, centreline: Ints, backwards: Ints, step_centreline: Int32s
) -> tuple[Int32s, NDArray[np.int8]]:
    within = np.flatnonzero(step_centreline[1:] == step_centreline[:-1]).astype(np.int32)
    count = np.bincount(step_centreline, minlength=centreline.max() + 1)
    end_steps = np.column_stack([run_starts(count), run_starts(count) + count - 1])

    source, target = _turns(graph)
    before, after = graph.lanes["edge"][source], graph.lanes["edge"][target]
    own = np.flatnonzero((centreline != NONE) & (backwards == 0))
    ends = np.append(graph.edges["from_junction"][own], graph.edges["to_junction"][own])
    is_plain = np.bincount(ends)[graph.edges["to_junction"][before]] == 2
    is_through = np.abs(turn_angles_rad(graph.lanes, graph.points, source, target)) < _THROUGH_RAD
    is_road = (count[centreline] > 0) & (graph.edges["structure"] != Structure.FERRY)
    kept = (is_plain | is_through) & (centreline[before] != centreline[after])
    kept &= is_road[before] & is_road[after]
    before, after = before[kept], after[kept]
    steps = np.column_stack(
        [
            end_steps[centreline[before], 1 - backwards[before]],
            end_steps[centreline[after], backwards[after]],
        ]
    )
    signs = 1 - 2 * np.column_stack([backwards[before], backwards[after]])
    once = _distinct_pairs(steps)
    return (
        np.vstack([np.column_stack([within, within + 1]), steps[once]], dtype=np.int32),
        np.vstack([np.ones((len(within), 2), np.int8), signs[once]], dtype=np.int8),
    )


def _links(
    graph: LaneGraph, centreline: Ints, backwards: Ints, end_stations: Int32s
) -> tuple[Int32s, Floats]:
    source, target = _turns(graph)
    before, after = graph.lanes["edge"][source], graph.lanes["edge"][target]
    ends = np.column_stack(
        [
            end_stations[centreline[before], 1 - backwards[before]],
            end_stations[centreline[after], backwards[after]],
        ]
    )
    apart, (first, last) = ends[:, 0] != ends[:, 1], lane_ends(graph)
    ends, leave, enter = ends[apart], last[source[apart]], first[target[apart]]
    length_m = np.hypot(*(graph.points[c][enter] - graph.points[c][leave] for c in ("x_m", "y_m")))
    order = np.argsort(length_m, kind="stable")
    order = order[_distinct_pairs(ends[order].astype(np.int64))]
    return ends[order], np.maximum(length_m[order], _SHORTEST_LINK_M)


def _distinct_pairs(pairs: Ints) -> Ints:
    """The first row of each pair, whichever way round it stands."""
    key = np.minimum(*pairs.T) << 32 | np.maximum(*pairs.T)
    return np.unique(key, return_index=True)[1]
