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
from planners.offroad.costs import steady_driving
from planners.offroad.graphs import Pricing
from planners.offroad.passability.access import Access
from planners.offroad.search.records import BINS_PER_GRADE, GRADE_BINS
from planners.offroad.search.tree import Tree
from planners.offroad.shaping.envelope import has_wide_cells
from planners.profile import Profiler
from plant.energy.model import air_towards, warm_up_j
from plant.tracking.waypoints import waypoints
from terrain.records import SurfaceClass

LENGTH, CLIMB, TIME, ENERGY = range(4)
"""Columns of figures, in m, m, s and kJ. Energies at further loads follow."""
TERMS = 4
DRAWN, ROUGHNESS, TILT, RIPPLE = range(-TERMS, 0)
"""The last columns of sums: the kJ drawn, the seconds that bumps cost, Σ slope² · metres, and the
climb that the filter takes out."""
FOLLOWING = 0.7
"""The share of the gap to the next cell that the filtered path closes, on wide cells."""
BUMP_MPS, RECOVERY_MPS2 = 1.5, 0.15
"""A change of slope allows BUMP_MPS over that change, and speed comes back at this rate. They
follow the limits of `shaping.finish` roughly; the regression scales them."""
WIND_HEADINGS = 16
TYPICAL_GRADE = 0.05
RIDGE = 0.04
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
        self._train = profilers[0].model.train
        self._per_metre = _steady_tables(access, pricing, profilers)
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
        self._level = np.array([1.0, 0.0, *self._per_metre[0, :, BINS_PER_GRADE].mean(axis=0)])
        bins = round(TYPICAL_GRADE * BINS_PER_GRADE)
        down, up = self._per_metre[0, 0, [BINS_PER_GRADE - bins, BINS_PER_GRADE + bins]]
        self._per_rise = np.array([0.0, 0.5, *(up - down) * BINS_PER_GRADE / (2 * bins)])
        self.figure_count = len(self._level)
        self._run_up_m = RUN_UP_S * profilers[0].cruise_mps
        self._stopping = self._stop_and_go(access, profilers)
        vehicle = access.vehicle
        self._room_kj = (1 - vehicle.charge) * vehicle.capacity_j / 1000
        self._climb_m_per_m = vehicle.rolling_coefficient

    def sums(self, tree: Tree) -> Float32s:
        """[nodes, figures and TERMS], between the source and each node."""
        sums = np.zeros((len(tree.rows), len(self._level) + TERMS), np.float32)
        state = np.zeros((len(sums), 4), np.float32)
        _add_up(self._ground, self._per_metre, tree, state, sums)
        for column in range(ENERGY, len(self._level)):  # a full battery takes nothing back
            spent = sums[:, column].astype(float)
            lowest = spent - tree.highest(spent) if tree.backward else -tree.highest(-spent)
            sums[:, column] += np.maximum(-lowest - self._room_kj, 0.0)
        return sums

    def lengthen(self, sums: Float32s, run_m: Floats, rise_m: Floats) -> None:
        """For trips that run and rise this much more than between the centres of their cells."""
        sums[:, :DRAWN] += np.outer(run_m, self._level) + np.outer(rise_m, self._per_rise)

    def fitted(self, sums: Float32s, truths: Floats) -> "Fit":
        """From the `sums` and the true figures [routes, figures] of some routes."""
        weights, errors = [], []
        for column in range(len(self._level)):
            plain, terms = self._terms(sums, column)
            scale = np.maximum(terms[0], 1e-9)
            design, misses = (terms / scale).T, (truths[:, column] - plain) / scale
            size = np.maximum(np.sqrt(np.mean(design**2, axis=0)), 1e-9) if len(sums) else 1.0
            design = design / size
            inverse = np.linalg.inv(design.T @ design + RIDGE * np.eye(TERMS))
            weight = inverse @ design.T @ misses
            leverage = np.einsum("ij,jk,ik->i", design, inverse, design)
            left_out = (misses - design @ weight) / (1 - leverage)
            left_out *= scale / np.maximum(scale + truths[:, column] - plain, 0.5 * scale)
            weights.append(weight / size)
            errors.append(_NINE_IN_TEN * math.sqrt(np.mean(left_out**2)) if len(sums) else 0.0)
        return Fit(np.array(weights), np.array(errors))

    def figures(self, sums: Float32s, fit: "Fit | None" = None) -> Floats:
        """[..., figures]; without a `fit`, at steady speeds."""
        figures = np.empty((*sums.shape[:-1], len(self._level)))
        for column, weights in enumerate(
            fit.weights if fit else np.zeros((len(self._level), TERMS))
        ):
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
            warming = warm_up_j(self._train, np.maximum(sums[..., TIME], 0.0)) / 1000
            scale = np.maximum(sums[..., DRAWN], self._level[ENERGY] * length_m) + abs(stopping)
            plain = plain + warming
        return plain, np.array([scale, *(sums[..., term] for term in (ROUGHNESS, TILT, RIPPLE))])

    def _stop_and_go(self, access: Access, profilers: Sequence[Profiler]) -> Floats:
        """What setting off and stopping add to each figure, from two level runs."""

        def figures(length_m: float) -> Floats:
            x_m = np.linspace(0.0, length_m, 3)
            points = waypoints(x_m, np.zeros(3), np.zeros(3))
            runs = [profiler.route(points, access.terrain.frame) for profiler in profilers]
            warm_kj = (run.energy_kj - warm_up_j(self._train, run.time_s) / 1000 for run in runs)
            return np.array([length_m, 0.0, runs[0].time_s, *warm_kj])

        return 2 * figures(20 * self._run_up_m) - figures(40 * self._run_up_m)


