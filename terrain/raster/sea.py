"""Finds the sea in the height products that mark it: SRTM, DTED and Copernicus.

All three level the ocean to exactly 0 m (NGA's SRTM editing rules, which follow the DTED
specification; the Copernicus DEM's hydro editing). Copernicus also has a water body mask.
"""

import math
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from navcore.arrays import Bools, Bytes, Float32s
from navcore.errors import InputError
from navcore.io.inputs import locate
from terrain.coast import Coast
from terrain.heights import Terrain
from terrain.raster import zipped
from terrain.raster.mosaic import CellWindow, read_mosaic
from terrain.raster.source import open_raster
from terrain.raster.tile import MAX_CELLS_AT_ONCE, Tile

OCEAN = 1
"""In a Copernicus water body mask, where 0 is land, 2 a lake and 3 a river."""
OPEN_WATER_M = 400.0
"""Low land in whole metres has many cells at 0, but no square this wide of them (an estimate)."""
OPEN_WATER_CELLS = 3
"""The same where heights have fractions, so that land is hardly ever at exactly 0."""

_PRODUCT_DRIVERS = ("SRTMHGT", "DTED")
# As GeoTIFFs: Copernicus's own names, those of the USGS for SRTM, and OpenTopography's for both.
_PRODUCT_NAME = re.compile(
    r"(?i)^copernicus_dsm_|^[ns]\d\d_[ew]\d{3}_[13]arc_v\d|srtmgl[13]\b|_cop[39]0\b"
)
_COPERNICUS_LAYER = re.compile(r"(Copernicus_DSM_\w+_[EW]\d{3}_\d\d)_(\w+)\.tif")
_MASK_FOLDERS = (".", "AUXFILES", "../AUXFILES")


def with_sea(
    terrain: Terrain, tiles: list[Tile], block: CellWindow, factor: int, in_any_raster: bool
) -> Terrain:
    """The terrain that `read_mosaic` made of these tiles, as a `Coast` if it has any sea."""
    if terrain.height_range_m[0] > 0:
        return terrain
    marked = [in_any_raster or _marks_sea(tile.path) for tile in tiles]
    if not any(marked):
        return terrain
    cell_m = max(terrain.grid.cell_size_m)
    if all(marked) and max(math.prod(tile.shape) for tile in tiles) > MAX_CELLS_AT_ONCE.value:
        sea = _level_water(terrain.heights_m, cell_m)
    else:
        layers: list[Tile] = [
            _SeaTile(**vars(tile), cell_m=cell_m / factor, is_marked=is_marked)
            for tile, is_marked in zip(tiles, marked, strict=True)
        ]
        sea = read_mosaic(layers, block, factor) >= 0.5
    return Coast(terrain.heights_m, terrain.grid, terrain.name, sea=sea) if sea.any() else terrain


def water_mask(tile: Path) -> Path | None:
    """A Copernicus tile's water body mask, beside it or where its download has it."""
    named = _COPERNICUS_LAYER.fullmatch(tile.name)
    for folder in _MASK_FOLDERS if named else ():
        assert named
        with suppress(InputError):  # the folder lies outside an upload
            found = locate(os.path.normpath(tile.parent / folder / f"{named[1]}_WBM.tif"))
            if zipped.exists(found):
                return found
    return None


def _marks_sea(path: Path) -> bool:
    with open_raster(path) as dataset:
        # A GeoTIFF that was made from DTED keeps its header as tags.
        is_dted = "DTED_NimaDesignator" in dataset.tags()
        return (
            dataset.driver in _PRODUCT_DRIVERS or is_dted or bool(_PRODUCT_NAME.search(path.name))
        )


@dataclass(frozen=True)
class _SeaTile(Tile):
    """Reads as 1 on the sea and 0 on land, with the voids of its heights."""

    cell_m: float
    is_marked: bool

    def read(self, rows: range, cols: range) -> Float32s:
        cells = super().read(rows, cols) * 0
        if self.is_marked:
            cells += np.unpackbits(self._sea[rows.start : rows.stop], axis=1)[:, cols]
        return cells

    @cached_property
    def _sea(self) -> Bytes:
        """Of the whole tile, as a window may hold too little of the sea to know it by."""
        if (mask := water_mask(self.path)) is None:
            heights_m = super().read(*map(range, self.shape))
            return np.packbits(_level_water(heights_m, self.cell_m), axis=1)
        with open_raster(mask) as dataset:
            if dataset.shape != self.shape:
                raise InputError(f"{mask}: is not on the grid of {self.path.name}; crop both alike")
            return np.packbits(dataset.read(1) == OCEAN, axis=1)


def _level_water(heights_m: Float32s, cell_m: float) -> Bools:
    """The cells at exactly 0 m that are joined to open water."""
    from scipy import ndimage

    level = heights_m == 0
    has_fractions = (np.modf(heights_m)[0] > 0).any()
    side = max(OPEN_WATER_CELLS, 0 if has_fractions else math.ceil(OPEN_WATER_M / cell_m))
    labels, count = ndimage.label(level)
    is_sea = np.zeros(count + 1, bool)
    is_sea[labels[ndimage.minimum_filter(level, side, mode="nearest")]] = True
    return is_sea[labels]
