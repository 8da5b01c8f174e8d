"""What is stored outlasts stops, crashes, full disks and resets."""

import errno
import hashlib
import json
import os
import queue
import shutil
import signal
from pathlib import Path

import grpc
import psutil
import pytest

from navcore import LimitError, NavsimError, NavsimWarning, NotFoundError
from navsim import Recording, open_episode, replay
from navsim.options import EpisodeOptions
from planners import Trip
from service import Client, Query, Server, ServerError
from service.grpc.generated import episodes_pb2, episodes_pb2_grpc, routing_pb2, routing_pb2_grpc
from service.grpc.generated.common_pb2 import FilePiece
from service.live.recording import LiveRecorder
from service.live.runner import Runner
from service.storage.recordings import RecordingFile
from tests.service.waiting import wait_until

TRIP = Trip((500_020, 4_000_080), (500_180, 4_000_080))


def test_two_servers_on_one_folder_answer_alike_and_see_deletions(site, tmp_path):
    with (
        Server(data_dir=tmp_path) as first,
        Server(data_dir=tmp_path) as second,
        Client(first.address) as one,
        Client(second.address) as two,
    ):
        map_ = one.open_map(site / "hill.tif")
        same = two.get_map(map_.id)
        assert same.route(Query(), TRIP).summary() == map_.route(Query(), TRIP).summary()
        [item] = two.list_stored()
        assert (item.name, item.size_bytes) == ("hill.tif", (site / "hill.tif").stat().st_size)
        two.delete_stored(item.id)
        with pytest.raises(NotFoundError):
            map_.route(Query(), TRIP)


def test_a_kill_keeps_all_that_was_acknowledged_and_nothing_partial(serve, site, tmp_path):
    data = tmp_path / "data"
    with serve("--data-dir", data) as process, Client(process.address) as client:
        map_ = client.open_map(site / "hill.tif")
        with client.create_episode(site / "episode.yaml", record_interval_s=1) as finished:
            finished.step(50)
        running = client.create_episode(site / "episode.yaml", record_interval_s=1)
        reached = running.step(30)
        acknowledged, pieces = client.list_stored(), queue.Queue()
        with grpc.insecure_channel(process.address) as channel:
            upload = routing_pb2_grpc.RoutingStub(channel).UploadMap.future(iter(pieces.get, None))
            pieces.put(routing_pb2.UploadMapRequest(file={"name": "half.tif", "data": b"II*\0"}))
            wait_until(lambda: list(data.rglob("half.tif")))
            process.kill()
            assert upload.exception().code() == grpc.StatusCode.UNAVAILABLE
            pieces.put(None)
    with Server(data_dir=data) as server, Client(server.address) as client:
        *stored, left = client.list_stored()
        assert stored == acknowledged
        assert (left.incomplete, left.episode_id) == (True, running.id)
        client.fetch_recording(left.id, tmp_path / "left.navrec")
        assert left.size_bytes == (tmp_path / "left.navrec").stat().st_size
        with pytest.warns(NavsimWarning, match="incomplete"):
            assert replay(tmp_path / "left.navrec").hash == reached.hash
        assert [path.name for path in (data / "incoming").iterdir()] == ["navsim.lock"]
        assert [item.kind for item in acknowledged] == ["map", "bundle", "recording"]
        assert client.get_map(map_.id).route(Query(), TRIP).ok
        client.fetch_recording(finished.recording_id, tmp_path / "run.navrec")
        assert replay(tmp_path / "run.navrec").matches
        assert client.list_episodes() == []


def test_sigterm_lets_calls_finish_and_stores_live_recordings(serve, site, tmp_path):
    with (
        serve("--data-dir", tmp_path, "--drain", 300) as process,
        Client(process.address) as client,
    ):
        client.create_episode(site / "episode.yaml", record_interval_s=1).step(10)
        run = client.run_episode(site / "episode.yaml", frame_interval_s=0)
        process.send_signal(signal.SIGTERM)
        assert run.result()["arrived"] == 3
        log = [json.loads(line) for line in process.stderr]
        assert process.wait() == 0
        with pytest.raises(ServerError):
            client.list_stored()
    assert {"RunEpisode", "StepEpisode"} <= {entry.get("method") for entry in log}
    [stored] = tmp_path.glob("items/*/files/*.navrec")
    assert Recording(stored).stats["ticks"] == 10


