"""Where to charge and rest along a fixed order of stops, by a label-correcting search.

Its bounds take it that the way by a charger is never quicker or cheaper than the direct leg.
"""

import math

from navcore.kernels.intrinsics import is_cancelled
from navcore.kernels.jit import inline, kernel
from planners.charging.hops import choose_legs, list_hops
from planners.charging.labels import (
    beats,
    cap,
    charge_longer,
    corner_above,
    drive,
    meet_window,
    next_corner,
    seconds_per_kj,
    segment_above,
    stand,
    time_from_empty,
    time_with,
)
from planners.charging.lookup import find_leg, leg_cost, stored
from planners.charging.records import (
    CHARGE,
    NEVER_S,
    NONE,
    REST_AFTER,
    REST_BEFORE,
    REST_CHARGING,
    TINY,
    ChargeLabel,
    ChargingWorkspace,
    FixedStop,
    Hop,
    Slot,
    VehicleModel,
)

_MOVING, _SERVED, _WAITING, _PLUGGED = range(4)
"""Rows of `ChargingWorkspace.drafts`."""
_THRIFTIER = 0.9999
"""A way by a charger that needs less than this share of the charge does so by no rounding."""
_STOP_COST, _LEAST_PER_S = 1e-6, 1e-9
"""They only break ties: of equal plans, the one with fewer charges and an earlier end."""


@kernel
def search_labels(work: ChargingWorkspace, vehicle: VehicleModel, count: int, reach: int) -> bool:
    """Fill `work.events` after `bound_tour`. False if none is within `control.budget`.

    A `reach` above zero saves time by trying fewer legs; see `choose_legs`.
    """
    for charging in range(work.control[0].must_charge, 2):
        if charging and not (vehicle.top_kw > 0 and choose_legs(work, vehicle, count, reach)):
            break
        if _sweep(work, vehicle, count, charging > 0):
            return True
    return False


@inline
def _sweep(work: ChargingWorkspace, vehicle: VehicleModel, count: int, charging: bool) -> bool:
    control, label = work.control[0], work.drafts[_MOVING]
    control.queued = control.arrived = control.trail_size = 0
    first = work.queue[0]
    first.spent, first.spare_s = 0.0, vehicle.spare_s
    first.time_s = first.cost = first.left_s = first.standing_kw = first.slack_s = 0.0
    first.low_kj = first.high_kj = first.left_kj = vehicle.start_kj
    first.curve = first.breaks = 0
    first.event, first.hop, first.beaten = NONE, NONE, False
    control.queued, hop_count = 1, 0
    for stop in range(count):
        index = 0
        while index < control.queued and not (control.exact and is_cancelled(work.cancelled)):
            source, index = work.queue[index], index + 1
            if source.beaten:
                continue
            work.drafts[_MOVING] = source
            before = work.waypoints[max(stop - 1, 0)]
            leg = stored(before.onward if source.hop == NONE else work.hops[source.hop].onward)
            if stop == 0 or drive(label, work.curves, vehicle, leg):
                _arrive(work, vehicle, stop, stop == count - 1)
            if hop_count:
                _try_chargers(work, vehicle, source, stop - 1, hop_count)
        if control.arrived == 0:
            return False
        if stop < count - 1:
            wanted = _move_on(work, vehicle, stop) and charging and work.waypoints[stop].charging
            hop_count = list_hops(work, vehicle, stop) if wanted else 0
    return _trace(work, vehicle)


@inline
def _move_on(work: ChargingWorkspace, vehicle: VehicleModel, stop: int) -> bool:
    """Queue the labels that have arrived. Returns whether any of them may want to charge."""
    control, short = work.control[0], False
    for index in range(control.arrived):
        work.queue[index] = work.arrivals[index]
        label = work.queue[index]
        label.hop, label.beaten, label.reach_kj = NONE, False, label.high_kj
        if stop == 0:
            label.spent = 0.0
            label.standing_kw, label.depart_s, label.slack_s = (
                vehicle.standing_kw,
                label.time_s,
                NEVER_S,
            )
        short |= _is_short(vehicle, label, work.waypoints[stop].need_after_kj)
    control.queued, control.arrived = control.arrived, 0
    return short


