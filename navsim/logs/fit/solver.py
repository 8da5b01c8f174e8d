"""Robust least squares with priors (a maximum a posteriori estimate), and its cross-validation.

The unknowns are the parameters' logarithms, in units of their priors' spreads and about the priors.
Each trip gives one residual for its total. Its windows give residuals only for what a constant
power and a warm-up cannot explain, so a hotter cabin or a warm start does not bend the road load.

A fit that predicts held-out trips worse than the given vehicle is shrunk towards that vehicle
until it does not.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import approx_fprime, least_squares

from navcore.arrays import Bools, Floats
from navcore.jobs import current_job
from navsim.logs.fit.parameters import Parameter, written
from navsim.logs.fit.result import median_error
from navsim.logs.fit.samples import Samples
from plant.vehicle import Vehicle

MOST_FOLDS = 50
USUAL_NOISE, LEAST_NOISE = 0.05, 0.005
"""Of a residual, as a share of the energy."""
NOISE_PRIOR_COUNT = 3
"""A few trips can be fitted exactly, so `USUAL_NOISE` prevails over fewer than this many."""
ROUNDS = 3
"""Each takes its noise from the residuals of the one before."""
WINDOWS_PER_SAMPLE = 4.0
"""The errors of neighbouring windows go together, so this many count as one measurement."""
OUTLIER_SIGMAS = 2.385
"""Cauchy's loss is then 95% as efficient as least squares where the noise is normal."""
KEPT_SHARES = 1.0, 0.75, 0.5, 0.25
"""Of the change from the given vehicle, in the order in which they are tried."""
MAD_TO_SIGMA = 1.4826
_STEP, _TOLERANCE = 1e-3, 1e-3


@dataclass(frozen=True)
class Solution:
    values: Floats
    covariance: Floats
    """Of the unknowns: the identity where the logs add nothing to the priors."""
    held_out_kj: Floats | None
    """Each trip's total, by a fit to the other trips."""
    kept_share: float
    """Of the fitted change, in `values` and `held_out_kj`."""


