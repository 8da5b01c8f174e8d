"""A finished study, and its tables."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.io.output.json_values import json_ready
from navsim.logs.cycle.consumption import consumption
from navsim.manoeuvres.options import MAIN_FIGURES
from navsim.studies.folder import REPORT
from navsim.studies.outcome import GRADES, Outcome, spent
from navsim.studies.plan import Case, Plan, StudyRun, shown
from navsim.studies.savings import day_saving, paired_saving, shift_saving

Row = dict[str, Any]
Table = dict[str, list[Any]]

_BY_GRADE = ("distance_km", "energy_kj", "energy_kwh", "kwh_per_100km")
_OF_A_DAY = ("vehicles", "charging_stops", "lowest_charge", "cost", "co2_kg")
_OF_HAULAGE = (
    "cycles",
    "delivered_t",
    "tonnes_per_hour",
    "kwh_per_tonne",
    "litres_per_tonne",
    "queue_s",
    "loader_idle_s",
    "late_stops",
)
LIKE_OUTPUT = 0.98
"""A shift that moves this share of the most tonnes an hour is as good, but for its energy."""
_LARGEST_EXACT = 2**53


@dataclass(frozen=True, eq=False)
class StudyResults:
    """Tables are columns by name. Nothing in them depends on where or when the runs were made."""

    plan: Plan = field(repr=False)
    outcomes: Sequence[Outcome] = field(repr=False)
    """One for each of `plan.runs`."""
    folder: Path
    skipped: int = 0
    """The runs that an earlier attempt had finished."""

    @property
    def statuses(self) -> dict[str, int]:
        return dict(Counter(outcome.status for outcome in self.outcomes))

    def repeats(self, case: Case) -> Sequence[Outcome]:
        count = self.plan.study.repeats
        return self.outcomes[case.index * count : (case.index + 1) * count]

    def good_repeats(self, case: Case) -> list[Outcome]:
        return [outcome for outcome in self.repeats(case) if outcome.status == "ok"]

    @cached_property
    def case_rows(self) -> list[Row]:
        """For each case, the means over its good runs."""
        rows = [self._case_row(case) for case in self.plan.cases]
        best = set() if self.main_figures else _best_cases(rows, self.plan.baselines, self.is_shift)
        return [row | {"best": index in best} for index, row in enumerate(rows)]

    @cached_property
    def main_figures(self) -> list[str]:
        """Of a study of manoeuvres, which neither save energy nor have a best. Otherwise none."""
        if self.plan.study.base.kind != "manoeuvre":
            return []
        driven = {name for outcome in self.outcomes for name in outcome.trips.get("name", ())}
        shown = (MAIN_FIGURES[name] for name in MAIN_FIGURES if name in driven or not driven)
        return list(dict.fromkeys(figure for figures in shown for figure in figures))

    def by_grade(self, case: Case) -> Floats | None:
        """The metres and the kJ in each bin of `GRADES`, as means over the good runs."""
        binned = [run.by_grade for run in self.good_repeats(case) if run.by_grade]
        return np.mean(binned, axis=0) if binned else None

    @cached_property
    def savings(self) -> dict[int, Row]:
        """By the index of each case that is not a baseline."""
        study, cases = self.plan.study, self.plan.cases
        by_repeat = study.base.kind == "episode" and study.repeats > 1
        by_trips = shift_saving if self.is_shift else partial(paired_saving, by_repeat=by_repeat)
        saving = day_saving if study.base.kind == "day" else by_trips
        return {
            case.index: {"baseline_case": other}
            | saving(self.repeats(cases[other]), self.repeats(case), confidence=study.confidence)
            for case, other in zip(cases, self.plan.baselines, strict=True)
            if other != case.index and not self.main_figures
        }

    def tables(self) -> dict[str, Table]:
        plan, cases = self.plan, self.plan.cases
        runs = list(zip(plan.runs, self.outcomes, strict=True))
        return {
            "results": self._table((run.case, _ids(run), _figures(o)) for run, o in runs),
            "cases": self._table((c, {"case": c.index}, self.case_rows[c.index]) for c in cases),
            "savings": self._table((cases[i], {"case": i}, row) for i, row in self.savings.items()),
            "grades": self._table(
                (c, {"case": c.index}, row) for c in cases for row in _grade_rows(self.by_grade(c))
            ),
            "details": self._table(
                (run.case, _ids(run), row) for run, outcome in runs for row in _trip_rows(outcome)
            ),
        }

    def summary(self) -> dict[str, Any]:
        """Ready for JSON."""
        cases = [
            {"case": case.index, "label": self.plan.label(case), "values": case.values}
            | self.case_rows[case.index]
            | {"saving": self.savings.get(case.index)}
            for case in self.plan.cases
        ]
        return json_ready(
            {
                "name": self.plan.name,
                "runs": len(self.outcomes),
                "skipped": self.skipped,
                "statuses": self.statuses,
                "folder": str(self.folder),
                "table": str(self.folder / "results.csv"),
                "report": str(self.folder / REPORT),
                "cases": cases,
                **({"main_figures": self.main_figures} if self.main_figures else {}),
            }
        )

    def _case_row(self, case: Case) -> Row:
        good = self.good_repeats(case)

        def mean(name: str) -> float:
            known = [value for run in good if (value := run.figures.get(name)) is not None]
            return math.fsum(known) / len(known) if known else math.nan

        ledger: Counter[str] = Counter()
        for outcome in good:
            ledger.update({name: kj / len(good) for name, kj in spent(outcome.ledger_kj).items()})
        return {
            "runs": len(self.repeats(case)),
            "ok": len(good),
            **{name: mean(name) for name in ("trips", "completed")},
            **consumption(mean("energy_kj"), mean("distance_km"), mean("fuel_l"), mean("fuel_km")),
            **{name: mean(name) for name in ("time_s", "climb_m")},
            **{name: mean(name) for name in _OF_A_DAY if self.plan.study.base.kind == "day"},
            **{name: mean(name) for name in _OF_HAULAGE if self._is_haulage},
            **ledger,
            **dict.fromkeys(self.main_figures),
            **(good[0].figures if good and self.main_figures else {}),  # nothing in them is random
        }

    @cached_property
    def _is_haulage(self) -> bool:
        return any(outcome.figures.get("delivered_t") for outcome in self.outcomes)

    @cached_property
    def is_shift(self) -> bool:
        """Whether trucks haul round after round, rather than make the deliveries of a day."""
        hauled = (
            outcome.figures for outcome in self.outcomes if outcome.figures.get("delivered_t")
        )
        return any(each["cycles"] > each["trips"] or not each["completed"] for each in hauled)

    def _table(self, entries: Iterable[tuple[Case, Row, Row]]) -> Table:
        """Each row has its ids, then the swept values of its case, then its figures."""
        rows = list(entries)
        ids, figures = _columns([row[1] for row in rows]), _columns([row[2] for row in rows])
        swept = {}
        for key in self.plan.keys:
            values = _of_one_type([case.values.get(key) for case in self.plan.cases])
            name = f"set.{key}" if key in ids or key in figures else key
            swept[name] = [values[case.index] for case, _, _ in rows]
        return (ids or {"case": []}) | swept | figures


def _best_cases(rows: Sequence[Row], baselines: Sequence[int], is_shift: bool) -> set[int]:
    """Of each baseline and the cases compared with it, those with the least score."""
    groups: dict[int, dict[int, Row]] = defaultdict(dict)
    for index, (row, baseline) in enumerate(zip(rows, baselines, strict=True)):
        if row["ok"] and row["distance_km"] > 0:
            groups[baseline][index] = row
    best = set()
    for group in groups.values():
        most_t_per_h = max(row.get("tonnes_per_hour", 0.0) for row in group.values())
        scores = {
            index: _shift_score(row, most_t_per_h) if is_shift else _trips_score(row)
            for index, row in group.items()
        }
        least = min(scores.values())
        winners = {index for index, score in scores.items() if score == least}
        best |= winners if len(winners) < len(scores) else set()
    return best


def _trips_score(row: Row) -> tuple[float, float]:
    """The most trips on the least energy, or for a day with prices at the least cost. Totals alone
    would favour a case for the trips that it fails."""
    cost = row.get("cost", math.nan)
    return -row["completed"] / row["trips"], row["energy_kj"] if math.isnan(cost) else cost


def _shift_score(row: Row, most_t_per_h: float) -> tuple[float, float]:
    """The most tonnes an hour, on the least energy a tonne."""
    per_tonne = row["kwh_per_tonne"] if row["delivered_t"] else math.inf
    return row["tonnes_per_hour"] < LIKE_OUTPUT * most_t_per_h, per_tonne


def _grade_rows(binned: Floats | None) -> Iterable[Row]:
    for grade, run_m, energy_kj in () if binned is None else zip(GRADES, *binned, strict=True):
        if run_m > 0:
            figures = consumption(energy_kj, run_m / 1000, math.nan)
            yield {"grade": round(grade, 2)} | {name: figures[name] for name in _BY_GRADE}


def _ids(run: StudyRun) -> Row:
    return {"run": run.index, "case": run.case.index, "repeat": run.repeat, "seed": run.seed}


def _figures(outcome: Outcome) -> Row:
    return (
        {"status": outcome.status, "reason": outcome.reason}
        | outcome.figures
        | spent(outcome.ledger_kj)
    )


def _trip_rows(outcome: Outcome) -> Iterable[Row]:
    for values in zip(*outcome.trips.values(), strict=True):
        row = dict(zip(outcome.trips, values, strict=True))
        amounts = (row.pop(name) for name in ("energy_kj", "distance_km", "fuel_l"))
        rates = consumption(*(math.nan if amount is None else amount for amount in amounts))
        yield {"trip": row.pop("name")} | row | rates


def _columns(rows: Sequence[Mapping[str, Any]]) -> Table:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: json_ready([row.get(name) for row in rows]) for name in names}


def _of_one_type(values: list[Any]) -> list[Any]:
    """A Parquet column holds numbers, or truth values, or text."""
    given = [value for value in values if value is not None]
    numeric = all(type(v) in (int, float) and abs(v) < _LARGEST_EXACT for v in given)
    if numeric or all(isinstance(value, bool) for value in given):
        return values
    return [None if value is None else shown(value) for value in values]
