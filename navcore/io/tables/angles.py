"""Longitudes and latitudes as people write them: degrees, minutes, seconds and a hemisphere."""

import re
from typing import Literal

from navcore.io.tables.units import words_of

Axis = Literal["longitude", "latitude"]

HEMISPHERES = {"longitude": ("E", "W"), "latitude": ("N", "S")}
_AXIS_WORDS: dict[str, Axis] = {
    **dict.fromkeys(("x", "lon", "lng", "long", "longitude", "easting"), "longitude"),
    **dict.fromkeys(("y", "lat", "latitude", "northing"), "latitude"),
}
_PART = r"\d{1,3}(?:[.,]\d+)?"
_SIXTIETHS = r"\d{1,2}(?:[.,]\d+)?"
_PRIME = "['\u2032\u2019\u00b4]"
_DEGREES = re.compile(
    rf"""(?P<before>[NSEW])? \s* (?P<sign>[-+\u2212])? \s*
    (?P<degrees>{_PART}) (?P<mark>\s*(?:[°º˚:]|deg|d))?
    (?:\s*(?<![\d.,])(?P<minutes>{_SIXTIETHS}) \s*(?:{_PRIME}|[m:])?
        (?:\s*(?<![\d.,])(?P<seconds>{_SIXTIETHS}) \s*(?:{_PRIME}{{2}}|["\u2033\u201ds])?)?
    )? \s* (?P<after>[NSEW])?""",
    re.VERBOSE,
)
_LONGEST = 48


def axis_of(name: str) -> Axis | None:
    """What a column of this name holds if it is in degrees."""
    return _AXIS_WORDS.get((words_of(name) or ("",))[-1])


def shows_degrees(text: str) -> re.Match[str] | None:
    """Whether it cannot be a plain number: 48°12.4'N, 16.37E."""
    found = _DEGREES.fullmatch(text) if len(text) < _LONGEST else None
    return found if found and any(found.group("before", "after", "mark", "seconds")) else None


def parse_degrees(text: str, axis: Axis) -> float | None:
    """None unless `text` shows that it is in degrees."""
    if not (found := shows_degrees(text)):
        return None
    parts = [
        part.replace(",", ".") for part in found.group("degrees", "minutes", "seconds") if part
    ]
    value = sum(float(part) / 60**place for place, part in enumerate(parts))
    is_sound = all(map(str.isdigit, parts[:-1])) and all(float(part) < 60 for part in parts[1:])
    if not is_sound or (found["before"] and found["after"]):
        raise ValueError(f"'{text}' is not a {axis}; write it like 48°12'25\"N or 48.2069")
    signed = -value if found["sign"] in ("-", "\u2212") else value
    return in_hemisphere(signed, found["before"] or found["after"] or "", axis)


def in_hemisphere(degrees: float, letter: str, axis: Axis) -> float:
    """Loggers that write the letter may write the sign too."""
    if not letter:
        return degrees
    positive, negative = HEMISPHERES[axis]
    if letter not in (positive, negative):
        raise ValueError(
            f"a {axis} is {positive} or {negative}, not '{letter[:20]}'; "
            "check that the columns are not swapped"
        )
    if letter == positive and degrees < 0:
        raise ValueError(f"{degrees:g} contradicts its hemisphere, {letter}; correct one of them")
    return -abs(degrees) if letter == negative else degrees
