"""Time and memory at the usual size and at ten times that.

Each size runs in a new process. Its time is the CPU time of the work alone, and its memory the
peak of the whole process, set-up included. A tiny run comes first, so that nothing is compiled.
"""

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Figure, cpu_seconds, peak_bytes
from navcore.kernels.threads import set_threads

Work = Callable[[], object]


def planes(cells: int, folder: Path) -> Work:
    from benchmarks.bench_routes import tiled
    from terrain import Planes, read_terrain, write_terrain

    write_terrain(tiled("lidar", math.isqrt(cells)), folder / "dem.tif")
    return lambda: Planes(read_terrain(folder / "dem.tif", crs="local"), slope_limit=0.6).infeasible


def raster_route(cells: int, folder: Path) -> Work:
    from benchmarks.bench_routes import tiled
    from planners import TerrainRouter

    terrain, far_m = tiled("lidar", math.isqrt(cells)), math.isqrt(cells) - 10.5
    return lambda: TerrainRouter(terrain, "hmmwv").route((10.5, 10.5), (far_m, far_m))


def road_routes(junctions: int, folder: Path) -> Work:
    from benchmarks.bench_traffic import make_streets
    from planners import RoadRouter, Trip
    from sumo_import import open_network

    side = math.isqrt(junctions)
    path = make_streets(folder, side)
    ends = np.random.default_rng(1).uniform(0, 200 * (side - 1), (1000, 2, 2)).tolist()
    trips = [Trip(tuple(start), tuple(goal)) for start, goal in ends]
    return lambda: RoadRouter(open_network(path), "ev-van").routes(trips)


def plants(vehicles: int, folder: Path) -> Work:
    from benchmarks.bench_plants import fleet_on
    from benchmarks.bench_routes import tiled

    fleet = fleet_on(tiled("lidar", 1000), "full", vehicles)
    return lambda: [fleet.step(0.05) for _ in range(40)]


def crowd(vehicles: int, folder: Path) -> Work:
    from benchmarks.bench_crowds import dense_crowd

    return partial(dense_crowd(vehicles).step, 100)


def traffic(vehicles: int, folder: Path) -> Work:
    from benchmarks.bench_traffic import WARM_S, make_grid
    from navsim import open_episode

    episode = open_episode(make_grid(folder, round(0.3 * vehicles**0.5), vehicles))
    episode.step(WARM_S)
    return partial(episode.step, 100)


def scenario(actors: int, folder: Path) -> Work:
    from benchmarks.bench_scenarios import DURATION_S, write_scene
    from navsim import open_episode

    path = write_scene(folder, actors)
    return lambda: open_episode(path, duration_s=DURATION_S).run()


def recording(vehicles: int, folder: Path) -> Work:
    from tests.navsim.pictures.parade import Parade, record

    episode = Parade(list(map(str, range(vehicles))), dt_s=0.5, duration_s=100)
    return partial(record, episode, folder / "run.navrec")


def cycle(rows: int, folder: Path) -> Work:
    from navsim import drive_trace, read_trace

    lines = (f"{row},{10 + row % 20 / 10}" for row in range(rows))
    (folder / "trace.csv").write_text("\n".join(["time_s,speed_mps", *lines]))
    return lambda: drive_trace(read_trace(folder / "trace.csv"), "sedan")


def study(runs: int, folder: Path) -> Work:
    from navsim import run_study

    (folder / "trace.csv").write_text("time_s,speed_mps\n0,0\n10,10\n")
    base = "base: {cycle: trace.csv, vehicle: sedan}"
    (folder / "study.yaml").write_text(f"{base}\nrepeats: {runs}")
    return partial(run_study, folder / "study.yaml", jobs=1)


class Case(NamedTuple):
    prepare: Callable[[int, Path], Work]
    tiny: int
    usual: int
    unit: str


CASES = {
    "reading a raster, and its planes": Case(planes, 10_000, 1_000_000, "cells"),
    "a first drivable route, corner to corner": Case(raster_route, 10_000, 1_000_000, "cells"),
    "reading a network, and 1,000 routes": Case(road_routes, 25, 900, "junctions"),
    "2 s on the full plant": Case(plants, 10, 1000, "vehicles"),
    "100 ticks of a crowd": Case(crowd, 100, 10_000, "vehicles"),
    "100 s of traffic": Case(traffic, 200, 10_000, "vehicles"),
    "reading and playing a scenario": Case(scenario, 10, 1000, "actors"),
    "recording 200 frames": Case(recording, 10, 10_000, "vehicles"),
    "reading and driving a cycle": Case(cycle, 100, 100_000, "rows"),
    "a study of short runs": Case(study, 2, 200, "runs"),
}


def measure(name: str, size: int) -> None:
    set_threads(1)
    case = CASES[name]
    for count in (case.tiny, size):
        with tempfile.TemporaryDirectory() as folder:
            seconds = cpu_seconds(case.prepare(count, Path(folder)), repeats=1)
    print(json.dumps([seconds, peak_bytes() / 1e6]))


def in_new_process(name: str, size: int) -> list[float]:
    code = f"from benchmarks.bench_scale import measure; measure({name!r}, {size})"
    return json.loads(subprocess.check_output([sys.executable, "-c", code]))


def run() -> Iterator[Figure]:
    for name, case in CASES.items():
        in_new_process(name, case.tiny)
        (usual_s, usual_mb), (large_s, large_mb) = (
            in_new_process(name, size) for size in (case.usual, 10 * case.usual)
        )
        detail = (
            f"{case.usual:,} {case.unit}: {usual_s:.2f} s, {usual_mb:,.0f} MB; "
            f"ten times as many: {large_s:.2f} s, {large_mb:,.0f} MB"
        )
        yield Figure(name, large_s / usual_s, "times as long", detail)
