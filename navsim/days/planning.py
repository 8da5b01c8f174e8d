"""Plans a fleet's day: from its files, by way of matrices and the solver, to real routes."""

import math
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from navcore.io.files import PathLike
from navcore.jobs import Job, current_job
from navsim.days.day import Day, as_day
from navsim.days.options import SearchOptions
from navsim.days.plan import DayPlan
from navsim.days.problem import PlacedDay
from navsim.days.results import day_plan
from navsim.maps.map import Map
from navsim.maps.opening import open_map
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

    Keywords are `time_limit_s` or `iterations`, and `seed`. `values` change the file by dotted
    key. `map_` spares reading the day's map again. Ctrl-C during the search gives the best plan so
    far, and so does a search that would not leave time to return `within_s`.
    """
    due_s, options = time.monotonic() + within_s, SearchOptions.checked(search, "dispatch")
    day = as_day(day, values)
    map_ = map_ or open_map(day.map_spec)
    placed = PlacedDay(day, map_)
    problem, job = placed.problem, current_job()
    routing_s = ROUTED_A_JOB * len(day.jobs) * max(p.seconds_a_leg for p in placed.planners)
    left_s, limit_s = due_s - time.monotonic(), options.seconds_for(len(day.jobs))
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
    plan = replace(plan, interrupted=plan.interrupted or (limit_s or 0.0) > spare_s)
    with Job(job.on_progress, job.on_compile).active():  # the search's own may be cancelled
        return day_plan(placed, map_.frame, plan)


@contextmanager
def _cancelled_after(job: Job, delay_s: float) -> Iterator[None]:
    timer = threading.Timer(min(delay_s, threading.TIMEOUT_MAX), job.cancel)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
