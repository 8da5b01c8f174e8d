"""The exact search against SciPy's Dijkstra on a graph that is built here."""

import itertools
import math

import numpy as np
import pytest
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from navcore.errors import CancelledError, NoRouteError
from navcore.jobs import Job
from navcore.kernels.threads import set_threads
from planners import RouteOptions, TerrainRouter, Trip
from planners.offroad.search import workspaces
from plant.energy.model import move_energy_j
from plant.energy.setup import energy_model, move_cost
from plant.vehicle import load_vehicle
from terrain import Terrain, read_terrain

OBJECTIVES = ("energy", "time", "distance", "climb")
seeds, objectives = st.integers(0, 10_000), st.sampled_from(OBJECTIVES)
vehicles = st.sampled_from(["hmmwv", "ev-van"])


def grid_router(terrain, vehicle="hmmwv", objective="energy", **options):
    options = RouteOptions(objective=objective, grid_path=True, **options)
    return TerrainRouter(terrain, vehicle, options)


def centre(router, cell):
    return tuple(map(float, router.terrain.grid.cell_to_map(*cell)))


def free_cells(router, seed, count):
    cells = np.argwhere(~router.blocked)
    return list(map(tuple, cells[np.random.default_rng(seed).integers(len(cells), size=count)]))


def reference_costs(router, source):
    """From one cell to all, by Dijkstra on costs less the potential."""
    heights, free = router.terrain.heights_m.astype(float), np.pad(~router.blocked, 1)
    (row_m, col_m), shape = router.terrain.grid.cell_size_m, heights.shape
    grades, per_metre, potential = router.cost_curve()
    rows, cols = np.indices(shape)
    edges = []
    for down, right in set(itertools.product((-1, 0, 1), repeat=2)) - {(0, 0)}:
        square = [free[rows + 1 + r, cols + 1 + c] for r in (0, down) for c in (0, right)]
        r, c = np.nonzero(np.logical_and.reduce(square))
        run, rise = math.hypot(down * row_m, right * col_m), heights[r + down, c + right]
        rise = rise - heights[r, c]
        if router.options.objective == "distance":
            cost = np.full(len(r), run)
        elif router.options.objective == "climb":
            cost = run + np.maximum(rise, 0) / router.vehicle.rolling_coefficient
        else:
            beyond = (
                np.polyfit(grades[-2:], per_metre[-2:], 1),
                np.polyfit(grades[:2], per_metre[:2], 1),
            )
            grade = rise / run
            inside = np.interp(grade, grades, per_metre)
            cost = run * np.select(
                [grade > 1, grade < -1], [np.polyval(b, grade) for b in beyond], inside
            )
        edges.append((cost - potential * rise, r * shape[1] + c, (r + down) * shape[1] + c + right))
    weights, starts, ends = map(np.concatenate, zip(*edges, strict=True))
    assert weights.min() > 0
    graph = sparse.csr_array((weights, (starts, ends)), shape=(heights.size,) * 2)
    reduced = dijkstra(graph, indices=source[0] * shape[1] + source[1]).reshape(shape)
    return reduced + potential * np.nan_to_num(heights - heights[source])


def check_against_dijkstra(router, seed, count):
    source, *goals = free_cells(router, seed, count + 1)
    expected = reference_costs(router, source)
    routes = router.routes([Trip(centre(router, source), centre(router, goal)) for goal in goals])
    for goal, route in zip(goals, routes, strict=True):
        if math.isinf(expected[goal]):
            assert route.status == "unreachable"
            continue
        assert route.cost == pytest.approx(expected[goal], rel=1e-7, abs=1e-6)
        rows, cols = np.round(router.terrain.grid.to_cell(route.path["x_m"], route.path["y_m"]))
        rows, cols = rows.astype(int), cols.astype(int)
        assert [(rows[0], cols[0]), (rows[-1], cols[-1])] == [source, goal]
        assert (np.maximum(abs(np.diff(rows)), abs(np.diff(cols))) == 1).all()
        for corner in ((rows, cols), (rows[1:], cols[:-1]), (rows[:-1], cols[1:])):
            assert not router.blocked[corner].any()


@pytest.mark.parametrize("objective", OBJECTIVES)
@given(seeds, vehicles, st.sampled_from([10.0, (7.0, 13.0)]), st.sampled_from([0.3, 4.0, 30.0]))
def test_costs_equal_dijkstra(hills, objective, seed, vehicle, cell_size, relief_m):
    terrain = hills(seed, cell_size=cell_size, relief_m=relief_m)
    limits = "none" if relief_m > 10 else "slope"
    check_against_dijkstra(grid_router(terrain, vehicle, objective, limits=limits), seed, 5)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_costs_equal_dijkstra_on_a_real_raster(shared_data, objective):
    terrain = read_terrain(shared_data / "terrain" / "sagehen_10m.img")
    check_against_dijkstra(grid_router(terrain, "ev-van", objective), 1, 12)


