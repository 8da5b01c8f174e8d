"""Reads tables as people save them: any separator, a title above, a row of units, a workbook."""

import csv
import io
import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from navcore.errors import InputError, warn
from navcore.io.archives import ZIP, read_unpacked
from navcore.io.output.files import PathLike
from navcore.io.tables.angles import axis_of
from navcore.io.tables.cells import Table
from navcore.io.tables.header import Aliases, Header, column_key
from navcore.io.tables.units import is_unit
from navcore.io.tables.workbooks import file_and_sheet, sheet_texts
from navcore.io.text import text_of
from navcore.io.usage import printable
from navcore.limits import Limit

MAX_BYTES = Limit("table_bytes", 256 << 20, "bytes in a table or a log")
MAX_ROWS = Limit("table_rows", 2_000_000, "rows in a table or a log")
MAX_COLUMNS = Limit("table_columns", 16_384, "columns in a table")
HEADER_SEARCH_ROWS = 100
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_SEPARATORS = ",;\t| "
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#+)")
_TOTALS = ("total", "totals", "grandtotal", "sum")
_VALUE = re.compile(r"(?!1$)[-+.,]?\d|.*(?<!WGS)(?<!WGS )\d\d")
_NO_UNIT = re.compile(r"-?|\[.*\]|\(.*\)|(?i:h+:mm(:ss)?)")


class NoHeaderError(InputError):
    """No row names the columns that are needed."""


def read_table(path: PathLike, required: Sequence[str], aliases: Aliases | None = None) -> Table:
    """Read the table whose header is the first row to name all `required` columns.

    In a workbook that is on the one sheet that has such a row, or the one named: `day.xlsx#Jobs`.
    """
    data = read_unpacked(file_and_sheet(str(path))[0], MAX_BYTES, "table", TEXT_SUFFIXES)
    return table_in(data, str(path), lambda text, name: parse_table(text, name, required, aliases))


def table_in(data: bytes, path: str, parse: Callable[[str, str], Table]) -> Table:
    """The table in a file's content. `parse` takes a text, and its name for messages."""
    if not data.startswith(ZIP):
        MAX_ROWS.check(data.count(b"\n") - HEADER_SEARCH_ROWS, path, "split the table")
        return parse(text_of(data, path), path)
    file, wanted = file_and_sheet(path)
    tables, failures = {}, []
    for title, text in sheet_texts(data, file, wanted).items():
        try:
            tables[title] = replace(parse(text, f"{file}#{printable(title)}"), from_workbook=True)
        except NoHeaderError as error:
            failures.append(error)
    tables = {title: table for title, table in tables.items() if len(table)} or tables
    if len(tables) > 1:
        raise InputError(
            f"{file}: the sheets {printable(', '.join(tables), 200)} each hold such a table; "
            f"name one, as in {next(iter(tables.values())).name}"
        )
    if not tables:
        raise failures[0] if failures else InputError(f"{file}: has no visible sheet; show one")
    return next(iter(tables.values()))


def parse_table(
    text: str, name: str, required: Sequence[str], aliases: Aliases | None = None
) -> Table:
    aliases = aliases or {}
    MAX_ROWS.check(text.count("\n") - HEADER_SEARCH_ROWS, name, "split the table")
    separator, header_line, header = _find_header(text, name, required, aliases)
    table = Table(name, header, [], [], separator, aliases)
    needed = {table.columns.matches(column)[0]: column for column in required}
    for line, row in _rows(text, header_line, table):
        if row == header or (table.units and row == table.units):
            continue  # where files were joined
        if row == ["```"]:  # pasted from a chat or a README
            continue
        if row[0].startswith("#") and _is_comment(row, needed, f"{name}, line {line}"):
            continue
        if any(row[len(header) :]):
            raise InputError(
                f"{name}, line {line}: {len(row)} values under {len(header)} column names; "
                "quote values that hold the separator, such as decimal commas"
            )
        if not (table.rows or table.units) and _is_row_of_units(row, header):
            table.units.extend(row)
            continue
        table.rows.append(row)
        table.lines.append(line)
    if len(table) > 1 and _ends_in_totals(replace(table, used=set()), required):
        warn(f"{table.where(len(table) - 1)}: is a row of totals, and is left out")
        del table.rows[-1], table.lines[-1]
    return table


def _ends_in_totals(table: Table, required: Sequence[str]) -> bool:
    """A filling station or a customer may be called Total: it has a position, which is no sum."""
    if not any(column_key(cell) in _TOTALS for cell in table.rows[-1]):
        return False
    try:
        axes = [table.numbers(column, math.nan) for column in required if axis_of(column)]
    except InputError:
        return True
    return any(np.isnan(axis[-1]) for axis in axes) or all(
        math.isclose(axis[-1], np.nansum(axis[:-1]), rel_tol=0.01) for axis in axes
    )


def _is_comment(row: list[str], needed: dict[int, str], where: str) -> bool:
    """A row that begins with # may be that of a name such as #12: then it has its numbers."""
    if _SPREADSHEET_ERROR.fullmatch(row[0]):
        return False
    others = [row[index] if index < len(row) else "" for index in needed if index] or row[1:2]
    if not any(re.match(r"[-+\u2212NSEW.]? ?\d", cell) for cell in others):
        return True
    if needed.get(0, "name") in ("name", "trip"):
        return False
    warn(f"{where}: begins with #, and is left out")
    return True


def _is_row_of_units(row: list[str], header: list[str]) -> bool:
    if any(map(_VALUE.match, row)):
        return False
    cells = [
        cell for cell, name in zip(row, header, strict=False) if "name" not in column_key(name)
    ]
    return any(map(is_unit, cells)) or all(map(_NO_UNIT.fullmatch, row))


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
    for number, line in enumerate(first_lines(text, name), start=1):
        splits = [(sep, cells) for sep in _SEPARATORS if any(cells := _cells(line, sep))]
        for separator, cells in splits:
            columns = Header([cell for cell in set(cells) if not cell[:1].isdigit()], aliases)
            missing = [column for column in required if not columns.matches(column)]
            if not missing and not _is_prose(separator, splits):
                return separator, number, cells
            fewest_missing = min(fewest_missing, missing or fewest_missing, key=len)
    raise NoHeaderError(
        f"{name}: no header row with the column{'s' * (len(fewest_missing) > 1)} "
        f"{', '.join(fewest_missing)}; the table needs {', '.join(required)}"
    )


def first_lines(text: str, name: str) -> Iterator[str]:
    """Those among which the header is sought."""
    for line in itertools.islice(re.finditer(r"(?m)^.*\n?", text), HEADER_SEARCH_ROWS):
        columns = 1 + max(text.count(separator, *line.span()) for separator in _SEPARATORS[:-1])
        MAX_COLUMNS.check(columns, name, "delete those that are not needed")
        yield line[0]


def _is_prose(separator: str, splits: list[tuple[str, list[str]]]) -> bool:
    """Spaces separate columns only where nothing else does: a title may mention their names."""
    return separator == " " and any(len(cells) > 1 for other, cells in splits if other != " ")
