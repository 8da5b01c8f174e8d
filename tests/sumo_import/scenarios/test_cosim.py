"""Co-simulation with a real SUMO."""

import math
import os
import signal
import socket
import subprocess
import time

import pytest
from lxml import etree

from navcore.errors import InputError, MissingExtraError, collect_warnings
from navcore.io.inputs import confined_to
from navsim import open_episode
from tests.navsim.traffic.town import TOWN, open_town, state_of, trips, write_scenario

pytestmark = pytest.mark.usefixtures("sumo_home")

VAN = "fleet: [{vehicle: ev-van, trips: [{name: van, from: farm-mill, to: school-harbour}]}]"


def open_example(duration_s=120, **values):
    values = {key.replace("__", "."): value for key, value in values.items()}
    return open_episode(TOWN / "town.sumocfg", loader="cosim", duration_s=duration_s, values=values)


def with_van(folder, demand):
    (folder / "fleet.yaml").write_text(VAN)
    return open_town(folder, demand, loader="cosim", values={"fleet": "fleet.yaml"})


def sumo_command(sumo_home, config, *options):
    return [sumo_home / "bin" / "sumo", "-c", config, "-X", "never", "--no-step-log", *options]


def worst_error_m(sumo_home, config, folder, duration_s):
    """Of the mirrored front bumpers, against the FCD output of a separate run of SUMO."""
    mirrored = {}

    def note(episode):
        for state in episode.state():
            mirrored[episode.time_s, episode.entities[state["id"]].name] = state.copy()

    with open_episode(config, loader="cosim", seed=5, duration_s=duration_s) as episode:
        end_s = episode.run([note])["end_time_s"] + episode.dt_s
    options = ["--seed", "5", "--end", str(end_s), "--precision", "4", "--fcd-output", "fcd.xml"]
    subprocess.run(sumo_command(sumo_home, config, *options), cwd=folder, check=True)
    errors_m = []
    for vehicle in etree.parse(folder / "fcd.xml").iter("vehicle"):
        state = mirrored.pop((float(vehicle.getparent().get("time")), vehicle.get("id")))
        x_m, y_m, angle_deg = (float(vehicle.get(name)) for name in ("x", "y", "angle"))
        errors_m.append(math.hypot(state["x_m"] - x_m, state["y_m"] - y_m))
        assert math.sin(state["heading_rad"]) == pytest.approx(
            math.cos(math.radians(angle_deg)), abs=1e-4
        )
    assert len(errors_m) > 1000
    assert not mirrored
    return max(errors_m)


def test_mirrored_positions_are_those_of_sumos_own_output(sumo_home, tmp_path):
    assert worst_error_m(sumo_home, TOWN / "town.sumocfg", tmp_path, 200) < 0.01


@pytest.mark.validate
@pytest.mark.parametrize("name", ["ingolstadt7", "monaco_srtm_z", "dublin_m50_lefthand"])
def test_mirrored_positions_in_real_scenarios(sumo_home, shared_data, tmp_path, name):
    error_m = worst_error_m(sumo_home, shared_data / "sumo" / name / "run.sumocfg", tmp_path, 300)
    print(f"\n{name}: mirrored positions at most {1000 * error_m:.2f} mm from the FCD output")
    assert error_m < 0.01


def test_sumos_vehicles_get_our_heights_and_energy(tmp_path):
    demand = '<trip id="a" depart="0" from="market-church" to="church-summit"/>'
    with open_town(tmp_path, demand, loader="cosim") as episode:
        episode.run()
        assert trips(episode)["a"]["climb_kj"] == pytest.approx(1644 * 9.81 * 68 / 1e3, rel=0.06)
        assert trips(episode)["a"]["energy_kj"] > 3 * trips(episode)["a"]["climb_kj"]


def test_sumos_vehicles_queue_behind_ours(tmp_path):
    demand = '<flow id="f" from="farm-mill" to="mill-school" begin="12" end="24" period="4"/>'
    with with_van(tmp_path, demand) as episode, collect_warnings() as warnings:
        episode.step(8)
        episode.command("control", entity="van", accel_mps2=-3)
        episode.step(52)
        van, *queue = (state_of(episode, name) for name in ("van", "f.0", "f.1", "f.2"))
        length_m = episode.fleet.plants.vehicles[0].length_m
        places_m = [van["x_m"] - length_m - 2.5 - 7.5 * place for place in range(3)]
        assert [car["x_m"] for car in queue] == pytest.approx(places_m, abs=0.3)
        episode.command("release", entity="van")
        stats = episode.run()
    assert (stats["arrived"], stats["collisions"], warnings) == (4, 0, [])


def test_ours_queue_behind_sumos_whose_speed_and_route_can_be_set(tmp_path):
    demand = '<trip id="a" depart="0" from="farm-mill" to="mill-school" departPos="60"/>'
    with with_van(tmp_path, demand) as episode:
        episode.command("set_speed", entity="a", speed_mps=0)
        episode.step(40)
        assert state_of(episode, "a")["x_m"] - state_of(episode, "van")["x_m"] == pytest.approx(
            7.5, abs=0.5
        )
        with pytest.raises(InputError, match="belongs to SUMO"):
            episode.command("control", entity="a", accel_mps2=1)
        with pytest.raises(InputError, match="connection"):
            episode.command("set_route", entity="a", edges=["farm-mill", "school-beach"])
        episode.command("set_route", entity="a", to="mill-meadow")
        episode.command("release", entity="a")
        assert episode.run()["collisions"] == 0
        assert trips(episode)["a"]["arrival_lane"] == "mill-meadow_0"


