"""What a supervisor and its worker process tell each other, as lines of JSON."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from navcore.io.inputs import as_sent
from navsim.studies.plan import StudyRun

LONGEST_MESSAGE = 1000
PATH_START = r"(?<![\w./-])"
START_CLOCK, STOP_CLOCK = "start", "stop"
"""From the worker: loading and compiling do not count towards a run's time limit."""
OTHER_SOURCES = "other sources"
"""From the worker, before it ends: its navsim is not the supervisor's."""
OTHER_SOURCES_MESSAGE = (
    "a worker's navsim has other sources than the one that began the study; "
    "install the same commit everywhere, and leave it unchanged meanwhile"
)


@dataclass(frozen=True)
class WorkerSetup:
    """The first message to a worker."""

    base: dict[str, Any]
    folder: str
    """The study file's: on this machine, or else within the bundle."""
    timeout_s: float
    sources: str
    """The `sources_digest` that the worker's navsim must have."""
    snapshot: dict[str, Any] | None = None
    """The fields of the `InputSnapshot`, for a worker on the machine that began the study."""
    bundle_root: str | None = None
    """Where the study's files are unpacked, for a worker that shares no disk with that one."""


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
    start = PATH_START + re.escape(f"{folder}{os.sep}")
    return re.sub(start, "", as_sent(message))[:LONGEST_MESSAGE]
