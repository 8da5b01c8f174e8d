"""An episode that a server is running."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from navcore.io.output.files import atomic_write
from navcore.jobs import current_job
from navsim.entities import Entity
from navsim.events import Event
from navsim.frames import LiveFrame
from service.grpc.generated import episodes_pb2 as pb
from service.grpc.wire.common import read_frame
from service.grpc.wire.episodes import read_entity, read_episode_frame, read_event


class RemoteRun:
    """Iterate over it for the frames; `result` waits for the end."""

    def __init__(self, events: Iterator[pb.RunEvent], outputs: Mapping[str, Path]) -> None:
        start = next(events).start
        self.kind, self.dt_s, self.frame = start.kind, start.dt_s, read_frame(start.frame)
        self.entities: list[Entity] = []
        """By id, as far as the frames have come."""
        self.events: list[Event] = []
        """Likewise."""
        self._stats: dict[str, Any] = {}
        self._frames = self._follow(events, outputs)

    def __iter__(self) -> Iterator[LiveFrame]:
        return self._frames

    def result(self) -> dict[str, Any]:
        """The statistics, once the run has ended and its files are written."""
        for _ in self._frames:
            pass
        return self._stats

    def _follow(
        self, events: Iterator[pb.RunEvent], outputs: Mapping[str, Path]
    ) -> Iterator[LiveFrame]:
        files: dict[str, BinaryIO] = {}
        with ExitStack() as stack:
            for event in events:
                if event.HasField("frame"):
                    self.entities += map(read_entity, event.frame.new_entities)
                    self.events += map(read_event, event.frame.new_events)
                    yield read_episode_frame(event.frame)
                elif event.HasField("progress"):
                    progress = event.progress
                    current_job().progress(
                        "Simulated seconds", progress.elapsed_s, progress.duration_s
                    )
                elif event.HasField("file"):
                    name = event.file.name
                    if name not in files:
                        scratch = stack.enter_context(atomic_write(outputs[name]))
                        files[name] = stack.enter_context(scratch.open("wb"))
                    files[name].write(event.file.data)
                elif event.HasField("result"):
                    self._stats = json.loads(event.result.stats_json)
