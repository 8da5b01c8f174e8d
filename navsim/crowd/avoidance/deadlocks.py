"""The end of a round: which vehicles need more than waiting will give them."""

import math

from navcore.arrays import Int32s, Records
from navcore.kernels.jit import inline, kernel
from navsim.crowd.avoidance.records import (
    CONTENT,
    HOPELESS,
    LOST,
    MEETING,
    OVERTAKING,
    PASSING,
    STALLED,
    WALLED,
    Reservation,
    ReservationTable,
)
from navsim.crowd.kernels.records import (
    CONTROLLED,
    DRIVING,
    DWELLING,
    NOBODY,
    STRANDED,
    World,
)
from plant.records import Fleet
from plant.tracking.path_follower import STANDING_MPS

WORTHWHILE_GAIN_M = 1.0


@kernel
def list_needy(world: World, fleet: Fleet, traffic: ReservationTable, needy: Int32s) -> int:
    """Set each vehicle's `need`, list those that have one, and count them."""
    reservations, rolls = traffic.reservations, traffic.hindered[world.clock.round & 1]
    count, now_s = 0, world.clock.time_s
    for i in range(len(reservations)):
        reservation = reservations[i]
        if reservation.entering and _has_waited_in_vain(world, reservations, i):
            count = _ask(reservations, i, HOPELESS, reservation.waits_for, now_s, needy, count)
        if not reservation.present:
            continue
        _keep_time(world, reservations, i)
        if world.agents[i].phase == DRIVING:
            count = _ask(
                reservations,
                i,
                _own_need(world, fleet, reservations, i),
                reservation.waits_for,
                now_s,
                needy,
                count,
            )
            for j in rolls[i].ids[: rolls[i].count]:
                if j < i and _lists(rolls, j, i):
                    count = _ask(reservations, i, MEETING, j, now_s, needy, count)
        elif _is_standing(world, reservation, i):
            for j in rolls[i].ids[: rolls[i].count]:
                count = _ask(reservations, j, PASSING, i, now_s, needy, count)
    return count


@inline
def _lists(rolls: Records, vehicle: int, other: int) -> bool:
    listed = False
    for place in range(rolls[vehicle].count):
        listed |= rolls[vehicle].ids[place] == other
    return listed


@inline
def _ask(
    reservations: Records, i: int, need: int, other: int, now_s: float, needy: Int32s, count: int
) -> int:
    reservation = reservations[i]
    if need <= reservation.need or reservation.retry_s > now_s:
        return count
    is_new = reservation.need == CONTENT
    reservation.need, reservation.other, needy[count] = need, other, i
    return count + is_new


@inline
def _keep_time(world: World, reservations: Records, i: int) -> None:
    """One that waits takes on the times of the one it waits for, so a queue that moves at its
    head is not mistaken for a deadlock."""
    agent, reservation, now_s = world.agents[i], reservations[i], world.clock.time_s
    if DWELLING <= agent.phase <= CONTROLLED:
        reservation.moved_s = reservation.gained_s = now_s
    if reservation.speed_mps > STANDING_MPS:
        reservation.moved_s = now_s
        left_m = agent.end_m - reservation.from_m
        if left_m < reservation.least_left_m - WORTHWHILE_GAIN_M:
            reservation.least_left_m, reservation.gained_s, reservation.failures = left_m, now_s, 0
    elif reservation.waits_for != NOBODY:
        other = reservations[reservation.waits_for]
        reservation.moved_s = max(reservation.moved_s, other.moved_s)
        reservation.gained_s = max(reservation.gained_s, other.gained_s)


@inline
def _has_waited_in_vain(world: World, reservations: Records, i: int) -> bool:
    """Whether its start is taken by one that has long been going nowhere."""
    since_s = max(world.agents[i].resume_s, reservations[reservations[i].waits_for].gained_s)
    return world.clock.time_s - since_s > world.tuning.give_up_s


@inline
def _own_need(world: World, fleet: Fleet, reservations: Records, i: int) -> int:
    agent, reservation, tuning, now_s = (
        world.agents[i],
        reservations[i],
        world.tuning,
        world.clock.time_s,
    )
    if now_s - reservation.gained_s > tuning.give_up_s:
        return HOPELESS
    if agent.lost:
        return LOST if reservation.speed_mps < STANDING_MPS else CONTENT
    if agent.wall_m < math.inf:
        return WALLED
    if now_s - reservation.moved_s > tuning.patience_s:
        return STALLED
    if (
        reservation.waits_for != NOBODY
        and reservations[reservation.waits_for].speed_mps > STANDING_MPS
    ):
        mine = world.kinds[fleet.states[i].vehicle].cruise_mps
        theirs = world.kinds[fleet.states[reservation.waits_for].vehicle].cruise_mps
        if theirs < tuning.pass_below * mine:
            return OVERTAKING
    return CONTENT


@inline
def _is_standing(world: World, reservation: Reservation, i: int) -> bool:
    """Whether one that is not driving will stay long enough to be worth going round."""
    agent = world.agents[i]
    if agent.phase == DWELLING:
        return agent.resume_s - world.clock.time_s > world.tuning.patience_s
    return agent.phase >= STRANDED or reservation.speed_mps < STANDING_MPS
