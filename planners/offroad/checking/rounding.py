"""The curve that a vehicle drives along a drawn line: its corners, rounded by curve shortening."""

import math

import numpy as np

from navcore.arrays import Floats, Records
from navcore.errors import InputError
from navcore.jobs import current_job
from navcore.limits import Limit
from planners.offroad.shaping.curves import spline_poses
from planners.offroad.shaping.scene import Body

KNOTS_PER_RADIUS = 4
MOST_PASSES = 400
EASING = 0.04
"""By how much of its turning radius a vehicle cuts a slight corner: about a tyre's width."""
EASING_POINTS = 17
ROUNDED, TOO_TIGHT = 1.03, 1.07
"""Of the planner's tightest curvature. Its own routes reach that, and a file keeps only points of
them, so a little more is let pass; the steering lock is at 1.11."""
MAX_KNOTS = Limit("checked_knots", 500_000, "quarters of a turning radius in a line to check")


def rounded_poses(body: Body, points_m: Floats) -> tuple[Records, float]:
    """The poses, and the farthest that rounding has moved the line. No corner is cut by more than
    the turning radius, so one that needs more stays too tight."""
    radius_m = 1 / float(body.max_curvature_per_m)
    spacing_m = radius_m / KNOTS_PER_RADIUS
    eased, eased_m = _eased(points_m[:, 0] + 1j * points_m[:, 1], EASING * radius_m, spacing_m)
    drawn = _resampled(eased, spacing_m)
    knots = drawn.copy()
    for _ in range(MOST_PASSES):
        current_job().check()
        before, after = knots[1:-1] - knots[:-2], knots[2:] - knots[1:-1]
        turn_rad, run_m = abs(np.angle(after * before.conj())), (abs(before) + abs(after)) / 2
        is_tight = 2 * np.tan(turn_rad / 2) * radius_m > ROUNDED * run_m
        moves = is_tight & (abs(knots - drawn)[1:-1] < radius_m)
        if not moves.any():
            break
        knots[1:-1] += moves * (after - before) / 6
    poses = spline_poses(body, np.column_stack([knots.real, knots.imag]))
    return poses, max(eased_m, float(abs(knots - drawn).max()))


def _eased(points: np.ndarray, most_m: float, spacing_m: float) -> tuple[np.ndarray, float]:
    """With a parabola for each slight corner between long legs; and the most that one cuts.

    Taken as it is drawn, such a corner is a flick of the steering, for which a vehicle must crawl.
    """
    points = points[np.append(True, np.diff(points) != 0)]
    lengths_m = abs(legs := np.diff(points))
    before, after = (legs / lengths_m)[:-1], (legs / lengths_m)[1:]
    cut_per_m = abs(after - before) / 4
    room_m = np.minimum(lengths_m[:-1], lengths_m[1:]) / 2
    reach_m = np.minimum(room_m, most_m / cut_per_m.clip(1e-9))
    corners = np.flatnonzero(reach_m > spacing_m)
    t = np.linspace(0, 1, EASING_POINTS)
    offsets = np.outer(after[corners], t**2) - np.outer(before[corners], (1 - t) ** 2)
    counts = np.ones(len(points), int)
    counts[corners + 1] = EASING_POINTS
    eased = points.repeat(counts)
    eased[(counts > 1).repeat(counts)] += (reach_m[corners, None] * offsets).ravel()
    return eased, float((reach_m * cut_per_m)[corners].max(initial=0))


def turn_rates_per_m(poses: Records) -> Floats:
    """From each pose's heading to the next one's, which also sees a line that doubles back."""
    turn_rad = abs((np.diff(poses["heading_rad"]) + math.pi) % math.tau - math.pi)
    run_m = np.hypot(np.diff(poses["x_m"]), np.diff(poses["y_m"]))
    return np.append(turn_rad / np.maximum(run_m, 1e-6), 0.0)


def _resampled(points: np.ndarray, spacing_m: float) -> np.ndarray:
    along_m = np.append(0.0, np.cumsum(abs(np.diff(points))))
    if not along_m[-1]:
        raise InputError("the line has no length; draw one between two places")
    count = math.ceil(along_m[-1] / spacing_m) + 1
    MAX_KNOTS.check(count, "the line", "split it")
    return np.interp(np.linspace(0, along_m[-1], count), along_m, points)
