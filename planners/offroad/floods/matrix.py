"""Tables of what routes take between many places: one flood from each, and a few real routes."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from navcore.arrays import Float32s, Floats
from navcore.errors import InputError, NoRouteError, warn
from navcore.kernels.threads import map_items
from navcore.limits import Limit
from planners.offroad.ends import End, Ends
from planners.offroad.floods.estimates import LENGTH, TERMS, Estimator, Fit
from planners.offroad.search.graph import CellGraph, Flood
from terrain.heights import Terrain

SAMPLE_ROUTES = 24
"""Enough to fit four terms, and to tell an error of 5% from one of 10%."""
TRUSTED_ERROR, STATED_ERROR = 0.07, 0.10
"""Past the first, routes are planned in place of estimates; past the second, users are told."""
MAX_PLANNED_PAIRS = Limit("planned_pairs", 2500, "pairs of a matrix that are planned one by one")


def flooded_table(
    graph: CellGraph,
    starts: Sequence[End],
    goals: Sequence[End],
    read: Callable[[Flood, End, Sequence[End]], np.ndarray],
) -> np.ndarray:
    """[starts, goals, ...] of what `read` takes from the floods, which begin on the fewer side."""
    backward = len(goals) < len(starts)
    sources, targets = (goals, starts) if backward else (starts, goals)
    places = [target.place for target in targets]

    def row(source: End) -> np.ndarray:
        with graph.flood(source.place, places, backward) as flood:
            return read(flood, source, targets)

    table = np.array(map_items(row, sources, "Filling the matrix"))
    return table.swapaxes(0, 1) if backward else table


def in_one_region(graph: CellGraph, ends: Ends, asked: Sequence[End]) -> list[End]:
    """Each end as a route to most of the others has it, which may snap it out of a pocket."""
    nearest = [ends.nearest(end) for end in asked]
    regions = [graph.regions[end.place] for end in nearest]
    for main, _ in Counter(regions).most_common(1):
        other = nearest[regions.index(main)]
        for index in np.flatnonzero(np.not_equal(regions, main)).tolist():
            with suppress(InputError, NoRouteError):
                end = ends.joined([asked[index], other])[0]
                if graph.regions[end.place] == main:
                    nearest[index] = end
    return nearest


@dataclass(frozen=True)
class Predictor:
    """Foretells the figures of finished routes, in the columns that `estimates` names."""

    graph: CellGraph
    terrain: Terrain
    estimator: Estimator
    planned: Callable[[End, End], Floats]
    """The figures of the real route; infinite if there is none."""
    has_own_search: bool
    """Whether routes may exist that the graph does not show."""

    def table(self, starts: Sequence[End], goals: Sequence[End], wanted: Sequence[int]) -> Floats:
        """[starts, goals, figures], of which those `wanted` must be good."""
        sums = flooded_table(self.graph, starts, goals, self._read)
        lengths_m = sums[..., LENGTH]
        is_joined = np.isfinite(lengths_m)
        apart = np.argwhere(lengths_m > 0 if self.has_own_search else is_joined & (lengths_m > 0))
        sample = apart[spread_sample(lengths_m[tuple(apart.T)], SAMPLE_ROUTES)]
        truths = self._planned(starts, goals, sample)
        fit = self.fitted(sums[tuple(sample.T)], truths)
        error = float(fit.errors[list(wanted)].max())
        figures = np.full((*lengths_m.shape, truths.shape[1]), math.inf)
        for row, joined, out in zip(sums, is_joined, figures, strict=True):
            out[joined] = self.estimator.figures(row[joined], fit)
        figures[tuple(sample.T)] = truths
        is_sure = (np.isfinite(truths[:, LENGTH]) == is_joined[tuple(sample.T)]).all()
        if len(sample) == len(apart) or (is_sure and error <= TRUSTED_ERROR):
            return figures
        if len(apart) <= MAX_PLANNED_PAIRS.value:
            done = set(map(tuple, sample.tolist()))
            rest = np.array([pair for pair in apart.tolist() if tuple(pair) not in done])
            figures[tuple(rest.T)] = self._planned(starts, goals, rest)
        elif error > STATED_ERROR or not is_sure:
            doubt = "" if is_sure else ", and may be wrong about which pairs have a route"
            warn(
                f"matrix: {shortcoming(error)}{doubt}; to have every route planned, ask for up to "
                f"{MAX_PLANNED_PAIRS.value} pairs, or raise {MAX_PLANNED_PAIRS.variable}"
            )
        return figures

    def end_offsets(
        self,
        source: End,
        backward: bool,
        cells: tuple[np.ndarray, np.ndarray],
        spots_m: tuple[Floats, Floats],
    ) -> tuple[Floats, Floats]:
        """How much more the trips between the source and spots in some cells run and rise than
        those between the centres of their cells."""
        grid, heights_m = self.terrain.grid, self.terrain.filled_heights_m
        rows, cols = np.append(cells[0], source.place[0]), np.append(cells[1], source.place[1])
        x_m, y_m = np.append(spots_m[0], source.x_m), np.append(spots_m[1], source.y_m)
        east_m, north_m = grid.to_world(rows, cols)
        run_m = np.hypot(x_m - x_m[-1], y_m - y_m[-1])
        run_m -= np.hypot(east_m - east_m[-1], north_m - north_m[-1])
        z_m = map_coordinates(heights_m, grid.to_cell(x_m, y_m), order=1, mode="nearest")
        above_m = z_m - heights_m[rows, cols]
        return run_m[:-1], (above_m[:-1] - above_m[-1]) * (-1 if backward else 1)

    def fitted(self, sums: Float32s, truths: Floats) -> Fit:
        both = np.isfinite(truths[:, LENGTH]) & np.isfinite(sums[:, LENGTH])
        return self.estimator.fitted(sums[both], truths[both])

    def _planned(self, starts: Sequence[End], goals: Sequence[End], pairs: np.ndarray) -> Floats:
        def plan(pair: Sequence[int]) -> Floats:
            return self.planned(starts[pair[0]], goals[pair[1]])

        figures = map_items(plan, pairs.tolist(), "Planning routes")
        return np.reshape(figures, (len(pairs), self.estimator.figure_count))

    def _read(self, flood: Flood, source: End, targets: Sequence[End]) -> Float32s:
        rows, cols = np.transpose([target.place for target in targets])
        x_m, y_m = np.transpose([(target.x_m, target.y_m) for target in targets])
        reached = np.isfinite(flood.costs[rows, cols])
        sums = np.full((len(targets), self.estimator.figure_count + TERMS), np.inf, np.float32)
        tree = flood.tree(rows[reached], cols[reached])
        sums[reached] = self.estimator.sums(tree)[tree.ends]
        offsets = self.end_offsets(source, tree.backward, (rows, cols), (x_m, y_m))
        self.estimator.lengthen(sums, *offsets)
        return sums


def spread_sample(values: Floats, count: int) -> np.ndarray:
    """The indices of up to `count` values, evenly spread in rank."""
    if len(values) <= count:
        return np.arange(len(values))
    ranks = ((np.arange(count) + 0.5) * len(values) / count).astype(int)
    return np.argsort(values, kind="stable")[ranks]


def shortcoming(error: float) -> str:
    return f"on this ground, nine in ten estimates are within only about {error:.0%} of routes"
