"""Finds the time, the speed and the rest among the columns of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from navcore.errors import InputError, suggest
from navcore.io.tables.cells import Table
from navcore.io.tables.header import LONGEST_NAME, column_key
from navcore.io.tables.reader import NoHeaderError, first_lines, parse_table
from navcore.io.tables.units import SPEED, TIME, Units, words_of
from navcore.io.usage import printable
from navsim.logs.options import TraceOptions
from navsim.logs.readers.units import DEGREES, GRADE, HEIGHT, TEMPERATURE

_BESIDE = """
    enhanced vehicle veh cyc cycle road dyno obd fix device gps gnss utc local position location
    target test
"""
_QUALIFIERS = ("", *_BESIDE.split())
"""What may stand beside a quantity's name, in order of preference."""
_MOST_NAMES = 50
_DERIVED = "max min avg average mean delta diff change error accuracy acc sd std total rate limit"
_OF_AN_END = "start end from to origin dest destination home next prev previous"


@dataclass(frozen=True)
class Column:
    name: str
    unit: str | None


@dataclass(frozen=True)
class Quantity:
    label: str
    names: tuple[str, ...]
    """In order of preference. An empty one lets the unit alone name the column."""
    units: Units
    words: str = ""
    """Any name that has one of these words in it will do, failing a better one..."""
    but_not: str = ""
    """...unless it also has one of these."""

    def fits(self, name: str) -> bool:
        return self._rank(name) is not None

    def _rank(self, name: str) -> int | None:
        if len(name) > LONGEST_NAME:
            return None
        stem, unit = self._parts(name)
        if stem in self._stems:
            return self._stems[stem] if stem or unit else None
        words, (wanted, unwanted) = words_of(name), self._word_sets
        if wanted.isdisjoint(words) or not unwanted.isdisjoint(self.units.split(name)[0]):
            return None
        return len(self._stems) if unit or self.units is not SPEED else None

    def find(
        self, table: Table, named: str | None = None, needs_unit: bool = False
    ) -> Column | None:
        """The column that is `named`, or else the one with values whose name fits best."""
        if named is not None:
            return self._named(table, named)
        fitting: dict[tuple[bool, bool, int], list[Column]] = {}
        for index, name in enumerate(table.header):
            if (rank := self._rank(name)) is not None:
                column = self._column(table, name)
                if column.unit or not needs_unit:
                    lacks_unit = column.unit is None and self.units is SPEED
                    key = index not in table.filled, lacks_unit, rank
                    fitting.setdefault(key, []).append(column)
        if not fitting:
            return None
        best, is_loose = fitting[min(fitting)], min(fitting)[2] == len(self._stems)
        # The same thing in several units is no ambiguity, nor are the heights of two sensors.
        if len({column.unit for column in best}) < len(best) and not (
            is_loose and self.units is HEIGHT
        ):
            raise InputError(
                f"{table.name}: more than one column holds the {self.label}: "
                f"{printable(', '.join(column.name for column in best), 300)}; keep or name one"
            )
        return best[0]

    def _column(self, table: Table, name: str) -> Column:
        is_unique = len(table.columns.exact(name)) == 1
        stated = table.unit_of(name, self.units) if is_unique and self.units.spellings else None
        return Column(name, self._parts(name)[1] or stated)

    @cached_property
    def _word_sets(self) -> tuple[set[str], set[str]]:
        return {*self.words.split()}, {*f"{_DERIVED} {_OF_AN_END} {self.but_not}".split()}

    @cached_property
    def _stems(self) -> dict[str, int]:
        pairs = [(qualifier, name) for qualifier in _QUALIFIERS for name in self.names]
        stems = dict.fromkeys(stem for a, b in pairs for stem in (a + b, b + a))
        return {stem: rank for rank, stem in enumerate(stems)}

    def _parts(self, name: str) -> tuple[str, str | None]:
        words, unit = self.units.split(name)
        joined = "".join(words)
        if unit and self.units is TIME and joined in ("cyc", "cycle", "test"):  # cycSecs
            return "time", unit
        if unit is None and joined.startswith(self.names):  # the unit may be joined on: SPEEDKMH
            for stem in filter(None, self.names):
                if joined.startswith(stem) and (unit := self.units.find(joined[len(stem) :])):
                    return stem, unit
        return joined, unit

    def _named(self, table: Table, named: str) -> Column:
        for name in table.header:
            if column_key(name) == column_key(named):
                return self._column(table, name)
        for name in table.header:
            if self._parts(name)[0] == column_key(named):
                return self._column(table, name)
        raise InputError(
            f"{table.name}: there is no column '{named}' for the {self.label}; "
            f"{suggest(named, table.header)}"
        )


