"""FMUs that move an episode's vehicles in place of their plants."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from navcore.errors import InputError, warn
from navcore.io.inputs import is_confined, named_path
from navcore.io.output.files import PathLike
from navcore.knobs import knob
from navsim.control.plugins import NamesEntities, is_named
from navsim.episode import Episode
from plant.outside.fmu import RECEIVED, FmuPlantSettings
from plant.records import PLANT_KINDS

if TYPE_CHECKING:
    from plant.outside.fmu_plant import FmuPlant

PLANTS_HELP = "FMUs that move some vehicles in place of their plants."


class PlantEntry(FmuPlantSettings, NamesEntities):
    fmu: str = knob(..., "", "An FMI 2.0 co-simulation FMU.")


def attach_plant(
    episode: Episode, fmu: "FmuPlant | PathLike", entities: Sequence[str] = ("*",)
) -> None:
    """From the next step on, an FMU moves those of the matching entities that have a plant."""
    if is_confined():  # not refused yet, since a recording's episode is opened to be drawn
        episode.outside_plants.append(_refuse)
        return
    from plant.outside.fmu_plant import FmuPlant

    plant = fmu if isinstance(fmu, FmuPlant) else FmuPlant(fmu)
    episode.outside_plants.append(_TakeOver(plant, entities))


def attach_entries(episode: Episode, entries: Sequence[PlantEntry], folder: Path) -> None:
    for entry in entries:
        if is_confined():
            episode.outside_plants.append(_refuse)
            continue
        from plant.outside.fmu_plant import FmuPlant

        settings = entry.model_dump(include=set(FmuPlantSettings.model_fields))
        attach_plant(episode, FmuPlant(named_path(folder, entry.fmu), **settings), entry.entities)


def _refuse(episode: Episode) -> None:
    raise InputError(f"the episode has an FMU as a plant; {RECEIVED}")


class _TakeOver:
    def __init__(self, plant: "FmuPlant", patterns: Sequence[str]) -> None:
        self._plant, self._patterns = plant, [patterns] if isinstance(patterns, str) else patterns
        self._tick, self._entities_seen = -1, 0
        self._waiting: list[int] = []
        """Those that match, until they are in the scene with a plant."""

    def __call__(self, episode: Episode) -> None:
        if episode.tick <= self._tick:
            self._entities_seen, self._waiting = 0, []
        self._tick, entities = episode.tick, episode.entities
        self._waiting += [
            index
            for index in range(self._entities_seen, len(entities))
            if entities[index].plant in PLANT_KINDS
            and is_named(entities[index].name, self._patterns)
        ]
        if entities and not (self._entities_seen or self._waiting):
            warn(
                f"no entity named {', '.join(self._patterns)} has a plant yet, "
                f"so {self._plant.file.name} waits"
            )
        self._entities_seen = len(entities)
        self._waiting = [index for index in self._waiting if not self._take(episode, index)]

    def _take(self, episode: Episode, index: int) -> bool:
        if found := episode.plant_of(index):
            self._plant.take_over(*found)
        return found is not None
