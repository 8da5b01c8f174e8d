"""Deadlock detection, at the end of a round: which vehicles waiting alone will not help."""

import math

from navcore.arrays import Int32s, Records
from navcore.kernels.jit import inline, stage
from navsim.crowd.avoidance.records import (
    HEAD_ON,
    OFF_PATH,
    OVERTAKING,
    PASSING,
    STALLED,
    TIMED_OUT,
    UNBLOCKED,
    WALL_AHEAD,
    Reservation,
    ReservationTable,
    has_edge,
)
from navsim.crowd.kernels.records import (
    CONTROLLED,
    DRIVING,
    DWELLING,
    NOBODY,
    STRANDED,
    Agent,
    World,
)
from plant.records import Fleet
from plant.tracking.path_follower import STANDING_MPS

WORTHWHILE_GAIN_M = 1.0
QUEUE_SLACK_M = 0.25
"""One that may go no farther than this has reached its place in a queue."""


@stage
def list_blocked(world: World, fleet: Fleet, table: ReservationTable, blocked: Int32s) -> int:
    """Set each vehicle's `blockage`, list those that have one, and count them."""
    reservations, graph = table.reservations, table.obstructed[world.clock.round & 1]
    count, now_s = 0, world.clock.time_s
    for i in range(len(reservations)):
        reservation = reservations[i]
        if reservation.entering and _entry_timed_out(world, reservations, i):
            count = _report(
                reservations, i, TIMED_OUT, reservation.waits_for, now_s, blocked, count
            )
        if not reservation.present:
            continue
        _update_progress_times(world, reservations, i)
        if world.agents[i].phase == DRIVING:
            count = _report(
                reservations,
                i,
                _own_blockage(world, fleet, reservations, i),
                reservation.waits_for,
                now_s,
                blocked,
                count,
            )
            for j in graph[i].ids[: graph[i].count]:
                if j < i and has_edge(graph[j], i):
                    count = _report(reservations, i, HEAD_ON, j, now_s, blocked, count)
        if _is_standing(world, reservation, i):
            for j in graph[i].ids[: graph[i].count]:
                if not _waits_behind(world.agents[j], world.agents[i]):
                    count = _report(reservations, j, PASSING, i, now_s, blocked, count)
    return count


@inline
def _report(
    reservations: Records,
    i: int,
    blockage: int,
    other: int,
    now_s: float,
    blocked: Int32s,
    count: int,
) -> int:
    reservation = reservations[i]
    if blockage <= reservation.blockage or reservation.retry_s > now_s:
        return count
    is_new = reservation.blockage == UNBLOCKED
    reservation.blockage, reservation.other, blocked[count] = blockage, other, i
    return count + is_new


@inline
def _update_progress_times(world: World, reservations: Records, i: int) -> None:
    """One that waits takes on the times of the one it waits for, so a queue that moves at its
    head is not mistaken for a deadlock."""
    agent, reservation, now_s = world.agents[i], reservations[i], world.clock.time_s
    reservation.queueing = (
        agent.hold_m > 0.0
        and agent.phase == DRIVING
        and reservation.speed_mps < STANDING_MPS
        and reservation.held_m - reservation.from_m < QUEUE_SLACK_M
        and agent.route_from_m - reservation.from_m < QUEUE_SLACK_M
    )
    if reservation.queueing:
        reservation.moved_s = now_s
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
def _entry_timed_out(world: World, reservations: Records, i: int) -> bool:
    """Whether its start is taken by one that has long been going nowhere."""
    since_s = max(world.agents[i].resume_s, reservations[reservations[i].waits_for].gained_s)
    return world.clock.time_s - since_s > world.tuning.give_up_s


@inline
def _own_blockage(world: World, fleet: Fleet, reservations: Records, i: int) -> int:
    agent, reservation, tuning = world.agents[i], reservations[i], world.tuning
    now_s = world.clock.time_s
    if now_s - reservation.gained_s > tuning.give_up_s:
        return TIMED_OUT
    if agent.lost:
        return OFF_PATH if reservation.speed_mps < STANDING_MPS else UNBLOCKED
    if agent.wall_m < math.inf:
        return WALL_AHEAD
    if now_s - reservation.moved_s > tuning.patience_s:
        return STALLED
    if (
        reservation.waits_for != NOBODY
        and reservations[reservation.waits_for].speed_mps > STANDING_MPS
    ):
        mine = world.agent_types[fleet.states[i].vehicle].cruise_mps
        theirs = world.agent_types[fleet.states[reservation.waits_for].vehicle].cruise_mps
        if theirs < tuning.pass_below * mine and agent.hold_m == 0.0:
            return OVERTAKING
    return UNBLOCKED


@inline
def _waits_behind(agent: Agent, other: Agent) -> bool:
    """Nobody passes in a queue before its turn has come."""
    return agent.hold_m > 0.0 and other.hold_m > 0.0 and agent.queue == other.queue


@inline
def _is_standing(world: World, reservation: Reservation, i: int) -> bool:
    """Whether it will stay long enough to be worth going round."""
    agent = world.agents[i]
    if agent.phase == DRIVING:
        return reservation.queueing
    if agent.phase == DWELLING:
        return agent.resume_s - world.clock.time_s > world.tuning.patience_s
    return agent.phase >= STRANDED or reservation.speed_mps < STANDING_MPS
