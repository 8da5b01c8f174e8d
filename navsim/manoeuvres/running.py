"""Drives a manoeuvre, and gives its figures, its table and its plot."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from navcore.errors import InputError
from navcore.io.output.files import PathLike, check_output
from navcore.io.output.json_values import json_ready
from navcore.io.tables.writer import write_table
from navsim.control.observations import Sensors
from navsim.control.plugins import Controller, attach_controller
from navsim.manoeuvres.braking import Braking
from navsim.manoeuvres.episode import Manoeuvre
from navsim.manoeuvres.lane_change import LaneChange
from navsim.manoeuvres.options import DEFAULT_PLANT, DEFAULT_VEHICLE, ManoeuvreOptions
from navsim.manoeuvres.procedure import Figures, Log, Procedure
from navsim.manoeuvres.steady_circle import SteadyCircle
from navsim.manoeuvres.step_steer import StepSteer
from navsim.recording.recorder import Recorder
from plant.constants import ROAD_GRIP
from plant.outside.fmu import names_fmu
from plant.outside.fmu_plant import FmuPlant
from plant.plants import plant_kind
from plant.records import PLANT_KINDS
from plant.vehicle import Vehicle, VehicleLike, load_vehicle

PROCEDURES: dict[str, type[Procedure]] = {
    "steady-circle": SteadyCircle,
    "step-steer": StepSteer,
    "lane-change": LaneChange,
    "braking": Braking,
}
OUT_SUFFIXES = (".png", ".csv", ".parquet")


@dataclass(frozen=True)
class ManoeuvreResult:
    figures: Figures
    """Ready for JSON. None stands for what the plant does not model, or the run does not show."""
    table: Log = field(repr=False)
    """A column for each channel, named as in a recording's table, and a row for each tick."""
    _procedure: Procedure = field(repr=False)

    def save(self, path: PathLike) -> None:
        """The plot as `.png`, or the table as `.csv` or `.parquet`."""
        check_output(path, OUT_SUFFIXES)
        if Path(path).suffix.lower() == ".png":
            self._plot(path)
        else:
            write_table(path, self.table)

    def _plot(self, path: PathLike) -> None:
        import matplotlib.style
        from matplotlib.figure import Figure

        from navsim.pictures.layers import plain_label
        from terrain.relief import save_figure

        names = (plain_label(self.figures[key]) for key in ("vehicle", "plant"))
        with matplotlib.style.context("default"):
            figure = Figure((10, 6), layout="constrained")
            self._procedure.draw(figure, self.table)
            for axes in figure.axes:
                axes.grid(color="#e4e6ea")
            figure.suptitle(f"{self._procedure.title}: {' on '.join(names)}")
            save_figure(figure, path)


def open_plant(plant: str | FmuPlant) -> str | FmuPlant:
    return FmuPlant(str(plant)) if names_fmu(plant) else plant


def usual_vehicle(plant: str | FmuPlant) -> Vehicle:
    """Where none is named. The figures depend on its wheelbase, width and centre of gravity."""
    if not isinstance(plant, FmuPlant):
        return load_vehicle(DEFAULT_VEHICLE)
    if not plant.vehicle:
        raise InputError(f"{plant.file.name}: name a vehicle with its wheelbase and its size")
    return plant.vehicle


def _check_fmu(fmu: FmuPlant, vehicle: Vehicle, options: ManoeuvreOptions) -> None:
    """Refuse what the figures would claim, although it never reaches the FMU."""
    held, name = fmu.vehicle, fmu.file.name
    own = {"name", "environment", "payload_kg"}
    if held and held.model_dump(exclude=own) != vehicle.model_dump(exclude=own):
        raise InputError(
            f"{name}: holds {held.name} as it was exported, and the vehicle given differs; "
            "leave that out, or export it"
        )
    if keys := fmu.unfelt(vehicle):
        remedy = "give that to `navsim fmu`" if held else "set that in the FMU, and not here"
        raise InputError(f"{name}: cannot be told the vehicle's {keys}; {remedy}")
    if options.split_grip:
        fmu.require(["ground.grip[2]", "ground.grip[4]"], ", for the grip under its right wheels")
    is_told = "start.grip" in fmu.starts or fmu.inputs.keys() & {"ground.grip", "ground.grip[1]"}
    if not is_told and vehicle.environment.grip(options.grip) != ROAD_GRIP:
        raise fmu.file.lacks("ground.grip", "input", ", for the grip that is asked for")


class ManoeuvreSetup:
    """Making one reads every file, and refuses what cannot be used."""

    def __init__(
        self, name: str, vehicle: VehicleLike, plant: str | FmuPlant, options: ManoeuvreOptions
    ) -> None:
        self.name = name.strip().lower().replace("_", "-")
        options.check_for(self.name)
        plant = open_plant(plant)
        self._fmu = plant if isinstance(plant, FmuPlant) else None
        kind = PLANT_KINDS[plant_kind(self._fmu.kind if self._fmu else str(plant))]
        driven = load_vehicle(vehicle)
        if weather := options.environment_values():
            driven = driven.with_environment(driven.environment.with_values(weather))
        if self._fmu:
            _check_fmu(self._fmu, driven, options)
        self.procedure = PROCEDURES[self.name](driven, kind, options)

    def run(
        self,
        record: PathLike | None = None,
        controller: Callable[[], Controller] | None = None,
        sensors: Sensors | None = None,
    ) -> ManoeuvreResult:
        def driven(procedure: Procedure, path: PathLike | None = None) -> Manoeuvre:
            with Manoeuvre(procedure, self._fmu) as episode, ExitStack() as stack:
                if controller:
                    attach_controller(episode, controller, sensors=sensors)
                recorders = [Recorder(episode, path, 0.0, dynamics=True)] if path else []
                episode.run(map(stack.enter_context, recorders))
            if episode.status in ("diverged", "empty"):
                cause = "ran out of energy" if episode.status == "empty" else "diverged"
                raise InputError(
                    f"{procedure.vehicle.name} {cause} at {episode.time_s:g} s of the {self.name}; "
                    "check the vehicle and the plant"
                )
            return episode

        if record:
            check_output(record)
        procedure = self.procedure.prepared(lambda trial: driven(trial).log())
        episode = driven(procedure, record)
        log = episode.log()
        figures = {
            "manoeuvre": self.name,
            "vehicle": procedure.vehicle.name,
            "plant": self._fmu.file.path.name if self._fmu else procedure.plant,
            "grip": procedure.grip,
            **procedure.figures(log),
            "rolled_over": episode.status == "rolled_over",
        }
        return ManoeuvreResult(json_ready(figures), log, procedure)


def run_manoeuvre(
    name: str,
    vehicle: VehicleLike | None = None,
    plant: str | FmuPlant = DEFAULT_PLANT,
    options: ManoeuvreOptions | None = None,
    *,
    record: PathLike | None = None,
    controller: Callable[[], Controller] | None = None,
    sensors: Sensors | None = None,
    **changes: Any,
) -> ManoeuvreResult:
    """Drive "steady-circle", "step-steer", "lane-change" or "braking". Keywords are
    `ManoeuvreOptions`. `controller` makes one whose orders override the test driver.
    """
    options = (options or ManoeuvreOptions()).with_values(changes, name)
    plant = open_plant(plant)
    setup = ManoeuvreSetup(name, vehicle or usual_vehicle(plant), plant, options)
    return setup.run(record, controller, sensors)
