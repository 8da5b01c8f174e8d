"""From checked poses to waypoints: the ground, the speeds that it allows, and fewer points."""

import math

import numpy as np

from navcore.arrays import Floats, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from planners.offroad.passability.limits import tipping_share
from planners.offroad.shaping.scene import (
    PlanningScene,
    Pose,
    class_at,
    footing,
    ground_at,
    with_bumps,
)
from plant.axles import rocked_slopes
from plant.constants import GRAVITY_MPS2
from plant.energy.model import unevenness
from plant.governors import cornering_speed
from plant.tracking.records import Waypoint
from plant.tracking.speed_profile import CRAWL_MPS, first_beyond, level_limits, limit_steering_rate
from plant.vehicle.fields import LIFT_MARGIN
from terrain.sampling import plane_at

JOLT_MPS = 1.6
"""The most that the vertical speed may change within a wheelbase, over a crest or a ditch."""
WHEEL_MPS = 1.5
"""The fastest that the ground may move a wheel against the body."""
ROLL_RPS = 0.9
"""The fastest that it may roll an axle."""
SWING_SHARE = 0.4
"""A body that is a radians short of tipping goes over if it swings at about a √(g / h). The ground
may swing it this share as fast, which allows for the springs' overshoot."""
SWING_WHEELBASES = 0.75
"""A swing outlasts the bump that began it, so the least margin within this far counts."""
BEND_SHARE = 0.6
"""Of the side slope that is left before a wheel lifts: what a bend may take, in g."""
CONTACT_WHEELBASES = 0.07
"""The length of a tyre's contact patch, over which it feels the slope: 0.2 m for a car."""
ASIDE_M, ABOVE_M = 0.005, 0.02
"""A point is left out if the straight line between its neighbours passes this near."""
LONGEST_STRETCH_M = 20.0
TINY = 1e-9


class PoseGround(Record):
    """What the ground does to the vehicle at one pose."""

    grade: float  # between the axles
    side_slope: float
    bump_mps: float  # the speed that the wheels' ground allows
    jolt_mps: float  # the most that the vertical speed may change here
    upright: float  # what is left before a wheel lifts, in units of the limits against tipping
    roll_per_m: float  # the most that the ground rolls an axle or the body
    pitch_per_m: float


def finished(
    scene: PlanningScene, poses: Records, cruise_mps: float, clearing_mps: Floats | float = math.inf
) -> tuple[Records, dict[str, float]]:
    """The `Waypoint`s, and a `Route`'s `max_grade` and `max_side_slope` among all the poses.

    `clearing_mps` are the poses' `clearing_speeds`.
    """
    points, grounds = Waypoint.zeros(len(poses)), PoseGround.zeros(len(poses))
    grounds["bump_mps"] = clearing_mps
    count = _finish(with_bumps(scene), poses, cruise_mps, grounds, points, np.empty(len(poses)))
    steepest = {f"max_{name}": float(abs(grounds[name]).max()) for name in ("grade", "side_slope")}
    return points[:count], steepest


@kernel
def _finish(
    scene: PlanningScene,
    poses: Records,
    cruise_mps: float,
    grounds: Records,
    points: Records,
    scratch_mps: Floats,
) -> int:
    distance_m = 0.0
    for i in range(len(poses)):
        pose, before = poses[i], poses[max(i - 1, 0)]
        distance_m += math.sqrt((pose.x_m - before.x_m) ** 2 + (pose.y_m - before.y_m) ** 2)
        points[i].distance_m = distance_m
        _describe(scene, pose, points[i], grounds[i])
    _limit_for_tipping(scene, points, grounds)
    body = scene.body
    _limit_for_bumps(body.wheelbase_m, grounds, points)
    limit_steering_rate(points, body.wheelbase_m, body.steer_rate_rps)
    level_limits(points, scratch_mps)
    return _thin(points, cruise_mps)


