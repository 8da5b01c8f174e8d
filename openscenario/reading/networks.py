"""Opens a scenario's road network: OpenDRIVE, or SUMO with its signals and traffic."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from navcore.errors import InputError
from navcore.reuse import reusable
from navcore.xml_files import stream_xml
from navsim.options import EpisodeOptions
from roadnet.graph import LaneGraph
from roadnet.opendrive.atlas import Atlas
from roadnet.opendrive.model import RoadMap
from roadnet.opendrive.reader import read_road_map
from roadnet.opendrive.to_graph import lane_graph, map_frame
from terrain.frame import Frame

if TYPE_CHECKING:
    from sumo_import.config import Config
    from terrain.heights import Terrain


@dataclass
class Network:
    atlas: Atlas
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
            return self.sumo or lane_graph(self.atlas)[0]
        except InputError:
            return None


def open_network(path: Path | None, options: EpisodeOptions, scenario: Path) -> Network:
    if path is None:
        if options.dem:
            raise InputError(f"{scenario}: has no road network to drape; leave out the raster")
        return Network(Atlas(RoadMap(str(scenario))), Frame())
    terrain = None
    if options.dem:
        from terrain.raster.reader import read_terrain

        terrain = read_terrain(options.dem, options.dem_options)
    root = str(next(stream_xml(path)).tag).rpartition("}")[2]
    if root == "net" or root.lower().endswith("configuration"):
        return _open_sumo(path, root != "net", terrain)
    atlas = _read_atlas(path)
    if terrain:
        from roadnet.opendrive.draping import drape_atlas

        atlas = drape_atlas(atlas, terrain)[0]
    return Network(atlas, map_frame(atlas.map), terrain)


def tilted(network: Network, grade: float, scenario: Path) -> Network:
    from roadnet.opendrive.draping import tilt_atlas

    if network.sumo or network.terrain or not network.atlas.roads:
        raise InputError(
            f"{scenario}: scenario.grade needs an OpenDRIVE map and no raster; use --dem alone"
        )
    return Network(tilt_atlas(network.atlas, grade), network.frame)


def _open_sumo(path: Path, is_configuration: bool, terrain: "Terrain | None") -> Network:
    from roadnet.opendrive.from_graph import road_map_of
    from sumo_import.config import read_config
    from sumo_import.network import opening

    config = read_config(path) if is_configuration else None
    if config:
        graph = opening.open_network(
            config.network, terrain, config.additional_files, config.begin_s
        )
    else:
        graph = opening.open_network(path, terrain)
    return Network(Atlas(road_map_of(graph)), graph.frame, terrain, graph, config)


@reusable
def _read_atlas(path: Path) -> Atlas:
    return Atlas(read_road_map(path))
