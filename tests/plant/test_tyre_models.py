"""LuGre, the belt and the aligning moment, against closed forms."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad

from navcore.errors import InputError
from plant import Plants, Tyre, load_vehicle
from plant.records import DIVERGED, OK
from plant.vehicle import PRESETS
from tests.plant.rigs import (
    DYNAMIC,
    G,
    car,
    command_wildly,
    hills,
    imbalance,
    on_flat_track,
    on_slope,
    run,
    slope,
    tour,
    understeer_deg_per_g,
)

SMALL = Path(__file__).parents[2] / "examples" / "tyre.tir"
MODELS = {
    "lugre": {"tyres.lugre": True},
    "belt": {"tyres.belt": True},
    "all": {
        "tyres.lugre": True,
        "tyres.belt": True,
        "tyres.aligning": True,
        "suspension.front_geometry": {"camber_deg": [[-0.1, 1], [0.1, -2]], "roll_centre_m": 0.1},
    },
}


def rig(vehicle, speed_mps, kind="planar", grip=0.8, **command):
    """Its centre of gravity is so low that the loads hardly shift."""
    plants = on_slope(
        vehicle.with_values({"cg_height_m": 0.01}), kind, 0.0, 0, speed_mps, grip=grip
    )
    run(plants, 0.005, 0.005, torques=True, **command)
    return plants


def patch_friction(stiffness, friction, slip_mps, sliding_mps, rim_mps, patch_m):
    """The mean force of bristles that pass through the patch: rim · dz/dx = slip - rate · z."""
    sigma = 2 * stiffness / patch_m
    rate = sigma * sliding_mps / friction
    if rim_mps == 0:
        return sigma * slip_mps / rate
    total, _ = quad(lambda x: slip_mps / rate * -math.expm1(-rate * x / rim_mps), 0, patch_m)
    return sigma * total / patch_m


@pytest.mark.parametrize("belt", [False, True])
@pytest.mark.parametrize("speed", [3.0, 25.0])
@pytest.mark.parametrize(
    ("brake_nm", "tan_alpha"), [(100, 0), (700, 0), (2400, 0), (0, 0.01), (0, 0.3), (500, 0.05)]
)
def test_lugre_settles_on_its_closed_form(belt, speed, brake_nm, tan_alpha):
    lugre = {"patch_m": 0.2, "sliding_share": 0.6, "stribeck_mps": 6.0, "viscous_spm": 0.002}
    lugre |= {"static_ratio": 1.1, "stribeck_exponent": 0.5}
    vehicle = car(tyres__lugre=lugre, tyres__belt=belt, tyres__load_sensitivity=0)
    plants = rig(vehicle, speed, brake_torque_nm=[brake_nm, brake_nm, 0, 0])
    wheel = on_flat_track(plants, speed, -speed * tan_alpha, 1.5)[-1, 0]
    slips_mps = np.array([wheel["rim_mps"] - speed, speed * tan_alpha])
    sliding = np.hypot(*slips_mps)
    friction = 1.1 * 0.8 * (0.6 + 0.4 * math.exp(-math.sqrt(sliding / 6.0)))
    expected = [
        patch_friction(stiffness, friction, slip, sliding, wheel["rim_mps"], 0.2) + 0.002 * slip
        for stiffness, slip in zip((25, 9.1), slips_mps, strict=True)
    ]
    measured = np.array([wheel["force_x_n"], wheel["force_y_n"]]) / wheel["load_n"]
    error = np.hypot(*(measured - expected)) / np.hypot(*expected)
    print(f"lugre: {error:.1e}")
    assert error < 0.001
    assert (wheel["rim_mps"] == 0) == (brake_nm == 2400)


@pytest.mark.parametrize("grip", [0.3, 0.9])
@pytest.mark.parametrize("lugre", [True, {"sliding_share": 0.9}])
def test_lugre_reaches_the_grip_that_routes_assume(grip, lugre):
    def peak(vehicle):
        plants = rig(vehicle, 20.0, grip=grip)
        slips = grip * np.array([0.2, 0.35, 0.5])
        wheels = (on_flat_track(plants, 20.0, -20.0 * slip, 0.5)[-1, 0] for slip in slips)
        return max(wheel["force_y_n"] / wheel["load_n"] for wheel in wheels)

    assert peak(car(tyres__lugre=lugre)) == pytest.approx(peak(car()), rel=0.03)


def time_constant_s(forces, dt_s):
    """Of a rise from 0, read where it passes 63%."""
    times = dt_s * np.arange(len(forces) + 1)
    return np.interp(1 - 1 / math.e, np.r_[0, forces / forces[-1]], times)


@pytest.mark.parametrize("kind", ["bicycle", "planar"])
@pytest.mark.parametrize(("speed", "length_m"), [(10.0, 0.6), (30.0, 0.6), (20.0, 1.2)])
def test_the_belt_builds_side_force_with_its_time_constant(kind, speed, length_m):
    plants = rig(car(tyres__belt={"lateral_m": length_m}), speed, kind)
    forces = on_flat_track(plants, speed, -0.002 * speed, 0.6)["force_y_n"][:, 0]
    error = time_constant_s(forces, 0.005) / (length_m / speed) - 1
    print(f"belt across: {error:.2%}")
    assert abs(error) < 0.01


@pytest.mark.parametrize("speed", [10.0, 30.0])
def test_the_belt_builds_braking_force_with_its_own_time_constant(speed):
    plants = rig(car(tyres__belt={"longitudinal_m": 0.3}, rolling_coefficient=0.0005), speed)
    plants.dynamics.chassis["corners"]["rim_mass_kg"] = 1e4  # the rig holds the wheels' speed too
    wheels, forces = plants.dynamics.bodies["wheels"], np.zeros(300)
    wheels["slip_x"] = 0.0
    for tick in range(300):
        wheels["rim_mps"], wheels["slip_mps"] = 0.999 * speed, -0.001 * speed
        forces[tick] = on_flat_track(plants, speed, 0.0, 0.001, 0.001)["force_x_n"][0, 0]
    error = time_constant_s(forces, 0.001) / (0.3 / speed) - 1
    print(f"belt along: {error:.2%}")
    assert abs(error) < 0.01


def test_a_belt_under_more_load_takes_longer():
    plants = rig(car(tyres__belt={"lateral_m": 0.6}), 10.0)
    plants.dynamics.chassis["corners"]["static_n"] /= 1.5
    forces = on_flat_track(plants, 10.0, -0.02, 0.9)["force_y_n"][:, 0]
    assert time_constant_s(forces, 0.005) == pytest.approx(1.5 * 0.06, rel=0.01)


@pytest.mark.parametrize("kind", DYNAMIC)
@pytest.mark.parametrize("model", ["lugre", "belt"])
def test_a_transient_model_keeps_the_linear_understeer(kind, model):
    vehicle = car().with_values(MODELS[model])
    measured = understeer_deg_per_g(vehicle, kind, steer_rad=0.001)
    assert measured == pytest.approx(vehicle.understeer_deg_per_g, abs=0.1)


@pytest.mark.parametrize("kind", DYNAMIC)
def test_trail_adds_the_understeer_of_axles_moved_back(kind):
    trail_m, ahead_m, behind_m = 0.04, 1.115, 1.605
    front, rear = (behind_m + trail_m) / behind_m / 9.1, (ahead_m - trail_m) / ahead_m / 9.1 / 2.03
    vehicles = car(), car(tyres__aligning={"trail_m": trail_m})
    without, measured = (understeer_deg_per_g(each, kind, 0.001) for each in vehicles)
    added = math.degrees(front - rear) - car().understeer_deg_per_g
    assert measured - without == pytest.approx(added, rel=0.03)


def test_the_aligning_moment_peaks_and_is_gone_when_the_tyre_slides():
    plants = rig(car(tyres__aligning=True), 20.0)
    slips = [0.001, 0.07, 0.2, 0.35]
    wheels = np.array([on_flat_track(plants, 20.0, -20 * slip, 0.2)[-1, 0] for slip in slips])
    moments = wheels["aligning_nm"]
    assert moments[0] / wheels["force_y_n"][0] == pytest.approx(-0.09 * 0.326, rel=0.01)
    assert moments[1] < moments[2] < moments[3] == 0


TRAIL = {"QBZ1": 10.0, "QCZ1": 1.2, "QDZ1": 0.1, "QDZ2": -0.01, "QEZ1": -1.5, "LTR": 0.9}


@pytest.mark.parametrize("tan_alpha", [0.01, 0.08, 0.3])
def test_a_tyre_file_gives_its_own_trail(tmp_path, tan_alpha):
    lines = "".join(f"{key} = {value}\n" for key, value in TRAIL.items())
    (tmp_path / "t.tir").write_text(f"{SMALL.read_text()}[ALIGNING_COEFFICIENTS]\n{lines}")
    (tmp_path / "car.yaml").write_text("extends: sedan\ntyres: {file: t.tir, aligning: true}")
    plants = rig(load_vehicle(tmp_path / "car.yaml"), 20.0, grip=1.0)
    wheel = on_flat_track(plants, 20.0, -20 * tan_alpha, 0.3)[-1, 0]
    load, x = wheel["load_n"] / 4000, 10 * tan_alpha
    trail_m = 0.326 * 0.9 * load * (0.1 - 0.01 * (load - 1)) / math.hypot(1, tan_alpha)
    trail_m *= math.cos(1.2 * math.atan(x + 1.5 * (x - math.atan(x))))
    assert wheel["aligning_nm"] == pytest.approx(-trail_m * wheel["force_y_n"], rel=0.01)


def test_real_tyre_files_have_a_usual_trail_and_camber_stiffness(shared_data):
    for path in sorted((shared_data / "vehicles/tyres").glob("*.tir")):
        tyre = Tyre.read(path)
        assert 0.05 < tyre.trail_radii(tyre.formula.nominal_n) < 0.15, path
        assert 0 < tyre.camber_stiffness(tyre.formula.nominal_n) < 1.5, path


@pytest.mark.parametrize("kind", DYNAMIC)
@pytest.mark.parametrize("model", MODELS)
def test_a_braked_vehicle_holds_still_on_these_tyres(kind, model):
    plants = Plants(slope(0.3))
    for name in ("sedan", "truck", "ugv"):
        vehicle = load_vehicle(name).with_values(MODELS[model])
        plants.add(vehicle, kind, 4000, 4000, np.arange(4) * 1.1)
    run(plants, 8, 1.0, pedals=True, brake=1.0)
    settled = plants.states.copy()
    run(plants, 20, 1.0)
    crept_m = np.hypot(*(plants.states[axis] - settled[axis] for axis in ("x_m", "y_m")))
    assert crept_m.max() < 1e-3
    assert (plants.states["status"] == OK).all()


@pytest.mark.parametrize("kind", DYNAMIC)
@pytest.mark.parametrize("model", MODELS)
def test_these_tyres_keep_the_ledger_and_about_the_energy(kind, model):
    plants = Plants(hills())
    for name in PRESETS:
        plants.add(name, kind, 300, 300, 0.5)
        plants.add(load_vehicle(name).with_values(MODELS[model]), kind, 300, 300, 0.5)
    tour(plants, 20)
    assert max(abs(imbalance(ledger)) for ledger in plants.ledgers) < 0.01
    spent_j = plants.ledgers["source_j"]
    assert spent_j[1::2] == pytest.approx(spent_j[::2], rel=0.05)


@pytest.mark.parametrize("model", MODELS)
def test_anti_lock_works_on_these_tyres(model):
    plants = on_slope(car().with_values(MODELS[model]), "full", 0.0, speed_mps=25.0, grip=0.5)
    run(plants, 1, pedals=True, brake=1.0)
    assert plants.wheels(0)["slip_ratio"].min() > -0.3
    assert 1 < run(plants, 8)["distance_m"] / (25**2 / (2 * 0.5 * G)) < 1.25


@settings(max_examples=40)
@given(
    seed=st.integers(0, 1000),
    kind=st.sampled_from(DYNAMIC),
    name=st.sampled_from(PRESETS),
    model=st.sampled_from(list(MODELS)),
)
def test_wild_commands_never_diverge_or_make_energy(seed, kind, name, model):
    random, vehicle = np.random.default_rng(seed), load_vehicle(name).with_values(MODELS[model])
    plants = on_slope(vehicle, kind, random.uniform(0, 0.4), grip=random.uniform(0.1, 1.2))
    for _ in range(10):
        command_wildly(plants, random)
        run(plants, 1, 1.0)
    ledger = plants.ledgers[0]
    assert plants.states["status"][0] != DIVERGED
    assert ledger["source_j"] > ledger["climb_j"] + ledger["kinetic_j"]


def test_a_plain_vehicle_is_the_same_beside_a_detailed_one():
    alone, mixed = Plants(hills()), Plants(hills())
    for plants in (alone, mixed):
        plants.add("sedan", "full", 300, 300)
    mixed.add(car().with_values(MODELS["all"]), "full", 300, 300)
    tour(alone, 3), tour(mixed, 3)
    assert alone.dynamics.details is None  # so the other models are not even compiled
    assert alone.states["x_m"][0] == mixed.states["x_m"][0] != mixed.states["x_m"][1]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"tyres.lugre": True, "tyres.file": "t.tir"}, "lugre and a .tir file"),
        ({"tyres.lugre.sigma0": 40}, "tyres.lugre.sigma0: unknown key"),
        ({"tyres.belt.lateral_m": 600}, "tyres.belt.lateral_m: should be less"),
        ({"tyres.aligning": "maybe"}, "tyres.aligning: should be a valid dictionary"),
        ({"tyres.camber_stiffness": 1.0}, "camber_stiffness needs wheels that lean"),
    ],
)
def test_a_faulty_tyre_model_is_named(values, message):
    with pytest.raises(InputError, match=message):
        car().with_values(values)
