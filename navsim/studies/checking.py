"""Refuses a study before any run starts, and finds the files that its runs will read."""

from navcore.errors import InputError, warn
from navcore.io.inputs import TrackedInputs, track_inputs
from navcore.jobs import current_job
from navsim.studies.plan import Case, Plan, identity
from navsim.studies.subjects.opening import open_subject

MOST_FAILURES = 100

_Choice = tuple[str, str]


def check_plan(plan: Plan) -> TrackedInputs:
    """Open cases until each swept value has been in one that works. Returns the files they read.

    So an unknown key or an impossible value is an error, while values that only clash with each
    other, such as a heavy load on a small vehicle, cost the rows of that case.
    """
    proven: set[_Choice] = set()
    tried: set[str] = set()
    failures: list[tuple[Case, InputError]] = []
    with track_inputs() as files:
        for case in plan.cases:
            current_job().check()
            is_covered = _choices(case) <= proven and _texts(plan, case) in tried
            if is_covered or len(failures) >= MOST_FAILURES:
                continue
            try:
                seed = plan.runs[case.index * plan.study.repeats].seed
                open_subject(plan.study.base, case.settings, plan.folder, seed).close()
                proven |= _choices(case)
                tried.add(_texts(plan, case))
            except InputError as error:
                failures.append((case, error))
    for case, problem in failures:
        if unproven := _choices(case) - proven:
            keys = [key for key, _ in sorted(unproven) if key]
            named = [key for key in keys if key.split(".")[-1].lower() in str(problem).lower()]
            blamed = named or keys * bool(proven)
            where = plan.where(blamed[0]) if blamed else plan.path
            raise type(problem)(f"{where}: {problem}")
    for case, problem in failures:
        warn(f"{plan.path}: the case '{plan.label(case)}' cannot run: {problem}")
    return files


def _choices(case: Case) -> set[_Choice]:
    """The empty one stands for the base itself."""
    return {("", ""), *((key, identity(value)) for key, value in case.settings.items())}


def _texts(plan: Plan, case: Case) -> str:
    """An episode finds files by several values together, such as a vehicle beside the episode."""
    texts = {k: v for k, v in case.settings.items() if not isinstance(v, int | float)}
    return identity(texts) if plan.study.base.kind == "episode" else ""
