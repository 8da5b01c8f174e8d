"""Picks the heights out of a folder or a zip, as agencies deliver them.

A download also holds masks, counts of scenes, errors, previews and often a surface model beside
the bare earth. They are told by their names, or else by their headers.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import rasterio
from rasterio.errors import RasterioError

from navcore.errors import InputError, warn
from navcore.io.inputs import locate
from navcore.io.output.files import PathLike
from navcore.io.usage import printable
from navcore.limits import Limit
from terrain.raster import zipped
from terrain.raster.tile import is_colour, plane_name
from terrain.raster.writer import SOFTWARE

MAX_TILES = Limit("raster_tiles", 10_000, "tiles in a mosaic")
TILE_SUFFIXES = (
    *(".tif", ".tiff", ".hgt", ".dt0", ".dt1", ".dt2"),
    *(".asc", ".img", ".bil", ".flt", ".dem"),
)
_LAST_RESORTS = ("hdr.adf", ".xyz")
"""ArcInfo's binary grids, and grids as lists of points, which may also be point clouds."""

_PRODUCT_LAYER = re.compile(
    r"""(?ix)
      copernicus_dsm_ .* _(wbm|edm|flm|hem|acm|src|ql)(_\w+)?
    | tdm1_dem_ .* _(amp|am2|com|cov|hem|lsm|wam|ql)(_\w+)?  # TanDEM-X
    | (alpsmlc\d+_)?[ns]\d{3}[ew]\d{3} \w* _(msk|stk)  # ALOS World 3D
    | astgtm \w* _num | astwbd \w*  # ASTER: counts of scenes, and water bodies
    | .* _(count(_mt)?|mad|m(in|ax)date|matchtag|bitmask|datamask|browse|dem_10m_shade\w*)  # PGC
    """
)
_KNOWN_HEIGHTS = re.compile(r"(?i)copernicus_dsm_|alpsmlc|[ns]\d{3}[ew]\d{3}_|astgtm|usgs_|setsm_")
"""Their names say nothing more: `DSM` is all that they offer, and `Slope` is a place."""
_OTHER_LAYERS = """
    mask masks msk num stk hillshade hillshades hs shade shaded shadedrelief slope aspect curvature
    roughness intensity density ortho orthophoto rgb browse preview previews thumb thumbnail
    quicklook quality qa uncertainty error accuracy chm ndsm ndom mnh landcover worldcover
"""
_BARE_EARTH = "dtm dgm mnt mdt dmr nmt be bareearth"
_SURFACE = "dsm dom mns mds dmp nmpt hh highesthit firstreturn"
_HEIGHTS = f"dem elevation height heights {_BARE_EARTH} {_SURFACE}"


class Delivery(NamedTuple):
    tiles: list[Path]
    is_listed: bool
    """Whether the user named each, and so also chose their order."""


class _Raster(NamedTuple):
    path: Path
    words: list[str]
    """Of its folder, if that was not named by the user, and then of its own name."""
    is_named: bool

    def says(self, words: str) -> bool:
        return not _KNOWN_HEIGHTS.match(self.path.name) and bool({*self.words} & {*words.split()})


def tile_paths(paths: Sequence[PathLike]) -> list[Path]:
    """The height rasters that these paths stand for; a folder or a zip gives those within it."""
    return read_delivery(paths).tiles


def read_delivery(paths: Sequence[PathLike]) -> Delivery:
    if not paths:
        raise InputError("no raster was named; give a file or a folder")
    rasters = [raster for path in paths for raster in _rasters(locate(path))]
    MAX_TILES.check(len(rasters) / 10, paths[0])  # a tile has fewer than ten layers
    is_listed = all(raster.is_named for raster in rasters)
    kept, passed = _heights(rasters) if len(rasters) > 1 or not is_listed else (rasters, {})
    if not kept and not is_listed:
        raise InputError(
            f"{paths[0]}: holds no heights, only {_passed_in_words(passed)}; if one of those does "
            "hold heights, name that file"
        )
    tiles = [raster.path for raster in kept or rasters]
    MAX_TILES.check(len(tiles), paths[0])
    if kept and passed:
        warn(
            f"{paths[0]}: the heights are those of {_listed(tiles)}; "
            f"passed over: {_passed_in_words(passed)}"
        )
    by_archive = defaultdict(list)
    for tile in tiles:
        by_archive[zipped.archive_of(tile)].append(tile)
    for archive, used in by_archive.items():
        if archive:
            zipped.check_inflation(archive, used)
    return Delivery(tiles, is_listed)


