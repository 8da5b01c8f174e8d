"""A cost per metre over grade, tabulated for the search, and linear lower bounds for A*."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from navcore.arrays import Floats, Records
from planners.offroad.search.records import BINS_PER_GRADE, GRADE_BINS, Rate

GRADES = np.arange(GRADE_BINS + 1) / BINS_PER_GRADE - 1
TANGENT_GRADES = (-0.1, 0.0, 0.4)
"""The bound touches the cost on a descent, on the level and on a steep climb."""


@dataclass(frozen=True, eq=False)
class Rates:
    per_metre: Floats
    """[kinds, GRADES]: the cost of a horizontal metre, linear between the grades."""

    @cached_property
    def table(self) -> Records:
        """`Rate` [kinds, GRADE_BINS]."""
        table = Rate.zeros((len(self.per_metre), GRADE_BINS))
        table["per_rise"] = np.diff(self.per_metre) * BINS_PER_GRADE
        table["per_run"] = self.per_metre[:, :-1] - table["per_rise"] * GRADES[:-1]
        return table

    @cached_property
    def reversed(self) -> "Rates":
        """The cost of making each move the other way."""
        return Rates(self.per_metre[:, ::-1])

    @cached_property
    def level(self) -> float:
        """The cost of a level metre on the cheapest ground."""
        return float(self.per_metre[:, BINS_PER_GRADE].min())

    @cached_property
    def lines(self) -> Records:
        """`Rate`s that no move undercuts: tangents of the cost's lower convex envelope.

        Being linear, they bound a whole path by its length and its net rise.
        """
        slopes = self.table["per_rise"]
        cheapest = self.per_metre.min(axis=0)
        lines = []
        for grade in TANGENT_GRADES:
            # Beyond the table the cost runs straight on, and must stay above the line there too.
            per_rise = np.clip(_envelope_slope(cheapest, grade), slopes[:, 0].max(), np.inf)
            per_rise = min(per_rise, slopes[:, -1].min())
            lines.append((float((cheapest - per_rise * GRADES).min()), per_rise))
        # A line that falls with length says nothing, as a path may be longer than the direct way.
        best = max(lines)
        return np.array([line if line[0] >= 0 else best for line in lines], Rate.dtype)

    @cached_property
    def potential(self) -> float:
        """A cost per metre of rise that no move undercuts; less it, no cost is negative."""
        return float(min(self.lines["per_rise"], key=abs))


def _envelope_slope(costs: Floats, grade: float) -> float:
    """The slope of the lower convex envelope just above `grade`."""
    split = int(np.searchsorted(GRADES, grade, side="right"))
    left, right = split - 1, split
    while True:  # each end in turn moves to where the chord from the other is lowest
        right = split + int(np.argmin(_chords(costs, left, slice(split, None))))
        chords = _chords(costs, right, slice(split))
        if chords.max() <= chords[left] + 1e-12 * abs(chords[left]):
            return float(chords[left])
        left = int(np.argmax(chords))


def _chords(costs: Floats, anchor: int, others: slice) -> Floats:
    return (costs[others] - costs[anchor]) / (GRADES[others] - GRADES[anchor])
