"""Saves a road network in the format that a file's name asks for."""

from pathlib import Path
from typing import TYPE_CHECKING

from navcore.errors import InputError
from navcore.io.output.files import PathLike

if TYPE_CHECKING:
    from roadnet.graph import LaneGraph
    from terrain.heights import Terrain

NETWORK_SUFFIXES = (".xml", ".xml.gz", ".geojson", ".json", ".png")


def write_network(graph: "LaneGraph", path: PathLike, terrain: "Terrain | None" = None) -> None:
    """As a SUMO `.net.xml[.gz]`, as GeoJSON, or as a PNG that shows `terrain` under the roads."""
    from roadnet.export import draw_roads, write_roads_geojson
    from sumo_import.network.writer import write_sumo_network

    name = Path(path).name.lower()
    if not name.endswith(NETWORK_SUFFIXES):
        raise InputError(f"{path}: its extension names no format; use .net.xml, .geojson or .png")
    if name.endswith(".png"):
        draw_roads(path, graph, terrain)
    elif name.endswith("json"):
        write_roads_geojson(path, graph)
    else:
        write_sumo_network(graph, path)
