"""Reads the sheets of an Excel workbook through openpyxl, as the text of a CSV file each."""

import csv
import io
import itertools
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from navcore.errors import InputError, NavsimError, suggest
from navcore.io.archives import archive_errors, check_inflation
from navcore.io.usage import printable
from navcore.jobs import current_job
from navcore.limits import Limit

MAX_BYTES = Limit("workbook_bytes", 128 << 20, "bytes in a workbook, unzipped")
MAX_CELLS = Limit("workbook_cells", 10_000_000, "cells in a workbook, empty ones included")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_NAMES_A_SHEET = re.compile(r"(?i)(.*\.xls[xm])#(.+)")


def file_and_sheet(name: str) -> tuple[str, str | None]:
    """`day.xlsx#Jobs` names a sheet."""
    named = _NAMES_A_SHEET.fullmatch(name)
    return (named[1], named[2]) if named else (name, None)


def sheet_texts(data: bytes, name: str, wanted: str | None) -> dict[str, str]:
    """By title: the `wanted` sheet, or else all that are visible. A line is a row."""
    with archive_errors(name), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                f"{name}: is an archive, but no Excel workbook; save it as .xlsx or CSV"
            )
        size_bytes = sum(member.file_size for member in archive.infolist())
    MAX_BYTES.check(size_bytes, name, "save the sheet as CSV")
    check_inflation(size_bytes, len(data), name)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions
            return _texts(data, name, wanted)
    except NavsimError:
        raise
    except Exception as error:  # openpyxl lets out whatever a damaged part leads to
        cause = printable(str(error), 100)
        raise InputError(f"{name}: the workbook cannot be read ({cause}); save it again") from None


def _texts(data: bytes, name: str, wanted: str | None) -> dict[str, str]:
    from openpyxl import load_workbook

    written, computed = (
        load_workbook(io.BytesIO(data), read_only=True, data_only=values, keep_links=False)
        for values in (False, True)
    )
    titles = [sheet.title for sheet in written.worksheets if sheet.sheet_state == "visible"]
    if wanted is not None:
        titles = [title for title in written.sheetnames if title.casefold() == wanted.casefold()]
        if not titles:
            raise InputError(
                f"{name}: has no sheet '{printable(wanted)}'; {suggest(wanted, written.sheetnames)}"
            )
    texts, cells, most_cells, job = {}, 0, MAX_CELLS.value, current_job()
    for title in titles:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        for count, row in _rows(written[title], computed[title]):
            if (cells := cells + count) > most_cells:
                MAX_CELLS.check(cells, name, "clear the cells beyond the table")
            job.check()
            writer.writerow(row)
        texts[title] = text.getvalue()
    return texts


def _rows(written: Any, computed: Any) -> Iterator[tuple[int, list[str]]]:
    """How many cells each row spans, and its values. Only formulas need the second reading."""
    # The stated dimensions are often wrong, and every row would be padded to them.
    written.reset_dimensions()
    computed.reset_dimensions()
    results, taken = computed.iter_rows(), 0
    merged, carried = _merged_down(written), dict[int, tuple[str, int]]()
    for number, row in enumerate(written.iter_rows()):
        shown = row
        if any(cell.data_type == "f" for cell in row):
            shown, taken = next(itertools.islice(results, number - taken, None)), number + 1
        texts = [
            "" if source.value is None else _text(cell, source)
            for cell, source in zip(shown, row, strict=True)
        ]
        while texts and not texts[-1]:
            texts.pop()
        carried = {column: held for column, held in carried.items() if held[1] >= number}
        for column, (text, _) in carried.items() if texts else ():
            texts += [""] * (column + 1 - len(texts))
            texts[column] = text
        if number in merged and any(text[-1:].isdigit() for text in texts):  # not a header
            carried |= {c: (texts[c], last) for c, last in merged[number] if c < len(texts)}
        yield max(len(row), len(texts), 1) + len(carried), texts


def _merged_down(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By their first row, the column and last row of cells that are merged over several rows.

    Only the first holds the value that all show. openpyxl does not stream them."""
    from openpyxl.utils import range_boundaries

    with sheet._get_source() as source:
        ranges = _MERGED.findall(source.read())
    found = defaultdict(list)
    for column, first, _, last in (range_boundaries(each.decode()) for each in ranges):
        if column and first and last and last > first:
            found[first - 1].append((column - 1, last - 1))
    return dict(found)


def _text(cell: Any, source: Any) -> str:
    value = cell.value
    if value is None:  # a formula that was never worked out must not pass for an empty cell
        return "" if cell.data_type == "str" else str(source.value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return " ".join(str(value).split())
    is_percent = "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format or "")
    digits = f"{100 * value:.15g}" if is_percent else repr(value).removesuffix(".0")
    # With three decimals, its point could be taken for a mark between thousands.
    return digits + "0" * (digits[-4:-3] == "." and "e" not in digits) + "%" * is_percent