def test_a_full_store_refuses_new_recordings_and_keeps_those_under_way(client, site, monkeypatch):
    live = client.create_episode(site / "episode.yaml", record_interval_s=1)
    monkeypatch.setenv("NAVSIM_MAX_STORED_BYTES", "1")
    with pytest.raises(LimitError, match="delete stored items"):
        client.create_episode(site / "episode.yaml", record_interval_s=1)
    live.close()
    assert live.recording_id in [item.id for item in client.list_stored()]


def recordings(client):
    return [item for item in client.list_stored() if item.kind == "recording"]


def fetched(client, recording_id, folder):
    client.fetch_recording(recording_id, folder / recording_id)
    return Recording(folder / recording_id)


def test_sigterm_stores_first_and_waits_for_no_watcher_or_controller(serve, site, tmp_path):
    with (
        serve("--data-dir", tmp_path, "--drain", 1000) as process,
        Client(process.address) as client,
        grpc.insecure_channel(process.address) as channel,
    ):
        episodes = [client.create_episode(site / "episode.yaml", record_interval_s=1) for _ in "ab"]
        for ticks, live in enumerate(episodes, 5):
            live.step(ticks)
        request = episodes_pb2.WatchEpisodeRequest(episode_id=episodes[0].id)
        watcher = episodes_pb2_grpc.LiveEpisodesStub(channel).WatchEpisode(request)
        next(watcher)
        watch = episodes[1].watch()
        watch.poll()
        controller = episodes[1].control([watch.entities[0].name])
        pieces = queue.Queue()
        upload = episodes_pb2_grpc.EpisodesStub(channel).UploadBundle.future(iter(pieces.get, None))
        pieces.put(FilePiece(name="half", data=b"1"))
        wait_until(lambda: list(tmp_path.rglob("half")))

        process.send_signal(signal.SIGTERM)
        closed = (line for line in process.stderr if "episode closed" in line)
        ids = [json.loads(next(closed))["recording_ids"][0] for _ in episodes]
        stored = [Recording(tmp_path / "items" / i / "files/episode.navrec") for i in ids]
        assert sorted(recording.stats["ticks"] for recording in stored) == [5, 6]
        assert not upload.done()
        upload.cancel()
        pieces.put(None)
        assert process.wait(100) == 0
        controller.close()
    assert [path.name for path in (tmp_path / "incoming").iterdir()] == ["navsim.lock"]
    assert not list(tmp_path.rglob(".partial*"))


def test_a_paused_episode_writes_out_its_last_single_steps(site, tmp_path):
    with Server(data_dir=tmp_path) as server, Client(server.address) as client:
        live = client.create_episode(site / "episode.yaml", record_interval_s=1)
        for _ in range(3):
            live.step()
        [path] = tmp_path.rglob("*.navrec")
        wait_until(lambda: Recording(path).last_tick == 3)


def test_a_full_disk_keeps_what_was_recorded(serve, site, tmp_path):
    """Past a limit on the size of files, the server's writes fail as on a full disk."""
    data = tmp_path / "data"
    with serve("--data-dir", data) as process, Client(process.address) as client:
        stepped, closed = (
            client.create_episode(site / "episode.yaml", record_interval_s=1) for _ in "ab"
        )
        stepped.step(20)
        closed.step(20)
        size = min(path.stat().st_size for path in data.rglob("*.navrec"))
        psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (size + 100, size + 100))
        for call in (lambda: stepped.step(20), closed.close):
            with pytest.raises(LimitError, match="disk is full") as error:
                call()
            assert error.value.reason == "DISK_FULL"
            assert "/" not in str(error.value)
        psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (0, 0))
        with pytest.raises(LimitError, match="disk is full"):
            client.open_map(site / "hill.tif")
        assert stepped.status().error.startswith("the disk is full")
        stepped.copy_recording(tmp_path / "copy.navrec")
        assert Recording(tmp_path / "copy.navrec").last_tick == 20
        stepped.close()
        kept = recordings(client)
        assert [item.incomplete for item in kept] == [True, True]
        assert (kept[0].id, kept[1].id in str(error.value)) == (stepped.recording_id, True)
        assert [fetched(client, item.id, tmp_path).last_tick for item in kept] == [20, 20]
        client.delete_stored(kept[0].id)
        assert recordings(client) == kept[1:]


