"""Fills the solver's table of legs, with how far the charge dips and rises along each.

A matrix holds sums, and a pass does not show in a sum: the descent repays the climb. So a few real
routes find the passes and the valley floors, which then join the matrix as landmarks. A landmark
lies on a leg if going by way of it takes the same length and time, and the energy up to it is
then a dip or a rise of that leg. What this misses is caught when the plan's own legs are routed.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from navcore.arrays import Float32s
from navcore.jobs import current_job
from navsim.days.legs import Figures, LegPlanner
from planners.charging.legs import Legs
from planners.requests.trips import Point

SAMPLED_ROUTES = 40, 150
"""The least and the most."""
SAMPLED_OFF_ROAD = 12
"""Off road, a route takes a hundred times as long."""
MOST_LANDMARKS = 60
LEAST_PROMINENCE = 0.002
"""Of the battery: a smaller dip beyond both ends of a leg is not worth a landmark."""
LANDMARKS_APART_M = 300.0
ON_THE_WAY_SHARE, ON_THE_WAY_M, ON_THE_WAY_S = 0.02, 100.0, 45.0
"""How much a leg may differ when it halts at a landmark that lies on it."""
PAIRS_IN_A_BLOCK = 1_000_000


def leg_table(planner: LegPlanner, most_kg: float) -> Legs:
    """For loads up to `most_kg`."""
    points, loads_kg = planner.points, [0.0, most_kg] if most_kg else [0.0]
    marks = _landmarks(planner, most_kg / 2)
    onwards = planner.figures(marks, points, loads_kg) if marks else None
    legs, rows = Legs.empty(len(points), loads_kg), max(PAIRS_IN_A_BLOCK // len(points), 1)
    for first in range(0, len(points), rows):
        current_job().progress("Measuring legs", first, len(points))
        both = planner.figures(points[first : first + rows], [*points, *marks], loads_kg)
        direct, towards = (
            Figures(*(table[..., part] for table in both))
            for part in (slice(len(points)), slice(len(points), None))
        )
        by_load = direct.energy_kj, *_dips_and_rises(direct, towards, onwards)
        legs.set_rows(first, direct.time_s, direct.length_m, *map(list, by_load))
    return legs


def _dips_and_rises(
    direct: Figures, towards: Figures, onwards: Figures | None
) -> tuple[Float32s, Float32s]:
    dip_kj, rise_kj = np.maximum(direct.energy_kj, 0), np.maximum(-direct.energy_kj, 0)
    if onwards is None:
        return dip_kj, rise_kj
    slack_m = ON_THE_WAY_SHARE * direct.length_m + ON_THE_WAY_M
    for mark, (beyond_s, beyond_m) in enumerate(zip(*onwards[:2], strict=True)):
        with np.errstate(invalid="ignore"):
            off_m = abs(towards.length_m[:, mark, None] + beyond_m - direct.length_m)
            rows, columns = np.nonzero(off_m < slack_m)
        time_s = direct.time_s[rows, columns]
        off_s = abs(towards.time_s[rows, mark] + beyond_s[columns] - time_s)
        is_on = off_s < ON_THE_WAY_SHARE * time_s + ON_THE_WAY_S
        rows, columns = rows[is_on], columns[is_on]
        so_far_kj = towards.energy_kj[:, rows, mark]
        dip_kj[:, rows, columns] = np.maximum(dip_kj[:, rows, columns], so_far_kj)
        rise_kj[:, rows, columns] = np.maximum(rise_kj[:, rows, columns], -so_far_kj)
    return dip_kj, rise_kj


def _landmarks(planner: LegPlanner, load_kg: float) -> list[Point]:
    """Where the charge is at its lowest or highest on a sample of legs, the most marked first."""
    if not planner.vehicle.is_electric:  # a tank only ever empties
        return []
    least_kj, found = LEAST_PROMINENCE * planner.vehicle.capacity_j / 1000, []
    keys = [(*pair, load_kg) for pair in _sample(len(planner.points))]
    sample = planner.drive(keys[:SAMPLED_OFF_ROAD])
    if any(driven.is_on_roads for driven in filter(None, sample)):
        sample = planner.drive(keys)
    for driven in filter(None, sample):
        for used_kj in (driven.points["used_kj"], -driven.points["used_kj"]):
            point = driven.points[used_kj.argmax()]
            prominence_kj = used_kj.max() - max(used_kj[-1], 0.0)
            found += [(prominence_kj, point["x_m"], point["y_m"])] * bool(prominence_kj > least_kj)
    kept: list[tuple[float, float]] = []
    for _, x_m, y_m in sorted(found, reverse=True):
        if all(np.hypot(x_m - x, y_m - y) > LANDMARKS_APART_M for x, y in kept):
            kept.append((x_m, y_m))
    on_map = (planner.map.frame.to_map(*point) for point in kept[:MOST_LANDMARKS])
    return [(float(x), float(y)) for x, y in on_map]


def _sample(places: int) -> Sequence[tuple[int, int]]:
    """About one leg from each place."""
    count = min(max(places, SAMPLED_ROUTES[0]), SAMPLED_ROUTES[1])
    if places * (places - 1) <= count:
        return list(itertools.permutations(range(places), 2))
    random = np.random.default_rng(0)
    origins = np.resize(random.permutation(places), count)
    destinations = (origins + random.integers(1, places, count)) % places
    return list(zip(origins.tolist(), destinations.tolist(), strict=True))
