"""Runs on a Dask cluster, whose workers get the input files as a bundle."""

import queue
import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from navcore.errors import InputError, NavsimError, warn
from navcore.imports import require_extra
from navcore.io.bundles import MAX_FILES
from navcore.jobs import current_job
from navcore.limits import Limit
from navsim.studies.execution.dask_worker import StudyBundle, perform
from navsim.studies.execution.local import POLL_S, Collect
from navsim.studies.execution.messages import Task, WorkerSetup
from navsim.studies.execution.portable_inputs import PortableInputs
from navsim.studies.outcome import Outcome
from navsim.studies.plan import StudyRun

MAX_BYTES = Limit("study_bundle_bytes", 2 << 30, "bytes of input to send to a cluster")
CONNECT_S = 10.0
LOOK_S = 5.0
PATIENCE_S = 600.0
"""How long a cluster may be without workers, as when a batch system has yet to start them."""
_RESUME = "finished runs are kept, so add --resume to go on"


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client, which opens no port of its own."""
    distributed = require_extra("distributed", "cluster", "--scheduler")
    try:
        client = distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError, ImportError) as error:
        raise InputError(
            f"--scheduler {address}: no Dask scheduler answers there ({str(error)[:200]}); "
            "start one with 'dask scheduler', and give its address as tcp://HOST:8786"
        ) from None
    with client:
        yield client


def run_on_cluster(
    client: Any,
    setup: WorkerSetup,
    portable: PortableInputs,
    runs: Sequence[StudyRun],
    collect: Collect,
) -> None:
    size = sum(path.stat().st_size for path in portable.copies.values())
    MAX_BYTES.check(size, "--scheduler", "crop the map")
    MAX_FILES.check(len(portable.copies), "--scheduler")
    name = uuid.uuid4().hex
    setup = replace(setup, base=portable.sent(setup.base), folder=portable.folder)
    # A task rather than scattered data, which would be lost with the worker that holds it.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        contents = StudyBundle(name, setup, tuple(portable.pieces()))
        bundle = client.submit(contents.as_task_result, key=f"navsim-inputs-{name}")
    keys = [f"navsim-run-{name}-{run.index}" for run in runs]
    tasks = [replace(Task.of(run), settings=portable.sent(run.case.settings)) for run in runs]
    futures = client.map(perform, tasks, bundle=bundle, key=keys)
    by_key = dict(zip(keys, runs, strict=True))
    for future in _as_finished(client, futures):
        outcome = _outcome(future)
        if outcome is None:
            raise NavsimError(f"the scheduler has gone or has cancelled the study; {_RESUME}")
        outcome.reword(portable.received)
        collect(by_key[future.key], outcome)
        future.release()


def _as_finished(client: Any, futures: list[Any]) -> Iterator[Any]:
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    left = len(futures)
    had_workers_at = looked_at = time.monotonic()
    while left:
        current_job().check()
        try:
            yield finished.get(timeout=POLL_S)
            left -= 1
        except queue.Empty:
            if time.monotonic() - looked_at > LOOK_S:
                looked_at = time.monotonic()
                had_workers_at = looked_at if _has_workers(client) else had_workers_at
                if looked_at - had_workers_at > PATIENCE_S:
                    raise NavsimError(f"the cluster has no workers; {_RESUME}") from None


def _has_workers(client: Any) -> bool:
    try:
        if client.status == "running" and client.nthreads():
            return True
    except OSError:
        pass
    if client.status != "running":
        raise NavsimError(f"the scheduler has gone; {_RESUME}")
    warn("the cluster has no workers, so the study waits; start some with 'dask worker'")
    return False


def _outcome(future: Any) -> Outcome | None:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        return Outcome("crashed", "every Dask worker that took it died")
    except NavsimError:
        raise
    except Exception as error:
        if future.cancelled() or (isinstance(error, OSError) and future.status != "error"):
            return None
        raise NavsimError(
            f"the cluster cannot run navsim ({type(error).__name__}: {str(error)[:300]}); "
            "install the same navsim, with the 'cluster' extra, on the scheduler and every worker"
        ) from None
