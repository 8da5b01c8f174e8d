"""Hybrid A*: a manoeuvre, forwards and backwards, that joins a path or reaches a refuge."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Records
from navcore.kernels.geometry import wrapped
from navcore.kernels.heap import Entry, empty_size, pop, push
from navcore.kernels.jit import inline, kernel, stage
from navsim.crowd.avoidance.manoeuvring.motion_primitives import (
    ROOMY_M,
    STEP_RADII,
    WALL_GAP_M,
    ManoeuvreNode,
    SearchProblem,
    join_target,
    make_move,
    move_fits,
    pose_fits,
    price_move,
)
from navsim.crowd.avoidance.manoeuvring.surroundings import LANE, PENALISED
from navsim.crowd.avoidance.sweeps import eased_gap_m
from navsim.crowd.kernels.boxes import swept
from navsim.crowd.maps.forces import wall_gap
from plant.trig import sincos

MOVES = (
    (0.0, 1.0),
    (0.28, 1.0),
    (-0.28, 1.0),
    (1.0, 1.0),
    (-1.0, 1.0),
    (0.0, -1.0),
    (1.0, -1.0),
    (-1.0, -1.0),
)
"""The share of `USED_LOCK`, and the direction."""
CELL_STEPS, HEADING_CELL_RAD = 0.5, 0.08
"""Poses in the same cell count as one."""
HEURISTIC_WEIGHT = 1.4
"""Weighted A*: a good manoeuvre soon, rather than the best one late."""
JOIN_EVERY = 8
"""The analytic expansion is tried from each pose that is the nearest yet, and every so often."""
EXTRA_EXPANSIONS = 200
"""Poses spent on finding a better manoeuvre, once there is one."""
UNFIT_RADII = 3.0
"""How far a vehicle may drive to get off ground that it should not be on."""


class ManoeuvreWorkspace(NamedTuple):
    nodes: Records
    heap: Records
    keys: Ints
    """With `costs_m`: a hash table of the least cost in each cell. Its size is a power of two."""
    costs_m: Floats


def new_workspace(budget: int) -> ManoeuvreWorkspace:
    nodes = len(MOVES) * budget + 1
    cells = 1 << (2 * nodes).bit_length()
    return ManoeuvreWorkspace(
        ManoeuvreNode.zeros(nodes), Entry.zeros(nodes), np.zeros(cells, np.int64), np.zeros(cells)
    )


@kernel
def search(problem: SearchProblem, work: ManoeuvreWorkspace) -> tuple[int, int, float]:
    """The last node, the target that it joins, and the cost beyond that of a straight line.

    The node is -1 if the budget ran out first. Without targets, the node is a refuge.
    """
    nodes, heap, targets = work.nodes, work.heap, problem.targets
    _begin(problem, work)
    start = size = empty_size()
    count, size = 1, push(heap, nodes, size, start, 0.0)
    best, joined, best_m = -1, -1, math.inf
    nearest_m, spare = math.inf, problem.request.budget
    for turn in range(problem.request.budget):
        key_m = heap[0].key
        if size == 0 or key_m >= best_m or turn > spare:
            break
        current, size = pop(heap, nodes, size)
        node = nodes[current]
        # Most moves are never followed up, so the dearest check waits until here.
        if current and not move_fits(problem, nodes[node.parent], node):
            continue
        if len(targets) == 0 and node.patch >= LANE and current and node.wall_m > 0.0:
            return current, -1, node.cost_m
        if key_m - node.cost_m < nearest_m or turn % JOIN_EVERY == 0:
            nearest_m = min(nearest_m, key_m - node.cost_m)
            target, cost_m = join_target(problem, node, best_m)
            if cost_m < best_m:
                best, joined, best_m = current, target, cost_m
                spare = min(spare, turn + EXTRA_EXPANSIONS)
        for steer, direction in MOVES:
            child = nodes[count]
            make_move(problem, node, steer, direction, child)
            slot = _slot(problem, work, child)
            if (
                child.cost_m < work.costs_m[slot]
                and price_move(problem, node, child) < work.costs_m[slot]
            ):
                child.parent, work.costs_m[slot] = current, child.cost_m
                size = push(heap, nodes, size, count, child.cost_m + _estimate_m(problem, child))
                count += 1
    return best, joined, best_m - _estimate_m(problem, nodes[0]) / HEURISTIC_WEIGHT


@stage
def _begin(problem: SearchProblem, work: ManoeuvreWorkspace) -> None:
    request, start = problem.request, work.nodes[0]
    for slot in range(len(work.keys)):
        work.keys[slot] = 0
    start.x_m, start.y_m, start.heading_rad = request.x_m, request.y_m, wrapped(request.heading_rad)
    start.cost_m, start.steer, start.parent, start.reverse = 0.0, 0.0, -1, request.reverse
    request.unfit_m = 0.0
    if not pose_fits(problem, start.x_m, start.y_m, start.heading_rad):
        request.unfit_m = UNFIT_RADII * problem.agent_type.turning_radius_m
    sin, cos = sincos(start.heading_rad)
    body = swept(problem.shape, start.x_m, start.y_m, cos, sin, 0.0)
    start.wall_m = wall_gap(problem.maps, problem.agent_type, body, ROOMY_M).size_m
    start.patch = PENALISED
    request.wall_gap_m = max(eased_gap_m(WALL_GAP_M, start.wall_m), 0.0)


@inline
def _slot(problem: SearchProblem, work: ManoeuvreWorkspace, node: ManoeuvreNode) -> int:
    per_m = 1.0 / (CELL_STEPS * STEP_RADII * problem.agent_type.turning_radius_m)
    col = math.floor((node.x_m - problem.request.x_m) * per_m) & 0xFFFF
    row = math.floor((node.y_m - problem.request.y_m) * per_m) & 0xFFFF
    turn = int((node.heading_rad + 4.0) / HEADING_CELL_RAD)
    key = ((turn * 2 + node.reverse) << 32) | (row << 16) | col
    slot, mask = (col + 251 * row + 63_029 * turn) * 2 + node.reverse, len(work.keys) - 1
    while work.keys[slot & mask] != key:
        if work.keys[slot & mask] == 0:
            work.keys[slot & mask], work.costs_m[slot & mask] = key, math.inf
        else:
            slot += 7919
    return slot & mask


@stage
def _estimate_m(problem: SearchProblem, node: ManoeuvreNode) -> float:
    sin, cos = sincos(node.heading_rad)
    least_m = math.inf if len(problem.targets) else 0.0
    for target in problem.targets:
        east_m, north_m = target.x_m - node.x_m, target.y_m - node.y_m
        distance_m = math.sqrt(east_m**2 + north_m**2) + 1e-9
        askew = 1.0 - (east_m * cos + north_m * sin) / distance_m
        least_m = min(
            least_m, distance_m + askew * problem.agent_type.turning_radius_m + target.left_m
        )
    return HEURISTIC_WEIGHT * least_m
