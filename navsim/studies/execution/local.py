"""Runs on this machine's cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

from navcore.jobs import current_job
from navsim.studies.execution.messages import Task, WorkerSetup
from navsim.studies.execution.worker_pool import WorkerPool
from navsim.studies.outcome import Outcome
from navsim.studies.plan import StudyRun

POLL_S = 0.2

Collect = Callable[[StudyRun, Outcome], None]


def run_locally(setup: WorkerSetup, runs: Sequence[StudyRun], jobs: int, collect: Collect) -> None:
    pool, waiting = WorkerPool(setup), iter(runs)
    pending: dict[Future[Outcome], StudyRun] = {}
    with ThreadPoolExecutor(jobs) as threads:
        try:
            while True:
                for run in islice(waiting, 2 * jobs - len(pending)):
                    pending[threads.submit(pool.perform, Task.of(run))] = run
                if not pending:
                    return
                current_job().check()
                for future in wait(pending, POLL_S, FIRST_COMPLETED).done:
                    collect(pending.pop(future), future.result())
        finally:
            pool.close()
