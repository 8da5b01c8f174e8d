"""Fits to trips whose true vehicle is known, and logs that cannot be fitted."""

import math

import numpy as np
import pytest

from navcore import InputError, NavsimWarning
from navcore.errors import collect_warnings
from navsim import (
    MeasuredTrip,
    Trace,
    drive_trace,
    fit_vehicle,
    load_vehicle,
    read_measured_trips,
    read_trace,
)
from tests.navsim.logs import logbook


def trace_of(columns):
    return Trace.from_arrays(columns["time_s"], columns["speed_mps"], columns["grade"])


def by_the_second(seed, scale=1.0):
    columns = logbook.trip(seed)
    return MeasuredTrip.of_steps(trace_of(columns), scale * columns["battery_kw"][1:] / 3600)


def error_on_a_new_trip(vehicle):
    columns = logbook.trip(99)
    return abs(
        drive_trace(trace_of(columns), vehicle).energy_kj / 3600 / logbook.total_kwh(columns) - 1
    )


def test_power_by_the_second_finds_the_road_load():
    fit = fit_vehicle([by_the_second(seed) for seed in range(6)], "ev-hatch", payload_kg=0)
    assert fit.parameters["rolling_coefficient"] == pytest.approx(logbook.ROLLING, rel=0.15)
    assert fit.parameters["drag_coefficient"] == pytest.approx(logbook.DRAG, rel=0.1)
    assert fit.median_error < 0.01
    assert error_on_a_new_trip(fit.vehicle) < 0.01 < 0.1 < error_on_a_new_trip("ev-hatch")
    assert not any(key.startswith(("climate", "payload")) for key in fit.parameters)


def test_a_wrong_trip_is_shown_and_does_not_bend_the_fit():
    trips = [*(by_the_second(seed) for seed in range(5)), by_the_second(5, scale=1.8)]
    fit = fit_vehicle(trips, "ev-hatch")
    assert error_on_a_new_trip(fit.vehicle) < 0.02
    assert fit.summary()["trips"][-1]["error"] == pytest.approx(1 / 1.8 - 1, abs=0.02)


def test_a_held_out_prediction_owes_nothing_to_its_own_trip():
    fits = [
        fit_vehicle([by_the_second(0, scale), by_the_second(1), by_the_second(2)], "ev-hatch")
        for scale in (1.0, 1.1)
    ]
    assert fits[1].trips[0].held_out_kj == pytest.approx(fits[0].trips[0].held_out_kj, rel=0.005)


def test_one_speed_cannot_tell_rolling_from_drag():
    trace = Trace.from_arrays([0, 600], 22.0)
    trips = [MeasuredTrip.of_total(trace, kwh) for kwh in (2.3, 2.31, 2.29, 2.3, 2.32, 2.28)]
    fit = fit_vehicle(trips, "ev-hatch")
    assert ("rolling_coefficient", "drag_coefficient") in fit.confounded
    assert "motor.regen_efficiency" in fit.summary()["undetermined"]
    assert fit.parameters["motor.regen_efficiency"] == 0.84
    assert fit.median_error < 0.01


def test_heating_is_found_from_the_airs_temperature(tmp_path):
    true, logs = load_vehicle("ev-hatch").with_values({"climate.heat_loss_w_per_k": 200}), []
    for seed, air_c in enumerate([-15, -8, 0, 5, 12, 18, -3, 15]):
        trace = trace_of(columns := logbook.trip(seed, 500 + 200 * seed))
        columns["energy_kwh"] = drive_trace(trace, true, temperature_c=air_c).table()["energy_kwh"]
        columns["ambient_c"] = np.full(len(trace.time_s), air_c)
        del columns["battery_kw"]
        logs.append(logbook.write(tmp_path / f"{seed}.csv", columns))
    fit = fit_vehicle(logs, "ev-hatch")
    assert fit.parameters["climate.heat_loss_w_per_k"] == pytest.approx(200, rel=0.15)
    assert not fit.estimates["climate.cooling_cop"].determined
    assert fit.vehicle.environment.temperature_c is None


def test_an_engine_is_fitted_to_a_table_of_litres(tmp_path):
    true, lines = load_vehicle("truck").with_values({"engine.efficiency": [[0, 0.38]]}), []
    for seed in range(6):
        columns = logbook.trip(seed)
        del columns["battery_kw"]
        trace = read_trace(logbook.write(tmp_path / f"Day {seed}.csv", columns))
        litres = drive_trace(trace, true.with_payload(700 * seed)).figures()["fuel_l"]
        lines.append(f"day {seed};{litres:.4f};{700 * seed}".replace(".", ","))
    (tmp_path / "totals.txt").write_text("\n".join(["Trip;Fuel (L);payload_kg", *lines]))
    trips = read_measured_trips(sorted(tmp_path.glob("*.csv")), totals=tmp_path / "totals.txt")
    fit = fit_vehicle(trips, "truck")
    assert fit.median_error < 0.02 < 0.1 < fit.summary()["median_error_before"]
    assert 0.36 < fit.parameters["engine.efficiency"] < 0.42


