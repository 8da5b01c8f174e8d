"""`navsim run` on an OpenSCENARIO parameter distribution: each of its runs in turn."""

import json
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from itertools import filterfalse
from pathlib import Path
from typing import Any

from navcore.io.output.files import check_distinct, is_stream, write_text
from navcore.io.output.own_files import own_files
from navcore.jobs import current_job
from navcore.limits import Limit
from navsim.options import EpisodeOptions
from service.cli.command import Report
from service.cli.console import table

MAX_RUNS = Limit("runs_in_turn", 10_000, "runs of a distribution in one command")
RUN_KEY = "scenario.run"
COLUMNS = ("end_time_s", "collisions", "least_gap_m", "energy_kj")

RunOne = Callable[[EpisodeOptions, Mapping[str, str]], dict[str, Any]]


def has_many_runs(file: str, options: EpisodeOptions) -> bool:
    if not file.lower().endswith(".xosc") or RUN_KEY in options.values:
        return False
    from openscenario.distributions import is_distribution

    return is_distribution(file)


def run_all(file: str, options: EpisodeOptions, paths: Mapping[str, str], run: RunOne) -> Report:
    """The two reports cover all runs; any other output is numbered, one for each run."""
    from openscenario import read_distribution, write_junit
    from openscenario.report import verdict_text

    distribution = read_distribution(file, options.seed)
    MAX_RUNS.check(len(distribution), file, f"pick one with --set {RUN_KEY}=N, use a study")
    check_distinct(paths.values())
    each_run = {name: path for name, path in paths.items() if name not in ("report", "junit")}
    runs, reports = [], []
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for path in filterfalse(is_stream, each_run.values()):
            names = [Path(_numbered(path, number)).name for number in range(len(distribution))]
            stack.enter_context(
                own_files(Path(path).parent, names, f"use another name than {path}")
            )
        report = Path(folder, "report.json")
        for number in range(len(distribution)):
            own = {name: _numbered(path, number) for name, path in each_run.items()}
            chosen = options.with_values({"values": {**options.values, RUN_KEY: number}})
            stats = run(chosen, {**own, "report": str(report)})
            runs.append({"run": number, "parameters": distribution.run(number), **stats})
            if paths.keys() & {"report", "junit"}:
                reports.append(json.loads(report.read_text(encoding="utf-8")))
            current_job().progress("Runs", number + 1, len(distribution))
    if "report" in paths:
        write_text(paths["report"], json.dumps({"runs": reports}, indent=1))
    if "junit" in paths:
        write_junit(reports, Path(paths["junit"]))
    labels = _differences([run["parameters"] for run in runs])
    rows = [
        [run["run"], *map(run.get, COLUMNS), label, verdict_text(run)]
        for run, label in zip(runs, labels, strict=True)
    ]
    data = {"runs": runs, "collisions": sum(run["collisions"] for run in runs)}
    return Report(data, table(("run", *COLUMNS, "parameters", "verdict"), rows))


def _numbered(path: str, number: int) -> str:
    return path if is_stream(path) else str(Path(path).with_stem(f"{Path(path).stem}-{number}"))


def _differences(runs: list[Mapping[str, str]]) -> list[str]:
    """For each run, the parameters that are not the same in all."""
    names = {name for run in runs for name in run}
    varied = {name for name in names if len({run.get(name) for run in runs}) > 1}
    return [" ".join(f"{name}={run[name]}" for name in run if name in varied) for run in runs]