class Fit(NamedTuple):
    weights: Floats
    """[figures, terms]"""
    errors: Floats
    """By figure, the share that nine in ten estimates keep within: of the energy drawn, and of the
    climb together with the level way that weighs as much."""


def _steady_tables(access: Access, pricing: Pricing, profilers: Sequence[Profiler]) -> Floats:
    """[kinds, headings, GRADES, the time and each energy] of a metre. In still air one heading
    stands for all."""
    model, z_m = profilers[0].model, float(np.mean(access.terrain.height_range_m))
    headings = np.linspace(0.0, math.tau, WIND_HEADINGS if model.windy else 1, endpoint=False)

    def table(ground: SurfaceClass, heading_rad: float) -> Floats:
        air = air_towards(model, z_m, heading_rad)
        loads = [steady_driving(profiler, ground, air) for profiler in profilers]
        return np.column_stack([loads[0][1], *(energy_kj for energy_kj, _ in loads)])

    return np.array([[table(ground, way) for way in headings] for ground in pricing.open_classes])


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
        rise_m = heights[row, col] - heights[row - down, col - right]
        up = state[parent, 2] + rise_m
        state[node, 0], state[node, 1] = (1 - share) * east, (1 - share) * north
        state[node, 2] = (1 - share) * up
        for column in range(sums.shape[1]):
            sums[node, column] = sums[parent, column]
        run_m = max(share * math.sqrt(east**2 + north**2), 1e-6)
        heading = _nearest_heading(per_metre.shape[1], way * east, way * north)
        _book(per_metre[ground.kinds[row, col], heading], run_m, way * share * up, sums[node])

        slope, bump = _shape_at(ground, row, col)
        sums[node, RIPPLE] += max(way * rise_m, 0.0) - max(way * share * up, 0.0)
        sums[node, TILT] += run_m * slope**2
        if ground.bumps_mps:
            allowed = min(max(BUMP_MPS / max(bump, 1e-6), 0.5), ground.bumps_mps)
            state[node, 3] = min(state[parent, 3] + 2 * RECOVERY_MPS2 * run_m, allowed**2)
            sums[node, ROUGHNESS] += run_m * (1 / math.sqrt(state[node, 3]) - 1 / ground.bumps_mps)
    for node in range(1, len(sums)):  # what the filtered path has left to go
        run_m = max(math.sqrt(state[node, 0] ** 2 + state[node, 1] ** 2), 1e-6)
        heading = _nearest_heading(per_metre.shape[1], way * state[node, 0], way * state[node, 1])
        table = per_metre[ground.kinds[tree.rows[node], tree.cols[node]], heading]
        _book(table, run_m, way * state[node, 2], sums[node])
        sums[node, RIPPLE] -= max(way * state[node, 2], 0.0)


@inline
def _nearest_heading(count: int, east: float, north: float) -> int:
    turns = math.atan2(north, east) / math.tau if count > 1 else 0.0
    return round(turns * count) % count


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
