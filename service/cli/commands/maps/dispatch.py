"""`navsim dispatch`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from navcore.io.yaml_files import parse_value
from navsim.days.options import SearchOptions
from navsim.days.reading.clock import written
from plant.energy.fuels import in_words
from plant.environment import EnvironmentKeys
from service.cli.command import Report
from service.cli.commands.episodes.run import assignment
from service.cli.console import MOST_ROWS, printable, table, tell
from service.cli.groups import ServerFlags

if TYPE_CHECKING:
    from navsim.days.plan import DayPlan, DayTour


def dispatch(
    file: Annotated[str, Argument(metavar="DAY.yaml", help="A map, a fleet and its jobs.")],
    search: SearchOptions,
    environment: EnvironmentKeys,
    remote: ServerFlags,
    out: Annotated[
        str | None,
        Option(metavar="DIR", help="Write the stops, the tours as GeoJSON and GPX, and a report."),
    ] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Such as fleet.0.count=5; repeatable."),
    ] = None,
) -> Report:
    """Plan a fleet's day: who takes which job, in what order, and where to charge."""
    from navsim.days.output.folder import REPORT, day_folder, write_plan
    from navsim.days.reading.day import read_day
    from navsim.maps.opening import open_map

    values = {
        key: parse_value(text, f"--set {key}") for key, text in map(assignment, changes or ())
    }
    day = read_day(file, values | environment.environment_values())
    asked = search.model_dump(exclude_defaults=True)
    map_ = open_map(day.map_spec) if out or not remote.server else None
    with day_folder(out) if out else nullcontext():
        if remote.server:
            with remote.connect() as client:
                plan = client.dispatch(day, **asked)
        else:
            from navsim.days.planning import dispatch as plan_day

            plan = plan_day(day, map_, **asked)
        if plan.interrupted:
            tell("The search was cut short; this is the best plan up to then.")
        names = write_plan(plan, out, map_) if out else []
    data = plan.summary() | ({"files": [str(Path(out, name)) for name in names]} if out else {})
    return Report(data, _text(plan) + (printable(f"\nreport  {Path(out, REPORT)}") if out else ""))


def _text(plan: "DayPlan") -> str:
    rows = [_row(tour) for tour in plan.tours]
    lines = [table(list(rows[0]), [list(row.values()) for row in rows]), ""] if rows else []
    totals, served = plan.totals(), sum(tour.jobs for tour in plan.tours)
    battery_kwh = sum(tour.energy_kwh for tour in plan.tours if tour.fuel_l is None)
    lacks_grid = "grid_kwh" in totals and plan.day.settings.prices.co2_kg_per_kwh is None
    parts = [
        f"{served:,} of {served + len(plan.unassigned):,} jobs on "
        f"{len(rows)} vehicle{'s' * (len(rows) != 1)}: {totals['length_m'] / 1000:,.1f} km",
        *[in_words({"energy_kwh": battery_kwh})] * ("grid_kwh" in totals),
        *[in_words(totals)] * ("fuel_l" in totals),
        f"{totals['co2_kg']:,.1f} kg of CO2" + " from exhausts" * lacks_grid,
        *([f"a cost of {totals['cost']:,.2f}"] if "cost" in totals else []),
    ]
    lines.append(", ".join(parts))
    if plan.shortest:
        saved = plan.shortest["saved_energy_share"]
        lines.append(f"{saved:.1%} less energy than tours that are planned for distance")
    for note, (name, *others) in list(plan.notes.items())[:MOST_ROWS]:
        more = f" and {len(others):,} more" * bool(others)
        lines.append(printable(f"on the way to {name}{more}: {note}"))
    lines += [printable(f"not served: {j.name}: {j.reason}") for j in plan.unassigned[:MOST_ROWS]]
    if len(plan.unassigned) > MOST_ROWS:
        lines.append(f"... and {len(plan.unassigned) - MOST_ROWS:,} more; --json has them all")
    return "\n".join(lines)


def _row(tour: "DayTour") -> dict[str, Any]:
    row = {
        "vehicle": tour.name,
        "jobs": tour.jobs,
        "leaves": written(tour.stops[0].depart_s),
        "ends": written(tour.stops[-1].depart_s),
        "km": f"{tour.length_m / 1000:,.1f}",
        "energy": in_words(tour.figures()),
        "lowest charge": f"{tour.lowest_charge:.0%}",
        "charging stops": sum(stop.kind == "charge" for stop in tour.stops),
    }
    return row | ({} if tour.cost is None else {"cost": f"{tour.cost:,.2f}"})
