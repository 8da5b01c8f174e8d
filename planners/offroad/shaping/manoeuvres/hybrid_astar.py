"""Hybrid A*, forwards only, with Dubins paths as its analytic expansion.

It repairs the stretches where smoothing gives no drivable curve: tight places, given headings, and
slopes that must be taken in switchbacks. It starts from any of its *seeds* and ends on any *exit*.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bytes, Floats, Int32, Ints, Record, Records
from navcore.jobs import current_job
from navcore.kernels.heap import Entry, empty_size, pop, push
from navcore.kernels.intrinsics import is_cancelled
from navcore.kernels.jit import inline, kernel, stage
from planners.offroad.shaping.curves import (
    SHORTEST_WORD,
    WORDS,
    Arc,
    along_arc,
    arc_steps,
    dubins_path,
)
from planners.offroad.shaping.manoeuvres.pose_bins import NONE, bin_number, bin_row, new_bins
from planners.offroad.shaping.scene import (
    PlanningScene,
    class_at,
    ground_at,
    height_if_drivable,
    manoeuvre_cost,
)

TURN_RAD = 0.15
TURNS = (0, 1, -1, 3, -3)
"""A step turns by one of these multiples of TURN_RAD."""
SHORTEST_STEP_RADII = 3 * TURN_RAD
HEURISTIC_WEIGHT = 1.8
"""Weighted A*: a good path soon, rather than the best one late."""
TURNING_RADII, STEERING_RADII = 0.5, 0.1
"""What a radian of turn, and a change of steering, cost in turning radii of level ground."""
JOIN_STEPS = 7.0
"""A Dubins path to an exit is tried from within this many steps of it."""
FAN_RADII = (4.5, 2.0, 1.0)
"""From a seed, every Dubins path with these turning radii is tried to every exit. One of them is
the loop round downhill that a switchback needs, which the heuristic would try last."""
AFTER_FIRST = 600
"""How many more nodes may go into bettering the first path."""


class ArcNode(Record):
    """The end of an arc. A seed's has no length."""

    arc: Arc  # from here on; `curvature_per_m` and `length_m` are those that led here
    z_m: float
    cost: float
    key: float
    slot: Int32  # in the heap
    parent: int  # a seed holds -1 - its index
    exit: int  # NONE, or the exit that a Dubins path from the parent reaches
    word: int  # of that path; its curvature is in `arc`


class Endpoints(NamedTuple):
    """Poses to start from or to end on, each with what choosing it costs, in level metres."""

    poses: Records
    costs: Floats


class Aim(Record):
    """What the heuristic needs of an exit."""

    x_m: float
    y_m: float
    z_m: float
    cos: float
    sin: float
    cost: float


class Frontier(NamedTuple):
    aims: Records
    nodes: Records
    heap: Records
    seen: Ints
    """The bins that were expanded."""
    arcs: Records
    step_m: float
    gap_m: float
    """The clearance to keep near the seeds, which may be less than elsewhere."""


class ArcPath(NamedTuple):
    seed: int
    exit: int
    arcs: Records


class HybridAStar:
    """The searches of one trip, which may spend `nodes_in_vain` on those that fail.

    It remembers those, since a leg that is planned again often repeats them.
    """

    def __init__(self, nodes_in_vain: int) -> None:
        self.nodes_left = nodes_in_vain
        self._failed: set[tuple[object, ...]] = set()

    def find(
        self,
        scene: PlanningScene,
        seeds: Endpoints,
        exits: Endpoints,
        step_m: float,
        most_nodes: int,
        gap_m: float,
    ) -> ArcPath | None:
        arrays = (scene.limits, *seeds, *exits)
        question = (*(array.tobytes() for array in arrays), step_m, most_nodes, gap_m)
        if question in self._failed or self.nodes_left <= 0:
            return None
        found, used = _find(scene, seeds, exits, step_m, most_nodes, gap_m)
        if found is None:
            self.nodes_left -= used
            self._failed.add(question)
        return found


def _find(
    scene: PlanningScene,
    seeds: Endpoints,
    exits: Endpoints,
    step_m: float,
    most_nodes: int,
    gap_m: float,
) -> tuple[ArcPath | None, int]:
    """Arcs from a seed to an exit, unless `most_nodes` find none; and the nodes that it took."""
    nodes, job = np.empty(most_nodes + len(seeds.poses) + 2, ArcNode.dtype), current_job()
    heap = np.empty(len(nodes), Entry.dtype)
    frontier = Frontier(
        Aim.zeros(len(exits.poses)), nodes, heap, new_bins(len(nodes)), Arc.zeros(3), step_m, gap_m
    )
    last, used = _search(scene, seeds, exits, frontier, job.flag)
    job.check()
    if last == NONE:
        return None, used
    parents = nodes["parent"]
    chain = [int(parents[last])]
    while parents[chain[-1]] >= 0:
        chain.append(int(parents[chain[-1]]))
    ends = nodes["arc"][chain[::-1]]
    steps = ends[:-1].copy()
    for name in ("curvature_per_m", "length_m"):
        steps[name] = ends[name][1:]
    arcs = np.concatenate([steps, frontier.arcs])
    return ArcPath(-1 - int(parents[chain[-1]]), int(nodes["exit"][last]), arcs), used


