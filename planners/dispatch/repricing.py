"""Brings a plan that was made on matrices into line with the exact prices of its legs."""

from collections.abc import Sequence
from itertools import count, pairwise

from planners.charging.legs import LegRequest
from planners.charging.pricing import LegPrices
from planners.dispatch.reasons import job_nodes, vehicles_for
from planners.dispatch.search.fleet_plan import FleetPlan
from planners.dispatch.search.routes import load_waypoints

_DISTRUST = (0.5, 0.75, 0.9, 0.95, 1.0)
"""For each round that moves jobs: how far the matrices are distrusted, by their errors so far.
Later rounds only drop jobs, so the rounds come to an end."""
_EXACT_ROUNDS = 10
"""After these, a leg keeps the time to turn round even if it no longer needs it."""
_MENDING_ITERATIONS = 300
_MOST_RETRIED = 100
"""Of the jobs that the matrices rule out, since each is routed for every group."""


def retry(plan: FleetPlan, prices: LegPrices, jobs: Sequence[int]) -> None:
    """Price each of these jobs by itself, and give it to an idle vehicle if it can be served after
    all. If not, the reason that it gets rests on real routes too."""
    jobs = jobs[:_MOST_RETRIED]
    for job in jobs:
        for route in vehicles_for(plan, job):
            prices.add_trial(_legs_alone(plan, route, job))
    plan.work = prices.applied(plan.work, None)
    for job in jobs:
        is_pinned = plan.problem.jobs[job].vehicle is not None
        routes = vehicles_for(plan, job) if is_pinned else plan.routes
        idle = (route for route in routes if not plan.nodes_of(route))
        plan.hopeless[job] = not any(plan.assign(route, job_nodes(plan, job)) for route in idle)
    plan.recount()


def _legs_alone(plan: FleetPlan, route: int, job: int) -> list[LegRequest]:
    """There are none for a job that is too heavy."""
    group = int(plan.day.vehicles["group"][route])
    stops = plan.write_trial(route, job_nodes(plan, job))
    most_kg = load_waypoints(plan.day, plan.work.waypoints, stops)
    if most_kg > plan.problem.groups[group].capacity_kg:
        return []
    places = plan.work.waypoints[["place", "load_kg"]][:stops].tolist()
    return [
        LegRequest(group, origin, destination, round(load_kg, 6))
        for (origin, load_kg), (destination, _) in pairwise(places)
        if origin != destination
    ]


def reprice(plan: FleetPlan, prices: LegPrices) -> None:
    """Afterwards every leg of the plan is priced, and every route can be driven at those prices."""
    weight, plan.priced = plan.score[0], prices.legs
    for attempt in count():
        if not prices.add(plan.tours(), may_fall=attempt < _EXACT_ROUNDS) and attempt:
            break
        plan.work = prices.applied(plan.work, _DISTRUST[min(attempt, len(_DISTRUST) - 1)])
        routes = [(route, plan.nodes_of(route)) for route in plan.routes]
        broken = [each for each in routes if each[1] and not plan.assign(*each)]
        for route, _ in broken:
            plan.assign(route, [])
        for route, nodes in broken:
            plan.assign_what_fits(route, nodes)
        plan.recount()
        if broken and attempt < len(_DISTRUST):
            _mend(plan, weight)
    plan.work = prices.applied(plan.work, None)


def _mend(plan: FleetPlan, weight: int) -> None:
    plan.fill()
    if plan.score[0] > weight:
        plan.keep_as_best()
        plan.state["squeezing"] = True
        for _ in range(10):
            if plan.state["best_weight"] > weight:
                plan.anneal(_MENDING_ITERATIONS, 0.0)
        plan.state["squeezing"] = False
        plan.return_to_best()
