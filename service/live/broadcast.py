"""Hands the newest frame to watchers without ever making the run wait."""

import threading
import time
from dataclasses import dataclass

from navsim.entities import Entity
from navsim.episode import Episode
from navsim.events import Event
from navsim.frames import LiveFrame

PAUSE_PER_ENTITY_S = 3e-6
"""Between two frames of a running episode. Encoding one holds the GIL, so that an eager watcher
would otherwise slow a large crowd."""


@dataclass(frozen=True)
class Posted:
    frame: LiveFrame
    serial: int
    state: str
    entities: list[Entity]
    """The episode's own list, which grows; `entity_count` of them exist in this frame."""
    entity_count: int
    events: list[Event]
    """Likewise."""
    event_count: int
    rewound_at: int
    """The serial of the last reset or restore, before which ids may have meant other entities."""


class FrameBroadcast:
    """A frame is copied only when somebody waits for one, or when the run comes to rest."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._posted: Posted | None = None
        self._serial = self._rewound_at = self._waiting = 0
        self._closed, self._due_at = False, 0.0

    def advance(self, rewound: bool = False) -> None:
        """Note that the episode has a new state."""
        self._serial += 1
        if rewound:
            self._rewound_at = self._serial

    def post(self, episode: Episode, state: str, resting: bool) -> None:
        last = self._posted
        if last and last.serial == self._serial and last.event_count != len(episode.events):
            self._serial += 1  # a command has caused one
        is_new = last is None or (last.serial, last.state) != (self._serial, state)
        if is_new and (resting or (self._waiting and time.monotonic() >= self._due_at)):
            frame, entities = episode.current_frame(), episode.entities
            self._due_at = time.monotonic() + PAUSE_PER_ENTITY_S * len(frame.states)
            lists = entities, len(entities), episode.events, len(episode.events)
            posted = Posted(frame, self._serial, state, *lists, self._rewound_at)
            with self._changed:
                self._posted = posted
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def newest(self, after_serial: int, timeout_s: float) -> Posted | None:
        """The present frame if it is after `after_serial`; else the next, or None in time."""
        with self._changed:
            least = max(after_serial + 1, self._serial)

            def is_ready() -> bool:
                return self._posted is not None and self._posted.serial >= least

            self._waiting += 1
            self._changed.wait_for(lambda: self._closed or is_ready(), timeout_s)
            self._waiting -= 1
            return self._posted if is_ready() else None
