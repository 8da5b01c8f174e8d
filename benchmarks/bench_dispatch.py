"""Charging and dispatch on published instances, beside the best known plans and PyVRP alone.

Every limit is in CPU seconds. `NAVSIM_BENCH_LARGE_S` sets that of Schneider's large instances.
"""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyvrp

from benchmarks import dispatch_cases as cases
from benchmarks.harness import Figure, data_folder
from planners.charging.legs import LENGTH
from planners.dispatch.problem import Problem
from planners.dispatch.solver import solve

SMALL_S, LARGE_S = 1.0, float(os.environ.get("NAVSIM_BENCH_LARGE_S", 10))
WITHOUT_BATTERIES = {
    "X": (cases.uchoa, 5.0, 1),
    "Solomon": (cases.solomon, 1.0, 1000),
    "Li and Lim": (cases.li_lim, 2.0, 1000),
    "Gehring and Homberger": (cases.homberger, 5.0, 1),
}
"""The instances, the time limit, and the factor that makes integers of them for PyVRP."""


def run() -> Iterator[Figure]:
    folder = data_folder() / "dispatch"
    yield from fixed_routes(folder)
    yield from small_electric(folder)
    yield from large_electric(folder)
    yield from without_batteries(folder)


def fixed_routes(folder: Path) -> Iterator[Figure]:
    ours_h, known_h = np.array(list(cases.fixed_routes(folder))).T
    error_h = abs(ours_h - known_h).max()
    yield Figure("frvcp: worst error", error_h, "h", f"{len(ours_h)} routes", at_most=0.001)


def small_electric(folder: Path) -> Iterator[Figure]:
    small = [case for case in cases.schneider(folder) if "_" not in case.name]
    missed = [case.name for case in small if not case.is_matched(*_ours(case.problem, SMALL_S))]
    detail = f"of {len(small)}, at {SMALL_S:g} s; missed: {', '.join(missed) or 'none'}"
    yield Figure("Schneider, small", len(small) - len(missed), "matched", detail, at_least=33)


def large_electric(folder: Path) -> Iterator[Figure]:
    large = [case for case in cases.schneider(folder) if "_" in case.name]
    vehicles, distances = np.array([_ours(case.problem, LARGE_S) for case in large]).T
    best_vehicles, best_distances = np.array([case[2:] for case in large]).T
    excess = 100 * (vehicles.sum() / best_vehicles.sum() - 1)
    detail = f"{vehicles.sum():g} against {best_vehicles.sum():g}, at {LARGE_S:g} s"
    yield Figure("Schneider, large: vehicles", excess, "% more", detail, at_most=5)
    gaps = 100 * (distances / best_distances - 1)[vehicles == best_vehicles]
    detail = f"on the {len(gaps)} with equal vehicles; at worst {gaps.max():.2f}%"
    yield Figure("Schneider, large: distance", gaps.mean(), "% more", detail, at_most=3)


def without_batteries(folder: Path) -> Iterator[Figure]:
    for name, (read, limit_s, scale) in WITHOUT_BATTERIES.items():
        known, rows = list(read(folder)), []
        for case in known:
            rows.append([_ours(case.problem, limit_s), pyvrp_alone(case.problem, limit_s, scale)])
        vehicles, distances = np.array(rows).T
        per_day = known[0].problem.groups[0].rates.per_day
        costs = distances + per_day * vehicles
        excess = 100 * (costs[0] / costs[1] - 1)
        gaps = 100 * (distances / [case.distance for case in known] - 1).mean(axis=1)
        detail = f"{len(known)} at {limit_s:g} s; at worst {excess.max():+.2f}%; "
        detail += "distance over the best known {:.2f}%, PyVRP {:.2f}%".format(*gaps)
        if per_day:
            counts = (*vehicles.sum(axis=1), sum(case.vehicles or 0 for case in known))
            detail += "; vehicles {:g}, PyVRP {:g}, best known {}".format(*counts)
        yield Figure(f"{name}: cost", excess.mean(), "% over PyVRP's", detail, at_most=0.5)


def _ours(problem: Problem, limit_s: float) -> tuple[float, float]:
    plan = solve(problem, time_limit_s=limit_s, clock=time.process_time)
    return (np.inf, np.inf) if plan.unassigned else (len(plan.tours), plan.length_m)


def pyvrp_alone(problem: Problem, limit_s: float, scale: int) -> tuple[float, float]:
    """Its vehicles and distance, with its default settings. Its clock starts after its input."""
    group = problem.groups[0]
    lengths = np.rint(scale * group.legs.table[..., LENGTH].astype(float)).astype(np.int64)

    def whole(value: float) -> int:
        return round(scale * value) if value < np.inf else np.iinfo(np.int64).max

    clients, shipments = [], []
    for job in problem.jobs:
        times = [[whole(v.earliest_s), whole(v.latest_s), whole(v.service_s)] for v in job.visits]
        if job.dropoff:
            places, load = (job.visit.place, job.dropoff.place), [whole(job.pickup_kg)]
            shipments.append(pyvrp.Shipment(*places, *times[0], *times[1], load))
        else:
            (early, late, service), load = times[0], [whole(job.delivery_kg)]
            clients.append(pyvrp.Client(job.visit.place, load, [], service, early, late))
    fleet = pyvrp.VehicleType(
        len(group.names),
        [whole(group.capacity_kg)],
        fixed_cost=whole(group.rates.per_day),
        tw_late=whole(group.shift_s[1]),
    )
    locations, depots = [pyvrp.Location(0, 0)] * len(lengths), [pyvrp.Depot(0)]
    data = pyvrp.ProblemData(
        locations, clients, depots, [fleet], [lengths], [lengths], [], shipments
    )
    until_s = time.process_time() + limit_s
    best = pyvrp.solve(data, lambda _: time.process_time() > until_s, collect_stats=False).best
    if not best.is_feasible():
        raise SystemExit(f"PyVRP found no plan in {limit_s:g} s")
    return best.num_routes(), best.distance() / scale
