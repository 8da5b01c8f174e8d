"""The results folder: a manifest, a sealed file for each finished run, and the tables."""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

from navcore.errors import InputError, newer_format, warn
from navcore.io.files import PathLike, atomic_write, check_output, write_text
from navsim.studies.outcome import ACCIDENTS, Outcome
from navsim.studies.plan import Plan, StudyRun

FORMAT, VERSION = "navsim-study-results", 1
MANIFEST, RUNS, REPORT = "study.json", "runs", "report.html"
TABLES = ("results", "cases", "savings", "details")
_OUTPUTS = (REPORT, *(f"{name}.{suffix}" for name in TABLES for suffix in ("csv", "parquet")))
_ANEW = "add --overwrite to start again, or choose another folder with --out"


class ResultsFolder:
    def __init__(self, path: PathLike, plan: Plan, inputs: dict[str, str]) -> None:
        """`inputs` has the digest of each file that the runs read."""
        self.path = Path(path)
        self._manifest: dict[str, Any] = {
            "format": FORMAT,
            "version": VERSION,
            "navsim": version("navsim-fleet"),
            "declaration": plan.study.model_dump(mode="json", exclude_unset=True),
            "keys": plan.keys,  # their order decides the order of the runs
            "inputs": inputs,
        }
        self._digest = _digest(self._manifest | {"navsim": None})

    def begin(self, resume: bool, overwrite: bool) -> None:
        manifest = self.path / MANIFEST
        check_output(manifest)
        if not manifest.exists():
            for name in (*_OUTPUTS, RUNS):
                if (self.path / name).exists():
                    raise InputError(
                        f"{self.path}: has a {name} that no study wrote; "
                        "choose another folder with --out"
                    )
        elif resume:
            self._compare(self._read_manifest())
        elif overwrite:
            self._remove(*(self.path / RUNS).glob("[0-9]*.json"))
        else:
            raise InputError(f"{self.path}: holds results; add --resume to go on, {_ANEW}")
        # Tables of an earlier attempt must not pass for this one's.
        self._remove(*(self.path / name for name in _OUTPUTS))
        write_text(manifest, json.dumps(self._manifest, indent=2, ensure_ascii=False) + "\n")

    def finished(self, run: StudyRun) -> Outcome | None:
        """The run's outcome, if its file is whole, is of this study, and is no accident."""
        try:
            stored = json.loads(self._file(run).read_bytes())
            if stored["seal"] != self._seal(run, stored["outcome"]):
                return None
            outcome = Outcome(**stored["outcome"])
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return None
        return None if outcome.status in ACCIDENTS else outcome

    def store(self, run: StudyRun, outcome: Outcome) -> None:
        stored = {
            "run": run.index,
            "seal": self._seal(run, vars(outcome)),
            "outcome": vars(outcome),
        }
        # The seal finds what a power cut leaves, so there is no need to wait for the disk.
        with atomic_write(self._file(run), durable=False) as scratch:
            scratch.write_text(json.dumps(stored, separators=(",", ":")) + "\n", encoding="utf-8")

    def _file(self, run: StudyRun) -> Path:
        return self.path / RUNS / f"{run.index:06d}.json"

    def _seal(self, run: StudyRun, outcome: Any) -> str:
        return _digest([self._digest, run.index, run.seed, outcome])

    def _remove(self, *paths: Path) -> None:
        try:
            for path in paths:
                path.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(
                f"{error.filename}: cannot be replaced ({error.strerror}); close it, or use --out"
            ) from None

    def _read_manifest(self) -> dict[str, Any]:
        path = self.path / MANIFEST
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] == FORMAT and stored["version"] > VERSION:
                raise InputError(f"{path}: {newer_format(stored['version'], VERSION)}")
            return {key: type(value)(stored[key]) for key, value in self._manifest.items()}
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            raise InputError(f"{path}: is damaged; {_ANEW}") from None

    def _compare(self, stored: dict[str, Any]) -> None:
        ours = self._manifest
        changed = _differing(stored["declaration"], ours["declaration"])
        changed = changed or ["the order of the keys"] * (stored["keys"] != ours["keys"])
        changed = changed or _differing(stored["inputs"], ours["inputs"])
        if changed:
            raise InputError(
                f"{self.path}: the study has changed since these results were begun "
                f"({', '.join(changed[:5])}); undo that, {_ANEW}"
            )
        if stored["navsim"] != ours["navsim"]:
            warn(f"{self.path}: the finished runs were made by navsim {stored['navsim']}")


def _differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [key for key in {**old, **new} if _digest(old.get(key)) != _digest(new.get(key))]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
