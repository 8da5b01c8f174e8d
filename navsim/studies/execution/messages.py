"""What a supervisor and its worker process tell each other, as lines of JSON."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from navcore.io.inputs import as_sent
from navsim.studies.plan import StudyRun

LONGEST_MESSAGE = 1000
START_CLOCK, STOP_CLOCK = "start", "stop"
"""From the worker: loading and compiling do not count towards a run's time limit."""
OTHER_SOURCES = "other sources"
"""From the worker, before it ends: its navsim is not the supervisor's."""


@dataclass(frozen=True)
class WorkerSetup:
    """The first message to a worker."""

    base: dict[str, Any]
    folder: str
    """The study file's, on the machine that the study was started on."""
    timeout_s: float
    sources: str
    """The `sources_digest` that the worker's navsim must have."""
    snapshot: dict[str, Any] | None = None
    """The fields of the `InputSnapshot`, for a worker on that machine."""
    bundle_root: str | None = None
    """Where that machine's files are mirrored, for a worker that shares no disk with it."""


@dataclass(frozen=True)
class Task:
    """Each later one. The worker answers with an `Outcome`."""

    settings: dict[str, Any]
    seed: int
    wants_tracks: bool

    @classmethod
    def of(cls, run: StudyRun) -> "Task":
        return cls(run.case.settings, run.seed, wants_tracks=run.repeat == 0)


def portable(message: str, folder: Path) -> str:
    """A message that is the same wherever the study and a worker's copy of its files lie."""
    return as_sent(message).replace(f"{folder}{os.sep}", "")[:LONGEST_MESSAGE]
