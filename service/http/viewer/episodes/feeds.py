"""Live episodes behind one interface: one that runs in this process, and one on a server."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from navcore.arrays import Floats
from navcore.io.tables.writer import Columns
from navsim.entities import Entity, EpisodeFrame
from navsim.episode import Scene
from navsim.events import Event
from navsim.markings import Markings
from service.live.runner import Runner, Status

if TYPE_CHECKING:
    from service.grpc.client.live import LiveEpisode, LiveStatus

POLL_S = 0.1


class LocalFeed:
    def __init__(self, runner: Runner) -> None:
        self.controls = runner
        self.kind, self.frame = runner.episode.kind, runner.episode.frame
        self.entities: Sequence[Entity] = ()
        self.events: list[Event] = []
        self._serial = 0

    def poll(self) -> EpisodeFrame | None:
        """The newest frame that is not yet seen, or None after a short wait for one."""
        posted = self.controls.broadcast.newest(self._serial, POLL_S)
        if posted is None:
            return None
        kept = 0 if self._serial < posted.rewound_at else len(self.events)
        self.events[kept:] = posted.events[kept : posted.event_count]
        self._serial, self.entities = posted.serial, posted.entities
        return posted.frame

    def status(self) -> Status:
        return self.controls.status

    def stats(self) -> dict[str, Any]:
        return self.controls.call(lambda episode: episode.stats())

    def vehicle_stats(self) -> Columns:
        return self.controls.call(lambda episode: episode.vehicle_stats())

    def markings(self, keys: Floats | None) -> Markings:
        return self.controls.call(lambda episode: episode.markings(keys))

    def open_scene(self) -> AbstractContextManager[Scene]:
        return nullcontext(self.controls.call(lambda episode: episode.scene()))


class RemoteFeed:
    def __init__(self, episode: "LiveEpisode") -> None:
        self.controls, self._watch = episode, episode.watch()
        self.kind, self.frame = episode.kind, episode.frame
        self.entities: Sequence[Entity] = self._watch.entities
        self.events = self._watch.events

    def poll(self) -> EpisodeFrame | None:
        return self._watch.poll()

    def status(self) -> "LiveStatus":
        return self.controls.status()

    def stats(self) -> dict[str, Any]:
        return self.controls.stats()

    def vehicle_stats(self) -> Columns:
        return self.controls.vehicle_stats()

    def markings(self, keys: Floats | None) -> Markings:
        return self.controls.markings(keys)

    def open_scene(self) -> AbstractContextManager[Scene]:
        return self.controls.open_scene()


Feed = LocalFeed | RemoteFeed
