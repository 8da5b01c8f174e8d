"""A server's live episodes by owner and id. Those that nobody asks about expire."""

import logging
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from navcore.errors import LimitError, NotFoundError
from navcore.jobs import Job
from navcore.limits import Limit
from navsim.episode import Snapshot
from navsim.loading import open_bundled
from navsim.source import Recipe
from planners.caching.router_cache import held_bytes
from service.live.recording import LiveRecorder
from service.live.runner import Runner
from service.storage.recordings import StoredRecordings
from service.storage.store import Store

MAX_EPISODES = Limit("episodes", 64, "live episodes on a server")
MAX_BYTES = Limit("live_episode_bytes", 32 << 30, "bytes in live episodes and their snapshots")
CLOSING_S = 120.0
"""An episode still busy after this long is cut off, and its recording kept as incomplete."""
CLOSING_AT_STOP_S = 2.0
"""The same when the server stops: a container is killed 10 s after SIGTERM."""

log = logging.getLogger("navsim.server")

Key = tuple[str, str]
"""The owner and the episode's id."""


@dataclass
class _Entry:
    runner: Runner
    recordings: StoredRecordings
    cleanup: ExitStack
    weight_bytes: int
    used_at: float = field(default_factory=time.monotonic)


class Registry:
    def __init__(self, store: Store, idle_s: float) -> None:
        self._store, self._idle_s = store, idle_s
        self._entries: dict[Key, _Entry] = {}
        self._opening = 0
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._reaper = threading.Thread(target=self._expire, name="navsim-expiry", daemon=True)
        self._reaper.start()

    def __len__(self) -> int:
        return len(self._entries)

    def create(
        self,
        owner: str,
        bundle_id: str,
        recipe: Recipe,
        record_interval_s: float | None,
        record_dynamics: bool = False,
    ) -> str:
        space, episode_id = self._store.space(owner), secrets.token_hex(16)
        recordings, recorder = StoredRecordings(space, episode_id), None
        if record_interval_s is not None or record_dynamics:
            self._store.usage.check()
            recorder = LiveRecorder(recordings, record_interval_s, record_dynamics)
        with self._lock:
            MAX_EPISODES.check(len(self) + self._opening + 1, "the server", "close one")
            self._opening += 1
        try:
            with ExitStack() as cleanup:
                root = cleanup.enter_context(space.using_bundle(bundle_id))
                runner = Runner(open_bundled(root, recipe), recorder)
                cleanup.callback(runner.abandon)
                self._admit((owner, episode_id), runner, recordings, cleanup)
        finally:
            with self._lock:
                self._opening -= 1
        return episode_id

    def get(self, owner: str, episode_id: str) -> Runner:
        """Asking for an episode keeps it from expiring."""
        return self._entry(owner, episode_id).runner

    def snapshot(self, owner: str, episode_id: str) -> int:
        entry = self._entry(owner, episode_id)

        def count(snapshot: Snapshot) -> None:
            weight_bytes = held_bytes(snapshot)
            with self._lock:
                self._check_room(weight_bytes)
                entry.weight_bytes += weight_bytes

        return entry.runner.snapshot(count)

    def runners(self, owner: str) -> dict[str, Runner]:
        return {key[1]: e.runner for key, e in list(self._entries.items()) if key[0] == owner}

    def close(
        self, owner: str, episode_id: str, patience_s: float = CLOSING_S
    ) -> tuple[dict[str, Any], list[str]]:
        """The episode's statistics, and the ids of its stored recordings."""
        if (entry := self._entries.pop((owner, episode_id), None)) is None:
            raise _missing(episode_id)
        # Under a job of its own: a caller who gives up must not cost the recording.
        with entry.cleanup, Job().active() as job:
            timer = threading.Timer(patience_s, job.cancel)
            timer.start()
            try:
                return entry.runner.close(), entry.recordings.ids
            except LimitError as error:
                kept = "".join(f"; the recording is kept as {i}" for i in entry.recordings.ids[-1:])
                raise LimitError(f"{error}{kept}", error.reason) from None
            finally:
                timer.cancel()

    def shut_down(self) -> None:
        """Close all at once, so that a busy one holds up no other's recording."""
        with self._lock:
            self._stopping.set()
            keys = list(self._entries)
        with ThreadPoolExecutor(len(keys) + 1) as pool:
            for key in keys:
                pool.submit(self._close_unasked, key, "the server is stopping", CLOSING_AT_STOP_S)
        self._reaper.join()

    def _entry(self, owner: str, episode_id: str) -> _Entry:
        if (entry := self._entries.get((owner, episode_id))) is None:
            raise _missing(episode_id)
        entry.used_at = time.monotonic()
        return entry

    def _admit(
        self, key: Key, runner: Runner, recordings: StoredRecordings, cleanup: ExitStack
    ) -> None:
        weight_bytes = runner.call(held_bytes)
        with self._lock:
            if self._stopping.is_set():
                raise LimitError("the server is stopping; try again later", "SERVER_BUSY")
            self._check_room(weight_bytes)
            self._entries[key] = _Entry(runner, recordings, cleanup.pop_all(), weight_bytes)

    def _check_room(self, more_bytes: int) -> None:
        used_bytes = sum(entry.weight_bytes for entry in list(self._entries.values()))
        MAX_BYTES.check(used_bytes + more_bytes, "the server", "close one")

    def _expire(self) -> None:
        while not self._stopping.wait(min(self._idle_s / 4, 5.0)):
            oldest = time.monotonic() - self._idle_s
            for key in [key for key, e in list(self._entries.items()) if e.used_at < oldest]:
                self._close_unasked(key, "it was idle", CLOSING_S)

    def _close_unasked(self, key: Key, reason: str, patience_s: float) -> None:
        try:
            recording_ids = self.close(*key, patience_s)[1]
        except Exception:
            log.exception("an episode did not close cleanly")
        else:
            fields = {"episode_id": key[1], "reason": reason, "recording_ids": recording_ids}
            log.info("episode closed", extra={"fields": fields})


def _missing(episode_id: str) -> NotFoundError:
    return NotFoundError(
        f"there is no live episode '{episode_id[:80]}'; it may have been closed or have expired",
        "EPISODE_NOT_FOUND",
    )
