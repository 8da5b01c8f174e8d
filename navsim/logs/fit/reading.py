"""Reads what trips were measured to take: from their logs, or from a table of totals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError, warn
from navcore.io.output.files import PathLike
from navcore.io.tables.reader import Table, read_table
from navcore.io.tables.units import ENERGY, POWER
from navcore.io.usage import printable
from navcore.limits import Limit
from navsim.logs.fit.trips import MeasuredTrip, Unit
from navsim.logs.log import Log
from navsim.logs.options import TraceOptions
from navsim.logs.ordering import chosen_tracks
from navsim.logs.readers.columns import Column, Quantity
from navsim.logs.readers.table import ambient_c, plain_numbers
from navsim.logs.readers.units import FLOW, VOLUME
from navsim.logs.reading import TraceReader
from navsim.logs.screening import LONGEST_DROPOUT_S
from navsim.logs.trace import Trace

MAX_TRIPS = Limit("fit_trips", 2000, "trips in a fit")
RESET_STEPS = 10
"""A counter that leaps by this many usual steps, to near 0, has been reset."""
LEAST_SWINGS, LEAST_FALLS, MOST_PER_S = 6, 0.25, 0.05
"""Of amounts that are each row's own: their way up and down over their range, the share of their
changes that go either way, and their mean in kWh or litres a second (180 kW)."""

_LITRES_PER_GALLON = 3.785411784
_IN_KWH_OR_L = {
    "kWh": 1.0, "Wh": 1e-3, "kJ": 1 / 3600, "MJ": 1 / 3.6, "L": 1.0, "gal": _LITRES_PER_GALLON,
}  # fmt: skip
_PER_SECOND = {
    "kW": 1 / 3600, "W": 1 / 3.6e6, "L/h": 1 / 3600, "gal/h": _LITRES_PER_GALLON / 3600,
    "mL/s": 1e-3,
}  # fmt: skip
_FUEL_AMOUNT = Quantity("fuel", ("fuel", "fuelused", "fuelconsumed", "totalfuel"), VOLUME)
_ENERGY_AMOUNT = Quantity(
    "energy", ("energy", "battery", "batteryenergy", "energyused", "totalenergy"), ENERGY
)
_MEASUREMENTS: tuple[tuple[Quantity, Unit], ...] = (
    (Quantity("fuel rate", ("fuel", "fuelrate", "fuelflow", "enginefuelrate"), FLOW), "l"),
    (_FUEL_AMOUNT, "l"),
    (Quantity("battery power", ("battery", "batterypower", "packpower"), POWER), "kwh"),
    (_ENERGY_AMOUNT, "kwh"),
)
"""In order of preference."""
_TRIP_NAMES = {"trip": ("log", "file", "name")}
_ONLY_DESCRIBE = "id date area weather driver route distance* duration* *kwh *kj height*"


@dataclass(frozen=True)
class _Total:
    amount: float
    unit: Unit
    payload_kg: float
    ambient_c: float


def read_measured_trips(
    logs: Sequence[PathLike],
    options: TraceOptions | None = None,
    totals: PathLike | None = None,
    **reading: Any,
) -> list[MeasuredTrip]:
    """A log has `battery_kw`, `energy_kwh` or `fuel_l`, unless the table `totals` has a row for it.

    Each vehicle or trip of a table that has several is a trip of its own. Keywords are those of
    `read_trace`.
    """
    MAX_TRIPS.check(len(logs), "fit", "give a sample of them")
    if len({Path(log).resolve() for log in logs}) < len(logs):
        raise InputError("a log is given twice, so it could not be held out; give each once")
    given = _read_totals(totals) if totals else {}
    trips = []
    for path in logs:
        reader = TraceReader(path, options, needs_load=True, **reading)
        names = Path(path).name.casefold(), Path(path).name.split(".")[0].casefold()
        total = next(
            (given[name] for name in (*names, Path(path).stem.casefold()) if name in given), None
        )
        loads_kg = _logged_loads_kg(reader.tracks[0].table)
        if total:
            log = reader.log(chosen_tracks(reader.tracks, reader.options.track))
            trips.append(_loaded(_with_total(reader.trace(log), total), log, loads_kg))
        else:
            trips += _of_tracks(reader, totals, loads_kg)
        MAX_TRIPS.check(len(trips), "fit", "give a sample of them")
    return trips


def _with_total(trace: Trace, total: _Total) -> MeasuredTrip:
    if not math.isnan(total.ambient_c) and trace.ambient_c is None:
        trace = replace(trace, ambient_c=np.full(len(trace.time_s), total.ambient_c))
    payload_kg = None if math.isnan(total.payload_kg) else total.payload_kg
    return MeasuredTrip.of_total(trace, total.amount, total.unit, payload_kg)


def _logged_loads_kg(table: Table | None) -> dict[int, float]:
    """By line, for the rows that have one."""
    if table is None or "payload_kg" not in table:
        return {}
    pairs = zip(table.lines, table.numbers("payload_kg", math.nan).tolist(), strict=True)
    return {line: kg for line, kg in pairs if not math.isnan(kg)}


def _loaded(trip: MeasuredTrip, log: Log, loads_kg: Mapping[int, float]) -> MeasuredTrip:
    """With its log's load, unless it has one. A load holds until the next that is logged."""
    if trip.payload_kg is not None or not loads_kg:
        return trip
    logged_kg = np.array([loads_kg.get(line, math.nan) for line in log.lines.tolist()])
    if not (known := np.isfinite(logged_kg)).any():
        return trip
    logged_kg, trace = logged_kg[known], trip.trace
    if np.ptp(logged_kg) == 0:
        return replace(trip, payload_kg=float(logged_kg[0]))
    latest = np.searchsorted(log.time_s[known], trace.time_s[:-1], "right") - 1
    steps_m = np.diff(trace.time_s) * (trace.speed_mps[1:] + trace.speed_mps[:-1]) / 2
    weights = (steps_m * ~trace.paused[1:]).clip(1e-9)
    mean_kg = float(np.average(logged_kg[latest.clip(0)], weights=weights))
    warn(
        f"{log.name}: its payload_kg changes, and is taken as {mean_kg:,.0f} kg, the mean over the "
        "distance; for a closer fit, make a trip of each load"
    )
    return replace(trip, payload_kg=mean_kg)


