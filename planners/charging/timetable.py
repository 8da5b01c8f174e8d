"""A tour's bounds before its charges and breaks are chosen, and its timetable after."""

import math

from navcore.kernels.jit import inline, kernel
from planners.charging.labels import time_from_empty
from planners.charging.lookup import driving_cost, find_leg, leg_cost, need_before, store, stored
from planners.charging.records import (
    CHARGE,
    NEVER_S,
    REST_AFTER,
    REST_BEFORE,
    REST_CHARGING,
    STOP,
    TINY,
    ChargingWorkspace,
    TimetableRow,
    VehicleModel,
    Window,
)

_ROUNDING_KJ = 1e-3


@kernel
def bound_tour(work: ChargingWorkspace, vehicle: VehicleModel, count: int, bound: float) -> float:
    """Fill in the waypoints' legs and bounds.

    Returns a lower bound on the cost; infinite if even without charging a window is missed.
    """
    control, in_time = work.control[0], True
    time_s = busy_s = rise_kj = 0.0
    charge_kj, lacking_kj = vehicle.start_kj, 0.0
    for stop in range(count):
        here = work.waypoints[stop]
        leg, window = here.onward, here.window
        here.wait_s, here.charging = max(window.earliest_s - time_s, 0.0), False
        in_time &= time_s + here.wait_s <= window.latest_s + TINY
        time_s += here.wait_s
        if stop < count - 1:
            there, service_s = work.waypoints[stop + 1].place, window.duration_s if stop else 0.0
            store(leg, find_leg(work, vehicle, here.place, there, here.load_kg))
            time_s += window.duration_s + leg.time_s
            busy_s, rise_kj = busy_s + service_s + leg.time_s, rise_kj + leg.rise_kj
            charge_kj -= vehicle.standing_kw * service_s
            lacking_kj = max(lacking_kj, vehicle.reserve_kj + leg.dip_kj - charge_kj)
            charge_kj -= leg.energy_kj
    if not in_time:
        return math.inf
    _set_bounds(work, vehicle, count)
    first, lacking_kj = work.waypoints[0], max(lacking_kj, control.end_kj - charge_kj)
    control.direct = (
        vehicle.start_kj >= first.need_after_kj and time_s <= vehicle.breaks[0].latest_s
    )
    control.must_charge = lacking_kj > TINY
    control.plain = rise_kj == 0 and vehicle.per_s == 0 and vehicle.standing_kw == 0
    control.event_count, control.ready_s, control.final_kj = 0, 0.0, charge_kj
    paused_s = _least_pause(vehicle, first.start_by_s, time_s, lacking_kj)
    control.busy_cost = first.remaining_cost + vehicle.per_s * paused_s
    control.budget = bound - vehicle.per_s * paused_s
    span_s = time_s - first.start_by_s - first.window.duration_s
    return control.busy_cost + vehicle.per_s * max(span_s - busy_s - paused_s, 0.0)


@inline
def _least_pause(vehicle: VehicleModel, start_s: float, end_s: float, lacking_kj: float) -> float:
    """For breaks and charging, which may overlap, in a tour that covers at least this span."""
    resting_s = 0.0
    for index in range(vehicle.break_count):
        rest = vehicle.breaks[index]
        if start_s < rest.earliest_s and end_s > rest.latest_s + TINY:
            resting_s += rest.duration_s
    return max(resting_s, lacking_kj / vehicle.top_kw if vehicle.top_kw > 0 else 0.0)


@inline
def _set_bounds(work: ChargingWorkspace, vehicle: VehicleModel, count: int) -> None:
    there, top_kw = work.waypoints[count - 1], vehicle.top_kw
    there.need_kj, there.remaining_cost = max(work.control[0].end_kj, vehicle.reserve_kj), 0.0
    there.start_by_s = there.window.latest_s
    there.shortfall_by_kj = top_kw * there.start_by_s - there.need_kj + _ROUNDING_KJ
    for stop in range(count - 2, -1, -1):
        here, standing_kw = work.waypoints[stop], vehicle.standing_kw if stop else 0.0
        leg, window = here.onward, here.window
        span_s, serving_kj = window.duration_s + leg.time_s, standing_kw * window.duration_s
        here.need_after_kj = need_before(vehicle, leg, there.need_kj)
        here.need_kj = here.need_after_kj + serving_kj + standing_kw * here.wait_s
        here.start_by_s = min(window.latest_s, there.start_by_s - span_s)
        here.shortfall_by_kj = min(
            top_kw * window.latest_s - vehicle.reserve_kj + _ROUNDING_KJ,
            there.shortfall_by_kj - top_kw * span_s - leg.energy_kj - serving_kj,
        )
        here.remaining_cost = there.remaining_cost + leg_cost(vehicle, stored(leg))
        here.remaining_cost += vehicle.per_s * window.duration_s if stop else 0.0
        there = here


@kernel
def lay_out(work: ChargingWorkspace, vehicle: VehicleModel, count: int) -> float:
    """Fill `work.steps` from the waypoints of `bound_tour` and the events; returns the cost.

    The tour ends as early as it can, and begins as late as that allows. The cost is infinite if
    the charge does not last.
    """
    control, steps = work.control[0], work.steps
    cost = _list_steps(work, vehicle, count)
    first = 0  # rests at the start are over before the tour begins
    while steps[first].kind == REST_BEFORE or steps[first + 1].kind == REST_AFTER:
        first += 1
    control.depart_s = control.ready_s
    end_s = spilt_kj = 0.0
    for again in range(2):
        if again:
            latest_s = _latest_departure(work, first, end_s, vehicle.spare_s)
            control.depart_s = max(latest_s, control.depart_s)
        end_s, spilt_kj = _run_steps(work, vehicle, first, not again)
    if not _keeps_charge(work, vehicle):
        return math.inf
    return cost + vehicle.per_kj * spilt_kj + vehicle.per_s * (end_s - control.depart_s)


