"""Finds the time, the speed and the rest among the columns of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from navcore.errors import InputError, suggest
from navcore.io.files import PathLike
from navcore.io.tables import HEADER_SEARCH_ROWS, MAX_BYTES, Table, column_key, parse_table
from navcore.io.text import read_text
from navsim.logs.options import TraceOptions
from navsim.logs.readers.units import (
    DEGREES,
    ENERGY,
    FLOW,
    GRADE,
    HEIGHT,
    POWER,
    SPEED,
    TEMPERATURE,
    TIME,
    VOLUME,
    Units,
)

_HEAD_CHARACTERS, _LONGEST_NAME = 100_000, 60
_QUALIFIERS = (
    "",
    "vehicle",
    "veh",
    "cyc",
    "cycle",
    "road",
    "dyno",
    "obd",
    "gps",
    "target",
    "test",
    "device",
)
"""What may stand beside a quantity's name, in order of preference."""
_OTHER_SPEEDS = {"wind", "air", "limit", "max", "min", "avg", "average", "mean", "vertical", "fan"}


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

    def fits(self, name: str) -> bool:
        stem, unit = self._parts(name)
        return bool(stem or unit) if stem in self._stems else self._fits_loosely(name)

    def _fits_loosely(self, name: str) -> bool:
        """Any name will do that has both a speed and its unit in it: `WLTC speed km/h`."""
        words, unit = self.units.split(name)
        is_speed = self.units is SPEED and unit is not None and bool({*words} & {*self.names})
        return is_speed and not _OTHER_SPEEDS.intersection(words)

    def find(self, table: Table, named: str | None = None) -> Column | None:
        """The column that is `named`, or else the one whose name fits best."""
        if named is not None:
            return self._named(table, named)
        fitting: dict[tuple[bool, int], list[Column]] = {}
        for name in filter(self.fits, table.header):
            stem, unit = self._parts(name)
            place = self._stems.index(stem) if stem in self._stems else len(self._stems)
            fitting.setdefault((unit is None and self.units is SPEED, place), []).append(
                Column(name, unit)
            )
        if not fitting:
            return None
        best = fitting[min(fitting)]
        # The same thing in several units is no ambiguity.
        if len({column.unit for column in best}) < len(best):
            raise InputError(
                f"{table.name}: more than one column holds the {self.label}: "
                f"{', '.join(column.name for column in best)}; keep or name one"
            )
        return best[0]

    @cached_property
    def _stems(self) -> list[str]:
        pairs = [(qualifier, name) for qualifier in _QUALIFIERS for name in self.names]
        return list(dict.fromkeys(stem for a, b in pairs for stem in (a + b, b + a)))

    def _parts(self, name: str) -> tuple[str, str | None]:
        words, unit = self.units.split(name)
        joined = "".join(words)
        if unit and self.units is TIME and joined in _QUALIFIERS[1:]:  # cycSecs
            return "time", unit
        if unit is None:  # the unit may be run together with the name: SPEEDKMH
            for stem in filter(None, self.names):
                if joined.startswith(stem) and (unit := self.units.find(joined[len(stem) :])):
                    return stem, unit
        return joined, unit

    def _named(self, table: Table, named: str) -> Column:
        for name in table.header:
            if column_key(name) == column_key(named):
                return Column(name, self._parts(name)[1])
        for name in table.header:
            stem, unit = self._parts(name)
            if stem == column_key(named):
                return Column(name, unit)
        raise InputError(
            f"{table.name}: there is no column '{named}' for the {self.label}; "
            f"{suggest(named, table.header)}"
        )


_TIME_NAMES = "time t elapsed elapsedtime timeelapsed timestamp datetime timeutc utc timehhmmss"
TIMES = Quantity("time", (*_TIME_NAMES.split(), "secs", "seconds", "sec"), TIME)
DATES = Quantity("date", ("date",), Units({}))
SPEEDS = Quantity("speed", ("speed", "spd", "velocity", "vel", "v", ""), SPEED)
GRADES = Quantity("grade", ("grade",), GRADE)
HEIGHTS = Quantity("height", ("elevation", "altitude", "ele", "elev", "alt", "height", "z"), HEIGHT)
_AIR_NAMES = [
    place + word
    for place in ("ambient", "ambientair", "outside", "outsideair", "air")
    for word in ("", "temperature", "temp")
]
AMBIENTS = Quantity("air temperature", (*_AIR_NAMES, "temperature", "temp"), TEMPERATURE)
LONGITUDES = Quantity("longitude", ("lon", "longitude", "lng", "long"), DEGREES)
LATITUDES = Quantity("latitude", ("lat", "latitude"), DEGREES)
EASTINGS = Quantity("x", ("x", "easting"), Units({"m": "m"}))
NORTHINGS = Quantity("y", ("y", "northing"), Units({"m": "m"}))

_GRADE_WORDS = ("grade", "gradient", "slope", "incline", "inclination", "steepness")


def grade_like(header: Sequence[str]) -> list[str]:
    return [name for name in header if any(word in column_key(name) for word in _GRADE_WORDS)]


def read_log_table(path: PathLike, options: TraceOptions) -> Table:
    """The table under the first row that names a time and, if any row does, a speed or a place."""
    text = read_text(path, MAX_BYTES, "table")
    time = options.time_column or "time_s"
    speed = options.speed_column or "speed_mps"
    names = _possible_names(text)
    aliases = {
        time: [*filter(TIMES.fits, names), "date"],
        speed: [*filter(SPEEDS.fits, names)],
        "lat": [*filter(LATITUDES.fits, names)],
    }
    for required in ([time, speed], [time, "lat"], [time]):
        try:
            # Aliases find the header only: each column is then read by its own name.
            return _with_units_row(
                replace(parse_table(text, str(path), required, aliases), aliases={})
            )
        except InputError as error:
            if "no header row" not in str(error):
                raise
    raise InputError(
        f"{path}: no header row names a column '{time}'; a trace needs time_s and speed_mps, "
        "or --time-column and --speed-column to name others"
    )


def _possible_names(text: str) -> list[str]:
    """The cells near the top that hold letters, split by the separator that most lines have."""
    lines = [line for line in text[:_HEAD_CHARACTERS].split("\n")[:HEADER_SEARCH_ROWS] if line]
    counts = {mark: sum(mark in line for line in lines) for mark in "\t;|,"}
    usual = next((mark for mark, count in counts.items() if 2 * count > len(lines)), None)
    cells = {cell for line in lines for cell in re.split(f"[{usual or ' ,;|'}\t]", line)}
    return [cell for cell in cells if len(cell) < _LONGEST_NAME and re.search("[A-Za-z]", cell)]


def _with_units_row(table: Table) -> Table:
    """Loggers often put the units in a row of their own, below the names."""
    first = table.rows[0] if table.rows else []
    kinds = (SPEED, TIME, GRADE, HEIGHT, TEMPERATURE, POWER, ENERGY, FLOW, VOLUME)
    known = [any(kind.find(cell) for kind in kinds) for cell in first]
    has_numbers = any(re.match(r"[-+.,]?\d[\d.,:]*$", cell) and cell != "1" for cell in first)
    if has_numbers or not (any(known) or "-" in first):
        return table
    header = list(table.header)
    for place, (name, cell) in enumerate(zip(table.header, first, strict=False)):
        if known[place] and not any(kind.split(name)[1] for kind in kinds):
            header[place] = f"{name} {cell}"
    return replace(table, header=header, rows=table.rows[1:], lines=table.lines[1:])
