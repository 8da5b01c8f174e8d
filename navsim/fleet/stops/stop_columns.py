"""The stops of a trips table. Their columns are a stop's keys: `stop2_dwell_s`."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from navcore.errors import InputError
from navcore.io.tables.cells import BLANKS, Table
from navcore.io.usage import printable
from navsim.fleet.schema import Stop
from planners.requests.trips import via_points, via_stems

_NUMBERS = {
    "dwell_s": ("dwell_s", "service_s"),
    "earliest_s": ("earliest_s",),
    "latest_s": ("latest_s",),
    "until_s": ("until_s",),
    "payload_kg": ("payload_kg", "load_kg", "cargo_kg"),
    "charge_to": ("charge", "charge_to"),
    "power_kw": ("power_kw",),
    "plug_in_s": ("plug_in_s",),
}
"""By key, what may follow the stem. The first tells the table the unit."""
_YES_OR_NO = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0", "x", "ac"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0", "dc"), False),
}


def stops_in(table: Table) -> list[list[Stop]]:
    """For each row. A column `dwell_s` holds for all stops of a row that have none of their own."""
    stops: list[list[Stop]] = [[] for _ in range(len(table))]
    points = via_points(table)
    for stem in via_stems(table, "station"):
        columns = _columns(table, stem)
        if stem in points:
            pairs = np.column_stack(points[stem]).tolist()
            columns["at"] = [None if math.isnan(x) else (x, y) for x, y in pairs]
        usual_s: list[float | None] = []
        for row, cells in enumerate(zip(*columns.values(), strict=True)):
            given = {k: cell for k, cell in zip(columns, cells, strict=True) if cell is not None}
            where = f"{table.where(row)}: {stem}"
            if given.keys() & {"at", "station"}:
                usual_s = usual_s or _numbers(table, "dwell_s") or [None] * len(table)
                stops[row].append(Stop.checked({"dwell_s": usual_s[row], **given}, where))
            elif any(cell for key, cell in given.items() if key != "name"):
                raise InputError(f"{where} has no place; give {stem}_x and {stem}_y, or a station")
    return stops


def _columns(table: Table, stem: str) -> dict[str, list[Any]]:
    """Those that the table has, by a stop's key. An empty cell is None."""
    names = {key: [f"{stem}_{word}" for word in words] for key, words in _NUMBERS.items()}
    table = replace(table, aliases={**table.aliases, **{n[0]: n[1:] for n in names.values()}})
    readers: dict[str, Callable[[Table, str], list[Any]]] = {
        "station": _texts,
        "name": _texts,
        "ac": _yes_or_no,
    }
    columns = {key: _numbers(table, spellings[0]) for key, spellings in names.items()}
    columns |= {key: read(table, f"{stem}_{key}") for key, read in readers.items()}
    return {key: cells for key, cells in columns.items() if cells}


def _numbers(table: Table, column: str) -> list[float | None]:
    values = table.numbers(column, math.nan).tolist() if column in table else []
    return [None if math.isnan(value) else value for value in values]


def _texts(table: Table, column: str) -> list[str | None]:
    texts = table.texts(column) if column in table else []
    return [None if text.lower() in BLANKS else text for text in texts]


def _yes_or_no(table: Table, column: str) -> list[bool | None]:
    texts = _texts(table, column)
    for row, text in enumerate(texts):
        if text and text.lower() not in _YES_OR_NO:
            raise InputError(f"{table.where(row)}: {column} is '{printable(text)}'; give yes or no")
    return [_YES_OR_NO[text.lower()] if text else None for text in texts]
