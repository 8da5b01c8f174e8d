import json
import math
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plant.vehicle
from navcore.errors import InputError
from plant import Plants, Vehicle, load_vehicle
from plant.records import DIVERGED
from plant.vehicle import PRESETS
from tests.plant.rigs import run

COURIER = Path(__file__).parent / "data" / "courier_v1.yaml"


def from_text(tmp_path, text):
    path = tmp_path / "mine.yaml"
    path.write_text(text)
    return load_vehicle(path)


def test_hmmwv_limits():
    hmmwv = load_vehicle("HMMWV")
    assert hmmwv.max_grade() == pytest.approx(0.68, abs=0.01)
    assert hmmwv.static_stability_factor == pytest.approx(1.226, abs=0.001)
    assert hmmwv.tip_limit() == pytest.approx(0.824, abs=0.001)
    assert hmmwv.slope_limit(grip=2.0, tip_margin=0.5) == pytest.approx(0.613, abs=0.001)
    laden = hmmwv.with_payload(4672 - 2676)
    assert laden.max_grade() == pytest.approx(0.40, abs=0.01)
    assert laden.static_stability_factor < 1.0
    assert math.hypot(hmmwv.turning_radius_m, 3.3) == pytest.approx(7.62, abs=0.2)


def test_weak_brakes_limit_the_descent():
    weak = load_vehicle("hmmwv").with_values(
        {"brakes": {"front_torque_nm": 900, "rear_torque_nm": 300}}
    )
    angle = math.atan(weak.max_grade())
    spare_n = 2400 / 0.47 + weak.weight_n * (0.015 * math.cos(angle) - math.sin(angle))
    assert spare_n == pytest.approx(0.03 * weak.weight_n * math.cos(angle))


@pytest.mark.parametrize("name", PRESETS)
def test_every_number_in_a_preset_says_what_kind_it_is(name):
    text = (Path(plant.vehicle.__file__).parent / "presets" / f"{name}.yaml").read_text()
    numbered = [line for line in text.splitlines() if re.search(r"[:-] \[*\d", line.split("#")[0])]
    assert len(numbered) > 20
    assert all(re.search("# (published|model value|estimate)", line) for line in numbered)


@pytest.mark.parametrize("source", [*PRESETS, COURIER])
def test_json_holds_the_whole_vehicle(source):
    vehicle = load_vehicle(source).with_payload(100)
    assert Vehicle.checked(json.loads(vehicle.model_dump_json()), "sent") == vehicle


def test_a_short_file_gets_sensible_defaults():
    courier = load_vehicle(COURIER)
    assert (courier.name, courier.mass_kg, courier.capacity_j) == ("courier", 2100, 45.5 * 3.6e6)
    assert 4 < courier.length_m < 5.5
    assert 1.0 < courier.static_stability_factor < 1.5
    assert 0.25 < courier.max_grade() < 0.45
    assert 35 < courier.max_speed_mps < 56


def test_a_file_extends_a_preset(tmp_path):
    mine = from_text(tmp_path, "extends: hmmwv\nPayload_kg: 500\nengine:\n  power_w: 238000\n")
    hmmwv = load_vehicle("hmmwv")
    assert (mine.name, mine.mass_kg, mine.tyres) == ("mine", 3176, hmmwv.tyres)
    assert mine.launch_force_n == pytest.approx(2 * hmmwv.launch_force_n)


def test_words_may_be_spelt_as_people_do(tmp_path):
    mine = from_text(
        tmp_path, "version: '1'\nextends: Sedan\nroad_class: Taxi\ndriveline: {drive: AWD}"
    )
    assert (mine.road_class, mine.driveline.drive) == ("taxi", "all")


def test_the_reference_tells_derived_keys_from_required_ones():
    defaults = {knob.key: knob.default for knob in Vehicle.knobs("v.")}
    assert (defaults["v.curb_mass_kg"], defaults["v.tyres.radius_m"]) == ("required", "derived")


