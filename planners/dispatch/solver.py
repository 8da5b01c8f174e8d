"""Plans a day: PyVRP's tours as a start, our own search from there, then exact prices."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from navcore import jobs as control
from navcore.errors import InputError, NavsimError
from navcore.kernels.threads import map_items
from planners.charging.legs import Legs, Pricer
from planners.charging.pricing import LegPrices
from planners.charging.tour import Rates, ServiceVisit, Tour
from planners.dispatch import reasons
from planners.dispatch.budget import Budget
from planners.dispatch.checker import check
from planners.dispatch.improvement import improve
from planners.dispatch.plan import DispatchPlan, Overnight
from planners.dispatch.problem import Group, Job, Problem
from planners.dispatch.relaxation import Relaxation
from planners.dispatch.repricing import reprice, retry
from planners.dispatch.search.fleet_plan import FleetPlan, Snapshot

DEFAULT_TIME_LIMIT_S = 10.0
_PYVRP_SHARE = 0.15
"""Of the budget. With the rest, our search did better than PyVRP's on each published set."""
_PYVRP_ITERATION = 5
"""One of its iterations counts as this many of ours, and takes about as long."""


def solve(
    problem: Problem,
    *,
    time_limit_s: float | None = None,
    iterations: int | None = None,
    seed: int = 0,
    price: Pricer | None = None,
    clock: Callable[[], float] = time.monotonic,
) -> DispatchPlan:
    """The best plan found within the limits, which has passed `check`.

    With `iterations` alone, the same seed gives the same plan. Ctrl-C, or cancelling the current
    job, ends the search early, and the plan says that it was `interrupted`. `price` is asked for
    the plan's legs after the search, outside the time limit; what no longer fits is then moved or
    dropped.
    """
    if not all(limit is None or 0 <= limit < float("inf") for limit in (time_limit_s, iterations)):
        raise InputError("the time limit and the iterations must be numbers from 0")
    if time_limit_s is None and iterations is None:
        time_limit_s = DEFAULT_TIME_LIMIT_S
    _load_kernels()
    job = control.current_job()
    searching = control.Job(job.on_progress, job.on_compile)
    budget = Budget(time_limit_s, iterations, clock, [job, searching])
    plan, found = FleetPlan(problem, seed), list[Snapshot]()
    # On a worker, so that Ctrl-C cancels `searching` and never breaks into a change of the plan.
    try:
        with searching.active():
            map_items(lambda _: found.extend(_search(plan, budget, seed)), [0])
    except KeyboardInterrupt:
        searching.cancel()
        if not found:  # a second Ctrl-C did not wait for the search to end
            raise
    # The caller's job may be cancelled by now, and the plan must be priced all the same.
    with control.Job(job.on_progress, job.on_compile).active():
        prices = LegPrices(price, problem.groups[0].legs.places) if price else None
        ruled_out = np.flatnonzero(plan.hopeless).tolist()
        best = _finish(plan, found[0], prices, ruled_out)
        baseline = _finish(plan, found[1], prices, ruled_out) if len(found) > 1 else None
    if baseline and len(baseline.unassigned) <= len(best.unassigned):
        better = min(best, baseline, key=lambda each: (len(each.unassigned), each.cost))
        best = replace(better, baseline=baseline)
    return replace(best, interrupted=budget.interrupted)


@cache
def _load_kernels() -> None:
    """Before the clock starts, as the first use compiles them."""
    legs = Legs([[0, 1], [1, 0]], [[0, 1], [1, 0]])
    plan = FleetPlan(Problem([Group(["any"], legs, 0, 0)], [Job("any", ServiceVisit(1))]), 0)
    plan.fill()
    plan.keep_as_best()
    plan.anneal(0, 0.0)
    plan.tours()


def _search(plan: FleetPlan, budget: Budget, seed: int) -> list[Snapshot]:
    """The best routes, and then those of the baseline if there is one."""
    problem, baselines = plan.problem, []
    plan.hopeless[:] = [not reasons.can_be_served(plan, job) for job in range(len(problem.jobs))]
    jobs = np.flatnonzero(~plan.hopeless).tolist()
    budget.spend(0)
    if not jobs or budget.interrupted or any(job.vehicle for job in problem.jobs):
        plan.fill()
    else:
        plan.adopt(_pyvrp_routes(plan, jobs, budget, seed))
        baselines = [plan.snapshot()] if problem.objective == "energy" else []
    plan.keep_as_best()
    if jobs and not _is_settled(plan):
        improve(plan, budget)
    plan.return_to_best()
    return [plan.snapshot(), *baselines]


def _is_settled(plan: FleetPlan) -> bool:
    """Whether pins leave nothing to choose: each job has its place, and no tour needs more."""
    places = [(job.vehicle, visit.order) for job in plan.problem.jobs for visit in job.visits]
    if plan.score[0] or any(order is None for _, order in places) or len(set(places)) < len(places):
        return False
    return not any(stop.kind in ("charge", "reload") for t in plan.tours() for stop in t.stops)


def _pyvrp_routes(
    plan: FleetPlan, jobs: list[int], budget: Budget, seed: int
) -> list[tuple[int, list[int]]]:
    """For `energy` they are tours of least distance, which the plan is then known to beat."""
    problem = plan.problem
    rates = [problem.rates_of(group) for group in problem.groups]
    if problem.objective == "energy":
        rates = [Rates(per_m=1)] * len(rates)
    relaxation = Relaxation(problem, jobs, rates)
    solution = relaxation.solve(lambda _: budget.spend(_PYVRP_ITERATION) >= _PYVRP_SHARE, seed)
    return relaxation.routes(solution, plan.day)


def _finish(
    plan: FleetPlan, routes: Snapshot, prices: LegPrices | None, ruled_out: list[int]
) -> DispatchPlan:
    problem = plan.problem
    plan.restore(routes)
    if prices:
        retry(plan, prices, ruled_out)
        reprice(plan, prices)
    tours, absent = plan.tours(), plan.absent_jobs()
    nodes = [plan.nodes_of(route) for route in plan.routes]
    plan.clear()
    finished = DispatchPlan(
        tours,
        unassigned=tuple(reasons.explain(plan, job, nodes) for job in absent),
        cost=sum(problem.rates_of(problem.groups[tour.group]).of(tour) for tour in tours),
        overnight=tuple(filter(None, (_overnight(problem, tour) for tour in tours))),
        priced=dict(plan.priced),
    )
    if faults := check(problem, finished):
        raise NavsimError(f"the plan failed its check, which is a bug: {faults[0]}", "INTERNAL")
    return finished


def _overnight(problem: Problem, tour: Tour) -> Overnight | None:
    group = problem.groups[tour.group]
    depot, battery = problem.depot_of(group), group.battery
    if not (depot and battery) or tour.stops[-1].depart_charge >= battery.charge:
        return None
    start_s, finish_s = depot.window_for(group)
    missing = battery.charge - tour.stops[-1].depart_charge
    energy_kj = missing * battery.capacity_kj / battery.efficiency
    power_kw = energy_kj / (finish_s - start_s)
    return Overnight(tour.name, problem.depots.index(depot), start_s, finish_s, power_kw, energy_kj)
