"""Gathers the points of a GPS file, whatever its format, into a log for each track."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.io.tables.numerals import parse_number
from navcore.io.tables.reader import MAX_ROWS
from navsim.logs.log import Faults, Log, Track
from navsim.logs.readers.clock import clock_seconds


@dataclass
class Points:
    name: str
    line_word: str = "line"
    faults: Faults = field(default_factory=Faults)
    _tracks: list[str] = field(default_factory=list)
    _segment: int = 0
    _rows: list[tuple[float, ...]] = field(default_factory=list)
    _times: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self._rows)

    def begin_track(self, name: str | None = None) -> None:
        self._tracks.append((name or "").strip())
        self.interrupt()

    def interrupt(self) -> None:
        """The recording stopped, or the signal was lost."""
        self._segment += 1

    def add(
        self,
        line: int,
        time: str | float | None,
        lon: str | float | None,
        lat: str | float | None,
        height_m: str | float | None = None,
        speed_mps: str | float | None = None,
    ) -> None:
        """Each value is a number, its text, or None. A time is a date's text, or seconds."""
        if not self._tracks:
            self.begin_track()
        self._times.append(time if isinstance(time, str) else "")
        values = (None if isinstance(time, str) else time, lon, lat, height_m, speed_mps)
        numbers = (self.number(value, line) for value in values)
        self._rows.append((line, len(self._tracks) - 1, self._segment, *numbers))

    def number(self, value: str | float | None, line: int) -> float:
        if not isinstance(value, str):
            return math.nan if value is None else value
        if value.strip().lower() in ("", "nan"):
            return math.nan
        try:
            return parse_number(value, "," if "," in value else ".")
        except ValueError as error:
            place = f"{self.name}, {self.line_word} {line}"
            raise InputError(f"{place}: {error}; correct or remove the point") from None

    def logs(self) -> list[Log]:
        if len(self) < 2:
            raise InputError(f"{self.name}: has no track of two or more points; export the track")
        MAX_ROWS.check(len(self), self.name, "split the track")
        lines, tracks, segments, time_s, lon, lat, height_m, speed_mps = np.array(self._rows).T
        log = Log(
            self.name,
            lines.astype(np.int64),
            time_s,
            speed_mps if np.mean(speed_mps >= 0) >= 0.5 and np.nanmax(speed_mps) > 0 else None,
            height_m=height_m,
            position=np.column_stack([lon, lat]) if np.isfinite(lon).any() else None,
            in_degrees=True,
            is_recorded=True,
            has_clock=True,
            outing=segments.astype(np.int64),
            line_word=self.line_word,
            faults=self.faults,
        )
        if log.position is None and log.speed_mps is None:
            raise InputError(f"{self.name}: has no positions and no speeds; record with GPS on")
        if any(self._times):
            time_s = clock_seconds(self._times, None, log.where)
        log = replace(log, time_s=time_s, has_times=_differ(time_s))
        return log.by_track(tracks.astype(np.int64), self._named_tracks())

    def _named_tracks(self) -> list[Track]:
        """One without a name of its own goes by its number."""
        counts = Counter(self._tracks)
        return [
            Track(name=name if name and counts[name] == 1 else str(number))
            for number, name in enumerate(self._tracks, start=1)
        ]


def _differ(time_s: Floats) -> bool:
    """Route planners give no times, or the same one to every point."""
    known = time_s[np.isfinite(time_s)]
    return bool(len(known) and np.ptp(known) > 0)
