"""What the service adds to the work that it serves. The server is a process of its own."""

import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import grpc
import numpy as np
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.harness import Figure, data_folder, wall_seconds
from planners import Trip
from service import Client, Query, ServerError, open_map
from service.grpc.generated import routing_pb2, routing_pb2_grpc
from terrain import Terrain
from terrain.raster.writer import write_terrain

VEHICLES = 10_000
WATCHED_S = 3.0
TRIPS = {
    "a 100 m route": Trip((564_450, 146_450), (564_530, 146_510)),
    "a 1 km route": Trip((564_100, 146_100), (564_800, 146_900)),
}


class Served:
    def __init__(self, address: str, metrics: str) -> None:
        self.address, self.client, self._metrics = address, Client(address), metrics
        self.channel = grpc.insecure_channel(address)
        self._health = health_pb2_grpc.HealthStub(self.channel)

    def is_serving(self) -> bool:
        reply = self._health.Check(health_pb2.HealthCheckRequest())
        return reply.status == reply.SERVING

    def metric(self, name: str) -> float:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        lines = direct.open(f"http://{self._metrics}/metrics").read().decode().splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith(f"{name} "))


@contextmanager
def serving(folder: Path) -> Iterator[Served]:
    flags = [
        "--port",
        "0",
        "--metrics-port",
        "0",
        "--threads",
        "1",
        "--data-dir",
        str(folder / "data"),
    ]
    command = [sys.executable, "-m", "service", "serve", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            listening = json.loads(process.stderr.readline())
            served = Served(listening["address"], listening["metrics"])
            threading.Thread(target=deque, args=(process.stderr, 0), daemon=True).start()
            while not served.is_serving():
                time.sleep(0.2)
            yield served
        finally:
            process.terminate()
            process.wait()


def median_seconds(*calls: Callable[[], object], rounds: int = 200) -> list[float]:
    """Taken in turns, so that all meet the same load."""
    times = [[wall_seconds(call, 1) for call in calls] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def route_overhead(served: Served, name: str, trip: Trip) -> Figure:
    path = data_folder() / "terrain/slovenia_lidar_1m.tif"
    router, stub = open_map(path).router(Query()), routing_pb2_grpc.RoutingStub(served.channel)
    request = routing_pb2.PlanRouteRequest(
        query={"map_id": served.client.open_map(path).id},
        trip={end: dict(zip("xy", getattr(trip, end), strict=True)) for end in ("start", "goal")},
    )
    empty_s, search_s, call_s = median_seconds(
        served.is_serving, lambda: router.route(trip), lambda: stub.PlanRoute(request)
    )
    detail = f"call {call_s * 1e3:.2f} ms, empty {empty_s * 1e3:.2f}, planning {search_s * 1e3:.2f}"
    ratio = call_s / (empty_s + search_s)
    return Figure(f"{name} over gRPC", ratio, "x an empty call plus planning", detail, at_most=1.5)


def write_crowd(folder: Path) -> Path:
    """Rows of vehicles 8 m apart, all bound far to the east."""
    side = int(VEHICLES**0.5)
    write_terrain(
        Terrain.from_array(np.zeros((100, 2000)), 10, (5e5, 0), crs="EPSG:32611"),
        folder / "plain.tif",
    )
    starts = [(500_050 + 8 * i, 100 + 8 * j) for i in range(side) for j in range(side)]
    rows = [f"{x},{y},{x + 18_000},{y}" for x, y in starts]
    (folder / "trips.csv").write_text("\n".join(["from_x,from_y,to_x,to_y", *rows]))
    (folder / "crowd.yaml").write_text(
        "terrain: plain.tif\nfleet: [{vehicle: hmmwv, direct: true, trips: trips.csv}]\n"
    )
    return folder / "crowd.yaml"


def streaming_slowdown(served: Served, folder: Path) -> Figure:
    with served.client.create_episode(write_crowd(folder)) as live:
        live.step(200)
        rates: dict[bool, list[float]] = {False: [], True: []}
        frames = 0
        for watched in (False, True) * 3:
            watch, first, started = live.watch(), live.resume().tick, time.perf_counter()
            while time.perf_counter() < started + WATCHED_S:
                frames += bool(watch.poll() if watched else time.sleep(0.05))
            rates[watched].append((live.pause().tick - first) / (time.perf_counter() - started))
    alone, watched_rate = max(rates[False]), max(rates[True])
    detail = f"{alone:.0f} ticks/s alone; the watcher took {frames / 3 / WATCHED_S:.0f} frames/s"
    name = f"streaming {VEHICLES:,} vehicles to one watcher"
    return Figure(name, 100 * (alone / watched_rate - 1), "% slower", detail, at_most=25)


def responsiveness(served: Served) -> Iterator[Figure]:
    """With a search that takes seconds, on rough ground of 16 million cells."""
    heights = np.random.default_rng(0).normal(0, 1.5, (4096, 4096))
    site_map = served.client.open_map(Terrain.from_array(heights, 10))
    query, trip = Query(grid_path=True, limits="none"), Trip((50, 50), (40_900, 40_900))
    site_map.route(query, Trip((50, 50), (90, 90)))
    search = threading.Thread(target=site_map.route, args=(query, trip))
    started, waits_s = time.perf_counter(), []
    search.start()
    while search.is_alive():
        waits_s.append(wall_seconds(served.is_serving, 1))
        time.sleep(0.01)
    search_s = time.perf_counter() - started
    detail = f"the worst of {len(waits_s)} checks during a search of {search_s:.1f} s"
    yield Figure("health under load", 1e3 * max(waits_s), "ms", detail, at_most=100)

    with Client(served.address, timeout_s=search_s / 5) as hasty, suppress(ServerError):
        hasty.get_map(site_map.id).route(query, trip)
    cancelled = time.perf_counter()
    while served.metric("navsim_queued_calls"):
        time.sleep(0.005)
    freed_s = time.perf_counter() - cancelled
    yield Figure("a search past its deadline frees its worker in", 1e3 * freed_s, "ms", at_most=500)


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name, serving(Path(name)) as served:
        for label, trip in TRIPS.items():
            yield route_overhead(served, label, trip)
        yield streaming_slowdown(served, Path(name))
        yield from responsiveness(served)
