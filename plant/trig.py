"""Trigonometry by polynomials, good to about 1e-8. It is several times faster than the C
library's, inlines, and gives the same bits on every platform."""

import math

from navcore.kernels.jit import formula

HALF_PI = math.pi / 2


@formula
def sine(x: float) -> float:
    """For angles within ±π/2."""
    s = x * x
    low = 1.0 + s * (-1 / 6 + s * (1 / 120))
    high = -1 / 5040 + s * (1 / 362880) + s * s * (-1 / 39916800 + s * (1 / 6227020800))
    return x * (low + s * s * s * high)


@formula
def cosine(x: float) -> float:
    """For angles within ±π/2."""
    s = x * x
    low = 1.0 + s * (-1 / 2 + s * (1 / 24))
    high = -1 / 720 + s * (1 / 40320) + s * s * (-1 / 3628800 + s * (1 / 479001600))
    return low + s * s * s * high


@formula
def sincos(angle: float) -> tuple[float, float]:
    """For angles within ±π."""
    sin, cos = sine(0.5 * angle), cosine(0.5 * angle)
    return 2.0 * sin * cos, 1.0 - 2.0 * sin * sin


@formula
def arctan(x: float) -> float:
    """Abramowitz and Stegun's 4.4.49, reflected beyond ±1."""
    size = abs(x)
    t = size if size <= 1.0 else 1.0 / size
    s = t * t
    q = s * s
    low = 1.0 - 0.3333314528 * s + q * (0.1999355085 - 0.1420889944 * s)
    high = 0.1065626393 - 0.0752896400 * s + q * (0.0429096138 - 0.0161657367 * s)
    angle = t * (low + q * q * (high + q * q * 0.0028662257))
    return math.copysign(angle if size <= 1.0 else HALF_PI - angle, x)


@formula
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
