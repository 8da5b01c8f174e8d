"""Raster routes beside SciPy's Dijkstra and pyastar2d.

The lidar and mountain rasters are mirror-tiled to a square. Queries are longer than 0.7 of a side,
and each figure is the geometric mean of the ratios of CPU time. Building the peers' graphs is not
counted, and neither is a router's first query, which builds its planes.
"""

import itertools
import math
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from benchmarks.harness import Figure, cpu_seconds, data_folder, peak_bytes, wall_seconds
from navcore.kernels.threads import set_threads
from planners import RouteOptions, TerrainRouter, Trip
from terrain import Terrain, read_terrain

RASTERS = {"lidar": "slovenia_lidar_1m.tif", "mountain": "bigtujunga_30m.tif"}
QUERIES = {1024: 12, 4096: 4}
SCIPY_RUNS = {1024: 12, 4096: 2}
"""It settles every cell whatever the query, so a few runs stand for all."""
COARSE_QUERIES = 20
OBJECTIVES = "climb", "energy"
TARGETS = {1024: 20, 4096: 8}
PREPARED_TARGETS = {1024: {"climb": 200, "energy": 200}, 4096: {"climb": 40, "energy": 25}}
HUGE_SIDE = 12_000

Cell = tuple[int, int]


@cache
def _source(name: str) -> Terrain:
    return read_terrain(data_folder() / "terrain" / RASTERS[name])


def tiled(name: str, side: int) -> Terrain:
    heights = _source(name).heights_m
    more = [(0, max(side - count, 0)) for count in heights.shape]
    mirrored = np.pad(heights, more, mode="symmetric")[:side, :side]
    return Terrain.from_array(mirrored, _source(name).grid.cell_size_m[0])


def long_queries(router: TerrainRouter, count: int) -> list[tuple[Cell, Cell]]:
    labels, _ = ndimage.label(~router.blocked)
    largest = np.bincount(labels[labels > 0]).argmax()
    random, side, queries = np.random.default_rng(1), len(labels), []
    while len(queries) < count:
        start, goal = map(tuple, random.integers(side, size=(2, 2)).tolist())
        if labels[start] == labels[goal] == largest and math.dist(start, goal) > 0.7 * side:
            queries.append((start, goal))
    return queries


def as_trip(router: TerrainRouter, start: Cell, goal: Cell) -> Trip:
    grid = router.terrain.grid
    return Trip(*(tuple(map(float, grid.cell_to_map(*cell))) for cell in (start, goal)))


def scipy_graph(router: TerrainRouter) -> sparse.csr_array:
    """The same moves and costs, less the potential, as Dijkstra takes no negative ones."""
    free, heights = np.pad(~router.blocked, 1), np.pad(router.terrain.heights_m, 1).astype(float)
    side, cell_m = len(router.blocked), router.terrain.grid.cell_size_m[0]
    grades, per_metre, potential = router.cost_curve()
    weights, ends = np.empty((side, side, 8)), np.empty((side, side, 8), np.int32)
    allowed = np.empty((side, side, 8), bool)

    def shifted(plane: np.ndarray, down: int, right: int) -> np.ndarray:
        return plane[1 + down : 1 + down + side, 1 + right : 1 + right + side]

    moves = [move for move in itertools.product((-1, 0, 1), repeat=2) if any(move)]
    for k, (down, right) in enumerate(moves):
        corners = [shifted(free, *move) for move in ((0, 0), (down, 0), (0, right), (down, right))]
        allowed[..., k] = np.logical_and.reduce(corners)
        run_m = cell_m * math.hypot(down, right)
        rise_m = shifted(heights, down, right) - shifted(heights, 0, 0)
        weights[..., k] = run_m * np.interp(rise_m / run_m, grades, per_metre) - potential * rise_m
        ends[..., k] = np.arange(side * side).reshape(side, side) + down * side + right
    first = np.concatenate([[0], np.cumsum(allowed.sum(axis=2))]).astype(np.int32)
    return sparse.csr_array((weights[allowed], ends[allowed], first), shape=(side * side,) * 2)


def _seconds(work: Callable[..., object], cases: list, repeats: int) -> np.ndarray:
    return np.array([cpu_seconds(partial(work, case), repeats) for case in cases])


def _ratio(name: str, theirs: np.ndarray, ours: np.ndarray, target: float) -> Figure:
    mean = statistics.geometric_mean
    detail = f"{mean(ours) * 1000:.1f} ms against {mean(theirs) * 1000:.0f} ms"
    return Figure(name, mean(theirs) / mean(ours), "times", detail, at_least=target)


