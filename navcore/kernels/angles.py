"""Directions and turns, in kernels and in plain Python."""

import math
from typing import Any

from navcore.kernels.jit import formula


@formula
def wrapped(angle_rad: float) -> float:
    """The same direction, in [-π, π)."""
    return angle_rad - math.tau * math.floor(angle_rad / math.tau + 0.5)


@formula
def turn_between(from_rad: Any, to_rad: Any) -> Any:
    """The shorter turn between two directions, positive to the left. Takes arrays too."""
    return (to_rad - from_rad + math.pi) % math.tau - math.pi
