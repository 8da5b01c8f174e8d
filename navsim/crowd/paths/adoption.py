"""Gives a vehicle a new path."""

import math

from navcore.arrays import Records
from navcore.jit import kernel
from navsim.crowd.paths.follower import begin_run, locate
from navsim.crowd.paths.knots import next_halt, piece_at
from navsim.crowd.records import World
from plant.records import Fleet


@kernel
def adopt(
    world: World, fleet: Fleet, claims: Records, i: int, first: int, last: int, held_m: float
) -> None:
    """The path is in `World.knots` already. The vehicle keeps its claim up to `held_m`, so the
    path must be its old one up to there."""
    agent, claim, knots = world.agents[i], claims[i], world.knots
    follower = agent.follower
    begin_run(follower, knots, first, last)
    locate(follower, knots, fleet.states[i])
    agent.halt, agent.last, agent.end_m = next_halt(knots, first, last), last, knots[last].s_m
    agent.lost, agent.wall_m = False, math.inf
    claim.from_piece, claim.from_m, claim.last = follower.piece, follower.s_m, last
    claim.held_m = claim.wanted_m = claim.probe_m = max(held_m, follower.s_m)
    claim.held_piece = piece_at(knots, follower.piece, follower.piece, last, claim.held_m)
    # Others that plan in this round see the manoeuvre, until the next survey.
    claim.horizon_m = max(min(agent.route_from_m, knots[agent.halt].s_m), claim.held_m)
    claim.is_surveyed = False
