"""Reads the coordinates and the options of a request, and refuses any that nobody asked for."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar
from urllib.parse import unquote

import polyline

from navcore.errors import suggest, warn
from navcore.limits import Limit
from planners.requests.trips import Point
from service.http.osrm.errors import OsrmError

MAX_COORDINATES = Limit("http_coordinates", 1000, "coordinates in an HTTP request")

T = TypeVar("T")
_POLYLINE = re.compile(r"polyline(6?)\(([?-~]*)\)")
_SIDES = {"unrestricted": None, "curb": True, "opposite": False}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def number(text: str) -> float:
    if not (_NUMBER.fullmatch(text) and math.isfinite(value := float(text))):
        raise ValueError("a number")
    return value


def whole(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", text):
        raise ValueError("a whole number")
    return int(text)


def positive(text: str) -> float:
    if (value := number(text)) <= 0:
        raise ValueError("a number above 0")
    return value


def _radius(text: str) -> float:
    if text != "unlimited" and number(text) < 0:
        raise ValueError("0 or more metres, or unlimited")
    return math.inf if text == "unlimited" else float(text)


def _bearing(text: str) -> tuple[int, int] | None:
    value, _, spread = text.partition(",")
    if not (value.isdecimal() and spread.isdecimal() and int(value) <= 360 and int(spread) <= 180):
        raise ValueError("a bearing up to 360 and a range up to 180, as in 90,20")
    return (int(value), int(spread)) if int(spread) < 180 else None


def _points(text: str) -> list[Point]:
    text = text.removesuffix(".json")
    if text.endswith(".flatbuffers"):
        raise OsrmError("InvalidOptions", "flatbuffers are not served; ask for .json")
    try:
        if found := _POLYLINE.fullmatch(text):
            pairs = polyline.decode(found[2], 6 if found[1] else 5, geojson=True)
        else:
            pairs = [tuple(map(number, pair.split(","))) for pair in text.split(";")]
        points = [(lon, lat) for lon, lat in pairs]
    except (ValueError, IndexError, OverflowError):
        raise OsrmError(
            "InvalidQuery", "the coordinates cannot be read; write LON,LAT;LON,LAT or polyline(...)"
        ) from None
    MAX_COORDINATES.check(len(points), "the request", "split it")
    for index, (lon, lat) in enumerate(points):
        if abs(lon) > 180 or abs(lat) > 90:
            raise OsrmError(
                "InvalidValue", f"coordinate {index} is not on Earth; write longitude,latitude"
            )
    return points


class Asked:
    """A service looks up each option that it honours, and then calls `check_all_used`."""

    def __init__(self, service: str, coordinates: str, query: str) -> None:
        if coordinates.startswith("polyline") and ")" not in coordinates:
            # A polyline may hold a question mark, which OSRM lets a client leave as it is.
            rest, bracket, query = query.partition(")")
            suffix, _, query = query.partition("?")
            coordinates += f"?{unquote(rest)}{bracket}{suffix}"
        self.service, self.points = service, _points(coordinates)
        self._given: dict[str, str] = {}
        self._known: set[str] = set()
        for part in filter(None, query.split("&")):
            name, _, value = map(unquote, part.replace("+", " ").partition("="))
            if name in self._given:
                raise OsrmError("InvalidQuery", f"{name[:80]} is given twice; keep one")
            self._given[name] = value

    def text(self, name: str) -> str | None:
        self._known.add(name)
        return self._given.get(name)

    def value(self, name: str, read: Callable[[str], T], default: T) -> T:
        text = self.text(name)
        return default if text is None else _read(name, text, read)

    def choice(self, name: str, *choices: str) -> str:
        """The first is the default."""
        text = self.text(name)
        return choices[0] if text is None else _chosen(name, text, choices)

    def choices(self, name: str, choices: Sequence[str]) -> list[str]:
        text = self.text(name)
        return [] if text is None else [_chosen(name, word, choices) for word in text.split(",")]

    def flag(self, name: str, default: bool = False) -> bool:
        return self.choice(name, *("false", "true")[:: -1 if default else 1]) == "true"

    def each(self, name: str, read: Callable[[str], T], default: T) -> list[T]:
        """A value for each coordinate."""
        text = self.text(name)
        parts = text.split(";") if text else [""] * len(self.points)
        if len(parts) != len(self.points):
            raise OsrmError(
                "InvalidOptions",
                f"{name} has {len(parts)} values for {len(self.points)} coordinates; give one each",
            )
        return [_read(name, part, read) if part else default for part in parts]

    def indices(self, name: str) -> list[int]:
        """Of coordinates; by default all."""
        text, count = self.text(name), len(self.points)
        if text is None or text == "all":
            return list(range(count))
        found = [_read(name, part, whole) for part in text.split(";")]
        MAX_COORDINATES.check(len(found), name, "split the request")
        if max(found) >= count:
            raise OsrmError("InvalidOptions", f"{name}: count the coordinates 0 to {count - 1}")
        return found

    def stops(self) -> list[int]:
        """The coordinates at which legs begin and end."""
        if len(self.points) < 2:
            raise OsrmError("InvalidOptions", f"{self.service} needs two coordinates or more")
        found = self.indices("waypoints")
        if found != sorted({0, *found, len(self.points) - 1}):
            raise OsrmError(
                "InvalidValue", "waypoints must rise from the first coordinate to the last"
            )
        return found

    @cached_property
    def radii_m(self) -> list[float]:
        return self.each("radiuses", _radius, math.inf)

    @cached_property
    def bearings(self) -> list[tuple[int, int] | None]:
        return self.each("bearings", _bearing, None)

    @cached_property
    def kerb_sides(self) -> list[bool | None]:
        return self.each(
            "approaches", lambda word: _SIDES[_chosen("approaches", word, [*_SIDES])], None
        )

    @cached_property
    def snaps_to_any(self) -> bool:
        return self.choice("snapping", "default", "any") == "any"

    def refuse(self, name: str, why: str) -> OsrmError:
        return OsrmError("InvalidOptions", f"{name} is not honoured {why}; leave it out")

    def check_all_used(self) -> None:
        if any(self.each("hints", str, "")):  # OSRM too passes over those of another map
            warn("hints are another server's, so the coordinates were snapped anew")
        for name in self._given.keys() - self._known:
            raise OsrmError(
                "InvalidQuery",
                f"{self.service} has no option '{name[:80]}'; {suggest(name, sorted(self._known))}",
            )


def _read(name: str, text: str, read: Callable[[str], T]) -> T:
    try:
        return read(text)
    except OsrmError:
        raise
    except ValueError as wanted:
        raise OsrmError("InvalidQuery", f"{name} is '{text[:80]}'; give {wanted}") from None


def _chosen(name: str, word: str, choices: Sequence[str]) -> str:
    if word not in choices:
        raise OsrmError(
            "InvalidOptions", f"{name}={word[:80]} is not honoured; use {', '.join(choices)}"
        )
    return word
