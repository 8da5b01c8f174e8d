"""Costs a route with its loads, charges and breaks, and puts it in the plan."""

import math

from navcore.arrays import Records
from navcore.kernels.jit import inline, kernel, stage
from planners.charging.labelling import search_labels
from planners.charging.lookup import leg_cost, store, stored, table_leg
from planners.charging.records import CHARGE, NEVER_S, NONE, TINY, ChargingWorkspace, VehicleModel
from planners.charging.timetable import bound_tour, lay_out
from planners.dispatch.search.records import Booking, DayArrays, GroupModel

_MOST_REACH = 4


@inline
def draft_row(day: DayArrays) -> int:
    return len(day.routes) - 1


@kernel
def load_waypoints(day: DayArrays, waypoints: Records, count: int) -> float:
    """Make waypoints of `day.trial`. Returns the most that is on board."""
    load_kg = shipped_kg = peak_kg = 0.0
    for index in range(count):
        node, waypoint = day.nodes[day.trial[index]], waypoints[index]
        if node.job == NONE:
            load_kg, later = 0.0, index + 1
            while later < count and day.nodes[day.trial[later]].job != NONE:
                load_kg, later = load_kg + day.nodes[day.trial[later]].delivery_kg, later + 1
        load_kg += node.pickup_kg - node.delivery_kg
        shipped_kg += node.shipped_kg
        waypoint.place, waypoint.load_kg = node.place, load_kg + shipped_kg
        waypoint.window.earliest_s = node.window.earliest_s
        waypoint.window.latest_s = node.window.latest_s
        waypoint.window.duration_s = node.window.duration_s
        peak_kg = max(peak_kg, waypoint.load_kg)
    return peak_kg


@kernel
def evaluate(day: DayArrays, work: ChargingWorkspace, route: int, count: int, bound: float) -> bool:
    """Whether this vehicle can drive `day.trial` for less than `bound`; if so, draft that route.

    The plugs and the overnight power that the other routes have taken stay theirs.
    """
    index = day.vehicles[route].group
    group, vehicle, control = day.groups[index], day.models[index], work.control[0]
    if count > day.positions.shape[1]:
        return False
    if load_waypoints(day, work.waypoints, count) > group.capacity_kg + TINY:
        return False
    control.end_kj = _least_final_charge(day, route, group)
    cost = group.per_day + bound_tour(work, vehicle, count, bound - group.per_day)
    if count == 2:
        cost = 0.0
        _set_idle(work, group, vehicle)
    elif cost < bound and not (control.direct and control.plain):
        if not control.direct:
            _find_free_slots(day, work, route)
            if not search_labels(work, vehicle, count, _keep_chargers(day, work, route, count)):
                return False
        cost = group.per_day + lay_out(work, vehicle, count)
    if cost >= bound:
        return False
    draft = day.routes[draft_row(day)]
    draft.count, draft.cost, draft.overhead = count, cost, cost - group.per_day - control.busy_cost
    draft.drawn_kw = max(group.morning_kj - control.final_kj, 0.0) / group.kj_per_kw
    draft.event_count, draft.ready_s = control.event_count, control.ready_s
    for row in range(control.event_count):
        day.events[draft_row(day), row] = work.events[row]
    _draft_positions(day, work, vehicle, count)
    return True


@inline
def _set_idle(work: ChargingWorkspace, group: GroupModel, vehicle: VehicleModel) -> None:
    """An idle vehicle stays where it is, even if it could not reach its end."""
    control, start, end = work.control[0], work.waypoints[0], work.waypoints[1]
    control.final_kj, control.event_count, control.busy_cost = group.morning_kj, 0, -group.per_day
    store(start.onward, (0.0, 0.0, 0.0, 0.0, 0.0))
    end.start_by_s = end.window.latest_s
    end.shortfall_by_kj = vehicle.top_kw * end.start_by_s - vehicle.reserve_kj + 1e3 * TINY


