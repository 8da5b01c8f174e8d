"""What finished routes will take, for all the paths of a flood at once.

Each path is low-pass filtered, which takes out the grid's zigzag, and driven at steady speeds.
What that leaves out (bends, bumps, side slopes, the gains of shaping) is learnt from a few routes
that are really planned, by ridge regression. Leaving each out in turn tells how well it fits.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bytes, Float32s, Floats, Records
from navcore.kernels.jit import inline, kernel
from planners.offroad.access import Access
from planners.offroad.costs import HEADINGS_RAD, steady_driving, wind_kj
from planners.offroad.graphs import Pricing
from planners.offroad.search.records import BINS_PER_GRADE, GRADE_BINS
from planners.offroad.search.tree import Tree
from planners.offroad.shaping.envelope import has_wide_cells
from planners.profile import Profiler
from plant.energy import warm_up_j
from plant.tracking.waypoints import waypoints

LENGTH, CLIMB, TIME, ENERGY = range(4)
"""Columns of figures, in m, m, s and kJ. Energies at further loads follow."""
DRAWN, ROUGHNESS, TILT = range(-3, 0)
"""The last columns of sums: the kJ drawn, the seconds that bumps cost, and Σ slope² · metres."""
FOLLOWING = 0.5
"""The share of the gap to the next cell that the filtered path closes, on wide cells."""
BUMP_MPS, RECOVERY_MPS2 = 1.5, 0.15
"""A change of slope allows BUMP_MPS over that change, and speed comes back at this rate. They
follow the limits of `shaping.finish` roughly; the regression scales them."""
RIDGE = 0.02
"""Holds a correction near 0 unless the routes ask for it, as a route that errs by this would."""
RUN_UP_S = 5.0
"""About as far as the cruise speed goes in this time is needed to reach it and to stop again."""
_NINE_IN_TEN = 1.645
"""Standard deviations of a normal error."""


class _Ground(NamedTuple):
    heights_m: Float32s
    kinds: Bytes
    steps: Records
    stride: tuple[int, int]
    following: float
    bumps_mps: float
    """The cruise speed, or 0 where cells are too wide to show bumps."""


class Estimator:
    """For one router, and for its vehicle at each load in `profilers`, its own first."""

    def __init__(self, access: Access, pricing: Pricing, profilers: Sequence[Profiler]) -> None:
        tables = [[steady_driving(p, ground) for ground in pricing.open_classes] for p in profilers]
        energies_kj, times_s = np.moveaxis(np.array(tables), 2, 0)
        self._per_metre = np.ascontiguousarray(np.stack([times_s[0], *energies_kj], -1))
        terrain, is_wide = access.terrain, has_wide_cells(access)
        following = FOLLOWING / max(access.planes.stride)
        bumps_mps = 0.0 if is_wide else profilers[0].cruise_mps
        self._ground = _Ground(
            terrain.filled_heights_m,
            pricing.kinds(access),
            terrain.grid.steps,
            access.planes.stride,
            following,
            bumps_mps,
        )
        self._level = np.array([1.0, 0.0, *self._per_metre[0, BINS_PER_GRADE]])
        self.figure_count = len(self._level)
        self._run_up_m = RUN_UP_S * profilers[0].cruise_mps
        self._stopping = self._stop_and_go(access, profilers)
        self._model = profilers[0].model
        self._winds_kj = [wind_kj(each) for each in profilers if each.model.windy]
        vehicle = access.vehicle
        self._room_kj = (1 - vehicle.charge) * vehicle.capacity_j / 1000
        self._climb_m_per_m = vehicle.rolling_coefficient

    def sums(self, tree: Tree) -> Float32s:
        """[nodes, figures and the last three columns], between the source and each node."""
        sums = np.zeros((len(tree.rows), len(self._level) + 3), np.float32)
        state = np.zeros((len(sums), 4), np.float32)
        _add_up(self._ground, self._per_metre, tree, state, sums)
        for column in range(ENERGY, len(self._level)):  # a full battery takes nothing back
            spent = sums[:, column].astype(float)
            lowest = spent - tree.highest(spent) if tree.backward else -tree.highest(-spent)
            sums[:, column] += np.maximum(-lowest - self._room_kj, 0.0)
        return sums

    def lengthened(self, sums: Float32s, more_m: Floats) -> Float32s:
        """For ends that lie this much further apart than the centres of their cells."""
        sums = sums.copy()
        sums[..., :DRAWN] += more_m[..., None] * self._level
        return sums

    def add_wind(self, sums: Float32s, east_m: Floats, north_m: Floats) -> None:
        """For paths that end this far from where they begin."""
        for column, per_metre_kj in enumerate(self._winds_kj, ENERGY):
            rate = np.interp(
                np.arctan2(north_m, east_m), HEADINGS_RAD, per_metre_kj, period=math.tau
            )
            sums[..., column] += rate * np.hypot(east_m, north_m)

    def fitted(self, sums: Float32s, truths: Floats) -> "Fit":
        """From the `sums` and the true figures [routes, figures] of some routes."""
        weights, errors = [], []
        for column in range(len(self._level)):
            plain, terms = self._terms(sums, column)
            scale = np.maximum(terms[0], 1e-9)
            design, misses = (terms / scale).T, (truths[:, column] - plain) / scale
            size = np.maximum(np.sqrt(np.mean(design**2, axis=0)), 1e-9) if len(sums) else 1.0
            design = design / size
            inverse = np.linalg.inv(design.T @ design + RIDGE * np.eye(3))
            weight = inverse @ design.T @ misses
            leverage = np.einsum("ij,jk,ik->i", design, inverse, design)
            left_out = (misses - design @ weight) / (1 - leverage)
            left_out *= scale / np.maximum(scale + truths[:, column] - plain, 0.5 * scale)
            weights.append(weight / size)
            errors.append(_NINE_IN_TEN * math.sqrt(np.mean(left_out**2)) if len(sums) else 0.0)
        return Fit(np.array(weights), max(errors[LENGTH], *errors[TIME:]))

    def figures(self, sums: Float32s, fit: "Fit | None" = None) -> Floats:
        """[..., figures]; without a `fit`, at steady speeds."""
        figures = np.empty((*sums.shape[:-1], len(self._level)))
        for column, weights in enumerate(fit.weights if fit else np.zeros((len(self._level), 3))):
            plain, terms = self._terms(sums, column)
            # No correction learnt on other ground may take away more than half.
            figures[..., column] = plain + np.maximum(
                np.tensordot(weights, terms, 1), -terms[0] / 2
            )
        return figures

    def _terms(self, sums: Float32s, column: int) -> tuple[Floats, Floats]:
        """A figure at steady speeds, and what corrects it; the first of those is its scale."""
        length_m = np.maximum(sums[..., LENGTH], 0.0, dtype=float)
        stopping = self._stopping[column] * np.sqrt(np.minimum(length_m / self._run_up_m, 1.0))
        scale = plain = sums[..., column] + stopping
        if column == CLIMB:
            scale = plain + self._climb_m_per_m * length_m
        elif column >= ENERGY:
            scale = np.maximum(sums[..., DRAWN], self._level[ENERGY] * length_m) + abs(stopping)
            if self._model.train.warm_up_j:
                plain = plain + warm_up_j(self._model.train, self._terms(sums, TIME)[0]) / 1000
        return plain, np.array([scale, sums[..., ROUGHNESS], sums[..., TILT]])

    def _stop_and_go(self, access: Access, profilers: Sequence[Profiler]) -> Floats:
        """What setting off and stopping add to each figure, from two level runs."""

        def figures(length_m: float) -> Floats:
            x_m = np.linspace(0.0, length_m, 3)
            points = waypoints(x_m, np.zeros(3), np.zeros(3))
            runs = [profiler.route(points, access.terrain.frame) for profiler in profilers]
            warm_kj = (run.energy_kj - run.ledger_kj["warm_up_kj"] for run in runs)
            return np.array([length_m, 0.0, runs[0].time_s, *warm_kj])

        return 2 * figures(20 * self._run_up_m) - figures(40 * self._run_up_m)


class Fit(NamedTuple):
    weights: Floats
    """[figures, terms]"""
    error: float
    """The share that nine in ten estimates keep within, of length, time and the energy drawn."""


@kernel
def _add_up(
    ground: _Ground, per_metre: Floats, tree: Tree, state: Float32s, sums: Float32s
) -> None:
    """`state` holds how far the filtered path lags behind each node, east, north and up, and the
    square of the speed that bumps allow there."""
    heights, share, way = ground.heights_m, ground.following, -1.0 if tree.backward else 1.0
    state[0, 3] = ground.bumps_mps**2
    for node in range(1, len(sums)):
        parent, row, col = tree.parents[node], tree.rows[node], tree.cols[node]
        down, right, step = row - tree.rows[parent], col - tree.cols[parent], ground.steps[row]
        east = state[parent, 0] + down * step.row_x_m + right * step.col_x_m
        north = state[parent, 1] + down * step.row_y_m + right * step.col_y_m
        up = state[parent, 2] + heights[row, col] - heights[row - down, col - right]
        state[node, 0], state[node, 1] = (1 - share) * east, (1 - share) * north
        state[node, 2] = (1 - share) * up
        for column in range(sums.shape[1]):
            sums[node, column] = sums[parent, column]
        run_m = max(share * math.sqrt(east**2 + north**2), 1e-6)
        _book(per_metre[ground.kinds[row, col]], run_m, way * share * up, sums[node])

        slope, bump = _shape_at(ground, row, col)
        sums[node, TILT] += run_m * slope**2
        if ground.bumps_mps:
            allowed = min(max(BUMP_MPS / max(bump, 1e-6), 0.5), ground.bumps_mps)
            state[node, 3] = min(state[parent, 3] + 2 * RECOVERY_MPS2 * run_m, allowed**2)
            sums[node, ROUGHNESS] += run_m * (1 / math.sqrt(state[node, 3]) - 1 / ground.bumps_mps)
    for node in range(1, len(sums)):  # what the filtered path has left to go
        run_m = max(math.sqrt(state[node, 0] ** 2 + state[node, 1] ** 2), 1e-6)
        table = per_metre[ground.kinds[tree.rows[node], tree.cols[node]]]
        _book(table, run_m, way * state[node, 2], sums[node])


@inline
def _book(per_metre: Floats, run_m: float, rise_m: float, sums: Float32s) -> None:
    at = min(max((rise_m / run_m + 1.0) * BINS_PER_GRADE, 0.0), GRADE_BINS - 1e-6)
    below = int(at)
    sums[LENGTH] += run_m
    sums[CLIMB] += max(rise_m, 0.0)
    for i in range(per_metre.shape[1]):
        rate = per_metre[below, i] + (at - below) * (per_metre[below + 1, i] - per_metre[below, i])
        sums[TIME + i] += run_m * rate
        if TIME + i == ENERGY:
            sums[DRAWN] += max(run_m * rate, 0.0)


@inline
def _shape_at(ground: _Ground, row: int, col: int) -> tuple[float, float]:
    """The slope, and the most that it changes within the vehicle's length."""
    heights, step, z_m = ground.heights_m, ground.steps[row], ground.heights_m[row, col]
    rows, cols = ground.stride
    row_m = rows * math.sqrt(step.row_x_m**2 + step.row_y_m**2)
    col_m = cols * math.sqrt(step.col_x_m**2 + step.col_y_m**2)
    above = (z_m - heights[max(row - rows, 0), col]) / row_m
    below = (heights[min(row + rows, heights.shape[0] - 1), col] - z_m) / row_m
    left = (z_m - heights[row, max(col - cols, 0)]) / col_m
    right = (heights[row, min(col + cols, heights.shape[1] - 1)] - z_m) / col_m
    slope = 0.5 * math.sqrt((above + below) ** 2 + (left + right) ** 2)
    return slope, math.sqrt((below - above) ** 2 + (right - left) ** 2)
