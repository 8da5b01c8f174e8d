"""Artificial potential fields: the forces of walls, grades and surfaces, per unit of mass."""

import math

from navcore.kernels.geometry import Box
from navcore.kernels.jit import inline, stage
from navsim.crowd.kernels.boxes import footprint, shape_of, swept
from navsim.crowd.kernels.records import (
    DRIVING,
    FIRST_GROUND_LAYER,
    KNOWN_OBSTACLES,
    AgentType,
    Maps,
    Tuning,
    World,
)
from navsim.crowd.maps.blocked import WallGap, gap_within
from plant.governors import modulation
from plant.records import Fleet
from plant.tracking.knots import position_at
from plant.trig import clamp
from terrain.sampling import bilinear, cell_at, surface_at

LEAST_GAP_M = 0.25
"""The barrier grows without bound; it is held at its value here."""
SIGMOID_WIDTHS = 8.0
"""The hard barrier's range, in widths of its sigmoid."""
RISK_ONSET, RISK_WIDTH = 0.7, 0.08
"""Where the surface's hard force is half grown, and how quickly it grows."""
TOLERATED_M = 0.1
"""A vehicle may be this much closer to a wall than its path is, and feel nothing."""
MOST_BRAKING_SHARE = 0.7
"""The barriers never cancel more of the goal's pull, so that they cannot stall a vehicle."""


@inline
def barrier_slope(gap_m: float, range_m: float) -> float:
    """The derivative of b(d) = -(d - range)² ln(d / range); 0 beyond the range."""
    gap_m = clamp(gap_m, min(LEAST_GAP_M, range_m), range_m)
    return -(gap_m - range_m) * (2.0 * math.log(gap_m / range_m) + (gap_m - range_m) / gap_m)


@inline
def _sigmoid(x: float) -> float:
    return 1.0 / (1.0 + math.exp(-x))


@stage
def wall_gap(maps: Maps, agent_type: AgentType, body: Box, within_m: float) -> WallGap:
    """To the nearest cell that the vehicle takes for a wall."""
    ground = gap_within(maps.room[agent_type.wall_layer], maps.ground.cells, body, within_m)
    obstacle = gap_within(maps.room[KNOWN_OBSTACLES], maps.ground.cells, body, within_m)
    return ground if ground.size_m < obstacle.size_m else obstacle


@stage
def _gaps(maps: Maps, agent_type: AgentType, tuning: Tuning, body: Box) -> tuple[WallGap, WallGap]:
    """To the walls, and to infeasible ground."""
    steep = maps.room[FIRST_GROUND_LAYER + agent_type.layer]
    return (
        wall_gap(maps, agent_type, body, tuning.barrier_range_m),
        gap_within(steep, maps.ground.cells, body, tuning.hard_range_m),
    )


@inline
def _barriers(tuning: Tuning, wall_m: float, steep_m: float) -> tuple[float, float]:
    """The barrier of the walls and the hard one of infeasible ground, for gains of 1."""
    hard = _sigmoid(SIGMOID_WIDTHS * (0.5 - steep_m / tuning.hard_range_m))
    return -barrier_slope(wall_m, tuning.barrier_range_m), hard


@stage
def barrier_force(
    maps: Maps, agent_type: AgentType, tuning: Tuning, body: Box
) -> tuple[float, float]:
    """East and north."""
    wall, steep = _gaps(maps, agent_type, tuning, body)
    soft, hard = _barriers(tuning, wall.size_m, steep.size_m)
    soft, hard = soft * tuning.barrier_gain, hard * tuning.hard_gain
    return soft * wall.east + hard * steep.east, soft * wall.north + hard * steep.north


@inline
def grade_cost_at(maps: Maps, agent_type: AgentType, x_m: float, y_m: float) -> float:
    return bilinear(maps.grade_cost[agent_type.layer], *cell_at(maps.ground.cells, x_m, y_m))[0]


@stage
def _costs_at(maps: Maps, agent_type: AgentType, x_m: float, y_m: float) -> tuple[float, float]:
    return grade_cost_at(maps, agent_type, x_m, y_m), surface_at(maps.ground, x_m, y_m).risk


