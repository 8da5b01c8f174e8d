"""Copies a GIS file, with its side files or out of its zip, into a folder of our own.

GDAL is given only these copies, under names of ours. So it finds no other file beside them, reads
no name as an address, and leaves no lock or journal among the user's files.
"""

import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from io import FileIO
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from navcore.errors import InputError
from navcore.io.inputs import input_path, locate
from navcore.io.output.files import PathLike
from navcore.io.usage import printable
from navcore.limits import Limit

MAX_BYTES = Limit("vector_bytes", 512 << 20, "bytes in a GeoPackage, Shapefile or KML, unzipped")
MAX_LAYERS = Limit("vector_layers", 200, "layers in a GeoPackage or a zip")
ARCHIVES = (".zip", ".kmz", ".shz")
SIDE_SUFFIXES = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg"),
    ".gpkg": (".gpkg-wal",),  # holds the latest edits while a GIS has the file open
    ".kml": (),
}


class Copy(NamedTuple):
    where: str
    """How a message names it."""
    path: Path


class _Part(NamedTuple):
    size_bytes: int
    open: Callable[[], IO[bytes]]


_Dataset = tuple[str, dict[str, _Part]]
"""Its name, and its parts by suffix, the main one first."""


def is_gis_file(path: PathLike) -> bool:
    return Path(path).suffix.lower() in (*SIDE_SUFFIXES, *ARCHIVES)


def input_files(path: PathLike) -> list[Path]:
    """A file and those of its side files that exist, each noted as an input."""
    files = [input_path(path)]
    for suffix in SIDE_SUFFIXES.get(Path(path).suffix.lower(), ()):
        spellings = (Path(path).with_suffix(spelling) for spelling in (suffix, suffix.upper()))
        if side := next((name for name in spellings if locate(name).exists()), None):
            files.append(input_path(side))
    return files


def unpacked(path: PathLike, folder: Path) -> list[Copy]:
    files = input_files(path)
    if Path(path).suffix.lower() not in ARCHIVES:
        parts = {f.suffix.lower(): _Part(f.stat().st_size, partial(FileIO, f)) for f in files}
        return _copied([(str(path), parts)], path, folder)
    try:
        with zipfile.ZipFile(files[0]) as archive:
            return _copied(list(_members(archive, path)), path, folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{path}: the archive is damaged or locked; unzip it") from None


def _members(archive: zipfile.ZipFile, path: PathLike) -> Iterator[_Dataset]:
    members = {PurePosixPath(member.filename.lower()): member for member in archive.infolist()}
    for name, member in members.items():
        if name.suffix not in SIDE_SUFFIXES or name.name.startswith("._"):  # macOS adds those
            continue
        suffixes = name.suffix, *SIDE_SUFFIXES[name.suffix]
        found = {suffix: members.get(name.with_suffix(suffix)) for suffix in suffixes}
        parts = {s: _Part(m.file_size, partial(archive.open, m)) for s, m in found.items() if m}
        yield f"{path}, {printable(member.filename, 100)}", parts


def _copied(datasets: list[_Dataset], path: PathLike, folder: Path) -> list[Copy]:
    if not datasets:
        raise InputError(f"{path}: holds no .shp, .gpkg or .kml file; unzip it, and name the file")
    MAX_LAYERS.check(len(datasets), path, "keep only those that are needed")
    size_bytes = sum(part.size_bytes for _, parts in datasets for part in parts.values())
    MAX_BYTES.check(size_bytes, path, "clip it")
    copies = []
    for number, (where, parts) in enumerate(datasets):
        for suffix, part in parts.items():
            with part.open() as source, (folder / f"{number}{suffix}").open("wb") as target:
                shutil.copyfileobj(source, target)
        copies.append(Copy(where, folder / f"{number}{next(iter(parts))}"))
    return copies