def test_an_extension_may_change_the_powertrain(tmp_path):
    electric = from_text(tmp_path, "extends: hmmwv\nmotor: {power_w: 150000}\n")
    assert electric.is_electric
    assert electric.driveline.drive == "all"
    curved = from_text(tmp_path, "extends: sedan\nengine: {torque_curve: [[800, 90], [5000, 100]]}")
    assert curved.power_w == pytest.approx(100 * 5000 * math.tau / 60)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "extends: hmmwv\nmass_kg: 3000",
            "line 2: mass_kg: unknown key; did you mean 'curb_mass_kg'",
        ),
        ("extends: hmmwv\ncurb_mass_kg: -5", "line 2: curb_mass_kg: should be greater"),
        ("motor: {power_w: 5e4}", "curb_mass_kg: is missing"),
        ("curb_mass_kg: 900\nmotor: {}", "motor.power_w: is missing"),
        ("curb_mass_kg: 900", "give one powertrain"),
        ("curb_mass_kg: heavy\nengine: {power_w: 5e4}", "curb_mass_kg: should be a valid number"),
        ("curb_mass_kg: 1500\nengine: {power_w: 110}", "engine.power_w is too little"),
        ("extends: hmwv", "did you mean 'hmmwv'"),
        ("extends: hmmwv\nversion: 2", "version: is of the newer format 2"),
        ("extends: hmmwv\npayload_kg: 5000", "payload_kg is past the 1996 kg"),
        ("extends: hmmwv\nwheelbase_m: 3300", "wheelbase_m: should be less"),
        ("extends: hmmwv\ncg_height_m: 2.5", "cg_height_m is above height_m"),
        ("extends: hmmwv\ncg_to_front_axle_m: 3.4", "cg_to_front_axle_m must lie"),
        ("extends: hmmwv\nmax_steer_rad: 35", "max_steer_rad: should be less"),
        ("extends: hmmwv\ndriveline: {gears: [1, 2]}", "gears must fall"),
        ("extends: sedan\nengine: {efficiency: [[0, 35]]}", "not per cent"),
        ("extends: sedan\nengine: {stall_rpm: 9000}", "stall_rpm must lie on the torque curve"),
        ("extends: sedan\ntyres: {coefficients: {FNOMIN: 4000}}", "PCX1 is missing"),
        ("extends: sedan\ntyres: {file: none.tir}", "none.tir: no such tyre file"),
        (
            "extends: sedan\nsuspension: {front_rate_npm: 30}",
            "suspension.front_rate_npm is too soft",
        ),
        ("extends: sedan\nyaw_inertia_kgm2: 2", "yaw_inertia_kgm2 does not fit"),
    ],
)
def test_an_implausible_vehicle_names_the_field(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        from_text(tmp_path, text)


def test_an_unknown_preset_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'ev-van'"):
        load_vehicle("ev_van")


VALUES = st.one_of(
    st.floats(-7, 9).map(lambda power: 10**power),
    st.sampled_from(
        [0, -1, None, "x", True, [], [1], [[1, 2]], [[0, 0], [1, 0]], {}, {"a": 1}, 10**400]
    ),
)


@settings(max_examples=400)
@given(
    base=st.sampled_from([{"extends": "hmmwv"}, {"extends": "ugv"}, {"curb_mass_kg": 1200}]),
    key=st.sampled_from([knob.key for knob in Vehicle.knobs()]),
    value=VALUES,
)
def test_any_value_is_refused_or_drives(base, key, value):
    data = {"engine": {"power_w": 8e4}} if "extends" not in base else {}
    section = data = {**data, **base}
    *path, last = key.split(".")
    for name in path:
        section = section.setdefault(name, {})
    section[last] = value
    plants = Plants()
    try:
        vehicle = load_vehicle(Vehicle.checked(data, "file"))
    except InputError:
        return
    for kind in ("kinematic", "planar", "full"):
        plants.add(vehicle, kind)
    run(plants, 1, accel_mps2=1.0, steer_rad=0.1)
    assert DIVERGED not in plants.states["status"]
