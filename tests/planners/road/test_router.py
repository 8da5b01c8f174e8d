import itertools
import math
import pickle
from dataclasses import replace
from pathlib import Path

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navcore import InputError, NoRouteError
from navcore.kernels.threads import set_threads
from navsim.fleet.solo_drive import drive_routes
from planners import RoadRouter, RouteOptions, Trip
from planners.road import preparation
from planners.road.path import routes as routes_module
from plant.energy.model import max_accel_mps2, spend
from plant.energy.setup import energy_model, new_ledger
from plant.vehicle import load_vehicle
from roadnet.heights.draping import drape
from roadnet.tables import LinkState, Structure
from sumo_import.network.reader import read_network
from tests.planners.road.trips import random_trips
from tests.roadnet.towns import ground, nodes_of, town

TEE = Path(__file__).parents[2] / "sumo_import" / "network" / "data" / "tee.net.xml"
LINE = "A         B         C"
DETOUR = """
       C    D

    S A      B T
"""
GRID = """
    A  B  C  D

    E  F  G  H

    I  J  K  L
"""
GRID_STREETS = "AB B>C CD EF G>F GH IJ JK KL AE EI BF FJ CG GK HD HL"


def router_for(graph, vehicle="ev-van", **options):
    return RoadRouter(graph, vehicle, RouteOptions(**options))


def at(picture, letter):
    return tuple(nodes_of(picture)[letter])


def hill(height_m):
    """A ridge across the direct street from A to B."""
    return lambda x, y: height_m * np.clip(1 - abs(x - 550) / 250, 0, 1) * (y < 1)


def detour(height_m, **direct):
    streets = {"SA": {}, "AB": direct, "BT": {}, "AC": {}, "CD": {}, "DB": {}}
    return town(DETOUR, streets, hill(height_m))


def rolling_grid(seed):
    a, b, c = np.random.default_rng(seed).uniform(0, 6, 3)
    return town(
        GRID, GRID_STREETS, lambda x, y: 20 * np.sin(x / 170 + a) + 3 * b * np.sin(y / 130 + c)
    )


def test_each_objective_has_its_own_best_route():
    graph, ends = detour(40, speed_mps=25), (at(DETOUR, "S"), at(DETOUR, "T"))
    routes = {
        o: router_for(graph, "sedan", objective=o).route(*ends)
        for o in ("energy", "time", "distance", "climb")
    }
    assert [("AB" in route.ways) for route in routes.values()] == [False, True, True, False]
    assert routes["distance"].cost == routes["distance"].length_m == pytest.approx(1100)
    assert routes["distance"].climb_m == pytest.approx(40)
    assert routes["climb"].cost == pytest.approx(400 + 500 + 2 * math.hypot(100, 200))
    assert routes["energy"].energy_kj < routes["time"].energy_kj
    assert routes["time"].time_s < routes["energy"].time_s


def test_recovery_makes_the_hill_the_better_way():
    ends = at(DETOUR, "S"), at(DETOUR, "T")
    assert "AB" in router_for(detour(20), "ev-hatch").route(*ends).ways


@pytest.mark.parametrize("grade", [-0.08, 0.0, 0.05])
def test_a_steady_stretch_costs_what_the_energy_model_says(grade):
    router = router_for(town(LINE, "AB BC", lambda x, y: grade * x), charge=0.5)
    router = router.with_options(air_density_kgpm3=1.2)
    near, far = (router.route((100, 0), (x, 0)) for x in (600, 1600))
    model = energy_model(router.vehicle)
    ledger, time_s = new_ledger(model), 1000 * math.hypot(1, grade) / 14
    spend(model, ledger, time_s, 1000.0, 1000 * grade, 14.0, 14.0)
    assert far.energy_kj - near.energy_kj == pytest.approx(ledger.source_j / 1000, rel=1e-6)
    assert far.cost - near.cost == pytest.approx(ledger.source_j / 1000, rel=1e-6)
    assert far.time_s - near.time_s == pytest.approx(time_s)
    assert (far.energy_kj < 0) == (grade < 0)


@pytest.mark.parametrize("vehicle", ["ev-van", "truck"])
def test_up_and_down_never_costs_less_than_the_flat(vehicle):
    flat, humped = (
        router_for(town(DETOUR, "SA AB BT", hill(height_m)), vehicle).route((0, 0), (1100, 0))
        for height_m in (0, 25)
    )
    assert humped.cost > flat.cost
    assert humped.energy_kj > flat.energy_kj