@inline
def _is_short(vehicle: VehicleModel, label: ChargeLabel, need_kj: float) -> bool:
    return label.low_kj < need_kj + vehicle.resting_kj[label.breaks] - TINY


@inline
def _arrive(work: ChargingWorkspace, vehicle: VehicleModel, stop: int, last: bool) -> None:
    """Serve the stop, with any of the coming breaks before and after."""
    label, served, waypoint = work.drafts[_MOVING], work.drafts[_SERVED], work.waypoints[stop]
    if label.spent + waypoint.remaining_cost > work.control[0].budget:
        return
    if last:
        label.standing_kw = 0.0
        charge_longer(label, work.curves, waypoint.need_kj)
        if label.low_kj < waypoint.need_kj - TINY:
            return
    cap(label, waypoint.need_kj + vehicle.resting_kj[label.breaks])
    while True:
        work.drafts[_SERVED] = label
        if _serve(work, vehicle, served, waypoint):
            while True:
                _keep_arrival(work, vehicle, served)
                next_chance_s = served.time_s + waypoint.onward.time_s
                too_soon = stop > 0 and next_chance_s <= vehicle.breaks[served.breaks].earliest_s
                if last or too_soon or not _rest(work, vehicle, served, stop):
                    break
                work.trail[served.event].kind = REST_AFTER
        if last or not (stop == 0 or _may_rest_first(vehicle, label, waypoint)):
            return
        if not _rest(work, vehicle, label, stop):
            return


@inline
def _may_rest_first(vehicle: VehicleModel, label: ChargeLabel, waypoint: FixedStop) -> bool:
    """Before the service, a rest gains only if it fills a wait or cannot be put off."""
    window, rest = waypoint.window, vehicle.breaks[label.breaks]
    served_s = max(label.time_s, window.earliest_s) + window.duration_s
    fills_wait = max(label.time_s, rest.earliest_s) < window.earliest_s
    return fills_wait or served_s > rest.latest_s


@inline
def _serve(
    work: ChargingWorkspace, vehicle: VehicleModel, label: ChargeLabel, waypoint: FixedStop
) -> bool:
    latest_s = min(waypoint.start_by_s, vehicle.breaks[label.breaks].latest_s)
    if not meet_window(label, work.curves, waypoint.window.earliest_s, latest_s):
        return False
    shortfall_kj = vehicle.top_kw * label.time_s - label.low_kj
    stand(label, waypoint.window.duration_s)
    label.spent += vehicle.per_s * waypoint.window.duration_s
    return shortfall_kj <= waypoint.shortfall_by_kj


@inline
def _rest(work: ChargingWorkspace, vehicle: VehicleModel, label: ChargeLabel, stop: int) -> bool:
    if label.breaks == vehicle.break_count:
        return False
    window = vehicle.breaks[label.breaks]
    if not meet_window(label, work.curves, window.earliest_s, window.latest_s):
        return False
    if not _add_event(work, label, stop, label.breaks):
        return False
    work.trail[label.event].kind = REST_BEFORE
    stand(label, window.duration_s)
    label.breaks += 1
    return True


@inline
def _add_event(work: ChargingWorkspace, label: ChargeLabel, stop: int, index: int) -> bool:
    control = work.control[0]
    if control.trail_size == len(work.trail):
        control.overflowed = True
        return False
    event = work.trail[control.trail_size]
    event.stop, event.index, event.parent = stop, index, label.event
    label.event = control.trail_size
    control.trail_size += 1
    return True


@inline
def _trading_rate(work: ChargingWorkspace, vehicle: VehicleModel) -> float:
    return max(vehicle.per_s, _LEAST_PER_S) if work.control[0].untimed else 0.0


