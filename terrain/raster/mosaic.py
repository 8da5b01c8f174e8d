"""Lays tiles onto one grid, a strip at a time, so that reading needs little extra memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from affine import Affine
from rasterio.warp import Resampling, reproject

from navcore.arrays import Float32s
from navcore.jobs import current_job
from terrain.frames.datums import horizontal
from terrain.frames.geodesy import parse_crs, transformer, unit_size
from terrain.grid import apply_affine
from terrain.raster.tile import Tile

STRIP_CELLS = 1 << 22
ALIGNMENT_CELLS = 1e-3
RIM_CELLS = 2
_PLAIN_METRES = "EPSG:3857"  # GDAL wants a system; with the same on both sides, any will do


@dataclass(frozen=True)
class CellWindow:
    """A rectangle of cells; it may reach past the tile whose rows and columns it counts in."""

    rows: range
    cols: range

    @classmethod
    def around(cls, rows: np.ndarray, cols: np.ndarray, margin: int = 0) -> "CellWindow":
        """The cells that hold these positions, which count from the first cell's corner."""

        def span(values: np.ndarray) -> range:
            values = values[np.isfinite(values)].clip(-1e15, 1e15)
            if not values.size:
                return range(0)
            first = math.floor(values.min() + ALIGNMENT_CELLS)
            return range(first - margin, math.ceil(values.max() - ALIGNMENT_CELLS) + margin)

        return cls(span(rows), span(cols))

    @classmethod
    def whole(cls, tile: Tile) -> "CellWindow":
        return cls(range(tile.shape[0]), range(tile.shape[1]))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.cols)

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.cols)

    def __and__(self, other: "CellWindow") -> "CellWindow":
        rows, cols = (
            range(max(a.start, b.start), min(a.stop, b.stop))
            for a, b in ((self.rows, other.rows), (self.cols, other.cols))
        )
        return CellWindow(rows, cols)

    def __or__(self, other: "CellWindow") -> "CellWindow":
        rows, cols = (
            range(min(a.start, b.start), max(a.stop, b.stop))
            for a, b in ((self.rows, other.rows), (self.cols, other.cols))
        )
        return CellWindow(rows, cols)

    def within(self, outer: "CellWindow") -> tuple[slice, slice]:
        return (
            slice(self.rows.start - outer.rows.start, self.rows.stop - outer.rows.start),
            slice(self.cols.start - outer.cols.start, self.cols.stop - outer.cols.start),
        )

    def transform(self, tile: Tile) -> Affine:
        return tile.transform @ Affine.translation(self.cols.start, self.rows.start)

    def seen_from(self, own: Tile, other: Tile, margin: int = 0) -> "CellWindow":
        """The cells of `other` that cover this block of `own`."""
        edge = np.linspace(0, 1, 17)
        across, down = np.meshgrid(edge * len(self.cols), edge * len(self.rows))
        x, y = apply_affine(self.transform(own), across, down)
        if own.crs and other.crs and not _same_crs(own, other):
            x, y = transformer(own.crs, other.crs).transform(x, y)
            if parse_crs(other.crs).is_geographic:  # it may lie across the antimeridian
                turn = round(math.tau / unit_size(other.crs))
                with np.errstate(invalid="ignore"):
                    x = x - turn * np.round((x - other.transform.c) / turn - 0.1)
        cols, rows = apply_affine(~other.transform, x, y)
        return CellWindow.around(rows, cols, margin)


