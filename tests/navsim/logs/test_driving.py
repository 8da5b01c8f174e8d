"""Energy over a trace against closed forms, and the stretches that cannot be followed."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore import InputError, LimitError
from navsim.logs.cycle.driving import drive_trace
from navsim.logs.trace import Trace
from plant.vehicle import Vehicle, load_vehicle

CAMRY = {"a_lbf": 25.587, "b_lbf_per_mph": 0.19688, "c_lbf_per_mph2": 0.016371}
SPENT_ON = "rolling drag climb kinetic braking slip powertrain accessories"


def steady(speed_mps, grade=0.0, seconds=100):
    return Trace.from_arrays(np.arange(seconds + 1), speed_mps, grade)


def test_a_steady_climb_takes_rolling_drag_and_gravity():
    angle = math.atan(0.05)
    force_n = 1600 * 9.81 * (0.009 * math.cos(angle) + math.sin(angle))
    force_n += 0.5 * 1.1 * 0.33 * 2.5122 * 20**2
    figures = drive_trace(steady(20, 0.05), "ev-hatch", air_density_kgpm3=1.1).figures()
    assert figures["distance_km"] == pytest.approx(2.0)
    assert figures["wheel_positive_kj"] == pytest.approx(force_n * 2.0)
    assert figures["climb_m"] == pytest.approx(2000 * math.sin(angle))
    assert figures["kwh_per_100km"] == pytest.approx(figures["energy_kj"] / 3600 * 50)
    assert figures["socket_kwh"] > figures["energy_kwh"]
    assert math.isnan(figures["l_per_100km"])


def test_fuel_is_given_in_litres():
    figures = drive_trace(steady(25), "sedan").figures()
    assert figures["l_per_100km"] == pytest.approx(figures["energy_kj"] / 32.1e3 / 2.5 * 100)
    assert 4 < figures["l_per_100km"] < 8


@pytest.mark.parametrize("speed_mph", [10, 50])
def test_road_load_coefficients_give_their_force(speed_mph):
    vehicle = Vehicle(road_load={**CAMRY, "test_weight_lb": 3625}, engine={"power_w": 151e3})
    result = drive_trace(steady(speed_mph * 0.44704), vehicle)
    force_lbf = 25.587 + 0.19688 * speed_mph + 0.016371 * speed_mph**2
    force_n = result.ledger_kj["wheel_positive_kj"] / result.distance_km
    assert force_n == pytest.approx(force_lbf * 4.448222)
    assert vehicle.mass_kg == pytest.approx(1644.27, abs=0.01)


def test_a_road_load_is_refused_beside_a_key_that_it_sets():
    with pytest.raises(InputError, match="road_load sets drag_coefficient"):
        Vehicle(extends="sedan", road_load=CAMRY, drag_coefficient=0.3)
    with pytest.raises(InputError, match=r"road_load\.c_lbf_per_mph2: is missing"):
        Vehicle(extends="sedan", road_load={"a_lbf": 25, "b_lbf_per_mph": 0.2})


@pytest.mark.parametrize("vehicle", ["sedan", "ev-hatch"])
def test_a_cycle_given_by_its_corners_costs_what_its_full_table_does(vehicle):
    corners = [0, 20, 80, 100, 130], [0, 25, 25, 0, 0]
    full = Trace.from_arrays(np.arange(131), np.interp(np.arange(131), *corners))
    expected = drive_trace(full, vehicle).energy_kj
    assert drive_trace(Trace.from_arrays(*corners), vehicle).energy_kj == pytest.approx(expected)


@given(
    st.lists(st.tuples(st.floats(0, 35), st.floats(-0.2, 0.2)), min_size=2, max_size=30),
    st.sampled_from(["sedan", "ev-hatch", "truck"]),
)
def test_the_ledger_adds_up(rows, vehicle):
    speeds, grades = np.array(rows).T
    result = drive_trace(Trace.from_arrays(7.0 * np.arange(len(rows)), speeds, grades), vehicle)
    spent = sum(result.ledger_kj[f"{entry}_kj"] for entry in SPENT_ON.split())
    assert spent == pytest.approx(result.energy_kj, abs=1e-6)
    assert result.table()["energy_kj"][-1] == pytest.approx(result.energy_kj)


def test_a_descent_does_not_overfill_the_battery():
    full = load_vehicle("ev-hatch").with_values({"charge": 1.0})
    assert drive_trace(steady(15, -0.1), full).figures()["final_charge"] <= 1 + 1e-6
    assert drive_trace(steady(15, -0.1), "ev-hatch").figures()["recovered_kj"] > 1000


def test_a_gentle_trace_is_followed():
    summary = drive_trace(Trace.from_arrays([0, 20, 60, 80], [0, 20, 20, 0]), "sedan").summary()
    assert summary["followed"]
    assert summary["misses"] == []


@pytest.mark.parametrize(
    ("times", "speeds", "grade", "conditions", "cause", "start_s"),
    [
        ([0, 50, 51, 80], [25, 25, 35, 35], 0, {}, "power", 50),
        ([0, 10, 12, 30], [0, 0, 5, 5], 0, {"grip": 0.1}, "grip", 10),
        ([0, 50, 100, 200], [30, 30, 45, 45], 0, {}, "top speed", 81),
        ([0, 30, 31, 40], [30, 30, 0, 0], 0, {}, "brakes", 30),
    ],
)
def test_it_says_where_and_why_it_cannot_follow(times, speeds, grade, conditions, cause, start_s):
    time_s = np.arange(times[-1] + 1)
    trace = Trace.from_arrays(time_s, np.interp(time_s, times, speeds), grade)
    (miss,) = drive_trace(trace, "ev-hatch", **conditions).misses
    assert (miss.cause, miss.start_s) == (cause, start_s)


def test_braking_is_bound_by_grip():
    trace = Trace.from_arrays([0, 1, 2], [10, 0, 0])
    (miss,) = drive_trace(trace, "ev-hatch", grip=0.3, air_density_kgpm3=0).misses
    assert miss.reached_mps == pytest.approx(10 - 0.309 * 9.81, rel=0.02)


def test_it_says_where_the_battery_runs_out():
    low = load_vehicle("ev-hatch").with_values({"charge": 0.01})
    result = drive_trace(steady(25, seconds=600), low)
    (miss,) = result.misses
    assert miss.cause == "charge"
    assert miss.start_km == pytest.approx(15 * 0.52 * 3600 / result.energy_kj, abs=0.03)


@pytest.mark.parametrize(
    ("times", "speeds"),
    [([0], [1]), ([0, 0], [1, 1]), ([0, 1], [1, -1]), ([0, 1], [1, math.nan]), ([0, 1], [1, 2, 3])],
)
def test_bad_arrays_are_refused(times, speeds):
    with pytest.raises(InputError):
        Trace.from_arrays(times, speeds)


def test_an_endless_trace_is_refused():
    with pytest.raises(LimitError, match="unit of the times"):
        Trace.from_arrays([0, 1e15], [1, 1])
