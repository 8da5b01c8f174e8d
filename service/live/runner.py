"""One live episode, on a thread of its own.

Only that thread touches the episode. Other threads hand it work, which it does between ticks.
"""

import functools
import logging
import math
import queue
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO, Protocol, TypeVar, cast

from navcore.errors import InputError, NavsimError, NotFoundError, collect_warnings, warn
from navcore.io.inputs import as_sent
from navcore.jobs import Job, current_job
from navcore.limits import Limit
from navsim.episode import Episode, Snapshot
from service.live.broadcast import FrameBroadcast
from service.live.recording import LiveRecorder

T = TypeVar("T")

MAX_SNAPSHOTS = Limit("snapshots", 32, "snapshots of one live episode")
SLICE_S = 0.05
"""The longest that stepping keeps other callers waiting, and that they wait unaware of a cancel."""
MOST_LAG_S = 0.25
"""A paced run that falls further behind than this goes on from there rather than racing."""

log = logging.getLogger("navsim.server")


@dataclass(frozen=True)
class Status:
    state: str
    """One of paused, running, done and failed."""
    tick: int
    time_s: float
    hash: str
    error: str = ""


class Hooks(Protocol):
    """Called on the runner's thread."""

    def before_tick(self) -> None: ...

    def after_tick(self) -> None: ...

    def after_rewind(self) -> None: ...


