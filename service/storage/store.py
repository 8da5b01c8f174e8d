"""Maps, bundles and recordings, kept under the hash of their content; see `layout` for where.

An upload is renamed into place only once it is whole and on disk, so neither a crash nor another
server on the same folder ever sees a part of one.
"""

import logging
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

from navcore.errors import InputError, NavsimError, NotFoundError, Reason
from navcore.io.bundles import Piece, content_digest, unpack
from navcore.io.output.files import cache_folder
from service.storage import layout
from service.storage.claims import Claims
from service.storage.disk import disk_error
from service.storage.items import (
    ITEM_ID,
    Kind,
    StoredItem,
    item_folders,
    move_into_place,
    read_item,
    write_item,
)
from service.storage.usage import Usage

SCRATCH_NAME = re.compile(r"navsim-[0-9a-f]{32}")

log = logging.getLogger("navsim.server")


class Store:
    """The folder as a whole. Items are reached through their owner's `Space`."""

    def __init__(self, root: Path, private_folders: Iterable[Path] = ()) -> None:
        """`private_folders` hold other files of the server's, such as its named maps."""
        self.root = root = root.resolve()
        self._private = [folder for folder in private_folders if folder != folder.parent]
        self._incoming = root / layout.INCOMING
        self.claims, self.usage = Claims(root, self._incoming), Usage(self._item_folders)
        version = layout.read_version(root)
        try:
            layout.upgrade(root, version)
            self._remove_abandoned()
        except (OSError, NavsimError) as error:
            problem = disk_error(error)
            if version is None or problem is None:
                raise InputError(f"{root}: cannot be a data folder ({problem or error})") from None
            log.warning(f"only what is stored can be served: {problem}")

    def space(self, owner: str) -> "Space":
        """The owner of tokens without a name is ""."""
        return Space(self, self.root / (Path(layout.OWNERS, owner) if owner else layout.SHARED))

    def without_paths(self, message: str) -> str:
        """A message for a client, with only the names of the files here and in the cache."""
        hidden = sorted(map(str, (self.root, cache_folder(""), *self._private)), reverse=True)
        folders = "|".join(map(re.escape, hidden))  # a folder comes before those that hold it
        return re.sub(rf"({folders})(\S*[/\\])?", "", message)

    def new_scratch_path(self) -> Path:
        return self._incoming / f"navsim-{secrets.token_hex(16)}"

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the store's own disk, removed afterwards unless it was committed."""
        folder = self.new_scratch_path()
        with self.claims.claim(folder):
            folder.mkdir(mode=0o700)
            try:
                yield folder
            finally:
                self.remove(folder)

    def receive(self, pieces: Iterable[Piece], scratch: Path) -> str:
        """Write an upload under `files` in a scratch folder, and return its content's hash."""

        def counted() -> Iterator[Piece]:
            size = 0
            for name, data in pieces:
                size += len(data)
                self.usage.set(scratch, size)
                self.usage.check()
                yield name, data

        return content_digest(unpack(counted(), scratch / "files"))

    def check_scratch(self, scratch: Path) -> None:
        """Count the files that are being written in a scratch folder against the limit."""
        self.usage.set(scratch, sum(path.stat().st_size for path in scratch.iterdir()))
        self.usage.check()

    def remove(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        self.usage.set(folder, 0)

    def _item_folders(self) -> list[Path]:
        spaces = (self.root / layout.SHARED, *self.root.glob(f"{layout.OWNERS}/*/"))
        return [folder for space in spaces for folder in item_folders(space)]

    def _remove_abandoned(self) -> None:
        """What a killed server left: its scratch, and recordings that never got a first tick."""
        scratch = [path for path in self._incoming.iterdir() if SCRATCH_NAME.fullmatch(path.name)]
        for folder in (*scratch, *self._item_folders()):
            # Asked twice, as a recording may be described and let go of in between.
            if (
                _is_unfinished(folder)
                and not self.claims.is_claimed(folder)
                and _is_unfinished(folder)
            ):
                self.remove(folder)
        self.claims.remove_stale()


def _is_unfinished(folder: Path) -> bool:
    return bool(SCRATCH_NAME.fullmatch(folder.name)) or not (folder / "item.json").exists()


class Space:
    """One owner's items. Nothing here looks at another's, so an id tells nothing of them."""

    def __init__(self, store: Store, folder: Path) -> None:
        self.store, self.folder = store, folder

    def item(self, item_id: str, kind: Kind | None = None) -> StoredItem:
        item = self._visible(self.folder / item_id) if ITEM_ID.fullmatch(item_id) else None
        if item and kind in (None, item.kind):
            return item
        what = kind or "item"
        raise NotFoundError(
            f"there is no {what} with the id '{item_id[:80]}'; upload it",
            cast(Reason, f"{what.upper()}_NOT_FOUND"),
        )

    def find(self, kind: Kind, item_id: str) -> Path:
        return self.folder / self.item(item_id, kind).id

    def has(self, item_id: str) -> bool:
        """For an id that was found before, and that another server may since have deleted."""
        return os.access(f"{self.folder}/{item_id}", os.F_OK)

    def items(self) -> list[StoredItem]:
        found = filter(None, map(self._visible, item_folders(self.folder)))
        return sorted(found, key=lambda item: item.stored_at_s)

    @contextmanager
    def using_bundle(self, bundle_id: str) -> Iterator[Path]:
        """The folder of its files, which cannot be deleted within the block."""
        with self.store.claims.claim(self.find("bundle", bundle_id)):
            yield self.find("bundle", bundle_id) / "files"  # it may have gone before the claim

    def delete(self, item_id: str) -> StoredItem:
        item, doomed = self.item(item_id), self.store.new_scratch_path()
        folder = self.folder / item.id
        with self.store.claims.frozen(), suppress(FileNotFoundError):
            if self.store.claims.is_claimed(folder):
                raise NavsimError(
                    f"the {item.kind} is in use by an episode; close that first", "IN_USE"
                )
            folder.rename(doomed)  # gone at once, and whole
        self.store.usage.set(folder, 0)
        self.store.remove(doomed)
        return item

    def commit(self, scratch: Path, kind: Kind, item_id: str) -> None:
        """Make a scratch folder, with its content under `files`, a stored item."""
        files = sorted(path for path in (scratch / "files").rglob("*") if path.is_file())
        if not files:
            raise InputError("the upload has no files; send at least one")
        if not self.has(item_id):
            size = sum(file.stat().st_size for file in files)
            self.move_in(scratch, StoredItem(item_id, kind, files[0].name, size, time.time()))

    def move_in(self, folder: Path, item: StoredItem) -> None:
        write_item(folder, item)
        move_into_place(folder, self.folder / item.id)
        self.store.remove(folder)
        self.store.usage.add_item(self.folder / item.id, item.size_bytes)

    def _visible(self, folder: Path) -> StoredItem | None:
        """A recording is hidden for as long as its writer lives and holds it."""
        item = read_item(folder)
        if item and item.incomplete:
            return None if self.store.claims.is_claimed(folder) else read_item(folder)
        return item
