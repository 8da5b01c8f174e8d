"""Fits road profiles to noisy heights: one smoothing spline over a network of stations.

The profile minimises, integrated along the roads,

    (z - measured)² + L⁴ (change of grade per metre)² + (k L)² (grade beyond the usual)²

for a smoothing length L. An even grade is therefore kept exactly, and waves shorter than about
2 pi L go. Heights far off the profile count less (Huber weights, by iteratively reweighted least
squares), as they are a cliff or a roof beside the road. Every round has the same sparsity, so the
LDLᵀ factorisation is ordered only once.
"""

import numpy as np
import qdldl
from scipy import sparse

from navcore.arrays import Floats, Int32s
from navcore.jobs import current_job
from roadnet.heights.stations import Stations

_STEEPNESS_REACH = 6.0
"""k: over how many smoothing lengths a stretch that is too steep may be spread."""
_STRUCTURE_STIFFNESS = 1e4
"""Makes tunnels and bridges all but straight."""
_TENSION_M2 = 1e-2
"""Too weak to bend measured profiles; makes the rest straight, and level beyond the last height."""
_FIXED_WEIGHT_M = 1e24
"""Outweighs any stiffness."""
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
    """Stations with a height in `fixed_m` keep it; the others have NaN there."""

    def __init__(self, stations: Stations, fixed_m: Floats) -> None:
        self.stations, is_free = stations, np.isnan(fixed_m)
        self.weights_m = np.where(is_free, stations.weights_m, _FIXED_WEIGHT_M)
        self.target_m = np.where(is_free, stations.target_m, fixed_m)
        self.road_m = stations.weights_m * (stations.is_measured & is_free)
        ends = np.vstack([stations.step_ends, stations.link_ends])
        self.run_m = np.append(stations.step_m, stations.link_m)
        per_m = np.column_stack([-1 / self.run_m, 1 / self.run_m])
        self.grades = _two_per_row(ends, per_m, len(fixed_m))
        self._system = _BeamSystem(self._bending(), ends)

    def smoothed(self, smoothing_m: float) -> Floats:
        """The plain spline, which knows of no usual grade."""
        return self._solve(smoothing_m, self.weights_m, 0.0, 0.0)

    def refined(self, heights_m: Floats, smoothing_m: float, usual_grade: Floats) -> Floats:
        """The profile, starting from the `smoothed` heights; `usual_grade` is per step."""
        across = max(_LINK_GRADE, usual_grade[np.isfinite(usual_grade)].max(initial=0.0))
        usual_grade = np.append(usual_grade, np.full(len(self.stations.link_m), across))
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
            wanted = grade.clip(-usual_grade, usual_grade)
            previous_m, heights_m = heights_m, self._solve(smoothing_m, weights_m, pull, wanted)
            change_m = np.quantile(np.abs(heights_m - previous_m), _SETTLED_SHARE)
        return heights_m

    def is_evenly_steep(self, usual_grade: Floats) -> bool:
        """Whether the heights' unusually steep parts are even ramps, which noise does not make."""
        stations = self.stations
        grade = (self.grades @ stations.target_m)[stations.bends] * stations.bend_signs
        steep = (np.abs(grade) > usual_grade[stations.bends]).any(axis=1)
        steep[steep] = stations.measured_steps()[stations.bends[steep]].all(axis=1)
        run_m = stations.step_m[stations.bends[steep]].mean(axis=1)
        even = np.abs(grade[steep, 1] - grade[steep, 0]) < _EVEN_PER_M * run_m
        return bool(run_m @ even > _EVEN_SHARE * run_m.sum())

    def rms_error_m(self, heights_m: Floats) -> float:
        squares = self.road_m @ (heights_m - self.target_m) ** 2
        return float(np.sqrt(squares / self.road_m.sum())) if self.road_m.any() else 0.0

    def _solve(
        self, smoothing_m: float, weights_m: Floats, pull: Floats | float, wanted: Floats | float
    ) -> Floats:
        """`pull` draws each step's grade towards the `wanted` one."""
        loads = weights_m * self.target_m
        loads += self.grades.T @ np.broadcast_to(pull * wanted, len(self.run_m))
        springs = (_TENSION_M2 * self.run_m + pull) / self.run_m**2
        return self._system.solve(smoothing_m**4, weights_m, springs, loads)

    def _bending(self) -> sparse.csr_array:
        """The quadratic form of the change of grade, for a smoothing length of 1 m."""
        stations, (before, after) = self.stations, self.stations.bends.T
        change = _two_per_row(stations.bends, stations.bend_signs * [-1.0, 1.0], len(self.run_m))
        on_structure = stations.on_structure
        supported = on_structure | stations.measured_steps()
        factor = np.where(on_structure[before] & on_structure[after], _STRUCTURE_STIFFNESS, 1.0)
        factor *= supported[before] & supported[after]
        span_m = (stations.step_m[before] + stations.step_m[after]) / 2
        curvature = change @ self.grades
        return curvature.T @ (sparse.diags_array(factor / span_m) @ curvature)


class _BeamSystem:
    """Solves for beams (`bending`), with springs between the `ends` and weights on the diagonal."""

    def __init__(self, bending: sparse.csr_array, ends: Int32s) -> None:
        count, upper = bending.shape[0], sparse.triu(bending)
        self._low, self._high = np.minimum(*ends.T), np.maximum(*ends.T)
        rows = np.concatenate([upper.row, self._low, np.arange(count)])
        columns = np.concatenate([upper.col, self._high, np.arange(count)])
        values = np.append(upper.data, np.zeros(len(ends) + count))  # zeros that keep a place
        self._matrix = matrix = sparse.csc_matrix((values, (rows, columns)), (count, count))
        self._bending = matrix.data.copy()
        places = sparse.csc_array((np.arange(matrix.nnz), matrix.indices, matrix.indptr))
        self._spring_places = places[self._low, self._high] if len(ends) else self._low
        self._solver: qdldl.Solver | None = None

    def solve(self, stiffness: float, weights: Floats, springs: Floats, loads: Floats) -> Floats:
        matrix, count = self._matrix, len(weights)
        matrix.data = stiffness * self._bending
        matrix.data -= np.bincount(self._spring_places, springs, matrix.nnz)
        at_ends = np.bincount(self._low, springs, count) + np.bincount(self._high, springs, count)
        matrix.data[matrix.indptr[1:] - 1] += weights + at_ends  # the last of each column
        if self._solver is None:
            self._solver = qdldl.Solver(matrix, upper=True)
        else:
            self._solver.update(matrix, upper=True)
        return self._solver.solve(loads)


def _two_per_row(columns: Int32s, values: Floats, width: int) -> sparse.csr_array:
    starts = np.arange(0, 2 * len(columns) + 1, 2)
    return sparse.csr_array((values.ravel(), columns.flatten(), starts), (len(columns), width))
