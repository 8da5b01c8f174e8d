"""The data folder's layout, version 2, and the migration from version 1.

    format.json            {"version": 2}
    items/ID/              what tokens without a name stored
    owners/NAME/ID/        what a named owner stored
        item.json          its kind, name, size and time
        files/...          a map's or an episode's files, or a recording
        spec.json          for a map, what each file is
    incoming/navsim-*      uploads under way, and claims

Version 1 had no owners, no claims and no mark on an incomplete recording.
"""

import fnmatch
import json
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from navcore.errors import InputError, newer_format
from navcore.io.output.files import cache_folder, write_text
from navcore.io.output.own_files import file_digest
from navsim.recording.blocks import read_blocks
from navsim.recording.reader import Recording
from service.storage.items import (
    RECORDING_FILE,
    StoredItem,
    item_folders,
    read_item,
    recording_path,
    write_item,
)

VERSION = 2
FORMAT_FILE, SHARED, OWNERS, INCOMING = "format.json", "items", "owners", "incoming"
# A fresh volume has the first; the last two come with writing the format file.
NOT_CONTENT = ("lost+found", ".DS_Store", ".gitkeep", ".partial-*", ".navsim-*.lock")


def read_version(root: Path) -> int | None:
    """None for a folder that is empty or missing. Refuses one that is not ours."""
    names = sorted(path.name for path in root.glob("*") if _is_content(path))
    if not names:
        return None
    try:
        described = json.loads((root / FORMAT_FILE).read_text())
    except (OSError, ValueError):
        described = None
    match described:
        case {"version": int(version)} if version > VERSION:
            raise InputError(f"{root}: {newer_format(version, VERSION)}")
        case {"version": int(version), **others} if version >= 1 and not others:
            return version
    raise InputError(
        f"{root}: holds other things, such as '{names[0]}', and is not a navsim data folder; "
        "give --data-dir a new or empty folder"
    )


def upgrade(root: Path, version: int | None) -> None:
    """Bring the folder to `VERSION`. If that is cut short, the next start does it again."""
    if version == 1:
        _mark_incomplete_recordings(root)
        _adopt_left_recordings(root)
    if version != VERSION:
        write_text(root / FORMAT_FILE, json.dumps({"version": VERSION}) + "\n")
    for name in (SHARED, INCOMING):
        (root / name).mkdir(exist_ok=True)


def _is_content(path: Path) -> bool:
    is_ours = cache_folder("").is_relative_to(path)  # on Windows it lies in the default folder
    return not (is_ours or any(fnmatch.fnmatch(path.name, name) for name in NOT_CONTENT))


def _mark_incomplete_recordings(root: Path) -> None:
    for folder in item_folders(root / SHARED):
        item = read_item(folder)
        if item and item.kind == "recording" and not _has_end(recording_path(folder)):
            write_item(folder, replace(item, incomplete=True))


def _has_end(recording: Path) -> bool:
    with suppress(InputError):
        return any(read_blocks(recording, (b"DONE",)))
    return False


def _adopt_left_recordings(root: Path) -> None:
    """Copied, not moved: version 1 left no sign of whose a folder is, or if it is in use."""
    for name in (RECORDING_FILE, "recording.navrec"):
        for path in (root / INCOMING).glob(f"tmp????????/{name}"):
            try:
                is_complete = Recording(path).complete
            except InputError:
                continue
            folder, size = root / SHARED / file_digest(path), path.stat().st_size
            if read_item(folder) is None:
                recording_path(folder).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, recording_path(folder))
                item = StoredItem(folder.name, "recording", RECORDING_FILE, size, time.time())
                write_item(folder, replace(item, incomplete=not is_complete))
