"""How far a body that meets the ground slides over it."""

from navcore.kernels.jit import formula

SHARP_CELL_M, BLUNT_CELL_M = 0.25, 1.0
"""Finer cells than the first show an edge as an edge, and the second draw any as a ramp."""


@formula
def sliding_share(cell_m: float) -> float:
    """An edge stops the body. A ramp lifts it, and it slides on until the wheels hang."""
    return min(max((cell_m - SHARP_CELL_M) / (BLUNT_CELL_M - SHARP_CELL_M), 0.0), 1.0)
