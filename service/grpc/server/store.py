"""The data folder: uploads kept under the hash of their content.

    format.json            {"version": 1}
    items/ID/item.json     its kind, name, size and time
    items/ID/files/...     a map's or an episode's files, or a recording
    items/ID/spec.json     for a map, what each file is
    incoming/              uploads and runs under way

An upload is renamed into place only once it is whole and on disk, so neither a crash nor another
server on the same folder ever sees a part of one.
"""

import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from navcore.errors import InputError, NotFoundError, newer_format
from navcore.io.files import write_text
from navcore.limits import Limit

Kind = Literal["map", "bundle", "recording"]

VERSION = 1
ABANDONED_AFTER_S = 24 * 3600
RECORDING_FILE = "episode.navrec"
MAX_STORED_BYTES = Limit("stored_bytes", 200 << 30, "bytes in the server's data folder")


@dataclass(frozen=True)
class StoredItem:
    id: str
    kind: Kind
    name: str
    size_bytes: int
    stored_at_s: float


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._check_format()
        self._items, self._incoming = self.folder / "items", self.folder / "incoming"
        self._items.mkdir(exist_ok=True)
        self._incoming.mkdir(exist_ok=True)
        self._remove_abandoned()

    def item(self, item_id: str, kind: Kind | None = None) -> StoredItem:
        with suppress(FileNotFoundError):
            if re.fullmatch(r"[0-9a-f]{64}", item_id):
                item = StoredItem(**json.loads((self._items / item_id / "item.json").read_text()))
                if kind in (None, item.kind):
                    return item
        raise NotFoundError(f"there is no {kind or 'item'} with the id '{item_id[:80]}'; upload it")

    def find(self, kind: Kind, item_id: str) -> Path:
        return self._items / self.item(item_id, kind).id

    def has(self, item_id: str) -> bool:
        """For an id that was found before, and that another server may since have deleted."""
        return os.access(f"{self._items}/{item_id}", os.F_OK)

    def items(self) -> list[StoredItem]:
        found = []
        for path in self._items.iterdir():
            with suppress(NotFoundError):
                found.append(self.item(path.name))
        return sorted(found, key=lambda item: item.stored_at_s)

    def delete(self, item_id: str) -> StoredItem:
        item = self.item(item_id)
        with self.scratch() as folder, suppress(FileNotFoundError):
            (self._items / item.id).rename(folder / item.id)  # gone at once, and whole
        return item

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the store's own disk, removed afterwards unless it was committed."""
        folder = Path(tempfile.mkdtemp(dir=self._incoming))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def commit(self, scratch: Path, kind: Kind, item_id: str) -> None:
        """Make a scratch folder, with its content under `files`, a stored item."""
        files = sorted(path for path in (scratch / "files").rglob("*") if path.is_file())
        if not files:
            raise InputError("the upload has no files; send at least one")
        if self.has(item_id):
            return
        size = sum(file.stat().st_size for file in files)
        if kind != "recording":  # that was let in when its run began, and must not be lost now
            self.check_room(size)
        item = StoredItem(item_id, kind, files[0].name, size, time.time())
        (scratch / "item.json").write_text(json.dumps(asdict(item)))
        for path in (*scratch.rglob("*"), scratch):
            _sync(path)
        try:
            scratch.rename(self._items / item_id)
        except OSError:
            if not self.has(item_id):  # otherwise the same content came first
                raise
        _sync(self._items)

    def check_room(self, size_bytes: int = 0) -> None:
        used = sum(item.size_bytes for item in self.items())
        MAX_STORED_BYTES.check(used + size_bytes, "the server", "delete stored items")

    def keep_recording(self, path: Path) -> str:
        """Move a finished recording from a scratch folder into the store, and return its id."""
        with path.open("rb") as file:
            item_id = hashlib.file_digest(file, "sha256").hexdigest()
        with self.scratch() as folder:
            (folder / "files").mkdir()
            path.rename(folder / "files" / RECORDING_FILE)
            self.commit(folder, "recording", item_id)
        return item_id

    def _remove_abandoned(self) -> None:
        """What a killed server left. Anything newer may belong to another one on this folder."""
        for leftover in self._incoming.iterdir():
            with suppress(OSError):
                touched = max(path.stat().st_mtime for path in (leftover, *leftover.rglob("*")))
                if time.time() - touched > ABANDONED_AFTER_S:
                    shutil.rmtree(leftover)

    def _check_format(self) -> None:
        path = self.folder / "format.json"
        if not path.exists():
            write_text(path, json.dumps({"version": VERSION}) + "\n")
        try:
            version = int(json.loads(path.read_text())["version"])
        except (OSError, ValueError, LookupError, TypeError):
            raise InputError(f"{path}: is not navsim's; choose another --data-dir") from None
        if version > VERSION:
            raise InputError(f"{self.folder}: {newer_format(version, VERSION)}")


def _sync(path: Path) -> None:
    if path.is_dir() and os.name == "nt":  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
