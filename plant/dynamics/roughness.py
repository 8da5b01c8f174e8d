"""Random roughness of the ISO 8608 classes, finer than any raster, as a repeating tile."""

import math
from functools import lru_cache

import numpy as np

from navcore.arrays import Float32s
from navcore.errors import InputError, suggest
from navcore.kernels.jit import inline

CLASSES = "abcdefgh"
CLASS_A_M3 = 16e-6
"""A profile's displacement spectrum at the reference frequency; each class has four times more."""
REFERENCE_PER_M = 0.1
HIGHEST_PER_M = 2.83
TILE_CELLS, CELL_M = 1024, 0.0625


@lru_cache(maxsize=4)
def roughness_tile(road_class: str, seed: int = 0) -> Float32s:
    """Heights whose profile in any direction has the class's spectrum, G(n) ∝ 1 / n²."""
    if road_class.lower() not in tuple(CLASSES):
        remedy = suggest(road_class, CLASSES)
        raise InputError(f"roughness '{road_class}' is not an ISO 8608 class; {remedy}")
    level_m3 = CLASS_A_M3 * 4 ** CLASSES.index(road_class.lower())
    frequency = np.hypot(
        np.fft.fftfreq(TILE_CELLS, CELL_M)[:, None], np.fft.rfftfreq(TILE_CELLS, CELL_M)
    )
    frequency[(frequency == 0) | (frequency > HIGHEST_PER_M)] = math.inf
    # An isotropic surface with the density c / k³ has profiles with the one-sided 4 c / n².
    density_m4 = level_m3 * REFERENCE_PER_M**2 / (4 * frequency**3)
    noise = np.random.default_rng(seed).standard_normal((TILE_CELLS, TILE_CELLS))
    heights = np.fft.irfft2(np.fft.rfft2(noise) * np.sqrt(density_m4) / CELL_M)
    return heights.astype(np.float32)


@inline
def roughness_at(tile: Float32s, x_m: float, y_m: float) -> tuple[float, float, float]:
    """The height, and its slope to the east and to the north."""
    east, north = x_m / CELL_M, y_m / CELL_M
    column, row = math.floor(east), math.floor(north)
    across, up = east - column, north - row
    last = TILE_CELLS - 1
    south_west, north_west = tile[row & last, column & last], tile[(row + 1) & last, column & last]
    south_rise = tile[row & last, (column + 1) & last] - south_west
    north_rise = tile[(row + 1) & last, (column + 1) & last] - north_west
    south = south_west + across * south_rise
    per_row = north_west + across * north_rise - south
    per_column = south_rise + up * (north_rise - south_rise)
    return south + up * per_row, per_column / CELL_M, per_row / CELL_M
