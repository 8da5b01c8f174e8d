"""Hashes of the exact bits of each tick, which show where two runs part."""

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Records
from navcore.kernels.jit import inline, kernel

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@inline
def _mix(digest: np.uint64, word: np.uint64) -> np.uint64:
    mixed = (digest ^ word) * _MULTIPLIER
    return mixed ^ (mixed >> _HALF)


@inline
def _bits(value: float) -> np.uint64:
    return np.float64(value).view(np.uint64)


@kernel
def hash_tick(states: Records, previous: np.uint64, checks: NDArray[np.uint16]) -> np.uint64:
    """Chain this tick onto the `previous` hash, and give each entity a short check of its own."""
    total = np.uint64(len(states))
    for i in range(len(states)):
        state = states[i]
        digest = _mix(_MULTIPLIER, np.uint64(state.id))
        for value in (state.x_m, state.y_m, state.z_m, state.heading_rad, state.speed_mps):
            digest = _mix(digest, _bits(value))
        if state.energy_kj == state.energy_kj:  # NaN has many bit patterns
            digest = _mix(digest, _bits(state.energy_kj))
        checks[i] = digest
        total += digest  # a sum, so that the order of the entities does not matter
    return _mix(_mix(previous, total), _MULTIPLIER)
