"""Writes the report: one HTML file that needs no other, no script and no network."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import PureWindowsPath
from typing import Any

import yaml

from navcore.io.output.files import PathLike, write_text
from navcore.io.output.json_values import json_ready
from navsim.logs.cycle.consumption import KJ_PER_KWH
from navsim.pictures.pages import rendered
from navsim.studies.declaration import CASE_NAME
from navsim.studies.plan import shown
from navsim.studies.report.panels import panels
from navsim.studies.report.sweeps import sweeps
from navsim.studies.results import Row, StudyResults

MOST_CASES, MOST_FAILURES, MOST_WARNINGS = 500, 50, 20
NEGLIGIBLE_SHARE = 1e-4
LEDGER = {
    "rolling_kj": ("rolling", "#1468c8"),
    "drag_kj": ("air drag", "#63b3ed"),
    "slip_kj": ("tyre slip", "#008f7a"),
    "damper_kj": ("dampers", "#8e2fb0"),
    "braking_kj": ("brakes", "#d8341f"),
    "climb_kj": ("height gained", "#7a5230"),
    "kinetic_kj": ("speed gained", "#d6489a"),
    "accessories_kj": ("accessories", "#f0b429"),
    "powertrain_kj": ("powertrain losses", "#aab1bb"),
}


def write_report(results: StudyResults, path: PathLike) -> None:
    write_text(path, rendered(__package__, "page.html", _context(results)))


def _context(results: StudyResults) -> dict[str, Any]:
    plan, study = results.plan, results.plan.study
    keys = plan.keys
    if all(CASE_NAME in case.values for case in plan.cases):
        keys = list(dict.fromkeys([CASE_NAME, *study.grid]))
    cases = [_case(results, index, keys) for index in range(min(len(plan.cases), MOST_CASES))]
    compared = [case for case in cases if case["saving"]]
    runs = zip(plan.runs, results.outcomes, strict=True)
    failed = [(run, plan.label(run.case), end) for run, end in runs if end.status != "ok"]
    warnings = list(dict.fromkeys(text for end in results.outcomes for text in end.warnings))
    notable = {
        name
        for case in cases
        for name, amount in case["ledger"].items()
        if abs(amount) > NEGLIGIBLE_SHARE * case["spent"]
    }
    pictures, undrawn = panels(results)
    declaration = study.model_dump(mode="json", exclude_unset=True)
    return {
        "plan": plan,
        "study": study,
        "statuses": results.statuses,
        "keys": keys or ["case"],
        "cases": cases,
        "most": {
            name: max((case.get(name) or 0 for case in cases), default=0)
            for name in ("energy_kwh", "kwh_per_100km", "fuel_l", "cost", "co2_kg")
        },
        "incomplete": any(case["completed"] != case["trips"] for case in cases),
        "mixed": any(
            0 < (end.figures.get("fuel_km") or 0) < 0.999 * (end.figures.get("distance_km") or 0)
            for end in results.outcomes
        ),
        "file": PureWindowsPath(getattr(study.base, study.base.kind) or "").name,
        "main_figures": results.main_figures,
        "is_shift": results.is_shift,
        "compared": compared,
        "intervals": any(case["saving"]["saving_percent_low"] is not None for case in compared),
        "axis": _saving_axis([case["saving"] for case in compared]),
        "ledger": {name: look for name, look in LEDGER.items() if name in notable},
        "recovers": "recovered_kj" in notable,
        "ledger_decimals": 1 if min((c["spent"] or 10 for c in cases), default=10) >= 10 else 2,
        "sweeps": sweeps(results),
        "panels": pictures,
        "undrawn": undrawn,
        "failed": failed[:MOST_FAILURES],
        "failed_count": len(failed),
        "warnings": warnings[:MOST_WARNINGS],
        "declaration": yaml.safe_dump(
            declaration, sort_keys=False, default_flow_style=None, allow_unicode=True
        ),
        "version": version("navsim-fleet"),
    }


def _case(results: StudyResults, index: int, keys: Sequence[str]) -> Row:
    plan = results.plan
    case, row = plan.cases[index], json_ready(results.case_rows[index])
    baseline = plan.cases[plan.baselines[index]]
    differing = [key for key in plan.keys if case.values.get(key) != baseline.values.get(key)]
    per_100km = 100 / KJ_PER_KWH / row["distance_km"] if row["distance_km"] else None
    ledger = {k: row[k] * per_100km for k in (*LEDGER, "recovered_kj") if k in row and per_100km}
    return row | {
        "cells": [shown(case.values.get(key, "")) for key in keys] or ["base"],
        "against": plan.label(baseline, differing),
        "is_baseline": baseline is case and len(plan.cases) > 1,
        "saving": json_ready(results.savings.get(index)),
        "minutes": row["time_s"] and row["time_s"] / 60,
        "ledger": ledger,
        "spent": sum(max(ledger.get(name, 0.0), 0.0) for name in LEDGER),
    }


def _saving_axis(savings: Sequence[Row]) -> tuple[float, float]:
    """The lowest per cent shown, and the span."""
    names = ("saving_percent", "saving_percent_low", "saving_percent_high")
    ends = [0.0, *(s[name] for s in savings for name in names if s[name] is not None)]
    margin = 0.04 * (max(ends) - min(ends)) or 1.0
    return min(ends) - margin, max(ends) - min(ends) + 2 * margin
