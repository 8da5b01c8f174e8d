"""What native runs and co-simulations both read of a SUMO scenario."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from navcore.io.inputs import is_confined, locate
from navsim.maps.opening import open_roads
from navsim.options import EpisodeOptions, map_layers
from navsim.traffic.options import TrafficOptions
from plant.vehicle import Vehicle, load_vehicle
from roadnet.graph import LaneGraph
from sumo_import.config import Config

if TYPE_CHECKING:
    from navsim.traffic.fleet.description import RoadFleet
    from terrain.heights import Terrain

Options = TypeVar("Options", bound=TrafficOptions)

_IN_FLEET_FILE = re.compile(r"fleet\..+")


@dataclass(frozen=True)
class SumoScenario(Generic[Options]):
    graph: LaneGraph
    options: Options
    vehicles: Mapping[str, Vehicle]
    """By type or class."""
    clock: dict[str, Any]
    """`dt_s`, `duration_s`, `seed` and `begin_s`."""
    fleet: "RoadFleet | None"
    terrain: "Terrain | None"


def read_scenario(
    config: Config, options: EpisodeOptions, defaults: Options
) -> SumoScenario[Options]:
    """Keys of `options.values` that begin with `fleet.` change the fleet file, the rest knobs."""
    _pin_files(options.values, config.path.parent)
    has_fleet = bool(options.values.get("fleet"))
    in_fleet = {k: v for k, v in options.values.items() if has_fleet and _IN_FLEET_FILE.match(k)}
    settings = defaults.with_values({k: v for k, v in options.values.items() if k not in in_fleet})
    duration_s = config.end_s - config.begin_s
    clock = {
        "dt_s": options.dt_s or config.dt_s,
        "duration_s": duration_s if options.duration_s is None else options.duration_s,
        "seed": config.seed if options.seed is None else options.seed,
        "begin_s": config.begin_s,
    }
    map_ = open_roads(config.network, map_layers(options), config.additional_files, config.begin_s)
    graph, terrain = map_.network(), map_.terrain
    if settings.flat:
        graph, terrain = graph.flattened(), None
    fleet = None
    if settings.fleet:
        from navsim.traffic.fleet.description import read_fleet

        fleet = read_fleet(config.path.parent / settings.fleet, map_, in_fleet, options.plant)
    vehicles = {
        key: load_vehicle(name, config.path.parent) for key, name in settings.vehicles.items()
    }
    return SumoScenario(graph, settings, vehicles, clock, fleet, terrain)


def _pin_files(values: dict[str, Any], folder: Path) -> None:
    """A file is looked for beside the scenario, and then in the working folder.

    There its name is made absolute in place, so that a recording finds it from anywhere.
    """
    for key, name in values.items():
        names_file = key == "fleet" or key.startswith("vehicles.")
        if is_confined() or not (names_file and isinstance(name, str)):
            continue
        if not locate(folder / name).is_file() and locate(name).is_file():
            values[key] = str(Path(name).absolute())
