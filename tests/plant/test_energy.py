import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plant import load_vehicle
from plant.energy.model import (
    available_force_n,
    max_accel_mps2,
    move_energy_j,
    spend,
    spend_on_ground,
)
from plant.energy.powertrain import gear_force_n, internal_loss_w
from plant.energy.setup import energy_model, ledger_kj, move_cost, new_ledger
from plant.records import EMPTY
from plant.vehicle import PRESETS
from tests.plant.rigs import KINDS, G, imbalance, on_slope, run

RPM = math.tau / 60


def steady(vehicle, speed, grade, seconds=1.0, grip=0.9):
    model = energy_model(vehicle)
    ledger = new_ledger(model)
    run_m = speed / math.hypot(1, grade)
    for _ in range(int(seconds)):
        spend_on_ground(
            model, ledger, 1.0, run_m, run_m * grade, speed, speed, model.rolling, grip, 0.0
        )
    return ledger


def test_road_loads_by_hand():
    ledger = steady(load_vehicle("hmmwv"), 5.0, 0.75)
    assert ledger.rolling_j == pytest.approx(0.015 * 2676 * G * 4)
    assert ledger.climb_j == pytest.approx(2676 * G * 3)
    assert ledger.drag_j == pytest.approx(0.6 * 0.7 * 3.5 * 5**3)
    assert ledger.wheel_positive_j == pytest.approx(
        ledger.rolling_j + ledger.climb_j + ledger.drag_j
    )


def test_idling_burns_friction_and_accessories():
    expected_w = (78 * 700 * RPM + 2500) / 0.42
    assert steady(load_vehicle("hmmwv"), 0.0, 0.3).source_j == pytest.approx(expected_w, rel=1e-3)
    assert steady(load_vehicle("hmmwv"), 8.0, -0.3).source_j == pytest.approx(expected_w, rel=1e-3)


def test_a_stalled_converter_turns_the_engine_at_its_stall_speed():
    hmmwv = load_vehicle("hmmwv")
    model = energy_model(hmmwv)
    assert available_force_n(model, 0.0) == pytest.approx(
        2 * 388 * 2.48 * 5.2416 * 0.82 / 0.47, rel=2e-3
    )
    loss_w = internal_loss_w(model.train, 0, 0.0, hmmwv.launch_force_n)
    assert loss_w == pytest.approx((388 + 86) * 1900 * RPM, rel=3e-3)


@pytest.mark.parametrize("name", PRESETS)
def test_no_gear_gives_more_than_the_rated_power(name):
    vehicle = load_vehicle(name)
    train = energy_model(vehicle).train
    speeds = np.linspace(0, vehicle.max_speed_mps, 200)
    gears = range(len(vehicle.driveline.gears))
    most_w = max(gear_force_n(train, gear, speed) * speed for gear in gears for speed in speeds)
    assert 0.85 < most_w / (vehicle.power_w * vehicle.driveline.efficiency) < 1.005


@pytest.mark.parametrize("name", PRESETS)
def test_the_climb_limit_is_where_acceleration_ends(name):
    """The energy model's tyres grip alike at any load."""
    vehicle = load_vehicle(name).with_values({"tyres.load_sensitivity": 0.0})
    accel = max_accel_mps2(
        energy_model(vehicle), 0.0, vehicle.max_climb_grade(), vehicle.rolling_coefficient, 0.7
    )
    assert accel == pytest.approx(0, abs=1e-6)


def test_a_motor_map_is_read_by_speed_and_torque():
    table = {"rpm": [0, 8000], "torque_nm": [0, 245], "values": [[0.9, 0.5], [0.9, 0.9]]}
    vehicle = load_vehicle("ev-hatch").with_values({"motor.efficiency_map": table})
    ledger = steady(vehicle, 10.0, 0.2)
    shaft_w, rps = (ledger.wheel_positive_j + ledger.slip_j) / 0.92, 10 * 9.3 / 0.31045
    efficiency = 0.9 - 0.4 * (shaft_w / rps / 245) * (1 - rps / RPM / 8000)
    assert ledger.source_j == pytest.approx((shaft_w / efficiency + 250) / 0.98489, rel=0.01)


