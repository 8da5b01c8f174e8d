"""One stored map, bundle or recording: a folder that is named by its id."""

import json
import os
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from navcore.io.output.files import write_text

Kind = Literal["map", "bundle", "recording"]

ITEM_ID = re.compile(r"[0-9a-f]{64}")
RECORDING_FILE = "episode.navrec"


@dataclass(frozen=True)
class StoredItem:
    id: str
    kind: Kind
    name: str
    size_bytes: int
    stored_at_s: float
    incomplete: bool = False
    """A recording that stops before its run did. What it holds can be read and replayed."""
    episode_id: str = ""
    """The live episode that a recording is of."""


def item_folders(space: Path) -> list[Path]:
    return [path for path in space.glob("*") if ITEM_ID.fullmatch(path.name)]


def recording_path(folder: Path) -> Path:
    return folder / "files" / RECORDING_FILE


def read_item(folder: Path) -> StoredItem | None:
    """None if there is no such item, or not yet."""
    try:
        item = StoredItem(**json.loads((folder / "item.json").read_text()) | {"id": folder.name})
        if item.incomplete:  # described before it was written
            return replace(item, size_bytes=recording_path(folder).stat().st_size)
    except FileNotFoundError:
        return None
    return item


def write_item(folder: Path, item: StoredItem) -> None:
    write_text(folder / "item.json", json.dumps(asdict(item)))


def move_into_place(folder: Path, target: Path) -> None:
    """Rename a folder once all of it is on disk, unless the same content came first."""
    for path in (*folder.rglob("*"), folder):
        _sync(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        folder.rename(target)
    except OSError:
        if not target.exists():
            raise
    _sync(target.parent)


def _sync(path: Path) -> None:
    if path.is_dir() and os.name == "nt":  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
