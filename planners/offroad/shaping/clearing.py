"""The speed over an obstacle: slow enough not to bounce into it, and fast enough to get over it.

A step is mounted by momentum. Off a drop, a crawling wheel falls with the edge just behind it,
where the belly is lowest; at speed the edge is well behind by then.
"""

import math

import numpy as np

from navcore.arrays import Floats, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from planners.offroad.shaping.scene import Pose, ground_at
from plant.constants import GRAVITY_MPS2
from plant.vehicle import Vehicle
from plant.vehicle.underside import underside
from terrain.planes import Planes
from terrain.records import Ground

BOUNCE = 4.0
"""At speed v, ground that takes a share u of the clearance at rest takes u·(1 + BOUNCE·v/(ω·L)),
for a wheelbase L and springs of frequency ω. A quarter car on a crest gives 2.2; the rest is for
pitching and for bumps in a row."""
DRIVEN_SLOPE = 0.5
"""Any wheel gets up this much of a step's face. Momentum must lift it the rest of the way."""
EDGE_RATIO = 1.5
"""An edge is this much steeper than the ground on both sides of it."""
STEP_HEAD, DROP_HEAD = 1.8, 1.2
"""An edge is taken at the speed of a fall from this many times its height. Chosen on `full`."""


class Sizes(Record):
    wheelbase_m: float
    track_m: float
    radius_m: float
    driven_rise_m: float  # within one cell
    bounce_mps: float  # the speed that doubles what the ground takes of the clearance


def clearing_speeds(planes: Planes, vehicle: Vehicle, poses: Records) -> Floats:
    """A limit for each pose. Cells as long as the wheelbase show no obstacles, and set none."""
    terrain, speeds_mps = planes.terrain, np.full(len(poses), np.inf)
    if not planes.clearances:
        return speeds_mps
    cell_m, outline = min(terrain.grid.cell_size_m), underside(vehicle)
    outline = np.column_stack([outline, [*map(planes.clearances.lever, outline[:, 0])]])
    springs, radius_m = vehicle.suspension, vehicle.tyres.radius_m
    ride_rps = math.sqrt(2 * (springs.front_rate_npm + springs.rear_rate_npm) / vehicle.mass_kg)
    falling_mps = math.sqrt(GRAVITY_MPS2 * vehicle.wheelbase_m)  # off an edge, springs do not help
    sizes = Sizes.one(
        wheelbase_m=vehicle.wheelbase_m,
        track_m=vehicle.track_m,
        radius_m=radius_m,
        driven_rise_m=DRIVEN_SLOPE * cell_m if cell_m <= radius_m else math.inf,
        bounce_mps=min(ride_rps * vehicle.wheelbase_m / BOUNCE, falling_mps),
    )
    heads_m = np.zeros(len(poses))
    _limit(terrain.ground(), outline, sizes, poses, speeds_mps, heads_m)
    return np.maximum(speeds_mps, np.sqrt(2 * GRAVITY_MPS2 * heads_m))


@kernel
def _limit(
    ground: Ground,
    outline: Floats,
    sizes: Sizes,
    poses: Records,
    clear_mps: Floats,
    heads_m: Floats,
) -> None:
    """The worst place may lie between two poses, so each speaks for its neighbours. A run-up
    begins before the nose is over the step."""
    for i in range(len(poses)):
        used, head_m = _standing(ground, outline, sizes, poses[i])
        most_mps = sizes.bounce_mps * (1.0 / used - 1.0)
        for near in _within(poses, i, sizes.wheelbase_m / 2, sizes.wheelbase_m / 2):
            clear_mps[near] = min(clear_mps[near], most_mps)
        if head_m > 0.0:
            for near in _within(poses, i, sizes.wheelbase_m, sizes.wheelbase_m / 2):
                heads_m[near] = max(heads_m[near], head_m)


@inline
def _within(poses: Records, i: int, behind_m: float, ahead_m: float) -> range:
    first = last = i
    while first > 0 and _apart_m2(poses[first - 1], poses[i]) <= behind_m**2:
        first -= 1
    while last + 1 < len(poses) and _apart_m2(poses[last + 1], poses[i]) <= ahead_m**2:
        last += 1
    return range(first, last + 1)


@inline
def _apart_m2(pose: Pose, other: Pose) -> float:
    return (pose.x_m - other.x_m) ** 2 + (pose.y_m - other.y_m) ** 2


@inline
def _standing(ground: Ground, outline: Floats, sizes: Sizes, pose: Pose) -> tuple[float, float]:
    """For a body at rest on the plane that fits its wheels: the largest share of its clearance
    that the ground takes, and the speed that an edge just ahead asks for, as a height of fall."""
    way = math.cos(pose.heading_rad), math.sin(pose.heading_rad)
    rear = _across(ground, sizes, pose, way, 0.0)
    front = _across(ground, sizes, pose, way, sizes.wheelbase_m)
    rear_m, lean_m = 0.5 * (rear[0] + rear[2]), 0.25 * (rear[0] - rear[2] + front[0] - front[2])
    climb_m = 0.5 * (front[0] + front[2]) - rear_m
    used, rise_m, fall_m = 1e-9, 0.0, 0.0
    for point in range(len(outline)):
        ahead_m, height_m, lever = outline[point, 0], outline[point, 1], outline[point, 2]
        left_m, middle_m, right_m = _across(ground, sizes, pose, way, ahead_m)
        above_m = max(left_m - lean_m, middle_m, right_m + lean_m) - rear_m
        used = max(used, (above_m - lever * climb_m) / height_m)
    if sizes.driven_rise_m < math.inf:
        span_m = 2.0 * sizes.radius_m
        for axle_m, under in ((0.0, rear), (sizes.wheelbase_m, front)):
            behind = _across(ground, sizes, pose, way, axle_m - span_m)
            ahead = _across(ground, sizes, pose, way, axle_m + span_m)
            beyond = _across(ground, sizes, pose, way, axle_m + 2.0 * span_m)
            for side in (0, 2):
                edge_m = _edge_m(behind[side], under[side], ahead[side], beyond[side])
                rise_m, fall_m = max(rise_m, edge_m), max(fall_m, -edge_m)
    rise_m, fall_m = min(rise_m - sizes.driven_rise_m, sizes.radius_m), min(fall_m, sizes.radius_m)
    return used, max(STEP_HEAD * rise_m, DROP_HEAD * fall_m)


@inline
def _edge_m(behind_m: float, under_m: float, ahead_m: float, beyond_m: float) -> float:
    """The rise between the middle two of four heights, unless it is only part of a slope."""
    rise_m = ahead_m - under_m
    beside_m2 = max(rise_m * (under_m - behind_m), rise_m * (beyond_m - ahead_m))
    return rise_m if rise_m**2 > EDGE_RATIO * beside_m2 else 0.0


@stage
def _across(
    ground: Ground, sizes: Sizes, pose: Pose, way: tuple[float, float], ahead_m: float
) -> tuple[float, float, float]:
    """The heights in line with the left wheels, in the middle, and in line with the right ones."""
    x_m, y_m = pose.x_m + ahead_m * way[0], pose.y_m + ahead_m * way[1]
    left_x, left_y = -0.5 * sizes.track_m * way[1], 0.5 * sizes.track_m * way[0]
    return (
        ground_at(ground, x_m + left_x, y_m + left_y)[0],
        ground_at(ground, x_m, y_m)[0],
        ground_at(ground, x_m - left_x, y_m - left_y)[0],
    )