_TIME_NAMES = """
    time t elapsed elapsedtime timeelapsed timestamp datetime dateandtime timeutc utc timehhmmss
    hhmmss secs seconds sec secondselapsed recordedat createdat unixtime epoch ts
"""
TIMES = Quantity(
    "time",
    tuple(_TIME_NAMES.split()),
    TIME,
    "time timestamp datetime",
    "zone offset lap trip idle run since moving stopped server received",
)
DATES = Quantity("date", ("date", "dateddmmyy", "dateyymmdd", "dateyyyymmdd"), Units({}))
SPEEDS = Quantity(
    "speed",
    ("speed", "spd", "velocity", "vel", "v", "groundspeed", "speedoverground", "sog", ""),
    SPEED,
    "speed spd velocity vel v",
    "wind air vertical fan",
)
GRADES = Quantity("grade", ("grade",), GRADE)
HEIGHTS = Quantity(
    "height",
    ("elevation", "altitude", "ele", "elev", "alt", "height", "z", "altmsl", "hmsl"),
    HEIGHT,
    "elevation altitude ele elev alt msl",
    "gain loss ascent descent angle sun solar sat satellite density speed agl ground source valid",
)
_AIR_NAMES = [
    place + word
    for place in ("ambient", "ambientair", "outside", "outsideair", "air")
    for word in ("", "temperature", "temp")
]
AMBIENTS = Quantity("air temperature", (*_AIR_NAMES, "oat", "temperature", "temp"), TEMPERATURE)
_NO_PLACE = "accel acceleration g force jerk ref dir hemisphere term"
LONGITUDES = Quantity(
    "longitude", ("lon", "longitude", "lng", "long"), DEGREES, "longitude lon lng", _NO_PLACE
)
LATITUDES = Quantity("latitude", ("lat", "latitude"), DEGREES, "latitude lat", _NO_PLACE)
EASTINGS = Quantity("x", ("x", "easting"), Units({"m": "m"}))
NORTHINGS = Quantity("y", ("y", "northing"), Units({"m": "m"}))


def _labels(label: str, things: str) -> Quantity:
    endings = ("id", "name", "no", "number", "")
    return Quantity(label, tuple(a + b for a in things.split() for b in endings), Units({}))


VEHICLES = _labels(
    "vehicle",
    "vehicle veh vin plate licenseplate licenceplate registration asset unit device tracker imei "
    "truck car bus taxi van",
)
TRIPS = _labels("trip", "trip track journey ride session")
VALIDITY = Quantity("validity", ("valid", "fix", "fixtype", "fixmode", "gpsstatus"), Units({}))
IGNITION = Quantity("ignition", ("ignition", "ign", "ignitionstatus", "ignitionon"), Units({}))

_GRADE_WORDS = ("grade", "gradient", "slope", "incline", "inclination", "steepness")


def grade_like(header: Sequence[str]) -> list[str]:
    return [name for name in header if any(word in column_key(name) for word in _GRADE_WORDS)]


def log_table(options: TraceOptions, needs_times: bool, text: str, name: str) -> Table:
    """The table under the first row that names a time and, if any row does, a speed or a place."""
    time = options.time_column or "time_s"
    speed = options.speed_column or "speed_mps"
    names = _possible_names(text, name)
    aliases = {
        time: [*filter(TIMES.fits, names), *filter(DATES.fits, names)],
        speed: [*filter(SPEEDS.fits, names)],
        "lat": [*filter(LATITUDES.fits, names), *filter(NORTHINGS.fits, names)],
    }
    aliases = {column: found[:_MOST_NAMES] for column, found in aliases.items()}
    for required in ([time, speed], [time, "lat"], *[["lat"]] * (not needs_times), [time]):
        try:
            # Aliases find the header only: each column is then read by its own name.
            return replace(parse_table(text, name, required, aliases), aliases={})
        except NoHeaderError:
            continue
    raise NoHeaderError(
        f"{name}: no header row names a column '{time}'; a trace needs time_s and speed_mps, "
        "or --time-column and --speed-column to name others"
    )


def _possible_names(text: str, name: str) -> list[str]:
    """The cells near the top that hold letters, split by the separator that most lines have."""
    lines = [line.strip() for line in first_lines(text, name) if line.strip()]
    counts = {mark: sum(mark in line for line in lines) for mark in "\t;|,"}
    usual = next((mark for mark, count in counts.items() if 2 * count > len(lines)), None)
    cells = (cell for line in lines for cell in re.split(f"[{usual or ' ,;|'}\t]", line))
    return [cell for cell in dict.fromkeys(cells) if re.match(r"\W*[^\W\d]", cell)]
