"""The LiveEpisodes service: it translates, and asks `service.live.runner.Runner`."""

import time
from collections.abc import Iterator
from dataclasses import asdict

from navcore.errors import InputError, NavsimError, NotFoundError
from navcore.io.bundles import pieces_of
from navcore.jobs import current_job
from service.grpc.generated import episodes_pb2 as pb
from service.grpc.generated.common_pb2 import FilePiece
from service.grpc.server.calls import heavy
from service.grpc.server.store import RECORDING_FILE, Store
from service.grpc.wire import episodes as wire
from service.live.registry import Registry
from service.live.runner import Runner

FRAME_WAIT_S = 1.0
WATCH_RATE_HZ = 30.0


class LiveService:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._store, self._registry = store, registry

    @heavy
    def CreateEpisode(self, request: pb.CreateEpisodeRequest) -> pb.EpisodeStatus:
        interval_s = request.record_interval_s if request.HasField("record_interval_s") else None
        recipe = wire.read_recipe(request.recipe)
        return self._status(self._registry.create(request.bundle_id, recipe, interval_s))

    def GetEpisode(self, request: pb.EpisodeId) -> pb.EpisodeStatus:
        return self._status(request.episode_id)

    def ListEpisodes(self, request: pb.ListEpisodesRequest) -> pb.EpisodeList:
        return pb.EpisodeList(
            episodes=[_status(*item) for item in self._registry.runners().items()]
        )

    def PauseEpisode(self, request: pb.EpisodeId) -> pb.EpisodeStatus:
        self._registry.get(request.episode_id).pause()
        return self._status(request.episode_id)

    def ResumeEpisode(self, request: pb.ResumeEpisodeRequest) -> pb.EpisodeStatus:
        self._registry.get(request.episode_id).resume(request.pace)
        return self._status(request.episode_id)

    def StepEpisode(self, request: pb.StepEpisodeRequest) -> pb.EpisodeStatus:
        self._registry.get(request.episode_id).step(request.ticks)
        return self._status(request.episode_id)

    def ResetEpisode(self, request: pb.EpisodeId) -> pb.EpisodeStatus:
        self._registry.get(request.episode_id).reset()
        return self._status(request.episode_id)

    @heavy
    def CommandEpisode(self, request: pb.CommandEpisodeRequest) -> pb.EpisodeStatus:
        arguments = wire.read_json(request.arguments_json, "arguments_json")
        self._registry.get(request.episode_id).command(request.name, arguments)
        return self._status(request.episode_id)

    def SnapshotEpisode(self, request: pb.EpisodeId) -> pb.SnapshotId:
        snapshot_id = self._registry.get(request.episode_id).snapshot()
        return pb.SnapshotId(episode_id=request.episode_id, snapshot_id=snapshot_id)

    def RestoreEpisode(self, request: pb.SnapshotId) -> pb.EpisodeStatus:
        self._registry.get(request.episode_id).restore(request.snapshot_id)
        return self._status(request.episode_id)

    def GetEpisodeStats(self, request: pb.EpisodeId) -> pb.EpisodeResult:
        runner = self._registry.get(request.episode_id)
        return wire.result_message(runner.call(lambda episode: episode.stats()))

    def NextFrame(self, request: pb.NextFrameRequest) -> pb.WatchedFrame:
        runner = self._registry.get(request.episode_id)
        return _next_frame(runner, request.after_serial, request.entity_count)

    def WatchEpisode(self, request: pb.WatchEpisodeRequest) -> Iterator[pb.WatchedFrame]:
        if not (request.max_rate_hz == 0 or request.max_rate_hz >= 0.1):
            raise InputError(f"max_rate_hz is {request.max_rate_hz}; give 0, or at least 0.1")
        interval_s = 1 / (request.max_rate_hz or WATCH_RATE_HZ)
        runner, serial, entity_count = self._registry.get(request.episode_id), 0, 0
        while True:
            current_job().check()
            asked_at = time.monotonic()
            watched = _next_frame(runner, serial, entity_count)
            if watched.HasField("frame"):
                serial = watched.serial
                entity_count = watched.first_entity + len(watched.frame.new_entities)
                yield watched
            if watched.state == "failed":
                raise NavsimError(runner.status.error)
            if watched.state == "done" or not self._is_open(request.episode_id):
                return
            time.sleep(max(0.0, asked_at + interval_s - time.monotonic()))

    def CopyRecording(self, request: pb.CopyRecordingRequest) -> Iterator[FilePiece]:
        runner = self._registry.get(request.episode_id)
        with self._store.scratch() as folder:
            runner.copy_recording(folder / RECORDING_FILE, request.only_now)
            for name, data in pieces_of({RECORDING_FILE: folder / RECORDING_FILE}):
                yield FilePiece(name=name, data=data)

    def CloseEpisode(self, request: pb.EpisodeId) -> pb.EpisodeResult:
        return wire.result_message(*self._registry.close(request.episode_id))

    def _status(self, episode_id: str) -> pb.EpisodeStatus:
        return _status(episode_id, self._registry.get(episode_id))

    def _is_open(self, episode_id: str) -> bool:
        try:
            return bool(self._registry.get(episode_id))
        except NotFoundError:
            return False


def _status(episode_id: str, runner: Runner) -> pb.EpisodeStatus:
    start = wire.start_message(runner.episode)
    return pb.EpisodeStatus(episode_id=episode_id, start=start, **asdict(runner.status))


def _next_frame(runner: Runner, after_serial: int, entity_count: int) -> pb.WatchedFrame:
    posted = runner.board.newest(after_serial, FRAME_WAIT_S)
    if posted is None:
        return pb.WatchedFrame(serial=after_serial, state=runner.status.state)
    first = 0 if after_serial < posted.rewound_at else min(entity_count, posted.entity_count)
    return pb.WatchedFrame(
        frame=wire.episode_frame_message(
            posted.frame, posted.entities[first : posted.entity_count]
        ),
        serial=posted.serial,
        dropped=posted.serial - after_serial - 1 if after_serial else 0,
        first_entity=first,
        state=posted.state,
    )
