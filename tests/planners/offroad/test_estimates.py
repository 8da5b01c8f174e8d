"""Matrices and reach, against the finished routes that they predict."""

import itertools
from pathlib import Path

import numpy as np
import pytest

from benchmarks.bench_planning import MAP
from navcore.errors import NavsimWarning
from planners import RouteOptions, TerrainRouter, Trip
from terrain import Terrain, read_terrain
from tests.planners.offroad.promise import largest_region

ALL = ("time", "energy", "distance")
HAUL = Path(__file__).parent / "data" / "haul.yaml"


def random_points(router, count):
    random, cells = np.random.default_rng(4), largest_region(router)
    picks = cells[random.choice(len(cells), count)] + random.uniform(-0.5, 0.5, (count, 2))
    return list(
        zip(*(axis.tolist() for axis in router.terrain.grid.cell_to_map(*picks.T)), strict=True)
    )


def shares_within(router, points, pairs):
    """The shares of the pairs on which the matrix is within 10% of `route`, by metric."""
    matrix = router.matrix(points, metrics=ALL)
    routes = router.routes([Trip(points[i], points[j]) for i, j in pairs])
    errors = []
    for pair, route in zip(pairs, routes, strict=True):
        told = np.array([table[pair] for table in matrix.metrics.values()])
        true = np.array([route.time_s, route.energy_kj, route.length_m])
        scale = np.add(true, [0, route.recovered_kj, 0])
        errors.append(abs(told - true) / scale if route.ok else np.isfinite(told) * 1.0)
    return (np.array(errors) <= 0.1).mean(axis=0), np.quantile(errors, 0.9, axis=0)


@pytest.mark.validate
@pytest.mark.parametrize(
    ("raster", "vehicle", "options", "count"),
    [
        (None, "ev-van", {}, 40),
        (None, "truck", {"objective": "time", "payload_kg": 4000}, 40),
        ("bigtujunga_30m.tif", "hmmwv", {}, 12),
        ("sagehen_10m.img", "ev-van", {"objective": "distance"}, 40),
        ("slovenia_lidar_1m.tif", "hmmwv", {}, 10),
    ],
)
def test_a_matrix_predicts_routes(shared_data, raster, vehicle, options, count):
    terrain = read_terrain(shared_data / "terrain" / raster if raster else MAP)
    router = TerrainRouter(terrain, vehicle, RouteOptions(**options))
    pairs = list(itertools.permutations(range(count), 2))
    picks = np.random.default_rng(5).choice(len(pairs), 60, replace=False)
    within, errors = shares_within(router, random_points(router, count), [pairs[i] for i in picks])
    print(f"\n{terrain.name} {vehicle}: within 10%: {within}; 90th percentile: {errors.round(3)}")
    assert within.min() >= 0.9


@pytest.mark.validate
def test_estimates_on_lidar_are_rough_and_say_so(shared_data, monkeypatch):
    """A matrix too large to plan pair by pair. The bounds are what it reaches, not the aim."""
    monkeypatch.setenv("NAVSIM_MAX_PLANNED_PAIRS", "0")
    router = TerrainRouter(read_terrain(shared_data / "terrain" / "slovenia_lidar_1m.tif"), "hmmwv")
    pairs = list(itertools.permutations(range(22), 2))
    with pytest.warns(NavsimWarning, match="within only about"):
        (time, energy, _), errors = shares_within(router, random_points(router, 22), pairs)
    print(f"\nwithin 10%: time {time:.0%}, energy {energy:.0%}; 90th percentile: {errors.round(3)}")
    assert time >= 0.55
    assert energy >= 0.65


@pytest.fixture(scope="module")
def rolling(hills):
    return hills(7, shape=(60, 70), cell_size=40.0, relief_m=9.0, voids=0.01)


@pytest.mark.parametrize(
    "options",
    [{}, {"objective": "time", "charge": 0.5}, {"wind": (14, 270), "temperature_c": -10}],
    ids=["a full battery", "time", "a winter gale"],
)
@pytest.mark.filterwarnings("ignore:matrix. on this ground")
def test_estimates_alone_predict_routes(rolling, options, monkeypatch):
    monkeypatch.setenv("NAVSIM_MAX_PLANNED_PAIRS", "0")
    router = TerrainRouter(rolling, "ev-van", RouteOptions(**options))
    pairs = [(i, (7 * i + 3) % 20) for i in range(20)]
    assert shares_within(router, random_points(router, 20), pairs)[0].min() >= 0.9


