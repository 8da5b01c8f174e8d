"""Exact shortest paths over a turn graph, for any weights that are not negative.

A node's cost is that of reaching the start of its edge. The search is A* on bounds from landmarks,
and Dijkstra's algorithm where there are none.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Int32, Int32s, Ints, Record, Records
from navcore.kernels.jit import inline, stage
from planners.road.graph.turns import TurnGraph
from roadnet.tables import NONE

BOUND_STEPS = 1 << 28
"""The landmarks' table counts in whole steps, up to this many, so that its rows compare in SIMD."""
NO_WAY = 4 * BOUND_STEPS
LANDMARKS = 32
_HEAP_FANOUT = 4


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
    """[nodes, k]: by each column, the way from u to v takes more than bounds[u] - bounds[v] - 1."""
    bound_step: float


class Terminal(Record):
    """One place where a trip may begin or end."""

    cost: float
    """From a source to its edge's end, or from its edge's start to a target."""
    edge: int


class Label(Record):
    cost: float
    bound: float
    search: int
    """The label holds nothing unless this is the number of the latest search."""
    parent: Int32
    """The node before, or -1 less the index of the source."""
    turn: Int32
    slot: Int32
    """In the heap, or NONE."""
    target: Int32


class Entry(Record):
    key: float
    node: int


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


def weighted(turns: TurnGraph, edge_costs: Floats, turn_costs: Floats) -> Network:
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
    _aim(network, targets, space.goal_bounds)
    _mark_targets(network, space, targets)
    size = len(heap[:0])  # a literal 0 would have every helper compiled twice
    for source in range(len(sources)):
        start = network.edge_nodes[sources[source].edge].start
        for arc in range(network.first_arc[start], network.first_arc[start + 1]):
            cost = sources[source].cost + network.turn_costs[arcs[arc].turn]
            size = _relax(network, space, size, arcs[arc], cost, -1 - source)

    best, best_target, best_node = limit, NONE, NONE
    while size > 0 and heap[0].key < best:
        node = heap[0].node
        size = _pop(heap, labels, size)
        cost, target = labels[node].cost, labels[node].target
        if target != NONE and cost + targets[target].cost < best:
            best, best_target, best_node = cost + targets[target].cost, target, node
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
def _aim(network: Network, targets: Records, goal_bounds: Int32s) -> None:
    """The landmarks' row of a node that lies behind all the targets."""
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
        label.slot = label.target = NONE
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
        return size
    label.cost, label.parent, label.turn = cost, parent, arc.turn
    heap, key = space.heap, cost + label.bound
    slot = label.slot + 0
    if slot == NONE:
        slot, size = size, size + 1
    while slot > 0:
        above = (slot - 1) // _HEAP_FANOUT
        if heap[above].key <= key:
            break
        _put(heap, space.labels, slot, heap[above].key, heap[above].node)
        slot = above
    _put(heap, space.labels, slot, key, arc.head + 0)
    return size


@inline
def _pop(heap: Records, labels: Records, size: int) -> int:
    """Remove the heap's least entry. Returns its new size."""
    labels[heap[0].node].slot = NONE
    size -= 1
    key, node, slot = heap[size].key, heap[size].node, 0
    while slot * _HEAP_FANOUT + 1 < size:
        least = slot * _HEAP_FANOUT + 1
        for child in range(least + 1, min(least + _HEAP_FANOUT, size)):
            least = child if heap[child].key < heap[least].key else least
        if heap[least].key >= key:
            break
        _put(heap, labels, slot, heap[least].key, heap[least].node)
        slot = least
    if size > 0:
        _put(heap, labels, slot, key, node)
    return size


@inline
def _put(heap: Records, labels: Records, slot: int, key: float, node: int) -> None:
    heap[slot].key, heap[slot].node = key, node
    labels[node].slot = slot
