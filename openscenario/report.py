"""A run's report, as plain data, JSON and JUnit XML."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from lxml import etree

from navcore.arrays import Floats, Records
from navcore.io.output.files import PathLike, write_text
from navsim.entities import Entity
from openscenario.kernels.records import NOBODY
from openscenario.playing.engine import Engine
from openscenario.playing.timeline import TimelineEntry
from openscenario.scenario import Scenario
from plant.energy.fuels import Carrier, amount_columns
from plant.energy.setup import ledger_kj

VERSION = 1
VERDICT_KEYS = (
    *(f"first_collision_{part}" for part in ("at_s", "of", "with", "speed_mps")),
    *(f"least_time_to_collision_{part}" for part in ("s", "at_s", "of", "to")),
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def amounts(scenario: Scenario, engine: Engine) -> dict[str, Floats]:
    """Each entity's energy in kWh, litres and CO2."""
    vehicles = scenario.vehicles
    carriers = [vehicle.carrier if vehicle else Carrier() for vehicle in vehicles]
    source_j = np.where([v is not None for v in vehicles], engine.ledgers["source_j"], math.nan)
    return amount_columns(carriers, np.arange(len(carriers)), source_j / 1000)


def verdict(engine: Engine, names: Sequence[str]) -> dict[str, Any]:
    """When and between whom the first collision and the least time to collision were."""
    found = dict.fromkeys(VERDICT_KEYS)
    if engine.monitor.collisions:
        time_s, first, second, _, _, speed_mps = engine.monitor.collisions[0]
        impact = (time_s, names[first], names[second], speed_mps)
        found.update(zip(VERDICT_KEYS[:4], impact, strict=True))
    least = engine.monitor.metrics["time_to_collision"][: engine.state.context.entities.declared]
    if np.isfinite(least["value"]).any():
        row = min(range(len(least)), key=lambda row: least[row].item()[:2])
        value, time_s, other = least[row].item()
        figures = (value, round(time_s, 9), names[row], names[other])
        found.update(zip(VERDICT_KEYS[4:], figures, strict=True))
    return found


def entity_table(scenario: Scenario, engine: Engine, names: Sequence[str]) -> dict[str, Any]:
    """Columns with a row for each entity. NaN marks what does not apply to it."""
    specs, vehicles = scenario.context.entities.specs, scenario.vehicles
    metrics, source_j = engine.monitor.metrics[: len(specs)], engine.ledgers["source_j"]
    hits = [row for each in engine.monitor.collisions for row in (each.first, each.second)]
    firsts: dict[int, tuple[float, str]] = {}
    for time_s, first, second, *_ in reversed(engine.monitor.collisions):
        firsts[first], firsts[second] = (time_s, names[second]), (time_s, names[first])
    first_hits = [firsts.get(row, (math.nan, None)) for row in range(len(specs))]
    columns: dict[str, Any] = {
        "name": [spec.name for spec in specs],
        "category": [spec.category or spec.kind for spec in specs],
        "vehicle": [vehicle.name if vehicle else None for vehicle in vehicles],
        "plant": scenario.plants,
        "controller": list(engine.drivers.stand_ins),
        "distance_m": engine.state.actors["odometer_m"][: len(specs)].copy(),
        "energy_kj": np.where([v is not None for v in vehicles], source_j / 1000, math.nan),
        **amounts(scenario, engine),
        "collisions": np.bincount(np.array(hits, np.int64), minlength=len(specs))[: len(specs)],
        "first_collision_at_s": np.array([time_s for time_s, _ in first_hits]),
        "first_collision_with": [other for _, other in first_hits],
        **_least(metrics, "gap", "m", names),
        **_least(metrics, "time_to_collision", "s", names),
    }
    rows = shown_rows(engine)
    return {
        key: column[rows] if isinstance(column, np.ndarray) else [column[row] for row in rows]
        for key, column in columns.items()
    }


def shown_rows(engine: Engine) -> list[int]:
    """The declared entities, and the generated vehicles that have been in the scene."""
    return [*range(engine.state.context.entities.declared), *sorted(engine.state.generated)]


def _least(metrics: Records, measure: str, unit: str, names: Sequence[str]) -> dict[str, Any]:
    value, time_s, others = (metrics[measure][name] for name in ("value", "time_s", "other"))
    return {
        f"least_{measure}_{unit}": np.where(np.isinf(value), math.nan, value),
        f"least_{measure}_at_s": time_s.round(9),
        f"least_{measure}_to": [None if row == NOBODY else names[row] for row in others.tolist()],
    }


def build(
    scenario: Scenario, engine: Engine, entities: Sequence[Entity], stats: dict[str, Any]
) -> dict[str, Any]:
    names = [entity.name for entity in entities]
    shortfalls = engine.drivers.physics.shortfalls() if engine.drivers.physics else []
    return {
        "version": VERSION,
        "scenario": scenario.path.name,
        "parameters": scenario.parameters,
        "summary": stats,
        "entities": _entities(scenario, engine, names),
        "collisions": [
            {
                "time_s": each.time_s,
                "entities": [names[each.first], names[each.second]],
                **{name: getattr(each, name) for name in ("x_m", "y_m", "relative_speed_mps")},
            }
            for each in engine.monitor.collisions
        ],
        "shortfalls": [{**asdict(each), "entity": names[each.entity]} for each in shortfalls],
        "timeline": [_entry(scenario, each, names) for each in engine.runner.timeline],
        "timeline_entries_left_out": engine.runner.timeline.left_out,
    }


