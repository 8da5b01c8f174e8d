"""One height raster file: what its header means, and its cells in metres."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from rasterio.enums import ColorInterp
from rasterio.windows import Window

from navcore.arrays import Bools, Float32s
from navcore.errors import InputError, warn
from navcore.limits import Limit
from terrain.frames.geodesy import counts_depth, parse_crs, unit_size, vertical_unit_m
from terrain.grid import raster_bounds
from terrain.options import NO_CRS, TerrainOptions
from terrain.raster.side_files import stated_height_unit
from terrain.raster.source import open_raster

MAX_CELLS_AT_ONCE = Limit("raster_read_cells", 1 << 26, "cells of a raster to read at once")

UNIT_M = {"m": 1.0, "ft": 0.3048, "us-ft": 1200 / 3937, "cm": 0.01, "mm": 0.001}
_UNIT_NAMES = {
    "m": r"m|(metre|meter)s?|masl",
    "ft": r"(int(ernational|l)?)?(ft|foot|feet)(int(ernational|l)?)?",
    "us-ft": r"(us|ussurvey|survey)(ft|foot|feet)|(ft|foot|feet)(us|ussurvey)",
    "cm": r"cm|centimet(re|er)s?",
    "mm": r"mm|millimet(re|er)s?",
}

_NO_UNIT = ("", "unknown", "unspecified", "none", "no")
_PLANES = ("slope", "cost", "aspect", "hillshade")

USUAL_NODATA = (-999999, -99999, -32768, -32767, -9999, -999, 9999, 32767, 65535, 99999)
# A usual no-data value is a real height only if other cells come this close to it.
NODATA_GAP = 100
MAX_VALUE = 1e9
LARGEST_CELL_IN_DEGREES = 0.045


@dataclass(frozen=True)
class Tile:
    path: Path
    shape: tuple[int, int]
    transform: Affine
    crs: str | None
    scale_m: float
    offset_m: float

    @classmethod
    def open(cls, path: Path, options: TerrainOptions) -> "Tile":
        """Read the header only."""
        with open_raster(path) as dataset:
            _check_holds_heights(dataset, path)
            crs = _crs(dataset, path, options)
            unit_m = _height_unit_m(dataset, path, crs, options)
            if crs and counts_depth(crs):
                unit_m = -unit_m
            scale_m, offset_m = dataset.scales[0] * unit_m, dataset.offsets[0] * unit_m
            return cls(path, dataset.shape, dataset.transform, crs, scale_m, offset_m)

    def read(self, rows: range, cols: range) -> Float32s:
        """Heights in metres, NaN on voids."""
        MAX_CELLS_AT_ONCE.check(len(rows) * len(cols), self.path, "warp the tiles onto one grid")
        window = Window(cols.start, rows.start, len(cols), len(rows))
        with open_raster(self.path) as dataset:
            raw = dataset.read(1, window=window)
            void = dataset.read_masks(1, window=window) == 0
            if dataset.nodata is not None:  # a mask band hides the no-data value from GDAL
                void |= raw == np.float64(dataset.nodata)
            if ColorInterp.alpha in dataset.colorinterp[1:]:  # GDAL heeds only 8 and 16 bits
                alpha = dataset.colorinterp.index(ColorInterp.alpha, 1) + 1
                void |= ~(dataset.read(alpha, window=window) > 0)
        void |= np.isnan(raw)
        self._mark_untagged_voids(raw, void)
        raw[void] = 0
        if (self.scale_m, self.offset_m) != (1, 0):
            raw = raw * np.float64(self.scale_m) + self.offset_m
        heights = raw.astype(np.float32, copy=False)
        heights[void] = np.nan
        return heights

    def _mark_untagged_voids(self, raw: np.ndarray, void: Bools) -> None:
        while not void.all():
            valid = raw[~void]
            ends = (valid.min(), valid.max())
            suspects = [end for end in ends if _is_nodata(float(end), valid)]
            if not suspects:
                return
            for value in suspects:
                warn(f"{self.path}: {value:g} is not tagged as no-data, but is taken as such")
                void |= (abs(raw) >= MAX_VALUE) if abs(float(value)) >= MAX_VALUE else raw == value


def _is_nodata(value: float, valid: np.ndarray) -> bool:
    if value not in USUAL_NODATA:
        return abs(value) >= MAX_VALUE
    near = (valid > value - NODATA_GAP) & (valid < value + NODATA_GAP)
    return not np.any(valid[near] != value)


def is_colour(dataset: rasterio.DatasetReader) -> bool:
    colours = {ColorInterp.red, ColorInterp.green, ColorInterp.blue, ColorInterp.palette}
    is_rgb = dataset.count >= 3 and dataset.dtypes[0] == "uint8"
    return is_rgb or not colours.isdisjoint(dataset.colorinterp)


def plane_name(dataset: rasterio.DatasetReader) -> str | None:
    """What the first band says that it holds, if that is not heights: as in our own outputs."""
    name = (dataset.descriptions[0] or "").lower()
    return name if name in _PLANES else None


def _check_holds_heights(dataset: rasterio.DatasetReader, path: Path) -> None:
    if dataset.count == 0 or "complex" in dataset.dtypes[0]:
        raise InputError(f"{path}: has no band of heights; export one as a GeoTIFF")
    if plane := plane_name(dataset):
        raise InputError(f"{path}: holds a plane of {plane}, not heights; name the DEM instead")
    if is_colour(dataset):
        raise InputError(
            f"{path}: is a colour (RGB) image, not a height raster; use a DEM, which has one band"
        )
    if dataset.transform.is_identity and (dataset.gcps[0] or dataset.rpcs):
        raise InputError(f"{path}: is placed by control points; warp it onto a grid first")
    if dataset.count - dataset.colorinterp.count(ColorInterp.alpha) > 1:
        warn(f"{path}: has {dataset.count} bands; the first is taken as the heights")


def _crs(dataset: rasterio.DatasetReader, path: Path, options: TerrainOptions) -> str | None:
    if options.crs:
        return None if options.crs.lower() == NO_CRS else parse_crs(options.crs).to_wkt()
    if dataset.crs:
        return str(dataset.crs.to_wkt())
    west, south, east, north = raster_bounds(dataset.transform, dataset.shape)
    cell = max(dataset.res)
    on_globe = west >= -181 and east <= 361 and south >= -91 and north <= 91
    if cell < LARGEST_CELL_IN_DEGREES and on_globe:
        raise InputError(
            f"{path}: has no coordinate system, and its cell size of {cell:g} looks like degrees; "
            f"pass --crs EPSG:4326, or --crs {NO_CRS} if it is metres"
        )
    warn(f"{path}: has no coordinate system; its cell size of {cell:g} is taken as metres (--crs)")
    return None


def _height_unit_m(
    dataset: rasterio.DatasetReader, path: Path, crs: str | None, options: TerrainOptions
) -> float:
    if options.z_unit:
        return UNIT_M[options.z_unit]
    stated = dataset.units[0] or ""
    if stated.lower() in _NO_UNIT and not (crs and vertical_unit_m(crs)):
        stated = stated_height_unit(path) or ""
        if re.fullmatch(r"\d+(\.\d*)?", stated) and float(stated):  # ArcInfo: so many to a metre
            return 1 / float(stated)
    letters = re.sub(r"[^a-z]", "", stated.lower()) if stated.lower() not in _NO_UNIT else ""
    for unit, names in _UNIT_NAMES.items():
        if re.fullmatch(names, letters):
            return UNIT_M[unit]
    if letters:
        raise InputError(f"{path}: its heights are in '{stated}'; say which unit with --z-unit")
    if crs is None:
        return 1.0
    if vertical_m := vertical_unit_m(crs):
        return vertical_m
    if parse_crs(crs).is_geographic or unit_size(crs) == 1:
        return 1.0
    name = parse_crs(crs).axis_info[0].unit_name
    warn(
        f"{path}: gives no unit for its heights; they are taken as {name}, like x and y (--z-unit)"
    )
    return unit_size(crs)
