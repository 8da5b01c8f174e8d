"""Gives vehicles new paths."""

import math

from navcore.arrays import Record, Records
from navcore.kernels.jit import inline, kernel
from navsim.crowd.avoidance.records import Reservation
from navsim.crowd.kernels.records import Maps, World
from navsim.crowd.paths.fitting import find_wall, fit_ground
from plant.records import Fleet
from plant.tracking.knots import next_halt, piece_at
from plant.tracking.path_follower import begin_run, locate


class NewPath(Record):
    """One that is in `World.knots` already."""

    vehicle: int
    first: int
    last: int
    route_from_m: float
    held_m: float  # the vehicle keeps its reservation up to here, so the path is its old one so far


@kernel
def adopt_paths(
    world: World, fleet: Fleet, maps: Maps, reservations: Records, paths: Records
) -> None:
    for index in range(len(paths)):
        path = paths[index]
        fit_ground(world, fleet, maps, path.vehicle, world.knots[path.first : path.last + 1])
        _adopt(world, fleet, reservations[path.vehicle], path)
        find_wall(world, fleet, maps, path.vehicle)


@inline
def _adopt(world: World, fleet: Fleet, reservation: Reservation, path: NewPath) -> None:
    i, first, last, held_m = path.vehicle, path.first, path.last, path.held_m
    agent, knots = world.agents[i], world.knots
    agent.route_from_m, agent.top_mps = path.route_from_m, knots[last].speed_mps
    for index in range(first, last):
        agent.top_mps = max(agent.top_mps, knots[index].speed_mps)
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
