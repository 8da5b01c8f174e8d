"""Opens an episode file."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from navcore.errors import InputError, errors_within
from navcore.io.inputs import named_path
from navcore.io.text import read_text
from navcore.io.yaml_files import MAX_BYTES, parse_value, read_yaml
from navsim.control.outside_plants import attach_entries
from navsim.control.plugins import attach_named
from navsim.crowd.episode import Crowd
from navsim.crowd.setup.coefficient_net import read_net
from navsim.crowd.setup.episode_file import EpisodeFile, ObstacleEntry
from navsim.crowd.setup.missions import MAX_VEHICLES, Mission, Obstacle, RandomTrips
from navsim.episode import Episode
from navsim.fleet.reading import group_vehicle, scheduled_trips
from navsim.fleet.schema import Group
from navsim.fleet.stops.visits import Stations
from navsim.maps.map import DEFAULT_VEHICLE
from navsim.maps.opening import open_map
from navsim.options import EpisodeOptions, file_values
from terrain.grid import Grid
from terrain.surfaces.polygons import number_property, open_areas


def load_crowd(path: Path, options: EpisodeOptions) -> Episode:
    """Or, if it names `roads`, the fleet on those."""
    if _names_roads(path):
        from navsim.traffic.road_episodes.loader import load_road_episode

        return load_road_episode(path, options)
    spec, folder = _with_options(read_yaml(path, EpisodeFile), options), path.parent
    with errors_within(str(path)):
        map_ = open_map(spec.map_spec().relative_to(folder))
        if map_.roads or map_.terrain is None:
            raise InputError("terrain: is a road network; name a height raster, or call it 'roads'")
    terrain = map_.terrain
    missions: list[Mission] = []
    stations = Stations(spec.stations, terrain.frame)
    for number, group in enumerate(spec.fleet):
        with errors_within(f"{path}: fleet.{number}"):
            missions += _missions(group, folder, terrain.grid, stations)
            MAX_VEHICLES.check(len(missions), "the fleet")
    obstacles: list[Obstacle] = []
    for number, entry in enumerate(spec.obstacles):
        with errors_within(f"{path}: obstacles.{number}"):
            obstacles += _obstacles(entry, folder, terrain.grid)
    with errors_within(str(path)):
        crowd = Crowd(
            terrain,
            missions,
            spec.settings(),
            surface=map_.surface,
            obstacles=obstacles,
            stations=spec.stations,
            net=read_net(named_path(folder, spec.net)) if spec.net else None,
            dt_s=spec.dt,
            duration_s=math.inf if spec.duration is None else spec.duration,
            seed=spec.seed,
        )
        for controller in spec.controllers if options.controllers else ():
            attach_named(crowd, controller, folder)
        attach_entries(crowd, spec.plants if options.plant is None else (), folder)
    return crowd


def _names_roads(path: Path) -> bool:
    text = read_text(path, MAX_BYTES, "YAML file")
    keys = parse_value(text, str(path)) if "roads" in text.lower() else None
    return isinstance(keys, dict) and "roads" in (str(key).lower() for key in keys)


def _with_options(spec: EpisodeFile, options: EpisodeOptions) -> EpisodeFile:
    if options.dem is not None:
        raise InputError("--dem drapes roads; for an episode, use --set terrain.file=FILE")
    values = file_values(options, "terrain", len(spec.fleet))
    return spec.with_values(values) if values else spec


def _missions(group: Group, folder: Path, grid: Grid, stations: Stations) -> list[Mission]:
    vehicle = group_vehicle(group, DEFAULT_VEHICLE, folder)
    if asked := group.random:
        start, goal = (p and grid.locate(p, group.coordinates) for p in (asked.start, asked.to))
        area = asked.area
        if area and group.coordinates != "map":
            area = (
                *grid.locate(area[:2], group.coordinates),
                *grid.locate(area[2:], group.coordinates),
            )
        trips = RandomTrips(asked.count, area, asked.least_distance_m, start, goal)
        timing: dict[str, Any] = {"depart_s": group.depart_s, "interval_s": group.interval_s}
        return [replace(Mission.of(group, vehicle, trips), name=group.name, **timing)]
    scheduled = scheduled_trips(group, folder, DEFAULT_VEHICLE, stations=stations)
    missions = [Mission.of(group, trip.vehicle or vehicle, trip) for trip in scheduled]
    if not group.name:
        return missions
    return [
        replace(mission, name=getattr(mission.trip, "name", "") or f"{group.name}-{number}")
        for number, mission in enumerate(missions, start=1)
    ]


def _obstacles(entry: ObstacleEntry, folder: Path, grid: Grid) -> list[Obstacle]:
    if not entry.file:
        return [entry.obstacle(entry.geometry(grid))]
    obstacles = []
    with open_areas(named_path(folder, entry.file), grid, "an obstacle") as areas:
        for area in areas:
            given = {key: number_property(area, key, 0, math.inf) for key in ("from_s", "until_s")}
            with errors_within(area.where):
                own = entry.model_copy(update={k: s for k, s in given.items() if s is not None})
                obstacles.append(own.obstacle(own.widened(area.geometry, grid)))
    return obstacles
