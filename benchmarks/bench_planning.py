"""The slowest drivable routes of the `ev-van` on the Jacksboro example, beside an earlier release.

`NAVSIM_EARLIER_PYTHON` names the Python of a checkout of that release. Each side plans the same
trips on one thread in a process of its own, once its kernels and planes are ready.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage

from benchmarks.harness import Figure
from planners import TerrainRouter
from terrain import read_terrain

MAP = Path(__file__).parents[1] / "examples" / "jacksboro.tif"
CASES = {
    "300 least-energy routes": (300, ["energy"]),
    "75 routes of the other objectives": (75, ["time", "distance", "climb"]),
}
"""The trips take the objectives in turn."""

# Only what the manuals of both releases show.
_TIMER = """
import json, sys, time
from planners import RouteOptions, TerrainRouter, Trip
from terrain import read_terrain

path, objectives, ends = json.load(sys.stdin)
terrain, trips = read_terrain(path), [Trip(tuple(start), tuple(goal)) for start, goal in ends]
routers = [TerrainRouter(terrain, "ev-van", RouteOptions(objective=name)) for name in objectives]
for router in routers:
    router.routes(trips[:1])
for index, trip in enumerate(trips):
    start = time.process_time()
    routers[index % len(routers)].routes([trip])
    print(time.process_time() - start)
"""


def random_ends(count: int) -> list:
    """[trips, 2, 2] in map coordinates, anywhere in the largest region that the van may drive."""
    router = TerrainRouter(read_terrain(MAP), "ev-van")
    labels, _ = ndimage.label(~router.blocked)
    cells = np.argwhere(labels == np.bincount(labels.ravel())[1:].argmax() + 1)
    random = np.random.default_rng(1)
    ends = cells[random.integers(len(cells), size=(count, 2))]
    ends = ends + random.uniform(-0.5, 0.5, ends.shape)
    return np.stack(router.terrain.grid.cell_to_map(ends[..., 0], ends[..., 1]), -1).tolist()


def planning_seconds(python: str, objectives: list[str], ends: list) -> np.ndarray:
    question = json.dumps([str(MAP), objectives, ends])
    # With -P, the earlier Python does not import this checkout from the working folder.
    command = [python, "-P", "-c", _TIMER]
    done = subprocess.run(command, input=question, text=True, check=True, stdout=subprocess.PIPE)
    return np.array(done.stdout.split(), float)


def run() -> Iterator[Figure]:
    earlier = os.environ.get("NAVSIM_EARLIER_PYTHON")
    for label, (count, objectives) in CASES.items():
        name, ends = f"{label}, 95th percentile of planning time", random_ends(count)
        median, slow = 1000 * np.quantile(
            planning_seconds(sys.executable, objectives, ends), [0.5, 0.95]
        )
        yield Figure(name, slow, "ms", f"median {median:.0f} ms")
        if earlier:
            median, was = 1000 * np.quantile(
                planning_seconds(earlier, objectives, ends), [0.5, 0.95]
            )
            detail = f"that took {was:,.0f} ms, and {median:.0f} ms in the median"
            yield Figure(
                f"{name}, against the earlier release", slow / was, "times", detail, at_most=0.25
            )
