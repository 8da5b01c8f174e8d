"""Isochrones on roads: the stretches within a budget, by Dijkstra from or to the origin."""

import math
from typing import Any

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from navcore.arrays import Floats, Ints, Records
from planners.road.search.network import arc_costs, arc_matrix, section_costs
from planners.road.search.pathfinder import PathFinder
from planners.road.search.topology import Topology
from roadnet.runs import gather_runs, run_rows, run_starts
from roadnet.streets import places_on_lanes
from roadnet.tables import NONE

_SPACING_M = 10.0
_VERGE_M = 50.0
"""The area within reach is what lies this near to a road within reach."""
_NO_PARENT = -9999
"""SciPy's mark."""


class RoadSamples:
    """Evenly spaced places on every open edge; a street's two directions have the same ones."""

    def __init__(self, topology: Topology) -> None:
        graph, edge_lane = topology.graph, topology.turns.edge_lane
        self._frame, twin = (
            graph.frame,
            np.where(edge_lane == NONE, NONE, topology.snap_index.twins),
        )
        length_m = graph.lanes["length_m"][edge_lane]
        street_m = graph.lanes["shape_length_m"][edge_lane]
        street_m = np.where(twin == NONE, street_m, np.maximum(street_m, street_m[twin]))
        self.counts = np.where(edge_lane == NONE, 0, street_m // _SPACING_M + 2).astype(np.int64)
        self.edge, place = run_rows(self.counts)
        share = place / (self.counts[self.edge] - 1)
        self.s_m, lane = share * length_m[self.edge], edge_lane[self.edge].astype(np.int64)
        self.xyz_m = places_on_lanes(graph, lane, share)
        last = run_starts(self.counts) + self.counts - 1
        self.opposite = np.where(
            twin[self.edge] == NONE, np.arange(len(place)), last[twin[self.edge]] - place
        )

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
        to_map = self._frame.to_map
        shapes = (
            shapely.MultiLineString(list(lines)),
            shapely.union_all(verges) if len(drawn) else shapely.Polygon(),
        )
        in_map, area = (shapely.transform(shape, to_map, interleaved=False) for shape in shapes)
        return in_map, area


class SampleCosts:
    """What one request pays to reach `RoadSamples`, and to return from them."""

    def __init__(self, samples: RoadSamples, finder: PathFinder) -> None:
        self._finder, self._arcs = finder, finder.network.arcs
        self._edge, self._s_m, self._counts = samples.edge, samples.s_m, samples.counts
        self._first = run_starts(samples.counts)
        self._level = finder.prices.potential_per_m * samples.xyz_m[:, 2]
        weights = section_costs(finder.network)
        self._turn_costs = weights.turns
        self._matrix = arc_matrix(self._arcs, arc_costs(self._arcs, *weights[:2]))

        is_first = np.diff(self._edge, prepend=NONE) != 0
        pieces = finder.part_costs(
            self._edge, np.where(is_first, 0.0, np.roll(self._s_m, 1)), self._s_m
        )
        closed = finder.snapper.closed
        gaps = self._counts[closed["edge"]] - 1
        low = np.floor(closed["start"] * gaps).astype(np.int64).clip(max=gaps - 1) + 1
        high = np.ceil(closed["end"] * gaps).astype(np.int64).clip(min=low)
        barred = gather_runs(self._first[closed["edge"]] + low, (high - low + 1) * (gaps > 0))[1]
        pieces[barred] = math.inf
        self._before = self._from_edge_start(np.where(np.isinf(pieces), 0.0, pieces))
        self._barred = self._from_edge_start(np.isinf(pieces))
        """Per sample: the cost from its edge's start, and how many pieces of that are barred."""

    def outward(self, starts: Records, budget: float, room: float) -> Floats:
        """The cost of reaching each sample; infinite if the budget runs out on the way.

        No more than `room`, the free space in the battery, can be gained downhill.
        """
        cost, seeds = self._leaving(starts, budget)
        labels, parents = _from_seeds(self._matrix, seeds)
        edge, first, gained = self._arcs.node_edge, self._first, self._before + self._level
        used = self._counts > 0
        peak = np.full(len(used), -math.inf)
        peak[used] = np.maximum.reduceat(gained, first[used])
        wasted = _along_tree(np.maximum(-room - labels - self._level[first[edge]], 0.0), parents)
        labels = labels + wasted
        stranded = _along_tree((labels + peak[edge] > budget).astype(float), parents)
        labels[(parents >= 0) & (stranded[parents] > 0)] = math.inf
        entering = np.full(len(used), math.inf)
        np.minimum.at(entering, edge, labels)
        reached = entering[self._edge] + gained
        beyond = np.cumsum(over := (reached > budget) | (self._barred > 0))
        reached[beyond - (beyond - over)[first[self._edge]] > 0] = math.inf
        return np.minimum(cost, reached)

    def homeward(self, goals: Records) -> Floats:
        """The cost of getting from each sample to a goal."""
        finder, arcs = self._finder, self._arcs
        cost, seeds = np.full(len(self._edge), math.inf), np.full(len(arcs.node_edge), math.inf)
        for goal, arriving in zip(goals, finder.end_costs(goals=goals), strict=True):
            own = self._between(goal["edge"], goal["clear_from_m"], goal["s_m"])
            rest = finder.part_costs(goal["edge"], self._s_m[own], goal["s_m"]) - self._level[own]
            level = finder.prices.potential_per_m * goal["z_m"]
            cost[own] = np.minimum(cost[own], goal["extra"] + level + rest)
            nodes = arcs.node_edge == goal["edge"]
            seeds[nodes] = np.minimum(seeds[nodes], arriving)
        labels, _ = _from_seeds(self._matrix.T.tocsr(), seeds)
        onward = np.full(len(labels), math.inf)
        np.minimum.at(onward, arcs.tails, self._turn_costs[arcs.turns] + labels[arcs.heads])
        last = (self._first + self._counts - 1)[self._edge]
        rest = self._before[last] - self._before - self._level
        rest += onward[arcs.edge_nodes["start"][self._edge]]
        return np.minimum(cost, np.where(self._barred < self._barred[last], math.inf, rest))

    def _leaving(self, starts: Records, budget: float) -> tuple[Floats, Floats]:
        """The costs of the samples on the starts' own edges, and of the nodes after those."""
        finder, arcs = self._finder, self._arcs
        cost, seeds = np.full(len(self._edge), math.inf), np.full(len(arcs.node_edge), math.inf)
        for start, leaving in zip(starts, finder.end_costs(starts=starts), strict=True):
            own = self._between(start["edge"], start["s_m"], start["clear_to_m"])
            ahead = (
                finder.part_costs(start["edge"], start["s_m"], self._s_m[own]) + self._level[own]
            )
            ahead += start["extra"] - finder.prices.potential_per_m * start["z_m"]
            ahead[np.maximum.accumulate(ahead) > budget] = math.inf
            cost[own] = np.minimum(cost[own], ahead)
            if np.isfinite(ahead).all():
                node = arcs.edge_nodes["start"][start["edge"]]
                onward = slice(*arcs.first[node : node + 2])
                np.minimum.at(
                    seeds, arcs.heads[onward], leaving + self._turn_costs[arcs.turns[onward]]
                )
        return cost, seeds

    def _between(self, edge: int, from_m: float, to_m: float) -> Ints:
        own = self._first[edge] + np.arange(self._counts[edge])
        return own[(from_m <= self._s_m[own]) & (self._s_m[own] <= to_m)]

    def _from_edge_start(self, pieces: np.ndarray) -> np.ndarray:
        totals = pieces.cumsum()
        return totals - totals[self._first[self._edge]]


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
