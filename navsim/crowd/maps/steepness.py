"""Ground that is too steep only for some headings.

`limits` has the `SlopeLimits` of each surface class, or no rows where the heading is ignored.
"""

import math

from navcore.arrays import Records
from navcore.kernels.jit import inline
from planners.offroad.passability.limits import SlopeLimits, heading_allowed
from plant.constants import GRAVITY_MPS2
from plant.records import State
from terrain.records import Ground
from terrain.sampling import cell_at, height_at, nearest_cell


@inline
def _limits_at(ground: Ground, limits: Records, x_m: float, y_m: float) -> SlopeLimits:
    cell = nearest_cell(ground.surface.shape, *cell_at(ground.surface_cells, x_m, y_m))
    return limits[ground.surface[cell]]


@inline
def faces_too_steep(ground: Ground, limits: Records, state: State) -> bool:
    """Whether the ground under a vehicle's wheels is past its limits."""
    if len(limits) == 0:
        return False
    level = math.sqrt(GRAVITY_MPS2**2 - state.g_along_mps2**2)
    along = state.g_along_mps2 / level
    side = state.g_cross_mps2 / state.g_normal_mps2 * GRAVITY_MPS2 / level
    return not heading_allowed(_limits_at(ground, limits, state.x_m, state.y_m), along, side)


@inline
def slopes_under(
    ground: Ground, x_m: float, y_m: float, cos: float, sin: float, wheelbase_m: float
) -> tuple[float, float]:
    """The rise over run ahead and to the left, for a vehicle with its rear axle here."""
    rear = height_at(ground, x_m, y_m)
    front = height_at(ground, x_m + wheelbase_m * cos, y_m + wheelbase_m * sin)
    left = 0.5 * ((rear[2] + front[2]) * cos - (rear[1] + front[1]) * sin)
    return (front[0] - rear[0]) / wheelbase_m, left
