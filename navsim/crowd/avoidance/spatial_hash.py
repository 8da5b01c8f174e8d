"""A spatial hash of rectangles. Building and searching it are linear in their number."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Float32, Int32, Int32s, Record, Records
from navcore.kernels.geometry import Box, reach_m
from navcore.kernels.jit import inline, kernel, stage

ROW_STRIDE = 7919
"""Cells of a row are neighbours in the table, and rows are scattered over it."""


class BoundingBox(Record):
    """Empty where `west_m` is more than `east_m`."""

    west_m: float
    south_m: float
    east_m: float
    north_m: float


class CellEntry(Record):
    """A rectangle in one of its cells, measured in cells from that one's south-west corner."""

    west: Float32
    south: Float32
    east: Float32
    north: Float32
    cell: Int32
    member: Int32


class SpatialHash(NamedTuple):
    bounds: Records
    starts: Int32s
    """Into `entries`, for each bucket and one more. The number of buckets is a power of two."""
    entries: Records
    per_m: float
    """Cells to the metre."""


def new_hash(bounds: Records, cell_m: float, buckets: int) -> SpatialHash:
    buckets = 1 << max(buckets - 1, 1).bit_length()
    return SpatialHash(bounds, np.zeros(buckets + 1, np.int32), CellEntry.zeros(0), 1 / cell_m)


def filled(index: SpatialHash, count: int) -> SpatialHash:
    """The index of the first `count` bounds, in the same arrays where they are large enough."""
    while (needed := _fill(index, count)) > len(index.entries):
        index = index._replace(entries=CellEntry.zeros(needed + needed // 4))
    return index


@inline
def set_bounds(bounds: BoundingBox, box: Box, margin_m: float) -> None:
    east_m, north_m = reach_m(box, 1.0, 0.0) + margin_m, reach_m(box, 0.0, 1.0) + margin_m
    bounds.west_m, bounds.east_m = box.x_m - east_m, box.x_m + east_m
    bounds.south_m, bounds.north_m = box.y_m - north_m, box.y_m + north_m


@inline
def clear_bounds(bounds: BoundingBox) -> None:
    bounds.west_m, bounds.east_m = 1.0, -1.0


@inline
def _cells(index: SpatialHash, low_m: float, high_m: float) -> tuple[int, int]:
    return math.floor(low_m * index.per_m), math.floor(high_m * index.per_m) + 1


@inline
def bucket_of(index: SpatialHash, col: int, row: int) -> int:
    return (col + ROW_STRIDE * row) & (len(index.starts) - 2)


@inline
def bucket_at(index: SpatialHash, x_m: float, y_m: float) -> int:
    """It holds every rectangle that covers the point, and some that do not."""
    return bucket_of(index, math.floor(x_m * index.per_m), math.floor(y_m * index.per_m))


@inline
def _cell_key(col: int, row: int) -> int:
    return (col & 0x7FFF) | (row & 0xFFFF) << 15


@inline
def _describe(index: SpatialHash, entry: CellEntry, member: int, col: int, row: int) -> None:
    bounds, per_m = index.bounds[member], index.per_m
    entry.west, entry.east = bounds.west_m * per_m - col, bounds.east_m * per_m - col
    entry.south, entry.north = bounds.south_m * per_m - row, bounds.north_m * per_m - row
    entry.cell, entry.member = _cell_key(col, row), member


@kernel
def _fill(index: SpatialHash, count: int) -> int:
    """A counting sort: count, sum up, then place from the back."""
    starts, total = index.starts, 0
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for placing in range(2):
        for i in range(count - 1, -1, -1):
            bounds = index.bounds[i]
            if bounds.west_m <= bounds.east_m:
                first_col, stop_col = _cells(index, bounds.west_m, bounds.east_m)
                first_row, stop_row = _cells(index, bounds.south_m, bounds.north_m)
                for row in range(first_row, stop_row):
                    for col in range(first_col, stop_col):
                        bucket = bucket_of(index, col, row)
                        starts[bucket] += 1 - 2 * placing
                        if placing:
                            _describe(index, index.entries[starts[bucket]], i, col, row)
        if not placing:
            for bucket in range(len(starts)):
                total += starts[bucket]
                starts[bucket] = total
            if total > len(index.entries):
                break
    return total


@stage
def overlapping(
    index: SpatialHash, west_m: float, south_m: float, east_m: float, north_m: float, found: Int32s
) -> int:
    """List the rectangles that overlap this one, and count them. `found` has room for one more."""
    count, per_m = 0, index.per_m
    first_col, stop_col = _cells(index, west_m, east_m)
    first_row, stop_row = _cells(index, south_m, north_m)
    for row in range(first_row, stop_row):
        for col in range(first_col, stop_col):
            bucket, cell = bucket_of(index, col, row), _cell_key(col, row)
            west, east = np.float32(west_m * per_m - col), np.float32(east_m * per_m - col)
            south, north = np.float32(south_m * per_m - row), np.float32(north_m * per_m - row)
            # Of the cells that both cover, only the most south-westerly reports the other.
            least_west = np.float32(0.0 if col > first_col else -math.inf)
            least_south = np.float32(0.0 if row > first_row else -math.inf)
            for entry in index.entries[index.starts[bucket] : index.starts[bucket + 1]]:
                found[np.uint32(count)] = entry.member
                count += (
                    (entry.cell == cell)
                    & (entry.west >= least_west)
                    & (entry.west <= east)
                    & (entry.east >= west)
                    & (entry.south >= least_south)
                    & (entry.south <= north)
                    & (entry.north >= south)
                )
    return count
