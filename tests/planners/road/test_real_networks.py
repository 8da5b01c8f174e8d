"""The router against networkx, duarouter and the plants, on real networks."""

import itertools

import networkx
import numpy as np
import pytest
from lxml import etree

from navsim.fleet.solo_drive import drive_routes
from planners import RoadRouter, RouteOptions, Trip
from sumo_import import open_network
from tests.planners.road.trips import random_places, random_trips
from tests.roadnet.towns import run_sumo_tool

MONACO_SRTM = "sumo/monaco_srtm_z/monaco_srtm.net.xml.gz"
MONACO_MOST = "sumo/monaco_most_z/monaco_most.net.xml.gz"
ANDORRA = ("terrain/andorra.osm.pbf", "terrain/N42E001.hgt")


def long(*values):
    return pytest.param(*values, marks=pytest.mark.validate)


@pytest.mark.parametrize(
    ("name", "count"), [(MONACO_SRTM, 15), long(MONACO_SRTM, 200), long(MONACO_MOST, 200)]
)
def test_energy_costs_equal_bellman_ford(shared_data, name, count):
    router = RoadRouter(open_network(shared_data / name), "ev-van")
    graph, oracle = router.graph, router.to_networkx()
    edges = random_places(router, 3 * count)[0]
    # Where another lane lies under an edge's start, a point there may as well mean that one.
    lanes = router.turns.edge_lane[edges]
    starts = graph.poses(lanes, 0.0)[:, :2]
    starts = starts[graph.nearest_lanes(starts)[:, 0] == lanes][: 2 * count].tolist()
    routes = router.routes([Trip(*pair) for pair in zip(starts[::2], starts[1::2], strict=True)])
    errors_kj = []
    for route in routes:
        best_kj = networkx.bellman_ford_path_length(oracle, route.ways[0], route.ways[-1], "cost")
        errors_kj.append(abs(route.cost - best_kj))
    negative = np.mean([cost < 0 for *_, cost in oracle.edges(data="cost")])
    print(f"{name}: {count} trips within {max(errors_kj):.1e} kJ; {negative:.0%} of arcs negative")
    assert negative > 0.1
    assert max(errors_kj) < 1e-6


@pytest.mark.parametrize("requests", [2, long(30)])
def test_costs_equal_bellman_ford_for_any_payload_and_closures(shared_data, requests):
    """On the hierarchy's bounds, from 30 m along one road to 30 m along others."""
    graph, random = (
        open_network(*(shared_data / name for name in ANDORRA)),
        np.random.default_rng(3),
    )
    plain, errors_kj = RoadRouter(graph, "truck"), []
    plain.prepare()
    lanes = plain.turns.edge_lane
    edges = np.flatnonzero((lanes >= 0) & (graph.lanes["length_m"][lanes] > 100))
    for _ in range(requests):
        laden = plain.with_options(payload_kg=random.uniform(0, 4000))
        closed = {graph.edge_ids[edge].lstrip("-") for edge in random.choice(edges, 10)}
        router, oracle = laden.with_options(avoid=closed), laden.to_networkx()
        ids = {node: node if isinstance(node, str) else node[0] for node in oracle}
        oracle.remove_nodes_from(node for node, id in ids.items() if id.lstrip("-") in closed)
        ends = random.choice([e for e in edges if graph.edge_ids[e] in oracle], 41, replace=False)
        best = dict.fromkeys(ids.values(), np.inf)
        source = graph.edge_ids[ends[0]]
        for node, kj in networkx.single_source_bellman_ford_path_length(
            oracle, source, "cost"
        ).items():
            best[ids[node]] = min(best[ids[node]], kj)
        poses = graph.poses(lanes[ends], 30.0)
        rise_m = poses[:, 2] - graph.poses(lanes[ends], 0.0)[:, 2]
        lead_in_kj = laden._preparation.finder().part_costs(ends, 0.0, 30.0)
        lead_in_kj += laden.vehicle.weight_n / 1000 * rise_m
        start, *goals = np.column_stack(graph.frame.to_map(*poses[:, :2].T)).tolist()
        trips = [
            Trip(start, g, (), poses[0, 3], h) for g, h in zip(goals, poses[1:, 3], strict=True)
        ]
        for row, path in enumerate(router.edge_paths(trips), 1):
            expected_kj = best[graph.edge_ids[ends[row]]] + lead_in_kj[row] - lead_in_kj[0]
            if path is None:
                assert not np.isfinite(expected_kj)
            elif path.edges[[0, -1]].tolist() == ends[[0, row]].tolist():  # neither end was moved
                errors_kj.append(abs(path.cost - expected_kj))
    print(f"{len(errors_kj)} trips of {requests} requests within {max(errors_kj):.1e} kJ")
    assert len(errors_kj) > 10 * requests
    assert max(errors_kj) < 1e-3


