"""The tables of jobs and of chargers."""

import difflib
import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from navcore.errors import InputError, warn
from navcore.io.output.files import PathLike
from navcore.io.tables.cells import BLANKS
from navcore.io.tables.header import LONGEST_NAME, MISSPELT, column_key
from navcore.io.tables.reader import Table
from navcore.io.usage import printable
from navcore.limits import Limit
from navsim.days.reading.clock import (
    DAY_S,
    cut_times,
    is_share_of_a_day,
    parse_span,
    parse_time,
    split_stamp,
)
from planners.dispatch.problem import CHARGERS, JOBS
from planners.requests.trips import LABEL_COLUMNS, Coordinates, Point, points_in, read_point_table

T = TypeVar("T")

MOST_AC_KW = 22.0
"""Three phases at 32 A. Posts up to this are nearly all AC, and stronger ones DC."""
_MOST_KG, _MOST_KW, _MOST_PLUGS = 1e9, 1e4, 10_000
_OF_A_TIME = "time", "start", "arrival", "hh_mm", "hh_mm_ss"
_JOB_ALIASES = {
    "name": ("job", "job_name", "job_id", "stop", "customer", "client"),
    "delivery_kg": ("deliver_kg", "demand_kg", "weight_kg"),
    "pickup_kg": ("collect_kg",),
    "service_s": ("service_time_s", "dwell_s", "duration_s"),
    "earliest": (
        *(f"earliest_{word}" for word in _OF_A_TIME),
        *("window_start", "time_window_start", "tw_start", "opens", "ready_time", "time_from"),
    ),
    "latest": (
        *(f"latest_{word}" for word in _OF_A_TIME),
        *("window_end", "time_window_end", "tw_end", "closes", "due_time", "time_to"),
    ),
    "window": ("time_window",),
    "vehicle": ("van", "truck"),
    "order": ("sequence", "seq"),
}
_CHARGER_ALIASES = {
    "name": ("charger", "station"),
    "power_kw": ("kw", "max_power_kw"),
    "plugs": ("connectors", "sockets"),
}
_NOTHING = {*BLANKS, "any"}
_ABOUT_A_PLACE = (
    f"{LABEL_COLUMNS} customer client street city town postcode zip phone email operator"
)


@dataclass(frozen=True)
class Site:
    name: str
    point: Point
    """NaN where a row has none."""
    coordinates: Coordinates


@dataclass(frozen=True)
class JobRow:
    site: Site
    where: str
    """The file and the line."""
    delivery_kg: float = 0.0
    pickup_kg: float = 0.0
    service_s: float = 0.0
    earliest_s: float = 0.0
    latest_s: float = math.inf
    vehicle: str = ""
    order: float | None = None


JobRows = tuple[JobRow, ...]
"""One job: a row, or a shipment's pickup and then its delivery."""


@dataclass(frozen=True)
class ChargerRow:
    site: Site
    power_kw: float
    plugs: int
    is_ac: bool


def read_jobs(path: PathLike, coordinates: Coordinates, service_s: float) -> list[JobRows]:
    """`service_s` is for the rows that give none."""
    table = read_point_table(path, _JOB_ALIASES)
    if not len(table):
        raise InputError(f"{path}: has no jobs below its header; add one a row")
    shipments = list(map(label_key, _texts(table, "shipment")))
    JOBS.check(shipments.count("") + len(set(shipments) - {""}), path, "split the day by area")
    columns = zip(
        _sites(table, coordinates, math.nan),
        map(table.where, range(len(table))),
        _amounts(table, "delivery_kg", 0.0, _MOST_KG),
        _amounts(table, "pickup_kg", 0.0, _MOST_KG),
        _amounts(table, "service_s", service_s, 1e8),
        *_windows(table),
        *_pins(table),
        strict=True,
    )
    rows = [JobRow(*values) for values in columns]
    _refuse_near_misses(table)
    table.warn_of_unused(_ABOUT_A_PLACE, "the manual lists the columns of a jobs table")
    return _paired(rows, shipments, table.name)


