"""Elastic band smoothing: relaxes a line into a smooth and cheap one.

The line is the control polygon of a cubic B-spline. Each round moves its knots sideways by one
Gauss-Newton step on the objective's own cost plus penalties for bending, steepness and nearness
to blocked cells. No term couples more than three knots, so a step is a pentadiagonal system.
All costs are in level metres.
"""

import math

import numpy as np

from navcore.arrays import Floats, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from planners.offroad.passability.room import ROOMY
from planners.offroad.shaping.scene import Body, PlanningScene, class_at, cost_of, ground_at
from terrain.sampling import cell_at, cell_rates, nearest_cell

ROUNDS = 12
REACH_BY_PASS = ((0.5, 0.2), (0.2, 0.03))
"""How far a knot may move in the first and last round of each pass, in knot spacings."""
FEWEST_SPANS = 4

BENDING = 0.7
"""A turn's curvature κ costs BENDING · (κ / easy curvature)² per metre, ..."""
SLOWING = 1.5
"""... this much again for the part past the easy curvature, ..."""
LOCK_ONSET, LOCK = 0.8, 600.0
"""... and steeply more past this share of the tightest turn."""
GRADE_ONSET, GRADE = 0.85, 1500.0
TILT_ONSET, TILT = 0.8, 300.0
"""Each pair is the share of the vehicle's limit at which a penalty begins, and its weight."""
BARRIER, PROXIMITY = 400.0, 1.5
"""The weights of being inside the clearance of a blocked cell, and of being just outside it."""
KEEP_OFF_SPACINGS = 0.15
"""Knots keep this much more clear, as the curve between them is not looked at."""
KINK_WIDTH = 0.01
FADE = 0.12
"""A step that must be shortened fades in by this much a knot, so that it leaves no corner."""


class ControlPoint(Record):
    x_m: float
    y_m: float
    left_x: float
    left_y: float
    z_m: float
    side_slope: float
    kind: int
    max_step_m: float
    share: float  # of its step that it takes
    # Its row of the system, and then of its factors:
    step_m: float
    diagonal: float
    beside: float
    beyond: float


def relaxed(
    scene: PlanningScene, line: Floats, spacing_m: float, headings: Floats | None = None
) -> Floats:
    """The control points [knots, 2]. The ends stay, and so do their `headings` if given."""
    for first_reach, last_reach in REACH_BY_PASS:
        line, step_m = evenly_spaced(line, spacing_m)
        if headings is not None:
            ahead = step_m * np.column_stack([np.cos(headings), np.sin(headings)])
            line[1], line[-2] = line[0] + ahead[0], line[-1] - ahead[1]
        knots = ControlPoint.zeros(len(line))
        knots["x_m"], knots["y_m"] = line.T
        shrink = (last_reach / first_reach) ** (1 / (ROUNDS - 1))
        _relax(scene, knots, 1 if headings is None else 2, step_m, first_reach * step_m, shrink)
        line = np.column_stack([knots["x_m"], knots["y_m"]])
    return line


def evenly_spaced(line: Floats, spacing_m: float) -> tuple[Floats, float]:
    along_m = np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(line, axis=0).T))])
    spans = max(math.ceil(along_m[-1] / spacing_m), FEWEST_SPANS)
    at_m = np.linspace(0.0, along_m[-1], spans + 1)
    return np.column_stack([np.interp(at_m, along_m, axis) for axis in line.T]), along_m[-1] / spans


@kernel
def _relax(
    scene: PlanningScene,
    knots: Records,
    fixed: int,
    spacing_m: float,
    reach_m: float,
    shrink: float,
) -> None:
    last = len(knots) - 1
    for _ in range(ROUNDS):
        for i in range(last + 1):
            _begin_row(scene, knots, i, spacing_m, reach_m)
        for i in range(last):
            _add_stretch(scene, knots, i, reach_m)
            if i:
                _add_bending(scene.body, knots, i)
                _add_barrier(scene, knots, i, spacing_m)
                _add_edges(scene, knots[i])
        _solve(knots, fixed)
        _move(knots, fixed)
        reach_m *= shrink


