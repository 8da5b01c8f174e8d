"""Scenarios with plants, with controllers, and on a raster."""

import math
from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasterio import Affine

from navcore.errors import InputError
from navsim.loading import open_episode
from tests.openscenario.writing import (
    LENGTH_M,
    at,
    change_lane,
    event,
    follow,
    on_lane,
    run_file,
    save,
    scenario,
    speed,
    teleport,
    vehicle,
    world,
)
from tests.roadnet.opendrive import maps
from tests.roadnet.opendrive.maps import X

BRAKING = Path(__file__).parents[2] / "examples" / "scenarios" / "braking.xosc"
DRIVER = X.ObjectController(X.Controller(name="any"))
ACTIVATE = X.PrivateAction(X.ActivateControllerAction(longitudinal=True, lateral=False))


def braking(plant, road, friction):
    run = run_file(BRAKING, plant=plant, values={"Road": road, "Friction": friction})
    stop_m = run.place("Ego")[0] - run.place("Ego", run.times("Brake")[0])[0]
    print(
        f"{plant}, {road}, friction {friction}: stops in {stop_m:.1f} m", run.report["collisions"]
    )
    return stop_m, run.report


def test_a_stop_that_is_safe_on_the_flat_ends_in_a_collision_down_a_wet_hill():
    scripted_m, scripted = braking("scripted", "descent", 0.7)
    dry_m, dry = braking("planar", "flat", 1)
    wet_m, wet = braking("planar", "flat", 0.7)
    hill_m, hill = braking("planar", "descent", 0.7)
    assert [len(each["collisions"]) for each in (scripted, dry, wet, hill)] == [0, 0, 0, 1]
    assert dry_m == pytest.approx(scripted_m, abs=1.5)
    # No tyre can stop it sooner than this, and the driver leaves a tenth of the grip unused.
    angle = math.atan(0.12)
    least_m = (80 / 3.6) ** 2 / (2 * 9.81 * (0.63 * math.cos(angle) - math.sin(angle)))
    assert dry_m < wet_m < least_m < hill_m < 1.25 * least_m
    assert dry["shortfalls"] == []
    assert [(each["entity"], each["cause"]) for each in hill["shortfalls"]] == [("Ego", "braking")]


@pytest.mark.parametrize("plant", ["kinematic", "bicycle", "planar", "full"])
@pytest.mark.parametrize("lane", [-1, 2])
def test_a_plant_follows_a_gentle_script_at_about_the_same_energy(play, plant, lane):
    events = (
        event(1, speed(20, "linear", "rate", 1)),
        event(8, change_lane(-1 if lane < 0 else 1, value=5)),
    )
    text = scenario({"A": at(400, 15, lane)}, *events, stop=20)
    profiles = X.elevationProfile(X.elevation(b=0.03)) + X.lateralProfile(X.superelevation(a=-0.04))
    road_map = maps.straight(900, profiles, shape=X.arc(curvature=1 / 300))
    ideal, real = play(text, road_map), play(text, road_map, plant=plant)
    assert real.report["shortfalls"] == []
    assert math.dist(ideal.place(), real.place()) < 1.5
    assert real.track()["z_m"][-1] == pytest.approx(ideal.track()["z_m"][-1], abs=0.1)
    energy = [run.report["summary"]["energy_kj"] for run in (ideal, real)]
    assert energy[1] == pytest.approx(energy[0], rel=0.08)
    assert not np.isnan(real.track()["steer_rad"]).any()


def test_the_driver_slows_for_a_curve_and_the_report_says_so(play):
    turn = X.PrivateAction(X.RoutingAction(X.AcquirePositionAction(on_lane(90, -1, "north"))))
    run = play(
        scenario({"A": at(90, 20, 1, "west") + turn}, stop=12), maps.crossroads(), plant="planar"
    )
    assert run.track()["speed_mps"].min() < math.sqrt(0.9 * 9.81 * 12)
    assert run.place()[0] == pytest.approx(2, abs=0.3)
    assert run.report["shortfalls"][0]["cause"] == "cornering"


