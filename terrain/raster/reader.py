"""Reads one height raster, several tiles or a folder or zip of them into a terrain."""

import math
import operator
import os
from collections.abc import Sequence
from functools import reduce
from typing import Any, get_args

import numpy as np
from affine import Affine

from navcore.errors import InputError, suggest, warn
from navcore.io.output.files import PathLike
from navcore.limits import Limit
from navcore.reuse import reusable
from terrain.frames.datums import warn_of_ballpark
from terrain.frames.frame import Bounds
from terrain.frames.geodesy import parse_crs
from terrain.grid import Grid, apply_affine, raster_bounds
from terrain.heights import MAX_CELLS, Terrain
from terrain.options import Sea, TerrainOptions
from terrain.raster import joining
from terrain.raster.deliveries import read_delivery
from terrain.raster.mosaic import CellWindow, read_mosaic
from terrain.raster.sea import with_sea
from terrain.raster.source import keeping_zipped_open
from terrain.raster.tile import MAX_CELLS_AT_ONCE, Tile

MAX_SOURCE_CELLS = Limit("raster_source_cells", 20_000_000_000, "cells to average down")
HEIGHTS_ON_EARTH_M = (-11_100, 8_900)


@reusable
def read_terrain(
    source: PathLike | Sequence[PathLike],
    options: TerrainOptions | None = None,
    *,
    sea: Sea = "auto",
    **changes: Any,
) -> Terrain:
    """Read heights into true ground metres. Other keywords are the fields of `TerrainOptions`.

    Routers keep off the sea of SRTM, DTED and Copernicus tiles; with `sea="closed"`, off level
    ground at 0 m in any raster; with `sea="open"`, off neither.
    """
    if sea not in get_args(Sea):
        raise InputError(f"sea is '{sea}'; {suggest(str(sea), get_args(Sea))}")
    options = (options or TerrainOptions()).with_values(changes, "read_terrain")
    paths = [source] if isinstance(source, str | os.PathLike) else list(source)
    name = ", ".join(map(str, paths[:3])) + (", ..." if len(paths) > 3 else "")
    tiles = open_tiles(paths, options)
    base = tiles[0]
    block = reduce(operator.or_, (CellWindow.whole(tile).seen_from(tile, base) for tile in tiles))
    if options.window:
        block = _windowed(block, base, options.window, name)
    cell_m = _cell_m(base)
    factor = max(1, round((options.cell_size_m or 0) / cell_m))
    remedy = _what_would_fit(block, base, cell_m)
    joining.check_spread(tiles, block, factor, name)
    MAX_CELLS.check(block.size / factor**2, name, remedy)
    MAX_SOURCE_CELLS.check(block.size, name, "read a part with --window")
    if min(block.shape) < 2 * factor:
        raise InputError(f"{name}: fewer than 2 by 2 cells; use a larger area or smaller cells")
    MAX_CELLS_AT_ONCE.check(factor**2, name, "use a smaller --cell-size")
    with keeping_zipped_open():
        heights = read_mosaic(tiles, block, factor)
    transform = block.transform(base) @ Affine.scale(factor)
    terrain = Terrain(heights, Grid.on_ground(heights.shape, transform, base.crs), name)
    low, high = terrain.height_range_m
    if low < HEIGHTS_ON_EARTH_M[0] or high > HEIGHTS_ON_EARTH_M[1]:
        warn(f"{name}: heights run from {low:g} to {high:g} m; check their unit (--z-unit)")
    return terrain if sea == "open" else with_sea(terrain, tiles, block, factor, sea == "closed")


def open_tiles(paths: Sequence[PathLike], options: TerrainOptions) -> list[Tile]:
    """The tiles of one terrain, the finest first."""
    delivery = read_delivery(paths)
    tiles = [Tile.open(path, options) for path in delivery.tiles]
    joining.check_vertical_systems(tiles)
    tiles = _finest_first(joining.side_by_side(tiles))
    for crs, tile in {tile.crs: tile for tile in reversed(tiles) if tile.crs}.items():
        warn_of_ballpark(tile.path, crs, tile.transform.c, tile.transform.f)
    if not delivery.is_listed:
        joining.check_overlaps_agree(tiles, list(map(_cell_m, tiles)))
    return tiles


def _cell_m(tile: Tile) -> float:
    middle = tile.transform @ Affine.translation(tile.shape[1] // 2, tile.shape[0] // 2)
    try:
        return math.sqrt(math.prod(Grid.on_ground((1, 1), middle, tile.crs).cell_size_m))
    except InputError as error:
        raise InputError(f"{tile.path}: {error}") from None


def _finest_first(tiles: list[Tile]) -> list[Tile]:
    unplaced = [tile for tile in tiles if tile.crs is None]
    if 0 < len(unplaced) < len(tiles):
        raise InputError(
            f"{unplaced[0].path}: has no coordinate system, unlike other tiles; give one with --crs"
        )
    # Tiles of one product differ a little in true cell size, and must keep their order.
    sizes = [_cell_m(tile) for tile in tiles]
    ranks = [round(math.log2(size / min(sizes)) * 2) for size in sizes]
    return [tiles[index] for index in np.argsort(ranks, kind="stable")]


def _windowed(block: CellWindow, base: Tile, window: Bounds, name: str) -> CellWindow:
    west, south, east, north = window
    if base.crs and parse_crs(base.crs).is_geographic and east < block.transform(base).c - 180:
        west, east = west + 360, east + 360  # the tiles lie across the antimeridian
    cols, rows = apply_affine(~base.transform, [west, east] * 2, [south, south, north, north])
    part = block & CellWindow.around(rows, cols)
    if not part.size:
        bounds = _listed(raster_bounds(block.transform(base), block.shape))
        raise InputError(f"{name}: the window misses the raster; choose one within {bounds}")
    return part


def _what_would_fit(block: CellWindow, base: Tile, cell_m: float) -> str:
    shrink = max(1.0, math.sqrt(block.size / max(MAX_CELLS.value, 1)))

    def centre_of(cells: range) -> range:
        trim = math.ceil(len(cells) * (1 - 1 / shrink) / 2) + 1
        return cells[trim:-trim]

    middle = CellWindow(centre_of(block.rows), centre_of(block.cols))
    window = _listed(raster_bounds(middle.transform(base), middle.shape))
    return (
        f"read a part such as --window {window}, use --cell-size {math.ceil(shrink) * cell_m:.6g}"
    )


def _listed(bounds: Bounds) -> str:
    return ",".join(f"{value:.10g}" for value in bounds)
