"""Asks the processor for memory ahead of its use."""

from navcore.arrays import Records
from navcore.kernels.intrinsics import prefetch
from navcore.kernels.jit import inline
from plant.records import PlantModel, State
from terrain.records import Ground
from terrain.sampling import cell_at, nearest_cell

VEHICLES_AHEAD = 6
"""Each vehicle's knots lie far from the last one's, where the processor cannot guess them."""


@inline
def prefetch_path(agents: Records, knots: Records, i: int) -> None:
    """For a vehicle whose turn comes soon after `i`'s: the knots near it, and its run's ends."""
    prefetch(agents, i + 2 * VEHICLES_AHEAD)
    follower = agents[min(i + VEHICLES_AHEAD, len(agents) - 1)].follower
    for index in range(follower.piece - 1, follower.piece + 4):  # past the ends does no harm
        prefetch(knots, index)
    prefetch(knots, follower.first)
    prefetch(knots, follower.last)


@inline
def prefetch_reserved(reservations: Records, knots: Records, i: int) -> None:
    """Likewise, the knots of its reservation."""
    prefetch(reservations, i + 2 * VEHICLES_AHEAD)
    piece = reservations[min(i + VEHICLES_AHEAD, len(reservations) - 1)].from_piece
    for index in range(piece, piece + 4):
        prefetch(knots, index)


@inline
def prefetch_ground(ground: Ground, model: PlantModel, state: State) -> None:
    """The heights under both axles."""
    for ahead_m in (0.0, model.wheelbase_m):
        x_m, y_m = state.x_m + ahead_m * state.cos_heading, state.y_m + ahead_m * state.sin_heading
        row, col = cell_at(ground.cells, x_m, y_m)
        top, left = nearest_cell(ground.heights_m.shape, row - 0.5, col)
        prefetch(ground.heights_m[top], left)
        prefetch(ground.heights_m[min(top + 1, len(ground.heights_m) - 1)], left)