@stage
def _begin_row(
    scene: PlanningScene, knots: Records, i: int, spacing_m: float, reach_m: float
) -> None:
    """Look at the ground under a knot and to either side, and begin its row of the system."""
    knot, before, after = knots[i], knots[max(i - 1, 0)], knots[min(i + 1, len(knots) - 1)]
    east, north = after.x_m - before.x_m, after.y_m - before.y_m
    per_length = 1 / max(math.sqrt(east**2 + north**2), 1e-9)
    knot.left_x, knot.left_y = -north * per_length, east * per_length
    aside_m = max(reach_m, scene.body.half_track_m)
    aside_x, aside_y = aside_m * knot.left_x, aside_m * knot.left_y
    left_z, left = _ground_cost(scene, knot.x_m + aside_x, knot.y_m + aside_y)
    right_z, right = _ground_cost(scene, knot.x_m - aside_x, knot.y_m - aside_y)
    knot.z_m, middle = _ground_cost(scene, knot.x_m, knot.y_m)
    knot.side_slope = (left_z - right_z) / (2 * aside_m)
    knot.kind = class_at(scene.ground, knot.x_m, knot.y_m)
    force = spacing_m * (right - left) / (2 * aside_m)
    stiffness = spacing_m * max(left + right - 2 * middle, 0.0) / aside_m**2
    knot.step_m, knot.diagonal = force, stiffness + abs(force) / reach_m + 1e-7 / spacing_m
    knot.beside = knot.beyond = 0.0
    knot.max_step_m = 2 * reach_m


@inline
def _ground_cost(scene: PlanningScene, x_m: float, y_m: float) -> tuple[float, float]:
    """The height, and what a metre costs there for its surface and its tilt."""
    z_m, east, north = ground_at(scene.ground, x_m, y_m)
    kind = class_at(scene.ground, x_m, y_m)
    limit = min(scene.limits[kind].total, scene.limits[kind].side)
    excess = min(max(math.sqrt(east**2 + north**2) / limit - TILT_ONSET, 0.0), 0.5)
    return z_m, cost_of(scene.rates, kind, 1.0, 0.0) * scene.body.per_level + TILT * excess**2


@stage
def _add(
    knots: Records, i: int, before: float, here: float, after: float, pull: float, stiffness: float
) -> None:
    """Add a cost whose argument changes by these amounts as three knots move left."""
    knots[i].step_m -= pull * here
    knots[i].diagonal += stiffness * here * here
    knots[i].beside += stiffness * here * after
    knots[i + 1].step_m -= pull * after
    knots[i + 1].diagonal += stiffness * after * after
    if before:
        knots[i - 1].step_m -= pull * before
        knots[i - 1].diagonal += stiffness * before * before
        knots[i - 1].beside += stiffness * before * here
        knots[i - 1].beyond += stiffness * before * after


@stage
def _add_stretch(scene: PlanningScene, knots: Records, i: int, reach_m: float) -> None:
    """The objective's cost from a knot to the next, and the penalty on its grade."""
    body, knot, after = scene.body, knots[i], knots[i + 1]
    east, north = after.x_m - knot.x_m, after.y_m - knot.y_m
    run_m = max(math.sqrt(east**2 + north**2), 1e-6)
    grade, kind = (after.z_m - knot.z_m) / run_m, knot.kind
    longer = -(knot.left_x * east + knot.left_y * north) / run_m
    longer_after = (after.left_x * east + after.left_y * north) / run_m

    above = cost_of(scene.rates, kind, 1.0, grade + KINK_WIDTH) * body.per_level
    below = cost_of(scene.rates, kind, 1.0, grade - KINK_WIDTH) * body.per_level
    per_rise = (above - below) / (2 * KINK_WIDTH)
    per_run = 0.5 * (above + below) - per_rise * grade
    _add(knots, i, 0.0, longer, longer_after, per_run, 0.0)
    _add(knots, i, 0.0, -1.0, 1.0, 0.0, max(per_run, 1.0) / run_m)
    # The cost's kink is handled as in iteratively reweighted least squares, by a parabola.
    stiffness = body.kink / (run_m * max(abs(grade - body.coasting_grade), KINK_WIDTH))
    _add(knots, i, 0.0, -knot.side_slope, after.side_slope, per_rise, stiffness)
    knot.diagonal += 0.1 * body.kink * abs(grade) / reach_m  # the ground is not a plane

    limit = GRADE_ONSET * (scene.limits[kind].climb if grade > 0 else -scene.limits[kind].descent)
    if abs(grade) > abs(limit):
        here, there = -knot.side_slope - limit * longer, after.side_slope - limit * longer_after
        pull = GRADE * min(max(grade - limit, -0.1), 0.1)
        _add(knots, i, 0.0, here, there, pull, GRADE / run_m)
        _add(knots, i, 0.0, -1.0, 1.0, 0.0, abs(pull * limit) / run_m)


