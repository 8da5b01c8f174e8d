"""Outputs whose names navsim chooses, such as those in a folder given as `--out`.

The user has not asked for such a file to be replaced. That happens only if a listing shows that
navsim wrote it, and nobody has changed it since.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from navcore.errors import InputError
from navcore.io.output.files import atomic_write, check_output, explaining_write_errors

LISTING = ".navsim-files.json"
BEING_WRITTEN = "being written"
"""In a listing, in place of the digest. A file that a killed run left is then still known."""


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_foreign(path: Path, listing: Mapping[str, str]) -> bool:
    """Whether something lies at `path` that is not as the listing, of digests by name, has it."""
    if not os.path.lexists(path):
        return False
    if path.name not in listing or path.is_symlink() or not path.is_file():
        return True
    with explaining_write_errors(path):
        return listing[path.name] not in (BEING_WRITTEN, file_digest(path))


def digests_of(folder: Path, names: Sequence[str]) -> dict[str, str]:
    """The listing of those that exist."""
    return {name: file_digest(folder / name) for name in names if (folder / name).is_file()}


@contextmanager
def own_files(
    folder: Path, names: Sequence[str], remedy: str, recognised: bool = False
) -> Iterator[None]:
    """Refuse to begin if one of these files is the user's, and list those that the block writes.

    `recognised` says that those which are not listed are known as navsim's in another way.
    """
    listing = (digests_of(folder, names) if recognised else {}) | _read_listing(folder)
    for path in (folder / name for name in names):
        check_output(path)
        if is_foreign(path, listing):
            raise InputError(
                f"{path}: was not written by navsim, or has been changed since, and would be "
                f"lost; move it, or {remedy}"
            )
    _update_listing(folder, names, dict.fromkeys(names, BEING_WRITTEN))
    try:
        yield
    finally:
        _update_listing(folder, names, digests_of(folder, names))


def _update_listing(folder: Path, names: Sequence[str], entries: Mapping[str, str]) -> None:
    with atomic_write(folder / LISTING) as scratch:  # read under its lock
        replaced = set(names)
        listing = {k: v for k, v in _read_listing(folder).items() if k not in replaced}
        scratch.write_text(json.dumps({"files": {**listing, **entries}}, indent=1) + "\n")
    if not (listing or entries):
        (folder / LISTING).unlink(missing_ok=True)


def _read_listing(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / LISTING).read_bytes())["files"])
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{folder / LISTING}: is damaged or unreadable; remove it") from None
