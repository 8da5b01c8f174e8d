"""Writing files whole or not at all, one writer at a time; and the user's cache folder.

An output is written through a symbolic link, keeps the mode of the file that it replaces, and goes
into a pipe or a device if it names one.
"""

import errno
import hashlib
import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

import platformdirs

from navcore.errors import InputError
from navcore.io.output.protection import note_output

PathLike = str | os.PathLike[str]

LOCK_WAIT_S = 0.5
"""Lets two short writes of one file take turns, while a second long run is refused promptly."""

_reserved: ContextVar[frozenset[Path]] = ContextVar("reserved", default=frozenset())


def cache_folder(name: str) -> Path:
    """A folder for what can be rebuilt, under `NAVSIM_CACHE_DIR` or the user's cache folder."""
    root = os.environ.get("NAVSIM_CACHE_DIR") or platformdirs.user_cache_dir("navsim")
    return Path(root) / name


@contextmanager
def explaining_write_errors(path: PathLike) -> Iterator[None]:
    """Turn an `OSError` into an `InputError`, whose `reason` tells a full or read-only disk."""
    try:
        yield
    except OSError as error:
        start = f"{path}: cannot be written"
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            message = f"{start}, as the disk is full; free some space, or choose another place"
            raise InputError(message, "DISK_FULL") from None
        if error.errno == errno.EROFS:
            message = f"{start}, as the disk is read-only; choose another place"
            raise InputError(message, "DISK_READ_ONLY") from None
        raise InputError(f"{start} ({error.strerror or error}); choose another place") from None


def check_output(
    path: PathLike, suffixes: Sequence[str] = (), inputs: Iterable[PathLike] = ()
) -> None:
    """Refuse, before the work, a path that cannot be written or that would destroy an input.

    Commands need not list their `inputs`; see `navcore.io.output.protection`.
    """
    if "\0" in os.fspath(path):
        raise InputError(f"{os.fspath(path)!r}: a file name cannot hold a NUL character")
    if suffixes and not Path(path).name.lower().endswith(tuple(suffixes)):
        raise InputError(f"{path}: cannot be written in that format; use {', '.join(suffixes)}")
    note_output(Path(path), map(Path, inputs))
    with explaining_write_errors(path):
        if is_stream(path):
            return
        target = _real(path)
        if target.exists():
            if target.suffix == ".py":  # Python reads these without `input_path`
                raise InputError(f"{path}: is code that a controller may import; name another file")
            target.open("ab").close()
        tempfile.TemporaryFile(dir=next(up for up in target.parents if up.exists())).close()


def check_distinct(paths: Iterable[PathLike]) -> None:
    """Refuse outputs of which one would replace another."""
    seen = set()
    for path in paths:
        check_output(path)
        if _real(path) in seen and not is_stream(path):
            raise InputError(f"{path}: two outputs name the same file, so one would be lost")
        seen.add(_real(path))


@contextmanager
def atomic_write(path: PathLike, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path with the same suffixes, which replaces `path` if the block succeeds.

    It waits for the disk, so that the file survives a power cut. `durable=False` is for navsim's
    own files that can be made again, such as caches: they are neither checked, locked nor synced.
    """
    with explaining_write_errors(path):
        if not durable:
            with _replacing(path, uuid.uuid4().hex[:16]) as scratch:
                yield scratch
            return
        check_output(path)
        if is_stream(path):
            # Some formats are written with seeks, which a pipe cannot do.
            with tempfile.TemporaryDirectory(prefix="navsim-") as folder:
                yield (scratch := Path(folder, Path(path).name))
                with scratch.open("rb") as written, _open_stream(path) as stream:
                    shutil.copyfileobj(written, stream)
            return
        with locked(path), _replacing(path, _short_hash(path)) as scratch:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())


@contextmanager
def growing_file(path: PathLike, write_start: Callable[[BinaryIO], None]) -> Iterator[BinaryIO]:
    """A file to append to, which takes the place of an older one once its start is written."""
    check_output(path)
    with explaining_write_errors(path):
        if is_stream(path):
            with _open_stream(path) as stream:
                write_start(stream)
                yield stream
            return
        with locked(path):
            with _replacing(path, _short_hash(path)) as scratch, scratch.open("wb") as file:
                write_start(file)
            with _real(path).open("ab") as file:
                yield file


def write_text(path: PathLike, text: str) -> None:
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


@contextmanager
def reserving(paths: Iterable[PathLike]) -> Iterator[None]:
    """Lock outputs for a whole run, although they may be written only at its end."""
    files = {_real(path): path for path in paths if not is_stream(path)}
    with ExitStack() as stack:
        for file in sorted(files):  # in one order, so that of two runs one gets them all
            stack.enter_context(locked(files[file]))
        stack.callback(_reserved.reset, _reserved.set(_reserved.get().union(files)))
        yield


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Keep other writers from a file or folder. The lock ends with its process at the latest."""
    import filelock  # it is slow to import, and most commands write nothing

    if (target := _real(path)) in _reserved.get():
        yield
        return
    name = f".navsim-{_short_hash(path)}.lock"
    marker = target / ".navsim.lock" if target.is_dir() else target.with_name(name)
    lock = filelock.FileLock(marker, timeout=LOCK_WAIT_S, thread_local=False)
    with explaining_write_errors(path):
        marker.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise InputError(
                f"{path}: another run is writing it; wait for that, or choose another name",
                "IN_USE",
            ) from None
    try:
        yield
    finally:
        # Removed while it is held: filelock tries again when it has locked a file that is gone.
        with suppress(OSError):
            marker.unlink()
        lock.release()


@contextmanager
def _replacing(path: PathLike, tag: str) -> Iterator[Path]:
    """With the same `tag`, a later write clears away the scratch file that a killed one left."""
    target = _real(path)
    scratch = target.with_name(f".partial-{tag}{''.join(Path(path).suffixes[-3:])}")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch.unlink(missing_ok=True)
    try:
        if old := target.exists() and target.stat():
            scratch.touch(0o600)  # the old file may be private
        yield scratch
        if old:
            with suppress(OSError, AttributeError):  # only root may, and Windows has no owners
                os.chown(scratch, old.st_uid, old.st_gid)
            with suppress(PermissionError):  # FAT has no modes
                scratch.chmod(stat.S_IMODE(old.st_mode))
        scratch.replace(target)
    finally:
        with suppress(OSError):
            scratch.unlink()


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(path))


def _short_hash(path: PathLike) -> str:
    """Stands for a file's name, which may already be as long as a name can be."""
    return hashlib.sha256(os.fsencode(_real(path).name)).hexdigest()[:16]


def is_stream(path: PathLike) -> bool:
    """Whether it is a pipe, a device, or the file that standard output or error goes to."""
    with explaining_write_errors(path):
        try:
            mode = Path(path).stat().st_mode
        except FileNotFoundError:
            return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)) or _own_descriptor(path) is not None


def _open_stream(path: PathLike) -> BinaryIO:
    descriptor = _own_descriptor(path)
    return Path(path).open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")


def _own_descriptor(path: PathLike) -> int | None:
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), Path(path).stat()):
                return descriptor
    return None
