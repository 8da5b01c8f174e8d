"""Fleet vehicles on plants, in traffic."""

import pytest

from navcore.errors import InputError
from navsim import Recorder, open_episode, replay
from tests.navsim.traffic.town import TOWN, open_town, state_of, track, trips

VAN = "fleet: [{vehicle: ev-van, trips: [{name: van, from: farm-mill, to: school-harbour}]}]"


def with_fleet(folder, demand, fleet=VAN, **changes):
    (folder / "fleet.yaml").write_text(fleet)
    return open_town(folder, demand, values={"fleet": "fleet.yaml"}, **changes)


@pytest.mark.parametrize("plant", ["kinematic", "bicycle", "planar", "full"])
def test_the_example_fleet_arrives_on_every_plant(plant):
    episode = open_episode(TOWN / "town.sumocfg", plant=plant, values={"fleet": "fleet.yaml"})
    stats = episode.run()
    assert (stats["fleet_arrived"], stats["collisions"], stats["red_light_violations"]) == (4, 0, 0)
    assert stats["rollovers"] == stats["diverged"] == stats["teleports"] == 0
    assert stats["fleet_energy_kj"] == pytest.approx(stats["planned_energy_kj"], rel=0.15)
    assert trips(episode)["gravel"]["plant"] == plant


def test_a_fleet_vehicle_queues_like_any_other(tmp_path):
    demand = """<trip id="block" depart="0" from="farm-mill" to="farm-mill" departPos="90">
        <stop lane="farm-mill_0" endPos="100" duration="60"/></trip>"""
    states = track(with_fleet(tmp_path, demand), "van")
    assert states[50]["x_m"] == pytest.approx(200 - 5 - 2.5, abs=0.5)
    assert max(state["x_m"] for state in states.values()) > 630


def test_control_holds_until_release_and_replays(tmp_path):
    demand = '<flow id="f" from="farm-mill" to="mill-school" begin="12" end="30" period="4"/>'
    episode = with_fleet(tmp_path, demand)
    with Recorder(episode, tmp_path / "run.navrec") as recorder:
        for tick in range(200):
            recorder(episode)
            if tick == 8:
                episode.command("control", entity="van", accel_mps2=-3)
            if tick == 60:
                van, next_car = state_of(episode, "van"), state_of(episode, "f.0")
                assert van["speed_mps"] == 0
                assert next_car["speed_mps"] < 0.1
                assert 5 < van["x_m"] - next_car["x_m"] < 12
                episode.command("release", entity="van")
            if episode.done:
                break
            episode.step()
    assert (episode.stats()["arrived"], episode.stats()["collisions"]) == (6, 0)
    assert replay(tmp_path / "run.navrec").matches


def test_ramming_counts_as_a_collision(tmp_path):
    demand = """<trip id="block" depart="0" from="farm-mill" to="farm-mill" departPos="90">
        <stop lane="farm-mill_0" endPos="100" duration="60"/></trip>"""
    episode = with_fleet(tmp_path, demand, dt_s=0.2, duration_s=20)
    episode.command("control", entity="van", throttle=0.5)
    assert episode.run()["collisions"] == 1


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("control", {"entity": "car", "accel_mps2": 1}, "no plant"),
        ("control", {"entity": "vam"}, "did you mean 'van'"),
        ("set_speed", {"entity": "car", "speed_mps": -1}, "speed_mps"),
        ("set_route", {"entity": "car", "edges": ["mill-school"]}, "begin with"),
        ("set_route", {"entity": "car", "edges": ["meadow-mill", "church-summit"]}, "connection"),
        ("set_signal", {"signal": "market", "state": "G"}, "letters"),
        ("set", {"values": {"scale": 2}}, "cannot change"),
    ],
)
def test_a_bad_command_changes_nothing(tmp_path, name, arguments, words):
    demand = '<trip id="car" depart="0" from="meadow-mill" to="mill-market"/>'
    episode = with_fleet(tmp_path, demand)
    with pytest.raises(InputError, match=words):
        episode.command(name, **arguments)
    assert episode.run()["hash"] == with_fleet(tmp_path, demand).run()["hash"]


def test_a_bad_fleet_file_is_refused_on_loading(tmp_path):
    with pytest.raises(InputError, match=r"fleet\.yaml.*'farm-mil'.*did you mean 'farm-mill'"):
        with_fleet(tmp_path, "", VAN.replace("farm-mill", "farm-mil"))
