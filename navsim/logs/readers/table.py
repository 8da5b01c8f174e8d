"""Reads a speed trace or a logged trip from a table."""

import math
from dataclasses import replace

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError, warn
from navcore.io.files import PathLike
from navcore.io.tables import Table, column_key
from navcore.io.usage import printable
from navsim.logs.log import Log
from navsim.logs.options import TraceOptions
from navsim.logs.readers import columns
from navsim.logs.readers.clock import clock_seconds
from navsim.logs.readers.columns import Column
from navsim.logs.readers.units import METRES_PER_FOOT, SPEED_IN_MPS, TIME_IN_S
from plant.environment import COLDEST_C, HOTTEST_C, ZERO_C_IN_K

STEEPEST_GRADE = 1.0
_EPOCH_IN_MS = 1e11
"""In seconds, such a time would lie after the year 5000."""
_SHORTEST_STEP_S = 5e-4
_SPEED_UNITS = ", ".join(SPEED_IN_MPS)
_HARMLESS = """
    id index row date soc socpercent *fuel* battery*w *energy* *voltage* *current* *rpm* distance*
    odometer* heading* bearing* course* sat sats satellites *dop *accuracy* heartrate cadence
    heat*w aircon*w packpower* batterykj batterymj battery*wh
"""
"""Columns that follow from the drive rather than shape it, and what a GPS says of its fixes."""


def read_table_log(path: PathLike, options: TraceOptions, needs_relief: bool) -> Log:
    """Grades or heights are read only if `needs_relief`."""
    table = columns.read_log_table(path, options)
    if not len(table):
        raise InputError(f"{path}: has no rows below its header; add the trace")
    time_s, by_clock = row_times(table, options)
    position, in_degrees = _positions(table)
    log = Log(
        str(path),
        np.array(table.lines),
        time_s,
        _speeds(table, options, has_positions=position is not None),
        ambient_c=ambient_c(table),
        position=position,
        in_degrees=in_degrees,
        is_recorded=by_clock or position is not None,
    )
    if needs_relief:
        log = _with_relief(log, table, options)
    _warn_of_unused(table, options, needs_relief)
    return log


def _warn_of_unused(table: Table, options: TraceOptions, needs_relief: bool) -> None:
    """Columns of grades and heights are not named when an option has put them aside."""
    grades = columns.grade_like(table.header)
    heights = [*filter(columns.HEIGHTS.fits, table.header)]
    if options.flat or options.grade_column:
        put_aside, grades = grades + heights, []
    else:
        put_aside = [] if needs_relief else heights
    remedy = ""
    if unused := [name for name in grades if table.header.index(name) not in table.used]:
        step = f"add --grade-column '{printable(unused[0])}'" if needs_relief else "leave out --dem"
        remedy = f"to use the grade, {step}"
    table.warn_of_unused(" ".join([_HARMLESS, *map(column_key, put_aside)]), remedy)


def _with_relief(log: Log, table: Table, options: TraceOptions) -> Log:
    grade = columns.GRADES.find(table, options.grade_column)
    if grade and not options.height_column:
        return replace(log, grade=_grades(table, grade, options))
    height = columns.HEIGHTS.find(table, options.height_column)
    if height is None:
        return log
    in_feet = _unit(table, height, options.height_unit) == "ft"
    heights = table.numbers(height.name, blank=math.nan)
    return replace(log, height_m=heights * (METRES_PER_FOOT if in_feet else 1.0))


def _unit(table: Table, column: Column, asked: str | None) -> str | None:
    if asked and column.unit and asked != column.unit:
        warn(f"{table.name}: '{column.name}' is read in {asked} as asked, not in {column.unit}")
    return asked or column.unit


def row_times(table: Table, options: TraceOptions) -> tuple[Floats, bool]:
    """In seconds, and whether they are a clock's."""
    dates = columns.DATES.find(table)
    column = columns.TIMES.find(table, options.time_column) or dates
    if column is None:
        raise InputError(f"{table.name}: no column holds the time; name it with --time-column")
    texts = table.texts(column.name)
    if ":" in texts[0]:
        days = table.texts(dates.name) if dates and dates != column else None
        seconds = clock_seconds(texts, days, table.where)
        return seconds - seconds[0], True
    times = table.numbers(column.name)
    unit = column.unit or ("ms" if times[0] > _EPOCH_IN_MS else "s")
    seconds = times * TIME_IN_S[unit]
    if column.unit is None and 0 < np.ptp(seconds) < _SHORTEST_STEP_S * (len(times) - 1):
        raise InputError(
            f"{table.name}: the times in '{column.name}' are too close to be seconds, and may be "
            "a spreadsheet's days; format the column as a time, or give seconds"
        )
    since_epoch = seconds[0] > _EPOCH_IN_MS / 1000
    return (seconds - seconds[0] if since_epoch else seconds), bool(since_epoch)


