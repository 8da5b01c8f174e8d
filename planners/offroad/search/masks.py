"""Which moves each cell allows, and the connected components that they form, by union-find."""

import numpy as np

from navcore.arrays import Bools, Bytes, Int32s
from navcore.kernels.jit import inline, kernel
from planners.offroad.search.records import MOVES


def open_moves(free: Bools) -> Bytes:
    """The mask of moves between free cells. A diagonal needs both side cells free too."""
    moves = np.zeros(free.shape, np.uint8)
    _fill_moves(np.pad(free, 1).view(np.uint8), moves)
    return moves


@kernel
def _fill_moves(free: Bytes, moves: Bytes) -> None:
    for row in range(moves.shape[0]):
        above, level, below = free[row], free[row + 1], free[row + 2]
        for col in range(moves.shape[1]):
            up, left, right, down = above[col + 1], level[col], level[col + 2], below[col + 1]
            mask = (up & left & above[col]) | up << 1 | (up & right & above[col + 2]) << 2
            mask |= left << 3 | right << 4
            mask |= (down & left & below[col]) << 5 | down << 6
            moves[row, col] = (mask | (down & right & below[col + 2]) << 7) * level[col + 1]


def label_regions(moves: Bytes) -> Int32s:
    """A number for each cell, shared by all that moves join in either direction."""
    labels = np.empty(moves.shape, np.int32)
    _label(moves.ravel(), moves.shape[1], labels.ravel())
    return labels


@kernel
def _label(moves: Bytes, width: int, parents: Int32s) -> None:
    for index in range(len(moves)):
        parents[index] = root = index
        for k in range(MOVES // 2 - 1, -1, -1):  # the neighbours that come earlier
            near = index - 1 if k == 3 else index - width - 1 + k
            if near < 0 or parents[near] == root:
                continue
            if (moves[index] >> k | moves[near] >> (MOVES - 1 - k)) & 1:
                other = _root(parents, near)
                root, joined = min(root, other), max(root, other)
                parents[joined] = parents[index] = root
    for index in range(len(moves)):
        parents[index] = parents[parents[index]]


@inline
def _root(parents: Int32s, index: int) -> int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index
