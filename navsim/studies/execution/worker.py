"""A worker process: performs the tasks that come on standard input, until that is closed."""

import json
import os
import queue
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from numba.core import event

from navcore.io.inputs import confined_to
from navcore.io.output.json_values import json_ready
from navcore.kernels.threads import set_threads
from navcore.reuse import reusing
from navsim.studies.declaration import Base
from navsim.studies.execution.messages import (
    OTHER_SOURCES,
    START_CLOCK,
    STOP_CLOCK,
    Task,
    WorkerSetup,
)
from navsim.studies.execution.performing import perform_run
from navsim.studies.snapshot import InputSnapshot
from navsim.studies.sources import sources_digest


class _Clock(event.Listener):
    """Tells the supervisor when the run's own time is passing."""

    def __init__(self, send: Callable[[Any], None]) -> None:
        self._send, self._lock, self._holds = send, threading.Lock(), 1

    def hold(self, change: int) -> None:
        with self._lock:
            self._holds += change
            if self._holds == max(change, 0):
                self._send(STOP_CLOCK if self._holds else START_CLOCK)

    @contextmanager
    def running(self) -> Iterator[None]:
        self.hold(-1)
        try:
            yield
        finally:
            self.hold(+1)

    def on_start(self, compiling: object) -> None:
        self.hold(+1)

    def on_end(self, compiling: object) -> None:
        self.hold(-1)


def _private_streams() -> tuple[TextIO, TextIO]:
    """Take standard input and output aside, where no library or child process can touch them."""
    streams = os.fdopen(os.dup(0), encoding="utf-8"), os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return streams


def _listen(incoming: TextIO, messages: "queue.SimpleQueue[str]") -> None:
    """The end of the input means that the study is gone, so a run in hand must not live on."""
    for line in incoming:
        messages.put(line)
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


def main() -> None:
    incoming, outgoing = _private_streams()
    messages: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, messages), daemon=True).start()

    def send(message: Any) -> None:
        try:
            print(json.dumps(message), file=outgoing, flush=True)
        except BrokenPipeError:
            os._exit(0)

    setup = WorkerSetup(**json.loads(messages.get()))
    if sources_digest() != setup.sources:
        send(OTHER_SOURCES)
        os._exit(0)
    base, clock = Base.checked(setup.base, "base"), _Clock(send)
    event.register("numba:compiler_lock", clock)
    set_threads(1)
    with ExitStack() as stack:
        stack.enter_context(reusing())
        if setup.bundle_root:
            stack.enter_context(confined_to(Path(setup.bundle_root), setup.folder.lstrip("/")))
        if setup.snapshot:
            snapshot = InputSnapshot(**setup.snapshot)
            stack.enter_context(snapshot.reading())
            snapshot.serve_imports()
        while True:
            task = Task(**json.loads(messages.get()))
            send(json_ready(vars(perform_run(base, Path(setup.folder), task, clock.running))))


if __name__ == "__main__":
    main()
