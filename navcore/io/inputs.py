"""The one gate through which users' files are opened.

Because every reader asks `input_path` first, the files behind an episode can be listed (to put
them in a recording or send them to a server), a received bundle can be kept from naming anything
outside itself, and a study can be given copies in place of files that may be edited meanwhile.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from navcore.errors import InputError, NavsimError, NotFoundError, reworded_warnings
from navcore.io.output.files import PathLike
from navcore.io.output.protection import note_input

BUNDLE_ROOT = "."
"""The working folder of a bundle whose names are relative to its files' common folder."""


class TrackedInputs(dict[str, Path]):
    """Files by their `mirror_name`."""

    def __init__(self) -> None:
        self.folders: set[Path] = set()
        """Those that were looked into, such as a folder of tiles."""


@dataclass(frozen=True)
class Confinement:
    root: Path
    working_folder: str | None

    def locate(self, path: PathLike) -> Path:
        root, folder = self.root, self.working_folder
        found = normalised(root / (folder or "") / path)
        if folder is not None and not found.is_relative_to(root):
            found = self._with_same_ending(found)
        if not Path(os.path.realpath(found)).is_relative_to(root) or not found.is_relative_to(root):
            raise InputError(f"{Path(path).name}: lies outside the bundle; put the file inside it")
        return found

    def _with_same_ending(self, path: Path) -> Path:
        """The whole path under `root`, or else without the sender's outer folders."""
        parts = mirror_name(path).split("/")
        endings = [self.root.joinpath(*parts[start:]) for start in range(len(parts))]
        return next(filter(os.path.lexists, endings), endings[0])


@dataclass(frozen=True)
class _Snapshot:
    root: Path
    taken_at_s: float


_confinement: ContextVar[Confinement | None] = ContextVar("confinement", default=None)
_snapshot: ContextVar[_Snapshot | None] = ContextVar("snapshot", default=None)
_tracked: ContextVar[tuple[TrackedInputs, ...]] = ContextVar("tracked", default=())


@contextmanager
def confined_to(root: Path, working_folder: str | None = None) -> Iterator[None]:
    """Refuse inputs outside `root`, and keep `root` itself out of errors and warnings.

    With a `working_folder`, absolute paths start at `root`, and relative ones at that folder.
    """
    token = _confinement.set(Confinement(root.resolve(), working_folder))
    try:
        with reworded_warnings(as_sent):
            yield
    except NavsimError as error:
        error.args = (as_sent(str(error)),)
        raise
    finally:
        _confinement.reset(token)


@contextmanager
def reading_snapshot(root: Path, taken_at_s: float) -> Iterator[None]:
    """Read a file's copy under `root`, by its `mirror_name`, in place of the file.

    One without a copy is read where it lies, unless it was changed after `taken_at_s`.
    """
    token = _snapshot.set(_Snapshot(root, taken_at_s))
    try:
        yield
    finally:
        _snapshot.reset(token)


def as_sent(message: str) -> str:
    """A message that names files as their owner knows them, not a bundle's or snapshot's copies."""
    if snapshot := _snapshot.get():
        return message.replace(str(snapshot.root), "")
    if confinement := _confinement.get():
        is_mirror = confinement.working_folder not in (None, BUNDLE_ROOT)
        return message.replace(f"{confinement.root}{os.sep}", os.sep if is_mirror else "")
    return message


def current_confinement() -> Confinement | None:
    return _confinement.get()


def is_confined() -> bool:
    """Whether inputs come from someone else, and so must neither name files nor run code."""
    return _confinement.get() is not None


@contextmanager
def track_inputs() -> Iterator[TrackedInputs]:
    """Collect every file that is read within the block."""
    files = TrackedInputs()
    token = _tracked.set((*_tracked.get(), files))
    try:
        yield files
    finally:
        _tracked.reset(token)


def mirror_name(path: PathLike) -> str:
    """A file's whole path as a relative one: its place in a folder that mirrors the disk."""
    whole = normalised(path)
    return Path(re.sub(r"\W", "", whole.drive), *whole.parts[1:]).as_posix()


def normalised(path: PathLike) -> Path:
    """Absolute and without `..`. Links are kept: a copy must lie where other files expect it."""
    return Path(os.path.normpath(Path(path).absolute()))


def original_path(path: PathLike) -> Path:
    """The file that a snapshot's copy was made from; any other path as it is."""
    snapshot = _snapshot.get()
    if not (snapshot and Path(path).is_relative_to(snapshot.root)):
        return Path(path)
    name = Path(path).relative_to(snapshot.root).as_posix()
    return Path(name.replace("/", ":/", 1) if os.name == "nt" else f"/{name}")


def locate(path: PathLike) -> Path:
    """Where `path` lies, whether or not it exists. Use it before probing or listing a folder."""
    if "\0" in os.fspath(path):
        raise InputError(f"{os.fspath(path)!r}: a file name cannot hold a NUL character")
    if confinement := _confinement.get():
        return confinement.locate(path)
    found = original_path(path)
    if (snapshot := _snapshot.get()) and os.path.lexists(snapshot.root / mirror_name(found)):
        return snapshot.root / mirror_name(found)
    for files in _tracked.get():
        if os.path.isdir(found):  # noqa: PTH112 (`Path.is_dir` raises on a name that is too long)
            files.folders.add(normalised(found))
    return found


def named_path(folder: PathLike, name: str) -> Path:
    """The path that a file in `folder` names; it need not exist. One written on Windows is
    understood everywhere: with either kind of slash and, failing an exact match, in any case."""
    path = Path(folder, name.replace("\\", "/"))
    if os.path.lexists(locate(path)):
        return path
    match = _in_any_case(locate(os.path.normpath(path)))
    return match if os.path.lexists(match) else path


def _in_any_case(path: Path) -> Path:
    if os.path.lexists(path) or path.parent == path:
        return path
    parent = _in_any_case(path.parent)
    matches = (each for each in listing(parent) if each.name.lower() == path.name.lower())
    return next(matches, parent / path.name)


def listing(folder: Path) -> list[Path]:
    """A folder's content; nothing if it is absent or may not be read."""
    try:
        return sorted(locate(folder).iterdir())
    except (OSError, InputError):
        return []


def input_path(path: PathLike, what: str = "file") -> Path:
    """Check that a file may be read, note it as an input, and return where it lies."""
    found = locate(path)
    try:
        if not found.exists():
            raise NotFoundError(f"{path}: no such {what}; check the path")
        if not found.is_file():
            raise InputError(f"{path}: is not a regular file; name the {what} itself")
        found.open("rb").close()
        check_unchanged(found)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None
    note_input(found)
    for files in _tracked.get():
        files[mirror_name(found)] = found.absolute()
    return found


def check_unchanged(path: Path) -> None:
    """Refuse a file that is read in spite of a snapshot, if it has been changed since."""
    snapshot = _snapshot.get()
    if not snapshot or path.is_relative_to(snapshot.root) or not path.exists():
        return
    if snapshot.taken_at_s < path.stat().st_mtime <= time.time():
        raise InputError(f"{path}: was changed during the study; run the study again")