@stage
def _add_bending(body: Body, knots: Records, i: int) -> None:
    before, knot, after = knots[i - 1], knots[i], knots[i + 1]
    in_x, in_y = knot.x_m - before.x_m, knot.y_m - before.y_m
    out_x, out_y = after.x_m - knot.x_m, after.y_m - knot.y_m
    in_m = max(math.sqrt(in_x**2 + in_y**2), 1e-6)
    out_m = max(math.sqrt(out_x**2 + out_y**2), 1e-6)
    run_m = 0.5 * (in_m + out_m)
    # Twice the tangent of half the turn, which grows without bound as the spline's curvature does.
    alike = max(in_m * out_m + in_x * out_x + in_y * out_y, 0.3 * in_m * out_m)
    curvature = 2 * (in_x * out_y - in_y * out_x) / (alike * run_m)
    pull = stiffness = 0.0
    easy, tightest = body.easy_curvature_per_m, body.max_curvature_per_m
    for onset, weight in (
        (0.0, BENDING / easy**2),
        (easy, SLOWING / easy**2),
        (LOCK_ONSET * tightest, LOCK / tightest**2),
    ):
        if abs(curvature) >= onset:
            pull += weight * math.copysign(abs(curvature) - onset, curvature)
            stiffness += weight
    _add(knots, i, 1 / in_m, -1 / in_m - 1 / out_m, 1 / out_m, pull, stiffness / run_m)


@stage
def _add_barrier(scene: PlanningScene, knots: Records, i: int, spacing_m: float) -> None:
    """Push the tail, the middle and the nose away from blocked cells."""
    body, before, knot, after = scene.body, knots[i - 1], knots[i], knots[i + 1]
    keep_off_m = body.half_width_m + body.clearance_m + KEEP_OFF_SPACINGS * spacing_m
    influence_m = keep_off_m + max(body.half_width_m, 0.3 * spacing_m)
    x_m = (before.x_m + 4 * knot.x_m + after.x_m) / 6
    y_m = (before.y_m + 4 * knot.y_m + after.y_m) / 6
    nose_m = max(body.centre_ahead_m + body.half_length_m, spacing_m / 3)
    for ahead_m in (0.0, nose_m, 0.5 * nose_m if nose_m > 0.5 * spacing_m else -nose_m):
        probe_x, probe_y = x_m + ahead_m * knot.left_y, y_m - ahead_m * knot.left_x
        away_x, away_y, gap_m = _nearest_blocked(scene, probe_x, probe_y, influence_m)
        if ahead_m == 0.0 and gap_m < influence_m:
            knot.max_step_m = min(knot.max_step_m, max(0.7 * gap_m, 0.5 * body.half_width_m))
        if not 0.0 < gap_m < influence_m:
            continue
        gain = (away_x * knot.left_x + away_y * knot.left_y) / gap_m
        swing = ahead_m / (2 * spacing_m)
        weight = BARRIER / body.half_width_m if gap_m < keep_off_m else 0.0
        proximity = PROXIMITY * spacing_m / (influence_m - keep_off_m) ** 2
        pull = weight * (gap_m - keep_off_m) + proximity * (gap_m - influence_m)
        sway = gain * (1 / 6 - swing), gain * 4 / 6, gain * (1 / 6 + swing)
        _add(knots, i, sway[0], sway[1], sway[2], pull, weight + proximity)


