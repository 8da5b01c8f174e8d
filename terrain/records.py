"""The terrain as kernels see it."""

from typing import Annotated, NamedTuple

from navcore.arrays import Bytes, Float32s, Floats, Record, Records


class CellMap(Record):
    """World coordinates to a raster's fractional row and column; cell centres are whole numbers."""

    row: Annotated[Floats, 6]
    """Coefficients of 1, x, y, x², xy and y²."""
    col: Annotated[Floats, 6]
    curved: bool
    """Whether any of the quadratic terms is in use."""


class CellSteps(Record):
    """One raster row's true ground vectors to the next column and to the next row."""

    col_x_m: float
    col_y_m: float
    row_x_m: float
    row_y_m: float


class SurfaceClass(Record):
    """What one kind of ground is like. NaN leaves a value to the vehicle or to its settings."""

    rolling_coefficient: float
    grip: float
    speed_limit_mps: float
    """Infinite where there is none; 0 closes the ground."""
    risk: float
    """0 is harmless, and 1 must not be entered."""


class Ground(NamedTuple):
    """Heights and surface, for `terrain.sampling`."""

    heights_m: Float32s
    """[rows, cols], with voids filled so that no sample is NaN."""
    cells: CellMap
    surface: Bytes
    """[rows, cols] of its own grid: an index into `classes`."""
    surface_cells: CellMap
    classes: Records
    """`SurfaceClass`; the first is ground that nothing describes."""
