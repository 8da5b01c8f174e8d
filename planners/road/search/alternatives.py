"""Alternative routes, by the plateau method (Camvit's "choice routing").

A plateau is a stretch that lies both on the best ways from the start and on the best ways to the
goal. A route over a long plateau takes no needless detour anywhere. The limits follow those of
Abraham et al., "Alternative Routes in Road Networks" (2010).
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from navcore.arrays import Floats, Ints, Records
from planners.road.graph.turn_paths import TurnPaths
from planners.road.search.network import Weights, section_costs
from planners.road.search.pathfinder import PathFinder, new_hops, single_hops
from planners.road.search.queries import Hop
from roadnet.runs import gather_runs

MOST_STRETCH = 0.25
"""By how much an alternative may cost more, as a share of the best route's losses."""
MOST_SHARED = 0.8
"""Of its length, with any route that is offered before it."""
LEAST_PLATEAU = 0.05
"""As a share of the best route's losses."""
_PLATEAUS_TRIED = 100


def alternative_paths(
    finder: PathFinder, starts: Records, goals: Records, taken: Ints, most: int
) -> TurnPaths:
    """Up to `most` between two points' candidates, the cheapest first. They differ from the best
    path, and from the route that was `taken`, which is given by its edges."""
    candidates = np.concatenate([starts, goals], dtype=starts.dtype)
    best = new_hops(*np.array([[0], [len(starts)], [len(starts)], [len(candidates)]]))
    best_turns = finder.search(candidates, best)
    lift_m = candidates["z_m"][best["goal"][0]] - candidates["z_m"][best["start"][0]]
    losses = best["cost"][0] - finder.prices.potential_per_m * lift_m
    best["leaves_labels"], best["slack"] = True, MOST_STRETCH * losses

    turn_to, length_m = finder.topology.turns.turn_to, finder.prices.roads.edges["length_m"]
    offered, found = [turn_to[best_turns], taken.astype(turn_to.dtype)], []
    for cost, start, goal, turns in _over_plateaus(
        finder, candidates, best, LEAST_PLATEAU * losses
    ):
        edges = turn_to[turns]
        inner = edges[:-1]
        shared_m = max(length_m[np.intersect1d(inner, other)].sum() for other in offered)
        loops = (
            len(np.unique(edges)) < len(edges)
            or np.isin(finder.topology.snap_index.twins[inner], inner).any()
        )
        if not loops and shared_m < MOST_SHARED * length_m[inner].sum():
            offered.append(edges)
            found.append((cost, start, goal, turns))
        if len(found) == most:
            break
    found.sort(key=lambda path: path[0])
    hops, first_turn = Hop.zeros(len(found)), 0
    for hop, (cost, start, goal, turns) in zip(hops, found, strict=True):
        hop["cost"], hop["start"], hop["goal"], hop["first_turn"] = cost, start, goal, first_turn
        first_turn += len(turns)
    return single_hops(candidates, hops, np.concatenate([best_turns[:0], *(p[3] for p in found)]))


def _over_plateaus(
    finder: PathFinder, candidates: Records, hop: Records, least: float
) -> Iterator[tuple[float, int, int, Ints]]:
    """The cost, the two candidates and the turns of paths within the hop's slack: first those that
    cost least off their plateaus."""
    with finder.workspace() as space:
        finder.search_in(space, candidates, hop)
        labels = space.labels
        nodes = np.flatnonzero(
            (labels["search"] == space.searches[0]) & (labels["cost"] < math.inf)
        )
        labels = labels[nodes]
    first_goal = hop["first_goal"][0]
    costs = section_costs(finder.network)
    onward, after, last_turn = _tree_to_goal(finder, costs, nodes, labels, candidates[first_goal:])
    before = np.where(labels["parent"] < 0, labels["parent"], nodes.searchsorted(labels["parent"]))
    own, total = np.arange(len(nodes)), labels["cost"] + onward
    root = np.where((before >= 0) & (after[before.clip(0)] == own), before, own)
    while (root != root[root]).any():
        root = root[root]
    plateau = labels["cost"] - labels["cost"][root]
    plateau += np.where(after < 0, 0.0, costs.edges[finder.network.arcs.node_edge[nodes]])
    is_end = (after < 0) | (root[after.clip(0)] != root)
    ends = np.flatnonzero(is_end & (plateau >= least) & (total <= (hop["cost"] + hop["slack"])[0]))
    for end in ends[np.argsort((total - plateau)[ends], kind="stable")][:_PLATEAUS_TRIED]:
        turns, at = [], end
        while at >= 0:
            turns.append(labels["turn"][at])
            at = before[at]
        start, at = -1 - at, end
        turns.reverse()
        while after[at] >= 0:
            turns.append(last_turn[at])
            at = after[at]
        yield total[end], start, first_goal + labels["target"][at], np.array(turns, np.int64)


def _tree_to_goal(
    finder: PathFinder, costs: Weights, nodes: Ints, labels: Records, goals: Records
) -> tuple[Floats, Ints, Ints]:
    """Within `nodes`, for each: the cost on to the goal, the next node (negative at the goal or
    with no way), and the turn to that."""
    arcs, count = finder.network.arcs, len(nodes)
    tails, rows = gather_runs(arcs.first[nodes], arcs.first[nodes + 1] - arcs.first[nodes])
    heads = nodes.searchsorted(arcs.heads[rows]).clip(max=count - 1)
    weights = costs.edges[arcs.node_edge[nodes[tails]]] + costs.turns[arcs.turns[rows]]
    inside = (nodes[heads] == arcs.heads[rows]) & (weights < math.inf)
    tails, heads, turns = tails[inside], heads[inside], arcs.turns[rows][inside]
    arriving, ends = finder.end_costs(goals=goals), np.flatnonzero(labels["target"] >= 0)
    least = arriving.min()
    data = np.append(weights[inside], arriving[labels["target"][ends]] - least)
    pairs = np.append(heads, np.full(len(ends), count)), np.append(tails, ends)
    backwards = sparse.csr_array((data, np.array(pairs, np.int32)), (count + 1, count + 1))
    onward, after = dijkstra(backwards, indices=count, return_predecessors=True)
    after = np.where(after == count, -1, after)[:count]
    next_turn = np.zeros(count, np.int64)
    next_turn[tails[after[tails] == heads]] = turns[after[tails] == heads]
    return onward[:count] + least, after, next_turn
