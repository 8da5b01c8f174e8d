"""The inputs of the coefficient net, a perceptron that adjusts the potential field's gains."""

import math
from typing import NamedTuple

from navcore.arrays import Floats, Ints
from navcore.kernels.jit import kernel, stage
from navsim.crowd.kernels.boxes import footprint
from navsim.crowd.kernels.records import DRIVING, Maps, World
from navsim.crowd.maps.forces import grade_cost_at, wall_gap
from plant.records import Fleet
from plant.tracking.knots import piece_at, position_at
from plant.tracking.path_follower import look_ahead_m
from terrain.sampling import given_or, surface_at

GAINS = 3
SAMPLES = 4
LEAST_GAIN = 0.1


class Features(NamedTuple):
    clearance: float
    """From the body to the nearest wall, in metres, up to the barrier's range."""
    carrot_distance: float
    """To the carrot: the look-ahead point on the path."""
    carrot_cos: float
    """With `carrot_sin`: the carrot's direction from the heading."""
    carrot_sin: float
    carrot_against_normal: float
    """The cosine between that direction and the one that leads away from the wall."""
    worst_grip: float
    surface_risk: float
    grade_cost: float


FEATURES = Features._fields


@stage
def features_of(world: World, fleet: Fleet, maps: Maps, i: int) -> Features:
    state, follower, knots = fleet.states[i], world.agents[i].follower, world.knots
    model, agent_type = fleet.models[state.vehicle], world.agent_types[state.vehicle]
    ahead_m = look_ahead_m(model, state, world.tuning.look_ahead_s, world.clock.step_s)
    s_m = min(follower.s_m + ahead_m, knots[follower.last].s_m)
    x_m, y_m = position_at(
        knots, piece_at(knots, follower.piece, follower.first, follower.last, s_m), s_m
    )
    east_m, north_m = x_m - state.x_m, y_m - state.y_m
    distance_m = math.hypot(east_m, north_m)
    east, north = east_m / max(distance_m, 1e-9), north_m / max(distance_m, 1e-9)
    grip, risk, grade_cost = math.inf, 0.0, 0.0
    for sample in range(SAMPLES + 1):
        x_m, y_m = state.x_m + east_m * sample / SAMPLES, state.y_m + north_m * sample / SAMPLES
        surface = surface_at(maps.ground, x_m, y_m)
        grip, risk = min(grip, given_or(surface.grip, model.default_grip)), max(risk, surface.risk)
        grade_cost = max(grade_cost, grade_cost_at(maps, agent_type, x_m, y_m))
    wall = wall_gap(maps, agent_type, footprint(model, state), world.tuning.barrier_range_m)
    return Features(
        wall.size_m,
        distance_m,
        east * state.cos_heading + north * state.sin_heading,
        north * state.cos_heading - east * state.sin_heading,
        east * wall.east + north * wall.north,
        grip,
        risk,
        grade_cost,
    )


@kernel
def apply_net(
    world: World,
    fleet: Fleet,
    maps: Maps,
    chosen: Ints,
    sizes: Ints,
    weights: Floats,
    units: Floats,
    first: int,
    stop: int,
) -> None:
    """`weights` has each unit's bias and then its weights. `units` is scratch, of two rows."""
    tuning, layers = world.tuning, len(sizes) - 1
    for i in range(first, stop):
        agent = world.agents[i]
        if agent.phase != DRIVING:
            continue
        features, at = features_of(world, fleet, maps, i), 0
        for unit in range(len(chosen)):
            units[0, unit] = features[chosen[unit]]
        for layer in range(layers):
            for unit in range(sizes[layer + 1]):
                total = weights[at]
                for source in range(sizes[layer]):
                    total += weights[at + 1 + source] * units[layer & 1, source]
                at += 1 + sizes[layer]
                units[~layer & 1, unit] = math.tanh(total) if layer + 1 < layers else total
        offsets = units[layers & 1]
        agent.barrier_gain = max(tuning.barrier_gain + offsets[0], 0.0)
        agent.goal_gain = max(tuning.goal_gain + offsets[1], LEAST_GAIN)
        agent.damping = max(tuning.damping + offsets[2], LEAST_GAIN)
