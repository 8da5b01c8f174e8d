"""Piecewise cubics in s, the one form in which all road geometry is kept.

A profile is an array with a row (s, a, b, c, d) per piece. The piece holds from its s to the next,
with the value a + b u + c u² + d u³ at u metres past its start.
"""

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Floats


def constant(value: float = 0.0, start_m: float = 0.0) -> Floats:
    return np.array([[start_m, value, 0.0, 0.0, 0.0]])


def _rebased(profile: Floats, starts_m: Floats) -> Floats:
    """The same function, as pieces that begin at `starts_m`."""
    index = np.maximum(profile[:, 0].searchsorted(starts_m, "right") - 1, 0)
    s, a, b, c, d = profile[index].T
    u = starts_m - s
    return np.array(
        [starts_m, a + u * (b + u * (c + u * d)), b + u * (2 * c + 3 * d * u), c + 3 * d * u, d]
    ).T.copy()


def values(profile: Floats, s_m: ArrayLike) -> Floats:
    s = np.atleast_1d(np.asarray(s_m, float))
    start, a, b, c, d = profile[np.maximum(profile[:, 0].searchsorted(s, "right") - 1, 0)].T
    u = s - start
    return a + u * (b + u * (c + u * d))


def at(profile: Floats, s_m: float) -> tuple[float, float]:
    """The value and the slope at one station."""
    index = 0 if len(profile) == 1 else max(int(profile[:, 0].searchsorted(s_m, "right")) - 1, 0)
    s, a, b, c, d = profile[index].tolist()
    u = s_m - s
    return a + u * (b + u * (c + u * d)), b + u * (2 * c + 3 * d * u)


def added(first: Floats, second: Floats, factor: float, start_m: float, end_m: float) -> Floats:
    """`first + factor * second` between two stations."""
    if len(first) == len(second) == 1 and first[0, 0] == second[0, 0]:
        return first + second * [0, factor, factor, factor, factor]
    breaks = sorted({*first[:, 0].tolist(), *second[:, 0].tolist()})
    starts = np.array([start_m, *(s for s in breaks if start_m < s < end_m)])
    total = _rebased(first, starts)
    total[:, 1:] += factor * _rebased(second, starts)[:, 1:]
    return total


def through(s_m: Floats, value: Floats, slope: Floats) -> Floats:
    """The Hermite spline with these values and slopes at increasing stations."""
    step = s_m[1:] - s_m[:-1]
    chord = (value[1:] - value[:-1]) / step
    start, end = slope[:-1], slope[1:]
    square = (3 * chord - 2 * start - end) / step
    cube = (start + end - 2 * chord) / step**2
    return np.array([s_m[:-1], value[:-1], start, square, cube]).T.copy()
