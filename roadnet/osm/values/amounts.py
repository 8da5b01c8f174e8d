"""Lengths, weights, inclines and durations as mappers write them. Each is None if unreadable."""

import math
import re

_FOOT_M, _POUND_KG = 0.3048, 0.45359237
_LENGTH_UNITS = {
    **dict.fromkeys(("", "m", "meter", "meters", "metre", "metres"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet"), _FOOT_M),
    **dict.fromkeys(("in", "inch", "inches"), _FOOT_M / 12),
    "cm": 0.01,
    "mm": 0.001,
}
_MASS_UNITS = {
    **dict.fromkeys(("", "t", "to", "ton", "tons", "tonne", "tonnes", "mt"), 1000.0),
    **dict.fromkeys(("lb", "lbs", "pounds"), _POUND_KG),
    "kg": 1.0,
    "st": 2000 * _POUND_KG,
    "lt": 2240 * _POUND_KG,
    "cwt": 112 * _POUND_KG,
}
_MOST_TONNES, _MOST_METRES = 500, 100
"""A bare number above these was written in a smaller unit."""
_NO_LIMIT = ("none", "no", "default", "unsigned", "no_indications", "no_sign")
_LOW_CLEARANCE = "3 m"
"""For a height that is only `below_default`: an estimate, which lets vans pass and no truck."""
_ROUGHLY = re.compile(r"^(?:~|<=?|ca\.?|approx\.?)|\([a-z. ]*\)$")
_AMOUNT = re.compile(r"(\d[\d.,' ]{0,12}?)\s*([a-z/%°]*)\.?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[.,' ]\d{3})+")
_FEET_AND_INCHES = re.compile(
    r"(\d{1,3}(?:\.\d+)?)\s*(?:'|ft|feet)[\s-]*(?:(\d{1,2}(?:\.\d+)?)\s*(?:\"|''|in|inches)?)?"
)
_QUOTES = str.maketrans("\u2032\u2019\u00b4\u2033\u201d", "'''\"\"")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4})(?::(\d\d))?(?: ?min)?")
_ISO_DURATION = re.compile(r"p(?:(\d{1,2})d)?t?(?:(\d{1,3})h)?(?:(\d{1,4})m)?(?:(\d{1,6})s)?")


def number_and_unit(text: str) -> tuple[float, str] | None:
    found = _AMOUNT.fullmatch(text.strip().lower())
    if not found:
        return None
    digits, unit = found.groups()
    # "80,000 lbs" is eighty thousand, but "7,500 t" is seven and a half.
    if unit in ("kg", "lb", "lbs", "pounds", "mm") and _THOUSANDS.fullmatch(digits):
        digits = re.sub(r"\D", "", digits)
    try:
        return float(digits.replace(",", ".")), unit
    except ValueError:
        return None


def length_m(text: str, country: str = "") -> float | None:
    if imperial := _FEET_AND_INCHES.fullmatch(text.strip().lower().translate(_QUOTES)):
        return (float(imperial[1]) + float(imperial[2] or 0) / 12) * _FOOT_M or None
    number, unit = number_and_unit(text) or (0.0, "")
    unit = "cm" if not unit and number > _MOST_METRES else unit
    return number * _LENGTH_UNITS.get(unit, 0.0) or None


def mass_kg(text: str, country: str = "") -> float | None:
    number, unit = number_and_unit(text) or (0.0, "")
    if country == "US" and not unit and _THOUSANDS.fullmatch(text.strip()):
        number = float(re.sub(r"\D", "", text))
    if not unit and number > _MOST_TONNES:
        unit = "lbs" if country == "US" else "kg"
    elif unit in ("ton", "tons") and country == "US":
        unit = "st"
    return number * _MASS_UNITS.get(unit, 0.0) or None


def limit(text: str, trait: str, country: str) -> float | None:
    """Of a field of `Traits`: infinite for "none", and the least of several."""
    read = mass_kg if trait.endswith("_kg") else length_m
    parts = [_ROUGHLY.sub("", part.strip()).strip() for part in text.lower().split(";")]
    if trait == "height_m":
        parts = [_LOW_CLEARANCE if part == "below_default" else part for part in parts]
    amounts = [math.inf if part in _NO_LIMIT else read(part, country) for part in parts]
    # Rounding keeps a vehicle of just the posted size from failing by the last bit.
    return None if None in amounts else round(min(filter(None, amounts)), 6)


def grade(text: str) -> float | None:
    """An `incline` as rise over run, or NaN if it gives only the direction."""
    text = text.strip().lower()
    if text in ("up", "down", "yes", "no", "up/down", "steep"):
        return math.nan
    number, unit = number_and_unit(text.lstrip("+-")) or (0.0, "?")
    if unit not in ("", "%", "°") or number > (45 if unit == "°" else 100):
        return None
    size = math.tan(math.radians(number)) if unit == "°" else number / 100
    return -size if text.startswith("-") else size


def duration_s(text: str) -> float | None:
    """From minutes, hh:mm, hh:mm:ss or ISO 8601."""
    text = text.strip().lower()
    found = _CLOCK.fullmatch(text) or _ISO_DURATION.fullmatch(text)
    parts = found.groups()[::-1] if found else ()
    units_s = 1.0, 60.0, 3600.0, 86400.0
    return sum(int(part or 0) * unit for part, unit in zip(parts, units_s, strict=False)) or None
