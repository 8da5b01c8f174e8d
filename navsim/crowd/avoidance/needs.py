"""The end of a round: which vehicles need more than waiting will give them."""

import math

from navcore.arrays import Int32s, Records
from navcore.jit import inline, kernel
from navsim.crowd.avoidance.records import (
    CONTENT,
    HOPELESS,
    LOST,
    MEETING,
    OVERTAKING,
    PASSING,
    STALLED,
    WALLED,
    Claim,
    Traffic,
)
from navsim.crowd.paths.follower import STANDING_MPS
from navsim.crowd.records import (
    CONTROLLED,
    DRIVING,
    DWELLING,
    NOBODY,
    STRANDED,
    World,
)
from plant.records import Fleet

WORTHWHILE_GAIN_M = 1.0


@kernel
def list_needy(world: World, fleet: Fleet, traffic: Traffic, needy: Int32s) -> int:
    """Set each vehicle's `need`, list those that have one, and count them."""
    claims, rolls = traffic.claims, traffic.hindered[world.clock.round & 1]
    count, now_s = 0, world.clock.time_s
    for i in range(len(claims)):
        claim = claims[i]
        if claim.entering and _has_waited_in_vain(world, claims, i):
            count = _ask(claims, i, HOPELESS, claim.waits_for, now_s, needy, count)
        if not claim.present:
            continue
        _keep_time(world, claims, i)
        if world.agents[i].phase == DRIVING:
            count = _ask(
                claims, i, _own_need(world, fleet, claims, i), claim.waits_for, now_s, needy, count
            )
            for j in rolls[i].ids[: rolls[i].count]:
                if j < i and _lists(rolls, j, i):
                    count = _ask(claims, i, MEETING, j, now_s, needy, count)
        elif _is_standing(world, claim, i):
            for j in rolls[i].ids[: rolls[i].count]:
                count = _ask(claims, j, PASSING, i, now_s, needy, count)
    return count


@inline
def _lists(rolls: Records, vehicle: int, other: int) -> bool:
    listed = False
    for place in range(rolls[vehicle].count):
        listed |= rolls[vehicle].ids[place] == other
    return listed


@inline
def _ask(
    claims: Records, i: int, need: int, other: int, now_s: float, needy: Int32s, count: int
) -> int:
    claim = claims[i]
    if need <= claim.need or claim.retry_s > now_s:
        return count
    is_new = claim.need == CONTENT
    claim.need, claim.other, needy[count] = need, other, i
    return count + is_new


@inline
def _keep_time(world: World, claims: Records, i: int) -> None:
    """One that waits takes on the times of the one it waits for, so a queue that moves at its
    head is not mistaken for a deadlock."""
    agent, claim, now_s = world.agents[i], claims[i], world.clock.time_s
    if DWELLING <= agent.phase <= CONTROLLED:
        claim.moved_s = claim.gained_s = now_s
    if claim.speed_mps > STANDING_MPS:
        claim.moved_s = now_s
        left_m = agent.end_m - claim.from_m
        if left_m < claim.least_left_m - WORTHWHILE_GAIN_M:
            claim.least_left_m, claim.gained_s, claim.failures = left_m, now_s, 0
    elif claim.waits_for != NOBODY:
        other = claims[claim.waits_for]
        claim.moved_s = max(claim.moved_s, other.moved_s)
        claim.gained_s = max(claim.gained_s, other.gained_s)


@inline
def _has_waited_in_vain(world: World, claims: Records, i: int) -> bool:
    """Whether its start is taken by one that has long been going nowhere."""
    since_s = max(world.agents[i].resume_s, claims[claims[i].waits_for].gained_s)
    return world.clock.time_s - since_s > world.tuning.give_up_s


@inline
def _own_need(world: World, fleet: Fleet, claims: Records, i: int) -> int:
    agent, claim, tuning, now_s = world.agents[i], claims[i], world.tuning, world.clock.time_s
    if now_s - claim.gained_s > tuning.give_up_s:
        return HOPELESS
    if agent.lost:
        return LOST if claim.speed_mps < STANDING_MPS else CONTENT
    if agent.wall_m < math.inf:
        return WALLED
    if now_s - claim.moved_s > tuning.patience_s:
        return STALLED
    if claim.waits_for != NOBODY and claims[claim.waits_for].speed_mps > STANDING_MPS:
        mine = world.kinds[fleet.states[i].vehicle].cruise_mps
        theirs = world.kinds[fleet.states[claim.waits_for].vehicle].cruise_mps
        if theirs < tuning.pass_below * mine:
            return OVERTAKING
    return CONTENT


@inline
def _is_standing(world: World, claim: Claim, i: int) -> bool:
    """Whether one that is not driving will stay long enough to be worth going round."""
    agent = world.agents[i]
    if agent.phase == DWELLING:
        return agent.resume_s - world.clock.time_s > world.tuning.patience_s
    return agent.phase >= STRANDED or claim.speed_mps < STANDING_MPS
