"""Kernels that search between snapped points: for many pairs at once, and for matrices."""

import math
from typing import NamedTuple

from navcore.arrays import Bytes, Floats, Ints, Record, Records
from navcore.kernels.intrinsics import is_cancelled
from navcore.kernels.jit import inline, kernel, stage
from planners.road.search.astar import (
    Endpoint,
    Network,
    Workspace,
    cheapest_node,
    search,
    trace,
)
from planners.road.snapping.candidates import Candidate, CandidateSets
from roadnet.tables import NONE


class EndCosts(NamedTuple):
    """What turns a candidate into an endpoint of the search."""

    totals: Records
    """The `CumulativeCost` at the end of each edge."""
    potential_per_m: float


class Hop(Record):
    """One search, from any of a range of candidates to any of another range; then its result."""

    first_start: int
    end_start: int
    first_goal: int
    end_goal: int
    cost: float
    """Infinite if there is no way."""
    start: int
    goal: int
    """The candidates that were taken."""
    first_turn: int
    turn_count: int


class QueryWorkspace(NamedTuple):
    """One thread's scratch space."""

    space: Workspace
    sources: Records
    targets: Records


def new_query_workspace(space: Workspace, most_candidates: int) -> QueryWorkspace:
    return QueryWorkspace(space, Endpoint.zeros(most_candidates), Endpoint.zeros(most_candidates))


@inline
def _leaving_cost(end_costs: EndCosts, candidate: Candidate) -> float:
    total = end_costs.totals[candidate.edge]
    if total.steep > candidate.steep_before or candidate.clear_to_m < math.inf:
        return math.inf
    potential = end_costs.potential_per_m * candidate.z_m
    return candidate.extra - potential + total.cost - candidate.before


@inline
def _arriving_cost(end_costs: EndCosts, candidate: Candidate) -> float:
    if candidate.steep_until > 0 or candidate.clear_from_m > -math.inf:
        return math.inf
    return candidate.extra + end_costs.potential_per_m * candidate.z_m + candidate.before


@inline
def _cost_along_edge(end_costs: EndCosts, start: Candidate, goal: Candidate) -> float:
    """Infinite unless the goal lies ahead on the start's own edge."""
    if start.edge != goal.edge or not start.s_m <= goal.s_m <= start.clear_to_m:
        return math.inf
    if goal.steep_until > start.steep_before and goal.s_m > start.s_m:
        return math.inf
    lift = end_costs.potential_per_m * (goal.z_m - start.z_m)
    return start.extra + goal.extra + goal.before - start.before + lift


@inline
def _fill_sources(end_costs: EndCosts, starts: Records, sources: Records) -> None:
    for row in range(len(starts)):
        sources[row].edge = starts[row].edge
        sources[row].cost = _leaving_cost(end_costs, starts[row])


@stage
def _search_hop(
    network: Network,
    end_costs: EndCosts,
    work: QueryWorkspace,
    starts: Records,
    goals: Records,
    hop: Hop,
    turns: Ints,
) -> None:
    hop.cost, hop.turn_count = math.inf, 0
    targets, least = work.targets[: len(goals)], math.inf
    for goal in range(len(goals)):
        targets[goal].edge = goals[goal].edge
        targets[goal].cost = _arriving_cost(end_costs, goals[goal])
        least = min(least, targets[goal].cost)
        for start in range(len(starts)):
            cost = _cost_along_edge(end_costs, starts[start], goals[goal])
            if cost < hop.cost:
                hop.cost, hop.start, hop.goal = cost, start, goal
    if least == math.inf or len(starts) == 0:
        return
    for target in targets:  # the potential can make these negative, which the search cannot take
        target.cost -= least
    sources = work.sources[: len(starts)]
    _fill_sources(end_costs, starts, sources)
    found = search(network, work.space, sources, targets, hop.cost - least)
    if found.target != NONE:
        hop.cost, hop.goal = found.cost + least, found.target
        hop.turn_count, hop.start = trace(work.space.labels, found.node, turns)


@kernel
def search_hops(
    network: Network,
    end_costs: EndCosts,
    work: QueryWorkspace,
    candidates: Records,
    hops: Records,
    turns: Ints,
    flag: Bytes,
) -> int:
    """Fill in `hops` for as long as `turns` has room. Returns how many are done."""
    used = 0
    for row in range(len(hops)):
        if len(turns) - used < len(network.bounds) or is_cancelled(flag):
            return row
        hop = hops[row]
        starts = candidates[hop.first_start : hop.end_start]
        goals = candidates[hop.first_goal : hop.end_goal]
        _search_hop(network, end_costs, work, starts, goals, hop, turns[used:])
        hop.start, hop.goal = hop.start + hop.first_start, hop.goal + hop.first_goal
        used += hop.turn_count
    return len(hops)


@kernel
def fill_costs(
    network: Network,
    end_costs: EndCosts,
    work: QueryWorkspace,
    starts: CandidateSets,
    goals: CandidateSets,
    costs: Floats,
    flag: Bytes,
) -> None:
    """The least cost from each start (row) to each goal (column), with one search a row."""
    for row in range(costs.shape[0]):
        if is_cancelled(flag):
            return
        own = starts.rows[starts.first[row] : starts.first[row + 1]]
        sources = work.sources[: len(own)]
        _fill_sources(end_costs, own, sources)
        search(network, work.space, sources, work.targets[:0], math.inf)
        for column in range(costs.shape[1]):
            best = math.inf
            for goal in goals.rows[goals.first[column] : goals.first[column + 1]]:
                reached = cheapest_node(network, work.space, goal.edge)[0]
                best = min(best, reached + _arriving_cost(end_costs, goal))
                for start in own:
                    best = min(best, _cost_along_edge(end_costs, start, goal))
            costs[row, column] = best
