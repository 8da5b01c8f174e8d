"""Finds the lane nearest to a point, through a grid of the lanes' segments."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Int32s, Ints, Records
from navcore.kernels.jit import inline, kernel, stage
from roadnet.geometry import LanePlace, project_on_segment
from roadnet.runs import gather_runs, run_batches, run_rows
from roadnet.tables import NONE

_MIN_CELL_M = 30.0
_SAMPLES_PER_CELL = 2
"""A segment is filed under the cells of samples along it, so it may stray a little from them."""
_STRAY_CELLS = 0.5 / _SAMPLES_PER_CELL


class LaneGrid(NamedTuple):
    west_m: float
    south_m: float
    cell_m: float
    columns: int
    rows: int
    first_entry: Int32s
    """Per cell, and one more: where its entries begin."""
    segment: Int32s
    """Per entry, the row of the segment's first point."""
    lane: Int32s


def build_grid(lanes: Records, points: Records) -> LaneGrid:
    west_m, south_m = float(points["x_m"].min()), float(points["y_m"].min())
    width_m, height_m = points["x_m"].max() - west_m, points["y_m"].max() - south_m
    # Neither cells nor samples may greatly outnumber the segments.
    segments = len(points) - len(lanes)
    spread_m = math.sqrt(width_m * height_m / segments)
    longest_m = max(width_m, height_m, lanes["shape_length_m"].sum())
    cell_m = float(max(_MIN_CELL_M, spread_m, longest_m / segments))
    columns, rows = int(width_m / cell_m) + 1, int(height_m / cell_m) + 1
    first_entry, none = np.zeros(columns * rows + 1, np.int32), np.zeros(0, np.int32)
    grid = LaneGrid(west_m, south_m, cell_m, columns, rows, first_entry, none, none)

    # One number for the cell and the segment, since sorting those needs no array of indices.
    batches = run_batches(lanes["point_count"])
    entries = np.concatenate([_entries(grid, lanes[batch], points) for batch, _ in batches])
    entries.sort()
    np.cumsum(np.bincount(entries >> 32, minlength=columns * rows), out=first_entry[1:])
    segment = entries.astype(np.int32)
    lane = np.arange(len(lanes), dtype=np.int32).repeat(lanes["point_count"])
    return grid._replace(segment=segment, lane=lane[segment])


def _entries(grid: LaneGrid, lanes: Records, points: Records) -> Ints:
    """For each cell that a segment passes: the cell in the upper half, the segment in the lower."""
    segment = gather_runs(lanes["first_point"], lanes["point_count"] - 1)[1]
    x_m, y_m = points["x_m"][segment], points["y_m"][segment]
    east_m, north_m = points["x_m"][segment + 1] - x_m, points["y_m"][segment + 1] - y_m
    samples = np.ceil(np.hypot(east_m, north_m) * _SAMPLES_PER_CELL / grid.cell_m).clip(1)
    owner, place = run_rows(samples.astype(np.int64))
    share = (place + 0.5) / samples[owner]
    column = ((x_m[owner] - grid.west_m + share * east_m[owner]) / grid.cell_m).astype(np.int64)
    row = ((y_m[owner] - grid.south_m + share * north_m[owner]) / grid.cell_m).astype(np.int64)
    cell = row * grid.columns + column
    fresh = (place == 0) | (np.diff(cell, prepend=NONE) != 0)
    return cell[fresh] << 32 | segment[owner[fresh]]


@inline
def cell_at(grid: LaneGrid, x_m: float, y_m: float) -> tuple[int, int]:
    """The column and row that are nearest to a point, about which a search goes out in rings."""
    column = int(min(max((x_m - grid.west_m) / grid.cell_m, 0.0), grid.columns - 1.0))
    row = int(min(max((y_m - grid.south_m) / grid.cell_m, 0.0), grid.rows - 1.0))
    return column, row


@inline
def ring_distance_m(grid: LaneGrid, ring: int) -> float:
    """No segment that is first met in this ring is nearer to the point."""
    return (ring - 1 - _STRAY_CELLS) * grid.cell_m


@inline
def _entries_between(grid: LaneGrid, row: int, west: int, east: int) -> tuple[int, int]:
    first = row * grid.columns + min(max(west, 0), grid.columns)
    end = row * grid.columns + min(max(east + 1, 0), grid.columns)
    return grid.first_entry[first], grid.first_entry[end]


@inline
def ring_entries(
    grid: LaneGrid, column: int, ring: int, row: int, is_rim: bool
) -> tuple[tuple[int, int], tuple[int, int]]:
    """The two runs of entries that a ring has in a row. Its first and last rows are its rims."""
    west, east = column - ring, column + ring
    return (
        _entries_between(grid, row, west, east - 1 if is_rim else west),
        _entries_between(grid, row, east, east),
    )


@stage
def nearest_lane(
    grid: LaneGrid, points: Records, usable: Bools, x_m: float, y_m: float, within_m: float
) -> LanePlace:
    """The nearest place on a lane that `usable` marks; its lane is NONE if none is within reach."""
    column, row = cell_at(grid, x_m, y_m)
    best = LanePlace(NONE, 0.0, 0.0, within_m)
    for ring in range(max(grid.columns, grid.rows)):
        if ring_distance_m(grid, ring) > best.distance_m:
            break
        for r in range(max(row - ring, 0), min(row + ring + 1, grid.rows)):
            for first, end in ring_entries(grid, column, ring, r, abs(r - row) == ring):
                for entry in range(first, end):
                    lane = grid.lane[entry]
                    if usable[lane]:
                        place = project_on_segment(points, lane, grid.segment[entry], x_m, y_m)
                        if place.distance_m < best.distance_m:
                            best = place
    return best


@kernel
def fill_nearest(
    grid: LaneGrid, points: Records, usable: Bools, xy_m: Floats, within_m: float, places: Floats
) -> None:
    """Write one `LanePlace` per row of `places`."""
    for row in range(len(xy_m)):
        place = nearest_lane(grid, points, usable, xy_m[row, 0], xy_m[row, 1], within_m)
        places[row, 0], places[row, 1] = place.lane, place.s_m
        places[row, 2], places[row, 3] = place.left_m, place.distance_m
