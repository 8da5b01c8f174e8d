"""An episode that lives on a server."""

import json
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from navcore.arrays import Floats
from navcore.errors import NavsimError, NotFoundError
from navcore.io.output.files import PathLike
from navcore.io.output.json_values import json_ready
from navsim.entities import Entity
from navsim.events import Event
from navsim.frames import LiveFrame
from navsim.markings import Markings
from service.grpc.client.calls import Caller
from service.grpc.client.control import RemoteControl
from service.grpc.generated import episodes_pb2 as pb
from service.grpc.generated.episodes_pb2_grpc import LiveEpisodesStub
from service.grpc.wire.common import read_frame
from service.grpc.wire.episodes import read_entity, read_episode_frame, read_event, read_markings
from service.live.options import ControlOptions

if TYPE_CHECKING:
    from navsim.episode import Scene


@dataclass(frozen=True)
class LiveStatus:
    state: str
    """One of paused, running, done and failed."""
    tick: int
    time_s: float
    hash: str
    error: str


class LiveEpisode:
    """It outlasts this object and its connection: `Client.get_episode(id)` finds it again."""

    def __init__(self, caller: Caller, status: pb.EpisodeStatus) -> None:
        self.caller, self._stub = caller, LiveEpisodesStub(caller.channel)
        self.id = status.episode_id
        self.kind, self.dt_s = status.start.kind, status.start.dt_s
        self.frame = read_frame(status.start.frame)
        self.recording_id: str | None = None
        """Set by `close`, for `Client.fetch_recording`."""
        self.earlier_recording_ids: list[str] = []
        """Set by `close`: those that a reset or a restore ended, oldest first."""
        self._id = pb.EpisodeId(episode_id=self.id)

    def status(self) -> LiveStatus:
        return self._ask(self._stub.GetEpisode, self._id)

    def pause(self) -> LiveStatus:
        return self._ask(self._stub.PauseEpisode, self._id)

    def resume(self, pace: float = 0.0) -> LiveStatus:
        """Run at `pace` simulated seconds to a real one; 0 is as fast as it can."""
        request = pb.ResumeEpisodeRequest(episode_id=self.id, pace=pace)
        return self._ask(self._stub.ResumeEpisode, request)

    def step(self, ticks: int = 1) -> LiveStatus:
        request = pb.StepEpisodeRequest(episode_id=self.id, ticks=max(ticks, 0))
        return self._ask(self._stub.StepEpisode, request)

    def reset(self) -> LiveStatus:
        return self._ask(self._stub.ResetEpisode, self._id)

    def command(self, name: str, /, **arguments: Any) -> LiveStatus:
        """As `navsim.Episode.command`."""
        text = json.dumps(arguments, default=json_ready)
        request = pb.CommandEpisodeRequest(episode_id=self.id, name=name, arguments_json=text)
        return self._ask(self._stub.CommandEpisode, request)

    def set(self, values: Mapping[str, Any]) -> LiveStatus:
        return self.command("set", values=dict(values))

    def snapshot(self) -> int:
        return int(self.caller.unary(self._stub.SnapshotEpisode, self._id).snapshot_id)

    def restore(self, snapshot_id: int) -> LiveStatus:
        request = pb.SnapshotId(episode_id=self.id, snapshot_id=snapshot_id)
        return self._ask(self._stub.RestoreEpisode, request)

    def stats(self) -> dict[str, Any]:
        return json.loads(self.caller.unary(self._stub.GetEpisodeStats, self._id).stats_json)

    def vehicle_stats(self) -> dict[str, list[Any]]:
        """As `navsim.Episode.vehicle_stats`, with None for an absent value."""
        return self._table("vehicles")

    def leg_stats(self) -> dict[str, list[Any]]:
        return self._table("legs")

    def events(self, first: int = 0) -> list[Event]:
        """All so far, less the `first` few."""
        request = pb.GetEpisodeEventsRequest(episode_id=self.id, first=max(first, 0))
        return list(map(read_event, self.caller.unary(self._stub.GetEpisodeEvents, request).events))

    def markings(self, keys: Floats | None = None) -> Markings:
        """As `navsim.Episode.markings`."""
        known = () if keys is None else keys.tolist()
        request = pb.GetEpisodeMarkingsRequest(episode_id=self.id, keys=known)
        return read_markings(self.caller.unary(self._stub.GetEpisodeMarkings, request))

    def watch(self) -> "Watch":
        return Watch(self, self._stub)

    def control(
        self, entities: Sequence[str], options: ControlOptions | None = None, **changes: Any
    ) -> RemoteControl:
        """Drive these entities from here. Keywords are the fields of `ControlOptions`."""
        options = (options or ControlOptions()).with_values(changes, "control")
        return RemoteControl(self.caller, self.id, entities, options)

    def copy_recording(self, path: PathLike, only_now: bool = False) -> None:
        """The recording so far; or with `only_now`, the inputs, commands and present frame."""
        request = pb.CopyRecordingRequest(episode_id=self.id, only_now=only_now)
        self.caller.download(self._stub.CopyRecording, request, path)

    def scene(self) -> "Scene":
        with self.open_scene() as scene:
            return scene

    @contextmanager
    def open_scene(self) -> "Iterator[Scene]":
        """As `navsim.Recording.open_scene`."""
        from navsim.recording.reader import Recording

        with tempfile.TemporaryDirectory() as folder:
            self.copy_recording(path := Path(folder, "now.navrec"), only_now=True)
            with Recording(path).open_scene() as scene:
                yield scene

    def close(self) -> dict[str, Any]:
        """End it on the server, and return its statistics."""
        result = self.caller.unary(self._stub.CloseEpisode, self._id)
        self.recording_id = result.recording_id or None
        self.earlier_recording_ids = list(result.earlier_recording_ids)
        return json.loads(result.stats_json)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(NotFoundError):
            self.close()

    def _table(self, name: str) -> dict[str, list[Any]]:
        request = pb.GetEpisodeTableRequest(episode_id=self.id, table=name)
        return json.loads(self.caller.unary(self._stub.GetEpisodeTable, request).columns_json)

    def _ask(self, method: Any, request: Any) -> LiveStatus:
        status = self.caller.unary(method, request)
        return LiveStatus(status.state, status.tick, status.time_s, status.hash, status.error)


