"""The search's two phases: fit the jobs into the fleet, or a smaller one; then cut the cost."""

import math
from functools import partial

import numpy as np

from planners.dispatch.budget import Budget
from planners.dispatch.search.fleet_plan import FleetPlan

_SQUEEZE_SHARE, _PATIENCE = 0.45, 0.3
"""Of the budget: the most that the first phase takes, and how long it goes on without a gain."""
_DEAR_SHARE = 0.15
"""A vehicle is worth taking away if it costs this share of a mean tour just to send it out."""
_HOT, _COLD, _SQUEEZE_HEAT = 2.5, 0.025, 0.5
"""Temperatures, as shares of the cost of a mean leg."""
_ITERATIONS_FOR_HOT = 150
"""For each job. A shorter search could not undo what the full heat does, so it gets less."""
_ITERATIONS_FOR_CYCLE, _MOST_CYCLES = 4, 3
"""For each pair of jobs. A small day settles long before its budget ends, so it is heated anew."""
_PROBE_SHARE = 0.02


def improve(plan: FleetPlan, budget: Budget) -> None:
    """Spend the rest of the budget. The result is the plan's best."""
    began = budget.used
    _squeeze(plan, budget, began + _SQUEEZE_SHARE * (1 - began), _PATIENCE * (1 - began))
    plan.return_to_best()
    _cool(plan, budget)


def _mean_leg_cost(plan: FleetPlan) -> float:
    """A measure of what a move can change."""
    counts, costs = plan.day.routes["count"], plan.day.positions["onward_cost"]
    legs = [costs[route, : counts[route] - 1] for route in plan.routes if counts[route] > 2]
    return float(np.abs(np.concatenate(legs)).mean()) if legs else 0.0


def _squeeze(plan: FleetPlan, budget: Budget, until: float, patience: float) -> None:
    """Whenever no job is left out that the best plan serves, take a vehicle away if that pays."""
    state, temperature = plan.state, _SQUEEZE_HEAT * _mean_leg_cost(plan)
    state["squeezing"] = True
    count, weight, gained = 1, state["best_weight"], budget.used
    while (used := budget.used) < min(until, gained + patience):
        if state["best_weight"] < weight:
            weight, gained = state["best_weight"], used
        if state["absent_weight"] == 0:
            if not _take_vehicle_away(plan):
                break
            gained = used
        count = budget.run(partial(plan.anneal, temperature=temperature), count)
    state["squeezing"], state["most_used"] = False, len(plan.routes)


def _take_vehicle_away(plan: FleetPlan) -> bool:
    day = plan.day
    routes, groups = day.routes[: len(plan.routes)], day.groups[day.vehicles["group"]]
    dear = groups["per_day"] > _DEAR_SHARE * plan.state["cost"] / max(plan.state["used"], 1)
    free = np.flatnonzero(
        (routes["count"] > 2) & ~routes["pinned"] & dear & (groups["per_day"] > 0)
    )
    if not len(free) or plan.state["used"] <= _fewest_vehicles(plan):
        return False
    plan.assign(int(free[(routes["count"][free] / groups["per_day"][free]).argmin()]), [])
    plan.state["most_used"] = plan.state["used"]
    plan.recount()
    return True


def _fewest_vehicles(plan: FleetPlan) -> int:
    """A bound from the loads alone."""
    nodes, groups = plan.day.nodes[plan.day.nodes["route"] >= 0], plan.day.groups
    load_kg = max(nodes["delivery_kg"].sum(), nodes["pickup_kg"].sum())
    if groups["reload_count"].any() or not load_kg:
        return 1
    return max(math.ceil(load_kg / groups["capacity_kg"].max() - 1e-9), 1)


def _cool(plan: FleetPlan, budget: Budget) -> None:
    """A cold start shows how many iterations the budget holds, and those decide the heat."""
    began, scale, jobs = budget.used, _mean_leg_cost(plan), len(plan.day.jobs)
    count, first = 1, int(plan.state["iteration"])
    while budget.used < began + _PROBE_SHARE * (1 - began):
        count = budget.run(partial(plan.anneal, temperature=scale * _COLD), count)
    iterations = (int(plan.state["iteration"]) - first) / _PROBE_SHARE
    hot = max(_HOT * min(iterations / jobs / _ITERATIONS_FOR_HOT, 1.0), _COLD)
    cycles = min(max(int(iterations / (_ITERATIONS_FOR_CYCLE * jobs**2)), 1), _MOST_CYCLES)
    began = budget.used
    while (used := budget.used) < 1:
        share = cycles * (used - began) / (1 - began) % 1
        temperature = scale * hot * (_COLD / hot) ** share
        count = budget.run(partial(plan.anneal, temperature=temperature), count)
