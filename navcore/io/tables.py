"""Reads delimited tables as people save them: any separator, a title above, decimal commas."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.io.files import PathLike
from navcore.io.numerals import decimal_marks, parse_number
from navcore.io.text import read_text
from navcore.io.usage import Usage, matcher
from navcore.limits import Limit

MAX_BYTES = Limit("table_bytes", 256 << 20, "bytes in a table")
MAX_ROWS = Limit("table_rows", 2_000_000, "rows in a table")
HEADER_SEARCH_ROWS = 100
_SEPARATORS = ",;\t| "
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_REMARKS = "note notes comment comments remark remarks description"

Aliases = Mapping[str, Sequence[str]]


def column_key(name: str) -> str:
    """What is left of a column's name when case, spaces and punctuation are ignored."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True)
class Table:
    """A table's cells as text. Columns are found by `column_key`.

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

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, column: str) -> bool:
        return bool(_matches(self._columns, column, self.aliases))

    def where(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def texts(self, column: str) -> list[str]:
        found = _matches(self._columns, column, self.aliases)
        if len(found) != 1:
            problem = "more than one column is" if found else "no column is"
            raise InputError(
                f"{self.name}: {problem} named '{column}' among {', '.join(self.header[:40])}; "
                "rename the columns"
            )
        self.used.add(found[0])
        return self._cells(found[0])

    def warn_of_unused(self, harmless: str = "", remedy: str = "") -> None:
        """Name the columns that hold values but were never read.

        `harmless` holds patterns with `*`, between spaces, for the `column_key` of those that
        cannot change an answer.
        """
        is_harmless = matcher(f"{_REMARKS} {harmless}")
        usage = Usage()
        for index, name in enumerate(self.header):
            is_row_number = index == 0 and not name  # as pandas and R write it
            if index in self.used or is_row_number or is_harmless(column_key(name)):
                continue
            if any(cell.lower() not in _BLANKS for cell in self._cells(index)):
                usage.held[(name or f"number {index + 1}",)] = 1
        usage.warn_of_unused(self.name, what="columns not used", remedy=remedy)

    def _cells(self, index: int) -> list[str]:
        return [row[index] if index < len(row) else "" for row in self.rows]

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        return _by_key(self.header)

    def numbers(self, column: str, blank: float | None = None) -> Floats:
        """A column of finite numbers. Empty cells take `blank`, or are errors without it."""
        texts = self.texts(column)
        mark = self._decimal_mark(texts)
        values = np.empty(len(texts))
        for row, text in enumerate(texts):
            try:
                is_blank = blank is not None and text.lower() in _BLANKS
                values[row] = blank if is_blank else parse_number(text, mark)
            except ValueError as error:
                raise InputError(f"{self.where(row)}, column '{column}': {error}") from None
        return values

    def _decimal_mark(self, texts: list[str]) -> str | None:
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


def _by_key(header: Sequence[str]) -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for index, cell in enumerate(header):
        columns.setdefault(column_key(cell), []).append(index)
    return columns


def _matches(columns: Mapping[str, list[int]], column: str, aliases: Aliases) -> list[int]:
    keys = map(column_key, (column, *aliases.get(column, ())))
    return next((columns[key] for key in keys if key in columns), [])


def read_table(path: PathLike, required: Sequence[str], aliases: Aliases | None = None) -> Table:
    """Read the table whose header is the first row to name all `required` columns."""
    return parse_table(read_text(path, MAX_BYTES, "table"), str(path), required, aliases)


def parse_table(
    text: str, name: str, required: Sequence[str], aliases: Aliases | None = None
) -> Table:
    aliases = aliases or {}
    MAX_ROWS.check(text.count("\n") - HEADER_SEARCH_ROWS, name, "split the table")
    separator, header_line, header = _find_header(text, name, required, aliases)
    table = Table(name, header, [], [], separator, aliases)
    for line, row in _rows(text, header_line, table):
        if row == header or row[0].startswith("#") > (len(row) == len(header)):
            continue  # the header again, where files were joined, or a comment
        if any(row[len(header) :]):
            raise InputError(
                f"{name}, line {line}: {len(row)} values under {len(header)} column names; "
                "quote values that hold the separator, such as decimal commas"
            )
        table.rows.append(row)
        table.lines.append(line)
    return table


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = (line.strip() for line in lines) if separator == " " else lines
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict):
        yield [cell.strip() for cell in row]


def _rows(text: str, skip: int, table: Table) -> Iterator[tuple[int, list[str]]]:
    """The rows after the first `skip` lines that hold anything, with their line numbers."""
    held: list[str] = []

    def lines() -> Iterator[str]:
        # With one more line, a quote left open on the last one also spans several.
        for line in itertools.chain(itertools.islice(io.StringIO(text), skip, None), "\n"):
            held.append(line)
            yield line

    done = skip
    try:
        for cells in _split(lines(), table.separator):
            if len(held) > 1:
                _check_quoted_lines(held, table)
            done += len(held)
            held.clear()
            if any(cells):
                yield done, cells
    except csv.Error as error:
        problem = "a quote is not closed on this line" if len(held) > 1 else error
        raise InputError(f"{table.name}, line {done + 1}: {problem}; check its quotes") from None


def _check_quoted_lines(lines: list[str], table: Table) -> None:
    """A value may span lines, but a stray quote must not swallow the rows below it."""
    list(_split(lines, table.separator, strict=True))
    if {line.count(table.separator) for line in lines} == {len(table.header) - 1}:
        raise csv.Error("each line is a whole row")


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(_split([line], separator), [])
    except csv.Error:  # a value of enormous length
        return []


def _find_header(
    text: str, name: str, required: Sequence[str], aliases: Aliases
) -> tuple[str, int, list[str]]:
    fewest_missing = list(required)
    lines = itertools.islice(io.StringIO(text), HEADER_SEARCH_ROWS)
    for number, line in enumerate(lines, start=1):
        splits = [(sep, cells) for sep in _SEPARATORS if any(cells := _cells(line, sep))]
        for separator, cells in splits:
            columns = _by_key(cells)
            missing = [column for column in required if not _matches(columns, column, aliases)]
            if not missing and not _is_prose(separator, splits):
                return separator, number, cells
            fewest_missing = min(fewest_missing, missing or fewest_missing, key=len)
    raise InputError(
        f"{name}: no header row with the column{'s' * (len(fewest_missing) > 1)} "
        f"{', '.join(fewest_missing)}; the table needs {', '.join(required)}"
    )


def _is_prose(separator: str, splits: list[tuple[str, list[str]]]) -> bool:
    """Spaces separate columns only where nothing else does: a title may mention their names."""
    return separator == " " and any(len(cells) > 1 for other, cells in splits if other != " ")
