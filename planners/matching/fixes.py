"""The positions that are to be matched."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.limits import Limit
from planners.requests.trips import Coordinates
from terrain.frames.frame import Frame

MAX_FIXES = Limit("match_fixes", 2_000_000, "fixes in a log to match")
USUAL_MPS = 10.0
"""Stands in for the times of a track that has none."""
_FURTHEST_M = 4e7


@dataclass(frozen=True, eq=False)
class Fixes:
    """Make them with `Fixes.from_arrays`."""

    name: str
    points: Floats
    """[fixes, 2]."""
    time_s: Floats | None
    coordinates: Coordinates
    resumes: tuple[int, ...] = ()
    """The fixes that follow a pause. The way to them is not driven."""

    def __post_init__(self) -> None:
        name, points, time_s = self.name, self.points, self.time_s
        if points.ndim != 2 or points.shape[1] != 2 or len(points) < 2:
            raise InputError(f"{name}: give two or more positions, as rows of two numbers")
        MAX_FIXES.check(len(points), name, "split the log")
        if not np.isfinite(points).all():
            raise InputError(f"{name}: a position is not a pair of finite numbers; leave it out")
        if time_s is not None and not (
            time_s.shape == (len(points),)
            and np.isfinite(time_s).all()
            and (np.diff(time_s) >= 0).all()
        ):
            raise InputError(f"{name}: give a time for each position, in rising order")
        if self.coordinates not in get_args(Coordinates):
            raise InputError(f"{name}: coordinates are one of {', '.join(get_args(Coordinates))}")
        if (np.diff([0, *self.resumes, len(points)]) <= 0).any():
            raise InputError(f"{name}: resumes must be rising numbers of fixes after the first")

    @classmethod
    def from_arrays(
        cls,
        points: ArrayLike,
        time_s: ArrayLike | None = None,
        coordinates: Coordinates = "map",
        name: str = "the fixes",
    ) -> "Fixes":
        try:
            arrays = np.array(points, float), None if time_s is None else np.array(time_s, float)
        except (TypeError, ValueError):
            raise InputError(f"{name}: give positions and times as numbers") from None
        return cls(name, *arrays, coordinates)

    def in_world(self, frame: Frame) -> Floats:
        """A point that the map's projection cannot hold comes out merely far away."""
        xy_m = np.column_stack(frame.to_world(*frame.from_written(self.points, self.coordinates)))
        return np.nan_to_num(xy_m, nan=_FURTHEST_M).clip(-_FURTHEST_M, _FURTHEST_M)

    def times(self, xy_m: Floats) -> Floats:
        if self.time_s is not None:
            return self.time_s
        return np.append(0.0, np.cumsum(np.hypot(*np.diff(xy_m, axis=0).T))) / USUAL_MPS