@inline
def _keep_arrival(work: ChargingWorkspace, vehicle: VehicleModel, label: ChargeLabel) -> None:
    control, arrivals, per_s = work.control[0], work.arrivals, _trading_rate(work, vehicle)
    index = 0
    while index < control.arrived:
        if beats(arrivals[index], label, work.curves, per_s):
            return
        if beats(label, arrivals[index], work.curves, per_s):
            control.arrived -= 1
            arrivals[index] = arrivals[control.arrived]
        else:
            index += 1
    arrivals[control.arrived] = label
    control.arrived += 1
    if control.arrived < len(arrivals):
        return
    # No room: the dearest goes, unless it is the best hope of getting through.
    control.overflowed = True
    fullest = earliest = 0
    for index in range(control.arrived):
        fullest = index if arrivals[index].high_kj > arrivals[fullest].high_kj else fullest
        earliest = index if arrivals[index].time_s < arrivals[earliest].time_s else earliest
    dearest, most = 0, -math.inf
    for index in range(control.arrived):
        cost = arrivals[index].cost + vehicle.per_s * arrivals[index].time_s
        if cost > most and index != fullest and index != earliest:
            dearest, most = index, cost
    control.arrived -= 1
    arrivals[dearest] = arrivals[control.arrived]


@inline
def _try_chargers(
    work: ChargingWorkspace, vehicle: VehicleModel, source: ChargeLabel, stop: int, hop_count: int
) -> None:
    here, there, label = work.waypoints[stop], work.waypoints[stop + 1], work.drafts[_MOVING]
    last = work.hops[max(source.hop, 0)]
    need_kj = here.need_after_kj if source.hop == NONE else last.need_kj
    if not _is_short(vehicle, source, need_kj):
        return
    for index in range(hop_count):
        hop = work.hops[index]
        station, leg = work.stations[hop.station], stored(hop.inward)
        if source.hop != NONE:
            if index == source.hop or not _may_follow(work, vehicle, source, last, hop):
                continue
            origin = work.stations[last.station].place
            leg = find_leg(work, vehicle, origin, station.place, here.load_kg)
        work.drafts[_MOVING] = source
        if not drive(label, work.curves, vehicle, leg):
            continue
        least_cost = label.spent + leg_cost(vehicle, stored(hop.onward)) + there.remaining_cost
        passed_s = station.setup_s + hop.onward.time_s
        shortfall_kj = vehicle.top_kw * (label.time_s + passed_s) - label.low_kj
        if (
            least_cost > work.control[0].budget
            or shortfall_kj + hop.onward.energy_kj > there.shortfall_by_kj
        ):
            continue
        thriftier = leg[2] + hop.need_kj < _THRIFTIER * need_kj
        latest_s = min(there.start_by_s - passed_s, vehicle.breaks[label.breaks].latest_s)
        for row in range(station.first_slot, station.first_slot + station.slot_count):
            slot, waiting = work.slots[row], work.drafts[_WAITING]
            work.drafts[_WAITING] = label
            if meet_window(waiting, work.curves, slot.opens_s, min(slot.closes_s, latest_s)):
                _switch_charger(work, vehicle, stop, index, slot, thriftier)


@inline
def _may_follow(
    work: ChargingWorkspace, vehicle: VehicleModel, label: ChargeLabel, last: Hop, hop: Hop
) -> bool:
    """Short of exactness, a second charger is nearer the stop, and the first one was of use."""
    if work.control[0].exact:
        return True
    out_of_reach = label.reach_kj < vehicle.reserve_kj + hop.inward.dip_kj
    slower = work.curves[hop.curve].top_kw < work.curves[last.curve].top_kw
    return hop.onward.time_s < last.onward.time_s and (out_of_reach or slower)


@inline
def _switch_charger(
    work: ChargingWorkspace,
    vehicle: VehicleModel,
    stop: int,
    index: int,
    slot: Slot,
    thriftier: bool,
) -> None:
    """Settle the last charge: it is best ended where the new charger becomes the quicker one.

    To come with all the charge that is needed is of use only if this way is the `thriftier`.
    """
    label, hop = work.drafts[_WAITING], work.hops[index]
    old, new = work.curves[label.curve], work.curves[hop.curve]
    # Charging is free during a break, so then the earliest arrival counts whatever the powers.
    least_s, resting = math.inf, label.breaks < vehicle.break_count
    cap(label, hop.need_kj + vehicle.resting_kj[label.breaks])
    while label.low_kj >= vehicle.reserve_kj - TINY:
        if not (thriftier or _is_short(vehicle, label, hop.need_kj)):
            return
        settled = label.low_kj >= label.high_kj - TINY
        old_pace = seconds_per_kj(old, segment_above(old, label.left_kj))
        new_pace = seconds_per_kj(new, segment_above(new, label.low_kj))
        charged_s = time_from_empty(new, label.low_kj)
        worthwhile = settled or resting or new_pace <= old_pace * (1 + 1e-9)
        if worthwhile and label.time_s - charged_s < least_s - TINY:
            least_s = label.time_s - charged_s
            _plug_in(work, vehicle, stop, index, slot, charged_s)
        if settled:
            return
        corner_kj = next_corner(label, work.curves, label.low_kj)
        charge_longer(label, work.curves, min(corner_kj, corner_above(new, label.low_kj)))


