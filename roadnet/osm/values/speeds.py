"""Speed limits: as they are tagged, and as a country's law sets them where no sign does."""

import math
import re
from typing import NamedTuple

from roadnet.osm.values.amounts import number_and_unit
from roadnet.osm.values.modes import MODES
from roadnet.rules import Bound, Clause, Condition

KMH, MPH = 1 / 3.6, 0.44704
_UNITS = {"": KMH, "km/h": KMH, "kmh": KMH, "kph": KMH, "mph": MPH, "knots": 0.514444}
_ADVISED_KMH = 130
"""Where there is no limit: the speed that Germany advises on its motorways."""
_WALKING_KMH = 7
_ZONE = re.compile(r"([a-z]{2}(?:-[a-z]{2,3})?):(.+)")
_POSTED_ZONE = re.compile(r"(?:zone:?)?(\d{1,3})")


class SpeedLaw(NamedTuple):
    """A country's general limits, in its own unit."""

    urban: float = 50
    rural: float = 90
    trunk: float = 100
    """On dual carriageways and expressways."""
    motorway: float = 120
    living_street: float = 20
    hgv_rural: float = math.inf
    """For heavy goods vehicles rated above 7.5 t."""
    hgv_motorway: float = math.inf
    """For all of them, on any road."""
    unit_mps: float = KMH


# The wiki has the laws in full, under "Default speed limits". Where one varies within a country,
# or with the weight, this table has the usual one.
_LAWS = {
    "AD": SpeedLaw(50, 90, 90, 90),
    "AR": SpeedLaw(40, 110, 120, 130, 20, 80, 80),
    "AT": SpeedLaw(50, 100, 100, 130, _WALKING_KMH, 70, 80),
    "AU": SpeedLaw(50, 100, 100, 100, 10, 100, 100),
    "BE": SpeedLaw(50, 70, 120, 120, 20, 60, 90),
    "BE-BRU": SpeedLaw(30, 70, 120, 120, 20, 60, 90),
    "BE-WAL": SpeedLaw(50, 90, 120, 120, 20, 60, 90),
    "BG": SpeedLaw(50, 90, 120, 140, 20, 80, 100),
    "BR": SpeedLaw(60, 100, 110, 110, 30, 90, 90),
    "BY": SpeedLaw(60, 90, 90, 110, 20, 70, 90),
    "CA": SpeedLaw(50, 80, 100, 100),
    "CH": SpeedLaw(50, 80, 100, 120, 20, 80, 80),
    "CN": SpeedLaw(50, 70, 100, 120, 20, 70, 100),
    "CY": SpeedLaw(50, 80, 80, 100, 20, 65, 80),
    "CZ": SpeedLaw(50, 90, 110, 130, 20, 80, 80),
    "DE": SpeedLaw(50, 100, _ADVISED_KMH, _ADVISED_KMH, _WALKING_KMH, 60, 80),
    "DK": SpeedLaw(50, 80, 80, 130, 15, 80, 80),
    "EE": SpeedLaw(50, 90, 90, 110, 20, 90, 90),
    "ES": SpeedLaw(50, 90, 90, 120, 20, 80, 90),
    "FI": SpeedLaw(50, 80, 100, 120, 20, 80, 80),
    "FR": SpeedLaw(50, 80, 110, 130, 20, 80, 90),
    "GB": SpeedLaw(30, 60, 70, 70, 10, 50, 60, MPH),
    "GR": SpeedLaw(50, 90, 110, 130, 20, 80, 85),
    "HR": SpeedLaw(50, 90, 110, 130, _WALKING_KMH, 80, 90),
    "HU": SpeedLaw(50, 90, 110, 130, 20, 70, 80),
    "IE": SpeedLaw(50, 80, 100, 120, 20, 80, 90),
    "IS": SpeedLaw(50, 90, 90, 90, 15, 80, 80),
    "IT": SpeedLaw(50, 90, 110, 130, 20, 70, 80),
    "JP": SpeedLaw(60, 60, 60, 100, 20, 60, 90),
    "LI": SpeedLaw(50, 80, 80, 80, 20, 80, 80),
    "LT": SpeedLaw(50, 90, 120, 130, 20, 80, 90),
    "LU": SpeedLaw(50, 90, 90, 130, 20, 75, 90),
    "LV": SpeedLaw(50, 90, 90, 110, 20, 80, 90),
    "MC": SpeedLaw(50, 50, 50, 50),
    "MT": SpeedLaw(50, 80, 80, 80, 20, 60, 60),
    "NL": SpeedLaw(50, 80, 100, 130, 15, 80, 80),
    "NO": SpeedLaw(50, 80, 80, 110, 15, 80, 80),
    "NZ": SpeedLaw(50, 100, 100, 100, 10, 90, 90),
    "PH": SpeedLaw(40, 80, 80, 100, 20, 50, 80),
    "PL": SpeedLaw(50, 90, 120, 140, 20, 70, 80),
    "PT": SpeedLaw(50, 90, 100, 120, 20, 80, 90),
    "RO": SpeedLaw(50, 90, 100, 130, 20, 80, 110),
    "RS": SpeedLaw(50, 80, 100, 130, 10, 70, 90),
    "RU": SpeedLaw(60, 90, 90, 110, 20, 70, 90),
    "SE": SpeedLaw(50, 70, 90, 110, _WALKING_KMH, 80, 90),
    "SI": SpeedLaw(50, 90, 110, 130, 10, 80, 90),
    "SK": SpeedLaw(50, 90, 90, 130, 20, 90, 90),
    "TR": SpeedLaw(50, 90, 110, 120, 20, 80, 90),
    "UA": SpeedLaw(50, 90, 110, 130, 20, 90, 90),
    "US": SpeedLaw(25, 55, 65, 65, 15, unit_mps=MPH),
    "ZA": SpeedLaw(60, 100, 100, 120, 20, 80, 80),
}
_LAWS["UK"] = _LAWS["GB"]
_BUS_LIMITS = {
    "AT": (80, 100), "BE": (75, 90), "CH": (80, 100), "DE": (80, 80), "DK": (80, 80),
    "ES": (80, 100), "FI": (80, 80), "FR": (80, 100), "GB": (50, 70), "GR": (80, 100),
    "IT": (80, 100), "NL": (80, 80), "PL": (70, 80), "PT": (80, 100),
}  # fmt: skip
"""On other roads, and on motorways."""
_HEAVY_KG = 7500.0
_ZONE_NAMES = {
    **{name: name for name in ("urban", "rural", "trunk", "motorway", "living_street")},
    "nsl_restricted": "urban",
    "nsl_single": "rural",
    "national": "rural",
    "nsl_dual": "trunk",
    "expressway": "trunk",
    "motorroad": "trunk",
}
_ANYWHERE_KMH = {
    "none": _ADVISED_KMH, "walk": _WALKING_KMH, "bicycle_road": 30, "cyclestreet": 30, "school": 30,
}  # fmt: skip


