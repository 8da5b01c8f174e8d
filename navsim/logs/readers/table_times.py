"""The times of a table's rows: counted, a clock's, or since 1970."""

import math
import re

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.io.tables.cells import BLANKS, Table
from navcore.io.tables.header import column_key
from navcore.io.tables.units import TIME
from navsim.logs.options import TraceOptions
from navsim.logs.readers import clock, columns
from navsim.logs.readers.columns import Column

SINCE_1970_S = 1e8
"""Counted times stay far below this, which is in 1973."""
_SHORTEST_STEP_S = 5e-4


def row_times(table: Table, options: TraceOptions, is_optional: bool) -> tuple[Floats, bool] | None:
    """In seconds, and whether they are a clock's."""
    dates = columns.DATES.find(table)
    column = columns.TIMES.find(table, options.time_column) or dates
    if column is None:
        if is_optional:
            return None
        raise InputError(f"{table.name}: no column holds the time; name it with --time-column")
    texts = table.texts(column.name)
    days = table.texts(dates.name) if dates and dates != column else None
    if clock.is_clock(next((text for text in texts if text.lower() not in BLANKS), "")):
        return clock.clock_seconds(texts, days, table.where), True
    unit = column.unit or "s"
    seconds = table.amounts(column.name, TIME, unit, "s", math.nan)
    if np.isnan(seconds).all():
        return None if is_optional else (seconds, False)
    if column.unit is None:
        return _without_unit(table, column, seconds, days)
    return seconds, _usual(seconds) > SINCE_1970_S


def _usual(times: Floats) -> float:
    """A low one, but not those of a clock that was not yet set."""
    return float(np.nanquantile(times, 0.25, method="lower"))


def _without_unit(
    table: Table, column: Column, values: Floats, days: list[str] | None
) -> tuple[Floats, bool]:
    if (usual := _usual(values)) > SINCE_1970_S:
        # Seconds until the year 5138, and past that the first finer unit that gives such a time.
        return values / 1000 ** max(0, math.ceil(math.log(usual / 1e11, 1000))), True
    as_clock_s = clock.packed_seconds(values)
    if as_clock_s is not None and _is_packed(table, column, values, as_clock_s, days is not None):
        midnights = [f"{day} 00:00:00" for day in days or [""] * len(values)]
        return clock.with_dates(as_clock_s, midnights, table.where), True
    if 0 < np.nanmax(values) - np.nanmin(values) < _SHORTEST_STEP_S * (len(values) - 1):
        raise InputError(
            f"{table.name}: the times in '{column.name}' are too close to be seconds, and may be "
            "a spreadsheet's days; format the column as a time, or give seconds"
        )
    return values, False


def _is_packed(
    table: Table, column: Column, values: Floats, as_clock_s: Floats, has_dates: bool
) -> bool:
    """Whether the numbers are HHMMSS."""
    is_padded = any(re.match(r"0\d{5}\b", text) for text in table.texts(column.name))
    if is_padded or re.search("hhmm|utc", column_key(column.name)):
        return True
    found = clock.is_packed(values, as_clock_s)
    if found is None and not has_dates:
        raise InputError(
            f"{table.name}: the times in '{column.name}' may be seconds, or hours, minutes and "
            "seconds run together; call the column time_s or time_hhmmss"
        )
    return found is not False or (has_dates and bool(np.nanmin(values) >= 10_000))
