"""Makes one run of a study, in a worker process or on a server."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from navcore.errors import NavsimError, collect_warnings
from navsim.studies.declaration import Base
from navsim.studies.execution.messages import Task, portable
from navsim.studies.outcome import Outcome
from navsim.studies.subjects.opening import open_subject

Timing = Callable[[], AbstractContextManager[None]]
"""Stands round the part of a run that counts towards its time limit."""


def perform_run(base: Base, folder: Path, task: Task, timed: Timing) -> Outcome:
    with collect_warnings() as warnings:
        outcome = _attempt(base, folder, task, timed)
    outcome.warnings[:0] = warnings
    outcome.reword(lambda text: portable(text, folder))
    if not task.wants_tracks:
        outcome.tracks = []
    return outcome


def _attempt(base: Base, folder: Path, task: Task, timed: Timing) -> Outcome:
    try:
        with open_subject(base, task.settings, folder, task.seed) as subject, timed():
            return subject.run()
    except NavsimError as error:
        return Outcome("invalid", str(error))
    except Exception as error:
        return Outcome("crashed", f"{type(error).__name__}: {error}")
