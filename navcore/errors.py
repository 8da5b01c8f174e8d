"""Every error that navsim raises on purpose, and its one kind of warning."""

import difflib
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class NavsimError(Exception):
    """Base of all errors. The message names the file, the place, the cause and the remedy."""

    exit_status = 2


class InputError(NavsimError, ValueError):
    """A file, option or argument cannot be used."""


class LimitError(InputError):
    """An input is past a stated limit of size, nesting or rate."""


class NotFoundError(InputError):
    """A file or a stored item does not exist."""


class MissingExtraError(NavsimError):
    """An optional dependency is not installed."""


class NoRouteError(NavsimError):
    """Both ends are valid, but nothing joins them."""

    exit_status = 3


class CancelledError(NavsimError):
    """The caller gave up, or its deadline passed."""

    exit_status = 130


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
