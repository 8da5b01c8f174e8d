"""Reads a receiver's NMEA 0183 sentences through pynmeagps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time
from typing import Any

import pynmeagps

from navcore.io.tables.reader import MAX_ROWS
from navcore.io.tables.units import SPEED
from navcore.jobs import current_job
from navsim.logs.readers.clock import DAY_S
from navsim.logs.readers.points import Points

# Programs that record sentences put their own stamps before and after them.
_SENTENCE = re.compile(rb"\$([A-OQ-Z][A-Z](?:RMC|GGA|GNS|GLL|VTG),[^$*\r\n]*)(\*\w\w)?")
_DAMAGED = "a damaged sentence is left out"


@dataclass
class _Epoch:
    """What the sentences of one moment say."""

    line: int
    time_of_day_s: float
    day: date | None = None
    lon: float | None = None
    lat: float | None = None
    height_m: float | None = None
    speed_mps: float | None = None
    has_fix: bool = True


def read_nmea(data: bytes, name: str) -> Points:
    MAX_ROWS.check(max(map(data.count, (b"RMC,", b"GGA,", b"GNS,", b"GLL,"))), name, "split it")
    points = Points(name)
    epochs = _epochs(data, points)
    fixes = [epoch for epoch in epochs if epoch.has_fix and epoch.lat is not None]
    if lost := [epoch for epoch in epochs if not epoch.has_fix]:
        points.faults.add("a moment without a fix is left out", f"line {lost[0].line}", len(lost))
    for fix, time_s in zip(fixes, _times_s(fixes), strict=True):
        points.add(fix.line, time_s, fix.lon, fix.lat, fix.height_m, fix.speed_mps)
    return points


def _times_s(fixes: list[_Epoch]) -> Iterator[float]:
    """Only some sentences have a date; the others follow on from the last that had."""
    dated = next((fix for fix in fixes if fix.day), None)
    time_s = dated.day.toordinal() * DAY_S + dated.time_of_day_s if dated and dated.day else None
    for fix in fixes:
        if fix.day:
            time_s = fix.day.toordinal() * DAY_S + fix.time_of_day_s
        elif time_s is None:
            time_s = fix.time_of_day_s
        else:
            time_s = fix.time_of_day_s + DAY_S * round((time_s - fix.time_of_day_s) / DAY_S)
        yield time_s


def _epochs(data: bytes, points: Points) -> list[_Epoch]:
    epochs: list[_Epoch] = []
    for line, message in _messages(data, points):
        if isinstance(moment := getattr(message, "time", None), time):
            seconds = moment.second + moment.microsecond / 1e6
            seconds += 3600 * moment.hour + 60 * moment.minute
            if not epochs or epochs[-1].time_of_day_s != seconds:
                epochs.append(_Epoch(line, seconds))
        elif message.msgID != "VTG":  # the receiver does not know the time yet
            continue
        if epochs:
            _note(message, epochs[-1])
    return epochs


def _messages(data: bytes, points: Points) -> Iterator[tuple[int, Any]]:
    """Some loggers write no checksums. Where others have one, a sentence without is cut short."""
    has_checksums = 2 * data.count(b"*") > data.count(b"$")
    newline, job = b"\n" if b"\n" in data else b"\r", current_job()
    line, counted = 1, 0
    for found in _SENTENCE.finditer(data):
        job.check()
        line, counted = line + data.count(newline, counted, found.start()), found.start()
        try:
            checksum = found[2] or b"*" + pynmeagps.calc_checksum(found[1].decode()).encode()
            message = pynmeagps.NMEAReader.parse(b"$" + found[1] + checksum + b"\r\n")
        except (pynmeagps.NMEAParseError, pynmeagps.NMEATypeError, ValueError, ArithmeticError):
            message = None
        if message is None or (has_checksums and not found[2]):
            points.faults.add(_DAMAGED, f"line {line}")
        else:
            yield line, message


def _note(message: Any, epoch: _Epoch) -> None:
    def number(name: str) -> float | None:
        value = getattr(message, name, None)
        return float(value) if isinstance(value, int | float) else None

    if getattr(message, "status", "A") == "V" or number("quality") == 0:
        epoch.has_fix = False
    if number("lat") is not None and number("lon") is not None:
        epoch.lon, epoch.lat = number("lon"), number("lat")
    if isinstance(day := getattr(message, "date", None), date):
        epoch.day = day
    if (height_m := number("alt")) is not None:
        epoch.height_m = height_m
    if (knots := number("spd")) is not None:
        epoch.speed_mps = knots * SPEED.sizes["knots"]
    elif epoch.speed_mps is None and (kmh := number("sogk")) is not None:
        epoch.speed_mps = kmh * SPEED.sizes["km/h"]
