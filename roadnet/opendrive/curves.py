"""Plane curves by arc length: clothoids (lines and arcs among them) and parametric cubics.

Each is given as knots, close enough that a Hermite spline through them is within 0.01 mm of it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from navcore.arrays import Floats
from navcore.limits import Limit

MAX_KNOTS = Limit("curve_knots", 200_000, "knots in one curve")

_TURN_PER_PIECE_RAD = 0.04
_CLOTHOID_PIECE_M = 10.0
_CUBIC_PIECE_M = 2.0
_MIN_CUBIC_PIECES = 8
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)


class Knots(NamedTuple):
    """Points of a curve that starts near the origin, as complex numbers x + iy."""

    s_m: Floats
    point: np.ndarray
    tangent: np.ndarray
    """The derivative of `point` by s."""


def clothoid(
    length_m: float, start_curvature: float, end_curvature: float, where: str, pieces: int = 1
) -> Knots:
    """A curve that leaves along x with a curvature linear in s, in at least `pieces` pieces."""
    sharpest = max(abs(start_curvature), abs(end_curvature))
    if sharpest > 0:
        needed = length_m * max(sharpest / _TURN_PER_PIECE_RAD, 1 / _CLOTHOID_PIECE_M)
        MAX_KNOTS.check(needed, where, "check its length and curvature")
        pieces = max(pieces, math.ceil(needed))
    half_rate = (end_curvature - start_curvature) / (2 * length_m)
    s = np.arange(pieces + 1, dtype=np.float64) * (length_m / pieces)  # much faster than linspace
    s[-1] = length_m
    # Integrating the heading, unlike Fresnel's integrals, also suits equal or zero curvatures.
    nodes, weights = _quadrature(s)
    steps = (np.exp(1j * nodes * (start_curvature + half_rate * nodes)) * weights).sum(axis=1)
    tangent = np.exp(1j * s * (start_curvature + half_rate * s))
    return Knots(s, np.concatenate([[0], steps.cumsum()]), tangent)


def parametric_cubic(coefficients: np.ndarray, end: float, length_m: float, where: str) -> Knots:
    """The cubic with these complex coefficients over [0, end], its length scaled to `length_m`."""
    derivative = polynomial.polyder(coefficients)
    bearing = np.unwrap(np.angle(_velocity(derivative, np.linspace(0, end, 33), end)))
    sharpest = np.abs(np.diff(bearing)).max() * (len(bearing) - 1)
    needed = max(length_m / _CUBIC_PIECE_M, sharpest / _TURN_PER_PIECE_RAD, _MIN_CUBIC_PIECES)
    MAX_KNOTS.check(needed, where, "check its length")
    p = np.linspace(0, end, math.ceil(needed) + 1)
    arc = _arc_lengths(derivative, p)
    velocity = _velocity(derivative, p, end)
    stretch = arc[-1] / length_m
    tangent = stretch * velocity / np.abs(velocity)
    return Knots(arc / stretch, polynomial.polyval(p, coefficients), tangent)


def explicit_cubic(coefficients: Floats, length_m: float, where: str) -> Knots:
    """The first `length_m` metres of the graph of a cubic v(u)."""
    curve = np.array([0, 1, 0, 0]) + 1j * coefficients
    derivative = polynomial.polyder(curve)
    u = np.linspace(0, length_m, 257)
    end = float(np.interp(length_m, _arc_lengths(derivative, u), u))
    for _ in range(3):
        excess = _arc_lengths(derivative, np.linspace(0, end, 65))[-1] - length_m
        end -= excess / abs(polynomial.polyval(end, derivative))
    return parametric_cubic(curve, end, length_m, where)


def _velocity(derivative: np.ndarray, p: Floats, end: float) -> np.ndarray:
    # A cubic may start or end at rest, and then has a direction only just inside.
    return polynomial.polyval(np.clip(p, 1e-9 * end, (1 - 1e-9) * end), derivative)


def _arc_lengths(derivative: np.ndarray, p: Floats) -> Floats:
    nodes, weights = _quadrature(p)
    steps = (np.abs(polynomial.polyval(nodes, derivative)) * weights).sum(axis=1)
    return np.append(0.0, np.cumsum(steps))


def _quadrature(bounds: Floats) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights, a row for each interval."""
    half = (bounds[1:, None] - bounds[:-1, None]) / 2
    return bounds[:-1, None] + half * (1 + _NODES), half * _WEIGHTS
