"""Brings a plan that was made on matrices into line with the exact prices of its legs."""

from itertools import count

import numpy as np

from planners.charging.legs import Leg, Pricer
from planners.charging.unpacking import price_new_legs
from planners.dispatch.search.fleet_plan import FleetPlan

_MARGIN_QUANTILES = (0.5, 0.75, 0.9, 0.95, 1.0)
"""For each round that moves jobs: how far the matrices are distrusted, by their errors so far.
Later rounds only drop jobs, so the rounds come to an end."""
_MENDING_ITERATIONS = 300


def reprice(plan: FleetPlan, price: Pricer) -> None:
    """Afterwards every leg of the plan is priced, and every route can be driven at those prices."""
    errors: list[tuple[Leg, Leg]] = []
    weight = plan.score[0]
    for attempt in count():
        # The tours are read as they were planned: at the prices that were known then.
        new = price_new_legs(plan.tours(), price, plan.priced)
        if new is None and attempt:
            return
        errors += new or []
        plan.use_prices()
        if attempt < len(_MARGIN_QUANTILES):
            _set_margins(plan, errors, _MARGIN_QUANTILES[attempt])
        routes = [(route, plan.nodes_of(route)) for route in plan.routes]
        broken = [each for each in routes if each[1] and not plan.assign(*each)]
        for route, _ in broken:
            plan.assign(route, [])
        for route, nodes in broken:
            plan.assign_what_fits(route, nodes)
        plan.recount()
        if broken and attempt < len(_MARGIN_QUANTILES):
            _mend(plan, weight)


def _set_margins(plan: FleetPlan, errors: list[tuple[Leg, Leg]], quantile: float) -> None:
    slower = [real.time_s / guess.time_s - 1 for guess, real in errors if guess.time_s > 0]
    dearer = [
        (real.energy_kj - guess.energy_kj) / guess.length_m
        for guess, real in errors
        if guess.length_m > 0
    ]
    for name, values in (("time_margin", slower), ("margin_kj_per_m", dearer)):
        plan.work.control[name] = max(np.quantile(values or [0.0], quantile), 0.0)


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
