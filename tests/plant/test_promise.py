"""The promise on `full`: a route can be driven, in the time and with the energy that it states."""

import numpy as np
import pytest

from navsim.crowd.drive import drive_routes
from planners import TerrainRouter
from terrain.raster.reader import read_terrain
from tests.planners.offroad.test_drivable import random_trips

RASTERS = ("slovenia_lidar_1m.tif", "sagehen_10m.img", "bigtujunga_30m.tif")


def check_promise(path, vehicle, count):
    router = TerrainRouter(read_terrain(path), vehicle)
    routes = [route for route in router.routes(random_trips(router, count)) if route.ok]
    drives = drive_routes(router, routes, "full")
    arrived = [pair for pair in zip(routes, drives, strict=True) if pair[1].arrived]
    time_error = np.abs([drive.time_s / route.time_s - 1 for route, drive in arrived])
    energy_error = np.abs(
        [
            (drive.energy_kj - route.energy_kj) / (route.energy_kj + route.recovered_kj)
            for route, drive in arrived
        ]
    )
    kept = np.mean((time_error <= 0.15) & (energy_error <= 0.10))
    time_p90, energy_p90 = np.quantile([time_error, energy_error], 0.9, axis=1)
    rollovers = sum(drive.rollovers for drive in drives)
    print(
        f"\n{path.name} {vehicle}: {len(routes)} of {count} routed, {len(arrived)} arrived, "
        f"{rollovers} rolled over, {kept:.0%} within both bounds; at the 90th percentile time is "
        f"off by {time_p90:.1%} and energy by {energy_p90:.1%}; the plans average "
        f"{sum(r.length_m for r in routes) / sum(r.time_s for r in routes):.1f} m/s"
    )
    assert len(routes) >= 0.95 * count
    assert len(arrived) >= 0.97 * len(routes)
    assert rollovers == 0
    assert kept >= 0.9


@pytest.mark.validate
@pytest.mark.parametrize("vehicle", ["hmmwv", "ev-van"])
@pytest.mark.parametrize("raster", RASTERS)
def test_routes_hold_on_the_full_plant(shared_data, raster, vehicle):
    check_promise(shared_data / "terrain" / raster, vehicle, 100)


def test_a_few_routes_hold_on_the_full_plant(shared_data):
    check_promise(shared_data / "terrain" / RASTERS[1], "hmmwv", 4)
