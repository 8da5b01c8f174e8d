"""The Episodes service: it translates, and runs `navsim.episode.Episode`."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from navcore.errors import InputError
from navcore.io.bundles import pieces_of
from navsim.episode import Episode, Observer
from navsim.loading import open_bundled
from navsim.outputs import writing_outputs
from navsim.recording.recorder import ticks_between_frames
from planners.caching.router_cache import held_bytes
from service.grpc.generated import episodes_pb2 as pb
from service.grpc.generated.common_pb2 import FilePiece
from service.grpc.server.calls import PROGRESS_INTERVAL_S, current_call, heavy
from service.grpc.wire import episodes as wire
from service.live.recording import LiveRecorder
from service.storage.recordings import StoredRecordings
from service.storage.store import Space, Store


class EpisodeService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def UploadBundle(self, requests: Iterable[FilePiece]) -> pb.BundleInfo:
        with self._store.scratch() as folder:
            bundle_id = self._store.receive(((p.name, p.data) for p in requests), folder)
            self._space.commit(folder, "bundle", bundle_id)
        return pb.BundleInfo(bundle_id=bundle_id)

    def GetBundle(self, request: pb.GetBundleRequest) -> pb.BundleInfo:
        self._space.find("bundle", request.bundle_id)
        return pb.BundleInfo(bundle_id=request.bundle_id)

    @heavy
    def RunEpisode(self, request: pb.RunEpisodeRequest) -> Iterator[pb.RunEvent]:
        if "recording" in request.outputs:
            self._store.usage.check()
        recordings = StoredRecordings(self._space)
        with (
            self._space.using_bundle(request.bundle_id) as root,
            self._store.scratch() as folder,
            open_bundled(root, wire.read_recipe(request.recipe)) as episode,
        ):
            outputs = _output_paths(request.outputs, folder)
            frame_ticks = _frame_ticks(request, episode)
            yield pb.RunEvent(start=wire.start_message(episode))
            episode.state()  # starts it, so that there is something to weigh
            current_call().held_bytes = held_bytes(episode)
            is_recorded = outputs.pop("recording", None) is not None
            with (
                _recording(episode, recordings, request) as recorders,
                writing_outputs(episode, outputs) as observers,
            ):
                for event in _run(episode, [*recorders, *observers], frame_ticks):
                    if observers and event.HasField("progress"):
                        self._store.check_scratch(folder)
                    yield event
            if is_recorded:
                outputs["recording"] = recordings.path
            for name, data in pieces_of(outputs):
                yield pb.RunEvent(file=FilePiece(name=name, data=data))
            yield pb.RunEvent(result=wire.result_message(episode.stats(), recordings.ids))

    @property
    def _space(self) -> Space:
        return self._store.space(current_call().owner)


@contextmanager
def _recording(
    episode: Episode, recordings: StoredRecordings, request: pb.RunEpisodeRequest
) -> Iterator[list[Observer]]:
    """A run that fails or is cancelled leaves its recording stored as incomplete."""
    if "recording" not in request.outputs:
        if request.record_dynamics:
            raise InputError("record_dynamics adds to a recording; ask for one among the outputs")
        yield []
        return
    interval_s = request.record_interval_s if request.HasField("record_interval_s") else None
    recorder = LiveRecorder(recordings, interval_s, request.record_dynamics)
    recorder.begin(episode)
    try:
        yield [recorder.record]
        recorder.end(complete=True)
    finally:
        recorder.end(complete=False)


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
    entities_sent, events_sent, reported_at = 0, 0, time.monotonic()
    for tick in episode.ticks():
        for observer in observers:
            observer(episode)
        if frame_ticks and (tick % frame_ticks == 0 or episode.done):
            new, events = episode.entities[entities_sent:], episode.events[events_sent:]
            entities_sent, events_sent = entities_sent + len(new), events_sent + len(events)
            frame = wire.episode_frame_message(episode.current_frame(), new, events)
            yield pb.RunEvent(frame=frame)
        if time.monotonic() - reported_at > PROGRESS_INTERVAL_S:
            reported_at = time.monotonic()
            progress = pb.Progress(elapsed_s=tick * episode.dt_s, duration_s=episode.duration_s)
            yield pb.RunEvent(progress=progress)
