"""Turning round in the road, at a stop and in a dead end."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navcore.errors import InputError
from navsim.traffic.fleet.turns.multi_point_turn import MOST_MOVES, AxlePose, turn_between
from plant.vehicle import load_vehicle
from tests.navsim.fleet.test_one_driver import lonlat, write_hills, write_valley_roads
from tests.navsim.traffic.contacts import run_watched
from tests.navsim.traffic.test_road_episodes import on_roads
from tests.navsim.traffic.test_room import stream
from tests.navsim.traffic.town import STEADY, state_of, track

HOME, STOP = lonlat(900, 500), lonlat(700, 500)
"""On the valley's main road, which is straight and ends at x = 100."""


@pytest.fixture(scope="module")
def valley(tmp_path_factory):
    folder = tmp_path_factory.mktemp("valley")
    write_valley_roads(folder / "roads.osm")
    write_hills(folder / "hills.tif")
    return folder / "roads.osm"


def there_and_back(stop=STOP, **keys):
    stops = [{"at": stop, "dwell_s": 10}]
    return {"trips": [{"name": "van", "from": HOME, "to": HOME, "stops": stops, **keys}]}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.sampled_from(["sedan", "ev-van", "truck", "ugv"]), st.floats(1.1, 19), st.booleans())
def test_the_moves_end_on_the_other_lane(name, across_m, to_left):
    """By a bicycle model, step by step."""
    vehicle, lane = load_vehicle(name), 1j * across_m * (1 if to_left else -1)
    turn = turn_between(vehicle, AxlePose(0j, 0.0), AxlePose(lane, math.pi), False)
    place, heading_rad, ys_m = 0j, 0.0, []
    for move, length_m in enumerate(turn.moves_m):
        sign, step_m = (-1) ** move, length_m / 200
        turn_rad = turn.side * step_m * math.tan(turn.steer_rad(vehicle)) / vehicle.wheelbase_m
        for _ in range(200):
            place += sign * step_m * np.exp(1j * (heading_rad + turn_rad / 2))
            heading_rad += turn_rad
            ys_m.append(turn.side * place.imag)
    assert (place.imag, abs(heading_rad)) == pytest.approx((lane.imag, math.pi), abs=0.06)
    assert turn.steer_rad(vehicle) < vehicle.max_steer_rad
    assert len(turn.moves_m) <= MOST_MOVES
    assert turn.low.imag < min(ys_m) < max(ys_m) < turn.high.imag


@pytest.mark.parametrize(
    ("vehicle", "plant", "reversals"),
    [("ev-van", "kinematic", 1), ("truck", "kinematic", 2), ("truck", "full", 2)],
)
def test_a_turn_at_a_stop_is_driven_within_the_road(tmp_path, valley, vehicle, plant, reversals):
    group = there_and_back() | {"vehicle": vehicle, "plant": plant}
    episode = on_roads(tmp_path, group, valley, dt=0.2, dem=str(valley.with_name("hills.tif")))
    states, stats, legs = track(episode, "van"), episode.stats(), episode.leg_stats()
    back = np.array([state for time_s, state in states.items() if time_s > legs["depart_s"][0]])
    is_reversing = back["speed_mps"] < -0.3
    assert np.diff(is_reversing).sum() == 2 * reversals
    assert abs(np.diff(np.unwrap(back["heading_rad"]))).max() < 0.15
    steps_m = abs(np.diff(back["x_m"] + 1j * back["y_m"]))
    assert (steps_m < 0.2 * abs(back["speed_mps"][1:]) + 0.7).all()
    middle_m = episode.frame.to_world(*STOP)[1]
    assert abs(back["y_m"] - middle_m).max() < 3.5 + 1.5
    assert (stats["arrived"], stats["turns_in_road"]) == (1, 1)
    assert legs["time_s"][1] == pytest.approx(legs["planned_time_s"][1], rel=0.08)
    assert stats["energy_kj"] == pytest.approx(stats["planned_energy_kj"], rel=0.08)


