"""Payloads, closures, matrices and alternatives on one prepared network."""

import itertools
import math
import string
from dataclasses import replace
from functools import cache

import networkx
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from navcore import InputError
from navcore.errors import collect_warnings
from planners import RoadRouter, RouteOptions, Trip
from planners.road import preparation
from planners.road.path import routes as routes_module
from planners.road.search import matrices
from tests.planners.road.trips import random_trips
from tests.roadnet.towns import nodes_of, town

METRICS = ("time", "energy", "distance")
LETTERS = np.reshape(list(string.ascii_letters[:42]), (6, 7))
PICTURE = "\n\n\n".join("   ".join(row) for row in LETTERS)
THREE_WAYS = """
        C         D

    S A             B T


        E         F
"""


@cache
def hilly_router(seed, vehicle="ev-van"):
    """A grid with streets of mixed speeds, some of them one-way and some missing."""
    random, streets = np.random.default_rng(seed), {}
    for line in (*LETTERS, *LETTERS.T):
        for a, b in itertools.pairwise(line):
            if street := random.choice(
                [a + b, f"{a}>{b}", f"{b}>{a}", ""], p=[0.8, 0.08, 0.08, 0.04]
            ):
                streets[str(street)] = {"speed_mps": float(random.choice([8, 11, 14]))}
    a, b = random.uniform(0, 6, 2)
    graph = town(PICTURE, streets, lambda x, y: 25 * np.sin(x / 310 + a) * np.cos(y / 270 + b))
    router = RoadRouter(graph, vehicle, RouteOptions(charge=0.6))
    router.prepare()
    return router


def random_request(router, random, closures):
    vehicle = router.vehicle
    payload_kg = random.uniform(0, vehicle.gross_mass_kg - vehicle.curb_mass_kg)
    avoid = random.choice(list(router.graph.edge_ids), closures, replace=False).tolist()
    return router.with_options(payload_kg=payload_kg, avoid=avoid)


def edge_start(graph, edge):
    pose = graph.pose(graph.edges["first_lane"][graph.edge_index[edge]], 30.0)
    return (pose.x_m, pose.y_m), pose.heading_rad


@settings(max_examples=25)
@given(st.integers(0, 2), st.sampled_from(["ev-van", "truck"]), st.integers(0, 10_000))
def test_costs_equal_bellman_ford_for_any_payload_and_closures(map_seed, vehicle, seed):
    random = np.random.default_rng(seed)
    router = random_request(hilly_router(map_seed, vehicle), random, random.integers(0, 25))
    graph, oracle = router.graph, router.with_options(avoid=()).to_networkx()
    oracle.remove_nodes_from(router.options.avoid)
    source = random.choice(sorted(oracle))
    best = networkx.single_source_bellman_ford_path_length(oracle, source, "cost")
    (start, leaving), edges = edge_start(graph, source), sorted(oracle)
    trips = [
        Trip(start, goal, (), leaving, rad) for goal, rad in (edge_start(graph, e) for e in edges)
    ]
    finder = router._preparation.finder()
    assert len(finder.network.heavy.bounds.rank)
    lanes = graph.edges["first_lane"][[graph.edge_index[edge] for edge in edges]]
    rise_m = graph.poses(lanes, 30.0)[:, 2] - graph.poses(lanes, 0.0)[:, 2]
    lead_in = finder.part_costs(graph.lanes["edge"][lanes].astype(int), 0.0, 30.0)
    lead_in = dict(zip(edges, lead_in + router.vehicle.weight_n / 1000 * rise_m, strict=True))
    for edge, path in zip(edges, router.edge_paths(trips), strict=True):
        expected = best.get(edge, math.inf) + lead_in[edge] - lead_in[source]
        assert (path.cost if path else math.inf) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("vehicle", ["ev-van", "truck"])
@pytest.mark.parametrize("objective", ["energy", "time"])
def test_a_load_between_the_priced_ones_costs_what_driving_it_does(vehicle, objective):
    """The oracle is a vehicle whose gross mass is that load, and which is so priced with it."""
    router = hilly_router(0, vehicle).with_options(objective=objective)
    given, trips = router.vehicle, random_trips(router, 30)
    half_kg = (given.gross_mass_kg - given.curb_mass_kg) / 2
    full = given.model_copy(update={"gross_mass_kg": given.curb_mass_kg + half_kg})
    half = router.with_options(payload_kg=half_kg)
    ours, driven = half.routes(trips), RoadRouter(router.graph, full, half.options).routes(trips)
    errors = [abs(a.cost - b.cost) for a, b in zip(ours, driven, strict=True)]
    assert sum(errors) < 0.015 * sum(abs(route.cost) for route in driven)


