"""A run that drives a standard manoeuvre."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from navsim.episode import Scene
from navsim.manoeuvres.options import DEFAULT_PLANT
from navsim.manoeuvres.running import ManoeuvreSetup, open_plant, usual_vehicle
from navsim.studies.declaration import Base
from navsim.studies.outcome import Outcome
from navsim.studies.subjects.subject import Subject, totals
from terrain.frames.frame import Frame

_OF_THE_CASE = ("manoeuvre", "vehicle", "plant", "grip", "points")


class ManoeuvreSubject(Subject):
    def __init__(self, base: Base, values: Mapping[str, Any], folder: Path) -> None:
        super().__init__(base, values, folder)
        self.frame, plant = Frame(), open_plant(self.plant(base.plant) or DEFAULT_PLANT)
        vehicle = self.vehicle(None if base.vehicle else usual_vehicle(plant))
        self.setup = ManoeuvreSetup(self.required("manoeuvre"), vehicle, plant, base.procedure)

    def scene(self) -> Scene:
        return self.setup.procedure.scene()

    def run(self) -> Outcome:
        result = self.setup.run()
        log = result.table
        trips: dict[str, list[Any]] = {
            "name": [self.setup.name],
            "completed": [not result.figures["rolled_over"]],
            "reason": ["rolled over" * result.figures["rolled_over"]],
            "distance_km": [float(np.hypot(np.diff(log["x_m"]), np.diff(log["y_m"])).sum()) / 1000],
            "energy_kj": [float(log["energy_kj"][-1])],
            "fuel_l": [math.nan],
            "time_s": [float(log["time_s"][-1])],
        }
        own = {name: value for name, value in result.figures.items() if name not in _OF_THE_CASE}
        whole = totals(trips) | {"time_s": trips["time_s"][0]}
        return Outcome(figures=own | whole, trips=trips)
