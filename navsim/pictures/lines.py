"""Many polylines in two arrays."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from roadnet.runs import run_rows


@dataclass(frozen=True)
class Lines:
    points: Floats
    """[points, axes], the lines laid end to end."""
    counts: Ints

    @classmethod
    def of(cls, lines: Iterable[Floats]) -> "Lines":
        parts = list(lines)
        counts = np.array([len(part) for part in parts], np.int64)
        return cls(np.concatenate(parts) if parts else np.zeros((0, 3)), counts)

    def split(self) -> list[Floats]:
        return np.split(self.points, np.cumsum(self.counts)[:-1]) if len(self.counts) else []

    def thinned(self, most_points: int) -> "Lines":
        """About `most_points` in all, evenly taken. Every line keeps both its ends."""
        if len(self.points) <= most_points:
            return self
        line, place = run_rows(self.counts)
        step = -(-len(self.points) // most_points)
        kept: Bools = (place % step == 0) | (place == self.counts[line] - 1)
        return Lines(self.points[kept], np.bincount(line[kept], minlength=len(self.counts)))
