"""`navsim fit`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from navcore.io.output.files import check_distinct, check_output, is_stream, reserving
from navcore.io.output.own_files import own_files
from navsim.logs.options import FitConditions, TraceOptions
from service.cli.command import Report
from service.cli.console import printable, table
from service.cli.groups import MapFlags, ServerFlags, VehicleFlag
from terrain.options import TerrainOptions

if TYPE_CHECKING:
    from navsim.logs.fit.result import FitResult


def fit(
    logs: Annotated[
        list[str],
        Argument(metavar="LOG...", help="Trips with battery_kw, energy_kwh or fuel_l; one a file."),
    ],
    vehicle: VehicleFlag,
    trace_options: TraceOptions,
    conditions: FitConditions,
    dem_options: TerrainOptions,
    remote: ServerFlags,
    out: Annotated[
        str | None, Option(metavar="FILE.yaml", help="A vehicle file that extends the given one.")
    ] = None,
    plot: Annotated[
        str | None,
        Option(metavar="FILE.png", help="Measured against predicted; by default beside --out."),
    ] = None,
    totals: Annotated[
        str | None,
        Option(metavar="FILE", help="A table with each trip's name, and its energy_kwh or fuel_l."),
    ] = None,
    dem: Annotated[
        list[str] | None, Option(metavar="FILE", help="Heights for the logs; repeatable.")
    ] = None,
    roads: Annotated[
        str | None,
        Option("--map", metavar="MAP", help="Match the logs to these roads, and drive them."),
    ] = None,
) -> Report:
    """Fit a vehicle's road load, efficiencies, accessories and heating to its measured trips."""
    from navsim.logs.fit.fitting import fit_vehicle
    from navsim.logs.fit.reading import read_measured_trips
    from plant.vehicle import load_vehicle
    from service.cli.commands.vehicles.cycle import terrain_of

    guard: AbstractContextManager[None] = nullcontext()
    if out and not (plot or is_stream(out)):
        plot = str(Path(out).parent / f"{Path(out).stem}.fit.png")
        guard = own_files(Path(plot).parent, [Path(plot).name], "name the picture with --plot")
    given = load_vehicle(vehicle)
    outputs = {path: kinds for path, kinds in ((out, (".yaml", ".yml")), (plot, (".png",))) if path}
    check_distinct(filter(None, (out, plot)))
    for path, suffixes in outputs.items():
        check_output(path, suffixes)
    if roads:
        with MapFlags([roads], dem_options, remote, dem).opened() as map_:
            trips = read_measured_trips(logs, trace_options, totals, roads=map_)
    else:
        trips = read_measured_trips(logs, trace_options, totals, dem=terrain_of(dem, dem_options))
    asked = conditions.model_dump(exclude_defaults=True)
    with guard, reserving(outputs):
        if remote.server:
            with remote.connect() as client:
                found = client.fit_vehicle(trips, given, **asked)
        else:
            found = fit_vehicle(trips, given, **asked)
        if out:
            found.save(out, vehicle)
        if plot:
            found.plot(plot)
    summary = found.summary() | {"out": out, "plot": plot}
    return Report(summary, _text(found, summary))


def _text(found: "FitResult", summary: dict[str, Any]) -> str:
    rows = [
        [
            key,
            each.prior,
            each.value,
            f"±{each.uncertainty:.0%}",
            "at its bound" if each.at_bound else "" if each.determined else "not determined",
        ]
        for key, each in found.estimates.items()
    ]
    lines = [table(["parameter", "given", "fitted", "", ""], rows), ""]
    lines += [f"The trips could not tell {a} from {b}." for a, b in found.confounded]
    if found.median_error is not None:
        lines.append(
            f"Median error over {len(found.trips)} trips or parts: "
            f"{found.median_error_before:.1%} as given, {found.median_error:.1%} held out."
        )
    if found.kept_share < 1:
        kept = f"only {found.kept_share:.0%} of each change" if found.kept_share else "no change"
        lines.append(f"The whole fit did worse on held-out trips, so {kept} is kept. Add trips.")
    if written := [path for path in (summary["out"], summary["plot"]) if path]:
        lines.append(printable(f"Wrote {' and '.join(written)}."))
    return "\n".join(lines)
