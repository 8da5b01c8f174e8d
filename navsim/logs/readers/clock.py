"""Times as logs write them: seconds, a time of day, or a date with one."""

import re
from collections.abc import Callable, Sequence
from datetime import date

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError

DAY_S = 86400.0
_TIME = re.compile(
    r"(?:(?P<date>\w+[-/. ]\w+(?:[-/.]|,? )\d+)(?:T|,? +|_))?"
    r"(?P<hours>\d{1,4}):(?P<minutes>[0-5]?\d):(?P<seconds>(?:[0-5]?\d|60)(?:[.,]\d+)?)"
    r"\s*(?:(?P<half>[AP])\.?M\.?)?"
    r"\s*(?:Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?",
    re.IGNORECASE,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_MONTH_DAY = ((0, 1, 2), (2, 0, 1), (2, 1, 0))


def clock_seconds(
    texts: Sequence[str], dates: Sequence[str] | None, where: Callable[[int], str]
) -> Floats:
    """Seconds from the start of the first day. Without dates, the clock may pass midnight."""
    seconds, days = np.empty(len(texts)), list(dates or [""] * len(texts))
    for row, text in enumerate(texts):
        match = _TIME.fullmatch(text.strip())
        if match is None:
            raise InputError(
                f"{where(row)}: '{text[:40]}' is not a time; give seconds, hours:minutes:seconds "
                "or 2024-05-31T08:42:50, with the seconds shown"
            )
        seconds[row] = _time_of_day_s(match)
        days[row] = match["date"] or days[row]
    if any(days):
        return seconds + DAY_S * _day_numbers(days, where)
    midnights = np.cumsum(np.diff(seconds, prepend=seconds[:1]) < -DAY_S / 2)
    return seconds + DAY_S * midnights


def _time_of_day_s(match: re.Match[str]) -> float:
    hours, minutes = int(match["hours"]), int(match["minutes"])
    if match["half"]:
        hours = hours % 12 + 12 * (match["half"].upper() == "P")
    if match["sign"]:
        offset = 60 * int(match["zone_hours"]) + int(match["zone_minutes"] or 0)
        minutes -= offset if match["sign"] == "+" else -offset
    return 3600 * hours + 60 * minutes + float(match["seconds"].replace(",", "."))


def _day_numbers(days: Sequence[str], where: Callable[[int], str]) -> Floats:
    """Only the days between rows matter, so of 6/7 and 7/6 the reading with fewer is taken."""
    distinct = list(dict.fromkeys(days))
    if len(distinct) == 1:
        return np.zeros(len(days))
    readings = [[_ordinal(day, order) for day in distinct] for order in _YEAR_MONTH_DAY]
    best = min(readings, key=lambda numbers: (numbers.count(0), max(numbers) - min(numbers)))
    if 0 in best:
        day = distinct[best.index(0)]
        raise InputError(f"{where(days.index(day))}: '{day[:40]}' is not a date; write 2024-05-31")
    numbers = dict(zip(distinct, best, strict=True))
    return np.array([numbers[day] - best[0] for day in days], float)


def _ordinal(text: str, order: tuple[int, int, int]) -> int:
    """0 if it is no date in that order."""
    parts = re.findall(r"\w+", text.lower())
    parts = [str(_MONTHS.index(p[:3]) + 1) if p[:3] in _MONTHS else p for p in parts]
    try:
        year, month, day = (int(parts[place]) for place in order)
        return date(year + 2000 * (year < 100), month, day).toordinal()
    except (IndexError, ValueError, OverflowError):
        return 0
