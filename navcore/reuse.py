"""Lets many runs in one process share the maps that they read."""

import functools
import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from navcore.cache import Cache
from navcore.errors import collect_warnings, warn
from navcore.io.inputs import input_path, track_inputs

P = ParamSpec("P")
T = TypeVar("T")

MOST_KEPT = 16


@dataclass(frozen=True)
class _Kept:
    value: Any
    files: tuple[Path, ...]
    warnings: tuple[str, ...]


_kept: ContextVar[Cache[_Kept] | None] = ContextVar("kept", default=None)


@contextmanager
def reusing() -> Iterator[None]:
    """Within the block, a `reusable` reader reads once for each set of arguments."""
    token = _kept.set(Cache(MOST_KEPT))
    try:
        yield
    finally:
        _kept.reset(token)


def reusable(read: Callable[P, T]) -> Callable[P, T]:
    """Mark a reader whose result nobody changes. A reuse notes the same inputs and warnings."""

    @functools.wraps(read)
    def read_once(*args: P.args, **kwargs: P.kwargs) -> T:
        store = _kept.get()
        if store is None:
            return read(*args, **kwargs)

        def read_now() -> _Kept:
            with track_inputs() as files, collect_warnings() as warnings:
                return _Kept(read(*args, **kwargs), tuple(files.values()), tuple(warnings))

        kept = store.get((read, _frozen(args), _frozen(kwargs)), read_now)
        for path in kept.files:
            input_path(path)
        for message in kept.warnings:
            warn(message)
        return kept.value

    return read_once


def _frozen(value: Any) -> Hashable:
    if isinstance(value, dict):
        return tuple((key, _frozen(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value