def read_chargers(
    path: PathLike, coordinates: Coordinates, limit: Limit = CHARGERS
) -> list[ChargerRow]:
    table = read_point_table(path, _CHARGER_ALIASES)
    limit.check(len(table), path, "keep those in the area")
    powers_kw = _amounts(table, "power_kw", math.nan, _MOST_KW)
    plugs = table.numbers("plugs", 1.0).tolist() if "plugs" in table else [1.0] * len(table)
    currents = [text.upper() for text in _texts(table, "current")]
    found = []
    for row, site in enumerate(_sites(table, coordinates, None)):
        where, power_kw = table.where(row), powers_kw[row]
        if not power_kw > 0:
            raise InputError(f"{where}: the charger has no power; give it in the column power_kw")
        if not (0 <= plugs[row] <= _MOST_PLUGS and plugs[row].is_integer()):
            raise InputError(f"{where}: plugs is {plugs[row]:g}; give a whole number from 0")
        if currents[row] not in ("", "AC", "DC"):
            raise InputError(f"{where}: current is '{currents[row][:40]}'; write AC or DC")
        is_ac = currents[row] == "AC" if currents[row] else power_kw <= MOST_AC_KW
        if plugs[row]:
            found.append(ChargerRow(site, power_kw, int(plugs[row]), is_ac))
    table.warn_of_unused(_ABOUT_A_PLACE)
    return found


def label_key(label: str) -> str:
    """Equal for a label that is typed twice, in another case or with a stray space or stop."""
    return "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".") or label


def _refuse_near_misses(table: Table) -> None:
    """A plan without these columns would break their windows, and look like any other."""
    missing = [name for name in ("earliest", "latest") if name not in table]
    for index in sorted(table.filled - table.used):
        name = table.header[index][:LONGEST_NAME]
        for meant in difflib.get_close_matches(column_key(name), missing, 1, MISSPELT):
            raise InputError(
                f"{table.name}: there is no column '{printable(name)}' to read; "
                f"did you mean '{meant}'? Rename it, or delete it"
            )


def _sites(table: Table, coordinates: Coordinates, blank: float | None) -> list[Site]:
    points, names, kind = points_in(table, coordinates, blank)
    numbered = enumerate(zip(names, points, strict=True), start=1)
    return [Site(name or str(number), point, kind) for number, (name, point) in numbered]


def _texts(table: Table, column: str) -> list[str]:
    texts = table.texts(column) if column in table else [""] * len(table)
    return ["" if text.lower() in _NOTHING else text for text in texts]


def _amounts(table: Table, column: str, blank: float, most: float) -> list[float]:
    if column not in table:
        return [blank] * len(table)
    values = table.numbers(column, blank)
    if failed := [row for row, text in enumerate(table.texts(column)) if text.upper() == "#N/A"]:
        raise InputError(
            f"{table.where(failed[0])}: {column} is #N/A, as a look-up has failed; give its value, "
            "or empty the cell"
        )
    for row in np.flatnonzero((values < 0) | (values > most)).tolist():
        raise InputError(
            f"{table.where(row)}: {column} is {values[row]:g}; give a number from 0 to {most:,.0f}"
        )
    return values.tolist()


