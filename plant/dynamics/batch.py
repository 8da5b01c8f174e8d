"""The dynamic plants' side of a `Plants`, which loads it only when one is used."""

from collections.abc import Sequence

import numpy as np

from navcore.arrays import Float32s, Records
from plant.dynamics.chassis import build_chassis
from plant.dynamics.details import build_detail
from plant.dynamics.full import step_full
from plant.dynamics.planar import step_planar
from plant.dynamics.records import Body, Chassis, Detail, Dynamics
from plant.energy.model import Ledger
from plant.records import BICYCLE, FULL, PLANAR, PLANT_KINDS, Fleet, grown
from plant.vehicle import Vehicle
from terrain.records import Ground


class DynamicBatch:
    STORES = (("bodies", Body), ("sound_ledgers", Ledger))
    """The records that each slot needs."""

    def __init__(self, substep_s: float, roughness_m: Float32s | None) -> None:
        self._substep_s = substep_s
        self._roughness_m = np.zeros((0, 0), np.float32) if roughness_m is None else roughness_m
        self._chassis = Chassis.zeros((0, len(PLANT_KINDS)))
        self._details = Detail.zeros(0)

    def attach(self, vehicles: Sequence[Vehicle], rows: dict[str, Records]) -> None:
        """Catch up with the batch's vehicle types and its arrays."""
        for vehicle in vehicles[len(self._chassis) :]:
            self._add_type(vehicle)
        details = self._details if len(self._details) else None
        self.arrays = Dynamics(
            self._chassis, rows["bodies"], rows["sound_ledgers"], self._roughness_m, details
        )

    def step(
        self, fleet: Fleet, ground: Ground, kinds: set[int], dt_s: float, first: int, stop: int
    ) -> None:
        if BICYCLE in kinds or PLANAR in kinds:
            step_planar(fleet, self.arrays, ground, dt_s, first, stop)
        if FULL in kinds:
            step_full(fleet, self.arrays, ground, dt_s, first, stop)

    def _add_type(self, vehicle: Vehicle) -> None:
        detail, row = build_detail(vehicle), -1
        if detail is not None:
            row = len(self._details)
            self._details = grown(self._details, row + 1)
            self._details[row] = detail
        chassis = grown(self._chassis, len(self._chassis) + 1)
        for kind in (BICYCLE, PLANAR, FULL):
            chassis[-1, kind] = build_chassis(vehicle, kind, self._substep_s, detail)
        chassis["detail"][-1] = row
        self._chassis = chassis
