"""Brings a road route to rest at its via points."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from planners.road.path.routes import LazyDetail
from planners.route import Route, StoredDetail
from plant.energy import warm_up_j
from plant.energy_setup import ledger_kj, standing_ledger, warm_up_entries

_CLEAR_M = 0.3
"""Smoothing keeps one point in 0.2 m, so those nearer than this to a stop give way to it."""


class RouteStop(NamedTuple):
    way: int
    """An index into the route's `ways`."""
    point: Any
    """A `Waypoint`."""
    dwell_s: float


def with_stops(route: Route, dwells_s: Sequence[float]) -> tuple[Route, list[RouteStop]]:
    """The same route, which must keep to the roads, with a stay at each via point whose dwell is
    above 0. Its time and energy include the stays."""
    detail, stays_s = route.detail, np.array(dwells_s, float)
    assert isinstance(detail, LazyDetail)
    vias = np.flatnonzero(stays_s)
    if not len(vias):
        return route, []
    points = detail.waypoints()
    along_m = points["distance_m"]
    at_m = np.clip(route.via_distances_m, 0.0, along_m[-1])[vias]
    halts = points[along_m.searchsorted(at_m, "right") - 1]
    for name in ("x_m", "y_m", "z_m"):
        halts[name] = np.interp(at_m, along_m, points[name])
    halts["distance_m"], halts["point_limit_mps"] = at_m, 0.0
    is_kept = np.abs(along_m[:, None] - at_m).min(axis=1) > _CLEAR_M
    is_kept[[0, -1]] = True
    points = points[is_kept]
    rows = points["distance_m"].searchsorted(at_m).clip(min=1)
    driven = detail.builder.profiled(np.insert(points, rows, halts))

    path, model = driven.path, detail.builder.profiler.model
    stayed_s = np.append(0.0, stays_s[vias].cumsum())
    so_far_s = stayed_s[at_m.searchsorted(path["distance_m"])]
    so_far_s[-1] = stayed_s[-1]
    # Accessories, heating and an idling engine draw the same power all through a stay.
    idling = standing_ledger(model, 1.0)
    warming_j = warm_up_j(model.train, path["time_s"] + so_far_s)
    warming_j -= warm_up_j(model.train, path["time_s"])
    added_j = so_far_s * idling.source_j + warming_j
    path["time_s"] += so_far_s
    path["energy_kj"] += added_j / 1000
    path["charge"] -= added_j / model.train.capacity_j
    ledger = {
        name: driven.ledger_kj[name] + kw * stayed_s[-1] for name, kw in ledger_kj(idling).items()
    }
    for name, joules in warm_up_entries(float(warming_j[-1])).items():
        ledger[name.removesuffix("_j") + "_kj"] += joules / 1000
    stopping = replace(
        route,
        time_s=driven.time_s + float(stayed_s[-1]),
        energy_kj=driven.energy_kj + float(added_j[-1]) / 1000,
        recovered_kj=driven.recovered_kj,
        lowest_charge=float(path["charge"].min()),
        final_charge=float(path["charge"][-1]),
        detail=StoredDetail(path, ledger, route.ways, route.via_distances_m),
    )
    ways = detail.via_ways[vias]
    return stopping, list(map(RouteStop, ways.tolist(), halts, stays_s[vias].tolist()))
