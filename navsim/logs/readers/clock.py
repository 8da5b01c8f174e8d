"""Times as logs write them: a time of day, with or without its date, or digits such as 102059.

A log has many times and few dates. So the clock is cut out of each text, and what is left, the
date and the zone, is read by dateutil once for all the rows that share it.
"""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import numpy as np
from dateutil import parser

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.io.tables.cells import BLANKS
from navcore.io.usage import printable

DAY_S, HOUR_S = 86400.0, 3600.0
_CLOCK = re.compile(
    r"(?P<before>|.*?[\sT_])(?P<hours>\d{1,4}):(?P<minutes>[0-5]?\d)"
    r"(?::(?P<seconds>(?:[0-5]?\d|60)(?:[.,]\d+)?)|(?P<tenths>[.,]\d+))?(?![\d:])"
    r"\s*(?:(?P<half>[AP])\.?M\b\.?)?(?P<after>.*)",
    re.IGNORECASE,
)
_COMPACT = re.compile(r"(\d{8})[T_ ]?(\d\d)(\d\d)(\d\d(?:\.\d+)?)(?!\d)")
_SUMMER_ZONE = re.compile(r"[A-Z]{1,2}DT|[CEW]EST|BST|MESZ")
_YEAR_FIRST = re.compile(r"\d{4}\D|\d{8}")
_LONGEST = 80
_CHANCE_DIGITS = 20
"""Counted seconds end in 00 to 59 in this many different ways once in 30,000 files."""
_NEARLY_ALL = 0.98
_NO_DATE = datetime(1972, 1, 1, tzinfo=UTC)


def is_clock(text: str) -> bool:
    return ":" in text or bool(_COMPACT.match(text) and text[:2] in ("19", "20"))


def clock_seconds(
    texts: Sequence[str], dates: Sequence[str] | None, where: Callable[[int], str]
) -> Floats:
    """Seconds from any fixed moment; NaN for a blank. Without dates, midnight may be passed."""
    seconds, days, coarse = np.full(len(texts), math.nan), [""] * len(texts), []
    period_s = DAY_S
    for row, text in enumerate(texts):
        if (text := text.strip()).lower() in BLANKS:
            continue
        clock = (
            _CLOCK.fullmatch(_COMPACT.sub(r"\1 \2:\3:\4", text)) if text[_LONGEST:] == "" else None
        )
        if clock is None:
            raise _not_a_time(text, where(row))
        date = clock["before"].rstrip("Tt_, ") or (_date_alone(dates[row]) if dates else "")
        if clock["tenths"]:  # a spreadsheet's mm:ss.0, which has lost its hours
            period_s = HOUR_S
        elif not clock["seconds"]:
            coarse.append(row)
            if not date:
                raise _not_a_time(text, where(row))
        seconds[row], days[row] = _time_of_day_s(clock), f"{date} 00:00:00 {clock['after']}"
    seconds = with_dates(seconds, days, where, period_s)
    if 2 * len(np.unique(seconds[coarse])) <= len(coarse) > 0:
        raise _not_a_time(texts[coarse[0]], where(coarse[0]))
    return seconds


def with_dates(
    seconds: Floats, days: Sequence[str], where: Callable[[int], str], period_s: float = DAY_S
) -> Floats:
    """Times of day, each from the midnight that its text in `days` gives."""
    known = np.flatnonzero(np.isfinite(seconds)).tolist()
    distinct = list(dict.fromkeys(days[row] for row in known))
    if len(distinct) > 1:
        midnights = _midnights_s(distinct, lambda day: where(days.index(day)))
        seconds[known] += [midnights[days[row]] for row in known]
    # A logger may also write the day on which it started in every row.
    if len(dates := {day.partition("00:00:00")[0].strip() for day in distinct}) == 1:
        steps_s = np.diff(seconds[known], prepend=seconds[known][:1])
        back_s = period_s * (_NEARLY_ALL if any(dates) else 0.5)
        turns = (steps_s < -back_s).astype(int) - (steps_s > _NEARLY_ALL * period_s)
        seconds[known] += period_s * np.cumsum(turns)
    return seconds


