"""How long a small route takes as a whole process, with its kernels cached and without."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Figure, wall_seconds

MAP = Path(__file__).parents[1] / "examples/jacksboro.tif"
ROUTE = ["-m", "service", "route", str(MAP), "--from", "-84.385,36.6", "--to", "-84.37,36.6"]


def process_seconds(arguments: list[str], repeats: int = 5) -> float:
    command = [sys.executable, *arguments]
    return wall_seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats)


def run() -> Iterator[Figure]:
    route_s, peer_s = process_seconds(ROUTE), process_seconds(["-c", "import numba, rasterio"])
    detail = f"{route_s:.2f} s against {peer_s:.2f} s"
    yield Figure(
        "a small route", route_s / peer_s, "x importing Numba and rasterio", detail, at_most=3
    )
    cores = os.sched_getaffinity(0)
    for name, arguments in (("The first route", ROUTE), ("The demo", ["-m", "service", "demo"])):
        yield first_time(f"{name}, with an empty cache", arguments, cores)
        yield first_time(f"{name}, with an empty cache, on one core", arguments, {min(cores)})


def first_time(name: str, arguments: list[str], cores: set[int]) -> Figure:
    """As a newcomer runs it, and beside the Python in NAVSIM_EARLIER_PYTHON."""

    def seconds(python: str) -> float:
        with tempfile.TemporaryDirectory() as empty:
            env, pin = (
                {**os.environ, "NAVSIM_CACHE_DIR": empty},
                partial(os.sched_setaffinity, 0, cores),
            )
            run = partial(subprocess.run, cwd=empty, env=env, check=True, capture_output=True)
            return wall_seconds(partial(run, [python, *arguments], preexec_fn=pin), 1)

    ours_s, earlier = seconds(sys.executable), os.environ.get("NAVSIM_EARLIER_PYTHON")
    if not earlier:
        return Figure(name, ours_s, "s")
    theirs_s = seconds(earlier)
    detail = f"{ours_s:.1f} s against {theirs_s:.1f} s"
    return Figure(name, ours_s / theirs_s, "x 0.1's", detail, at_most=0.5)
