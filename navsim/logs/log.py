"""What a file says of a trip, in SI units but otherwise as it was logged."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.errors import InputError, warn

FASTEST_MPS = 150.0
SPEED_NOISE_MPS = 0.5
"""A speed this far below zero is a sensor at rest."""


@dataclass(frozen=True)
class Log:
    """A row for each sample. A channel that the file lacks is None; a missing value is NaN."""

    name: str
    lines: Ints
    time_s: Floats
    speed_mps: Floats | None = None
    grade: Floats | None = None
    height_m: Floats | None = None
    ambient_c: Floats | None = None
    position: Floats | None = None
    """[rows, 2]: longitude and latitude, or x and y."""
    in_degrees: bool = False
    is_recorded: bool = False
    """Whether an instrument wrote it, so that it may have dropouts and pauses."""

    def where(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def rows(self, chosen: Any) -> "Log":
        return self.mapped(lambda _, values: values[chosen])

    def mapped(self, change: Callable[[str, np.ndarray], Any]) -> "Log":
        """With `change` of each channel's name and values in its place."""
        channels = {k: v for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **{name: change(name, values) for name, values in channels.items()})


def checked(log: Log) -> Log:
    """The log with times that rise from row to row, and a usable speed in each if it has any."""
    log = _in_order(log)
    if len(log.time_s) < 2:
        raise InputError(f"{log.name}: has fewer than two times; a trace needs two or more rows")
    return log if log.speed_mps is None else replace(log, speed_mps=_speeds(log, log.speed_mps))


def _in_order(log: Log) -> Log:
    steps_s = np.diff(log.time_s, prepend=-np.inf)
    if (steps_s < 0).any():
        raise InputError(
            f"{log.where(int(np.argmax(steps_s < 0)))}: the time goes backwards; "
            "sort the rows by time, and keep one trip in a file"
        )
    repeated = steps_s == 0
    if log.speed_mps is not None and not log.is_recorded:
        jumps = repeated & (np.diff(log.speed_mps, prepend=0) != 0)
        if jumps.any():
            raise InputError(
                f"{log.where(int(jumps.argmax()))}: the time repeats with another speed; "
                "keep one row, or write the times with more digits"
            )
    if repeated.any():
        warn(f"{log.name}: {repeated.sum()} rows repeat the time before them and are left out")
    return log.rows(~repeated)


def _speeds(log: Log, speed_mps: Floats) -> Floats:
    impossible = (speed_mps < -SPEED_NOISE_MPS) | (speed_mps > FASTEST_MPS)
    missing = impossible | np.isnan(speed_mps)
    if not missing.any():
        return speed_mps.clip(0)
    if not log.is_recorded or missing.mean() > 0.5:
        row = int(missing.argmax())
        cause = f"is {speed_mps[row]:.4g} m/s" if impossible[row] else "is missing"
        raise InputError(
            f"{log.where(row)}: the speed {cause}; "
            f"give one from 0 to {FASTEST_MPS:g} m/s, and check its unit"
        )
    warn(f"{log.name}: {missing.sum()} speeds are missing or impossible, and are interpolated")
    return np.interp(log.time_s, log.time_s[~missing], speed_mps[~missing]).clip(0)