@pytest.mark.parametrize("vehicle", ["hmmwv", "ev-van"])
def test_the_cost_curve_is_the_energy_model(hills, vehicle):
    router = grid_router(hills(0), vehicle)
    cost = move_cost(energy_model(router.vehicle), router.vehicle.driving.cruise_speed_mps)
    grades = np.random.default_rng(0).uniform(-0.6, 0.2, 50)
    expected = [move_energy_j(cost, 1.0, grade, cost.rolling) / 1000 for grade in grades]
    assert np.interp(grades, *router.cost_curve()[:2]) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("vehicle", ["hmmwv", "ev-van", "sedan", "ev-hatch", "truck", "ugv"])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_up_and_down_never_costs_less_than_the_flat(hills, vehicle, objective):
    _, per_metre, _ = grid_router(hills(0), vehicle, objective).cost_curve()
    assert (per_metre + per_metre[::-1] >= 2 * per_metre[len(per_metre) // 2] - 1e-12).all()


def test_time_counts_the_speed_lost_uphill():
    terrain = Terrain.from_array(np.tile(np.arange(20) * 3.5, (3, 1)), 10.0)
    truck = load_vehicle("truck").with_values({"brakes.retarder_w": 1e6})
    router = grid_router(terrain, truck, "time", speed_mps=20)
    up, down = router.route((5, 15), (195, 15)), router.route((195, 15), (5, 15))
    assert down.cost == pytest.approx(math.hypot(190, 66.5) / 20, rel=1e-5)
    assert up.cost > 2 * down.cost
    held = grid_router(terrain, "truck", "time", speed_mps=20).route((195, 15), (5, 15))
    assert held.length_m == pytest.approx(190)  # it does not weave
    assert held.cost == pytest.approx(
        math.hypot(190, 66.5) / held.path["speed_mps"].max(), rel=0.15
    )


@given(seeds, objectives, vehicles, st.sampled_from(["slope", "heading"]))
def test_prepared_equals_unprepared(hills, tmp_path_factory, seed, objective, vehicle, limits):
    router = grid_router(hills(seed, relief_m=5.0), vehicle, objective, limits=limits)
    points = [centre(router, cell) for cell in free_cells(router, seed, 7)]
    trips = [Trip(*ends) for ends in itertools.pairwise(points)]
    plain = router.routes(trips)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("planners.caching.index_cache.cache_folder", tmp_path_factory.mktemp)
        router.prepare()
    for before, after in zip(plain, router.routes(trips), strict=True):
        assert after.summary() == before.summary()
        assert after.path.tolist() == before.path.tolist()


def test_the_index_is_cached_by_content_and_rebuilt_if_damaged(hills, tmp_path, monkeypatch):
    monkeypatch.setattr("planners.caching.index_cache.cache_folder", lambda name: tmp_path)
    grid_router(hills(1)).prepare()
    [stored] = tmp_path.iterdir()
    whole, made = stored.read_bytes(), stored.stat().st_ino
    grid_router(hills(1)).prepare()
    assert stored.stat().st_ino == made
    for damaged in (whole[:500], whole[:9000] + b"x" * 50 + whole[9050:], b""):
        stored.write_bytes(damaged)
        grid_router(hills(1)).prepare()
        assert stored.read_bytes()[100:-200].count(whole[8900:9100]) == 1
    grid_router(hills(2)).prepare()
    grid_router(hills(1), objective="time").prepare()
    assert len(list(tmp_path.iterdir())) == 3


@given(seeds, objectives, vehicles, st.sampled_from(["slope", "heading"]), st.integers(1, 4))
def test_matrix_and_reach_equal_single_costs(hills, seed, objective, vehicle, limits, origins):
    router = grid_router(hills(seed, relief_m=5.0), vehicle, objective, limits=limits)
    cells = free_cells(router, seed, 5)
    points = [centre(router, cell) for cell in cells]
    routes = router.routes([Trip(a, b) for a in points for b in points])
    single = np.reshape([route.cost if route.ok else math.inf for route in routes], (5, 5))
    matrix = router.matrix(points[:origins], points[origins:])
    assert matrix.cost == pytest.approx(single[:origins, origins:], rel=1e-7, abs=1e-6)

    for round_trip, expected in ((False, single[0]), (True, single[0] + single[:, 0])):
        budget = 1.01 * abs(np.median(expected[np.isfinite(expected)])) + 1
        found = router.reach(points[0], budget, round_trip).cost[tuple(np.transpose(cells))]
        within = ~np.isnan(found)
        assert found[within] == pytest.approx(expected[within], rel=1e-7, abs=1e-6)
        assert not (within & (expected > budget)).any()
        if not router.vehicle.is_electric:
            assert (within == (expected <= budget)).all()


def test_reach_does_not_borrow_from_the_descent_beyond_a_ridge():
    ridge = 20 - abs(np.arange(41) - 20.0)
    router = grid_router(Terrain.from_array(np.tile(ridge, (3, 1)), 10.0), "ev-van")
    top_kj, beyond_kj = router.matrix([(5, 15)], [(205, 15), (405, 15)]).cost[0]
    assert beyond_kj < 0.7 * top_kj
    reach = router.reach((5, 15), 0.8 * top_kj)
    assert np.isnan(reach.cost[:, 20:]).all()
    assert reach.area_km2 == pytest.approx(np.isfinite(reach.cost).sum() * 100 / 1e6)


@given(seeds, st.sampled_from(["ev-van", "ev-hatch", "ugv"]), st.booleans())
def test_a_closed_loop_never_gains_energy(hills, seed, vehicle, grid_path):
    terrain = hills(seed, cell_size=30.0, relief_m=6.0, voids=0)
    router = TerrainRouter(terrain, vehicle, RouteOptions(grid_path=grid_path))
    start, *vias = [centre(router, cell) for cell in free_cells(router, seed, 3)]
    [loop] = router.routes([Trip(start, start, tuple(vias))])
    assert not loop.ok or (loop.cost > 0 and loop.energy_kj > 0)


def test_no_diagonal_slips_through_a_thin_barrier(sketch):
    router = grid_router(sketch("...#  ..#.  .#..  #..."))
    with pytest.raises(NoRouteError, match="a void"):
        router.route((5, 35), (35, 5))


@pytest.mark.parametrize(
    ("place", "length_m"),
    [
        ({"transform": Affine.rotation(30) @ Affine.scale(5, 5)}, 95.0),
        ({"transform": Affine(0.001, 0, 10, 0, -0.001, 60.0015), "crs": "EPSG:4326"}, 19 * 55.8),
        ({"transform": Affine(100, 0, 0, 0, -100, 8399888), "crs": "EPSG:3857"}, 19 * 50.13),
    ],
)
def test_lengths_are_true_ground_metres(place, length_m):
    router = grid_router(Terrain.from_array(np.zeros((3, 20)), **place), objective="distance")
    route = router.route(centre(router, (1, 0)), centre(router, (1, 19)))
    assert route.cost == pytest.approx(length_m, rel=1e-3)
    assert route.length_m == pytest.approx(route.cost, rel=1e-9)


def test_results_do_not_depend_on_threads_order_or_the_queue_running_full(hills, monkeypatch):
    terrain = hills(3, shape=(60, 60), relief_m=2.0, voids=0.01)
    router = TerrainRouter(terrain)
    points = [centre(router, cell) for cell in free_cells(router, 3, 9)]
    trips = [Trip(*ends) for ends in itertools.pairwise(points)]
    set_threads(1)
    first = [route.path.tolist() for route in router.routes(trips)]
    set_threads(3)
    monkeypatch.setattr(workspaces, "FIRST_POOL_WORDS", 256)
    again = [route.path.tolist() for route in TerrainRouter(terrain).routes(trips[::-1])]
    assert again[::-1] == first
    assert all(first)


def test_a_cancelled_job_stops_the_batch(hills):
    job = Job()
    job.cancel()
    with job.active(), pytest.raises(CancelledError):
        grid_router(hills(0, voids=0)).routes([Trip((5, 5), (200, 200))])


def test_coarse_is_close_and_says_that_it_is_approximate(hills):
    terrain = hills(5, shape=(300, 300), relief_m=0.5, voids=0.002)
    exact, ends = grid_router(terrain), ((25, 35), (2950, 2800))
    best, quick = exact.route(*ends), exact.with_options(coarse=True).route(*ends)
    assert quick.approximate
    assert not best.approximate
    assert best.cost <= quick.cost * (1 + 1e-9) <= 1.05 * best.cost


def test_coarse_finds_a_gap_that_the_coarse_cells_miss():
    heights = np.zeros((300, 300))
    heights[:, 150] = np.nan
    heights[290, 150] = 0
    router, ends = grid_router(Terrain.from_array(heights, 10.0)), ((25, 2950), (2950, 2950))
    assert router.with_options(coarse=True).route(*ends).cost == router.route(*ends).cost
