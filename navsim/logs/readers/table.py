"""Reads a speed trace or a logged trip from a table."""

import math
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError, warn
from navcore.io.tables.cells import BLANKS, Table
from navcore.io.tables.header import column_key
from navcore.io.tables.reader import table_in
from navcore.io.tables.units import SPEED, Units
from navcore.io.usage import printable
from navsim.logs.log import Faults, Log, Track
from navsim.logs.options import TraceOptions
from navsim.logs.readers import columns
from navsim.logs.readers.columns import Column
from navsim.logs.readers.table_times import row_times
from navsim.logs.readers.units import DEGREES, GRADE, HEIGHT, TEMPERATURE
from plant.environment import COLDEST_C, HOTTEST_C, ZERO_C_IN_K

STEEPEST_GRADE = 1.0
_SPEED_UNITS = ", ".join(SPEED.sizes)
_NO_FIX = {"nofix", "v", "void", "invalid", "false", "no"}
_OFF = {"0", "off", "false", "no"}
_HARMLESS = """
    id index row date soc socpercent *fuel* battery*w *energy* *voltage* *current* *rpm* distance*
    odometer* heading* bearing* course* sat sats satellites *dop *accuracy* heartrate cadence
    heat*w aircon*w packpower* batterykj batterymj battery*wh nsat* rcr tag vox provider address
    *dilution* geoidheight ageofdgpsdata dgpsid annotation activity battery batterycharging
    *date *time *timestamp* timeoffset profilename fixmode valid driver*
"""
"""Columns that follow from the drive rather than shape it, and what a GPS says of its fixes."""


def read_table_tracks(
    data: bytes,
    name: str,
    options: TraceOptions,
    needs_relief: bool,
    needs_times: bool,
    needs_load: bool,
) -> list[Log]:
    """Grades or heights are read only if `needs_relief`, and speeds only if `needs_times`."""
    if data[:16].isascii() and b"\0" not in data[:16] and not data.startswith(b"PK"):
        data = data.replace(b"\0", b"")  # loggers pad their cells, and the end of the file
    table = table_in(data, name, partial(columns.log_table, options, needs_times))
    if not len(table):
        raise InputError(f"{name}: has no rows below its header; add the trace")
    faults = Faults()
    table = _without_cut_row(table, faults)
    position, in_degrees = _positions(table)
    timed = row_times(table, options, is_optional=not needs_times and position is not None)
    time_s, has_clock = timed or (np.arange(len(table), dtype=float), False)
    is_recorded = has_clock or position is not None
    log = Log(
        table.name,
        np.array(table.lines),
        time_s,
        _speeds(table, options, position is not None, needs_times),
        ambient_c=ambient_c(table),
        position=position,
        in_degrees=in_degrees,
        is_recorded=is_recorded,
        has_clock=has_clock,
        has_times=timed is not None,
        table=table,
        faults=faults,
    )
    if needs_relief:
        log = _with_relief(log, table, options)
    tracks = _by_track(_with_status(log, table), table, options)
    if needs_load and "payload_kg" in table:
        table.texts("payload_kg")  # the caller reads it, so no warning is to name it
    _warn_of_unused(table, options, needs_relief)
    return tracks


def _without_cut_row(table: Table, faults: Faults) -> Table:
    """A logger that loses its power stops in the middle of a row."""
    lengths = list(map(len, table.rows[-10:]))
    if len(lengths) < 10 or lengths[-1] >= min(lengths[:-1]):
        return table
    faults.add("a row that is cut short is left out", f"line {table.lines[-1]}")
    return replace(table, rows=table.rows[:-1], lines=table.lines[:-1])


def _with_status(log: Log, table: Table) -> Log:
    """Without what a receiver says when it has no fix, and with the state of the ignition."""
    if log.position is not None and (column := columns.VALIDITY.find(table)):
        keys = list(map(column_key, table.texts(column.name)))
        lost = np.isin(keys, [*_NO_FIX, *["0"] * (len({*keys}) > 1)])
        if not lost.all():
            log.count_faults(lost, "a row without a fix is left out")
            log = log.rows(~lost)
    if column := columns.IGNITION.find(table):
        is_off = np.isin(list(map(column_key, table.texts(column.name))), list(_OFF))
        is_off = is_off[np.searchsorted(table.lines, log.lines)]
        # A tracker whose wire is not connected says off all the time.
        log = replace(log, is_off=is_off) if not is_off.all() else log
    return log


def _by_track(log: Log, table: Table, options: TraceOptions) -> list[Log]:
    found = columns.VEHICLES.find(table, options.track_column), columns.TRIPS.find(table)
    labels = [
        _labels(table, column, is_named) if column else [""] * len(table)
        for column, is_named in zip(found, (bool(options.track_column), False), strict=True)
    ]
    numbers: dict[Track, int] = {}
    of_rows = [numbers.setdefault(Track(*pair), len(numbers)) for pair in zip(*labels, strict=True)]
    return log.by_track(np.array(of_rows)[np.searchsorted(table.lines, log.lines)], list(numbers))


