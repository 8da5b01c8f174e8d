"""Opens a road network of any format, with heights that are fit to drive on."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from navcore.files import PathLike
from navcore.reuse import reusable

if TYPE_CHECKING:
    from roadnet.graph import LaneGraph
    from terrain.heights import Terrain

_FORMATS = {
    ".osm": "osm",
    ".pbf": "osm",
    ".osm.xml": "osm",
    ".xodr": "opendrive",
    ".xml": "sumo",
}


def network_format(path: PathLike) -> str | None:
    """The format that a file's name stands for; None if it is not that of a road network."""
    name = Path(path).name.lower().removesuffix(".gz").removesuffix(".bz2")
    return next((format for suffix, format in _FORMATS.items() if name.endswith(suffix)), None)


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
    graph = _read(path, additional, begin_s)
    is_designed = graph.format == "opendrive" and smoothing_m is None
    if dem is None and (is_designed or not graph.has_heights):
        return graph
    from roadnet.heights.draping import drape, smooth_heights

    if dem is None:
        return smooth_heights(graph, smoothing_m)
    from terrain.heights import Terrain
    from terrain.raster.reader import read_terrain

    return drape(graph, dem if isinstance(dem, Terrain) else read_terrain(dem), smoothing_m)


def _read(path: PathLike, additional: Iterable[PathLike], begin_s: float) -> "LaneGraph":
    format = network_format(path)
    if format == "osm":
        from roadnet.osm.reader import read_osm

        return read_osm(path)
    if format == "opendrive":
        from roadnet.opendrive.to_graph import read_opendrive
        from roadnet.right_of_way import with_right_of_way

        return with_right_of_way(read_opendrive(path))
    from sumo_import.network.reader import read_network

    return read_network(path, additional, begin_s)
