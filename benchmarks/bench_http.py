"""Routes over HTTP from 16 clients, against the same routes in process and against `osrm-routed`.

A rate is of routes for each second of the server's own CPU time, so the clients do not count.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import Figure, cpu_seconds, data_folder
from benchmarks.osrm_peer import Osrm
from planners import Trip
from service import Query, open_map

CLIENTS, ROUTES, ROUNDS = 16, 2000, 9
SERVE = """
from service.cli import main
from service.grpc.server import warming
warming.warm_kernels = lambda: None  # those of episodes; a first round warms those of routes
main()
"""


@contextmanager
def serving(folder: Path) -> Iterator[tuple[int, int]]:
    """Its HTTP port and its process's id."""
    flags = [f"--maps={folder}/maps.yaml", f"--data-dir={folder}/data", "--threads=1", "--json"]
    command = [sys.executable, "-c", SERVE, "serve", "--port=0", "--http-port=0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            url = json.loads(process.stdout.readline())["http"]
            yield int(url.rpartition(":")[2]), process.pid
        finally:
            process.terminate()


def load(port: int, pid: int, paths: Sequence[str]) -> tuple[float, float, float]:
    """Routes for a second of the server's CPU and for one of the clock, and its memory in MB."""

    def client(own: Sequence[str]) -> int:
        routed = 0
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for path in own:
                connection.request("GET", path)
                response = connection.getresponse()
                response.read()
                routed += response.status == 200
        return routed

    server, start_s = psutil.Process(pid), time.perf_counter()
    before_s = sum(server.cpu_times()[:2])
    with ThreadPoolExecutor(CLIENTS) as pool:
        routed = sum(pool.map(client, [paths[first::CLIENTS] for first in range(CLIENTS)]))
    if routed < 0.98 * len(paths):
        raise SystemExit(f"only {routed} of {len(paths)} requests got a route")
    spent_s, wall_s = sum(server.cpu_times()[:2]) - before_s, time.perf_counter() - start_s
    return routed / spent_s, routed / wall_s, server.memory_info().rss / 1e6


def run() -> Iterator[Figure]:
    roads, dem = (data_folder() / "terrain" / name for name in ("andorra.osm.pbf", "N42E001.hgt"))
    map_, query = open_map(roads, dem=dem), Query("sedan", objective="time", prepare=True)
    vertices = np.random.default_rng(1).choice(map_.roads.points, (2 * ROUTES, 2))
    pairs = np.stack(map_.frame.to_lonlat(vertices["x_m"], vertices["y_m"]), axis=2).round(6)
    trips = [Trip(tuple(a), tuple(b), coordinates="lonlat") for a, b in pairs.tolist()]
    found = zip(trips, map_.routes(query, trips), strict=True)
    trips = [trip for trip, route in found if route.ok][:ROUTES]
    own = len(trips) / cpu_seconds(lambda: [map_.route(query, t).geometry for t in trips], 2)
    batch = len(trips) / cpu_seconds(lambda: [r.geometry for r in map_.routes(query, trips)], 2)
    paths = [
        "/route/v1/driving/{},{};{},{}?overview=full".format(*trip.start, *trip.goal)
        for trip in trips
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "maps.yaml").write_text(f"andorra: {{map: {roads}, dem: {dem}}}")
        with serving(folder) as server:
            _, *rounds = (load(*server, paths) for _ in range(ROUNDS))
        osrm = Osrm(roads, folder)
        osrm.prepare()
        with osrm.serving() as server:
            peer = max(load(*server, paths)[0] for _ in range(2))
    rate, wall_rate, _ = np.max(rounds, axis=0)
    detail = f"{rate:,.0f} against {own:,.0f} a second; {wall_rate:,.0f} by the clock"
    detail += f"; {batch:,.0f} in one batch"
    yield Figure("routes over HTTP", rate / own, "x one by one in process", detail, at_least=0.5)
    yield Figure("routes over HTTP", rate / peer, "x osrm-routed", f"which does {peer:,.0f}")
    memory = ", ".join(f"{each[2]:.1f}" for each in rounds) + " MB"
    yield Figure("the server's memory", rounds[-1][2] / rounds[0][2], "x", memory, at_most=1.05)