@pytest.mark.parametrize("stop", [{"dwell_s": 5}, {}], ids=["a stop", "driven through"])
def test_a_lorry_turns_short_of_a_dead_end(tmp_path, valley, stop):
    """A loop would take it 6 m off the road."""
    stops = [{"at": lonlat(200, 501), **stop}]
    trip = {"name": "van", "from": lonlat(400, 501), "to": lonlat(400, 499), "stops": stops}
    group = {"vehicle": "truck", "trips": [trip], "route": {"turn_round": False}}
    episode = on_roads(tmp_path, group, valley, dt=0.5)
    states, stats = np.array(list(track(episode, "van").values())), episode.stats()
    end_m, middle_m = episode.frame.to_world(*lonlat(100, 500))
    near = states[states["x_m"] < end_m + 50]
    assert end_m < near["x_m"].min() < end_m + 5
    assert abs(near["y_m"] - middle_m).max() < 3.5 + 1.5
    assert near["speed_mps"].min() < -1
    assert (stats["arrived"], stats["turns_in_road"]) == (1, 1)
    assert stats["energy_kj"] == pytest.approx(stats["planned_energy_kj"], rel=0.05)
    assert stats["end_time_s"] == pytest.approx(
        episode.vehicle_stats()["planned_time_s"][0], rel=0.05
    )


def test_a_turn_is_driven_on_the_plane_of_its_own_road(tmp_path):
    """A second road is drawn nearly over the far lane, and a metre higher."""
    edges = {"out": "0,-1.6,0 200,-1.6,0", "back": "200,1.6,0 0,1.6,0", "high": "0,1.9,1 200,1.9,1"}
    ends = {"out": "ab", "back": "ba", "high": "cd"}
    text = "".join(
        f'<edge id="{id}" from="{ends[id][0]}" to="{ends[id][1]}"><lane id="{id}_0" index="0" '
        f'speed="10" length="200" shape="{shape}"/></edge>'
        for id, shape in edges.items()
    )
    for id, x_m, y_m in zip("abcd", (0, 200, 0, 200), (0, 0, 5, 5), strict=True):
        text += f'<junction id="{id}" type="dead_end" x="{x_m}" y="{y_m}" incLanes="" intLanes=""/>'
    (tmp_path / "two.net.xml").write_text(f'<net version="1.20">{text}</net>')
    trip = {"name": "van", "from": [20, -1.6], "to": [20, 1.2]}
    trip["stops"] = [{"at": [100, -4], "dwell_s": 2}]
    group = {"vehicle": "sedan", "plant": "full", "trips": [trip], "route": {"turn_round": True}}
    episode = on_roads(tmp_path, group, tmp_path / "two.net.xml", dt=0.2)
    states = np.array(list(track(episode, "van").values()))
    assert (episode.stats()["arrived"], episode.stats()["turns_in_road"]) == (1, 1)
    assert abs(states["z_m"]).max() < 0.2


def both_ways(valley, period_s):
    west, east = lonlat(460, 500), lonlat(1400, 500)
    timing = f'end="400" period="{period_s}" departSpeed="max"'
    return STEADY + "".join(
        stream(valley, name, *ends, timing)
        for name, ends in zip("we", pairwise((west, east, west)), strict=True)
    )


def test_traffic_waits_for_vans_that_turn_one_after_another(tmp_path, valley):
    group = there_and_back(count=3, depart_s=40) | {"interval_s": 3}
    episode = on_roads(tmp_path, group, valley, both_ways(valley, 19))
    stats, touched = run_watched(episode)
    assert (touched, stats["collisions"], stats["arrived"]) == (set(), 0, 3)
    assert stats["turns_in_road"] == 3
    assert stats["traffic"]["emergency_stops"] == stats["teleports"] == 0


def test_without_a_gap_a_van_drives_on_to_turn_elsewhere(tmp_path, valley):
    demand = STEADY + stream(
        valley, "f", lonlat(460, 500), lonlat(1400, 500), 'end="200" period="2" departSpeed="max"'
    )
    episode = on_roads(tmp_path, there_and_back(), valley, demand)
    stats, touched = run_watched(episode)
    assert (touched, stats["collisions"], stats["arrived"]) == (set(), 0, 1)
    assert episode.leg_stats()["length_m"][1] > 1000


@pytest.mark.parametrize("command", ["remove_vehicle", "add_stop", "release", "control"])
def test_commands_in_the_middle_of_a_turn(tmp_path, valley, command):
    episode = on_roads(tmp_path, there_and_back(count=2) | {"interval_s": 5}, valley)
    while (state := state_of(episode, "van-1")) is None or state["speed_mps"] > -0.5:
        episode.step()
    if command == "control":
        with pytest.raises(InputError, match="is turning round"):
            episode.command(command, entity="van-1", accel_mps2=1)
    else:
        stop = {"at": lonlat(600, 500), "dwell_s": 1} if command == "add_stop" else {}
        episode.command(command, entity="van-1", **stop)
    stats, touched = run_watched(episode)
    assert (touched, stats["arrived"]) == (set(), 1 if command == "remove_vehicle" else 2)
