"""Ground that is too steep only for some headings."""

from navcore.arrays import Float32s, Records
from navcore.jit import inline
from navsim.crowd.boxes import Box
from planners.offroad.limits import heading_allowed
from terrain.records import Ground
from terrain.sampling import cell_at, nearest_cell


@inline
def faces_too_steep(
    ground: Ground, gradient: Float32s, limits: Records, body: Box, reverse: bool
) -> bool:
    """Whether the slope under the middle of a body is past its limits, the way that it travels.

    `gradient` is `Planes.gradient`, or has no rows where the limits ignore the heading.
    """
    if gradient.shape[1] == 0:
        return False
    row, col = nearest_cell(gradient.shape[1:], *cell_at(ground.cells, body.x_m, body.y_m))
    east, north = gradient[0, row, col], gradient[1, row, col]
    along, side = east * body.cos + north * body.sin, north * body.cos - east * body.sin
    at = nearest_cell(ground.surface.shape, *cell_at(ground.surface_cells, body.x_m, body.y_m))
    return not heading_allowed(limits[ground.surface[at]], -along if reverse else along, side)
