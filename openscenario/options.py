"""The settings of a scenario run that the standard has no place for."""

from navcore.knobs import knob
from plant.environment import EnvironmentKeys

PREFIX = "scenario."
"""Of their keys among an episode's values; all other keys name the file's parameters."""


class ScenarioOptions(EnvironmentKeys):
    """Paths are relative to the scenario file."""

    run: int | None = knob(None, "", "Which run of a parameter distribution file, from 0.", ge=0)
    map: str | None = knob(None, "", "A road network to use in place of the file's.")
    grade: float | None = knob(
        None, "", "Lays an OpenDRIVE map on an even slope: the rise over run along x.", ge=-1, le=1
    )
    traffic: str | None = knob(
        None, "", "SUMO route files with background traffic, separated by commas."
    )
    car: str = knob("sedan", "", "The preset or vehicle file that stands for every car.")
    vehicles: dict[str, str] = knob({}, "", "A preset or vehicle file, by entity name.")
    plants: dict[str, str] = knob({}, "", "A plant, or 'scripted', by entity name.")
