"""The search's loop: ruin, recreate, and accept by simulated annealing or by absence counts."""

import math

from navcore.kernels.jit import inline, kernel
from planners.charging.records import ChargingWorkspace
from planners.dispatch.search.insertion import insert_job
from planners.dispatch.search.records import DayArrays, below, uniform
from planners.dispatch.search.routes import copy_row, install
from planners.dispatch.search.ruin import close_gaps, mark_absent, rearrange, remove_strings

_BLINK = 0.01
_REARRANGING_SHARE = 0.2
_MOST_RETRIED = 10
"""The absent jobs that one iteration tries to insert."""


@kernel
def anneal(day: DayArrays, work: ChargingWorkspace, iterations: int, temperature: float) -> None:
    state = day.state[0]
    for _ in range(iterations):
        state.iteration += 1
        state.saved_count = state.removed_count = 0
        cost = state.cost
        limit = cost - temperature * math.log(uniform(state))
        if uniform(state) < _REARRANGING_SHARE:
            accepted = rearrange(day, work, limit)
        else:
            accepted = _ruin_and_recreate(day, work, limit)
        if accepted:
            keep_if_best(day)
        else:
            for index in range(state.saved_count):
                install(day, work.stations, day.saved[index], len(day.vehicles) + day.saved[index])
            state.cost = cost
        if state.squeezing:
            for index in range(state.absent_count):
                day.jobs[day.absent[index]].absences += 1


@inline
def _ruin_and_recreate(day: DayArrays, work: ChargingWorkspace, limit: float) -> bool:
    state = day.state[0]
    retried = _retry_some(day)
    seed = below(state, len(day.neighbours))
    if retried and uniform(state) < 0.5:
        job = day.jobs[day.removed[0]]
        seed = job.node if uniform(state) < 0.5 else max(job.node, job.dropoff)
    before = _absence(day, retried)
    remove_strings(day, seed)
    going = True
    for index in range(state.saved_count):
        going = going and close_gaps(day, work, day.saved[index])
    _sort_removed(day)
    failed = 0
    for index in range(state.removed_count if going else 0):
        # With no job left out there is nothing to gain but cost, so stop once that is too high.
        job_index, room = day.removed[index], math.inf if retried else limit - state.cost
        if not insert_job(day, work, job_index, room, _BLINK):
            day.removed[failed], failed = job_index, failed + 1
            if _compare(day, before, _absence(day, failed)) > 0:
                going = False
                break
    after = _absence(day, failed)
    verdict = _compare(day, before, after)
    if going and (verdict < 0 or (verdict == 0 and state.cost < limit)):
        state.absent_count -= retried
        state.absent_weight += after[0] - before[0]
        for index in range(failed):
            day.absent[state.absent_count] = day.removed[index]
            state.absent_count += 1
        return True
    for index in range(state.absent_count - retried, state.absent_count):
        mark_absent(day, day.absent[index])
    return False


@inline
def _retry_some(day: DayArrays) -> int:
    """Move some absent jobs to the end of their list, and add them to those removed."""
    state, absent = day.state[0], day.absent
    state.removed_count = min(state.absent_count, _MOST_RETRIED)
    for index in range(state.removed_count):
        last = state.absent_count - 1 - index
        chosen = below(state, last + 1)
        absent[chosen], absent[last] = absent[last], absent[chosen]
        day.removed[index] = absent[last]
    return state.removed_count


@inline
def _absence(day: DayArrays, count: int) -> tuple[int, int]:
    """The weight of the first removed jobs, and how often they have been absent."""
    weight = absences = 0
    for index in range(count):
        job = day.jobs[day.removed[index]]
        weight, absences = weight + job.weight, absences + job.weight * (1 + job.absences)
    return weight, absences


@inline
def _compare(day: DayArrays, old: tuple[int, int], new: tuple[int, int]) -> int:
    """Negative if the new absences are the better ones, and positive if they are worse."""
    if day.state[0].squeezing and new[0] >= old[0]:
        return new[1] - old[1]
    return new[0] - old[0]


@inline
def _sort_removed(day: DayArrays) -> None:
    """At random, or the largest, the remotest, the nearest or the most urgent first."""
    state = day.state[0]
    rule = below(state, 13)
    for index in range(state.removed_count):
        moved, row = day.removed[index], index
        job = day.jobs[moved]
        job.sort_key = uniform(state)
        if rule < 4:
            job.sort_key = 1e-9 * job.sort_key - job.size_kg
        elif rule < 7:
            job.sort_key = job.remoteness_s if rule == 4 else -job.remoteness_s
        elif rule < 9:
            window = day.nodes[job.node].window
            job.sort_key += window.latest_s - window.earliest_s
        while row > 0 and day.jobs[day.removed[row - 1]].sort_key > job.sort_key:
            day.removed[row], row = day.removed[row - 1], row - 1
        day.removed[row] = moved


@kernel
def keep_if_best(day: DayArrays) -> None:
    state, count = day.state[0], len(day.vehicles)
    cheaper = state.cost < state.best_cost - 1e-10 * abs(state.cost)
    if state.absent_weight < state.best_weight + cheaper:
        state.best_weight, state.best_cost = state.absent_weight, state.cost
        for route in range(count):
            if day.vehicles[route].changed:
                day.vehicles[route].changed = False
                copy_row(day.routes, day.positions, day.events, route, 2 * count + route)