@stage
def _describe(scene: PlanningScene, pose: Pose, point: Waypoint, under: PoseGround) -> None:
    ground, body = scene.ground, scene.body
    cos, sin = math.cos(pose.heading_rad), math.sin(pose.heading_rad)
    point.x_m, point.y_m, point.curvature_per_m = pose.x_m, pose.y_m, pose.curvature_per_m
    point.heading_rad = pose.heading_rad - math.tau * round(pose.heading_rad / math.tau)
    front_x, front_y = pose.x_m + body.wheelbase_m * cos, pose.y_m + body.wheelbase_m * sin
    behind, ahead = (
        footing(scene, pose.x_m, pose.y_m, cos, sin),
        footing(scene, front_x, front_y, cos, sin),
    )
    point.z_m, under.grade = behind.z_m, (ahead.z_m - behind.z_m) / body.wheelbase_m
    point.side_slope = under.side_slope = 0.5 * (behind.side + ahead.side)
    rear = ground.classes[class_at(ground, pose.x_m, pose.y_m)]
    front = ground.classes[class_at(ground, front_x, front_y)]
    point.rolling = 0.5 * (rear.rolling_coefficient + front.rolling_coefficient)
    point.grip = min(rear.grip, front.grip)
    point.stretch_limit_mps = max(min(rear.speed_limit_mps, front.speed_limit_mps), 0.1)

    limits = scene.limits[class_at(ground, pose.x_m, pose.y_m)]
    pitched, leaning = rocked_slopes(body.axles, under.grade, behind.side, ahead.side)
    under.upright = max(1.0 / LIFT_MARGIN - tipping_share(limits, pitched, leaning), TINY)
    under.roll_per_m = abs(ahead.side - behind.side) / body.wheelbase_m
    rear_m, front_m = behind.z_m, ahead.z_m
    point.unevenness = unevenness(behind.along, ahead.along, under.grade)
    if body.cell_m < 2 * body.wheelbase_m:  # wider cells have no bumps, only creases
        rear_m = _feel_bumps(scene, pose.x_m, pose.y_m, cos, sin, under)
        front_m = _feel_bumps(scene, front_x, front_y, cos, sin, under)
        under.pitch_per_m = abs(ahead.along - behind.along) / body.wheelbase_m
        point.unevenness = 0.5 * (
            _axle_unevenness(scene, pose.x_m, pose.y_m, cos, sin, under.grade)
            + _axle_unevenness(scene, front_x, front_y, cos, sin, under.grade)
        )
    ahead_m = (1 - body.axles.rear_share) * (front_m - rear_m) / math.sqrt(1 + under.grade**2)
    upright = 1 / math.sqrt(1 + under.grade**2 + under.side_slope**2)
    point.lift_m = rear_m - point.z_m + ahead_m - body.axles.cg_height_m * (1 - upright)


@stage
def _feel_bumps(
    scene: PlanningScene, x_m: float, y_m: float, cos: float, sin: float, under: PoseGround
) -> float:
    """Lower the speed for the ground under one axle's wheels; gives their mean height."""
    half_m = scene.body.half_track_m
    left_m, left = _slope_ahead(scene, x_m - half_m * sin, y_m + half_m * cos, cos, sin)
    right_m, right = _slope_ahead(scene, x_m + half_m * sin, y_m - half_m * cos, cos, sin)
    lift = max(abs(left - under.grade), abs(right - under.grade), TINY)
    under.bump_mps = min(under.bump_mps, WHEEL_MPS / lift)
    under.roll_per_m = max(under.roll_per_m, abs(left - right) / (2 * half_m))
    return 0.5 * (left_m + right_m)


@stage
def _axle_unevenness(
    scene: PlanningScene, x_m: float, y_m: float, cos: float, sin: float, grade: float
) -> float:
    """On the bare ground under each wheel: a tall tyre bridges a slot, but rides every bump."""
    left_x, left_y = -scene.body.half_track_m * sin, scene.body.half_track_m * cos
    left = _slope_under_tyre(scene, x_m + left_x, y_m + left_y, cos, sin)
    return unevenness(left, _slope_under_tyre(scene, x_m - left_x, y_m - left_y, cos, sin), grade)


@inline
def _slope_under_tyre(
    scene: PlanningScene, x_m: float, y_m: float, cos: float, sin: float
) -> float:
    heights_m, cells = scene.bare_heights_m, scene.ground.cells
    half_m = 0.5 * CONTACT_WHEELBASES * scene.body.wheelbase_m
    ahead_m = plane_at(heights_m, cells, x_m + half_m * cos, y_m + half_m * sin)[0]
    behind_m = plane_at(heights_m, cells, x_m - half_m * cos, y_m - half_m * sin)[0]
    return (ahead_m - behind_m) / (2.0 * half_m)