def test_a_step_in_speed_is_a_target_and_a_teleport_moves_the_plant(play):
    events = event(1, speed(30)), event(15, teleport(on_lane(1500, -3)))
    run = play(scenario({"A": at(0, 10)}, *events, stop=16), plant="planar")
    assert 10 < run.track()["speed_mps"][40] < 16
    assert run.place() == pytest.approx((1530, -10), abs=1.5)
    assert [each["cause"] for each in run.report["shortfalls"]] == ["power"]


@pytest.mark.parametrize("speed_mps", [6, -2])
def test_a_plant_follows_a_trajectory_forwards_and_backwards(play, speed_mps):
    arc = X.Clothoid(world(50, 0, h=0), curvature=0.05, length=70)
    text = scenario({"A": speed(speed_mps) + follow(arc)})
    assert math.dist(play(text).place(), play(text, plant="planar").place()) < 0.5


def test_heights_come_from_a_raster(play, tmp_path):
    east = np.arange(-100, 700, 5.0) + 2.5
    profile = {"width": len(east), "height": 40, "count": 1, "dtype": "float64"}
    with rasterio.open(
        tmp_path / "dem.tif", "w", transform=Affine(5, 0, -100, 0, -5, 100), **profile
    ) as out:
        out.write(np.tile(200 + 0.08 * east, (40, 1)), 1)
    with pytest.warns(UserWarning, match="coordinate system"):
        run = play(scenario({"A": at(100, 20)}), maps.straight(600), dem=str(tmp_path / "dem.tif"))
    assert run.track()["z_m"] == pytest.approx(200 + 0.08 * run.track()["x_m"], abs=0.2)


def test_a_flat_map_is_laid_on_an_even_slope(play):
    run = play(scenario({"A": at(100, 20)}), maps.straight(600), values={"scenario.grade": -0.1})
    assert run.track()["z_m"] == pytest.approx(-0.1 * run.track()["x_m"])
    assert run.track()["pitch_rad"] == pytest.approx(math.atan(0.1))


@pytest.mark.parametrize("plant", ["scripted", "planar"])
def test_an_active_controller_stops_for_what_is_in_its_lane(play, plant):
    init = {"A": at(0, 25) + ACTIVATE, "Beside": at(80, 0, -2), "B": at(200)}
    text = scenario(init, entities={"A": vehicle() + DRIVER}, stop=30)
    run = play(text, plant=plant)
    assert 1 < 200 - LENGTH_M - run.place()[0] < 4
    assert run.report["collisions"] == []
    assert len(play(text, plant=plant, controllers=False).report["collisions"]) == 1


def test_an_overridden_brake_stops_the_vehicle_until_it_is_let_go(play):
    def brake(active):
        pedal = X.OverrideControllerValueAction(X.Brake(value=0.5, active=active))
        return X.PrivateAction(X.ControllerAction(pedal))

    text = scenario({"A": at(0, 10)}, event(1, brake(True)), event(6, brake(False), speed(5)))
    assert play(text).track()["speed_mps"][[100, -1]] == pytest.approx([0, 5])
    assert play(text, controllers=False).track()["speed_mps"][100] == 10