def law_of(country: str) -> SpeedLaw:
    """For a code such as "FR" or "BE-WAL"."""
    return _LAWS.get(country) or _LAWS.get(country[:2], SpeedLaw())


def class_limits(country: str, is_fast: bool) -> list[Clause]:
    """What the law sets for trucks and buses whatever the general sign says, the lowest last."""
    law, bus = law_of(country), _BUS_LIMITS.get(country[:2], (math.inf, math.inf))
    heavy = Condition(bounds=(Bound("rating_kg", ">", _HEAVY_KG),))
    return [
        Clause(MODES["bus"] | MODES["coach"], bus[is_fast] * law.unit_mps),
        Clause(MODES["hgv"], law.hgv_motorway * law.unit_mps),
        Clause(MODES["hgv"], (math.inf if is_fast else law.hgv_rural) * law.unit_mps, heavy),
    ]


def country_named(text: str) -> str:
    """The "FR" of "FR:rural", or nothing."""
    found = _ZONE.fullmatch(text.strip().lower())
    return found[1].upper() if found else ""


def speed_mps(text: str, country: str) -> float | None:
    """The least of several, as for the lanes of one road."""
    speeds = [_one_speed_mps(part.strip(), country) for part in re.split("[;|]", text.lower())]
    return min(speeds) if all(speeds) else None


def _one_speed_mps(text: str, country: str) -> float:
    law = law_of(country_named(text) or country)
    if zone := _ZONE.fullmatch(text):
        text = zone[2]
        if posted := _POSTED_ZONE.fullmatch(text):
            return int(posted[1]) * law.unit_mps
    if text in _ZONE_NAMES:
        return float(getattr(law, _ZONE_NAMES[text]) * law.unit_mps)
    number, unit = number_and_unit(text) or (_ANYWHERE_KMH.get(text, 0), "")
    return number * _UNITS.get(unit, 0.0)