@kernel
def _search(
    scene: PlanningScene, seeds: Endpoints, exits: Endpoints, frontier: Frontier, flag: Bytes
) -> tuple[int, int]:
    """Gives the node that reached an exit and the number of nodes. That node's Dubins path is left
    in `frontier.arcs`."""
    nodes, aims = frontier.nodes, frontier.aims
    _aim(scene, exits, aims)
    count = size = empty_size()
    for i in range(len(seeds.poses)):
        pose, node = seeds.poses[i], nodes[count]
        node.arc.x_m, node.arc.y_m, node.arc.heading_rad = pose.x_m, pose.y_m, pose.heading_rad
        node.arc.curvature_per_m, node.arc.length_m = 0.0, 0.0
        node.z_m, node.cost = ground_at(scene.ground, pose.x_m, pose.y_m)[0], seeds.costs[i]
        node.key = node.cost + _nearest_exit(scene, aims, node)[1]
        node.parent, node.exit = -1 - i, NONE
        count, size = count + 1, push(frontier.heap, nodes, size, count, node.key)

    best, stop = _try_fan(scene, seeds, exits, frontier, count), len(nodes)
    count += 2
    while size and count + len(TURNS) + 2 < stop and not is_cancelled(flag):
        index, size = pop(frontier.heap, nodes, size)
        node = nodes[index]
        if best != NONE:
            if node.key >= nodes[best].key:
                break
            stop = min(stop, count + AFTER_FIRST)
        if node.parent >= 0 and not _is_new(frontier, node.arc):
            continue
        gap_m = _gap_m(scene, seeds, frontier, node)
        # The most promising exit may be out of reach, so the others get their turns too.
        for way_out in (_nearest_exit(scene, aims, node)[0], index % len(exits.poses)):
            end = nodes[count]
            goal = exits.poses[way_out]
            away_m = math.hypot(goal.x_m - node.arc.x_m, goal.y_m - node.arc.y_m)
            if away_m > JOIN_STEPS * frontier.step_m:
                continue
            end.parent, end.exit, end.word = index, way_out, SHORTEST_WORD
            end.arc.curvature_per_m = scene.body.max_curvature_per_m
            if _try_exit(
                scene, exits, frontier, end, math.inf if best == NONE else nodes[best].key, gap_m
            ):
                best, count = count, count + 1
        for turn in TURNS:
            if _try_step(scene, frontier, index, count, turn * TURN_RAD, gap_m):
                child = nodes[count]
                child.key = child.cost + _nearest_exit(scene, aims, child)[1]
                count, size = count + 1, push(frontier.heap, nodes, size, count, child.key)
    if best != NONE:
        _join(exits, frontier, nodes[best])
    return best, count


@stage
def _try_fan(
    scene: PlanningScene, seeds: Endpoints, exits: Endpoints, frontier: Frontier, spare: int
) -> int:
    """The best Dubins path from any seed, in the node `spare` or the next one; or NONE."""
    best, least, slot = NONE, math.inf, spare
    for radii in FAN_RADII:
        for seed in range(len(seeds.poses)):
            gap_m = _gap_m(scene, seeds, frontier, frontier.nodes[seed])
            for choice in range(len(exits.poses) * WORDS):
                end = frontier.nodes[slot]
                end.parent, end.exit, end.word = seed, choice // WORDS, choice % WORDS
                end.arc.curvature_per_m = scene.body.max_curvature_per_m / radii
                if _try_exit(scene, exits, frontier, end, least, gap_m):
                    best, least, slot = slot, end.key, 2 * spare + 1 - slot
    return best


@inline
def _join(exits: Endpoints, frontier: Frontier, end: ArcNode) -> float:
    """Put the Dubins path to `end`'s exit in `frontier.arcs`; gives its length."""
    start, goal = frontier.nodes[end.parent].arc, exits.poses[end.exit]
    return dubins_path(start, goal, 1 / end.arc.curvature_per_m, end.word, frontier.arcs)


@inline
def _gap_m(scene: PlanningScene, seeds: Endpoints, frontier: Frontier, node: ArcNode) -> float:
    seed = seeds.poses[0]
    away_m = math.hypot(node.arc.x_m - seed.x_m, node.arc.y_m - seed.y_m)
    return frontier.gap_m if away_m < 2 * scene.body.half_length_m else scene.body.clearance_m


@inline
def _aim(scene: PlanningScene, exits: Endpoints, aims: Records) -> None:
    for i in range(len(aims)):
        aim, pose = aims[i], exits.poses[i]
        aim.x_m, aim.y_m, aim.cost = pose.x_m, pose.y_m, exits.costs[i]
        aim.z_m = ground_at(scene.ground, pose.x_m, pose.y_m)[0]
        aim.cos, aim.sin = math.cos(pose.heading_rad), math.sin(pose.heading_rad)