@pytest.mark.parametrize(
    ("name", "count"),
    [
        (MONACO_SRTM, 30),
        long(MONACO_SRTM, 200),
        long(MONACO_MOST, 200),
        long("sumo/wildau/Netzmodell2.net.xml.gz", 200),
        long("sumo/hamburg_tavf/network.net.xml.gz", 200),
    ],
)
def test_shortest_distances_agree_with_duarouter(shared_data, sumo_home, tmp_path, name, count):
    router = RoadRouter(
        open_network(shared_data / name), "sedan", RouteOptions(objective="distance")
    )
    edges, shares, points = random_places(router, 2 * count)
    ids = np.array(router.graph.edge_ids)[edges].reshape(count, 2)
    # At a top speed below every limit, the fastest route is the shortest, and its cost gives its
    # length. duarouter's own `routeLength` leaves out the way across junctions.
    trips = "".join(
        f'<trip id="{n}" type="t" depart="0" from="{a}" to="{b}"/>' for n, (a, b) in enumerate(ids)
    )
    (tmp_path / "in.xml").write_text(
        f'<routes><vType id="t" maxSpeed="0.1" speedDev="0"/>{trips}</routes>'
    )
    run_sumo_tool(
        sumo_home, "duarouter", "-n", shared_data / name, "-r", tmp_path / "in.xml",
        "-o", tmp_path / "out.xml", "--xml-validation.net", "never", "--write-costs",
        "--weights.minor-penalty", "0", "--weights.turnaround-penalty", "0", "--no-step-log",
    )  # fmt: skip
    theirs_m = np.zeros(count)
    for vehicle in etree.parse(tmp_path / "out.xml").iter("vehicle"):
        theirs_m[int(vehicle.get("id"))] = 0.1 * float(vehicle.find("route").get("cost"))
    lengths_m = router.graph.lanes["length_m"][router.graph.edges["first_lane"][edges]]
    unused_m = (shares * lengths_m)[::2] + ((1 - shares) * lengths_m)[1::2]
    routes = router.routes([Trip(*pair) for pair in points.reshape(count, 2, 2).tolist()])
    ours_m = np.array([route.length_m for route in routes]) + unused_m
    errors = np.abs(ours_m / theirs_m - 1)[ids[:, 0] != ids[:, 1]]
    print(f"{name}: {len(errors)} trips, worst {errors.max():.3%}, median {np.median(errors):.4%}")
    # In Hamburg some turns have links of unequal length, and duarouter may measure another one,
    # even a cycle lane's.
    assert errors.max() < (0.01 if "hamburg" in name else 0.005)


@pytest.mark.parametrize(
    ("vehicle", "count"), [("ev-van", 20), long("ev-van", 200), long("truck", 200)]
)
def test_energy_saved_in_andorra(shared_data, vehicle, count):
    router = RoadRouter(open_network(*(shared_data / name for name in ANDORRA)), vehicle)
    trips = random_trips(router, count)
    thrifty, fast = router.routes(trips), router.with_options(objective="time").routes(trips)
    kj, s = (
        np.array([[getattr(r, name) for r in routes] for routes in (thrifty, fast)])
        for name in ("energy_kj", "time_s")
    )
    differ = sum(a.ways != b.ways for a, b in zip(thrifty, fast, strict=True))
    (ours_kwh, fast_kwh), slower = kj.sum(axis=1) / 3600, s[0].sum() / s[1].sum() - 1
    print(
        f"{vehicle}: {differ} of {count} routes differ; {1 - ours_kwh / fast_kwh:.1%} less energy "
        f"({ours_kwh:.0f} against {fast_kwh:.0f} kWh), {slower:.1%} more time"
    )
    assert kj[0].sum() < kj[1].sum()
    assert s[0].sum() > s[1].sum()


