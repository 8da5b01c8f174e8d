"""Rasters within a zip, which is taken as a folder: `tiles.zip/dem/n46.tif`."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO

from navcore.errors import InputError
from navcore.io.archives import archive_errors, content_of
from navcore.io.inputs import locate
from navcore.limits import Limit

MAX_INFLATION = Limit("raster_inflation", 200, "bytes of zipped rasters per compressed byte")
_SMALL_BYTES = 1 << 20
"""A smaller zip may inflate as far as one of this size: a tile of sea packs a thousandfold."""


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def archive_of(path: Path) -> Path | None:
    """The zip that this is a member of."""
    zips = (parent for parent in path.parents if parent.suffix.lower() == ".zip")
    return next((archive for archive in map(locate, zips) if archive.is_file()), None)


def file_of(path: Path) -> Path:
    """The file on disk that holds it."""
    return archive_of(path) or path


def members(archive: Path) -> dict[Path, zipfile.ZipInfo]:
    status = archive.stat()
    return _members(archive, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=16)
def _members(archive: Path, modified_ns: int, size: int) -> dict[Path, zipfile.ZipInfo]:
    with archive_errors(archive), zipfile.ZipFile(archive) as opened:
        listed = {member.filename.replace("\\", "/"): member for member in content_of(opened)}
    if any(name.startswith("/") or ".." in name.split("/") for name in listed):
        raise InputError(f"{archive}: names files outside itself; unzip it, and zip it again")
    return {archive / name: member for name, member in listed.items()}


def check_inflation(archive: Path, used: list[Path]) -> None:
    size_bytes = sum(members(archive)[path].file_size for path in used)
    MAX_INFLATION.check(size_bytes / max(archive.stat().st_size, _SMALL_BYTES), archive, "unzip it")


def size_of(path: Path) -> int:
    archive = archive_of(path)
    return members(archive)[path].file_size if archive else path.stat().st_size


def exists(path: Path) -> bool:
    archive = archive_of(path)
    return path in members(archive) if archive else locate(path).is_file()


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """A member, or a plain file."""
    if (archive := archive_of(path)) is None:
        with locate(path).open("rb") as file:
            yield file
        return
    with (
        archive_errors(archive),
        zipfile.ZipFile(archive) as whole,
        whole.open(members(archive)[path]) as member,
    ):
        yield member


def gdal_name(path: Path) -> str:
    return f"/vsizip/{path.absolute()}" if archive_of(path) else str(path)