@settings(max_examples=8)
@given(st.integers(0, 10_000), st.sampled_from(["energy", "time", "distance"]), st.booleans())
def test_a_matrix_has_the_costs_and_the_figures_of_single_routes(seed, objective, pair_by_pair):
    random, plain = np.random.default_rng(seed), hilly_router(1).with_options(objective=objective)
    router = random_request(plain, random, 4) if seed % 3 else plain
    points = [trip.start for trip in random_trips(router, 9, seed)]
    points += [tuple(np.add(points[0], 9.0)), tuple(nodes_of(PICTURE)["J"])]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matrices, "NODES_PER_SEARCH", 0 if pair_by_pair else math.inf)
        matrix = router.matrix(points, metrics=METRICS)
    routes = router.routes([Trip(a, b) for a in points for b in points])
    is_same = np.array([route.ok and not route.notes for route in routes])

    def both(name):
        theirs = np.array([getattr(route, name) for route in routes])
        return getattr(matrix, name).ravel()[is_same], theirs[is_same]

    assert is_same.mean() > 0.5
    np.testing.assert_allclose(*both("cost"), atol=1e-6)
    ours, theirs = both("length_m")  # a few routes are another objective's, which drives better
    assert (abs(ours - theirs) < 1e-6).mean() >= (1 if objective == "distance" else 0.85)
    if objective != "distance":  # which has many equally short ways
        for name, tolerance in (("time_s", 0.02), ("energy_kj", 0.05)):
            ours, theirs = both(name)
            assert np.abs(ours - theirs).sum() < tolerance * np.abs(theirs).sum()


def test_a_speed_above_the_top_speed_is_refused():
    router = hilly_router(2)
    with pytest.raises(InputError, match=r"100 m/s \(360 km/h\).*top speed"):
        router.with_options(speed_mps=100)
    assert router.with_options(speed_mps=router.vehicle.max_speed_mps)


@pytest.mark.parametrize("pair_by_pair", [False, True])
def test_a_matrix_sees_the_battery_fill_up_on_the_way(pair_by_pair, monkeypatch):
    monkeypatch.setattr(matrices, "NODES_PER_SEARCH", 0 if pair_by_pair else math.inf)
    router = hilly_router(2).with_options(payload_kg=900)
    points = [trip.start for trip in random_trips(router, 16)]
    trips = [Trip(a, b) for a in points for b in points]

    def both(charge):
        charged = router.with_options(charge=charge)
        routes = [route.energy_kj for route in charged.routes(trips)]
        return np.array([charged.matrix(points, metrics=["energy"]).energy_kj.ravel(), routes])

    roomy, full = both(0.5), both(1.0)
    ours, theirs = (full - roomy)[:, np.isfinite(full).all(axis=0)]
    assert np.nanmin(roomy[0]) < -10 < 0 <= np.nanmin(full[0])
    assert ((theirs > 10) & (roomy[1, np.isfinite(full).all(axis=0)] > 0)).any()
    # The matrix leaves out the speed at each junction, which weighs much on these short blocks.
    assert np.abs(ours - theirs).sum() < 0.4 * theirs.sum()


def test_a_matrix_gives_energy_as_a_function_of_payload():
    router = hilly_router(2).with_options(objective="time")
    points = [trip.start for trip in random_trips(router, 8)]
    matrix = router.matrix([*points, (9e4, 0)], metrics=["energy"], payloads_kg=[0, 900])
    assert (matrix.time_s, matrix.length_m) == (None, None)
    np.testing.assert_allclose(matrix.energy_at(0), matrix.energy_kj)
    assert np.isnan(matrix.energy_at(300)[-1]).all()
    trips = [Trip(points[0], point) for point in points[1:]]
    empty, laden = router.routes(trips), router.with_options(payload_kg=600).routes(trips)
    is_same = [a.ways == b.ways for a, b in zip(empty, laden, strict=True)]
    driven_kj = np.array([b.energy_kj - a.energy_kj for a, b in zip(empty, laden, strict=True)])
    added_kj = matrix.energy_at(600)[0, 1:-1] - matrix.energy_at(0)[0, 1:-1]
    assert sum(is_same) > 3
    assert np.abs(added_kj - driven_kj)[is_same].sum() < 0.15 * np.abs(driven_kj[is_same]).sum()
    with pytest.raises(InputError, match="no energy at 901 kg"):
        matrix.energy_at(901)
    with pytest.raises(InputError, match="'fuel' is unknown; use time, energy, distance"):
        router.matrix(points, metrics=["fuel"])
    with pytest.raises(InputError, match="payload_kg is past"):
        router.matrix(points, payloads_kg=[9000])


