"""The tree of least-cost paths that a flood leaves, as a list in which parents come first."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Int32s, Ints
from navcore.kernels.jit import kernel
from planners.offroad.search.kernels.paths import way_back
from planners.offroad.search.records import COL_STEP, ROW_STEP, Costs, GridQuery, Workspace

_ROW_STEP, _COL_STEP = np.array(ROW_STEP), np.array(COL_STEP)


class Tree(NamedTuple):
    """Node 0 is the flood's source, and its own parent."""

    rows: Int32s
    cols: Int32s
    parents: Int32s
    ends: Int32s
    """The node of each cell that it was asked to reach."""
    backward: bool
    """Whether vehicles drive towards the source."""

    def highest(self, values: Floats) -> Floats:
        """For each node, the highest of the values from it to the source."""
        highest = values.astype(float)
        _carry_highest(self.parents, highest)
        return highest


def grown(costs: Costs, work: Workspace, query: GridQuery, ends: Ints) -> Tree:
    """`ends` are cells of the workspace that the search has reached."""
    # As large as the raster, but only the pages that are written take memory.
    nodes, cells, parents = (np.zeros(len(work.cells), np.int32) for _ in range(3))
    count = _grow(costs, work, query, ends, nodes, cells, parents)
    rows, cols = np.divmod(cells[:count], np.int32(work.width))
    backward = bool(query["backward"])  # type: ignore[index]
    return Tree(rows - 1, cols - 1, parents[:count].copy(), nodes[ends] - 1, backward)


@kernel
def _grow(
    costs: Costs,
    work: Workspace,
    query: GridQuery,
    ends: Ints,
    nodes: Int32s,
    cells: Int32s,
    parents: Int32s,
) -> int:
    """`nodes` gets each cell's node, plus 1. Gives the number of nodes."""
    cells[0], nodes[query.source], count = query.source, 1, 1
    for end in ends:
        index, first = end, count
        while not nodes[index] and count < len(cells):
            cells[count], count = index, count + 1
            k = way_back(costs, work, query, index, end)
            index += _ROW_STEP[k] * work.width + _COL_STEP[k]
        for i in range((count - first) // 2):
            cells[first + i], cells[count - 1 - i] = cells[count - 1 - i], cells[first + i]
        for node in range(first, count):
            parents[node] = node - 1 if node > first else nodes[index] - 1
            nodes[cells[node]] = node + 1
    return count


@kernel
def _carry_highest(parents: Int32s, values: Floats) -> None:
    for node in range(1, len(parents)):
        values[node] = max(values[node], values[parents[node]])