def _labels(table: Table, column: Column, is_named: bool) -> list[str]:
    """A label may stand only in the first of its rows. `track` may also be the heading."""
    labels = table.texts(column.name)
    is_measured = any("." in text and text.replace(".", "").isdigit() for text in labels)
    if column_key(column.name) == "track":  # then each label has one run of rows
        is_measured |= len(list(groupby(filter(None, labels)))) > len({*labels} - {""})
    if not is_named and (is_measured or 2 * len(set(labels)) > len(labels) + 2):
        return [""] * len(labels)
    last = next((text for text in labels if text.lower() not in BLANKS), "")
    return [last := last if text.lower() in BLANKS else text for text in labels]


def _warn_of_unused(table: Table, options: TraceOptions, needs_relief: bool) -> None:
    """Columns of grades and heights are not named when an option has put them aside."""
    grades = columns.grade_like(table.header)
    heights = [*filter(columns.HEIGHTS.fits, table.header)]
    if options.flat or options.grade_column:
        put_aside, grades = grades + heights, []
    else:
        put_aside = [] if needs_relief else heights
    remedy = ""
    used = {table.header[index] for index in table.used}
    if unused := [name for name in grades if name not in used]:
        step = f"add --grade-column '{printable(unused[0])}'" if needs_relief else "leave out --dem"
        remedy = f"to use the grade, {step}"
    aside = set(put_aside)
    table.used.update(index for index, name in enumerate(table.header) if name in aside)
    table.warn_of_unused(_HARMLESS, remedy)


def _with_relief(log: Log, table: Table, options: TraceOptions) -> Log:
    grade = columns.GRADES.find(table, options.grade_column)
    if grade and not options.height_column:
        return replace(log, grade=_grades(table, grade, options))
    height = columns.HEIGHTS.find(table, options.height_column)
    if height is None:
        return log
    unit = _unit(table, height, options.height_unit) or "m"
    return replace(log, height_m=table.amounts(height.name, HEIGHT, unit, "m", math.nan))


def _unit(table: Table, column: Column, asked: str | None) -> str | None:
    if asked and column.unit and asked != column.unit:
        warn(f"{table.name}: '{column.name}' is read in {asked} as asked, not in {column.unit}")
    return asked or column.unit


def plain_numbers(table: Table, column: Column, units: Units) -> Floats:
    """In the column's own unit; NaN where there is none."""
    unit = column.unit or next(iter(units.spellings))
    return table.amounts(column.name, units, unit, unit, math.nan)


def _speeds(
    table: Table, options: TraceOptions, has_positions: bool, is_needed: bool
) -> Floats | None:
    column = columns.SPEEDS.find(table, options.speed_column)
    if column is None:
        if (has_positions and not options.speed_unit) or not is_needed:
            return None
        names = printable(", ".join(table.header), 600)
        raise InputError(
            f"{table.name}: no column holds the speed among {names}; "
            "call it speed_mps, or name it with --speed-column"
        )
    if unit := _unit(table, column, options.speed_unit):
        return table.amounts(column.name, SPEED, unit, "m/s", math.nan)
    if not is_needed:
        table.texts(column.name)
        return None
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
    values = plain_numbers(table, column, TEMPERATURE)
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
    if unit in GRADE.sizes:
        # A spreadsheet shows % only in the cells that are formatted so; others hold plain ratios.
        is_shown = not options.grade_unit and not GRADE.split(column.name)[1] and not table.units
        grades = table.amounts(column.name, GRADE, "ratio" if is_shown else unit, "ratio")
    else:
        angles = table.amounts(column.name, GRADE, unit, unit)
        grades = np.tan((angles if unit == "rad" else np.radians(angles)).clip(-1.5, 1.5))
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
            lon = table.coordinates(x.name, "longitude", math.nan)
            pairs = np.column_stack([lon, table.coordinates(y.name, "latitude", math.nan)])
            if east is columns.LONGITUDES or table.is_in_degrees(x.name):
                return _in_degrees(pairs, y), True
            return pairs, False
    return None, False


def _in_degrees(pairs: Floats, latitudes: Column) -> Floats:
    """Numbers too large for degrees are NMEA's 4807.038 for 48° 7.038', or FIT's semicircles."""
    if latitudes.unit and latitudes.unit != "deg":
        return pairs * DEGREES.sizes[latitudes.unit]
    sizes = np.abs(pairs[np.isfinite(pairs).all(axis=1) & pairs.any(axis=1)])
    if not len(sizes) or (np.median(sizes, axis=0) <= (360, 90)).all():
        return pairs
    if ((sizes <= (18_000, 9_000)) & (sizes % 100 < 60)).all(axis=1).mean() > 0.95:
        degrees, minutes = np.divmod(np.abs(pairs), 100)
        return np.sign(pairs) * (degrees + minutes / 60)
    is_from_fit = column_key(latitudes.name) == "positionlat"
    return pairs * DEGREES.sizes["semicircles"] if is_from_fit else pairs