@stage
def _nearest_exit(scene: PlanningScene, aims: Records, node: ArcNode) -> tuple[int, float]:
    """The heuristic: the exit with the least estimated cost, and that cost."""
    body, arc = scene.body, node.arc
    kind = class_at(scene.ground, arc.x_m, arc.y_m)
    limits, cos, sin = scene.limits[kind], math.cos(arc.heading_rad), math.sin(arc.heading_rad)
    best, least = 0, math.inf
    for i in range(len(aims)):
        aim = aims[i]
        east, north, rise_m = aim.x_m - arc.x_m, aim.y_m - arc.y_m, aim.z_m - node.z_m
        direct_m = max(math.sqrt(east**2 + north**2), 1e-6)
        run_m = max(direct_m, rise_m / max(limits.climb, 0.01), -rise_m / max(limits.descent, 0.01))
        # Both ends should face along the way between them.
        facing = east * (cos + aim.cos) + north * (sin + aim.sin)
        turning_m = (2 - facing / direct_m) / body.max_curvature_per_m
        left = (
            manoeuvre_cost(scene, kind, run_m, rise_m)
            + (HEURISTIC_WEIGHT - 1) * run_m
            + turning_m
            + aim.cost
        )
        if left < least:
            best, least = i, left
    return best, least


@stage
def _try_step(
    scene: PlanningScene, frontier: Frontier, index: int, slot: int, turn_rad: float, gap_m: float
) -> bool:
    """Write the node that a step leads to into `slot`, if the step can be driven."""
    node, child, arc = frontier.nodes[index], frontier.nodes[slot], frontier.arcs[0]
    arc.x_m, arc.y_m, arc.heading_rad = node.arc.x_m, node.arc.y_m, node.arc.heading_rad
    arc.curvature_per_m, arc.length_m = turn_rad / frontier.step_m, frontier.step_m
    child.arc.x_m, child.arc.y_m, child.arc.heading_rad = along_arc(arc, arc.length_m)
    if frontier.seen[_bin(frontier, child.arc)[1]]:
        return False
    cost, child.z_m = _drive(scene, arc, node.z_m, gap_m)
    if arc.curvature_per_m != node.arc.curvature_per_m:
        cost += STEERING_RADII / scene.body.max_curvature_per_m
    child.arc.curvature_per_m, child.arc.length_m = arc.curvature_per_m, arc.length_m
    child.cost, child.parent, child.exit = node.cost + cost, index, NONE
    return not math.isnan(cost)


@stage
def _try_exit(
    scene: PlanningScene,
    exits: Endpoints,
    frontier: Frontier,
    end: ArcNode,
    to_beat: float,
    gap_m: float,
) -> bool:
    """Price the Dubins path from `end`'s parent to its exit; whether it is the best so far."""
    node, pose = frontier.nodes[end.parent], exits.poses[end.exit]
    end.key, z_m = node.cost + exits.costs[end.exit], node.z_m
    run_m = max(_join(exits, frontier, end), 1e-9)
    if run_m == math.inf:
        return False
    # An even grade all the way is about the least that it can cost.
    rise_m = ground_at(scene.ground, pose.x_m, pose.y_m)[0] - z_m
    kind = class_at(scene.ground, pose.x_m, pose.y_m)
    if end.key + manoeuvre_cost(scene, kind, run_m, rise_m) >= to_beat:
        return False
    for arc in frontier.arcs:
        cost, z_m = _drive(scene, arc, z_m, gap_m)
        end.key += cost
        if math.isnan(cost):
            return False
    return end.key < to_beat


@stage
def _drive(scene: PlanningScene, arc: Arc, z_m: float, gap_m: float) -> tuple[float, float]:
    """An arc's cost in level metres and the height at its end; NaN if any pose does not fit."""
    body, steps = scene.body, arc_steps(scene.body, arc)
    cost = 0.0
    for step in range(1, steps + 1):
        x_m, y_m, heading_rad = along_arc(arc, arc.length_m * step / steps)
        next_z_m = height_if_drivable(scene, x_m, y_m, heading_rad, arc.curvature_per_m, gap_m)
        if math.isnan(next_z_m):
            return math.nan, math.nan
        kind = class_at(scene.ground, x_m, y_m)
        cost, z_m = (
            cost + manoeuvre_cost(scene, kind, arc.length_m / steps, next_z_m - z_m),
            next_z_m,
        )
    tightness = arc.curvature_per_m / body.max_curvature_per_m
    return cost + TURNING_RADII * tightness**2 * arc.length_m, z_m


@stage
def _bin(frontier: Frontier, arc: Arc) -> tuple[int, int]:
    """Its number, and its row in `seen`."""
    heading = int(arc.heading_rad % math.tau / TURN_RAD)
    number = bin_number(arc.x_m, arc.y_m, heading, frontier.step_m, 1)
    return number, bin_row(frontier.seen, number)


@inline
def _is_new(frontier: Frontier, arc: Arc) -> bool:
    number, row = _bin(frontier, arc)
    known, frontier.seen[row] = frontier.seen[row], number
    return known == 0
