import runpy
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from navcore import InputError
from navcore.errors import collect_warnings
from navsim import Order, Sensors, open_episode, replay
from navsim.control.instruments import Instruments
from navsim.control.orders import give_orders
from plant import Plants
from service.links.fmu import export_fmu
from service.links.udp import UdpLink
from service.live.coupling import Coupling
from service.live.options import ControlOptions
from service.live.runner import Runner
from terrain import read_terrain

ROOT = Path(__file__).parents[2]
SENSORS = Sensors(gnss={"noise": 1}, imu={"delay_s": 0.1}, wheels={}, ranges={})


@pytest.fixture
def name(site):
    return open_episode(site / "episode.yaml").entities[0].name


def test_lock_step_equals_the_local_run_resets_and_replays(client, site, name, tmp_path):
    local = open_episode(site / "episode.yaml")
    instruments = Instruments(local, SENSORS)
    orders = [Order(steer_rad=0.1, accel_mps2=1)] * 10 + [Order(throttle=0.3)] * 10 + [None] * 10
    live = client.create_episode(site / "episode.yaml", record_interval_s=1)
    with live, live.control([name], sensors=SENSORS.model_dump()) as link:
        start = link.feedback
        link.act({name: Order(accel_mps2=2)})
        assert repr(link.reset()) == repr(start)
        instruments.observe([name])
        for order in orders:
            give_orders(local, {name: order})
            local.step()
            # Compared as text, in which NaN equals NaN.
            assert repr(link.act({name: order}).observations) == repr(instruments.observe([name]))
        with pytest.raises(InputError, match="already has a controller"):
            live.control([name])
    client.fetch_recording(live.recording_id, tmp_path / "run.navrec")
    assert replay(tmp_path / "run.navrec").hash == local.hash


def test_a_late_controllers_vehicle_brakes_and_obeys_again(client, site, name):
    with client.create_episode(site / "episode.yaml") as live:
        live.step(100)
        with live.control([name], pace=4, patience_s=1) as link:
            assert link.act({name: Order(accel_mps2=0)}).observations[name].speed_mps > 3
            while live.status().time_s < 12:
                time.sleep(0.05)
            late = link.act({name: Order(accel_mps2=1)})
            assert (late.observations[name].speed_mps < 0.2, late.late_ticks > 50) == (True, True)
            while link.feedback.observations[name].speed_mps < 1:
                link.act({name: Order(accel_mps2=1)})
        live.step(100)  # with its controller gone, it brakes
        assert live.watch().poll().states["speed_mps"][0] == 0


def test_mistakes_end_the_stream_with_their_cause(client, site, name):
    with client.create_episode(site / "episode.yaml") as live:
        with pytest.raises(InputError, match=f"did you mean '{name}'"):
            live.control([name + "x"])
        with live.control([name]) as link, pytest.raises(InputError, match="not attached"):
            link.act({"other": Order()})
        assert live.status().tick == 0


