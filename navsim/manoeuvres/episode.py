"""A manoeuvre as an episode, so that it can be recorded and given a controller."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.arrays import Floats, Records
from navcore.errors import InputError
from navcore.io.tables.writer import Columns
from navsim.control.orders import Order
from navsim.control.outside_plants import attach_plant
from navsim.entities import CHANNEL_UNITS, Entity, EntityState
from navsim.episode import Episode, Scene
from navsim.manoeuvres.procedure import Car, Log, Procedure
from navsim.recording.dynamics import DYNAMICS_UNITS, read_dynamics
from plant.plants import Plants
from plant.records import OK, STATUSES, Command
from terrain.frames.frame import Frame

if TYPE_CHECKING:
    from plant.outside.fmu_plant import FmuPlant

RIGHT_WHEELS = [1, 3]
_OF_THE_STATE = [name for name in CHANNEL_UNITS if name != "energy_kj"]


class Manoeuvre(Episode):
    """A controller's order replaces the test driver's steering or pace, whichever it gives."""

    kind = "manoeuvre"

    def __init__(self, procedure: Procedure, fmu: "FmuPlant | None" = None) -> None:
        super().__init__(Frame(), procedure.dt_s, math.inf, 0)
        self.procedure = procedure
        if fmu:
            attach_plant(self, fmu)

    @property
    def status(self) -> str:
        return STATUSES[self.plants.states["status"][0]]

    def log(self) -> Log:
        states, dynamics = np.concatenate(self._rows), np.concatenate(self._dynamics)
        return {
            "time_s": (np.arange(len(states)) * self.dt_s).round(9),
            **{name: states[name].astype(float) for name in CHANNEL_UNITS},
            **dict(zip(DYNAMICS_UNITS, dynamics.T, strict=True)),
        }

    def scene(self) -> Scene:
        return self.procedure.scene()

    def plant_of(self, entity: int) -> tuple[Plants, int]:
        self._start()
        return self.plants, 0

    def close(self) -> None:
        if self._started:
            self.plants.remove(0)

    def _reset(self) -> None:
        procedure = self.procedure
        split_grip = procedure.options.split_grip
        self.plants = Plants(planes=bool(split_grip), grip=procedure.options.grip)
        start = procedure.start_x_m, 0.0, 0.0, procedure.speed_mps
        self.plants.add(procedure.vehicle, procedure.plant, *start)
        if split_grip:  # also once the vehicle has drifted, or its stop would be partly a dry one
            self.plants.planes["grip"][0, RIGHT_WHEELS] = split_grip
        self._car = Car(self.plants.states[0], Command.one())
        self._order, self._script = Order(), procedure.drive(self._car)
        self._rows: list[Records] = []
        self._dynamics: list[Floats] = []
        self._look()

    def _advance(self) -> int:
        order, driver, command = self._order, self._car.command, self.plants.commands[0]
        self.plants.commands[0] = driver
        if order.pedals or order.torques or order.accel_mps2 is not None:
            order.write(command)
        command["steer_rad"] = driver["steer_rad"] if order.steer_rad is None else order.steer_rad
        self.plants.step(self.dt_s)
        self._car.time_s = round((self.tick + 1) * self.dt_s, 9)
        self._look()
        return 1

    def _look(self) -> None:
        state, row = self._car.state, EntityState.zeros(1)
        for name in _OF_THE_STATE:
            row[name] = state[name]
        row["energy_kj"] = self.plants.ledgers["source_j"] / 1000
        self._rows.append(row)
        self._dynamics.append(read_dynamics(self.plants, np.zeros(1, np.int64)))
        self._is_over = bool(next(self._script, True)) or state["status"] != OK

    def _finished(self) -> bool:
        return self._is_over

    def _states(self) -> Records:
        return self._rows[-1]

    def _entities(self) -> list[Entity]:
        vehicle, first = self.procedure.vehicle, self._rows[0][0]
        size_m = vehicle.length_m, vehicle.width_m, vehicle.height_m, vehicle.centre_ahead_m
        absent = tuple(name for name in CHANNEL_UNITS if math.isnan(first[name]))
        return [Entity(vehicle.name, vehicle.name, self.procedure.plant, *size_m, absent)]

    def _totals(self) -> dict[str, Any]:
        own = self._vehicles()
        distance_km = own["distance_m"][0] / 1000
        return {"collisions": 0, "distance_km": distance_km, "energy_kj": own["energy_kj"][0]}

    def _vehicles(self) -> Columns:
        return {
            "name": [self.procedure.vehicle.name],
            "distance_m": self.plants.states["distance_m"].copy(),
            "energy_kj": self._rows[-1]["energy_kj"],
        }

    def _commands(self) -> Mapping[str, Callable[..., None]]:
        return {"control": self._control, "release": self._control}

    def _control(self, entity: str, **order: Any) -> None:
        if entity != self.procedure.vehicle.name:
            raise InputError(f"the vehicle of this manoeuvre is '{self.procedure.vehicle.name}'")
        self._order = Order.checked(order, "control")
