"""Opens a scenario's road network: OpenDRIVE, or SUMO with its signals and traffic."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from navcore.errors import InputError
from navcore.io.xml_files import local_name, stream_xml
from navsim.maps.opening import open_opendrive, open_roads
from navsim.maps.spec import MapLayers
from navsim.options import EpisodeOptions, map_layers
from roadnet.graph import LaneGraph
from roadnet.opendrive.conversion.to_graph import lane_graph, map_frame
from roadnet.opendrive.model import RoadMap
from roadnet.opendrive.road_manager import RoadManager
from terrain.frames.frame import Frame

if TYPE_CHECKING:
    from sumo_import.config import Config
    from terrain.heights import Terrain


@dataclass
class Network:
    road_manager: RoadManager
    frame: Frame
    terrain: "Terrain | None" = None
    sumo: LaneGraph | None = None
    """The network as it was read, if it is SUMO's."""
    config: "Config | None" = None
    """The `.sumocfg` that named it, with its demand."""

    @property
    def begin_s(self) -> float:
        """The time in SUMO's files at which the scenario begins."""
        return self.config.begin_s if self.config else 0.0

    @cached_property
    def graph(self) -> LaneGraph | None:
        """For pictures; None if there is no road for vehicles."""
        try:
            return self.sumo or lane_graph(self.road_manager)[0]
        except InputError:
            return None


def read_road_network(path: Path | None, options: EpisodeOptions, scenario: Path) -> Network:
    if path is None:
        if options.dem:
            raise InputError(f"{scenario}: has no road network to drape; leave out the raster")
        return Network(RoadManager(RoadMap(str(scenario))), Frame())
    root = local_name(next(stream_xml(path)).tag)
    if root == "net" or root.lower().endswith("configuration"):
        return _open_sumo(path, root != "net", map_layers(options))
    map_, road_manager = open_opendrive(path, map_layers(options))
    return Network(road_manager, map_frame(road_manager.map), map_.terrain)


def tilted(network: Network, grade: float, scenario: Path) -> Network:
    from roadnet.opendrive.draping import tilt_roads

    if network.sumo or network.terrain or not network.road_manager.roads:
        raise InputError(
            f"{scenario}: scenario.grade needs an OpenDRIVE map and no raster; use --dem alone"
        )
    return Network(tilt_roads(network.road_manager, grade), network.frame)


def _open_sumo(path: Path, is_configuration: bool, layers: MapLayers) -> Network:
    from roadnet.opendrive.conversion.from_graph import road_map_of
    from sumo_import.config import read_config

    config = read_config(path) if is_configuration else None
    if config:
        map_ = open_roads(config.network, layers, config.additional_files, config.begin_s)
    else:
        map_ = open_roads(path, layers)
    graph = map_.network()
    return Network(RoadManager(road_map_of(graph)), graph.frame, map_.terrain, graph, config)
