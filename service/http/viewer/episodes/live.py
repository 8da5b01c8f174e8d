"""The timeline of a live episode."""

import contextvars
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.errors import NavsimError
from navcore.io.tables.writer import Columns
from navcore.jobs import current_job
from navsim.entities import Entity, EpisodeFrame
from navsim.markings import Markings
from service.http.viewer.episodes.feeds import Feed
from service.http.viewer.episodes.history import History
from service.http.viewer.episodes.timelines import Timeline

SHOWN_INTERVAL_S = 0.02
"""Of wall time: frames that come faster could not be seen."""


class LiveTimeline(Timeline):
    """Gathers frames on a thread of its own. Closing it leaves the episode as it is."""

    def __init__(self, feed: Feed) -> None:
        self.kind, self._feed = feed.kind, feed
        self._history, self._tick = History(), -1
        self._outcome: dict[str, Any] | None = None
        self._pace = 1.0
        self.events = feed.events
        self.markings: list[Markings] = []
        self._keys: Floats | None = None
        self._event_count = 0
        self._last_stats: Columns | None = None
        while self._tick < 0:
            current_job().check()
            self._take_frame()
        self._closing = threading.Event()
        context = contextvars.copy_context()
        self._thread = threading.Thread(target=context.run, args=[self._gather], daemon=True)
        self._thread.start()

    @property
    def entities(self) -> Sequence[Entity]:
        return self._feed.entities

    def status(self) -> dict[str, Any]:
        # For the page it goes on until its last frame is here.
        progress = self._outcome or {"state": "paused" if self._is_paused() else "running"}
        begin_s, end_s = self._history.span_s
        span = {"begin": begin_s, "end": end_s, "revision": self.revision}
        return {**progress, "pace": self._pace, **span}

    def frame_at(self, time_s: float) -> tuple[EpisodeFrame, float | None]:
        return self._history.frame_at(time_s)

    def control(self, action: str, pace: float) -> None:
        controls, self._pace = self._feed.controls, pace
        if action == "pause":
            controls.pause()
        elif action == "step":
            controls.step()
        elif action == "resume" or not self._is_paused():
            controls.resume(pace)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _vehicle_stats(self) -> Columns | None:
        """Once it has ended, the episode may be gone from its server."""
        return self._last_stats if self._outcome else self._feed.vehicle_stats()

    def frames(self, most: int, entity: int | None = None) -> Iterator[EpisodeFrame]:
        return iter(self._history.sample(most))

    def _is_paused(self) -> bool:
        try:
            return self._feed.status().state == "paused"
        except NavsimError:  # `_gather` meets the same error, and reports it
            return False

    def _gather(self) -> None:
        try:
            while not self._closing.is_set():
                began = time.monotonic()
                self._take_frame()
                status = self._feed.status()
                if status.state == "done" and status.tick == self._tick:
                    self._last_stats = self._feed.vehicle_stats()
                    self._outcome = {"state": "done", "stats": self._feed.stats()}
                    return
                self._closing.wait(began + SHOWN_INTERVAL_S - time.monotonic())
        except NavsimError as error:
            self._outcome = {"state": "failed", "note": str(error)}

    def _take_frame(self) -> None:
        if frame := self._feed.poll():
            if frame.tick < self._tick:  # it was reset
                self.markings = [each for each in self.markings if each.time_s < frame.time_s]
                self._keys = np.full(0 if self._keys is None else len(self._keys), np.nan)
            self._take_markings()
            self._history.add(frame)
            self._tick = frame.tick
        elif error := self._feed.status().error:
            raise NavsimError(f"the episode has failed: {error}")
        elif self._tick >= 0:  # a command may have changed them while it is paused
            self._take_markings()

    def _take_markings(self) -> None:
        markings = self._feed.markings(self._keys)
        self._keys = markings.keys
        if markings:
            self.markings.append(markings)
        self.revision += bool(markings) or len(self.events) != self._event_count
        self._event_count = len(self.events)
