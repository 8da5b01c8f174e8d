"""The country that a road lies in, and the side that it drives on.

An extract seldom says where it is. The borders of the time zones do, since each zone of the IANA
database lies in one country, and `tzfpy` carries them in a few megabytes.
"""

import re
from functools import cache
from importlib.resources import files

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.imports import require_extra
from roadnet.hours import Jurisdiction

LEFT_HAND = frozenset("""
    AG AI AU BB BD BM BN BS BT BW CC CK CX CY DM FJ FK GB GD GG GS GY HK ID IE IM IN JE JM JP KE KI
    KN KY LC LK LS MO MS MT MU MV MW MY MZ NA NF NP NR NU NZ PG PK PN SB SC SG SH SR SZ TC TH TK TL
    TO TT TV TZ UG VC VG VI WS ZA ZM ZW
""".split())  # fmt: skip  # noqa: SIM905
_CELLS_PER_DEGREE = 500
"""One look-up serves a cell of about 200 m, which is as exact as the library's borders."""
_ISO_6709 = re.compile(r"([+-]\d\d)(\d\d)\d*([+-]\d{3})(\d\d)\d*")


def zones_at(lon: Floats, lat: Floats) -> tuple[Ints, list[str]]:
    """The time zone of each point, as an index into the list that is returned."""
    tzfpy = require_extra("tzfpy", "osm", "Reading OpenStreetMap")
    cell = np.round(lon * _CELLS_PER_DEGREE) * 1e6 + np.round(lat * _CELLS_PER_DEGREE)
    _, first, cell_of_point = np.unique(cell, return_index=True, return_inverse=True)
    codes: dict[str, int] = {}
    by_cell = [
        codes.setdefault(_in_its_country(tzfpy.get_tz(x, y), x, y), len(codes))
        for x, y in zip(((lon[first] + 180) % 360 - 180).tolist(), lat[first].tolist(), strict=True)
    ]
    return np.array(by_cell, np.int64)[cell_of_point], list(codes)


def _in_its_country(zone: str, lon: float, lat: float) -> str:
    """The north of Vietnam has Bangkok's zone, though not its side of the road."""
    is_vietnam = (lon > 102 and lat > 18.5) or (lon > 105 and lat > 16.5)
    return "Asia/Ho_Chi_Minh" if zone == "Asia/Bangkok" and is_vietnam else zone


def place_of(zone: str) -> Jurisdiction:
    return _places().get(zone, Jurisdiction())


@cache
def _places() -> dict[str, Jurisdiction]:
    places = {}
    for line in (files("tzdata") / "zoneinfo" / "zone.tab").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            country, position, zone = line.split("\t")[:3]
            parts = _ISO_6709.findall(position)[0]
            lat, lon = (int(d) + int(d[0] + m) / 60 for d, m in (parts[:2], parts[2:]))
            places[zone] = Jurisdiction(zone, country, (lat, lon))
    return places
