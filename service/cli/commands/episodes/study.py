"""`navsim study`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from navcore.errors import InputError
from service.cli.command import Report
from service.cli.console import MOST_ROWS, printable, table
from service.cli.groups import ConnectionFlags

if TYPE_CHECKING:
    from navsim.studies.plan import Plan

_COLUMNS = {
    "distance_km": "km",
    "energy_kwh": "kWh",
    "kwh_per_100km": "kWh/100 km",
    "l_per_100km": "L/100 km",
    "climb_m": "climb m",
}
_HAUL_COLUMNS = {
    "delivered_t": "t",
    "tonnes_per_hour": "t/h",
    "kwh_per_tonne": "kWh/t",
    "litres_per_tonne": "L/t",
    "queue_s": "queue s",
    "loader_idle_s": "loader idle s",
}
_DAY_COLUMNS = {
    "completed": "jobs",
    "vehicles": "vehicles",
    "distance_km": "km",
    "energy_kwh": "kWh",
    "cost": "cost",
    "co2_kg": "kg CO2",
}


def study(
    file: Annotated[str, Argument(metavar="FILE.yaml", help="A base, and the values to sweep.")],
    remote: ConnectionFlags,
    out: Annotated[
        str | None, Option(metavar="DIR", help="The results; by default FILE-results beside it.")
    ] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Runs at a time; by default one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Skip runs that are complete.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace earlier results.")] = False,
    dry: Annotated[bool, Option("--dry", help="Check and list the runs, but make none.")] = False,
    timeout: Annotated[
        float | None, Option(metavar="s", help="The time limit of a run, in place of the file's.")
    ] = None,
) -> Report:
    """Sweep vehicles, loads or any other setting, and report the energy per km."""
    from navsim.studies.running import plan_study, run_study

    if dry:
        return _expansion(plan_study(file))
    options: dict[str, Any] = {"resume": resume, "overwrite": overwrite, "timeout_s": timeout}
    if not remote.server:
        summary = run_study(file, out, jobs=jobs, scheduler=scheduler, **options).summary()
    elif jobs or scheduler:
        raise InputError("a server makes one run at a time; leave out --jobs and --scheduler")
    else:
        with remote.client() as client:
            summary = client.run_study(file, out, **options).summary()
    return Report(summary, _text(summary), exit_status=int("ok" not in summary["statuses"]))


def _expansion(plan: "Plan") -> Report:
    from navsim.studies.plan import shown

    runs = [
        {"run": r.index, "case": r.case.index, "repeat": r.repeat, "seed": r.seed}
        for r in plan.runs
    ]
    header = [*runs[0], *plan.keys, *["problem"] * bool(plan.problems)]
    rows = [
        [*map(str, ids.values()), *(shown(run.case.values.get(key, "-")) for key in plan.keys)]
        + [plan.problems.get(run.case.index, "")] * bool(plan.problems)
        for ids, run in zip(runs, plan.runs, strict=True)
    ]
    pages = [table(header, rows[at : at + MOST_ROWS]) for at in range(0, len(rows), MOST_ROWS)]
    expansion = [
        ids | {"values": run.case.values, "problem": plan.problems.get(run.case.index)}
        for ids, run in zip(runs, plan.runs, strict=True)
    ]
    data = {"name": plan.name, "runs": len(runs), "expansion": expansion}
    return Report(data, "\n\n".join([*pages, f"runs: {len(runs):,}; cases: {len(plan.cases):,}"]))


def _text(summary: dict[str, Any]) -> str:
    statuses = ", ".join(f"{count:,} {status}" for status, count in summary["statuses"].items())
    earlier = f" ({summary['skipped']:,} finished earlier)" * bool(summary["skipped"])
    files = printable(f"table   {summary['table']}\nreport  {summary['report']}")
    return f"{_cases(summary)}\n\nruns    {statuses}{earlier}\n{files}"


def _cases(summary: dict[str, Any]) -> str:
    if names := summary.get("main_figures"):
        figures = [[case["label"], *(case[name] for name in names)] for case in summary["cases"]]
        return table(["case", *names], figures)
    columns = _DAY_COLUMNS if "vehicles" in summary["cases"][0] else _COLUMNS
    if "delivered_t" in summary["cases"][0]:
        columns = _HAUL_COLUMNS
    saved = "energy saved" if columns is _DAY_COLUMNS else "saving"
    if any((case["saving"] or {}).get("pair") == "shift" for case in summary["cases"]):
        saved = "saved a tonne"
    rows = [
        [
            case["label"],
            *(case[name] for name in columns),
            case["time_s"] and case["time_s"] / 60,
            _saving(case["saving"]) + " (best)" * case["best"],
        ]
        for case in summary["cases"]
    ]
    return table(["case", *columns.values(), "min", saved], rows)


def _saving(saving: dict[str, Any] | None) -> str:
    if saving is None:
        return "baseline"
    percent, high = saving["saving_percent"], saving["saving_percent_high"]
    if percent is None:
        return "-"
    return f"{percent:.1f}%" + ("" if high is None else f" ± {high - percent:.1f}")
