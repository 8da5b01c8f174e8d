"""SUMO's `<location>`: the offset and projection that tie a network to the Earth."""

import math
import re
from collections.abc import Mapping

from navcore.errors import InputError
from terrain.frame import Frame

NO_PROJECTION = "!"
_GRID_FILES = re.compile(r"\+geoidgrids=\S+")
"""Copied from OpenDRIVE headers; they concern heights only, and name files that few have."""


def read_location(attributes: Mapping[str, str], source: str) -> Frame:
    text = attributes.get("netOffset", "0,0")
    try:
        x, y = (float(part) for part in text.split(",")[:2])
    except ValueError:
        x = y = math.nan
    if not math.isfinite(x + y):
        raise InputError(f"{source}: <location> has the netOffset '{text[:60]}'; write it as x,y")
    projection = _GRID_FILES.sub("", attributes.get("projParameter", NO_PROJECTION)).strip()
    if projection == "UTM" and (zone := _utm_zone(attributes.get("origBoundary", ""))):
        projection = f"+proj=utm +zone={zone} +datum=WGS84 +units=m"
    is_known = projection not in ("", NO_PROJECTION, "-", "UTM", "DHDN", "DHDN_UTM")
    return Frame(projection if is_known else None, (x, y))


def _utm_zone(boundary: str) -> int | None:
    """Old networks say only "UTM", and leave the zone to their first longitude."""
    try:
        longitude = float(boundary.split(",")[0])
    except ValueError:
        return None
    return int((longitude + 180) // 6) + 1 if -180 <= longitude < 180 else None
