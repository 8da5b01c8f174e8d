"""`navsim match`."""

from dataclasses import astuple
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from navcore.io.output.files import check_output
from planners.matching.options import MatchOptions
from service.cli.command import Report
from service.cli.console import pairs, table
from service.cli.groups import MapFlags, ServerFlags
from terrain.options import TerrainOptions

if TYPE_CHECKING:
    from planners.matching.match import Match


def match(
    log: Annotated[str, Argument(metavar="LOG", help="A GPS track, or a table with positions.")],
    roads: Annotated[
        str, Option("--map", metavar="MAP", help="A .osm, .osm.pbf, .net.xml or .xodr.")
    ],
    options: MatchOptions,
    terrain: TerrainOptions,
    remote: ServerFlags,
    dem: Annotated[
        list[str] | None, Option(metavar="FILE", help="Heights for the roads; repeatable.")
    ] = None,
    time_column: Annotated[str | None, Option(metavar="NAME", help="The column of times.")] = None,
    track: Annotated[
        str | None, Option(metavar="NAME", help="The one to match, of several vehicles or tracks.")
    ] = None,
    track_column: Annotated[
        str | None, Option(metavar="NAME", help="The column that tells vehicles apart.")
    ] = None,
    out: Annotated[str | None, Option(metavar="FILE", help="Write the path as .geojson.")] = None,
) -> Report:
    """The roads along which a GPS log was driven."""
    from navsim.logs.reading import match_log
    from terrain.frames.geojson import write_geojson

    if out:
        check_output(out, (".geojson", ".json"))
    with MapFlags([roads], terrain, remote, dem).opened() as map_:
        found = match_log(log, map_, options, time_column, track, track_column)
    if out:
        write_geojson(out, found.frame, found.features())
    return Report(found.summary(), _text(found))


def _text(found: "Match") -> str:
    text = pairs({**found.figures(), "ways": found.ways})
    if not found.interruptions:
        return text
    rows = [[*astuple(each)[1:], each.in_words] for each in found.interruptions]
    return f"{text}\n\n" + table(["from s", "to s", "at m", "length m", "what"], rows)
