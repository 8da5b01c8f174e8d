"""`navsim terrain`."""

from typing import Annotated

from typer import Argument, Option

from navcore.io.output.files import check_output
from service.cli.command import Report
from service.cli.console import pairs
from service.cli.groups import MapFlags, ServerFlags, VehicleFlag
from terrain.options import TerrainOptions


def terrain(
    paths: Annotated[
        list[str], Argument(metavar="DEM", help="Height rasters, or a folder of them.")
    ],
    reading: TerrainOptions,
    remote: ServerFlags,
    vehicle: VehicleFlag = "hmmwv",
    payload: Annotated[float | None, Option(metavar="kg", help="The load carried.")] = None,
    grip: Annotated[float | None, Option(metavar="VALUE", help="The friction coefficient.")] = None,
    out: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="The slope layers as .tif or .png; repeatable."),
    ] = None,
) -> Report:
    """Heights, slopes, and where a vehicle cannot go."""
    from navsim.maps.map import Query

    for path in out or ():
        check_output(path, (".tif", ".tiff", ".png"))
    query, source = Query(vehicle, payload_kg=payload, grip=grip), MapFlags(paths, reading, remote)
    with source.opened() as map_:
        summary = map_.describe(query)
    if out:
        from terrain.export import write_planes

        planes = source.local(map_).planes(query)
        for path in out:
            write_planes(planes, path)
    return Report(summary, pairs(summary))
