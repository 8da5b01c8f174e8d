"""Fits road profiles to noisy heights: one smoothing spline over the whole network.

The profile minimises, integrated along the roads,

    (z - measured)² + L⁴ (change of grade per metre)² + (k L)² (grade beyond the usual)²

for a smoothing length L. An even grade is therefore kept exactly, and waves shorter than about
2 pi L go. Heights far off the profile count less (Huber weights, by iteratively reweighted least
squares), as they are a cliff or a roof beside the road.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from navcore.arrays import Bools, Floats, Ints
from navcore.jobs import current_job
from roadnet.heights.centrelines import Centrelines

_STEEPNESS_REACH = 6.0
"""k: over how many smoothing lengths a stretch that is too steep may be spread."""
_STRUCTURE_STIFFNESS = 1e4
"""Makes tunnels and bridges all but straight."""
_TENSION_M2 = 1e-2
"""Too weak to bend measured profiles; makes the rest straight, and level beyond the last height."""
_OUTLIER_PER_LENGTH = 0.1
"""A height counts less once it is off by this share of the smoothing length."""
_LINK_GRADE = 0.25
_TOLERATED = 1.1
_MAX_ROUNDS = 25
_SETTLED_PER_LENGTH, _SETTLED_SHARE = 0.01, 0.999
_EVEN_PER_M = 0.002
"""A change of grade per metre that noisy heights seldom stay below."""
_EVEN_SHARE = 0.75


class ProfileFit:
    """`measured_m` is per station, NaN where unknown; `on_structure` is per step."""

    def __init__(self, centrelines: Centrelines, measured_m: Floats, on_structure: Bools) -> None:
        self.centrelines, self.on_structure = centrelines, on_structure
        self.count = len(measured_m)
        self.road_m = station_lengths_m(centrelines, ~on_structure) * np.isfinite(measured_m)
        self.weights_m, self.target_m = self._anchored(measured_m)
        self.ends = np.vstack([centrelines.step_ends, centrelines.link_ends])
        self.run_m = np.append(centrelines.step_m, centrelines.link_m)
        self.grades = self._grade_operator(self.ends, self.run_m)

    def solve(self, smoothing_m: float, usual_grade: Floats) -> Floats:
        """The stations' heights; `usual_grade` is per step."""
        stiffness = self._stiffness(smoothing_m)
        heights_m = _solve(stiffness + sparse.diags(self.weights_m), self.weights_m * self.target_m)
        across = np.full(
            len(self.centrelines.link_m), max(_LINK_GRADE, usual_grade.max(initial=0.0))
        )
        usual_grade = np.append(usual_grade, across)
        held, change_m = np.zeros(len(usual_grade), np.bool_), np.inf
        for _ in range(_MAX_ROUNDS):
            current_job().check()
            grade = self.grades @ heights_m
            runaway = ~held & (np.abs(grade) > _TOLERATED * usual_grade)
            if change_m < _SETTLED_PER_LENGTH * smoothing_m and not runaway.any():
                break
            # A step stays held once it was too steep, or the rounds could swing for ever.
            held |= np.abs(grade) > usual_grade
            pull = held * self.run_m * (_STEEPNESS_REACH * smoothing_m) ** 2
            off = np.abs(heights_m - self.target_m) / (_OUTLIER_PER_LENGTH * smoothing_m)
            weights_m = self.weights_m / np.maximum(off, 1.0)
            matrix = stiffness + sparse.diags(weights_m) + _gram(self.grades, pull)
            wanted = grade.clip(-usual_grade, usual_grade)
            loads = weights_m * self.target_m + self.grades.T @ (pull * wanted)
            previous_m, heights_m = heights_m, _solve(matrix, loads)
            change_m = np.quantile(np.abs(heights_m - previous_m), _SETTLED_SHARE)
        return heights_m

    def is_evenly_steep(self, usual_grade: Floats) -> bool:
        """Whether the heights' unusually steep parts are even ramps, which noise does not make."""
        centrelines = self.centrelines
        grade = (self.grades @ self.target_m)[centrelines.bends] * centrelines.bend_signs
        steep = (np.abs(grade) > usual_grade[centrelines.bends]).any(axis=1)
        steep &= (self.road_m[centrelines.step_ends[centrelines.bends]] > 0).all(axis=(1, 2))
        run_m = centrelines.step_m[centrelines.bends[steep]].mean(axis=1)
        even = np.abs(grade[steep, 1] - grade[steep, 0]) < _EVEN_PER_M * run_m
        return bool(run_m @ even > _EVEN_SHARE * run_m.sum())

    def rms_error_m(self, heights_m: Floats) -> float:
        squares = self.road_m @ (heights_m - self.target_m) ** 2
        return float(np.sqrt(squares / self.road_m.sum())) if self.road_m.any() else 0.0

    def _anchored(self, measured_m: Floats) -> tuple[Floats, Floats]:
        """Weights and targets, with each part that has no height held at the nearest known one."""
        centrelines, weights_m = self.centrelines, self.road_m.copy()
        target_m = np.nan_to_num(measured_m)
        adjacency = sparse.coo_array(
            (centrelines.step_m, tuple(centrelines.step_ends.T)), (self.count, self.count)
        )
        part = connected_components(adjacency, directed=False)[1]
        unmeasured = np.unique(part, return_index=True)[1][np.bincount(part, weights_m) == 0]
        known = np.flatnonzero(np.isfinite(measured_m))
        if len(unmeasured):
            nearest = KDTree(centrelines.xyz_m[known, :2]).query(centrelines.xyz_m[unmeasured, :2])[
                1
            ]
            weights_m[unmeasured], target_m[unmeasured] = 1.0, measured_m[known[nearest]]
        return weights_m, target_m

    def _grade_operator(self, ends: Ints, run_m: Floats) -> sparse.csr_array:
        return _two_per_row(ends, np.column_stack([-1 / run_m, 1 / run_m]), self.count)

    def _stiffness(self, smoothing_m: float) -> sparse.csr_array:
        centrelines = self.centrelines
        change = _two_per_row(centrelines.bends, centrelines.bend_signs * [-1, 1], len(self.run_m))
        supported = self.on_structure | (self.road_m[centrelines.step_ends] > 0).all(axis=1)
        factor = np.where(
            self.on_structure[centrelines.bends].all(axis=1), _STRUCTURE_STIFFNESS, 1.0
        )
        factor *= supported[centrelines.bends].all(axis=1)
        bending = factor * smoothing_m**4 / centrelines.step_m[centrelines.bends].mean(axis=1)
        return _gram(change @ self.grades, bending) + _gram(self.grades, _TENSION_M2 * self.run_m)


def station_lengths_m(centrelines: Centrelines, counted: Bools) -> Floats:
    """The length of road that each station stands for, over the counted steps."""
    halves_m = np.repeat(centrelines.step_m * counted / 2, 2)
    return np.bincount(centrelines.step_ends.ravel(), halves_m, len(centrelines.xyz_m)).astype(
        np.float64
    )


def _two_per_row(columns: Ints, values: Floats, width: int) -> sparse.csr_array:
    rows = np.repeat(np.arange(len(columns)), 2)
    return sparse.csr_array((values.ravel(), (rows, columns.ravel())), (len(columns), width))


def _gram(operator: sparse.csr_array, weights: Floats) -> sparse.csr_array:
    return operator.T @ operator.multiply(weights[:, None])


def _solve(matrix: sparse.csr_array, loads: Floats) -> Floats:
    # The matrix is positive definite, so it needs no pivoting.
    factors = splu(
        matrix.tocsc(),
        "MMD_AT_PLUS_A",
        diag_pivot_thresh=0.0,
        relax=1,
        panel_size=1,
        options={"SymmetricMode": True},
    )
    return factors.solve(loads)
