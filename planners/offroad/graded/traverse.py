"""Routes within the user's own grade and side slope, by Hybrid A* over the whole leg.

Eight neighbours cannot traverse a bank of 20% at 10%, and know nothing of where a switchback has
room to turn. So this searches poses. Besides its fixed turns, each node tries the headings at which
the ground ahead just keeps the grade, as a surveyor pegs out a grade line. The heuristic is
Dijkstra's cost to the goal on a lattice, where a steep move is as long as its zigzag would be.
Costs are in level metres, less the potential, so that none is negative.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bytes, Float32s, Floats, Int32, Ints, Record, Records
from navcore.jobs import current_job
from navcore.kernels.geometry import turn_between
from navcore.kernels.heap import Entry, empty_size, pop, push
from navcore.kernels.intrinsics import is_cancelled
from navcore.kernels.jit import inline, kernel, stage
from planners.offroad.shaping.curves import (
    SHORTEST_WORD,
    Arc,
    along_arc,
    arc_poses,
    arc_steps,
    dubins_path,
)
from planners.offroad.shaping.manoeuvres.pose_bins import NONE, bin_number, bin_row, new_bins
from planners.offroad.shaping.scene import (
    PlanningScene,
    Pose,
    attitude,
    class_at,
    cost_of,
    height_if_drivable,
)
from terrain.sampling import bilinear, cell_at

HEADINGS = 42
TURNS_RAD = (0.0, 0.15, -0.15, 0.45, -0.45, 1.2, -1.2, 2.4, -2.4)
"""Those that do not fit into a step are left out."""
SHORTEST_STEP_RADII = 0.5
STEPS_PER_CELL = 6
"""A longer step could not follow a contour over the creases between cells."""
BLOCK_BINS, BLOCK_HEADINGS, BLOCK_NODES = 7, 14, 10
LATER = 1e9
"""A block is this many bins a side, and one of this many headings. Once this many of its nodes are
expanded, the rest wait until last: a dead end is then left soon, and a narrow way still found."""
PEGGED_SHARE = 0.96
"""Of the grade limit; the rest allows for ground that is not a plane."""
TURNING_RADII = 1.0
"""What a radian of turn costs, in turning radii."""
LEAST_COST = 0.05
"""Added to each metre, so that a descent that recovers all it needs still takes a short way."""
JOIN_STEPS, JOIN_RADII = 2.0, 3.0
"""The goal is tried from within this many steps and this many turning radii more."""
POSES_PER_NODE = 12
"""A search also ends once it has checked this many poses for each node that it has room for."""


class StepNode(Record):
    """The end of a step, which is a turn and then a straight."""

    x_m: float
    y_m: float
    z_m: float
    heading_rad: float
    turn_rad: float
    cost: float
    bin: int
    slot: Int32  # in the heap
    parent: Int32


class CostToGo(NamedTuple):
    """On every `stride`-th cell of a window of the raster, which also bounds the search."""

    costs: Float32s
    top: int
    left: int
    stride: int


class SearchBudget(NamedTuple):
    """Of one search."""

    weight: float
    """On the heuristic: weighted A* finds a good way soon, rather than the best one late."""
    nodes: int


class TraverseSearch(NamedTuple):
    to_go: CostToGo
    potential: float
    """In level metres per metre of rise."""
    step_m: float
    weight: float
    bins: Ints
    keys: Floats
    """For each bin, the least so far, or -1 once it is expanded. For a block, its count."""
    nodes: Records
    heap: Records
    arcs: Records
    """Scratch space for three."""
    poses_checked: Ints


def step_length_m(scene: PlanningScene) -> float:
    shortest_m = SHORTEST_STEP_RADII / float(scene.body.max_curvature_per_m)
    return max(float(scene.body.cell_m) / STEPS_PER_CELL, shortest_m)


def traversed(
    scene: PlanningScene,
    to_go: CostToGo,
    potential: float,
    budget: SearchBudget,
    starts: Records,
    goal: Pose,
) -> Records | None:
    """Poses from one of the `starts` to the goal, whose heading is NaN if it is free."""
    nodes, heap = np.empty(budget.nodes, StepNode.dtype), np.empty(budget.nodes, Entry.dtype)
    bins, scratch = new_bins(budget.nodes), (Arc.zeros(3), np.zeros(1, np.int64))
    search = TraverseSearch(
        to_go,
        potential,
        step_length_m(scene),
        budget.weight,
        bins,
        np.zeros(len(bins)),
        nodes,
        heap,
        *scratch,
    )
    job = current_job()
    chain = [_search(scene, search, starts, goal, job.flag)]
    job.check()
    if chain[0] == NONE:
        return None
    while (parent := int(nodes["parent"][chain[-1]])) != NONE:
        chain.append(parent)
    arcs, last = Arc.zeros(2 * len(chain) + 1), Pose.zeros(1)
    _lay_arcs(scene, search, nodes[chain[::-1]], goal, arcs, last)
    return np.concatenate([arc_poses(scene.body, arcs), last])


@kernel
def _search(
    scene: PlanningScene, search: TraverseSearch, starts: Records, goal: Pose, flag: Bytes
) -> int:
    """Gives the first node from which the goal can be joined."""
    nodes, keys = search.nodes, search.keys
    count = size = empty_size()
    for pose in starts:
        node = nodes[count]
        node.x_m, node.y_m, node.heading_rad = pose.x_m, pose.y_m, pose.heading_rad
        node.z_m = attitude(scene, pose.x_m, pose.y_m, 1.0, 0.0)[0]
        node.turn_rad, node.cost, node.parent, node.bin = 0.0, 0.0, NONE, NONE
        count, size = count + 1, push(search.heap, nodes, size, count, 0.0)

    most, most_poses = len(nodes) - len(TURNS_RAD) - 2, POSES_PER_NODE * len(nodes)
    while size and count < most and search.poses_checked[0] < most_poses and not is_cancelled(flag):
        popped = search.heap[0].key
        index, size = pop(search.heap, nodes, size)
        node = nodes[index]
        if node.bin != NONE:
            if keys[node.bin] < 0.0:
                continue
            if popped < LATER and _is_crowded(search, node):
                size = push(search.heap, nodes, size, index, popped + LATER)
                continue
            keys[node.bin] = -1.0
        if _aim_at(scene, search, node, goal) and _drive(scene, search, 3, node.z_m)[0] >= 0.0:
            return index
        for turn_rad in TURNS_RAD + _pegged_turns(scene, node):
            key = _try_step(scene, search, node, turn_rad, nodes[count])
            if key > 0.0:
                nodes[count].parent, keys[nodes[count].bin] = index, key
                count, size = count + 1, push(search.heap, nodes, size, count, key)
    return NONE


@stage
def _pegged_turns(scene: PlanningScene, node: StepNode) -> tuple[float, float]:
    """The least turns onto a heading that climbs, and that descends, at the limit; else NaN."""
    cos, sin = math.cos(node.heading_rad), math.sin(node.heading_rad)
    _, along, side = attitude(scene, node.x_m, node.y_m, cos, sin)
    grade, slope = PEGGED_SHARE * scene.limits[0].asked_grade, math.hypot(along, side)
    if slope <= grade:
        return math.nan, math.nan
    off_uphill, up = math.atan2(side, along), math.acos(grade / slope)
    return off_uphill - math.copysign(up, side), off_uphill - math.copysign(math.pi - up, side)


@stage
def _lay_step(
    scene: PlanningScene, search: TraverseSearch, node: StepNode, turn_rad: float
) -> bool:
    """Put the turn and the straight into `search.arcs`; false if the turn does not fit."""
    body, turn, straight = scene.body, search.arcs[0], search.arcs[1]
    is_gentle = abs(turn_rad) <= SHORTEST_STEP_RADII
    wanted_per_m = body.easy_curvature_per_m if is_gentle else 0.8 * body.max_curvature_per_m
    turn.x_m, turn.y_m, turn.heading_rad = node.x_m, node.y_m, node.heading_rad
    turn.length_m = min(abs(turn_rad) / wanted_per_m, search.step_m)
    turn.curvature_per_m = turn_rad / turn.length_m if turn.length_m > 0.0 else 0.0
    straight.x_m, straight.y_m, straight.heading_rad = along_arc(turn, turn.length_m)
    straight.curvature_per_m, straight.length_m = 0.0, search.step_m - turn.length_m
    return abs(turn_rad) <= search.step_m * body.max_curvature_per_m


@stage
def _try_step(
    scene: PlanningScene, search: TraverseSearch, node: StepNode, turn_rad: float, child: StepNode
) -> float:
    """Fill in `child`, and give its key if it is the best in its bin so far; else NaN."""
    if not _lay_step(scene, search, node, turn_rad):
        return math.nan
    straight, to_go = search.arcs[1], search.to_go
    child.x_m, child.y_m, child.heading_rad = along_arc(straight, straight.length_m)
    row, col = cell_at(scene.ground.cells, child.x_m, child.y_m)
    row, col = (row - to_go.top) / to_go.stride, (col - to_go.left) / to_go.stride
    if not (-0.5 <= row <= to_go.costs.shape[0] and -0.5 <= col <= to_go.costs.shape[1]):
        return math.nan
    number, child.bin = _bin_of(search, child, 1, HEADINGS)
    to_beat = search.keys[child.bin]
    if to_beat < 0.0:
        return math.nan
    cost, child.z_m = _drive(scene, search, 2, node.z_m)
    child.cost, child.turn_rad = node.cost + cost, turn_rad
    key = child.cost + search.weight * bilinear(to_go.costs, row, col)[0]
    if not key < (to_beat or math.inf):
        return math.nan
    search.bins[child.bin] = number
    return key


@inline
def _is_crowded(search: TraverseSearch, node: StepNode) -> bool:
    """Count the node in its block."""
    number, row = _bin_of(search, node, BLOCK_BINS, BLOCK_HEADINGS)
    search.bins[row], search.keys[row] = number, search.keys[row] + 1.0
    return search.keys[row] > BLOCK_NODES


@inline
def _bin_of(search: TraverseSearch, node: StepNode, side: int, headings: int) -> tuple[int, int]:
    """Of a bin, or of a block with this `side`: its number, and its row in the table or the row
    that it would take."""
    heading = int(node.heading_rad / math.tau % 1 * headings)
    number = bin_number(node.x_m, node.y_m, heading, search.step_m, side)
    return number, bin_row(search.bins, number)


@stage
def _aim_at(scene: PlanningScene, search: TraverseSearch, node: StepNode, goal: Pose) -> bool:
    """Put a way to a goal that is near into `search.arcs`: one arc, or a Dubins path."""
    east, north, arcs = goal.x_m - node.x_m, goal.y_m - node.y_m, search.arcs
    away_m, radius_m = math.hypot(east, north), 1 / scene.body.max_curvature_per_m
    near_m = JOIN_STEPS * search.step_m + JOIN_RADII * radius_m
    if away_m > near_m:
        return False
    first = arcs[0]
    first.x_m, first.y_m, first.heading_rad = node.x_m, node.y_m, node.heading_rad
    if not math.isnan(goal.heading_rad):
        return dubins_path(first, goal, radius_m * (1 + 1e-9), SHORTEST_WORD, arcs) < 3 * near_m
    off_rad = turn_between(node.heading_rad, math.atan2(north, east))
    first.curvature_per_m = 2 * math.sin(off_rad) / max(away_m, 1e-9)
    first.length_m = away_m * off_rad / math.sin(off_rad) if abs(off_rad) > 1e-9 else away_m
    for i in range(1, 3):
        arcs[i].x_m, arcs[i].y_m, arcs[i].heading_rad = along_arc(first, first.length_m)
        arcs[i].curvature_per_m, arcs[i].length_m = 0.0, 0.0
    return abs(off_rad) < 0.5 * math.pi and abs(first.curvature_per_m) * radius_m <= 1.0


@stage
def _drive(
    scene: PlanningScene, search: TraverseSearch, count: int, z_m: float
) -> tuple[float, float]:
    """The cost of the first `count` arcs, and the last height; NaN if any pose does not fit."""
    body, cost = scene.body, 0.0
    for i in range(count):
        arc = search.arcs[i]
        steps, bend = arc_steps(body, arc), arc.curvature_per_m
        for step in range(0 if bend else 1, steps + 1 if steps else 0):
            x_m, y_m, heading_rad = along_arc(arc, arc.length_m * step / steps)
            next_z_m = height_if_drivable(scene, x_m, y_m, heading_rad, bend, body.clearance_m)
            search.poses_checked[0] += 1
            if math.isnan(next_z_m):
                return math.nan, math.nan
            if step:
                cost += _level_m(scene, search, x_m, y_m, arc.length_m / steps, next_z_m - z_m)
            z_m = next_z_m
        cost += TURNING_RADII * abs(bend) * arc.length_m / body.max_curvature_per_m
    return cost, z_m


@inline
def _level_m(
    scene: PlanningScene,
    search: TraverseSearch,
    x_m: float,
    y_m: float,
    run_m: float,
    rise_m: float,
) -> float:
    cost = cost_of(scene.rates, class_at(scene.ground, x_m, y_m), run_m, rise_m)
    return max(cost * scene.body.per_level - search.potential * rise_m, 0.0) + LEAST_COST * run_m


@kernel
def _lay_arcs(
    scene: PlanningScene,
    search: TraverseSearch,
    chain: Records,
    goal: Pose,
    arcs: Records,
    last: Records,
) -> None:
    """Two arcs for each step and three to the goal, and the pose at their end."""
    for i in range(len(chain) - 1):
        _lay_step(scene, search, chain[i], chain[i + 1].turn_rad)
        arcs[2 * i], arcs[2 * i + 1] = search.arcs[0], search.arcs[1]
    _aim_at(scene, search, chain[len(chain) - 1], goal)
    for i in range(3):
        arcs[len(arcs) - 3 + i] = search.arcs[i]
    end = search.arcs[2]
    last[0].x_m, last[0].y_m, last[0].heading_rad = along_arc(end, end.length_m)
