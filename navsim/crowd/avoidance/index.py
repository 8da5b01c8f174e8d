"""A spatial hash of rectangles. Building and searching it are linear in their number."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Int32s, Record, Records
from navcore.jit import inline, kernel, stage
from navsim.crowd.boxes import Box, reach_m

ROW_STRIDE = 7919
"""Cells of a row are neighbours in the table, and rows are scattered over it."""
MOST_CELLS = 64
"""Each way. A longer rectangle cannot be meant: it is a state that has run away."""


class Bounds(Record):
    """Empty where `west_m` is more than `east_m`."""

    west_m: float
    south_m: float
    east_m: float
    north_m: float


class Index(NamedTuple):
    bounds: Records
    starts: Int32s
    """Into `members`, for each bucket and one more. The number of buckets is a power of two."""
    members: Int32s
    per_m: float
    """Cells to the metre."""


def new_index(bounds: Records, cell_m: float) -> Index:
    buckets = 1 << max(2 * len(bounds), 64).bit_length()
    members = np.zeros(8 * len(bounds) + 64, np.int32)
    return Index(bounds, np.zeros(buckets + 1, np.int32), members, 1 / cell_m)


def filled(index: Index, count: int) -> Index:
    """The index of the first `count` bounds, in the same arrays where they are large enough."""
    while (needed := _fill(index, count)) > len(index.members):
        index = index._replace(members=np.zeros(2 * needed, np.int32))
    return index


@inline
def set_bounds(bounds: Bounds, box: Box, margin_m: float) -> None:
    east_m, north_m = reach_m(box, 1.0, 0.0) + margin_m, reach_m(box, 0.0, 1.0) + margin_m
    bounds.west_m, bounds.east_m = box.x_m - east_m, box.x_m + east_m
    bounds.south_m, bounds.north_m = box.y_m - north_m, box.y_m + north_m


@inline
def clear_bounds(bounds: Bounds) -> None:
    bounds.west_m, bounds.east_m = 1.0, -1.0


@inline
def _cells(index: Index, low_m: float, high_m: float) -> tuple[int, int]:
    first = math.floor(low_m * index.per_m)
    return first, min(math.floor(high_m * index.per_m), first + MOST_CELLS) + 1


@inline
def bucket_of(index: Index, col: int, row: int) -> int:
    return (col + ROW_STRIDE * row) & (len(index.starts) - 2)


@inline
def bucket_at(index: Index, x_m: float, y_m: float) -> int:
    """It holds every rectangle that covers the point, and some that do not."""
    return bucket_of(index, math.floor(x_m * index.per_m), math.floor(y_m * index.per_m))


@kernel
def _fill(index: Index, count: int) -> int:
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
                            index.members[starts[bucket]] = i
        if not placing:
            for bucket in range(len(starts)):
                total += starts[bucket]
                starts[bucket] = total
            if total > len(index.members):
                break
    return total


@stage
def overlapping(
    index: Index, west_m: float, south_m: float, east_m: float, north_m: float, found: Int32s
) -> int:
    """List the rectangles that overlap this one, and count them. `found` has room for all."""
    count, per_m = 0, index.per_m
    first_col, stop_col = _cells(index, west_m, east_m)
    first_row, stop_row = _cells(index, south_m, north_m)
    for row in range(first_row, stop_row):
        for col in range(first_col, stop_col):
            bucket, previous = bucket_of(index, col, row), -1
            for entry in range(index.starts[bucket], index.starts[bucket + 1]):
                member = index.members[entry]
                other = index.bounds[member]
                low_x, low_y = max(other.west_m, west_m), max(other.south_m, south_m)
                # Of the cells that both cover, only that of the overlap's corner reports it.
                found[count] = member
                count += (
                    (low_x <= min(other.east_m, east_m))
                    & (low_y <= min(other.north_m, north_m))
                    & (math.floor(low_x * per_m) == col)
                    & (math.floor(low_y * per_m) == row)
                    & (member != previous)
                )
                previous = member
    return count
