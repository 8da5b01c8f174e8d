"""The least costs between many snapped points, and a `Gauge`'s sums along those paths."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Records
from planners.road.costing.gauge import Gauge
from planners.road.hierarchy.many_to_many import Seeds, many_to_many, shortcut_sums
from planners.road.search.bounds import NODES_PER_SEARCH
from planners.road.search.network import Weights, arc_costs
from planners.road.search.pathfinder import PathFinder, new_hops
from planners.road.snapping.candidates import CandidateSets
from roadnet.runs import gather_runs

_SETTLED_M = 400.0
"""Ends on one edge that are nearer than this are driven together: the start affects the stop."""


class MatrixEnds(NamedTuple):
    """A matrix's origins, or its destinations."""

    candidates: CandidateSets
    extra: Floats
    """For each candidate, the gauge's values that go with its `extra` cost."""

    def followed_by(self, others: "MatrixEnds") -> "MatrixEnds":
        (own, first), (more, more_first) = self.candidates, others.candidates
        rows = np.concatenate([own, more], dtype=own.dtype)
        rows["point"][len(own) :] += len(first) - 1
        candidates = CandidateSets(rows, np.append(first, len(own) + more_first[1:]))
        return MatrixEnds(candidates, np.concatenate([self.extra, others.extra]))


def is_worth_buckets(finder: PathFinder, pairs: int) -> bool:
    """Whether a pass over the whole hierarchy is quicker than a search for each pair."""
    return pairs * NODES_PER_SEARCH >= len(finder.network.arcs.node_edge)


def cost_matrix(
    finder: PathFinder,
    gauge: Gauge,
    starts: MatrixEnds,
    goals: MatrixEnds,
    exact_weights: Callable[[], Weights],
) -> tuple[Floats, Floats]:
    """The costs, [starts, goals], and the totals, [values, starts, goals]."""
    leaving = gauge.of_leaving(starts.candidates.rows) + starts.extra
    arriving = gauge.of_arriving(goals.candidates.rows) + goals.extra
    ends = (starts.candidates, leaving), (goals.candidates, arriving)
    pairs = (len(starts.candidates.first) - 1) * (len(goals.candidates.first) - 1)
    if is_worth_buckets(finder, pairs):
        costs, totals = _by_buckets(finder, gauge, exact_weights(), *ends[0], *ends[1])
    else:
        costs, totals = _pair_by_pair(finder, gauge, *ends[0], *ends[1])
    start, goal = _ways_along_edges(finder, starts.candidates.rows, goals.candidates.rows, costs)
    first, last = starts.candidates.rows[start], goals.candidates.rows[goal]
    values = leaving[start] + arriving[goal] - gauge.of_edges(first["edge"])
    near = np.flatnonzero(last["s_m"] - first["s_m"] < _SETTLED_M)
    values[near] = starts.extra[start[near]] + goals.extra[goal[near]]
    values[near] += gauge.along_edges(first[near], last[near])
    totals[:, first["point"], last["point"]] = gauge.with_least(values).T
    return costs, totals


def _by_buckets(
    finder: PathFinder,
    gauge: Gauge,
    weights: Weights,
    starts: CandidateSets,
    leaving: Floats,
    goals: CandidateSets,
    arriving: Floats,
) -> tuple[Floats, Floats]:
    arcs, everything = finder.network.arcs, slice(None)
    turn_values = gauge.of_turns(everything)
    values = arc_costs(arcs, gauge.of_edges(everything), turn_values)
    values = gauge.with_least(values, arcs.node_edge[arcs.tails])
    sums = shortcut_sums(weights.bounds, values, gauge.energy_columns)

    node = arcs.edge_nodes["start"][starts.rows["edge"]]
    owner, arc = gather_runs(arcs.first[node], arcs.first[node + 1] - arcs.first[node])
    costs = finder.end_costs(starts=starts.rows)[owner] + weights.turns[arcs.turns[arc]]
    values = leaving[owner] + turn_values[arcs.turns[arc]]
    values = gauge.with_least(values, starts.rows["edge"][owner])
    sources = Seeds(owner.searchsorted(starts.first), arcs.heads[arc].astype(int), costs, values)

    runs = arcs.edge_nodes[goals.rows["edge"]]
    owner, node = gather_runs(runs["first"], runs["count"])
    costs = finder.end_costs(goals=goals.rows)[owner]
    targets = Seeds(owner.searchsorted(goals.first), node, costs, gauge.with_least(arriving[owner]))
    return many_to_many(weights.bounds, sums, sources, targets)


def _pair_by_pair(
    finder: PathFinder,
    gauge: Gauge,
    starts: CandidateSets,
    leaving: Floats,
    goals: CandidateSets,
    arriving: Floats,
) -> tuple[Floats, Floats]:
    shape = len(starts.first) - 1, len(goals.first) - 1
    (row, column), first_goal = np.indices(shape).reshape(2, -1), goals.first + len(starts.rows)
    hops = new_hops(
        starts.first[row], starts.first[row + 1], first_goal[column], first_goal[column + 1]
    )
    turns = finder.search(np.concatenate([starts.rows, goals.rows], dtype=starts.rows.dtype), hops)
    through = hops[has_turns := hops["turn_count"] > 0]
    edges, firsts = gauge.roads.turns["before"][turns], through["first_turn"]
    values = gauge.of_edges(edges)
    values[firsts] = leaving[through["start"]]
    values += gauge.of_turns(turns)
    sums = np.add.reduceat(values, firsts) + arriving[through["goal"] - len(starts.rows)]
    totals = np.zeros((len(hops), leaving.shape[1] + len(gauge.energy_columns)))
    totals[has_turns] = gauge.with_least(sums)
    if gauge.minds_room:
        running, own = values.cumsum(axis=0), slice(leaving.shape[1], None)
        least = np.minimum.reduceat(gauge.with_least(running, edges)[:, own], firsts)
        totals[has_turns, own] = least - (running - values)[firsts][:, gauge.energy_columns]
    return np.where(has_turns, hops["cost"], np.inf).reshape(shape), totals.T.reshape(-1, *shape)


def _ways_along_edges(
    finder: PathFinder, starts: Records, goals: Records, costs: Floats
) -> tuple[Ints, Ints]:
    """Lower the costs where a goal lies ahead on a start's own edge. Returns those candidates."""
    start, goal = _on_same_edges(starts["edge"], goals["edge"])
    along = finder.end_costs(starts[start], goals[goal])
    cells = starts["point"][start], goals["point"][goal]
    np.minimum.at(costs, cells, along)
    is_best = (along == costs[cells]) & (along < np.inf)
    return start[is_best], goal[is_best]


def _on_same_edges(edges: Ints, others: Ints) -> tuple[Ints, Ints]:
    order = np.argsort(others, kind="stable")
    first, end = (others[order].searchsorted(edges, side) for side in ("left", "right"))
    own, place = gather_runs(first, end - first)
    return own, order[place]
