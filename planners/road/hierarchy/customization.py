"""Gives a hierarchy's arcs their weights, and drops those that no shortest path needs.

Basic customization goes up through the triangles, and perfect customization back down. An arc
that the second pass makes clearly cheaper is dropped. Weights are rounded down to a step so small,
and a power of 2, that all their sums are exact: equally short ways then compare as equal.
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
_STEPS_IN_A_TIE = 1 << 16
"""More than rounding takes from a path of 30,000 arcs, twice over."""
NO_WAY = -(1 << 31)
"""The middle of a shortcut that was kept as a near tie, when one of its halves was not."""


class Shortcuts(NamedTuple):
    """A hierarchy with one set of weights. `rank` and `parent` are the `Hierarchy`'s."""

    rank: Int32s
    parent: Int32s
    first: Ints
    """At 2 · node + UP or DOWN: where those arcs of the node begin. It has one more row."""
    heads: Int32s
    """The higher end, whichever way the arc runs. Ascending in each run."""
    weights: Floats
    middles: Int32s
    """The lower node that a shortcut passes through, or `~arc` for a given arc."""
    is_tied: Bools
    """Whether another way through lower nodes is as short, or `middles` names none."""
    tie: float
    """Ways whose weights differ by no more than this may be equally short, but for rounding."""


class _Weights(Record):
    up: float
    down: float


_COLUMN_TYPES = "i4", "i4", "i8", "i4", "f8", "i4", "?"
NO_SHORTCUTS = Shortcuts._make([*(np.empty(0, kind) for kind in _COLUMN_TYPES), 0.0])


def _weight_step(weights: Floats) -> float:
    """No shortest path weighs more than all arcs together."""
    total = weights.sum(where=np.isfinite(weights))
    return math.ldexp(1.0, math.frexp(total)[1] - _EXACT_BITS)


def customized(hierarchy: Hierarchy, tails: Int32s, heads: Int32s, weights: Floats) -> Shortcuts:
    """For the arcs that were contracted. No weight may be negative; an infinite one closes."""
    job, arcs = current_job(), len(hierarchy.heads)
    both = np.full(2 * arcs, math.inf).view(_Weights.dtype)
    kept, first = np.empty((arcs, 2), bool), np.zeros(2 * len(hierarchy.rank) + 1, np.int64)
    before = _Weights.zeros(np.diff(hierarchy.first).max(initial=0))
    step = _weight_step(weights)
    weights, tie = np.floor(weights / step) * step, _STEPS_IN_A_TIE * step

    def weigh(_: int) -> Shortcuts:
        _customize_upwards(hierarchy, tails, heads, weights, both, job.flag)
        _customize_downwards(hierarchy, both, tie, before, kept, first[1:], job.flag)
        job.check()
        count = first.sum()
        middles, is_tied = np.full(count, NO_WAY, np.int32), np.zeros(count, bool)
        columns = np.empty(count, np.int32), np.empty(count), middles, is_tied
        found = Shortcuts(hierarchy.rank, hierarchy.parent, first.cumsum(), *columns, tie)
        _keep(hierarchy, both, kept, found)
        _find_middles(found, tails, heads, weights)
        is_tied |= middles == NO_WAY
        return found

    return map_items(weigh, range(1))[0]  # off the main thread, which Ctrl-C must reach


@inline
def arcs_of(shortcuts: Shortcuts, rank: int, way: int) -> range:
    """Unsigned, so that Numba does not check the indices for wrapping round."""
    run = 2 * rank + way
    return range(np.uint64(shortcuts.first[run]), np.uint64(shortcuts.first[run + 1]))


@inline
def shortcut_between(shortcuts: Shortcuts, tail: int, head: int) -> int:
    """The one from a rank to another, or -1."""
    run, upper = 2 * min(tail, head) + (UP if tail < head else DOWN), max(tail, head)
    end = shortcuts.first[run + 1]
    arc = arc_to(shortcuts.heads, shortcuts.first[run], end, upper)
    return arc if arc < end and shortcuts.heads[arc] == upper else -1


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
    hierarchy: Hierarchy,
    weights: Records,
    tie: float,
    before: Records,
    kept: Bools,
    counts: Ints,
    flag: Bytes,
) -> None:
    """Each arc gets the weight of the shortest way of all. If its own ties with that, it is kept as
    it was."""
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
            keeps_up = before[place].up - own[place].up <= tie
            keeps_down = before[place].down - own[place].down <= tie
            own[place].up = before[place].up if keeps_up else own[place].up
            own[place].down = before[place].down if keeps_down else own[place].down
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


@kernel
def _find_middles(found: Shortcuts, tails: Int32s, heads: Int32s, weights: Floats) -> None:
    """A shortcut is a given arc of its weight, or two shortcuts through a lower node that weigh as
    much. Being parts of a shortest path, those two were kept."""
    for arc in range(len(tails)):
        own = shortcut_between(found, found.rank[tails[arc]], found.rank[heads[arc]])
        _offer_middle(found, own, weights[arc], ~arc)
    for node in range(len(found.rank)):
        for way in (UP, DOWN):
            for near in arcs_of(found, node, UP + DOWN - way):
                _offer_triangles(found, node, way, near)


@inline
def _offer_triangles(found: Shortcuts, node: int, way: int, near: int) -> None:
    """Offer a node to the shortcuts of the node at the end of `near`, by merging their runs."""
    heads, run = found.heads, 2 * found.heads[near] + way
    own, end = found.first[run], found.first[run + 1]
    for far in arcs_of(found, node, way):
        while own < end and heads[own] < heads[far]:
            own += 1
        if own < end and heads[own] == heads[far]:
            _offer_middle(found, own, found.weights[near] + found.weights[far], node)


@inline
def _offer_middle(found: Shortcuts, own: int, weight: float, middle: int) -> None:
    if own >= 0 and weight <= found.weights[own] + found.tie:
        if weight == found.weights[own] and found.middles[own] == NO_WAY:
            found.middles[own] = middle
        else:
            found.is_tied[own] = True