@pytest.mark.parametrize(
    ("files", "vehicle", "plant", "count"),
    [
        ((MONACO_SRTM,), "ev-van", "kinematic", 8),
        long((MONACO_MOST,), "ev-van", "kinematic", 100),
        long((MONACO_MOST,), "truck", "full", 20),
        long(ANDORRA, "ev-van", "planar", 30),
    ],
)
def test_routes_can_be_driven_at_their_energy(shared_data, files, vehicle, plant, count):
    router = RoadRouter(open_network(*(shared_data / name for name in files)), vehicle)
    routes = router.routes(random_trips(router, count))
    driven = drive_routes(router, routes, plant)
    # Net energy can be near 0 on the way down, so errors count against what was drawn.
    errors = np.abs(
        [
            (d.energy_kj - r.energy_kj) / (r.energy_kj + r.recovered_kj)
            for r, d in zip(routes, driven, strict=True)
        ]
    )
    arrived = sum(drive.arrived for drive in driven)
    print(
        f"{files[0]}, {vehicle}, {plant}: {arrived} of {count} arrive; "
        f"energy within {np.median(errors):.1%} (median), {errors.max():.1%} (worst)"
    )
    assert arrived == count
    assert errors.max() < (0.02 if plant == "kinematic" else 0.1)


def test_the_line_is_driven_below_the_speed_that_would_tip_a_truck(shared_data):
    router = RoadRouter(open_network(shared_data / MONACO_SRTM), "truck")
    path = np.concatenate([route.path for route in router.routes(random_trips(router, 40))])
    lateral_mps2 = np.abs(path["curvature_per_m"]) * path["speed_mps"] ** 2
    assert np.quantile(lateral_mps2, 0.99) < 1.3 * router.vehicle.driving.max_lateral_mps2
    assert lateral_mps2.max() < 9.81 * router.vehicle.tip_limit()


@pytest.mark.filterwarnings("ignore:.*tags not used")
def test_a_matrix_with_a_full_battery_has_the_routes_energy_in_the_mountains(shared_data):
    roads, heights = (shared_data / name for name in ANDORRA)
    router = RoadRouter(open_network(roads, dem=heights), "ev-van", RouteOptions(charge=1.0))
    towns = [(1.5218, 42.5063), (1.4914, 42.4637), (1.5801, 42.5347), (1.6676, 42.5769)]
    points = [*towns, (1.7335, 42.5425), (1.5334, 42.5562), (1.4835, 42.5720)]
    routes = router.routes([Trip(a, b) for a in points for b in points if a != b])
    energy_kj = router.matrix(points, metrics=["energy"]).energy_kj[
        ~np.eye(len(points), dtype=bool)
    ]
    off_kj_per_km = [
        1000 * abs(kj - route.energy_kj) / route.length_m
        for kj, route in zip(energy_kj, routes, strict=True)
    ]
    assert max(off_kj_per_km) < 50  # a level kilometre takes about 800


@pytest.mark.validate
@pytest.mark.filterwarnings("ignore:.*tags not used")
@pytest.mark.parametrize(
    ("vehicle", "options"),
    [("ev-van", {"charge": 0.6}), ("ev-van", {"charge": 1.0}), ("truck", {"payload_kg": 4000})],
    ids=["van", "van with a full battery", "laden truck"],
)
def test_a_matrix_predicts_routes_in_andorra(shared_data, vehicle, options):
    graph = open_network(*(shared_data / name for name in ANDORRA))
    router = RoadRouter(graph, vehicle, RouteOptions(**options))
    points = [tuple(point) for point in random_places(router, 32)[2].tolist()]
    matrix, apart = router.matrix(points, metrics=["time", "energy"]), ~np.eye(32, dtype=bool)
    routes = router.routes([Trip(a, b) for a, b in itertools.permutations(points, 2)])
    time_s, energy_kj, length_m = np.array([(r.time_s, r.energy_kj, r.length_m) for r in routes]).T
    late = np.quantile(abs(matrix.time_s[apart] / time_s - 1), 0.95)
    dearer = matrix.energy_kj[apart].sum() / energy_kj.sum() - 1
    off_kj_per_km = np.quantile(1000 * abs(matrix.energy_kj[apart] - energy_kj) / length_m, 0.9)
    print(
        f"{len(routes)} trips: time within {late:.1%} for 19 in 20; energy {dearer:+.1%} in sum, "
        f"and within {off_kj_per_km:.0f} kJ/km for 9 in 10"
    )
    assert late < 0.04  # some routes take another objective's path, which the matrix lacks
    assert abs(dearer) < 0.03
