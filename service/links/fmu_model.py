"""One plant as an FMI 2.0 co-simulation model. It runs in the importing tool's process."""

import ctypes
import json
import sys
from pathlib import Path
from typing import Any

from pythonfmu import Boolean, Fmi2Causality, Fmi2Slave, Fmi2Variability, Integer, Real

from plant.constants import OFF_ROAD_GRIP
from plant.plants import Plants
from plant.vehicle import Vehicle
from terrain.raster.reader import read_terrain

SETUP_FILE, TERRAIN_FILE = "navsim.json", "terrain.tif"
VERSION = 1

POSE = ("x_m", "y_m", "heading_rad", "speed_mps")
REAL_INPUTS = ("steer_rad", "accel_mps2", "throttle", "brake")
BOOLEAN_INPUTS = ("pedals", "reverse")
OUTPUTS = (
    *("x_m", "y_m", "z_m", "heading_rad", "speed_mps", "side_speed_mps", "accel_mps2"),
    *("yaw_rate_rps", "steer_rad", "pitch_rad", "roll_rad", "tire_use", "load_transfer"),
)


def _keep_globals(model_type: type) -> None:
    """For each instance, pythonfmu's binary releases a reference to the globals of the FMU's script
    that it never took. Without one to spare they are freed while in use, and the host crashes."""
    if script := sys.modules.get(model_type.__module__):
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(vars(script)))


class PlantModel(Fmi2Slave):
    description = "A vehicle on terrain, from navsim"

    def __init_subclass__(cls) -> None:
        _keep_globals(cls)

    def __init__(self, **arguments: Any) -> None:
        _keep_globals(type(self))  # for the next instance
        super().__init__(**arguments)
        folder = Path(self.resources)
        setup = json.loads((folder / SETUP_FILE).read_text(encoding="utf-8"))
        if setup["version"] > VERSION:
            raise ValueError("this FMU was made by a newer navsim; upgrade navsim")
        self._vehicle, self._plant = Vehicle.checked(setup["vehicle"], SETUP_FILE), setup["plant"]
        has_terrain = (folder / TERRAIN_FILE).exists()
        self._ground = (
            read_terrain(folder / TERRAIN_FILE, crs=setup["crs"]).ground() if has_terrain else None
        )
        self._parameters = {**dict.fromkeys(POSE, 0.0), **setup["start"], "grip": OFF_ROAD_GRIP}
        self._inputs = {**dict.fromkeys(REAL_INPUTS, 0.0), **dict.fromkeys(BOOLEAN_INPUTS, False)}
        self._start()
        self._declare()

    def exit_initialization_mode(self) -> None:
        self._start()

    def do_step(self, current_time: float, step_size: float) -> bool:
        for name, value in self._inputs.items():
            self._plants.commands[name] = value
        self._plants.step(step_size)
        return True

    def _start(self) -> None:
        self._plants = Plants(self._ground, grip=self._parameters["grip"])
        self._plants.add(self._vehicle, self._plant, *(self._parameters[name] for name in POSE))

    def _declare(self) -> None:
        fixed, discrete = Fmi2Variability.fixed, Fmi2Variability.discrete
        for name in self._parameters:
            self._settable(Real, f"start.{name}", self._parameters, Fmi2Causality.parameter, fixed)
        for name in REAL_INPUTS:
            self._settable(Real, f"command.{name}", self._inputs, Fmi2Causality.input, None)
        for name in BOOLEAN_INPUTS:
            self._settable(Boolean, f"command.{name}", self._inputs, Fmi2Causality.input, discrete)
        modelled = self._plants.report(0)
        for name in OUTPUTS:
            if name in modelled:
                self._output(Real, name, lambda name=name: float(self._plants.states[name][0]))
        self._output(Real, "energy_kj", lambda: float(self._plants.ledgers["source_j"][0]) / 1000)
        self._output(Integer, "status", lambda: int(self._plants.states["status"][0]), discrete)

    def _settable(
        self, kind: Any, name: str, values: dict[str, Any], causality: Any, variability: Any
    ) -> None:
        key = name.rpartition(".")[2]
        variable = kind(name, causality=causality, variability=variability)
        variable.getter = lambda: values[key]
        variable.setter = lambda value: values.update({key: value})
        self.register_variable(variable, nested=False)

    def _output(self, kind: Any, name: str, read: Any, variability: Any = None) -> None:
        variable = kind(name, causality=Fmi2Causality.output, variability=variability, getter=read)
        self.register_variable(variable, nested=False)
