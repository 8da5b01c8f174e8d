"""What can be reached over the cells on a budget."""

from typing import Any

import numpy as np

from navcore.arrays import Bools, Float32s, Floats
from navcore.errors import warn
from navcore.kernels.threads import map_items
from planners.offroad.ends import End
from planners.offroad.floods.estimates import LENGTH, Fit
from planners.offroad.floods.matrix import SAMPLE_ROUTES, Predictor, shortcoming, spread_sample
from planners.offroad.search.graph import CellGraph
from planners.offroad.search.records import RowCol
from planners.offroad.search.tree import Tree
from terrain.grid import Grid

ROUGH_ERROR = 0.2
"""Users are told of estimates that are worse than this."""
BLOCK_NODES = 1 << 16
"""Worked on at a time, to keep a large reach's memory small."""
SPARE = 1.3
"""A flood goes on until it takes this many budgets at steady speeds, as routes may take less."""
FIRST_CEILING, CEILING_GROWTH = 2.0, 3.0
"""In budgets of the search's own costs, which have surcharges in them."""


def predicted_within(
    predictor: Predictor, weights: Floats, origin: End, budget: float, round_trip: bool
) -> Floats:
    """As `costs_within`, for what finished routes take: their figures, summed with `weights`."""
    tree, sums = _tree_within(predictor, weights, origin, budget, backward=False)
    fit = _fitted(predictor, origin, tree, sums, _spent(predictor, weights, sums), budget)
    if (error := float(fit.errors[weights > 0].max())) > ROUGH_ERROR:
        warn(f"reach: {shortcoming(error)}; plan a route to any place near its edge")
    spent = _spent(predictor, weights, sums, fit)
    costs = np.full(predictor.terrain.grid.shape, np.nan)
    costs[tree.rows, tree.cols] = np.where(tree.highest(spent) <= budget, spent, np.nan)
    if not round_trip:
        return costs
    tree, sums = _tree_within(predictor, weights, origin, budget - np.nanmin(costs), backward=True)
    spent, there = _spent(predictor, weights, sums, fit), costs[tree.rows, tree.cols]
    costs.fill(np.nan)
    costs[tree.rows, tree.cols] = np.where(
        there + _needed(tree, spent) <= budget, there + spent, np.nan
    )
    return costs


def _tree_within(
    predictor: Predictor, weights: Floats, origin: End, budget: float, backward: bool
) -> tuple[Tree, Float32s]:
    """The paths to all cells that may be within the budget, and their sums node by node."""
    ceiling = FIRST_CEILING * budget
    while True:
        with predictor.graph.flood(origin.place, (), backward, ceiling=ceiling) as flood:
            tree = flood.tree(*np.nonzero(np.isfinite(flood.costs)))
            is_rim = flood.costs[tree.rows, tree.cols] > ceiling
        sums = predictor.estimator.sums(tree)
        for block in _blocks(sums):
            cells = tree.rows[block], tree.cols[block]
            centres_m = predictor.terrain.grid.to_world(*cells)
            offsets = predictor.end_offsets(origin, backward, cells, centres_m)
            predictor.estimator.lengthen(sums[block], *offsets)
        sums[0] = 0.0  # the origin's own cell
        needed = _needed(tree, _spent(predictor, weights, sums))
        if not (needed[is_rim] <= SPARE * budget).any():
            return tree, sums
        ceiling *= CEILING_GROWTH


def _blocks(sums: Float32s) -> list[slice]:
    return [slice(first, first + BLOCK_NODES) for first in range(0, len(sums), BLOCK_NODES)]


def _spent(predictor: Predictor, weights: Floats, sums: Float32s, fit: Fit | None = None) -> Floats:
    figures = predictor.estimator.figures
    return np.concatenate([figures(sums[block], fit) @ weights for block in _blocks(sums)])


def _needed(tree: Tree, spent: Floats) -> Floats:
    """The most that is spent at any point of each node's path."""
    return spent + tree.highest(-spent) if tree.backward else tree.highest(spent)


def _fitted(
    predictor: Predictor, origin: End, tree: Tree, sums: Float32s, steady: Floats, budget: float
) -> Fit:
    """To the routes to some cells in the outer half of the reach, where its edge is decided."""
    needed = tree.highest(steady)
    outermost = needed[needed <= budget].max()
    within = np.flatnonzero((needed > outermost / 2) & (needed <= outermost))
    sample = within[spread_sample(sums[within, LENGTH], SAMPLE_ROUTES)]

    def plan(node: int) -> Floats:
        place = int(tree.rows[node]), int(tree.cols[node])
        x_m, y_m = map(float, predictor.terrain.grid.to_world(*place))
        return predictor.planned(origin, End("a cell", x_m, y_m, place, (x_m, y_m)))

    truths = map_items(plan, sample.tolist(), "Planning routes")
    return predictor.fitted(
        sums[sample], np.reshape(truths, (-1, predictor.estimator.figure_count))
    )


def costs_within(graph: CellGraph, origin: RowCol, budget: float, round_trip: bool) -> Floats:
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
