"""Refuses a study before any run starts, and finds the files that its runs will read."""

import re

from navcore.errors import InputError, warn
from navcore.io.inputs import TrackedInputs, track_inputs
from navcore.jobs import current_job
from navsim.studies.declaration import KINDS_WITH_FILES
from navsim.studies.plan import Case, Plan, identity
from navsim.studies.subjects.opening import open_subject

MOST_FAILURES = 100

_LOAD_KEY = re.compile(r"(?i)(^|\.)(vehicle|payload_\w+|(curb|gross)_mass_kg)$")
_Choice = tuple[str, str]


def check_plan(plan: Plan) -> TrackedInputs:
    """Open cases until each swept value has been in one that works. Returns the files they read.

    So an unknown key or an impossible value is an error, while values that only clash with each
    other, such as a heavy load on a small vehicle, cost the rows of that case. Those that are
    found go to `plan.problems`.
    """
    working: dict[str, Case] = {}
    proven: set[_Choice] = set()
    failures: list[tuple[Case, InputError]] = []
    with track_inputs() as files:
        for case in plan.cases:
            current_job().check()
            is_covered = _choices(case) <= proven and _texts(plan, case) in working
            if is_covered or len(failures) >= MOST_FAILURES:
                continue
            try:
                _open(plan, case)
                proven |= _choices(case)
                working[_texts(plan, case)] = case
            except InputError as error:
                failures.append((case, error))
    for case, problem in failures:
        if unproven := _choices(case) - proven:
            keys = [key for key, _ in sorted(unproven) if key]
            named = [key for key in keys if key.split(".")[-1].lower() in str(problem).lower()]
            blamed = named or keys * bool(proven)
            where = plan.where(blamed[0]) if blamed else plan.path
            raise type(problem)(f"{where}: {problem}")
    plan.problems = {case.index: str(problem) for case, problem in failures}
    plan.problems |= _overloaded(plan, working)
    for index in sorted(plan.problems)[:MOST_FAILURES]:
        label = plan.label(plan.cases[index])
        warn(f"{plan.path}: the case '{label}' cannot run: {plan.problems[index]}")
    return files


def _open(plan: Plan, case: Case) -> None:
    seed = plan.runs[case.index * plan.study.repeats].seed
    open_subject(plan.study.base, case.settings, plan.folder, seed).close()


def _overloaded(plan: Plan, working: dict[str, Case]) -> dict[int, str]:
    """Try each pairing of vehicle and load once, in a case that works otherwise."""
    verdicts: dict[str, str] = {}
    found = {}
    for case in plan.cases:
        current_job().check()
        if (other := working.get(texts := _texts(plan, case))) is None:
            continue
        load = {key: value for key, value in case.settings.items() if _LOAD_KEY.search(key)}
        if (pairing := texts + identity(load)) not in verdicts:
            rest = {k: value for k, value in other.settings.items() if not _LOAD_KEY.search(k)}
            verdicts[pairing] = ""
            try:
                if rest | load != other.settings:
                    _open(plan, Case(case.index, rest | load))
            except InputError as error:
                # The values that were borrowed may clash with this vehicle in other ways.
                verdicts[pairing] = f"overloaded: {error}" * ("payload_kg" in str(error))
        if verdicts[pairing]:
            found[case.index] = verdicts[pairing]
    return found


def _choices(case: Case) -> set[_Choice]:
    """The empty one stands for the base itself."""
    return {("", ""), *((key, identity(value)) for key, value in case.settings.items())}


def _texts(plan: Plan, case: Case) -> str:
    """An episode finds files by several values together, such as a vehicle beside the episode."""
    texts = {k: v for k, v in case.settings.items() if not isinstance(v, int | float)}
    return identity(texts) if plan.study.base.kind in KINDS_WITH_FILES else ""
