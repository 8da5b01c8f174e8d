"""Native traffic against SUMO, and co-simulation against plain TraCI subscriptions."""

import contextlib
import io
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from benchmarks.harness import Figure, cpu_clock_s, data_folder
from navsim import open_episode
from roadnet.tables import EdgeKind
from sumo_import.cosim.connection.link import find_sumo
from sumo_import.network.reader import read_network

SUMO, ENVIRONMENT = find_sumo(None)
QUIET = [
    "--xml-validation=never",
    "--xml-validation.routes=never",
    "--no-step-log",
    "--no-warnings",
]
WARM_S, TIMED_S = 100, 200
ROUTE_EDGES = 60


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        yield from _grid(Path(scratch))
        yield _whole_process(Path(scratch))
        yield _cosim_step(Path(scratch))


def make_streets(folder: Path, side: int) -> Path:
    """Two lanes each way, 200 m apart, with signals."""
    net = folder / f"grid{side}.net.xml"
    options = f"--grid --grid.number={side} --grid.length=200 --default.lanenumber=2"
    options += " --default-junction-type=traffic_light --no-turnarounds"
    _run([str(Path(SUMO).with_name("netgenerate")), *options.split(), "-o", str(net)])
    return net


def make_grid(folder: Path, side: int, vehicles: int) -> Path:
    """Those streets, and vehicles that roam them throughout."""
    net, routes = make_streets(folder, side), folder / f"grid{side}.rou.xml"
    graph, draw = read_network(net), random.Random(1)
    onward: dict[int, set[int]] = {}
    for source, target in graph.lanes["edge"][[graph.links["from_lane"], graph.links["to_lane"]]].T:
        if graph.edges["kind"][source] == EdgeKind.NORMAL:
            onward.setdefault(source, set()).add(target)
    starts, root = sorted(onward), etree.Element("routes")
    for number in range(vehicles):
        edges = [draw.choice(starts)]
        while len(edges) < ROUTE_EDGES:
            edges.append(draw.choice(sorted(onward[edges[-1]])))
        depart = str(number * WARM_S // (2 * vehicles))
        vehicle = etree.SubElement(root, "vehicle", id=str(number), depart=depart)
        vehicle.attrib.update(
            {"departPos": "random_free", "departLane": "best", "departSpeed": "0"}
        )
        etree.SubElement(vehicle, "route", edges=" ".join(graph.edge_ids[edge] for edge in edges))
    routes.write_bytes(etree.tostring(root))
    config = folder / f"grid{side}.sumocfg"
    files = f'<net-file value="{net.name}"/><route-files value="{routes.name}"/>'
    config.write_text(f"<configuration>{files}</configuration>")
    return config


def _run(arguments: list[str], environment: dict[str, str] = ENVIRONMENT) -> float:
    """Run a program, and give its CPU time."""
    before = cpu_clock_s()
    subprocess.run(arguments, env=environment, check=True, capture_output=True)
    return cpu_clock_s() - before


def _grid(folder: Path) -> Iterator[Figure]:
    """Both are timed over the same 200 s, once all vehicles are on the road."""
    config, summary = make_grid(folder, 30, 10_000), folder / "summary.xml"
    command = [SUMO, "-c", str(config), *QUIET, "--summary-output", str(summary), "--end"]
    warm_s = _run([*command, str(WARM_S)])
    sumo_s = _run([*command, str(WARM_S + TIMED_S)]) - warm_s
    steps = etree.parse(summary).findall("step")[WARM_S:]
    sumo_rate = sum(int(step.attrib["running"]) for step in steps) / sumo_s
    sumo_mps = statistics.fmean([float(step.attrib["meanSpeed"]) for step in steps])

    episode = open_episode(config)
    episode.step(WARM_S)
    before, start_s = episode.stats(), time.process_time()
    episode.step(TIMED_S)
    own_s, after = time.process_time() - start_s, episode.stats()
    updates = after["vehicle_ticks"] - before["vehicle_ticks"]
    own_mps = 1000 * (after["distance_km"] - before["distance_km"]) / updates
    detail = f"{updates / own_s:,.0f} against {sumo_rate:,.0f}; {updates // TIMED_S:,} running"
    ratio = updates / own_s / sumo_rate
    yield Figure("Grid, vehicle updates per CPU second", ratio, "x SUMO's", detail, at_least=30)
    detail = f"{own_mps:.2f} against {sumo_mps:.2f} m/s; {after['collisions']} collisions"
    off = 100 * abs(own_mps / sumo_mps - 1)
    yield Figure("Grid, mean speed", off, "% from SUMO's", detail, at_most=25)


def _whole_process(folder: Path) -> Figure:
    """In a copy, since SUMO's detectors write beside their definitions."""
    copy = shutil.copytree(data_folder() / "sumo" / "bologna_acosta", folder / "acosta")
    copy.chmod(0o755)
    config = str(copy / "run.sumocfg")
    command = [sys.executable, "-m", "service", "run", config, "--threads", "1", "--json"]
    own_s = min(_run(command, dict(os.environ)) for _ in range(3))  # the first may compile
    sumo_s = _run([SUMO, "-c", config, *QUIET])
    floor_s = _run([sys.executable, "-c", "import numba"], dict(os.environ))
    detail = f"{own_s:.1f} against {sumo_s:.1f} CPU seconds; importing Numba takes {floor_s:.2f}"
    return Figure("bologna_acosta, whole process", sumo_s / own_s, "x faster", detail, at_least=10)


def _cosim_step(folder: Path) -> Figure:
    """The CPU time of both processes, less that of a run that stops before the timed steps."""
    config = make_grid(folder, 10, 1000)
    _mirror(config, 1)
    times_s = []
    for client in (_mirror, _plain_traci):
        totals_s = []
        for steps in (WARM_S, WARM_S + TIMED_S):
            start_s = cpu_clock_s()
            client(config, steps)
            totals_s.append(cpu_clock_s() - start_s)
        times_s.append((totals_s[1] - totals_s[0]) / TIMED_S)
    detail = f"{1000 * times_s[0]:.1f} against {1000 * times_s[1]:.1f} ms, SUMO's share included"
    ratio = times_s[0] / times_s[1]
    return Figure("Co-simulation step, 1,000 vehicles", ratio, "x traci's", detail, at_most=1.3)


def _mirror(config: Path, steps: int) -> None:
    with open_episode(config, loader="cosim") as episode:
        episode.step(steps - 1)  # its first state takes a step too
        episode.state()


def _plain_traci(config: Path, steps: int) -> None:
    """The least that mirroring takes: position, angle and speed."""
    import traci
    import traci.constants as tc

    with contextlib.redirect_stdout(io.StringIO()):
        traci.start([SUMO, "-c", str(config), *QUIET], stdout=subprocess.DEVNULL)
    try:
        traci.simulation.subscribe([tc.VAR_DEPARTED_VEHICLES_IDS])
        for _ in range(steps):
            traci.simulationStep()
            for name in traci.simulation.getSubscriptionResults()[tc.VAR_DEPARTED_VEHICLES_IDS]:
                traci.vehicle.subscribe(name, [tc.VAR_POSITION, tc.VAR_ANGLE, tc.VAR_SPEED])
            traci.vehicle.getAllSubscriptionResults()
    finally:
        traci.close()
