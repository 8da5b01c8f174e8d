"""`navsim cycle`."""

from typing import Annotated, Any

from typer import Argument, Option

from navcore.io.output.files import check_output
from navsim.logs.options import Conditions, TraceOptions
from service.cli.command import Report
from service.cli.console import pairs, table
from service.cli.groups import MapFlags, PayloadShareFlag, ServerFlags, VehicleFlag
from terrain.options import TerrainOptions

MISSES_SHOWN = 10


def cycle(
    file: Annotated[
        str,
        Argument(metavar="FILE", help="A table with time_s,speed_mps and grade; or a logged trip."),
    ],
    vehicle: VehicleFlag,
    trace_options: TraceOptions,
    conditions: Conditions,
    dem_options: TerrainOptions,
    remote: ServerFlags,
    payload: Annotated[float | None, Option(metavar="kg", help="The load carried.")] = None,
    payload_share: PayloadShareFlag = None,
    charge: Annotated[
        str | None, Option(metavar="0..1", help="How full the battery or tank is at the start.")
    ] = None,
    dem: Annotated[
        list[str] | None, Option(metavar="FILE", help="Heights for a logged trip; repeatable.")
    ] = None,
    roads: Annotated[
        str | None,
        Option("--map", metavar="MAP", help="Match a logged trip to these roads, and drive them."),
    ] = None,
    out: Annotated[
        str | None, Option(metavar="FILE", help="Write each row's totals: .csv or .parquet.")
    ] = None,
) -> Report:
    """The energy over a drive cycle or a logged trip, and where the vehicle cannot follow it."""
    from navcore.io.tables.writer import write_table
    from navsim.fleet.load import Load
    from navsim.logs.cycle.driving import drive_trace
    from navsim.logs.reading import read_trace
    from plant.vehicle import load_vehicle

    if out:
        check_output(out, (".csv", ".parquet"))
    load = Load.checked({"payload_kg": payload, "payload_share": payload_share}, "options")
    driven = load.loaded(load_vehicle(vehicle))
    if charge is not None:
        driven = driven.with_values({"charge": charge}, driven.name)
    if roads:
        with MapFlags([roads], dem_options, remote, dem).opened() as map_:
            trace = read_trace(file, trace_options, roads=map_)
    else:
        trace = read_trace(file, trace_options, terrain_of(dem, dem_options))
    if remote.server:
        with remote.connect() as client:
            result = client.drive_trace(trace, driven, conditions)
    else:
        result = drive_trace(trace, driven, conditions)
    if out:
        write_table(out, result.table())
    summary = result.summary()
    return Report(summary, _text(summary))


def terrain_of(paths: list[str] | None, options: TerrainOptions) -> Any:
    if not paths:
        return None
    from terrain.raster.reader import read_terrain

    return read_terrain(paths, options)


def _text(summary: dict[str, Any]) -> str:
    unshown = ("misses", "miss_count", "missed_s")
    shown = {k: v for k, v in summary.items() if v is not None and k not in unshown}
    text = pairs(shown | {"ledger": {k: round(kj, 3) + 0.0 for k, kj in summary["ledger"].items()}})
    if not (count := summary["miss_count"]):
        return text
    misses = summary["misses"][:MISSES_SHOWN]
    return "\n".join(
        [
            text,
            f"\nThe vehicle cannot follow the trace for {summary['missed_s']:,.0f} s, in {count:,} "
            f"stretch{'es' * (count > 1)}. The energy is that of the trace as given.",
            table(list(misses[0]), [list(miss.values()) for miss in misses]),
            *["... --out has them all, as reached_mps"] * (count > MISSES_SHOWN),
        ]
    )
