import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planners.profile import Profiler
from plant.tracking.waypoints import waypoints
from plant.vehicle import Vehicle, load_vehicle
from terrain.frames.frame import Frame

PARTS = "rolling drag climb kinetic braking slip powertrain accessories"
STYLES = ["calm", "normal", "brisk"]


def profiled(points, vehicle="hmmwv", cruise_mps=8.0, **values):
    vehicle = load_vehicle(vehicle).with_values(values)
    return Profiler(vehicle, cruise_mps, 0.7).route(points, Frame())


def straight(length_m, grade=0.0):
    x_m = np.arange(length_m + 1.0)
    return waypoints(x_m, 0 * x_m, grade * x_m)


@pytest.mark.parametrize("count", [2, 7, 1001])
def test_a_level_run_takes_the_closed_form_time_at_any_spacing(count):
    """Without drag: accelerate, cruise, coast from the lift-off, and brake."""
    x_m = np.linspace(0, 1000, count)
    route = profiled(waypoints(x_m, 0 * x_m, 0 * x_m), drag_coefficient=0)
    start, fading, lift_off, braking = 1.28, 13.5, 0.35, 1.1
    coasting = 0.015 * 9.81 * 2676 / (2676 + 4 * 7.3 / 0.47**2)
    ratio = 8 / fading
    gaining_s = fading / start * (ratio * math.hypot(1, ratio) + math.asinh(ratio)) / 2
    gaining_m = fading**2 / start * (math.hypot(1, ratio) ** 3 - 1) / 3
    slowing_m = 8**2 / (2 * lift_off)
    braked_mps = math.sqrt(braking * (8**2 - 2 * coasting * slowing_m) / (braking - coasting))
    slowing_s = (8 - braked_mps) / coasting + braked_mps / braking
    cruising_s = (1000 - gaining_m - slowing_m) / 8
    assert route.time_s == pytest.approx(gaining_s + cruising_s + slowing_s, rel=1e-3)
    assert route.ledger_kj["rolling_kj"] == pytest.approx(2676 * 9.81 * 0.015)
    assert route.path["speed_mps"][[0, -1]].tolist() == [0, 0]


def test_in_a_curve_the_driver_seeks_less_than_the_cornering_speed():
    angle = np.linspace(0, 6, 120)
    route = profiled(waypoints(10 * np.cos(angle), 10 * np.sin(angle), 0 * angle))
    assert route.path["speed_mps"].max() == pytest.approx(0.8 * math.sqrt(3.0 * 10), rel=1e-3)


def test_a_curve_at_the_foot_of_a_descent_is_entered_at_the_cornering_speed():
    points = straight(300, -0.05)
    points["curvature_per_m"][150:170] = 0.1
    assert profiled(points).path["speed_mps"][150:170] == pytest.approx(math.sqrt(3.0 * 10))


def test_braking_begins_earlier_downhill_and_no_later_uphill():
    level, down, up = (profiled(straight(200, g)).path["speed_mps"][-6] for g in (0, -0.15, 0.15))
    assert level == pytest.approx(math.sqrt(2 * 1.1 * 5))
    assert down < 0.75 * level
    assert up == pytest.approx(level, rel=0.01)


@pytest.mark.parametrize("grade", [0.0, -0.06])
@pytest.mark.parametrize(("gap_m", "speeds_up"), [(20, False), (50, False), (400, True)])
def test_only_a_long_straight_between_two_bends_is_worth_speeding_up(grade, gap_m, speeds_up):
    points = straight(1500, grade)
    points["curvature_per_m"][np.r_[500:530, 530 + gap_m : 560 + gap_m]] = 1 / 40
    between = profiled(points, "ev-van", 22.0).path["speed_mps"][529 : 531 + gap_m]
    assert (between.max() > 1.01 * between[0]) == speeds_up


@pytest.mark.parametrize("vehicle", ["sedan", "ev-van", "truck"])
def test_the_driver_coasts_towards_a_stop_before_braking(vehicle):
    vehicle = load_vehicle(vehicle)
    speeds = profiled(straight(1500), vehicle, 14.0).path["speed_mps"][-200:-120]
    drag_n = 0.6 * vehicle.drag_coefficient * vehicle.frontal_area_m2 * speeds[1:] ** 2
    road_load_n = vehicle.rolling_coefficient * vehicle.weight_n + drag_n
    assert -np.diff(speeds**2) / 2 == pytest.approx(road_load_n / vehicle.mass_kg, rel=0.05)


