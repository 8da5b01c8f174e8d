"""The side of a study that lives in a Dask worker."""

import tempfile
import threading
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

from navcore.errors import InputError
from navcore.io.bundles import Piece, unpack
from navsim.studies.execution.messages import Task, WorkerSetup
from navsim.studies.execution.worker_pool import WorkerPool
from navsim.studies.outcome import Outcome

IDLE_S = 30.0
"""After this long without a run, the study is taken to be over and its files are removed."""


@dataclass(frozen=True)
class StudyBundle:
    """All that a worker needs of a study. It crosses the network once for each worker."""

    name: str
    navsim_version: str
    briefing: WorkerSetup
    pieces: tuple[Piece, ...] = field(repr=False)

    def arrive(self) -> "StudyBundle":
        return self


class _DaskWorker:
    def __init__(self, shipment: StudyBundle) -> None:
        from distributed import get_worker

        if (own := version("navsim-fleet")) != shipment.navsim_version:
            raise InputError(f"a worker has navsim {own}; install {shipment.navsim_version} there")
        # Dask clears its own folder, also after a worker was killed.
        self.files = tempfile.TemporaryDirectory(prefix="navsim-", dir=get_worker().local_directory)
        for _ in unpack(shipment.pieces, Path(self.files.name)):
            pass
        self.workshop = WorkerPool(replace(shipment.briefing, bundle_root=self.files.name))
        self.busy = 0
        self.timer: threading.Timer | None = None


_lock = threading.Lock()
_outposts: dict[str, _DaskWorker] = {}


def perform(task: Task, shipment: StudyBundle) -> Outcome:
    """The run goes to a child process, so that its crash or hang leaves the Dask worker whole."""
    with _lock:
        if shipment.name not in _outposts:
            _outposts[shipment.name] = _DaskWorker(shipment)
        outpost = _outposts[shipment.name]
        outpost.busy += 1
    try:
        return outpost.workshop.perform(task)
    finally:
        with _lock:
            outpost.busy -= 1
            if outpost.timer:
                outpost.timer.cancel()
            outpost.timer = threading.Timer(IDLE_S, _close_if_idle, [shipment.name])
            outpost.timer.daemon = True
            outpost.timer.start()


def _close_if_idle(name: str) -> None:
    with _lock:
        if name in _outposts and not _outposts[name].busy:
            outpost = _outposts.pop(name)
            outpost.workshop.close()
            outpost.files.cleanup()
