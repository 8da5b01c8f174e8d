"""The goals and gaps that vehicles converge on. Places close together count as one."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from itertools import product
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navsim.crowd.avoidance.bottlenecks.entrances import BOTTLENECK_M


@dataclass
class Bottleneck:
    """A goal, or the entrance of a gap from one side."""

    x_m: float
    y_m: float
    cos: float = 0.0
    """With `sin`, the direction of entry. A goal has none."""
    sin: float = 0.0
    opposite: float = 0
    """The number of the gap's other entrance; 0 if none is known."""
    green_since_s: float = math.nan
    """NaN while this side of the gap must wait."""
    is_only_way: float = 0


class BottleneckRegistry:
    """Numbered from 1, as in `Agent.queue`."""

    def __init__(self) -> None:
        self._places = [Bottleneck(math.nan, math.nan)]
        self._by_cell: dict[tuple[int, int], list[int]] = {}

    def __getitem__(self, number: int) -> Bottleneck:
        return self._places[number]

    def goal(self, knot: Any) -> int:
        return self._number(Bottleneck(float(knot["x_m"]), float(knot["y_m"])))

    def gap(self, entrance: Any, way_out: Any) -> int:
        """For a path that enters at one knot and is through at the other."""
        number = self._number(
            Bottleneck(*map(float, entrance[["x_m", "y_m", "cos", "sin"]].item()))
        )
        if not self[number].opposite:
            x_m, y_m, cos, sin = way_out[["x_m", "y_m", "cos", "sin"]].item()
            for other in self._like(Bottleneck(x_m, y_m, -cos, -sin)):
                if other != number and not self[other].opposite:
                    self[number].opposite, self[other].opposite = other, number
                    break
        return number

    def save(self) -> Floats:
        return np.array([astuple(place) for place in self._places], float)

    def load(self, rows: Floats) -> None:
        for row in rows[1:].tolist():
            self._add(Bottleneck(*row))

    def _number(self, place: Bottleneck) -> int:
        return next(self._like(place), 0) or self._add(place)

    def _like(self, place: Bottleneck) -> Iterator[int]:
        col, row = _cell(place)
        for cell in product((col, col - 1, col + 1), (row, row - 1, row + 1)):
            for number in self._by_cell.get(cell, ()):
                known = self[number]
                is_alike = (place.cos, place.sin) == (known.cos, known.sin)
                is_alike |= place.cos * known.cos + place.sin * known.sin > 0
                if (
                    is_alike
                    and math.hypot(known.x_m - place.x_m, known.y_m - place.y_m) < BOTTLENECK_M
                ):
                    yield number

    def _add(self, place: Bottleneck) -> int:
        self._by_cell.setdefault(_cell(place), []).append(len(self._places))
        self._places.append(place)
        return len(self._places) - 1


def _cell(place: Bottleneck) -> tuple[int, int]:
    return math.floor(place.x_m / BOTTLENECK_M), math.floor(place.y_m / BOTTLENECK_M)
