"""Fastest paths from edge to edge, as a traffic simulation needs them for its trips."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Floats, Ints, Records
from navcore.errors import InputError
from navcore.jobs import current_job
from navcore.kernels.jit import kernel
from planners.road.graph.turns import build_turn_graph
from planners.road.hierarchy.contraction import Hierarchy
from planners.road.search.astar import Endpoint, RoadWorkspace, new_workspace, search, trace
from planners.road.search.bounds import SEARCHES_WORTH_BOUNDS, contracted_turns, with_bounds
from planners.road.search.network import Network, Weights
from roadnet.graph import LaneGraph
from roadnet.streets import via_chains
from roadnet.tables import NONE


class EdgeRouter:
    """Routes one vehicle class, given as a mask from `roadnet.classes`."""

    def __init__(self, graph: LaneGraph, vehicle_class: int) -> None:
        self.graph, self.vehicle_class = graph, vehicle_class
        self.turns = build_turn_graph(graph, vehicle_class)
        self._via = via_chains(graph, self.turns.turn_link)
        self._hierarchy: Hierarchy | None = None

    def paths(
        self,
        from_edges: ArrayLike,
        to_edges: ArrayLike,
        lane_times_s: Floats | None = None,
        link_times_s: Floats | None = None,
    ) -> list[Ints | None]:
        """Each trip's edges, both ends included; None where there is no way for this class.

        Lanes take their length over their limit unless `lane_times_s` is given, where infinity
        closes one. `link_times_s` adds a delay per entry link.
        """
        pairs = np.column_stack([from_edges, to_edges]).astype(np.int64)
        if ((pairs < 0) | (pairs >= len(self.graph.edges))).any():
            raise InputError(f"{self.graph.source}: has no such edge; use its `edge_index`")
        distinct, which = np.unique(pairs, axis=0, return_inverse=True)
        arcs, weights = self.turns.arcs, self._weights(lane_times_s, link_times_s)
        if len(distinct) >= SEARCHES_WORTH_BOUNDS:
            self._hierarchy = self._hierarchy or contracted_turns(arcs)
            weights = with_bounds(self._hierarchy, arcs, weights)
        network, nodes = Network(arcs, weights, weights), len(arcs.node_edge)
        space, job = new_workspace(nodes), current_job()
        ends, turns = Endpoint.zeros(2), np.empty(nodes, np.int64)
        found: list[Ints | None] = []
        for pair in distinct:
            job.check()
            ends["edge"] = pair
            is_open = (self.turns.edge_lane[pair] != NONE).all()
            count = _find_turns(network, space, ends, turns) if is_open else NONE
            path = np.append(pair[0], self.turns.turn_to[turns[: max(count, 0)]])
            found.append(None if count == NONE else path)
        return [found[index] for index in which.ravel()]

    def timer(self, lane_times_s: Floats) -> Callable[[list[int]], float]:
        """Gives the time along a path as `paths` counts it, with all of its first edge."""
        weights = cache(lambda: self._weights(lane_times_s, None))

        def time_s(path: list[int]) -> float:
            edge_s, turn_s, _ = weights()
            taken = [self._turn_index[pair] for pair in pairwise(path) if pair in self._turn_index]
            return float(edge_s[path].sum() + turn_s[taken].sum())

        return time_s

    @cached_property
    def _turn_index(self) -> dict[tuple[int, int], int]:
        pairs = zip(self.turns.turn_from.tolist(), self.turns.turn_to.tolist(), strict=True)
        return {pair: turn for turn, pair in enumerate(pairs)}

    def _weights(self, lane_times_s: Floats | None, link_times_s: Floats | None) -> Weights:
        graph, turns = self.graph, self.turns
        if lane_times_s is None:
            with np.errstate(divide="ignore"):
                lane_times_s = graph.lanes["length_m"] / graph.lane_speeds_mps(self.vehicle_class)
        owner, via = self._via
        turn_times_s = np.bincount(owner, lane_times_s[via], len(turns.turn_link)).astype(float)
        if link_times_s is not None:
            turn_times_s += link_times_s[turns.turn_link]
        if not ((lane_times_s >= 0).all() and (turn_times_s >= 0).all()):
            raise InputError("a travel time is negative or not a number; give times from 0 up")
        return Weights(lane_times_s[turns.edge_lane], turn_times_s)


@kernel
def _find_turns(network: Network, space: RoadWorkspace, ends: Records, turns: Ints) -> int:
    if ends[0].edge == ends[1].edge:
        return 0
    found = search(network, space, ends[:1], ends[1:], math.inf, 0.0)
    return NONE if found.target == NONE else trace(space.labels, found.node, turns)[0]