@given(
    name=st.sampled_from(PRESETS),
    steps=st.lists(st.tuples(st.floats(0.5, 8), st.floats(-0.5, 0.5)), min_size=1, max_size=8),
)
def test_there_and_back_costs_at_least_the_rolling(name, steps):
    model = energy_model(load_vehicle(name))
    ledger, speed = new_ledger(model), 0.0
    for after, grade in [*steps, *[(v, -grade) for v, grade in steps], (0.0, 0.0)]:
        dt_s = 20 * math.hypot(1, grade) / ((speed + after) / 2)
        spend(model, ledger, dt_s, 20.0, 20 * grade, speed, after)
        speed = after
    assert ledger.source_j > ledger.rolling_j + ledger.drag_j
    assert imbalance(ledger) == pytest.approx(0, abs=1e-9)
    assert ledger.stored_j == pytest.approx(model.start_j - ledger.source_j)


@pytest.mark.parametrize("name", PRESETS)
def test_the_search_cost_is_close_to_the_model(name):
    vehicle = load_vehicle(name)
    speed = vehicle.driving.cruise_speed_mps
    cost = move_cost(energy_model(vehicle), speed)
    for grade in (0.0, 0.04, 0.08, 0.15):
        run_m = speed / math.hypot(1, grade)
        expected = steady(vehicle, speed, grade, grip=0.7).source_j
        found = move_energy_j(cost, run_m, run_m * grade, cost.rolling)
        assert found == pytest.approx(expected, rel=0.15)


MOVES = st.tuples(st.floats(0.1, 50), st.floats(-40, 40))


@given(name=st.sampled_from(PRESETS), speed=st.floats(0.2, 30), first=MOVES, second=MOVES)
def test_the_search_cost_is_convex_and_above_its_potential(name, speed, first, second):
    cost = move_cost(energy_model(load_vehicle(name)), speed)
    joined = (first[0] + second[0], first[1] + second[1])
    one, other, straight = (
        move_energy_j(cost, *move, cost.rolling) for move in (first, second, joined)
    )
    assert straight <= one + other + 1e-6
    assert one >= cost.regen_efficiency * cost.weight_n * first[1]


@pytest.mark.parametrize("kind", KINDS)
def test_descending_never_overfills_the_battery(kind):
    vehicle = load_vehicle("ev-van").with_values({"charge": 0.999})
    plants = on_slope(vehicle, kind, 0.15, math.pi, 10.0)
    assert run(plants, 60)["speed_mps"] == pytest.approx(10, abs=0.05)
    ledger = plants.ledgers[0]
    assert 0.9999 * vehicle.capacity_j < ledger["stored_j"] <= vehicle.capacity_j
    assert ledger["braking_j"] > 5 * ledger["recovered_j"] > 0


@pytest.mark.parametrize("kind", KINDS)
def test_the_battery_limits_power_both_ways(kind):
    limits = {
        "battery.max_charge_w": 10e3,
        "battery.max_discharge_w": 30e3,
        "motor.stall_loss_w": 0,
    }
    vehicle = load_vehicle("ev-van").with_values(limits)
    down, up = (on_slope(vehicle, kind, 0.15, heading, 10.0) for heading in (math.pi, 0.0))
    run(down, 10), run(up, 10, accel_mps2=2.0)
    assert 8.5e3 < down.ledgers["recovered_j"][0] / 10 <= 10e3
    assert 28e3 < up.ledgers["source_j"][0] * 0.985 / 10 <= 30e3


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["hmmwv", "ev-hatch"])
def test_an_empty_source_stops_the_vehicle(kind, name):
    vehicle = load_vehicle(name)
    plants = on_slope(vehicle.with_values({"charge": 2e5 / vehicle.capacity_j}), kind, 0.1)
    stopped = run(plants, 40, accel_mps2=0.5)
    assert (stopped["status"], stopped["speed_mps"]) == (EMPTY, 0)
    assert 3 < stopped["distance_m"] < 120
    spent_j = plants.ledgers["source_j"][0]
    assert run(plants, 5)["x_m"] == stopped["x_m"]
    assert plants.ledgers["source_j"][0] == spent_j


def test_only_full_reports_damper_losses():
    for kind in KINDS:
        assert ("damper_kj" in ledger_kj(on_slope("ugv", kind, 0).ledgers)) == (kind == "full")