@pytest.mark.parametrize("scale", [0.1, 8.0])
@pytest.mark.parametrize("preset", ["ev-hatch", "ugv"])
def test_absurd_measurements_leave_the_vehicle_physical(preset, scale):
    with pytest.warns(NavsimWarning, match="check their unit|impossible measurements"):
        fit = fit_vehicle([by_the_second(seed, scale) for seed in range(3)], preset)
    vehicle = fit.vehicle
    assert 0.003 <= vehicle.rolling_coefficient <= 0.15
    assert 0.15 <= vehicle.drag_coefficient <= 1.3
    assert 0.6 <= vehicle.driveline.efficiency <= 0.99
    assert all(0 < share <= 0.98 for _, share in vehicle.motor.regen_efficiency)
    assert 0 <= vehicle.accessories_w <= 0.2 * vehicle.power_w
    assert vehicle.mass_kg <= vehicle.gross_mass_kg


def forms_of(kw):
    running = np.cumsum(np.r_[0, kw[1:]]) / 3600
    return {
        "Battery Power [W]": kw * 1000,
        "battery_kw": -kw,
        "energy_kwh": 1234 + running,
        "Energy (Wh)": np.round(running * 100) * 10,
        "battery_kwh": 40 - running,
        "energy_wh": kw / 3.6,
        "total_energy_kj": np.full(len(kw), running[-1] * 3600),
        "energy_used_kwh": np.r_[np.full(len(kw) - 1, math.nan), running[-1]],
    }


@pytest.mark.parametrize("name", forms_of(np.ones(3)))
def test_a_measurement_may_take_many_forms(tmp_path, name):
    columns = logbook.trip(1)
    expected_kj = logbook.total_kwh(columns) * 3600
    columns[name] = forms_of(columns.pop("battery_kw"))[name]
    with collect_warnings() as warnings:
        fit = fit_vehicle(logbook.write(tmp_path / "log.csv", columns), "ev-hatch")
    assert sum(trip.measured_kj for trip in fit.trips) == pytest.approx(expected_kj, rel=0.005)
    assert any("sign is reversed" in w for w in warnings) == name.startswith("battery_kw")
    assert any("each row's own" in w for w in warnings) == (name == "energy_wh")
    is_total = name.startswith(("total", "energy_used"))
    assert (fit.median_error is None) == is_total == any("hold out" in w for w in warnings)


def test_units_may_stand_in_a_row_of_their_own(tmp_path):
    (tmp_path / "log.csv").write_text(
        "time;speed;pack power\ns;km/h;kW\n0;50;9\n1;50;7,2\n2;50;3,6"
    )
    [trip] = read_measured_trips([tmp_path / "log.csv"])
    assert trip.used == pytest.approx([0.002, 0.001])


def test_dropouts_and_spikes_are_left_out(tmp_path):
    columns = logbook.trip(2, 1200)
    columns["battery_kw"][100:200], columns["battery_kw"][700] = math.nan, 65535
    with collect_warnings() as warnings:
        fit = fit_vehicle(logbook.write(tmp_path / "log.csv", columns), "ev-hatch")
    assert [("101 s have no" in w, "impossible" in w) for w in warnings] == [(1, 0), (0, 1)]
    assert error_on_a_new_trip(fit.vehicle) < 0.03


def test_charging_in_a_pause_is_not_counted(tmp_path):
    first, second = logbook.trip(1), logbook.trip(2)
    expected_kj = (logbook.total_kwh(first) + logbook.total_kwh(second)) * 3600
    for start_s, columns in ((1.7e9, first), (1.7e9 + 9000, second)):
        columns["energy_kwh"] = forms_of(columns.pop("battery_kw"))["energy_kwh"]
        columns["time_s"] += start_s
    both = {name: np.r_[first[name], second[name]] for name in first}
    np.savetxt(
        tmp_path / "day.csv",
        np.column_stack([*both.values()]),
        "%.5f",
        ",",
        header=",".join(both),
        comments="",
    )
    with pytest.warns(NavsimWarning, match="the log pauses"):
        fit = fit_vehicle(tmp_path / "day.csv", "ev-hatch")
    assert sum(trip.measured_kj for trip in fit.trips) == pytest.approx(expected_kj, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "scale", "message"),
    [
        ("soc", 1, "log.csv: has no measurement to fit; add a column battery_kw"),
        ("battery_kw", math.nan, "has no measurement to fit"),
        ("battery_kw", 0, "come to 0 times"),
        ("battery_kw", 1000, "check their unit"),
        ("energy_kwh", 1e-6, "is a running total"),
        ("fuel_l", 1, "measures fuel, but ev-hatch is electric"),
    ],
)
@pytest.mark.filterwarnings("ignore::navcore.NavsimWarning")
def test_a_log_that_cannot_be_fitted_says_why(tmp_path, name, scale, message):
    columns = logbook.trip(1)
    columns[name] = columns.pop("battery_kw") * scale
    with pytest.raises(InputError, match=message):
        fit_vehicle(logbook.write(tmp_path / "log.csv", columns), "ev-hatch")


