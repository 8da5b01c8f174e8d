"""The data folder, across restarts, crashes and several servers."""

import json
import queue
import shutil
import signal
import time
from pathlib import Path

import grpc
import pytest

from navcore import InputError, LimitError, NotFoundError
from navsim import Recording, replay
from planners import Trip
from service import Client, Query, Server, ServerError
from service.grpc.generated import routing_pb2, routing_pb2_grpc

TRIP = Trip((500_020, 4_000_080), (500_180, 4_000_080))


def test_two_servers_on_one_folder_answer_alike_and_see_deletions(site, tmp_path):
    with (
        Server(data_dir=tmp_path) as first,
        Server(data_dir=tmp_path) as second,
        Client(first.address) as one,
        Client(second.address) as two,
    ):
        site_map = one.open_map(site / "hill.tif")
        same = two.get_map(site_map.id)
        assert same.route(Query(), TRIP).summary() == site_map.route(Query(), TRIP).summary()
        [item] = two.list_stored()
        assert (item.name, item.size_bytes) == ("hill.tif", (site / "hill.tif").stat().st_size)
        two.delete_stored(item.id)
        with pytest.raises(NotFoundError):
            site_map.route(Query(), TRIP)


def test_a_kill_keeps_all_that_was_acknowledged_and_nothing_partial(serve, site, tmp_path):
    data = tmp_path / "data"
    with serve("--data-dir", data) as process, Client(process.address) as client:
        site_map = client.open_map(site / "hill.tif")
        with client.create_episode(site / "episode.yaml", record_interval_s=1) as finished:
            finished.step(50)
        running = client.create_episode(site / "episode.yaml", record_interval_s=1)
        running.resume(pace=1)
        acknowledged, pieces = client.list_stored(), queue.Queue()
        with grpc.insecure_channel(process.address) as channel:
            upload = routing_pb2_grpc.RoutingStub(channel).UploadMap.future(iter(pieces.get, None))
            pieces.put(routing_pb2.UploadMapRequest(file={"name": "half.tif", "data": b"II*\0"}))
            while not list(data.rglob("half.tif")) and not upload.done():
                time.sleep(0.02)
            process.kill()
            assert upload.exception().code() == grpc.StatusCode.UNAVAILABLE
            pieces.put(None)
    with Server(data_dir=data) as server, Client(server.address) as client:
        assert client.list_stored() == acknowledged
        assert [item.kind for item in acknowledged] == ["map", "bundle", "recording"]
        assert client.get_map(site_map.id).route(Query(), TRIP).ok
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


def test_a_newer_data_folder_is_refused(tmp_path):
    (tmp_path / "format.json").write_text('{"version": 2}')
    with pytest.raises(InputError, match="upgrade navsim"):
        Server(data_dir=tmp_path)


def test_a_data_folder_of_version_1_opens_whole(tmp_path):
    shutil.copytree(Path(__file__).parent / "fixtures/data-v1", tmp_path / "data")
    with Server(data_dir=tmp_path / "data") as server, Client(server.address) as client:
        ids = {item.kind: item.id for item in client.list_stored()}
        assert client.get_map(ids["map"]).describe(Query())["slope_median"] == pytest.approx(0.05)
        client.fetch_recording(ids["recording"], tmp_path / "run.navrec")
        assert Recording(tmp_path / "run.navrec").stats["ticks"] == 40
        [entry] = (tmp_path / "data/items" / ids["bundle"]).rglob("episode.yaml")
        assert client.run_episode(entry).result()["ticks"] == 40


def test_a_full_store_refuses_new_recordings_and_keeps_those_under_way(client, site, monkeypatch):
    live = client.create_episode(site / "episode.yaml", record_interval_s=1)
    monkeypatch.setenv("NAVSIM_MAX_STORED_BYTES", "1")
    with pytest.raises(LimitError, match="delete stored items"):
        client.create_episode(site / "episode.yaml", record_interval_s=1)
    live.close()
    assert live.recording_id in [item.id for item in client.list_stored()]
