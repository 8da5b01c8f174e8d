"""Reads a file that may have come compressed, or as the one file of its kind in a zip."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

from navcore.errors import InputError, NavsimError
from navcore.io.inputs import input_path
from navcore.io.output.files import PathLike
from navcore.io.usage import printable
from navcore.jobs import current_job
from navcore.limits import Limit

MAX_INFLATION = Limit("inflation", 200, "bytes of a table, log or workbook per compressed byte")
ZIP = b"PK\x03\x04"
_CHUNK_BYTES = 1 << 20
_SMALL_BYTES = 1 << 15
"""A smaller file may inflate as far as one of this size."""
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open}


@contextmanager
def archive_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except NavsimError:
        raise
    except (
        zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError,
    ):  # fmt: skip
        raise InputError(f"{path}: the archive is damaged or locked; copy it again") from None


def check_inflation(size_bytes: int, packed_bytes: int, path: PathLike) -> None:
    MAX_INFLATION.check(size_bytes / max(packed_bytes, _SMALL_BYTES), path, "unpack it")


def content_of(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Without folders, and the hidden files that macOS adds."""
    files = (member for member in archive.infolist() if not member.is_dir())
    return [member for member in files if not PurePosixPath(member.filename).name.startswith(".")]


def read_unpacked(path: PathLike, limit: Limit, what: str, suffixes: Sequence[str]) -> bytes:
    """Of a zip, the one member whose name has the earliest of `suffixes` that any has.

    A zip without any, such as a workbook, is returned as it is.
    """
    found = input_path(path, what)
    packed_bytes = found.stat().st_size
    limit.check(packed_bytes, path)
    with found.open("rb") as raw, archive_errors(path):
        start = raw.peek(len(ZIP))
        if start[:3] in _DECOMPRESSORS:
            return _inflated(_DECOMPRESSORS[start[:3]](raw), packed_bytes, limit, path)
        if start.startswith(ZIP):
            archive = zipfile.ZipFile(raw)
            if member := _only_member(archive, suffixes, path):
                return _inflated(archive.open(member), packed_bytes, limit, path)
    return found.read_bytes()


def _only_member(
    archive: zipfile.ZipFile, suffixes: Sequence[str], path: PathLike
) -> zipfile.ZipInfo | None:
    for suffix in suffixes:
        members = [each for each in content_of(archive) if each.filename.lower().endswith(suffix)]
        if len(members) > 1:
            names = printable(", ".join(member.filename for member in members[:9]), 200)
            raise InputError(
                f"{path}: holds {len(members)} files ({names}); unzip it, and name one"
            )
        if members:
            return members[0]
    return None


def _inflated(stream: IO[bytes], packed_bytes: int, limit: Limit, path: PathLike) -> bytes:
    whole = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        whole.write(chunk)
        limit.check(whole.tell(), path)
        check_inflation(whole.tell(), packed_bytes, path)
        current_job().check()
    return whole.getvalue()
