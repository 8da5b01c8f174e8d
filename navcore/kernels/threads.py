"""The thread pool that serial, GIL-free kernels are spread over."""

import contextvars
import itertools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

from navcore.errors import CancelledError, InputError
from navcore.jobs import current_job

T = TypeVar("T")
R = TypeVar("R")

MAX_THREADS = 256
_threads: int | None = None


def set_threads(count: int | None) -> None:
    """Bound the threads that one piece of work uses; None means one per available core."""
    global _threads
    if count is not None and not 1 <= count <= MAX_THREADS:
        raise InputError(f"threads is {count}; give a number from 1 to {MAX_THREADS}")
    _threads = count


def thread_count() -> int:
    return _threads or _cores()


@cache
def _cores() -> int:
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(available or 1, MAX_THREADS)


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """Keyed on the process, as a forked child inherits a pool but not its threads.

    Threads start on demand. The bound is far above `thread_count`, so that one caller's long
    work does not queue behind another's.
    """
    return ThreadPoolExecutor(4 * MAX_THREADS, thread_name_prefix="navsim")


def _submit(work: Callable[..., R], *arguments: object) -> Future[R]:
    return _pool(os.getpid()).submit(contextvars.copy_context().run, work, *arguments)


def run_ranges(work: Callable[[int, int], object], count: int, grain: int = 256) -> None:
    """Call `work(start, stop)` on slices of `range(count)`, one per thread, and wait.

    For short kernels such as a tick. No slice is smaller than `grain`, below which waking a
    thread costs more than it saves.
    """
    parts = min(thread_count(), count // grain)
    if parts <= 1:
        work(0, count)
        return
    edges = [count * part // parts for part in range(parts + 1)]
    others = [_submit(work, edges[part], edges[part + 1]) for part in range(1, parts)]
    try:
        work(0, edges[1])
    finally:
        for other in others:
            other.result()


def map_items(work: Callable[[T], R], items: Sequence[T], label: str = "") -> list[R]:
    """`work` on each item, in order, shared among the threads; a label reports progress.

    For long kernels, also a single one: the main thread only waits, so Ctrl-C reaches it and
    cancels the job that the kernels poll.
    """
    job = current_job()
    results: dict[int, R] = {}
    tickets = itertools.count()
    failed = threading.Event()

    def drain() -> None:
        while (index := next(tickets)) < len(items) and not failed.is_set():
            try:
                job.check()
                results[index] = work(items[index])
            except BaseException:
                failed.set()
                raise
            if label:
                job.progress(label, len(results), len(items))

    workers = min(thread_count(), len(items))
    with job.active():
        if workers <= 1 and threading.current_thread() is not threading.main_thread():
            drain()
        else:
            _wait_for([_submit(drain) for _ in range(workers)], job.cancel)
    job.check()
    return [results[index] for index in range(len(items))]


def _wait_for(futures: list[Future[None]], cancel: Callable[[], None]) -> None:
    try:
        wait(futures)
    except KeyboardInterrupt:
        cancel()
        wait(futures)
        raise
    errors = [error for future in futures if (error := future.exception())]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, CancelledError))
