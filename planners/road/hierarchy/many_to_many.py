"""Least costs from many places to many, and sums along those paths.

This is the bucket algorithm of Knopp et al. (2007). Each target leaves its costs at the nodes that
it reaches going up the hierarchy, and each source reads them at the nodes that it reaches.

The last few values of a path may be no sums, but the least that another value has been on the way.
`least_of` gives that other value's column for each of them.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Int32s, Ints
from navcore.jobs import current_job
from navcore.kernels.heap import empty_size
from navcore.kernels.jit import inline, kernel
from navcore.kernels.threads import map_items
from planners.road.hierarchy.customization import (
    DOWN,
    NO_WAY,
    UP,
    Shortcuts,
    arcs_of,
    shortcut_between,
)
from planners.road.hierarchy.potentials import (
    Potentials,
    add_target,
    forget_targets,
    new_potentials,
)

_COLUMNS_AT_ONCE = 2048
"""Bounds the buckets' memory, and keeps a row's best costs in the processor's cache."""
_ROWS_PER_TASK = 128
_ONLY_SUMS = np.empty(0, np.int64)


class Seeds(NamedTuple):
    """The nodes at which each of many places joins the graph."""

    first: Ints
    """Where each place's rows begin, and one more."""
    nodes: Ints
    costs: Floats
    values: Floats
    """[rows, k]: what is summed along the paths."""


class Sums(NamedTuple):
    values: Floats
    """[shortcuts, k]."""
    least_of: Ints


class _Reached(NamedTuple):
    """Nodes, by their ranks, with the cost and the sums from or to one place."""

    ranks: Int32s
    costs: Floats
    values: Floats


class _Buckets(NamedTuple):
    first: Ints
    """By rank."""
    columns: Int32s
    costs: Floats
    values: Floats


class _Climber:
    """One thread's searches up the hierarchy."""

    def __init__(self, shortcuts: Shortcuts, sums: Sums) -> None:
        nodes, count = len(shortcuts.rank), sums.values.shape[1]
        self._shortcuts, self._sums, self._space = shortcuts, sums, new_potentials(nodes)
        self._came_by = np.empty((nodes, 2), np.int64)
        self._found = np.empty(nodes, np.int32), np.empty(nodes), np.empty((nodes, count))

    def reached(self, seeds: Seeds, place: int, way: int) -> _Reached:
        """Valid until the next call."""
        scratch = self._space, self._came_by, _Reached(*self._found)
        count = _climb(self._shortcuts, self._sums, seeds, place, way, *scratch)
        return _Reached(*(column[:count] for column in self._found))  # type: ignore[arg-type]


def shortcut_sums(shortcuts: Shortcuts, values: Floats, least_of: Ints = _ONLY_SUMS) -> Sums:
    """For each shortcut, the sum of the rows of `values` for the given arcs that it stands for."""
    sums = Sums(np.zeros((len(shortcuts.heads), values.shape[1])), least_of)
    if values.shape[1]:
        _sum_values(shortcuts, values, sums)
    return sums


def many_to_many(
    shortcuts: Shortcuts, sums: Sums, sources: Seeds, targets: Seeds
) -> tuple[Floats, Floats]:
    """The least costs, [sources, targets], and the sums on their paths, [k, sources, targets]."""
    shape = len(sources.first) - 1, len(targets.first) - 1
    costs, totals = np.empty(shape), np.zeros((sums.values.shape[1], *shape))
    for start in range(0, shape[1], _COLUMNS_AT_ONCE):
        columns = range(start, min(start + _COLUMNS_AT_ONCE, shape[1]))
        buckets = _buckets(_Climber(shortcuts, sums), len(shortcuts.rank), targets, columns)

        def fill(first: int, columns: range = columns, buckets: _Buckets = buckets) -> None:
            climber, met = _Climber(shortcuts, sums), np.empty(len(columns), np.int64)
            for row in range(first, min(first + _ROWS_PER_TASK, shape[0])):
                reached = climber.reached(sources, row, UP)
                best = costs[row, columns.start : columns.stop]
                _meet(reached, buckets, sums.least_of, met, best, totals[:, row, columns.start :].T)

        tasks = range(0, shape[0], _ROWS_PER_TASK)
        map_items(fill, tasks, "Filling the matrix" if len(tasks) > 1 else "")
    return costs, totals


def _buckets(climber: _Climber, nodes: int, targets: Seeds, columns: range) -> _Buckets:
    found = []
    for column in columns:
        current_job().check()
        found.append([each.copy() for each in climber.reached(targets, column, DOWN)])
    ranks, costs, values = map(np.concatenate, zip(*found, strict=True))
    owners = np.arange(len(found), dtype=np.int32).repeat([len(each[0]) for each in found])
    order = np.argsort(ranks, kind="stable")
    first = np.append(0, np.bincount(ranks, minlength=nodes).cumsum())
    return _Buckets(first, owners[order], costs[order], values[order])


