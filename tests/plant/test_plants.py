"""The interface, and what sets the plants apart."""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import welch

from navcore.errors import InputError
from navcore.kernels.threads import set_threads
from plant import Plants, load_vehicle
from plant.dynamics.roughness import CELL_M, roughness_tile
from plant.records import OK, ROLLED_OVER
from terrain.heights import Terrain, level_ground
from terrain.surfaces.surface import Surface
from tests.plant.rigs import DYNAMIC, KINDS, G, hills, on_slope, run, tour


def same(first, second):
    return all(
        np.array_equal(first[name], second[name], equal_nan=True) for name in first.dtype.names
    )


def mixed_fleet(each=10):
    plants = Plants(hills())
    for kind in KINDS:
        for name in ("hmmwv", "ev-van"):
            plants.add(name, kind, np.linspace(200, 400, each), 300, np.linspace(-3, 3, each))
    return plants


@pytest.mark.parametrize("dt_s", [0.25, 5.0])
def test_the_kinematic_plant_drives_an_exact_circle(dt_s):
    plants = Plants()
    plants.add("hmmwv", speed_mps=5.0)
    plants.states["steer_rad"] = 0.3
    state = run(plants, 30, dt_s, steer_rad=0.3)
    radius = 3.3 / math.tan(0.3)
    angle = 150 / radius
    expected = (radius * math.sin(angle), radius * (1 - math.cos(angle)), 150)
    assert (state["x_m"], state["y_m"], state["distance_m"]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("heading", [0.0, math.pi, 2.0])
def test_acceleration_is_met_on_any_slope(kind, heading):
    plants = on_slope("hmmwv", kind, 0.2, heading)
    assert run(plants, 4, accel_mps2=1.0)["speed_mps"] == pytest.approx(4, abs=0.1)
    assert run(plants, 3, accel_mps2=0.0)["speed_mps"] == pytest.approx(4, abs=0.1)
    assert run(plants, 7, accel_mps2=-1.0)["speed_mps"] == pytest.approx(0, abs=0.005)


@pytest.mark.parametrize("kind", KINDS)
def test_reverse_brakes_first_and_then_backs_up(kind):
    plants = on_slope("ev-van", kind, 0.0, speed_mps=4.0)
    assert run(plants, 2, accel_mps2=1.0, reverse=True)["speed_mps"] == pytest.approx(2, abs=0.15)
    assert run(plants, 4)["speed_mps"] == pytest.approx(-2, abs=0.35)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("command", [{"accel_mps2": 9.0}, {"pedals": True, "throttle": 1.0}])
def test_top_speed_and_steering_are_limited(kind, command):
    plants = on_slope("ugv", kind, 0.0)
    assert run(plants, 20, **command)["speed_mps"] == pytest.approx(8, abs=0.1)
    assert run(plants, 0.25, steer_rad=9.0)["steer_rad"] == pytest.approx(0.25)
    assert run(plants, 1, accel_mps2=-3.0, throttle=0.0)["steer_rad"] == pytest.approx(0.55)


@pytest.mark.parametrize("kind", KINDS)
def test_without_brakes_it_rolls_back(kind):
    state = run(on_slope("sedan", kind, 0.1), 4, pedals=True)
    assert state["speed_mps"] == pytest.approx(-4 * G * (0.1 - 0.007) / 1.005 / 1.019, rel=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_attitude_follows_iso_8855(kind):
    uphill = run(on_slope("hmmwv", kind, 0.2), 2)
    left_side_up = run(on_slope("hmmwv", kind, 0.2, -math.pi / 2), 2)
    assert uphill["pitch_rad"] == pytest.approx(-math.atan(0.2), abs=0.03)
    assert uphill["g_along_mps2"] == pytest.approx(G * math.sin(math.atan(0.2)), rel=1e-3)
    assert left_side_up["roll_rad"] == pytest.approx(math.atan(0.2), abs=0.03)
    assert uphill["z_m"] == pytest.approx(0.2 * (uphill["x_m"] - 2000), abs=0.01)


def test_what_a_plant_does_not_model_is_absent():
    for kind, absent in zip(KINDS, [2, 1, 0, 0], strict=True):
        plants = on_slope("sedan", kind, 0.0, speed_mps=10.0)
        run(plants, 1, steer_rad=0.1)
        present = [name in plants.report(0) for name in ("load_transfer", "tire_use")]
        assert present == [False] * absent + [True] * (2 - absent)


@pytest.mark.parametrize("kind", ["planar", "full"])
def test_load_transfer_in_a_steady_turn(kind):
    state = run(on_slope("hmmwv", kind, 0.0, speed_mps=10.0), 8, steer_rad=0.1)
    rigid = state["speed_mps"] * state["yaw_rate_rps"] / G / 1.2264
    assert 0.98 < state["load_transfer"] / rigid < (1.02 if kind == "planar" else 1.1)


@pytest.mark.parametrize(("kind", "status"), [("planar", OK), ("full", ROLLED_OVER)])
def test_a_truck_lifts_its_inner_wheels_and_only_full_rolls(kind, status):
    plants = on_slope("truck", kind, 0.0, speed_mps=20.0, grip=1.2)
    lightest = math.inf
    for _ in range(100):
        state = run(plants, 0.05, steer_rad=0.25)
        lightest = min(lightest, plants.wheels(0)["load_n"].min())
    assert (lightest, state["status"]) == (0, status)


@pytest.mark.parametrize("kind", DYNAMIC)
def test_slippery_ground_loses_grip(kind):
    def cornering(grip):
        plants = Plants(level_ground(Surface.uniform(grip=grip)))
        plants.add("sedan", kind, speed_mps=12.0)
        return run(plants, 6, steer_rad=0.1)

    dry, icy = cornering(0.9), cornering(0.15)
    assert dry["tire_use"] < 0.5 < 1 < icy["tire_use"]
    assert 0.1 * G < icy["speed_mps"] * icy["yaw_rate_rps"] < 0.16 * G


@pytest.mark.parametrize("kind", DYNAMIC)
def test_pedals_spin_and_lock_the_wheels(kind):
    vehicle = load_vehicle("ev-van").with_values({"brakes.anti_lock": False})
    plants = on_slope(vehicle, kind, 0.0, speed_mps=10.0, grip=0.2)
    state = run(plants, 1, pedals=True, throttle=1.0)
    assert plants.wheels(0)["rim_mps"][-1] > 2 * state["speed_mps"]
    assert plants.wheels(0)["rim_mps"][0] == pytest.approx(state["speed_mps"], rel=0.01)
    assert run(plants, 2, throttle=0.0, brake=1.0)["speed_mps"] > 5
    assert not plants.wheels(0)["rim_mps"].any()


@pytest.mark.parametrize("kind", KINDS)
def test_planes_and_a_raster_are_the_same_ground(kind):
    raster, planes = on_slope("hmmwv", kind, 0.25, 1.0), Plants(planes=True)
    planes.add("hmmwv", kind, 4000, 4000, 1.0)
    planes.planes[0] = (2000, 0, 0, 0.25, 0, math.nan, math.nan)
    ends = [run(plants, 5, accel_mps2=1.0, steer_rad=0.2) for plants in (raster, planes)]
    for name in ("x_m", "y_m", "z_m", "roll_rad"):
        assert ends[0][name] == pytest.approx(ends[1][name], abs=1e-6)
    assert raster.ledgers["source_j"] == pytest.approx(planes.ledgers["source_j"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_flat_raster_changes_nothing(kind):
    fleets = [Plants(), Plants(Terrain.from_array(np.zeros((50, 50)), 10.0).ground())]
    for plants in fleets:
        plants.add("hmmwv", kind, 200, 200)
        tour(plants, 10)
    assert same(fleets[0].states, fleets[1].states)


def test_a_vehicle_drives_the_same_alone_in_a_fleet_and_on_any_threads():
    fleets = [mixed_fleet(), mixed_fleet()]
    for threads, plants in zip((1, 3), fleets, strict=True):
        set_threads(threads)
        tour(plants, 3)
    assert same(fleets[0].states, fleets[1].states)
    alone = Plants(hills())
    alone.add("ev-van", "full", 400, 300, 3)
    tour(alone, 3)
    assert same(alone.ledgers, fleets[0].ledgers[-1:])


def test_a_saved_fleet_resumes_exactly():
    plants, other = mixed_fleet(2), mixed_fleet(1)
    tour(plants, 3)
    other.restore(plants.save())
    tour(plants, 3), tour(other, 3)
    assert same(plants.states, other.states)
    assert same(plants.ledgers, other.ledgers)


@pytest.mark.parametrize("kind", KINDS)
def test_a_reused_slot_starts_afresh(kind):
    used, fresh = mixed_fleet(1), Plants(hills())
    tour(used, 3)
    used.remove(7)
    left_at = used.states[7].copy()
    run(used, 1)
    assert same(used.states[7], left_at)
    assert used.add("ugv", kind, 250, 250).tolist() == [7]
    fresh.add("ugv", kind, 250, 250)
    tour(used, 3), tour(fresh, 3)
    assert same(used.ledgers[7], fresh.ledgers[0])


@pytest.mark.parametrize("kind", KINDS)
def test_placing_keeps_the_ledger_and_books_no_climb(kind):
    plants = on_slope("hmmwv", kind, 0.2)
    run(plants, 3, accel_mps2=1.0)
    climbed_j = plants.ledgers["climb_j"][0]
    plants.place(0, 5000, 4000, 0.0)
    assert run(plants, 3, accel_mps2=0.0)["x_m"] == pytest.approx(5000, abs=0.02)
    assert plants.ledgers["climb_j"][0] == pytest.approx(climbed_j, abs=200)


def test_full_crawls_out_of_a_ditch_that_it_is_pitched_into():
    """The line between its axles points downhill, while the front wheels meet the far bank."""
    profile = np.interp(np.arange(60), [20, 24, 27], [0, -1.4, 0])
    plants = Plants(Terrain.from_array(np.tile(profile, (20, 1))).ground())
    # The two banks make 44°, so the usual tail would ground.
    plants.add(load_vehicle("hmmwv").with_values({"departure_angle_deg": 54}), "full", 15, 10)
    for _ in range(500):
        run(plants, 0.05, accel_mps2=1.0 - plants.states["speed_mps"])
    assert plants.states["x_m"][0] > 32


def test_roughness_has_the_spectrum_of_its_class():
    frequency, density = welch(roughness_tile("c"), 1 / CELL_M, nperseg=1024, detrend=False)
    band = (frequency > 0.1) & (frequency < 1)
    level_m3 = (density.mean(axis=0) * (frequency / 0.1) ** 2)[band].mean()
    assert level_m3 == pytest.approx(256e-6, rel=0.1)


def test_rougher_ground_heats_the_dampers():
    def damped_j(roughness):
        plants = on_slope("hmmwv", "full", 0.0, speed_mps=10.0, roughness=roughness)
        run(plants, 20)
        return plants.ledgers["damper_j"][0]

    assert damped_j(None) < 1
    assert damped_j("c") == pytest.approx(4 * damped_j("b"), rel=0.05)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda plants: plants.add("hmmwv", "ful"), "did you mean 'full'"),
        (lambda plants: plants.add("hmmwv", x_m=math.nan), "not a finite number"),
        (lambda plants: plants.add("hmmwv", x_m=[1, 2], y_m=[1, 2, 3]), "lists of one length"),
        (lambda plants: plants.place(3, 0, 0, 0), "no slot 3"),
        (lambda plants: plants.step(0), "the step is 0"),
        (lambda plants: Plants(grip=0), "grip is 0"),
        (lambda plants: Plants(roughness="z"), "not an ISO 8608 class"),
        (
            lambda plants: plants.restore(mixed_fleet(1).save()),
            "vehicle types that this batch lacks",
        ),
    ],
)
def test_misuse_is_refused(misuse, message):
    with pytest.raises(InputError, match=message):
        misuse(Plants())


def test_the_slippery_patch_example(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "slippery_patch.py"))
    log = example["drive"]()
    off_m = np.abs(np.hypot(log["x_m"] - 100, log["y_m"] - 100) - 40)
    before = slice(np.argmax(log["grip"] < 0.9))
    assert off_m[before].max() < 0.5 < 1.5 < off_m.max()
    assert log["tire_use"][before].max() < 0.5 < 1 < log["tire_use"].max()
    assert off_m[-1] < 0.5
    example["plot"](log, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").stat().st_size > 10_000
