"""Where a run's recording is written: to a file of the user's, or straight into the store."""

import itertools
import secrets
import shutil
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from navcore.io.output.own_files import file_digest
from service.storage.items import RECORDING_FILE, StoredItem, recording_path, write_item
from service.storage.store import Space


class RecordingFile:
    """The latest run is at `path`. Earlier ones are beside it: run-1.navrec, run-2.navrec."""

    def __init__(self, path: Path) -> None:
        self.path, self._holds_run = path, False

    def begin(self) -> None:
        """Make `path` ready for a new recording."""
        if self._holds_run and self.path.is_file():
            names = (self.path.with_stem(f"{self.path.stem}-{n}") for n in itertools.count(1))
            shutil.copy(self.path, next(name for name in names if not name.exists()))
        self._holds_run = False

    def started(self) -> None:
        """The inputs and the first tick are written."""

    def check_room(self) -> None:
        """Raise if it may not grow further."""

    def keep(self, complete: bool) -> None:
        """Nothing more will be written."""
        self._holds_run = True

    def discard(self) -> None:
        """In place of `keep`, when nothing was recorded."""


class StoredRecordings(RecordingFile):
    """Each is an incomplete item, under a random id, from its first tick on.

    Keeping one therefore takes no write, and works on a full disk and after a kill. Only a
    complete one is then renamed to the hash of its content.
    """

    def __init__(self, space: Space, episode_id: str = "") -> None:
        self._space, self._store, self._episode_id = space, space.store, episode_id
        self._claim, self._size = ExitStack(), 0
        self.ids: list[str] = []
        """Of those kept, oldest first."""

    def begin(self) -> None:
        self._store.usage.check()
        self._folder = self._space.folder / secrets.token_hex(32)
        self.path = recording_path(self._folder)
        with ExitStack() as claim:
            claim.enter_context(self._store.claims.claim(self._folder))
            self._folder.mkdir(mode=0o700, parents=True)
            self._claim = claim.pop_all()

    def started(self) -> None:
        write_item(self._folder, replace(self._item(self._folder.name), incomplete=True))
        self.check_room()

    def check_room(self) -> None:
        if self._count():
            self._store.usage.check()

    def keep(self, complete: bool) -> None:
        with self._claim:
            self.ids.append(self._folder.name)
            self._count()
            if complete:
                item = self._item(file_digest(self.path))
                self._space.move_in(self._folder, item)
                self.ids[-1], self.path = item.id, recording_path(self._space.folder / item.id)

    def discard(self) -> None:
        with self._claim:
            self._store.remove(self._folder)

    def _count(self) -> bool:
        """Whether it has grown."""
        before, self._size = self._size, self.path.stat().st_size
        self._store.usage.add_item(self._folder, self._size)
        return self._size != before

    def _item(self, item_id: str) -> StoredItem:
        return StoredItem(
            item_id, "recording", RECORDING_FILE, self._size, time.time(), False, self._episode_id
        )
