"""The roads as the matcher sees them: all that any motor vehicle may use.

A log is evidence of where a vehicle went, whether or not it was allowed to. So no vehicle's limits
apply, and an edge may be followed by any that leaves its junction.
"""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Ints, Records
from roadnet.classes import MOTOR_VEHICLES
from roadnet.graph import LaneGraph
from roadnet.nearest import LaneGrid
from roadnet.streets import twin_edges
from roadnet.tables import NONE


class MatchNetwork(NamedTuple):
    edges: Records
    lanes: Records
    points: Records
    links: Records
    grid: LaneGrid
    edge_lane: Ints
    """Per edge: the lane along which distances count, or NONE if no motor vehicle may use it."""
    twins: Ints
    first_exit: Ints
    """Per junction, and one more: where its run of `exits` begins."""
    exits: Ints


def match_network(graph: LaneGraph) -> MatchNetwork:
    lanes = graph.lanes
    usable = graph.usable_lanes() & (lanes["allowed"] & MOTOR_VEHICLES != 0)
    nearest_kerb = np.flatnonzero(usable & (lanes["speed_mps"] > 0))
    edges, first = np.unique(lanes["edge"][nearest_kerb], return_index=True)
    edge_lane = np.full(len(graph.edges), NONE)
    edge_lane[edges] = nearest_kerb[first]
    leaves = graph.edges["from_junction"][edges]
    first_exit = np.append(0, np.cumsum(np.bincount(leaves, minlength=len(graph.junctions))))
    exits = edges[np.argsort(leaves, kind="stable")].astype(np.int64)
    tables = graph.edges, lanes, graph.points, graph.links, graph.grid
    return MatchNetwork(*tables, edge_lane, twin_edges(graph).astype(np.int64), first_exit, exits)
