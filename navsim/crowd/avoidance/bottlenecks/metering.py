"""Meters the vehicles that converge on one goal or one gap, as a ramp meter does a motorway.

Packed round a bottleneck, vehicles that cannot move sideways have no room to get out of each
other's way. So only the nearest few drive up. The rest wait in rings, far enough apart that
anybody can pass between them, and move up a ring at a time. The two sides of a crowded gap take
turns, as at the lights of road works.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Bools, Floats, Ints
from navsim.crowd.avoidance.bottlenecks.entrances import find_entrances
from navsim.crowd.avoidance.bottlenecks.jams import CLOSED_LENGTHS, WAIT_EACH_S, Jam
from navsim.crowd.avoidance.bottlenecks.registry import BottleneckRegistry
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
STALLED_S = 8.0
GREEN_S = 120.0
"""How long one side of a gap keeps its turn while the other waits."""


class _Queued(NamedTuple):
    """The vehicles of the queues that are long enough to be metered."""

    ids: Ints
    queues: Ints
    before_m: Floats
    """How far each is from its bottleneck; negative inside it."""
    ranks: Ints
    """From 0, and negative inside."""
    spacing_m: Floats
    notice_m: Floats

    def place_m(self, ranks: Ints | int) -> Floats:
        """How far from their bottlenecks they would wait with these ranks."""
        rings = np.ceil(np.sqrt(np.maximum(ranks, 0)) / RING_SPACINGS)
        return rings * RING_SPACINGS * self.spacing_m

    def is_near(self, ranks: Ints) -> Bools:
        return self.before_m < self.place_m(ranks) + self.notice_m


class BottleneckMeter:
    def __init__(self, simulation: Simulation) -> None:
        self._sim, self.places = simulation, BottleneckRegistry()
        self._is_idle = False
        """Nothing can need metering until a vehicle is marked."""

    def mark(self, vehicles: ArrayLike) -> None:
        """Put each in the queue of the next bottleneck on its path, unless it is in a station's."""
        sim, ids = self._sim, np.array(vehicles, np.int64, ndmin=1)
        ids = ids[sim.world.agents["queue"][ids] >= 0]
        entrances, self._is_idle = np.empty_like(ids), False
        find_entrances(sim.world, sim.fleet, sim.maps, ids, entrances)
        for i, entrance in zip(ids.tolist(), entrances.tolist(), strict=True):
            self._join_queue(i, entrance)

    def _join_queue(self, i: int, entrance: int) -> None:
        agent, knots = self._sim.world.agents[i], self._sim.world.knots
        end = knots[agent["last"]]
        if entrance != NOBODY:
            ahead = knots[entrance : agent["last"] + 1]
            way_out = np.searchsorted(ahead["s_m"], agent["end_m"] - agent["exit_m"]) - 1
            queue = self.places.gap(knots[entrance], ahead[max(way_out, 0)])
        else:  # a stop has a queue of its own
            queue = 0 if end["halt"] == STOP else self.places.goal(end)
        if queue != agent["queue"]:
            agent["queue"], agent["hold_m"], agent["has_sought_way_round"] = queue, 0.0, False

    def meter(self) -> Iterator[tuple[int, Jam]]:
        """Give each vehicle its place. Yields those that may be better off with another gap."""
        sim = self._sim
        agents = sim.world.agents
        if self._is_idle or sim.clock["round"] % CHECK_ROUNDS or len(agents) <= ADMITTED:
            return
        if (queued := self._queued()) is None:
            longest = np.bincount(np.maximum(agents["queue"], 0))[1:].max(initial=0)
            has_plans = agents["exit_m"].any() or agents["hold_m"].any()
            self._is_idle = longest <= ADMITTED and not has_plans
            return
        ranks = np.where(self._is_red(queued), queued.ranks + ADMITTED, queued.ranks)
        self._hold(queued, ranks)
        is_new = (agents["hold_m"][queued.ids] > 0) & ~agents["has_sought_way_round"][queued.ids]
        for i, rank in zip(queued.ids[is_new].tolist(), ranks[is_new].tolist(), strict=True):
            agents["has_sought_way_round"][i], place = True, self.places[agents["queue"][i]]
            if agents["entrance_m"][i] and not place.is_only_way:
                radius_m = CLOSED_LENGTHS * 2 * float(sim.table.reservations["half_length_m"][i])
                yield i, Jam(place.x_m, place.y_m, radius_m, WAIT_EACH_S * rank)

    def note_only_way(self, i: int) -> None:
        """Nobody else need look for a way round this vehicle's bottleneck."""
        self.places[self._sim.world.agents["queue"][i]].is_only_way = True

    def _queued(self) -> _Queued | None:
        sim = self._sim
        agents, reservations = sim.world.agents, sim.table.reservations
        ids = np.flatnonzero((agents["queue"] > 0) & (agents["phase"] == DRIVING))
        left_m = agents["end_m"][ids] - reservations["from_m"][ids]
        if len(through := ids[left_m < agents["exit_m"][ids]]):
            self.mark(through)
        queues = agents["queue"][ids]
        is_long = np.bincount(queues, minlength=1) > ADMITTED
        is_long[0] = False
        opposites = [int(self.places[queue].opposite) for queue in np.flatnonzero(is_long).tolist()]
        is_long[[queue for queue in opposites if 0 < queue < len(is_long)]] = True
        is_metered = is_long[queues]
        agents["hold_m"][ids[~is_metered]] = 0.0
        if not is_metered.any():
            return None
        ids, left_m, queues = ids[is_metered], left_m[is_metered], queues[is_metered]
        entrances_m = agents["entrance_m"][ids]
        # Giving way costs a vehicle no rank.
        ranks = _ranks(queues, np.minimum(left_m, reservations["least_left_m"][ids]) - entrances_m)
        spacing_m = SPACING_LENGTHS * 2 * _most_of_queue(queues, reservations["half_length_m"][ids])
        cruise_mps = sim.world.agent_types["cruise_mps"][sim.fleet.states["vehicle"][ids]]
        notice_m = reservations["wanted_m"][ids] - reservations["from_m"][ids]
        notice_m += NOTICE_HORIZONS * sim.tuning["horizon_s"] * cruise_mps
        return _Queued(ids, queues, left_m - entrances_m, ranks, spacing_m, notice_m)

    def _is_red(self, queued: _Queued) -> Bools:
        """Who must let the other side of its gap through first."""
        agents, reservations = self._sim.world.agents, self._sim.table.reservations
        stopping_m = reservations["held_m"][queued.ids] - reservations["from_m"][queued.ids]
        is_committed = queued.before_m - stopping_m < queued.place_m(ADMITTED)
        is_committed &= (agents["hold_m"][queued.ids] == 0) & (queued.ranks < ADMITTED)
        is_near, is_red = queued.is_near(queued.ranks + ADMITTED), np.zeros(len(queued.ids), bool)
        waiting = np.bincount(queued.queues, is_near)
        for number in np.flatnonzero(waiting).tolist():
            other = int(self.places[number].opposite)
            if not number < other < len(waiting) or not waiting[other]:
                continue
            if waiting[number] + waiting[other] > ADMITTED:
                green, red = (queued.queues == side for side in self._turn(number, other))
                is_red |= (red | green if (red & is_committed).any() else red) & ~is_committed
                gained_s = reservations["gained_s"][queued.ids[red | green]].max()
                reservations["gained_s"][queued.ids[is_red & (red | green)]] = gained_s
        return is_red

    def _turn(self, one: int, other: int) -> tuple[int, int]:
        """The side whose turn it is, and the side that waits."""
        now_s = self._sim.time_s
        green, red = (other, one) if math.isnan(self.places[one].green_since_s) else (one, other)
        if not now_s - self.places[green].green_since_s < GREEN_S:
            green, red = red, green
            self.places[green].green_since_s, self.places[red].green_since_s = now_s, math.nan
        return green, red

    def _hold(self, queued: _Queued, ranks: Ints) -> None:
        agents, reservations, ids = self._sim.world.agents, self._sim.table.reservations, queued.ids
        is_held = (ranks >= ADMITTED) & queued.is_near(ranks)
        is_held &= ~self._in_the_way(ids[is_held])[ids]
        hold_m = np.where(is_held, agents["entrance_m"][ids] + queued.place_m(ranks), 0.0)
        reservations["has_horizon"][ids[hold_m > agents["hold_m"][ids]]] = False
        agents["hold_m"][ids] = hold_m
        # Nobody gives up while the queue moves.
        gained_s = _most_of_queue(queued.queues, reservations["gained_s"][ids])
        reservations["gained_s"][ids[is_held]] = gained_s[is_held]

    def _in_the_way(self, held: Ints) -> Bools:
        """Those on whom a vehicle that is not held has long waited, directly or through others.
        They are let go, so that the deadlock shows and is resolved like any other."""
        sim = self._sim
        reservations, is_in_way = sim.table.reservations, np.zeros(len(sim.world.agents), bool)
        is_stalled = reservations["gained_s"] < sim.time_s - STALLED_S
        is_stalled &= sim.world.agents["phase"] == DRIVING
        is_stalled[held] = False
        blockers = reservations["waits_for"][is_stalled]
        while len(blockers := blockers[(blockers != NOBODY) & ~is_in_way[blockers]]):
            is_in_way[blockers] = True
            blockers = reservations["waits_for"][blockers]
        return is_in_way


def _ranks(queues: Ints, before_m: Floats) -> Ints:
    order, ranks = np.lexsort((before_m, queues)), np.empty(len(queues), np.int64)
    ranks[order] = np.arange(len(queues)) - np.searchsorted(queues[order], queues[order])
    return ranks - np.bincount(queues, before_m < 0).astype(np.int64)[queues]


def _most_of_queue(queues: Ints, values: Floats) -> Floats:
    most = np.full(queues.max() + 1, -math.inf)
    np.maximum.at(most, queues, values)
    return most[queues]
