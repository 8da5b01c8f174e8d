"""Smooths noisy heights along a trip into a profile that a road could have.

It is a Whittaker smoother, made robust by iteratively reweighted least squares (Cauchy weights).
"""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import median_filter

from navcore.arrays import Floats

LOG_SMOOTHING_M = 60.0
STATIONS_PER_LENGTH = 5
MAX_STATIONS, MOST_STATIONS_PER_HEIGHT = 1_000_000, 200
_MEDIAN_STATIONS = 2 * 4 * STATIONS_PER_LENGTH + 1
_OUTLIER_PER_LENGTH = 0.1
"""A height counts half once it is off the profile by this share of the smoothing length."""
_REWEIGHTING_ROUNDS = 5


def smooth_profile(
    distance_m: Floats, height_m: Floats, smoothing_m: float
) -> tuple[Floats, Floats]:
    """Stations and their heights. Distances do not fall, and every height is a number.

    It minimises (z - measured)² + L⁴ (change of grade per metre)² along the trip, which keeps an
    even grade exactly. Heights far off the profile count less, as they are the receiver's errors.
    """
    # Heights drift while the vehicle stands.
    places_m, place = np.unique(distance_m, return_inverse=True)
    measured_m = np.bincount(place, height_m) / np.bincount(place)
    if smoothing_m == 0 or len(places_m) < 3:
        return places_m, measured_m
    most = min(MAX_STATIONS, MOST_STATIONS_PER_HEIGHT * len(places_m))
    count = np.clip(np.ptp(places_m) * STATIONS_PER_LENGTH / smoothing_m, 3, most)
    stations_m, spacing_m = np.linspace(places_m[0], places_m[-1], int(count), retstep=True)
    measured_m = np.interp(stations_m, places_m, measured_m)
    stiffness = min((smoothing_m / spacing_m) ** 4, 1e8) * _second_difference_bands(len(stations_m))
    profile_m = median_filter(measured_m, _MEDIAN_STATIONS, mode="mirror")
    for _ in range(_REWEIGHTING_ROUNDS):
        weights = 1 / (1 + ((measured_m - profile_m) / (_OUTLIER_PER_LENGTH * smoothing_m)) ** 2)
        bands = stiffness.copy()
        bands[-1] += weights.clip(1e-6)
        profile_m = solveh_banded(bands, weights.clip(1e-6) * measured_m)
    return stations_m, profile_m


def _second_difference_bands(count: int) -> Floats:
    """The upper bands of DᵀD, where D takes second differences."""
    bends = np.ones(count - 2)
    return np.array(
        [
            np.r_[0.0, 0.0, bends],
            np.r_[0.0, np.convolve(bends, [-2.0, -2.0])],
            np.convolve(bends, [1.0, 4.0, 1.0]),
        ]
    )
