"""The Episodes service: it translates, and runs `navsim.episode.Episode`."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from navcore.errors import InputError
from navcore.io.bundles import content_digest, pieces_of, unpack
from navsim.episode import Episode, Observer
from navsim.loading import open_bundled
from navsim.outputs import writing_outputs
from navsim.recording.recorder import FRAME_INTERVAL_S, ticks_between_frames
from service.grpc.generated import episodes_pb2 as pb
from service.grpc.generated.common_pb2 import FilePiece
from service.grpc.server.calls import heavy
from service.grpc.server.store import Store
from service.grpc.wire import episodes as wire

PROGRESS_INTERVAL_S = 0.25


class EpisodeService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def UploadBundle(self, requests: Iterable[FilePiece]) -> pb.BundleInfo:
        with self._store.scratch() as folder:
            pieces = ((piece.name, piece.data) for piece in requests)
            bundle_id = content_digest(unpack(pieces, folder / "files"))
            self._store.commit(folder, "bundle", bundle_id)
        return pb.BundleInfo(bundle_id=bundle_id)

    def GetBundle(self, request: pb.GetBundleRequest) -> pb.BundleInfo:
        self._store.find("bundle", request.bundle_id)
        return pb.BundleInfo(bundle_id=request.bundle_id)

    @heavy
    def RunEpisode(self, request: pb.RunEpisodeRequest) -> Iterator[pb.RunEvent]:
        root = self._store.find("bundle", request.bundle_id) / "files"
        if "recording" in request.outputs:
            self._store.check_room()
        recorded_s = request.record_interval_s
        recorded_s = recorded_s if request.HasField("record_interval_s") else FRAME_INTERVAL_S
        with (
            self._store.scratch() as folder,
            open_bundled(root, wire.read_recipe(request.recipe)) as episode,
        ):
            outputs = _output_paths(request.outputs, folder)
            frame_ticks = _frame_ticks(request, episode)
            yield pb.RunEvent(start=wire.start_message(episode))
            with writing_outputs(episode, outputs, recorded_s) as observers:
                yield from _run(episode, observers, frame_ticks)
            for name, data in pieces_of(outputs):
                yield pb.RunEvent(file=FilePiece(name=name, data=data))
            recording = outputs.get("recording")
            recording_id = self._store.keep_recording(recording) if recording else ""
            yield pb.RunEvent(result=wire.result_message(episode.stats(), recording_id))


def _output_paths(suffixes: Mapping[str, str], folder: Path) -> dict[str, Path]:
    for name, suffix in suffixes.items():
        if not (re.fullmatch(r"\w{1,40}", name) and re.fullmatch(r"(\.\w{1,16}){0,3}", suffix)):
            raise InputError("outputs: give each name a suffix such as '.csv', and not a path")
    return {name: folder / f"{name}{suffix}" for name, suffix in suffixes.items()}


def _frame_ticks(request: pb.RunEpisodeRequest, episode: Episode) -> int | None:
    if not request.HasField("frame_interval_s"):
        return None
    return ticks_between_frames(request.frame_interval_s, episode.dt_s)


def _run(
    episode: Episode, observers: list[Observer], frame_ticks: int | None
) -> Iterator[pb.RunEvent]:
    entities_sent, reported_at = 0, time.monotonic()
    for tick in episode.ticks():
        for observer in observers:
            observer(episode)
        if frame_ticks and (tick % frame_ticks == 0 or episode.done):
            new = episode.entities[entities_sent:]
            entities_sent += len(new)
            frame = wire.episode_frame_message(episode.current_frame(), new)
            yield pb.RunEvent(frame=frame)
        if time.monotonic() - reported_at > PROGRESS_INTERVAL_S:
            reported_at = time.monotonic()
            progress = pb.Progress(elapsed_s=tick * episode.dt_s, duration_s=episode.duration_s)
            yield pb.RunEvent(progress=progress)
