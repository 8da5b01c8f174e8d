"""Keeps worker processes, and sees to it that a crash or a hang costs one run.

They are plain child processes. A `ProcessPoolExecutor` loses all its jobs to one crash, and a Dask
worker, being a daemon, may not use `multiprocessing`.
"""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from navcore.errors import CancelledError, InputError
from navsim.studies.execution.messages import (
    OTHER_SOURCES,
    OTHER_SOURCES_MESSAGE,
    START_CLOCK,
    Task,
    WorkerSetup,
)
from navsim.studies.outcome import Outcome, timed_out

ATTEMPTS = 3
"""A process may be killed from outside, through no fault of the run that it has in hand."""
LOADING_LIMIT_S = 1800.0
_WORKER = "navsim.studies.execution.worker"


class _Worker:
    def __init__(self, setup: WorkerSetup) -> None:
        self._timeout_s = setup.timeout_s
        self.stopped_for = ""
        environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
            "OPENBLAS_NUM_THREADS": "1",
        }
        # In a session of its own, so that Ctrl-C spares it and its children die with it.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", _WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        self._send(setup)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    def perform(self, task: Task) -> Outcome:
        self._send(task)
        left_s, is_running = self._timeout_s, False
        while True:
            since = time.monotonic()
            try:
                reply = self._replies.get(timeout=max(left_s, 0) if is_running else LOADING_LIMIT_S)
            except queue.Empty:
                self.kill()
                if is_running:
                    return timed_out(self._timeout_s)
                return Outcome("timeout", "it took too long to load and was stopped")
            if reply is None:
                self.kill()
                cause = self.stopped_for or _cause_of_death(self._process.returncode)
                return Outcome("crashed", cause)
            if reply == OTHER_SOURCES:
                self.kill()
                raise InputError(OTHER_SOURCES_MESSAGE)
            if isinstance(reply, dict):
                return Outcome(**reply)
            left_s -= is_running * (time.monotonic() - since)
            is_running = reply == START_CLOCK

    def kill(self) -> None:
        if self.is_alive and hasattr(os, "killpg"):
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()

    def _send(self, message: WorkerSetup | Task) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # its death comes as a reply
            self._process.stdin.write(json.dumps(vars(message)).encode() + b"\n")
            self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                with suppress(ValueError):  # cut short by its death
                    self._replies.put(json.loads(line))
        self._replies.put(None)


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"its process ended with status {status}"
    hint = ", as when memory runs out" * (-status == signal.SIGKILL)
    return f"its process was ended by signal {-status}{hint}"


class WorkerPool:
    """Has as many workers as there are threads that call `perform` at once."""

    def __init__(self, setup: WorkerSetup) -> None:
        self._setup = setup
        self._lock = threading.Lock()
        self._workers: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._closed = False

    def perform(self, task: Task) -> Outcome:
        for _ in range(ATTEMPTS):
            worker = self._take()
            outcome = worker.perform(task)
            with self._lock:
                if worker.is_alive:
                    self._idle.append(worker)
                    break
                self._workers.remove(worker)
            if outcome.status == "timeout":
                break
        return outcome

    def pids(self) -> list[int]:
        with self._lock:
            return [worker.pid for worker in self._workers if worker.is_alive]

    def stop(self, pid: int, cause: str) -> None:
        """End that worker, if it is this pool's. Its run is tried again, like any that crashed."""
        with self._lock:
            for worker in self._workers:
                if worker.pid == pid:
                    worker.stopped_for = cause
                    worker.kill()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers:
                worker.kill()

    def _take(self) -> _Worker:
        with self._lock:
            if self._closed:
                raise CancelledError("the study was stopped")
            if self._idle:
                return self._idle.pop()
            self._workers.append(_Worker(self._setup))
            return self._workers[-1]
