import time

import grpc
import numpy as np
import pytest

from navcore import InputError, LimitError, NotFoundError
from navsim import Recording, open_episode, replay
from navsim.options import EpisodeOptions
from service import Client, Server
from service.grpc.generated import episodes_pb2, episodes_pb2_grpc

SLOWER = {"vehicle.driving.cruise_speed_mps": 2}


def assert_same_frame(ours, theirs):
    assert (ours.tick, ours.time_s) == (theirs.tick, theirs.time_s)
    for name in ours.states.dtype.names:
        np.testing.assert_array_equal(ours.states[name], theirs.states[name])


def test_a_served_run_streams_the_frames_and_files_of_a_local_one(client, site, tmp_path):
    outputs = {"recording": tmp_path / "run.navrec", "stats": tmp_path / "stats.csv"}
    run = client.run_episode(site / "episode.yaml", frame_interval_s=1.0, outputs=outputs)
    local = open_episode(site / "episode.yaml")
    for frame in run:
        local.step(frame.tick - local.tick)
        assert_same_frame(frame, local.current_frame())
    assert run.result() == local.stats()
    assert (run.result()["arrived"], run.entities) == (3, local.entities)
    assert len(outputs["stats"].read_text().splitlines()) == 4
    assert replay(outputs["recording"]).hash == local.hash


def test_a_live_episode_does_as_a_local_one_and_replays(server, client, site, tmp_path):
    local = open_episode(site / "episode.yaml")
    live = client.create_episode(site / "episode.yaml", record_interval_s=0.5)
    for episode in (local, live):
        episode.step(40)
        episode.set(SLOWER)
        with pytest.raises(InputError, match="unknown key"):
            episode.set({"no.such": 1})
        episode.step(40)
    snapshot = live.snapshot()
    ahead = live.step(30)
    assert live.restore(snapshot).hash == local.hash
    with Client(server.address) as other:
        assert live.id in [episode.id for episode in other.list_episodes()]
        assert other.get_episode(live.id).step(30) == ahead
    live.copy_recording(tmp_path / "part.navrec")
    assert not Recording(tmp_path / "part.navrec").complete
    assert live.scene().terrain.digest == local.scene().terrain.digest
    assert live.close()["hash"] == ahead.hash
    client.fetch_recording(live.recording_id, tmp_path / "whole.navrec")
    assert replay(tmp_path / "whole.navrec").hash == ahead.hash
    with pytest.raises(NotFoundError):
        live.status()


def test_reset_undoes_commands(client, site):
    with client.create_episode(site / "episode.yaml") as live:
        plain = live.step(60)
        live.set(SLOWER)
        assert live.reset().tick == 0
        assert live.step(60) == plain


def test_a_slow_watcher_gets_the_latest_frame_and_counts_the_rest(client, site):
    with client.create_episode(site / "episode.yaml") as live:
        watchers = [live.watch(), live.watch()]
        assert [watch.poll().tick for watch in watchers] == [0, 0]
        live.step(25)
        assert (watchers[0].poll().tick, watchers[0].dropped) == (25, 24)
        live.resume()
        ticks = [frame.tick for frame in watchers[0]]
        # The second watcher never asked again, and the run ended all the same.
        assert ticks[-1] == live.status().tick == watchers[1].poll().tick
        assert watchers[0].dropped + len(ticks) + 1 == watchers[1].dropped + 1 == ticks[-1]
        assert len(watchers[0].entities) == 3


def test_the_pushed_stream_ends_with_the_last_frame(server, client, site):
    with (
        client.create_episode(site / "episode.yaml", EpisodeOptions(duration_s=2)) as live,
        grpc.insecure_channel(server.address) as channel,
    ):
        request = episodes_pb2.WatchEpisodeRequest(episode_id=live.id)
        stream = episodes_pb2_grpc.LiveEpisodesStub(channel).WatchEpisode(request)
        frames = [next(stream)]
        live.resume(pace=10)
        frames += stream
    assert (frames[-1].state, frames[-1].frame.tick) == ("done", 40)
    assert sum(frame.dropped + 1 for frame in frames) == 41
    assert sum(len(frame.frame.new_entities) for frame in frames) == 3


def test_a_paced_run_waits_for_the_clock_and_pauses(client, site):
    with client.create_episode(site / "episode.yaml") as live:
        assert live.resume(pace=0.001).state == "running"
        time.sleep(0.1)
        paused = live.pause()
        assert (paused.state, paused.tick <= 1) == ("paused", True)


def test_idle_episodes_expire_and_leave_their_recordings(site, monkeypatch):
    monkeypatch.setenv("NAVSIM_MAX_EPISODES", "1")
    with Server(idle_timeout_s=1.0) as server, Client(server.address) as client:
        client.create_episode(site / "episode.yaml", record_interval_s=1)
        with pytest.raises(LimitError, match="live episodes"):
            client.create_episode(site / "episode.yaml")
        for _ in range(200):
            time.sleep(0.1)
            if kinds := [item.kind for item in client.list_stored()][1:]:
                break
        assert (kinds, client.list_episodes()) == (["recording"], [])
