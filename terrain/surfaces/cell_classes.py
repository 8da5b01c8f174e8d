"""One surface class for each cell of a terrain, from a layer that may be finer."""

import math

import numpy as np

from navcore.arrays import Bytes, Ints
from navcore.kernels.jit import kernel
from terrain.grid import Grid
from terrain.records import CellMap
from terrain.sampling import cell_at, nearest_cell, world_at
from terrain.surfaces.surface import Surface

MAX_REFINEMENT = 64


def highest_in_cells(surface: Surface, grid: Grid, order: Ints) -> Bytes:
    """For each cell of `grid`, the class that comes last in `order` among all that lie in it."""
    highest = np.zeros(grid.shape, np.uint8)
    if len(surface.classes) == 1:
        return highest
    ranks = np.argsort(order).astype(np.uint8)
    factor = surface.grid.shape[0] // grid.shape[0]
    if factor and surface.grid == grid.refined(factor):
        _highest_of_blocks(surface.cell_classes, ranks, factor, highest)
    else:
        samples = math.ceil(2 * max(grid.cell_size_m) / min(surface.grid.cell_size_m))
        _highest_of_samples(
            surface.cell_classes, surface.grid.cells, ranks, grid.cells,
            min(samples, MAX_REFINEMENT), highest,
        )  # fmt: skip
    return order.astype(np.uint8)[highest]


@kernel
def _highest_of_blocks(classes: Bytes, ranks: Bytes, factor: int, highest: Bytes) -> None:
    for row in range(classes.shape[0]):
        out = highest[row // factor]
        for col in range(len(out)):
            for fine in range(col * factor, (col + 1) * factor):
                out[col] = max(out[col], ranks[classes[row, fine]])


@kernel
def _highest_of_samples(
    classes: Bytes, class_cells: CellMap, ranks: Bytes, cells: CellMap, samples: int, highest: Bytes
) -> None:
    for row in range(highest.shape[0] * samples):
        for col in range(highest.shape[1] * samples):
            x_m, y_m = world_at(cells, (row + 0.5) / samples - 0.5, (col + 0.5) / samples - 0.5)
            rank = ranks[classes[nearest_cell(classes.shape, *cell_at(class_cells, x_m, y_m))]]
            place = row // samples, col // samples
            highest[place] = max(highest[place], rank)
