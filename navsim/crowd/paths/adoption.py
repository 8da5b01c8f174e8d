"""Gives a vehicle a new path."""

import math

from navcore.arrays import Records
from navcore.kernels.jit import kernel
from navsim.crowd.kernels.records import World
from plant.records import Fleet
from plant.tracking.knots import next_halt, piece_at
from plant.tracking.path_follower import begin_run, locate


@kernel
def adopt(
    world: World, fleet: Fleet, reservations: Records, i: int, first: int, last: int, held_m: float
) -> None:
    """The path is in `World.knots` already. The vehicle keeps its reservation up to `held_m`, so
    the path must be its old one up to there."""
    agent, reservation, knots = world.agents[i], reservations[i], world.knots
    follower = agent.follower
    begin_run(follower, knots, first, last)
    locate(follower, knots, fleet.states[i])
    agent.halt, agent.last, agent.end_m = next_halt(knots, first, last), last, knots[last].s_m
    agent.lost, agent.wall_m = False, math.inf
    reservation.from_piece, reservation.from_m, reservation.last = (
        follower.piece,
        follower.s_m,
        last,
    )
    reservation.held_m = reservation.wanted_m = reservation.probe_m = max(held_m, follower.s_m)
    reservation.held_piece = piece_at(
        knots, follower.piece, follower.piece, last, reservation.held_m
    )
    # Others that plan in this round see the manoeuvre, until the next one.
    reservation.horizon_m = max(min(agent.route_from_m, knots[agent.halt].s_m), reservation.held_m)
    reservation.has_horizon = False
