"""The motion primitives of the Hybrid A* search, their costs, and its analytic expansion."""

import math
from typing import NamedTuple

from navcore.arrays import Int32, Record, Records
from navcore.kernels.geometry import Box, wrapped
from navcore.kernels.jit import inline, stage
from navsim.crowd.avoidance.manoeuvring.surroundings import (
    SOLID,
    ManoeuvreRequest,
    PatchMap,
    Target,
    worst_patch,
)
from navsim.crowd.kernels.boxes import Shape, swept
from navsim.crowd.kernels.records import AgentType, Maps, Tuning
from navsim.crowd.maps.forces import grade_cost_at, wall_gap
from planners.offroad.shaping.scene import PlanningScene, height_if_fits
from plant.tracking.knots import Curve, curve_to, direction_on, point_on
from plant.trig import arctan, sincos
from terrain.sampling import surface_at

JOIN_RADII = 4.0
USED_LOCK = 0.88
STEP_RADII = 0.33
GROUND_CHECKS = 3
"""In each step."""
WALL_GAP_M, ROOMY_M = 0.3, 1.0

# Costs, in metres of plain driving: for each metre, or else in turning radii.
PATCH_COSTS = (math.inf, 12.0, 1.5, 1.5, 0.0)
REVERSING, TIGHT, ON_WALL, LEFT_SIDE = 1.5, 0.5, 10.0, 0.15
TURNING, TURNING_AT_SPEED = 0.3, 5.0
CUSP_RADII, STEERING_RADII = 1.5, 0.2
FORCE_PER_COST = 400.0
"""A gain of this size makes a metre at a grade cost or a risk of 1 count double."""


class ManoeuvreNode(Record):
    x_m: float
    y_m: float
    heading_rad: float
    cost_m: float
    steer: float  # of the move that led here
    wall_m: float  # the gap to the nearest wall
    parent: Int32
    slot: Int32  # in the heap
    patch: Int32  # the worst that the move ended on
    reverse: bool


class SearchProblem(NamedTuple):
    maps: Maps
    scene: PlanningScene
    """The planner's, which judges the ground under the wheels."""
    tuning: Tuning
    agent_type: AgentType
    shape: Shape
    request: ManoeuvreRequest
    around: PatchMap
    targets: Records


@inline
def _arc(node: ManoeuvreNode, curvature: float, ahead_m: float) -> tuple[float, float, float]:
    turn_rad = curvature * ahead_m
    sin, cos = sincos(wrapped(node.heading_rad + 0.5 * turn_rad))
    chord_m = ahead_m * (1.0 - turn_rad * turn_rad / 24.0)
    return node.x_m + chord_m * cos, node.y_m + chord_m * sin, wrapped(node.heading_rad + turn_rad)


@inline
def _turning_cost(problem: SearchProblem) -> float:
    """A sharp turn costs a fast vehicle its speed."""
    return (
        TURNING
        + TURNING_AT_SPEED * (problem.request.speed_mps / problem.agent_type.cruise_mps) ** 2
    )


@inline
def make_move(
    problem: SearchProblem,
    node: ManoeuvreNode,
    steer: float,
    direction: float,
    child: ManoeuvreNode,
) -> None:
    """The child's pose, and its cost on open ground."""
    radius_m = problem.agent_type.turning_radius_m
    step_m = STEP_RADII * radius_m
    child.x_m, child.y_m, child.heading_rad = _arc(
        node, steer * USED_LOCK / radius_m, direction * step_m
    )
    child.steer, child.reverse = steer, direction < 0.0
    turning = _turning_cost(problem)
    child.cost_m = node.cost_m + step_m * (1.0 + turning * steer**2 + REVERSING * child.reverse)
    child.cost_m += radius_m * STEERING_RADII * turning * (steer - node.steer) ** 2
    if child.reverse != node.reverse and (node.parent >= 0 or problem.request.speed_mps > 0.0):
        child.cost_m += radius_m * CUSP_RADII


@stage
def price_move(problem: SearchProblem, node: ManoeuvreNode, child: ManoeuvreNode) -> float:
    """Add what the ground and the other vehicles make a move cost, and give the sum."""
    radius_m, parts = problem.agent_type.turning_radius_m, 1 + int(2.5 * abs(child.steer) + 0.5)
    part_m = STEP_RADII * radius_m / parts * (-1.0 if child.reverse else 1.0)
    curvature, child.wall_m = child.steer * USED_LOCK / radius_m, node.wall_m
    for part in range(parts):
        x_m, y_m, heading_rad = _arc(node, curvature, part * part_m)
        sin, cos = sincos(wrapped(heading_rad + 0.5 * curvature * part_m))
        sweep = swept(problem.shape, x_m, y_m, cos, sin, part_m)
        per_m, child.wall_m, child.patch = _extra_cost(problem, sweep, child.reverse, child.wall_m)
        child.cost_m += per_m * abs(part_m)
        if per_m == math.inf:
            break
    return child.cost_m


@stage
def _extra_cost(
    problem: SearchProblem, sweep: Box, reverse: bool, wall_m: float
) -> tuple[float, float, int]:
    """The extra cost for each metre, the gap to the walls and the worst patch.

    Only a body that is on a wall already, `wall_m` being negative, may go on over it.
    """
    maps, agent_type, tuning = problem.maps, problem.agent_type, problem.tuning
    patch = worst_patch(problem.around, sweep, reverse)
    if patch == SOLID:
        return math.inf, wall_m, patch
    gap_m = wall_gap(maps, agent_type, sweep, ROOMY_M).size_m
    if wall_m >= 0.0 and gap_m < problem.request.wall_gap_m:
        return math.inf, gap_m, patch
    per_m = PATCH_COSTS[patch] + TIGHT * (gap_m < ROOMY_M) + ON_WALL * (gap_m < 0.0)

    force = tuning.grade_gain * grade_cost_at(maps, agent_type, sweep.x_m, sweep.y_m) ** 4
    force += tuning.surface_soft_gain * surface_at(maps.ground, sweep.x_m, sweep.y_m).risk
    return per_m + force / FORCE_PER_COST + LEFT_SIDE * _is_left(problem, sweep), gap_m, patch