@pytest.mark.parametrize("plant", ["scripted", "kinematic"])
def test_any_entity_can_be_driven_from_outside_and_handed_back(tmp_path, plant):
    walker = X.Pedestrian(vehicle().partition(">")[2].rpartition("</Vehicle")[0], name="p")
    text = scenario({"A": at(0, 10), "P": at(500, 1)}, entities={"P": walker}, stop=30)
    episode = open_episode(save(tmp_path, text), plant=plant)
    episode.command("control", entity="A", steer_rad=-0.01, accel_mps2=1.0)
    episode.command("control", entity="P", accel_mps2=-1.0)
    episode.step(40)
    car, pedestrian = episode.state()
    assert (car["speed_mps"], pedestrian["speed_mps"]) == pytest.approx((12, 0))
    assert car["heading_rad"] == pytest.approx(-22 * math.tan(0.01) / 2.72, rel=0.02)
    let_go_y = car["y_m"]
    episode.command("release", entity="A")
    episode.step(200)
    assert episode.state()[0][["y_m", "speed_mps"]].item() == pytest.approx(
        (let_go_y, 12), abs=0.02
    )
    assert abs(episode.state()[0]["heading_rad"]) < 0.002
    with pytest.raises(InputError, match="no entity 'Z'"):
        episode.command("control", entity="Z", brake=1)


def test_vehicles_and_plants_are_chosen_by_category_or_by_name(play):
    entities = {
        "B": vehicle(category="truck"),
        "C": vehicle(category="bicycle"),
        "D": vehicle(mass=2000),
        "E": vehicle(category="motorbike"),
    }
    init = {name: at(50 * n, 10) for n, name in enumerate("ABCDEF")}
    values = {"scenario.vehicles.F": "ev-hatch", "scenario.plants.A": "kinematic"}
    rows = play(scenario(init, entities=entities), values=values).report["entities"]
    assert [row["vehicle"] for row in rows] == [
        "sedan",
        "truck",
        None,
        "sedan",
        "motorcycle",
        "ev-hatch",
    ]
    assert [row["plant"] for row in rows[:2]] == ["kinematic", "scripted"]
    assert rows[3]["ledger"]["rolling_kj"] == pytest.approx(0.007 * 2000 * 9.81 * 0.1, rel=1e-3)
    assert rows[2]["energy_kj"] is None


def named_controller(name, **properties):
    listed = (X.Property(name=key, value=value) for key, value in properties.items())
    return X.ObjectController(X.Controller(X.Properties(*listed), name=name))


@pytest.mark.parametrize(
    ("controller", "stand_in", "gap_m"),
    [
        (named_controller("Accomplice"), "driver", 2 + 15),
        (named_controller("ACCController"), "acc", 3 + 1.5 * 15),
        (named_controller("mine", esminiController="ACCController", timeGap=2), "acc", 3 + 30),
        (named_controller("ECE_ALKS_RefDriverController"), "alks", 2 + 1.6 * 15),
    ],
)
def test_a_named_controller_follows_at_its_own_gap(play, controller, stand_in, gap_m):
    init = {"A": at(0, 25) + ACTIVATE, "B": at(120, 15)}
    run = play(scenario(init, entities={"A": vehicle() + controller}, stop=60))
    assert run.place("B")[0] - run.place()[0] - LENGTH_M == pytest.approx(gap_m, abs=1)
    assert [entity["controller"] for entity in run.report["entities"]] == [stand_in, None]


@pytest.mark.parametrize("plant", ["scripted", "kinematic"])
@pytest.mark.parametrize(("mode", "speed_mps"), [("override", 18), ("additive", 10)])
def test_cruise_control_holds_its_set_speed_unless_it_is_additive(play, plant, mode, speed_mps):
    car = vehicle() + named_controller("ACC", setSpeed=18, mode=mode)
    run = play(scenario({"A": at(0, 10) + ACTIVATE}, entities={"A": car}, stop=20), plant=plant)
    assert run.track()["speed_mps"][-1] == pytest.approx(speed_mps, abs=0.1)


def test_a_controller_is_activated_by_its_name(play):
    car = vehicle() + named_controller("acc") + named_controller("alks")
    chosen = X.ActivateControllerAction(longitudinal=True, objectControllerRef="acc")
    for action, stand_in in ((X.PrivateAction(chosen), "acc"), (ACTIVATE, "alks")):
        run = play(scenario({"A": at(0, 10) + action}, entities={"A": car}, stop=0))
        assert run.report["entities"][0]["controller"] == stand_in


