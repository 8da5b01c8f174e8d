"""Picks among a trip's paths for the different objectives, by what each takes when it is driven.

The search prices each edge and turn by itself, for a battery with room. Driven as a whole, a path
takes a little more or less, and much more where a full battery loses what it would recover. So the
shortest or the fastest path may use less energy than the search's own, and is then the answer.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from navcore.arrays import Bools, Records
from navcore.kernels.jit import inline, kernel
from planners.road.costing.pricing import Tariff
from planners.road.costing.traversal import LEDGER_FIELDS
from planners.road.graph.turn_paths import TurnPaths
from planners.road.path.figures import Figures
from plant.energy.model import warm_up_j
from plant.energy.powertrain import Powertrain

RIVALS: Mapping[str, tuple[str, ...]] = {
    "energy": ("distance", "time"),
    "time": ("distance", "energy"),
}
"""By objective. Length and climb are priced exactly, so those two need none."""
_SOURCE = LEDGER_FIELDS.index("source_j")


def best_driven(
    paths: TurnPaths,
    rivals: Sequence[TurnPaths],
    figures: Figures,
    tariff: Tariff,
    train: Powertrain,
) -> tuple[TurnPaths, Records]:
    """The best path of each trip, and its `Traversal`. Each rival has a row for every trip.

    The costs stay those of `paths`: the search's optimum.
    """
    trips = len(paths.costs)
    pool, is_new = paths, np.zeros((trips, 1 + len(rivals)), np.bool_)
    if rivals:
        pool = TurnPaths.joined([paths, *rivals])
        _mark_new(pool, is_new)
    if not is_new[:, 1:].any():
        return paths, figures.totals(paths, np.arange(trips), trips)
    trip, column = is_new.nonzero()
    rows = column * trips + trip
    totals, scores = figures.totals(pool, rows, trips), np.full(is_new.shape, np.inf)
    energy_j = totals["ledger"][:, _SOURCE] + warm_up_j(train, totals["time_s"])
    scores[is_new] = tariff.per_j * energy_j + tariff.per_s * totals["time_s"]
    best = np.flatnonzero(column == scores.argmin(axis=1)[trip])
    if column[best].any():
        paths = pool.taken(rows[best])._replace(costs=paths.costs)
    return paths, totals[best]


@kernel
def _mark_new(pool: TurnPaths, is_new: Bools) -> None:
    """[trip, objective]: whether the path differs from those of the objectives before."""
    trips, objectives = is_new.shape
    for trip in range(trips):
        for own in range(objectives):
            is_new[trip, own] = True
            for other in range(own):
                is_new[trip, own] &= not _are_same(pool, own * trips + trip, other * trips + trip)


@inline
def _are_same(pool: TurnPaths, one: int, other: int) -> bool:
    """Of two paths of one trip, which have as many hops."""
    for offset in range(pool.first_hop[one + 1] - pool.first_hop[one]):
        a, b = pool.first_hop[one] + offset, pool.first_hop[other] + offset
        if not (_is_same_place(pool.starts, a, b) and _is_same_place(pool.goals, a, b)):
            return False
        if not _turn_alike(pool, a, b):
            return False
    return True


@inline
def _is_same_place(candidates: Records, a: int, b: int) -> bool:
    return candidates[a].lane == candidates[b].lane and candidates[a].s_m == candidates[b].s_m


@inline
def _turn_alike(pool: TurnPaths, a: int, b: int) -> bool:
    ours = pool.turns[pool.first_turn[a] : pool.first_turn[a + 1]]
    theirs = pool.turns[pool.first_turn[b] : pool.first_turn[b + 1]]
    is_equal = len(ours) == len(theirs)
    for place in range(len(ours) if is_equal else 0):
        is_equal &= ours[place] == theirs[place]
    return is_equal
