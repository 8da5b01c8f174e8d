"""What a straight stretch costs on cells that are wider than the vehicle, in level metres.

It is walked patch by patch of the bilinear ground, as by Amanatides and Woo, so no crest and no
steep corner slips between two samples. What the pose check would refuse is dear but not forbidden:
a line that begins on such ground can then find its way off it.
"""

import math
from typing import NamedTuple

from navcore.arrays import Floats, Record
from navcore.kernels.jit import inline, stage
from planners.offroad.shaping.envelope import excess_slope
from planners.offroad.shaping.scene import PlanningScene, class_at, cost_of, touches_blocked
from terrain.sampling import bilinear, cell_at, cell_rates, nearest_cell

BEYOND, PER_EXCESS = 150.0, 10.0
"""A metre beyond the envelope costs BEYOND · (1 + PER_EXCESS · the slope by which it is)."""
SHORTEST_REPAIR_M = 4.0
"""However short such a place is, it counts this much more, as it has to be repaired."""
MARGIN_SHARE = 0.3
"""Of that, where only the margin beside the wheels is beyond it."""
BLOCKED = (100.0, 1000.0, 4000.0)
"""A metre on which the margin, the body and the centre line meet a blocked cell."""
TWIST_SHARE = 0.75
"""Of the limit, as the finished curve may meet a crease at another angle than the chord."""
GAUSS_POINT = 0.5 / math.sqrt(3)
INSIDE_CELLS = 1e-7

Point = tuple[float, float]


class Weights(Record):
    easy_slope: float  # no ground up to this leaves the envelope
    margin_m: float  # how far the finished curve may stray from a chord
    side_drag: float  # level metres a metre, for a side slope of 1; it grows with the square
    slowing: float  # level metres for each that is lost by slowing for a bend
    lateral_mps2: float
    usual_lateral_mps2: float
    bend_mps: float  # the driver slows for a bend that allows less than this


class Terms(NamedTuple):
    """What chords are priced with, besides the scene."""

    envelope: Floats
    weights: Weights


class Hazards(NamedTuple):
    """What there is to look out for."""

    steep: bool
    blocked: bool


@stage
def hazards_near(scene: PlanningScene, terms: Terms, centre: Point, reach_m: float) -> Hazards:
    heights, cells = scene.ground.heights_m, scene.ground.cells
    row, col = cell_at(cells, centre[0], centre[1])
    row_x, row_y, col_x, col_y = cell_rates(cells, centre[0], centre[1])
    rows_per_m, cols_per_m = math.sqrt(row_x**2 + row_y**2), math.sqrt(col_x**2 + col_y**2)
    rows, cols = reach_m * rows_per_m + 0.5, reach_m * cols_per_m + 0.5
    top, left = nearest_cell(heights.shape, row - rows, col - cols)
    bottom, right = nearest_cell(heights.shape, row + rows, col + cols)
    down, across, blocked = 0.0, 0.0, False
    for r in range(top, bottom + 1):
        for c in range(left, right + 1):
            blocked |= scene.blocked[r, c]
            down = max(down, abs(heights[r, c] - heights[max(r - 1, top), c]))
            across = max(across, abs(heights[r, c] - heights[r, max(c - 1, left)]))
    steepest = math.sqrt((down * rows_per_m) ** 2 + (across * cols_per_m) ** 2)
    twists = 2 * steepest > scene.limits[class_at(scene.ground, centre[0], centre[1])].twist
    return Hazards(twists or steepest > terms.weights.easy_slope, blocked)


