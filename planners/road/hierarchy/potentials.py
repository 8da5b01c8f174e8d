"""The exact distance from any node to a set of targets, worked out only for the nodes asked about.

These are CH-Potentials (Strasser and Zeitz, 2021), along the elimination tree. A* takes them as
its heuristic, and so can search with any weights that are no lower than the hierarchy's.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Int32s, Ints
from navcore.kernels.jit import inline, stage
from planners.road.hierarchy.contraction import ROOT
from planners.road.hierarchy.customization import DOWN, UP, Shortcuts, arcs_of


class Potentials(NamedTuple):
    """One thread's scratch space. The first three are by rank."""

    distances: Floats
    stamps: Ints
    """`epoch` where the distance is that of a way straight down, one more where it is final."""
    came_from: Int32s
    """For `shortest_path`."""
    stack: Int32s
    epoch: Ints
    """One even number, which every new set of targets raises."""


def new_potentials(nodes: int) -> Potentials:
    stamps, epoch = np.zeros(nodes, np.int64), np.zeros(1, np.int64)
    came_from, stack = np.empty((2, nodes), np.int32)
    return Potentials(np.empty(nodes), stamps, came_from, stack, epoch)


@inline
def forget_targets(space: Potentials) -> None:
    space.epoch[0] += 2


@stage
def add_target(shortcuts: Shortcuts, space: Potentials, size: int, node: int, cost: float) -> int:
    """Stack the node and its ancestors, the node on top. Returns the stack's new size."""
    low, rank = size, shortcuts.rank[node]
    at = rank
    while at != ROOT and space.stamps[at] != space.epoch[0]:
        space.stamps[at], space.distances[at] = space.epoch[0], math.inf
        space.stack[size], at = at, shortcuts.parent[at]
        size += 1
    for step in range((size - low) // 2):
        lower, upper = low + step, size - 1 - step
        space.stack[lower], space.stack[upper] = space.stack[upper], space.stack[lower]
    space.distances[rank] = min(space.distances[rank], cost)
    return size


@stage
def spread_targets(shortcuts: Shortcuts, space: Potentials, size: int) -> None:
    """After the last `add_target`: search backwards up the hierarchy."""
    distances = space.distances
    for place in range(size - 1, -1, -1):
        node = space.stack[place]
        distance = distances[node]
        if distance < math.inf:
            for arc in arcs_of(shortcuts, node, DOWN):
                upper = np.uint32(shortcuts.heads[arc])
                distances[upper] = min(distances[upper], distance + shortcuts.weights[arc])


@inline
def distance_from(shortcuts: Shortcuts, space: Potentials, node: int) -> float:
    """To the nearest target, with that target's own cost."""
    rank = shortcuts.rank[node]
    distances, final, size, at = space.distances, space.epoch[0] + 1, 0, rank
    while at != ROOT and space.stamps[at] != final:
        space.stack[size], at = at, shortcuts.parent[at]
        size += 1
    for place in range(size - 1, -1, -1):
        at = space.stack[place]
        least = distances[at] if space.stamps[at] == final - 1 else math.inf
        for arc in arcs_of(shortcuts, at, UP):
            least = min(least, shortcuts.weights[arc] + distances[np.uint32(shortcuts.heads[arc])])
        distances[at], space.stamps[at] = least, final
    return distances[rank]
