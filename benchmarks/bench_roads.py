"""Reading networks against sumolib, and routing against duarouter and networkx."""

import gc
import importlib.util
import os
import re
import subprocess
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import networkx
import numpy as np
import sumolib

from benchmarks.harness import Figure, cpu_seconds, data_folder
from planners import RoadRouter, Trip
from sumo_import import open_network
from sumo_import.network.reader import read_network

VEHICLE = "ev-van"
TRIPS = 10_000
NETWORKX_TRIPS = 50
MATRIX_SIDE = 1000


def run() -> Iterator[Figure]:
    yield from reading()
    yield from routing(data_folder() / "sumo" / "port_brunswick" / "osm.net.xml.gz")


def reading() -> Iterator[Figure]:
    totals = np.zeros(2)
    for path in sorted((data_folder() / "sumo").glob("*/*.net.xml*")):
        readers = (
            partial(read_network, path),
            partial(
                sumolib.net.readNet,
                str(path),
                withInternal=True,
                withPrograms=True,
                withPedestrianConnections=True,
            ),
        )
        ours_s, theirs_s = (_seconds_from_clean(read) for read in readers)
        ours_mb, theirs_mb = (_peak_mb(read) for read in readers)
        totals += ours_s, theirs_s
        detail = f"{1e3 * ours_s:.1f} against {1e3 * theirs_s:.1f} ms; "
        detail += f"{ours_mb:.1f} against {theirs_mb:.1f} MB"
        yield Figure(f"read {path.parent.name}", theirs_s / ours_s, "x sumolib", detail, at_least=2)
    yield Figure("read all 11 networks", float(totals[1] / totals[0]), "x sumolib", at_least=2)


def _seconds_from_clean(work: Callable[[], object]) -> float:
    """Neither reader pays for collecting what an earlier run left behind."""
    times = []
    for _ in range(3):
        gc.collect()
        times.append(cpu_seconds(work, repeats=1))
    return min(times)


def _peak_mb(work: Callable[[], object]) -> float:
    """Of Python's and NumPy's allocations, which leaves out libxml2's for sumolib."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def routing(path: Path) -> Iterator[Figure]:
    graph = open_network(path)
    first = RoadRouter(graph, VEHICLE)
    oracle = first.to_networkx()
    core = sorted(max(networkx.strongly_connected_components(oracle), key=len))
    pairs = np.random.default_rng(1).choice(core, (TRIPS, 2))
    lanes = first.turns.edge_lane[[graph.edge_index[id] for id in pairs.ravel()]]
    points = graph.poses(lanes, graph.lanes["length_m"][lanes] / 2)[:, :2].reshape(-1, 2, 2)
    trips = [Trip(tuple(start), tuple(goal)) for start, goal in points.tolist()]
    first.routes(trips[:500])[0].path  # noqa: B018 (loads the kernels)
    first.matrix([trips[0].start])

    def fresh_seconds(work: Callable[[RoadRouter], object]) -> float:
        """With a new router each time, which remembers nothing of these trips."""
        times = []
        for _ in range(3):
            router = RoadRouter(graph, VEHICLE)
            router.prepare()
            times.append(cpu_seconds(partial(work, router), repeats=1))
        return min(times)

    def with_networkx() -> None:
        for start, goal in pairs[:NETWORKX_TRIPS].tolist():
            networkx.bidirectional_dijkstra(oracle, start, goal, "cost")  # the town is flat

    peers = {
        "duarouter's A*": (_duarouter_rate(path, pairs, first.vehicle.road_class), 5),
        "networkx": (NETWORKX_TRIPS / cpu_seconds(with_networkx), 50),
    }
    rates = {
        "energy routes, as edges and cost": TRIPS / fresh_seconds(lambda r: r.edge_paths(trips)),
        "energy routes, with speed profile and ledger": TRIPS
        / fresh_seconds(lambda r: r.routes(trips)),
    }
    for name, rate in rates.items():
        for peer, (peer_rate, target) in peers.items():
            detail = f"{rate:,.0f} against {peer_rate:,.0f} a second"
            yield Figure(name, rate / peer_rate, f"x {peer}", detail, at_least=target)
    drawn_s = fresh_seconds(lambda router: [route.path for route in router.routes(trips[:300])])
    yield Figure("energy routes, with every point of the path", 300 / drawn_s, "a second")
    starts, goals = (side.tolist() for side in points[:MATRIX_SIDE].swapaxes(0, 1))
    yield Figure(
        "1,000 x 1,000 energy matrix", fresh_seconds(lambda r: r.matrix(starts, goals)), "s"
    )
    costs_s = cpu_seconds(lambda: RoadRouter(graph, VEHICLE).route(trips[0]))
    yield Figure("pricing every edge and turn, and a first route", costs_s, "s")


def _duarouter_rate(path: Path, pairs: np.ndarray, vehicle_class: str) -> float:
    """Queries a second, by whichever measure is kinder to it: its own timer, which runs on while
    it waits for a busy processor, or its CPU time less that of loading, which includes writing."""
    loading_s, _ = _run_duarouter(path, pairs[:1], vehicle_class)
    cpu_s, said = _run_duarouter(path, pairs, vehicle_class)
    timed_s = float(re.findall(r"spent ([\d.]+)s answering", said)[0])
    return len(pairs) / min(timed_s, cpu_s - loading_s)


def _run_duarouter(path: Path, pairs: np.ndarray, vehicle_class: str) -> tuple[float, str]:
    """Its CPU time, and what it printed."""
    spec = importlib.util.find_spec("sumo")
    if spec is None or spec.origin is None:
        raise SystemExit("SUMO is not installed; install the 'sumo' extra")
    home = Path(spec.origin).parent
    trips = "".join(
        f'<trip id="{n}" type="t" depart="0" from="{a}" to="{b}"/>'
        for n, (a, b) in enumerate(pairs)
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.xml").write_text(
            f'<routes><vType id="t" vClass="{vehicle_class}"/>{trips}</routes>'
        )
        command = [
            home / "bin" / "duarouter", "-n", path, "-r", "in.xml", "-o", "out.xml", "-v",
            "--routing-algorithm", "astar", "--no-step-log",
            "--xml-validation", "never", "--xml-validation.net", "never",
        ]  # fmt: skip
        before = os.times()
        said = subprocess.run(
            command, cwd=folder, env={**os.environ, "SUMO_HOME": str(home)},
            capture_output=True, text=True, check=True,
        ).stdout  # fmt: skip
        after = os.times()
    return sum(after[2:4]) - sum(before[2:4]), said
