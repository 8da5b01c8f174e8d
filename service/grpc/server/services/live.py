"""The LiveEpisodes service: it translates, and asks `service.live.runner.Runner`."""

import json
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import BinaryIO

import numpy as np

from navcore.errors import InputError, NavsimError, NotFoundError
from navcore.io.bundles import PIECE_BYTES
from navcore.io.output.json_values import json_ready
from navcore.jobs import current_job
from navsim.episode import Episode
from navsim.recording.recorder import Recorder
from service.grpc.generated import episodes_pb2 as pb
from service.grpc.generated.common_pb2 import FilePiece
from service.grpc.server.calls import current_call, follows_episode, heavy
from service.grpc.wire import episodes as wire
from service.live.registry import Registry
from service.live.runner import Runner
from service.storage.items import RECORDING_FILE
from service.storage.store import Store

FRAME_WAIT_S = 1.0
WATCH_RATE_HZ = 30.0
TABLES = {"vehicles": Episode.vehicle_stats, "legs": Episode.leg_stats}


class LiveService:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._store, self._registry = store, registry

    @heavy
    def CreateEpisode(self, request: pb.CreateEpisodeRequest) -> pb.EpisodeStatus:
        interval_s = request.record_interval_s if request.HasField("record_interval_s") else None
        owner, recipe = current_call().owner, wire.read_recipe(request.recipe)
        recording = interval_s, request.record_dynamics
        return self._status(self._registry.create(owner, request.bundle_id, recipe, *recording))

    def GetEpisode(self, request: pb.EpisodeId) -> pb.EpisodeStatus:
        return self._status(request.episode_id)

    def ListEpisodes(self, request: pb.ListEpisodesRequest) -> pb.EpisodeList:
        runners = self._registry.runners(current_call().owner)
        return pb.EpisodeList(episodes=[self._status(*item) for item in runners.items()])

    def PauseEpisode(self, request: pb.EpisodeId) -> pb.EpisodeStatus:
        self._runner(request.episode_id).pause()
        return self._status(request.episode_id)

    def ResumeEpisode(self, request: pb.ResumeEpisodeRequest) -> pb.EpisodeStatus:
        self._runner(request.episode_id).resume(request.pace)
        return self._status(request.episode_id)

    def StepEpisode(self, request: pb.StepEpisodeRequest) -> pb.EpisodeStatus:
        self._runner(request.episode_id).step(request.ticks)
        return self._status(request.episode_id)

    def ResetEpisode(self, request: pb.EpisodeId) -> pb.EpisodeStatus:
        self._runner(request.episode_id).reset()
        return self._status(request.episode_id)

    @heavy
    def CommandEpisode(self, request: pb.CommandEpisodeRequest) -> pb.EpisodeStatus:
        arguments = wire.read_json(request.arguments_json, "arguments_json")
        self._runner(request.episode_id).command(request.name, arguments)
        return self._status(request.episode_id)

    def SnapshotEpisode(self, request: pb.EpisodeId) -> pb.SnapshotId:
        snapshot_id = self._registry.snapshot(current_call().owner, request.episode_id)
        return pb.SnapshotId(episode_id=request.episode_id, snapshot_id=snapshot_id)

    def RestoreEpisode(self, request: pb.SnapshotId) -> pb.EpisodeStatus:
        self._runner(request.episode_id).restore(request.snapshot_id)
        return self._status(request.episode_id)

    def GetEpisodeStats(self, request: pb.EpisodeId) -> pb.EpisodeResult:
        runner = self._runner(request.episode_id)
        return wire.result_message(runner.call(lambda episode: episode.stats()))

    @heavy
    def GetEpisodeTable(self, request: pb.GetEpisodeTableRequest) -> pb.EpisodeTable:
        runner = self._runner(request.episode_id)
        if request.table not in TABLES:
            raise InputError(f"there is no table '{request.table[:60]}'; use vehicles or legs")
        columns = runner.call(TABLES[request.table])
        return pb.EpisodeTable(columns_json=json.dumps(json_ready(columns)))

    def GetEpisodeEvents(self, request: pb.GetEpisodeEventsRequest) -> pb.FleetEvents:
        runner = self._runner(request.episode_id)
        events = runner.call(lambda episode: episode.events[request.first :])
        return pb.FleetEvents(events=wire.event_messages(events))

    @heavy
    def GetEpisodeMarkings(self, request: pb.GetEpisodeMarkingsRequest) -> pb.EpisodeMarkings:
        runner, keys = self._runner(request.episode_id), np.array(request.keys)
        return wire.markings_message(runner.call(lambda episode: episode.markings(keys)))

    def NextFrame(self, request: pb.NextFrameRequest) -> pb.WatchedFrame:
        runner = self._runner(request.episode_id)
        return _next_frame(runner, request.after_serial, request.entity_count, request.event_count)

    @follows_episode
    def WatchEpisode(self, request: pb.WatchEpisodeRequest) -> Iterator[pb.WatchedFrame]:
        if not (request.max_rate_hz == 0 or request.max_rate_hz >= 0.1):
            raise InputError(f"max_rate_hz is {request.max_rate_hz}; give 0, or at least 0.1")
        interval_s = 1 / (request.max_rate_hz or WATCH_RATE_HZ)
        runner, serial, entity_count, event_count = self._runner(request.episode_id), 0, 0, 0
        while True:
            current_job().check()
            asked_at = time.monotonic()
            watched = _next_frame(runner, serial, entity_count, event_count)
            if watched.HasField("frame"):
                serial = watched.serial
                entity_count = watched.first_entity + len(watched.frame.new_entities)
                event_count = watched.first_event + len(watched.frame.new_events)
                yield watched
            if watched.state == "failed":
                raise NavsimError(runner.status.error, "EPISODE_FAILED")
            if watched.state == "done" or not self._is_open(request.episode_id):
                return
            time.sleep(max(0.0, asked_at + interval_s - time.monotonic()))

    def CopyRecording(self, request: pb.CopyRecordingRequest) -> Iterator[FilePiece]:
        runner = self._runner(request.episode_id)
        if opened := None if request.only_now else runner.open_recording():
            yield from _pieces(*opened)
            return
        with self._store.scratch() as folder:
            path = folder / RECORDING_FILE
            runner.call(lambda episode: Recorder(episode, path).close(complete=False))
            yield from _pieces(path.open("rb"), path.stat().st_size)

    def CloseEpisode(self, request: pb.EpisodeId) -> pb.EpisodeResult:
        return wire.result_message(*self._registry.close(current_call().owner, request.episode_id))

    def _runner(self, episode_id: str) -> Runner:
        return self._registry.get(current_call().owner, episode_id)

    def _status(self, episode_id: str, runner: Runner | None = None) -> pb.EpisodeStatus:
        runner = runner or self._runner(episode_id)
        status = replace(runner.status, error=self._store.without_paths(runner.status.error))
        start = wire.start_message(runner.episode)
        return pb.EpisodeStatus(episode_id=episode_id, start=start, **asdict(status))

    def _is_open(self, episode_id: str) -> bool:
        try:
            return bool(self._runner(episode_id))
        except NotFoundError:
            return False


def _pieces(file: BinaryIO, size_bytes: int) -> Iterator[FilePiece]:
    """The start of a file that may be growing."""
    with file:
        while data := file.read(min(PIECE_BYTES, size_bytes - file.tell())):
            yield FilePiece(name=RECORDING_FILE, data=data)


def _next_frame(
    runner: Runner, after_serial: int, entity_count: int, event_count: int
) -> pb.WatchedFrame:
    posted = runner.broadcast.newest(after_serial, FRAME_WAIT_S)
    if posted is None:
        return pb.WatchedFrame(serial=after_serial, state=runner.status.state)
    if after_serial < posted.rewound_at:
        entity_count = event_count = 0
    first, first_event = (
        min(entity_count, posted.entity_count),
        min(event_count, posted.event_count),
    )
    return pb.WatchedFrame(
        frame=wire.episode_frame_message(
            posted.frame,
            posted.entities[first : posted.entity_count],
            posted.events[first_event : posted.event_count],
        ),
        serial=posted.serial,
        dropped=posted.serial - after_serial - 1 if after_serial else 0,
        first_entity=first,
        first_event=first_event,
        state=posted.state,
    )
