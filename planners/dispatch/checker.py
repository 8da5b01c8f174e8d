"""Checks a plan against its problem, in plain Python that shares no code with the search.

It believes nothing that a plan states: each load, leg, charge, time and total is worked out again
from the problem, and from what the pricer answered.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise

from planners.charging.equipment import Battery, Charger
from planners.charging.legs import Leg, LegRequest
from planners.charging.tour import ServiceVisit, TimedStop, Tour
from planners.dispatch.plan import DispatchPlan
from planners.dispatch.problem import Group, Problem

_SECONDS, _KG, _KJ = 0.01, 0.001, 0.01
"""What rounding is allowed."""
Faults = Iterator[str]


def check(problem: Problem, plan: DispatchPlan) -> list[str]:
    """Everything that is wrong with the plan; nothing if it can be driven as it says."""
    faults = [*_check_outline(problem, plan)] or [*_check_jobs(problem, plan)]
    if faults:
        return faults
    for tour in plan.tours:
        group, visits = problem.groups[tour.group], _visits(problem, tour)
        for fault in (
            *_check_loads(problem, group, tour),
            *_check_legs(plan, group, tour),
            *_check_times(group, tour, visits),
            *_check_breaks(group, tour),
            *_check_standing(group, tour),
            *_check_charges(problem, group, tour),
        ):
            faults.append(f"{tour.name}: {fault}")
    return [
        *faults,
        *_check_plugs(problem, plan),
        *_check_overnight(problem, plan),
        *_check_cost(problem, plan),
    ]


def _check_outline(problem: Problem, plan: DispatchPlan) -> Faults:
    idle = {name: index for index, group in enumerate(problem.groups) for name in group.names}
    for tour in plan.tours:
        if idle.pop(tour.name, None) != tour.group:
            yield f"{tour.name} is no vehicle of its group, or has two tours"
            continue
        group, stops = problem.groups[tour.group], tour.stops
        ends = [(stop.kind, stop.place) for stop in (*stops[:1], *stops[-1:])]
        if ends != [("start", group.start), ("end", group.end)]:
            yield f"{tour.name} does not run from its start to its end"
        for stop in stops[1:-1]:
            if stop.place not in _places_for(problem, group, stop):
                yield f"{tour.name} has no such {stop.kind} at place {stop.place}"


def _places_for(problem: Problem, group: Group, stop: TimedStop) -> list[int]:
    index = -1 if stop.index is None else stop.index
    if stop.kind == "job" and 0 <= index < len(problem.jobs):
        return [visit.place for visit in problem.jobs[index].visits]
    if stop.kind == "charge" and 0 <= index < len(problem.chargers):
        return [problem.chargers[index].place] if group.battery and group.battery.curve_kw else []
    return list(group.reload_places) if stop.kind == "reload" else []


def _check_jobs(problem: Problem, plan: DispatchPlan) -> Faults:
    stops = defaultdict(list)
    for tour in plan.tours:
        for stop in tour.stops:
            if stop.kind == "job":
                stops[stop.index].append((tour.name, stop.place))
    unassigned = Counter(each.job for each in plan.unassigned if each.reason)
    for index, job in enumerate(problem.jobs):
        vehicle = job.vehicle or next((name for name, _ in stops[index]), None)
        wanted = [] if unassigned[index] else [(vehicle, visit.place) for visit in job.visits]
        if stops[index] != wanted or unassigned[index] > 1:
            yield f"'{job.name}' is not served once by its vehicle, nor unassigned with a reason"


def _visits(problem: Problem, tour: Tour) -> list[ServiceVisit | None]:
    """For each stop, what its job asks there."""
    visits: list[ServiceVisit | None] = []
    seen: set[int] = set()
    for stop in tour.stops:
        visits.append(None)
        if stop.kind == "job" and stop.index is not None:
            visits[-1] = problem.jobs[stop.index].visits[stop.index in seen]
            seen.add(stop.index)
    return visits


def _check_loads(problem: Problem, group: Group, tour: Tour) -> Faults:
    """Each piece of freight is on board from one stop up to another."""
    depots = [at for at, stop in enumerate(tour.stops) if stop.kind in ("start", "reload", "end")]
    changes_kg, stops_of = [0.0] * len(tour.stops), defaultdict(list)
    for at, stop in enumerate(tour.stops):
        if stop.kind == "job" and stop.index is not None:
            stops_of[stop.index].append(at)
    for index, (at, *dropoff) in stops_of.items():
        job, trip = problem.jobs[index], bisect_left(depots, at)
        changes_kg[depots[trip - 1]] += job.delivery_kg
        changes_kg[at] += job.pickup_kg - job.delivery_kg
        changes_kg[dropoff[0] if dropoff else depots[trip]] -= job.pickup_kg
    for at, (stop, load_kg) in enumerate(zip(tour.stops, accumulate(changes_kg), strict=True)):
        if not abs(stop.load_kg - load_kg) <= _KG:
            yield f"it leaves stop {at} with {load_kg:g} kg, not {stop.load_kg:g}"
        if load_kg > group.capacity_kg + _KG:
            yield f"it leaves stop {at} with {load_kg:g} kg, above its capacity"


def _true_leg(plan: DispatchPlan, group: Group, request: LegRequest) -> Leg | None:
    if request.origin == request.destination:
        return Leg(0, 0, 0, 0, 0)
    if plan.priced:
        return plan.priced.get(request)
    time_s, length_m, *rest = group.legs.table[request.origin, request.destination].tolist()
    values, loads_kg = rest[:3], group.legs.loads_kg
    if len(loads_kg) > 1:
        upper = min(max(bisect_left(loads_kg, request.load_kg), 1), len(loads_kg) - 1)
        share = (request.load_kg - loads_kg[upper - 1]) / (loads_kg[upper] - loads_kg[upper - 1])
        pairs = zip(rest[3 * upper - 3 : 3 * upper], rest[3 * upper :], strict=False)
        values = [(1 - share) * light + share * heavy for light, heavy in pairs]
    return Leg(time_s, length_m, *values) if time_s < math.inf else None


def _check_legs(plan: DispatchPlan, group: Group, tour: Tour) -> Faults:
    battery, first = group.battery, tour.stops[0]
    if any(first.leg[:5]) or first.energy_kj:
        yield "it drives before its start"
    for at, (before, stop) in enumerate(pairwise(tour.stops), 1):
        leg = _true_leg(
            plan, group, LegRequest(tour.group, before.place, stop.place, before.load_kg)
        )
        if leg is None:
            yield f"no route is known to stop {at}"
            continue
        if not abs(before.depart_s + leg.time_s - stop.arrive_s) <= _SECONDS:
            yield f"it does not reach stop {at} when it says"
        used_kj = leg.energy_kj
        if battery:
            left_kj = before.depart_charge * battery.capacity_kj
            used_kj += max(left_kj + max(leg.rise_kj, -leg.energy_kj) - battery.capacity_kj, 0)
            lowest_kj = _lowest_kj(group, battery, leg, left_kj, stop)
            if lowest_kj < battery.reserve * battery.capacity_kj - _KJ:
                yield f"before stop {at} the charge falls below the reserve, to {lowest_kj:.0f} kJ"
            stated = (stop.lowest_charge, lowest_kj), (stop.arrive_charge, left_kj - used_kj)
            if not all(abs(charge * battery.capacity_kj - kj) <= _KJ for charge, kj in stated):
                yield f"before stop {at} the charge is not what it says"
        if not (
            abs(stop.energy_kj - used_kj) <= _KJ and abs(stop.leg.length_m - leg.length_m) < 0.01
        ):
            yield f"the leg to stop {at} does not take the energy or the length that it says"


def _lowest_kj(group: Group, battery: Battery, leg: Leg, left_kj: float, stop: TimedStop) -> float:
    dip_kj, rise_kj = max(leg.dip_kj, leg.energy_kj, 0), max(leg.rise_kj, -leg.energy_kj, 0)
    queued_s = stop.start_s - stop.arrive_s if stop.kind == "charge" else 0
    return min(
        left_kj - dip_kj,
        battery.capacity_kj - min(dip_kj + rise_kj, leg.drop_kj),
        stop.arrive_charge * battery.capacity_kj - group.standing_kw * queued_s,
    )


def _check_times(group: Group, tour: Tour, visits: list[ServiceVisit | None]) -> Faults:
    opens_s, closes_s = group.shift_s
    if tour.stops[0].depart_s < opens_s - _SECONDS or tour.stops[-1].depart_s > closes_s + _SECONDS:
        yield "it works outside its shift"
    for at, (stop, visit) in enumerate(zip(tour.stops, visits, strict=True)):
        if not _in_order(stop.arrive_s, stop.start_s, stop.finish_s, stop.depart_s):
            yield f"the times of stop {at} are out of order"
        if visit and not _in_order(visit.earliest_s, stop.start_s, visit.latest_s):
            yield f"stop {at} begins outside its window"
        service_s = visit.service_s if visit else group.reload_s * (stop.kind == "reload")
        if stop.finish_s - stop.start_s < service_s - _SECONDS:
            yield f"stop {at} is shorter than its service"
    orders = [visit.order for visit in visits if visit and visit.order is not None]
    if orders != sorted(orders):
        yield "its pinned jobs are out of order"


def _in_order(*times_s: float) -> bool:
    return all(earlier <= later + _SECONDS for earlier, later in pairwise(times_s))


def _check_breaks(group: Group, tour: Tour) -> Faults:
    rests = list(tour.rests)
    if not _in_order(*(time_s for rest in rests for time_s in rest[1:])):
        yield "its breaks overlap"
    for rest in rests:
        stop = tour.stops[rest.stop]
        working = max(rest.start_s, stop.start_s) < min(rest.finish_s, stop.finish_s) - _SECONDS
        standing = _in_order(stop.arrive_s, rest.start_s, rest.finish_s, stop.depart_s)
        if not standing or (working and stop.kind != "charge"):
            yield f"the break at stop {rest.stop} is spent driving or working"
    for due in group.breaks:
        taken = [
            rest
            for rest in rests
            if _in_order(due.earliest_s, rest.start_s, due.latest_s)
            and _in_order(rest.start_s + due.duration_s, rest.finish_s)
        ]
        early = _in_order(tour.stops[-1].depart_s, due.latest_s)
        late = _in_order(due.earliest_s + due.duration_s, tour.stops[0].depart_s)
        if taken:
            rests.remove(taken[0])
        elif not (early or late):
            yield f"it misses the break that is due by {due.latest_s:g} s"


def _check_standing(group: Group, tour: Tour) -> Faults:
    for at, stop in enumerate(tour.stops):
        standing_kj = group.standing_kw * (stop.depart_s - stop.arrive_s)
        used_kj = {"start": group.warm_up_kj, "end": 0}.get(stop.kind, standing_kj)
        if not abs(stop.standing_kj - used_kj) <= _KJ:
            yield f"it uses {used_kj:.0f} kJ at stop {at}, not {stop.standing_kj:.0f}"


def _check_charges(problem: Problem, group: Group, tour: Tour) -> Faults:
    if not (battery := group.battery):
        return
    rounding, per_s = _KJ / battery.capacity_kj, group.standing_kw / battery.capacity_kj
    if not abs(tour.stops[0].arrive_charge - battery.charge) <= rounding:
        yield "it does not begin with its charge"
    for at, stop in enumerate(tour.stops):
        if stop.kind != "charge" or stop.index is None:
            left = stop.arrive_charge - stop.standing_kj / battery.capacity_kj
            if not abs(stop.depart_charge - left) <= rounding:
                yield f"it leaves stop {at} with a charge of {left:.1%}, not what it says"
            continue
        plugged = stop.arrive_charge - per_s * (stop.start_s - stop.arrive_s)
        unplugged = stop.depart_charge + per_s * (stop.depart_s - stop.finish_s)
        if not (1.0 if problem.full_charges else plugged) - rounding <= unplugged <= 1 + rounding:
            yield f"it cannot charge to {unplugged:.1%} at stop {at}"
        needed_s = _charging_s(group, battery, problem.chargers[stop.index], plugged, unplugged)
        if stop.finish_s - stop.start_s < needed_s - _SECONDS:
            yield f"stop {at} is too short for its charge, which takes {needed_s:.0f} s"


def _charging_s(
    group: Group, battery: Battery, charger: Charger, start: float, end: float
) -> float:
    """Summed over each overlap of a step of the battery's with one of the charger's."""
    total_s, socket_kw = charger.setup_s, battery.ac_kw if charger.is_ac else math.inf
    for (low, _), (high, most_kw) in pairwise([(0, 0), *battery.curve_kw]):
        for (bottom, _), (top, share) in pairwise([(0, 0), *(charger.taper or [(1, 1)])]):
            span = min(high, top, end) - max(low, bottom, start)
            given_kw = min(share * charger.power_kw, socket_kw) * battery.efficiency
            power_kw = min(most_kw, given_kw - group.standing_kw)
            if span > 0:
                total_s += span * battery.capacity_kj / power_kw if power_kw > 0 else math.inf
    return total_s


def _check_plugs(problem: Problem, plan: DispatchPlan) -> Faults:
    sessions = defaultdict(list)
    for stop in (stop for tour in plan.tours for stop in tour.stops if stop.kind == "charge"):
        sessions[stop.index].append(stop)
    for index, charger in enumerate(problem.chargers):
        for stop in sessions[index] if charger.plugs else ():
            time_s = stop.start_s + _SECONDS
            count = sum(other.start_s < time_s < other.finish_s for other in sessions[index])
            if count > (charger.plugs or 0):
                yield f"{count} vehicles charge at '{charger.name}' at {time_s:.0f} s"


def _check_overnight(problem: Problem, plan: DispatchPlan) -> Faults:
    listed = {each.vehicle: each for each in plan.overnight}
    for index, depot in enumerate(problem.depots):
        total_kw = 0.0
        for tour in plan.tours:
            group, draw = problem.groups[tour.group], listed.get(tour.name)
            if group.end != depot.place or not (group.battery and group.battery.curve_kw):
                continue
            battery = group.battery
            missing_kj = (battery.charge - tour.stops[-1].depart_charge) * battery.capacity_kj
            if draw and draw.depot == index:
                off_duty = (tour.stops[-1].depart_s, draw.start_s, draw.finish_s)
                next_shift_s = group.shift_s[0] + 24 * 3600
                opens_s, closes_s = depot.window_s
                if not _in_order(opens_s, draw.start_s, draw.finish_s, closes_s) or not _in_order(
                    *off_duty, next_shift_s
                ):
                    yield f"{tour.name} charges overnight outside the depot's window"
                if draw.power_kw > group.overnight_kw + 1e-6:
                    yield f"{tour.name} draws more power overnight than it can"
                missing_kj -= draw.power_kw * (draw.finish_s - draw.start_s) * battery.efficiency
                total_kw += draw.power_kw
            if missing_kj > _KJ:
                yield f"{tour.name} is not charged again by the morning"
        if total_kw > depot.power_kw + 1e-4:
            yield f"depot '{depot.name}' draws {total_kw:.1f} kW overnight, above its limit"


def _check_cost(problem: Problem, plan: DispatchPlan) -> Faults:
    cost = 0.0
    for tour in plan.tours:
        rates, stops = problem.groups[tour.group].rates, tour.stops
        energy_kj = sum(stop.energy_kj + stop.standing_kj for stop in stops)
        length_m = sum(stop.leg.length_m for stop in stops)
        time_s = stops[-1].depart_s - stops[0].depart_s
        money = (
            rates.per_day + rates.per_s * time_s + rates.per_m * length_m + rates.per_kj * energy_kj
        )
        cost += {"energy": energy_kj, "distance": length_m, "time": time_s, "cost": money}[
            problem.objective
        ]
    if not math.isclose(cost, plan.cost, rel_tol=1e-9, abs_tol=1e-6):
        yield f"the plan costs {cost:g}, not {plan.cost:g}"
