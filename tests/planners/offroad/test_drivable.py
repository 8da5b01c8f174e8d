"""Shaped routes: checked with shapely, against closed forms, and by driving them."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import example, given, settings
from hypothesis import strategies as st

from navcore.errors import InputError, NoRouteError
from navsim.fleet.solo_drive import drive_routes
from planners import RouteOptions, TerrainRouter, Trip
from terrain import Terrain
from tests.planners.offroad.promise import RASTERS, check_routed, plan_and_drive

GROSS_PAYLOAD_KG = 1996


def plain(cell_m=1.0, side=200):
    return Terrain.from_array(np.zeros((side, side)), cell_m)


def swept(router, route):
    """The true footprint at each point of the route."""
    vehicle, path = router.vehicle, route.path
    ahead = vehicle.centre_ahead_m + vehicle.length_m / 2 * np.array([1, 1, -1, -1])
    corners = ahead + 0.5j * vehicle.width_m * np.array([1, -1, -1, 1])
    placed = (path["x_m"] + 1j * path["y_m"])[:, None] + np.exp(1j * path["heading_rad"])[
        :, None
    ] * corners
    return shapely.polygons(np.stack([placed.real, placed.imag], axis=-1))


def check_geometry(router, route):
    """Headings follow the points, and no turn is tighter than the vehicle's."""
    steps = np.diff(route.path["x_m"] + 1j * route.path["y_m"])
    facing = np.exp(1j * route.path["heading_rad"])
    assert abs(np.angle(steps / (facing[1:] + facing[:-1]))).max() < 0.03
    turns = abs(np.angle(facing[1:] / facing[:-1]))
    assert (turns <= abs(steps) / router.vehicle.turning_radius_m).all()


@pytest.mark.parametrize("objective", ["energy", "distance"])
@pytest.mark.parametrize("cell_m", [1.0, 30.0])
def test_a_route_on_a_plain_is_straight_at_any_bearing(cell_m, objective):
    router = TerrainRouter(plain(cell_m), options=RouteOptions(objective=objective))
    for bearing in np.radians(np.arange(0, 360, 7)):
        start = (100.3 * cell_m, 99.8 * cell_m)
        goal = np.add(start, 90 * cell_m * np.array([math.cos(bearing), math.sin(bearing)]))
        assert router.route(start, tuple(goal)).length_m == pytest.approx(90 * cell_m, rel=1e-6)


def test_the_least_energy_route_goes_round_the_hill():
    x, y = np.meshgrid(np.arange(240) - 119.5, np.arange(240) - 119.5)
    terrain = Terrain.from_array(12 * np.exp(-(x**2 + y**2) / (2 * 18**2)))
    route = TerrainRouter(terrain, options=RouteOptions(compare=True)).route((50, 120), (190, 120))
    assert route.shortest["length_m"] == pytest.approx(140, rel=1e-3)
    assert route.shortest["climb_m"] == pytest.approx(12, rel=0.01)
    assert route.climb_m < 1.5
    assert route.length_m < 1.5 * 140
    assert route.shortest["saved_energy_kj"] == route.shortest["energy_kj"] - route.energy_kj > 100


@pytest.mark.parametrize("cell_m", [1.0, 5.0])
def test_a_cone_too_steep_to_climb_is_taken_by_heading(cell_m):
    axis = np.arange(-150, 150, cell_m) + cell_m / 2
    heights = np.clip(0.5 * (120 - np.hypot(*np.meshgrid(axis, axis))), 0, 45)
    options = RouteOptions(payload_kg=GROSS_PAYLOAD_KG)
    router = TerrainRouter(Terrain.from_array(heights, cell_m), "hmmwv", options)
    ends = (10, 150), (150, 150)
    with pytest.raises(NoRouteError, match=r"slope 0\.\d+, past the vehicle's limit of 0.40"):
        router.route(*ends)
    router = router.with_options(limits="heading")
    route = router.route(*ends)
    assert route.max_grade < router.vehicle.max_climb_grade()
    assert route.length_m < 350
    [driven] = drive_routes(router, [route], "kinematic")
    assert driven.arrived
    assert driven.infeasible_ticks == 0