@dataclass
class _Task:
    """In place of a `Future`, which keeps its exception: through the traceback that is a reference
    cycle, which would keep the episode in memory."""

    work: Callable[[], Any] | None
    """None once its caller has gone."""
    done: threading.Event = field(default_factory=threading.Event)
    result: Any = None
    errors: list[Exception] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Runner:
    """`opening` is entered on the runner's thread, and left when it closes."""

    def __init__(
        self, opening: AbstractContextManager[Episode], recorder: LiveRecorder | None = None
    ) -> None:
        self.broadcast = FrameBroadcast()
        self.status = Status("paused", 0, 0.0, "")
        self.hooks: Hooks | None = None
        """Change it only within `call`."""
        self._recorder = recorder
        self._snapshots: list[Snapshot] = []
        self._tasks: queue.SimpleQueue[_Task] = queue.SimpleQueue()
        self._job, self._stack = Job(), ExitStack()
        self._command_job = Job()
        self._pace: float | None = None  # None while paused
        self._due = 0.0
        self._error, self._open = "", True
        self.episode: Episode
        """From other threads, read only what never changes: `kind`, `dt_s`, `frame`."""
        self._thread = threading.Thread(target=self._loop, name="navsim-episode", daemon=True)
        self._thread.start()
        try:
            self._submit(lambda: self._begin(opening))
        except BaseException:
            self.abandon()
            raise

    def call(self, work: Callable[[Episode], T]) -> T:
        """Do `work` between two ticks. Its result, error and warnings reach the caller."""
        return self._submit(lambda: work(self.episode))

    def command(self, name: str, arguments: dict[str, Any]) -> None:
        """Under the caller's job, so that giving up on a long one also stops it."""
        job = current_job()

        def apply(episode: Episode) -> None:
            self._command_job = job
            try:
                with job.active():
                    episode.command(name, **arguments)
            finally:
                self._command_job = Job()

        self.call(apply)

    def pause(self) -> None:
        self._submit(lambda: self.set_pace(None))
        self._submit(self._flush)

    def resume(self, pace: float = 0.0) -> None:
        """Run at `pace` simulated seconds to a real one; 0 is as fast as it can."""
        if not (pace == 0 or 1e-3 <= pace < math.inf):
            raise InputError(f"pace is {pace}; give 0 for full speed, or at least 0.001")
        self._submit(lambda: self.set_pace(pace))

    def step(self, ticks: int = 1) -> None:
        """Pause, and advance by `ticks` or to the end."""
        left = ticks
        while left := self._submit(functools.partial(self._step_a_while, left)):
            current_job().check()
        if ticks > 1:  # a block for each single step would bloat the recording
            self._submit(self._flush)
            self.check()  # a flush that fell due just before this one may have failed

    def advance(self) -> None:
        """One tick, with the hooks, the recording and the watchers. Only within `call`."""
        self.check()
        if self.episode.done:
            return
        try:
            if self.hooks:
                self.hooks.before_tick()
            self.episode.step()
            if self.hooks:
                self.hooks.after_tick()
            if self._recorder:
                self._recorder.record(self.episode)
        except Exception as error:
            self._fail(error)
            raise
        self.broadcast.advance()
        self._publish(resting=False)

    def check(self) -> None:
        """Raise if the episode has failed or has been closed."""
        if not self._open:
            raise _closed()
        if self._error:
            raise NavsimError(f"the episode has failed ({self._error}); reset it", "EPISODE_FAILED")

    def reset(self) -> None:
        self._submit(lambda: self._rewind(self.episode.reset))

    def snapshot(self, admit: Callable[[Snapshot], None]) -> int:
        """`admit` raises if there is no room to keep it."""

        def take(episode: Episode) -> int:
            MAX_SNAPSHOTS.check(len(self._snapshots) + 1, "snapshot")
            admit(snapshot := episode.snapshot())
            self._snapshots.append(snapshot)
            return len(self._snapshots)

        return self.call(take)

    def restore(self, snapshot_id: int) -> None:
        if not 1 <= snapshot_id <= len(self._snapshots):
            raise NotFoundError(
                f"the episode has no snapshot {snapshot_id}; take one first", "SNAPSHOT_NOT_FOUND"
            )
        snapshot = self._snapshots[snapshot_id - 1]
        self._submit(lambda: self._rewind(lambda: self.episode.restore(snapshot)))

    def open_recording(self) -> tuple[BinaryIO, int] | None:
        """The present recording, if there is one, and its length so far."""

        def open_now() -> tuple[BinaryIO, int] | None:
            with suppress(NavsimError):  # what a full disk has taken can still be read
                self._flush()
            if self._recorder is None or not self._recorder.file.path.exists():
                return None
            path = self._recorder.file.path
            return path.open("rb"), path.stat().st_size

        return self._submit(open_now)

    def close(self) -> dict[str, Any]:
        """Finish the recording, stop the thread, and return the statistics."""

        def finish(episode: Episode) -> dict[str, Any]:
            self._open = False
            if self._recorder:
                self._recorder.end(complete=True)
            return episode.stats()

        try:
            return self.call(finish)
        finally:
            self.abandon()

    def abandon(self) -> None:
        """Stop at once, whatever it is doing."""
        self._open = False
        self._job.cancel()
        self._command_job.cancel()
        self._tasks.put(_Task(None))
        self._thread.join()

    def _submit(self, work: Callable[[], T]) -> T:
        task = _Task(work)
        self._tasks.put(task)
        try:
            while not task.done.wait(SLICE_S):
                current_job().check()
                if not self._thread.is_alive() and not task.done.is_set():
                    raise _closed()
        finally:
            task.work = None
        for warning in task.warnings:
            warn(warning)
        if task.errors:
            raise task.errors.pop()
        return cast(T, task.result)

    def _perform(self, task: _Task) -> None:
        if (work := task.work) is None:
            return
        try:
            with collect_warnings() as task.warnings:
                task.result = work()
            self._publish(resting=self._pace is None)
        except Exception as error:
            if isinstance(error, NavsimError):
                error.args = (as_sent(str(error)),)
            task.errors.append(error)
        task.done.set()

    def _loop(self) -> None:
        with self._job.active(), self._stack:
            self._stack.callback(self.broadcast.close)
            while self._open:
                self._do_next()
            self.hooks = None  # they refer back to this runner
            if self._recorder:
                self._recorder.end(complete=False, keep_empty=False)

    def _do_next(self) -> None:
        """A flush that is due, else a caller's task, else a tick that is due."""
        flush_due = self._recorder.flush_due if self._recorder else math.inf
        tick_due, now = math.inf if self._pace is None else self._due, time.monotonic()
        if flush_due <= now:
            with suppress(Exception):  # it is in the status
                self._flush()
            return
        due = min(flush_due, tick_due)
        try:
            task = self._tasks.get(timeout=None if due == math.inf else max(0.0, due - now))
        except queue.Empty:
            task = None
        if task:
            self._perform(task)
        elif due == tick_due:
            self._run_one()

    def _run_one(self) -> None:
        if self._pace:
            self._due = max(self._due, time.monotonic() - MOST_LAG_S)
            self._due += self.episode.dt_s / self._pace
        with suppress(Exception), collect_warnings():  # `advance` puts a failure in the status
            self.advance()
            if self.episode.done:
                self._pace = None
            # A slow pace leaves time to copy the frame for a watcher that comes between ticks.
            if self._pace is None or self._due - time.monotonic() > SLICE_S / 5:
                self._publish(resting=True)

    def _begin(self, opening: AbstractContextManager[Episode]) -> None:
        self.episode = self._stack.enter_context(opening)
        self._rewind(self.episode.reset)

    def _rewind(self, go_back: Callable[[], None]) -> None:
        self._pace, self._error = None, ""
        try:
            if self._recorder:
                self._recorder.end(complete=True, keep_empty=False)
            go_back()
            if self.hooks:
                self.hooks.after_rewind()
            if self._recorder:
                self._recorder.begin(self.episode)
        except Exception as error:
            self._fail(error)
            raise
        self.broadcast.advance(rewound=True)

    def set_pace(self, pace: float | None) -> None:
        """None pauses. Only within `call`."""
        self._pace = None if self._error or self.episode.done else pace
        self._due = time.monotonic()

    def _step_a_while(self, ticks: int) -> int:
        """Returns how many ticks are left."""
        self._pace, until = None, time.monotonic() + SLICE_S
        while ticks > 0 and time.monotonic() < until:
            self.advance()
            ticks = 0 if self.episode.done else ticks - 1
        return max(ticks, 0)

    def _flush(self) -> None:
        try:
            if self._recorder:
                self._recorder.flush()
        except Exception as error:
            self._fail(error)
            raise

    def _fail(self, error: Exception) -> None:
        known = isinstance(error, NavsimError)
        if not known:
            log.error("an episode failed", exc_info=error)
        self._pace = None
        self._error = as_sent(str(error)) if known else "an internal error; the log has the cause"
        self.status = replace(self.status, state="failed", error=self._error)
        if self._recorder:
            self._recorder.end(complete=False)

    def _publish(self, resting: bool) -> None:
        if self._error:
            return
        episode = self.episode
        state = "done" if episode.done else "paused" if self._pace is None else "running"
        self.status = Status(state, episode.tick, episode.time_s, episode.hash)
        self.broadcast.post(episode, state, resting)


def _closed() -> NotFoundError:
    return NotFoundError("the episode has been closed", "EPISODE_NOT_FOUND")
