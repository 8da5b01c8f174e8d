"""Opens an episode file on roads."""

import math
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path

from navcore.errors import InputError, errors_within, warn
from navcore.io.inputs import named_path
from navcore.io.xml_files import stream_xml
from navcore.io.yaml_files import read_yaml
from navsim.control.outside_plants import attach_entries
from navsim.control.plugins import attach_named
from navsim.fleet.schema import FleetFile
from navsim.maps.opening import open_roads
from navsim.maps.spec import MapSpec
from navsim.options import EpisodeOptions, file_values
from navsim.traffic.demand import Demand
from navsim.traffic.fleet.description import road_fleet
from navsim.traffic.road_episodes.episode import RoadEpisode
from navsim.traffic.road_episodes.schema import RoadEpisodeFile
from plant.vehicle import load_vehicle
from roadnet.formats import network_format
from roadnet.graph import LaneGraph

DEMAND_READERS = "navsim.demand_formats"
"""An entry point, so that SUMO's reader is found without importing it."""


def load_road_episode(path: Path, options: EpisodeOptions) -> RoadEpisode:
    spec, folder = _with_options(read_yaml(path, RoadEpisodeFile), options), path.parent
    with errors_within(str(path)):
        if not network_format(spec.roads):
            raise InputError("roads: is not a road network; name a height raster under 'terrain'")
        files = MapSpec.of(spec.roads, **dict(spec.layers())).relative_to(folder)
        if options.dem:
            files = MapSpec.of(files, dem=options.dem)
        demand_files = [named_path(folder, name) for name in spec.demand]
        programs = list(filter(_has_signal_programs, demand_files))
        map_ = open_roads(files.paths[0], files, programs, spec.begin)
        graph, terrain = map_.network(), map_.terrain
        if spec.flat:
            graph, terrain = graph.flattened(), None
        demand = _demand(spec, graph, demand_files, folder)
    fleet = road_fleet(FleetFile(stations=spec.stations, fleet=spec.fleet), path, map_)
    episode = RoadEpisode(
        graph,
        demand,
        spec.options(),
        dt_s=spec.dt,
        duration_s=math.inf if spec.duration is None else spec.duration,
        seed=spec.seed,
        begin_s=spec.begin,
        fleet=replace(fleet, congestion=spec.congestion),
        terrain=terrain,
    )
    with errors_within(str(path)):
        for controller in spec.controllers if options.controllers else ():
            attach_named(episode, controller, folder)
        attach_entries(episode, spec.plants if options.plant is None else (), folder)
    return episode


def _with_options(spec: RoadEpisodeFile, options: EpisodeOptions) -> RoadEpisodeFile:
    values = file_values(options, "dem_options", len(spec.fleet))
    return spec.with_values(values) if values else spec


def _has_signal_programs(path: Path) -> bool:
    """They are read with the network."""
    return any(element.tag in ("tlLogic", "WAUT", "include") for element in stream_xml(path))


def _demand(spec: RoadEpisodeFile, graph: LaneGraph, files: list[Path], folder: Path) -> Demand:
    if not files:
        for key in sorted(spec.model_fields_set & {"vehicles", "scale", "rerouting"}):
            warn(f"{key} is for other traffic, of which there is none; add a 'demand'")
        return Demand()
    (reader,) = entry_points(group=DEMAND_READERS, name="sumo")
    vehicles = {key: load_vehicle(name, folder) for key, name in spec.vehicles.items()}
    forgives = spec.ignore_route_errors
    return reader.load()(graph, files, spec.begin, vehicles=vehicles, ignore_route_errors=forgives)