def test_ice_that_begins_within_a_lane_section_lengthens_the_stop(play):
    materials = X.material(sOffset=0, friction=0.9), X.material(sOffset=100, friction=0.15)
    lanes = maps.section(right=[maps.lane(-1, *materials)])
    road_map = maps.document(maps.road(1, 1000, lanes=lanes))

    def stop_m(start_m):
        text = scenario({"A": at(start_m, 20)}, event(0, speed(0, "linear", "rate", 6)), stop=20)
        return play(text, road_map, plant="kinematic").place()[0] - start_m

    assert stop_m(10) == pytest.approx(20**2 / 12, abs=1)
    assert stop_m(120) == pytest.approx(20**2 / (2 * 0.9 * 0.15 * 9.81), rel=0.02)


@pytest.mark.parametrize("plant", ["scripted", "planar"])
@pytest.mark.parametrize(
    "crown",
    [
        X.crossfall(s=0, side="both", a=math.atan(0.04)),
        X.shape(s=0, t=-12, a=-0.48, b=0.04) + X.shape(s=0, t=0, b=-0.04),
    ],
)
def test_a_vehicle_leans_with_the_crown_of_the_road(play, plant, crown):
    init = {"A": at(0, 10, -2), "B": at(500, 10, 2)}
    run = play(scenario(init, stop=5), maps.straight(900, X.lateralProfile(crown)), plant=plant)
    for name in init:
        last = run.track(name)[-1]
        assert last["z_m"] == pytest.approx(-0.24, abs=0.005)
        assert last["roll_rad"] == pytest.approx(math.atan(0.04), abs=0.003)


def test_heights_change_evenly_between_lateral_shapes(play):
    shapes = X.shape(s=0, t=-12), X.shape(s=100, t=-12, a=1, c=0.01)
    run = play(scenario({"A": at(0, 10)}, stop=15), maps.straight(900, X.lateralProfile(*shapes)))
    halfway, beyond = run.track()[[100, -1]]
    assert (halfway["z_m"], beyond["z_m"]) == pytest.approx((1, 2))
    assert (halfway["pitch_rad"], beyond["pitch_rad"]) == pytest.approx((-math.atan(0.02), 0))
    assert halfway["roll_rad"] == pytest.approx(math.atan(0.1))


@pytest.mark.parametrize("plant", ["scripted", "kinematic", "planar"])
def test_a_tow_lifts_its_trailers_mass_until_it_drops_it(play, plant):
    def climb_kj(trailer_kg):
        trailer = vehicle(X.TrailerCoupler(dx=5), category="trailer", mass=trailer_kg)
        tow = vehicle(X.TrailerHitch(dx=-1), X.Trailer(X.Trailer(trailer, name="T")), mass=1600)
        drop = X.PrivateAction(X.TrailerAction(X.DisconnectTrailerAction()))
        text = scenario({"A": at(20, 10)}, event(6, drop), entities={"A": tow})
        hill = maps.straight(500, X.elevationProfile(X.elevation(b=0.05)))
        return play(text, hill, plant=plant).report["entities"][0]["ledger"]["climb_kj"]

    assert climb_kj(None) == pytest.approx(1600 * 9.81 * 5 / 1000, rel=0.02)
    assert climb_kj(1200) == pytest.approx((1600 * 5 + 1200 * 3) * 9.81 / 1000, rel=0.02)


def test_a_laden_semitrailer_holds_its_tractor_back(play):
    def top_speed(trailer_kg):
        trailer = vehicle(X.TrailerCoupler(dx=9), category="semitrailer", mass=trailer_kg)
        tow = vehicle(X.Trailer(X.Trailer(trailer, name="T")), category="truck")
        text = scenario({"A": at(20, 5)}, event(1, speed(25)), entities={"A": tow})
        return play(text, plant="planar").track()["speed_mps"][-1]

    assert 6 < top_speed(30_000) < top_speed(None) - 3
