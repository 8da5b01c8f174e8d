"""Routing on Andorra and on a synthetic region of 1,000,000 nodes, against OSRM in the same run."""

import gc
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import psutil

from benchmarks.bench_service import serving
from benchmarks.harness import Figure, cpu_seconds, data_folder
from benchmarks.osrm_peer import Osrm
from navcore.io.output.files import cache_folder
from navsim.maps.map import Map, Query
from navsim.maps.opening import open_map
from planners import RoadRouter, Trip
from roadnet.streets import places_on_lanes

VEHICLE = "ev-van"
REGION_NODES = 1_000_000
TRIPS = 1000
REQUESTS = 200
METRICS = ("time", "energy", "distance")


@dataclass(frozen=True)
class Site:
    name: str
    roads: Path
    dem: Path
    osrm: Osrm


def run() -> Iterator[Figure]:
    terrain = data_folder() / "terrain"
    with tempfile.TemporaryDirectory() as temporary, own_cache(folder := Path(temporary)):
        roads = terrain / "andorra.osm.pbf"
        andorra = Site("Andorra", roads, terrain / "N42E001.hgt", Osrm(roads, folder))
        andorra.osrm.prepare()
        yield from answers(andorra, folder)  # which also compiles the kernels
        python_cost("-m", "benchmarks.make_region", REGION_NODES, folder / "region")
        roads = folder / "region.osm.pbf"
        region = Site("region", roads, folder / "region.tif", Osrm(roads, folder))
        yield from commands(region, region.osrm.prepare())
        yield from answers(region, folder)


@contextmanager
def own_cache(folder: Path) -> Iterator[None]:
    """One that has the compiled kernels, and no map."""
    (kernels := cache_folder("kernels")).mkdir(parents=True, exist_ok=True)
    (folder / "kernels").symlink_to(kernels)
    before, os.environ["NAVSIM_CACHE_DIR"] = kernels.parent, str(folder)
    try:
        yield
    finally:
        os.environ["NAVSIM_CACHE_DIR"] = str(before)


def commands(site: Site, theirs: dict[str, Any]) -> Iterator[Figure]:
    lines = site.roads.with_name("region.points.csv").read_text().splitlines()
    route = "-m", "service", "route", site.roads, "--dem", site.dem, "--vehicle", VEHICLE
    first_s, peak = python_cost(*route, "--threads=1", "--from", lines[1], "--to", lines[2])
    detail = f"{first_s:.1f} against {theirs['seconds']:.1f} s"
    yield Figure("file to first route", first_s / theirs["seconds"], "x OSRM", detail, at_most=1)
    detail = f"{peak / 1e6:,.0f} against {theirs['peak_bytes'] / 1e6:,.0f} MB"
    yield Figure("its memory", peak / theirs["peak_bytes"], "x OSRM", detail, at_most=2)
    again = *route, "--threads=1", "--payload=300", "--from", lines[3], "--to", lines[4]
    next_s, bare_s = (
        min(python_cost(*arguments)[0] for _ in range(3))
        for arguments in (again, ("-c", "import numba, rasterio"))
    )
    unit, detail = "x importing numba and rasterio", f"{next_s:.2f} against {bare_s:.2f} s"
    yield Figure("the next command", next_s / bare_s, unit, detail, at_most=4)


def python_cost(*arguments: object) -> tuple[float, int]:
    """CPU seconds and peak bytes. By GNU time, as a child of ours would count our memory too."""
    command = ["/usr/bin/time", "-f", "%U %S %M", sys.executable, *map(str, arguments)]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    user_s, system_s, peak_kb = map(float, said.split()[-3:])
    return user_s + system_s, int(1024 * peak_kb)


def answers(site: Site, folder: Path) -> Iterator[Figure]:
    map_ = open_map(site.roads, dem=site.dem)
    trips = random_trips(map_, 3 * TRIPS)
    yield from routes(site, map_, trips)
    yield from matrix(site, map_, trips[:TRIPS])
    yield from requests(site.name, map_, map_, trips, lambda: 0.0)
    with serving(folder) as served:
        server = psutil.Process(served.process.pid)
        remote = served.client.open_map(site.roads, dem=site.dem)
        yield from requests(
            f"{site.name}, gRPC", map_, remote, trips, lambda: sum(server.cpu_times()[:2])
        )


