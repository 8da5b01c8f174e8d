"""Meters the vehicles that converge on one goal or one gap, as a ramp meter does a motorway.

Packed round a bottleneck, vehicles that cannot move sideways have no room to get out of each
other's way. So only the nearest few drive up. The rest wait in rings, far enough apart that
anybody can pass between them, and move up a ring at a time.
"""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from navcore.arrays import Floats, Ints
from navsim.crowd.avoidance.gates import GATE_M, find_gate
from navsim.crowd.avoidance.queues import CLOSED_LENGTHS, WAIT_EACH_S, Jam
from navsim.crowd.kernels.records import DRIVING, NOBODY
from navsim.crowd.simulation import Simulation
from plant.tracking.knots import STOP

ADMITTED = 5
SPACING_LENGTHS = 2.0
"""The vehicle of rank k waits this many of the longest vehicle's lengths away, times √k."""
RING_SPACINGS = 1.2
CHECK_ROUNDS = 2
NOTICE_HORIZONS = 1.5
"""A vehicle learns of its place this far before its way would reach it."""


class Bottlenecks:
    def __init__(self, simulation: Simulation) -> None:
        self._sim = simulation
        self._places: list[list[float]] = [[math.nan] * 5]
        """By queue, from 1: x, y, the direction of entry (none at a goal), and whether it has
        turned out to be the only way."""
        self._by_cell: dict[tuple[int, int], list[int]] = {}

    def mark(self, i: int) -> None:
        """Put a vehicle in the queue of the next bottleneck on its path."""
        sim = self._sim
        agent = sim.world.agents[i]
        if agent["queue"] < 0:
            return
        gate = find_gate(sim.world, sim.fleet, sim.maps, i)
        knot = sim.world.knots[agent["last"] if gate == NOBODY else gate]
        direction = (0.0, 0.0) if gate == NOBODY else (float(knot["cos"]), float(knot["sin"]))
        is_stop = gate == NOBODY and knot["halt"] == STOP  # which has a queue of its own
        queue = 0 if is_stop else self._queue_at(float(knot["x_m"]), float(knot["y_m"]), *direction)
        if queue != agent["queue"]:
            agent["queue"], agent["hold_m"], agent["has_sought_way_round"] = queue, 0.0, False

    def meter(self) -> Iterator[tuple[int, Jam]]:
        """Give each vehicle its place. Yields those that may be better off with another gap."""
        sim = self._sim
        agents, reservations = sim.world.agents, sim.table.reservations
        if sim.clock["round"] % CHECK_ROUNDS or len(agents) <= ADMITTED:
            return
        ids = np.flatnonzero((agents["queue"] > 0) & (agents["phase"] == DRIVING))
        left_m = agents["end_m"][ids] - reservations["from_m"][ids]
        for i in ids[left_m < agents["past_gate_m"][ids]].tolist():
            self.mark(i)
        queues = agents["queue"][ids]
        is_long = (np.bincount(queues)[queues] > ADMITTED) & (queues > 0)
        agents["hold_m"][ids[~is_long]] = 0.0
        if not is_long.any():
            return
        ids, left_m, queues = ids[is_long], left_m[is_long], queues[is_long]
        ranks = self._ranks(ids, left_m, queues)
        self._hold(ids, left_m, queues, ranks)
        is_new = (agents["hold_m"][ids] > 0) & ~agents["has_sought_way_round"][ids]
        for i, rank in zip(ids[is_new].tolist(), ranks[is_new].tolist(), strict=True):
            agents["has_sought_way_round"][i] = True
            x_m, y_m, cos, sin, is_only_way = self._places[agents["queue"][i]]
            if (cos or sin) and not is_only_way:
                radius_m = CLOSED_LENGTHS * 2 * float(reservations["half_length_m"][i])
                yield i, Jam(x_m, y_m, radius_m, WAIT_EACH_S * rank)

    def note_only_way(self, i: int) -> None:
        """Nobody else need look for a way round this vehicle's bottleneck."""
        self._places[self._sim.world.agents["queue"][i]][4] = 1.0

    def save(self) -> Floats:
        return np.array(self._places)

    def load(self, places: Floats) -> None:
        for place in places[1:].tolist():
            self._add(place)

    def _ranks(self, ids: Ints, left_m: Floats, queues: Ints) -> Ints:
        """From 0; negative for those in the gate. Giving way costs a vehicle no rank."""
        sim = self._sim
        nearest_m = np.minimum(left_m, sim.table.reservations["least_left_m"][ids])
        nearest_m -= sim.world.agents["gate_m"][ids]
        order, ranks = np.lexsort((nearest_m, queues)), np.empty(len(ids), np.int64)
        ranks[order] = np.arange(len(ids)) - np.searchsorted(queues[order], queues[order])
        return ranks - np.bincount(queues, nearest_m < 0).astype(np.int64)[queues]

    def _hold(self, ids: Ints, left_m: Floats, queues: Ints, ranks: Ints) -> None:
        sim = self._sim
        agents, reservations = sim.world.agents, sim.table.reservations
        spacing_m = SPACING_LENGTHS * 2 * _most_of_queue(queues, reservations["half_length_m"][ids])
        rings = np.ceil(np.sqrt(np.maximum(ranks, 0)) / RING_SPACINGS)
        hold_m = agents["gate_m"][ids] + rings * RING_SPACINGS * spacing_m
        cruise_mps = sim.world.agent_types["cruise_mps"][sim.fleet.states["vehicle"][ids]]
        notice_m = reservations["wanted_m"][ids] - reservations["from_m"][ids]
        notice_m += NOTICE_HORIZONS * sim.tuning["horizon_s"] * cruise_mps
        is_held = (ranks >= ADMITTED) & (left_m < hold_m + notice_m)
        hold_m[~is_held] = 0.0
        reservations["has_horizon"][ids[hold_m > agents["hold_m"][ids]]] = False
        agents["hold_m"][ids] = hold_m
        # Nobody gives up while the queue moves.
        gained_s = _most_of_queue(queues, reservations["gained_s"][ids])
        reservations["gained_s"][ids[is_held]] = gained_s[is_held]

    def _queue_at(self, x_m: float, y_m: float, cos: float, sin: float) -> int:
        col, row = _cell(x_m, y_m)
        for cell in product((col, col - 1, col + 1), (row, row - 1, row + 1)):
            for queue in self._by_cell.get(cell, ()):
                east_m, north_m, its_cos, its_sin, _ = self._places[queue]
                is_alike = (cos, sin) == (its_cos, its_sin) or cos * its_cos + sin * its_sin > 0
                if is_alike and math.hypot(east_m - x_m, north_m - y_m) < GATE_M:
                    return queue
        return self._add([x_m, y_m, cos, sin, 0.0])

    def _add(self, place: list[float]) -> int:
        self._by_cell.setdefault(_cell(place[0], place[1]), []).append(len(self._places))
        self._places.append(place)
        return len(self._places) - 1


def _cell(x_m: float, y_m: float) -> tuple[int, int]:
    return math.floor(x_m / GATE_M), math.floor(y_m / GATE_M)


def _most_of_queue(queues: Ints, values: Floats) -> Floats:
    most = np.full(queues.max() + 1, -math.inf)
    np.maximum.at(most, queues, values)
    return most[queues]
