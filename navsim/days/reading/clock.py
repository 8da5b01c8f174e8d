"""Times of day as people write them: 8:00, 08.30, 8h30, 0830, 2:30 PM."""

import re
from collections.abc import Sequence

DAY_S = 86400.0
LATEST_S = 2 * DAY_S
"""A time after midnight may be written as 25:30."""

_DATE = re.compile(r"(?P<date>\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4})(?:t|,? +)(?=\d{1,2}:)")
_ZONE = re.compile(r"(?<=\d) ?(z|utc|[+-]\d\d(?::?\d\d)?)$")
_TIME = re.compile(
    r"(?P<hours>\d{1,2})"
    r"(?: ?[:.,hu]? ?(?P<minutes>[0-5]\d)(?:[:.](?P<seconds>[0-5]\d(?:[.,]\d+)?))?|[.,]0)?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?|h|hrs?|uhr)?"
)
_SHARE_OF_A_DAY = re.compile(r"0[.,]\d{3,}")
"""What a spreadsheet holds for a time, and shows once the cell has lost its format."""
_DECIMAL_HOURS = re.compile(r"\d{1,2}[.,](5|[6-9]\d?|\d{3,})")
_ONE_DECIMAL = re.compile(r"(\d{1,2})[.,]([1-9])")


def split_stamp(text: str) -> tuple[str, str, str]:
    """The date, the time and the zone. Only a time with a date can have a zone."""
    text = " ".join(text.lower().split())
    if not (found := _DATE.match(text)):
        return "", text, ""
    time, zone, *_ = (*_ZONE.split(text[found.end() :]), "")
    return found["date"], time, zone


def is_share_of_a_day(text: str) -> bool:
    return bool(_SHARE_OF_A_DAY.fullmatch(text))


def cut_times(texts: Sequence[str]) -> dict[str, str]:
    """A spreadsheet keeps 08.30 as the number 8.3. Such times with their minutes whole, unless
    any of `texts` speaks for decimal hours, as 8.5 and 9.75 do."""
    if any(map(_DECIMAL_HOURS.fullmatch, texts)):
        return {}
    found = filter(None, map(_ONE_DECIMAL.fullmatch, texts))
    return {short[0]: f"{short[1]}:{short[2]}0" for short in found}


def parse_time(text: str, among_shares: bool = False) -> float:
    """Seconds after midnight, or a ValueError that says how to write it.

    Where other times are shares of a day, 0.25 is 06:00 and not 00:25.
    """
    text = " ".join(text.lower().split())
    if is_share_of_a_day(text) or (among_shares and re.fullmatch(r"0[.,]\d+|1([.,]\d+)?", text)):
        return float(round(float(text.replace(",", ".")) * DAY_S))
    if short := _ONE_DECIMAL.fullmatch(text):
        hours, digit = short[1], int(short[2])
        meanings = [f"{hours}:{minutes:02}" for minutes in (10 * digit, 6 * digit) if minutes < 60]
        raise ValueError(f"'{text}' may mean {' or '.join(meanings)}; write it with a colon")
    found = _TIME.fullmatch(text)
    is_count = text.isdecimal() and int(text) > (24 if len(text) <= 2 else 2400)
    if not found or is_count or (found["half"] and not 1 <= int(found["hours"]) <= 12):
        raise ValueError(f"'{text[:40]}' is not a time of day; write hours and minutes, as 08:30")
    hours = int(found["hours"])
    if found["half"]:
        hours = hours % 12 + 12 * (found["half"] == "p")
    seconds = float((found["seconds"] or "0").replace(",", "."))
    time_s = 3600 * hours + 60 * int(found["minutes"] or 0) + seconds
    if time_s > LATEST_S:
        raise ValueError(f"'{text}' is past the end of the next day; write it as 08:30")
    return time_s


def parse_span(text: str) -> tuple[float, float]:
    """From two times with a dash, a slash or "to" between them."""
    parts = re.split(r"[-/\u2013\u2014]| to ", text.lower())
    if len(parts) != 2:
        raise ValueError(f"'{text[:40]}' is not two times; write them as 08:00-12:00")
    return parse_time(parts[0]), parse_time(parts[1])


def written(time_s: float, with_seconds: bool = False) -> str:
    """HH:MM, counting on past 24:00."""
    if not with_seconds:
        return "{:02}:{:02}".format(*divmod(round(time_s / 60), 60))
    minutes, seconds = divmod(round(time_s), 60)
    return "{:02}:{:02}:{:02}".format(*divmod(minutes, 60), seconds)
