"""A simulated lidar: ray casting from each vehicle against the true obstacles."""

import math

from navcore.arrays import Ints, Record
from navcore.kernels.geometry import Box, radius_m
from navcore.kernels.jit import inline, kernel
from navsim.crowd.kernels.boxes import footprint
from navsim.crowd.kernels.records import CONTROLLED, KNOWN_OBSTACLES, OBSTACLES, Maps, World
from navsim.crowd.maps.blocked import open_m
from plant.records import Fleet
from terrain.sampling import cell_at, cell_rates, nearest_cell, on_raster

NO_CELL = -1
LEAST_STEP_CELLS = 0.5
NEAR_RADII = 2.5
"""Ground this close is seen in every direction, so that a vehicle can turn and reverse."""


class Scan(Record):
    first_rad: float  # from the heading
    step_rad: float
    rays: int
    range_m: float


@kernel
def cast_rays(
    world: World,
    fleet: Fleet,
    maps: Maps,
    scan: Scan,
    hits: Ints,
    misses: Ints,
    first: int,
    stop: int,
) -> int:
    """List, as flat indices, the cell that stops each ray, and the first that it passes although
    the fleet has it as blocked. Gives how many rays had either; each list has room for all.
    """
    count, cells = 0, maps.ground.cells
    for i in range(first, stop):
        if world.agents[i].phase > CONTROLLED:
            continue
        state = fleet.states[i]
        body = footprint(fleet.models[state.vehicle], state)
        if len(maps.seen):
            _see_around(maps, body)
        else:
            true_m = open_m(maps.room[OBSTACLES], cells, body)
            if min(true_m, open_m(maps.room[KNOWN_OBSTACLES], cells, body)) > scan.range_m:
                continue
        for ray in range(scan.rays):
            angle_rad = state.heading_rad + scan.first_rad + ray * scan.step_rad
            hits[count], misses[count] = _cast(maps, body, angle_rad, scan.range_m)
            count += hits[count] != NO_CELL or misses[count] != NO_CELL
    return count


@inline
def _cast(maps: Maps, body: Box, angle_rad: float, range_m: float) -> tuple[int, int]:
    true, known, east = maps.room[OBSTACLES], maps.room[KNOWN_OBSTACLES], math.cos(angle_rad)
    north = math.sin(angle_rad)
    row, col = cell_at(maps.ground.cells, body.x_m, body.y_m)
    row_x, row_y, col_x, col_y = cell_rates(maps.ground.cells, body.x_m, body.y_m)
    rows_per_m, cols_per_m = row_x * east + row_y * north, col_x * east + col_y * north
    cell_m, out_m, miss = 1.0 / max(abs(rows_per_m), abs(cols_per_m)), 0.0, NO_CELL
    while out_m <= range_m and on_raster(
        true.shape, row + out_m * rows_per_m, col + out_m * cols_per_m
    ):
        r, c = nearest_cell(true.shape, row + out_m * rows_per_m, col + out_m * cols_per_m)
        if true[r, c] == 0:
            return r * true.shape[1] + c, miss
        if known[r, c] == 0 and miss == NO_CELL:
            miss = r * true.shape[1] + c
        free_cells = min(true[r, c], known[r, c]) - 1.0
        if len(maps.seen):  # threads may write the same cell, but all write the same value
            maps.seen[r, c], free_cells = 1, 0.0
        out_m += cell_m * max(free_cells, LEAST_STEP_CELLS)
    return NO_CELL, miss


@inline
def _see_around(maps: Maps, body: Box) -> None:
    row, col = cell_at(maps.ground.cells, body.x_m, body.y_m)
    row_x, row_y, col_x, col_y = cell_rates(maps.ground.cells, body.x_m, body.y_m)
    rows = NEAR_RADII * radius_m(body) * math.hypot(row_x, row_y)
    cols = NEAR_RADII * radius_m(body) * math.hypot(col_x, col_y)
    low = nearest_cell(maps.seen.shape, row - rows, col - cols)
    high = nearest_cell(maps.seen.shape, row + rows, col + cols)
    for r in range(low[0], high[0] + 1):
        for c in range(low[1], high[1] + 1):
            maps.seen[r, c] = 1