def _entities(scenario: Scenario, engine: Engine, names: list[str]) -> list[dict[str, Any]]:
    table = {
        key: column.tolist() if isinstance(column, np.ndarray) else column
        for key, column in entity_table(scenario, engine, names).items()
    }
    rows = []
    for row, values in zip(shown_rows(engine), zip(*table.values(), strict=True), strict=True):
        entry = {
            key: value if value == value else None for key, value in zip(table, values, strict=True)
        }
        entry["ledger"] = ledger_kj(engine.ledgers[row]) if scenario.vehicles[row] else None
        rows.append(entry)
    return rows


def _entry(scenario: Scenario, change: TimelineEntry, names: list[str]) -> dict[str, Any]:
    time_s, element, transition = change
    entry: dict[str, Any] = {
        "time_s": time_s,
        "type": element.kind,
        "name": element.name,
        "path": element.path,
        "transition": transition.removesuffix("Transition"),
    }
    if tasks := [scenario.storyboard.tasks[task] for task in element.tasks]:
        entry["action"] = tasks[0].action.name
        entry["entities"] = [names[task.entity] for task in tasks if task.entity != NOBODY]
    return entry


def write_json(path: PathLike, report: Mapping[str, Any]) -> None:
    write_text(path, json.dumps(report, indent=1, allow_nan=False) + "\n")


def write_junit(reports: Sequence[Mapping[str, Any]], path: PathLike) -> None:
    """A suite for each report. An entity fails by colliding, or by not following the script."""
    suites = etree.Element("testsuites")
    for report in reports:
        suites.append(_suite(report))
    for count in ("tests", "failures"):
        suites.set(count, str(sum(int(suite.get(count, 0)) for suite in suites)))
    body = etree.tostring(suites, encoding="unicode", pretty_print=True)
    write_text(path, f'<?xml version="1.0" encoding="UTF-8"?>\n{body}')


def _add(parent: Any, tag: str, text: str | None = None, **attributes: object) -> Any:
    plain = {name: _NOT_XML.sub("?", str(value)) for name, value in attributes.items()}
    element = etree.Element(tag, plain) if parent is None else etree.SubElement(parent, tag, plain)
    element.text = text and _NOT_XML.sub("?", text)
    return element


def _suite(report: Mapping[str, Any]) -> Any:
    cases, name = _cases(report), report["scenario"]
    failures = sum(bool(problems) for problems, _ in cases.values())
    time_s = report["summary"]["end_time_s"]
    suite = _add(
        None, "testsuite", name=name, tests=len(cases), failures=failures, errors=0, time=time_s
    )
    properties = _add(suite, "properties")
    for key, value in report["parameters"].items():
        _add(properties, "property", name=key, value=value)
    for key in VERDICT_KEYS:
        if (value := report["summary"].get(key)) is not None:
            _add(properties, "property", name=f"verdict.{key}", value=value)
    for title, (problems, figures) in cases.items():
        case = _add(suite, "testcase", classname=name, name=title)
        if problems:
            _add(case, "failure", "\n".join(problems), message=problems[0])
        if figures:
            _add(case, "system-out", figures)
    lines = ("{time_s:.3f} s: {type} {path}: {transition}".format(**e) for e in report["timeline"])
    _add(suite, "system-out", "\n".join([verdict_text(report["summary"]), *lines]))
    return suite


def verdict_text(summary: Mapping[str, Any]) -> str:
    """The verdict in a line."""
    at_s, first, second, _, least_s, least_at_s, own, other = map(summary.get, VERDICT_KEYS)
    if at_s is not None:
        impact_kmh = 3.6 * summary["first_collision_speed_mps"]
        return f"{first} and {second} collide at {at_s:g} s and {impact_kmh:.1f} km/h"
    if least_s is None:
        return "no collision, and no collision course"
    return f"no collision; {own} is {least_s:.2f} s from {other} at {least_at_s:g} s"


def _cases(report: Mapping[str, Any]) -> dict[str, tuple[list[str], str]]:
    """By title: what went wrong, and figures to show."""
    cases: dict[str, tuple[list[str], str]] = {}
    for entity in report["entities"]:
        keys = ("least_gap_m", "least_time_to_collision_s", "distance_m", "energy_kj")
        figures = ", ".join(f"{key} {entity[key]:.3f}" for key in keys if entity[key] is not None)
        cases[f"{entity['name']} does not collide"] = ([], figures)
        if entity["plant"] != "scripted":
            cases[f"{entity['name']} follows the script"] = ([], "")
    for each in report["collisions"]:
        for own, other in (each["entities"], each["entities"][::-1]):
            problems, _ = cases.get(f"{own} does not collide", ([], ""))
            problems.append(
                f"hit {other} at {each['time_s']:g} s and {each['relative_speed_mps']:.1f} m/s"
            )
    for each in report["shortfalls"]:
        problems, _ = cases.setdefault(f"{each['entity']} follows the script", ([], ""))
        problems.append(f"{each['description']} from {each['from_s']:g} s")
    return cases