def _speeds(table: Table, options: TraceOptions, has_positions: bool) -> Floats | None:
    column = columns.SPEEDS.find(table, options.speed_column)
    if column is None:
        if has_positions and not options.speed_unit:
            return None
        raise InputError(
            f"{table.name}: no column holds the speed among {', '.join(table.header[:40])}; "
            "call it speed_mps, or name it with --speed-column"
        )
    if unit := _unit(table, column, options.speed_unit):
        return table.numbers(column.name, blank=math.nan) * SPEED_IN_MPS[unit]
    problem = f"{table.name}: the column '{column.name}' does not name its unit"
    if not has_positions or options.speed_column:
        raise InputError(
            f"{problem}; give --speed-unit ({_SPEED_UNITS}), or call it speed_mps or speed_kmh"
        )
    table.texts(column.name)  # so that no second warning names it
    warn(
        f"{problem}, so speeds are taken from the positions, which is coarser; "
        f"to use the column, give --speed-unit ({_SPEED_UNITS})"
    )
    return None


def ambient_c(table: Table) -> Floats | None:
    """A bare `temperature` without a unit may be that of anything, so it is not taken."""
    column = columns.AMBIENTS.find(table)
    if column is None or (column.unit is None and column_key(column.name).startswith("temp")):
        return None
    values = table.numbers(column.name, blank=math.nan)
    in_c = {"°F": (values - 32) / 1.8, "K": values - ZERO_C_IN_K}.get(column.unit or "°C", values)
    impossible = (in_c < COLDEST_C) | (in_c > HOTTEST_C)
    if 2 * impossible.sum() > np.isfinite(in_c).sum():
        raise InputError(
            f"{table.where(int(impossible.argmax()))}, column '{column.name}': the air's "
            f"temperature must be from {COLDEST_C:g} to {HOTTEST_C:g} °C; put its unit in the "
            "column's name, as in ambient_c, ambient_f or ambient_k"
        )
    if impossible.any():
        warn(f"{table.name}: {impossible.sum()} impossible air temperatures are left out")
    return np.where(impossible, math.nan, in_c)


def _grades(table: Table, column: Column, options: TraceOptions) -> Floats:
    texts = table.texts(column.name)
    unit = _unit(table, column, options.grade_unit) or "ratio"
    in_percent = np.array([text.endswith("%") for text in texts])
    if in_percent.any():  # as a spreadsheet shows cells that are formatted so
        rows = [[text.rstrip("% \xa0\u202f")] for text in texts]
        table = replace(table, header=[column.name], rows=rows, used=set())
    values = table.numbers(column.name)
    angles = values if unit == "rad" else np.radians(values)
    grades = {"ratio": values, "percent": values / 100}.get(unit, np.tan(angles.clip(-1.5, 1.5)))
    grades = np.where(in_percent, values / 100, grades)
    too_steep = np.abs(grades) > STEEPEST_GRADE
    if too_steep.any():
        row = int(too_steep.argmax())
        remedy = (
            "if it is in per cent, give --grade-unit percent" if unit == "ratio" else "check it"
        )
        raise InputError(
            f"{table.where(row)}, column '{column.name}': a grade of {texts[row]} "
            f"is steeper than 45 degrees; {remedy}"
        )
    return grades


def _positions(table: Table) -> tuple[Floats | None, bool]:
    """And whether they are longitudes and latitudes."""
    for east, north in (
        (columns.LONGITUDES, columns.LATITUDES),
        (columns.EASTINGS, columns.NORTHINGS),
    ):
        x, y = east.find(table), north.find(table)
        if x and y:
            pairs = np.column_stack([table.numbers(axis.name, blank=math.nan) for axis in (x, y)])
            return pairs, east is columns.LONGITUDES
    return None, False