@inline
def _least_final_charge(day: DayArrays, route: int, group: GroupModel) -> float:
    if group.depot == NONE:
        return 0.0
    free_kw = group.depot_kw
    if free_kw < math.inf:
        for other in range(len(day.vehicles)):
            if other != route and day.groups[day.vehicles[other].group].depot == group.depot:
                free_kw -= day.routes[other].drawn_kw
    return group.morning_kj - max(min(free_kw, group.overnight_kw), 0.0) * group.kj_per_kw - TINY


@inline
def _keep_chargers(day: DayArrays, work: ChargingWorkspace, route: int, count: int) -> int:
    """Have chargers tried where the route has them now. Returns the reach for the other legs."""
    for row in range(day.routes[route].event_count):
        event = day.events[route, row]
        if event.kind == CHARGE:
            before, after = day.positions[route, event.stop], day.positions[route, event.stop + 1]
            for stop in range(count - 1):
                beside = day.trial[stop] == before.node or day.trial[stop + 1] == after.node
                work.waypoints[stop].charging |= beside
    return min(int(day.state[0].reach_per_stop * count), _MOST_REACH)


@inline
def _find_free_slots(day: DayArrays, work: ChargingWorkspace, route: int) -> None:
    state, row, count = day.state[0], 0, 1
    if not state.limited_plugs:
        return
    for index in range(len(work.stations)):
        station, taken = work.stations[index], 0
        station.first_slot, work.slots[count].opens_s = count, 0.0
        while row < state.booking_count and day.bookings[row].station == index:
            booking, row = day.bookings[row], row + 1
            if booking.route == route:
                continue
            taken += booking.change
            if booking.change > 0 and taken == station.plugs:
                work.slots[count].closes_s = booking.time_s
                count += booking.time_s > work.slots[count].opens_s + TINY
            elif booking.change < 0 and taken == station.plugs - 1:
                work.slots[count].opens_s = booking.time_s
        work.slots[count].closes_s, count = 2 * NEVER_S, count + 1
        station.slot_count = count - station.first_slot


@inline
def _draft_positions(
    day: DayArrays, work: ChargingWorkspace, vehicle: VehicleModel, count: int
) -> None:
    draft, positions = day.routes[draft_row(day)], day.positions[draft_row(day)]
    draft.pinned = draft.shipping = False
    time_s, shortfall_kj, order, shipments = 0.0, -vehicle.start_kj, -math.inf, 0
    peak_kg = delivered_kg = per_kg = 0.0
    for index in range(count):
        node, waypoint, here = day.nodes[day.trial[index]], work.waypoints[index], positions[index]
        here.node, here.place, here.load_kg = day.trial[index], node.place, waypoint.load_kg
        here.start_by_s, here.shortfall_by_kj = waypoint.start_by_s, waypoint.shortfall_by_kj
        time_s, service_s = max(time_s, node.window.earliest_s), node.window.duration_s
        fullest_kj = vehicle.capacity_kj if index else vehicle.start_kj
        shortfall_kj = max(shortfall_kj, vehicle.top_kw * time_s - fullest_kj)
        here.depart_s = time_s + service_s
        here.shortfall_kj = shortfall_kj + (vehicle.top_kw + vehicle.standing_kw) * service_s
        if node.job == NONE:
            peak_kg = delivered_kg = per_kg = 0.0
        else:
            job = day.jobs[node.job]
            draft.pinned |= job.vehicle != NONE
            draft.shipping |= job.dropoff != NONE
            shipments += 0 if job.dropoff == NONE else 1 if here.node == job.node else -1
        order = node.order if node.order > order else order
        peak_kg, delivered_kg = max(peak_kg, here.load_kg), delivered_kg + node.delivery_kg
        here.peak_before_kg, here.delivered_kg, here.per_kg_before = peak_kg, delivered_kg, per_kg
        here.order_before, here.shipments = order, shipments
        if index == count - 1:
            break
        leg = waypoint.onward
        here.onward_cost = leg_cost(vehicle, stored(leg))
        time_s = here.depart_s + leg.time_s
        shortfall_kj = here.shortfall_kj + vehicle.top_kw * leg.time_s + leg.energy_kj
        here.per_kg_after = 0.0
        if vehicle.per_kj > 0 and vehicle.load_count > 1:
            there = work.waypoints[index + 1].place
            heavier = table_leg(work.table, vehicle, here.place, there, here.load_kg + 1)[2]
            lighter = table_leg(work.table, vehicle, here.place, there, here.load_kg)[2]
            here.per_kg_after = vehicle.per_kj * (heavier - lighter)
        per_kg += here.per_kg_after
    _look_back(day, positions, count)


