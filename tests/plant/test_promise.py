"""The promise on `full`: a route can be driven, in the time and with the energy that it states."""

import numpy as np
import pytest

from navsim.fleet.solo_drive import drive_routes
from planners import TerrainRouter, Trip
from terrain import Terrain, read_terrain
from tests.planners.offroad.promise import RASTERS, check_routed, largest_region, plan_and_drive


def check_promise(path, vehicle, count):
    outcome = plan_and_drive(path, vehicle, "full", count, energy_tolerance=0.10)
    assert outcome.arrived >= 0.97
    assert outcome.rollovers == 0
    assert outcome.kept >= 0.9
    check_routed(outcome, path, vehicle)


@pytest.mark.validate
@pytest.mark.parametrize("vehicle", ["hmmwv", "ev-van"])
@pytest.mark.parametrize("raster", RASTERS)
def test_routes_hold_on_the_full_plant(shared_data, raster, vehicle):
    check_promise(shared_data / "terrain" / raster, vehicle, 100)


def test_a_few_routes_hold_on_the_full_plant(shared_data):
    check_promise(shared_data / "terrain" / RASTERS[1], "hmmwv", 4)


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_route_keeps_its_wheels_off_a_steep_bank_beside_a_crease(mirrored):
    """The cell's own slope is the mean of the level ground and the bank, and so is feasible."""
    heights = np.tile([0.0, 0, 0, 0, 0, -36, -36, -36, -36], (9, 1))
    terrain = Terrain.from_array(heights[:, ::-1] if mirrored else heights, 30.0)
    router = TerrainRouter(terrain, "hmmwv")
    route = router.route((135, 45), (135, 225))
    (drive,) = drive_routes(router, [route], "full")
    assert drive.arrived
    assert drive.worst_offset_m < 0.3


@pytest.mark.validate
def test_short_mountain_trips_arrive(shared_data):
    """Setting off and stopping are the hard parts, and ends at cell centres lie on creases."""
    router = TerrainRouter(read_terrain(shared_data / "terrain" / RASTERS[2]), "hmmwv")
    random = np.random.default_rng(1)
    starts = random.choice(largest_region(router), 800)
    cells = np.stack([starts, starts + random.integers(-4, 5, starts.shape)], axis=1)
    ends = np.stack(router.terrain.grid.cell_to_map(cells[..., 0], cells[..., 1]), axis=-1)
    routes = router.routes([Trip(*map(tuple, pair)) for pair in ends.tolist()])
    routes = [route for route in routes if route.ok]
    arrived = np.array([drive.arrived for drive in drive_routes(router, routes, "full")])
    print(f"\n{arrived.sum()} of {len(arrived)} arrive")
    assert len(routes) >= 720
    assert arrived.mean() >= 0.995
