"""Exact shortest paths over a turn graph: A* with landmark bounds (ALT), or else Dijkstra.

Weights must not be negative; `planners.road.costing.costs` sees to that. A node's cost is that of
reaching the start of its edge. Ties go by cost and node number, never by the order of the search,
so the path found is the same with and without landmarks.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Int32, Int32s, Ints, Record, Records
from navcore.kernels.heap import NOT_QUEUED, Entry, empty_size, pop, push_or_decrease
from navcore.kernels.jit import inline, stage
from planners.road.graph.turns import TurnGraph
from roadnet.tables import NONE

BOUND_STEPS = 1 << 28
"""The landmarks' table counts in whole steps, up to this many, so that its rows compare in SIMD."""
NO_WAY = 4 * BOUND_STEPS
LANDMARKS = 32
"""Each takes 8 bytes a node, and two Dijkstra searches to prepare."""


class Arc(Record):
    cost: float
    """Of the edge that it leaves and of the turn."""
    head: Int32
    turn: Int32


class Network(NamedTuple):
    """What searches share."""

    edge_nodes: Records
    first_arc: Int32s
    arcs: Records
    turn_costs: Floats
    bounds: Int32s
    """[nodes, k]: costs to each landmark and, negated, from it, in steps. By the triangle
    inequality, u to v costs more than bounds[u] - bounds[v] - 1 in every column."""
    bound_step: float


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


class Workspace(NamedTuple):
    """One thread's scratch space."""

    labels: Records
    heap: Records
    searches: Ints
    """One number: how many searches have run."""
    goal_bounds: Int32s


class Found(NamedTuple):
    cost: float
    target: int
    """NONE if there is no way below the limit."""
    node: int


def weighted_network(turns: TurnGraph, edge_costs: Floats, turn_costs: Floats) -> Network:
    """The network for these costs, without landmarks. An infinite cost closes an edge or turn."""
    arcs = Arc.zeros(len(turns.arc_tail))
    arcs["head"], arcs["turn"] = turns.arc_head, turns.arc_turn
    arcs["cost"] = edge_costs[turns.node_edge[turns.arc_tail]] + turn_costs[turns.arc_turn]
    nodes = len(turns.node_edge)
    first_arc = np.searchsorted(turns.arc_tail, np.arange(nodes + 1)).astype(np.int32)
    return Network(
        turns.edge_nodes, first_arc, arcs, turn_costs, np.empty((nodes, 0), np.int32), 1.0
    )


def new_workspace(network: Network) -> Workspace:
    nodes = len(network.bounds)
    goal_bounds = np.zeros(2 * LANDMARKS, np.int32)
    return Workspace(Label.zeros(nodes), Entry.zeros(nodes), np.zeros(1, np.int64), goal_bounds)


@stage
def search(
    network: Network, space: Workspace, sources: Records, targets: Records, limit: float
) -> Found:
    """The cheapest way, of at least one turn, from a source to a target, if it is below `limit`.

    Without targets and landmarks, it labels every node that is within the limit.
    """
    space.searches[0] += 1
    labels, heap, arcs = space.labels, space.heap, network.arcs
    _set_goal_bounds(network, targets, space.goal_bounds)
    _mark_targets(network, space, targets)
    size = empty_size()
    for source in range(len(sources)):
        start = network.edge_nodes[sources[source].edge].start
        for arc in range(network.first_arc[start], network.first_arc[start + 1]):
            cost = sources[source].cost + network.turn_costs[arcs[arc].turn]
            size = _relax(network, space, size, arcs[arc], cost, -1 - source)

    best, best_target, best_node = limit, NONE, NONE
    while size > 0 and heap[0].key <= best:
        node, size = pop(heap, labels, size)
        cost, target = labels[node].cost, labels[node].target
        if target != NONE:
            total = cost + targets[target].cost
            if total < best or (total == best and _comes_first(labels, node, best_node + 0)):
                best, best_target, best_node = total, target, node
        for arc in range(network.first_arc[node], network.first_arc[node + 1]):
            size = _relax(network, space, size, arcs[arc], cost + arcs[arc].cost, node)
    return Found(best, best_target, best_node)


@inline
def cheapest_node(network: Network, space: Workspace, edge: int) -> tuple[float, int]:
    """After a search without targets: the cost of reaching an edge's start, and by which node."""
    best, best_node = math.inf, NONE
    run = network.edge_nodes[edge]
    for node in range(run.first, run.first + run.count):
        label = space.labels[node]
        if label.search == space.searches[0] and label.cost < best:
            best, best_node = label.cost, node
    return best, best_node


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


@inline
def _set_goal_bounds(network: Network, targets: Records, goal_bounds: Int32s) -> None:
    """A row of the landmark table for all targets together, whose bound holds for each."""
    for column in range(network.bounds.shape[1]):
        goal_bounds[column] = -NO_WAY - BOUND_STEPS
    for target in targets:
        steps = int(min(target.cost / network.bound_step, BOUND_STEPS / 2))
        run = network.edge_nodes[target.edge]
        for node in range(run.first, run.first + run.count):
            for column in range(network.bounds.shape[1]):
                goal_bounds[column] = max(goal_bounds[column], network.bounds[node, column] - steps)


@inline
def _mark_targets(network: Network, space: Workspace, targets: Records) -> None:
    for target in range(len(targets)):
        run = network.edge_nodes[targets[target].edge]
        for node in range(run.first, run.first + run.count):
            label = _label(network, space, node)
            if label.target == NONE or targets[target].cost < targets[label.target].cost:
                label.target = target


@inline
def _label(network: Network, space: Workspace, node: int) -> Label:
    label = space.labels[node]
    if label.search != space.searches[0]:
        label.search, label.cost = space.searches[0], math.inf
        label.slot, label.target = NOT_QUEUED, NONE
        row, steps = network.bounds[node], np.int32(1)
        for column in range(len(row)):
            steps = max(steps, np.int32(row[column] - space.goal_bounds[column]))
        label.bound = network.bound_step * int(steps - 1) if steps < NO_WAY // 2 else math.inf
    return label


@inline
def _relax(
    network: Network, space: Workspace, size: int, arc: Arc, cost: float, parent: int
) -> int:
    """Offer a way to an arc's head. Returns the heap's new size."""
    label = _label(network, space, arc.head + 0)
    if cost >= label.cost or label.bound == math.inf:
        if cost == label.cost:
            _settle_tie(space.labels, label, parent, arc.turn)
        return size
    label.cost, label.parent, label.turn = cost, parent, arc.turn
    return push_or_decrease(space.heap, space.labels, size, arc.head + 0, cost + label.bound)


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