@stage
def _limit_for_tipping(scene: PlanningScene, points: Records, grounds: Records) -> None:
    """Slow down as the margin to tipping shrinks: for the bend, the twist and the jolts."""
    body = scene.body
    per_s = SWING_SHARE * math.sqrt(GRAVITY_MPS2 / body.axles.cg_height_m)
    for i in range(len(points)):
        point, under = points[i], grounds[i]
        limits = scene.limits[class_at(scene.ground, point.x_m, point.y_m)]
        upright = _least_upright(points, grounds, i, SWING_WHEELBASES * body.wheelbase_m)
        under.jolt_mps = min(JOLT_MPS, per_s * upright * limits.tip_climb * body.wheelbase_m)
        roll_rps = min(ROLL_RPS, per_s * upright * limits.tip_side)
        lateral_mps2 = BEND_SHARE * under.upright * limits.tip_side * GRAVITY_MPS2
        under.bump_mps = min(
            under.bump_mps,
            cornering_speed(point.curvature_per_m, lateral_mps2),
            roll_rps / max(under.roll_per_m, TINY),
            under.jolt_mps / max(under.pitch_per_m * body.wheelbase_m, TINY),
        )


@inline
def _least_upright(points: Records, grounds: Records, i: int, within_m: float) -> float:
    least: float = grounds[i].upright
    for step in (-1, 1):
        near = i + step
        while 0 <= near < len(points):
            if abs(points[near].distance_m - points[i].distance_m) > within_m:
                break
            least, near = min(least, grounds[near].upright), near + step
    return least


@inline
def _slope_ahead(
    scene: PlanningScene, x_m: float, y_m: float, cos: float, sin: float
) -> tuple[float, float]:
    """The height, and the slope."""
    z_m, east, north = ground_at(scene.ground, x_m, y_m)
    return z_m, east * cos + north * sin


@inline
def _limit_for_bumps(wheelbase_m: float, grounds: Records, points: Records) -> None:
    """By the bumps under the wheels, and by how fast the pitch must change just ahead."""
    far = 0
    for i in range(1, len(points) - 1):
        far = first_beyond(points, max(far, i), points[i].distance_m + wheelbase_m)
        most_mps = min(grounds[i].jolt_mps, grounds[far].jolt_mps)
        jolt_mps = most_mps / max(abs(grounds[far].grade - grounds[i].grade), TINY)
        points[i].point_limit_mps = max(min(jolt_mps, grounds[i].bump_mps), CRAWL_MPS)


@inline
def _thin(points: Records, cruise_mps: float) -> int:
    """Move the points worth keeping to the front; gives their number."""
    count, merged, last = 1, 1, len(points) - 1
    for i in range(1, last + 1):
        kept = points[count - 1]
        if i == last or _matters(kept, points[i], points[i + 1], cruise_mps):
            points[count], count, merged = points[i], count + 1, 1
        else:
            merged += 1
            kept.unevenness += (points[i].unevenness - kept.unevenness) / merged
    return count


@inline
def _matters(kept: Waypoint, point: Waypoint, after: Waypoint, cruise_mps: float) -> bool:
    run_m, step_m = after.distance_m - kept.distance_m, after.distance_m - point.distance_m
    if step_m < 1e-3:
        return False
    bend = max(abs(kept.curvature_per_m), abs(point.curvature_per_m), abs(after.curvature_per_m))
    kink = (after.z_m - point.z_m) / step_m - (after.z_m - kept.z_m) / run_m
    ground = abs(point.rolling - kept.rolling) + abs(point.grip - kept.grip)
    return (
        run_m > LONGEST_STRETCH_M
        or bend * run_m**2 / 8 > ASIDE_M
        or abs(kink) * run_m / 4 > ABOVE_M
        or ground > 0
        or point.stretch_limit_mps != kept.stretch_limit_mps
        or point.point_limit_mps < cruise_mps
    )
