"""Kernels that search between snapped points, and that price the parts of edges at their ends."""

import math
from typing import NamedTuple

from navcore.arrays import Bytes, Floats, Ints, Record, Records
from navcore.kernels.intrinsics import is_cancelled
from navcore.kernels.jit import inline, kernel, stage
from planners.road.costing.costs import Losses
from planners.road.costing.pricing import Tariff, lane_cost, lane_grades
from planners.road.graph.sections import RoadTables
from planners.road.hierarchy.shortest_path import GAVE_UP
from planners.road.search.astar import RoadWorkspace, search, trace
from planners.road.search.network import Barriers, Network, is_too_steep
from planners.road.search.shortcut_search import search_shortcuts
from planners.road.snapping.candidates import Candidate
from roadnet.tables import NONE


class EndPrices(NamedTuple):
    """What prices a part of an edge. As in `Network`, the load lies between two others."""

    roads: RoadTables
    graph_edges: Records
    tariff: Tariff
    light: Losses
    heavy: Losses
    heavy_share: float
    barriers: Barriers
    """For their grade limits. How much of a closed edge is clear, a `Candidate` says."""
    potential_per_m: float
    """What each metre of height gained adds to a route's cost."""


class Hop(Record):
    """One search, from any of a range of candidates to any of another range; then its result."""

    first_start: int
    end_start: int
    first_goal: int
    end_goal: int
    leaves_labels: bool
    slack: float
    """With `leaves_labels`, ways that cost up to this much more than the best are labelled too."""
    cost: float
    """Infinite if there is no way."""
    start: int
    goal: int
    """The candidates that were taken."""
    first_turn: int
    turn_count: int


class QueryWorkspace(NamedTuple):
    """One thread's scratch space."""

    space: RoadWorkspace
    sources: Records
    targets: Records
    """`Endpoint`s, for the most candidates that a point has."""


@stage
def _part_cost(prices: EndPrices, edge: int, from_m: float, to_m: float) -> float:
    """Without the potential; infinite if it is too steep."""
    roads, share, known = prices.roads, prices.heavy_share, prices.graph_edges[edge]
    lane = roads.section_lanes[edge] + 0
    if to_m <= from_m:
        return 0.0
    if len(prices.barriers.grades) and not roads.edges[edge].is_ferry:
        climb, descent = lane_grades(roads, lane, from_m, to_m)
        climb, descent = max(climb, known.max_climb), max(descent, known.max_descent)
        if is_too_steep(prices.barriers, prices.barriers.grades[edge].ground, climb, descent):
            return math.inf
    cost = lane_cost(roads, prices.light, prices.tariff, lane, from_m, to_m)
    if share > 0.0:
        heavy = lane_cost(roads, prices.heavy, prices.tariff, lane, from_m, to_m)
        cost = (1.0 - share) * cost + share * heavy
    return cost


@inline
def _leaving_cost(prices: EndPrices, start: Candidate) -> float:
    if start.clear_to_m < math.inf:
        return math.inf
    rest = _part_cost(prices, start.edge, start.s_m, prices.roads.edges[start.edge].length_m)
    return start.extra - prices.potential_per_m * start.z_m + rest


@inline
def _arriving_cost(prices: EndPrices, goal: Candidate) -> float:
    if goal.clear_from_m > -math.inf:
        return math.inf
    before = _part_cost(prices, goal.edge, 0.0, goal.s_m)
    return goal.extra + prices.potential_per_m * goal.z_m + before


@inline
def _cost_along_edge(prices: EndPrices, start: Candidate, goal: Candidate) -> float:
    """Infinite unless the goal lies ahead on the start's own edge."""
    if start.edge != goal.edge or not start.s_m <= goal.s_m <= start.clear_to_m:
        return math.inf
    lift = prices.potential_per_m * (goal.z_m - start.z_m)
    return start.extra + goal.extra + _part_cost(prices, start.edge, start.s_m, goal.s_m) + lift


@inline
def _search_hop(
    network: Network,
    prices: EndPrices,
    work: QueryWorkspace,
    starts: Records,
    goals: Records,
    hop: Hop,
    turns: Ints,
) -> None:
    hop.cost, hop.turn_count = math.inf, 0
    sources, targets, least = work.sources[: len(starts)], work.targets[: len(goals)], math.inf
    for goal in range(len(goals)):
        targets[goal].edge = goals[goal].edge
        targets[goal].cost = _arriving_cost(prices, goals[goal])
        least = min(least, targets[goal].cost)
        for start in range(len(starts)):
            cost = _cost_along_edge(prices, starts[start], goals[goal])
            if cost < hop.cost:
                hop.cost, hop.start, hop.goal = cost, start, goal
    if least == math.inf or len(starts) == 0:
        return
    for target in targets:  # the potential can make these negative, which the search cannot take
        target.cost -= least
    for start in range(len(starts)):
        sources[start].edge = starts[start].edge
        sources[start].cost = _leaving_cost(prices, starts[start])
    if not hop.leaves_labels:
        cost, start, goal, count = search_shortcuts(network, work.space, sources, targets, turns)
        if count != GAVE_UP:
            if cost < hop.cost - least:
                hop.cost, hop.start, hop.goal, hop.turn_count = cost + least, start, goal, count
            return
    found = search(network, work.space, sources, targets, hop.cost - least, hop.slack)
    if found.target != NONE:
        hop.cost, hop.goal = found.cost + least, found.target
        hop.turn_count, hop.start = trace(work.space.labels, found.node, turns)


@kernel
def search_hops(
    network: Network,
    prices: EndPrices,
    work: QueryWorkspace,
    candidates: Records,
    hops: Records,
    turns: Ints,
    flag: Bytes,
) -> int:
    """Fill in `hops` for as long as `turns` has room. Returns how many are done."""
    used = 0
    for row in range(len(hops)):
        if len(turns) - used < len(work.space.labels) or is_cancelled(flag):
            return row
        hop = hops[row]
        starts = candidates[hop.first_start : hop.end_start]
        goals = candidates[hop.first_goal : hop.end_goal]
        _search_hop(network, prices, work, starts, goals, hop, turns[used:])
        hop.start, hop.goal = hop.start + hop.first_start, hop.goal + hop.first_goal
        used += hop.turn_count
    return len(hops)


@kernel
def fill_end_costs(prices: EndPrices, starts: Records, goals: Records, costs: Floats) -> None:
    """Row by row: from each start to its edge's end if there are no goals, to each goal from its
    edge's start if there are no starts, and otherwise from the one to the other along an edge."""
    for row in range(len(costs)):
        if len(goals) == 0:
            costs[row] = _leaving_cost(prices, starts[row])
        elif len(starts) == 0:
            costs[row] = _arriving_cost(prices, goals[row])
        else:
            costs[row] = _cost_along_edge(prices, starts[row], goals[row])


@kernel
def fill_part_costs(
    prices: EndPrices, edges: Ints, from_m: Floats, to_m: Floats, costs: Floats
) -> None:
    for row in range(len(costs)):
        costs[row] = _part_cost(prices, edges[row], from_m[row], to_m[row])
