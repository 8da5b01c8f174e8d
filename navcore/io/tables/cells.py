"""A table that has been read: its columns as text, or as numbers in the unit that is asked for."""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.io.tables.angles import (
    HEMISPHERES,
    Axis,
    axis_of,
    in_hemisphere,
    parse_degrees,
    shows_degrees,
)
from navcore.io.tables.header import Aliases, Header, column_key
from navcore.io.tables.numerals import decimal_marks, parse_number
from navcore.io.tables.units import COORDINATE, TIME, Units, named_quantity
from navcore.io.usage import Usage, matcher, printable

BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_REMARKS = "note notes comment comments remark remarks description"
_SNIFFED_ROWS, _MOST_ALIKE = 200, 16
_NUMERAL = re.compile(r"[-+\u2212=.,]?\d|=")
_DURATION = re.compile(r"(\d{1,6}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
_HEMISPHERE_COLUMN = re.compile(
    r"(from|to|gps)?(lat|lon|lng|long|latitude|longitude)?"
    r"(ns|ew|we|hemi?|hemisphere|(?<=[tnge])(ref|dir|direction))?(indicator)?\d*"
)
_COMPASS_WORDS = {word: word[0] for word in ("NORTH", "SOUTH", "EAST", "WEST")}


@dataclass(frozen=True)
class Table:
    """A table's cells as text. Columns are found as `Header.matches` says.

    Reading a column marks it as used; asking whether it is there does not. Call `warn_of_unused`
    once all are read.
    """

    name: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    """The line of the file on which each row ends."""
    separator: str
    aliases: Aliases
    used: set[int] = field(default_factory=set)
    """The columns that have been read. Copies made with `dataclasses.replace` share it."""
    units: list[str] = field(default_factory=list)
    """The row of units below the header, if there is one."""
    missed: set[str] = field(default_factory=set)
    """The columns that were asked after, and are not there."""
    from_workbook: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, column: str) -> bool:
        if not (found := self.columns.matches(column)):
            self.missed.add(column)
        elif named_quantity(column) and not self.columns.exact(column):
            # A column `service` that says "express" is no near miss of `service_s`.
            return any(_NUMERAL.match(cell) for index in found[:2] for cell in self._cells(index))
        return bool(found)

    @cached_property
    def columns(self) -> Header:
        return Header(self.header, self.aliases)

    @cached_property
    def filled(self) -> set[int]:
        """The columns that hold any value."""
        empty = set(range(len(self.header)))
        for row in itertools.takewhile(lambda _: empty, self.rows):
            places = (
                range(len(row)) if len(row) < len(empty) else [i for i in empty if i < len(row)]
            )
            empty.difference_update([i for i in places if row[i].lower() not in BLANKS])
        return set(range(len(self.header))) - empty

    def where(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def index(self, column: str) -> int:
        found = self.columns.matches(column)
        if len(found) != 1:
            problem = "more than one column is" if found else "no column is"
            raise InputError(
                f"{self.name}: {problem} named '{column}' among "
                f"{printable(', '.join(self.header[:40]), 1000)}; rename the columns"
            )
        return found[0]

    def texts(self, column: str) -> list[str]:
        self.used.add(index := self.index(column))
        return self._cells(index)

    def numbers(self, column: str, blank: float | None = None) -> Floats:
        """A column of finite numbers. Empty cells take `blank`, or are errors without it.

        A name that ends in a unit, as `payload_kg` does, gets its values in that unit. One that
        ends in x, y, lon or lat may hold degrees and minutes.
        """
        if axis := axis_of(column):
            return self.coordinates(column, axis, blank)
        if (named := named_quantity(column)) is None:
            return self._parsed(column, self.texts(column), blank)
        unit = self._stated_unit(self.index(column), named.units, is_strict=True)
        if unit is None and self.columns.exact(column):
            unit = named.unit
        return self.amounts(column, named.units, unit, named.unit, blank)

    def unit_of(self, column: str, units: Units) -> str | None:
        """As its name, the row of units, or else the first of its cells to have one states it."""
        index = self.index(column)
        first = self.rows[:_SNIFFED_ROWS] if index in self.filled else ()
        in_cells = (units.split_value(row[index])[1] for row in first if index < len(row))
        return self._stated_unit(index, units) or next(filter(None, in_cells), None)

    def amounts(
        self, column: str, units: Units, unit: str | None, into: str, blank: float | None = None
    ) -> Floats:
        """A column's values in the unit `into`. Bare numbers are in `unit`, if that is known."""
        texts = self.texts(column)
        parts = [_duration(text) if units is TIME and ":" in text else None for text in texts]
        pairs = [part or units.split_value(text) for part, text in zip(parts, texts, strict=True)]
        numerals = [numeral for numeral, _ in pairs]
        values = self._parsed(column, numerals, None if blank is None else math.nan)
        by_unit = {each: units.factor(each, into) for each in units.spellings}
        factors = np.array([by_unit.get(own or unit or "", math.nan) for _, own in pairs])
        for row in np.flatnonzero(np.isnan(factors) & (np.abs(values) > 0))[:1].tolist():
            raise InputError(
                f"{self._place(row, column)}: the unit of '{printable(texts[row])}' is not clear; "
                f"call the column {column} and give its values in {into}, or state their unit"
            )
        with np.errstate(over="ignore"):
            converted = values * np.nan_to_num(factors)
        for row in np.flatnonzero(np.isinf(converted))[:1].tolist():
            raise InputError(f"{self._place(row, column)}: '{printable(texts[row])}' is too large")
        return converted if blank is None else np.where(np.isnan(values), blank, converted)

    def coordinates(self, column: str, axis: Axis, blank: float | None = None) -> Floats:
        """Numbers, or degrees and minutes; with their hemisphere, if another column has it."""
        texts, letters = self.texts(column), self._hemispheres(self.index(column), axis)

        def parse(row: int, mark: str | None) -> float:
            value = parse_degrees(texts[row], axis)
            if value is None:
                value = parse_number(texts[row], mark)
            return in_hemisphere(value, letters[row], axis) if letters else value

        return self._parsed(column, texts, blank, parse)

    def is_named_for_degrees(self, column: str) -> bool:
        return bool(re.search("lon|lng|lat", column_key(self.header[self.index(column)])))

    def is_in_degrees(self, column: str) -> bool:
        """Whether its name, its unit or the way its values are written says so."""
        index = self.index(column)
        return bool(
            self.is_named_for_degrees(column)
            or self._stated_unit(index, COORDINATE) == "deg"
            or self._hemispheres(index, axis_of(column) or "longitude")
            or any(map(shows_degrees, self._cells(index)))
        )

    def warn_of_unused(self, harmless: str = "", remedy: str = "") -> None:
        """Name the columns that hold values but were never read, and refuse a misspelt one.

        `harmless` holds patterns with `*`, between spaces, for the `column_key` of those that
        cannot change an answer.
        """
        is_harmless = matcher(f"{_REMARKS} {harmless}")
        missed = sorted(filter(named_quantity, self.missed))
        usage = Usage()
        for index, name in enumerate(self.header):
            is_row_number = index == 0 and not name  # as pandas and R write it
            if index in self.used or is_row_number or is_harmless(column_key(name)):
                continue
            if index in self.filled:
                if meant := self.columns.meant(index, missed):
                    raise InputError(
                        f"{self.name}: there is no column '{printable(name)}' to read; "
                        f"did you mean '{meant}'? Rename it, or delete it"
                    )
                usage.held[(name or f"number {index + 1}",)] = 1
        usage.warn_of_unused(self.name, what="columns not used", remedy=remedy)

    def _cells(self, index: int) -> list[str]:
        return [row[index] if index < len(row) else "" for row in self.rows]

    def _place(self, row: int, column: str) -> str:
        return f"{self.where(row)}, column '{printable(self.header[self.index(column)], 100)}'"

    def _stated_unit(self, index: int, units: Units, is_strict: bool = False) -> str | None:
        name, below = self.header[index], "".join(self.units[index : index + 1])
        in_name, in_row = units.split(name)[1], units.find(below)
        is_unknown = is_strict and not in_row and re.search(r"[^\W\d]", below) and ":" not in below
        if is_unknown or (in_name and in_row and in_name != in_row):
            raise InputError(
                f"{self.name}: the unit '{printable(below)}' does not fit the column "
                f"'{printable(name)}' above it; correct one of them"
            )
        return in_name or in_row

    def _hemispheres(self, index: int, axis: Axis) -> list[str]:
        """The letters of the next column, or else of the only one that can be this column's."""
        fitting = [
            place
            for place, letters in self._hemisphere_columns.items()
            if not {*HEMISPHERES[axis]}.isdisjoint(letters)
        ]
        place = index + 1
        if place not in fitting and len(fitting) == 1:
            is_anothers = fitting[0] > 0 and axis_of(self.header[fitting[0] - 1]) == axis
            place = -1 if is_anothers else fitting[0]
        if place not in self._hemisphere_columns:
            return []
        self.used.add(place)
        return self._hemisphere_columns[place]

    @cached_property
    def _hemisphere_columns(self) -> dict[int, list[str]]:
        named = (
            i
            for i, name in enumerate(self.header)
            if _HEMISPHERE_COLUMN.fullmatch(column_key(name))
        )
        found = {}
        for index in itertools.islice(filter(self.filled.__contains__, named), _MOST_ALIKE):
            cells = ("" if cell.lower() in BLANKS else cell.upper() for cell in self._cells(index))
            letters = [_COMPASS_WORDS.get(cell, cell) for cell in cells]
            if not {*"NSEW"}.isdisjoint(letters):
                found[index] = letters
        return found

    def _parsed(
        self,
        column: str,
        texts: Sequence[str],
        blank: float | None,
        parse: Callable[[int, str | None], float] | None = None,
    ) -> Floats:
        mark, values = self._decimal_mark(texts), np.empty(len(texts))
        for row, text in enumerate(texts):
            try:
                if blank is not None and text.lower() in BLANKS:
                    values[row] = blank
                else:
                    values[row] = parse(row, mark) if parse else parse_number(text, mark)
            except ValueError as error:
                raise InputError(f"{self._place(row, column)}: {error}") from None
        return values

    def _decimal_mark(self, texts: Sequence[str]) -> str | None:
        if self.from_workbook and any("," in text for text in texts):
            # The points in its numbers are ours, and say nothing of a comma that someone typed.
            texts = [text for text in texts if "," in text]
        if marks := decimal_marks(texts):
            return min(marks) if len(marks) == 1 else None
        used = {mark for mark in ".," if any(mark in text for text in texts)}
        if len(used) != 1:
            return None
        # Other columns can show that a mark is a decimal one, but never that it groups thousands:
        # coordinates with points are often pasted beside values with commas.
        if self._table_marks:
            return min(used) if used == self._table_marks else None
        # Semicolons come from places that group thousands with points.
        return "." if used == {"."} and self.separator != ";" else None

    @cached_property
    def _table_marks(self) -> set[str]:
        return decimal_marks(itertools.chain.from_iterable(self.rows))


def _duration(text: str) -> tuple[str, str] | None:
    """In seconds, from hours:minutes:seconds."""
    if not (parts := _DURATION.fullmatch(text)):
        return None
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in parts.groups())
    return f"{(3600 * hours + 60 * minutes + seconds) * 1e6:.0f}e-6", "s"
