"""`navsim tyre`."""

from typing import Annotated

from typer import Argument, Option

from navcore.errors import InputError
from navcore.io.output.files import check_output
from service.cli.command import Report
from service.cli.console import table


def tyre(
    file: Annotated[str, Argument(metavar="FILE.tir", help="A Magic Formula tyre.")],
    points: Annotated[str, Option(metavar="FILE", help="A table with Fz_N,kappa,alpha_rad.")],
    out: Annotated[str | None, Option(metavar="FILE", help="Write .csv or .parquet.")] = None,
) -> Report:
    """A tyre's forces in pure and combined slip."""
    from navcore.io.tables.reader import read_table
    from navcore.io.tables.writer import write_table
    from plant.tyres.tyre import POINT_COLUMNS, Tyre

    if out:
        check_output(out, (".csv", ".parquet"))
    model, given = Tyre.read(file), read_table(points, POINT_COLUMNS)
    columns = {name: given.numbers(name) for name in POINT_COLUMNS}
    given.warn_of_unused("f[xy]* m[xyz]*")  # forces and moments to compare with
    try:
        columns |= model.forces(*columns.values())
    except InputError as error:
        raise InputError(f"{points}: {error}") from None
    if out:
        write_table(out, columns)
    rows = list(zip(*(column.tolist() for column in columns.values()), strict=True))
    data = {"points": [dict(zip(columns, row, strict=True)) for row in rows]}
    return Report(data, table(list(columns), rows))