def test_figures_legs_and_geometry_need_no_path(monkeypatch):
    router = hilly_router(0).with_options(turn_round=True)
    plain = random_trips(router, 12)
    trips = [replace(a, vias=(b.start, b.goal)) for a, b in itertools.pairwise(plain)]
    with monkeypatch.context() as patch:
        patch.setattr(routes_module, "path_waypoints", None)
        routes = router.routes(trips)
        found = [(r.summary()["legs"], r.geometry, r.steps) for r in routes]
    assert any(route.detail.paths.halts.sum() > len(routes) for route in routes)
    for trip, route, (legs, geometry, steps) in zip(trips, routes, found, strict=True):
        for leg, read_off in zip(legs, route.course().legs(), strict=True):
            assert {n: leg[n] for n in read_off} == pytest.approx(read_off, rel=0.01, abs=3)
        assert geometry[[0, -1], :2] == pytest.approx(np.array([trip.start, trip.goal]))
        assert shapely.LineString(geometry).length == pytest.approx(route.length_m)
        assert geometry[-1, 2] - geometry[0, 2] == pytest.approx(route.climb_m - route.descent_m)
        assert sum(step["time_s"] for step in steps) == pytest.approx(route.time_s)


def test_turning_round_at_a_via_point_makes_its_legs_those_of_single_trips():
    router = RoadRouter(town("A         B         C", "AB BC"), "ev-van")
    stops = (900, 0), (1500, 0), (800, 0)
    route = router.route(Trip(stops[0], stops[2], stops[1:2]))
    assert route.ways == ("AB", "BC", "CB", "BA")
    for leg, ends in zip(route.legs, itertools.pairwise(stops), strict=True):
        single = router.route(*ends)
        assert (leg["length_m"], leg["time_s"]) == pytest.approx((single.length_m, single.time_s))
    at_via = np.abs(route.path["distance_m"] - 600).argmin()
    assert route.path["speed_mps"][at_via] < 1


def test_alternatives_are_different_and_nearly_as_good():
    streets = "SA AB BT AC CD DB AE EF FB"
    router = RoadRouter(town(THREE_WAYS, streets), "sedan", RouteOptions(objective="distance"))
    ends = [tuple(nodes_of(THREE_WAYS)[letter]) for letter in "ST"]
    assert router.route(*ends).alternatives == ()
    route = router.with_options(alternatives=5).route(*ends)
    upper, lower = route.alternatives
    assert (route.ways[1], upper.ways[2], lower.ways[2]) == ("AB", "CD", "EF")
    assert upper.cost == upper.length_m == pytest.approx(1400 + 2 * math.hypot(200, 200))
    assert [other["length_m"] for other in route.summary()["alternatives"]] == [
        upper.length_m,
        lower.length_m,
    ]
    assert len(router.with_options(alternatives=1).route(*ends).alternatives) == 1
    closed = router.with_options(alternatives=5, avoid=["CD"]).route(*ends)
    assert [other.ways for other in closed.alternatives] == [lower.ways]
    with collect_warnings() as warnings:
        router.with_options(alternatives=1).route(Trip(*ends, ((900, 300),)))
    assert "without via points" in warnings[0]


def test_alternatives_are_paths_of_the_graph_at_their_own_cost():
    router = random_request(hilly_router(1), np.random.default_rng(1), 3).with_options(
        alternatives=3
    )
    oracle, offered = router.to_networkx(), 0
    for route in router.routes(random_trips(router, 30)):
        for other in route.alternatives:
            assert networkx.is_path(oracle, other.ways[1:])
            assert len(set(other.ways)) == len(other.ways)
            assert other.cost >= route.cost - 1e-6
            if (other.ways[0], other.ways[-1]) == (route.ways[0], route.ways[-1]):
                costs = [networkx.path_weight(oracle, r.ways, "cost") for r in (other, route)]
                assert other.cost - route.cost == pytest.approx(costs[0] - costs[1], abs=1e-6)
                offered += 1
    assert offered > 10


def test_on_a_large_map_the_next_process_builds_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("navcore.io.mapped_cache.cache_folder", lambda name: tmp_path)
    monkeypatch.setattr(preparation, "LARGE_MAP_POINTS", 0)
    small = hilly_router(0)
    trip, laden = random_trips(small, 1)[0], small.with_options(payload_kg=500, avoid=["AB"])
    RoadRouter(small.graph, "ev-van").route(trip)
    expected = laden.route(trip)
    builders = (
        "open_roads build_tables measure_losses priced steepness contracted_turns with_bounds"
    )
    for name in builders.split():
        monkeypatch.setattr(preparation, name, lambda *_: 1 / 0)
    route = RoadRouter(small.graph, "ev-van", laden.options).route(trip)
    assert (route.summary(), route.ways) == (expected.summary(), expected.ways)
    with pytest.raises(ZeroDivisionError):  # another vehicle finds none of it
        RoadRouter(small.graph, "ev-hatch").route(trip)