def test_a_full_battery_recovers_nothing_more():
    graph, trip = town(LINE, "AB BC", lambda x, y: -0.1 * x), Trip((0, 0), (2000, 0))
    (full,), (half,) = (router_for(graph, charge=c).routes([trip]) for c in (1.0, 0.5))
    assert full.path["charge"].max() <= 1 + 1e-12
    assert full.energy_kj == pytest.approx(0, abs=5)
    assert full.energy_kj == pytest.approx(full.path["energy_kj"][-1], abs=1e-6)
    assert half.energy_kj < -2000
    assert half.recovered_kj > 2000


def test_too_steep_a_street_is_avoided_unless_limits_are_off():
    graph, ends = detour(150), (at(DETOUR, "S"), at(DETOUR, "T"))
    assert load_vehicle("sedan").max_climb_grade(0.9) < 0.6 < load_vehicle("hmmwv").max_grade(0.9)
    assert "AB" not in router_for(graph, "sedan", objective="distance").route(*ends).ways
    assert "AB" in router_for(graph, "hmmwv", objective="distance").route(*ends).ways
    assert "AB" in router_for(graph, "sedan", objective="distance", limits="none").route(*ends).ways
    assert router_for(graph, "sedan").route((820, 0), ends[1]).length_m == pytest.approx(280)
    with pytest.raises(NoRouteError, match="grades"):
        router_for(graph, "sedan").route(ends[0], (500, 0))


def test_a_laden_truck_climbs_at_the_speed_that_it_can_hold():
    router = router_for(town(LINE, "AB BC", lambda x, y: 0.12 * x, 25.0), "truck", objective="time")
    route = router.route((0, 0), (2000, 0))
    top_mps, model = route.path["speed_mps"].max(), energy_model(router.vehicle)
    assert top_mps < 22
    assert max_accel_mps2(model, top_mps, 0.12, model.rolling, 0.9) == pytest.approx(0, abs=0.02)
    inner = router.route((0, 0), (1700, 0)).cost - router.route((0, 0), (700, 0)).cost
    assert inner == pytest.approx(1000 * math.hypot(1, 0.12) / top_mps, rel=0.1)


def test_a_stop_sign_costs_braking_and_accelerating():
    free = town(LINE, "AB BC")
    links = free.links.copy()
    links["state"][free.lane_links(free.lane_index["AB_0"])] = LinkState.STOP
    for objective, figure in (("time", "time_s"), ("energy", "energy_kj")):
        through, stopping = (
            router_for(graph, "sedan", objective=objective).route((300, 0), (1700, 0))
            for graph in (free, replace(free, links=links))
        )
        extra = getattr(stopping, figure) - getattr(through, figure)
        assert stopping.cost - through.cost == pytest.approx(extra, rel=0.15)
    # Braking at 1.1 m/s² and regaining at about as much would lose 11.8 s; coasting adds a little.
    assert 11.8 < stopping.time_s - through.time_s < 13


def test_of_two_equal_ways_the_one_with_fewer_corners_wins():
    route = router_for(town(GRID, GRID_STREETS)).route(at(GRID, "I"), at(GRID, "D"))
    assert route.ways in (("IJ", "JK", "KL", "LH", "HD"), ("IE", "EA", "AB", "BC", "CD"))


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_energy_costs_equal_bellman_ford(seed):
    graph = rolling_grid(seed)
    router = router_for(graph)
    oracle = router.to_networkx()
    assert min(cost for *_, cost in oracle.edges(data="cost")) < 0
    starts = [tuple(graph.pose(lane, 5.0)[:2]) for lane in range(len(graph.lanes))]
    headings = [graph.pose(lane, 5.0).heading_rad for lane in range(len(graph.lanes))]
    lead_in = [
        router.route(Trip(tuple(graph.pose(n, 2.0)[:2]), p, (), h, h)).cost / 3 * 5
        for n, (p, h) in enumerate(zip(starts, headings, strict=True))
    ]
    best = networkx.single_source_bellman_ford_path_length(oracle, graph.edge_ids[0], "cost")
    for edge, id in enumerate(graph.edge_ids):
        route = router.route(Trip(starts[0], starts[edge], (), headings[0], headings[edge]))
        assert route.cost == pytest.approx(best[id] - lead_in[0] + lead_in[edge], abs=1e-6)


