"""Opens a road network of any format, with heights that are fit to drive on."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from navcore.files import PathLike
from roadnet.graph import LaneGraph
from sumo_import.network.reader import read_network

if TYPE_CHECKING:
    from terrain.heights import Terrain


def open_network(
    path: PathLike,
    dem: "PathLike | Sequence[PathLike] | Terrain | None" = None,
    additional: Iterable[PathLike] = (),
    begin_s: float = 0.0,
    smoothing_m: float | None = None,
) -> LaneGraph:
    """Read a network and drape it on `dem`, or without one smooth the heights that it has.

    `additional` and `begin_s` are as for `read_network`.
    """
    graph = read_network(path, additional, begin_s)
    if dem is None and not graph.has_heights:
        return graph
    from roadnet.heights.draping import drape, smooth_heights

    if dem is None:
        return smooth_heights(graph, smoothing_m)
    from terrain.heights import Terrain
    from terrain.raster.reader import read_terrain

    return drape(graph, dem if isinstance(dem, Terrain) else read_terrain(dem), smoothing_m)
