"""`navsim table`."""

from typing import Annotated

from typer import Argument, Option

from navcore.io.output.files import check_output
from service.cli.command import Report
from service.cli.console import printable


def table(
    recording: Annotated[str, Argument(metavar="REC", help="A file from `navsim run --record`.")],
    out: Annotated[str, Option(metavar="FILE", help="A .csv or a .parquet.")],
    entity: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only these; * and ? match any. Repeatable.")
    ] = None,
    channel: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only these, likewise.")
    ] = None,
) -> Report:
    """Write a recording as a table, with a row for each entity in each frame."""
    from navcore.io.tables.writer import write_table
    from navsim.recording.reader import Recording

    opened = Recording(recording)
    check_output(out, (".csv", ".parquet"))
    columns = opened.table(entity or (), channel or ())
    write_table(out, columns)
    rows = len(columns["time_s"])
    text = f"wrote {out}: {rows:,} rows of {len(columns)} columns"
    return Report({"path": out, "rows": rows, "columns": list(columns)}, printable(text))
