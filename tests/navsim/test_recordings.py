import resource
import shutil
import struct
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from navcore import InputError, NavsimWarning
from navsim import Recorder, Recording, open_episode, replay
from navsim.recording import blocks
from terrain import Terrain
from terrain.raster.writer import write_terrain

CONTROL = {"entity": "second", "steer_rad": 0.1, "accel_mps2": 0.5}


@pytest.fixture
def episode_file(tmp_path, monkeypatch):
    """It names its terrain by an absolute path and its trips from a sibling folder."""
    heights = np.add.outer(np.zeros(60), np.linspace(0, 4, 90))
    write_terrain(
        Terrain.from_array(heights, origin=(5e5, 0), crs="EPSG:32611"), tmp_path / "in/dem.tif"
    )
    (tmp_path / "in/runs").mkdir()
    (tmp_path / "in/trips.csv").write_text(
        "name,from_x,from_y,to_x,to_y\nfirst,500010,15,500080,15\nsecond,500010,45,500080,45\n"
    )
    (tmp_path / "in/runs/e.yaml").write_text(
        f"terrain: {tmp_path}/in/dem.tif\nduration: 5\nfleet:\n"
        "  - {vehicle: hmmwv, plant: kinematic, trips: ../../in/trips.csv}\n"
    )
    monkeypatch.chdir(tmp_path)
    return Path("in/runs/e.yaml")


@pytest.fixture
def recorded(episode_file, tmp_path, monkeypatch):
    """A run with one command at tick 30, in blocks of one tick, whose inputs are gone."""
    monkeypatch.setattr("navsim.recording.recorder.FLUSH_BYTES", 0)
    episode = open_episode(episode_file)
    with Recorder(episode, tmp_path / "run.navrec") as recorder:
        for tick in episode.ticks():
            recorder(episode)
            if tick == 30:
                episode.command("control", **CONTROL)
    shutil.rmtree(tmp_path / "in")
    return tmp_path / "run.navrec", episode


def test_a_recording_alone_draws_and_reruns_its_episode(recorded):
    path, episode = recorded
    recording = Recording(path)
    frames = list(recording.frames())
    assert [frame.tick for frame in frames] == list(range(0, 101, 10))
    assert np.array_equal(frames[-1].states["x_m"], episode.state()["x_m"])
    assert (recording.stats, recording.entities) == (episode.stats(), episode.entities)
    assert recording.channels["speed_mps"] == "m/s"
    assert "tire_use" in recording.entities[0].absent
    assert np.isnan(frames[-1].states["tire_use"]).all()
    assert recording.scene().terrain.digest == episode.scene().terrain.digest
    assert sorted(recording.routes) == [0, 1]
    assert replay(path).hash == episode.hash


def test_recording_and_a_new_process_change_no_bit(episode_file):
    episode = open_episode(episode_file)
    with Recorder(episode, "run.navrec") as recorder:
        recorded = episode.run([recorder])
    program = (
        f"import navsim; print(navsim.open_episode('{episode_file.absolute()}').run()['hash'])"
    )
    fresh = subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parents[2])
    assert recorded["hash"] == open_episode(episode_file).run()["hash"] == fresh.decode().strip()


def test_one_changed_command_is_found_with_its_tick_and_vehicle(recorded, tmp_path):
    with (tmp_path / "changed.navrec").open("wb") as file:
        blocks.write_start(file)
        for block in blocks.read_blocks(recorded[0]):
            for command in block.fields.get("commands", ()):
                command["arguments"]["accel_mps2"] += 1e-9
            blocks.write_block(file, block)
    result = replay(tmp_path / "changed.navrec")
    # The command acts in the step that leaves tick 30.
    assert (result.matches, result.first_tick, result.first_vehicle) == (False, 31, "second")


def test_a_killed_run_leaves_what_it_had_written(recorded):
    path, data = recorded[0], recorded[0].read_bytes()
    for share in (0.5, 0.71, 0.9999):
        path.write_bytes(data[: int(len(data) * share)])
        recording = Recording(path)
        assert not recording.complete
        assert len(list(recording.frames())) == recording.last_tick // 10 + 1
    with pytest.warns(NavsimWarning, match="incomplete"):
        assert replay(path).matches


def test_any_changed_byte_is_noticed(recorded):
    path, data = recorded[0], recorded[0].read_bytes()
    for place in [*range(40), *np.random.default_rng(0).integers(len(data), size=25)]:
        path.write_bytes(data[:place] + bytes([data[place] ^ 0x21]) + data[place + 1 :])
        with pytest.raises(InputError, match=r"damaged|not a navsim recording|newer format"):
            Recording(path)