@inline
def chord_cost(
    scene: PlanningScene, terms: Terms, start: Point, end: Point, hazards: Hazards
) -> tuple[float, float]:
    """The objective's cost of a chord of a few cells at most, and the penalty on it."""
    body, cells, margin_m = scene.body, scene.ground.cells, terms.weights.margin_m
    east, north = end[0] - start[0], end[1] - start[1]
    run_m = max(math.sqrt(east**2 + north**2), 1e-6)
    cos, sin, x_m, y_m = east / run_m, north / run_m, start[0] + east / 2, start[1] + north / 2
    (row, col), (end_row, end_col) = cell_at(cells, *start), cell_at(cells, *end)
    row_x, row_y, col_x, col_y = cell_rates(cells, x_m, y_m)
    ahead = (end_row - row) / run_m, (end_col - col) / run_m
    left = row_y * cos - row_x * sin, col_y * cos - col_x * sin
    kind = class_at(scene.ground, x_m, y_m)
    cost = penalty = 0.0
    for line in range(3 if hazards.steep else 1):  # the middle, and the margin on either side
        aside_m = (body.half_track_m + margin_m) * (line - 3 * (line >> 1))
        beside = row + aside_m * left[0], col + aside_m * left[1]
        if line and _share_patches((row, col), beside, ahead, run_m):
            continue
        own, beyond = _walk(scene, terms, beside, ahead, left, run_m, kind, hazards.steep)
        cost += 0.0 if line else own
        penalty += BEYOND * beyond * (MARGIN_SHARE if line else 1.0)
    if hazards.blocked:
        wide_m = body.half_width_m + body.clearance_m
        for aside_m, price in zip((wide_m + margin_m, wide_m, 1e-3), BLOCKED):  # noqa: B905
            if not touches_blocked(scene, x_m, y_m, cos, sin, run_m / 2 + aside_m / 2, aside_m):
                break
            penalty += price * run_m
    return cost, penalty


@inline
def _share_patches(first: Point, second: Point, ahead: Point, run_m: float) -> bool:
    """Whether two parallel lines lie on the same one or two patches."""
    crossings = 0
    for axis in range(2):
        begins, ends = math.floor(first[axis]), math.floor(first[axis] + run_m * ahead[axis])
        if begins != math.floor(second[axis]):
            return False
        if ends != math.floor(second[axis] + run_m * ahead[axis]):
            return False
        crossings += abs(ends - begins)
    return crossings < 2


@inline
def _walk(
    scene: PlanningScene,
    terms: Terms,
    start: Point,
    ahead: Point,
    left: Point,
    run_m: float,
    kind: int,
    is_steep: bool,
) -> tuple[float, float]:
    """The objective's cost, and the weighted metres beyond the envelope. Points are in cells, and
    directions in cells a metre."""
    body, heights = scene.body, scene.ground.heights_m
    cost = beyond = done_m = 0.0
    before_along = before_side = math.nan
    inside_m = INSIDE_CELLS * body.cell_m
    while done_m < run_m - inside_m:
        row, col = (
            start[0] + (done_m + inside_m) * ahead[0],
            start[1] + (done_m + inside_m) * ahead[1],
        )
        piece_m = min(_to_crease_m(row, ahead[0]), _to_crease_m(col, ahead[1]), run_m - done_m)
        _, down, across = bilinear(heights, row, col)
        along, side = down * ahead[0] + across * ahead[1], down * left[0] + across * left[1]
        last_m = max(piece_m - 2 * inside_m, 0.0)
        _, down, across = bilinear(heights, row + last_m * ahead[0], col + last_m * ahead[1])
        end_along, end_side = down * ahead[0] + across * ahead[1], down * left[0] + across * left[1]

        mean, spread = 0.5 * (along + end_along), GAUSS_POINT * (end_along - along)
        both = cost_of(scene.rates, kind, 1.0, mean - spread)
        both += cost_of(scene.rates, kind, 1.0, mean + spread)
        drag = terms.weights.side_drag * (side**2 + side * end_side + end_side**2) / 3
        cost += piece_m * (0.5 * both * body.per_level + drag)
        done_m += piece_m + inside_m
        if not is_steep:
            continue

        first = excess_slope(terms.envelope, kind, along, side)
        last = excess_slope(terms.envelope, kind, end_along, end_side)
        if first + last > 0.0:
            share = 1.0 if first * last > 0.0 else 0.5
            beyond += (share * piece_m + SHORTEST_REPAIR_M) * (1 + PER_EXCESS * (first + last) / 2)
        # The axles twist over a crease, unless it is met so flatly that both straddle it.
        straddled = abs(along - before_along) * body.wheelbase_m / (2 * body.half_track_m)
        twist = min(abs(side - before_side), straddled) - TWIST_SHARE * scene.limits[kind].twist
        if twist > 0.0:
            beyond += SHORTEST_REPAIR_M * PER_EXCESS * twist
        before_along, before_side = end_along, end_side
    return cost, beyond


@inline
def _to_crease_m(at: float, per_m: float) -> float:
    ahead = math.floor(at) + 1 - at if per_m > 0.0 else at - math.floor(at)
    return max(ahead, INSIDE_CELLS) / abs(per_m)  # a line along a crease must get on too
