"""The travel times that drivers route by: those of SUMO's rerouting device."""

import math
from collections import deque

import numpy as np

from navcore.arrays import Floats, Ints
from navsim.traffic.rules.records import NONE, Status
from navsim.traffic.state import TrafficState
from roadnet.streets import via_chains
from roadnet.tables import EdgeKind, LinkState, Turn

SAMPLE_S = 5.0
LEAST_SPEED_MPS = 0.01
OPINIONS = 8
"""With a `spread`, how many differently mistaken views of the network the drivers share."""
UNRANKED = -1
"""The priority that SUMO gives the edges within junctions."""
_PRIORITY = [LinkState.MAJOR, LinkState.ZIPPER]


class TravelTimes:
    """Each edge's speed is a moving average of samples. Lanes within junctions are edges too."""

    def __init__(self, state: TrafficState) -> None:
        self._state, self._options, graph = state, state.options.rerouting, state.graph
        self._edges, self._next_s = graph.lanes["edge"], -math.inf
        self._interval_s = max(min(SAMPLE_S, self._options.memory_s), state.dt_s)
        self._window = max(round(self._options.memory_s / self._interval_s), 1)
        self._samples: deque[tuple[Ints, Floats]] = deque()
        """The edges that were not at their limits, and by how much they fell short."""
        self._shortfall_mps = np.zeros(len(graph.edges))
        self._penalties_s = self._turn_penalties_s()
        owner, via = via_chains(graph, state.roads.links)
        self._first_via, self._last_via = np.full((2, len(state.sim.tracks)), NONE)
        self._first_via[len(graph.lanes) + owner[::-1]] = via[::-1]
        self._last_via[len(graph.lanes) + owner] = via
        self._first_via[: len(graph.lanes)] = self._last_via[: len(graph.lanes)] = np.arange(
            len(graph.lanes)
        )

    def sample(self, time_s: float) -> None:
        """Call it each tick."""
        if time_s < self._next_s or self._options.memory_s == 0:
            return
        self._next_s = time_s + self._interval_s - 0.5 * self._state.dt_s
        short_mps = self._mean_limits_mps() - self._present_speeds_mps()
        edges = np.flatnonzero(short_mps)
        self._samples.append((edges, short_mps[edges] / self._window))
        self._shortfall_mps[edges] += self._samples[-1][1]
        if len(self._samples) > self._window:
            edges, short_mps = self._samples.popleft()
            # Rounded, so that ways that are equally fast tie again once the traffic has gone.
            self._shortfall_mps[edges] = (self._shortfall_mps[edges] - short_mps).round(12)

    def opinion(self, car: int) -> int:
        return car % OPINIONS if self._options.spread > 1 else 0

    def of_lanes_s(
        self, vehicle_class: int, top_mps: float, opinion: int, by_limits: bool
    ) -> Floats:
        """No edge counts as quicker than at its limit. `by_limits` disregards traffic."""
        graph, lengths_m = self._state.graph, self._state.graph.lanes["length_m"]
        limits_mps = self._state.sim.tracks["speed_mps"][graph.edges["first_lane"]][self._edges]
        if graph.class_speeds_mps:
            limits_mps = np.minimum(limits_mps, graph.lane_speeds_mps(vehicle_class))
        times_s = lengths_m / np.clip(limits_mps, LEAST_SPEED_MPS, top_mps) + self._penalties_s
        if by_limits:
            return times_s
        speeds_mps = np.maximum(self._mean_limits_mps() - self._shortfall_mps, LEAST_SPEED_MPS)
        return np.maximum(times_s, lengths_m / speeds_mps[self._edges]) * self._bias(opinion)

    def _bias(self, opinion: int) -> Floats | float:
        options, edges = self._options, self._state.graph.edges
        if options.spread == 1 and options.main_roads == 0:
            return 1.0
        priority = np.where(edges["kind"] == EdgeKind.NORMAL, edges["priority"], UNRANKED)
        random = np.random.default_rng((self._state.seed, 3, opinion))
        lowliness = (priority.max() - priority) / max(np.ptp(priority), 1)
        factors = random.uniform(1, options.spread, len(priority))
        return (factors * (1 + options.main_roads * lowliness))[self._edges]

    def _turn_penalties_s(self) -> Floats:
        """On each internal lane that is entered without priority, so twice past a waiting point."""
        links, options = self._state.graph.links, self._options
        links = links[(links["via_lane"] != NONE) & (links["signal"] == NONE)]
        links = links[~np.isin(links["state"], _PRIORITY)]
        penalties_s, turns_back = np.zeros(len(self._edges)), links["turn"] == Turn.U_TURN
        penalties_s[links["via_lane"]] = np.where(turns_back, options.u_turn_s, options.give_way_s)
        return penalties_s

    def _mean_limits_mps(self) -> Floats:
        limits_mps = self._state.sim.tracks["speed_mps"][: len(self._edges)]
        return np.bincount(self._edges, limits_mps) / self._state.graph.edges["lane_count"]

    def _present_speeds_mps(self) -> Floats:
        """An empty lane counts as one vehicle at its limit. A stop slows only a sole lane."""
        state, count = self._state, len(self._edges)
        cars, graph = state.sim.cars, state.graph
        active = state.active[cars["status"][state.active] == Status.DRIVING]
        first, last = self._first_via[cars["track"][active]], self._last_via[cars["track"][active]]
        lanes = np.where(cars["pos_m"][active] <= graph.lanes["length_m"][first], first, last)
        is_alone = graph.edges["lane_count"][self._edges[lanes]] == 1
        counted = (lanes != NONE) & (is_alone | (cars["dwell_until_s"][active] == -math.inf))
        counts = np.bincount(lanes[counted], minlength=count)
        totals_mps = np.bincount(lanes[counted], cars["speed_mps"][active[counted]], count)
        limits_mps = state.sim.tracks["speed_mps"][:count]
        means_mps = np.where(counts > 0, totals_mps / counts.clip(min=1), limits_mps)
        weights = np.bincount(lanes[lanes != NONE], minlength=count).clip(min=1)
        return np.bincount(self._edges, weights * means_mps) / np.bincount(self._edges, weights)
