"""Drives the turns in the road, for which a vehicle has both sides of it to itself."""

import math
from dataclasses import dataclass

import numpy as np

from navcore.arrays import Ints, Records
from navcore.kernels.geometry import wrapped
from navsim.traffic.external_vehicles import ExternalVehicle
from navsim.traffic.fleet.lay_bys import LayBys
from navsim.traffic.fleet.turns.multi_point_turn import ACCEL_MPS2, SPEED_MPS, MultiPointTurn
from navsim.traffic.rules.places import HEADROOM_M
from navsim.traffic.rules.records import HALTING_MPS, Status
from navsim.traffic.simulation import Traffic
from plant.plants import Plants

MARGIN_M = 0.4
"""Around the ground that a turn covers, for what the plant does otherwise."""
REACTION_S, EASY_BRAKING_MPS2, STAND_OFF_M = 1.0, 3.0, 0.5
"""A turn begins only if all who come near can stop for it so."""
LONGEST_MOVE_S = 60.0
"""A vehicle that has not made a move by then cannot, as backwards up a bank. It is lifted round."""
_GAIN_PER_S, _HOLDING_MPS2 = 3.0, 2.0
_ENDED_M, _STEERED_RAD = 0.05, 0.03


@dataclass
class _Turning:
    plan: MultiPointTurn
    from_rad: float
    ground: Records
    """One `ExternalVehicle`."""
    planes: Records
    """Under its wheels as it stood. Other lanes near it may lie at other heights, with a step."""
    since_s: float
    """Of its wait, and then of its present move."""
    move: int = 0


