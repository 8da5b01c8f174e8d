"""The places that a vehicle can use, near a point."""

import math
from typing import NamedTuple

from navcore.limits import Limit

MAX_NEAREST = Limit("nearest", 100, "nearest roads asked for")


class NearPlace(NamedTuple):
    x_m: float
    y_m: float
    """In the world frame."""
    name: str = ""
    """Of the road."""
    junctions: tuple[str, str] = ("", "")
    """The ids of those between which it lies, if it is on a road."""


class Sector(NamedTuple):
    """The headings within `spread_rad` of one, which counts counter-clockwise from the x axis."""

    heading_rad: float
    spread_rad: float

    def holds(self, heading_rad: float) -> bool:
        return abs(math.remainder(heading_rad - self.heading_rad, math.tau)) <= self.spread_rad
