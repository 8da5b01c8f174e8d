"""ALT (A*, landmarks and the triangle inequality): the index that `prepare` builds.

It holds the costs from and to a few far cells, in 16 bits, which bound the cost between any two.
"""

import math

import numpy as np

from navcore.kernels.threads import map_items
from planners.caching.index_cache import cached_landmarks
from planners.offroad.search.graph import CellGraph, Landmarks
from planners.offroad.search.records import LANDMARKS, LandmarkTable, RowCol
from planners.offroad.search.workspaces import MAX_INDEXED_CELLS

FORMAT_VERSION = 2
TOP_VALUE = np.iinfo(np.uint16).max
SAMPLE_SIDE = 512


def load_or_build(graph: CellGraph, name: str) -> Landmarks:
    """From the user's cache if a graph with the same content was prepared before."""
    MAX_INDEXED_CELLS.check(graph.heights_m.size, name, "route without --prepare, or with --coarse")
    digest = f"v{FORMAT_VERSION}-{graph.digest()[:32]}"
    table, quantum = cached_landmarks(digest, lambda: build(graph))
    return Landmarks(_on_cache_lines(table), quantum)


def build(graph: CellGraph, count: int = LANDMARKS) -> Landmarks:
    """`count` tables: in turn the costs from a place and to the next. The others stay 0."""
    rows, cols = graph.shape
    table = np.zeros((rows + 2, cols + 2, LANDMARKS), np.uint16)
    potential, places = graph.rates.potential, _planar_landmarks(graph, count)

    def fill(index: int) -> float:
        """Each table spans its own range at first, as the widest is not known yet."""
        backward = index % 2 == 1
        with graph.flood(places[index], backward=backward) as flood:
            values = np.negative(flood.costs) if backward else flood.costs.copy()
        values -= np.multiply(np.nan_to_num(graph.heights_m), potential, dtype=float)
        reached = np.isfinite(values)
        values -= values.min(where=reached, initial=math.inf)
        quantum = max(float(values.max(where=reached, initial=0.0)), 1e-9) / (TOP_VALUE - 1)
        table[1:-1, 1:-1, index] = np.clip(np.divide(values, quantum, out=values), 0, TOP_VALUE)
        return quantum

    quanta = map_items(fill, range(count), "Preparing the index")
    scales = (np.array(quanta) / max(quanta)).astype(np.float32)
    for row in table:
        row[:, :count] = row[:, :count] * scales
    return Landmarks(table.reshape(_shape(graph)), max(quanta))


def _on_cache_lines(table: LandmarkTable) -> LandmarkTable:
    """Moved along in place, so that a row is one read from memory and not two. The last row, which
    belongs to the border, gives the room."""
    values = table.ravel()
    shift = -table.ctypes.data % table[0].nbytes // table.itemsize
    moved = values[shift : shift + table.size - LANDMARKS]
    moved[:] = values[: len(moved)]
    return moved.reshape(-1, LANDMARKS)


def _shape(graph: CellGraph) -> tuple[int, int]:
    return (graph.shape[0] + 2) * (graph.shape[1] + 2), LANDMARKS


def _planar_landmarks(graph: CellGraph, count: int) -> list[RowCol]:
    """Planar selection: cells spread round the edge of the largest region."""
    step = math.ceil(max(graph.shape) / SAMPLE_SIDE)
    labels = graph.regions[::step, ::step]
    found, sizes = np.unique(labels, return_counts=True)
    rows, cols = np.nonzero(labels == found[sizes.argmax()])
    down, across = ((at - at.min()) / max(np.ptp(at), 1) * 2 - 1 for at in (rows, cols))
    places = []
    for index in range(count):
        angle = math.tau * index / count
        aim = np.array([math.sin(angle), math.cos(angle)])
        aim /= abs(aim).max()
        nearest = np.argmin((down - aim[0]) ** 2 + (across - aim[1]) ** 2)
        places.append((int(rows[nearest]) * step, int(cols[nearest]) * step))
    return places
