"""Opens a `.sumocfg` as an episode of our own traffic."""

from collections.abc import Callable, Mapping
from pathlib import Path

from navsim.options import EpisodeOptions
from navsim.traffic.episode import TrafficEpisode
from sumo_import.config import read_config
from sumo_import.demand.reader import read_demand
from sumo_import.scenario import read_scenario
from sumo_import.tripinfo import write_tripinfo


class SumoTraffic(TrafficEpisode):
    """Adds the report in SUMO's own format."""

    def _reports(self) -> Mapping[str, Callable[[Path], None]]:
        return {
            "tripinfo": lambda path: write_tripinfo(path, self._vehicles()),
            **super()._reports(),
        }


def load_traffic(path: Path, options: EpisodeOptions) -> SumoTraffic:
    config = read_config(path)
    files = [*config.additional_files, *config.route_files]
    scenario = read_scenario(config, options, config.options)
    demand = read_demand(
        scenario.graph,
        files,
        config.begin_s,
        config=config,
        vehicles=scenario.vehicles,
        ignore_route_errors=scenario.options.ignore_route_errors,
    )
    config.warn_of_unused()
    return SumoTraffic(
        scenario.graph,
        demand,
        scenario.options,
        fleet=scenario.fleet,
        terrain=scenario.terrain,
        **scenario.clock,
    )