def _windows(table: Table) -> tuple[list[float], list[float]]:
    if "window" in table and not ("earliest" in table or "latest" in table):
        spans = _parsed(table, "window", _texts(table, "window"), parse_span, (0.0, math.inf))
        return [start for start, _ in spans], [end for _, end in spans]
    cells = {name: list(map(split_stamp, _texts(table, name))) for name in ("earliest", "latest")}
    every = [cell for column in cells.values() for cell in column]
    if len(dates := sorted({date for date, _, _ in every if date})) > 1:
        raise InputError(
            f"{table.name}: its windows lie on several dates ({', '.join(dates[:3])}); keep one "
            "day's jobs, and write a time after midnight without a date, as 25:30"
        )
    if len(zones := sorted({zone.upper() for _, _, zone in every if zone})) > 1:
        raise InputError(
            f"{table.name}: its windows are in several time zones ({', '.join(zones[:3])}); write "
            "them all on the clock of the shifts"
        )
    if zones in (["Z"], ["UTC"], ["+00"], ["+0000"], ["+00:00"]):  # any other is the local clock
        warn(f"{table.name}: its windows are in UTC, so the shifts must be given in UTC too")
    are_shares = any(is_share_of_a_day(time) for _, time, _ in every)

    cut = cut_times([time for _, time, _ in every])
    for short in list(cut)[:1]:
        warn(f"{table.name}: its times have lost their last 0, so {short} is read as {cut[short]}")

    def times_s(name: str, blank: float) -> list[float]:
        if name not in table and f"{name}_s" in table:
            return _amounts(table, f"{name}_s", blank, 2 * DAY_S)
        texts = [cut.get(time, time) for _, time, _ in cells[name]]
        return _parsed(table, name, texts, lambda text: parse_time(text, are_shares), blank)

    return times_s("earliest", 0.0), times_s("latest", math.inf)


def _parsed(
    table: Table, column: str, texts: Sequence[str], parse: Callable[[str], T], blank: T
) -> list[T]:
    values = []
    for row, text in enumerate(texts):
        try:
            values.append(parse(text) if text else blank)
        except ValueError as error:
            raise InputError(f"{table.where(row)}, column '{column}': {error}") from None
    return values


def _pins(table: Table) -> tuple[list[str], list[float | None]]:
    """Without any vehicle, `order` is more likely a customer's order, and is left over."""
    vehicles = _texts(table, "vehicle")
    if not (any(vehicles) and "order" in table):
        return vehicles, [None] * len(table)
    orders = [None if math.isnan(n) else n for n in table.numbers("order", math.nan).tolist()]
    for row, (vehicle, order) in enumerate(zip(vehicles, orders, strict=True)):
        if order is not None and not vehicle:
            raise InputError(f"{table.where(row)}: has an order but no vehicle; give both")
    return vehicles, orders


def _paired(rows: Sequence[JobRow], shipments: Sequence[str], name: str) -> list[JobRows]:
    jobs: dict[str | int, list[JobRow]] = defaultdict(list)
    for index, (row, shipment) in enumerate(zip(rows, shipments, strict=True)):
        jobs[shipment or index].append(row)
    if len(jobs) == len(rows):
        if any(shipments):
            warn(f"{name}: no two rows share a shipment, so each is a job by itself")
        return [(row,) for row in rows]
    return [(own[0],) if isinstance(key, int) else _shipment(key, own) for key, own in jobs.items()]


def _shipment(label: str, rows: Sequence[JobRow]) -> JobRows:
    where = f"{rows[-1].where}: the shipment '{label[:60]}'"
    if len(rows) != 2:
        raise InputError(
            f"{where} has {len(rows)} row{'s' * (len(rows) > 1)}; give it two, one with pickup_kg "
            "and one with delivery_kg"
        )
    pickup, delivery = sorted(rows, key=lambda row: row.delivery_kg - row.pickup_kg)
    weights_kg = {pickup.pickup_kg, delivery.delivery_kg} - {0.0}
    if pickup.delivery_kg or delivery.pickup_kg or len(weights_kg) > 1:
        raise InputError(
            f"{where} must deliver what it picks up; give one row its pickup_kg, and the other "
            "the same delivery_kg"
        )
    if len({label_key(row.vehicle) for row in rows} - {""}) > 1:
        raise InputError(f"{where} is pinned to two vehicles; one must carry it all the way")
    vehicle = pickup.vehicle or delivery.vehicle
    return replace(pickup, pickup_kg=max(weights_kg, default=0.0), vehicle=vehicle), delivery
