"""Plans a fleet's day: from its files, by way of matrices and the solver, to real routes."""

import math
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from navcore.errors import InputError, warn
from navcore.io.output.files import PathLike
from navcore.jobs import Job, current_job
from navsim.days.options import SearchOptions
from navsim.days.plan import DayPlan
from navsim.days.problem import PlacedDay
from navsim.days.reading.day import Day, as_day
from navsim.days.results import day_plan
from navsim.maps.map import Map
from navsim.maps.opening import open_map
from planners.dispatch.plan import DispatchPlan
from planners.dispatch.problem import Problem
from planners.dispatch.solver import solve

ROUTED_A_JOB = 4
"""About how many legs are routed for each job once the search is over, with the repairs."""
LEAST_SHARE_KEPT = 0.25
"""Of the time to a deadline, for routing and sending the plan."""


def dispatch(
    day: Day | PathLike,
    map_: Map | None = None,
    *,
    values: Mapping[str, Any] | None = None,
    within_s: float = math.inf,
    **search: Any,
) -> DayPlan:
    """Who takes which job, in what order, and where to charge.

    Keywords are `time_limit_s` or `iterations`, `seed` and `compare`. `values` change the file by
    dotted key. `map_` spares reading the day's map again. Ctrl-C during the search gives the best
    plan so far, and so does a search that would not leave time to return `within_s`.
    """
    due_s, options = time.monotonic() + within_s, SearchOptions.checked(search, "dispatch")
    day = as_day(day, values)
    if options.compare and day.settings.objective != "energy":
        raise InputError(
            f"{day.path}: compare gives the energy saved, and the objective is "
            f"'{day.settings.objective}'; leave it out, or set the objective to energy"
        )
    map_ = map_ or open_map(day.map_spec)
    placed, job = PlacedDay(day, map_), current_job()
    plan, shortest = _searched(placed, placed.problem, options, due_s), None
    if options.compare and not plan.interrupted:
        rival = _searched(placed, replace(placed.problem, objective="distance"), options, due_s)
        plan = min(plan, rival, key=lambda each: (len(each.unassigned), each.energy_kj))
        shortest = rival if _is_comparable(plan, rival) else None
    if options.compare and shortest is None:
        warn("no saving is given: a search was cut short, or the shortest tours serve other jobs")
    with Job(job.on_progress, job.on_compile).active():  # the search's own may be cancelled
        return day_plan(placed, map_.frame, plan, shortest)


def _searched(
    placed: PlacedDay, problem: Problem, options: SearchOptions, due_s: float
) -> DispatchPlan:
    jobs, job = len(placed.day.jobs), current_job()
    routing_s = ROUTED_A_JOB * jobs * max(planner.seconds_a_leg for planner in placed.planners)
    left_s, limit_s = due_s - time.monotonic(), options.seconds_for(jobs)
    spare_s = max(min(left_s - routing_s, (1 - LEAST_SHARE_KEPT) * left_s), 0.0)
    # A search that knows its time makes better use of it; the timer is for a count of iterations.
    with job.active(), _cancelled_after(job, spare_s):
        plan = solve(
            problem,
            time_limit_s=limit_s and min(limit_s, spare_s),
            iterations=options.iterations,
            seed=options.seed,
            price=placed.price,
        )
    return replace(plan, interrupted=plan.interrupted or (limit_s or 0.0) > spare_s)


def _is_comparable(plan: DispatchPlan, rival: DispatchPlan) -> bool:
    ours, theirs = ({left.job for left in each.unassigned} for each in (plan, rival))
    return ours == theirs and not rival.interrupted


@contextmanager
def _cancelled_after(job: Job, delay_s: float) -> Iterator[None]:
    timer = threading.Timer(min(delay_s, threading.TIMEOUT_MAX), job.cancel)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
