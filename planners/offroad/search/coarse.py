"""Coarse-to-fine search: a path on every fourth cell, then the best one in a corridor round it."""

from collections.abc import Sequence

import numpy as np

from navcore.arrays import Bytes
from navcore.kernels.jit import kernel
from planners.offroad.search import landmarks
from planners.offroad.search.graph import CellGraph, CellPath, Corridor
from planners.offroad.search.records import COL_STEP, MOVES, ROW_STEP, RowCol

STRIDE = 4
EXACT_CELLS = 1_500_000
"""A graph this small is searched whole, with landmarks if it is a coarse one."""
FEWEST_CELLS = 256 * 256
FEWEST_ACROSS = 16 * STRIDE
COARSE_LANDMARKS = 16
BLOCK_SHIFT = 3
CORRIDOR_BLOCKS = (3, 12)
"""How far the corridor reaches to either side, and then if that holds no path."""
END_REACH = 3
_ROW_STEP, _COL_STEP = np.array(ROW_STEP), np.array(COL_STEP)


def is_worth_coarsening(shape: tuple[int, ...]) -> bool:
    return shape[0] * shape[1] > FEWEST_CELLS and min(shape) >= FEWEST_ACROSS


class CoarseToFine:
    """Finds a path whenever the fine graph has one, though maybe not the best."""

    def __init__(self, fine: CellGraph) -> None:
        self.fine, self.coarse = fine, _coarsened(fine)
        self._above: CoarseToFine | CellGraph = self.coarse
        if self.coarse.heights_m.size > EXACT_CELLS and is_worth_coarsening(self.coarse.shape):
            self._above = CoarseToFine(self.coarse)
        else:
            self.coarse.landmarks = landmarks.build(self.coarse, COARSE_LANDMARKS)

    def path(self, start: RowCol, goal: RowCol, closed: Sequence[RowCol] = ()) -> CellPath | None:
        if self.fine.regions[start] != self.fine.regions[goal]:
            return None
        ends = self._coarse_ends(start, goal)
        outline = self._above.path(*ends) if ends else None
        if outline is not None:
            for reach in CORRIDOR_BLOCKS:
                corridor = self._corridor(outline, start, goal, reach)
                if path := self.fine.path(start, goal, closed, corridor):
                    return path
        return self.fine.path(start, goal, closed)

    def _coarse_ends(self, start: RowCol, goal: RowCol) -> tuple[RowCol, RowCol] | None:
        """The nearest coarse cells that are joined to one another."""
        leaving, arriving = self._by_region(start), self._by_region(goal)
        shared = [region for region in leaving if region in arriving]
        if not shared:
            return None
        best = min(shared, key=lambda region: leaving[region][0] + arriving[region][0])
        return leaving[best][1], arriving[best][1]

    def _by_region(self, place: RowCol) -> dict[int, tuple[int, RowCol]]:
        top, left = (max(at // STRIDE - END_REACH, 0) for at in place)
        window = np.s_[top : top + 2 * END_REACH + 2, left : left + 2 * END_REACH + 2]
        rows, cols = np.nonzero(self.coarse.moves[window])
        rows, cols = rows + top, cols + left
        away = (rows * STRIDE - place[0]) ** 2 + (cols * STRIDE - place[1]) ** 2
        found = zip(away.tolist(), rows.tolist(), cols.tolist(), strict=True)
        farthest_first = sorted(found, reverse=True)
        return {int(self.coarse.regions[r, c]): (far, (r, c)) for far, r, c in farthest_first}

    def _corridor(self, outline: CellPath, start: RowCol, goal: RowCol, reach: int) -> Corridor:
        rows, cols = ((count >> BLOCK_SHIFT) + 1 for count in self.fine.shape)
        centres = np.vstack([np.column_stack(outline) * STRIDE, start, goal]) >> BLOCK_SHIFT
        blocks = np.zeros((rows, cols), bool)
        _fill_around(centres, reach, blocks.view(np.uint8))
        return Corridor(blocks, BLOCK_SHIFT)


def _coarsened(fine: CellGraph) -> CellGraph:
    """A coarse move is STRIDE fine ones in a line, so a coarse path is always a real one."""
    heights_m = np.ascontiguousarray(fine.heights_m[::STRIDE, ::STRIDE])
    moves = np.zeros(heights_m.shape, np.uint8)
    _chain_moves(fine.moves, moves)
    steps = fine.steps[::STRIDE].copy()
    for name in steps.dtype.names or ():
        steps[name] *= STRIDE
    kinds = np.ascontiguousarray(fine.kinds[::STRIDE, ::STRIDE])
    hard = np.ascontiguousarray(fine.hard[::STRIDE, ::STRIDE])
    return CellGraph(heights_m, steps, moves, kinds, fine.rates, hard)


@kernel
def _chain_moves(fine: Bytes, coarse: Bytes) -> None:
    for row in range(coarse.shape[0]):
        for col in range(coarse.shape[1]):
            for k in range(MOVES):
                at_row, at_col, steps = row * STRIDE, col * STRIDE, 0
                while steps < STRIDE and (fine[at_row, at_col] >> k) & 1:
                    at_row, at_col, steps = at_row + _ROW_STEP[k], at_col + _COL_STEP[k], steps + 1
                coarse[row, col] |= (steps == STRIDE) << k


@kernel
def _fill_around(centres: np.ndarray, reach: int, blocks: Bytes) -> None:
    for row, col in centres:
        for r in range(max(row - reach, 0), min(row + reach + 1, blocks.shape[0])):
            for c in range(max(col - reach, 0), min(col + reach + 1, blocks.shape[1])):
                blocks[r, c] = True
