"""Writing files whole or not at all, and the user's cache folder."""

import os
import uuid
from collections.abc import Iterator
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


def write_text(path: PathLike, text: str) -> None:
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
