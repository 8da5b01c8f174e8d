"""A scenario that has been read and checked, ready to be played any number of times."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from openscenario.kernels.conditions.trigger_tables import TriggerTables
from openscenario.reading.context import Context
from openscenario.reading.networks import Network
from openscenario.reading.storyboard import Storyboard
from plant.environment import EnvironmentKeys
from plant.vehicle import Vehicle

if TYPE_CHECKING:
    from navsim.traffic.demand import Demand


@dataclass(frozen=True)
class Scenario:
    path: Path
    network: Network
    context: Context
    storyboard: Storyboard
    trigger_tables: TriggerTables
    parameters: dict[str, str]
    """The top-level ones, as they were worked out."""
    dt_s: float
    duration_s: float
    controllers: bool
    vehicles: list[Vehicle | None]
    plants: list[str]
    """Both by entity."""
    demand: "Demand | None"
    """The background traffic."""
    environment: EnvironmentKeys
    """For that traffic; `vehicles` have it already."""