def test_a_newer_recording_asks_for_an_upgrade(tmp_path):
    (tmp_path / "r").write_bytes(blocks.SIGNATURE + struct.pack("<I", blocks.VERSION + 1))
    with pytest.raises(InputError, match="upgrade navsim"):
        Recording(tmp_path / "r")


def test_a_recording_cannot_write_outside_its_folder(recorded, tmp_path):
    with (tmp_path / "odd.navrec").open("wb") as file:
        blocks.write_start(file)
        for block in blocks.read_blocks(recorded[0]):
            odd = replace(block, fields={"name": str(tmp_path / "planted")})
            blocks.write_block(file, odd if block.tag == b"FILE" else block)
    with pytest.raises(InputError, match="inside the bundle"):
        replay(tmp_path / "odd.navrec")
    assert not (tmp_path / "planted").exists()


def test_a_recording_of_version_1_opens_whole():
    recording = Recording(Path(__file__).parent / "fixtures/recording-v1.navrec")
    frames = list(recording.frames())
    assert [frame.time_s for frame in frames] == [0, 0.5, 1, 1.5, 2]
    assert frames[2].states["speed_mps"] - frames[4].states["speed_mps"] == pytest.approx(0.5)
    assert [(command.tick, command.name) for command in recording.commands] == [(20, "control")]
    assert (recording.entities[0].name, recording.stats["ticks"]) == ("van", 40)
    assert list(recording.ticks())[-1].hash == recording.stats["hash"]
    assert recording.scene().terrain.height_range_m == (0, 3.75)
    assert recording.routes[0][0, :2] == pytest.approx((500_010, 4_000_020))


def test_past_its_limit_a_recording_stays_whole_and_never_replaces_an_input(
    episode_file, monkeypatch
):
    episode = open_episode(episode_file)
    with pytest.raises(InputError, match="also an input"):
        Recorder(episode, "in/trips.csv")
    monkeypatch.setattr("navsim.recording.recorder.FLUSH_BYTES", 0)
    monkeypatch.setenv("NAVSIM_MAX_RECORDING_BYTES", "30000")
    with pytest.raises(InputError, match="less often"), Recorder(episode, "r.navrec") as recorder:
        episode.run([recorder])
    assert [tick.tick for tick in Recording("r.navrec").ticks()] == list(range(episode.tick + 1))


@contextmanager
def disk_with_room_for(size_bytes):
    """The system cuts a write short at that size of file, and fails the next, like a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("fails_at", ["a tick", "the end"])
def test_a_full_disk_keeps_what_was_recorded(episode_file, tmp_path, fails_at):
    episode = open_episode(episode_file)
    recorder = Recorder(episode, "out/r.navrec")
    for _ in range(30):
        episode.step()
        recorder(episode)
    recorder.flush()
    episode.step()
    recorder(episode)
    with disk_with_room_for(recorder.size_bytes + 99), pytest.raises(InputError) as failure:
        recorder.flush() if fails_at == "a tick" else recorder.close()
    assert failure.value.reason == "DISK_FULL"
    with pytest.raises(InputError, match="the disk is full"):
        recorder(episode)
    recorder.close(complete=False)
    recording = Recording("out/r.navrec")
    assert (recording.complete, recording.last_tick) == (False, 30)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["r.navrec"]
    with pytest.warns(NavsimWarning, match="incomplete"):
        assert replay("out/r.navrec").matches


def test_a_recording_that_cannot_begin_leaves_the_earlier_one(episode_file):
    episode = open_episode(episode_file)
    Recorder(episode, "r.navrec").close()
    with disk_with_room_for(999), pytest.raises(InputError, match="the disk is full"):
        Recorder(episode, "r.navrec")
    assert Recording("r.navrec").complete


def test_a_failure_of_the_episode_keeps_every_tick(episode_file, monkeypatch):
    episode = open_episode(episode_file)
    monkeypatch.setattr(episode, "stats", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError), Recorder(episode, "r.navrec") as recorder:
        episode.run([recorder])
    recording = Recording("r.navrec")
    assert (recording.complete, recording.last_tick) == (False, 100)


def test_two_runs_cannot_share_a_recording(episode_file):
    first, second = open_episode(episode_file), open_episode(episode_file, seed=2)
    with Recorder(first, "r.navrec") as recorder:
        with pytest.raises(InputError, match="another run is writing it"):
            Recorder(second, "r.navrec")
        first.run([recorder])
    assert replay("r.navrec").hash == first.hash
