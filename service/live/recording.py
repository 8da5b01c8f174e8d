"""Records a live episode. A recording cannot go back in time, so a reset or restore begins one."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from navcore.errors import LimitError, NavsimError
from navsim.episode import Episode
from navsim.recording.recorder import FLUSH_INTERVAL_S, Recorder
from service.storage.disk import disk_error
from service.storage.recordings import RecordingFile


class LiveRecorder:
    def __init__(
        self, file: RecordingFile, frame_interval_s: float | None = None, dynamics: bool = False
    ) -> None:
        self.file, self._settings = file, (frame_interval_s, dynamics)
        self._recorder: Recorder | None = None
        self._checked_bytes = 0
        self.has_ticks = False
        """Whether the present recording has more than the state that it began with."""
        self.flush_due = math.inf
        """When to call `flush`. A `Recorder` flushes only on a tick, and none may follow."""

    def begin(self, episode: Episode) -> None:
        with _naming_disk_errors():
            self.file.begin()
            try:
                self._recorder = Recorder(episode, self.file.path, *self._settings)
                self.file.started()
            except BaseException:
                self._close(complete=False)
                self.file.discard()
                raise

    def record(self, episode: Episode) -> None:
        if not (recorder := self._recorder):
            return
        self.has_ticks = True
        if self.flush_due == math.inf:
            self.flush_due = time.monotonic() + FLUSH_INTERVAL_S
        try:
            recorder(episode)
            if recorder.size_bytes != self._checked_bytes:
                self.file.check_room()
                self._checked_bytes = recorder.size_bytes
        except Exception:
            with _naming_disk_errors():  # entered only now, as that takes as long as a tick
                raise

    def flush(self) -> None:
        self.flush_due = math.inf
        if self._recorder:
            with _naming_disk_errors():
                self._recorder.flush()

    def end(self, complete: bool, keep_empty: bool = True) -> None:
        """Keeps what was written, also when it raises."""
        if self._recorder is None:
            return
        if not (self.has_ticks or keep_empty):
            self._close(complete=False)
            self.file.discard()
            return
        with _naming_disk_errors():
            try:
                self._close(complete)
            except BaseException:
                self.file.keep(complete=False)
                raise
            self.file.keep(complete)

    def _close(self, complete: bool) -> None:
        recorder, self._recorder = self._recorder, None
        self.has_ticks, self.flush_due, self._checked_bytes = False, math.inf, 0
        if recorder:
            recorder.close(complete)


@contextmanager
def _naming_disk_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, NavsimError) as error:
        if problem := disk_error(error):
            raise LimitError(str(problem), problem.reason) from None
        raise
