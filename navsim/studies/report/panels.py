"""The report's pictures: each baseline with the cases that are compared with it."""

from collections import defaultdict
from dataclasses import dataclass

from navcore.errors import NavsimError
from navsim.studies.plan import Case, identity
from navsim.studies.report.charts import COLOURS, grade_chart, route_map
from navsim.studies.results import StudyResults
from navsim.studies.subjects.opening import open_subject

MOST_PANELS = 8


@dataclass(frozen=True)
class Panel:
    title: str
    legend: list[tuple[str, str]]
    """Colours and labels."""
    chart: str | None
    map: str | None


def panels(results: StudyResults) -> tuple[list[Panel], int]:
    """And how many cases they leave out."""
    plan = results.plan
    others: dict[int, list[Case]] = defaultdict(list)
    for case, baseline in zip(plan.cases, plan.baselines, strict=True):
        others[baseline] += [case] * (case.index != baseline and bool(results.good_repeats(case)))
    room = len(COLOURS) - 1
    groups = [
        [
            case
            for case in [plan.cases[baseline], *cases[at : at + room]]
            if results.good_repeats(case)
        ]
        for baseline, cases in others.items()
        for at in range(0, max(len(cases), 1), room)
    ]
    groups = [group for group in groups if group]
    every, drawn = ({c.index for g in part for c in g} for part in (groups, groups[:MOST_PANELS]))
    return [_panel(results, group) for group in groups[:MOST_PANELS]], len(every - drawn)


def _panel(results: StudyResults, cases: list[Case]) -> Panel:
    plan = results.plan
    varied = [k for k in plan.keys if len({identity(c.values.get(k)) for c in cases}) > 1]
    shared = [key for key in plan.keys if key not in varied and key in cases[0].values]
    coloured = list(zip(COLOURS, cases, strict=False))
    graded = [(colour, results.by_grade(case)) for colour, case in coloured]
    return Panel(
        plan.label(cases[0], shared) if shared else "",
        [(colour, plan.label(case, varied)) for colour, case in coloured] if varied else [],
        grade_chart([(colour, binned) for colour, binned in graded if binned is not None]),
        _map(results, coloured),
    )


def _map(results: StudyResults, coloured: list[tuple[str, Case]]) -> str | None:
    """The first repeat of each case that lies on the same map as the first one."""
    plan = results.plan
    firsts = [(colour, case, results.repeats(case)[0]) for colour, case in coloured]
    tracked = [entry for entry in firsts if entry[2].tracks]
    if not tracked:
        return None
    _, case, first = tracked[0]
    lines = [(colour, run.tracks) for colour, _, run in tracked if run.place == first.place]
    seed = plan.runs[case.index * plan.study.repeats].seed
    try:
        with open_subject(plan.study.base, case.settings, plan.folder, seed) as subject:
            return route_map(subject.frame, subject.scene(), lines)
    except NavsimError:  # a file that has gone meanwhile costs the picture, not the report
        return None
