"""Opens a raster file of any kind, with GDAL's complaints turned into clear errors."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from navcore.errors import InputError
from navcore.io.inputs import check_unchanged, input_path, is_confined, locate, track_inputs
from navcore.io.output.files import PathLike
from terrain.raster import received, zipped
from terrain.raster.ascii_grid import validated_grid
from terrain.raster.side_files import is_needed

# By default GDAL keeps a second copy of what it reads, in up to 5% of the machine's memory.
GDAL_CACHE_BYTES = 32 << 20
SOURCES_KEPT = 1 << 14
"""A raster is opened again for each strip, which must not open all of a VRT's sources again."""
ZIPPED_KEPT = 32
_SETTINGS = {
    "GDAL_CACHEMAX": GDAL_CACHE_BYTES,
    "AAIGRID_DATATYPE": "Float32",  # left to guess that they are integers, GDAL wraps large ones
    "GTIFF_REPORT_COMPD_CS": True,  # or else the vertical system of an older GeoTIFF is dropped
}
_zipped_open: ContextVar[dict[Path, rasterio.DatasetReader] | None] = ContextVar(
    "zipped_open", default=None
)

# A raster without a georeference gets a warning of our own.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning, module="rasterio|terrain")


@contextmanager
def open_raster(path: PathLike) -> Iterator[rasterio.DatasetReader]:
    """The dataset. Errors while reading from it within the block are explained too."""
    archive = zipped.archive_of(Path(path))
    found = input_path(archive or path, "raster").absolute()
    member = locate(path) if archive else None
    tidy = validated_grid(member or found)
    is_original = tidy == (member or found)
    try:
        with rasterio.Env(**_SETTINGS, **(received.NO_NETWORK if is_confined() else {})):
            if is_confined() and is_original:
                _check_neighbours(found)
            with _kept_open(tidy) if tidy == member else _opened(tidy) as dataset:
                if is_original:
                    _note_files(dataset, found)
                yield dataset
    except (RasterioError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path}: {_explain(member or found, error)}") from None


@contextmanager
def keeping_zipped_open() -> Iterator[None]:
    """To reach a strip of a zipped raster that is opened anew, all before it is inflated again."""
    kept: dict[Path, rasterio.DatasetReader] = {}
    token = _zipped_open.set(kept)
    try:
        yield
    finally:
        _zipped_open.reset(token)
        for dataset in kept.values():
            dataset.close()


@contextmanager
def _kept_open(member: Path) -> Iterator[rasterio.DatasetReader]:
    if (kept := _zipped_open.get()) is None:
        with _opened(member) as dataset:
            yield dataset
        return
    kept[member] = kept.pop(member, None) or _opened(member)
    if len(kept) > ZIPPED_KEPT:
        kept.pop(next(iter(kept))).close()
    yield kept[member]


def _opened(path: Path) -> rasterio.DatasetReader:
    drivers = received.SELF_CONTAINED_DRIVERS if is_confined() else None
    return rasterio.DatasetReader(rasterio._path._UnparsedPath(zipped.gdal_name(path)), drivers)


def _check_neighbours(path: Path) -> None:
    if zipped.is_zip(path):
        received.check_archive(path)
    for side in received.side_rasters(path):
        with _opened(side) as dataset:
            received.check_links(dataset, side)


def _note_files(dataset: rasterio.DatasetReader, path: Path) -> None:
    """Pass the side files that matter (.prj, .tfw, a mask) through the gate for inputs."""
    if is_confined():
        received.check_links(dataset, path)
    names = dataset.files
    # Listing them parses any vendor's metadata, and the next call raises a complaint about it.
    with suppress(CPLE_BaseError):
        _ = dataset.colorinterp
    for name in names:
        if name.startswith("/vsi"):
            if is_confined() and not received.is_own_member(name, path):
                raise InputError(f"{path}: names a file outside the bundle; export it as a GeoTIFF")
        elif (file := Path(name)) != path and is_needed(locate(file), dataset.driver):
            input_path(file, "raster")
            if dataset.driver == "VRT":
                check_unchanged(file)  # GDAL follows an absolute path past a study's snapshot
                for side_file in _files_of_source(file, locate(file).stat().st_mtime_ns):
                    input_path(side_file, "raster")


@lru_cache(maxsize=SOURCES_KEPT)
def _files_of_source(path: Path, modified_ns: int) -> tuple[Path, ...]:
    """GDAL lists a VRT's sources, but not their own side files."""
    with track_inputs() as files, suppress(RasterioError), _opened(path) as dataset:
        _note_files(dataset, path)
    return tuple(files.values())


def _explain(path: Path, error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    if "not recognized" not in str(error):
        detail = str(error).replace(str(path), path.name).strip(". \n")
        return f"the raster is damaged or cut short ({detail}); copy or export it again"
    if path.suffix.lower() in (".gz", ".zip", ".tar", ".tgz", ".7z"):
        return "is an archive; unpack it, and name the raster inside"
    if path.suffix.lower() == ".hgt":
        if re.match(r"[ns]\d\d[ew]\d\d\d", path.name, re.IGNORECASE):
            return "is not the size of an HGT tile, so it may be cut short; copy it again"
        return "an HGT tile takes its position from its name; name it like N42E001.hgt"
    return (
        "is not a raster that can be read, or is cut short; "
        "use GeoTIFF, HGT, DTED, ASCII grid or ERDAS Imagine"
    )
