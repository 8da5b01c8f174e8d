"""Picks the writer for an output file, and opens the map only for those that need it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from navcore.imports import require_extra
from navcore.io.output.files import PathLike, check_distinct, check_output
from navsim.maps.map import Map, Query
from navsim.maps.spec import MapSpec
from planners.isochrone import Reach
from planners.output.export import ROUTE_SUFFIXES, STRETCH_SUFFIXES, write_reach, write_routes
from planners.route import Route
from sumo_import.network.saving import write_network

SUMO_ROUTES = (".rou.xml", ".rou.xml.gz")
SUMO_NETWORK = (".net.xml", ".net.xml.gz")


def check_route_outputs(spec: MapSpec, paths: Sequence[str], stretches: str | None) -> None:
    """Refuse before the work what could not be written after it."""
    suffixes = (*ROUTE_SUFFIXES, *SUMO_ROUTES, *SUMO_NETWORK) if spec.is_network else ROUTE_SUFFIXES
    for path in paths:
        check_output(path, suffixes)
    if stretches:
        check_output(stretches, STRETCH_SUFFIXES)
        check_distinct(paths := [*paths, stretches])
    for path in paths:
        if _ends_with(path, (".gpkg",)):
            require_extra("pyogrio", "gis", f"Writing {path}")


def query_for_outputs(query: Query, paths: Sequence[str]) -> Query:
    """SUMO's vehicles cannot turn round within an edge, so routes for them do not by default."""
    if query.options.turn_round is None and any(_ends_with(path, SUMO_ROUTES) for path in paths):
        return query.changed(query.vehicle, turn_round=False)
    return query


def export_routes(
    path: PathLike, routes: Sequence[Route], queries: Sequence[Query], local: Callable[[], Map]
) -> None:
    """`queries` has that of each route."""
    if _ends_with(path, SUMO_NETWORK):
        write_network(local().network(), path)
    elif _ends_with(path, SUMO_ROUTES):
        from sumo_import.network.routes import write_sumo_routes

        map_ = local()
        vehicles = {query: map_.router(query).vehicle for query in dict.fromkeys(queries)}
        own = [vehicles[query] for query in queries]
        speed_mps = queries[0].options.speed_mps if queries else None
        write_sumo_routes(routes, path, map_.network(), own, speed_mps)
    elif _ends_with(path, (".png",)):
        from roadnet.export import road_lines

        map_ = local()
        write_routes(routes, path, map_.terrain, road_lines(map_.roads) if map_.roads else ())
    else:
        write_routes(routes, path)


def export_reach(path: PathLike, reach: Reach, local: Callable[[], Map]) -> None:
    write_reach(reach, path, local().terrain if _ends_with(path, (".png",)) else None)


def _ends_with(path: PathLike, suffixes: tuple[str, ...]) -> bool:
    return Path(path).name.lower().endswith(suffixes)
