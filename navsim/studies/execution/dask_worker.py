"""The side of a study that lives in a Dask worker."""

import tempfile
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from navcore.errors import NavsimError
from navcore.io.bundles import Piece, unpack
from navsim.studies.execution.messages import Task, WorkerSetup
from navsim.studies.execution.worker_pool import WorkerPool
from navsim.studies.outcome import Outcome

IDLE_S = 30.0
"""After this long without a run, the study is taken to be over and its files are removed."""
WATCH_INTERVAL_S = 0.25


@dataclass(frozen=True)
class StudyBundle:
    """All that a worker needs of a study. It crosses the network once for each worker."""

    name: str
    setup: WorkerSetup
    pieces: tuple[Piece, ...] = field(repr=False)

    def as_task_result(self) -> "StudyBundle":
        return self


class _HostedStudy:
    """A study's files and child processes on this Dask worker."""

    def __init__(self, bundle: StudyBundle, local_directory: str) -> None:
        # Dask clears its own folder, also after a worker was killed.
        self.files = tempfile.TemporaryDirectory(prefix="navsim-", dir=local_directory)
        deque(unpack(bundle.pieces, Path(self.files.name)), maxlen=0)
        self.pool = WorkerPool(replace(bundle.setup, bundle_root=self.files.name))
        self.runs_in_hand, self.last_run_at = 0, time.monotonic()


_lock = threading.Lock()
_studies: dict[str, _HostedStudy] = {}


def perform(task: Task, bundle: StudyBundle) -> Outcome:
    """The run goes to a child process, so that its crash or hang leaves the Dask worker whole."""
    from distributed import get_worker

    worker = get_worker()
    try:
        study = _take_on(bundle, worker.local_directory, worker.memory_manager.memory_limit)
        try:
            return study.pool.perform(task)
        finally:
            with _lock:
                study.runs_in_hand -= 1
                study.last_run_at = time.monotonic()
    except NavsimError as error:
        raise error.within(f"the Dask worker {worker.address}") from None
    except OSError as error:  # to the client, a bare one would look like a lost connection
        raise NavsimError(
            f"the Dask worker {worker.address} cannot make a run ({error}); "
            "fix or stop that worker, and add --resume to go on"
        ) from None


def _take_on(bundle: StudyBundle, local_directory: str, memory_limit: int | None) -> _HostedStudy:
    with _lock:
        if bundle.name not in _studies:
            _studies[bundle.name] = _HostedStudy(bundle, local_directory)
            threading.Thread(target=_watch, args=[bundle.name, memory_limit], daemon=True).start()
        _studies[bundle.name].runs_in_hand += 1
        return _studies[bundle.name]


def _watch(name: str, memory_limit: int | None) -> None:
    """Holds the study's processes to the memory limit, and ends them once the study is idle."""
    while True:
        time.sleep(WATCH_INTERVAL_S)
        with _lock:
            study = _studies[name]
            if not study.runs_in_hand and time.monotonic() - study.last_run_at > IDLE_S:
                del _studies[name]
                study.pool.close()
                study.files.cleanup()
                return
            if memory_limit:
                _enforce_memory_limit(memory_limit)


def _enforce_memory_limit(limit: int) -> None:
    """Dask measures only its own process. Past the limit, our largest child process is ended."""
    import psutil

    sizes: dict[int, int] = {}
    for pid in (pid for study in _studies.values() for pid in study.pool.pids()):
        with suppress(psutil.Error):  # it may end at any time
            family = [process := psutil.Process(pid), *process.children(recursive=True)]
            sizes[pid] = sum(member.memory_info().rss for member in family)
    if sizes and psutil.Process().memory_info().rss + sum(sizes.values()) > limit:
        cause = (
            f"it passed the Dask worker's memory limit of {limit / 2**20:,.0f} MiB; "
            "raise --memory-limit, or lower --nthreads"
        )
        for study in _studies.values():
            study.pool.stop(max(sizes, key=sizes.__getitem__), cause)