class Turns:
    """A vehicle waits as PARKED, and turns as STEERED."""

    def __init__(self, traffic: Traffic, cars: Ints, plants: Plants, lay_bys: LayBys) -> None:
        self._traffic, self._cars, self._plants, self._lay_bys = traffic, cars, plants, lay_bys
        self.waiting: dict[int, _Turning] = {}
        self.under_way: dict[int, _Turning] = {}
        self.count = 0

    def request(self, slot: int, plan: MultiPointTurn) -> None:
        """For a parked vehicle, from where its plant stands."""
        state, size = self._plants.states[slot], plan.high - plan.low
        middle, heading_rad = plan.low + size / 2, float(state["heading_rad"])
        middle = complex(middle.real, plan.side * middle.imag) * np.exp(1j * heading_rad)
        ground = ExternalVehicle.zeros(1)
        ground["x_m"], ground["y_m"] = state["x_m"] + middle.real, state["y_m"] + middle.imag
        ground["z_m"], ground["heading_rad"] = state["z_m"], heading_rad
        ground["length_m"], ground["width_m"] = size.real + 2 * MARGIN_M, size.imag + 2 * MARGIN_M
        ground["car"], ground["has_car"] = self._cars[slot], True
        planes = self._plants.fleet.planes[slot].copy()
        self.waiting[slot] = _Turning(plan, heading_rad, ground, planes, self._traffic.time_s)

    def cancel(self, slot: int) -> None:
        self.waiting.pop(slot, None)
        if self.under_way.pop(slot, None):
            self._lay_bys.reserved.pop(int(self._cars[slot]))
            self._plants.commands["reverse"][slot] = False

    def begin(self) -> None:
        """Those that the road is clear for."""
        traffic = self._traffic
        for slot, turning in list(self.waiting.items()):
            if self._is_clear(turning.ground[0]):
                self.under_way[slot] = self.waiting.pop(slot)
                turning.since_s, self.count = traffic.time_s, self.count + 1
                traffic.sim.cars["status"][self._cars[slot]] = Status.STEERED
                self._plants.states["active"][slot] = True
                self._lay_bys.reserve(int(self._cars[slot]), turning.ground[0])
                traffic.place_externals(np.concatenate([traffic.externals, turning.ground]))

    def ended(self) -> list[int]:
        """Those that now face the other way, which are forgotten."""
        slots = [s for s, t in self.under_way.items() if t.move >= len(t.plan.ends_rad)]
        for slot in slots:
            self.cancel(slot)
        return slots

    def grounds(self) -> Records:
        boxes = [turning.ground for turning in self.under_way.values()]
        return np.concatenate([ExternalVehicle.zeros(0), *boxes], dtype=ExternalVehicle.dtype)

    def command(self) -> None:
        """For one substep. A move ends by the heading, so that slip and lag do not add up."""
        for slot, turning in self.under_way.items():
            state, command, plan = (
                self._plants.states[slot],
                self._plants.commands[slot],
                turning.plan,
            )
            self._plants.fleet.planes[slot] = turning.planes
            command["accel_mps2"] = -_HOLDING_MPS2
            if turning.move >= len(plan.ends_rad):
                continue
            turned_rad = plan.side * (state["heading_rad"] - turning.from_rad)
            left_m = plan.radius_m * wrapped(plan.ends_rad[turning.move] - turned_rad - 1.0)
            left_m += plan.radius_m  # taken a radian off, since half a circle may be left
            speed_mps, back = abs(state["speed_mps"]), turning.move % 2 == 1
            steer_rad = plan.side * plan.steer_rad(self._plants.vehicles[state["vehicle"]])
            command["steer_rad"], command["reverse"] = -steer_rad if back else steer_rad, back
            command["pedals"] = False
            if self._traffic.time_s > turning.since_s + LONGEST_MOVE_S:
                turning.move = len(plan.ends_rad)
            elif left_m < _ENDED_M and speed_mps < HALTING_MPS:
                turning.move, turning.since_s = turning.move + 1, self._traffic.time_s
            elif left_m >= _ENDED_M and _has_steered(state, command):
                stopping_mps = math.sqrt(2 * ACCEL_MPS2 * left_m)
                wanted_mps2 = _GAIN_PER_S * (min(SPEED_MPS, stopping_mps) - speed_mps)
                if stopping_mps < SPEED_MPS:
                    wanted_mps2 -= ACCEL_MPS2 * speed_mps / stopping_mps
                command["accel_mps2"] = min(max(wanted_mps2, -_HOLDING_MPS2), ACCEL_MPS2)

    def _is_clear(self, ground: Records) -> bool:
        others = np.concatenate([self._traffic_bodies(), self._traffic.externals])
        others = others[~others["has_car"] | (others["car"] != ground["car"])]
        others = others[~(abs(others["z_m"] - ground["z_m"]) > HEADROOM_M)]
        turn = np.exp(-1j * ground["heading_rad"])
        middles = (others["x_m"] - ground["x_m"] + 1j * (others["y_m"] - ground["y_m"])) * turn
        facing = np.exp(1j * others["heading_rad"]) * turn
        centrelines = middles + facing * others["length_m"] * np.linspace(0.5, -0.5, 5)[:, None]
        gaps_m = np.hypot(
            np.maximum(abs(centrelines.real) - ground["length_m"] / 2, 0.0),
            np.maximum(abs(centrelines.imag) - ground["width_m"] / 2, 0.0),
        )
        speed_mps = abs(others["speed_mps"]) * ((centrelines[0] * facing.conj()).real < 0.0)
        stopping_m = speed_mps * (
            self._traffic.dt_s + REACTION_S + speed_mps / EASY_BRAKING_MPS2 / 2
        )
        is_inside = gaps_m.min(axis=0) < others["width_m"] / 2
        return not (is_inside | (gaps_m[0] < stopping_m + STAND_OFF_M)).any()

    def _traffic_bodies(self) -> Records:
        """Those of the fleet are among the external vehicles."""
        sim = self._traffic.sim
        cars = sim.cars[self._traffic.state.active]
        cars = cars[(cars["status"] == Status.DRIVING) & ~cars["has_plant"]]
        bodies = ExternalVehicle.zeros(len(cars))
        for name in ("z_m", "heading_rad", "speed_mps", "length_m"):
            bodies[name] = cars[name]
        bodies["x_m"] = cars["x_m"] - 0.5 * cars["length_m"] * np.cos(cars["heading_rad"])
        bodies["y_m"] = cars["y_m"] - 0.5 * cars["length_m"] * np.sin(cars["heading_rad"])
        bodies["width_m"] = sim.drivers["width_m"][cars["driver"]]
        return bodies


def _has_steered(state: Records, command: Records) -> bool:
    """Once it rolls it goes on, as the tyres' forces move the wheels a little."""
    is_rolling = abs(state["speed_mps"]) >= HALTING_MPS
    return bool(is_rolling or abs(state["steer_rad"] - command["steer_rad"]) < _STEERED_RAD)
