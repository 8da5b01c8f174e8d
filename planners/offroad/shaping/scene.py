"""The vehicle and the ground as the shaping kernels see them, and the collision check."""

import math
from typing import NamedTuple

from navcore.arrays import Bools, Bytes, Float32s, Floats, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from planners.offroad.passability.limits import SlopeLimits, heading_allowed, tipping_share
from planners.offroad.search.records import rate_at
from plant.axles import Axles, grip_needed, rocked_slopes
from terrain.records import Ground
from terrain.sampling import cell_at, cell_rates, height_at, nearest_cell, on_raster

GRADE_MARGIN = 1.03
"""Grades count this much steeper, which leaves a little pull and a little braking."""
GROUND_SHARE = 0.25
"""Manoeuvres count this share of what a step costs beyond its length. In full, a small bump would
make their search try every way round it; the smoothing that follows uses the full cost."""
BUMP_CELL_M = 0.5
"""Cells of this size draw a kerb as a ramp of 30%."""
SWING_M = 0.2
"""How far the nose may swing sideways between two checked poses, in a car-sized vehicle."""


class Pose(Record):
    """Of the rear axle's centre."""

    x_m: float
    y_m: float
    heading_rad: float
    curvature_per_m: float


class Body(Record):
    axles: Axles
    wheelbase_m: float
    half_track_m: float
    centre_ahead_m: float
    half_length_m: float
    half_width_m: float
    clearance_m: float
    max_curvature_per_m: float
    easy_curvature_per_m: float  # what needs no slowing from the cruise speed
    steer_rate_rps: float
    cell_m: float  # the shorter side of a cell
    longest_step_m: float  # between two checked poses
    per_level: float  # turns a cost into level metres
    coasting_grade: float  # where the cost over grade has its kink
    kink: float  # half of the change of slope there, in level metres per metre of rise


class PlanningScene(NamedTuple):
    ground: Ground
    blocked: Bools
    room: Bytes
    limits: Records
    """`SlopeLimits` by surface class."""
    rates: Records
    """`Rate` [surface classes, GRADE_BINS]."""
    body: Body
    bare_heights_m: Float32s
    """With slots bridged. Those of `ground` are also averaged over a tyre, and lack the bumps."""


def with_bumps(scene: PlanningScene) -> PlanningScene:
    """On the bare heights, unless the cells are so fine that a kerb in them looks like a cliff."""
    if scene.body.cell_m < BUMP_CELL_M:
        return scene
    return scene._replace(ground=scene.ground._replace(heights_m=scene.bare_heights_m))


@inline
def class_at(ground: Ground, x_m: float, y_m: float) -> int:
    if len(ground.classes) == 1:
        return 0
    row, col = cell_at(ground.surface_cells, x_m, y_m)
    return ground.surface[nearest_cell(ground.surface.shape, row, col)] + 0


@stage
def ground_at(ground: Ground, x_m: float, y_m: float) -> tuple[float, float, float]:
    """`height_at`, compiled once."""
    return height_at(ground, x_m, y_m)


@inline
def cost_of(rates: Records, kind: int, run_m: float, rise_m: float) -> float:
    rate = rate_at(rates, kind, rise_m / run_m)
    return rate.per_run * run_m + rate.per_rise * rise_m


@inline
def manoeuvre_cost(scene: PlanningScene, kind: int, run_m: float, rise_m: float) -> float:
    cost = cost_of(scene.rates, kind, run_m, rise_m) * scene.body.per_level
    return run_m + GROUND_SHARE * (cost - run_m)


@inline
def check_step_m(body: Body, curvature_per_m: float) -> float:
    swing = abs(curvature_per_m) * (body.centre_ahead_m + body.half_length_m)
    return min(body.longest_step_m, SWING_M * min(body.half_width_m, 1.0) / max(swing, 1e-9))


