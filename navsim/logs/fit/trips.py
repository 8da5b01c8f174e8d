"""A trip with the energy or the fuel that it was measured to take."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.errors import InputError
from navsim.logs.trace import Trace

Unit = Literal["kwh", "l"]


@dataclass(frozen=True, eq=False)
class MeasuredTrip:
    """What was used between some rows of a trace: each two, or only the first and the last."""

    trace: Trace
    rows: Ints
    """Rising."""
    used: Floats
    """From each of `rows` to the next; NaN where it is not known."""
    unit: Unit = "kwh"
    payload_kg: float | None = None
    """In place of the vehicle's."""

    def __post_init__(self) -> None:
        rows, name = self.rows, self.trace.name
        if self.unit not in ("kwh", "l"):
            raise InputError(f"{name}: the unit is '{self.unit}'; give 'kwh' or 'l'")
        if not np.isfinite(self.used).any():
            raise InputError(f"{name}: has no measurement while the vehicle is on; check the log")
        is_in_order = len(rows) == len(self.used) + 1 and (np.diff(rows) > 0).all()
        if not (is_in_order and rows[0] >= 0 and rows[-1] < len(self.trace.time_s)):
            raise InputError(
                f"{name}: give rising rows of the trace, and an amount between each two"
            )

    @classmethod
    def of_total(
        cls, trace: Trace, total: float, unit: Unit = "kwh", payload_kg: float | None = None
    ) -> Self:
        return cls(trace, np.array([0, len(trace.time_s) - 1]), np.array([total]), unit, payload_kg)

    @classmethod
    def of_steps(cls, trace: Trace, used: Floats, unit: Unit = "kwh") -> Self:
        """From what each step of the trace took."""
        used = np.where(trace.paused[1:], math.nan, used)
        return cls(trace, np.arange(len(trace.time_s)), used, unit)
