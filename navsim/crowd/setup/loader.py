"""Opens an episode file."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from navcore.errors import InputError
from navcore.io.yaml_files import parse_value, read_yaml
from navsim.control.plugins import attach_named
from navsim.crowd.episode import Crowd
from navsim.crowd.setup.coefficient_net import read_net
from navsim.crowd.setup.episode_file import EpisodeFile, Group, ObstacleEntry
from navsim.crowd.setup.missions import LONGEST_S, MAX_VEHICLES, Mission, Obstacle, RandomTrips
from navsim.options import EpisodeOptions
from planners.trips import read_trip_table, trips_in
from plant.vehicle import Vehicle, load_vehicle
from terrain.grid import Grid
from terrain.landcover import read_surface
from terrain.options import TerrainOptions
from terrain.polygons import number_property, read_areas
from terrain.raster.reader import read_terrain

DEPARTURE_COLUMNS = ("depart_s", "depart", "departure", "departure_s", "depart_time_s")
DWELL_COLUMNS = ("dwell_s", "dwell")


def load_crowd(path: Path, options: EpisodeOptions) -> Crowd:
    spec, folder = _with_options(read_yaml(path, EpisodeFile), options), path.parent
    files = [spec.terrain.file] if isinstance(spec.terrain.file, str) else spec.terrain.file
    reading = spec.terrain.model_dump(include=set(TerrainOptions.model_fields))
    with _within(f"{path}: terrain"):
        tiles = [_beside(folder, name) for name in files]
        terrain = read_terrain(tiles[0] if len(tiles) == 1 else tiles, TerrainOptions(**reading))
    with _within(f"{path}: surface"):
        layers = (spec.surface.landcover, spec.surface.classes, spec.surface.areas)
        surface = read_surface(terrain, *(name and _beside(folder, name) for name in layers))
    missions: list[Mission] = []
    for number, group in enumerate(spec.fleet):
        with _within(f"{path}: fleet.{number}"):
            missions += _missions(group, folder, terrain.grid)
            MAX_VEHICLES.check(len(missions), "the fleet")
    obstacles: list[Obstacle] = []
    for number, entry in enumerate(spec.obstacles):
        with _within(f"{path}: obstacles.{number}"):
            obstacles += _obstacles(entry, folder, terrain.grid)
    with _within(str(path)):
        crowd = Crowd(
            terrain,
            missions,
            spec.settings(),
            surface=surface,
            obstacles=obstacles,
            net=read_net(_beside(folder, spec.net)) if spec.net else None,
            dt_s=spec.dt,
            duration_s=math.inf if spec.duration is None else spec.duration,
            seed=spec.seed,
        )
        for controller in spec.controllers if options.controllers else ():
            attach_named(crowd, controller, folder)
    return crowd


def _with_options(spec: EpisodeFile, options: EpisodeOptions) -> EpisodeFile:
    if options.dem is not None:
        raise InputError("--dem drapes roads; for an episode, use --set terrain.file=FILE")
    values = {
        key: parse_value(value, key) if isinstance(value, str) else value
        for key, value in options.values.items()
    }
    given = {"seed": options.seed, "dt": options.dt_s, "duration": options.duration_s}
    values.update({key: value for key, value in given.items() if value is not None})
    if options.plant is not None:
        values.update({f"fleet.{number}.plant": options.plant for number in range(len(spec.fleet))})
    return spec.with_values(values) if values else spec


@contextmanager
def _within(where: str) -> Iterator[None]:
    """Say which part of the episode file led to an error."""
    try:
        yield
    except InputError as error:
        raise error.within(where) from None


def _beside(folder: Path, name: str) -> Path:
    """A path that was written on Windows is understood everywhere."""
    return folder / name.replace("\\", "/")


def _missions(group: Group, folder: Path, grid: Grid) -> list[Mission]:
    named = group.vehicle.replace("\\", "/") if isinstance(group.vehicle, str) else group.vehicle
    vehicle = load_vehicle(named, folder)
    if group.payload_kg is not None:
        vehicle = vehicle.with_payload(group.payload_kg)
    if asked := group.random:
        start, goal = (p and grid.locate(p, group.coordinates) for p in (asked.start, asked.to))
        area = asked.area
        if area and group.coordinates != "map":
            area = (
                *grid.locate(area[:2], group.coordinates),
                *grid.locate(area[2:], group.coordinates),
            )
        trips = RandomTrips(asked.count, area, asked.least_distance_m, start, goal)
        timing = {"depart_s": group.depart_s, "interval_s": group.interval_s}
        return [group.mission(vehicle, trips, name=group.name, **timing)]
    if isinstance(group.trips, str):
        missions = _table_missions(group, vehicle, _beside(folder, group.trips))
    else:
        missions = [
            group.mission_for(vehicle, entry, group.depart_s + number * group.interval_s)
            for number, entry in enumerate(group.trips or ())
        ]
    if not group.name:
        return missions
    return [
        replace(mission, name=getattr(mission.trip, "name", "") or f"{group.name}-{number}")
        for number, mission in enumerate(missions, start=1)
    ]


def _table_missions(group: Group, vehicle: Vehicle, path: Path) -> list[Mission]:
    table = read_trip_table(path)

    def times_s(names: tuple[str, ...], default_s: np.ndarray) -> list[float]:
        column = next((name for name in names if name in table), None)
        given_s = table.numbers(column, blank=math.nan) if column else default_s
        for row in np.flatnonzero((given_s < 0) | (given_s > LONGEST_S)).tolist():
            raise InputError(f"{table.where(row)}: {column} must be from 0 to {LONGEST_S:g} s")
        return np.where(np.isnan(given_s), default_s, given_s).tolist()

    departures_s = times_s(
        DEPARTURE_COLUMNS, group.depart_s + group.interval_s * np.arange(len(table))
    )
    dwells_s = times_s(DWELL_COLUMNS, np.full(len(table), group.dwell_s))
    return [
        group.mission(vehicle, trip, depart_s=departures_s[row], dwell_s=dwells_s[row])
        for row, trip in enumerate(trips_in(table, group.coordinates))
    ]


def _obstacles(entry: ObstacleEntry, folder: Path, grid: Grid) -> list[Obstacle]:
    if not entry.file:
        return [entry.obstacle(entry.geometry(grid))]
    obstacles = []
    for area in read_areas(_beside(folder, entry.file), grid):
        times_s = {key: number_property(area, key, 0, math.inf) for key in ("from_s", "until_s")}
        with _within(area.where):
            own = entry.model_copy(update={k: s for k, s in times_s.items() if s is not None})
            obstacles.append(own.obstacle(own.widened(area.geometry, grid)))
    return obstacles
