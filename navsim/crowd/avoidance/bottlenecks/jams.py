"""Finds the jams that are worth a new route."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from navsim.crowd.kernels.records import DRIVING, NOBODY
from navsim.crowd.simulation import Simulation

CHECK_ROUNDS, TURNS = 4, 3
"""Queues are looked at once in so many rounds, and each vehicle gets one of so many turns."""
CRAWLING_MPS = 1.0
LEAST_JAM = 6
JAM_LENGTHS, CLOSED_LENGTHS, AHEAD_LENGTHS = 8.0, 3.0, 25.0
"""In vehicle lengths: the radius within which a jam is counted, that of the ground which a new
route avoids, and how far ahead a jam is looked for."""
WAIT_EACH_S = 3.0


class Jam(NamedTuple):
    x_m: float
    y_m: float
    radius_m: float
    wait_s: float


def jams_ahead(sim: Simulation) -> Iterator[tuple[int, Jam]]:
    """The queueing vehicles whose turn it is, each with the thickest place on its path.

    One that has found no better way asks no more until it is through its next bottleneck.
    """
    check, late = divmod(int(sim.clock["round"]), CHECK_ROUNDS)
    if late:
        return
    reservations, states = sim.table.reservations, sim.fleet.states
    held = np.flatnonzero(reservations["speed_mps"] < CRAWLING_MPS)
    agents = sim.world.agents
    held = held[(reservations["waits_for"][held] != NOBODY) & (agents["phase"][held] == DRIVING)]
    held = held[agents["queue"][held] >= 0]
    if len(held) < LEAST_JAM:
        return
    from scipy.spatial import KDTree

    queueing = KDTree(np.c_[states["x_m"][held], states["y_m"][held]])
    for i in held[((held + check) % TURNS == 0) & ~agents["has_sought_way_round"][held]].tolist():
        path, length_m = sim.path(i), 2 * reservations["half_length_m"][i]
        path = path[
            : np.searchsorted(path["s_m"], reservations["from_m"][i] + AHEAD_LENGTHS * length_m)
        ]
        points = np.c_[path["x_m"], path["y_m"]]
        counts = queueing.query_ball_point(points, JAM_LENGTHS * length_m, return_length=True)
        if counts.max() < LEAST_JAM:
            continue
        # Rounded, so that those who queue for one place share a map.
        thickest, radius_m = np.flatnonzero(counts == counts.max()), CLOSED_LENGTHS * length_m
        centre = np.round(points[thickest[len(thickest) // 2]] / radius_m) * radius_m
        end = sim.path(i)[["x_m", "y_m"]][-1].item()
        if min(math.dist(centre, points[0]), math.dist(centre, end)) > radius_m + length_m:
            x_m, y_m = centre.tolist()
            yield i, Jam(x_m, y_m, float(radius_m), WAIT_EACH_S * int(counts.max()))
