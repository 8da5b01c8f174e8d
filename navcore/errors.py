"""Every error that navsim raises on purpose, and its one kind of warning."""

import difflib
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, Self

Reason = Literal[
    "FAILED",
    "INVALID_INPUT",
    "OFF_MAP",
    "END_BLOCKED",
    "IN_USE",
    "LIMIT_EXCEEDED",
    "SERVER_BUSY",
    "STORAGE_FULL",
    "DISK_FULL",
    "DISK_READ_ONLY",
    "OUT_OF_MEMORY",
    "FILE_NOT_FOUND",
    "UNKNOWN_VEHICLE",
    "MAP_NOT_FOUND",
    "BUNDLE_NOT_FOUND",
    "RECORDING_NOT_FOUND",
    "ITEM_NOT_FOUND",
    "EPISODE_NOT_FOUND",
    "SNAPSHOT_NOT_FOUND",
    "MISSING_EXTRA",
    "NO_ROUTE",
    "NO_ROAD",
    "LOW_CHARGE",
    "TOO_STEEP",
    "TOO_NARROW",
    "NO_ROOM_TO_TURN",
    "NOT_VERIFIED",
    "OBSTACLE",
    "LINE_BLOCKED",
    "EPISODE_FAILED",
    "CANCELLED",
    "DEADLINE_EXCEEDED",
    "UNAUTHENTICATED",
    "UNAVAILABLE",
    "INTERNAL",
]
"""Why something failed, for programs. Clients match on these, so add to them but rename none."""


class NavsimError(Exception):
    """Base of all errors. The message names the file, the place, the cause and the remedy."""

    exit_status = 2
    reason: Reason = "FAILED"

    def __init__(self, message: str, reason: Reason | None = None) -> None:
        super().__init__(message)
        self.reason = reason or self.reason

    def within(self, where: object) -> Self:
        """The same error, with the place that led to it in front of its message."""
        return type(self)(f"{where}: {self}", self.reason)


class InputError(NavsimError, ValueError):
    """A file, option or argument cannot be used."""

    reason: Reason = "INVALID_INPUT"


class LimitError(InputError):
    """An input is past a stated limit of size, nesting or rate."""

    reason: Reason = "LIMIT_EXCEEDED"


class NotFoundError(InputError):
    """A file or a stored item does not exist."""

    reason: Reason = "FILE_NOT_FOUND"


class MissingExtraError(NavsimError):
    """An optional dependency is not installed."""

    reason: Reason = "MISSING_EXTRA"


class NoRouteError(NavsimError):
    """Both ends are valid, but nothing joins them."""

    exit_status = 3
    reason: Reason = "NO_ROUTE"


class CancelledError(NavsimError):
    """The caller gave up, or its deadline passed."""

    exit_status = 130
    reason: Reason = "CANCELLED"


class NavsimWarning(UserWarning):
    """The work went on, under an assumption that the user should know of."""


_collected: ContextVar[list[str] | None] = ContextVar("warnings", default=None)
_reword: ContextVar[Callable[[str], str]] = ContextVar("reword", default=str)


def warn(message: str) -> None:
    """Tell the user of an assumption or of something left out."""
    collected, message = _collected.get(), _reword.get()(message)
    if collected is None:
        warnings.warn(message, NavsimWarning, stacklevel=3)
    elif message not in collected:
        collected.append(message)


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Gather this thread's warnings, which `warnings.catch_warnings` cannot do safely."""
    collected: list[str] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


@contextmanager
def reworded_warnings(reword: Callable[[str], str]) -> Iterator[None]:
    token = _reword.set(reword)
    try:
        yield
    finally:
        _reword.reset(token)


@contextmanager
def errors_within(where: str) -> Iterator[None]:
    """Say which file, or which part of one, led to an `InputError`."""
    try:
        yield
    except InputError as error:
        raise error.within(where) from None


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest choice, or else a list of them."""
    names = list(choices)
    close = difflib.get_close_matches(word[:200].lower(), names, n=1)
    if close:
        return f"did you mean '{close[0]}'?"
    return "choose from " + ", ".join(names[:24]) + (", ..." if len(names) > 24 else "")


def newer_format(found: object, newest: object) -> str:
    """The cause and the remedy, for a file that a later release wrote."""
    return f"is of the newer format {found}, and this navsim reads up to {newest}; upgrade navsim"
