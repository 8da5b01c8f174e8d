"""The registry of road formats: opens any network, with heights that are fit to drive on."""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING

from navcore.errors import warn
from navcore.io.files import PathLike
from navcore.reuse import reusable

if TYPE_CHECKING:
    from roadnet.graph import LaneGraph
    from terrain.heights import Terrain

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
    `begin_s` is the simulation's start, for programs whose offset is "begin".
    """
    graph = _read(path, tuple(additional), begin_s)
    is_designed = graph.format == "opendrive" and smoothing_m is None
    if dem is None and (is_designed or not graph.has_heights):
        return graph
    from roadnet.heights.draping import drape, smooth_heights

    if dem is None:
        return smooth_heights(graph, smoothing_m)
    from terrain.heights import Terrain
    from terrain.raster.reader import read_terrain

    return drape(graph, dem if isinstance(dem, Terrain) else read_terrain(dem), smoothing_m)


def _read(path: PathLike, additional: Sequence[PathLike], begin_s: float) -> "LaneGraph":
    entry = network_format(path)
    if entry is None or entry.name == _SUMO:  # a .sumocfg may call its network anything
        return next(e for e in _readers() if e.name == _SUMO).load()(path, additional, begin_s)
    graph = entry.load()(path)
    if additional and graph.signals:
        warn(f"{path}: is not a SUMO network, so signal programs in additional files are not used")
    return graph
