"""Reads one height raster, several tiles or a folder of them into a terrain."""

import math
import operator
import os
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any, get_args

import numpy as np
from affine import Affine

from navcore.errors import InputError, suggest, warn
from navcore.io.files import PathLike
from navcore.io.inputs import locate
from navcore.limits import Limit
from navcore.reuse import reusable
from terrain.frame import Bounds
from terrain.grid import Grid, apply_affine, raster_bounds
from terrain.heights import MAX_CELLS, Terrain
from terrain.options import Sea, TerrainOptions
from terrain.raster.mosaic import Block, read_mosaic
from terrain.raster.sea import holds_no_heights, with_sea
from terrain.raster.tile import MAX_CELLS_AT_ONCE, Tile

MAX_TILES = Limit("raster_tiles", 10_000, "tiles in a mosaic")
MAX_SOURCE_CELLS = Limit("raster_source_cells", 20_000_000_000, "cells to average down")
TILE_SUFFIXES = (
    *(".tif", ".tiff", ".hgt", ".hgt.zip", ".dt0", ".dt1", ".dt2"),
    *(".asc", ".img", ".bil", ".flt", ".dem"),
)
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
    tiles = _finest_first([Tile.open(path, options) for path in tile_paths(paths)])
    base = tiles[0]
    block = reduce(operator.or_, (Block.whole(tile).seen_from(tile, base) for tile in tiles))
    if options.window:
        block = _windowed(block, base, options.window, name)
    cell_m = _cell_m(base)
    factor = max(1, round((options.cell_size_m or 0) / cell_m))
    remedy = _what_would_fit(block, base, cell_m)
    MAX_CELLS.check(block.size / factor**2, name, remedy)
    MAX_SOURCE_CELLS.check(block.size, name, "read a part with --window")
    if min(block.shape) < 2 * factor:
        raise InputError(f"{name}: fewer than 2 by 2 cells; use a larger area or smaller cells")
    MAX_CELLS_AT_ONCE.check(factor**2, name, "use a smaller --cell-size")
    heights = read_mosaic(tiles, block, factor)
    transform = block.transform(base) @ Affine.scale(factor)
    terrain = Terrain(heights, Grid.on_ground(heights.shape, transform, base.crs), name)
    low, high = terrain.height_range_m
    if low < HEIGHTS_ON_EARTH_M[0] or high > HEIGHTS_ON_EARTH_M[1]:
        warn(f"{name}: heights run from {low:g} to {high:g} m; check their unit (--z-unit)")
    return terrain if sea == "open" else with_sea(terrain, tiles, block, factor, sea == "closed")


def tile_paths(paths: Sequence[PathLike]) -> list[Path]:
    """The files that these paths stand for; a folder gives all the rasters below it."""
    found: list[Path] = []
    for path in map(locate, paths):
        if not path.is_dir():
            found.append(path)
            continue
        files = sorted(
            file
            for file in path.rglob("*")
            if file.name.lower().endswith(TILE_SUFFIXES) and not file.name.startswith(".")
        )
        if not files:
            raise InputError(f"{path}: holds no rasters ({', '.join(TILE_SUFFIXES)})")
        found += files
    if not found:
        raise InputError("no raster was named; give a file or a folder")
    found = [path for path in found if not holds_no_heights(path)] or found
    MAX_TILES.check(len(found), paths[0])
    return found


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


def _windowed(block: Block, base: Tile, window: Bounds, name: str) -> Block:
    west, south, east, north = window
    cols, rows = apply_affine(~base.transform, [west, east] * 2, [south, south, north, north])
    part = block & Block.around(rows, cols)
    if not part.size:
        bounds = _listed(raster_bounds(block.transform(base), block.shape))
        raise InputError(f"{name}: the window misses the raster; choose one within {bounds}")
    return part


def _what_would_fit(block: Block, base: Tile, cell_m: float) -> str:
    shrink = max(1.0, math.sqrt(block.size / max(MAX_CELLS.value, 1)))

    def centre_of(cells: range) -> range:
        trim = math.ceil(len(cells) * (1 - 1 / shrink) / 2) + 1
        return cells[trim:-trim]

    middle = Block(centre_of(block.rows), centre_of(block.cols))
    window = _listed(raster_bounds(middle.transform(base), middle.shape))
    return (
        f"read a part such as --window {window}, use --cell-size {math.ceil(shrink) * cell_m:.6g}"
    )


def _listed(bounds: Bounds) -> str:
    return ",".join(f"{value:.10g}" for value in bounds)
