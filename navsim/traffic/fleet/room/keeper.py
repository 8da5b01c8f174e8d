"""Shares out the room each tick, and parts vehicles that have locked each other in."""

import math
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Ints
from navsim.traffic.fleet.autopilot.records import Autopilot, Autopilots, Ghost
from navsim.traffic.fleet.lay_bys import LayBys
from navsim.traffic.fleet.room.reservations import AT_LIMIT_M, share_room
from navsim.traffic.fleet.room.sweeps import MOST_OUTLINES, Sweeps
from navsim.traffic.rules.records import HALTING_MPS, NONE, Hold, Status
from navsim.traffic.rules.room import BodySweep, Outline
from navsim.traffic.simulation import Traffic
from plant.plants import Plants

if TYPE_CHECKING:
    from navsim.traffic.fleet.room.outsiders import OutsideRoom

LOCKED_S = 3.0
"""After this long, of vehicles that wait for each other one pulls off the road."""
STALLED_S = 20.0
"""And after this long, if it is not plain what the vehicle in the way waits for."""
PASSED_M, LONGEST_ASIDE_S = 25.0, 30.0
"""It comes back once the other has driven this far, or after this long."""
CLEARING_S = 10.0
"""It stays off the road this long for another simulator's vehicles to leave a junction."""
_LOOK_EVERY_S = 1.0


class RoomKeeper:
    def __init__(self, traffic: Traffic, cars: Ints, plants: Plants, lay_bys: LayBys) -> None:
        """`cars` are those of the fleet, by slot."""
        self._traffic, self._cars, self._plants, self._lay_bys = traffic, cars, plants, lay_bys
        self.pull_overs = 0
        self._aside: dict[int, tuple[int, float, float]] = {}
        """By car: whom it lets pass, up to which reading of its odometer, and until when."""
        self._look_at_s = -math.inf
        self.outside: OutsideRoom | None = None
        """In a co-simulation."""
        self._sweeps: Sweeps
        self._make_sweeps(len(cars) + 1)

    def share(self, autos: Autopilots, expects_entries: bool) -> None:
        """Before the cars choose their speeds. Those that enter must find all sweeps laid."""
        traffic = self._traffic
        if self._aside:
            self._call_back()
        for car in self._cars[traffic.sim.cars["standing_s"][self._cars] >= STALLED_S].tolist():
            self._change_lanes_aside(car)
        own_rows = len(self._cars) + len(traffic.state.active)
        if (rows := own_rows + len(traffic.externals) + 1) > len(self._sweeps.rows):
            self._make_sweeps(2 * rows)
        world = traffic.sim, autos, self._plants.fleet, self._sweeps, traffic.externals
        longest_s = share_room(*world, expects_entries or traffic.expects_entries)
        if self.outside:
            self.outside.share(self._sweeps, own_rows)
            for car in self.outside.in_the_way:
                if traffic.sim.cars["status"][car] == Status.DRIVING:
                    self._pull_over(car, NONE, CLEARING_S)
        if longest_s >= LOCKED_S and traffic.time_s >= self._look_at_s:
            self._look_at_s = traffic.time_s + _LOOK_EVERY_S
            self._unlock()

    def forget_sweep(self, slot: int) -> None:
        """Call it when a vehicle has been given another way."""
        self._sweeps.rows["count"][slot] = 0

    def forget(self, car: int) -> None:
        self._aside.pop(car, None)

    def _make_sweeps(self, count: int) -> None:
        rows, slots, state = BodySweep.zeros(count), len(self._cars), self._traffic.state
        rows["tick"], rows["car"][:slots] = NONE, self._cars
        outlines = Outline.zeros((count, MOST_OUTLINES))
        self._sweeps = Sweeps(rows, outlines, Ghost.zeros(1), Autopilot.zeros(1))
        state.sim = state.sim._replace(sweeps=rows[:slots], outlines=outlines[:slots])

    def _call_back(self) -> None:
        cars = self._traffic.sim.cars
        for car, (other, passed_m, until_s) in list(self._aside.items()):
            has_passed = other != NONE and cars["odometer_m"][other] >= passed_m
            if has_passed or self._traffic.time_s >= until_s:
                del self._aside[car]
                self._traffic.rejoin(car)

    def _change_lanes_aside(self, car: int) -> None:
        """A plant cannot trade places with a car beside it, so it leaves the road to get across."""
        row = self._traffic.sim.cars[car]
        if row["status"] == Status.DRIVING and row["blocked_change"] and row["hold"] == Hold.WALL:
            self._pull_over(car, NONE, 0.0)
            row["track"] += row["blocked_change"]

    def _unlock(self) -> None:
        cars, active = self._traffic.sim.cars, self._traffic.state.active
        cramped_s = np.minimum(cars["cramped_s"][active], cars["standing_s"][active])
        for car in active[cramped_s >= LOCKED_S].tolist():
            if self._is_cramped(car) and (pair := self._locked_pair(car)):
                self._pull_over(*pair, LONGEST_ASIDE_S)

    def _is_cramped(self, car: int) -> bool:
        row = self._traffic.sim.cars[car]
        is_held = row["status"] == Status.DRIVING and row["hold"] in (Hold.ROOM, Hold.LEADER)
        return bool(is_held and row["room_m"] - row["odometer_m"] < AT_LIMIT_M)

    def _locked_pair(self, car: int) -> tuple[int, int] | None:
        """Who is to pull over, and for whom, if this car's wait would not end by itself."""
        cars, chain = self._traffic.sim.cars, [car]
        while True:
            row = cars[chain[-1]]
            if row["status"] != Status.DRIVING or row["speed_mps"] >= HALTING_MPS:
                return None
            if self.outside and chain[-1] in self.outside.letting_pass:
                return None
            if row["hold"] == Hold.LIGHT or row["dwell_until_s"] > -math.inf:
                return None
            ahead = row["ahead"] if row["hold"] == Hold.LEADER else NONE
            ahead = int(row["room_for"] if self._is_cramped(chain[-1]) else ahead)
            if ahead == NONE or ahead in chain:
                break
            chain.append(ahead)
        own = cars[car]
        is_queueing = own["room_follows"] and own["room_for"] in (NONE, own["ahead"])
        is_stalled = own["standing_s"] >= STALLED_S and not is_queueing
        if ahead != car and not (ahead == NONE and is_stalled):
            return None
        other = int(own["room_for"])
        return (car, other) if other == NONE or cars["has_plant"][other] else (other, car)

    def _pull_over(self, car: int, other: int, longest_s: float) -> None:
        traffic = self._traffic
        self._lay_bys.pull_in(car)
        passed_m = traffic.sim.cars["odometer_m"][other] + PASSED_M
        self._aside[car] = other, passed_m, traffic.time_s + longest_s
        self.pull_overs += 1