def test_a_bank_between_walls_is_taken_in_switchbacks():
    heights = np.tile(np.clip(0.45 * (np.arange(220) - 40.0), 0, 60), (60, 1))
    heights[[0, -1]] = np.nan
    options = RouteOptions(payload_kg=GROSS_PAYLOAD_KG, limits="heading")
    router = TerrainRouter(Terrain.from_array(heights), "hmmwv", options)
    route = router.route((10, 30), (205, 30))
    check_geometry(router, route)
    [driven] = drive_routes(router, [route], "kinematic")
    assert driven.arrived
    assert driven.infeasible_ticks == 0


@given(st.integers(0, 10_000), st.sampled_from(["hmmwv", "truck", "ugv"]))
@settings(max_examples=20)
def test_the_body_keeps_clear_of_obstacles(seed, vehicle):
    random = np.random.default_rng(seed)
    corners = random.integers((30, 0), (165, 195), (45, 2))
    boxes = shapely.box(*corners.T, *(corners + random.integers(1, 16, (45, 2))).T)
    router = TerrainRouter(plain(), vehicle, obstacles=boxes)
    route = router.route((5, 100), (193, 100))
    check_geometry(router, route)
    gaps_m = shapely.distance(swept(router, route), shapely.union_all(boxes))
    assert gaps_m.min() >= router.options.clearance_m - 1e-6


@given(st.floats(-4, 4), st.floats(-4, 4), st.floats(0, 60), st.sampled_from([1.0, 30.0]))
@example(0.0, 0.0, 5e-4, 1.0)
def test_headings_are_kept(leaving, arriving, away_m, cell_m):
    router = TerrainRouter(plain(cell_m))
    route = router.route(Trip((80, 100), (80 + away_m, 100), (), leaving, arriving))
    facing = np.exp(1j * route.path["heading_rad"][[0, -1]])
    assert facing == pytest.approx(np.exp(1j * np.array([leaving, arriving])), abs=1e-5)
    snapped_m = route.start_snap_m + route.goal_snap_m
    assert snapped_m < 1e-3
    assert snapped_m == 0 or away_m <= 1e-3  # ends as close as that are one place
    assert route.length_m < away_m + 3 * math.tau * router.vehicle.turning_radius_m
    if len(route.path) > 1:
        check_geometry(router, route)


def test_vias_are_passed_in_order_on_one_smooth_curve():
    router, vias = TerrainRouter(plain()), ((150.0, 50.0), (50.0, 60.0), (100.0, 150.0))
    route = router.route(Trip((20, 50), (180, 180), vias))
    check_geometry(router, route)
    away_m = [np.hypot(route.path["x_m"] - x, route.path["y_m"] - y) for x, y in vias]
    passed = [away.argmin() for away in away_m]
    assert passed == sorted(passed)
    line = shapely.LineString(np.column_stack([route.path["x_m"], route.path["y_m"]]))
    assert shapely.distance(line, shapely.points(vias)).max() < 0.05


def test_a_gap_narrower_than_the_vehicle_is_named():
    wall = [shapely.box(99, 0, 101, 99), shapely.box(99, 101, 101, 200)]
    with pytest.raises(NoRouteError, match=r"gap narrower than the 3\.0 m"):
        TerrainRouter(plain(), obstacles=wall).route((20, 100), (180, 100))
    router = TerrainRouter(plain(), options=RouteOptions(grid_path=True), obstacles=wall)
    assert router.route((20, 100), (180, 100)).ok


def test_a_corner_too_tight_to_turn_is_driven_round():
    block = shapely.box(40, 40, 160, 160)
    alley = shapely.LineString([(30, 60), (140, 60), (140, 170)]).buffer(2, join_style="mitre")
    router = TerrainRouter(plain(), obstacles=[block - alley])
    route = router.route((25, 60), (140, 175))
    check_geometry(router, route)
    assert not shapely.intersects(swept(router, route), block - alley).any()


