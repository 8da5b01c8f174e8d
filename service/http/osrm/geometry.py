"""Lines in longitude and latitude: their measures, and OSRM's three ways of writing them."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pyproj
import shapely

from navcore.arrays import Floats
from planners.requests.trips import Point

_EARTH = pyproj.Geod(ellps="WGS84")
_OVERVIEW_PIXELS = 1000
"""A simplified line is right to a pixel when it spans this many."""
_SHIFTS = np.arange(0, 35, 5, dtype=np.uint32)
_DRIFT = 0.05
"""Of two vertices at one place, the one is taken whose distance along the line fits: a metre of
that counts as this many aside."""
_METRES_PER_DEGREE = 111_320.0


def distance_m(a: Point, b: Point) -> float:
    return float(_EARTH.inv(*a, *b)[2])


def bearing_deg(a: Point, b: Point) -> float:
    return float(_EARTH.inv(*a, *b)[0])


def ahead(point: Point, bearing_deg: float) -> Point:
    """A metre on."""
    return _EARTH.fwd(*point, bearing_deg, 1.0)[:2]


def location(point: Point | Floats) -> list[float]:
    return [round(float(point[0]), 6), round(float(point[1]), 6)]


def encode_polyline(lonlat: Floats, digits: int) -> str:
    """Google's encoding, on whole arrays: the libraries take longer than the route does."""
    steps = np.rint(lonlat[:, ::-1] * 10.0**digits).astype(np.int32).ravel()
    steps[2:] -= steps[:-2].copy()
    rest = ((steps << 1) ^ (steps >> 31)).view(np.uint32)[:, None] >> _SHIFTS
    characters = (rest & 31) + np.where(rest > 31, np.uint32(95), np.uint32(63))
    is_written = rest > 0
    is_written[:, 0] = True
    return characters[is_written].astype(np.uint8).tobytes().decode()


def written(lonlat: Floats, style: str) -> str | dict[str, Any]:
    if style == "geojson":
        return {"type": "LineString", "coordinates": lonlat.round(6).tolist()}
    return encode_polyline(lonlat, 6 if style == "polyline6" else 5)


class Line:
    """A route's vertices, [points, 2]. `length_m` is the length that it is said to have."""

    def __init__(self, lonlat: Floats, length_m: float, along_m: Floats | None = None) -> None:
        self.lonlat, self._length_m, self._along_m = lonlat, length_m, along_m

    @cached_property
    def along_m(self) -> Floats:
        """For each vertex."""
        if self._along_m is not None:
            return self._along_m
        along_m = np.append(0.0, np.cumsum(_EARTH.line_lengths(*self.lonlat.T)))
        return along_m * (self._length_m / (along_m[-1] or 1.0))

    def vertex(self, from_m: float, near: Point | None = None, first: int = 0) -> int:
        """The one that lies this far along, and from `first` on. A file may state other lengths
        than it draws, so the place is given too where it is known."""
        off_m = abs(self.along_m[first:] - from_m)
        if near is not None:
            east, north = (self.lonlat[first:] - near).T * _METRES_PER_DEGREE
            off_m = _DRIFT * off_m + np.hypot(east * math.cos(math.radians(near[1])), north)
        return first + int(off_m.argmin())

    def between(self, first: int, last: int) -> Floats:
        """Two points at the least."""
        return self.lonlat[first : last + 1] if last > first else self.lonlat[[first, first]]

    def simplified(self) -> Floats:
        """By Douglas and Peucker's method."""
        line = shapely.linestrings(self.lonlat)
        west, south, east, north = line.bounds
        span = max((east - west) * math.cos(math.radians(south)), north - south)
        kept = shapely.get_coordinates(
            line.simplify(span / _OVERVIEW_PIXELS, preserve_topology=False)
        )
        return kept if len(kept) > 1 else self.lonlat[[0, -1]]
