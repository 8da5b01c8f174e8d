"""A road route with stops, as legs that are each driven from rest to rest."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from navsim.fleet.reading import ScheduledTrip
from planners.route import Route, StoredDetail
from planners.router import Router

_RUNNING_TOTALS = ("distance_m", "time_s", "energy_kj")
_SUMS = ("cost", "length_m", "climb_m", "descent_m", "energy_kj", "recovered_kj")


def split_at_stops(router: Router, whole: Route, scheduled: ScheduledTrip) -> list[Route]:
    """A route for each leg. `whole` passes all via points, and so says on which side of the
    street the vehicle must stop in order to go on."""
    trip = scheduled.trip
    stops = [number for number, dwell_s in enumerate(scheduled.dwells_s, start=1) if dwell_s > 0]
    if not stops:
        return [whole]
    points = [trip.start, *trip.vias, trip.goal]
    headings_rad = {0: trip.start_heading_rad, len(points) - 1: trip.goal_heading_rad}
    for stop in stops:
        place = whole.path[
            np.abs(whole.path["distance_m"] - whole.via_distances_m[stop - 1]).argmin()
        ]
        points[stop] = whole.frame.as_written(place["x_m"], place["y_m"], trip.coordinates)
        headings_rad[stop] = float(place["heading_rad"])
    legs = [
        replace(
            trip,
            start=points[first],
            vias=tuple(points[first + 1 : last]),
            goal=points[last],
            start_heading_rad=headings_rad[first],
            goal_heading_rad=headings_rad[last],
        )
        for first, last in itertools.pairwise(sorted(headings_rad))
    ]
    return router.routes(legs)


def joined_legs(legs: Sequence[Route], dwells_s: Sequence[float]) -> Route:
    """One route whose speed is 0 at each stop. Its time includes the stays."""
    route = legs[0]
    for leg, dwell_s in zip(legs[1:], dwells_s, strict=True):
        path, end = leg.path[1:].copy(), route.path[-1]
        for name in _RUNNING_TOTALS:
            path[name] += end[name]
        path["time_s"] += dwell_s
        path["charge"] += end["charge"] - leg.path["charge"][0]
        path = np.concatenate([route.path, path], dtype=path.dtype)
        ways = route.ways + leg.ways[route.ways[-1] == leg.ways[0] :]
        ledger_kj = {name: kj + leg.ledger_kj[name] for name, kj in route.ledger_kj.items()}
        route = replace(
            route,
            detail=StoredDetail(path, ledger_kj, ways),
            time_s=route.time_s + dwell_s + leg.time_s,
            max_grade=max(route.max_grade, leg.max_grade),
            lowest_charge=float(path["charge"].min()),
            final_charge=float(path["charge"][-1]),
            goal_snap_m=leg.goal_snap_m,
            **{name: getattr(route, name) + getattr(leg, name) for name in _SUMS},
        )
    return route