def test_an_end_snaps_within_the_stated_distance_and_no_further():
    router = TerrainRouter(plain(), obstacles=[shapely.box(100, 40, 190, 160)])
    route = router.route((20, 100), (105, 100))
    assert 5 < route.goal_snap_m < 12
    assert route.start_snap_m == 0
    message = (
        r"the goal 140,100 is on an obstacle.*nearest feasible point is 98.5,\d+.5, 41.5 m away"
    )
    with pytest.raises(InputError, match=message):
        router.route((20, 100), (140, 100))
    assert router.with_options(snap_m=60).route((20, 100), (140, 100)).ok
    with pytest.raises(InputError, match="the goal"):
        router.with_options(grid_path=True).route((20, 100), (105, 100))


def test_an_end_never_snaps_out_of_its_pen():
    fence = shapely.box(90, 90, 105, 105).boundary
    with pytest.raises(NoRouteError, match="an obstacle"):
        TerrainRouter(plain(), obstacles=[fence]).route((20, 100), (97, 97))


def test_a_batch_reports_each_bad_trip_and_goes_on(sketch):
    router = TerrainRouter(sketch("....#.  ....#.  ....#.", 30.0))
    goals = [(100, 45), (165, 45), (500, 45), (math.nan, 1), "ab", (15, 45)]
    routes = router.routes([Trip((15, 45), goal, name=str(goal)) for goal in goals])
    assert [r.status for r in routes] == [
        "ok",
        "unreachable",
        "invalid",
        "invalid",
        "invalid",
        "ok",
    ]
    assert [r.name for r in routes] == list(map(str, goals))
    assert "off the map" in routes[2].reason
    assert routes[2].summary()["length_m"] is None
    assert routes[-1].length_m == routes[-1].energy_kj == routes[-1].energy_kj_per_km == 0


def test_one_search_serves_a_depot_and_replanning_avoids_new_obstacles(hills):
    router = TerrainRouter(hills(4, shape=(40, 40), relief_m=1.0, voids=0))
    trips = [Trip((20.0 + 40 * i, 30.0), (200.0, 380.0)) for i in range(8)]
    singly, together = router.routes(trips), router.routes_to(trips)
    assert [route.cost for route in together] == pytest.approx([route.cost for route in singly])
    path = singly[0].path
    rock = shapely.Point(path[len(path) // 2].item()[:2]).buffer(25)
    detour = router.avoiding([rock]).route(trips[0])
    assert not shapely.intersects(swept(router, detour), rock).any()
    assert router.route(trips[0]).cost == singly[0].cost < detour.cost


def check_promise(path, vehicle, count):
    outcome = plan_and_drive(path, vehicle, "kinematic", count, energy_tolerance=0.05)
    assert outcome.arrived >= 0.99
    assert outcome.infeasible_ticks == 0
    assert outcome.kept >= 0.9
    assert vehicle != "hmmwv" or outcome.speed_mps >= 4
    check_routed(outcome, path, vehicle)


@pytest.mark.validate
@pytest.mark.parametrize("vehicle", ["hmmwv", "ev-van"])
@pytest.mark.parametrize("raster", RASTERS)
def test_routes_hold_when_driven(shared_data, raster, vehicle):
    check_promise(shared_data / "terrain" / raster, vehicle, 200)


@pytest.mark.parametrize("raster", RASTERS)
def test_a_few_routes_hold_when_driven(shared_data, raster):
    check_promise(shared_data / "terrain" / raster, "ev-van", 4)


def test_scattered_obstacles_leave_no_long_dogleg():
    heights = np.zeros((200, 200))
    heights[np.random.default_rng(0).random(heights.shape) < 0.02] = np.nan
    router = TerrainRouter(
        Terrain.from_array(heights, 30.0), options=RouteOptions(objective="distance")
    )
    for north_m in (1500, 2500, 3500):
        route = router.route((105, 105), (5895, north_m))
        assert route.length_m < 1.015 * math.hypot(5790, north_m - 105)


def test_a_via_in_a_blind_alley_is_refused_with_the_reason():
    block = shapely.box(40, 40, 160, 160) - shapely.box(30, 98, 140, 102)
    router = TerrainRouter(plain(), obstacles=[block])
    with pytest.raises(NoRouteError, match="does not reverse"):
        router.route(Trip((10, 100), (10, 20), ((130, 100),)))
