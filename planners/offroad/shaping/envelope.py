"""The slopes that a vehicle holds, as a table, and the grid's moves that go beyond them.

The table is measured from the pose check itself, so that whatever searches ahead of that check
knows what it will demand, at the price of one look-up.
"""

import math

import numpy as np

from navcore.arrays import Bytes, Float32s, Floats, Records
from navcore.kernels.jit import inline, kernel
from planners.offroad.passability.access import Access
from planners.offroad.search.rates import GRADES
from planners.offroad.search.records import BINS_PER_GRADE, GRADE_BINS, MOVES
from planners.offroad.shaping.scene import PlanningScene, holds_on_plane

RESERVE = 1.02
"""Slopes count this much steeper, as the finished curve strays a little from what is searched."""
STEEPEST_SIDE = 4.0
BISECTIONS = 12


def has_wide_cells(access: Access) -> bool:
    """Whether the vehicle mostly stands on one patch of ground, which is then nearly a plane."""
    return min(access.terrain.grid.cell_size_m) >= 2 * access.vehicle.wheelbase_m


def slope_envelope(scene: PlanningScene) -> Floats:
    """[surface classes, GRADES]: the steepest side slope that can be held at each grade.

    At a grade that cannot be held at all it is negative, by how far that is from one that can.
    """
    envelope = np.empty((len(scene.limits), len(GRADES)))
    _measure(scene, GRADES, envelope)
    for most_side in envelope:
        held = GRADES[most_side >= 0]
        low, high = (held[0], held[-1]) if len(held) else (math.nan, math.nan)
        beyond = np.nan_to_num(np.maximum(low - GRADES, GRADES - high), nan=1.0)
        np.copyto(most_side, -np.maximum(beyond, 1 / BINS_PER_GRADE), where=most_side < 0)
    return envelope


def easy_slope(envelope: Floats) -> float:
    """The steepest slope that can be driven at any heading, on all ground that is open."""
    usable = envelope[envelope[:, BINS_PER_GRADE] >= 0]
    return float(np.hypot(GRADES, np.maximum(usable, 0)).min(initial=math.inf))


@kernel
def _measure(scene: PlanningScene, grades: Floats, envelope: Floats) -> None:
    for kind in range(len(envelope)):
        limits = scene.limits[kind]
        for i in range(len(grades)):
            along, low, high = RESERVE * grades[i], 0.0, STEEPEST_SIDE
            if not holds_on_plane(scene.body, limits, along, low):
                envelope[kind, i] = -1.0
                continue
            for _ in range(BISECTIONS):
                middle = 0.5 * (low + high)
                holds = holds_on_plane(scene.body, limits, along, RESERVE * middle)
                low, high = (middle, high) if holds else (low, middle)
            envelope[kind, i] = low if high < STEEPEST_SIDE else math.inf


@inline
def excess_slope(envelope: Floats, kind: int, along: float, side: float) -> float:
    """How far the ground is beyond the envelope; 0 within it."""
    column = min(max((along + 1.0) * BINS_PER_GRADE + 0.5, 0.0), float(GRADE_BINS))
    return max(abs(side) - envelope[np.uint64(kind), np.uint64(column)], 0.0)


def hard_moves(
    heights_m: Float32s, lengths: Records, moves: Bytes, classes: Bytes, envelope: Floats
) -> Bytes:
    """For each cell, the mask of its `moves` on which the ground leaves the envelope.

    The ground is bilinear between four cell centres, and can be much steeper there than Horn's
    slope of any of them. Its slopes change evenly along a move, so the two ends tell all.
    """
    hard = np.zeros_like(moves)
    _mark_hard(heights_m, lengths, moves, classes, envelope, easy_slope(envelope), hard)
    return hard


@kernel
def _mark_hard(
    heights: Float32s,
    lengths: Records,
    moves: Bytes,
    classes: Bytes,
    envelope: Floats,
    easy: float,
    hard: Bytes,
) -> None:
    """Patch by patch. A move along a crease is hard only if it is so on both sides of that."""
    rows, cols = heights.shape
    for row in range(rows - 1):
        spans_m = lengths[row + 1].run_m[6], lengths[row + 1].run_m[4]
        for col in range(cols - 1):
            if not _is_steep(heights, row, col, spans_m, easy):
                continue
            for corner in range(4):
                at = row + (corner >> 1), col + (corner & 1)
                down, right = 1 - (corner & 2), 1 - 2 * (corner & 1)
                for step in ((down, right), (down, 0), (0, right)):
                    around = 3 * (step[0] + 1) + step[1] + 1
                    k = around - (around > MOVES // 2)
                    if not (moves[at] >> k) & 1:
                        continue
                    table = envelope, classes[at] + 0
                    if _holds(heights, (row, col), spans_m, at, step, table):
                        continue
                    beside = row - down * (step[0] == 0), col - right * (step[1] == 0)
                    exists = 0 <= beside[0] < rows - 1 and 0 <= beside[1] < cols - 1
                    if not (exists and _holds(heights, beside, spans_m, at, step, table)):
                        hard[at] |= 1 << k


@inline
def _is_steep(
    heights: Float32s, row: int, col: int, spans_m: tuple[float, float], easy: float
) -> bool:
    first, last = heights[row, col], heights[row + 1, col + 1]
    right, below = heights[row, col + 1], heights[row + 1, col]
    down = max(abs(below - first), abs(last - right)) / spans_m[0]
    across = max(abs(right - first), abs(last - below)) / spans_m[1]
    return down**2 + across**2 > easy**2


@inline
def _holds(
    heights: Float32s,
    patch: tuple[int, int],
    spans_m: tuple[float, float],
    at: tuple[int, int],
    step: tuple[int, int],
    table: tuple[Floats, int],
) -> bool:
    """Whether both ends of a move are within the envelope, on the patch with this first corner."""
    down_m, right_m = step[0] * spans_m[0], step[1] * spans_m[1]
    per_run = 1 / math.sqrt(down_m**2 + right_m**2)
    for row, col in (at, (at[0] + step[0], at[1] + step[1])):
        down = (heights[patch[0] + 1, col] - heights[patch[0], col]) / spans_m[0]
        right = (heights[row, patch[1] + 1] - heights[row, patch[1]]) / spans_m[1]
        along, side = down * down_m + right * right_m, down * right_m - right * down_m
        if excess_slope(table[0], table[1], along * per_run, side * per_run):
            return False
    return True
