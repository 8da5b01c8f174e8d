"""A tour's bounds before its charges and breaks are chosen, and its timetable after."""

import math

from navcore.kernels.jit import inline, kernel
from planners.charging.labels import time_from_empty
from planners.charging.lookup import driving_cost, find_leg, need_before, store, stored
from planners.charging.records import (
    CHARGE,
    NEVER_S,
    REST_AFTER,
    REST_BEFORE,
    REST_CHARGING,
    STOP,
    TINY,
    Event,
    Step,
    VehicleModel,
    Window,
    Workspace,
)

_SHORTFALL_ROUNDING_KJ = 1e-3


@kernel
def survey(work: Workspace, vehicle: VehicleModel, count: int, bound: float) -> float:
    """Fill in the waypoints' legs and bounds, from the end backwards.

    Returns the cost without waits, charges and breaks; infinite if even so a window is missed.
    """
    control, there, top_kw = work.control[0], work.waypoints[count - 1], vehicle.top_kw
    there.need_kj, there.remaining_cost = max(control.end_kj, vehicle.reserve_kj), 0.0
    there.start_by_s = there.window.latest_s
    there.shortfall_by_kj = top_kw * there.start_by_s - there.need_kj + _SHORTFALL_ROUNDING_KJ
    busy_s, end_s, rise_kj, energy_kj = there.window.duration_s, there.window.earliest_s, 0.0, 0.0
    in_time = there.window.earliest_s <= there.start_by_s + TINY
    for stop in range(count - 2, -1, -1):
        here = work.waypoints[stop]
        leg, window = here.onward, here.window
        store(leg, find_leg(work, vehicle, here.place, there.place, here.load_kg))
        span_s = window.duration_s + leg.time_s
        here.need_kj = need_before(vehicle, leg, there.need_kj)
        here.start_by_s = min(window.latest_s, there.start_by_s - span_s)
        here.shortfall_by_kj = min(
            top_kw * window.latest_s - vehicle.reserve_kj + _SHORTFALL_ROUNDING_KJ,
            there.shortfall_by_kj - top_kw * span_s - leg.energy_kj,
        )
        here.remaining_cost = there.remaining_cost + driving_cost(vehicle, leg)
        in_time &= window.earliest_s <= here.start_by_s + TINY
        busy_s, rise_kj, energy_kj = (
            busy_s + span_s,
            rise_kj + leg.rise_kj,
            energy_kj + leg.energy_kj,
        )
        end_s = max(end_s, window.earliest_s + busy_s - work.waypoints[count - 1].window.duration_s)
        there = here
    control.direct = vehicle.start_kj >= there.need_kj and end_s <= vehicle.breaks[0].latest_s
    control.may_spill, control.final_kj = rise_kj > 0, vehicle.start_kj - energy_kj
    control.budget, control.event_count = bound - vehicle.per_s * busy_s, 0
    return there.remaining_cost + vehicle.per_s * busy_s if in_time else math.inf


@kernel
def lay_out(work: Workspace, vehicle: VehicleModel, count: int) -> float:
    """Fill `work.steps` from a surveyed tour and its events, and return its cost.

    The tour ends as early as it can, and begins as late as that allows.
    """
    control, steps = work.control[0], work.steps
    cost = _list_steps(work, vehicle, count)
    first = 0  # rests at the start are over before the tour begins
    while steps[first].kind == REST_BEFORE or steps[first + 1].kind == REST_AFTER:
        first += 1
    end_s = _set_times(work, first, 0.0)
    ready_s = steps[first].start_s + steps[first].window.duration_s
    control.depart_s = max(_latest_departure(work, first, end_s), ready_s)
    end_s = _set_times(work, first, control.depart_s)
    return cost + vehicle.per_s * (end_s - control.depart_s)


@inline
def _list_steps(work: Workspace, vehicle: VehicleModel, count: int) -> float:
    """Merge waypoints and events, with legs and charges. Returns the cost of the driving."""
    control, stop, row = work.control[0], 0, 0
    place, load_kg, charge_kj, cost = work.waypoints[0].place, 0.0, vehicle.start_kj, 0.0
    control.step_count = count + control.event_count
    for line in range(control.step_count):
        step, event, waypoint = (
            work.steps[line],
            work.events[0],
            work.waypoints[min(stop, count - 1)],
        )
        step.kind, step.index, destination = STOP, stop, waypoint.place
        if row < control.event_count:
            event = work.events[row]
            if event.stop < stop or (event.stop == stop and event.kind == REST_BEFORE):
                step.kind, step.index, row = event.kind, row, row + 1
                destination = destination if event.kind == REST_BEFORE else place
        if step.kind == CHARGE:
            destination = work.stations[event.index].place
        store(step.inward, find_leg(work, vehicle, place, destination, load_kg))
        _, _, energy_kj, _, rise_kj = stored(step.inward)
        step.spilt_kj = max(charge_kj + rise_kj - vehicle.capacity_kj, 0.0)
        step.arrive_kj = step.depart_kj = charge_kj - step.spilt_kj - energy_kj
        cost += driving_cost(vehicle, step.inward) + vehicle.per_kj * step.spilt_kj
        if step.kind == CHARGE:
            _charge(work, vehicle, step, event)
        else:
            _copy_window(
                step.window, waypoint.window if step.kind == STOP else vehicle.breaks[event.index]
            )
        if step.kind == STOP:
            load_kg, stop = waypoint.load_kg, stop + 1
        place, charge_kj, step.load_kg = destination, step.depart_kj, load_kg
    control.final_kj = charge_kj
    return cost


@inline
def _copy_window(target: Window, source: Window) -> None:
    target.earliest_s, target.latest_s = source.earliest_s, source.latest_s
    target.duration_s = source.duration_s


@inline
def _charge(work: Workspace, vehicle: VehicleModel, step: Step, event: Event) -> None:
    curve, window = work.curves[work.curve_of[vehicle.group, event.index]], step.window
    step.depart_kj = max(step.arrive_kj, min(event.charge_kj, vehicle.capacity_kj))
    charging_s = time_from_empty(curve, step.depart_kj) - time_from_empty(curve, step.arrive_kj)
    window.duration_s = work.stations[event.index].setup_s + charging_s
    window.earliest_s, window.latest_s = event.slot.opens_s, event.slot.closes_s - window.duration_s


@inline
def _set_times(work: Workspace, first: int, depart_s: float) -> float:
    """Everything as early as it can be, if step `first` is left no sooner than `depart_s`."""
    time_s = started_s = 0.0
    for line in range(work.control[0].step_count):
        step = work.steps[line]
        step.arrive_s = time_s + step.inward.time_s
        ready_s = started_s if step.kind == REST_CHARGING else step.arrive_s
        step.start_s = started_s = max(ready_s, step.window.earliest_s)
        time_s = max(step.arrive_s, step.start_s + step.window.duration_s)
        if step.kind == CHARGE:
            event = work.events[step.index]
            event.start_s, event.finish_s = step.start_s, time_s
        if line == first:
            time_s = max(time_s, depart_s)
    return time_s


@inline
def _latest_departure(work: Workspace, first: int, end_s: float) -> float:
    time_s, rest_by_s = end_s, NEVER_S
    for line in range(work.control[0].step_count - 1, first, -1):
        step = work.steps[line]
        start_by_s = min(time_s - step.window.duration_s, step.window.latest_s, rest_by_s)
        if step.kind == REST_CHARGING:
            rest_by_s = start_by_s
        else:
            time_s, rest_by_s = start_by_s - step.inward.time_s, NEVER_S
    return time_s