@pytest.mark.parametrize(("vehicle", "charge"), [("ev-van", 1.0), ("ev-van", 0.5), ("truck", None)])
def test_the_figures_are_those_of_profiling_the_whole_path(vehicle, charge):
    router = router_for(rolling_grid(1), vehicle, charge=charge)
    trips = random_trips(router, 40)
    trips += [replace(a, vias=(b.start, b.goal)) for a, b in itertools.pairwise(trips[:10])]
    builder = router._builder
    for route in router.routes(trips):
        whole = builder.joined([builder.stretch(route.detail.paths, route.detail.row)])
        expected = {**whole.figures(), "cost": route.cost}
        assert route.figures() == pytest.approx(expected, rel=1e-4, abs=1e-6)
        assert route.ledger_kj == pytest.approx(whole.ledger_kj, rel=1e-3, abs=0.1)
        assert route.path["energy_kj"][-1] == pytest.approx(route.energy_kj, rel=1e-4)
    copy = pickle.loads(pickle.dumps(route))
    assert (copy.summary(), copy.path.tolist()) == (route.summary(), route.path.tolist())


OBJECTIVES = ("energy", "time", "distance")


@pytest.mark.parametrize("load", [{}, {"payload_kg": 900, "charge": 1.0}])
def test_no_objective_is_beaten_at_its_own_measure(load):
    router = router_for(rolling_grid(1), **load)
    trips = random_trips(router, 150)
    trips += [replace(trip, vias=(trips[0].goal,)) for trip in trips[1:20]]
    found = {name: router.with_options(objective=name).routes(trips) for name in OBJECTIVES}
    for name, measure in zip(OBJECTIVES, ("energy_kj", "time_s", "length_m"), strict=True):
        table = np.array([[getattr(route, measure) for route in found[o]] for o in OBJECTIVES])
        assert table[OBJECTIVES.index(name)] == pytest.approx(table.min(axis=0), nan_ok=True)
    ids = np.array(router.graph.edge_ids)
    pairs = zip(found["energy"], router.edge_paths(trips), strict=True)
    assert any(path and tuple(ids[path.edges]) != route.ways for route, path in pairs)


def test_a_mixed_batch_gives_the_routes_of_single_trips():
    router = router_for(rolling_grid(1), compare=True)
    plain = random_trips(router, 12)
    points = [trip.start for trip in plain]
    trips = [replace(trip, vias=tuple(points[: n % 4])) for n, trip in enumerate(plain)]
    trips += [replace(plain[0], start_heading_rad=n, goal_heading_rad=0.5) for n in range(6)]
    trips.append(replace(plain[0], coordinates="lonlat"))
    trips[3:3] = [Trip((0, 0), (1,)), replace(plain[0], vias=((9e4, 0),), name="far")]
    routes = router.routes(trips)
    assert "via point 1" in routes[4].reason
    assert sum(route.ok for route in routes) >= 14
    searches = [router.with_options(objective=name).edge_paths(trips) for name in OBJECTIVES]
    for route, *found in zip(routes, *searches, strict=True):
        ids = [tuple(np.array(router.graph.edge_ids)[own.edges]) if own else () for own in found]
        assert route.ways in ids
    for route, trip in zip(routes, trips, strict=True):
        [single] = router.routes([trip])
        assert (route.summary(), route.ways) == (single.summary(), single.ways)
        assert route.path.tolist() == single.path.tolist()


def test_via_points_are_passed_in_the_cheapest_directions_and_located_on_the_path():
    router = router_for(town(GRID, GRID_STREETS), objective="distance", turn_round=False)
    stops = [trip.start for trip in random_trips(router, 4, seed=5)]
    route = router.route(Trip(stops[0], stops[3], tuple(stops[1:3])))

    def cost(first_rad, second_rad):
        headings = itertools.pairwise([None, first_rad, second_rad, None])
        legs = zip(itertools.pairwise(stops), headings, strict=True)
        return sum(r.cost for r in router.routes([Trip(*ends, (), *rad) for ends, rad in legs]))

    ways_rad = (math.pi / 4, -3 * math.pi / 4)  # each picks one direction of any street
    assert route.cost == pytest.approx(np.nanmin([cost(a, b) for a in ways_rad for b in ways_rad]))
    for via, along_m in zip(stops[1:3], route.via_distances_m, strict=True):
        passed = [
            np.interp(along_m, route.path["distance_m"], route.path[n]) for n in ("x_m", "y_m")
        ]
        assert math.dist(passed, via) < 1


def test_a_path_is_built_only_when_it_is_read_and_only_once(monkeypatch):
    built, build = [], routes_module.path_waypoints
    monkeypatch.setattr(routes_module, "path_waypoints", lambda *a: built.append(1) or build(*a))
    router = router_for(rolling_grid(1), compare=True, reserve=0.1, turn_round=False)
    first, second = random_trips(router, 2)
    routes = [*router.routes([first, replace(second, vias=(first.goal,))]), router.route(first)]
    assert all(route.figures() and route.ways for route in routes)
    assert all(replace(route, name="x").summary() for route in routes)
    assert not built
    assert routes[1].path is routes[1].path
    assert built == [1]


