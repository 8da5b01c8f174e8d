"""Gives a hierarchy's arcs their weights, and drops those that no shortest path needs.

Basic customization goes up through the triangles, and perfect customization back down. An arc
that the second pass makes cheaper is dropped. Weights are rounded down to a step so small, and a
power of 2, that all their sums are exact: equally short ways then compare as equal.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Bytes, Floats, Int32s, Ints, Record, Records
from navcore.jobs import current_job
from navcore.kernels.intrinsics import is_cancelled
from navcore.kernels.jit import inline, kernel
from navcore.kernels.threads import map_items
from planners.road.hierarchy.contraction import Hierarchy

UP, DOWN = 0, 1
"""From the lower node to the higher, and back."""
_EXACT_BITS = 51
"""Of a float's 53, less two so that the sum of a few paths is exact as well."""


class Shortcuts(NamedTuple):
    """A hierarchy with one set of weights. `rank` and `parent` are the `Hierarchy`'s."""

    rank: Int32s
    parent: Int32s
    first: Ints
    """At 2 · node + UP or DOWN: where those arcs of the node begin. It has one more row."""
    heads: Int32s
    """The higher end, whichever way the arc runs. Ascending in each run."""
    weights: Floats


class _Weights(Record):
    up: float
    down: float


NO_SHORTCUTS = Shortcuts(*(np.empty(0, kind) for kind in ("i4", "i4", "i8", "i4", "f8")))


def rounded_down(weights: Floats) -> Floats:
    """As the hierarchy holds them. No shortest path weighs more than all arcs together."""
    total = weights.sum(where=np.isfinite(weights))
    step = math.ldexp(1.0, math.frexp(total)[1] - _EXACT_BITS)
    return np.floor(weights / step) * step


def customized(hierarchy: Hierarchy, tails: Int32s, heads: Int32s, weights: Floats) -> Shortcuts:
    """For the arcs that were contracted. No weight may be negative; an infinite one closes."""
    job, arcs = current_job(), len(hierarchy.heads)
    both = np.full(2 * arcs, math.inf).view(_Weights.dtype)
    kept, first = np.empty((arcs, 2), bool), np.zeros(2 * len(hierarchy.rank) + 1, np.int64)
    before = _Weights.zeros(np.diff(hierarchy.first).max(initial=0))

    def weigh(_: int) -> None:
        _customize_upwards(hierarchy, tails, heads, rounded_down(weights), both, job.flag)
        _customize_downwards(hierarchy, both, before, kept, first[1:], job.flag)

    map_items(weigh, range(1))  # off the main thread, which Ctrl-C must reach
    first = first.cumsum()
    found = Shortcuts(*hierarchy[:2], first, np.empty(first[-1], np.int32), np.empty(first[-1]))
    _keep(hierarchy, both, kept, found)
    return found


@inline
def arc_to(heads: Int32s, first: int, end: int, head: int) -> int:
    """The first arc in a run whose head is not below `head`, or `end`."""
    while first < end:
        middle = (first + end) >> 1
        first, end = (middle + 1, end) if heads[middle] < head else (first, middle)
    return first


@kernel
def _customize_upwards(
    hierarchy: Hierarchy,
    given_tails: Int32s,
    given_heads: Int32s,
    given_weights: Floats,
    weights: Records,
    flag: Bytes,
) -> None:
    """Each arc gets the weight of the shortest way between its ends through lower nodes."""
    first, heads = hierarchy.first, hierarchy.heads
    for arc in range(len(given_tails)):
        tail, head = hierarchy.rank[given_tails[arc]], hierarchy.rank[given_heads[arc]]
        if tail < head:
            own = weights[arc_to(heads, first[tail], first[tail + 1], head)]
            own.up = min(own.up, given_weights[arc])
        elif head < tail:
            own = weights[arc_to(heads, first[head], first[head + 1], tail)]
            own.down = min(own.down, given_weights[arc])
    for node in range(len(hierarchy.rank)):
        if is_cancelled(flag):
            return
        end = np.uint64(first[node + 1])  # unsigned indices are not checked for wrapping round
        for near in range(first[node], first[node + 1]):
            up, down = weights[near].up, weights[near].down
            if min(up, down) == math.inf:
                continue
            across = np.uint64(first[heads[near]])
            for far in range(np.uint64(near + 1), end):
                while heads[across] != heads[far]:
                    across += np.uint64(1)
                weights[across].up = min(weights[across].up, down + weights[far].up)
                weights[across].down = min(weights[across].down, weights[far].down + up)


@kernel
def _customize_downwards(
    hierarchy: Hierarchy, weights: Records, before: Records, kept: Bools, counts: Ints, flag: Bytes
) -> None:
    """Each arc gets the weight of the shortest way of all, and is kept if it had that already."""
    first, heads = hierarchy.first, hierarchy.heads
    for node in range(len(hierarchy.rank) - 1, -1, -1):
        if is_cancelled(flag):
            return
        own, end = weights[first[node] : first[node + 1]], np.uint64(first[node + 1])
        for place in range(len(own)):
            before[place].up, before[place].down = own[place].up, own[place].down
        for near in range(first[node], first[node + 1]):
            up, down = weights[near].up, weights[near].down
            across, least_up, least_down = np.uint64(first[heads[near]]), up, down
            for far in range(np.uint64(near + 1), end):
                while heads[across] != heads[far]:
                    across += np.uint64(1)
                top, other = weights[across], weights[far]
                least_up = min(least_up, other.up + top.down)
                least_down = min(least_down, top.up + other.down)
                other.up, other.down = min(other.up, up + top.up), min(other.down, top.down + down)
            weights[near].up, weights[near].down = least_up, least_down
        for place in range(len(own)):
            keeps_up = own[place].up == before[place].up < math.inf
            keeps_down = own[place].down == before[place].down < math.inf
            kept[first[node] + place, UP], kept[first[node] + place, DOWN] = keeps_up, keeps_down
            counts[2 * node + UP] += keeps_up
            counts[2 * node + DOWN] += keeps_down


@kernel
def _keep(hierarchy: Hierarchy, weights: Records, kept: Bools, found: Shortcuts) -> None:
    for run in range(len(found.first) - 1):
        node, way, row = run // 2, run % 2, found.first[run]
        for arc in range(hierarchy.first[node], hierarchy.first[node + 1]):
            if kept[arc, way]:
                found.heads[row] = hierarchy.heads[arc]
                found.weights[row] = weights[arc].up if way == UP else weights[arc].down
                row += 1