def _measurement(
    table: Table, among: Sequence[tuple[Quantity, Unit]]
) -> tuple[Column, Floats, Unit] | None:
    """The best column that names its unit and has a number in it, with its values."""
    for quantity, unit in among:
        if column := quantity.find(table, needs_unit=True):
            values = plain_numbers(table, column, quantity.units)
            if np.isfinite(values).any():
                return column, values, unit
    return None


def _read_totals(path: PathLike) -> dict[str, _Total]:
    """By the log's name, without its folder."""
    table = read_table(path, ["trip"], _TRIP_NAMES)
    found = _measurement(table, [(_FUEL_AMOUNT, "l"), (_ENERGY_AMOUNT, "kwh")])
    if found is None:
        raise InputError(f"{path}: has no totals; add a column energy_kwh or fuel_l")
    column, amounts, unit = found
    blank = np.full(len(table), math.nan)
    payloads_kg = table.numbers("payload_kg", math.nan) if "payload_kg" in table else blank
    airs_c = blank if (logged_c := ambient_c(table)) is None else logged_c
    totals: dict[str, _Total] = {}
    for row, text in enumerate(table.texts("trip")):
        name, amount = PureWindowsPath(text).name.casefold(), amounts[row]
        if name in totals:
            raise InputError(f"{table.where(row)}: '{text}' has a total already; keep one row")
        if not math.isnan(amount):
            amount *= _IN_KWH_OR_L[str(column.unit)]
            totals[name] = _Total(amount, unit, payloads_kg[row], airs_c[row])
    table.warn_of_unused(_ONLY_DESCRIBE)
    return totals


def _of_tracks(
    reader: TraceReader, totals: PathLike | None, loads_kg: Mapping[int, float]
) -> list[MeasuredTrip]:
    tracks, wanted = reader.tracks, reader.options.track
    name, table = tracks[0].name, tracks[0].table
    if table is None or (found := _measurement(table, _MEASUREMENTS)) is None:
        other = f"give it a row in {totals}" if totals else "list each trip's total with --totals"
        raise InputError(
            f"{name}: has no measurement to fit; add a column battery_kw, energy_kwh or fuel_l "
            f"(a running total, or the trip's total), or {other}"
        )
    column, values, unit = found
    lines, trips = np.array(table.lines), []
    tracks = chosen_tracks(tracks, wanted) if wanted else tracks
    MAX_TRIPS.check(len(tracks), name, "give a sample of them")
    for track in tracks:
        if len(tracks) > 1:
            track = replace(track, name=f"{name}#{printable(str(track.track))}")
            own = values[np.searchsorted(lines, track.lines)]
            if len(own) < 2 or np.isnan(own).all():
                warn(f"{track.name}: has no measurement or only one row, and is left out")
                continue
        log = reader.log([track])
        own = values[np.searchsorted(lines, log.lines)]
        trips.append(_loaded(_of_log(reader.trace(log), log, own, column, unit), log, loads_kg))
    return trips


