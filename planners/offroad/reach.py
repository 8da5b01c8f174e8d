"""What can be reached over the cells on a budget."""

from typing import Any

import numpy as np

from navcore.arrays import Bools, Floats
from planners.offroad.search.graph import CellGraph, Place
from terrain.grid import Grid


def costs_within(graph: CellGraph, origin: Place, budget: float, round_trip: bool) -> Floats:
    """The least cost of each cell, and of the way back if asked; NaN out of reach.

    The budget must hold all along the way: what a descent would recover cannot be spent on the
    climb before it.
    """

    def flooded(backward: bool, **limits: float) -> Floats:
        with graph.flood(origin, (), backward, **limits) as flood:
            return flood.costs.copy()

    costs = flooded(False, ceiling=budget)
    if graph.rates.per_metre.min() >= 0:
        if round_trip:
            costs += flooded(True, ceiling=budget)
        return np.where(costs <= budget, costs, np.nan)

    # With recovery, what a way needs at its worst point differs from what it costs in the end.
    within = costs <= budget
    last_key = budget + graph.rates.potential * float(np.ptp(graph.heights_m[within]))
    if round_trip:
        within &= costs + flooded(True, floor=0.0, last_key=2 * last_key) <= budget
    costs = flooded(False, last_key=last_key)
    if round_trip:
        costs += flooded(True, last_key=2 * last_key)
    return np.where(within, costs, np.nan)


def outline(grid: Grid, cells: Bools) -> Any:
    """The cells as one shapely multipolygon in map coordinates."""
    import shapely
    from rasterio.features import shapes

    pieces = shapes(cells.view(np.uint8), mask=cells, transform=grid.transform)
    return shapely.MultiPolygon([shapely.geometry.shape(piece) for piece, _ in pieces])
