"""The two kernels of a round, between which the spatial hash is filled."""

from typing import NamedTuple

from navcore.arrays import Int32s
from navcore.kernels.jit import kernel
from navsim.crowd.avoidance.deadlocks import list_blocked
from navsim.crowd.avoidance.records import ReservationTable
from navsim.crowd.avoidance.requests import request_reservations
from navsim.crowd.avoidance.reservations import bid, grant
from navsim.crowd.kernels.records import Maps, World
from navsim.crowd.maps.forces import update_forces
from plant.records import Fleet

BLOCK = 128
"""Vehicles whose records stay in the cache from one stage to the next."""


class RoundLists(NamedTuple):
    """Of vehicles. `visits` has room for each twice, and the others for one more than all."""

    found: Int32s
    """Each thread needs its own."""
    visits: Int32s
    blocked: Int32s


@kernel
def begin_round(
    world: World, fleet: Fleet, maps: Maps, table: ReservationTable, first: int, stop: int
) -> None:
    for begin in range(first, stop, BLOCK):
        end = min(begin + BLOCK, stop)
        request_reservations(world, fleet, maps, table, begin, end)
        update_forces(world, fleet, maps, begin, end)


@kernel
def settle_round(
    world: World, fleet: Fleet, table: ReservationTable, lists: RoundLists, first: int, stop: int
) -> int:
    """Bid for a range of vehicles. Once all have bid, an empty range ends the round, and gives
    the length of `lists.blocked`. Both halves need the same helpers, which are so compiled once."""
    if first < stop:
        bid(world, table, lists.found, first, stop)
        return 0
    grant(world, fleet, table, lists.found, lists.visits)
    return list_blocked(world, fleet, table, lists.blocked)