@inline
def _add_edges(scene: PlanningScene, knot: ControlPoint) -> None:
    """Past its outer cells a raster continues level, which must not draw the line off it."""
    cells, (rows, cols) = scene.ground.cells, scene.blocked.shape
    row, col = cell_at(cells, knot.x_m, knot.y_m)
    row_x, row_y, col_x, col_y = cell_rates(cells, knot.x_m, knot.y_m)
    weight = BARRIER * scene.body.cell_m**2
    for at, count, per_m in (
        (row, rows, row_x * knot.left_x + row_y * knot.left_y),
        (col, cols, col_x * knot.left_x + col_y * knot.left_y),
    ):
        outside = at - min(max(at, 0.0), count - 1.0)
        if outside:
            knot.step_m -= weight * outside * per_m
            knot.diagonal += weight * per_m**2


@stage
def _nearest_blocked(
    scene: PlanningScene, x_m: float, y_m: float, within_m: float
) -> tuple[float, float, float]:
    """The vector from the nearest blocked ground to a point, and its length, up to `within_m`."""
    cells, blocked = scene.ground.cells, scene.blocked
    row, col = cell_at(cells, x_m, y_m)
    is_fine = scene.body.cell_m < scene.body.half_width_m
    if is_fine and scene.room[nearest_cell(blocked.shape, row, col)] == ROOMY:
        return 0.0, 0.0, within_m
    row_x, row_y, col_x, col_y = cell_rates(cells, x_m, y_m)
    rows = within_m * math.sqrt(row_x**2 + row_y**2)
    cols = within_m * math.sqrt(col_x**2 + col_y**2)
    top, left = nearest_cell(blocked.shape, row - rows, col - cols)
    bottom, right = nearest_cell(blocked.shape, row + rows, col + cols)
    per_area = 1 / (row_x * col_y - row_y * col_x)
    best_x, best_y, least = 0.0, 0.0, within_m**2
    for r in range(top, bottom + 1):
        for c in range(left, right + 1):
            if blocked[r, c]:
                down = row - min(max(row, r - 0.5), r + 0.5)
                across = col - min(max(col, c - 0.5), c + 0.5)
                away_x = (down * col_y - across * row_y) * per_area
                away_y = (across * row_x - down * col_x) * per_area
                if away_x**2 + away_y**2 < least:
                    best_x, best_y, least = away_x, away_y, away_x**2 + away_y**2
    return best_x, best_y, math.sqrt(least) if least < within_m**2 else within_m


@stage
def _solve(knots: Records, fixed: int) -> None:
    """Gaussian elimination on the symmetric band, for the knots that may move."""
    stop = len(knots) - fixed
    for i in range(fixed, stop):
        knot = knots[i]
        beside, beyond = knot.beside / knot.diagonal, knot.beyond / knot.diagonal
        knots[i + 1].diagonal -= beside * knot.beside
        knots[i + 1].beside -= beside * knot.beyond
        knots[i + 1].step_m -= beside * knot.step_m
        if i + 2 < stop:
            knots[i + 2].diagonal -= beyond * knot.beyond
            knots[i + 2].step_m -= beyond * knot.step_m
    following = next_but_one = 0.0
    for i in range(stop - 1, fixed - 1, -1):
        knot = knots[i]
        known = knot.beside * following + knot.beyond * next_but_one
        knot.step_m = (knot.step_m - known) / knot.diagonal
        following, next_but_one = knot.step_m, following


@stage
def _move(knots: Records, fixed: int) -> None:
    stop, share = len(knots) - fixed, 1.0
    for i in range(fixed, stop):
        share = min(share + FADE, 1.0, knots[i].max_step_m / max(abs(knots[i].step_m), 1e-12))
        knots[i].share = share
    for i in range(stop - 1, fixed - 1, -1):
        knot = knots[i]
        share = min(share + FADE, knot.share)
        knot.x_m += share * knot.step_m * knot.left_x
        knot.y_m += share * knot.step_m * knot.left_y
    for i in range(fixed, stop):  # slide along the line, to stay evenly spaced
        before, knot, after = knots[i - 1], knots[i], knots[i + 1]
        east, north = after.x_m - before.x_m, after.y_m - before.y_m
        along = ((knot.x_m - before.x_m) * east + (knot.y_m - before.y_m) * north) / max(
            east**2 + north**2, 1e-12
        )
        knot.x_m += 0.5 * (0.5 - along) * east
        knot.y_m += 0.5 * (0.5 - along) * north
