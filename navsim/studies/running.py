"""Runs a study from its file to its report."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from navcore.errors import InputError, collect_warnings, warn
from navcore.io.inputs import TrackedInputs
from navcore.io.output.files import PathLike
from navcore.io.output.protection import protecting_inputs
from navcore.io.tables.writer import write_table
from navcore.jobs import current_job
from navcore.kernels.threads import MAX_THREADS, thread_count
from navcore.reuse import reusing
from navsim.studies.checking import check_plan
from navsim.studies.execution.cluster import connected, run_on_cluster
from navsim.studies.execution.local import Collect, run_locally
from navsim.studies.execution.messages import WorkerSetup, portable
from navsim.studies.execution.portable_inputs import PortableInputs
from navsim.studies.folder import REPORT, ResultsFolder
from navsim.studies.outcome import Outcome
from navsim.studies.plan import Plan, StudyRun, read_plan
from navsim.studies.results import StudyResults
from navsim.studies.snapshot import snapshot_of
from navsim.studies.sources import sources_digest

MOST_WARNINGS = 20

RemoteRuns = Callable[[WorkerSetup, PortableInputs, Sequence[StudyRun], Collect], None]


def plan_study(path: PathLike) -> Plan:
    """The runs that a study file stands for, checked but not made."""
    plan = read_plan(path)
    with reusing():
        check_plan(plan)
    return plan


def run_study(
    path: PathLike,
    out: PathLike | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    timeout_s: float | None = None,
) -> StudyResults:
    """Make the runs in `jobs` processes, or on the Dask `scheduler`, and write the results.

    They go to the folder `out`, by default `<study>-results` beside the file. `timeout_s` takes
    the place of the file's, and may differ when resuming.
    """
    _check_options(jobs, scheduler)
    cluster = _on_cluster(scheduler) if scheduler else nullcontext()
    return conduct_study(path, out, cluster, jobs, resume, overwrite, timeout_s)


def conduct_study(
    path: PathLike,
    out: PathLike | None,
    elsewhere: AbstractContextManager[RemoteRuns | None],
    jobs: int | None,
    resume: bool,
    overwrite: bool,
    timeout_s: float | None,
) -> StudyResults:
    """As `run_study`, with the runs made by what `elsewhere` gives, or else on this machine."""
    if resume and overwrite:
        raise InputError("--resume and --overwrite contradict each other; keep one")
    with ExitStack() as stack:
        stack.enter_context(protecting_inputs())
        stack.enter_context(reusing())
        plan = read_plan(path)
        study = plan.study
        if timeout_s is not None:
            study = study.with_values({"timeout_s": timeout_s}, "--timeout")
        run_remotely = stack.enter_context(elsewhere)
        files, said = _checked(plan)
        snapshot, sources = stack.enter_context(snapshot_of(files.values())), sources_digest()
        beside = plan.path.with_name(f"{plan.path.stem}-results")
        folder = ResultsFolder(out or beside, plan, snapshot, sources)
        outcomes = stack.enter_context(folder.opened(resume, overwrite))
        skipped, left = len(outcomes), [run for run in plan.runs if run.index not in outcomes]

        def collect(run: StudyRun, outcome: Outcome) -> None:
            folder.store(run, outcome)
            outcomes[run.index] = outcome
            current_job().progress("Runs", len(outcomes), len(plan.runs))

        base = study.base.model_dump(mode="json", exclude_unset=True)
        setup = WorkerSetup(base, str(plan.folder), study.timeout_s, sources)
        if run_remotely and left:
            portable = PortableInputs(plan.path, files, snapshot.files())
            run_remotely(setup, portable, left, collect)
        else:
            local = replace(setup, snapshot=vars(snapshot))
            run_locally(local, left, jobs or thread_count(), collect)
        in_order = [outcomes[run.index] for run in plan.runs]
        results = StudyResults(plan, in_order, folder.path, skipped)
        with folder.writing_tables(), snapshot.reading():
            _write(results)
    _pass_on(plan, in_order, said)
    return results


@contextmanager
def _on_cluster(scheduler: str) -> Iterator[RemoteRuns]:
    with connected(scheduler) as client:
        yield partial(run_on_cluster, client)


def _checked(plan: Plan) -> tuple[TrackedInputs, list[str]]:
    """The files that the runs will read, and the warnings given, as a worker would word them."""
    with collect_warnings() as said:
        files = check_plan(plan)
    said = [portable(message, plan.folder) for message in said]
    for message in said:
        warn(message)
    return files, said


def _check_options(jobs: int | None, scheduler: str | None) -> None:
    if jobs is not None and not 1 <= jobs <= MAX_THREADS:
        raise InputError(f"--jobs is {jobs}; give a number from 1 to {MAX_THREADS}")
    if jobs and scheduler:
        warn("--jobs is not used with --scheduler: each thread of a Dask worker is a job")


def _write(results: StudyResults) -> None:
    from navsim.studies.report.page import write_report

    suffixes = ["csv", "parquet"]
    if find_spec("pyarrow") is None:
        suffixes.remove("parquet")
        warn("no Parquet is written without the 'parquet' extra: pip install \".[parquet]\"")
    for name, table in results.tables().items():
        for suffix in suffixes:
            write_table(results.folder / f"{name}.{suffix}", table)
    with collect_warnings():  # drawing opens cases again, whose warnings were given before
        write_report(results, results.folder / REPORT)


def _pass_on(plan: Plan, outcomes: Sequence[Outcome], said: list[str]) -> None:
    """Warn of failed runs, and of what runs warned of that was not `said` before."""
    new = dict.fromkeys(text for end in outcomes for text in end.warnings if text not in said)
    for message in list(new)[:MOST_WARNINGS]:
        warn(message)
    failed = [run for run in plan.runs if outcomes[run.index].status != "ok"]
    for run in failed[:MOST_WARNINGS]:
        outcome = outcomes[run.index]
        warn(f"run {run.index} ({plan.label(run.case)}): {outcome.status}: {outcome.reason}")
    if len(failed) > MOST_WARNINGS:
        warn(f"{len(failed) - MOST_WARNINGS} more runs failed; the table has their reasons")