class Problem:
    def __init__(self, vehicle: Vehicle, parameters: Sequence[Parameter], samples: Samples) -> None:
        self._vehicle, self._parameters, self._samples = vehicle, parameters, samples
        prior, self._spread, low, high, self._offset = (
            np.array([getattr(each, name) for each in parameters])
            for name in ("prior", "spread", "low", "high", "offset")
        )
        self._prior, self._limits = prior + self._offset, (low, high)
        with np.errstate(divide="ignore"):
            self._bounds = np.log((self._limits + self._offset) / self._prior) / self._spread
        group, duration_s = samples.group, samples.duration_s
        self._time_share = duration_s / samples.totals(duration_s).clip(1e-9)[group]
        warming = samples.warming - samples.totals(samples.warming)[group] * self._time_share
        self._warming = warming / np.sqrt(samples.totals(warming**2).clip(1e-12))[group]
        # Errors go with the energy that has flowed, either way, and not with its net.
        flow_kj = np.maximum(abs(samples.measured_kj), 0.5 * abs(samples.described_kj))
        total_kj = samples.totals(flow_kj).clip(1e-6)
        self._scale_kj = np.r_[total_kj, 0.5 * (flow_kj + total_kj[group] * self._time_share)]
        self._row_group = np.r_[np.arange(len(total_kj)), group]
        self._is_total = np.arange(len(self._row_group)) < len(total_kj)
        self._is_informative = self._is_total | (np.bincount(group) > 1)[self._row_group]

    def solve(self) -> Solution:
        unknowns, rows = np.zeros(len(self._prior)), self._is_informative
        for done in range(ROUNDS):
            current_job().progress("Fitting", done, ROUNDS)
            noise = self._noise(self._residuals(unknowns), rows)
            unknowns = self._minimum(self._residuals, unknowns, noise, rows)
        residuals, slopes = self._residuals(unknowns), self._slopes(self._residuals, unknowns)
        weighted = slopes[rows] * np.sqrt(self._weights(residuals, noise))[rows, None]
        covariance = np.linalg.inv(weighted.T @ weighted + np.eye(len(unknowns))).astype(np.float64)

        def linearised(others: Floats) -> Floats:
            return residuals + slopes @ (others - unknowns)

        if len(self._samples.names) < 2:
            return Solution(self._values(unknowns), covariance, None, 1.0)
        share, held_out_kj = self._validated(self._folds(linearised, unknowns))
        return Solution(self._values(share * unknowns), covariance, held_out_kj, share)

    def _folds(self, linearised: Callable[[Floats], Floats], start: Floats) -> Floats:
        """The unknowns without each fold's trips, by the linearised model."""
        found = []
        for fold in range(folds := min(len(self._samples.names), MOST_FOLDS)):
            rows = self._is_informative & (self._row_group % folds != fold)
            found.append(
                self._minimum(linearised, start, self._noise(linearised(start), rows), rows)
            )
        return np.array(found)

    def _validated(self, by_fold: Floats) -> tuple[float, Floats]:
        """The largest share of the change that does no harm to held-out trips, and their totals."""
        samples = self._samples
        measured_kj, described_kj = map(samples.totals, (samples.measured_kj, samples.described_kj))
        for share in KEPT_SHARES:
            held_out_kj = self._held_out(share * by_fold)
            ours, given = (median_error(kj, measured_kj) for kj in (held_out_kj, described_kj))
            if ours is None or given is None or ours <= given:
                return share, held_out_kj
        return 0.0, described_kj

    def _held_out(self, by_fold: Floats) -> Floats:
        samples = self._samples
        predicted_kj = np.zeros(len(samples.group))
        for fold, unknowns in enumerate(by_fold):
            held = samples.group % len(by_fold) == fold
            predicted_kj[held] = samples.predicted_kj(self._with(unknowns), held)
        return samples.totals(predicted_kj)

    def _values(self, unknowns: Floats) -> Floats:
        return np.clip(self._prior * np.exp(self._spread * unknowns) - self._offset, *self._limits)

    def _with(self, unknowns: Floats) -> Vehicle:
        return self._vehicle.with_values(written(self._parameters, self._values(unknowns).tolist()))

    def _residuals(self, unknowns: Floats) -> Floats:
        """Those of the totals and then those of the windows, as shares."""
        samples = self._samples
        error_kj = samples.predicted_kj(self._with(unknowns)) - samples.measured_kj
        total_kj = samples.totals(error_kj)
        error_kj -= total_kj[samples.group] * self._time_share
        error_kj -= samples.totals(error_kj * self._warming)[samples.group] * self._warming
        return np.r_[total_kj, error_kj] / self._scale_kj

    def _noise(self, residuals: Floats, rows: Bools) -> Floats:
        noise = np.full(len(rows), USUAL_NOISE)
        for kind in (self._is_total, ~self._is_total):
            if count := (kind & rows).sum():
                found = MAD_TO_SIGMA * np.median(abs(residuals[kind & rows]))
                weights = count**2, NOISE_PRIOR_COUNT**2
                noise[kind] = max(np.average([found, USUAL_NOISE], weights=weights), LEAST_NOISE)
        return noise

    def _weights(self, residuals: Floats, noise: Floats) -> Floats:
        counted = np.where(self._is_total, 1.0, 1 / WINDOWS_PER_SAMPLE)
        return counted / (noise**2 + (residuals / OUTLIER_SIGMAS) ** 2)

    def _slopes(self, residuals: Callable[[Floats], Floats], unknowns: Floats) -> Floats:
        """Differences are taken away from the nearer bound."""
        steps = np.where(unknowns + _STEP < self._bounds[1], _STEP, -_STEP)
        return approx_fprime(unknowns, residuals, steps).reshape(-1, len(unknowns))

    def _minimum(
        self, residuals: Callable[[Floats], Floats], start: Floats, noise: Floats, rows: Bools
    ) -> Floats:
        counted = np.where(self._is_total, 1.0, 1 / WINDOWS_PER_SAMPLE)[rows]

        def in_sigmas(unknowns: Floats) -> Floats:
            return np.r_[(residuals(unknowns) / noise)[rows], unknowns]

        def loss(squares: Floats) -> Floats:
            """Cauchy's for the measurements. The priors stay normal."""
            grown = 1 + squares[: len(counted)] / OUTLIER_SIGMAS**2
            cauchy = [OUTLIER_SIGMAS**2 * np.log(grown), 1 / grown, np.zeros_like(grown)]
            normal = [squares[len(counted) :], np.ones(len(start)), np.zeros(len(start))]
            return np.hstack([counted * np.array(cauchy), normal])

        found = least_squares(
            in_sigmas, start, lambda unknowns: self._slopes(in_sigmas, unknowns),
            bounds=self._bounds, method="dogbox", loss=loss, ftol=_TOLERANCE, xtol=_TOLERANCE,
        )  # fmt: skip
        return found.x
