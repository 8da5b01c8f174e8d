"""What a coordinate system says, or fails to say, of its datums."""

from contextlib import suppress
from functools import lru_cache

from pyproj.exceptions import ProjError

from navcore.errors import InputError, warn
from navcore.io.usage import printable
from terrain.frames.geodesy import WGS84, parse_crs, transformer

_WGS84_RADIUS_M = 6_378_137.0


def vertical_system(crs: str) -> str | None:
    """What heights are measured from, if the system says."""
    parsed = parse_crs(crs)
    for part in parsed.sub_crs_list:
        part = part.source_crs if part.is_bound and part.source_crs else part
        if part.is_vertical and part.datum:
            name = part.datum.name
            return None if name.lower().startswith(("unknown", "unspecified")) else name
    return "the ellipsoid" if len(parsed.axis_info) == 3 and parsed.geodetic_crs else None


def horizontal(crs: str) -> str:
    """Without the vertical part."""
    parse_crs(crs)  # which refuses one that names files, whatever has been cached
    return _horizontal(crs)


@lru_cache(maxsize=64)
def _horizontal(crs: str) -> str:
    parsed = parse_crs(crs)
    return parsed.to_2d().to_wkt() if len(parsed.axis_info) > 2 else crs


def warn_of_ballpark(name: object, crs: str, x: float, y: float) -> None:
    """Where PROJ knows no shift from a datum to WGS 84 at this point, it takes them as the same.

    On WGS 84's own ellipsoid, or GRS 80, that is right to a metre or two.
    """
    ellipsoid = parse_crs(crs).ellipsoid
    if ellipsoid is None or abs(ellipsoid.semi_major_metre - _WGS84_RADIUS_M) < 1:
        return
    with suppress(InputError, ProjError):  # it is not on Earth
        used = transformer(crs, WGS84)
        used.transform(x, y)
        with suppress(ProjError):  # there was only one to choose from
            used = used.get_last_used_operation()
        for step in used.description.split(" + "):
            if "ballpark" in step.lower():
                warn(
                    f"{name}: no datum shift to WGS 84 is known for its coordinate system, so "
                    f"PROJ uses the '{printable(step, 150)}', and longitudes and latitudes may be "
                    "off by hundreds of metres; give the system with its datum, as an EPSG code"
                )