def test_the_hierarchy_changes_no_way_among_equally_short_ones():
    letters = [[chr(65 + 5 * row + col) for col in range(5)] for row in range(5)]
    lines = (*letters, *zip(*letters, strict=True))
    streets = " ".join(a + b for line in lines for a, b in itertools.pairwise(line))
    picture = "\n".join(" ".join(row) for row in letters)
    router = router_for(town(picture, streets), objective="distance")
    corners = [at(picture, letter) for row in letters for letter in row]
    trips = [Trip(a, b) for a in corners for b in corners]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(preparation, "SEARCHES_WORTH_BOUNDS", math.inf)
        plain = [route.ways for route in router.routes(trips)]
        assert not len(router._preparation.finder().network.light.bounds.rank)
    assert [route.ways for route in router.routes(trips)] == plain
    assert len(router._preparation.finder().network.light.bounds.rank)


def test_threads_index_and_matrix_change_no_cost(tmp_path, monkeypatch):
    monkeypatch.setenv("NAVSIM_CACHE_DIR", str(tmp_path))
    graph = rolling_grid(2)
    trips = random_trips(router_for(graph), 1200)
    set_threads(1)
    plain = [route.cost for route in router_for(graph).routes(trips[:60])]
    set_threads(3)
    for _ in range(2):
        router = router_for(graph)
        router.prepare()
        assert [route.cost for route in router.routes(trips)[:60]] == pytest.approx(plain, abs=1e-9)
        cached, *others = (tmp_path / "maps").iterdir()
        assert len(others) == 4  # empty and laden, for energy and for time; and for distance
    cut_short = cached.read_bytes()[:-200]
    cached.unlink()  # `router` has it mapped
    cached.write_bytes(cut_short)
    router_for(graph).prepare()
    assert [path.cost for path in router.edge_paths(trips[:60])] == pytest.approx(plain, abs=1e-9)
    assert (
        tuple(np.array(graph.edge_ids)[router.edge_paths(trips[:2])[1].edges])
        == router.route(trips[1]).ways
    )
    matrix = router.matrix([t.start for t in trips[:60]], [t.goal for t in trips[:60]])
    assert np.diag(matrix.cost) == pytest.approx(plain, abs=1e-9)


def test_bad_trips_get_a_status_and_a_reason():
    router = router_for(town(DETOUR, "S>A CD"))
    trips = [
        Trip((0, 0), (200, 0)),
        Trip((150, 0), (50, 0)),
        Trip((0, 0), (800, -200)),
        Trip((0, 0), (9000, 0)),
        Trip((math.nan, 0), (0, 0)),
        Trip((0, 0), (1, 1), coordinates="lonlat"),
        Trip((0, 0), (1,)),
    ]
    routes = router.routes(trips)
    assert [route.status for route in routes] == ["ok", "unreachable", *["invalid"] * 5]
    words = [
        "",
        "one-way",
        "400 m from the nearest road",
        "off the map",
        "finite",
        "no coordinate system",
        "pair",
    ]
    assert all(word in route.reason for word, route in zip(words, routes, strict=True))
    matrix = router.with_options(objective="distance").matrix([(50, 0), (150, 0), (9000, 0)])
    np.testing.assert_allclose(matrix.cost, [[0, 100, np.nan], [np.inf, 0, np.nan], [np.nan] * 3])
    assert "origin 3" in matrix.problems[0]
    assert router.routes([]) == []


def test_a_trip_to_its_own_start_is_empty():
    router = router_for(town(LINE, "AB BC"))
    for point in ((500, 0), (1000, 0)):
        for route in (router.route(point, point), router.routes([Trip(point, point)])[0]):
            assert (route.length_m, route.energy_kj, route.cost) == (0, 0, 0)
            assert route.path[["x_m", "y_m"]][-1].item() == point
            assert drive_routes(router, [route])[0].arrived


def test_a_point_beside_a_cut_off_road_moves_to_a_connected_one():
    router = router_for(town("X Y\nA   B   C", "XY AB BC"))
    route = router.route((100, 70), (800, 0))
    assert route.start_snap_m == pytest.approx(70)
    assert "cut off" in route.notes[0]
    with pytest.raises(NoRouteError):
        router.route((100, 100), (800, 0))


