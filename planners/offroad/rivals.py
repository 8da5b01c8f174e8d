"""Which other objectives' routes may beat an objective's own, and so are worth finishing.

The search knows neither the bends, bumps and repairs of a finished route, nor what it gains by
leaving the grid's eight directions. Now and then another objective's route is thus the better one
by this objective's measure. A router finishes those that come near, and takes the best.
"""

import itertools
import math
from collections.abc import Sequence
from typing import get_args

from planners.offroad.ends import End
from planners.requests.options import Objective, RouteOptions

NEAR_CELLS = 600
"""Up to this many cells between the stops, a search takes no longer than shaping does."""
SHAPING_GAINS = {"distance": 0.12, "time": 0.1, "energy": 0.06, "climb": 0.2}
"""The most that finishing another objective's grid path is taken to save by each measure, as a
share of its cost. They are about the most that was seen on the Jacksboro and lidar rasters."""
REPAIR_GAIN = 0.02
"""The same, for repairing a curve on wide cells, where that changes a few bends."""
STRAIGHT = 1.001
_ALIKE: tuple[Objective, ...] = ("distance", "time")
"""These two often differ by less than the grid's zigzag, on a trip of any length."""


def rival_objectives(options: RouteOptions, stops: Sequence[End]) -> list[Objective]:
    cells = sum(math.dist(a.place, b.place) for a, b in itertools.pairwise(stops))
    rivals: Sequence[Objective] = ()
    if options.grid_path:
        return []
    if cells <= NEAR_CELLS and not options.coarse:
        rivals = get_args(Objective)
    elif options.compare or (options.objective in _ALIKE and not options.coarse):
        rivals = _ALIKE
    return [name for name in rivals if name != options.objective or options.time_weight_kw]


def may_beat(best: float, cost: float, level_cost: float, gain: float) -> bool:
    """Whether a cost ends below `best` if it gains this share. `level_cost` is that of as long a
    level way, since a cost with recovery in it can be near 0."""
    return cost - gain * max(abs(cost), level_cost) < best


def are_alike(first: Objective, second: Objective) -> bool:
    return first in _ALIKE and second in _ALIKE


def is_straight(length_m: float, stops: Sequence[End]) -> bool:
    direct_m = sum(math.hypot(b.x_m - a.x_m, b.y_m - a.y_m) for a, b in itertools.pairwise(stops))
    return length_m <= STRAIGHT * direct_m