@stage
def touches_blocked(
    scene: PlanningScene,
    x_m: float,
    y_m: float,
    cos: float,
    sin: float,
    ahead_m: float,
    aside_m: float,
) -> bool:
    """Whether a rectangle, given by its centre, direction and half sides, meets a blocked cell."""
    cells, blocked = scene.ground.cells, scene.blocked
    row, col = cell_at(cells, x_m, y_m)
    row_x, row_y, col_x, col_y = cell_rates(cells, x_m, y_m)
    # Among the cells it is a parallelogram with these half sides.
    long_row = ahead_m * (row_x * cos + row_y * sin)
    long_col = ahead_m * (col_x * cos + col_y * sin)
    wide_row = aside_m * (row_y * cos - row_x * sin)
    wide_col = aside_m * (col_y * cos - col_x * sin)
    rows, cols = abs(long_row) + abs(wide_row), abs(long_col) + abs(wide_col)
    top, left = nearest_cell(blocked.shape, row - rows, col - cols)
    bottom, right = nearest_cell(blocked.shape, row + rows, col + cols)
    area = abs(long_row * wide_col - long_col * wide_row)
    # Separating axes: the loops cover the grid's two, and these limits the parallelogram's.
    most_beside = area + 0.5 * (abs(long_row) + abs(long_col))
    most_beyond = area + 0.5 * (abs(wide_row) + abs(wide_col))
    for r in range(top, bottom + 1):
        for c in range(left, right + 1):
            if blocked[r, c]:
                beside = abs((r - row) * long_col - (c - col) * long_row)
                beyond = abs((r - row) * wide_col - (c - col) * wide_row)
                if beside < most_beside and beyond < most_beyond:
                    return True
    return False


class Footing(NamedTuple):
    """The ground under one axle. Slopes are rises over run, ahead and to the left."""

    z_m: float
    along: float
    side: float
    steepest_squared: float  # under either wheel
    left_extra: float  # the left wheel climbs this much more than `along`, and the right one less


@stage
def footing(scene: PlanningScene, x_m: float, y_m: float, cos: float, sin: float) -> Footing:
    body = scene.body
    z_m, east, north = ground_at(scene.ground, x_m, y_m)
    row, col = cell_at(scene.ground.cells, x_m, y_m)
    to_crease = min(abs(row - round(row)), abs(col - round(col)))
    if to_crease * body.cell_m > body.half_track_m:
        along, side = east * cos + north * sin, north * cos - east * sin
        return Footing(z_m, along, side, east**2 + north**2, 0.0)
    # The ground creases along the lines between cell centres, and the wheels may straddle one.
    left_x, left_y = -body.half_track_m * sin, body.half_track_m * cos
    left_m, left_east, left_north = ground_at(scene.ground, x_m + left_x, y_m + left_y)
    right_m, right_east, right_north = ground_at(scene.ground, x_m - left_x, y_m - left_y)
    along = 0.5 * ((left_east + right_east) * cos + (left_north + right_north) * sin)
    steepest = max(left_east**2 + left_north**2, right_east**2 + right_north**2)
    left_extra = left_east * cos + left_north * sin - along
    return Footing(z_m, along, (left_m - right_m) / (2 * body.half_track_m), steepest, left_extra)


@inline
def _footings(
    scene: PlanningScene, x_m: float, y_m: float, cos: float, sin: float
) -> tuple[Footing, Footing]:
    front_x, front_y = x_m + scene.body.wheelbase_m * cos, y_m + scene.body.wheelbase_m * sin
    return footing(scene, x_m, y_m, cos, sin), footing(scene, front_x, front_y, cos, sin)


@stage
def attitude(
    scene: PlanningScene, x_m: float, y_m: float, cos: float, sin: float
) -> tuple[float, float, float]:
    """The height under the rear axle, and the rise over run ahead and to the left."""
    rear, front = _footings(scene, x_m, y_m, cos, sin)
    return rear.z_m, (front.z_m - rear.z_m) / scene.body.wheelbase_m, 0.5 * (rear.side + front.side)