def _of_log(trace: Trace, log: Log, values: Floats, column: Column, unit: Unit) -> MeasuredTrip:
    """`values` has one for each row of the log."""
    if not (known := np.isfinite(values)).any():
        raise InputError(
            f"{log.name}: its measurements are all in rows that are left out; check it"
        )
    time_s, values = log.time_s[known], values[known]
    if column.unit in _PER_SECOND:
        return _of_rates(trace, time_s, values * _PER_SECOND[column.unit], unit)
    values = values * _IN_KWH_OR_L[str(column.unit)]
    if np.ptp(values) == 0:
        return MeasuredTrip.of_total(trace, float(values[0]), unit)
    if _is_each_rows_own(time_s, values):
        warn(f"{log.name}: its measurement is no running total, so it is taken as each row's own")
        steps_s = np.diff(log.time_s, prepend=2 * log.time_s[0] - log.time_s[1])
        return _of_rates(trace, time_s, values / steps_s[known], unit)
    return _of_counter(trace, time_s, values, unit)


def _is_each_rows_own(time_s: Floats, amounts: Floats) -> bool:
    """Such amounts rise and fall near zero over and over, and each is small enough for one step.
    A counter that is reset now and then swings too, but seldom falls."""
    changes, span = np.diff(amounts), np.ptp(amounts)
    falls = np.count_nonzero(changes < 0) / np.count_nonzero(changes)
    swings = np.abs(changes).sum() > LEAST_SWINGS * span and min(falls, 1 - falls) > LEAST_FALLS
    per_s = np.abs(amounts).mean() / np.median(np.diff(time_s))
    return bool(swings and np.abs(amounts).min() < span and per_s < MOST_PER_S)


def _of_rates(trace: Trace, time_s: Floats, per_s: Floats, unit: Unit) -> MeasuredTrip:
    """A rate holds for the step that ends at its row, as a grade does."""
    steps_s = np.diff(time_s, prepend=time_s[0])
    is_gap = steps_s > max(LONGEST_DROPOUT_S, 1.5 * np.median(np.diff(trace.time_s)))
    used, known_s = (
        np.diff(np.interp(trace.time_s, time_s, np.cumsum(steps_s * ~is_gap * rate)))
        for rate in (per_s, 1.0)
    )
    is_known = known_s > 0.99 * np.diff(trace.time_s)
    if (lost_s := np.diff(trace.time_s)[~is_known & ~trace.paused[1:]].sum()) > LONGEST_DROPOUT_S:
        warn(f"{trace.name}: {lost_s:,.0f} s have no measurement, and are left out of the fit")
    return MeasuredTrip.of_steps(trace, np.where(is_known, used, math.nan), unit)


def _of_counter(trace: Trace, time_s: Floats, readings: Floats, unit: Unit) -> MeasuredTrip:
    """A counter that moves in coarse steps is exact only as it moves. In a pause it may be reset,
    or the vehicle charged, so what it does there counts for nothing; nor does a leap back to 0."""
    rows = np.rint(np.interp(time_s, trace.time_s, np.arange(len(trace.time_s)))).astype(np.int64)
    outing = np.cumsum(trace.paused)[rows]
    is_first = np.diff(outing, prepend=-1) != 0
    is_kept = is_first | np.roll(is_first, -1) | (np.diff(readings, prepend=math.nan) != 0)
    rows, first = np.unique(rows[is_kept], return_index=True)
    readings, outing = readings[is_kept][first], outing[is_kept][first]
    changes = np.diff(readings)
    usual = np.median(np.abs(changes)) if len(changes) else 0.0
    is_reset = np.abs(changes) > RESET_STEPS * np.maximum(np.abs(readings[1:]), usual)
    used = np.where((np.diff(outing) == 0) & ~is_reset, changes, math.nan)
    return MeasuredTrip(trace, rows, used, unit)
