"""What the service adds to the work that it serves. The server is a process of its own."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import grpc
import numpy as np
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.harness import Figure, data_folder, wall_seconds
from navcore import NavsimError
from navsim.options import EpisodeOptions
from planners import Trip
from service import Client, LiveEpisode, Query, ServerError, open_map
from service.grpc.generated import episodes_pb2, episodes_pb2_grpc, routing_pb2, routing_pb2_grpc
from service.storage.store import Store
from terrain import Terrain
from terrain.raster.writer import write_terrain

VEHICLES = 10_000
WATCHED_S = 3.0
CLIENTS, STALLED_READERS, LOAD_S, THINKING_S = 32, 64, 80.0, 1.0
CAPS_MB = {"CACHED_MAP": 600, "STREAM": 250, "LIVE_EPISODE": 500}
SERVE = [sys.executable, "-m", "service", "serve"]
TRIPS = {
    "a 100 m route": Trip((564_450, 146_450), (564_530, 146_510)),
    "a 1 km route": Trip((564_100, 146_100), (564_800, 146_900)),
}


class Served:
    def __init__(self, process: subprocess.Popen, address: str, metrics: str, data: str) -> None:
        self.process, self.data = process, Path(data)
        self.address, self.client, self._metrics = address, Client(address), metrics
        self.channel = grpc.insecure_channel(address)
        self._health = health_pb2_grpc.HealthStub(self.channel)

    def is_serving(self) -> bool:
        reply = self._health.Check(health_pb2.HealthCheckRequest())
        return reply.status == reply.SERVING

    def memory_mb(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 1e6

    def metric(self, name: str) -> float:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        lines = direct.open(f"http://{self._metrics}/metrics").read().decode().splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith(f"{name} "))


@contextmanager
def serving(folder: Path, **variables: str) -> Iterator[Served]:
    flags = ["--json", "--port=0", "--metrics-port=0", "--threads=1", f"--data-dir={folder}/data"]
    with subprocess.Popen(
        [*SERVE, *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | variables,
    ) as process:
        try:
            served = Served(process, **json.loads(process.stdout.readline()))
            while not served.is_serving():
                time.sleep(0.2)
            yield served
        finally:
            process.terminate()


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


def write_crowd(folder: Path, trip_m: int = 18_000) -> Path:
    """Rows of vehicles 8 m apart, all bound far to the east."""
    side = int(VEHICLES**0.5)
    write_terrain(
        Terrain.from_array(np.zeros((100, 2000)), 10, (5e5, 0), crs="EPSG:32611"),
        folder / "plain.tif",
    )
    starts = [(500_050 + 8 * i, 100 + 8 * j) for i in range(side) for j in range(side)]
    rows = [f"{x},{y},{x + trip_m},{y}" for x, y in starts]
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
    map_ = served.client.open_map(Terrain.from_array(heights, 10))
    query, trip = Query(grid_path=True, limits="none"), Trip((50, 50), (40_900, 40_900))
    map_.route(query, Trip((50, 50), (90, 90)))
    search = threading.Thread(target=map_.route, args=(query, trip))
    started, waits_s = time.perf_counter(), []
    search.start()
    while search.is_alive():
        waits_s.append(wall_seconds(served.is_serving, 1))
        time.sleep(0.01)
    search_s = time.perf_counter() - started
    detail = f"the worst of {len(waits_s)} checks during a search of {search_s:.1f} s"
    yield Figure("health under load", 1e3 * max(waits_s), "ms", detail, at_most=100)

    with Client(served.address, timeout_s=search_s / 5) as hasty, suppress(ServerError):
        hasty.get_map(map_.id).route(query, trip)
    cancelled = time.perf_counter()
    while served.metric("navsim_queued_calls"):
        time.sleep(0.005)
    freed_s = time.perf_counter() - cancelled
    yield Figure("a search past its deadline frees its worker in", 1e3 * freed_s, "ms", at_most=500)


def mixed_client(address: str, seed: int, episode: Path, until: threading.Event) -> Counter[str]:
    """Routes, uploads of new maps, planes and short runs, with a pause between calls."""
    chance, outcomes = np.random.default_rng(seed), Counter[str]()
    with Client(address) as client:
        hills = client.open_map(episode.with_name("hills.tif"))

        def route() -> None:
            start, goal = chance.uniform(100, 2400, (2, 2)).tolist()
            hills.routes(Query(), [Trip(tuple(start), tuple(goal))])

        def upload() -> None:
            heights = chance.random((300, 300), np.float32)
            client.open_map(Terrain.from_array(heights, 10)).read_planes(Query())

        def run_episode() -> None:
            client.run_episode(episode, frame_interval_s=0.5).result()

        while not until.wait(chance.exponential(THINKING_S)):
            try:
                chance.choice([route] * 6 + [upload, run_episode])()
                outcomes["served"] += 1
            except NavsimError as error:
                outcomes[error.reason] += 1
    return outcomes


def stalled_readers(served: Served, until: threading.Event) -> None:
    """Again and again, opens streams of 70 MB each and reads none of them."""
    map_ = served.client.open_map(Terrain.from_array(np.zeros((1870, 1870), np.float32)))
    request = routing_pb2.ReadPlanesRequest(query={"map_id": map_.id})
    while not until.is_set():
        with grpc.insecure_channel(served.address, [("grpc.use_local_subchannel_pool", 1)]) as own:
            stub = routing_pb2_grpc.RoutingStub(own)
            streams = [stub.ReadPlanes(request) for _ in range(STALLED_READERS)]
            until.wait(LOAD_S / 4)
            del streams


def write_small_episode(folder: Path) -> Path:
    north, east = np.ogrid[:256, :256]
    heights = 15 * np.sin(east / 20) * np.cos(north / 25)
    write_terrain(Terrain.from_array(heights, 10, crs="EPSG:32611"), folder / "hills.tif")
    (folder / "small.yaml").write_text(
        "terrain: hills.tif\nduration: 10\nfleet: [{trips: [{from: [200, 200], to: [900, 700]}]}]\n"
    )
    return folder / "small.yaml"


@contextmanager
def probing_health(address: str) -> Iterator[list[float]]:
    """The times of health checks during the block, filled in after it."""
    waits_s: list[float] = []
    command = [sys.executable, Path(__file__).with_name("health_probe.py"), address]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as probe:
        yield waits_s
        waits_s += json.loads(probe.communicate()[0])


def under_load(
    served: Served, crowd: LiveEpisode, episode: Path, idle_mb: float
) -> Iterator[Figure]:
    until, memory_mb, watch = threading.Event(), [], crowd.watch()
    crowd.resume(pace=1)
    with probing_health(served.address) as waits_s, ThreadPoolExecutor(CLIENTS + 1) as pool:
        stalling = pool.submit(stalled_readers, served, until)
        work = [
            pool.submit(mixed_client, served.address, n, episode, until) for n in range(CLIENTS)
        ]
        ends_at = time.monotonic() + LOAD_S
        try:
            while time.monotonic() < ends_at:
                watch.poll()
                memory_mb.append(served.memory_mb())
                time.sleep(0.1)
        finally:
            until.set()
        outcomes = sum((client.result() for client in work), Counter[str]())
        stalling.result()
    load = f"{CLIENTS} clients, {STALLED_READERS} stalled readers and {VEHICLES:,} vehicles"
    share = 100 * outcomes["served"] / outcomes.total()
    yield Figure(f"served among {load}", share, "%", str(dict(outcomes)), at_least=99)
    median, p99 = 1e3 * np.quantile(waits_s, [0.5, 0.99])
    detail = f"the worst of {len(waits_s)} checks; median {median:.1f} ms, 99% within {p99:.1f} ms"
    yield Figure("health under that load", 1e3 * max(waits_s), "ms", detail, at_most=50)
    peaks = [part.max() for part in np.array_split(np.array(memory_mb), 4)]
    detail = f"peaks by quarter {[round(peak) for peak in peaks]} MB; {idle_mb:.0f} MB when idle"
    level = peaks[3] / max(peaks[1:3])
    yield Figure("memory at the end", level, "x that in the middle", detail, at_most=1.05)
    caps_mb = sum(CAPS_MB.values())
    growth = (max(peaks) - idle_mb) / caps_mb
    yield Figure("memory above idle", growth, f"x the caps of {caps_mb} MB", at_most=1.5)


def stopping(served: Served, crowd: LiveEpisode, episode: Path) -> Figure:
    episodes = [crowd]
    for seed in range(3):  # equal recordings would be one item
        options = EpisodeOptions(seed=seed)
        episodes.append(served.client.create_episode(episode, options, record_interval_s=0))
    stub, watchers = episodes_pb2_grpc.LiveEpisodesStub(served.channel), []
    for live in episodes:
        live.resume(pace=1)
        watchers.append(stub.WatchEpisode(episodes_pb2.WatchEpisodeRequest(episode_id=live.id)))
        next(watchers[-1])
    started = time.perf_counter()
    served.process.terminate()
    served.process.wait()
    stop_s = time.perf_counter() - started
    items = Store(served.data).space("").items()
    stored = [item for item in items if item.episode_id]
    assert len(stored) == len(episodes), "a recording was lost"
    size_mb, cut = sum(i.size_bytes for i in stored) / 1e6, sum(i.incomplete for i in stored)
    detail = f"to the process's end; {len(stored)} of {size_mb:.0f} MB in all, {cut} incomplete"
    return Figure("SIGTERM stores all recordings in", stop_s, "s", detail, at_most=3)


def overload(folder: Path) -> Iterator[Figure]:
    caps = {f"NAVSIM_MAX_{name}_BYTES": f"{cap}e6" for name, cap in CAPS_MB.items()}
    with serving(folder, **caps) as served:
        idle_mb, episode = served.memory_mb(), write_small_episode(folder)
        crowd = served.client.create_episode(write_crowd(folder, 1000), record_interval_s=0.5)
        yield from under_load(served, crowd, episode, idle_mb)
        yield stopping(served, crowd, episode)


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name, serving(Path(name)) as served:
        for label, trip in TRIPS.items():
            yield route_overhead(served, label, trip)
        yield streaming_slowdown(served, Path(name))
        yield from responsiveness(served)
    with tempfile.TemporaryDirectory() as name:
        yield from overload(Path(name))
