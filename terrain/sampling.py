"""Kernel-side sampling at world coordinates. Past its edge a raster continues level."""

import math

from navcore.arrays import Float32s, Floats
from navcore.kernels.jit import inline, kernel
from terrain.records import CellMap, Ground, SurfaceClass

NEWTON_STEPS = 5


@inline
def cell_at(cells: CellMap, x_m: float, y_m: float) -> tuple[float, float]:
    """The fractional row and column."""
    r, c = cells.row, cells.col
    row, col = r[0] + r[1] * x_m + r[2] * y_m, c[0] + c[1] * x_m + c[2] * y_m
    if cells.curved:
        row += (r[3] * x_m + r[4] * y_m) * x_m + r[5] * y_m * y_m
        col += (c[3] * x_m + c[4] * y_m) * x_m + c[5] * y_m * y_m
    return row, col


@inline
def cell_rates(cells: CellMap, x_m: float, y_m: float) -> tuple[float, float, float, float]:
    """Rows per metre east and north, then columns per metre east and north."""
    r, c = cells.row, cells.col
    if not cells.curved:
        return r[1], r[2], c[1], c[2]
    return (
        r[1] + 2 * r[3] * x_m + r[4] * y_m,
        r[2] + r[4] * x_m + 2 * r[5] * y_m,
        c[1] + 2 * c[3] * x_m + c[4] * y_m,
        c[2] + c[4] * x_m + 2 * c[5] * y_m,
    )


@inline
def world_at(cells: CellMap, row: float, col: float) -> tuple[float, float]:
    """The inverse of `cell_at`."""
    x_m = y_m = 0.0
    for _ in range(NEWTON_STEPS if cells.curved else 1):
        at_row, at_col = cell_at(cells, x_m, y_m)
        row_x, row_y, col_x, col_y = cell_rates(cells, x_m, y_m)
        determinant = row_x * col_y - row_y * col_x
        x_m += ((row - at_row) * col_y - (col - at_col) * row_y) / determinant
        y_m += ((col - at_col) * row_x - (row - at_row) * col_x) / determinant
    return x_m, y_m


@inline
def _within(position: float, count: int) -> float:
    """Clamped to the outer cell centres. NaN gives 0, so that it never becomes a wild index."""
    return min(position, count - 1.0) if position > 0.0 else 0.0


@inline
def nearest_cell(shape: tuple[int, ...], row: float, col: float) -> tuple[int, int]:
    """The cell that holds a fractional position, or the edge cell nearest to it."""
    return int(_within(row, shape[0]) + 0.5), int(_within(col, shape[1]) + 0.5)


@inline
def on_raster(shape: tuple[int, ...], row: float, col: float) -> bool:
    return -0.5 <= row <= shape[0] - 0.5 and -0.5 <= col <= shape[1] - 0.5


@inline
def bilinear(plane: Float32s, row: float, col: float) -> tuple[float, float, float]:
    """A plane's value, and its change per row and per column. The plane is at least 2 by 2."""
    at_row, at_col = _within(row, plane.shape[0]), _within(col, plane.shape[1])
    # Clamping at 0 again lets the compiler drop its handling of negative indices.
    r = max(min(int(at_row), plane.shape[0] - 2), 0)
    c = max(min(int(at_col), plane.shape[1] - 2), 0)
    down, across = at_row - r, at_col - c
    first, below = plane[r, c] * 1.0, plane[r + 1, c] * 1.0
    first_rise, below_rise = plane[r, c + 1] - first, plane[r + 1, c + 1] - below
    top = first + across * first_rise
    per_row = below + across * below_rise - top
    per_col = first_rise + down * (below_rise - first_rise)
    return top + down * per_row, per_row * (at_row == row), per_col * (at_col == col)


@inline
def plane_at(plane: Float32s, cells: CellMap, x_m: float, y_m: float) -> tuple[float, float, float]:
    """A plane's value, and its change per metre east and north."""
    row, col = cell_at(cells, x_m, y_m)
    value, per_row, per_col = bilinear(plane, row, col)
    row_x, row_y, col_x, col_y = cell_rates(cells, x_m, y_m)
    return value, per_row * row_x + per_col * col_x, per_row * row_y + per_col * col_y


@inline
def height_at(ground: Ground, x_m: float, y_m: float) -> tuple[float, float, float]:
    """The height, and its slope to the east and to the north."""
    return plane_at(ground.heights_m, ground.cells, x_m, y_m)


@inline
def surface_at(ground: Ground, x_m: float, y_m: float) -> SurfaceClass:
    if len(ground.classes) == 1:
        return ground.classes[0]
    row, col = cell_at(ground.surface_cells, x_m, y_m)
    return ground.classes[ground.surface[nearest_cell(ground.surface.shape, row, col)]]


@inline
def given_or(value: float, default: float) -> float:
    """A surface's value, where it gives one."""
    return default if math.isnan(value) else value


@kernel
def sample_cells(plane: Float32s, rows: Floats, cols: Floats, out: Floats) -> None:
    """Bilinear values; NaN off the raster and wherever a void takes part."""
    for i in range(len(out)):
        inside = on_raster(plane.shape, rows[i], cols[i])
        out[i] = bilinear(plane, rows[i], cols[i])[0] if inside else math.nan
