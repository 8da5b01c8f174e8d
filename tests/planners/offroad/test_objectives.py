"""Each objective's finished route is the best by its own measure, and does not wander."""

import math

import numpy as np
import pytest

from benchmarks.bench_planning import MAP, random_ends
from planners import RouteOptions, TerrainRouter, Trip
from planners.offroad.passability.limits import CAREFUL, with_margins
from planners.offroad.search.records import COL_STEP, ROW_STEP
from planners.offroad.shaping.manoeuvres import hybrid_astar
from planners.offroad.shaping.manoeuvres.repair import fitting
from planners.offroad.shaping.scene import Pose
from terrain import read_terrain

MEASURES = {
    "energy": lambda route, _: route.energy_kj,
    "time": lambda route, _: route.time_s,
    "distance": lambda route, _: route.length_m,
    "climb": lambda route, vehicle: route.length_m + route.climb_m / vehicle.rolling_coefficient,
}
CENTIMETRE_DEG = 0.01 / 111_000


@pytest.fixture(scope="module")
def van():
    return TerrainRouter(read_terrain(MAP), "ev-van")


def by_objective(router, trips):
    return {name: router.with_options(objective=name).routes(trips) for name in MEASURES}


def worst_beating(router, routes):
    """The most that any objective's route is above another's in its measure, as a share."""
    worst = 0.0
    for name, measure in MEASURES.items():
        values = {k: np.array([measure(r, router.vehicle) for r in v]) for k, v in routes.items()}
        least = np.fmin.reduce(list(values.values()))
        assert (np.isnan(values[name]) == np.isnan(least)).all()  # all get there, or none
        worst = max(worst, np.nanmax((values[name] - least) / abs(least)))
    return worst


def nudged(trips):
    """One end or the other of each, by a centimetre in some direction."""
    turns = np.random.default_rng(2).uniform(0, math.tau, len(trips))
    steps = CENTIMETRE_DEG * np.column_stack([np.cos(turns) / 0.8, np.sin(turns)])
    return [
        Trip(tuple(trip.start + step), trip.goal)
        if index % 2
        else Trip(trip.start, tuple(trip.goal + step))
        for index, (trip, step) in enumerate(zip(trips, steps, strict=True))
    ]


def check_objectives(van, count, most_changed):
    trips = [Trip(tuple(start), tuple(goal)) for start, goal in random_ends(count)]
    routes = by_objective(van, trips)
    routed, worst, changed = sum(r.ok for r in routes["energy"]), worst_beating(van, routes), {}
    for name in ("energy", "distance"):
        moved = van.with_options(objective=name).routes(nudged(trips))
        changed[name] = sum(
            a.ok != b.ok or abs(b.energy_kj - a.energy_kj) > 0.01 * abs(a.energy_kj)
            for a, b in zip(routes[name], moved, strict=True)
        )
    print(
        f"\n{routed} of {count} routed; beaten by {worst:.2%} at most; changed by 1 cm: {changed}"
    )
    assert routed >= 0.98 * count
    assert worst <= 0.01
    assert max(changed.values()) <= most_changed


@pytest.mark.validate
def test_objectives_keep_their_word(van):
    check_objectives(van, 300, most_changed=3)


def test_objectives_keep_their_word_on_a_few_trips(van):
    check_objectives(van, 5, most_changed=0)


def test_the_shortest_route_near_the_limits_is_no_detour(van):
    trip = Trip((-84.1187561, 36.6102832), (-84.1329201, 36.7010258))
    routes = by_objective(van, [trip])
    assert routes["distance"][0].length_m <= 12_700
    assert worst_beating(van, routes) <= 0.01


def test_a_centimetre_leaves_the_shortest_route_as_it_is(van):
    trip = Trip((-84.3719304, 36.5336567), (-84.1820758, 36.6253534))
    route, *moved = van.with_options(objective="distance").routes([trip, *nudged([trip] * 4)])
    for other in moved:
        assert other.energy_kj == pytest.approx(route.energy_kj, rel=0.01)
        assert other.length_m == pytest.approx(route.length_m, rel=0.001)


@pytest.mark.parametrize("objective", MEASURES)
def test_no_route_saves_less_than_nothing(shared_data, objective):
    terrain = read_terrain(shared_data / "terrain" / "slovenia_lidar_1m.tif")
    router = TerrainRouter(terrain, options=RouteOptions(objective=objective))
    trip = Trip((564539, 146188), (564632, 146468))
    route, measure = router.with_options(compare=True).route(trip), MEASURES[objective]
    ours, theirs = (measure(each, router.vehicle) for each in (route, route.shortest_route))
    assert route.shortest["saved_share"] == pytest.approx(1 - ours / theirs)
    assert route.shortest["saved_share"] >= 0
    assert route.shortest["extra_length_m"] >= 0
    assert ours == measure(router.route(trip), router.vehicle)


def test_a_centimetre_moves_no_point_of_a_route_by_more(van):
    trips = [Trip(tuple(start), tuple(goal)) for start, goal in random_ends(4)]
    for route, moved in zip(van.routes_to(trips), van.routes_to(nudged(trips)), strict=True):
        assert len(moved.path) == len(route.path)
        assert np.hypot(*(moved.path[x] - route.path[x] for x in ("x_m", "y_m"))).max() < 0.011


def test_most_routes_need_few_repairs(van, monkeypatch):
    searches, find = [], hybrid_astar._find
    monkeypatch.setattr(hybrid_astar, "_find", lambda *job: searches.append(1) or find(*job))
    routes = van.routes_to([Trip(tuple(start), tuple(goal)) for start, goal in random_ends(12)])
    assert len(searches) < sum(route.length_m for route in routes) / 5000


@pytest.mark.parametrize("vehicle", ["ev-van", "truck"])
def test_the_search_knows_which_moves_the_pose_check_refuses(hills, vehicle):
    terrain = hills(5, cell_size=60.0, relief_m=38.0, voids=0)
    router = TerrainRouter(terrain, vehicle, RouteOptions(limits="heading"))
    graph, scene = router._space.graph, router.scene
    scene = scene._replace(limits=with_margins(scene.limits, router.vehicle, CAREFUL))
    verdicts = []
    for k in (0, 2, 5, 7):  # a diagonal lies on one patch
        for row, col in np.argwhere((graph.moves >> k) & 1):
            shares = np.linspace(0.05, 0.9, 18)
            poses = Pose.zeros(len(shares))
            x_m, y_m = terrain.grid.to_world(row + shares * ROW_STEP[k], col + shares * COL_STEP[k])
            poses["x_m"], poses["y_m"] = x_m, y_m
            poses["heading_rad"] = math.atan2(y_m[1] - y_m[0], x_m[1] - x_m[0])
            verdicts.append(((graph.hard[row, col] >> k) & 1, fitting(scene, poses, 0.0).all()))
    is_hard, fits = np.array(verdicts, bool).T
    assert is_hard.sum() > 50
    assert fits[~is_hard].all()
    assert fits[is_hard].mean() < 0.5  # the rest is hard only at its very ends, or by the reserve
