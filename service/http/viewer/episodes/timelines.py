"""Frames by time, from a recording or from what a live episode has shown so far."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from navcore.arrays import Floats, Records
from navcore.errors import InputError
from navcore.io.output.json_values import json_ready
from navcore.io.tables.writer import Columns
from navsim.entities import Entity, EntityState, EpisodeFrame
from navsim.events import Event
from navsim.frames import LiveFrame
from navsim.markings import Markings
from navsim.recording.reader import Recording

MOST_TRACK_FRAMES = 1000
FRAMES_FOR_EXTENT = 12


class Timeline(ABC):
    kind: str
    events: Sequence[Event]
    markings: Sequence[Markings]
    revision = 0
    """It rises whenever those two change."""

    @property
    @abstractmethod
    def entities(self) -> Sequence[Entity]: ...

    @abstractmethod
    def status(self) -> dict[str, Any]:
        """`state` (recorded, running, paused, done or failed), `begin`, `end` and `stats`."""

    @abstractmethod
    def frame_at(self, time_s: float) -> tuple[EpisodeFrame, float | None]:
        """The last frame up to that time, or else the first; and the time of the next."""

    @abstractmethod
    def frames(self, most: int, entity: int | None = None) -> Iterator[EpisodeFrame]:
        """Evenly taken from all frames, or from any run of them that has all of an entity's."""

    @abstractmethod
    def _vehicle_stats(self) -> Columns | None:
        """As `--stats` writes them, for the last frame."""

    def control(self, action: str, pace: float) -> None:
        raise InputError("a recording takes no commands; open a live episode")

    def close(self) -> None:  # noqa: B027 (a recording holds nothing open)
        """Stop whatever feeds the frames."""

    def track(self, entity: int) -> tuple[Floats, Records, Floats]:
        """Times, and at each the entity's `EntityState` and `loads`."""
        times, states, carried = [], [EntityState.zeros(0)], [np.zeros((2, 0))]
        for frame in self.frames(MOST_TRACK_FRAMES, entity):
            is_own = frame.states["id"] == entity
            states.append(frame.states[is_own])
            carried.append(loads(frame)[:, is_own])
            times += [frame.time_s] * len(states[-1])
        return np.array(times, float), np.concatenate(states), np.hstack(carried)

    def totals(self, entity: int) -> dict[str, Any] | None:
        """Its row of the statistics: frames cannot tell, as a vehicle may leave between two."""
        table, entities = self._vehicle_stats(), self.entities
        names = list(table["name"]) if table else []
        if not (table and entity < len(entities) and entities[entity].name in names):
            return None
        row = names.index(entities[entity].name)
        return json_ready({name: column[row] for name, column in table.items()})

    def visited_m(self) -> Floats:
        """[points, 3]: where the entities are in a few of the frames, and where they are sent."""
        seen_m = [positions(frame.states) for frame in self.frames(FRAMES_FOR_EXTENT)]
        routes = (line for change in self.markings for line in change.routes.values())
        return np.concatenate([*seen_m, *routes])


class RecordedTimeline(Timeline):
    def __init__(self, recording: Recording) -> None:
        self._recording, self.kind = recording, recording.kind
        self.events, self.markings = recording.events, recording.markings

    @property
    def entities(self) -> Sequence[Entity]:
        return self._recording.entities

    def status(self) -> dict[str, Any]:
        recording = self._recording
        return {
            "state": "recorded",
            "begin": recording.frame_times_s[0],
            "end": recording.frame_times_s[-1],
            "stats": recording.stats,
            "note": "" if recording.complete else "The recording stops before the run's end.",
        }

    def frame_at(self, time_s: float) -> tuple[EpisodeFrame, float | None]:
        number, next_s = find_frame(self._recording.frame_times_s, time_s)
        return self._recording.frame_at(number), next_s

    def _vehicle_stats(self) -> Columns | None:
        return self._recording.vehicle_stats

    def frames(self, most: int, entity: int | None = None) -> Iterator[EpisodeFrame]:
        recording = self._recording
        whole = 0, len(recording.frame_times_s) - 1
        first, last = whole if entity is None else recording.spans.get(entity, (0, 0))
        return map(recording.frame_at, evenly(first, last, most))


def find_frame(times_s: Sequence[float], time_s: float) -> tuple[int, float | None]:
    """The number of the frame that is shown at a time, and the time of the next one."""
    number = max(0, bisect_right(times_s, time_s) - 1)
    return number, times_s[number + 1] if number + 1 < len(times_s) else None


def evenly(first: int, last: int, most: int) -> list[int]:
    return np.linspace(first, last, min(most, last - first + 1)).round().astype(int).tolist()


def loads(frame: EpisodeFrame) -> Floats:
    """[2, entities]: the charge and the payload, or NaN if the frame has none."""
    if isinstance(frame, LiveFrame):
        return np.array([frame.charge, frame.payload_kg], float)
    return np.full((2, len(frame.states)), np.nan)


def positions(states: Records) -> Floats:
    return np.column_stack([states["x_m"], states["y_m"], states["z_m"]])
