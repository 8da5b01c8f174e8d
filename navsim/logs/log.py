"""What a file says of a trip, in SI units but otherwise as it was logged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.errors import warn

if TYPE_CHECKING:
    from navcore.io.tables.cells import Table

FASTEST_MPS = 150.0
MOST_SAMPLES_PER_ROW = 60


class Track(NamedTuple):
    """What a file calls one of several trips in it. Either name may be empty."""

    vehicle: str = ""
    name: str = ""

    def __str__(self) -> str:
        return "/".join(filter(None, self))


class Faults:
    """Counts what is left out of a log, for one warning."""

    def __init__(self) -> None:
        self._found: dict[str, tuple[str, int]] = {}

    def add(self, what: str, place: str, count: int = 1) -> None:
        """`what` says what became of one of them, and `place` where the first is."""
        first, before = self._found.get(what, (place, 0))
        self._found[what] = first, before + count

    def warn(self, name: str) -> None:
        parts = [
            f"{place}: {what}" + f", and {count - 1:,} more" * (count > 1)
            for what, (place, count) in self._found.items()
        ]
        if parts:
            warn(f"{name}, {'; '.join(parts)}")
        self._found.clear()


@dataclass(frozen=True)
class Log:
    """A row for each sample. A channel that the file lacks is None; a missing value is NaN."""

    name: str
    lines: Ints
    time_s: Floats
    speed_mps: Floats | None = None
    grade: Floats | None = None
    height_m: Floats | None = None
    ambient_c: Floats | None = None
    position: Floats | None = None
    """[rows, 2]: longitude and latitude, or x and y."""
    in_degrees: bool = False
    is_recorded: bool = False
    """Whether an instrument wrote it, so that it may have dropouts and pauses."""
    has_clock: bool = False
    """Whether the times are a clock's, and not counted from each start."""
    has_times: bool = True
    """Without them, `time_s` counts the rows."""
    outing: Ints | None = None
    """Changes where the way from one row to the next was not driven. As a reader gives it, it
    changes wherever the recording was interrupted."""
    is_off: Bools | None = None
    """Whether the ignition is."""
    track: Track = field(default_factory=Track)
    table: "Table | None" = None
    """Where `lines` are a table's, for its other columns."""
    line_word: str = "line"
    faults: Faults = field(default_factory=Faults)

    def where(self, row: int) -> str:
        return f"{self.name}, {self.line_word} {self.lines[row]}"

    def count_faults(self, rows: Bools, what: str) -> None:
        if rows.any():
            self.faults.add(what, f"{self.line_word} {self.lines[rows].min()}", int(rows.sum()))

    def rows(self, chosen: Any) -> "Log":
        return self.mapped(lambda _, values: values[chosen])

    def mapped(self, change: Callable[[str, np.ndarray], Any]) -> "Log":
        """With `change` of each channel's name and values in its place."""
        channels = {k: v for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **{name: change(name, values) for name, values in channels.items()})

    def by_track(self, numbers: Ints, tracks: Sequence[Track]) -> "list[Log]":
        """One for each track that has rows; `numbers` has each row's place in `tracks`."""
        order = np.argsort(numbers, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
        return [replace(self.rows(rows), track=tracks[numbers[rows[0]]]) for rows in parts]

    def with_breaks(self, steps: Bools) -> "Log":
        """With new outings after these steps, beside those that it has."""
        before = 0 if self.outing is None else self.outing
        return replace(self, outing=before + np.cumsum(np.r_[False, steps]))


def concatenated(logs: Sequence[Log]) -> Log:
    return logs[0].mapped(lambda name, _: np.concatenate([vars(log)[name] for log in logs]))


def even_times(time_s: Floats) -> Floats:
    """One a second over their span; fewer if they are very sparse, so that cost follows rows."""
    steps = min(round(time_s[-1] - time_s[0]), MOST_SAMPLES_PER_ROW * len(time_s))
    return np.linspace(time_s[0], time_s[-1], max(2, steps + 1))
