"""Inserts a job where it costs least: every place is estimated, and the likeliest are evaluated."""

import math

from navcore.arrays import Float32s
from navcore.kernels.jit import inline, kernel, stage
from planners.charging.lookup import leg_cost, table_leg
from planners.charging.records import NONE, TINY, ChargingWorkspace, VehicleModel
from planners.dispatch.search.records import (
    DayArrays,
    Insertion,
    JobState,
    Position,
    StopNode,
    uniform,
)
from planners.dispatch.search.routes import draft_row, evaluate, install, save

_MOST_ROUTES = 12
"""After the failures that so many routes are allowed, only idle vehicles are tried."""

Cursor = tuple[int, float, float, float]
"""On leaving a stop: its place, the time (infinite if too late), the shortfall and the cost."""


@kernel
def insert_job(
    day: DayArrays, work: ChargingWorkspace, index: int, limit: float, blink: float
) -> bool:
    """False if it fits nowhere for less than `limit`. A share `blink` of places is passed over."""
    state, job = day.state[0], day.jobs[index]
    state.insertion += 1
    for neighbour in day.neighbours[job.node]:
        if day.nodes[neighbour].route != NONE:
            day.vehicles[day.nodes[neighbour].route].near = state.insertion
    winner, near = NONE, True
    while True:
        _list_candidates(day, work.table, job, near)
        winner = _best_candidate(day, work, limit, blink)
        if winner != NONE or not near or limit < math.inf:
            break
        near = False
    if winner != NONE:
        save(day, winner)
        install(day, work.stations, winner, draft_row(day))
    return winner != NONE


@inline
def _best_candidate(day: DayArrays, work: ChargingWorkspace, limit: float, blink: float) -> int:
    """Its route, which is left in the draft."""
    state, winner, long_shots, failures = day.state[0], NONE, 0, 0
    while True:
        chosen, least, index = NONE, math.inf, 0
        while index < state.candidate_count:
            candidate = day.candidates[index]
            hope = day.routes[candidate.route].overhead if long_shots < state.long_shots else 0.0
            tired = day.vehicles[candidate.route].failures >= state.most_failures
            tired |= (
                failures >= _MOST_ROUTES * state.most_failures
                and day.routes[candidate.route].count > 2
            )
            if tired or candidate.estimate - hope >= limit - TINY:
                state.candidate_count -= 1
                day.candidates[index] = day.candidates[state.candidate_count]
                continue
            if candidate.estimate < least:
                chosen, least = index, candidate.estimate
            index += 1
        if chosen == NONE:
            return winner
        candidate = day.candidates[chosen]
        route, candidate.estimate = day.routes[candidate.route], math.inf
        if route.count > 2 and uniform(state) < blink:
            continue
        long_shots += least >= limit
        count = _write_trial(day, candidate)
        if evaluate(day, work, candidate.route, count, route.cost + limit):
            winner, limit = candidate.route, day.routes[draft_row(day)].cost - route.cost
        else:
            day.vehicles[candidate.route].failures += 1
            failures += 1


@inline
def _write_trial(day: DayArrays, candidate: Insertion) -> int:
    count = 0
    for index in range(day.routes[candidate.route].count):
        day.trial[count], count = day.positions[candidate.route, index].node, count + 1
        if index == candidate.first:
            day.trial[count], count = candidate.first_node, count + 1
        if index == candidate.second and candidate.second_node != NONE:
            day.trial[count], count = candidate.second_node, count + 1
    return count


@stage
def _list_candidates(day: DayArrays, table: Float32s, job: JobState, near: bool) -> None:
    """On routes near the job and in one empty vehicle of each group, or else on the others."""
    state = day.state[0]
    state.candidate_count = 0
    for route in range(len(day.vehicles)):
        vehicle, empty = day.vehicles[route], day.routes[route].count == 2
        group = day.groups[vehicle.group]
        if job.vehicle != NONE:
            wanted = near and route == job.vehicle
        elif empty:
            wanted = group.offered != state.insertion and state.used < state.most_used
            group.offered = state.insertion
        else:
            wanted = near == (vehicle.near == state.insertion)
        if wanted:
            vehicle.failures = 0
            _scan(day, table, job, route)


@inline
def _scan(day: DayArrays, table: Float32s, job: JobState, route: int) -> None:
    node, index = day.nodes[job.node], day.vehicles[route].group
    group, vehicle, count = day.groups[index], day.models[index], day.routes[route].count
    capacity_kg, taken_kg = group.capacity_kg + TINY, node.pickup_kg + node.shipped_kg
    for at in range(count - 1):
        here, there = day.positions[route, at], day.positions[route, at + 1]
        if here.depart_s > node.window.latest_s + TINY:
            return
        if there.start_by_s < node.window.earliest_s - TINY or not _keeps_order(here, node):
            continue
        fixed_cost = group.per_day if count == 2 else 0.0
        start = (here.place, here.depart_s, here.shortfall_kj, fixed_cost - here.onward_cost)
        if (
            here.peak_before_kg + node.delivery_kg > capacity_kg
            or here.peak_after_kg + node.pickup_kg > capacity_kg
        ):
            if group.reload_count:
                _offer_reloads(day, table, job, route, at, start)
            continue
        place, time_s, shortfall_kj, cost = _visit(
            table, vehicle, start, node, here.load_kg + node.delivery_kg
        )
        if time_s == math.inf:
            continue
        cost += node.delivery_kg * here.per_kg_before + node.pickup_kg * here.per_kg_after
        cursor = (place, time_s, shortfall_kj, cost)
        if job.dropoff == NONE:
            estimate = _rejoin(table, vehicle, cursor, there, here.load_kg + taken_kg)
            _offer(day, estimate, route, (at, job.node), (at, job.dropoff))
        else:
            _offer_dropoff(day, table, job, route, at, cursor)


