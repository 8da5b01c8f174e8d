"""Why a job is in no tour."""

import math
from collections.abc import Sequence

from planners.charging.records import NONE, TINY
from planners.charging.timetable import bound_tour
from planners.dispatch.plan import Cause, Unassigned
from planners.dispatch.search.fleet_plan import FleetPlan
from planners.dispatch.search.routes import load_waypoints

_NEAREST_MISS: tuple[Cause, ...] = ("overnight", "range", "window", "capacity", "unreachable")
"""Of the causes that different vehicles have, the one to tell."""
_NO_ROOM = "it could be served alone, but no vehicle has the time, room or charge left for it"


def can_be_served(plan: FleetPlan, job: int) -> bool:
    """By some vehicle that does nothing else. `plan` must be empty."""
    return any(plan.can_drive(route, job_nodes(plan, job)) for route in vehicles_for(plan, job))


def explain(plan: FleetPlan, job: int, routes: Sequence[Sequence[int]]) -> Unassigned:
    """`plan` must be empty; `routes` are the nodes that each vehicle was given."""
    nodes = job_nodes(plan, job)
    faults = [_fault(plan, route, nodes) for route in vehicles_for(plan, job)]
    if all(faults):
        found = [fault for fault in faults if fault]
        return Unassigned(job, *min(found, key=lambda fault: _NEAREST_MISS.index(fault[0])))
    pinned = plan.problem.jobs[job]
    if pinned.vehicle is None:
        return Unassigned(job, "no_room", f"{_NO_ROOM}; add a vehicle or lengthen a shift")
    (route,), orders = vehicles_for(plan, job), plan.day.nodes["order"]
    if all(visit.order is not None for visit in pinned.visits):
        trial = list(routes[route])
        for node in nodes:
            later = (at for at, other in enumerate(trial) if orders[other] > orders[node])
            trial.insert(next(later, len(trial)), node)
        if fault := _fault(plan, route, trial):
            return Unassigned(
                job, fault[0], f"at its place in the tour of {pinned.vehicle}, {fault[1]}"
            )
    return Unassigned(job, "no_room", f"{pinned.vehicle} has no time, room or charge left for it")


def job_nodes(plan: FleetPlan, job: int) -> list[int]:
    state = plan.day.jobs[job]
    return [int(node) for node in (state["node"], state["dropoff"]) if node != NONE]


def vehicles_for(plan: FleetPlan, job: int) -> list[int]:
    """The one that it is pinned to, or else the first of each group."""
    if (pin := int(plan.day.jobs["vehicle"][job])) != NONE:
        return [pin]
    return plan.day.vehicles["group"].searchsorted(range(len(plan.day.groups))).tolist()


def _fault(plan: FleetPlan, route: int, nodes: Sequence[int]) -> tuple[Cause, str] | None:
    if plan.can_drive(route, nodes):
        return None
    index = plan.day.vehicles["group"][route]
    group, count = plan.problem.groups[index], plan.write_trial(route, nodes)
    peak_kg = load_waypoints(plan.day, plan.work.waypoints, count)
    bound_tour(plan.work, plan.day.models[index], count, math.inf)
    if math.inf in plan.work.waypoints["onward"]["time_s"][: count - 1]:
        return "unreachable", "no route leads there and back"
    if peak_kg > group.capacity_kg + TINY:
        return (
            "capacity",
            f"{peak_kg:g} kg is more than the {group.capacity_kg:g} kg that the vehicle carries",
        )
    if lateness := _lateness(plan, count):
        return "window", lateness
    if _drives_without(plan, route, nodes, "break"):
        return "window", "it leaves no time for the driver's break"
    if _drives_without(plan, route, nodes, "depot"):
        return "overnight", "the depot could not charge the battery again overnight"
    if plan.day.models["top_kw"][index] > 0:
        return "range", "the charge would fall below the reserve, and no charger helps in time"
    return "range", "the charge would fall below the reserve"


def _lateness(plan: FleetPlan, count: int) -> str | None:
    time_s = 0.0
    for at, waypoint in enumerate(plan.work.waypoints[:count]):
        earliest_s, latest_s, service_s = waypoint["window"].item()
        job = plan.day.nodes["job"][plan.day.trial[at]]
        if earliest_s > latest_s:
            return (
                f"its window closes at {_clock(latest_s)}, before it opens at {_clock(earliest_s)}"
            )
        if time_s > latest_s + TINY:
            late = f"at {_clock(time_s)} at the earliest"
            if job == NONE:
                return f"the vehicle is back {late}, and the shift ends at {_clock(latest_s)}"
            name = plan.problem.jobs[job].name
            return f"'{name}' is reached {late}, and its window closes at {_clock(latest_s)}"
        time_s = max(time_s, earliest_s) + service_s + waypoint["onward"]["time_s"]
    return None


def _drives_without(plan: FleetPlan, route: int, nodes: Sequence[int], rule: str) -> bool:
    index = plan.day.vehicles["group"][route]
    model, group = plan.day.models[index], plan.day.groups[index]
    kept_model, kept_group = model.copy(), group.copy()
    if rule == "depot":
        group["depot"] = NONE
    else:
        model["break_count"], model["breaks"]["latest_s"][:] = 0, math.inf
    drives = plan.can_drive(route, nodes)
    plan.day.models[index], plan.day.groups[index] = kept_model, kept_group
    return drives


def _clock(time_s: float) -> str:
    minutes, seconds = divmod(round(time_s), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
