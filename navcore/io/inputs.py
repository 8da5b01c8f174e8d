"""The one gate through which users' files are opened.

Because every reader asks `input_path` first, the files behind an episode can be listed (to put
them in a recording or send them to a server), and a received bundle can be kept from naming
anything outside itself.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from navcore.errors import InputError, NavsimError, NotFoundError, reworded_warnings
from navcore.io.files import PathLike
from navcore.io.protection import note_input


@dataclass(frozen=True)
class _Confinement:
    root: Path
    working_folder: str | None


_confinement: ContextVar[_Confinement | None] = ContextVar("confinement", default=None)
_tracked: ContextVar[tuple[dict[str, Path], ...]] = ContextVar("tracked", default=())


@contextmanager
def confined_to(root: Path, working_folder: str | None = None) -> Iterator[None]:
    """Refuse inputs outside `root`, and keep `root` itself out of errors and warnings.

    With a `working_folder`, the bundle mirrors the disk that it came from: absolute paths start
    at `root`, and relative ones at that folder within it.
    """
    token = _confinement.set(_Confinement(root.resolve(), working_folder))
    try:
        with reworded_warnings(as_sent):
            yield
    except NavsimError as error:
        error.args = (as_sent(str(error)),)
        raise
    finally:
        _confinement.reset(token)


def as_sent(message: str) -> str:
    """A message with the paths in it as the bundle's sender knows them."""
    confinement = _confinement.get()
    if confinement is None:
        return message
    is_mirror = confinement.working_folder is not None
    return message.replace(f"{confinement.root}{os.sep}", os.sep if is_mirror else "")


def is_confined() -> bool:
    """Whether inputs come from someone else, and so must neither name files nor run code."""
    return _confinement.get() is not None


@contextmanager
def track_inputs() -> Iterator[dict[str, Path]]:
    """Collect every file that is read within the block, by its `bundle_name`."""
    files: dict[str, Path] = {}
    token = _tracked.set((*_tracked.get(), files))
    try:
        yield files
    finally:
        _tracked.reset(token)


def bundle_name(path: PathLike) -> str:
    """Where a file goes in a bundle: its whole path, so that references between files hold."""
    confinement = _confinement.get()
    if confinement:
        return locate(path).relative_to(confinement.root).as_posix()
    return _without_anchor(_normalised(Path(path).absolute()))


def working_folder() -> str | None:
    """The `bundle_name` of the folder that relative paths start from."""
    confinement = _confinement.get()
    return confinement.working_folder if confinement else bundle_name(".")


def locate(path: PathLike) -> Path:
    """Where `path` lies, whether or not it exists. Use it before probing or listing a folder."""
    if "\0" in os.fspath(path):
        raise InputError(f"{os.fspath(path)!r}: a file name cannot hold a NUL character")
    confinement = _confinement.get()
    if confinement is None:
        return Path(path)
    root, folder = confinement.root, confinement.working_folder
    found = _normalised(root / (folder or "") / path)
    if folder is not None and not Path(root, path).is_relative_to(root):
        found = root / _without_anchor(found)
    if not Path(os.path.realpath(found)).is_relative_to(root) or not found.is_relative_to(root):
        raise InputError(f"{Path(path).name}: lies outside the bundle; put the file inside it")
    return found


def named_path(folder: PathLike, name: str) -> Path:
    """The path that a file in `folder` names. One written on Windows is understood everywhere."""
    return Path(folder, name.replace("\\", "/"))


def input_path(path: PathLike, what: str = "file") -> Path:
    """Check that a file may be read, note it as an input, and return where it lies."""
    found = locate(path)
    try:
        if not found.exists():
            raise NotFoundError(f"{path}: no such {what}; check the path")
        if not found.is_file():
            raise InputError(f"{path}: is not a regular file; name the {what} itself")
        found.open("rb").close()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None
    note_input(found)
    for files in _tracked.get():
        files[bundle_name(found)] = found.absolute()
    return found


def _normalised(path: Path) -> Path:
    # Links are kept: a copy must lie where the file that names it expects it.
    return Path(os.path.normpath(path))


def _without_anchor(path: Path) -> str:
    return Path(re.sub(r"\W", "", path.drive), *path.parts[1:]).as_posix()
