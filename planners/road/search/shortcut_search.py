"""Takes a path straight from the hierarchy, where that is sure to be the one which A* would find.

The hierarchy's weights are lower bounds. So if its shortest path stands clear of all others, and
costs this request no more than its bound, it is the optimum. That is the usual case, and takes a
third of the time of A*, which works out a bound for every side road that it passes.
"""

import math

from navcore.arrays import Ints, Records
from navcore.kernels.heap import empty_size
from navcore.kernels.linked_jit import inline, stage
from planners.road.hierarchy.customization import DOWN, UP
from planners.road.hierarchy.potentials import Potentials, forget_targets
from planners.road.hierarchy.shortest_path import GAVE_UP, add_seed, climb, peak, unpack
from planners.road.search.astar import RoadWorkspace
from planners.road.search.network import Network, edge_cost, turn_cost
from roadnet.tables import NONE


@stage
def search_shortcuts(
    network: Network, space: RoadWorkspace, sources: Records, targets: Records, turns: Ints
) -> tuple[float, int, int, int]:
    """The cost, the source, the target and the number of `turns` written; or GAVE_UP for that."""
    bounds, arcs, least = network.light.bounds, network.arcs, math.inf
    given_up = math.inf, NONE, NONE, GAVE_UP
    for each in sources:
        least = min(least, each.cost)
    if len(bounds.rank) == 0 or network.heavy_share > 0.0 or least == math.inf:
        return given_up
    forward, backward = space.heavy, space.light
    size = _climb_from_sources(network, forward, sources, least)
    _climb_from_targets(network, backward, targets)
    top, bound = peak(bounds, forward, backward, size)
    if top == GAVE_UP:
        return given_up
    count, first = unpack(bounds, forward, backward, top, turns[1:])
    if count == GAVE_UP:
        return given_up
    cost, source, arc = _first_arc(network, sources, first)
    turns[0], node = arcs.turns[arc], arcs.heads[arc]
    for place in range(1, count + 1):  # added up in the order of A*, for the very same cost
        cost += edge_cost(network, arcs.node_edge[node] + 0)
        turns[place], node = arcs.turns[turns[place]], arcs.heads[turns[place]]
        cost += turn_cost(network, turns[place])
    target = _cheapest_on(targets, arcs.node_edge[node])
    cost += targets[target].cost
    return (cost, source, target, count + 1) if cost - least <= bound + bounds.tie / 2 else given_up


@inline
def _climb_from_sources(network: Network, space: Potentials, sources: Records, least: float) -> int:
    """Costs count from the `least`, since a large potential would drown a tie in rounding."""
    bounds, arcs, size = network.light.bounds, network.arcs, empty_size()
    forget_targets(space)
    for source in sources:
        start = arcs.edge_nodes[source.edge].start
        for arc in range(arcs.first[start], arcs.first[start + 1]):
            cost = source.cost - least + turn_cost(network, arcs.turns[arc] + 0)
            size = add_seed(bounds, space, size, arcs.heads[arc] + 0, cost)
    climb(bounds, space, size, UP)
    return size


@inline
def _climb_from_targets(network: Network, space: Potentials, targets: Records) -> None:
    bounds, size = network.light.bounds, empty_size()
    forget_targets(space)
    for target in targets:
        run = network.arcs.edge_nodes[target.edge]
        for node in range(run.first, run.first + run.count):
            size = add_seed(bounds, space, size, node, target.cost)
    climb(bounds, space, size, DOWN)


@inline
def _first_arc(network: Network, sources: Records, rank: int) -> tuple[float, int, int]:
    """The cheapest way from a source into the node of this rank: its cost, source and arc."""
    arcs, least, best_source, best_arc = network.arcs, math.inf, NONE, NONE
    for source in range(len(sources)):
        start = arcs.edge_nodes[sources[source].edge].start
        for arc in range(arcs.first[start], arcs.first[start + 1]):
            cost = sources[source].cost + turn_cost(network, arcs.turns[arc] + 0)
            if network.light.bounds.rank[arcs.heads[arc]] == rank and cost < least:
                least, best_source, best_arc = cost, source, arc
    return least, best_source, best_arc


@inline
def _cheapest_on(targets: Records, edge: int) -> int:
    least, best = math.inf, NONE
    for target in range(len(targets)):
        if targets[target].edge == edge and targets[target].cost < least:
            least, best = targets[target].cost, target
    return best