def packed_seconds(values: Floats) -> Floats | None:
    """What these numbers come to as HHMMSS, if they can be that."""
    hours, rest = np.divmod(values, 10_000)
    minutes, seconds = np.divmod(rest, 100)
    if ((values < 0) | (hours > 23) | (minutes > 59) | (seconds >= 60)).any():
        return None
    return 3600 * hours + 60 * minutes + seconds


def is_packed(values: Floats, as_clock_s: Floats) -> bool | None:
    """Whether numbers that can be HHMMSS are, going by their steps; None if that cannot be told."""
    values, as_clock_s = values[np.isfinite(values)], as_clock_s[np.isfinite(values)]
    if np.ptp(values - as_clock_s) < 1:  # within one minute, both readings are the same
        return False
    if len(np.unique(np.floor(values % 100))) >= _CHANCE_DIGITS:
        return True
    if values[0] < 10_000:  # a cycle that is given by its corners
        return False
    plain, packed = (np.std(np.log(np.abs(np.diff(v)) + 0.5)) for v in (values, as_clock_s))
    return None if abs(plain - packed) < 0.01 else bool(packed < plain)


def _not_a_time(text: str, where: str) -> InputError:
    return InputError(
        f"{where}: '{printable(text)}' is not a time; give seconds, hours:minutes:seconds "
        "or 2024-05-31T08:42:50, with the seconds shown"
    )


def _date_alone(text: str) -> str:
    """A spreadsheet's dates have a time of midnight."""
    clock = _CLOCK.fullmatch(text[:_LONGEST]) if ":" in text else None
    return clock["before"].rstrip("Tt_, ") if clock else text[:_LONGEST]


def _time_of_day_s(clock: re.Match[str]) -> float:
    hours, minutes = int(clock["hours"]), int(clock["minutes"])
    if clock["tenths"]:
        return 60 * hours + minutes + float(clock["tenths"].replace(",", "."))
    if clock["half"]:
        hours = hours % 12 + 12 * (clock["half"].upper() == "P")
    return 3600 * hours + 60 * minutes + float((clock["seconds"] or "0").replace(",", "."))


def _midnights_s(days: list[str], where: Callable[[str], str]) -> dict[str, float]:
    """Only the time between rows matters, so of 6/7 and 7/6 the reading with less is taken."""
    orders = list(itertools.product((False, True), repeat=2))
    if all(map(_YEAR_FIRST.match, days)):
        orders = orders[:1]
    readings = [np.array([_midnight_s(day, *order) for day in days]) for order in orders]
    best = min(readings, key=lambda found: (np.isnan(found).sum(), np.ptp(found)))
    for day in itertools.compress(days, np.isnan(best)):
        shown = printable(day.replace(" 00:00:00", "").strip())
        raise InputError(f"{where(day)}: '{shown}' is not a date; write 2024-05-31")
    return dict(zip(days, best.tolist(), strict=True))


def _midnight_s(day: str, dayfirst: bool, yearfirst: bool) -> float:
    if dayfirst and (yearfirst or _YEAR_FIRST.match(day)):  # no one writes year, day, month
        return math.nan
    day = re.sub(r"^\d{5} ", r"0\g<0>", day)  # a spreadsheet has taken 010525 for a number
    # dateutil reads GMT+1 as POSIX does, west of Greenwich; Java and loggers mean east.
    day = re.sub(r"(GMT|UTC)(?=[-+]\d)", "", day)
    try:
        found = parser.parse(
            day, default=_NO_DATE, dayfirst=dayfirst, yearfirst=yearfirst, tzinfos=_zone_offset_s
        )
        return found.timestamp()
    except (ValueError, ArithmeticError):
        return math.nan


def _zone_offset_s(name: str | None, offset_s: int | None) -> int:
    """Of a zone that is only named, all that matters is whether summer time begins or ends."""
    return offset_s or 3600 * bool(_SUMMER_ZONE.fullmatch(name or ""))
