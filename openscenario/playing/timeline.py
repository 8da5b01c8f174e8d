"""When each storyboard element started and ended."""

from collections.abc import Iterator
from typing import NamedTuple

from navcore.limits import Limit
from openscenario.reading.storyboard import Element

MAX_TIMELINE = Limit("scenario_timeline", 1_000_000, "entries kept in a scenario's timeline")


class TimelineEntry(NamedTuple):
    time_s: float
    element: Element
    transition: str


class StoryboardTimeline:
    """Kept as columns. An object for each entry would set off Python's garbage collector, and a
    full collection, over all that Numba holds, takes as long as 600 ticks."""

    def __init__(self) -> None:
        self.left_out = 0
        self._most = MAX_TIMELINE.value
        self._times_s: list[float] = []
        self._elements: list[Element] = []
        self._transitions: list[str] = []

    def add(self, time_s: float, element: Element, transition: str) -> None:
        if len(self._times_s) < self._most:
            self._times_s.append(time_s)
            self._elements.append(element)
            self._transitions.append(transition)
        else:
            self.left_out += 1

    def __iter__(self) -> Iterator[TimelineEntry]:
        return map(TimelineEntry, self._times_s, self._elements, self._transitions)
