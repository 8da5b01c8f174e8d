"""An origin-destination matrix of least costs."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from navcore.arrays import Floats


@dataclass(frozen=True, eq=False)
class Matrix:
    """The search's optimum from each origin to each destination."""

    cost: Floats
    """[origins, destinations]: infinite where unreachable, NaN where an end is invalid."""
    unit: str
    problems: tuple[str, ...] = ()
    """Why each invalid end is so."""

    def summary(self) -> dict[str, Any]:
        """Ready for JSON; a pair without a route has no cost."""
        rows = [[c if math.isfinite(c) else None for c in row] for row in self.cost.tolist()]
        return {
            "unit": self.unit,
            "cost": rows,
            "unreachable": int(np.isinf(self.cost).sum()),
            "invalid": int(np.isnan(self.cost).sum()),
            "problems": list(self.problems),
        }
