"""Poses along cubic B-splines, arcs and Dubins paths, close enough together to be checked."""

import math
from collections.abc import Callable

import numpy as np

from navcore.arrays import Floats, Record, Records
from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel, stage
from planners.offroad.shaping.scene import Body, Pose, check_step_m

STRAIGHT_PER_M = 1e-9
NO_TURN_RAD = 1e-9
CUSP_LOCKS = 1.05
"""Of the tightest turn allowed. The excess is for a chord being shorter than its arc."""
WORDS = SHORTEST_WORD = 4


class Arc(Record):
    x_m: float
    y_m: float
    heading_rad: float
    curvature_per_m: float
    length_m: float


def spline_poses(body: Body, control: Floats) -> Records:
    """Along the cubic B-spline that begins and ends, straight, on the end control points."""
    padded = np.vstack([2 * control[0] - control[1], control, 2 * control[-1] - control[-2]])
    return _sampled(_sample_spline, body, padded)


def arc_poses(body: Body, arcs: Records) -> Records:
    """From the start of the first arc to just before the end of the last."""
    return _sampled(_sample_arcs, body, arcs)


def distances_m(poses: Records) -> Floats:
    steps_m = np.hypot(np.diff(poses["x_m"]), np.diff(poses["y_m"]))
    return np.concatenate([[0.0], np.cumsum(steps_m)])


def _sampled(sample: Callable[..., int], body: Body, curve: np.ndarray) -> Records:
    poses = Pose.zeros(sample(body, curve, Pose.zeros(0)))
    sample(body, curve, poses)
    return poses


@kernel
def _sample_spline(body: Body, control: Floats, poses: Records) -> int:
    """Gives the number of poses; with no room for them it only counts."""
    count, spans = 0, len(control) - 3
    for span in range(spans):
        bend = max(abs(_on_spline(control, span, 0.0)[4]), abs(_on_spline(control, span, 1.0)[4]))
        east = control[span + 2, 0] - control[span + 1, 0]
        north = control[span + 2, 1] - control[span + 1, 1]
        step_m = check_step_m(body, min(bend, body.max_curvature_per_m))
        steps = max(math.ceil(math.hypot(east, north) / step_m), 1)
        taken = steps + (span == spans - 1)
        for step in range(taken if len(poses) else 0):
            pose = poses[count + step]
            pose.x_m, pose.y_m, east, north, pose.curvature_per_m = _on_spline(
                control, span, step / steps
            )
            pose.heading_rad = math.atan2(north, east)
        count += taken
    for i in range(1, len(poses)):
        _show_cusp(body, poses[i - 1], poses[i])
    return count


@inline
def _show_cusp(body: Body, before: Pose, pose: Pose) -> None:
    """A spline that doubles back may make its whole turn between two poses, both nearly straight.
    They then take the turn's curvature, and so fail their check."""
    run_m = math.sqrt((pose.x_m - before.x_m) ** 2 + (pose.y_m - before.y_m) ** 2)
    curvature_per_m = wrapped(pose.heading_rad - before.heading_rad) / max(run_m, 1e-9)
    if abs(curvature_per_m) > CUSP_LOCKS * body.max_curvature_per_m:
        before.curvature_per_m = pose.curvature_per_m = curvature_per_m


@stage
def _on_spline(control: Floats, span: int, t: float) -> tuple[float, float, float, float, float]:
    """The position, the direction and the curvature."""
    x_m, east, bend_x = _cubic(control, span, t, 0)
    y_m, north, bend_y = _cubic(control, span, t, 1)
    speed = max(math.sqrt(east**2 + north**2), 1e-12)
    return x_m, y_m, east, north, (east * bend_y - north * bend_x) / speed**3


@inline
def _cubic(control: Floats, span: int, t: float, axis: int) -> tuple[float, float, float]:
    origin = control[span + 1, axis]
    before, after = control[span, axis] - origin, control[span + 2, axis] - origin
    first, second = (after - before) / 2, before + after
    third = control[span + 3, axis] - origin - 3 * after - before
    value = origin + second / 6 + t * (first + t * (second / 2 + t * third / 6))
    return value, first + t * (second + t * third / 2), second + t * third


@stage
def along_arc(arc: Arc, run_m: float) -> tuple[float, float, float]:
    turn = arc.curvature_per_m * run_m
    is_straight = abs(arc.curvature_per_m) < STRAIGHT_PER_M
    chord_m = run_m if is_straight else 2 * math.sin(turn / 2) / arc.curvature_per_m
    towards = arc.heading_rad + turn / 2
    x_m, y_m = arc.x_m + chord_m * math.cos(towards), arc.y_m + chord_m * math.sin(towards)
    return x_m, y_m, arc.heading_rad + turn


@inline
def arc_steps(body: Body, arc: Arc) -> int:
    return math.ceil(arc.length_m / check_step_m(body, arc.curvature_per_m) - 1e-6)


@kernel
def _sample_arcs(body: Body, arcs: Records, poses: Records) -> int:
    count = 0
    for arc in arcs:
        steps = arc_steps(body, arc)
        for step in range(steps if len(poses) else 0):
            pose = poses[count + step]
            pose.x_m, pose.y_m, pose.heading_rad = along_arc(arc, arc.length_m * step / steps)
            pose.curvature_per_m = arc.curvature_per_m
        count += steps
    return count


@stage
def dubins_path(start: Arc, goal: Pose, radius_m: float, word: int, arcs: Records) -> float:
    """Fill three `arcs` with a turn, a straight and a turn; gives their length, or infinity.

    The four `word`s are the ways in which the turns may go; SHORTEST_WORD takes the shortest.
    """
    shortest_m = math.inf
    start_sin, start_cos = math.sin(start.heading_rad), math.cos(start.heading_rad)
    goal_sin, goal_cos = math.sin(goal.heading_rad), math.cos(goal.heading_rad)
    for hands in range(WORDS):
        if word != hands and word != SHORTEST_WORD:
            continue
        leave, enter = 1.0 - 2 * (hands & 1), 1.0 - (hands & 2)  # 1 is to the left
        east = goal.x_m - start.x_m - radius_m * (enter * goal_sin - leave * start_sin)
        north = goal.y_m - start.y_m + radius_m * (enter * goal_cos - leave * start_cos)
        across_m = radius_m * (leave - enter)
        if east**2 + north**2 < across_m**2:
            continue
        straight_m = math.sqrt(east**2 + north**2 - across_m**2)
        course_rad = math.atan2(north, east) + math.atan2(across_m, straight_m)
        first_m = radius_m * _turn(leave * (course_rad - start.heading_rad))
        last_m = radius_m * _turn(enter * (goal.heading_rad - course_rad))
        if first_m + straight_m + last_m < shortest_m:
            shortest_m = first_m + straight_m + last_m
            arcs[0].curvature_per_m, arcs[0].length_m = leave / radius_m, first_m
            arcs[1].curvature_per_m, arcs[1].length_m = 0.0, straight_m
            arcs[2].curvature_per_m, arcs[2].length_m = enter / radius_m, last_m
    arcs[0].x_m, arcs[0].y_m, arcs[0].heading_rad = start.x_m, start.y_m, start.heading_rad
    for i in range(1, 3):
        arcs[i].x_m, arcs[i].y_m, arcs[i].heading_rad = along_arc(arcs[i - 1], arcs[i - 1].length_m)
    return shortest_m


@inline
def _turn(angle_rad: float) -> float:
    """From 0 to a full turn; a rounding error below 0 does not become a loop."""
    return max((angle_rad + NO_TURN_RAD) % math.tau - NO_TURN_RAD, 0.0)
