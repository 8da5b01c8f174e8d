"""The manoeuvres' figures, against closed forms and the linear single-track model."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import signal
from typer.testing import CliRunner

from navcore import InputError
from navsim import Order, Recording, load_vehicle, run_manoeuvre, run_study
from navsim.manoeuvres.course import body_ends_m, clearance_m, lanes_of
from navsim.manoeuvres.lane_change import LaneChange
from navsim.manoeuvres.options import ManoeuvreOptions
from plant.vehicle import PRESETS
from service.cli import app

G = 9.81
SEDAN = load_vehicle("sedan")


def figures(*arguments, **options):
    return run_manoeuvre(*arguments, **options).figures


def with_ratio(ratio):
    """The axle with the stiffer tyres also grips more."""
    tyres = {
        "tyres.rear_stiffness_ratio": ratio,
        "tyres.rear_grip_ratio": 1.1 if ratio > 1 else 0.9,
    }
    return SEDAN.with_values(tyres)


@pytest.mark.parametrize(("ratio", "direction"), [(1.6, "left"), (1.6, "Right"), (0.85, "left")])
def test_the_circles_gradients_are_the_linear_models(ratio, direction):
    front = SEDAN.tyres.cornering_stiffness
    found = figures("steady-circle", with_ratio(ratio), "bicycle", direction=direction)
    gradient = 1 / front - 1 / (front * ratio)
    gradients = np.array([found["understeer_deg_per_g"], found["sideslip_deg_per_g"]])
    expected = np.degrees([gradient, -1 / (front * ratio)])
    print(f"circle: gradients within {abs(gradients / expected - 1).max():.1%}")
    assert gradients == pytest.approx(expected, rel=0.05)
    speed_mps = found["characteristic_speed_mps" if ratio > 1 else "critical_speed_mps"]
    assert speed_mps == pytest.approx(math.sqrt(SEDAN.wheelbase_m * G / abs(gradient)), rel=0.03)
    assert found["limit"] == ("understeer" if ratio > 1 else "oversteer")
    for point in found["points"][:6]:
        assert point["speed_mps"] ** 2 / 100 / G == pytest.approx(point["lateral_g"], rel=0.01)


def test_a_small_circle_is_measured_once_the_vehicle_is_on_it():
    truck = load_vehicle("haul-truck").with_payload(90_000)
    found, tyres = figures("steady-circle", truck, "bicycle"), truck.tyres
    rear_deg_per_g = math.degrees(1 / (tyres.cornering_stiffness * tyres.rear_stiffness_ratio))
    assert found["radius_m"] < 4 * truck.wheelbase_m
    assert found["sideslip_deg_per_g"] == pytest.approx(-rear_deg_per_g, rel=0.15)


def test_the_circle_ends_at_the_grip_or_where_the_wheels_lift(tmp_path):
    result = run_manoeuvre("steady-circle", "sedan", "planar", grip=0.2)
    result.save(tmp_path / "circle.png")
    ice = result.figures
    assert np.asarray(Image.open(tmp_path / "circle.png")).std() > 5
    assert (0.16 < ice["max_lateral_g"] <= 0.2, ice["roll_deg_per_g"]) == (True, None)
    tall = SEDAN.with_values({"cg_height_m": 1.3})
    found = figures("steady-circle", tall, "full", radius_m=40)
    assert (found["limit"], found["roll_deg_per_g"] > 0) == ("rollover", True)
    assert 0.7 < found["max_lateral_g"] / tall.static_stability_factor < 1
    rolling = figures("steady-circle", "sedan", "kinematic", radius_m=20)
    assert (abs(rolling["understeer_deg_per_g"]) < 1e-3, rolling["max_lateral_g"]) == (True, None)


def linear_step(vehicle, speed, times, steering):
    """Yaw rate and lateral acceleration, with side forces that lag by the relaxation length."""
    mass, inertia, length = vehicle.curb_mass_kg, vehicle.yaw_inertia_kgm2, vehicle.wheelbase_m
    a = vehicle.cg_to_front_axle_m
    b, rate = length - a, speed / vehicle.tyres.relaxation_m
    front, rear = np.multiply(vehicle.cornering_stiffnesses, (b, a)) * mass * G / length
    system = [
        [0, -speed, 1 / mass, 1 / mass],
        [0, 0, a / inertia, -b / inertia],
        [-rate * front / speed, -rate * front * a / speed, -rate, 0],
        [-rate * rear / speed, rate * rear * b / speed, 0, -rate],
    ]
    outputs = [[0, 1, 0, 0], [0, 0, 1 / mass, 1 / mass]]
    model = system, [[0], [0], [rate * front], [0]], outputs, [[0], [0]]
    return signal.lsim(model, steering, times)[1].T


def test_a_small_step_has_the_linear_models_response():
    result = run_manoeuvre("step-steer", "sedan", "bicycle", lateral_mps2=0.5, direction="right")
    found, table = result.figures, result.table
    assert found["lateral_mps2"] == pytest.approx(0.5, rel=0.005)
    times = np.arange(0, 6, 0.001)
    steering = np.interp(times, table["time_s"], -table["steer_rad"])
    half_s = times[np.argmax(steering > found["steer_rad"] / 2)]
    responses = linear_step(SEDAN, 100 / 3.6, times, steering)
    assert found["yaw_gain_per_s"] == pytest.approx(responses[0, -1] / steering[-1], rel=0.02)
    for name, shares in zip(("yaw", "lateral"), responses / responses[:, -1:], strict=True):
        expected = times[np.argmax(shares > 0.9)] - half_s, times[shares.argmax()] - half_s
        times_s = found[f"{name}_response_time_s"], found[f"{name}_peak_time_s"]
        late_s = abs(np.subtract(times_s, expected)).max()
        over = abs(found[f"{name}_overshoot_percent"] - (100 * shares.max() - 100))
        print(f"step, {name}: times within {late_s:.3f} s, overshoot within {over:.1f} points")
        assert late_s <= 0.02
        assert over <= 1.5


def test_a_vehicle_that_spins_has_no_steady_figures():
    found = figures("step-steer", with_ratio(0.6), "planar", steer_rad=0.05)
    assert (found["settled"], found["yaw_gain_per_s"], found["yaw_response_time_s"]) == (
        False,
        None,
        None,
    )
    assert found["peak_sideslip_deg"] > 30
    with pytest.raises(InputError, match="no step settles sedan at 12 m/s²"):
        figures("step-steer", "sedan", "planar", lateral_mps2=12)


@given(st.floats(-8, 130), st.floats(-2, 5), st.floats(-0.3, 0.3), st.sampled_from([1, 2]))
def test_clearance_agrees_with_points_along_the_body(x, y, heading, part):
    lanes, (tail, nose) = lanes_of(part, SEDAN.width_m, 1), body_ends_m(SEDAN)
    points = np.linspace(tail, nose, 500)[:, None] + 0.5j * SEDAN.width_m * np.linspace(-1, 1, 200)
    points = complex(x, y) + np.exp(1j * heading) * points
    gaps = [math.inf]
    for lane in lanes:
        across = points.imag[(points.real > lane.from_m) & (points.real < lane.to_m)]
        gaps += [*(across - lane.right_m), *(lane.left_m - across)]
    found = clearance_m(lanes, SEDAN, *np.array([[x], [y], [heading]]))
    assert found == pytest.approx(min(gaps), abs=0.02)


def test_the_courses_have_the_standards_sizes():
    one, two = (np.array(lanes_of(part, 2.0, 1)) for part in (1, 2))
    assert one[:, :2].tolist() == [[0, 15], [45, 70], [95, 125]]
    assert one[:, 3] - one[:, 2] == pytest.approx([2.45, 2.65, 2.85])
    assert two[:, :2].tolist() == [[0, 12], [25.5, 36.5], [49, 61]]
    assert two[:, 3] - two[:, 2] == pytest.approx([2.45, 3, 3])
    assert (one[1, 2] - one[0, 2], two[1, 2] - two[0, 3]) == pytest.approx((3.5, 1))


def test_the_lane_change_passes_on_asphalt_and_not_on_ice():
    left, right = (figures("lane-change", direction=side) for side in ("left", "right"))
    for name in ("clearance_m", "peak_lateral_mps2", "peak_roll_deg"):
        assert left[name] == pytest.approx(right[name], rel=1e-3)
    assert (left["passed"], left["exit_speed_mps"]) == (True, pytest.approx(80 / 3.6, rel=0.01))
    ice = figures("lane-change", grip=0.15)
    assert (ice["passed"], ice["clearance_m"] < 0, ice["peak_lateral_mps2"] < 0.16 * G) == (
        False,
        True,
        True,
    )


@pytest.mark.validate
def test_the_limit_passes_and_a_little_more_does_not():
    limit = figures("lane-change", "sedan", "planar", part=2, find_limit=True)
    assert (limit["passed"], 55 < 3.6 * limit["highest_speed_mps"] < 85) == (True, True)
    assert limit["exit_speed_mps"] < limit["speed_mps"] - 0.5
    faster_mps = limit["highest_speed_mps"] + 0.3
    assert not figures("lane-change", "sedan", "planar", part=2, speed_mps=faster_mps)["passed"]


def test_the_search_for_the_limit_finds_where_runs_stop_passing(monkeypatch):
    course = LaneChange(SEDAN, "planar", ManoeuvreOptions(find_limit=True))
    monkeypatch.setattr(course, "figures", lambda speed_mps: {"passed": speed_mps < limit_mps})
    for limit_mps in (3.0, 30.0, 99.0):
        found_mps = course.prepared(lambda run: run.speed_mps).speed_mps
        assert 0 <= min(limit_mps, SEDAN.max_speed_mps) - found_mps <= 0.1


def test_a_stop_has_the_closed_forms_figures():
    bare = SEDAN.with_values({"drag_coefficient": 1e-3})
    found = figures("braking", bare, "kinematic", pedal=0.3, speed_mps=20)
    inertial_kg = bare.curb_mass_kg + 4 * bare.tyres.spin_inertia_kgm2 / bare.tyres.radius_m**2
    decel = (0.3 * bare.brake_force_n + bare.rolling_coefficient * bare.weight_n) / inertial_kg
    expected = {"mean_deceleration_mps2": decel, "stopping_distance_m": 200 / decel}
    for name, value in (expected | {"stopping_time_s": 20 / decel}).items():
        assert found[name] == pytest.approx(value, rel=0.005)
    locking = bare.with_values({"brakes.anti_lock": False})
    skid, held = (figures("braking", each, "planar", grip=0.5) for each in (locking, bare))
    assert (skid["locked_wheels"], held["locked_wheels"]) == (4, 0)
    assert skid["mean_deceleration_mps2"] < held["mean_deceleration_mps2"] < 0.51 * G


def test_split_grip_turns_the_car_to_the_dry_side_and_a_controller_may_steer():
    result = run_manoeuvre("braking", split_grip=0.2)
    even = [figures("braking", speed_mps=80 / 3.6, grip=grip) for grip in (0.9, 0.2)]
    distance_m = result.figures["stopping_distance_m"]
    assert even[0]["stopping_distance_m"] < distance_m < even[1]["stopping_distance_m"]
    assert (result.table["heading_rad"][-1] > 0, even[0]["peak_yaw_deg"] < 1e-6) == (True, True)
    assert (result.table["fl_grip"][-1], result.table["fr_grip"][-1]) == (0.9, 0.2)

    def keep_straight(seen):
        return Order(steer_rad=-0.05 * seen.y_m - 0.8 * seen.heading_rad)

    helped = figures("braking", split_grip=0.2, controller=lambda: keep_straight)
    assert helped["lateral_deviation_m"] < result.figures["lateral_deviation_m"] / 2
    assert helped["mean_deceleration_mps2"] > 2


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("slalom", {}, "choose from steady-circle"),
        ("braking", {"radius_m": 30}, "braking has no use for radius_m"),
        ("braking", {"speed_mps": 80}, "reaches 50; give a lower one, in m/s"),
        ("braking", {"plant": "bicycle", "split_grip": 0.2}, "no left and right wheels"),
        ("step-steer", {"steer_rad": 1}, "the lock of sedan"),
        ("step-steer", {"steer_rad": 0.1, "lateral_mps2": 2}, "contradict"),
        ("steady-circle", {"radius_m": 3}, "turns no tighter than 4.3 m"),
    ],
)
def test_what_cannot_be_driven_is_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        run_manoeuvre(name, **options)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("steady-circle", marks=pytest.mark.validate),
        "step-steer",
        "lane-change",
        "braking",
    ],
)
def test_the_command_gives_figures_a_plot_a_table_and_a_recording(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outputs = ["--out", "a.png", "--out", "a.csv", "--record", "a.navrec", "--json"]
    ran = CliRunner().invoke(
        app, ["manoeuvre", name, "--vehicle", "ev-van", "--payload", "800", *outputs]
    )
    assert ran.exit_code == 0, ran.output
    found, laden = json.loads(ran.stdout), load_vehicle("ev-van").with_payload(800)
    assert found.items() >= {"manoeuvre": name, "plant": "full", "rolled_over": False}.items()
    assert np.asarray(Image.open("a.png")).std() > 5
    table, recorded = (
        np.genfromtxt("a.csv", names=True, delimiter=","),
        Recording("a.navrec").table(),
    )
    assert recorded["rl_load_n"] == pytest.approx(table["rl_load_n"], rel=1e-6)
    loads_n = sum(table[f"{wheel}_load_n"][0] for wheel in ("fl", "fr", "rl", "rr"))
    assert loads_n == pytest.approx(laden.weight_n, rel=1e-3)


def test_a_study_sweeps_a_manoeuvre(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "base: {manoeuvre: braking, vehicle: sedan, plant: planar, speed_mps: 20}\n"
        "grid: {grip: [0.4, 0.8], vehicle.brakes.anti_lock: [true, false]}\n"
    )
    results = run_study(tmp_path / "s.yaml", jobs=1)
    cases = results.tables()["cases"]
    alone = figures("braking", "sedan", "planar", speed_mps=20, grip=0.4)
    assert cases["stopping_distance_m"][0] == alone["stopping_distance_m"]
    assert (cases["locked_wheels"][:2], any(cases["best"]), results.savings) == ([0, 4], False, {})
    page = (results.folder / "report.html").read_text()
    assert ("stopping distance m" in page, "Figures against grip" in page, "kWh" in page) == (
        True,
        True,
        False,
    )


@pytest.mark.validate
@pytest.mark.filterwarnings("ignore:the steering took")
@pytest.mark.parametrize("vehicle", PRESETS)
@pytest.mark.parametrize("load", [0, 1])
def test_every_preset_drives_every_manoeuvre(vehicle, load):
    own = load_vehicle(vehicle)
    own = own.with_payload(load * (own.gross_mass_kg - own.curb_mass_kg))
    circle = figures("steady-circle", own)
    assert circle["max_lateral_g"] < min(0.9, own.static_stability_factor)
    assert figures("step-steer", own)["settled"]
    assert figures("lane-change", own, speed_mps=min(10, 0.8 * own.max_speed_mps))["passed"]
    assert figures("braking", own)["stopping_distance_m"] > 0
