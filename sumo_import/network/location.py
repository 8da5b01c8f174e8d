"""SUMO's `<location>`: the offset and projection that tie a network to the Earth."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress

from navcore.errors import InputError
from terrain.frames.frame import Frame
from terrain.frames.geodesy import check_names_no_file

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
    if projection == "UTM":  # old networks leave the zone to their first longitude
        with suppress(ValueError):
            projection = utm_projection(float(attributes.get("origBoundary", "").split(",")[0]))
    check_names_no_file(projection)  # now, as the frame reads it only when it is used
    is_known = projection not in ("", NO_PROJECTION, "-", "UTM", "DHDN", "DHDN_UTM")
    return Frame(projection if is_known else None, (x, y))


def utm_projection(longitude: float, south: bool = False) -> str:
    if not -180 <= longitude < 180:
        raise ValueError(f"{longitude} is not a longitude")
    zone = f"+zone={int((longitude + 180) // 6) + 1}{' +south' * south}"
    return f"+proj=utm {zone} +ellps=WGS84 +datum=WGS84 +units=m +no_defs"
