"""Piecewise cubics in s, the one form in which all road geometry is kept.

A profile is an array with a row (s, a, b, c, d) per piece. The piece holds from its s to the next,
with the value a + b u + c u² + d u³ at u metres past its start.
"""

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Floats


def constant(value: float = 0.0, start_m: float = 0.0) -> Floats:
    return np.array([[start_m, value, 0.0, 0.0, 0.0]])


def rebased(profile: Floats, starts_m: ArrayLike) -> Floats:
    """The same function, as pieces that begin at `starts_m`."""
    starts = np.atleast_1d(np.asarray(starts_m, float))
    index = np.maximum(np.searchsorted(profile[:, 0], starts, side="right") - 1, 0)
    s, a, b, c, d = profile[index].T
    u = starts - s
    return np.column_stack(
        [starts, a + u * (b + u * (c + u * d)), b + u * (2 * c + 3 * d * u), c + 3 * d * u, d]
    )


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
    breaks = np.union1d(first[:, 0], second[:, 0])
    starts = np.append(start_m, breaks[(breaks > start_m) & (breaks < end_m)])
    total = rebased(first, starts)
    total[:, 1:] += factor * rebased(second, starts)[:, 1:]
    return total


def through(s_m: Floats, value: Floats, slope: Floats) -> Floats:
    """The Hermite spline with these values and slopes at increasing stations."""
    step = np.diff(s_m)
    chord = np.diff(value) / step
    start, end = slope[:-1], slope[1:]
    square = (3 * chord - 2 * start - end) / step
    cube = (start + end - 2 * chord) / step**2
    return np.column_stack([s_m[:-1], value[:-1], start, square, cube])