def _rasters(path: Path) -> list[_Raster]:
    if not (path.is_dir() or zipped.is_zip(path)):
        return [_Raster(path, _words(path.name), True)]
    files = [path] if path.is_file() else sorted(path.rglob("*"))
    files = [file for file in files if not file.name.startswith(".") and not file.is_dir()]
    for archive in filter(zipped.is_zip, files.copy()):
        files += sorted(zipped.members(locate(archive)))
    for suffixes in (TILE_SUFFIXES, *_LAST_RESORTS):
        if found := [file for file in files if file.name.lower().endswith(suffixes)]:
            return [
                _Raster(f, _words(f.parent.name) * (f.parent != path) + _words(f.name), False)
                for f in found
            ]
    packed = (file for file in files if file != path and file.suffix in (".zip", ".gz", ".tar"))
    remedy = "".join(f"; unpack {printable(file.name)} first" for file in list(packed)[:1])
    raise InputError(f"{path}: holds no rasters ({', '.join(TILE_SUFFIXES)}){remedy}")


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]{2,}", name.lower().rpartition(".")[0] or name.lower())


def _heights(rasters: list[_Raster]) -> tuple[list[_Raster], dict[str, list[Path]]]:
    """Those that hold heights, and the others by why they are passed over."""
    passed: dict[str, list[Path]] = defaultdict(list)

    def pass_over(reason: Callable[[_Raster], str | None], unless_all: bool = False) -> None:
        reasons = list(map(reason, rasters))
        if not (unless_all and all(reasons)):
            for raster, why in zip(rasters, reasons, strict=True):
                if why:
                    passed[why].append(raster.path)
            rasters[:] = [raster for raster, why in zip(rasters, reasons, strict=True) if not why]

    rasters = rasters.copy()
    pass_over(lambda raster: "masks and other layers" if _is_other_layer(raster) else None)
    kinds = {raster.path: _kind(raster.path) for raster in rasters}
    pass_over(lambda raster: _NEVER_HEIGHTS.get(kinds[raster.path]))
    pass_over(lambda r: None if r.is_named else _ONLY_IF_ALONE.get(kinds[r.path]), unless_all=True)
    if any(raster.says(_BARE_EARTH) for raster in rasters):
        pass_over(lambda raster: "surface models" if _is_surface(raster) else None)
    names = {raster.path.name for raster in rasters}
    pass_over(lambda raster: "medians" if _has_average(raster.path.name, names) else None)
    return rasters, passed


def _is_other_layer(raster: _Raster) -> bool:
    """The last word that says anything decides: `dem_slope` is a slope, `slope_dem` a DEM."""
    if _PRODUCT_LAYER.fullmatch(raster.path.stem):
        return True
    telling = [word for word in raster.words if word in f"{_OTHER_LAYERS} {_HEIGHTS}".split()]
    is_other = bool(telling) and telling[-1] in _OTHER_LAYERS.split()
    return is_other and not raster.is_named and not _KNOWN_HEIGHTS.match(raster.path.name)


def _is_surface(raster: _Raster) -> bool:
    own = raster._replace(words=_words(raster.path.name))
    decides = own if own.says(f"{_BARE_EARTH} {_SURFACE}") else raster
    return not raster.is_named and decides.says(_SURFACE) and not decides.says(_BARE_EARTH)


def _has_average(name: str, names: set[str]) -> bool:
    """ALOS's first version gave each tile twice: by averages, and by medians."""
    return "_MED_" in name and name.replace("_MED_", "_AVE_") in names


_NEVER_HEIGHTS = {"picture": "pictures", "plane": "navsim's outputs and other derived layers"}
_ONLY_IF_ALONE = {"bytes": "8-bit layers", "own": "navsim's outputs and other derived layers"}


def _kind(path: Path) -> str:
    """By a TIFF's own header. It is not noted as an input, so an output may yet replace it."""
    alone = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "GDAL_PAM_ENABLED": False}
    if path.suffix.lower() in (".tif", ".tiff"):
        name = rasterio._path._UnparsedPath(zipped.gdal_name(locate(path).absolute()))
        with (
            suppress(RasterioError, UnicodeError, IndexError),  # reading it will say what is wrong
            rasterio.Env(**alone),
            rasterio.DatasetReader(name, ["GTiff"]) as dataset,
        ):
            found = {
                "picture": is_colour(dataset),
                "plane": plane_name(dataset),
                "own": dataset.tags().get("TIFFTAG_SOFTWARE") == SOFTWARE,
                "bytes": dataset.dtypes[0] == "uint8",
            }
            return next((kind for kind, is_so in found.items() if is_so), "")
    return ""


def _listed(paths: Sequence[Path]) -> str:
    names = ", ".join(printable(path.name, 80) for path in paths[:2])
    return names + f" and {len(paths) - 2:,} more" * (len(paths) > 2)


def _passed_in_words(passed: dict[str, list[Path]]) -> str:
    return ", ".join(f"{reason} ({_listed(paths)})" for reason, paths in passed.items())
