"""Cuts a path into legs, at its via points, and into short stretches."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from navcore.arrays import Floats, Ints, Records

STRETCH_M = 10.0
"""A stretch ends at the path's first point in the next such length, or at a via point."""
TOTALS = ("length_m", "time_s", "energy_kj")


class Course:
    """A path's columns, with a point added at each via point.

    `totals` are the route's. On roads they are not worked out from the path, and the little by
    which they differ from its own is spread along it, so that the parts sum to the whole.
    """

    def __init__(
        self,
        path: Records,
        via_distances_m: Sequence[float],
        totals: Sequence[float],
        problems: Sequence[dict[str, Any]] = (),
    ) -> None:
        self._problems = problems
        given_m = path["distance_m"]
        vias_m = np.clip(via_distances_m, 0.0, given_m[-1])
        spans_m = np.array([(each["from_m"], each["to_m"]) for each in problems]).reshape(-1, 2)
        spans_m = spans_m.clip(0.0, given_m[-1])
        along_m = np.union1d(given_m, np.append(vias_m, spans_m))
        self._problem_cuts = np.searchsorted(along_m, spans_m)
        names = "x_m", "y_m", "z_m", "time_s", "energy_kj", "charge", "side_slope"
        self.columns: dict[str, Floats] = {n: np.interp(along_m, given_m, path[n]) for n in names}
        self.columns["length_m"] = along_m.copy()
        self.stops: Ints = np.r_[0, np.searchsorted(along_m, vias_m), len(along_m) - 1]
        """The points of the start, the via points and the goal."""
        for name, total in zip(TOTALS, totals, strict=True):
            column = self.columns[name]
            column -= column[0]
            column += (total - column[-1]) * along_m / (along_m[-1] or 1.0)

    def legs(self) -> list[dict[str, float]]:
        return _rows({name: np.diff(self.columns[name][self.stops]) for name in TOTALS})

    def cuts(self) -> Ints:
        """The points at which stretches begin and end."""
        steps = np.diff(self.columns["length_m"] // STRETCH_M, prepend=-1.0)
        return np.union1d(np.flatnonzero(steps), np.append(self.stops, self._problem_cuts))

    def stretches(self) -> list[dict[str, Any]]:
        """Each with its mean grade and speed, its steepest side slope, and the charge after it."""
        columns, cuts = self.columns, self.cuts()
        sums = {name: np.diff(columns[name][cuts]) for name in TOTALS}
        rise_m, side = np.diff(columns["z_m"][cuts]), columns["side_slope"].tolist()
        return _rows({
            "leg": np.searchsorted(self.stops, cuts[:-1], side="right"),
            "from_m": columns["length_m"][cuts[:-1]],
            **sums,
            "grade": rise_m / sums["length_m"],
            "side_slope": np.array([max(side[a : b + 1], key=abs) for a, b in pairwise(cuts)]),
            "speed_mps": np.hypot(sums["length_m"], rise_m) / np.maximum(sums["time_s"], 1e-12),
            "charge": columns["charge"][cuts[1:]],
            **({"problem": self._problem_of(cuts)} if self._problems else {}),
        })  # fmt: skip

    def _problem_of(self, cuts: Ints) -> np.ndarray:
        """For each stretch of a checked line, the reason why it blocks, or ""."""
        reasons = np.full(len(cuts) - 1, "", object)
        for problem, span in zip(self._problems, self._problem_cuts, strict=True):
            first, stop = np.searchsorted(cuts, span)
            first = min(first, len(reasons) - 1)
            reasons[first : max(stop, first + 1)] = problem["reason"]
        return reasons


def _rows(columns: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    values = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in values]
