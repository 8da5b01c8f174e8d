"""What tiles must have in common to be one terrain, and their place across the antimeridian."""

import math
from dataclasses import replace

import numpy as np
from affine import Affine

from navcore.errors import InputError
from navcore.limits import Limit
from terrain.frames.datums import vertical_system
from terrain.frames.geodesy import parse_crs, unit_size
from terrain.raster.mosaic import CellWindow, read_mosaic
from terrain.raster.tile import Tile

MAX_SPREAD = Limit("raster_spread", 25, "cells of a large mosaic for each that its tiles hold")
SMALL_MOSAIC_CELLS = 25_000_000
SAME_GROUND_M = 2.0
"""Two surveys of one place differ by less than this, on the median; or by a cell, if that does."""
MOST_COMPARED, COMPARED_CELLS = 50, 64


def check_vertical_systems(tiles: list[Tile]) -> None:
    """A tile that names none is taken to be in that of the others."""
    named = {system: tile for tile in tiles if tile.crs and (system := vertical_system(tile.crs))}
    if len(named) > 1:
        (one, first), (other, second) = list(named.items())[:2]
        raise InputError(
            f"{first.path}: its heights are above '{one}', but those of {second.path} are above "
            f"'{other}', so joining them would make a step; convert one with gdalwarp, or give "
            "--crs if they are alike"
        )


def side_by_side(tiles: list[Tile]) -> list[Tile]:
    """Tiles in degrees, moved by whole turns so that the widest gap among them is outside."""
    turns = [
        math.tau / unit_size(tile.crs) if tile.crs and parse_crs(tile.crs).is_geographic else 0.0
        for tile in tiles
    ]
    middles = {i: _middle_x(tiles[i]) / turn for i, turn in enumerate(turns) if turn}
    if not middles or np.ptp(list(middles.values())) <= 0.5:
        return tiles
    around = np.sort(np.mod(list(middles.values()), 1))
    west = around[np.diff(around, prepend=around[-1] - 1).argmax()]
    west -= west > 0.5
    tiles = tiles.copy()
    for index, middle in middles.items():
        shift = Affine.translation(math.ceil(west - middle - 1e-9) * round(turns[index]), 0)
        tiles[index] = replace(tiles[index], transform=shift @ tiles[index].transform)
    return tiles


def _middle_x(tile: Tile) -> float:
    return float((tile.transform @ (tile.shape[1] / 2, tile.shape[0] / 2))[0])


def check_spread(tiles: list[Tile], block: CellWindow, factor: int, name: str) -> None:
    """Small tiles far apart, or a coarse one on the grid of a fine one, make a vast mosaic."""
    covered = sum((block & CellWindow.whole(tile).seen_from(tile, tiles[0])).size for tile in tiles)
    if (cells := max(block.size / factor**2, covered)) > SMALL_MOSAIC_CELLS:
        held = sum(math.prod(tile.shape) for tile in tiles)
        cause = "lie far apart" if 2 * covered < block.size else "differ much in cell size"
        remedy = f"the tiles {cause}: leave out those that are not needed, or use --window"
        MAX_SPREAD.check(cells / held, name, remedy)


def check_overlaps_agree(tiles: list[Tile], cells_m: list[float]) -> None:
    """Of rasters found in a folder, two that cover one place must both be its heights."""
    extents = [CellWindow.whole(tile).seen_from(tile, tiles[0]) for tile in tiles]
    edges = np.array(
        [(e.rows.start, e.cols.start, e.rows.stop, e.cols.stop) for e in extents], float
    )
    sizes, compared = np.array([extent.size for extent in extents], float), 0
    for one, own in enumerate(edges):
        later = edges[one + 1 :]
        sides = np.minimum(own[2:], later[:, 2:]) - np.maximum(own[:2], later[:, :2])
        is_over = 2 * sides.clip(0).prod(axis=1) > np.minimum(sizes[one], sizes[one + 1 :])
        for other in (one + 1 + np.flatnonzero(is_over)).tolist():
            finer_m, coarser_m = sorted((cells_m[one], cells_m[other]))
            shared = (extents[one] & extents[other]).seen_from(tiles[0], tiles[one])
            tolerance_m = SAME_GROUND_M + coarser_m * (coarser_m > 1.2 * finer_m)
            _compare(tiles[one], tiles[other], shared & CellWindow.whole(tiles[one]), tolerance_m)
            if (compared := compared + 1) == MOST_COMPARED:
                return


def _compare(one: Tile, other: Tile, shared: CellWindow, tolerance_m: float) -> None:
    trims = (max(0, (side - COMPARED_CELLS) // 2) for side in shared.shape)
    spans = zip((shared.rows, shared.cols), trims, strict=True)
    middle = CellWindow(*(span[trim : len(span) - trim] for span, trim in spans))
    if not middle.size:
        return
    differences_m = np.abs(read_mosaic([one], middle, 1) - read_mosaic([other], middle, 1, one))
    differences_m = differences_m[np.isfinite(differences_m)]
    if differences_m.size and (usual_m := np.median(differences_m)) > tolerance_m:
        raise InputError(
            f"{one.path} and {other.path} cover the same ground, but differ by about "
            f"{usual_m:,.0f} m, so it is not clear which holds its heights; name the files to use"
        )
