import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planners.profile import Profiler
from plant.tracking.waypoints import waypoints
from plant.vehicle import load_vehicle
from terrain.frame import Frame

PARTS = "rolling drag climb kinetic braking slip powertrain accessories"


def profiled(points, vehicle="hmmwv", cruise_mps=8.0):
    return Profiler(load_vehicle(vehicle), cruise_mps, 0.7).route(points, Frame())


@pytest.mark.parametrize("count", [2, 7, 1001])
def test_a_level_run_takes_the_closed_form_time_at_any_spacing(count):
    x_m = np.linspace(0, 1000, count)
    route = profiled(waypoints(x_m, 0 * x_m, 0 * x_m))
    assert route.time_s == pytest.approx(1000 / 8 + 8 / 2, rel=1e-3)
    assert route.ledger_kj["rolling_kj"] == pytest.approx(2676 * 9.81 * 0.015)
    assert route.path["speed_mps"][[0, -1]].tolist() == [0, 0]


def test_a_curve_is_taken_at_the_cornering_speed():
    angle = np.linspace(0, 6, 120)
    route = profiled(waypoints(10 * np.cos(angle), 10 * np.sin(angle), 0 * angle))
    assert route.path["speed_mps"].max() == pytest.approx(math.sqrt(3.0 * 10), rel=1e-3)


def test_braking_begins_earlier_downhill_and_no_later_uphill():
    x_m = np.arange(201.0)
    level, down, up = (
        profiled(waypoints(x_m, 0 * x_m, grade * x_m)).path["speed_mps"][-6]
        for grade in (0, -0.15, 0.15)
    )
    assert level == pytest.approx(math.sqrt(2 * 2.0 * 5))
    assert down < 0.6 * level
    assert up == pytest.approx(level, rel=0.01)


@given(st.integers(0, 1000), st.sampled_from(["hmmwv", "ev-van"]))
def test_the_ledger_adds_up_and_limits_hold(seed, vehicle):
    random = np.random.default_rng(seed)
    x_m = np.cumsum(random.choice([0, 0.1, 3, 40], 30))
    points = waypoints(x_m, 0 * x_m, 3 * np.sin(x_m / 20))
    points["stretch_limit_mps"] = random.uniform(1, 10, 30)
    points["point_limit_mps"][random.integers(30, size=4)] = 0
    route = profiled(points, vehicle)
    assert route.energy_kj == pytest.approx(sum(route.ledger_kj[f"{p}_kj"] for p in PARTS.split()))
    assert route.climb_m - route.descent_m == pytest.approx(points["z_m"][-1] - points["z_m"][0])
    assert (route.path["speed_mps"] <= points["point_limit_mps"]).all()
    assert (route.path["speed_mps"] <= points["stretch_limit_mps"]).all()
    assert math.isfinite(route.time_s)
