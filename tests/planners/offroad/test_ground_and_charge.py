"""What the ground is like, and what is left in the battery."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from navcore.errors import InputError, NoRouteError
from planners import RouteOptions, TerrainRouter
from terrain import Terrain
from terrain.surfaces.landcover import read_surface
from terrain.surfaces.polygons import Area

ENDS = (25, 205), (375, 205)
PATCH = shapely.box(150, 150, 250, 260)


def router_with(patch, heights=None, shape=PATCH, **options):
    terrain = Terrain.from_array(np.zeros((40, 40)) if heights is None else heights, 10.0)
    surface = read_surface(terrain, areas=[Area(shape, patch)])
    return TerrainRouter(terrain, "hmmwv", RouteOptions(**options), surface)


def line(route):
    return shapely.LineString(np.column_stack([route.path["x_m"], route.path["y_m"]]))


@pytest.mark.parametrize("grid_path", [True, False])
@pytest.mark.parametrize(
    "patch", [{"rolling_coefficient": 0.2}, {"speed_limit_mps": 1}, {"risk": 0.5}, {"risk": 1}]
)
def test_bad_ground_is_driven_round(patch, grid_path):
    route = router_with(patch, grid_path=grid_path).route(*ENDS)
    assert line(route).intersection(PATCH).length < 5
    assert route.length_m < 420


def test_the_profile_pays_for_ground_that_cannot_be_avoided():
    strip = shapely.box(150, -10, 250, 410)
    router = router_with({"rolling_coefficient": 0.1, "speed_limit_mps": 2}, shape=strip)
    route = router.route(*ENDS)
    on_strip = (route.path["x_m"] > 150) & (route.path["x_m"] < 250)
    assert route.path["speed_mps"][on_strip].max() == pytest.approx(2)
    rolling_j = router.vehicle.weight_n * (0.1 * 100 + 0.015 * 250)
    assert route.ledger_kj["rolling_kj"] == pytest.approx(rolling_j / 1000, rel=0.02)


def test_a_slippery_patch_smaller_than_a_cell_blocks_a_slope():
    ramp, ice = np.tile(np.arange(40) * 3.0, (40, 1)), shapely.box(201, -10, 203, 410)
    assert router_with({"grip": 0.6}, ramp, ice).route(*ENDS).ok
    with pytest.raises(NoRouteError, match=r"slope 0\.30, past the vehicle's limit of 0\.18"):
        router_with({"grip": 0.2}, ramp, ice).route(*ENDS)


@given(st.floats(60, 340), st.floats(60, 340), st.sampled_from([0.0, 1e-9, 0.01]), st.booleans())
def test_an_obstacle_blocks_however_thin(south_x, north_x, width_m, grid_path):
    fence = shapely.LineString([(south_x, -5), (north_x, 405)])
    terrain, options = (
        Terrain.from_array(np.zeros((40, 40)), 10.0),
        RouteOptions(grid_path=grid_path),
    )
    router = TerrainRouter(terrain, options=options, obstacles=[fence.buffer(width_m) or fence])
    with pytest.raises(NoRouteError, match="an obstacle"):
        router.route(*ENDS)


def test_an_obstacle_plane_of_another_shape_is_refused(hills):
    with pytest.raises(InputError, match="shape"):
        TerrainRouter(hills(0), obstacles=np.zeros((3, 3), bool))


@pytest.fixture(scope="module")
def hill():
    x, y = np.meshgrid(np.arange(60) - 29.5, np.arange(60) - 29.5)
    return Terrain.from_array(40 * np.exp(-(x**2 + y**2) / 150), 20.0)


ACROSS = (50, 600), (1150, 600)


def test_a_weight_on_time_trades_energy_for_time(hill):
    thrifty = TerrainRouter(hill, "hmmwv")
    routes = [thrifty.with_options(time_weight_kw=kw).route(*ACROSS) for kw in (0, 5000)]
    assert routes[0].time_s > routes[1].time_s
    assert routes[0].energy_kj < routes[1].energy_kj
    with pytest.raises(InputError, match="blends time into energy"):
        RouteOptions(objective="time", time_weight_kw=1)


def test_the_reserve_holds_all_along_the_route(hill):
    router = TerrainRouter(hill, "ev-van", RouteOptions(objective="time", charge=0.5))
    fastest = router.route(*ACROSS)
    assert fastest.lowest_charge < fastest.final_charge < 0.5
    used_kj = (0.5 - fastest.path["charge"]) * router.vehicle.capacity_j / 1000
    assert used_kj == pytest.approx(fastest.path["energy_kj"], abs=1e-3)

    reserve = 0.5 - 0.8 * (0.5 - fastest.lowest_charge)
    assert fastest.final_charge > reserve  # only the summit breaks it
    careful = router.with_options(reserve=reserve).route(*ACROSS)
    assert careful.path["charge"].min() >= reserve
    assert careful.time_s > fastest.time_s
    assert "reserve" in careful.notes[-1]
    with pytest.raises(NoRouteError, match=r"falls below the reserve.*start with at least 50\.\d%"):
        router.with_options(reserve=0.4999).route(*ACROSS)


def test_a_descent_does_not_overfill_the_battery(hill):
    route = TerrainRouter(hill, "ev-van", RouteOptions(charge=1.0)).route((600, 600), (1150, 600))
    assert route.path["charge"].max() <= 1 + 1e-9
    assert route.ledger_kj["braking_kj"] > 300


def test_payload_costs_energy(hill):
    router = TerrainRouter(hill, "ev-van")
    assert (
        router.with_options(payload_kg=700).route(*ACROSS).cost > 1.1 * router.route(*ACROSS).cost
    )
