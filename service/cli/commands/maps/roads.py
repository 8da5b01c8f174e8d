"""`navsim roads`."""

from typing import Annotated

from typer import Argument, Option

from navcore.io.output.files import check_output
from navsim.maps.spec import MapSpec
from service.cli.command import Report
from service.cli.console import pairs
from terrain.options import TerrainOptions


def roads(
    network: Annotated[
        str, Argument(metavar="NETWORK", help="A .net.xml[.gz], .osm, .osm.pbf or .xodr.")
    ],
    reading: TerrainOptions,
    dem: Annotated[
        list[str] | None, Option(metavar="FILE", help="Heights to drape it on; repeatable.")
    ] = None,
    out: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Write .geojson, .png or .net.xml; repeatable."),
    ] = None,
) -> Report:
    """Import and drape a road network, and report on its heights."""
    from navsim.maps.opening import open_map
    from sumo_import.network.saving import NETWORK_SUFFIXES, write_network

    spec = MapSpec.of(network, dem=dem, terrain=reading)
    for path in out or ():
        check_output(path, NETWORK_SUFFIXES)
    map_ = open_map(spec)
    graph = map_.network()
    for path in out or ():
        write_network(graph, path, map_.terrain)
    parts = ("junctions", "edges", "lanes", "links", "signals")
    counts = {part: len(getattr(graph, part)) for part in parts}
    text = "\n".join([pairs(counts), str(graph.height_report or "The network has no heights.")])
    return Report({**counts, "heights": map_.road_report}, text)
