"""Missions, commands, knobs and repeatability."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely

from navcore.errors import InputError, NoRouteError
from navcore.kernels.threads import set_threads
from navsim.crowd import Crowd, Mission, RandomTrips
from navsim.crowd.maps.features import FEATURES
from navsim.crowd.setup.coefficient_net import CoefficientNet, read_net
from navsim.crowd.setup.missions import Obstacle
from planners import TerrainRouter, Trip
from plant.vehicle import load_vehicle
from terrain import Terrain
from tests.navsim.crowd.scenes import assert_all_arrive, flat, pass_terrain, shaped, trail

EAST = Trip((20, 50), (180, 50), name="a")


def busy(count=20, size_m=150, plant="full", **keywords):
    """Hills, sensing, an obstacle that expires, mixed plants and a few encounters."""
    terrain = shaped(size_m, size_m, lambda x, y: 2 * np.sin(x / 20) * np.cos(y / 25))
    missions = [
        Mission(RandomTrips(count), direct=count > 100),
        Mission(RandomTrips(3), "ugv", plant),
    ]
    obstacles = [Obstacle(shapely.box(70, 60, 80, 90), from_s=2, until_s=15)]
    keywords = {"seed": 5, "duration_s": 20, **keywords}
    return Crowd(terrain, missions, {"sensing.enabled": True}, obstacles=obstacles, **keywords)


def test_an_episode_keeps_the_plans_promise():
    terrain = shaped(300, 200, lambda x, y: 6 * np.sin(x / 30) * np.cos(y / 40))
    route = TerrainRouter(terrain).route((20, 30), (280, 170))
    crowd = Crowd(terrain, [route])
    stats, table = crowd.run(), crowd.vehicle_stats()
    assert stats["planned_energy_kj"] == pytest.approx(route.energy_kj)
    assert stats["energy_kj"] == pytest.approx(route.energy_kj, rel=0.03)
    assert stats["climb_m"] == pytest.approx(route.climb_m, abs=0.3)
    assert stats["vehicle_ticks"] == stats["ticks"]
    assert math.hypot(table["x"][0] - 280, table["y"][0] - 170) == pytest.approx(1.9, abs=0.1)
    parts = "rolling drag climb kinetic braking slip powertrain accessories"
    assert sum(table[f"{part}_kj"][0] for part in parts.split()) == pytest.approx(
        stats["energy_kj"]
    )
    assert np.isnan([table["worst_tire_use"], table["damper_kj"]]).all()


def test_stops_and_departures_are_kept():
    trip = Trip((20, 50), (20, 60), vias=((100, 50), (150, 80), (150, 20)))
    crowd = Crowd(flat(), [Mission(trip, depart_s=4, dwell_s=[10, 0, 5])])
    assert len(crowd.state()) == 0
    x, y, speed = trail(crowd, "x_m", "y_m", "speed_mps")
    table = crowd.vehicle_stats()
    for (stop_x, stop_y), dwell_s in zip(trip.vias, (10, 0, 5), strict=True):
        there = np.hypot(x - stop_x, y - stop_y) < 1
        assert there.any()
        assert 0.05 * np.sum(there & (speed == 0)) == pytest.approx(dwell_s, abs=0.5)
    assert (table["arrived"][0], table["stops"][0], table["start_s"][0]) == (True, 2, 4)
    assert table["energy_kj"] == pytest.approx(table["planned_energy_kj"], rel=0.05)


def test_a_vehicle_backs_out_of_a_stop_in_a_dead_end():
    heights = np.zeros((100, 200))
    heights[:47, 150:] = heights[52:, 150:] = heights[:, 175:] = np.nan
    trip = Trip((20, 50), (20, 80), vias=((166, 50.5),))
    crowd = Crowd(Terrain.from_array(heights), [Mission(trip, dwell_s=1)])
    assert_all_arrive(crowd)
    assert crowd.vehicle_stats()["stops"][0] == 1


def test_many_vehicles_reach_one_depot():
    crowd = Crowd(flat(200, 200), [Mission(RandomTrips(25, area=(0, 0, 200, 80), goal=(100, 150)))])
    assert_all_arrive(crowd)
    table = crowd.vehicle_stats()
    assert table["from_y"].max() <= 80
    assert (set(table["to_x"].round(6)), set(table["to_y"].round(6))) == ({100}, {150})


def test_a_vehicle_that_did_not_arrive_says_why():
    nearly_empty = load_vehicle("ugv").with_values({"charge": 1e-4})
    missions = [
        Mission(Trip((20, 20), (900, 20))),
        Mission(Trip((20, 40), (250, 40))),
        Mission(Trip((20, 60), (100, 60)), nearly_empty, direct=True),
        Mission(Trip((20, 100), (100, 100)), depart_s=99),
        Mission(Trip((20, 120), (100, 120)), depart_s=14),
    ]
    crowd = Crowd(pass_terrain(30, lane_m=1), missions, duration_s=15)
    stats, table = crowd.run(), crowd.vehicle_stats()
    words = ("off the map", "gap narrower", "is empty", "not departed", "under way, with")
    assert [word in reason for word, reason in zip(words, table["reason"], strict=True)] == [
        True
    ] * 5
    assert (stats["vehicles"], stats["routed"], stats["arrived"], stats["empty"]) == (5, 3, 0, 1)
    assert (table["from_y"][1], table["to_x"][1]) == (40, 250)


def test_a_map_in_degrees():
    terrain = Terrain.from_array(np.zeros((60, 60)), 1e-4, (14.0, 60.0), crs="EPSG:4326")
    head_on = [Trip((14.001, 60.003), (14.005, 60.003)), Trip((14.005, 60.003), (14.001, 60.003))]
    crowd = Crowd(terrain, [*head_on, Trip((14.001, 60.005), (14.005, 60.005))])
    assert_all_arrive(crowd)
    table = crowd.vehicle_stats()
    assert table["x"] == pytest.approx([14.005, 14.001, 14.005], abs=5e-5)
    # The length of a dodge turns on rounding, so metres are checked on the one that meets nobody.
    assert table["distance_m"][2] == pytest.approx((table["x"][2] - 14.001) * 55_797, rel=1e-3)


def test_the_hash_does_not_depend_on_threads():
    def run(threads):
        set_threads(threads)
        return busy(700, 900, "kinematic", duration_s=4).run()

    one = run(1)
    assert one["manoeuvres"] > 0
    assert one == run(2)


def test_the_hash_is_the_seeds_alone():
    crowd = busy(plant="kinematic")
    code = "from tests.navsim.crowd.test_episode import busy; "
    code += "print(busy(plant='kinematic').run()['hash'])"
    root = str(Path(__file__).parents[3])
    env = {**os.environ, "PYTHONPATH": root, "PYTHONHASHSEED": "7"}
    first = crowd.run()["hash"]
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=env, text=True).strip() == first
    )
    crowd.reset()
    assert crowd.run()["hash"] == first
    assert busy(plant="kinematic", seed=6).run()["hash"] != first


def test_a_snapshot_restores_bit_for_bit():
    crowd, moments = busy(), []
    commands = [
        ("add_vehicle", {"start": [5, 5], "goal": [140, 5], "vehicle": "truck", "name": "late"}),
        ("set", {"values": {"vehicle.payload_kg": 100, "terrain.tip_margin": 0.7}}),
        ("control", {"entity": "late", "accel_mps2": 0.5, "steer_rad": 0.1}),
        ("add_obstacle", {"points": [[30, 100]], "radius_m": 4}),
        ("release", {"entity": "late"}),
        ("retarget", {"entity": "late", "goal": [10, 100]}),
    ]
    for name, arguments in commands:
        crowd.step(43)
        moments.append(crowd.snapshot())
        crowd.command(name, **arguments)
    stats, table, journal = crowd.run(), crowd.vehicle_stats(), crowd.commands
    assert stats["manoeuvres"] > 0
    for moment in moments:
        other = busy() if moment is moments[-1] else crowd
        other.restore(moment)
        for command in journal[len(moment.commands) :]:
            other.step(command.tick - other.tick)
            other.command(command.name, **command.arguments)
        assert other.run() == stats
        np.testing.assert_equal(other.vehicle_stats(), table)
    with pytest.raises(InputError, match="another episode"):
        Crowd(flat()).restore(moments[0])


def net(weight, bias=(0, 0, 0), features=FEATURES):
    hidden = {"weights": [[weight] * len(features)] * 4, "biases": [0] * 4}
    last = {"weights": [[weight] * 4] * 3, "biases": list(bias)}
    return {"version": 1, "features": list(features), "layers": [hidden, last]}


def test_a_net_of_zero_weights_changes_no_bit():
    plain = busy().run()["hash"]
    assert busy(net=CoefficientNet(**net(0))).run()["hash"] == plain
    assert busy(net=CoefficientNet(**net(0.1))).run()["hash"] != plain


def test_a_net_sees_the_slope_ahead():
    slowing = {"weights": [[0], [0], [4]], "biases": [0, 0, 0]}
    by_slope = CoefficientNet(version=1, features=["grade_cost"], layers=[slowing])
    crowd = Crowd(
        shaped(200, 100, lambda x, y: 0.1 * y), [Mission(EAST, direct=True)], net=by_slope
    )
    crowd.step(300)
    cost = math.sin(math.atan(0.1)) / math.sin(math.atan(load_vehicle("hmmwv").slope_limit()))
    assert crowd.state()["speed_mps"][0] == pytest.approx(8 * 2 / (2 + 4 * cost), rel=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": ["clearance", "grade_cots"]}, "'grade_cots' is unknown; did you mean"),
        ({"version": 2}, "version"),
        ({"features": ["clearance"]}, "must have 4 rows of 1"),
    ],
)
def test_a_net_that_does_not_fit_is_refused(tmp_path, change, message):
    (tmp_path / "net.json").write_text(json.dumps({**net(0), **change}))
    with pytest.raises(InputError, match=rf"net\.json.*{message}"):
        read_net(tmp_path / "net.json")


def test_knobs_change_between_ticks():
    crowd = Crowd(flat(400, 100), [Trip((20, 50), (380, 50))])
    for values, speed_mps in [
        ({"navigator.damping": 4}, 4),
        ({"navigator.damping": "2", "vehicle.driving.cruise_speed_mps": 11}, 11),
    ]:
        crowd.set(values)
        crowd.step(300)
        assert crowd.state()["speed_mps"][0] == pytest.approx(speed_mps, rel=0.01)


def test_a_terrain_knob_rebuilds_the_planes():
    def bank(x, y):
        return 0.3 * np.clip(x - 100, 0, 10) * np.clip((85 - y) / 20, 0, 1)

    crowd = Crowd(shaped(200, 120, bank), [EAST], {"route.objective": "distance"})
    crowd.step(20)
    crowd.set({"terrain.grip": 0.25})
    [y] = trail(crowd, "y_m")
    stats = crowd.stats()
    assert (stats["arrived"], stats["infeasible_ticks"], stats["replans"]) == (1, 0, 1)
    assert y.max() > 65


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("set", {"values": {"navigator.damping": 3, "avoidance.margin_m": -1}}, "margin_m"),
        ("set", {"values": {"navigator.dampin": 3}}, "did you mean 'damping'"),
        ("set", {"values": {"navigator.damping": 3, "vehicle.payload_kg": 1e5}}, "payload_kg"),
        ("set", {"values": {"vehicle.width_m": 3}}, "cannot change in a running episode"),
        ("set", {"values": {"terrain.file": "x.tif"}}, "cannot change in a running episode"),
        ("set", {"values": {"route.objective": "time", "route.time_weight_kw": 5}}, "blends"),
        ("control", {"entity": "b"}, "no vehicle named 'b'"),
        ("control", {"entity": "a", "accel_mps2": 1, "brake": 1}, "either"),
        ("add_vehicle", {"start": [5, 5], "goal": [500, 5]}, "off the map"),
        ("add_vehicle", {"start": [5, 5], "goal": [50, 5], "name": "a"}, "is taken"),
        ("add_vehicle", {"start": [5, 5], "goal": [50, 5], "vehicle": "car.yaml"}, "no file"),
        (
            "add_vehicle",
            {"start": [5, 5], "goal": [250, 5], "vehicle": "truck"},
            "cannot be reached",
        ),
        ("retarget", {"entity": "a", "goal": [250, 50]}, "cannot be reached"),
        ("add_obstacle", {"points": [[900, 900]], "radius_m": 1}, "off the map"),
        ("add_obstacle", {"points": [[60, 50]], "until_s": 0.1}, "has passed"),
    ],
)
def test_a_refused_command_changes_nothing(name, arguments, message):
    trip = Trip((20, 50), (100, 50), name="a")
    crowd, untouched = (Crowd(pass_terrain(30, lane_m=0), [trip]) for _ in range(2))
    crowd.step(10)
    with pytest.raises((InputError, NoRouteError), match=message):
        crowd.command(name, **arguments)
    assert crowd.run() == untouched.run()
    assert crowd.settings == untouched.settings


def test_control_holds_until_release_and_the_vehicle_finds_its_way_back():
    crowd = Crowd(flat(), [EAST])
    crowd.command("control", entity="a", accel_mps2=1, steer_rad=0.2)
    crowd.step(120)
    assert crowd.state()["speed_mps"][0] == pytest.approx(6)
    assert crowd.state()["heading_rad"][0] == pytest.approx(18 * math.tan(0.2) / 3.3, rel=0.01)
    crowd.command("release", entity="a")
    assert_all_arrive(crowd)


def test_a_controlled_vehicle_arrives_and_can_run_into_others():
    crowd = Crowd(flat(), [EAST, Mission(Trip((90, 50), (100, 50)), stays=True)])
    crowd.command("control", entity="a", throttle=0.3)
    stats = crowd.run()
    assert (stats["arrived"], stats["collisions"]) == (2, 1)


@pytest.mark.parametrize("ticks", [0, 150])
def test_a_vehicle_is_sent_somewhere_else(ticks):
    crowd = Crowd(flat(), [EAST])
    crowd.step(ticks)
    crowd.command("retarget", entity="a", goal=[10, 80])
    stats, table = assert_all_arrive(crowd), crowd.vehicle_stats()
    assert math.hypot(table["x"][0] - 10, table["y"][0] - 80) <= 2
    assert stats["mean_time_s"] < stats["mean_planned_time_s"] + 12


def test_vehicles_join_an_empty_episode():
    crowd = Crowd(flat())
    assert crowd.run()["vehicles"] == 0
    crowd.command("add_vehicle", start=[20, 50], goal=[180, 50], vehicle="ev-van", direct=True)
    crowd.command("add_vehicle", start=[180, 50], goal=[20, 50], stops=[[100, 80]], dwell_s=2)
    crowd.step()
    assert assert_all_arrive(crowd)["vehicles"] == 2
    assert [entity.name for entity in crowd.entities] == ["ev-van-1", "hmmwv-2"]
