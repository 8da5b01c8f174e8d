"""Takes strings of neighbouring jobs out of a few routes, or rearranges whole parts of routes.

The removal is that of SISR, by Christiaens and Vanden Berghe (2020).
"""

import math

from navcore.kernels.jit import inline
from planners.charging.records import NONE, TINY, ChargingWorkspace
from planners.dispatch.search.records import DayArrays, below, uniform
from planners.dispatch.search.routes import draft_row, evaluate, install, save

_SPLIT_SHARE, _SPLIT_END = 0.5, 0.1
"""The strings with a kept part in their middle, and the chance that this part stops growing."""
_WHOLE_SHARE = 0.25
"""The rearrangements that reverse a whole route, or give it to another vehicle."""
_CLOSEST = 10


@inline
def remove_strings(day: DayArrays, seed: int) -> None:
    """Mark the jobs round the visit `seed` as absent, and save their routes."""
    state = day.state[0]
    longest = min(state.longest_string, len(day.neighbours) / max(state.used, 1))
    strings = int(1 + uniform(state) * (4 * state.mean_removed / (1 + longest) - 1))
    for neighbour in day.neighbours[seed]:
        route, position = day.nodes[neighbour].route, day.nodes[neighbour].position
        if route == NONE or day.vehicles[route].saved == state.iteration:
            continue
        save(day, route)
        stops = day.routes[route].count - 2
        length, kept = min(int(1 + uniform(state) * min(stops, longest)), stops), 0
        if 1 < length < stops and uniform(state) < _SPLIT_SHARE:
            kept = 1
            while length + kept < stops and uniform(state) > _SPLIT_END:
                kept += 1
        lowest, highest = (
            max(1, position - length - kept + 1),
            min(position, stops - length - kept + 1),
        )
        first, before_kept = (
            lowest + below(state, highest - lowest + 1),
            1 + below(state, length - 1),
        )
        for index in range(length):
            at = first + index + (kept if index >= before_kept else 0)
            _remove(day, day.nodes[day.positions[route, at].node].job)
        if state.saved_count >= strings:
            return


@inline
def _remove(day: DayArrays, index: int) -> None:
    state = day.state[0]
    if index != NONE and day.nodes[day.jobs[index].node].route != NONE:
        mark_absent(day, index)
        day.removed[state.removed_count] = index
        state.removed_count += 1


@inline
def mark_absent(day: DayArrays, index: int) -> None:
    job = day.jobs[index]
    day.nodes[job.node].route = day.nodes[max(job.node, job.dropoff)].route = NONE


@inline
def close_gaps(day: DayArrays, work: ChargingWorkspace, route: int) -> bool:
    """Drop the route's absent jobs, and then each reload that it is better without.

    False if what is left cannot be driven, as when a load no longer pays for a descent.
    """
    dropped, bound = 0, math.inf
    while True:
        count, jobs, last = 0, 0, day.routes[route].count - 1
        for index in range(last + 1):
            node = day.positions[route, index].node
            is_job = day.nodes[node].job != NONE
            if day.nodes[node].route != NONE if is_job else index == 0 or index != dropped:
                day.trial[count], count, jobs = node, count + 1, jobs + is_job
        if jobs == 0:
            day.trial[1], count = day.trial[count - 1], 2
        if evaluate(day, work, route, count, bound):
            install(day, work.stations, route, draft_row(day))
            dropped = max(dropped - 1, 0)
        elif dropped == 0:
            return False
        dropped, bound = dropped + 1, day.routes[route].cost + TINY
        while dropped < day.routes[route].count - 1 and _is_job(day, route, dropped):
            dropped += 1
        if dropped >= day.routes[route].count - 1:
            return True


@inline
def _is_job(day: DayArrays, route: int, position: int) -> bool:
    return day.nodes[day.positions[route, position].node].job != NONE


@inline
def rearrange(day: DayArrays, work: ChargingWorkspace, limit: float) -> bool:
    """Reverse part of a route, or exchange the tails of two. False if that costs over `limit`.

    Strings cannot do this in one step, and with load or a mixed fleet it matters which way round
    a tour is driven, and by whom.
    """
    state, seed = day.state[0], below(day.state[0], len(day.neighbours))
    other = day.nodes[day.neighbours[seed, below(state, min(_CLOSEST, day.neighbours.shape[1]))]]
    routes, cuts = (
        (day.nodes[seed].route, other.route),
        (day.nodes[seed].position, other.position - 1),
    )
    if min(routes) == NONE:
        return False
    if uniform(state) < _WHOLE_SHARE:
        second = below(state, len(day.vehicles))
        alike = day.vehicles[second].group == day.vehicles[routes[0]].group
        routes = (routes[0], routes[0] if alike else second)
        cuts = (0, day.routes[routes[0]].count - 2 if alike else 0)
    sides = 1 if routes[0] == routes[1] else 2
    for side in range(sides):
        route, on_board = (
            day.routes[routes[side]],
            day.positions[routes[side], cuts[side]].shipments,
        )
        if route.pinned or on_board or (sides == 1 and route.shipping):
            return False
        save(day, routes[side])
    for side in range(sides):
        count = _reverse(day, routes[0], cuts) if sides == 1 else _join(day, routes, cuts, side)
        # The first of two may cost more, as the second can make up for it.
        spare = day.routes[routes[1]].cost if side < sides - 1 else 0.0
        bound = limit - state.cost + day.routes[routes[side]].cost + spare
        if not evaluate(day, work, routes[side], count, bound):
            return False
        install(day, work.stations, routes[side], draft_row(day))
    return True


@inline
def _reverse(day: DayArrays, route: int, cuts: tuple[int, int]) -> int:
    first, last = min(cuts) + 1, max(cuts[0], cuts[1] + (cuts[0] > 0))
    for index in range(day.routes[route].count):
        source = first + last - index if first <= index <= last else index
        day.trial[index] = day.positions[route, source].node
    return day.routes[route].count


@inline
def _join(day: DayArrays, routes: tuple[int, int], cuts: tuple[int, int], side: int) -> int:
    """One saved route's head and the other's tail, with reloads that this group can make."""
    group = day.groups[day.vehicles[routes[side]].group]
    head, tail = len(day.vehicles) + routes[side], len(day.vehicles) + routes[1 - side]
    count, jobs = 0, 0
    for index in range(cuts[side] + 1):
        day.trial[count], count = day.positions[head, index].node, count + 1
        jobs += _is_job(day, head, index)
    for index in range(cuts[1 - side] + 1, day.routes[tail].count - 1):
        node = day.positions[tail, index].node
        if _is_job(day, tail, index):
            day.trial[count], count, jobs = node, count + 1, jobs + 1
        elif group.reload_count:
            ours = 0 <= node - group.start - 2 < group.reload_count
            day.trial[count], count = node if ours else group.start + 2, count + 1
    count = count if jobs else 1
    day.trial[count] = group.start + 1
    return count + 1
