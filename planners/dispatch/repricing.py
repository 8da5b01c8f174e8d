"""Brings a plan that was made on matrices into line with the exact prices of its legs."""

from itertools import count

from planners.charging.pricing import LegPrices
from planners.dispatch.search.fleet_plan import FleetPlan

_DISTRUST = (0.5, 0.75, 0.9, 0.95, 1.0)
"""For each round that moves jobs: how far the matrices are distrusted, by their errors so far.
Later rounds only drop jobs, so the rounds come to an end."""
_EXACT_ROUNDS = 10
"""After these, a leg keeps the time to turn round even if it no longer needs it."""
_MENDING_ITERATIONS = 300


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
