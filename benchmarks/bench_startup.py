"""How long a small route takes as a whole process, with its kernels cached and without."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, wall_seconds

MAP = Path(__file__).parents[1] / "examples/jacksboro.tif"
ROUTE = ["-m", "service", "route", str(MAP), "--from", "-84.385,36.6", "--to", "-84.37,36.6"]


def process_seconds(arguments: list[str], repeats: int = 5, **variables: str) -> float:
    command, env = [sys.executable, *arguments], {**os.environ, **variables}
    return wall_seconds(
        lambda: subprocess.run(command, env=env, check=True, capture_output=True), repeats
    )


def run() -> Iterator[Figure]:
    route_s, peer_s = process_seconds(ROUTE), process_seconds(["-c", "import numba, rasterio"])
    detail = f"{route_s:.2f} s against {peer_s:.2f} s"
    yield Figure(
        "a small route", route_s / peer_s, "x importing Numba and rasterio", detail, at_most=3
    )
    with tempfile.TemporaryDirectory() as empty:
        yield Figure("the first route ever", process_seconds(ROUTE, 1, NAVSIM_CACHE_DIR=empty), "s")
