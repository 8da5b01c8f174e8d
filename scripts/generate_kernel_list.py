"""Writes service/kernels.json: the kernels that everyday uses call.

Each use is run on the examples, in a process of its own, and its kernels are noted as they load.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from navcore.kernels.threads import set_threads, thread_count

ROOT = Path(__file__).parents[1]
LISTING = ROOT / "service/kernels.json"
TRIP = "jacksboro.tif --from -84.385,36.6 --to -84.37,36.6"
HARD_TRIP = "--from -84.3719304,36.5336567 --to -84.1820758,36.6253534"
TOWN = "town/town.net.xml --vehicle ev-van --from 20,0"
ROADS = "day/roads.osm --dem jacksboro.tif"
LONG_TRIP = f"{ROADS} --vehicle ev-van --from -84.159,36.578 --to -84.375,36.614"
SCENARIO = "run scenarios/braking.xosc"
USES = {
    "terrain": "terrain jacksboro.tif",
    "grid-route": f"route {TRIP} --grid-path",
    "route": f"route {TRIP}",
    "hard-route": f"route jacksboro.tif --vehicle ev-van {HARD_TRIP}",
    "far-route": "route jacksboro.tif --from -84.39,36.5 --to -84.11,36.7 --grid-path",
    "prepared-route": f"route {TRIP} --grid-path --prepare",
    "drive": f"route {TRIP} --drive full",
    "graded-route": f"route {TRIP} --max-grade 0.25",
    "soil-route": f"route {TRIP} --soil lean-clay --no-go routing/no_go.geojson",
    "matrix": "matrix jacksboro.tif --points routing/sites.csv",
    "road-route": f"route {TOWN} --to 300,150",
    "opendrive-route": "route scenarios/hill.xodr --vehicle sedan --from 10,-2 --to 200,-2",
    "charging": f"route {LONG_TRIP} --charge 0.2 --reserve 0.1 --chargers day/chargers.csv",
    "match": f"route {LONG_TRIP} --out trip.gpx; match trip.gpx --map {ROADS}",
    "dispatch": "dispatch day/day.yaml --iterations 50",
    "day": "dispatch day/day.yaml --iterations 50 --out plan; run plan/episode.yaml --duration 60",
    "crowd": "run episode.yaml --duration 60",
    "haul": "run haul/quarry.yaml --duration 60",
    "traffic": "run town/town.sumocfg --duration 60",
    "road-fleet": "run town/deliveries.yaml --duration 60",
    "scenario": SCENARIO,
    "scenario-planar": f"{SCENARIO} --plant planar",
    "scenario-full": f"{SCENARIO} --plant full",
    "cycle": "cycle cycle.csv --vehicle sedan",
    "demo": "demo",
    "serve": "serve",
}


def called_by(command: str) -> list[Any]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
        run = [sys.executable, __file__, "--note", command]
        env = {**os.environ, "NAVSIM_MAX_MAP_CACHE_BYTES": "0"}  # a cached map would call fewer
        done = subprocess.run(run, cwd=folder, env=env, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"navsim {command}\n{done.stderr}")
        return list(json.loads(Path(folder, "called.json").read_text()))


def note_calls(commands: str) -> None:
    from numba.core.dispatcher import Dispatcher

    from navcore.kernels.signatures import described, name_of
    from service.cli import app
    from service.grpc.server.warming import warm_kernels

    called, load = [], Dispatcher._compile_for_args

    def noting(kernel: Any, *values: Any) -> Any:
        if hasattr(kernel._cache, "claim"):
            kinds = tuple(map(kernel.typeof_pyval, values))
            called.append([name_of(kernel.py_func), described(kinds)])
        return load(kernel, *values)

    Dispatcher._compile_for_args = noting
    set_threads(1)  # so that kernels load in the same order each time
    for command in commands.split(";"):
        if command == "serve":
            warm_kernels()
        elif status := app([*shlex.split(command), "--threads", "1"], standalone_mode=False):
            sys.exit(status)
    Path("called.json").write_text(json.dumps(called))


def listing_text() -> str:
    """One line for each use and kernel, so that a change is a short diff."""
    with ThreadPoolExecutor(thread_count()) as pool:
        calls = dict(zip(USES, pool.map(called_by, USES.values()), strict=True))
    keys: dict[str, str] = {}
    forms: Counter[str] = Counter()
    for call in (call for each in calls.values() for call in each):
        if (text := json.dumps(call)) not in keys:
            short = call[0].rpartition(".")[2]
            forms[short] += 1
            keys[text] = short + f" {forms[short]}" * (forms[short] > 1)
    uses = {use: json.dumps([keys[json.dumps(c)] for c in each]) for use, each in calls.items()}
    kernels = {key: text for text, key in keys.items()}
    return f'{{"uses": {{\n{_lines(uses)}\n}}, "kernels": {{\n{_lines(kernels)}\n}}}}\n'


def _lines(members: dict[str, str]) -> str:
    return ",\n".join(f'"{key}": {text}' for key, text in members.items())


if __name__ == "__main__":
    if sys.argv[1:2] == ["--note"]:
        note_calls(sys.argv[2])
    else:
        LISTING.write_text(listing_text())