def test_the_platoon_keeps_a_smooth_gap_100_km_out(client):
    example = runpy.run_path(str(ROOT / "examples/platoon.py"))
    log, stats = example["drive"](client)
    settled = log[len(log) // 4 :]
    assert (stats["collisions"], log[0][0].x_m > 1e5) == (0, True)
    assert max(tick[-1].z_m for tick in log) > 14
    for place in (1, 2, 3):
        errors_m = np.array([example["gap_error_m"](tick[place])[0] for tick in settled])
        gaps_m = np.array([tick[place - 1].x_m - tick[place].x_m for tick in settled])
        assert abs(errors_m).max() < 1
        # Single precision would give second differences of 8 mm and more.
        assert abs(np.diff(gaps_m, 2)).max() < 0.002


def test_udp_steps_repeats_resets_and_survives_malformed_packets(site, name):
    runner, warnings = Runner(open_episode(site / "episode.yaml")), []

    def serve():
        with collect_warnings() as raised:
            link.serve(coupling)
        warnings.extend(raised)

    def packet(sequence, action=0, level=1, accel=1.0, version=1):
        return np.array([version, sequence, action, level, 0, accel, 0, 0, 0], "<f8").tobytes()

    def ask(data):
        rig.sendto(data, ("127.0.0.1", link.port))
        return np.frombuffer(rig.recv(65_535), "<f8")

    with (
        UdpLink([name]) as link,
        Coupling(runner, [name], ControlOptions()) as coupling,
        socket.socket(type=socket.SOCK_DGRAM) as rig,
    ):
        rig.settimeout(60)
        (thread := threading.Thread(target=serve, daemon=True)).start()
        replies = [ask(packet(sequence)) for sequence in range(20)]
        wrong = [{"version": 2}, {"accel": np.nan}, {"accel": 1e9}, {"level": 7}, {"action": 9}]
        bad = [b"", bytes(60_000), packet(20)[:-1], packet(3), *(packet(20, **w) for w in wrong)]
        for data in bad:
            rig.sendto(data, ("127.0.0.1", link.port))
        assert ask(packet(19)).tobytes() == replies[-1].tobytes()
        sequence, tick, present, x_m, speed_mps = replies[-1][[1, 2, 6, 7, 13]]
        assert (len(replies[-1]), sequence, tick, present) == (65, 19, 20, 1)
        assert (x_m, speed_mps) == pytest.approx((500_020.5, 1), abs=0.03)
        assert ask(packet(0, action=2))[2] == 0
        ask(packet(0, action=3))
        thread.join()
    runner.close()
    assert (link.refused, "60000 bytes" in warnings[1]) == (len(bad), True)


RUN_FMU = """
import sys, fmpy, numpy as np
description = fmpy.read_model_description(sys.argv[1], validate=True)
assert (description.fmiVersion, description.coSimulation is not None) == ("2.0", True)
start = {"start.speed_mps": 5, "start.x_m": 500050}
start |= {"command.steer_rad": 0.05, "command.accel_mps2": 0.5}
result = fmpy.simulate_fmu(sys.argv[1], stop_time=8, output_interval=1 / 32, start_values=start)
np.save(sys.argv[2], result)
"""


def test_fmpy_runs_the_fmu_and_matches_the_plant(site, tmp_path):
    terrain = read_terrain(site / "hill.tif")
    export_fmu("ev-van", tmp_path / "van.fmu", "planar", terrain)
    command = [sys.executable, "-c", RUN_FMU, tmp_path / "van.fmu", tmp_path / "out.npy"]
    subprocess.run(command, check=True, cwd=ROOT)
    result, plants = np.load(tmp_path / "out.npy"), Plants(terrain.ground())
    plants.add("ev-van", "planar", 500_050, 4_000_100, 0, 5)
    plants.commands["steer_rad"], plants.commands["accel_mps2"] = 0.05, 0.5
    assert len(result) == 257
    for row in result[1:]:
        plants.step(1 / 32)
        for field in ("x_m", "y_m", "z_m", "speed_mps", "yaw_rate_rps", "tire_use"):
            assert row[field] == pytest.approx(plants.states[field][0], abs=1e-9)
    assert result["energy_kj"][-1] == pytest.approx(plants.ledgers["source_j"][0] / 1000, abs=1e-9)
    assert np.ptp(result["z_m"]) > 0.5


def test_other_callers_do_not_upset_a_controller(client, site, name):
    with (
        client.create_episode(site / "episode.yaml") as live,
        live.control([name], pace=20, patience_s=60) as link,
    ):
        hold = {name: Order(brake=1)}
        link.act(hold)
        with pytest.raises(InputError, match="already has a controller"):
            live.control([name])
        assert live.status().state == "running"
        live.reset()
        while link.act(hold).time_s < 3:
            pass
        assert link.feedback.observations[name].speed_mps == 0
