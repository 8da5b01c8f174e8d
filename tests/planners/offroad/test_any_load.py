"""Trips with ends anywhere feasible, for every preset, load and kind of limit, driven on `full`.

`data/trips-0.1.csv` holds them, with what became of each in release 0.1: see `record_trips.py`.
"""

import csv
import itertools
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from navsim.fleet.solo_drive import Driven, drive_routes
from navsim.fleet.verification import verified_routes
from planners import Route, RouteOptions, TerrainRouter, Trip
from terrain import read_terrain

TRIPS = Path(__file__).parent / "data" / "trips-0.1.csv"
EXAMPLES = Path(__file__).parents[3] / "examples"
CASE = "raster", "vehicle", "payload_kg", "limits"


class Result(NamedTuple):
    before: dict[str, str]
    route: Route
    driven: Driven | None
    kinematic: Driven | None
    verified: Driven | None
    """None where verifying refused it."""


def recorded():
    with TRIPS.open(newline="") as file:
        return list(csv.DictReader(file))


def planned_and_driven(rows, shared_data):
    @cache
    def terrain(name):
        example = EXAMPLES / name
        return read_terrain(example if example.exists() else shared_data / "terrain" / name)

    for (raster, vehicle, payload_kg, limits), group in itertools.groupby(
        rows, lambda row: [row[name] for name in CASE]
    ):
        options = RouteOptions(payload_kg=float(payload_kg), limits=limits)
        router, some = TerrainRouter(terrain(raster), vehicle, options), list(group)
        ends = [[(float(r[f"{e}_x"]), float(r[f"{e}_y"])) for e in ("from", "to")] for r in some]
        trips = list(itertools.starmap(Trip, ends))
        routes = router.routes(trips, advise=False)
        drives = (drive_routes(router, routes, plant) for plant in ("full", "kinematic"))
        for row, trip, route, driven, kinematic in zip(some, trips, routes, *drives, strict=True):
            verified = driven  # verifying drives the same route first, and keeps one that arrives
            if driven and not driven.arrived:
                [verified] = verified_routes(router, [trip])[1]
                print(*row.values(), driven.reason, f"mended: {bool(verified)}", flush=True)
            yield Result(row, route, driven, kinematic, verified)


def misses(pairs):
    """Of the routes and drives that arrive: the errors in time, and in energy. A descent may draw
    next to nothing and a round trip's net may be next to nothing, so the larger one is the base."""
    pairs = [(route, driven) for route, driven in pairs if driven.arrived and route.length_m]
    bases_kj = [max(abs(r.energy_kj), r.energy_kj + r.recovered_kj) for r, _ in pairs]
    late = np.abs([driven.time_s / route.time_s - 1 for route, driven in pairs])
    return late, np.abs([driven.energy_kj - route.energy_kj for route, driven in pairs]) / bases_kj


def figures(results):
    routed = [each for each in results if each.route.ok]
    arrivals = [each for each in routed if each.driven.arrived]
    # Those that 0.1 was too slow for may have arrived, so losing one counts against us too.
    had = [each for each in results if each.before["outcome"] in ("arrived", "slow")]
    both = [each for each in routed if each.before["outcome"] == "arrived"]
    before_kj = np.array([float(each.before["energy_kj"]) for each in both])
    dearer_kj = [each.route.energy_kj for each in both] - before_kj
    late, dear = misses((each.route, each.driven) for each in routed)
    _, kinematic_dear = misses((each.route, each.kinematic) for each in routed)
    return {
        "trips": len(results),
        "routed": len(routed),
        "arrived": len(arrivals),
        "rollovers": sum(each.driven.rollovers for each in routed),
        "verified": sum(bool(each.verified) for each in routed),
        "verified_but_short": sum(not e.verified.arrived for e in routed if e.verified),
        "still_routed": np.mean([each.route.ok for each in had]),
        "median_dearer": np.median(dearer_kj / np.maximum(abs(before_kj), 1)),
        "energy_kept": np.mean(dear <= 0.05),
        "energy_90th": np.quantile(dear, 0.9),
        "time_90th": np.quantile(late, 0.9),
        "kinematic_arrived": sum(each.kinematic.arrived for each in routed),
        "kinematic_kept": np.mean(kinematic_dear <= 0.05),
    }


def check(rows, shared_data, energy_kept):
    results = list(planned_and_driven(rows, shared_data))
    for raster, some in itertools.groupby(results, lambda each: each.before["raster"]):
        print(raster, {name: round(float(v), 3) for name, v in figures(list(some)).items()})
    for name in dict.fromkeys(each.before["vehicle"] for each in results):
        found = figures([each for each in results if each.before["vehicle"] == name])
        print(name, {key: round(float(found[key]), 3) for key in ("still_routed", "energy_kept")})
    found = figures(results)
    print("all", {name: round(float(value), 4) for name, value in found.items()})
    assert found["rollovers"] == found["verified_but_short"] == 0
    assert found["arrived"] >= 0.995 * found["routed"]
    assert found["still_routed"] >= 0.9
    assert found["median_dearer"] <= 0.05
    assert found["energy_kept"] >= energy_kept


@pytest.mark.validate
def test_2000_trips_arrive_with_any_load(shared_data):
    check(recorded(), shared_data, energy_kept=0.95)


def test_a_few_trips_arrive_with_any_load(shared_data):
    check(recorded()[5::90], shared_data, energy_kept=0.85)