def test_braking_stays_within_what_the_motor_recovers_where_it_can():
    def friction_kj(charge_w):
        route = profiled(
            straight(2000, -0.02), "ev-van", 16.0, **{"battery.max_charge_w": charge_w}
        )
        return route.ledger_kj["braking_kj"], route.time_s

    (strong_kj, strong_s), (weak_kj, weak_s), (feeble_kj, _) = map(friction_kj, (1e5, 4e4, 1e4))
    assert strong_kj == weak_kj == 0 < feeble_kj
    assert weak_s > strong_s + 1


def test_calm_is_slower_and_thriftier_than_normal_and_that_than_brisk():
    points = straight(3000)
    points["point_limit_mps"][::500] = 0
    calm, normal, brisk = (
        profiled(points.copy(), "sedan", 14.0, **{"driving.style": style})
        for style in ("calm", "Normal", "brisk")
    )
    assert calm.time_s > 1.05 * normal.time_s > 1.1 * brisk.time_s
    assert 1.1 * calm.energy_kj < 1.05 * normal.energy_kj < brisk.energy_kj


@pytest.mark.parametrize("payload_kg", [0, 100_000])
@pytest.mark.parametrize("grade", [-0.08, -0.15])
def test_a_descent_takes_no_more_power_than_the_retarder_and_the_engine_hold(grade, payload_kg):
    route = profiled(straight(3000, grade), "haul-truck", 18.0, payload_kg=payload_kg)
    speeds, angle = route.path["speed_mps"][800:1200], math.atan(-grade)
    pull_n = (68_000 + payload_kg) * 9.81 * (math.sin(angle) - 0.02 * math.cos(angle))
    held_w = 1e6 + 527 * 1800 * math.tau / 60 / 0.85
    assert speeds == pytest.approx(min(0.8 * held_w / pull_n, 18.0), rel=0.01)


def test_a_dip_does_not_slow_a_heavy_vehicle_as_a_descent_would():
    points = straight(600)
    points["z_m"] = np.interp(points["x_m"], [300, 303, 306], [0, -0.6, 0])
    speeds = profiled(points, "haul-truck", 6.0, payload_kg=100_000).path["speed_mps"]
    assert speeds[200:303] == pytest.approx(6.0)


def test_a_heavy_vehicle_without_a_stated_retarder_gets_one():
    def retarder_w(curb_kg, gross_kg, **more):
        values = {"curb_mass_kg": curb_kg, "gross_mass_kg": gross_kg, **more}
        return Vehicle(engine={"power_w": 3e5}, **values).retarder_w

    assert retarder_w(2500, 3500) is None
    assert retarder_w(2500, 3500, brakes={"retarder_w": 0}) == 0
    assert retarder_w(4000, 7500) == retarder_w(12_000, None) == pytest.approx(1.8e5)
    assert retarder_w(30_000, 70_000) == pytest.approx(3.6e5)


def test_a_carried_stretch_takes_its_time_and_no_energy():
    points = straight(100)
    points["carried"], points["stretch_limit_mps"] = True, 4.0
    route = profiled(points)
    assert (route.time_s, route.energy_kj) == (pytest.approx(25.0), 0.0)


@given(st.integers(0, 1000), st.sampled_from(["hmmwv", "ev-van", "truck"]), st.sampled_from(STYLES))
def test_the_ledger_adds_up_and_limits_hold(seed, vehicle, style):
    random = np.random.default_rng(seed)
    x_m = np.cumsum(random.choice([0, 0.1, 3, 40], 30))
    points = waypoints(x_m, 0 * x_m, 3 * np.sin(x_m / 20))
    points["stretch_limit_mps"] = random.uniform(1, 10, 30)
    points["point_limit_mps"][random.integers(30, size=4)] = 0
    route = profiled(points, vehicle, **{"driving.style": style})
    assert route.energy_kj == pytest.approx(sum(route.ledger_kj[f"{p}_kj"] for p in PARTS.split()))
    assert route.climb_m - route.descent_m == pytest.approx(points["z_m"][-1] - points["z_m"][0])
    assert (route.path["speed_mps"] <= points["point_limit_mps"]).all()
    assert (route.path["speed_mps"] <= points["stretch_limit_mps"]).all()
    assert math.isfinite(route.time_s)
