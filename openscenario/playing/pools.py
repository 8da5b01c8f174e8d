"""Tables that grow while a scenario runs."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from navcore.limits import Limit

MAX_ROWS = Limit("scenario_rows", 20_000_000, "points in a scenario's trajectories and routes")


class Pool:
    """Spans of one array. An owner that stores again reuses its span if that is big enough."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.rows: NDArray[Any] = np.zeros(1, dtype)
        self._used = 0
        self._places: dict[int, tuple[int, int]] = {}

    def store(self, owner: int, rows: NDArray[Any], where: str) -> tuple[int, int]:
        """Returns the `Span` of the copy. `self.rows` may be a new array afterwards."""
        first, room = self._places.get(owner, (0, -1))
        if room < len(rows):
            first, self._used = self._used, self._used + len(rows)
            MAX_ROWS.check(self._used, where)
            self._places[owner] = (first, len(rows))
            if self._used > len(self.rows):
                self.rows = np.concatenate([self.rows, np.zeros(self._used, self.rows.dtype)])
        self.rows[first : first + len(rows)] = rows
        return first, first + len(rows)