def random_trips(map_: Map, count: int) -> list[Trip]:
    """Between places on roads that the vehicle can drive from and to, evenly by length."""
    graph, random = map_.network(), np.random.default_rng(1)
    lanes = cast(RoadRouter, map_.router(Query(VEHICLE))).turns.edge_lane
    weights = graph.lanes["length_m"][lanes] * (lanes >= 0)
    lanes = random.choice(lanes, 3 * count, p=weights / weights.sum())
    xy_m = places_on_lanes(graph, lanes.astype(int), random.uniform(0, 1, len(lanes)))[:, :2]
    points = [*zip(*(column.tolist() for column in graph.frame.to_map(*xy_m.T)), strict=True)]
    hub = points[:5]
    there, back = (
        map_.matrix(Query(VEHICLE), *ends).cost for ends in ((points, hub), (hub, points))
    )
    is_joined = (np.isfinite(there + back.T).mean(axis=1) > 0.5).tolist()
    points = [point for point, keep in zip(points, is_joined, strict=True) if keep]
    return [Trip(start, goal) for start, goal in zip(points[::2], points[1::2], strict=False)][
        :count
    ]


def routes(site: Site, map_: Map, trips: Sequence[Trip]) -> Iterator[Figure]:
    """No trip is asked for twice, and the first batch finds every memo empty."""
    router = map_.router(Query(VEHICLE, prepare=True))
    router.route(trips[-1]).geometry  # noqa: B018 (loads the kernels)
    their_rate = TRIPS / site.osrm.routes([(t.start, t.goal) for t in trips[:TRIPS]])["seconds"]
    cases: dict[str, Callable[[], object]] = {
        "a first batch": lambda: [route.geometry for route in router.routes(trips[:TRIPS])],
        "one by one": lambda: [router.route(trip).geometry for trip in trips[TRIPS : 2 * TRIPS]],
        "a later batch": lambda: [route.geometry for route in router.routes(trips[2 * TRIPS :])],
    }
    for name, work in cases.items():
        gc.collect()  # of what earlier work left behind
        rate = TRIPS / cpu_seconds(work, repeats=1)
        yield Figure(
            f"{site.name}: energy routes with figures and geometry, {name}",
            rate / their_rate,
            "x OSRM",
            f"{rate:,.0f} against {their_rate:,.0f} a second",
            at_least=1.5,
        )


def matrix(site: Site, map_: Map, trips: Sequence[Trip]) -> Iterator[Figure]:
    ends = [trip.start for trip in trips], [trip.goal for trip in trips]
    theirs_s = site.osrm.table(*ends)["seconds"]
    for name, query in (("empty", Query(VEHICLE)), ("laden", Query(VEHICLE, payload_kg=400))):
        ours_s = cpu_seconds(partial(map_.matrix, query, *ends, metrics=METRICS), repeats=2)
        title = f"{site.name}: 1,000 x 1,000 matrix of three metrics, {name}"
        detail = f"{ours_s:.2f} against {theirs_s:.2f} s"
        yield Figure(title, theirs_s / ours_s, "x OSRM's table", detail, at_least=2)


def requests(
    name: str, local: Map, map_: Any, trips: Sequence[Trip], server_s: Callable[[], float]
) -> Iterator[Figure]:
    """One trip to a request. A closure is a road in the middle of that trip's plain route."""
    random, some = np.random.default_rng(2), trips[:REQUESTS]
    middles = [route.ways[len(route.ways) // 2] for route in local.routes(Query(VEHICLE), some)]
    cases: dict[str, list[Any]] = {
        "plain": [{}] * REQUESTS,
        "payload": [{"payload_kg": kg} for kg in random.uniform(1, 700, REQUESTS).tolist()],
        "charge": [{"charge": share} for share in random.uniform(0.7, 1, REQUESTS).tolist()],
        "closure": [{"avoid": [way]} for way in middles],
    }
    map_.routes(Query(VEHICLE, prepare=True, paths=False, avoid=["ferry"]), trips[-TRIPS:])
    map_.routes(Query(VEHICLE, paths=False, avoid=middles[:1]), trips[-1:])
    rates = {}
    for case, changes in cases.items():

        def ask(changes: list[Any] = changes) -> None:
            for trip, changed in zip(some, changes, strict=True):
                map_.routes(Query(VEHICLE, paths=False, **changed), [trip])

        gc.collect()
        before_s = server_s()
        rates[case] = REQUESTS / (cpu_seconds(ask, repeats=1) + server_s() - before_s)
    for case in list(cases)[1:]:
        detail = f"{rates[case]:,.0f} against {rates['plain']:,.0f} a second"
        share = rates[case] / rates["plain"]
        yield Figure(f"{name}: another {case} each time", share, "x plain", detail, at_least=1 / 3)
