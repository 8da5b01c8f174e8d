"""Finds where a path next enters a bottleneck."""

from navcore.arrays import Ints
from navcore.kernels.jit import inline, kernel
from navsim.crowd.avoidance.sweeps import piece_box
from navsim.crowd.kernels.boxes import shape_of
from navsim.crowd.kernels.records import KNOWN_OBSTACLES, NOBODY, Maps, World
from navsim.crowd.maps.blocked import open_m
from navsim.crowd.paths.fitting import is_walled
from plant.records import Fleet

BOTTLENECK_M = 12.0
"""Walls this near on both sides leave a crowd only a few lanes."""


@kernel
def find_entrances(world: World, fleet: Fleet, maps: Maps, ids: Ints, entrances: Ints) -> None:
    for index in range(len(ids)):
        entrances[index] = _find_entrance(world, fleet, maps, ids[index])


@inline
def _find_entrance(world: World, fleet: Fleet, maps: Maps, i: int) -> int:
    """Set `entrance_m` and `exit_m`. Gives the knot, or NOBODY if no bottleneck lies ahead."""
    agent, knots, vehicle = world.agents[i], world.knots, fleet.states[i].vehicle
    agent_type, shape = world.agent_types[vehicle], shape_of(fleet.models[vehicle])
    cells, was_walled, was_narrow = maps.ground.cells, True, True
    for index in range(agent.follower.piece, agent.last):
        knot = knots[index]
        body = piece_box(knots, shape, index, knot.s_m, knot.s_m)
        room_m = min(
            open_m(maps.room[agent_type.wall_layer], cells, body),
            open_m(maps.room[KNOWN_OBSTACLES], cells, body),
        )
        walled = (
            room_m < BOTTLENECK_M
            and is_walled(maps, agent_type, body, BOTTLENECK_M)
            and is_walled(maps, agent_type, body, -BOTTLENECK_M)
        )
        narrow = knot.narrow_m > 0.0
        if (walled and not was_walled) or (narrow and not was_narrow):
            past = index
            while past < agent.last and (
                knots[past].s_m < knot.s_m + BOTTLENECK_M or knots[past].narrow_m > 0.0
            ):
                past += 1
            agent.entrance_m, agent.exit_m = agent.end_m - knot.s_m, agent.end_m - knots[past].s_m
            return index
        was_walled, was_narrow = walled, narrow
    agent.entrance_m = agent.exit_m = 0.0
    return NOBODY
