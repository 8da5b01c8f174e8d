"""Compiles kernels in other processes before they are called, as one compiles on one core only.

`kernels.json` lists what each everyday use calls, with the types of the arguments, and is written
by scripts/generate_kernel_list.py. A kernel that it lacks is compiled when it is first called.
"""

import json
import multiprocessing
import signal
import threading
from collections.abc import Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import cache
from multiprocessing.pool import Pool
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

from navcore.errors import InputError, NavsimError
from navcore.io.output.files import cache_folder
from navcore.jobs import current_job
from navcore.kernels.threads import thread_count

LISTING = Path(__file__).with_name("kernels.json")
LABEL = "compiling kernels"
MOST_PROCESSES = 8
"""Each takes about 300 MB, and more would only wait for the largest kernel."""
_SPAWN = multiprocessing.get_context("spawn")
"""A fork would copy the locks that the command's threads hold."""
_DEAF: Any = signal.signal, (signal.SIGINT, signal.SIG_IGN)
"""How a worker starts: Ctrl-C is the command's to handle."""


@cache
def listing() -> dict[str, Any]:
    """`kernels` has a name and arguments for each key, and `uses` the keys in order of call."""
    return dict(json.loads(LISTING.read_text(encoding="utf-8")))


def warm(uses: Sequence[str] = ()) -> int:
    """Compile the kernels of those uses, or of all; gives their number."""
    known = listing()["uses"]
    if unknown := [use for use in uses if use not in known]:
        raise InputError(f"'{unknown[0]}' is no use of navsim; choose from {', '.join(known)}")
    keys = list(dict.fromkeys(key for use in uses or known for key in known[use]))
    pool = ProcessPoolExecutor(min(thread_count(), MOST_PROCESSES), _SPAWN, *_DEAF)
    try:
        for done, is_kept in enumerate(pool.map(compile_listed, keys), 1):
            if not is_kept:
                raise InputError(
                    f"{cache_folder('kernels')}: cannot be written, as it is full or read-only; "
                    "set NAVSIM_CACHE_DIR to another folder"
                )
            current_job().progress(LABEL, done, len(keys))
    except BrokenProcessPool:
        raise NavsimError(
            "a compiling process was killed, perhaps for lack of memory; try again with --threads 1"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
    return len(keys)


class Lookahead:
    """While a command compiles one kernel, the spare cores compile those that it will need next.

    They work from the last backwards, and so meet the command in the middle.
    """

    def __init__(self) -> None:
        self._pool: Pool | None = None
        self._expected: set[str] = set()
        self._compiled = 0
        self._lock = threading.Lock()

    def compiling(self, name: str) -> None:
        with self._lock:
            self._compiled += 1
            current_job().progress(LABEL, self._compiled, float("inf"))
            self._begin(certain_after(name))

    def expect(self, use: str) -> Self:
        """For a server, whose calls tell no command of their compiling."""
        keys = listing()["uses"][use]
        with self._lock:
            self._begin([] if is_cached(keys[-1]) else keys)
        return self

    def _begin(self, keys: list[str]) -> None:
        new = [key for key in keys if key not in self._expected]
        self._expected.update(new)
        if new and thread_count() > 1:
            # Unlike an executor, this pool can be ended in the middle of a kernel.
            spare = min(thread_count() - 1, MOST_PROCESSES)
            self._pool = self._pool or _SPAWN.Pool(spare, *_DEAF)
            for key in reversed(new):
                self._pool.apply_async(compile_listed, (key,))

    def close(self) -> None:
        if self._pool:
            self._pool.terminate()


def certain_after(name: str) -> list[str]:
    """The kernels that follow this one in every use that calls it."""
    kernels, tails = listing()["kernels"], []
    for keys in listing()["uses"].values():
        names = [kernels[key][0] for key in keys]
        if name in names:
            tails.append(keys[names.index(name) + 1 :])
    return [key for key in tails[0] if all(key in tail for tail in tails)] if tails else []


def compile_listed(key: str) -> bool:
    """Says whether it is now in the cache."""
    kernel, kinds = _listed(key)
    kernel.compile(kinds)
    return is_cached(key)


def is_cached(key: str) -> bool:
    kernel, kinds = _listed(key)
    return bool(kernel._cache.has(kinds, kernel.targetctx.codegen()))


def _listed(key: str) -> tuple[Any, tuple[Any, ...]]:
    from navcore.kernels.signatures import restored

    name, arguments = listing()["kernels"][key]
    return resolve_name(name), tuple(map(restored, arguments))
