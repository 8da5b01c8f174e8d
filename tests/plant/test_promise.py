"""The promise on `full`: a route can be driven, in the time and with the energy that it states."""

import pytest

from tests.planners.offroad.promise import RASTERS, plan_and_drive


def check_promise(path, vehicle, count):
    outcome = plan_and_drive(path, vehicle, "full", count, energy_tolerance=0.10)
    assert outcome.routed >= 0.95
    assert outcome.arrived >= 0.97
    assert outcome.rollovers == 0
    assert outcome.kept >= 0.9


@pytest.mark.validate
@pytest.mark.parametrize("vehicle", ["hmmwv", "ev-van"])
@pytest.mark.parametrize("raster", RASTERS)
def test_routes_hold_on_the_full_plant(shared_data, raster, vehicle):
    check_promise(shared_data / "terrain" / raster, vehicle, 100)


def test_a_few_routes_hold_on_the_full_plant(shared_data):
    check_promise(shared_data / "terrain" / RASTERS[1], "hmmwv", 4)
