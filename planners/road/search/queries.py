"""Searches from spots to spots: single ways, batches of whole routes, and matrices."""

import math
from typing import NamedTuple

from navcore.arrays import Bytes, Floats, Ints, Record, Records
from navcore.kernels.intrinsics import is_cancelled
from navcore.kernels.jit import inline, kernel, stage
from planners.road.costing.traversal import Driver, Passage, drive_route
from planners.road.graph.sections import Roads
from planners.road.search.astar import (
    Network,
    Terminal,
    Workspace,
    cheapest_node,
    search,
    trace,
)
from planners.road.snapping.candidates import Spot
from roadnet.tables import NONE


class Pricing(NamedTuple):
    """What turns a spot into a terminal of the search."""

    totals: Records
    """The `Tally` at the end of each edge."""
    potential_per_m: float


class Way(Record):
    cost: float
    """Infinite if there is none."""
    start: int
    goal: int
    """Rows of spots."""
    first_turn: int
    turn_count: int


class Searcher(NamedTuple):
    """One thread's scratch space."""

    space: Workspace
    sources: Records
    targets: Records


class SpotSets(NamedTuple):
    """The spots of many points."""

    spots: Records
    first: Ints
    """Where each point's begin, and one more."""


def new_searcher(space: Workspace, most_spots: int) -> Searcher:
    return Searcher(space, Terminal.zeros(most_spots), Terminal.zeros(most_spots))


@inline
def _leaving_cost(pricing: Pricing, spot: Spot) -> float:
    total = pricing.totals[spot.edge]
    if total.steep > spot.steep_before:
        return math.inf
    return spot.extra - pricing.potential_per_m * spot.z_m + total.cost - spot.before


@inline
def _arriving_cost(pricing: Pricing, spot: Spot) -> float:
    if spot.steep_until > 0:
        return math.inf
    return spot.extra + pricing.potential_per_m * spot.z_m + spot.before


@inline
def _cost_along_edge(pricing: Pricing, start: Spot, goal: Spot) -> float:
    """Infinite unless the goal lies ahead on the start's own edge."""
    if start.edge != goal.edge or goal.s_m < start.s_m:
        return math.inf
    if goal.steep_until > start.steep_before and goal.s_m > start.s_m:
        return math.inf
    lift = pricing.potential_per_m * (goal.z_m - start.z_m)
    return start.extra + goal.extra + goal.before - start.before + lift


@inline
def _fill_sources(pricing: Pricing, starts: Records, sources: Records) -> None:
    for row in range(len(starts)):
        sources[row].edge, sources[row].cost = starts[row].edge, _leaving_cost(pricing, starts[row])


@stage
def _find_way(
    network: Network,
    pricing: Pricing,
    searcher: Searcher,
    starts: Records,
    goals: Records,
    way: Way,
    turns: Ints,
) -> None:
    way.cost, way.turn_count = math.inf, 0
    targets, least = searcher.targets[: len(goals)], math.inf
    for goal in range(len(goals)):
        targets[goal].edge, targets[goal].cost = (
            goals[goal].edge,
            _arriving_cost(pricing, goals[goal]),
        )
        least = min(least, targets[goal].cost)
        for start in range(len(starts)):
            cost = _cost_along_edge(pricing, starts[start], goals[goal])
            if cost < way.cost:
                way.cost, way.start, way.goal = cost, start, goal
    if least == math.inf or len(starts) == 0:
        return
    for target in targets:  # the potential can make these negative, which the search cannot take
        target.cost -= least
    sources = searcher.sources[: len(starts)]
    _fill_sources(pricing, starts, sources)
    found = search(network, searcher.space, sources, targets, way.cost - least)
    if found.target != NONE:
        way.cost, way.goal = found.cost + least, found.target
        way.turn_count, way.start = trace(searcher.space.labels, found.node, turns)


@kernel
def find_ways(
    network: Network,
    pricing: Pricing,
    searcher: Searcher,
    starts: SpotSets,
    goals: SpotSets,
    ways: Records,
    turns: Ints,
    flag: Bytes,
) -> int:
    """Fill `ways`, pair by pair, for as long as `turns` has room. Returns how many are done."""
    used = 0
    for trip in range(len(ways)):
        if len(turns) - used < len(network.bounds) or is_cancelled(flag):
            return trip
        first_start, first_goal, way = starts.first[trip], goals.first[trip], ways[trip]
        own_starts = starts.spots[first_start : starts.first[trip + 1]]
        own_goals = goals.spots[first_goal : goals.first[trip + 1]]
        _find_way(network, pricing, searcher, own_starts, own_goals, way, turns[used:])
        way.start, way.goal, way.first_turn = way.start + first_start, way.goal + first_goal, used
        used += way.turn_count
    return len(ways)


@kernel
def drive_ways(
    roads: Roads,
    driver: Driver,
    limits_mps: Floats,
    ends: tuple[Records, Records],
    ways: Records,
    turns: Ints,
    totals: Records,
) -> None:
    """Add up each way that was found in its row of `totals`, which are zeroed `Passage`s."""
    for trip in range(len(ways)):
        way = ways[trip]
        if way.cost < math.inf:
            start, goal = ends[0][way.start], ends[1][way.goal]
            own_turns = turns[way.first_turn : way.first_turn + way.turn_count]
            total: Passage = totals[trip]
            drive_route(
                roads, driver, start.edge, start.s_m, own_turns, goal.s_m, limits_mps, total
            )


@kernel
def fill_costs(
    network: Network,
    pricing: Pricing,
    searcher: Searcher,
    starts: SpotSets,
    goals: SpotSets,
    costs: Floats,
    flag: Bytes,
) -> None:
    """The least cost from each start (row) to each goal (column), with one search a row."""
    for row in range(costs.shape[0]):
        if is_cancelled(flag):
            return
        own = starts.spots[starts.first[row] : starts.first[row + 1]]
        sources = searcher.sources[: len(own)]
        _fill_sources(pricing, own, sources)
        search(network, searcher.space, sources, searcher.targets[:0], math.inf)
        for column in range(costs.shape[1]):
            best = math.inf
            for goal in goals.spots[goals.first[column] : goals.first[column + 1]]:
                reached = cheapest_node(network, searcher.space, goal.edge)[0]
                best = min(best, reached + _arriving_cost(pricing, goal))
                for start in own:
                    best = min(best, _cost_along_edge(pricing, start, goal))
            costs[row, column] = best