@inline
def _list_steps(work: ChargingWorkspace, vehicle: VehicleModel, count: int) -> float:
    """Merge waypoints and events, with their legs. Returns the cost of those."""
    control, stop, row = work.control[0], 0, 0
    place, load_kg, cost = work.waypoints[0].place, 0.0, 0.0
    control.step_count = count + control.event_count
    for line in range(control.step_count):
        step, event, waypoint = work.steps[line], work.events[0], work.waypoints[stop]
        step.kind, step.index, destination = STOP, stop, waypoint.place
        if row < control.event_count:
            event = work.events[row]
            if event.stop < stop or (event.stop == stop and event.kind == REST_BEFORE):
                step.kind, step.index, row = event.kind, row, row + 1
                destination = destination if event.kind == REST_BEFORE else place
        if step.kind == CHARGE:
            destination, step.window.earliest_s = (
                work.stations[event.index].place,
                event.slot.opens_s,
            )
        else:
            _copy_window(
                step.window, waypoint.window if step.kind == STOP else vehicle.breaks[event.index]
            )
        store(step.inward, find_leg(work, vehicle, place, destination, load_kg))
        cost += driving_cost(vehicle, stored(step.inward))
        if step.kind == STOP:
            load_kg, stop = waypoint.load_kg, stop + 1
        place, step.load_kg = destination, load_kg
    return cost


@inline
def _copy_window(target: Window, source: Window) -> None:
    target.earliest_s, target.latest_s = source.earliest_s, source.latest_s
    target.duration_s = source.duration_s


@inline
def _run_steps(
    work: ChargingWorkspace, vehicle: VehicleModel, first: int, timing_charges: bool
) -> tuple[float, float]:
    """Everything as early as it can be, if step `first` is left no sooner than `depart_s`.

    Returns the end, and what a full battery could not recover. A later departure keeps the
    charges' durations, so that no wait grows and no charge is lower anywhere.
    """
    control, charge_kj = work.control[0], vehicle.start_kj
    time_s = started_s = spilt_kj = 0.0
    for line in range(control.step_count):
        step, standing = work.steps[line], first < line < control.step_count - 1
        step.spilt_kj = max(charge_kj + step.inward.rise_kj - vehicle.capacity_kj, 0.0)
        step.arrive_kj = charge_kj - step.spilt_kj - step.inward.energy_kj
        step.arrive_s = time_s + step.inward.time_s
        ready_s = started_s if step.kind == REST_CHARGING else step.arrive_s
        step.start_s = started_s = max(ready_s, step.window.earliest_s)
        if step.kind == CHARGE:
            time_s = _charge(work, vehicle, step, timing_charges)
        else:
            time_s = max(step.arrive_s, step.start_s + step.window.duration_s)
            used_kj = vehicle.standing_kw * (time_s - step.arrive_s) if standing else 0.0
            step.lowest_kj, step.depart_kj = step.arrive_kj, step.arrive_kj - used_kj
        if line == first:
            control.depart_s = time_s = max(time_s, control.depart_s)
        charge_kj, spilt_kj = step.depart_kj, spilt_kj + step.spilt_kj
    control.final_kj = charge_kj
    return time_s, spilt_kj


@inline
def _charge(
    work: ChargingWorkspace, vehicle: VehicleModel, step: TimetableRow, timing: bool
) -> float:
    """Returns when the plug is free again."""
    event, window = work.events[step.index], step.window
    step.lowest_kj = step.arrive_kj - vehicle.standing_kw * (step.start_s - step.arrive_s)
    step.depart_kj = max(step.lowest_kj, min(event.charge_kj, vehicle.capacity_kj))
    if timing:
        curve = work.curves[work.curve_of[vehicle.group, event.index]]
        charging_s = time_from_empty(curve, step.depart_kj) - time_from_empty(curve, step.lowest_kj)
        window.duration_s = work.stations[event.index].setup_s + charging_s
        window.latest_s = event.slot.closes_s - window.duration_s
    event.start_s, event.finish_s = step.start_s, step.start_s + window.duration_s
    return event.finish_s


@inline
def _keeps_charge(work: ChargingWorkspace, vehicle: VehicleModel) -> bool:
    """Labels count no charge beyond what they need, so with a standing drain they may be out."""
    charge_kj, spare_kj = vehicle.start_kj, work.control[0].final_kj - work.control[0].end_kj
    for line in range(work.control[0].step_count):
        step = work.steps[line]
        lowest_kj = min(charge_kj - step.spilt_kj - step.inward.dip_kj, step.lowest_kj)
        charge_kj, spare_kj = step.depart_kj, min(spare_kj, lowest_kj - vehicle.reserve_kj)
    return spare_kj >= -_ROUNDING_KJ


@inline
def _latest_departure(work: ChargingWorkspace, first: int, end_s: float, spare_s: float) -> float:
    time_s, rest_by_s = end_s, NEVER_S
    for line in range(work.control[0].step_count - 1, first, -1):
        step = work.steps[line]
        start_by_s = min(time_s - step.window.duration_s, step.window.latest_s - spare_s, rest_by_s)
        if step.kind == REST_CHARGING:
            rest_by_s = start_by_s
        else:
            time_s, rest_by_s = start_by_s - step.inward.time_s, NEVER_S
    return time_s
