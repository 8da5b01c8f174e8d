"""Where vehicles wait for a bay: in order, along their own paths, and outside narrow passages."""

import math
from dataclasses import dataclass, field

import numpy as np

from navsim.crowd.kernels.records import DRIVING
from navsim.crowd.navigation.rerouting import Rerouter
from navsim.crowd.simulation import Simulation
from navsim.fleet.stops.bays import Bays
from navsim.fleet.stops.stop_keeper import StopKeeper
from planners.requests.trips import Point

SPARE_M = 1.0
"""Between two in a queue, beyond what their reservations keep."""
SIDE_BAY_RADII = 2.0
"""The room that it takes to swing over to another bay, beyond that bay's own distance."""
RETRY_S = 2.0


@dataclass
class StationQueue:
    number: int
    """Negative, as in `Agent.queue`."""
    bays: Bays
    longest_m: float = 0.0
    points: list[Point] = field(default_factory=list)
    """Of the bays in the world frame, if there are several."""

    @property
    def spread_m(self) -> float:
        return math.dist(self.points[0], self.points[-1]) if self.points else 0.0


@dataclass
class _Approach:
    """A vehicle on its way to a station."""

    queue: StationQueue
    bay: int = 0
    """To which its path leads."""
    retry_s: float = 0.0
    narrows_m: list[tuple[float, float]] = field(default_factory=list)
    """Each passage's near and far end, counted back from the station."""
    replans: int = -1
    """When `narrows_m` was measured."""


class StationQueues:
    def __init__(self, simulation: Simulation, rerouter: Rerouter, keeper: StopKeeper) -> None:
        self._sim, self._rerouter, self._keeper = simulation, rerouter, keeper
        self.by_station: dict[str, StationQueue] = {}
        self.approaches: dict[int, _Approach] = {}

    def queue(self, station: str) -> StationQueue:
        """A place that is no named station has one bay, as only one vehicle fits there."""
        if station not in self.by_station:
            bays = self._keeper.bays.setdefault(station, Bays(1))
            self.by_station[station] = StationQueue(-1 - len(self.by_station), bays)
        return self.by_station[station]

    def head_for(self, i: int, station: str) -> None:
        self.approaches[i] = _Approach(self.queue(station))

    def arrive(self, i: int) -> None:
        """Whoever stands in a bay has it, even one that started there out of turn."""
        approach = self.approaches.pop(i)
        approach.queue.bays.seize(i, approach.bay)
        agent = self._sim.world.agents[i]
        agent["queue"], agent["hold_m"] = approach.queue.number, 0.0

    def forget(self, i: int) -> None:
        self.approaches.pop(i, None)
        agent = self._sim.world.agents[i]
        if agent["queue"] < 0:
            agent["queue"], agent["hold_m"] = 0, 0.0

    def line_up(self) -> None:
        """Once a round. A vehicle joins the queue before its way reaches the last one in it."""
        if not self.approaches:
            return
        sim, ids = self._sim, np.fromiter(self.approaches, int)
        agents = sim.world.agents
        ids = ids[agents["phase"][ids] == DRIVING]
        beyond_m = agents["end_m"][ids] - sim.table.reservations["horizon_m"][ids]
        for place in np.argsort(beyond_m, kind="stable").tolist():
            i = int(ids[place])
            approach = self.approaches[i]
            queue = approach.queue
            if agents["queue"][i] != queue.number:
                if beyond_m[place] > self._place_m(i, approach, len(queue.bays.queue) + 1):
                    continue
                agents["queue"][i] = queue.number
            self._place(i, approach)

    def _place(self, i: int, approach: _Approach) -> None:
        sim, bays, bay = self._sim, approach.queue.bays, self._keeper.request_bay(i)
        agent, reservation = sim.world.agents[i], sim.table.reservations[i]
        if bay is not None and bay != approach.bay and approach.retry_s <= sim.time_s:
            approach.retry_s = sim.time_s + RETRY_S
            if self._rerouter.end_leg_at(i, approach.queue.points[bay]):
                approach.bay = bay
        if bay == approach.bay:
            agent["hold_m"] = 0.0
            return
        hold_m = self._place_m(i, approach, bays.queue.index(i) if bay is None else 0)
        reservation["has_horizon"] &= hold_m <= agent["hold_m"]
        agent["hold_m"] = hold_m
        if bay is None:  # it is for those in the bays to give up
            reservation["gained_s"] = sim.time_s
        if reservation["queueing"]:
            self._keeper.wait(i, sim.time_s)

    def _place_m(self, i: int, approach: _Approach, rank: int) -> float:
        """How far from the station the vehicle of this rank waits."""
        sim, queue = self._sim, approach.queue
        pitch_m = queue.longest_m + 2 * sim.tuning["margin_m"] + sim.tuning["gap_m"] + SPARE_M
        radius_m = sim.world.agent_types["turning_radius_m"][sim.fleet.states["vehicle"][i]]
        hold_m = queue.spread_m + SIDE_BAY_RADII * radius_m if queue.points else 0.0
        narrows_m = self._narrows_m(i, approach)
        for _ in range(rank + 1):
            hold_m += pitch_m
            # One that comes out of a passage needs room to turn past the queue.
            for near_m, far_m in narrows_m:
                if near_m - pitch_m < hold_m < far_m + pitch_m + 2 * radius_m:
                    hold_m = far_m + pitch_m + 2 * radius_m
        return float(hold_m)

    def _narrows_m(self, i: int, approach: _Approach) -> list[tuple[float, float]]:
        sim = self._sim
        if approach.replans != (replans := sim.world.vehicle_stats["replans"][i]):
            path = sim.path(i)
            entries = path[np.diff(path["narrow_m"] > 0, prepend=False) & (path["narrow_m"] > 0)]
            far_m = (path["s_m"][-1] - entries["s_m"])[::-1]
            near_m = far_m - entries["narrow_m"][::-1]
            approach.narrows_m = list(zip(near_m.tolist(), far_m.tolist(), strict=True))
            approach.replans = int(replans)
        return approach.narrows_m
