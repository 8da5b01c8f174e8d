"""Exact shortest paths over a turn graph: A* on a hierarchy's bounds, or else Dijkstra.

Weights must not be negative; `planners.road.costing.costs` sees to that. A node's cost is that of
reaching the start of its edge. Ties go by cost and node number, never by the order of the search,
so the path found is the same with and without a hierarchy.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Int32, Ints, Record, Records
from navcore.kernels.heap import NOT_QUEUED, Entry, empty_size, pop, push_or_decrease
from navcore.kernels.jit import inline, stage
from planners.road.graph.turns import Arcs
from planners.road.hierarchy.customization import Shortcuts
from planners.road.hierarchy.potentials import (
    Potentials,
    add_target,
    distance_from,
    forget_targets,
    new_potentials,
    spread_targets,
)
from planners.road.search.network import Network, edge_cost, turn_cost
from roadnet.tables import NONE

_BOUND_SHARE = 1 - 1e-9
"""Keeps the bounds strictly low despite rounding, so that all equally cheap ways are seen."""


class Endpoint(Record):
    """One place where a trip may begin or end."""

    cost: float
    """From a source to its edge's end, or from its edge's start to a target."""
    edge: int


class Label(Record):
    cost: float
    bound: float
    """A lower bound on the cost from here to the targets: the heuristic of A*."""
    search: int
    """The label holds nothing unless this is the number of the latest search."""
    parent: Int32
    """The node before, or -1 less the index of the source."""
    turn: Int32
    slot: Int32
    """Its row in the heap."""
    target: Int32


class RoadWorkspace(NamedTuple):
    """One thread's scratch space."""

    labels: Records
    heap: Records
    searches: Ints
    """One number: how many searches have run."""
    light: Potentials
    heavy: Potentials


class Found(NamedTuple):
    cost: float
    target: int
    """NONE if there is no way below the limit."""
    node: int


def new_workspace(nodes: int) -> RoadWorkspace:
    potentials = new_potentials(nodes), new_potentials(nodes)
    return RoadWorkspace(Label.zeros(nodes), Entry.zeros(nodes), np.zeros(1, np.int64), *potentials)


@stage
def search(
    network: Network,
    space: RoadWorkspace,
    sources: Records,
    targets: Records,
    limit: float,
    slack: float,
) -> Found:
    """The cheapest way, of at least one turn, from a source to a target, if it is below `limit`.

    It also labels every node of the ways that cost up to `slack` more.
    """
    space.searches[0] += 1
    labels, heap, arcs = space.labels, space.heap, network.arcs
    _aim(network.light.bounds, space.light, arcs, targets)
    if network.heavy_share > 0.0:
        _aim(network.heavy.bounds, space.heavy, arcs, targets)
    _mark_targets(network, space, targets)
    size = empty_size()
    for source in range(len(sources)):
        start = arcs.edge_nodes[sources[source].edge].start
        size = _relax_arcs(network, space, size, start + 0, sources[source].cost, -1 - source)

    best, best_target, best_node = limit, NONE, NONE
    while size > 0 and heap[0].key <= best + slack:
        node, size = pop(heap, labels, size)
        cost, target = labels[node].cost, labels[node].target
        if target != NONE:
            total = cost + targets[target].cost
            if total < best or (total == best and _comes_first(labels, node, best_node + 0)):
                best, best_target, best_node = total, target, node
        cost += edge_cost(network, arcs.node_edge[node] + 0)
        size = _relax_arcs(network, space, size, node, cost, node)
    return Found(best, best_target, best_node)


@stage
def trace(labels: Records, node: int, turns: Ints) -> tuple[int, int]:
    """Write the turns of the way to a node, in order. Returns their number and the source."""
    count, at = 0, node
    while at >= 0:
        count, at = count + 1, labels[at].parent
    source, at = -1 - at, node
    for place in range(count - 1, -1, -1):
        turns[place], at = labels[at].turn, labels[at].parent
    return count, source


@stage
def _aim(bounds: Shortcuts, potentials: Potentials, arcs: Arcs, targets: Records) -> None:
    if len(bounds.rank) == 0:
        return
    forget_targets(potentials)
    size = empty_size()
    for target in targets:
        run = arcs.edge_nodes[target.edge]
        for node in range(run.first, run.first + run.count):
            size = add_target(bounds, potentials, size, node, target.cost)
    spread_targets(bounds, potentials, size)


@inline
def _mark_targets(network: Network, space: RoadWorkspace, targets: Records) -> None:
    for target in range(len(targets)):
        run = network.arcs.edge_nodes[targets[target].edge]
        for node in range(run.first, run.first + run.count):
            label = _label(network, space, node)
            if label.target == NONE or targets[target].cost < targets[label.target].cost:
                label.target = target


@inline
def _label(network: Network, space: RoadWorkspace, node: int) -> Label:
    label = space.labels[node]
    if label.search != space.searches[0]:
        label.search, label.cost, label.bound = space.searches[0], math.inf, 0.0
        label.slot, label.target = NOT_QUEUED, NONE
        if len(network.light.bounds.rank):
            bound, share = (
                distance_from(network.light.bounds, space.light, node),
                network.heavy_share,
            )
            if share > 0.0:
                heavy = distance_from(network.heavy.bounds, space.heavy, node)
                bound = (1.0 - share) * bound + share * heavy
            label.bound = _BOUND_SHARE * bound
    return label


@inline
def _relax_arcs(
    network: Network, space: RoadWorkspace, size: int, node: int, at_end: float, parent: int
) -> int:
    """Offer the ways on from the end of a node's edge. Returns the heap's new size."""
    arcs = network.arcs
    for arc in range(arcs.first[node], arcs.first[node + 1]):
        head, turn = arcs.heads[arc] + 0, arcs.turns[arc] + 0
        cost = at_end + turn_cost(network, turn)
        if cost == math.inf:
            continue
        label = _label(network, space, head)
        if cost < label.cost and label.bound < math.inf:
            label.cost, label.parent, label.turn = cost, parent, turn
            size = push_or_decrease(space.heap, space.labels, size, head, cost + label.bound)
        elif cost == label.cost:
            _settle_tie(space.labels, label, parent, turn)
    return size


@stage
def _settle_tie(labels: Records, label: Label, parent: int, turn: int) -> None:
    """An arc that costs nothing wins no tie, as such arcs could close a loop of parents."""
    if _comes_first(labels, parent, label.parent + 0) and labels[parent].cost < label.cost:
        label.parent, label.turn = parent, turn


@inline
def _comes_first(labels: Records, node: int, other: int) -> bool:
    """The order that settles ties: sources as they were offered, then by cost, then by number."""
    if node < 0 or other < 0:
        return False
    own, others = labels[node].cost, labels[other].cost
    return own < others or (own == others and node < other)