@inline
def _is_within_limits(
    body: Body, limits: SlopeLimits, rear: Footing, front: Footing, curvature_per_m: float
) -> bool:
    """Whether the vehicle can stand on this ground, and drive on from it along this curve."""
    along, side = (front.z_m - rear.z_m) / body.wheelbase_m, 0.5 * (rear.side + front.side)
    # In a bend across a slope, the path ahead rises otherwise than the body's axis does.
    on_path = along + 0.5 * curvature_per_m * body.wheelbase_m * side
    if max(abs(along), abs(on_path)) > limits.asked_grade or abs(side) > limits.asked_side:
        return False
    if not heading_allowed(limits, GRADE_MARGIN * along, side):
        return False
    if along**2 + side**2 > limits.total**2 or abs(front.side - rear.side) > limits.twist:
        return False
    if max(rear.steepest_squared, front.steepest_squared) > limits.wheel**2:
        return False
    # Twist puts the weight on two opposite wheels, and it is their ground that must be climbed.
    twist = front.side - rear.side
    rocked = min(max(twist / body.axles.lift_twist, -1.0), 1.0)
    rear_climb = rear.along - rocked * rear.left_extra
    front_climb = front.along + rocked * front.left_extra
    front_climb += curvature_per_m * body.wheelbase_m * front.side
    share = body.axles.rear_share
    if share * rear_climb + (1.0 - share) * front_climb > limits.pull:
        return False
    pitched, leaning = rocked_slopes(body.axles, along, rear.side, front.side)
    if tipping_share(limits, pitched, leaning) > 1.0:
        return False
    needed = grip_needed(body.axles, along, rear_climb, front_climb, side, limits.rolling, twist)
    return needed <= limits.traction


@stage
def holds_on_plane(body: Body, limits: SlopeLimits, along: float, side: float) -> bool:
    """Whether the vehicle can drive straight on where the ground is a plane with these slopes."""
    squared = along**2 + side**2
    rear = Footing(0.0, along, side, squared, 0.0)
    front = Footing(along * body.wheelbase_m, along, side, squared, 0.0)
    return _is_within_limits(body, limits, rear, front, 0.0)


@stage
def height_if_drivable(
    scene: PlanningScene,
    x_m: float,
    y_m: float,
    heading_rad: float,
    curvature_per_m: float,
    gap_m: float,
) -> float:
    """The height under a pose that keeps `gap_m` clear and is within all limits; else NaN."""
    body, cos, sin = scene.body, math.cos(heading_rad), math.sin(heading_rad)
    if not on_raster(scene.blocked.shape, *cell_at(scene.ground.cells, x_m, y_m)):
        return math.nan
    rear, front = _footings(scene, x_m, y_m, cos, sin)
    centre_x, centre_y = x_m + body.centre_ahead_m * cos, y_m + body.centre_ahead_m * sin
    limits = scene.limits[class_at(scene.ground, centre_x, centre_y)]
    if not _is_within_limits(body, limits, rear, front, curvature_per_m):
        return math.nan
    ahead_m, aside_m = body.half_length_m + gap_m, body.half_width_m + gap_m
    return (
        math.nan
        if touches_blocked(scene, centre_x, centre_y, cos, sin, ahead_m, aside_m)
        else rear.z_m
    )


@inline
def height_if_fits(
    scene: PlanningScene, x_m: float, y_m: float, heading_rad: float, gap_m: float
) -> float:
    """The same, for a vehicle that runs straight."""
    return height_if_drivable(scene, x_m, y_m, heading_rad, 0.0, gap_m)


@kernel
def check_poses(scene: PlanningScene, poses: Records, gap_m: float, fits: Bools) -> None:
    body = scene.body
    for i in range(len(poses)):
        pose = poses[i]
        z_m = height_if_drivable(
            scene, pose.x_m, pose.y_m, pose.heading_rad, pose.curvature_per_m, gap_m
        )
        fits[i] = abs(pose.curvature_per_m) <= body.max_curvature_per_m and not math.isnan(z_m)


@kernel
def price_poses(scene: PlanningScene, poses: Records, spent: Floats) -> None:
    """What a manoeuvre would count from the first pose to each."""
    total = before_z_m = 0.0
    for i in range(len(poses)):
        pose, before = poses[i], poses[max(i - 1, 0)]
        run_m = math.sqrt((pose.x_m - before.x_m) ** 2 + (pose.y_m - before.y_m) ** 2)
        z_m = ground_at(scene.ground, pose.x_m, pose.y_m)[0]
        kind = class_at(scene.ground, pose.x_m, pose.y_m)
        if run_m > 0.0:
            total += manoeuvre_cost(scene, kind, run_m, z_m - before_z_m)
        spent[i], before_z_m = total, z_m