def test_our_vehicles_obey_sumos_signals():
    with open_example(400, fleet="fleet.yaml") as episode:
        episode.command("set_signal", signal="market", state="r" * 14)
        episode.step(150)
        assert episode.signals()[episode.graph.signal_index["market"]] == "r" * 14
        assert state_of(episode, "gravel")["y_m"] < 190
        episode.command("set_signal", signal="market", phase=0)
        stats = episode.run()
    assert (stats["fleet_arrived"], stats["red_light_violations"], stats["collisions"]) == (4, 0, 0)


def disturbed_run(disturb, **values):
    with open_example(fleet="fleet.yaml", sumo__timeout_s=2, **values) as episode:
        episode.step(30)
        episode.command("set_speed", entity="eastward.4", speed_mps=4)
        episode.step(30)
        processes = [episode.session.link.process]
        disturb(processes[0])
        stats = episode.run()
        processes.append(episode.session.link.process)
    assert all(process.poll() is not None for process in processes)
    return stats


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "hangs"])
def test_a_failed_sumo_is_recovered_exactly(number):
    calm = disturbed_run(lambda process: None)
    with collect_warnings() as warnings:
        stats = disturbed_run(lambda process: process.send_signal(number))
    assert stats == {**calm, "recoveries": 1}
    assert "restart 1" in warnings[-1]


def test_recovery_is_bounded():
    from sumo_import.cosim.connection.session import SumoLostError

    with pytest.raises(SumoLostError, match="after 0 restarts"):
        disturbed_run(lambda process: process.kill(), sumo__max_recoveries=0)


def test_a_restart_that_differs_is_noticed():
    from sumo_import.cosim.connection.session import SumoLostError

    def kill_in_another_second(process):
        time.sleep(1.1)  # --random takes its seed from the clock
        process.kill()

    with collect_warnings(), pytest.raises(SumoLostError, match="did not repeat"):
        disturbed_run(kill_in_another_second, sumo__arguments="--random")


def test_a_lost_attached_sumo_leaves_the_last_complete_state(sumo_home, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    episode = open_example(sumo__attach=f"127.0.0.1:{port}", fleet="fleet.yaml")
    command = sumo_command(sumo_home, TOWN / "town.sumocfg", "--remote-port", str(port))
    with subprocess.Popen(command, cwd=tmp_path) as process, episode:
        try:
            episode.step(50)
            before, states = episode.stats(), episode.state().copy()
        finally:
            process.kill()
        with collect_warnings() as warnings:
            assert episode.run() == {**before, "lost": True}
        assert episode.state().tobytes() == states.tobytes()
    assert "was lost" in warnings[0]
    assert "those at 50 s" in warnings[0]


@pytest.mark.parametrize("keeps", [False, True])
def test_nothing_is_written_beside_the_scenario(tmp_path, keeps):
    (folder := tmp_path / "scenario").mkdir()
    outputs = f'<summary value="summary.xml"/><fcd-output value="{folder}/fcd.xml"/>'
    loop = f'<e1Detector id="d" lane="farm-mill_0" pos="9" period="5" file="{folder}/loop.xml"/>'
    demand = f"""<vType id="t"><param key="has.ssm.device" value="true"/>
        <param key="device.ssm.file" value="{folder}/ssm.xml"/></vType>
        <trip id="a" type="t" depart="0" from="farm-mill" to="mill-school"/>"""
    path = write_scenario(folder, demand, outputs, loop)
    before = set(folder.iterdir())
    values = {"sumo.outputs": str(tmp_path / "kept")} if keeps else {}
    with open_episode(path, loader="cosim", values=values) as episode:
        assert episode.run()["arrived"] == 1
    assert set(folder.iterdir()) == before
    kept = {path.name for path in tmp_path.glob("kept/[!.]*")}
    assert kept == ({"summary.xml", "fcd.xml", "loop.xml", "ssm.xml"} if keeps else set())


def test_sumos_outputs_replace_only_what_an_earlier_run_wrote(tmp_path):
    path = write_scenario(tmp_path, "", '<summary value="summary.xml"/>')

    def run():
        values = {"sumo.outputs": str(tmp_path)}
        with open_episode(path, loader="cosim", duration_s=2, values=values) as episode:
            episode.run()

    run()
    run()
    (tmp_path / "summary.xml").write_text("mine")
    with pytest.raises(InputError, match=r"summary\.xml: was not written by navsim"):
        run()
    assert (tmp_path / "summary.xml").read_text() == "mine"


@pytest.mark.parametrize("knob", ["attach", "binary", "arguments", "outputs"])
def test_files_from_elsewhere_cannot_connect_run_or_write(tmp_path, knob):
    path = write_scenario(tmp_path, "")
    with confined_to(tmp_path), pytest.raises(InputError, match=f"sumo.{knob} is refused"):
        open_episode(path, loader="cosim", values={f"sumo.{knob}": str(tmp_path / "x")})


def test_files_from_elsewhere_cannot_have_sumo_read_outside(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "outer.xml").write_text("<routes/>")
    path = write_scenario(tmp_path / "inner", '<include href="../outer.xml"/>')
    with confined_to(tmp_path / "inner"), pytest.raises(InputError, match="outside the bundle"):
        open_episode(path, loader="cosim")


def test_sumos_own_complaint_is_passed_on(tmp_path):
    demand = '<vehicle id="bad" depart="0"><route edges="nowhere"/></vehicle>'
    with pytest.raises(InputError, match=r"run\.sumocfg.*'nowhere'.*'bad'"):
        open_town(tmp_path, demand, loader="cosim").run()


def test_without_sumo_the_install_command_is_given(monkeypatch, tmp_path):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    monkeypatch.setattr(os, "environ", {"PATH": str(tmp_path)})
    with pytest.raises(MissingExtraError, match=r"pip install .*\[sumo\]"):
        open_example()
