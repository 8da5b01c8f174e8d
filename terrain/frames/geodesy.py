"""Coordinate reference systems, and true distances on their ellipsoids."""

import math
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.io.inputs import is_confined
from navcore.limits import Limit

if TYPE_CHECKING:
    import pyproj  # slow to import, and many runs convert no coordinates

Pair = tuple[Floats, Floats]
WGS84 = "EPSG:4326"

# A bare name, as in +init=epsg:4326 or +nadgrids=@null, is looked up in PROJ's own data.
_GAP = r"[\s;+]*+"
_NAMES_A_FILE = re.compile(
    rf"""(?:init|grids|file|model) {_GAP} = {_GAP} (?: " | (?:{_GAP},{_GAP}|[^\s/\\])*+ [/\\] )
    | PROJ4_GRIDS (?! "\s*,\s*" [\w@.,-]*+ "\s*[])] )
    | PARAMETERFILE | GEOIDMODEL\W+PROJ\b
    | [{{]  # PROJJSON, whose escapes could hide any of the above
    """,
    re.IGNORECASE | re.VERBOSE,
)
MAX_LENGTH = Limit("crs_length", 20_000, "characters in a coordinate system")


def check_names_no_file(text: str) -> None:
    """PROJ opens the files that a CRS names, so one from someone else may name none."""
    MAX_LENGTH.check(len(text), f"'{text[:40]}'")
    if is_confined() and _NAMES_A_FILE.search(text):
        raise InputError(
            f"the coordinate system '{text[:80]}' may name a file, which is refused in an upload "
            "or a recording; give a code such as EPSG:32611"
        )


def parse_crs(text: str) -> "pyproj.CRS":
    """A CRS from an EPSG code, WKT or a PROJ string."""
    check_names_no_file(text)
    return _parsed(text)


@lru_cache(maxsize=64)
def _parsed(text: str) -> "pyproj.CRS":
    import pyproj

    try:
        return pyproj.CRS.from_user_input(text)
    except (pyproj.exceptions.CRSError, UnicodeError, RecursionError):
        raise InputError(
            f"'{text[:80]}' is not a coordinate system; give a code such as EPSG:32611"
        ) from None


def transformer(source: str, target: str) -> "pyproj.Transformer":
    """Between two systems, taking and giving x (or longitude) first."""
    check_names_no_file(source)
    check_names_no_file(target)
    return _transformer(source, target)


@lru_cache(maxsize=64)
def _transformer(source: str, target: str) -> "pyproj.Transformer":
    import pyproj

    start, end = _parsed(source), _parsed(target)
    try:
        return pyproj.Transformer.from_crs(start.to_2d(), end.to_2d(), always_xy=True)
    except pyproj.exceptions.ProjError:
        raise InputError(
            f"there is no way from '{start.name}' to '{end.name}'; give the right system with --crs"
        ) from None


def unit_size(crs: str) -> float:
    """Metres, or for a geographic system radians, in one horizontal unit."""
    return parse_crs(crs).axis_info[0].unit_conversion_factor


def vertical_unit_m(crs: str) -> float | None:
    """Metres in the vertical unit of a compound system."""
    axes = parse_crs(crs).axis_info
    return next((a.unit_conversion_factor for a in axes if a.direction in ("up", "down")), None)


def counts_depth(crs: str) -> bool:
    return any(axis.direction == "down" for axis in parse_crs(crs).axis_info)


class Ellipsoid:
    """Measures the ground between points given in one CRS, on that system's own ellipsoid."""

    def __init__(self, crs: str) -> None:
        parsed = parse_crs(crs)
        geodetic: Any = parsed.geodetic_crs
        self._geod: Any = parsed.get_geod()
        self._to_geodetic = transformer(crs, geodetic.to_wkt())
        self._degrees = math.degrees(geodetic.axis_info[0].unit_conversion_factor)

    def offsets(self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike) -> Pair:
        """Metres east and north from each first point to each second one."""
        x0, y0, x1, y1 = np.broadcast_arrays(x0, y0, x1, y1)
        azimuth, _, distance = self._geod.inv(*self._lonlat(x0, y0), *self._lonlat(x1, y1))
        return distance * np.sin(np.radians(azimuth)), distance * np.cos(np.radians(azimuth))

    def _lonlat(self, x: ArrayLike, y: ArrayLike) -> Pair:
        lon, lat = self._to_geodetic.transform(x, y)
        # A global raster's outer cell edges may lie just past a pole.
        lat = np.asarray(lat) * self._degrees
        return np.asarray(lon) * self._degrees, np.where(abs(lat) < 91, lat.clip(-90, 90), np.nan)
