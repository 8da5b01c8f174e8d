"""Writing files whole or not at all, and the user's cache folder."""

import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from navcore.errors import InputError

PathLike = str | os.PathLike[str]


def cache_folder(name: str) -> Path:
    """A folder for what can be rebuilt, under `NAVSIM_CACHE_DIR` or the user's cache folder."""
    root = os.environ.get("NAVSIM_CACHE_DIR") or platformdirs.user_cache_dir("navsim")
    return Path(root) / name


@contextmanager
def atomic_write(path: PathLike, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path with the same suffixes, which replaces `path` if the block succeeds.

    `durable` also waits for the disk, so that the file survives a power cut.
    """
    target = Path(path)
    scratch = target.with_name(f".partial-{uuid.uuid4().hex[:12]}{''.join(target.suffixes[-3:])}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        if durable:
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        raise InputError(
            f"{target}: cannot be written ({error.strerror or error}); choose another place"
        ) from None
    finally:
        with suppress(OSError):
            scratch.unlink()


def check_output(
    path: PathLike, suffixes: Sequence[str] = (), inputs: Iterable[PathLike] = ()
) -> None:
    """Refuse, before the work, a path that cannot be written or that would destroy an input."""
    target = Path(path)
    if suffixes and not target.name.lower().endswith(tuple(suffixes)):
        raise InputError(f"{path}: cannot be written in that format; use {', '.join(suffixes)}")
    if any(target.resolve() == Path(other).resolve() for other in inputs):
        raise InputError(f"{path}: is also an input, and would be lost; choose another name")
    folder = next(folder for folder in target.absolute().parents if folder.exists())
    if target.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot be written; choose another place")


def write_text(path: PathLike, text: str) -> None:
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
