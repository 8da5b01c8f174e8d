"""The results folder: a manifest, a sealed file for each finished run, and the tables.

A study removes or replaces only what the manifest lists: its `runs` files and its `files`.
"""

import hashlib
import json
import math
import os
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from navcore.errors import InputError, newer_format, warn
from navcore.io.inputs import mirror_name
from navcore.io.output.files import (
    PathLike,
    atomic_write,
    check_output,
    explaining_write_errors,
    locked,
    write_text,
)
from navcore.io.output.own_files import BEING_WRITTEN, digests_of, file_digest, is_foreign
from navsim.studies.declaration import MAX_RUNS, Study
from navsim.studies.outcome import FINAL_STATUSES, Outcome
from navsim.studies.plan import Plan, StudyRun
from navsim.studies.snapshot import InputSnapshot

FORMAT, VERSION = "navsim-study-results", 2
MANIFEST, RUNS, REPORT = "study.json", "runs", "report.html"
TABLES = ("results", "cases", "savings", "details", "grades")
_OUTPUTS = (REPORT, *(f"{name}.{suffix}" for name in TABLES for suffix in ("csv", "parquet")))
_ELSEWHERE = "choose another folder with --out"
_ANEW = f"add --overwrite to start again, or {_ELSEWHERE}"

Manifest = dict[str, Any]


