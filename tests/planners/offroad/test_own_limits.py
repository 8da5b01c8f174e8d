"""The user's own limits on grade, side slope and radius, measured on the finished route."""

import math

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from navcore.errors import InputError, NoRouteError
from navsim.fleet.solo_drive import drive_routes
from planners import RouteOptions, TerrainRouter, Trip
from terrain import Terrain, read_terrain
from tests.planners.offroad.test_drivable import check_geometry


def made(height_m, side_m, cell_m):
    axis = np.arange(cell_m / 2, side_m, cell_m)
    return Terrain.from_array(height_m(*np.meshgrid(axis, axis[::-1])), cell_m)


def bank(x, _):
    """20% between two plains, along the grid: no move between neighbours climbs it at 10%."""
    return np.clip(0.2 * (x - 150), 0, 20)


def cone(x, y):
    return np.clip(0.25 * (190 - np.hypot(x - 200, y - 200)), 0, 35)


def slopes_on(router, route):
    """The steepest grade over a wheelbase, and side slope, on SciPy's interpolation of the map."""
    path, span_m, terrain = route.path, router.vehicle.wheelbase_m, router.terrain
    along_m = np.arange(0, route.length_m, span_m)
    at = np.interp(along_m, path["distance_m"], path["x_m"] + 1j * path["y_m"])
    left = 1j * np.diff(at) / abs(np.diff(at))
    z_m, left_m, right_m = (
        map_coordinates(
            terrain.heights_m, terrain.grid.to_cell(z.real, z.imag), float, 1, "nearest"
        )
        for z in (at, at[1:] + left, at[1:] - left)
    )
    return abs(np.diff(z_m)).max() / span_m, abs(left_m - right_m).max() / 2


@pytest.mark.parametrize("cell_m", [1.0, 10.0])
@pytest.mark.parametrize("limits", ["slope", "heading", "none"])
def test_a_bank_is_traversed_at_the_grade_asked_for(cell_m, limits):
    options = RouteOptions(max_grade=0.1, limits=limits, objective="distance")
    router = TerrainRouter(made(bank, 400, cell_m), "truck", options)
    route = router.route((50, 100), (350, 100))
    check_geometry(router, route)
    assert 0.08 < route.max_grade <= 0.1
    assert slopes_on(router, route)[0] < 0.102
    # 200 m at 60° across the bank, with a straight way to either end.
    assert route.length_m < 1.15 * (200 + 2 * math.hypot(100, 100 * math.sqrt(3) / 2))
    assert route.start_snap_m == route.goal_snap_m == 0


def test_a_laden_haul_truck_spirals_up_a_cone_and_gets_there():
    options = RouteOptions(max_grade=0.1, min_radius_m=25, payload_kg=100_000)
    router = TerrainRouter(made(cone, 400, 2.0), "haul-truck", options)
    route = router.route((20, 20), (200, 200))
    grade, side_slope = slopes_on(router, route)
    assert grade < 0.105
    assert route.max_side_slope == pytest.approx(side_slope, abs=0.01)
    assert abs(route.path["curvature_per_m"]).max() <= 1 / 25
    assert 350 < route.length_m < 700
    [driven] = drive_routes(router, [route], "full")
    assert driven.arrived


def test_a_side_slope_limit_takes_a_bank_head_on():
    terrain, trip = made(bank, 400, 2.0), Trip((140, 30), (260, 370))
    router = TerrainRouter(terrain, options=RouteOptions(objective="distance"))
    assert router.route(trip).max_side_slope == pytest.approx(0.2 * 340 / 360.6, abs=0.01)
    route = router.with_options(max_side_slope=0.05).route(trip)
    assert route.max_side_slope <= 0.05
    assert slopes_on(router, route)[1] < 0.055


def test_limits_that_do_not_bind_change_nothing(hills):
    router, trip = TerrainRouter(hills(1, relief_m=1.0, voids=0)), Trip((20, 20), (280, 200))
    loose = router.with_options(max_grade=0.6, max_side_slope=0.6)
    assert loose.route(trip).summary() == router.route(trip).summary()


def test_vias_and_headings_are_kept_within_the_limits():
    router = TerrainRouter(made(bank, 400, 5.0), options=RouteOptions(max_grade=0.12))
    route = router.route(Trip((50, 100), (60, 300), ((350, 200),), math.pi, 1.0))
    check_geometry(router, route)
    assert route.max_grade <= 0.12
    assert np.exp(1j * route.path["heading_rad"][[0, -1]]) == pytest.approx([-1, np.exp(1j)])
    via = [
        np.interp(route.via_distances_m[0], route.path["distance_m"], v) for v in (route.x, route.y)
    ]
    assert via == pytest.approx([350, 200], abs=0.1)


@pytest.mark.parametrize("radius_m", [15, 40])
def test_no_bend_is_tighter_than_the_radius_asked_for(radius_m):
    terrain = Terrain.from_array(np.zeros((60, 60)), 5.0)
    router = TerrainRouter(terrain, options=RouteOptions(min_radius_m=radius_m))
    route = router.route(Trip((150, 150), (150, 160), (), 0.0, math.pi))
    turns = abs(np.diff(np.unwrap(route.path["heading_rad"])))
    assert (turns <= 1.001 * np.diff(route.path["distance_m"]) / radius_m).all()
    assert route.length_m > math.pi * radius_m


def test_a_grid_path_keeps_the_limits_move_by_move():
    router = TerrainRouter(made(bank, 400, 10.0), options=RouteOptions(grid_path=True))
    route = router.with_options(max_grade=0.15).route((55, 105), (355, 105))
    assert (route.max_grade, route.max_side_slope) == pytest.approx([0.2 / math.sqrt(2)] * 2)
    with pytest.raises(NoRouteError, match=r"--max-grade 0.1 binds: pass --max-grade 0.15"):
        router.with_options(max_grade=0.1).route((55, 105), (355, 105))
    with pytest.raises(InputError, match="cannot keep min_radius_m"):
        router.with_options(min_radius_m=20)


@pytest.mark.parametrize(
    ("trip", "max_grade", "limits", "objective"),
    [
        (Trip((564580, 146450), (564800, 146820)), 0.15, "slope", "energy"),
        pytest.param(
            Trip((564800, 146820), (564580, 146450)),
            0.1,
            "heading",
            "time",
            marks=pytest.mark.validate,
        ),
    ],
)
def test_a_haul_on_real_ground_keeps_its_grade(shared_data, trip, max_grade, limits, objective):
    options = RouteOptions(
        max_grade=max_grade, limits=limits, objective=objective, payload_kg=100_000
    )
    terrain = read_terrain(shared_data / "terrain" / "slovenia_lidar_1m.tif")
    router = TerrainRouter(terrain, "haul-truck", options)
    route = router.route(trip)
    assert route.max_grade <= max_grade
    [driven] = drive_routes(router, [route], "full")
    assert driven.arrived
