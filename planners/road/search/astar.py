"""Exact shortest paths over a turn graph, for any weights that are not negative.

A node's cost is that of reaching the start of its edge. The search is A* on bounds from landmarks,
and Dijkstra's algorithm where there are none.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Int32, Int32s, Ints, Record, Records
from navcore.jit import inline, stage
from planners.road.search.turns import TurnGraph
from roadnet.tables import NONE

FAR = 1e300
"""Stands for "no way" in the landmarks' table, where infinities would subtract to NaN."""
_ACTIVE_BOUNDS = 6
"""Of the landmarks' bounds, a search uses only those that are best at its start."""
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
    bounds: Floats
    """[nodes, k]: in each column, the way from u to v costs at least bounds[u] - bounds[v]."""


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
    columns: Ints
    goal_bounds: Floats
    gains: Floats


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
    return Network(turns.edge_nodes, first_arc, arcs, turn_costs, np.empty((nodes, 0)))


def new_workspace(network: Network) -> Workspace:
    nodes = len(network.bounds)
    return Workspace(
        Label.zeros(nodes),
        Entry.zeros(nodes),
        np.zeros(1, np.int64),
        np.zeros(_ACTIVE_BOUNDS, np.int64),
        np.zeros(_ACTIVE_BOUNDS),
        np.zeros(_ACTIVE_BOUNDS),
    )


@stage
def search(
    network: Network, space: Workspace, sources: Records, targets: Records, limit: float
) -> Found:
    """The cheapest way, of at least one turn, from a source to a target, if it is below `limit`.

    Without targets, it labels every node that is within the limit.
    """
    space.searches[0] += 1
    labels, heap, arcs = space.labels, space.heap, network.arcs
    _choose_bounds(network, space, sources, targets)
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
def _choose_bounds(network: Network, space: Workspace, sources: Records, targets: Records) -> None:
    """Keep the columns that promise most, each with its value at the goal."""
    gains, bounds = space.gains, network.bounds
    for place in range(len(gains)):
        gains[place], space.columns[place], space.goal_bounds[place] = -math.inf, 0, FAR
    if len(sources) == 0 or len(targets) == 0:
        return
    start = network.edge_nodes[sources[0].edge].start
    for column in range(bounds.shape[1]):
        at_goal = -FAR
        for target in targets:
            run = network.edge_nodes[target.edge]
            for node in range(run.first, run.first + run.count):
                at_goal = max(at_goal, bounds[node, column] - target.cost)
        worst = 0
        for place in range(len(gains)):
            worst = place if gains[place] < gains[worst] else worst
        if bounds[start, column] - at_goal > gains[worst]:
            gains[worst] = bounds[start, column] - at_goal
            space.columns[worst], space.goal_bounds[worst] = column, at_goal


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
        bound = 0.0
        for place in range(min(_ACTIVE_BOUNDS, network.bounds.shape[1])):
            bound = max(
                bound, network.bounds[node, space.columns[place]] - space.goal_bounds[place]
            )
        label.bound = bound
    return label


@inline
def _relax(
    network: Network, space: Workspace, size: int, arc: Arc, cost: float, parent: int
) -> int:
    """Offer a way to an arc's head. Returns the heap's new size."""
    label = _label(network, space, arc.head + 0)
    if cost >= label.cost or label.bound >= FAR / 2:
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
