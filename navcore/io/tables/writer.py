"""Writes tables as CSV that a spreadsheet cannot mistake for formulas, or as Parquet."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from navcore.imports import require_extra
from navcore.io.output.files import PathLike, atomic_write

Columns = Mapping[str, Any]
"""Equally long sequences or arrays by name. None and NaN stand for an absent value."""


def csv_cell(value: object) -> object:
    """Users' text stays text: a leading quote mark defuses what would start a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value
    return "" if isinstance(value, float) and math.isnan(value) else value


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with atomic_write(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(csv_cell, header))
        writer.writerows(map(csv_cell, row) for row in rows)


def write_table(path: PathLike, columns: Columns) -> None:
    """Write Parquet if the suffix says so, and otherwise CSV."""
    if Path(path).suffix.lower() != ".parquet":
        lists = [c.tolist() if hasattr(c, "tolist") else c for c in columns.values()]
        write_csv(path, list(columns), zip(*lists, strict=True))
        return
    arrow = require_extra("pyarrow", "parquet", "Writing Parquet")
    parquet = require_extra("pyarrow.parquet", "parquet", "Writing Parquet")
    arrays = {name: arrow.array(values, from_pandas=True) for name, values in columns.items()}
    # Given a path rather than a file, pyarrow takes one with a colon for a URI.
    with atomic_write(path) as scratch, scratch.open("wb") as file:
        parquet.write_table(arrow.table(arrays), file)
