"""Bundles: a set of files sent as named pieces, over gRPC or inside a recording."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from navcore.errors import InputError
from navcore.io.inputs import TrackedInputs
from navcore.io.output.files import explaining_write_errors
from navcore.io.relocation import Relocation
from navcore.limits import Limit

MAX_BYTES = Limit("bundle_bytes", 4 << 30, "bytes in an upload or in a recording's inputs")
MAX_FILES = Limit("bundle_files", 20_000, "files in an upload or in a recording's inputs")
MAX_NAME_LENGTH = 1024
PIECE_BYTES = 1 << 20

Piece = tuple[str, bytes]
"""A file's name in the bundle, and the next of its bytes."""


class Bundle(dict[str, Path]):
    """Local files by names that do not give away where they lie; see `navcore.io.relocation`."""

    def __init__(self, tracked: TrackedInputs) -> None:
        self.relocation = Relocation.of(tracked)
        super().__init__({self.relocation.name_of(path): path for path in tracked.values()})


def pieces_of(files: Mapping[str, Path]) -> Iterator[Piece]:
    """Each file in order; an empty one still gives a piece.

    A `Bundle`'s text files come with the local paths in them replaced.
    """
    for name, path in sorted(files.items()):
        with path.open("rb") as file:
            yield name, _next_piece(file, path, files)
            while data := _next_piece(file, path, files):
                yield name, data


def _next_piece(file: BinaryIO, path: Path, files: Mapping[str, Path]) -> bytes:
    data = file.read(PIECE_BYTES)
    if not isinstance(files, Bundle) or b"\0" in data:
        return data
    # Read on to the end of the line, so that no path is cut in two.
    return files.relocation.rewritten(data + file.readline(PIECE_BYTES), path.parent)


def content_digest(pieces: Iterable[Piece]) -> str:
    """A hash of the names and content, however they are cut up or ordered."""
    digests: dict[str, hashlib._Hash] = {}
    for name, data in pieces:
        digests.setdefault(name, hashlib.sha256()).update(data)
    listing = sorted((name, digest.hexdigest()) for name, digest in digests.items())
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def unpack(pieces: Iterable[Piece], root: Path) -> Iterator[Piece]:
    """Write the pieces under `root`, within the limits, and pass each on."""
    names: set[str] = set()
    total = 0
    for name, data in pieces:
        names.add(name)
        total += len(data)
        MAX_FILES.check(len(names), name[:80])
        MAX_BYTES.check(total, name[:80])
        path = root / member_name(name)
        with explaining_write_errors(name[:80]):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(data)
        yield name, data


def member_name(name: str) -> str:
    """`name`, if it is a plain relative path that stays within its bundle on any system."""
    path = PurePosixPath(name)
    is_plain = path.as_posix() == name and path.parts and not path.is_absolute()
    escapes = ".." in path.parts or name[1:2] == ":" or "\\" in name or "\0" in name
    if not is_plain or escapes or len(name) > MAX_NAME_LENGTH:
        raise InputError(
            f"{name[:80]!r} is not a name inside the bundle; "
            "use a relative path with forward slashes and no '..'"
        )
    return name