def read_mosaic(
    tiles: list[Tile], block: CellWindow, factor: int, base: Tile | None = None
) -> Float32s:
    """`block` of the grid of `base` or the first tile, averaged over `factor` by `factor` cells.

    Where tiles overlap, the earlier one's heights stand and the later one fills its voids.
    """
    base, job = base or tiles[0], current_job()
    extents = [CellWindow.whole(tile).seen_from(tile, base) for tile in tiles]
    rows, cols = len(block.rows) // factor, len(block.cols) // factor
    heights = np.full((rows, cols), np.nan, np.float32)
    used = CellWindow(block.rows[: rows * factor], block.cols[: cols * factor])
    for patch in _patches(used, factor):
        job.check()
        down, across = (slice(at.start // factor, at.stop // factor) for at in patch.within(used))
        parts = [(tile, patch & extent) for tile, extent in zip(tiles, extents, strict=True)]
        if not (parts := [(tile, part) for tile, part in parts if part.size]):
            continue
        cells = np.full(patch.shape, np.nan, np.float32)
        for tile, part in parts:
            target = cells[part.within(patch)]
            np.copyto(target, _read_part(tile, base, part), where=np.isnan(target))
        heights[down, across] = cells if factor == 1 else _block_means(cells, factor)
        job.progress("Reading heights", down.stop, rows)
    return heights


def _patches(block: CellWindow, factor: int) -> Iterator[CellWindow]:
    """Strips across the block, or parts of one where even the thinnest strip is too large."""
    width = min(len(block.cols), factor * max(1, STRIP_CELLS // factor**2))
    height = factor * max(1, STRIP_CELLS // (width * factor))
    for row in range(0, len(block.rows), height):
        for col in range(0, len(block.cols), width):
            yield CellWindow(block.rows[row : row + height], block.cols[col : col + width])


def _read_part(tile: Tile, base: Tile, part: CellWindow) -> Float32s:
    if _is_aligned(tile, base):
        own = part.seen_from(base, tile)
        return tile.read(own.rows, own.cols)
    own = part.seen_from(base, tile, margin=RIM_CELLS) & CellWindow.whole(tile)
    if not own.size:
        return np.full(part.shape, np.nan, np.float32)

    def warped(cells: Float32s, rim: int, resampling: Resampling) -> Float32s:
        result = np.full(part.shape, np.nan, np.float32)
        reproject(
            cells,
            result,
            src_transform=own.transform(tile) @ Affine.translation(-rim, -rim),
            src_crs=horizontal(tile.crs or _PLAIN_METRES),
            src_nodata=np.nan,
            dst_transform=part.transform(base),
            dst_crs=horizontal(base.crs or _PLAIN_METRES),
            dst_nodata=np.nan,
            resampling=resampling,
        )
        return result

    # Beyond its outer centres GDAL holds a tile level, which would make a ledge at every seam.
    cells = tile.read(own.rows, own.cols)
    continued = np.pad(cells, RIM_CELLS, "reflect", reflect_type="odd")
    heights = warped(continued, RIM_CELLS, Resampling.bilinear)
    heights[np.isnan(warped(cells, 0, Resampling.nearest))] = np.nan
    return heights


def _same_crs(a: Tile, b: Tile) -> bool:
    if a.crs is None or b.crs is None or a.crs == b.crs:
        return a.crs == b.crs
    return parse_crs(horizontal(a.crs)).equals(parse_crs(horizontal(b.crs)), ignore_axis_order=True)


def _is_aligned(tile: Tile, base: Tile) -> bool:
    """Whether the tile's cells are cells of the base grid."""
    corners = np.array([[0, tile.shape[1], 0], [0, 0, tile.shape[0]]])
    shifts = np.array(apply_affine(~base.transform @ tile.transform, *corners)) - corners
    return _same_crs(tile, base) and abs(shifts - shifts[:, :1].round()).max() < ALIGNMENT_CELLS


def _block_means(cells: Float32s, factor: int) -> Float32s:
    """A block that is mostly void stays one."""
    blocks = cells.reshape(cells.shape[0] // factor, factor, -1, factor)
    counts = np.count_nonzero(~np.isnan(blocks), axis=(1, 3))
    means = np.nansum(blocks, axis=(1, 3), dtype=np.float64) / counts.clip(1)
    return np.where(2 * counts > factor * factor, means, np.nan).astype(np.float32)
