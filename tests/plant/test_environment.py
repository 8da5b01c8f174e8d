"""The weather's effect on the energy model, against closed forms and published tables."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore import InputError, NavsimWarning
from navsim import Trace, drive_trace
from plant import Environment, Plants, Vehicle, load_vehicle
from plant.energy.model import air_at, drag_force_n
from plant.energy.setup import energy_model, ledger_kj
from terrain import Terrain
from tests.plant.rigs import KINDS, SINKS, run

HATCH_AREA_M2 = 0.33 * 2.5122
VAN = {"curb_mass_kg": 2200, "length_m": 5.9, "height_m": 2.6, "engine": {"power_w": 110e3}}


def in_weather(vehicle, **keys):
    return load_vehicle(vehicle).with_environment(Environment(**keys))


def ledger(vehicle, speed_mps=20.0, seconds=600, **keys):
    return drive_trace(Trace.from_arrays([0, seconds], speed_mps), vehicle, **keys).ledger_kj


@pytest.mark.parametrize(
    ("height_m", "temperature_c", "density_kgpm3"),
    [(0, 15, 1.225), (1000, 8.5, 1.112), (3000, -4.5, 0.909), (5000, -17.5, 0.736)],
)
def test_the_air_is_as_dense_as_the_standard_atmosphere(height_m, temperature_c, density_kgpm3):
    model = energy_model(in_weather("ev-hatch", temperature_c=temperature_c))
    drag_n = drag_force_n(model, 20.0, air_at(model, height_m, 1.0, 0.0))
    assert drag_n == pytest.approx(0.5 * density_kgpm3 * HATCH_AREA_M2 * 400, rel=0.005)


def test_a_fixed_density_holds_at_any_height_and_temperature():
    model = energy_model(in_weather("ev-hatch", temperature_c=-20, air_density_kgpm3=1.1))
    drag_n = drag_force_n(model, 20.0, air_at(model, 3000.0, 1.0, 0.0))
    assert drag_n == pytest.approx(0.5 * 1.1 * HATCH_AREA_M2 * 400)


@pytest.mark.parametrize(
    ("from_deg", "squared_mps2"), [(90, 30**2), (270, 10**2), (0, 20 * math.hypot(20, 10))]
)
@pytest.mark.parametrize("kind", KINDS)
def test_every_plant_meets_the_wind_and_the_thin_air(kind, from_deg, squared_mps2):
    plants = Plants(Terrain.from_array(np.full((2, 2), 2000.0), 4000.0).ground())
    plants.add(in_weather("ev-hatch", wind=(10, from_deg)), kind, 100.0, 100.0, 0.0, 20.0)
    metres = run(plants, 10)["distance_m"]
    density_kgpm3 = 1.2 * 79_495 / 101_325  # the standard pressure at 2,000 m
    expected_n = 0.5 * density_kgpm3 * HATCH_AREA_M2 * squared_mps2
    assert plants.ledgers["drag_j"][0] / metres == pytest.approx(expected_n, rel=0.005)


@pytest.mark.parametrize("kind", KINDS)
def test_a_parked_vehicle_heats_and_the_storm_does_not_move_it(kind):
    plants = Plants()
    plants.add(in_weather("ev-van", temperature_c=-10, wind=(40, 90)), kind)
    assert run(plants, 20)["distance_m"] < 0.01
    booked = ledger_kj(plants.ledgers)
    standing = ledger("ev-van", 0.0, 20, temperature_c=-10)
    assert booked["source_kj"] == pytest.approx(standing["source_kj"], rel=0.005)
    assert sum(booked.get(f"{name}_kj", 0) for name in SINKS.split()) == pytest.approx(
        booked["source_kj"], rel=0.005
    )
    plants.restart(0, 0.0, 0.0, 0.0)
    assert plants.ledgers["climate_j"][0] == plants.ledgers["warm_up_j"][0] == 0


@given(
    st.floats(0, 50), st.floats(0, 360), st.floats(0, 40), st.floats(-4, 4), st.floats(-400, 3000)
)
def test_no_wind_makes_drag_negative(wind, from_deg, speed, heading, z_m):
    model = energy_model(in_weather("truck", wind=(wind, from_deg)))
    drag_n = drag_force_n(model, speed, air_at(model, z_m, math.cos(heading), math.sin(heading)))
    assert drag_n >= 0


def test_heating_is_the_cabins_loss_and_its_warming_up():
    cabin = {"climate.heat_loss_w_per_k": 100, "climate.heat_capacity_j_per_k": 50e3}
    car = load_vehicle("ev-hatch").with_values(cabin)
    cold, ready = (ledger(car, 0.0, 7200, temperature_c=-2, preconditioned=p) for p in (0, 1))
    assert cold["warm_up_kj"] == pytest.approx(50 * 20)  # 21 °C, less 3 K from sun and people
    assert ready["climate_kj"] == pytest.approx((100 * 20 + 125) * 7.2)
    assert cold["climate_kj"] == pytest.approx(ready["climate_kj"] + cold["warm_up_kj"])
    assert cold["accessories_kj"] == pytest.approx(cold["climate_kj"] + 250 * 7.2)
    assert ledger(car)["climate_kj"] == 0


def test_a_heat_pump_saves_most_in_mild_cold():
    pump = load_vehicle("ev-van").with_values({"climate.heater": "Heat pump"})
    shares = [
        ledger(pump, temperature_c=c)["climate_kj"]
        / ledger("ev-van", temperature_c=c)["climate_kj"]
        for c in (5, -10, -25)
    ]
    assert 0.3 < shares[0] < 0.5 < shares[1] < 0.8
    assert shares[2] == pytest.approx(1)


def test_energy_is_least_in_mild_weather():
    used = [ledger("ev-hatch", 12.0, temperature_c=c)["source_kj"] for c in range(-20, 41, 10)]
    assert (np.sign(np.diff(used)) == [-1, -1, -1, -1, 1, 1]).all()


def test_an_engine_heats_for_free_but_starts_cold():
    cold, ready = (ledger("sedan", temperature_c=-7, preconditioned=p) for p in (False, True))
    assert ready["climate_kj"] == pytest.approx(150 * 0.6)
    assert 0.05 < load_vehicle("sedan").fuel_l(cold["source_kj"] - ready["source_kj"]) < 0.15


def test_a_cold_battery_recovers_and_pulls_less():
    descent, sprint = Trace.from_arrays([0, 60], 20, -0.1), Trace.from_arrays([0, 13], [0, 28])
    cold, warm = ({"temperature_c": -20, "preconditioned": p} for p in (False, True))
    recovered = [
        drive_trace(descent, "ev-hatch", **k).figures()["recovered_kj"] for k in (cold, warm)
    ]
    assert recovered[0] <= 0.05 * 70 * 60 < recovered[1] / 3
    assert [miss.cause for miss in drive_trace(sprint, "ev-hatch", **cold).misses] == ["power"]
    assert not drive_trace(sprint, "ev-hatch", **warm).misses


def test_a_worn_battery_empties_sooner_on_the_same_energy():
    trace = Trace.from_arrays([0, 600], 25)
    new, worn = (drive_trace(trace, "ev-van", battery_health=h).figures() for h in (1, 0.8))
    assert worn["energy_kj"] == new["energy_kj"]
    assert 0.9 - worn["final_charge"] == pytest.approx((0.9 - new["final_charge"]) / 0.8)
    with pytest.warns(NavsimWarning, match="has an engine, so battery_health"):
        drive_trace(trace, "sedan", battery_health=0.8)


@pytest.mark.parametrize(("state", "grip", "rolling"), [("wet", 0.6, 0.011), ("Snow", 0.3, 0.021)])
def test_water_and_snow_take_grip_and_add_rolling(state, grip, rolling):
    plants = Plants(grip=0.9)
    plants.add(in_weather("ev-hatch", road_state=state), "kinematic", speed_mps=10.0)
    found = run(plants, 1)
    assert (found["grip"], found["rolling"]) == pytest.approx((grip, rolling))


@given(st.floats(-50, 60), st.sampled_from(["ugv", "ev-van", "hmmwv"]), st.floats(400, 4000))
def test_any_temperature_leaves_power_to_drive_with(temperature_c, preset, loss_w_per_k):
    draughty = load_vehicle(preset).with_values({"climate.heat_loss_w_per_k": loss_w_per_k})
    assert energy_model(in_weather(draughty, temperature_c=temperature_c)).pull_n[20] > 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"wind": "10"}, "two numbers"),
        ({"wind": "270,10"}, "speed comes first"),
        ({"wind": (5, math.nan)}, "bearing"),
        ({"temperature_c": 293}, "temperature_c: should be less than or equal to 60"),
        ({"battery_health": 80}, "battery_health: should be less than or equal to 1"),
        ({"road_state": "icy"}, "'dry', 'wet' or 'snow'"),
    ],
)
def test_impossible_weather_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        Environment(**keys)


def test_the_fuel_picks_the_engine():
    petrol, diesel = Vehicle(**VAN), Vehicle(**VAN, fuel="Diesel")
    assert (petrol.fuel, petrol.engine.fuel_j_per_l) == ("petrol", 32e6)
    assert (diesel.fuel, diesel.engine.fuel_j_per_l) == ("diesel", 35.8e6)
    assert diesel.engine.torque_curve[-1][0] < 4500 < petrol.engine.torque_curve[-1][0]
    assert max(nm for _, nm in diesel.engine.torque_curve) == pytest.approx(340, rel=0.05)
    litres = [v.fuel_l(ledger(v)["source_kj"]) for v in (diesel, petrol)]
    assert 0.7 < litres[0] / litres[1] < 0.9
    assert diesel.amounts(35.8e3) == pytest.approx(
        {"energy_kwh": 35.8 / 3.6, "fuel_l": 1, "co2_kg": 10.18 / 3.7854}, rel=1e-3
    )
    assert Vehicle(**VAN | {"engine": {"power_w": 110e3, "fuel": "diesel"}}) == diesel
    assert petrol.with_values({"fuel": "diesel"}).engine == diesel.engine
    assert Vehicle(extends="sedan", fuel="diesel").engine.torque_curve[-1][0] < 4500
    assert Vehicle(**VAN | {"curb_mass_kg": 9000}).fuel == "diesel"


def test_a_description_from_before_fuels_keeps_its_engine():
    stored = load_vehicle("hmmwv").model_dump(exclude={"fuel", "climate", "environment"})
    assert Vehicle(**stored) == load_vehicle("hmmwv")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"extends": "ev-van", "fuel": "diesel"}, "fuel goes with an engine"),
        ({"extends": "sedan", "fuel": "coal"}, "'petrol' or 'diesel'"),
        ({"extends": "sedan", "climate": {"heater": "heat_pump"}}, "heater goes with a motor"),
    ],
)
def test_a_fuel_or_heater_that_cannot_be_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        Vehicle(**keys)


def test_a_file_extends_another(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "van.yaml").write_text("extends: ev-van\ncurb_mass_kg: 2900\n")
    (tmp_path / "more/worn.yaml").write_text("extends: ../van.yaml\nbattery: {capacity_kwh: 60}\n")
    expected = load_vehicle(tmp_path / "van.yaml").with_values({"battery.capacity_kwh": 60})
    found = load_vehicle(tmp_path / "more/worn.yaml")
    assert found.model_dump() == expected.model_dump() | {"name": "worn"}
    (tmp_path / "van.yaml").write_text("extends: more/worn.yaml\n")
    with pytest.raises(InputError, match="in a circle"):
        load_vehicle(tmp_path / "van.yaml")
