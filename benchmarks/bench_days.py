"""A fleet's day in Andorra, from its files to its report: 200 jobs and 8 vans, then 2,000 jobs.

Each day is planned by the command, in a process of its own. `NAVSIM_BENCH_JOBS` lists other sizes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyvrp
import yaml

import navsim
from benchmarks.harness import Figure, cpu_clock_s, data_folder
from navcore.io.tables.writer import write_csv
from navsim.days.options import SearchOptions
from navsim.days.reading.clock import written

DEPOT = (1.506, 42.4975)
CHARGERS = [
    ("Andorra la Vella", 1.5218, 42.5063, 50, 2),
    ("Canillo", 1.5997, 42.5672, 50, 1),
    ("La Massana", 1.5147, 42.5450, 22, 2),
    ("Pas de la Casa", 1.7334, 42.5423, 50, 1),
]
"""Made up, in those towns."""
JOBS_A_VAN = 25
SHIFT_S = 8 * 3600, 17 * 3600
SLACK = 1.03
"""On the times that PyVRP plans with, so that its tours keep their windows on real routes."""
_COMMAND = """
import atexit, pathlib, sys
from benchmarks.harness import peak_bytes
from service.cli import main
peak = pathlib.Path(sys.argv.pop(1))
atexit.register(lambda: peak.write_text(str(peak_bytes())))
main()
"""


def write_day(folder: Path, map_: navsim.Map, jobs: int, seed: int) -> Path:
    """Jobs at junctions of streets that a van can reach; three in ten have a window of 3 h."""
    random, graph, data = np.random.default_rng(seed), map_.network(), data_folder() / "terrain"
    is_street = graph.edge_types.mapped(lambda kind: "residential" in kind or "tertiary" in kind)
    corners = graph.junctions[np.unique(graph.edges["from_junction"][is_street])]
    drawn = corners[random.integers(len(corners), size=2 * jobs)]
    near_m = random.normal(0, 10, (2, len(drawn)))
    points = np.column_stack(graph.frame.to_map(drawn["x_m"] + near_m[0], drawn["y_m"] + near_m[1]))
    query = navsim.Query("ev-van", objective="distance", payload_kg=1500)
    there, back = map_.matrix(query, [DEPOT], points), map_.matrix(query, points, [DEPOT])
    rows = []
    for number, point in enumerate(points[np.isfinite(there.cost[0] + back.cost[:, 0])][:jobs]):
        opens_s = 3600 * random.integers(8, 14)
        window = (
            (written(opens_s), written(opens_s + 10_800)) if random.random() < 0.3 else ("", "")
        )
        rows.append((f"job {number + 1}", *point.round(6), random.integers(5, 90), 300, *window))
    columns = ["name", "x", "y", "delivery_kg", "service_s", "earliest", "latest"]
    write_csv(folder / "jobs.csv", columns, rows)
    write_csv(folder / "chargers.csv", ("name", "x", "y", "power_kw", "plugs"), CHARGERS)
    vans = {"vehicle": "ev-van", "count": -(-jobs // JOBS_A_VAN), "start": list(DEPOT)}
    day = {
        "name": f"{jobs:,} deliveries in Andorra",
        "map": str(data / "andorra.osm.pbf"),
        "dem": str(data / "N42E001.hgt"),
        "fleet": [vans | {"shift": [*map(written, SHIFT_S)], "charge": 1.0, "reserve": 0.1}],
        "jobs": "jobs.csv",
        "chargers": "chargers.csv",
        "prices": {"kwh": 0.25, "co2_kg_per_kwh": 0.2},
    }
    (folder / "day.yaml").write_text(yaml.safe_dump(day))
    return folder / "day.yaml"


def planned(day: Path, *options: str) -> tuple[dict[str, Any], float, float]:
    """The command's JSON, its CPU time in seconds, and its peak memory in MB."""
    out = ["--out", str(day.parent / "plan"), "--threads", "1", "--json"]
    peak, started_s = day.parent / "peak.txt", cpu_clock_s()
    command = [sys.executable, "-c", _COMMAND, str(peak), "dispatch", str(day), *out, *options]
    plan = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return plan, cpu_clock_s() - started_s, int(peak.read_text()) / 1e6


