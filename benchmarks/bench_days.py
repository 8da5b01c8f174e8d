"""A fleet's day in Andorra, from its files to its report: 200 jobs and 8 vans, then 2,000 jobs.

Each day is planned by the command, in a process of its own. `NAVSIM_BENCH_JOBS` lists other sizes.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import yaml

import navsim
from benchmarks.harness import Figure, data_folder
from navcore.io.table_output import write_csv
from navsim.days.clock import written

DEPOT = (1.506, 42.4975)
CHARGERS = [
    ("Andorra la Vella", 1.5218, 42.5063, 50, 2),
    ("Canillo", 1.5997, 42.5672, 50, 1),
    ("La Massana", 1.5147, 42.5450, 22, 2),
    ("Pas de la Casa", 1.7334, 42.5423, 50, 1),
]
"""Made up, in those towns."""
JOBS_A_VAN = 25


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
        "fleet": [vans | {"shift": ["08:00", "17:00"], "charge": 1.0, "reserve": 0.1}],
        "jobs": "jobs.csv",
        "chargers": "chargers.csv",
        "prices": {"kwh": 0.25, "co2_kg_per_kwh": 0.2},
    }
    (folder / "day.yaml").write_text(yaml.safe_dump(day))
    return folder / "day.yaml"


def planned(day: Path, *options: str) -> tuple[dict[str, Any], float, float]:
    """The command's JSON, its CPU time in seconds, and its peak memory in MB."""
    out = ["--out", str(day.parent / "plan"), "--threads", "1", "--json"]
    command = [sys.executable, "-m", "service", "dispatch", str(day), *out, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        plan = json.loads(process.stdout.read())
        usage = os.wait4(process.pid, 0)[2]
    return plan, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def energy_errors(map_: navsim.Map, plan: dict[str, Any]) -> list[float]:
    """Each tour against its legs as `navsim route` gives them, with their load and charge."""
    errors = []
    for tour in plan["tours"]:
        legs_kj = 0.0
        for a, b in pairwise(tour["stops"]):
            query = navsim.Query("ev-van", payload_kg=a["load_kg"], charge=a["depart_charge"])
            legs_kj += map_.route(query, navsim.Trip((a["x"], a["y"]), (b["x"], b["y"]))).energy_kj
        errors.append(abs(tour["energy_kj"] / legs_kj - 1))
    return errors


def run() -> Iterator[Figure]:
    data = data_folder() / "terrain"
    map_ = navsim.open_map(data / "andorra.osm.pbf", dem=data / "N42E001.hgt")
    with tempfile.TemporaryDirectory() as scratch:
        planned(write_day(Path(scratch), map_, 20, 0), "--iterations", "50")  # compiles kernels
        for seed, jobs in enumerate(
            map(int, os.environ.get("NAVSIM_BENCH_JOBS", "200 200 200 2000").split())
        ):
            plan, cpu_s, peak_mb = planned(write_day(Path(scratch), map_, jobs, seed))
            name = f"{jobs:,} jobs, day {seed + 1}"
            detail = (
                f"{plan['served']} jobs, {plan['vehicles']} vans, {plan['energy_kwh']:.0f} kWh, "
                f"{peak_mb:.0f} MB"
            )
            yield Figure(
                f"{name}: files to report", cpu_s, "s", detail, at_most=60 if jobs <= 200 else None
            )
            error = 100 * max(energy_errors(map_, plan))
            yield Figure(f"{name}: worst tour against its legs", error, "%", at_most=2)
            saved = 100 * plan.get("shortest", {}).get("saved_energy_share", np.nan)
            yield Figure(f"{name}: saved against PyVRP's shortest tours", saved, "%", at_least=0)
