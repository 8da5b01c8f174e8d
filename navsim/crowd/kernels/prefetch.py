"""Asks the processor for memory ahead of its use."""

from navcore.arrays import Records
from navcore.kernels.intrinsics import prefetch
from navcore.kernels.jit import inline

VEHICLES_AHEAD = 6
"""Each vehicle's knots lie far from the last one's, where the processor cannot guess them."""


@inline
def prefetch_path(agents: Records, knots: Records, i: int) -> None:
    """Knots about the place of a vehicle whose turn comes soon after that of `i`."""
    follower = agents[min(i + VEHICLES_AHEAD, len(agents) - 1)].follower
    for index in range(follower.piece - 1, follower.piece + 4):  # past the ends does no harm
        prefetch(knots, index)