def test_a_loaded_hauler_on_rough_ground_gets_its_routes_times(shared_data):
    terrain = read_terrain(shared_data / "terrain" / "slovenia_lidar_1m.tif")
    options = RouteOptions(objective="time", payload_kg=100_000)
    router, points = TerrainRouter(terrain, HAUL, options), [(564580, 146450), (564800, 146820)]
    up, down = router.routes([Trip(*points), Trip(*points[::-1])])
    expected = np.array([[0, up.time_s], [down.time_s, 0]])
    assert router.matrix(points).cost == pytest.approx(expected, rel=0.01)


def test_poor_estimates_give_way_to_routes_or_are_owned_up_to(hills, monkeypatch):
    monkeypatch.setattr("planners.offroad.floods.matrix.SAMPLE_ROUTES", 8)
    router = TerrainRouter(hills(4, shape=(60, 60), cell_size=1.0, relief_m=0.2, voids=0))
    points = random_points(router, 5)
    pairs = list(itertools.permutations(range(5), 2))
    assert shares_within(router, points, pairs)[1].max() < 1e-6
    monkeypatch.setenv("NAVSIM_MAX_PLANNED_PAIRS", "10")
    with pytest.warns(NavsimWarning, match=r"within only about \d+%.*NAVSIM_MAX_PLANNED_PAIRS"):
        router.matrix(points)


@pytest.mark.parametrize("grid_path", [False, True])
def test_a_payload_costs_its_lifting_and_rolling_on_the_same_path(grid_path):
    ramp = Terrain.from_array(np.tile(np.arange(60.0), (9, 1)), 20.0)
    options = RouteOptions(grid_path=grid_path, charge=0.5)
    router = TerrainRouter(ramp, "ev-van", options)
    points = [(30.0 + 160 * i, 90.0) for i in range(7)]
    matrix = router.matrix([*points, (-5, 0)], points, metrics=ALL, payloads_kg=[0, 1000])
    assert np.isnan(matrix.time_s[-1]).all()
    assert matrix.energy_at(0)[:-1] == pytest.approx(matrix.energy_kj[:-1])
    laden = router.with_options(payload_kg=1000).routes(
        [Trip(a, b) for a in points for b in points]
    )
    drawn = np.reshape([route.energy_kj + 2 * route.recovered_kj for route in laden], (7, 7))
    expected = np.reshape([route.energy_kj for route in laden], (7, 7))
    assert (abs(matrix.energy_at(1000)[:-1] - expected) <= 0.05 * drawn + 1e-6).all()
    assert matrix.length_m[0] == pytest.approx(160 * np.arange(7), rel=0.01)


def test_a_point_in_a_pocket_snaps_out_of_it_as_its_routes_do(sketch):
    router = TerrainRouter(sketch("......... ....###.. ....#.#.. ....###.. .........", 10.0))
    points = [(15.0, 25.0), (25.0, 15.0), (48.0, 25.0)]
    assert router.route(points[0], points[2]).goal_snap_m > 8
    assert np.isfinite(router.matrix(points).cost).all()


@pytest.mark.parametrize("round_trip", [False, True])
@pytest.mark.parametrize(("vehicle", "objective"), [("hmmwv", "energy"), ("ev-van", "time")])
def test_reach_agrees_with_the_matrix(rolling, vehicle, objective, round_trip):
    router = TerrainRouter(rolling, vehicle, RouteOptions(objective=objective))
    cells = largest_region(router)[::97]
    points = np.column_stack(rolling.grid.cell_to_map(*cells.T)).tolist()
    origin = points[len(points) // 2]
    costs = router.matrix([origin], points).cost[0]
    if round_trip:
        costs = costs + router.matrix(points, [origin]).cost[:, 0]
    budget = float(np.median(costs))
    found = router.reach(origin, budget, round_trip).cost[tuple(cells.T)]
    within = ~np.isnan(found)
    assert within[costs < 0.9 * budget].all()
    assert not within[costs > 1.1 * budget].any()
    assert found[within] == pytest.approx(costs[within], abs=0.1 * budget)


def test_reach_spends_nothing_that_a_later_descent_recovers():
    ridge = 40 - 2 * abs(np.arange(41) - 20.0)
    terrain = Terrain.from_array(np.tile(ridge, (3, 1)), 20.0)
    router = TerrainRouter(terrain, "ev-van", RouteOptions(charge=0.5))
    top, beyond = (router.route((10, 30), (x_m, 30)) for x_m in (410, 810))
    assert beyond.energy_kj < 0.7 * top.energy_kj
    assert np.isnan(router.reach((10, 30), 0.8 * top.energy_kj).cost[:, 20:]).all()
    assert not np.isnan(router.reach((10, 30), 1.1 * top.energy_kj).cost[1]).any()
    # There and back, the second climb comes on top of what the way there has cost.
    for share, is_within in ((0.9, False), (1.1, True)):
        budget = share * (beyond.energy_kj + top.energy_kj)
        assert np.isfinite(router.reach((10, 30), budget, True).cost[1, -1]) == is_within
