"""Frees a path from the grid's eight directions, wherever a straight line costs no more."""

import math

import numpy as np

from navcore.arrays import Bools, Bytes, Floats, Records
from navcore.jit import kernel, stage
from planners.offroad.shaping.scene import Scene, cost_of, ground_at, touches_blocked
from terrain.sampling import cell_at, nearest_cell

ROUNDING = 1e-9


def straightened(scene: Scene, kinds: Bytes, rates: Records, line: Floats) -> Floats:
    """The corners of `line` [points, 2] that are worth keeping, at the search's own costs."""
    keep = np.zeros(len(line), bool)
    _choose_corners(scene, kinds, rates, line, np.empty(len(line)), keep)
    return line[keep]


@kernel
def _choose_corners(
    scene: Scene, kinds: Bytes, rates: Records, line: Floats, spent: Floats, keep: Bools
) -> None:
    """Where the chord will not do, split at the point farthest from it, as Douglas and Peucker."""
    last = len(line) - 1
    spent[0] = 0.0
    for i in range(last):
        spent[i + 1] = spent[i] + _chord_cost(scene, kinds, rates, line, i, i + 1)
    keep[0] = keep[last] = True
    first, stop = 0, last
    while first < last:
        own = spent[stop] - spent[first]
        slack = ROUNDING * (abs(own) + 1 / scene.body.per_level)
        if stop - first > 1 and _chord_cost(scene, kinds, rates, line, first, stop) > own + slack:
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


@stage
def _chord_cost(
    scene: Scene, kinds: Bytes, rates: Records, line: Floats, first: int, stop: int
) -> float:
    """Infinite if a shortcut brings the vehicle's width onto a blocked cell."""
    body, ground = scene.body, scene.ground
    x_m, y_m = line[first, 0], line[first, 1]
    length_m = max(math.hypot(line[stop, 0] - x_m, line[stop, 1] - y_m), ROUNDING)
    cos, sin = (line[stop, 0] - x_m) / length_m, (line[stop, 1] - y_m) / length_m
    steps = math.ceil(2 * length_m / max(body.cell_m, body.wheelbase_m))
    run_m, aside_m = length_m / steps, body.half_width_m + body.clearance_m
    total, z_m = 0.0, ground_at(ground, x_m, y_m)[0]
    for step in range(steps):
        mid_x, mid_y = x_m + (step + 0.5) * run_m * cos, y_m + (step + 0.5) * run_m * sin
        if stop - first > 1 and touches_blocked(scene, mid_x, mid_y, cos, sin, run_m / 2, aside_m):
            return math.inf
        next_z_m = ground_at(ground, mid_x + 0.5 * run_m * cos, mid_y + 0.5 * run_m * sin)[0]
        kind = kinds[nearest_cell(kinds.shape, *cell_at(ground.cells, mid_x, mid_y))]
        total, z_m = total + cost_of(rates, kind, run_m, next_z_m - z_m), next_z_m
    return total
