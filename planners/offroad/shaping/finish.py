"""From checked poses to waypoints: the ground, the speeds that it allows, and fewer points."""

import math

from navcore.arrays import Records
from navcore.jit import inline, kernel
from planners.offroad.shaping.scene import Scene, attitude, class_at
from planners.profile import CRAWL_MPS, Waypoint

STEERING_SHARE = 0.6
"""Of the steering rate; the rest is the driver's, for corrections."""
JOLT_MPS = 1.6
"""The most that the vertical speed may change within a wheelbase, over a crest or a ditch."""
ASIDE_M, ABOVE_M = 0.005, 0.02
"""A point is left out if the straight line between its neighbours passes this near."""
LONGEST_STRETCH_M = 20.0


def finished(scene: Scene, poses: Records, cruise_mps: float) -> tuple[Records, float]:
    """The `Waypoint`s, and the steepest grade between the axles."""
    points = Waypoint.zeros(len(poses))
    steepest = _describe(scene, poses, points)
    _limit_speeds(scene, points)
    return points[: _thin(points, cruise_mps)], steepest


@kernel
def _describe(scene: Scene, poses: Records, points: Records) -> float:
    """`point_limit_mps` holds the grade between the axles, until speeds are limited."""
    ground, body = scene.ground, scene.body
    distance_m = steepest = 0.0
    for i in range(len(poses)):
        pose, before, point = poses[i], poses[max(i - 1, 0)], points[i]
        cos, sin = math.cos(pose.heading_rad), math.sin(pose.heading_rad)
        distance_m += math.sqrt((pose.x_m - before.x_m) ** 2 + (pose.y_m - before.y_m) ** 2)
        point.x_m, point.y_m, point.distance_m = pose.x_m, pose.y_m, distance_m
        point.heading_rad = pose.heading_rad - math.tau * round(pose.heading_rad / math.tau)
        point.curvature_per_m = pose.curvature_per_m
        point.z_m, grade, point.side_slope = attitude(scene, pose.x_m, pose.y_m, cos, sin)
        point.point_limit_mps, steepest = grade, max(steepest, abs(grade))
        front_x, front_y = pose.x_m + body.wheelbase_m * cos, pose.y_m + body.wheelbase_m * sin
        rear = ground.classes[class_at(ground, pose.x_m, pose.y_m)]
        front = ground.classes[class_at(ground, front_x, front_y)]
        point.rolling = 0.5 * (rear.rolling_coefficient + front.rolling_coefficient)
        point.grip = min(rear.grip, front.grip)
        point.stretch_limit_mps = max(min(rear.speed_limit_mps, front.speed_limit_mps), 0.1)
    return steepest


@kernel
def _limit_speeds(scene: Scene, points: Records) -> None:
    """By how fast the steering and the pitch must change over the next stretch."""
    body, last = scene.body, len(points) - 1
    near = far = 0
    for i in range(last + 1):
        point = points[i]
        near = _first_beyond(points, max(near, i), point.distance_m + 0.5 * body.wheelbase_m)
        far = _first_beyond(points, max(far, i), point.distance_m + body.wheelbase_m)
        steer_rad = math.atan(body.wheelbase_m * points[near].curvature_per_m)
        steer_rad -= math.atan(body.wheelbase_m * point.curvature_per_m)
        run_m = max(points[near].distance_m - point.distance_m, 0.5 * body.wheelbase_m)
        steering_mps = STEERING_SHARE * body.steer_rate_rps * run_m / max(abs(steer_rad), 1e-9)
        jolt_mps = JOLT_MPS / max(abs(points[far].point_limit_mps - point.point_limit_mps), 1e-9)
        point.point_limit_mps = max(min(steering_mps, jolt_mps), CRAWL_MPS) if 0 < i < last else 0.0


@inline
def _first_beyond(points: Records, index: int, distance_m: float) -> int:
    while index < len(points) - 1 and points[index].distance_m < distance_m:
        index += 1
    return index


@kernel
def _thin(points: Records, cruise_mps: float) -> int:
    """Move the points worth keeping to the front; gives their number."""
    count, last = 1, len(points) - 1
    for i in range(1, last + 1):
        if i == last or _matters(points[count - 1], points[i], points[i + 1], cruise_mps):
            points[count] = points[i]
            count += 1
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
