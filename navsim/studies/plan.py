"""A study spelt out: its cases, its runs and their seeds."""

import hashlib
import itertools
import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from navcore.errors import InputError, suggest
from navcore.io.output.files import PathLike
from navcore.io.text import read_text
from navcore.io.yaml_files import MAX_BYTES, parse_yaml
from navsim.studies.declaration import CASE_NAME, MAX_RUNS, Study

SEED_MASK = 2**31 - 1
"""Seeds fit SUMO's option and a spreadsheet's cell."""


@dataclass(frozen=True)
class Case:
    index: int
    values: dict[str, Any]
    """By dotted key; `name` only labels it."""

    @property
    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.values.items() if key != CASE_NAME}


@dataclass(frozen=True)
class StudyRun:
    index: int
    case: Case
    repeat: int
    seed: int


class Plan:
    """Runs are in the order of the cases, and the grid's last key changes fastest."""

    def __init__(self, study: Study, path: PathLike, text: str = "") -> None:
        self.study, self.path, self._text = study, Path(path), text
        self.folder = self.path.absolute().parent
        """Files are named relative to it."""
        self.name = study.name or self.path.stem
        self.cases = self._cases()
        self.keys = list(dict.fromkeys(key for case in self.cases for key in case.values))
        self.runs = [
            StudyRun(
                index, case, repeat, run_seed(study.seed, repeat if study.common_seeds else index)
            )
            for index, (case, repeat) in enumerate(
                itertools.product(self.cases, range(study.repeats))
            )
        ]
        self.baselines = self._baselines()
        """For each case, the index of the one that it is compared with, which may be itself."""
        self.problems: dict[int, str] = {}
        """By case: why it will not run, as far as checking the plan has found."""

    def where(self, key: str) -> str:
        """The file, and the line on which a swept key stands."""
        pattern = rf"(?<![\w-]){re.escape(key)}['\"]?\s*:"
        after = re.search(r"^(grid|cases)\s*:", self._text, re.MULTILINE | re.IGNORECASE)
        found = re.compile(pattern).search(self._text, after.start() if after else 0)
        line = found and self._text.count("\n", 0, found.start()) + 1
        return f"{self.path}, line {line}" if found else str(self.path)

    def label(self, case: Case, keys: Iterable[str] | None = None) -> str:
        """A few words that tell a case from the others, by all or by some of its keys."""
        words = []
        for key in self.keys if keys is None else keys:
            is_named = CASE_NAME in case.values and key not in (CASE_NAME, *self.study.grid)
            if key in case.values and not is_named:
                value = case.values[key]
                speaks = isinstance(value, str | dict) or key == CASE_NAME
                words.append(shown(value) if speaks else f"{key.split('.')[-1]} {shown(value)}")
        return ", ".join(words) or "base"

    def _cases(self) -> list[Case]:
        grid, listed = self.study.grid, self.study.cases or [{}]
        count = math.prod(map(len, grid.values())) * len(listed) * self.study.repeats
        MAX_RUNS.check(min(count, 10**18), self.path, "sweep fewer values")
        for key in [*grid, *itertools.chain.from_iterable(listed), *self.study.base.values]:
            if key.lower() in ("seed", "values.seed"):
                raise InputError(f"{self.where(key)}: seeds are not swept; use repeats and seed")
            if key in grid and any(key in case for case in listed):
                raise InputError(f"{self.where(key)}: {key} is in the grid and in a case; keep one")
        points = [dict(zip(grid, p, strict=True)) for p in itertools.product(*grid.values())]
        combined = [{**case, **point} for case in listed for point in points]
        seen: set[str] = set()
        for values in combined:
            if (text := self._identity(values)) in seen:
                raise InputError(f"{self.path}: the case {text[:200]} is there twice; use repeats")
            seen.add(text)
        return [Case(index, values) for index, values in enumerate(combined)]

    def _identity(self, values: Any) -> str:
        try:
            return identity(values)
        except (TypeError, ValueError):
            raise InputError(f"{self.path}: sweep only finite numbers, texts and lists") from None

    def _baselines(self) -> list[int]:
        wanted = self.study.baseline
        if not wanted:
            return [0] * len(self.cases)
        for key in wanted.keys() - set(self.keys):
            remedy = suggest(key, self.keys) if self.keys else "remove the baseline"
            raise InputError(f"{self.path}: baseline: '{key}' is not swept; {remedy}")
        target = self._identity(wanted)
        fitting = [case for case in self.cases if _identity_on(case.values, wanted) == target]
        if not fitting:
            raise InputError(f"{self.path}: baseline: no case has {target}; give swept values")
        partners = [fitting[0].index] * len(self.cases)
        # The partner agrees on the rest of the grid, and if it can on all other keys too.
        for keys in (self.study.grid, self.keys):
            others = [key for key in keys if key not in wanted]
            found = {_identity_on(case.values, others): case.index for case in reversed(fitting)}
            for case in self.cases:
                key = _identity_on(case.values, others)
                partners[case.index] = found.get(key, partners[case.index])
        return partners


def read_plan(path: PathLike) -> Plan:
    text = read_text(path, MAX_BYTES, "study file")
    return Plan(parse_yaml(text, str(path), Study), path, text)


def run_seed(root: int, index: int) -> int:
    """Each step is one-to-one, so no two indices of a study share a seed."""
    offset = int.from_bytes(hashlib.sha256(str(root).encode()).digest()[:4])
    seed = (offset + index) & SEED_MASK
    for odd in (0x2C1B3C6D, 0x297A2D39):
        seed = ((seed ^ seed >> 15) * odd) & SEED_MASK
    return seed ^ seed >> 16


def identity(value: Any) -> str:
    """Equal for equal values, however they are written: 500 and 500.0, or keys in any order."""
    text = json.dumps(value, allow_nan=False)
    return json.dumps(json.loads(text, parse_float=_tidy), sort_keys=True, ensure_ascii=False)


def _tidy(text: str) -> float:
    return int(float(text)) if float(text).is_integer() else float(text)


def _identity_on(values: Mapping[str, Any], keys: Iterable[str]) -> str:
    return identity({key: values[key] for key in keys if key in values})


def shown(value: Any) -> str:
    """A swept value as text."""
    if isinstance(value, dict) and isinstance(value.get(CASE_NAME), str):
        return value[CASE_NAME]
    return value if isinstance(value, str) else identity(value)
