"""The memory that searches write to, kept for the next search and shared among threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from navcore.arrays import Bytes, Float32s, Ints
from navcore.limits import Limit
from planners.offroad.search.kernels.frontier import load_cells
from planners.offroad.search.records import (
    BATCH,
    BUCKETS,
    MOVES,
    TILE_SHIFT,
    Batch,
    Cell,
    Offers,
    Workspace,
)

MAX_WORKSPACE_BYTES = Limit("search_bytes", 6 << 30, "bytes of search space for one router")
MAX_INDEXED_CELLS = Limit("indexed_cells", 40_000_000, "cells to prepare an index for")
FIRST_POOL_WORDS = 1 << 22


def search_bytes(cells: int) -> int:
    """The most that one search takes: with an index, it has a workspace for each end."""
    return cells * Cell.dtype.itemsize * (2 if cells <= MAX_INDEXED_CELLS.value else 1)


def with_larger_pool(work: Workspace) -> Workspace:
    return work._replace(pool=np.empty(4 * len(work.pool), np.uint32))


class Workspaces:
    def __init__(self, heights_m: Float32s, moves: Bytes, hard: Bytes, kinds: Bytes) -> None:
        self._planes = heights_m, moves, hard, kinds
        self._idle: list[Workspace] = []
        # On a very large raster, threads take turns rather than run out of memory.
        fit = MAX_WORKSPACE_BYTES.value // search_bytes(heights_m.size)
        self._slots = threading.Semaphore(max(fit, 1))

    @contextmanager
    def borrowed(self, count: int, closed: Ints) -> Iterator[list[Workspace]]:
        """For one search, with no moves from the `closed` cells. Whatever the list holds at the
        end is kept."""
        with self._slots:
            works = [self._take() for _ in range(count)]
            kept = works[0].cells["moves"][closed]
            try:
                for work in works:
                    work.cells["moves"][closed] = 0
                yield works
            finally:
                for work in works:
                    work.cells["moves"][closed] = kept
                self._idle.extend(works)

    def _take(self) -> Workspace:
        try:
            return self._idle.pop()
        except IndexError:
            rows, cols = self._planes[0].shape
        cells = Cell.zeros((rows + 2, cols + 2))
        load_cells(*self._planes, cells)
        touched = np.zeros(((rows >> TILE_SHIFT) + 2, (cols >> TILE_SHIFT) + 2), bool)
        most, columns = BATCH * MOVES, ("u2", "i4", "f8", "f4", "i4", "i4", "f8", "i4")
        return Workspace(
            cells.ravel(),
            cols + 2,
            pool=np.empty(FIRST_POOL_WORDS, np.uint32),
            buckets=np.zeros(BUCKETS, np.uint32),
            batch=Batch(np.zeros(BATCH, np.int32), np.zeros(BATCH, np.uint8), np.zeros(most)),
            offers=Offers(*(np.zeros(most, dtype) for dtype in columns)),
            touched=touched,
        )
