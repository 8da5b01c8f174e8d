"""The weighted graph that a search runs on, for one request.

A vehicle's roads are priced at two loads, and a load between them costs in proportion. Each path's
cost is then linear in the load, so the least cost is concave in it: the same blend of the two
least costs is a lower bound, and a close one. Closures and grade limits only raise costs. So one
pair of hierarchies serves every request, and A* on their bounds is exact.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from navcore.arrays import Bools, Float32, Floats, Int32, Record, Records
from navcore.kernels.jit import inline, kernel
from planners.road.graph.turns import Arcs
from planners.road.hierarchy.customization import NO_SHORTCUTS, Shortcuts

if TYPE_CHECKING:
    from scipy import sparse


class Weights(NamedTuple):
    """At one load. None is negative, and an infinite one closes its edge or turn."""

    edges: Floats
    turns: Floats
    bounds: Shortcuts = NO_SHORTCUTS


class Grades(Record):
    """The steepest of an edge or turn, both as rise over run from 0 up."""

    climb: Float32
    descent: Float32
    ground: Int32
    """The kind of its surface."""


class Barriers(NamedTuple):
    """What closes edges, or what closes turns. An empty table closes nothing."""

    closed: Bools = np.empty(0, np.bool_)
    grades: Records = Grades.zeros(0)
    limits: Floats = np.empty((0, 2))
    """For each kind of surface: the steepest climb and descent that may be driven."""


class Network(NamedTuple):
    arcs: Arcs
    light: Weights
    heavy: Weights
    heavy_share: float = 0.0
    """Below 1. At 0, `heavy` is not read."""
    edge_barriers: Barriers = Barriers()
    turn_barriers: Barriers = Barriers()


@inline
def blended(light: Floats, heavy: Floats, heavy_share: float, row: int) -> float:
    if heavy_share == 0.0:
        return light[row]
    return (1.0 - heavy_share) * light[row] + heavy_share * heavy[row]


@inline
def is_too_steep(barriers: Barriers, ground: int, climb: float, descent: float) -> bool:
    return climb > barriers.limits[ground, 0] or descent > barriers.limits[ground, 1]


@inline
def _is_barred(barriers: Barriers, row: int) -> bool:
    if len(barriers.closed) and barriers.closed[row]:
        return True
    if len(barriers.grades) == 0:
        return False
    grades = barriers.grades[row]
    return is_too_steep(barriers, grades.ground, grades.climb, grades.descent)


@inline
def edge_cost(network: Network, edge: int) -> float:
    if _is_barred(network.edge_barriers, edge):
        return math.inf
    return blended(network.light.edges, network.heavy.edges, network.heavy_share, edge)


@inline
def turn_cost(network: Network, turn: int) -> float:
    if _is_barred(network.turn_barriers, turn):
        return math.inf
    return blended(network.light.turns, network.heavy.turns, network.heavy_share, turn)


def section_costs(network: Network) -> Weights:
    """What every edge and turn costs this request."""
    edges, turns = np.empty_like(network.light.edges), np.empty_like(network.light.turns)
    _fill_costs(network, edges, turns)
    return Weights(edges, turns)


def arc_costs(arcs: Arcs, edges: Floats, turns: Floats) -> Floats:
    """An arc costs the edge that it leaves, and its turn. The tables may have several columns."""
    return edges[arcs.node_edge[arcs.tails]] + turns[arcs.turns]


def arc_matrix(arcs: Arcs, costs: Floats) -> "sparse.csr_array":
    """The open arcs' costs. A cost of 0 is stored, and so stays an arc."""
    from scipy import sparse

    nodes, is_open = len(arcs.node_edge), np.isfinite(costs)
    first = np.append(0, np.cumsum(is_open))[arcs.first].astype(np.int32)
    return sparse.csr_array((costs[is_open], arcs.heads[is_open], first), (nodes, nodes))


@kernel
def _fill_costs(network: Network, edges: Floats, turns: Floats) -> None:
    for edge in range(len(edges)):
        edges[edge] = edge_cost(network, edge)
    for turn in range(len(turns)):
        turns[turn] = turn_cost(network, turn)