def test_a_read_only_disk_is_named_and_still_serves(site, tmp_path, monkeypatch):
    data = tmp_path / "data"
    shutil.copytree(Path(__file__).parent / "fixtures/data-v2", data)

    def refusing(real):
        def call(path, *arguments, **keywords):
            if str(path).startswith(str(data)):
                raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))
            return real(path, *arguments, **keywords)

        return call

    for name in ("open", "mkdir", "rename", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    with Server(data_dir=data) as server, Client(server.address) as client:
        [left] = [item for item in recordings(client) if item.incomplete]
        assert fetched(client, left.id, tmp_path).last_tick == 10
        for call in (
            lambda: client.open_map(site / "hill.tif"),
            lambda: client.delete_stored(left.id),
        ):
            with pytest.raises(LimitError, match="read-only") as error:
                call()
            assert (error.value.reason, "/" in str(error.value)) == ("DISK_READ_ONLY", False)


def test_reset_and_restore_keep_what_was_recorded(client, site, tmp_path):
    with client.create_episode(site / "episode.yaml", record_interval_s=1) as live:
        live.reset()  # nothing was recorded yet
        hashes = [live.step(10).hash]
        live.reset()
        live.step(4)
        moment = live.snapshot()
        hashes.append(live.step(3).hash)
        live.restore(moment)
        hashes.append(live.step(1).hash)
    ids = [*live.earlier_recording_ids, live.recording_id]
    assert [item.id for item in recordings(client) if item.episode_id == live.id] == ids
    assert [replay(fetched(client, i, tmp_path).path).hash for i in ids] == hashes
    assert [hashlib.sha256((tmp_path / i).read_bytes()).hexdigest() for i in ids] == ids


def test_a_reset_keeps_the_earlier_run_beside_a_local_recording(site, tmp_path):
    (tmp_path / "run-1.navrec").write_text("the user's")
    recorder = LiveRecorder(RecordingFile(tmp_path / "run.navrec"))
    (tmp_path / "run.navrec").touch(0o600)
    runner = Runner(open_episode(site / "episode.yaml"), recorder)
    for ticks in (0, 7, 3):
        runner.reset()
        runner.step(ticks)
    runner.close()
    assert (tmp_path / "run-1.navrec").read_text() == "the user's"
    ticks = [Recording(tmp_path / name).last_tick for name in ("run-2.navrec", "run.navrec")]
    assert (ticks, len(list(tmp_path.iterdir()))) == ([7, 3], 3)
    assert (tmp_path / "run-2.navrec").stat().st_mode & 0o777 == 0o600


def test_a_cancelled_run_leaves_its_recording(site, tmp_path):
    with Server() as server:
        with Client(server.address) as client:
            options = EpisodeOptions(dt_s=0.001)
            outputs = {"recording": tmp_path / "run.navrec"}
            run = client.run_episode(
                site / "episode.yaml", options, frame_interval_s=0.01, outputs=outputs
            )
            assert next(frame for frame in run if frame.tick)
        with Client(server.address) as client:
            [left] = wait_until(lambda: recordings(client))
            assert left.incomplete
            assert fetched(client, left.id, tmp_path).last_tick >= 10


def test_a_bundle_in_use_cannot_be_deleted_through_any_server(site, tmp_path):
    with (
        Server(data_dir=tmp_path) as first,
        Server(data_dir=tmp_path) as second,
        Client(first.address) as one,
        Client(second.address) as two,
    ):
        episodes = [one.create_episode(site / "episode.yaml") for _ in "ab"]
        [bundle] = one.list_stored()
        for live, client in zip(episodes, (one, two), strict=True):
            with pytest.raises(NavsimError, match="in use") as error:
                client.delete_stored(bundle.id)
            assert error.value.reason == "IN_USE"
            live.close()
        two.delete_stored(bundle.id)
        assert one.list_stored() == []


def test_a_live_recording_stops_at_the_storage_limit(site, tmp_path, monkeypatch):
    with Server() as server, Client(server.address) as client:
        live = client.create_episode(site / "episode.yaml", record_interval_s=0)
        live.copy_recording(tmp_path / "start.navrec")
        used = client.list_stored()[0].size_bytes + (tmp_path / "start.navrec").stat().st_size
        monkeypatch.setenv("NAVSIM_MAX_STORED_BYTES", str(used + 20_000))
        with pytest.raises(LimitError, match="delete stored items") as error:
            [live.step(10) for _ in range(40)]
        assert error.value.reason == "STORAGE_FULL"
        [kept] = recordings(client)
        assert kept.incomplete
        assert 20_000 < kept.size_bytes - (tmp_path / "start.navrec").stat().st_size < 40_000
        client.delete_stored(kept.id)
        live.reset()
        assert live.step(2).state == "paused"
