"""Keeps the safety figures of a run: collisions, least gaps and least times to collision."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Records
from navcore.limits import Limit
from openscenario.kernels.records import NOBODY
from openscenario.kernels.safety import PairSearch, Proxy, SafetyMetrics, compare_pairs
from openscenario.playing.state import ScenarioState

MAX_CONTACTS = Limit("scenario_contacts", 1_000_000, "pairs of entities in contact at once")


class Collision(NamedTuple):
    time_s: float
    first: int
    second: int
    """Both as in `Episode.entities`."""
    x_m: float
    y_m: float
    relative_speed_mps: float


class Monitor:
    def __init__(self, state: ScenarioState) -> None:
        self._state = state
        rows = len(state.actors)
        self.metrics: Records = SafetyMetrics.zeros(rows)
        self.metrics["gap"] = self.metrics["time_to_collision"] = (math.inf, math.nan, NOBODY)
        # Background vehicles keep no figures of their own, so theirs start at the least possible.
        for measure in ("gap", "time_to_collision"):
            self.metrics[measure]["value"][len(state.lateral) :] = 0.0
        buckets = np.zeros(1 << (2 * len(state.lateral)).bit_length(), np.int32)
        self._search = PairSearch(
            self.metrics, Proxy.zeros(rows), buckets, np.zeros((16, 2), np.int32)
        )
        self._ids = state.actors["id"]
        self._touching: set[tuple[int, int]] = set()
        self.collisions: list[Collision] = []

    def update(self) -> None:
        count = self._state.call(compare_pairs, self._state.entities, self._search)
        if count > len(self._search.contacts):
            MAX_CONTACTS.check(count, "the scenario", "place the entities apart")
            self._search = self._search._replace(contacts=np.zeros((2 * count, 2), np.int32))
            compare_pairs(self._state.entities, self._search)
        if count or self._touching:
            rows = self._search.contacts[:count]
            pairs = {(a, b): row for row, (a, b) in enumerate(self._ids[rows].tolist())}
            for pair in sorted(pairs.keys() - self._touching):
                # Generated vehicles do not give way, so contacts among them do not count.
                if min(pair) < self._state.context.entities.declared:
                    self._record(pair, *rows[pairs[pair]])
            self._touching = set(pairs)

    def _record(self, pair: tuple[int, int], first: int, second: int) -> None:
        a, b = self._state.actors[first], self._state.actors[second]
        speed = math.hypot(a["east_mps"] - b["east_mps"], a["north_mps"] - b["north_mps"])
        x_m, y_m = float(a["pose"]["x_m"]), float(a["pose"]["y_m"])
        self.collisions.append(Collision(self._state.time_s, *pair, x_m, y_m, speed))
