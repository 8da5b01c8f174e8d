"""The surface layer: what the ground is like, for planners and plants alike."""

import math
from dataclasses import dataclass

import numpy as np
from affine import Affine

from navcore.arrays import Bytes, Records
from terrain.frames.frame import Frame
from terrain.grid import Grid
from terrain.records import SurfaceClass


def plain_classes(count: int = 1) -> Records:
    """Classes that say nothing yet: the vehicle's own rolling resistance and grip, no limit."""
    classes = SurfaceClass.zeros(count)
    classes[:] = (math.nan, math.nan, math.inf, 0.0)
    return classes


@dataclass(frozen=True, eq=False)
class Surface:
    """A class for each cell of a grid that shares the terrain's frame and may be finer."""

    grid: Grid
    cell_classes: Bytes
    """An index into `classes`."""
    classes: Records
    """`SurfaceClass`; the first is ground that nothing describes."""

    @classmethod
    def uniform(cls, grip: float = math.nan, rolling_coefficient: float = math.nan) -> "Surface":
        """The same ground everywhere."""
        classes = plain_classes()
        classes["grip"], classes["rolling_coefficient"] = grip, rolling_coefficient
        return cls(Grid((1, 1), Affine.identity(), Frame()), np.zeros((1, 1), np.uint8), classes)
