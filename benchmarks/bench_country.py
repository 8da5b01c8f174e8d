"""From the file to the first route at 10,000,000 nodes, against the same at 1,000,000.

It takes a quarter of an hour, 8 GB of memory and as much of the temporary folder.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench_region import REGION_NODES, VEHICLE, own_cache, python_cost
from benchmarks.harness import Figure


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as temporary, own_cache(folder := Path(temporary)):
        first_route(REGION_NODES // 10, folder)  # which compiles the kernels
        region_s, region_bytes = first_route(REGION_NODES, folder)
        country_s, country_bytes = first_route(10 * REGION_NODES, folder)
    unit, detail = "x a tenth of the nodes", f"{country_s:.0f} against {region_s:.1f} s"
    yield Figure("file to first route", country_s / region_s, unit, detail, at_most=12)
    detail = f"{country_bytes / 1e6:,.0f} against {region_bytes / 1e6:,.0f} MB"
    yield Figure("its memory", country_bytes / region_bytes, unit, detail, at_most=12)
    yield Figure("its memory", country_bytes / 1e9, "GB", at_most=8)


def first_route(nodes: int, folder: Path) -> tuple[float, int]:
    """CPU seconds and peak bytes of the command."""
    stem = folder / f"region{nodes}"
    python_cost("-m", "benchmarks.make_region", nodes, stem)
    _, start, goal, *_ = Path(f"{stem}.points.csv").read_text().splitlines()
    route = "-m", "service", "route", f"{stem}.osm.pbf", "--dem", f"{stem}.tif"
    return python_cost(*route, "--vehicle", VEHICLE, "--threads=1", "--from", start, "--to", goal)