@stage
def pose_fits(problem: SearchProblem, x_m: float, y_m: float, heading_rad: float) -> bool:
    """Whether the planner would allow the pose. Close to a start that it would not, any will do,
    or the vehicle could never leave."""
    request = problem.request
    if not math.isnan(height_if_fits(problem.scene, x_m, y_m, heading_rad, 0.0)):
        return True
    return (x_m - request.x_m) ** 2 + (y_m - request.y_m) ** 2 < request.unfit_m**2


@inline
def move_fits(problem: SearchProblem, parent: ManoeuvreNode, node: ManoeuvreNode) -> bool:
    radius_m = problem.agent_type.turning_radius_m
    part_m = STEP_RADII * radius_m / GROUND_CHECKS * (-1.0 if node.reverse else 1.0)
    for part in range(GROUND_CHECKS, 0, -1):
        x_m, y_m, heading_rad = _arc(parent, node.steer * USED_LOCK / radius_m, part * part_m)
        if not pose_fits(problem, x_m, y_m, heading_rad):
            return False
    return True


@inline
def _is_left(problem: SearchProblem, sweep: Box) -> bool:
    """Of the line to the first target. When all keep right, oncoming streams form lanes."""
    if len(problem.targets) == 0:
        return False
    request, target = problem.request, problem.targets[0]
    east_m, north_m = target.x_m - request.x_m, target.y_m - request.y_m
    left = east_m * (sweep.y_m - request.y_m) - north_m * (sweep.x_m - request.x_m)
    return left > sweep.half_width_m * math.hypot(east_m, north_m)


@inline
def _bend(node: ManoeuvreNode, target: Target, radius_m: float) -> tuple[float, float, float]:
    """For a cubic to the target: its chord, its sharpest turn as a share of `USED_LOCK`, and
    the heading in which it arrives."""
    sin, cos = sincos(node.heading_rad)
    east_m, north_m = target.x_m - node.x_m, target.y_m - node.y_m
    ahead_m, left_m = east_m * cos + north_m * sin, north_m * cos - east_m * sin
    chord_m = math.sqrt(ahead_m**2 + left_m**2)
    if ahead_m <= abs(left_m) or chord_m > JOIN_RADII * radius_m:
        return chord_m, math.inf, 0.0
    leave = -arctan(left_m / ahead_m)
    chord_rad = node.heading_rad - leave
    arrive = -leave if math.isnan(target.heading_rad) else wrapped(target.heading_rad - chord_rad)
    sharpest = max(abs(4.0 * leave + 2.0 * arrive), abs(2.0 * leave + 4.0 * arrive)) / chord_m
    if abs(arrive) > 0.25 * math.pi:
        sharpest = math.inf
    return chord_m, sharpest * radius_m / USED_LOCK, chord_rad + arrive


@stage
def join_target(problem: SearchProblem, node: ManoeuvreNode, best_m: float) -> tuple[int, float]:
    """Try a smooth curve to the most promising target; gives it, and the whole cost."""
    radius_m, chosen, cost_m = problem.agent_type.turning_radius_m, -1, math.inf
    turning = _turning_cost(problem)
    for index in range(len(problem.targets)):
        target = problem.targets[index]
        chord_m, steer, _ = _bend(node, target, radius_m)
        total_m = chord_m * (1.0 + 0.5 * turning * steer**2) + target.left_m
        if steer <= 1.0 and total_m < cost_m:
            chosen, cost_m = index, total_m
    cost_m += node.cost_m + radius_m * CUSP_RADII * node.reverse
    if cost_m >= best_m:
        return -1, math.inf
    target = problem.targets[chosen]
    chord_m, _, arrive_rad = _bend(node, target, radius_m)
    curve = curve_to(target.x_m - node.x_m, target.y_m - node.y_m, node.heading_rad, arrive_rad)
    parts = math.ceil(GROUND_CHECKS * chord_m / (STEP_RADII * radius_m))
    cost_m += _curve_cost_m(problem, node, curve, parts, best_m - cost_m)
    for part in range(1, parts + 1 if cost_m < best_m else 0):
        point, heading_rad = point_on(curve, part / parts), direction_on(curve, part / parts)
        if not pose_fits(problem, node.x_m + point.real, node.y_m + point.imag, heading_rad):
            return -1, math.inf
    return chosen, cost_m


@inline
def _curve_cost_m(
    problem: SearchProblem, node: ManoeuvreNode, curve: Curve, parts: int, most_m: float
) -> float:
    start, wall_m, extra_m = 0j, node.wall_m, 0.0
    reverse = bool(0)  # a literal would have `_extra_cost` compiled a second time
    for part in range(1, parts + 1):
        end = point_on(curve, part / parts)
        east_m, north_m = end.real - start.real, end.imag - start.imag
        part_m = math.sqrt(east_m**2 + north_m**2)
        x_m, y_m = node.x_m + start.real, node.y_m + start.imag
        sweep = swept(problem.shape, x_m, y_m, east_m / part_m, north_m / part_m, part_m)
        per_m, wall_m, _ = _extra_cost(problem, sweep, reverse, wall_m)
        start, extra_m = end, extra_m + per_m * part_m
        if extra_m >= most_m:
            return math.inf
    return extra_m