def test_vias_and_headings_allow_no_turning_on_the_spot():
    router = router_for(town(LINE, "AB BC"), objective="distance", turn_round=False)
    assert router.route(Trip((900, 0), (800, 0), vias=((1500, 0),))).length_m == pytest.approx(2300)
    assert router.route(Trip((900, 0), (800, 0), start_heading_rad=0.0)).cost == pytest.approx(2300)
    assert router.route(Trip((900, 0), (800, 0), goal_heading_rad=0.0)).cost == pytest.approx(1700)
    with pytest.raises(InputError, match="heading"):
        router_for(town(LINE, "A>B")).route(Trip((9, 0), (80, 0), start_heading_rad=math.pi))


def test_on_a_sumo_network_lanes_have_a_direction_a_length_and_classes():
    graph = read_network(TEE)
    route = router_for(graph, objective="distance").route((0, 98.4), (200, 98.4))
    assert (route.ways, route.length_m) == (("WC", "CE"), pytest.approx(92.93 + 14.4 + 150))
    assert route.path[["x_m", "y_m"]][-1].item() == pytest.approx((200, 98.4))
    assert route.path["speed_mps"][np.abs(route.path["x_m"] - 92.8).argmin()] == pytest.approx(
        14 * math.sqrt(42 / 90), rel=0.05
    )
    assert router_for(graph).route((50, 110), (200, 98.4)).notes == ()
    assert "other side" in router_for(graph).route((50, 101.6), (200, 98.4)).notes[0]
    assert router_for(graph).route((10, 95.2), (98.4, 0)).start_snap_m == pytest.approx(3.2)


def test_the_reserve_must_hold_on_the_summit():
    vehicle, ends = load_vehicle("ev-van"), (at(DETOUR, "S"), at(DETOUR, "T"))
    over = router_for(detour(40), objective="time").route(*ends)
    charge = 0.1 + (over.energy_kj + over.path["energy_kj"].max()) / 2 * 1000 / vehicle.capacity_j
    tight = router_for(detour(40), objective="time", charge=charge, reserve=0.1)
    for route in (tight.route(*ends), tight.routes([Trip(*ends)])[0]):
        assert "AB" not in route.ways
        assert route.lowest_charge >= 0.1
    with pytest.raises(NoRouteError, match="below the reserve"):
        router_for(detour(40), charge=0.1001, reserve=0.1).route(*ends)


def test_reach_ends_where_the_budget_does():
    router = router_for(town(LINE, "AB BC"), objective="distance")
    assert router.reach((600, 0), 500).lines.bounds == pytest.approx((100, 0, 1100, 0), abs=10)
    there_and_back = router.reach((600, 0), 500, round_trip=True)
    assert there_and_back.lines.bounds == pytest.approx((350, 0, 850, 0), abs=10)
    assert there_and_back.summary()["road_km"] == pytest.approx(0.5, abs=0.02)
    assert router.reach((603, 0), 0.5).summary()["area_km2"] == 0


def test_reach_agrees_with_the_matrix():
    import shapely

    router = router_for(rolling_grid(3), "sedan")
    points = [trip.start for trip in random_trips(router, 150)]
    out, back = (
        router.matrix(points[:1], points).cost[0],
        router.matrix(points, points[:1]).cost[:, 0],
    )
    for round_trip, cost in ((False, out), (True, out + back)):
        budget = np.median(cost)
        inside = (
            shapely.distance(
                router.reach(points[0], budget, round_trip).lines, shapely.points(points)
            )
            < 0.1
        )
        clear = np.abs(cost / budget - 1) > 0.1
        assert np.array_equal(inside[clear], cost[clear] < budget)


def test_reach_does_not_cross_a_summit_that_it_cannot_climb():
    router = router_for(town(DETOUR, "SA AB BT", hill(40)), charge=0.5)
    route = router.route((0, 0), (1100, 0))
    budget = (route.cost + router.route((0, 0), (550, 0)).cost) / 2
    assert route.cost < budget
    assert 400 < router.reach((0, 0), budget).lines.bounds[2] < 550


def test_a_route_is_driven_through_its_tunnel_and_round_a_dead_end():
    land = ground(lambda x, y: 0.03 * x + 400 * np.clip(1 - abs(x - 550) / 300, 0, 1))
    graph = drape(town(DETOUR, {"SA": {}, "AB": {"structure": Structure.TUNNEL}, "BT": {}}), land)
    router = router_for(graph, "truck")
    route = router.route(Trip((150, 0), (1000, 0), start_heading_rad=math.pi))
    assert route.climb_m == pytest.approx(30, abs=0.5)
    assert np.abs(route.path["curvature_per_m"]).max() < 1 / router.vehicle.turning_radius_m
    (driven,) = drive_routes(router, [route])
    assert driven.arrived
    assert driven.worst_offset_m < 1
    assert driven.energy_kj == pytest.approx(route.energy_kj, rel=0.03)