def energy_errors(map_: navsim.Map, plan: dict[str, Any]) -> list[tuple[float, float]]:
    """Each tour against its legs as `navsim route` gives them, with their load and charge: as a
    whole, and without its turns in the road, which single routes do not have."""
    errors = []
    for tour in plan["tours"]:
        legs_kj = 0.0
        for a, b in pairwise(tour["stops"]):
            query = navsim.Query("ev-van", payload_kg=a["load_kg"], charge=a["depart_charge"])
            legs_kj += map_.route(query, navsim.Trip((a["x"], a["y"]), (b["x"], b["y"]))).energy_kj
        onward_kj = tour["energy_kj"] - sum(stop["turning_kj"] for stop in tour["stops"])
        errors.append((abs(tour["energy_kj"] / legs_kj - 1), abs(onward_kj / legs_kj - 1)))
    return errors


def shortest_tours(map_: navsim.Map, path: Path, limit_s: float) -> navsim.DayPlan:
    """PyVRP alone, for distance, with all of the time limit. Its tours are pinned, and so priced
    by our model along the least-energy roads."""
    day = navsim.read_day(path)
    (group,), rows = day.groups, [row for (row,) in day.jobs]
    points = [DEPOT, *(row.site.point for row in rows)]
    laden = {"payload_kg": group.capacity_kg}
    length_m = map_.matrix(navsim.Query("ev-van", objective="distance", **laden), points).cost
    time_s = map_.matrix(navsim.Query("ev-van", **laden), points, metrics=["time"]).time_s
    clients = [
        pyvrp.Client(
            place,
            [int(row.delivery_kg)],
            [],
            *map(int, (row.service_s, row.earliest_s, min(row.latest_s, SHIFT_S[1]))),
        )
        for place, row in enumerate(rows, start=1)
    ]
    vans = pyvrp.VehicleType(
        len(group.names), [int(group.capacity_kg)], tw_early=SHIFT_S[0], tw_late=SHIFT_S[1]
    )
    tables = [np.ceil(table.clip(0, 1e7)).astype(np.int64) for table in (length_m, SLACK * time_s)]
    for table in tables:
        np.fill_diagonal(table, 0)
    locations = [pyvrp.Location(0, 0)] * len(points)
    data = pyvrp.ProblemData(locations, clients, [pyvrp.Depot(0)], [vans], tables[:1], tables[1:])
    until_s = time.process_time() + limit_s
    best = pyvrp.solve(data, lambda _: time.process_time() > until_s, collect_stats=False).best
    pinned = [
        (replace(rows[stop.idx], vehicle=name, order=order),)
        for name, route in zip(group.names, best.routes(), strict=False)
        for order, stop in enumerate(list(route)[1:-1])
    ]
    return navsim.dispatch(replace(day, jobs=tuple(pinned)), map_, iterations=1)


def run() -> Iterator[Figure]:
    data = data_folder() / "terrain"
    map_ = navsim.open_map(data / "andorra.osm.pbf", dem=data / "N42E001.hgt")
    sizes = map(int, os.environ.get("NAVSIM_BENCH_JOBS", "200 200 200 2000").split())
    with tempfile.TemporaryDirectory() as scratch:
        planned(write_day(Path(scratch), map_, 20, 0), "--iterations", "50")  # compiles kernels
        for seed, jobs in enumerate(sizes):
            day, name = write_day(Path(scratch), map_, jobs, seed), f"{jobs:,} jobs, day {seed + 1}"
            started_s = time.perf_counter()
            plan, cpu_s, peak_mb = planned(day)
            elapsed_s = time.perf_counter() - started_s
            detail = (
                f"{cpu_s:.0f} s of CPU, {peak_mb:.0f} MB; {plan['served']} jobs, "
                f"{plan['vehicles']} vans, {plan['length_m'] / 1000:.0f} km"
            )
            most_s = 60 if jobs <= 200 else None
            yield Figure(f"{name}: files to report", elapsed_s, "s", detail, at_most=most_s)
            whole, onward = 100 * np.max(energy_errors(map_, plan), axis=0)
            yield Figure(f"{name}: worst tour against its legs", whole, "%", at_most=2)
            yield Figure(f"{name}: the same without its turns", onward, "%", at_most=2)
            other = shortest_tours(map_, day, SearchOptions().seconds_for(jobs) or 0).summary()
            saved = 100 * (1 - plan["energy_kj"] / other["energy_kj"])
            detail = f"they serve {other['served']} jobs in {other['length_m'] / 1000:.0f} km"
            yield Figure(f"{name}: saved against PyVRP's tours", saved, "%", detail, at_least=0)
