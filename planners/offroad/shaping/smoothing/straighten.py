"""Path shortcutting: replaces grid moves by a straight line wherever that costs no more."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Bytes, Floats, Records
from navcore.kernels.jit import inline, kernel, stage
from planners.offroad.shaping.scene import PlanningScene, cost_of, ground_at, touches_blocked
from planners.offroad.shaping.smoothing.chords import (
    Hazards,
    Point,
    Terms,
    chord_cost,
    hazards_near,
)
from terrain.sampling import cell_at, nearest_cell

ROUNDING = 1e-9
CUTTING_PASSES = 8
LONG_LEG_CELLS = 8
"""A corner between shorter legs is left to the smoothing, which moves a line a few cells."""
CUT_SHARES = (1.0, 0.6, 0.3)
LEAST_GAIN = 0.002


class Prices(NamedTuple):
    """On wide cells chords are priced by `terms`, and on others at the search's own costs."""

    kinds: Bytes
    rates: Records
    terms: Terms
    has_wide_cells: bool


def straightened(scene: PlanningScene, prices: Prices, line: Floats) -> Floats:
    """The corners of `line` [points, 2] that are worth keeping."""
    keep = np.zeros(len(line), bool)
    _choose_corners(scene, prices, line, np.empty(len(line)), keep)
    line = line[keep]
    for _ in range(CUTTING_PASSES):
        cut = np.empty((2 * len(line), 2))
        count, gained = _cut_corners(scene, prices, line, cut)
        line = cut[:count]
        if not gained:
            break
    return line


@kernel
def _choose_corners(
    scene: PlanningScene, prices: Prices, line: Floats, spent: Floats, keep: Bools
) -> None:
    """Where the chord will not do, split at the point farthest from it, as Douglas and Peucker."""
    last = len(line) - 1
    spent[0] = 0.0
    for i in range(last):
        spent[i + 1] = spent[i] + _chord_cost(scene, prices, _at(line, i), _at(line, i + 1), 0.0)
    keep[0] = keep[last] = True
    first, stop = 0, last
    while first < last:
        own = spent[stop] - spent[first]
        slack = ROUNDING * (abs(own) + 1 / scene.body.per_level)
        chord = _chord_cost(scene, prices, _at(line, first), _at(line, stop), _width_m(scene))
        if stop - first > 1 and chord > own + slack:
            stop = _farthest(line, first, stop)
            keep[stop] = True
            continue
        first, stop = stop, min(stop + 1, last)
        while not keep[stop]:
            stop += 1


@stage
def _farthest(line: Floats, first: int, stop: int) -> int:
    east, north = line[stop, 0] - line[first, 0], line[stop, 1] - line[first, 1]
    best, widest = (first + stop) // 2, ROUNDING * (east**2 + north**2)
    for i in range(first + 1, stop):
        aside = abs((line[i, 0] - line[first, 0]) * north - (line[i, 1] - line[first, 1]) * east)
        if aside > widest:
            best, widest = i, aside
    return best


@kernel
def _cut_corners(
    scene: PlanningScene, prices: Prices, line: Floats, cut: Floats
) -> tuple[int, bool]:
    """Cut each corner between long legs by the chord that gains most. The grid's eight directions
    leave such corners far from the best line."""
    cut[0, 0], cut[0, 1] = _at(line, 0)
    count, gained, long_m = 1, False, LONG_LEG_CELLS * scene.body.cell_m
    for i in range(1, len(line) - 1):
        before, corner, after = _at(cut, count - 1), _at(line, i), _at(line, i + 1)
        best, first, second = 0.0, corner, corner
        if min(_apart_m(before, corner), _apart_m(corner, after)) > long_m:
            for back in CUT_SHARES:
                leaving = _between(corner, before, back)
                lead = _chord_cost(scene, prices, leaving, corner, 0.0)
                for ahead in CUT_SHARES:
                    joining = _between(corner, after, ahead)
                    own = lead + _chord_cost(scene, prices, corner, joining, 0.0)
                    gain = own - _chord_cost(scene, prices, leaving, joining, _width_m(scene))
                    if gain > max(
                        best, LEAST_GAIN * _apart_m(leaving, joining) / scene.body.per_level
                    ):
                        best, first, second, gained = gain, leaving, joining, True
        for point in (first, second):
            if min(_apart_m(point, _at(cut, count - 1)), _apart_m(point, after)) > 1e-6:
                cut[count, 0], cut[count, 1] = point
                count += 1
    cut[count, 0], cut[count, 1] = _at(line, len(line) - 1)
    return count + 1, gained


@inline
def _at(line: Floats, index: int) -> Point:
    return line[index, 0], line[index, 1]


@inline
def _between(start: Point, end: Point, share: float) -> Point:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])


@inline
def _apart_m(start: Point, end: Point) -> float:
    return math.sqrt((end[0] - start[0]) ** 2 + (end[1] - start[1]) ** 2)


@inline
def _width_m(scene: PlanningScene) -> float:
    return 2 * (scene.body.half_width_m + scene.body.clearance_m)


@stage
def _chord_cost(
    scene: PlanningScene, prices: Prices, start: Point, end: Point, width_m: float
) -> float:
    """Infinite if a strip of `width_m`, unless that is 0, meets ground that it cannot drive."""
    body, ground = scene.body, scene.ground
    length_m = max(_apart_m(start, end), ROUNDING)
    if prices.has_wide_cells:
        return _walked_cost(scene, prices.terms, start, end, width_m) / body.per_level
    cos, sin = (end[0] - start[0]) / length_m, (end[1] - start[1]) / length_m
    steps = math.ceil(2 * length_m / max(body.cell_m, body.wheelbase_m))
    run_m, total, z_m = length_m / steps, 0.0, ground_at(ground, start[0], start[1])[0]
    for step in range(steps):
        x_m, y_m = _between(start, end, (step + 0.5) / steps)
        if width_m and touches_blocked(scene, x_m, y_m, cos, sin, run_m / 2, width_m / 2):
            return math.inf
        next_z_m = ground_at(ground, x_m + 0.5 * run_m * cos, y_m + 0.5 * run_m * sin)[0]
        kind = prices.kinds[nearest_cell(prices.kinds.shape, *cell_at(ground.cells, x_m, y_m))]
        total, z_m = total + cost_of(prices.rates, kind, run_m, next_z_m - z_m), next_z_m
    return total


@stage
def _walked_cost(
    scene: PlanningScene, terms: Terms, start: Point, end: Point, width_m: float
) -> float:
    length_m = _apart_m(start, end)
    steps, total = math.ceil(length_m / (1.5 * scene.body.cell_m)), 0.0
    for step in range(steps):
        first, last = _between(start, end, step / steps), _between(start, end, (step + 1) / steps)
        reach_m = 0.5 * length_m / steps + width_m + terms.weights.margin_m
        near = hazards_near(scene, terms, _between(first, last, 0.5), reach_m)
        near = Hazards(near.steep and width_m > 0.0, near.blocked and width_m > 0.0)
        cost, penalty = chord_cost(scene, terms, first, last, near)
        if penalty > 0.0:
            return math.inf
        total += cost
    return total
