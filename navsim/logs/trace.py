"""A speed trace with grades, ready to be driven."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Bools, Floats
from navcore.errors import InputError
from navcore.limits import Limit
from navsim.logs.log import FASTEST_MPS

MAX_DURATION = Limit("trace_seconds", 10_000_000, "seconds of driving in a trace")


@dataclass(frozen=True, eq=False)
class Trace:
    """Make one with `read_trace` or `Trace.from_arrays`.

    The speed changes evenly from row to row, and each such step has the grade of its last row.
    """

    name: str
    time_s: Floats
    speed_mps: Floats
    """Along the road."""
    grade: Floats
    """Rise over run."""
    paused: Bools
    """Whether the vehicle was switched off in the step that ends at this row."""
    position: Floats | None = None
    """[fixes, 2]: where a logged trip went, in the log's coordinates."""
    in_degrees: bool = False
    ambient_c: Floats | None = None
    height_m: Floats | None = None
    """Above the sea. It gives the air's density alone, so it need not be smooth."""
    heading_rad: Floats | None = None
    """Of each step, counter-clockwise from east: it says how the wind is met."""

    def __post_init__(self) -> None:
        driven_s = np.diff(self.time_s)[~self.paused[1:]].sum()
        MAX_DURATION.check(driven_s, self.name, "check the unit of the times")

    @classmethod
    def from_arrays(
        cls,
        time_s: ArrayLike,
        speed_mps: ArrayLike,
        grade: ArrayLike = 0.0,
        name: str = "trace",
        paused: ArrayLike = False,
    ) -> "Trace":
        try:
            given = np.broadcast_arrays(time_s, speed_mps, grade, paused)
            times, speeds, grades, pauses = (np.array(values, float) for values in given)
        except (TypeError, ValueError):
            raise InputError(f"{name}: give equally many times, speeds and grades") from None
        if times.ndim != 1 or len(times) < 2 or not np.isfinite([times, speeds, grades]).all():
            raise InputError(f"{name}: give two or more rows of finite numbers")
        if (np.diff(times) <= 0).any() or speeds.min() < 0 or speeds.max() > FASTEST_MPS:
            raise InputError(
                f"{name}: give times that rise, and speeds of 0 to {FASTEST_MPS:g} m/s"
            )
        return cls(name, times, speeds, grades, pauses != 0)


def odometer_m(time_s: Floats, speed_mps: Floats) -> Floats:
    return np.r_[0.0, np.cumsum(np.diff(time_s) * (speed_mps[1:] + speed_mps[:-1]) / 2)]
