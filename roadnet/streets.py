"""Facts about whole roads that the tables hold only lane by lane."""

import numpy as np

from navcore.arrays import Floats, Ints
from roadnet.graph import LaneGraph
from roadnet.runs import Counts, gather_runs, run_starts
from roadnet.tables import NONE, EdgeKind

_TWIN_SLACK_M = 6.0
"""The gap, beyond their own widths, at which two directions still count as one street."""
_TWIN_PROBES = (0.25, 0.5, 0.75)


def places_on_lanes(graph: LaneGraph, lane: Ints, share: Floats) -> Floats:
    """Rows of x, y, z at shares of lanes' lengths. Unlike `LaneGraph.poses`, needs no compiling."""
    points, lanes = graph.points, graph.lanes
    start_m = run_starts_m(lanes["length_m"])
    along_m = points["s_m"] + np.repeat(start_m, lanes["point_count"])
    wanted_m = start_m[lane] + share * lanes["length_m"][lane]
    return np.column_stack([np.interp(wanted_m, along_m, points[c]) for c in ("x_m", "y_m", "z_m")])


def run_starts_m(length_m: Floats) -> Floats:
    """Where each length begins when they are laid end to end, a metre apart."""
    return np.cumsum(length_m + 1.0) - (length_m + 1.0)


def is_motorway(edge_type: str) -> bool:
    """With its slip roads."""
    return "motorway" in edge_type


def middle_lanes(graph: LaneGraph) -> Ints:
    return graph.edges["first_lane"].astype(np.int64) + graph.edges["lane_count"] // 2


def twin_edges(graph: LaneGraph) -> Ints:
    """For each edge, the one that is the other direction of the same street, or NONE."""
    if graph.twins is not None:
        return graph.twins
    edges = graph.edges
    roads = np.flatnonzero(edges["kind"] == EdgeKind.NORMAL)
    start, end = (edges[name][roads].astype(np.int64) for name in ("from_junction", "to_junction"))
    key, wanted = start * len(graph.junctions) + end, end * len(graph.junctions) + start
    order = np.argsort(key, kind="stable")
    first = np.searchsorted(key[order], wanted)
    owner, row = gather_runs(first, np.searchsorted(key[order], wanted, "right") - first)
    edge, other = roads[owner], roads[order[row]]

    lane = middle_lanes(graph)
    gap_m = np.zeros(len(edge))
    for share in _TWIN_PROBES:
        here = places_on_lanes(graph, lane[edge], np.full(len(edge), share))
        there = places_on_lanes(graph, lane[other], np.full(len(edge), 1 - share))
        gap_m += np.hypot(*(here - there)[:, :2].T) / len(_TWIN_PROBES)
    width_m = np.bincount(graph.lanes["edge"], graph.lanes["width_m"])
    alike = (edge != other) & (edges["structure"][edge] == edges["structure"][other])
    close = np.flatnonzero(alike & (gap_m < width_m[edge] + width_m[other] + _TWIN_SLACK_M))
    close = close[np.argsort(-gap_m[close], kind="stable")]
    twin = np.full(len(edges), NONE)
    twin[edge[close]] = other[close]  # of several, the closest is written last
    return np.where(twin[twin] == np.arange(len(edges)), twin, NONE)


def entry_links(graph: LaneGraph) -> Ints:
    """The links that lead from one road to another."""
    kinds, links = graph.lane_kinds, graph.links
    return np.flatnonzero(
        (kinds[links["from_lane"]] == EdgeKind.NORMAL)
        & (kinds[links["to_lane"]] == EdgeKind.NORMAL)
    )


def via_chains(graph: LaneGraph, link: Counts) -> tuple[Ints, Ints]:
    """The internal lanes of some links, in driving order: (place in `link`, lane)."""
    lanes, links = graph.lanes, graph.links
    owner, found = np.arange(len(link)), [np.empty((2, 0), np.int64)]
    while len(owner):
        lane = links["via_lane"][link]
        owner, lane = owner[lane != NONE], lane[lane != NONE]
        found.append(np.stack([owner, lane]))
        linked = lanes["link_count"][lane] > 0
        owner, link = owner[linked], lanes["first_link"][lane[linked]]
    owner, lane = np.concatenate(found, axis=1)
    order = np.argsort(owner, kind="stable")
    return owner[order], lane[order]


def lane_ends(graph: LaneGraph) -> tuple[Ints, Ints]:
    """The rows of each lane's first and last point."""
    first = run_starts(graph.lanes["point_count"])
    return first, first + graph.lanes["point_count"] - 1
