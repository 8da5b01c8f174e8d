"""The hours in which a traffic sign holds, and the period in which a trip is under way."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from navcore.imports import require_extra

_MOMENT = timedelta(seconds=1)
_LONGEST_PERIOD = timedelta(days=366)
_ANY_DAY = datetime(2001, 1, 1)
_YEARS = range(1970, 2200)
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_WEEKLY = re.compile(r"(?:mo|tu|we|th|fr|sa|su|off|\d?\d:\d\d|[\s,;-])*", re.IGNORECASE)


class Jurisdiction(NamedTuple):
    """Where a road lies, as far as laws and clocks go. All is empty at sea."""

    zone: str = ""
    """The time zone, such as "Europe/Oslo"."""
    country: str = ""
    """ISO 3166-1 alpha-2."""
    lat_lon: tuple[float, float] = (0.0, 0.0)
    """Of the zone's main city, which is near enough for seasons and sunsets."""


class Hours(NamedTuple):
    text: str
    """In the syntax of OpenStreetMap's `opening_hours`, such as "Mo-Fr 07:00-09:00"."""
    place: Jurisdiction


class Period(NamedTuple):
    """Times without an offset from UTC are those on the clocks beside the road."""

    start: datetime
    end: datetime
    has_date: bool
    """If not, it is this time of any day."""

    def __str__(self) -> str:
        if self.has_date:
            return f"{self.start.isoformat()}/{self.end.isoformat()}"
        return f"{self.start.time().isoformat()}/{self.end.time().isoformat()}"

    def lasting(self, seconds: float) -> "Period":
        """The same, made at least this long."""
        most = _LONGEST_PERIOD if self.has_date else timedelta(days=1) - _MOMENT
        length = min(timedelta(seconds=seconds), most)
        return self._replace(end=max(self.end, self.start + length))


@lru_cache(maxsize=1024)
def parse_period(text: str) -> Period:
    """From a time, or two with a slash between them. Raises `ValueError`."""
    first, _, last = text.strip().partition("/")
    start, has_date = _parse_time(first, _ANY_DAY)
    end, end_has_date = _parse_time(last, start) if last else (start, has_date)
    if (start.tzinfo is None) != (end.tzinfo is None):
        raise ValueError(f"'{text[:80]}' must give an offset from UTC for both times, or neither")
    if end < start and not end_has_date:  # over midnight
        end += timedelta(days=1)
    if end_has_date > has_date or not start <= end <= start + _LONGEST_PERIOD:
        raise ValueError(f"'{text[:80]}' must end after it starts, and within a year")
    return Period(start, end, has_date)


def _parse_time(text: str, day: datetime) -> tuple[datetime, bool]:
    """The time, on `day` unless it has a date, and whether it has."""
    try:
        if clock := _CLOCK.fullmatch(text.strip()):
            hour, minute, second = (int(part or 0) for part in clock.groups())
            return datetime.combine(day, time(hour, minute, second), day.tzinfo), False
        moment = datetime.fromisoformat(text.strip())
        if ":" not in text or moment.year not in _YEARS:
            raise ValueError
    except ValueError:
        raise ValueError(
            f"'{text[:40]}' is not a time; write 08:30, 2026-03-02T08:30, or a span such as "
            "08:00/17:00"
        ) from None
    return moment, True


def are_hours(text: str) -> bool:
    # The library takes a quoted remark as "always", and knows no school holidays.
    return '"' not in text and "SH" not in text and bool(_library().validate(text))


def holds(hours: Hours, period: Period | None) -> bool | None:
    """True if all through the period, False if at no time of it, and None if that depends.

    Without a period it always depends, unless the hours have dates, and those are past.
    """
    if period is None:
        return False if _YEAR.search(hours.text) and _are_past(hours, date.today()) else None
    return _holds(hours, period)


@lru_cache(maxsize=65536)
def _holds(hours: Hours, period: Period) -> bool | None:
    schedule, states = _schedule(hours), set()
    if schedule is None:
        return None
    for start, end in _spans(period, days=7 if _WEEKLY.fullmatch(hours.text) else 366):
        states |= {str(state) for _, _, state, _ in schedule.intervals(start, end + _MOMENT)}
        if len(states) > 1:
            return None
    return {"open": True, "closed": False}.get(states.pop() if states else "")


def _spans(period: Period, days: int) -> Iterator[tuple[datetime, datetime]]:
    """The period itself, or, if it has no date, the same time on each of the coming days."""
    if period.has_date:
        # The library takes named zones, and no bare offsets.
        start, end = (at.astimezone(ZoneInfo("UTC")) if at.tzinfo else at for at in period[:2])
        yield start, end
        return
    for day in range(days):
        start = datetime.combine(date.today() + timedelta(days=day), period.start.time())
        yield start, start + (period.end - period.start)


@lru_cache(maxsize=65536)
def _are_past(hours: Hours, today: date) -> bool:
    schedule, midnight = _schedule(hours), datetime.combine(today, time())
    last_year = max(map(int, _YEAR.findall(hours.text)))
    if schedule is None or last_year > today.year:
        return False
    coming = schedule.intervals(midnight, midnight + _LONGEST_PERIOD)
    return all(str(state) == "closed" for _, _, state, _ in coming)


@lru_cache(maxsize=65536)
def _schedule(hours: Hours) -> Any:
    """None if the hours name public holidays, and the library has none for the country."""
    library, place = _library(), hours.place
    where = {"timezone": ZoneInfo(place.zone or "UTC"), "coords": place.lat_lon}
    country = place.country if "PH" in hours.text.upper() else None
    try:
        return library.OpeningHours(hours.text, country=country, auto_country=False, **where)
    except library.UnknownCountryError:
        return None


def _library() -> Any:
    return require_extra("opening_hours", "osm", "Reading OpenStreetMap")
