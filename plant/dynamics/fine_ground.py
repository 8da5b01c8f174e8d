"""What `full` feels where a raster's cells are finer than the vehicle: round tyres, and a body.

On coarser cells the creases between them belong to the interpolation and not to the ground, so
there a tyre is a point and the body touches nothing.
"""

import math

from navcore.kernels.jit import inline, stage
from plant.contact import Patch
from plant.dynamics.records import Body, Chassis
from plant.dynamics.vectors import Rotation, load, plus, to_world
from plant.records import PlantModel
from plant.scraping import sliding_share
from plant.trig import clamp
from terrain.records import Ground
from terrain.sampling import bilinear, cell_at, cell_rates

LINES_PER_RADIUS = 4
"""Of finer rasters a tyre feels only every so many rows and columns."""
RIM_RAD = math.radians(60)
RIM_SIN, RIM_COS = math.sin(RIM_RAD), math.cos(RIM_RAD)
"""Above this angle the ball goes on as a cone. It stands for a tyre that wraps round an edge, and
is chosen so that four driven wheels mount a step as high as their radius."""
REACH_RADII = 1.3
LEAST_UPRIGHT = 0.5


@inline
def cell_size_m(ground: Ground, x_m: float, y_m: float) -> float:
    """The cells' shorter side."""
    row_x, row_y, col_x, col_y = cell_rates(ground.cells, x_m, y_m)
    return 1.0 / math.sqrt(max(row_x**2 + row_y**2, col_x**2 + col_y**2))


@inline
def _rise_m(radius_m: float, out_m: float) -> tuple[float, float]:
    """The height of a tyre's surface at some distance from its lowest point, and its slope."""
    beyond_m = out_m - RIM_SIN * radius_m
    if beyond_m > 0.0:
        return radius_m * (1.0 - RIM_COS) + beyond_m * RIM_SIN / RIM_COS, RIM_SIN / RIM_COS
    below_m = math.sqrt(radius_m**2 - out_m**2)
    return radius_m - below_m, out_m / below_m


@stage
def under_round_tyre(
    ground: Ground, radius_m: float, axes: Rotation, x_m: float, y_m: float, patch: Patch
) -> Patch:
    """The ground that would hold a point where the raster holds a ball of the tyre's radius.

    The ball rests on the lines between cell centres, so it bridges a slot and meets a step early.
    Heights count from the body's plane: on an even slope the patch stays as it is.
    """
    heights, upright = ground.heights_m, max(axes[2][2], LEAST_UPRIGHT)
    tilt_x, tilt_y = -axes[2][0] / upright, -axes[2][1] / upright
    row, col = cell_at(ground.cells, x_m, y_m)
    row_x, row_y, col_x, col_y = cell_rates(ground.cells, x_m, y_m)
    row_m, col_m = 1.0 / math.hypot(row_x, row_y), 1.0 / math.hypot(col_x, col_y)
    tilt_row = (tilt_x * row_x + tilt_y * row_y) * row_m
    tilt_col = (tilt_x * col_x + tilt_y * col_y) * col_m
    top, bottom, rows = _within_reach(row, radius_m / row_m, heights.shape[0])
    left, right, cols = _within_reach(col, radius_m / col_m, heights.shape[1])

    best = (patch.z_m, 0.0, 0.0)  # the height held, and the contact along the rows and columns
    for r in range(top, bottom + 1, rows):
        for c in range(left, right + 1, cols):
            down_m, across_m = (r - row) * row_m, (c - col) * col_m
            z_m = heights[r, c] - tilt_row * down_m - tilt_col * across_m
            if r + rows <= bottom:
                slope = (heights[r + rows, c] - heights[r, c]) / (rows * row_m) - tilt_row
                held_m, at_m = _on_line(radius_m, down_m, rows * row_m, across_m, z_m, slope)
                best = (held_m, at_m, across_m) if held_m > best[0] else best
            if c + cols <= right:
                slope = (heights[r, c + cols] - heights[r, c]) / (cols * col_m) - tilt_col
                held_m, at_m = _on_line(radius_m, across_m, cols * col_m, down_m, z_m, slope)
                best = (held_m, down_m, at_m) if held_m > best[0] else best
    held_m, down_m, across_m = best
    out_m = math.sqrt(down_m**2 + across_m**2)
    if out_m == 0.0:
        return patch
    per_m = _rise_m(radius_m, out_m)[1] / out_m
    slope_x = tilt_x + per_m * (down_m * row_m * row_x + across_m * col_m * col_x)
    slope_y = tilt_y + per_m * (down_m * row_m * row_y + across_m * col_m * col_y)
    return Patch(held_m, slope_x, slope_y, patch.grip, patch.rolling)


@inline
def _within_reach(at: float, radius: float, count: int) -> tuple[int, int, int]:
    """The first and the last row or column that a tyre may touch, and the step between them."""
    step = max(int(radius / LINES_PER_RADIUS), 1)
    if not 0.0 <= at <= count - 1.0:
        return 0, -1, step
    first = math.floor((at - REACH_RADII * radius) / step) * step
    last = math.ceil((at + REACH_RADII * radius) / step) * step
    return max(first, 0), min(last, count - 1), step


@inline
def _on_line(
    radius_m: float, from_m: float, length_m: float, aside_m: float, z_m: float, slope: float
) -> tuple[float, float]:
    """How high a straight piece of ground, which begins at height `z_m`, holds the ball's lowest
    point, and how far along it they touch."""
    section_m2 = max(radius_m**2 - aside_m**2, 0.0)
    at_m = clamp(slope * math.sqrt(section_m2 / (1.0 + slope**2)), from_m, from_m + length_m)
    rise_m = _rise_m(radius_m, math.sqrt(at_m**2 + aside_m**2))[0]
    return z_m + slope * (at_m - from_m) - rise_m, at_m


@stage
def is_grounded(
    ground: Ground, model: PlantModel, chassis: Chassis, body: Body, axes: Rotation, cell_m: float
) -> bool:
    """Whether the underside is too deep in the ground to slide on, along the middle or in line
    with the wheels.

    The ground beyond the raster is unknown, so a body that overhangs the edge touches nothing.
    """
    heights, deepest_m, sliding = ground.heights_m, 0.0, sliding_share(cell_m)
    for point in range(len(chassis.underside_x_m)):
        up_m = chassis.underside_z_m[point] + sliding * chassis.sliding_lift_m[point]
        offset = to_world(axes, (chassis.underside_x_m[point], 0.0, up_m))
        middle = plus(load(body.position_m), offset, 1.0)
        for side in range(-1, 2):
            x_m, y_m, z_m = plus(middle, axes[1], 0.5 * side * model.track_m)
            row, col = cell_at(ground.cells, x_m, y_m)
            if not (0.0 <= row <= heights.shape[0] - 1.0 and 0.0 <= col <= heights.shape[1] - 1.0):
                return False
            deepest_m = max(deepest_m, bilinear(heights, row, col)[0] - z_m)
    return deepest_m > 0.0
