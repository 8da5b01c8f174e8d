"""Joins the routes of a tour's legs into one `Route`, with the tour's own times and charges."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from navcore.arrays import Records
from navsim.days.legs import LegPlanner, charges_along, path_totals
from planners.charging.tour import TimedStop, Tour
from planners.route import Route, StoredDetail


def joined_route(
    planner: LegPlanner, tour: Tour, routes: Sequence[Route], names: Sequence[str]
) -> Route:
    """`routes` are the planner's own for the tour's legs, and `names` are its stops'."""
    lengths_m = np.cumsum([0.0, *(route.length_m for route in routes)])
    capacity_kj, stops = planner.vehicle.capacity_j / 1000, tour.stops
    paths, spent_kj, charge = [], 0.0, planner.vehicle.charge
    for route, (before, stop), from_m in zip(routes, pairwise(stops), lengths_m, strict=False):
        paths.append(path := _path(planner, route, before, capacity_kj))
        spent_kj += before.standing_kj
        path["distance_m"] += from_m
        path["energy_kj"] += spent_kj
        spent_kj, charge = spent_kj + stop.energy_kj, stop.arrive_charge
    legs = [
        {
            "length_m": stop.leg.length_m,
            "time_s": stop.arrive_s - before.arrive_s,
            "energy_kj": before.standing_kj + stop.energy_kj,
        }
        for before, stop in pairwise(stops)
    ]
    ledger_kj = _ledger_kj(tour, routes, charge * capacity_kj)
    detail = StoredDetail(
        np.concatenate(paths, dtype=paths[0].dtype),
        ledger_kj,
        tuple(way for route in routes for way in route.ways),
        tuple(lengths_m[1:-1].tolist()),
        legs,
        steps=_steps(routes, lengths_m.tolist(), names),
    )
    sums: dict[str, Any] = {
        n: sum(getattr(r, n) for r in routes) for n in ("cost", "climb_m", "descent_m")
    }
    most = {n: max(getattr(r, n) for r in routes) for n in ("max_grade", "max_side_slope")}
    return Route(
        **sums,
        **most,
        length_m=tour.length_m,
        time_s=tour.time_s,
        energy_kj=tour.energy_kj,
        recovered_kj=ledger_kj["recovered_kj"],
        lowest_charge=tour.lowest_charge,
        final_charge=charge,
        start_snap_m=routes[0].start_snap_m,
        goal_snap_m=routes[-1].goal_snap_m,
        approximate=True,
        notes=tuple(dict.fromkeys(note for route in routes for note in route.notes)),
        frame=routes[0].frame,
        detail=detail,
    )


def _path(planner: LegPlanner, route: Route, before: TimedStop, capacity_kj: float) -> Records:
    path, (time_s, energy_kj) = route.path.copy(), path_totals(route)
    path["time_s"] = before.depart_s + time_s
    used_kj = planner.used_kj(time_s, energy_kj)
    path["charge"] = charges_along(used_kj, before.depart_charge, capacity_kj)
    path["energy_kj"] = (before.depart_charge - path["charge"]) * capacity_kj
    return path


def _ledger_kj(tour: Tour, routes: Sequence[Route], stored_kj: float) -> dict[str, float]:
    """The legs' own, with one warming up, the heating at stops, and a full battery's braking."""
    ledger: Any = Counter()
    for route in routes:
        ledger.update(route.ledger_kj)
    standing_kj = sum(stop.standing_kj for stop in tour.stops)
    lost_kj = sum(stop.energy_kj - stop.leg.energy_kj for stop in tour.stops)
    ledger.update(
        dict.fromkeys(("accessories_kj", "climate_kj"), standing_kj - ledger["warm_up_kj"])
    )
    ledger.update(braking_kj=lost_kj, recovered_kj=-lost_kj)
    totals = {"source_kj": tour.energy_kj, "stored_kj": stored_kj}
    return {**ledger, **totals, "warm_up_kj": tour.stops[0].standing_kj}


def _steps(
    routes: Sequence[Route], from_m: Sequence[float], names: Sequence[str]
) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = []
    for leg, route in enumerate(routes, start=1):
        steps += [s | {"leg": leg, "from_m": s["from_m"] + from_m[leg - 1]} for s in route.steps]
        if steps and leg < len(routes):
            steps[-1]["instruction"] = f"Arrive at {names[leg]}"
    return steps
