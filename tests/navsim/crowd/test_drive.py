import numpy as np
import pytest

from navsim.fleet.solo_drive import drive_routes
from planners import TerrainRouter, Trip
from planners.profile import Profiler
from planners.route import Route
from planners.router import Router
from plant.constants import ROAD_GRIP
from plant.tracking.waypoints import waypoints
from terrain import Frame, Terrain


class RoadlessRouter(Router):
    """Stands for any router without a raster."""

    prepare = _sibling = _plan = _matrix = _reach = None


def slalom(router, heights, grip, cruise_mps=8.0, amplitude_m=12.0):
    x = np.arange(20.0, 380.0)
    y = 50 + amplitude_m * np.sin((x - 20) / 12)
    points = waypoints(x, y, heights(x, y))
    points["on_road"] = not isinstance(router, TerrainRouter)
    return Profiler(router.vehicle, cruise_mps, grip).route(points, router.frame)


@pytest.fixture(scope="module")
def rolling():
    x = np.arange(400) + 0.5
    return Terrain.from_array(np.tile(3 * np.sin(x / 30), (100, 1)))


@pytest.mark.parametrize(
    ("vehicle", "plant", "offset_m", "energy_share"),
    [
        ("hmmwv", "kinematic", 0.05, 0.02),
        ("ev-van", "kinematic", 0.05, 0.03),
        ("ugv", "kinematic", 0.05, 0.03),
        ("hmmwv", "full", 0.25, 0.08),
    ],
)
def test_a_slalom_is_driven_as_planned(rolling, vehicle, plant, offset_m, energy_share):
    router = TerrainRouter(rolling, vehicle)
    route = slalom(router, rolling.heights_at, router.grip)
    [driven] = drive_routes(router, [route], plant)
    assert driven.arrived
    assert driven.worst_offset_m < offset_m
    assert driven.time_s == pytest.approx(route.time_s, rel=0.02)
    assert driven.energy_kj == pytest.approx(route.energy_kj, rel=energy_share)
    assert (driven.infeasible_ticks, driven.rollovers) == (0, 0)


def test_a_road_is_driven_on_its_own_heights():
    router = RoadlessRouter(Frame(), "ev-hatch", None, None)
    route = slalom(router, lambda x, y: 500 + 0.05 * x, ROAD_GRIP, 25.0, amplitude_m=2.0)
    [driven] = drive_routes(router, [route])
    climb_kj = router.vehicle.weight_n * 0.05 * 359 / 1000
    assert driven.arrived
    assert driven.ledger["climb_kj"] == pytest.approx(climb_kj, rel=0.01)
    assert driven.energy_kj == pytest.approx(route.energy_kj, rel=0.02)


def test_a_road_takes_its_stated_length_and_passes_its_stops():
    router = RoadlessRouter(Frame(), "sedan", None, None)
    points = waypoints([0, 100, 200], [0, 0, 0], [0, 0, 0])
    points["distance_m"] *= 1.5
    points["point_limit_mps"][1], points["on_road"] = 0.0, True
    route = Profiler(router.vehicle, 14.0, ROAD_GRIP).route(points, router.frame)
    [driven] = drive_routes(router, [route])
    assert driven.distance_m == pytest.approx(300, abs=0.5)
    assert driven.time_s == pytest.approx(route.time_s, rel=0.03)


def test_ticks_on_infeasible_cells_are_counted_for_the_whole_footprint():
    obstacles = np.zeros((100, 400), bool)
    obstacles[48, 200] = True  # y from 51 to 52; the body reaches 1.09 m to each side
    router = TerrainRouter(Terrain.from_array(np.zeros((100, 400))), obstacles=obstacles)
    profiler = Profiler(router.vehicle, 8.0, router.grip)
    routes = [profiler.route(waypoints([20, 380], [y, y], 0), router.frame) for y in (49.85, 49.95)]
    clear, grazing = drive_routes(router, routes)
    assert clear.infeasible_ticks == 0
    assert grazing.infeasible_ticks == pytest.approx((4.84 + 1) / (8 * 0.05), abs=1)


def test_a_vehicle_that_cannot_arrive_says_why(rolling):
    router = TerrainRouter(rolling, "ugv")
    route = slalom(router, rolling.heights_at, router.grip)
    [driven] = drive_routes(router.with_options(charge=1e-4), [route])
    assert not driven.arrived
    assert "battery is empty" in driven.summary()["reason"]


def test_routes_without_a_path_or_a_length(rolling):
    router = TerrainRouter(rolling)
    routes = [Route("invalid"), router.route(Trip((50, 50), (50, 50)))]
    missing, standing = drive_routes(router, routes)
    assert missing is None
    assert (standing.arrived, standing.time_s) == (True, 0)
    assert drive_routes(router, [], "full") == []
