"""Following, lanes, stops and grades."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navsim import open_episode
from tests.navsim.traffic.town import STEADY, TOWN, open_town, state_of, track, trips

OFF = '<tls.all-off value="true"/>'
MAIN_ROAD = '<route id="main" edges="west-market market-station station-narrows"/>'
BUS = '<vType id="bus" vClass="bus" sigma="0"/>'


def test_a_lone_car_speeds_up_to_the_limit(tmp_path):
    demand = '<trip id="a" depart="0" from="east-narrows" to="east-narrows" departSpeed="0"/>'
    speeds = [s["speed_mps"] for s in track(open_town(tmp_path, STEADY + demand), "a").values()]
    assert speeds[:8] == pytest.approx([0, 2.6, 5.2, 7.8, 10.4, 13, 13.89, 13.89])


@pytest.mark.parametrize("dt_s", [1.0, 0.1])
def test_a_follower_settles_at_its_headway(tmp_path, dt_s):
    demand = f"""{STEADY}<vType id="slow" maxSpeed="5" sigma="0"/>
        <trip id="lead" type="slow" depart="0" from="summit-church" to="summit-church"
            departPos="40"/>
        <trip id="a" depart="0" from="summit-church" to="summit-church" departSpeed="0"/>"""
    episode = open_town(tmp_path, demand, dt_s=dt_s, values={"flat": True})
    episode.step(round(50 / dt_s))
    lead, follower = (episode.traffic.sim.cars["pos_m"][car] for car in (0, 1))
    assert lead - follower == pytest.approx(5 + 2.5 + 5 * 1.0, abs=0.05)


def test_a_slow_vehicle_is_overtaken_and_the_kerb_lane_retaken(tmp_path):
    demand = f"""{STEADY}{MAIN_ROAD}<vType id="slow" maxSpeed="4"/>
        <vehicle id="slow" type="slow" depart="0" route="main" departPos="60" departLane="0"/>
        <vehicle id="a" depart="0" route="main" departLane="0"/>"""
    episode = open_town(tmp_path, demand, OFF)
    lanes_m = [round(state["y_m"], 1) for state in track(episode, "a").values()]
    assert lanes_m[0] == lanes_m[-1] == 195.2
    assert 198.4 in lanes_m
    assert trips(episode)["a"]["duration_s"] < 60


def test_crossing_wishes_at_the_end_of_the_lanes_are_resolved(tmp_path):
    demand = f"""{STEADY}
        <trip id="left" depart="0" from="west-market" to="market-church" departLane="0"
            departPos="-0.1"/>
        <trip id="right" depart="0" from="west-market" to="market-mill" departLane="1"
            departPos="-0.1"/>"""
    stats = open_town(tmp_path, demand).run()
    assert (stats["arrived"], stats["teleports"], stats["collisions"]) == (2, 0, 0)


@pytest.mark.parametrize(
    ("stop", "leaves_s"), [('duration="30"', None), ('duration="5" until="0:01:40"', 100)]
)
def test_a_bus_waits_at_its_stop(tmp_path, stop, leaves_s):
    demand = f"""{BUS}<trip id="b" type="bus" depart="0" from="farm-mill" to="mill-school">
        <stop busStop="s" {stop}/></trip>"""
    place = '<busStop id="s" lane="farm-mill_0" startPos="50" endPos="80"/>'
    states = track(open_town(tmp_path, demand, additional=place), "b")
    standing = [time_s for time_s, state in states.items() if state["speed_mps"] < 0.1]
    assert states[standing[0]]["x_m"] == pytest.approx(180, abs=0.2)
    assert standing[-1] + 1 == (leaves_s or standing[0] + 30)


@pytest.mark.parametrize("parking", [False, True])
def test_only_a_parked_vehicle_lets_others_pass(tmp_path, parking):
    demand = f"""{STEADY}<trip id="van" depart="0" from="farm-mill" to="farm-mill">
        <stop lane="farm-mill_0" endPos="60" duration="100" parking="{parking}"/></trip>
        <trip id="a" depart="20" from="farm-mill" to="farm-mill"/>"""
    episode = open_town(tmp_path, demand)
    assert episode.run()["arrived"] == 2
    assert (trips(episode)["a"]["arrival_s"] < 40) == parking
    assert trips(episode)["van"]["stop_s"] == pytest.approx(100, abs=1)


def test_a_hill_slows_a_loaded_truck_and_costs_its_height(tmp_path):
    (tmp_path / "loaded.yaml").write_text("extends: truck\npayload_kg: 4400\n")
    demand = """<vType id="t" vClass="truck" sigma="0" speedDev="0">
        <param key="navsim.vehicle" value="loaded.yaml"/></vType>
        <trip id="t" type="t" depart="0" from="church-summit" to="church-summit"
            departSpeed="0"/>"""
    hill, flat = (open_town(tmp_path, demand, values={"flat": flat}) for flat in (False, True))
    states = list(track(hill, "t").values())
    flat.run()
    # 212 kW, less the driveline's loss, against gravity and rolling on a 12% grade.
    assert 10 < states[-8]["speed_mps"] < 0.92 * 212e3 / (10990 * 9.81 * (0.12 + 0.0127))
    assert trips(hill)["t"]["duration_s"] > 1.3 * trips(flat)["t"]["duration_s"]
    assert trips(hill)["t"]["climb_kj"] == pytest.approx(10990 * 9.81 * 48 / 1000, rel=0.06)
    assert trips(hill)["t"]["energy_kj"] > trips(flat)["t"]["energy_kj"] + 10990 * 9.81 * 48 / 1000


def test_brakes_are_weaker_downhill(tmp_path):
    demand = f"""{STEADY}<trip id="a" depart="0" from="summit-church" to="summit-church">
        <stop lane="summit-church_0" endPos="250" duration="1"/></trip>"""
    hardest = []
    for flat in (True, False):
        states = track(open_town(tmp_path, demand, dt_s=0.1, values={"flat": flat}), "a")
        hardest.append(-np.diff([state["speed_mps"] for state in states.values()]).min() / 0.1)
    assert hardest == pytest.approx([4.5, 4.5 - 9.81 * 0.12], abs=0.15)


def test_gridlock_ends_in_a_counted_teleport(tmp_path):
    demand = """<trip id="block" depart="0" from="farm-mill" to="farm-mill">
        <stop lane="farm-mill_0" endPos="60" duration="500"/></trip>
        <trip id="a" depart="5" from="farm-mill" to="school-harbour"/>"""
    episode = open_town(tmp_path, demand, '<time-to-teleport value="40"/>')
    assert episode.run()["teleports"] == 1
    assert trips(episode)["a"]["arrival_s"] < 120
    assert trips(episode)["a"]["route_length_m"] == pytest.approx(545, abs=20)


def test_trips_avoid_a_road_that_has_been_jammed(tmp_path):
    trip = 'from="west-market" to="school-beach"'
    demand = f"""<trip id="early" depart="0" {trip}/>
        <trip id="block" depart="0" from="{{0}}" to="{{0}}"><stop edge="{{0}}"
            duration="900"/></trip>
        <trip id="late" depart="300" {trip}/>"""
    for blocked, corner in (("mill-school", (500, 200)), ("station-school", (250, 0))):
        episode = open_town(tmp_path, demand.format(blocked), duration_s=500)
        path = np.array([(s["x_m"], s["y_m"]) for s in track(episode, "late").values()])
        assert np.hypot(*(path - corner).T).min() < 15


def test_speed_and_route_can_be_set(tmp_path):
    episode = open_town(tmp_path, '<trip id="a" depart="0" from="farm-mill" to="mill-school"/>')
    episode.command("set_speed", entity="a", speed_mps=3)
    episode.step(6)
    assert state_of(episode, "a")["speed_mps"] == 3
    episode.command("set_route", entity="a", to="mill-meadow")
    episode.command("release", entity="a")
    episode.run()
    assert trips(episode)["a"]["arrival_lane"] == "mill-meadow_0"
    assert trips(episode)["a"]["arrival_speed_mps"] > 8


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([0.25, 0.5, 1.0]), st.floats(0.5, 3))
def test_any_load_runs_without_contacts_and_the_books_agree(seed, dt_s, scale):
    episode = open_episode(
        TOWN / "town.sumocfg", seed=seed, dt_s=dt_s, duration_s=300, values={"scale": scale}
    )
    stats = episode.run()
    assert (stats["collisions"], stats["red_light_violations"], stats["teleports"]) == (0, 0, 0)
    assert stats["inserted"] == stats["arrived"] + stats["running"] > 0
    assert episode.traffic.tables.track_totals["energy_j"].sum() == pytest.approx(
        1e3 * stats["energy_kj"]
    )


def test_a_seed_repeats_and_a_shorter_run_is_the_start_of_a_longer():
    short, long, other = (
        open_episode(TOWN / "town.sumocfg", seed=seed, duration_s=duration_s)
        for seed, duration_s in ((1, 100), (1, 400), (2, 100))
    )
    long.step(100)
    assert short.run()["hash"] == long.hash != other.run()["hash"]
    snapshot = long.snapshot()
    long.step(20)
    long.restore(snapshot)
    assert long.hash == short.hash
