"""A server's live episodes by id. Those that nobody asks about expire."""

import logging
import secrets
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from navcore.errors import NotFoundError
from navcore.jobs import Job
from navcore.limits import Limit
from navsim.loading import open_bundled
from navsim.maps.map import Map
from navsim.source import Recipe
from service.grpc.server.store import RECORDING_FILE, Store
from service.live.runner import Runner

MAX_EPISODES = Limit("episodes", 64, "live episodes on a server")
MAX_BYTES = Limit("live_episode_bytes", 32 << 30, "bytes of maps in live episodes")
CLOSING_S = 120.0
"""An episode still busy after this long is cut off, and its recording kept as incomplete."""

log = logging.getLogger("navsim.server")


@dataclass
class _Entry:
    runner: Runner
    recording: Path | None
    cleanup: ExitStack
    weight_bytes: int
    used_at: float = field(default_factory=time.monotonic)


class Registry:
    def __init__(self, store: Store, idle_s: float) -> None:
        self._store, self._idle_s = store, idle_s
        self._entries: dict[str, _Entry] = {}
        self._opening = 0
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._reaper = threading.Thread(target=self._expire, name="navsim-expiry", daemon=True)
        self._reaper.start()

    def __len__(self) -> int:
        return len(self._entries)

    def create(self, bundle_id: str, recipe: Recipe, record_interval_s: float | None) -> str:
        root = self._store.find("bundle", bundle_id) / "files"
        if record_interval_s is not None:
            self._store.check_room()
        with self._lock:
            MAX_EPISODES.check(len(self) + self._opening + 1, "the server", "close one")
            self._opening += 1
        try:
            with ExitStack() as cleanup:
                folder = cleanup.enter_context(self._store.scratch())
                recording = None if record_interval_s is None else folder / RECORDING_FILE
                runner = Runner(open_bundled(root, recipe), recording, record_interval_s or 0.0)
                cleanup.callback(runner.abandon)
                return self._admit(runner, recording, cleanup)
        finally:
            with self._lock:
                self._opening -= 1

    def get(self, episode_id: str) -> Runner:
        """Asking for an episode keeps it from expiring."""
        entry = self._entries.get(episode_id) or _missing(episode_id)
        entry.used_at = time.monotonic()
        return entry.runner

    def runners(self) -> dict[str, Runner]:
        return {episode_id: entry.runner for episode_id, entry in list(self._entries.items())}

    def close(self, episode_id: str) -> tuple[dict[str, Any], str]:
        """The episode's statistics, and the id of its stored recording if it has one."""
        entry = self._entries.pop(episode_id, None) or _missing(episode_id)
        # Under a job of its own: a caller who gives up must not cost the recording.
        with entry.cleanup, Job().active() as job:
            impatience = threading.Timer(CLOSING_S, job.cancel)
            impatience.start()
            try:
                stats = entry.runner.close()
            finally:
                impatience.cancel()
                path = entry.recording
                recording_id = self._store.keep_recording(path) if path else ""
        return stats, recording_id

    def _admit(self, runner: Runner, recording: Path | None, cleanup: ExitStack) -> str:
        scene, episode_id = runner.call(lambda episode: episode.scene()), secrets.token_hex(16)
        weight_bytes = Map(scene.terrain, scene.roads).weight_bytes()
        with self._lock:
            held_bytes = sum(entry.weight_bytes for entry in list(self._entries.values()))
            MAX_BYTES.check(held_bytes + weight_bytes, "the server", "close one")
            self._entries[episode_id] = _Entry(runner, recording, cleanup.pop_all(), weight_bytes)
        return episode_id

    def shut_down(self) -> None:
        self._stopping.set()
        self._reaper.join()
        for episode_id in list(self._entries):
            self._close_unasked(episode_id, "the server is stopping")

    def _expire(self) -> None:
        while not self._stopping.wait(min(self._idle_s / 4, 5.0)):
            for episode_id, entry in list(self._entries.items()):
                if time.monotonic() - entry.used_at > self._idle_s:
                    self._close_unasked(episode_id, "it was idle")

    def _close_unasked(self, episode_id: str, reason: str) -> None:
        try:
            recording_id = self.close(episode_id)[1]
        except Exception:
            log.exception("an episode did not close cleanly")
        else:
            fields = {"episode_id": episode_id, "reason": reason, "recording_id": recording_id}
            log.info("episode closed", extra={"fields": fields})


def _missing(episode_id: str) -> NoReturn:
    raise NotFoundError(
        f"there is no live episode '{episode_id[:80]}'; it may have been closed or have expired"
    )
