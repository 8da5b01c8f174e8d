"""Isochrones on roads: the stretches within a budget, by Dijkstra from or to the origin."""

import math
from typing import Any

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from navcore.arrays import Floats, Ints, Records
from planners.road.search.landmarks import arc_matrix
from planners.road.search.pathfinder import PathFinder
from roadnet.runs import run_rows, run_starts
from roadnet.streets import lane_ends, places_on_lanes, run_starts_m, twin_edges
from roadnet.tables import NONE

_SPACING_M = 10.0
_VERGE_M = 50.0
"""The area within reach is what lies this near to a road within reach."""
_NO_PARENT = -9999
"""SciPy's mark."""


class RoadSamples:
    """Evenly spaced places on every open edge; a street's two directions have the same ones."""

    def __init__(self, finder: PathFinder) -> None:
        self.finder, graph = finder, finder.topology.graph
        edge_lane = finder.topology.turns.edge_lane
        twin = twin_edges(graph)
        twin = np.where((edge_lane != NONE) & (edge_lane[twin] != NONE), twin, NONE)
        length_m = graph.lanes["length_m"][edge_lane]
        street_m = graph.lanes["shape_length_m"][edge_lane]
        street_m = np.where(twin == NONE, street_m, np.maximum(street_m, street_m[twin]))
        self.counts = np.where(edge_lane == NONE, 0, street_m // _SPACING_M + 2).astype(np.int64)
        self.edge, place = run_rows(self.counts)
        share = place / (self.counts[self.edge] - 1)
        self.s_m, lane = share * length_m[self.edge], edge_lane[self.edge]
        self.xyz_m = places_on_lanes(graph, lane, share)
        last = run_starts(self.counts) + self.counts - 1
        self.opposite = np.where(
            twin[self.edge] == NONE, np.arange(len(place)), last[twin[self.edge]] - place
        )

        start_m = run_starts_m(graph.lanes["length_m"])
        along_m = graph.points["s_m"] + np.repeat(start_m, graph.lanes["point_count"])
        cumulative = finder.costs.cumulative
        self.before, self.steep = (
            np.interp(start_m[lane] + self.s_m, along_m, cumulative[name])
            for name in ("cost", "steep")
        )
        self.level = finder.end_costs.potential_per_m * self.xyz_m[:, 2]
        self.end_steep = cumulative["steep"][lane_ends(graph)[1][lane]]

    def outward(self, starts: Records, budget: float, room: float) -> Floats:
        """The cost of reaching each sample; infinite if the budget runs out on the way.

        No more than `room`, the free space in the battery, can be gained downhill.
        """
        finder, turns = self.finder, self.finder.topology.turns
        per_m = finder.end_costs.potential_per_m
        first = run_starts(self.counts)
        gained = self.before + self.level
        cost = np.full(len(self.edge), math.inf)
        seeds = np.full(len(turns.node_edge), math.inf)
        for candidate in starts:
            own = np.flatnonzero((self.edge == candidate["edge"]) & (self.s_m >= candidate["s_m"]))
            ahead = (
                candidate["extra"] + gained[own] - candidate["before"] - per_m * candidate["z_m"]
            )
            ahead[
                (self.steep[own] > candidate["steep_before"])
                | (np.maximum.accumulate(ahead) > budget)
            ] = math.inf
            cost[own] = np.minimum(cost[own], ahead)
            arcs = np.flatnonzero(turns.arc_tail == turns.edge_nodes["start"][candidate["edge"]])
            leaving = ahead[-1] - self.level[own[-1]] + finder.costs.turns[turns.arc_turn[arcs]]
            np.minimum.at(seeds, turns.arc_head[arcs], leaving)
        labels, parents = _from_seeds(arc_matrix(finder.network), seeds)

        edge = turns.node_edge
        used = self.counts > 0
        peak = np.full(len(used), -math.inf)
        peak[used] = np.maximum.reduceat(gained, first[used])
        wasted = _along_tree(np.maximum(-room - labels - self.level[first[edge]], 0.0), parents)
        labels = labels + wasted
        stranded = _along_tree((labels + peak[edge] > budget).astype(float), parents)
        labels[(parents >= 0) & (stranded[parents] > 0)] = math.inf
        entering = np.full(len(used), math.inf)
        np.minimum.at(entering, edge, labels)
        reached = entering[self.edge] + gained
        beyond = np.cumsum(over := (reached > budget) | (self.steep > 0))
        reached[beyond - (beyond - over)[first[self.edge]] > 0] = math.inf
        return np.minimum(cost, reached)

    def homeward(self, goals: Records) -> Floats:
        """The cost of getting from each sample to a goal."""
        finder, turns = self.finder, self.finder.topology.turns
        totals, per_m = finder.end_costs
        cost = np.full(len(self.edge), math.inf)
        seeds = np.full(len(turns.node_edge), math.inf)
        for candidate in goals:
            arriving = candidate["extra"] + candidate["before"] + per_m * candidate["z_m"]
            own = (
                (self.edge == candidate["edge"])
                & (self.s_m <= candidate["s_m"])
                & (self.steep >= candidate["steep_until"])
            )
            cost[own] = np.minimum(cost[own], arriving - self.before[own] - self.level[own])
            if not candidate["steep_until"]:
                nodes = turns.node_edge == candidate["edge"]
                seeds[nodes] = np.minimum(seeds[nodes], arriving)
        labels, _ = _from_seeds(arc_matrix(finder.network).T.tocsr(), seeds)
        onward = np.full(len(labels), math.inf)
        np.minimum.at(
            onward, turns.arc_tail, finder.costs.turns[turns.arc_turn] + labels[turns.arc_head]
        )
        rest = (
            totals["cost"][self.edge]
            - self.before
            - self.level
            + onward[turns.edge_nodes["start"][self.edge]]
        )
        return np.minimum(cost, np.where(self.steep < self.end_steep, math.inf, rest))

    def either_way(self, cost: Floats) -> Floats:
        return np.minimum(cost, cost[self.opposite])

    def shapes(self, within: np.ndarray) -> tuple[Any, Any]:
        """The marked stretches, each street once, and the area beside them; in map coordinates."""
        index = np.arange(len(within))
        within = within & (self.edge <= self.edge[self.opposite])
        joined = within[:-1] & within[1:] & (self.edge[:-1] == self.edge[1:])
        after_join = np.append(False, joined)
        drawn = index[after_join | np.append(joined, False)]
        run = np.cumsum(~after_join[drawn]) - 1
        middle_m = (self.xyz_m[drawn, :2] + self.xyz_m[self.opposite[drawn], :2]) / 2
        lines = shapely.linestrings(middle_m, indices=run) if len(drawn) else []
        verges = shapely.buffer(shapely.simplify(lines, _VERGE_M / 10), _VERGE_M, quad_segs=2)
        to_map = self.finder.topology.graph.frame.to_map
        shapes = (
            shapely.MultiLineString(list(lines)),
            shapely.union_all(verges) if len(drawn) else shapely.Polygon(),
        )
        in_map, area = (shapely.transform(shape, to_map, interleaved=False) for shape in shapes)
        return in_map, area


def _from_seeds(matrix: sparse.csr_array, seeds: Floats) -> tuple[Floats, Ints]:
    """Least costs from nodes that start with a cost, which may be negative; and their parents."""
    nodes, seeded = len(seeds), np.flatnonzero(np.isfinite(seeds))
    least = seeds.min(initial=0.0, where=np.isfinite(seeds))
    data, columns = np.append(matrix.data, seeds[seeded] - least), np.append(matrix.indices, seeded)
    rows = np.append(matrix.indptr, len(data))
    joined = sparse.csr_array(
        (data, columns.astype(np.int32), rows.astype(np.int32)), (nodes + 1, nodes + 1)
    )
    labels, parents = dijkstra(joined, indices=nodes, return_predecessors=True)
    return labels[:-1] + least, np.where(np.isin(parents, (nodes, _NO_PARENT)), NONE, parents)[:-1]


def _along_tree(values: Floats, parents: Ints) -> Floats:
    """For each node, the greatest value among itself and its ancestors."""
    while (parents != NONE).any():
        values = np.where(parents == NONE, values, np.maximum(values, values[parents]))
        parents = np.where(parents == NONE, NONE, parents[parents])
    return values