@inline
def _look_back(day: DayArrays, positions: Records, count: int) -> None:
    """`per_kg_after` comes in as the next leg's own."""
    peak_kg = undelivered_kg = per_kg = 0.0
    order = math.inf
    for index in range(count - 2, -1, -1):
        here, following = positions[index], day.nodes[positions[index + 1].node]
        if following.job == NONE:
            peak_kg = undelivered_kg = per_kg = 0.0
        order = following.order if following.order < order else order
        peak_kg, undelivered_kg = max(peak_kg, here.load_kg), undelivered_kg + following.delivery_kg
        here.peak_after_kg, here.undelivered_kg, here.order_after = peak_kg, undelivered_kg, order
        here.per_kg_after, per_kg = per_kg, per_kg + here.per_kg_after


@stage
def copy_row(routes: Records, positions: Records, events: Records, source: int, row: int) -> None:
    routes[row] = routes[source]
    for index in range(routes[row].count):
        positions[row, index] = positions[source, index]
    for index in range(routes[row].event_count):
        events[row, index] = events[source, index]


@inline
def save(day: DayArrays, route: int) -> None:
    """Before an iteration first changes a route."""
    state, vehicle = day.state[0], day.vehicles[route]
    if vehicle.saved != state.iteration:
        vehicle.saved, day.saved[state.saved_count] = state.iteration, route
        state.saved_count += 1
        copy_row(day.routes, day.positions, day.events, route, len(day.vehicles) + route)


@kernel
def install(day: DayArrays, stations: Records, route: int, source: int) -> None:
    """Make a row this vehicle's route. Nodes that leave it are the caller's to mark."""
    state, old, new = day.state[0], day.routes[route], day.routes[source]
    state.cost += new.cost - old.cost
    state.used += int(new.count > 2) - int(old.count > 2)
    rebook = state.limited_plugs and old.event_count + new.event_count > 0
    copy_row(day.routes, day.positions, day.events, source, route)
    day.vehicles[route].changed = True
    for index in range(new.count):
        node = day.nodes[day.positions[route, index].node]
        node.route, node.position = route, index
    if rebook:
        _rebook(day, stations, route)


@inline
def _rebook(day: DayArrays, stations: Records, route: int) -> None:
    bookings, count = day.bookings, 0
    for row in range(day.state[0].booking_count):
        if bookings[row].route != route:
            bookings[count], count = bookings[row], count + 1
    for index in range(2 * day.routes[route].event_count):
        event, new = day.events[route, index // 2], bookings[len(bookings) - 1]
        if event.kind != CHARGE or stations[event.index].plugs == 0:
            continue
        new.station, new.route, new.change = event.index, route, 1 - 2 * (index % 2)
        new.time_s = event.start_s if new.change > 0 else event.finish_s
        row, count = count, count + 1
        while row > 0 and _comes_before(new, bookings[row - 1]):
            bookings[row], row = bookings[row - 1], row - 1
        bookings[row] = new
    day.state[0].booking_count = count


@inline
def _comes_before(one: Booking, other: Booking) -> bool:
    if one.station != other.station:
        return one.station < other.station
    return one.time_s < other.time_s