def exact(name: str, side: int, objective: str) -> Iterator[Figure]:
    import pyastar2d

    options = RouteOptions(objective=objective, grid_path=True)
    router = TerrainRouter(tiled(name, side), "hmmwv", options)
    queries = long_queries(router, QUERIES[side])
    trips, repeats = [as_trip(router, *query) for query in queries], 3 if side < 2000 else 1
    label = f"{name} {side}, {objective}"
    router.route(trips[0])
    cold = _seconds(router.route, trips, repeats)

    sources = [row * side + col for (row, col), _ in queries]
    scipy_s = _seconds(partial(dijkstra, scipy_graph(router), True), sources[: SCIPY_RUNS[side]], 1)
    yield _ratio(f"{label}, against SciPy", scipy_s, cold, TARGETS[side])

    weights = 1 + router.planes.slope / (math.pi * router.vehicle.rolling_coefficient)
    weights[router.blocked] = np.inf
    astar_s = _seconds(lambda ends: pyastar2d.astar_path(weights, *ends, True), queries, 1)
    yield _ratio(f"{label}, against pyastar2d", astar_s, cold, 1.5)

    if side > 2000:
        yield from coarse(router, label, scipy_s)
    router.prepare()
    prepared = _seconds(router.route, trips, 3)
    yield _ratio(
        f"{label}, prepared, against SciPy", scipy_s, prepared, PREPARED_TARGETS[side][objective]
    )


def coarse(router: TerrainRouter, label: str, scipy_s: np.ndarray) -> Iterator[Figure]:
    quick = router.with_options(coarse=True)
    trips = [as_trip(router, *query) for query in long_queries(router, COARSE_QUERIES)]
    excess = np.array([quick.route(trip).cost / router.route(trip).cost - 1 for trip in trips])
    yield _ratio(f"{label}, coarse, against SciPy", scipy_s, _seconds(quick.route, trips, 2), 150)
    detail = f"mean excess {excess.mean():.2%}, worst {excess.max():.2%}"
    yield Figure(f"{label}, coarse, within 3%", 100 * np.mean(excess <= 0.03), "%", detail, 95)


def shaped(name: str) -> Figure:
    router = TerrainRouter(tiled(name, 1024), "hmmwv")
    trips = [as_trip(router, *query) for query in long_queries(router, QUERIES[1024])]
    router.routes(trips)
    mean_s = statistics.geometric_mean(_seconds(lambda trip: router.routes([trip]), trips, 1))
    return Figure(f"{name} 1024, energy, a drivable route", 1000 * mean_s, "ms")


def two_threads(grid_path: bool) -> Figure:
    router = TerrainRouter(tiled("lidar", 1024), "hmmwv", RouteOptions(grid_path=grid_path))
    batch = partial(router.routes, [as_trip(router, *ends) for ends in long_queries(router, 40)])
    seconds = {}
    for threads in (2, 1):
        set_threads(threads)
        seconds[threads] = wall_seconds(batch)
    name = f"two threads against one, {'grid paths' if grid_path else 'drivable routes'}"
    return Figure(name, seconds[1] / seconds[2], "times", at_least=1.7)


def peak_in_new_process(side: int, grid_path: bool) -> int:
    """Bytes, to route from corner to corner of the tiled lidar raster."""
    code = f"from benchmarks.bench_routes import across; across({side}, {grid_path})"
    return int(subprocess.run([sys.executable, "-c", code], check=True, stdout=-1).stdout)


def across(side: int, grid_path: bool) -> None:
    set_threads(1)
    router = TerrainRouter(tiled("lidar", side), "hmmwv", RouteOptions(grid_path=grid_path))
    router.route((10.5, 10.5), (side - 10.5, side - 10.5))
    print(peak_bytes())


def memory() -> Iterator[Figure]:
    for side, grid_path in ((4096, True), (4096, False), (HUGE_SIDE, False)):
        peak_in_new_process(64, grid_path)  # so that neither run compiles
        per_cell = (
            peak_in_new_process(side, grid_path) - peak_in_new_process(64, grid_path)
        ) / side**2
        name = f"peak memory at {side}, {'grid path' if grid_path else 'drivable route'}"
        yield Figure(name, per_cell, "bytes a cell", at_most=40)


def run() -> Iterator[Figure]:
    set_threads(1)
    for side, name, objective in itertools.product(QUERIES, RASTERS, OBJECTIVES):
        yield from exact(name, side, objective)
    yield from map(shaped, RASTERS)
    yield from memory()
    yield from map(two_threads, (True, False))
