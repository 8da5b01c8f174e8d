"""The shortest path through the hierarchy: two searches up the elimination tree, then unpacking.

It gives up wherever another path is as short, or nearly, so that its caller can settle ties alike
with and without a hierarchy.
"""

import math

import numpy as np

from navcore.arrays import Ints
from navcore.kernels.linked_jit import inline, stage
from planners.road.hierarchy.customization import Shortcuts, arcs_of, shortcut_between
from planners.road.hierarchy.potentials import Potentials, add_target

GAVE_UP = -1
_SEED, _TIED = -1, -2
"""In `Potentials.came_from`, beside the ranks."""


@stage
def add_seed(shortcuts: Shortcuts, space: Potentials, size: int, node: int, cost: float) -> int:
    """A node at which the path may begin, or end. Returns the stack's new size."""
    size = add_target(shortcuts, space, size, node, math.inf)
    _offer(space, shortcuts.rank[node], cost, _SEED, shortcuts.tie)
    return size


@stage
def climb(shortcuts: Shortcuts, space: Potentials, size: int, way: int) -> None:
    """After the last `add_seed`: UP from the starts, or DOWN, backwards, from the ends."""
    for place in range(size - 1, -1, -1):
        rank = space.stack[place]
        distance = space.distances[rank]
        if distance < math.inf:
            for arc in arcs_of(shortcuts, rank, way):
                cost = distance + shortcuts.weights[arc]
                _offer(space, shortcuts.heads[arc], cost, rank, shortcuts.tie)


@stage
def peak(
    shortcuts: Shortcuts, forward: Potentials, backward: Potentials, size: int
) -> tuple[int, float]:
    """The rank at which the two searches meet, or GAVE_UP, and the path's cost. `size` is that of
    the forward stack."""
    best, least = GAVE_UP, math.inf
    for place in range(size):
        rank = forward.stack[place]
        if backward.stamps[rank] == backward.epoch[0]:
            cost = forward.distances[rank] + backward.distances[rank]
            if cost < least + shortcuts.tie:
                best = rank if cost < least - shortcuts.tie else GAVE_UP
                least = min(least, cost)
    return best, least


@stage
def unpack(
    shortcuts: Shortcuts, forward: Potentials, backward: Potentials, rank: int, arcs: Ints
) -> tuple[int, int]:
    """Write the given arcs of the path that peaks at `rank`. Returns their number, or GAVE_UP, and
    the rank at which the path begins."""
    ahead, count = forward.stack, 0  # the ranks still to be passed, the next on top
    size = _stack_shortcuts(forward, backward, rank)
    if size == GAVE_UP:
        return GAVE_UP, rank
    size -= 1
    first = at = ahead[size]
    while size > 0:
        arc = shortcut_between(shortcuts, at, ahead[size - 1])
        if arc < 0 or shortcuts.is_tied[arc] or size == len(ahead) or count == len(arcs):
            return GAVE_UP, rank
        middle = shortcuts.middles[arc]
        if middle >= 0:
            ahead[size] = middle
            size += 1
        else:
            arcs[count] = ~middle
            count, size = count + 1, size - 1
            at = ahead[size]
    return count, first


@inline
def _offer(space: Potentials, rank: int, cost: float, came_from: int, tie: float) -> None:
    known = space.distances[rank]
    if cost < known + tie:
        space.came_from[rank] = np.int32(came_from if cost < known - tie else _TIED)
        space.distances[rank] = min(known, cost)


@inline
def _stack_shortcuts(forward: Potentials, backward: Potentials, top: int) -> int:
    """Put the ranks that the two searches passed on the forward stack, the path's end lowest."""
    stack, size, at = forward.stack, 0, backward.came_from[top]
    while at >= 0:
        size, at = size + 1, backward.came_from[at]
    if at == _TIED:
        return GAVE_UP
    at = backward.came_from[top]
    for place in range(size - 1, -1, -1):
        stack[place], at = at, backward.came_from[at]
    at = top
    while at >= 0 and size < len(stack):
        stack[size], size, at = at, size + 1, forward.came_from[at]
    return size if at == _SEED else GAVE_UP