@stage
def soft_force(maps: Maps, agent_type: AgentType, tuning: Tuning, body: Box) -> tuple[float, float]:
    """East and north: the grade force, and the surface's soft and hard forces.

    Gradients are taken over a body's length each way, so that a bump smaller than the vehicle
    does not turn it.
    """
    x_m, y_m, base_m = body.x_m, body.y_m, 2.0 * body.half_length_m
    west, east = (
        _costs_at(maps, agent_type, x_m - base_m, y_m),
        _costs_at(maps, agent_type, x_m + base_m, y_m),
    )
    south = _costs_at(maps, agent_type, x_m, y_m - base_m)
    north = _costs_at(maps, agent_type, x_m, y_m + base_m)
    risk_east, risk_north = east[1] - west[1], north[1] - south[1]
    per_risk = tuning.surface_soft_gain / (2.0 * base_m)
    if risk_east != 0.0 or risk_north != 0.0:
        worst = max(west[1], east[1], south[1], north[1])
        hard = tuning.surface_hard_gain * _sigmoid((worst - RISK_ONSET) / RISK_WIDTH)
        per_risk += hard / math.hypot(risk_east, risk_north)
    per_grade = tuning.grade_gain / (2.0 * base_m)
    return (
        -per_grade * (east[0] - west[0]) - per_risk * risk_east,
        -per_grade * (north[0] - south[0]) - per_risk * risk_north,
    )


@stage
def update_forces(world: World, fleet: Fleet, maps: Maps, first: int, stop: int) -> None:
    """Update the part of the force on each vehicle that its path does not already allow for.

    A path was shaped by the barriers at their constant gains. What is left acts on a vehicle
    that is off its path, that is close to tipping, or whose gains the net has changed.
    """
    tuning = world.tuning
    for i in range(first, stop):
        agent, state, stats = world.agents[i], fleet.states[i], world.vehicle_stats[i]
        if not state.active:
            continue
        agent_type, model = world.agent_types[state.vehicle], fleet.models[state.vehicle]
        body = footprint(model, state)
        stats.grade_cost = max(
            stats.grade_cost, grade_cost_at(maps, agent_type, body.x_m, body.y_m)
        )
        agent.push_mps2 = agent.shift_m = 0.0
        if agent.phase != DRIVING or state.distance_m < stats.unforced_until_m:
            continue
        piece = agent.follower.piece
        knot, (x_m, y_m) = world.knots[piece], position_at(world.knots, piece, agent.follower.s_m)
        planned = swept(shape_of(model), x_m, y_m, state.cos_heading, state.sin_heading, 0.0)
        wall, steep = _gaps(maps, agent_type, tuning, body)
        planned_wall, planned_steep = _gaps(maps, agent_type, tuning, planned)
        allowed_for = _barriers(tuning, planned_wall.size_m, planned_steep.size_m)
        felt = _barriers(
            tuning,
            min(wall.size_m + TOLERATED_M, planned_wall.size_m),
            min(steep.size_m + TOLERATED_M, planned_steep.size_m),
        )
        tipping = modulation(state.load_transfer, tuning.tip_onset, tuning.tip_gain)
        soft = agent.barrier_gain * felt[0] - tuning.barrier_gain * allowed_for[0]
        hard = tuning.hard_gain * (tipping * felt[1] - allowed_for[1])
        east, north = soft * wall.east + hard * steep.east, soft * wall.north + hard * steep.north
        ahead = (east * knot.cos + north * knot.sin) * (-1.0 if knot.reverse else 1.0)
        pull = agent.goal_gain * max(knot.speed_mps, 0.0)
        agent.push_mps2 = clamp(ahead, -MOST_BRAKING_SHARE * pull, 0.0)
        # The goal's pull is a spring, which a steady force stretches this far.
        shift_m = tuning.steer_share * (north * knot.cos - east * knot.sin) / tuning.goal_gain**2
        agent.shift_m = clamp(shift_m, -0.5 * tuning.margin_m, 0.5 * tuning.margin_m)
