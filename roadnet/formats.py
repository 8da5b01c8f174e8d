"""The registry of road formats: opens any network, with heights that are fit to drive on."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING

from navcore.errors import warn
from navcore.io.output.files import PathLike
from navcore.reuse import reusable

if TYPE_CHECKING:
    from roadnet.graph import LaneGraph
    from roadnet.map_cache import RoadMap
    from terrain.heights import Terrain
    from terrain.options import Sea, TerrainOptions

READER_GROUP = "navsim.road_formats"
"""Entry points, each named for a file suffix. So SUMO's reader is found without importing it."""
_SUMO = "xml"


@cache
def _readers() -> list[EntryPoint]:
    """Longest suffix first, so that `.osm.xml` wins over `.xml`."""
    return sorted(entry_points(group=READER_GROUP), key=lambda entry: -len(entry.name))


def network_format(path: PathLike) -> EntryPoint | None:
    """The reader that a file's name stands for; None if it is not that of a road network."""
    name = Path(path).name.lower().removesuffix(".gz").removesuffix(".bz2")
    return next((entry for entry in _readers() if name.endswith(f".{entry.name}")), None)


@reusable
def open_network(
    path: PathLike,
    dem: "PathLike | Sequence[PathLike] | Terrain | None" = None,
    additional: Iterable[PathLike] = (),
    begin_s: float = 0.0,
    smoothing_m: float | None = None,
) -> "LaneGraph":
    """Read a SUMO, OpenStreetMap or OpenDRIVE network and drape it on `dem`.

    Without a `dem`, the network's own heights are smoothed; those of OpenDRIVE are designed
    curves already, and stay. `additional` are SUMO files with signal programs, and
    `begin_s` is the simulation's start, for programs whose offset is "begin". The result is
    kept in the cache folder, from where it opens at once for as long as the files stay the same.
    """
    if dem is None or isinstance(dem, str | os.PathLike | Sequence):
        rasters = [dem] if isinstance(dem, str | os.PathLike) else dem
        return open_road_map(path, rasters, tuple(additional), begin_s, smoothing_m).graph
    from roadnet.map_cache import RoadMap, cached_map

    def build() -> RoadMap:
        return RoadMap(_with_heights(_read(path, programs, begin_s), dem, smoothing_m), None)

    programs = tuple(additional)
    ground = dem.digest, dem.frame, dem.name
    settings = _reader(path).value, float(begin_s), smoothing_m, ground
    return cached_map([path, *programs], (), settings, build).graph


@reusable
def open_road_map(
    path: PathLike,
    rasters: Sequence[PathLike] | None,
    additional: Sequence[PathLike] = (),
    begin_s: float = 0.0,
    smoothing_m: float | None = None,
    options: "TerrainOptions | None" = None,
    sea: "Sea" = "auto",
) -> "RoadMap":
    """As `open_network`, together with the terrain. `read_terrain` explains the last two."""
    from roadnet.map_cache import RoadMap, cached_map

    def build() -> RoadMap:
        if rasters is None:
            return RoadMap(_with_heights(_read(path, additional, begin_s), None, smoothing_m), None)
        from roadnet.heights.placement import in_road_frame
        from terrain.raster.reader import read_terrain

        terrain = read_terrain(rasters, options, sea=sea)
        graph = _with_heights(_read(path, additional, begin_s), terrain, smoothing_m)
        return RoadMap(graph, in_road_frame(terrain, graph))

    ground = rasters is None, options.model_dump(exclude_defaults=True) if options else {}, sea
    settings = _reader(path).value, float(begin_s), smoothing_m, ground
    return cached_map([path, *additional], rasters or (), settings, build)


def _with_heights(
    graph: "LaneGraph", terrain: "Terrain | None", smoothing_m: float | None
) -> "LaneGraph":
    is_designed = graph.format == "opendrive" and smoothing_m is None
    if terrain is None and (is_designed or not graph.has_heights):
        return graph
    from roadnet.heights.draping import drape, smooth_heights

    if terrain is None:
        return smooth_heights(graph, smoothing_m)
    # Other readers' graphs may be shared between the runs of a study.
    return drape(graph, terrain, smoothing_m, consume=graph.format == "osm")


def _reader(path: PathLike) -> EntryPoint:
    """A .sumocfg may call its network anything."""
    return network_format(path) or next(entry for entry in _readers() if entry.name == _SUMO)


def _read(path: PathLike, additional: Sequence[PathLike], begin_s: float) -> "LaneGraph":
    entry = _reader(path)
    if entry.name == _SUMO:
        return entry.load()(path, additional, begin_s)
    graph = entry.load()(path)
    if additional and graph.signals:
        warn(f"{path}: is not a SUMO network, so signal programs in additional files are not used")
    return graph