@inline
def _keeps_order(here: Position, node: StopNode) -> bool:
    return not (node.order < here.order_before or node.order > here.order_after)


@inline
def _offer_dropoff(
    day: DayArrays, table: Float32s, job: JobState, route: int, first: int, cursor: Cursor
) -> None:
    """The best one after this pickup."""
    dropoff, index = day.nodes[job.dropoff], day.vehicles[route].group
    vehicle, least, second = day.models[index], math.inf, first
    for at in range(first, day.routes[route].count - 1):
        here, there = day.positions[route, at], day.positions[route, at + 1]
        load_kg = here.load_kg - dropoff.shipped_kg
        if load_kg > day.groups[index].capacity_kg + TINY:
            break
        if cursor[1] > dropoff.window.latest_s + TINY:
            break
        if there.start_by_s >= dropoff.window.earliest_s - TINY and _keeps_order(here, dropoff):
            dropped = _visit(table, vehicle, cursor, dropoff, load_kg)
            estimate = _rejoin(table, vehicle, dropped, there, here.load_kg)
            if estimate < least:
                least, second = estimate, at
        passed = day.nodes[there.node]
        place, time_s, shortfall_kj, cost = _visit(table, vehicle, cursor, passed, load_kg)
        cost -= there.onward_cost + vehicle.per_s * passed.window.duration_s
        cursor = (place, time_s, shortfall_kj, cost)
    _offer(day, least, route, (first, job.node), (second, job.dropoff))


@inline
def _offer_reloads(
    day: DayArrays, table: Float32s, job: JobState, route: int, at: int, start: Cursor
) -> None:
    """The job as the first of a new trip, and as the last of one that is cut short."""
    if job.dropoff != NONE:
        return
    node, index = day.nodes[job.node], day.vehicles[route].group
    group, vehicle, here = day.groups[index], day.models[index], day.positions[route, at]
    for side in range(2):
        trip_kg = node.delivery_kg + (here.delivered_kg if side else here.undelivered_kg)
        if trip_kg > group.capacity_kg + TINY:
            continue
        least, nodes = math.inf, (job.node, job.node)
        for reload in range(group.start + 2, group.start + 2 + group.reload_count):
            pair, cursor = (job.node, reload) if side else (reload, job.node), start
            for each in pair:
                cursor = _visit(table, vehicle, cursor, day.nodes[each], here.load_kg)
            estimate = _rejoin(table, vehicle, cursor, day.positions[route, at + 1], here.load_kg)
            if estimate < least:
                least, nodes = estimate, pair
        _offer(day, least, route, (at, nodes[0]), (at, nodes[1]))


@inline
def _visit(
    table: Float32s, vehicle: VehicleModel, cursor: Cursor, node: StopNode, load_kg: float
) -> Cursor:
    place, time_s, shortfall_kj, cost = cursor
    leg, service_s = table_leg(table, vehicle, place, node.place, load_kg), node.window.duration_s
    leg_s, _, energy_kj, _, _ = leg
    time_s = max(time_s + leg_s, node.window.earliest_s)
    if time_s > node.window.latest_s + TINY:
        return node.place, math.inf, shortfall_kj, cost
    shortfall_kj += vehicle.top_kw * leg_s + energy_kj
    shortfall_kj = max(shortfall_kj, vehicle.top_kw * time_s - vehicle.capacity_kj)
    shortfall_kj += (vehicle.top_kw + vehicle.standing_kw) * service_s
    cost += leg_cost(vehicle, leg) + vehicle.per_s * service_s
    return node.place, time_s + service_s, shortfall_kj, cost


@inline
def _rejoin(
    table: Float32s, vehicle: VehicleModel, cursor: Cursor, there: Position, load_kg: float
) -> float:
    """The cost, or infinity if the rest of the route cannot be kept."""
    place, time_s, shortfall_kj, cost = cursor
    leg = table_leg(table, vehicle, place, there.place, load_kg)
    leg_s, _, energy_kj, _, _ = leg
    if time_s + leg_s > there.start_by_s + TINY:
        return math.inf
    if shortfall_kj + vehicle.top_kw * leg_s + energy_kj > there.shortfall_by_kj:
        return math.inf
    return cost + leg_cost(vehicle, leg)


@inline
def _offer(
    day: DayArrays, estimate: float, route: int, first: tuple[int, int], second: tuple[int, int]
) -> None:
    """Each pair is a position, and the node to put after it."""
    state = day.state[0]
    if estimate < math.inf and state.candidate_count < len(day.candidates):
        candidate = day.candidates[state.candidate_count]
        candidate.estimate, candidate.route = estimate, route
        candidate.first, candidate.first_node = first
        candidate.second, candidate.second_node = second
        state.candidate_count += 1