class ResultsFolder:
    def __init__(self, path: PathLike, plan: Plan, snapshot: InputSnapshot, sources: str) -> None:
        self.path, self._plan, self._snapshot = Path(path), plan, snapshot
        self._manifest: Manifest = {
            "format": FORMAT,
            "version": VERSION,
            "navsim": version("navsim-fleet"),
            "sources": sources,
            "declaration": plan.study.model_dump(mode="json", exclude_unset=True),
            "keys": plan.keys,  # their order decides the order of the runs
            "inputs": self._digests(snapshot.files()),
            "modules": {},
            "runs": len(plan.runs),
            "files": {},
        }
        self._manifest["id"] = _digest(self._manifest)  # it goes into each run's seal

    @contextmanager
    def opened(self, resume: bool, overwrite: bool) -> Iterator[dict[int, Outcome]]:
        """Holds the folder's lock, and yields the finished runs by index."""
        check_output(self.path / MANIFEST)
        with explaining_write_errors(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        with locked(self.path):
            stored = self._read_manifest()
            if stored and not (resume or overwrite):
                raise InputError(f"{self.path}: holds results; add --resume to go on, {_ANEW}")
            self._check_nothing_foreign(stored or {"runs": 0, "files": {}})
            finished = self._resume(stored) if stored and resume else {}
            if stored:
                # Tables of an earlier attempt must not pass for this one's.
                stale = [self.path / name for name in _OUTPUTS if name in stored["files"]]
                self._remove(*stale, *map(self._file, range(0 if resume else stored["runs"])))
            self._write_manifest()
            yield finished

    def store(self, run: StudyRun, outcome: Outcome) -> None:
        if len(modules := self._snapshot.modules()) > len(self._manifest["modules"]):
            self._write_manifest(modules=self._digests(modules))
        stored = {
            "run": run.index,
            "seal": self._seal(run, vars(outcome)),
            "outcome": vars(outcome),
        }
        # The seal finds what a power cut leaves, so there is no need to wait for the disk.
        with atomic_write(self._file(run.index), durable=False) as scratch:
            scratch.write_text(json.dumps(stored, separators=(",", ":")) + "\n", encoding="utf-8")

    @contextmanager
    def writing_tables(self) -> Iterator[None]:
        """Lists the tables and the report that the block writes."""
        self._check_nothing_foreign(self._manifest)  # a long study leaves time to put one there
        self._write_manifest(files=dict.fromkeys(_OUTPUTS, BEING_WRITTEN))
        try:
            yield
        finally:
            self._write_manifest(files=digests_of(self.path, _OUTPUTS))

    def _check_nothing_foreign(self, listed: Manifest) -> None:
        tables = [self.path / name for name in _OUTPUTS]
        unlisted_runs = map(self._file, range(listed["runs"], len(self._plan.runs)))
        for path in tables:
            check_output(path)
        for path in (*tables, *unlisted_runs):
            if is_foreign(path, listed["files"]):
                raise InputError(
                    f"{self.path}: has a {path.relative_to(self.path)} that no study wrote, or "
                    f"that has been changed since; move it, or {_ELSEWHERE}"
                )

    def _resume(self, stored: Manifest) -> dict[int, Outcome]:
        self._check_same_study(stored)
        sources = self._manifest["sources"]
        self._manifest |= {key: stored[key] for key in ("id", "modules")}
        finished = {run.index: end for run in self._plan.runs if (end := self._finished(run))}
        if finished and stored["sources"] != sources:
            makers = f"{self.path}: the finished runs were made by another navsim"
            if stored["sources"] and len(finished) < len(self._plan.runs):
                raise InputError(
                    f"{makers} ({stored['navsim']}, sources {stored['sources'][:12]}; this one's "
                    f"are {sources[:12]}); go back to that one, {_ANEW}"
                )
            warn(f"{makers} ({stored['navsim']})")
            self._manifest |= {key: stored[key] for key in ("navsim", "sources")}
        return finished

    def _check_same_study(self, stored: Manifest) -> None:
        ours, inputs = self._manifest, stored["inputs"]
        if stored["version"] == 1:
            inputs = self._as_counted_now(inputs)
        for name in stored["modules"]:
            with suppress(OSError):  # one that has gone shows as changed
                self._snapshot.keep_module(self._plan.folder / name)
        changed = _differing(stored["declaration"], ours["declaration"])
        changed = changed or ["the order of the keys"] * (stored["keys"] != ours["keys"])
        changed = changed or _differing(inputs, ours["inputs"])
        changed = changed or _differing(stored["modules"], self._digests(self._snapshot.modules()))
        if changed:
            raise InputError(
                f"{self.path}: the study has changed since these results were begun "
                f"({', '.join(changed[:5])}); undo that, {_ANEW}"
            )

    def _as_counted_now(self, inputs: dict[str, str]) -> dict[str, str]:
        """Version 1 listed side files that change nothing, and missed some files of episodes."""
        folder, ours = self._plan.folder, self._manifest["inputs"]
        begun_s = (self.path / MANIFEST).stat().st_mtime
        older = {name: ours[name] for name in ours if (folder / name).stat().st_mtime < begun_s}
        return older | {n: inputs[n] for n in inputs if n in ours or not (folder / n).exists()}

    def _finished(self, run: StudyRun) -> Outcome | None:
        """The run's outcome, if its file is whole, is of this study, and would be so again."""
        try:
            stored = json.loads(self._file(run.index).read_bytes())
            if stored["seal"] != self._seal(run, stored["outcome"]):
                return None
            outcome = Outcome(**stored["outcome"])
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return None
        return outcome if outcome.status in FINAL_STATUSES else None

    def _digests(self, copies: Mapping[str, Path]) -> dict[str, str]:
        """By paths relative to the study, so that the two may be moved together."""
        start = "/" + mirror_name(self._plan.folder)
        return {posixpath.relpath(f"/{n}", start): file_digest(copies[n]) for n in sorted(copies)}

    def _file(self, index: int) -> Path:
        return self.path / RUNS / f"{index:06d}.json"

    def _seal(self, run: StudyRun, outcome: Any) -> str:
        return _digest([self._manifest["id"], run.index, run.seed, outcome])

    def _remove(self, *paths: Path) -> None:
        for path in paths:
            with explaining_write_errors(path):
                path.unlink(missing_ok=True)

    def _write_manifest(self, **changes: Any) -> None:
        self._manifest |= changes
        write_text(self.path / MANIFEST, json.dumps(self._manifest, indent=2) + "\n")

    def _read_manifest(self) -> Manifest | None:
        path = self.path / MANIFEST
        if not os.path.lexists(path):
            return None
        with suppress(OSError, json.JSONDecodeError, UnicodeError, LookupError, TypeError):
            stored = json.loads(path.read_bytes())
            if stored["format"] == FORMAT:
                if stored["version"] > VERSION:
                    raise InputError(f"{path}: {newer_format(stored['version'], VERSION)}")
                stored = _from_version_1(stored, self.path) if stored["version"] == 1 else stored
                if all(type(stored[key]) is type(ours) for key, ours in self._manifest.items()):
                    MAX_RUNS.check(stored["runs"], path)
                    return dict(stored)
        raise InputError(f"{path}: is damaged, or no study wrote it; move it, or {_ELSEWHERE}")


def _from_version_1(stored: Manifest, folder: Path) -> Manifest:
    """It had no listing, and wrote the report after all the tables. Its sources are unknown."""
    study, report = Study.checked(stored["declaration"], str(folder / MANIFEST)), folder / REPORT
    is_whole = report.is_file() and b"<p>Made by navsim " in report.read_bytes()
    written = [name for name in _OUTPUTS if not name.startswith("grades.")]
    return stored | {
        "id": _digest(stored | {"navsim": None}),
        "declaration": study.model_dump(mode="json", exclude_unset=True),
        "sources": "",
        "modules": {},
        "runs": math.prod(map(len, study.grid.values())) * len(study.cases or [{}]) * study.repeats,
        "files": digests_of(folder, written) if is_whole else {},
    }


def _differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [key for key in {**old, **new} if _digest(old.get(key)) != _digest(new.get(key))]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
