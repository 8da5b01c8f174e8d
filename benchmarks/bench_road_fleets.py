"""The same fleet on Andorra's roads and on a synthetic region of 1,000,000 nodes."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, cpu_seconds, data_folder
from navsim import open_episode

VANS, TICKS, REGION_NODES = 20, 200, 1_000_000


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        command = "-m", "benchmarks.make_region", str(REGION_NODES), str(folder / "region")
        subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
        small_s, _ = costs_s(folder, data_folder() / "terrain/andorra.osm.pbf")
        large_s, reset_s = costs_s(folder, folder / "region.osm.pbf")
    detail = f"{1000 * large_s:.2f} against {1000 * small_s:.2f} ms"
    yield Figure("a tick on the region", large_s / small_s, "x Andorra", detail, at_most=2)
    yield Figure("setting up its traffic", reset_s, "s")


def costs_s(folder: Path, roads: Path) -> tuple[float, float]:
    """Of a tick with all under way, and of a reset once the routes are known."""
    group = f"{{vehicle: ev-van, random: {{count: {VANS}, least_distance_m: 12000}}}}"
    (folder / "episode.yaml").write_text(f"roads: {roads}\nfleet: [{group}]")
    episode = open_episode(folder / "episode.yaml")
    episode.step(5)
    return cpu_seconds(lambda: episode.step(TICKS)) / TICKS, cpu_seconds(episode.reset, 1)