class Watch:
    """Yields the newest frame each time that it is asked, until the episode is done or closed."""

    def __init__(self, episode: LiveEpisode, stub: LiveEpisodesStub) -> None:
        self._episode, self._stub = episode, stub
        self.entities: list[Entity] = []
        """By id, as of the last frame."""
        self.events: list[Event] = []
        """All up to the last frame, with those of the frames that were dropped."""
        self.dropped = 0
        """The frames that went by between those yielded."""
        self.state = "paused"
        self._serial = 0
        self._cancelled = threading.Event()

    def __iter__(self) -> Iterator[LiveFrame]:
        while not self._cancelled.is_set():
            try:
                frame = self.poll()
            except NotFoundError:
                return
            if frame:
                yield frame
            if self.state == "failed":
                raise NavsimError(self._episode.status().error, "EPISODE_FAILED")
            if self.state == "done":
                return

    def poll(self) -> LiveFrame | None:
        """The newest frame that is not yet seen, or None after a second without one."""
        request = pb.NextFrameRequest(
            episode_id=self._episode.id,
            after_serial=self._serial,
            entity_count=len(self.entities),
            event_count=len(self.events),
        )
        watched = self._episode.caller.unary(self._stub.NextFrame, request)
        self._serial, self.state = watched.serial, watched.state
        if not watched.HasField("frame"):
            return None
        self.dropped += watched.dropped
        self.entities[watched.first_entity :] = map(read_entity, watched.frame.new_entities)
        self.events[watched.first_event :] = map(read_event, watched.frame.new_events)
        return read_episode_frame(watched.frame)

    def cancel(self) -> None:
        """From any thread; the loop ends within a second."""
        self._cancelled.set()