@kernel
def _sum_values(shortcuts: Shortcuts, values: Floats, sums: Sums) -> None:
    """From the lowest node up, as a shortcut's two halves belong to its middle."""
    for run in range(len(shortcuts.first) - 1):
        for own in arcs_of(shortcuts, run // 2, run % 2):
            middle, lower, upper = shortcuts.middles[own], run // 2, shortcuts.heads[own] + 0
            if middle >= 0:
                tail, head = (lower, upper) if run % 2 == UP else (upper, lower)
                first = sums.values[shortcut_between(shortcuts, tail, middle)]
                second = sums.values[shortcut_between(shortcuts, middle, head)]
                _chain(first, second, sums.least_of, sums.values[own])
            elif middle != NO_WAY:
                for column in range(values.shape[1]):
                    sums.values[own, column] = values[~middle, column]


@inline
def _chain(first: Floats, second: Floats, least_of: Ints, both: Floats) -> None:
    """The values of one path followed by another."""
    summed = len(both) - len(least_of)
    for k in range(summed):
        both[k] = first[k] + second[k]
    for k in range(summed, len(both)):
        both[k] = min(first[k], first[least_of[k - summed]] + second[k])


@kernel
def _climb(
    shortcuts: Shortcuts,
    sums: Sums,
    seeds: Seeds,
    place: int,
    way: int,
    space: Potentials,
    came_by: Ints,
    found: _Reached,
) -> int:
    """Search upwards from one place. Returns the number of rows written to `found`.

    By rank, `came_by` holds the row of `found` before and the arc, or -1 and the seed.
    """
    forget_targets(space)
    distances, size, count = space.distances, empty_size(), 0
    for seed in range(seeds.first[place], seeds.first[place + 1]):
        size = add_target(shortcuts, space, size, seeds.nodes[seed], seeds.costs[seed])
        rank = shortcuts.rank[seeds.nodes[seed]]
        if distances[rank] == seeds.costs[seed]:
            came_by[rank, 0], came_by[rank, 1] = -1, seed
    for step in range(size - 1, -1, -1):
        rank = space.stack[step]
        cost = distances[rank]
        if cost == math.inf or _is_stalled(shortcuts, distances, rank, way):
            continue
        before, by = came_by[rank, 0], came_by[rank, 1]
        found.ranks[count], found.costs[count] = rank, cost
        if before < 0:
            for k in range(seeds.values.shape[1]):
                found.values[count, k] = seeds.values[by, k]
        elif way == UP:
            _chain(found.values[before], sums.values[by], sums.least_of, found.values[count])
        else:
            _chain(sums.values[by], found.values[before], sums.least_of, found.values[count])
        for arc in arcs_of(shortcuts, rank, way):
            upper = shortcuts.heads[arc]
            if cost + shortcuts.weights[arc] < distances[upper]:
                distances[upper] = cost + shortcuts.weights[arc]
                came_by[upper, 0], came_by[upper, 1] = count, arc
        count += 1
    return count


@inline
def _is_stalled(shortcuts: Shortcuts, distances: Floats, rank: int, way: int) -> bool:
    """Stall-on-demand: a higher node leads here for less, so no shortest path climbs through."""
    for arc in arcs_of(shortcuts, rank, UP + DOWN - way):
        if distances[shortcuts.heads[arc]] + shortcuts.weights[arc] < distances[rank]:
            return True
    return False


@kernel
def _meet(
    reached: _Reached,
    buckets: _Buckets,
    least_of: Ints,
    met: Ints,
    best: Floats,
    totals: Floats,
) -> None:
    """Fill in one row, and its `totals` [columns, k].

    `met` is scratch, for the pair of rows at which each best path peaks.
    """
    for column in range(len(best)):
        best[column] = math.inf
    for own in range(len(reached.ranks)):
        rank, cost = reached.ranks[own], reached.costs[own]
        for entry in range(np.uint64(buckets.first[rank]), np.uint64(buckets.first[rank + 1])):
            other = np.uint32(buckets.columns[entry])
            if cost + buckets.costs[entry] < best[other]:
                best[other], met[other] = cost + buckets.costs[entry], own << 32 | np.int64(entry)
    for column in range(len(best)):
        if best[column] < math.inf:
            own, entry = met[column] >> 32, met[column] & 0xFFFFFFFF
            _chain(reached.values[own], buckets.values[entry], least_of, totals[column])