@inline
def _plug_in(
    work: ChargingWorkspace,
    vehicle: VehicleModel,
    stop: int,
    index: int,
    slot: Slot,
    charged_s: float,
) -> None:
    before, label, hop = work.drafts[_WAITING], work.drafts[_PLUGGED], work.hops[index]
    work.drafts[_PLUGGED] = before
    label.curve, label.hop, label.left_kj, label.left_s = hop.curve, index, label.low_kj, charged_s
    label.high_kj, label.cost = vehicle.capacity_kj, label.cost + _STOP_COST
    label.time_s, label.slack_s = label.time_s + work.stations[hop.station].setup_s, 0.0
    if work.control[0].full_charges:
        charge_longer(label, work.curves, vehicle.capacity_kj)
    cap(label, hop.need_kj + vehicle.resting_kj[label.breaks])
    if not meet_window(label, work.curves, label.time_s, slot.closes_s):
        return
    if not _add_event(work, label, stop, hop.station):
        return
    event = work.trail[label.event]
    event.kind, event.charge_kj = CHARGE, before.left_kj
    event.slot.opens_s, event.slot.closes_s = slot.opens_s, slot.closes_s
    while True:
        _keep_plugged(work, vehicle, label, hop)
        if label.breaks > before.breaks or label.breaks == vehicle.break_count:
            return
        window = vehicle.breaks[label.breaks]
        too_soon = (
            time_with(label, work.curves, label.high_kj) + hop.onward.time_s <= window.earliest_s
        )
        if too_soon or not _add_event(work, label, stop, label.breaks):
            return
        work.trail[label.event].kind = REST_CHARGING
        over_s = max(before.time_s, window.earliest_s) + window.duration_s
        meet_window(label, work.curves, over_s, max(over_s, NEVER_S))
        label.breaks += 1


@inline
def _keep_plugged(
    work: ChargingWorkspace, vehicle: VehicleModel, label: ChargeLabel, hop: Hop
) -> None:
    control, queue, per_s = work.control[0], work.queue, _trading_rate(work, vehicle)
    if control.queued == len(queue):
        control.overflowed = True
        return
    index, previous = hop.first_label, NONE
    while index != NONE:
        other = queue[index]
        if beats(other, label, work.curves, per_s):
            return
        if not beats(label, other, work.curves, per_s):
            previous = index
        elif previous == NONE:
            other.beaten, hop.first_label = True, other.next_at_hop
        else:
            other.beaten, queue[previous].next_at_hop = True, other.next_at_hop
        index = other.next_at_hop
    label.next_at_hop, label.beaten = hop.first_label, False
    queue[control.queued] = label
    hop.first_label = control.queued
    control.queued += 1


@inline
def _trace(work: ChargingWorkspace, vehicle: VehicleModel) -> bool:
    """Copy the best label's events, each charge with the level that the next one settled."""
    control, per_s = work.control[0], max(vehicle.per_s, _LEAST_PER_S)
    best = work.arrivals[0]
    for index in range(1, control.arrived):
        label = work.arrivals[index]
        if label.cost - best.cost + per_s * (label.time_s - best.time_s) < 0:
            best = label
    count, index = 0, best.event
    while index != NONE:
        count, index = count + 1, work.trail[index].parent
    if count > len(work.events):
        control.overflowed = True
        return False
    control.ready_s = best.depart_s
    control.event_count, index, left_kj = count, best.event, best.left_kj
    for row in range(count - 1, -1, -1):
        work.events[row] = work.trail[index]
        event, index = work.events[row], work.trail[index].parent
        if event.kind == CHARGE:
            event.charge_kj, left_kj = left_kj, event.charge_kj
    return True