def test_a_log_cannot_be_given_twice(tmp_path):
    log = logbook.write(tmp_path / "log.csv", logbook.trip(1))
    with pytest.raises(InputError, match="given twice"):
        fit_vehicle([log, log], "ev-hatch")


def test_a_slow_counter_that_is_reset_for_each_outing_stays_a_counter(tmp_path):
    rows = [
        f"{7200 * n + 30 * k},{10 * (0 < k < 20)},{k / 25}" for n in range(8) for k in range(21)
    ]
    (tmp_path / "log.csv").write_text("\n".join(["time_s,speed_mps,energy_kwh", *rows]))
    with collect_warnings():
        [trip] = read_measured_trips([tmp_path / "log.csv"])
    assert np.nansum(trip.used) == pytest.approx(8 * 0.8)


def noisy_totals(scales):
    traces = [trace_of(logbook.trip(seed)) for seed in range(len(scales))]
    return [
        MeasuredTrip.of_total(trace, scale * drive_trace(trace, "ev-hatch").energy_kj / 3600)
        for trace, scale in zip(traces, scales, strict=True)
    ]


def test_a_vehicle_that_is_right_is_not_fitted_to_the_noise(tmp_path):
    with pytest.warns(NavsimWarning, match="so none of its change is kept"):
        fit = fit_vehicle(noisy_totals([1.05, 0.95, 1.05, 0.95]), "ev-hatch")
    fit.save(tmp_path / "car.yaml", "ev-hatch")
    trace = trace_of(logbook.trip(99))
    saved, given = (
        drive_trace(trace, car).energy_kj for car in (tmp_path / "car.yaml", "ev-hatch")
    )
    assert saved == given
    assert (fit.kept_share, fit.median_error) == (0, pytest.approx(0.05, abs=1e-3))
    assert fit_vehicle([by_the_second(seed) for seed in range(3)], "ev-hatch").kept_share == 1


@pytest.mark.filterwarnings("ignore::navcore.NavsimWarning")
def test_no_fit_is_worse_on_held_out_trips_than_the_given_vehicle():
    noise = np.random.default_rng(0).normal(1.02, 0.05, (6, 4))
    fits = [fit_vehicle(noisy_totals(scales), "ev-hatch") for scales in noise]
    assert all(fit.median_error <= fit.median_error_before for fit in fits)
    assert len({fit.kept_share for fit in fits}) > 2


def test_each_trip_carries_the_load_in_its_log(tmp_path):
    logs = []
    for seed in range(4):
        trace = trace_of(columns := logbook.trip(seed))
        laden = load_vehicle("ev-van").with_payload(400 * seed)
        columns["energy_kwh"] = drive_trace(trace, laden).table()["energy_kwh"]
        columns["payload_t"] = np.full(len(trace.time_s), 0.4 * seed)
        del columns["battery_kw"]
        logs.append(logbook.write(tmp_path / f"{seed}.csv", columns))
    with collect_warnings() as warnings:
        fit = fit_vehicle(logs, "ev-van")
    assert fit.median_error_before < 0.001
    assert "payload_kg" not in fit.parameters
    assert not any("payload" in warning for warning in warnings)
    with pytest.warns(NavsimWarning, match="not used: payload_t"):
        read_trace(logs[1])


def test_a_load_that_changes_counts_by_distance_and_gives_way_to_the_totals(tmp_path):
    loads = {0: 1000, 75: 200}
    rows = [f"{1000 + t},10,5,{loads.get(t, '')}" for t in range(101)]
    (log := tmp_path / "a.csv").write_text(
        "\n".join(["time_s,speed_mps,battery_kw,payload_kg", *rows])
    )
    with pytest.warns(NavsimWarning, match="taken as 800 kg"):
        assert read_measured_trips([log])[0].payload_kg == pytest.approx(800)
    (totals := tmp_path / "totals.csv").write_text("trip,energy_kwh,payload_kg\na,0.2,50")
    assert read_measured_trips([log], totals=totals)[0].payload_kg == 50
