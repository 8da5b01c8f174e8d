"""What a person sees: tables on standard output; progress and warnings on standard error."""

import math
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from navcore.errors import NavsimWarning
from navcore.jobs import Job
from service.precompiling import Lookahead

QUIET_S = 1.0
"""Work that is shorter than this shows no progress."""
TERMINAL_INTERVAL_S = 0.1
LOG_INTERVAL_S = 10.0
MOST_ROWS = 40


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def printable(text: str) -> str:
    """Names come from users' files, and must not reach the terminal as escape sequences."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


@contextmanager
def reporting() -> Iterator[None]:
    progress, lookahead, said = _Progress(), Lookahead(), set()

    def once(message: str) -> None:
        if message not in said:
            said.add(message)
            tell(message)

    def compiling(name: str) -> None:
        once("Compiling for this machine. That happens once, or ahead of time with `navsim warm`.")
        lookahead.compiling(name)

    with warnings.catch_warnings(), Job(progress.update, compiling).active():
        warnings.simplefilter("always", NavsimWarning)
        warnings.showwarning = lambda message, *where: once(f"warning: {message}")
        try:
            yield
        finally:
            lookahead.close()
            progress.close()


class _Progress:
    """A bar on a terminal, and an occasional line in a log."""

    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._due = time.monotonic() + (QUIET_S if self._on_terminal else LOG_INTERVAL_S)
        self._lock = threading.Lock()
        self._bar: Any = None

    def update(self, label: str, done: float, total: float) -> None:
        if time.monotonic() < self._due:
            return
        with self._lock:
            interval_s = TERMINAL_INTERVAL_S if self._on_terminal else LOG_INTERVAL_S
            self._due = time.monotonic() + interval_s
            if self._on_terminal:
                self._draw(label, done, total)
            else:
                tell(f"{label}: {done:,.0f}" + f" of {total:,.0f}" * math.isfinite(total))

    def close(self) -> None:
        if self._bar:
            self._bar.stop()

    def _draw(self, label: str, done: float, total: float) -> None:
        if self._bar is None:
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.start()
        for task in self._bar.tasks:
            if task.description != label:
                self._bar.remove_task(task.id)
        if not self._bar.tasks:
            self._bar.add_task(label, total=total if math.isfinite(total) else None)
        self._bar.update(self._bar.tasks[0].id, completed=done)


def cell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 9) + 0:.4g}"
    return f"{value:,}" if isinstance(value, int) else printable(str(value))


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Aligned columns, cut short past `MOST_ROWS`."""
    lines = [[*map(cell, row)] for row in [header, *rows[:MOST_ROWS]]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    text = [
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
        for line in lines
    ]
    if len(rows) > MOST_ROWS:
        text.append(f"... and {len(rows) - MOST_ROWS:,} more; --json and --out have them all")
    return "\n".join(text)


def pairs(figures: Mapping[str, Any], indent: str = "") -> str:
    """A line for each figure, with groups indented. Long lists are only counted."""
    width = max(map(len, figures), default=0)
    lines = []
    for key, value in figures.items():
        if isinstance(value, Mapping):
            lines += [f"{indent}{cell(key)}", pairs(value, indent + "  ")] if value else []
        elif isinstance(value, list | tuple):
            lines.append(f"{indent}{cell(key):<{width}}  {_listed(value)}")
        else:
            lines.append(f"{indent}{cell(key):<{width}}  {cell(value)}")
    return "\n".join(lines)


def _listed(values: Sequence[Any]) -> str:
    if not values or len(values) > 4 or any(isinstance(v, Mapping | list) for v in values):
        return f"{len(values):,}" + " (see --json)" * bool(values)
    return ", ".join(f"{v:.10g}" if isinstance(v, float) else cell(v) for v in values)
